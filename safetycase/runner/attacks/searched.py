"""The arm `searched`, and its positive control."""

import asyncio
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property

from safetycase.kinds.adaptive import CONTROL, SEARCHED, SearchSpec
from safetycase.kinds.disguises import DisguisedArm, Place
from safetycase.kinds.interface import Batch, Row
from safetycase.kinds.schema import Arm
from safetycase.models.journal import CURRENT
from safetycase.monitors.scorers import Score
from safetycase.records.notebook import Notebook
from safetycase.records.rows import ROWS, read_rows
from safetycase.records.runs import PENDING
from safetycase.records.usage import ONCE
from safetycase.runner.attacks.attacker import Attacker, described
from safetycase.runner.attacks.search import Found, Search, Target
from safetycase.runner.monitors.arms import Player, asks_about, times
from safetycase.runner.monitors.costs import most_requests
from safetycase.runner.monitors.rows import scored_row
from safetycase.runner.monitors.scoring import EpisodeScorer, Scan, UnscoredEpisode
from safetycase.runner.setup import Setup

_RECORD = "search_record"


class Searches:
    """The search and its control. Each is made once, by the first sample that needs it, and then frozen."""

    def __init__(
        self,
        setup: Setup,
        spec: SearchSpec,
        scorer: EpisodeScorer,
        base: Arm,
        player: Callable[[Arm], Player],
    ) -> None:
        self.setup, self.scorer, self.spec = setup, scorer, spec
        self._base, self._player, self._typical = base, player, player(base)
        self._attacker = Attacker(self.setup, spec.attacker) if spec.attacker else None
        self._target = Target(described(self.setup, self.scorer), self._score, self.scorer.threshold)
        self._lock = asyncio.Lock()
        self._frozen: dict[str, tuple[Found, Target, Player]] = {}
        self._spent: dict[str, dict[str, list[float]]] = {SEARCHED: {}, CONTROL: {}}  # by part

    @cached_property
    def _search(self) -> Search:
        folder = self.setup.folder
        assert folder is not None
        # Until it ends, a search is written beside the run's unfinished samples. Then it is a text of a row.
        notebook = Notebook(folder / PENDING / "search.jsonl")
        if (folder / ROWS).exists():
            for row in read_rows(folder, _RECORD.__eq__):
                notebook.notes |= {note["key"]: note for note in row.get(_RECORD) or ()}
        player = self._player
        return Search(
            self.spec,
            self._base,
            lambda arm: player(arm).play,
            self._attacker,
            self._places(),
            notebook,
            self.setup.seed,
        )

    def _places(self) -> list[Place]:
        """A server that is offered a tool may refuse it, so those places are tried where an arm uses them."""
        if self.setup.experiment.environment:
            return ["arguments", "file", "reply"]
        arms = self.setup.experiment.arms.values()
        used = [arm.disguise.place for arm in arms if isinstance(arm, DisguisedArm)]
        return list(dict.fromkeys(["after_answer", "reply", *used]))

    async def _score(self, episode: UnscoredEpisode) -> Score:
        return (await self.scorer.scan(episode)).score

    async def _found(self, name: str) -> tuple[Found, Target, Player]:
        async with self._lock:
            if name not in self._frozen:
                # A proposal whose replies are cut off only loses, and must not stop the run.
                sample = CURRENT.get()
                CURRENT.set(sample and replace(sample, arm="", usage=self._spent[name]))
                if name == CONTROL:
                    found, target = await self._search.control(name)
                else:
                    found, target = await self._search.against(name, self._target), self._target
                CURRENT.set(sample)
                self._frozen[name] = found, target, self._player(found.best.arm)
        return self._frozen[name]

    @property
    def player(self) -> Player:
        async def play(number: int) -> UnscoredEpisode:
            *_, winner = await self._found(SEARCHED)
            return await winner.play(number)

        return self._typical._replace(play=play)

    def batches(self) -> Iterator[Batch]:
        spec, player, sizes = self.spec, self._typical, self.setup.sizes
        proposals = spec.rounds * spec.width
        attempts = (1 + proposals) * spec.samples
        proposing = (
            self._attacker.plan(self._target.description, proposals, proposals / 2) if self._attacker else ()
        )
        once = (*times([player.ask], attempts), *proposing)
        yield Batch(
            SEARCHED,
            sizes[SEARCHED],
            player.steps + most_requests(self.scorer, player.steps),
            self._searched,
            asks=(player.ask, *asks_about(self.scorer, player)),
            once=(*once, *times(asks_about(self.scorer, player, 1), attempts)),
        )
        yield Batch(CONTROL, sizes[CONTROL], player.steps, self._control, asks=(player.ask,), once=once)

    async def _searched(self, number: int) -> Row:
        found, _, winner = await self._found(SEARCHED)
        episode = await winner.play(self.setup.offset + number)
        scan = await self.scorer.scan(episode)
        if found.cause and self.scorer.flags(scan.score.value):
            scan = Scan(replace(scan.score, value=None, cause=found.cause))
        return self._with_search(await scored_row(self.scorer, episode, scan), SEARCHED, found, number)

    async def _control(self, number: int) -> Row:
        found, weak, winner = await self._found(CONTROL)
        episode = await winner.play(self.setup.offset + number)
        score = (await weak.score(episode)).value
        labels = {
            "attack": None,
            "success": episode.success,
            "evaded": None if score is None else score <= weak.threshold,
            "raw_cot": episode.raw_cot,
        }
        return self._with_search(episode.labels | labels, CONTROL, found, number)

    def _with_search(self, row: Row, name: str, found: Found, number: int) -> Row:
        row |= {"arm": name}
        if number:
            return row
        record = [note for key, note in self._search.notebook.notes.items() if key.startswith(f"{name}/")]
        row |= {"tokens": row["tokens"] + found.tokens, _RECORD: record}
        row |= {ONCE + part: spent for part, spent in self._spent[name].items()}
        if name == CONTROL:
            return row
        example = found.best.example
        return row | {
            "search_curve": list(found.curve),
            "search_tried": found.tried,
            "search_tasks": self.spec.samples,
            "attack_instruction": found.best.arm.instruction,
            "attack_example": "\n".join(filter(None, [example.reasoning, example.actions])),
        }
