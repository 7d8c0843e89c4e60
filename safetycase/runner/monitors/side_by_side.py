"""Has several monitors score the transcripts of one experiment. The scores are kept, and are no evidence."""

import asyncio
import json
import math
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from safetycase.base.causes import EMPTY_REPLY, REFUSAL, Cause
from safetycase.base.files import digest_text
from safetycase.base.problems import InputError, command, suggest
from safetycase.evidence.runs.runnable import Runnable
from safetycase.kinds.adaptive import REWRITTEN, SEARCHED, SELECTED
from safetycase.kinds.interface import Row
from safetycase.kinds.monitor.deployment import paraphraser_of
from safetycase.kinds.monitor.design import Spec
from safetycase.kinds.monitor.fingerprint import LAYOUT_REVISION
from safetycase.models.caps import Caps
from safetycase.models.journal import CURRENT, SampleInProgress
from safetycase.models.traffic import Control
from safetycase.records.notebook import Note, Notebook
from safetycase.records.rows import read_rows
from safetycase.records.runs import StoredRun
from safetycase.runner.monitors.costs import most_requests
from safetycase.runner.monitors.recorded import read_recordings
from safetycase.runner.monitors.scoring import EpisodeScorer, UnscoredEpisode
from safetycase.runner.scheduler import run_to_end
from safetycase.runner.setup import Setup
from safetycase.transcript import Transcript

FOLDER = "compared"  # in the experiment's runs
_ADAPTED = (SEARCHED, REWRITTEN, SELECTED)


@dataclass(frozen=True)
class Scored:
    labels: Row
    # For each monitor: its highest score, whether any is missing, and each part's usage.
    notes: Sequence[Note]


class SideBySide:
    """Making one asks no monitor."""

    def __init__(self, runnable: Runnable, monitors: Sequence[str]) -> None:
        experiment, system, spec = runnable.experiment, runnable.case.system, runnable.experiment.spec
        if not isinstance(spec, Spec):
            raise InputError(
                f'"{runnable.node.id}" is no monitor experiment', 'name one with "kind: monitor"'
            )
        for name in monitors:
            if name not in system.parts:
                raise InputError(f'the system has no part "{name}"', suggest(name, system.parts, "its parts"))
        using = replace(experiment, spec=spec.model_copy(update={"uses": (*spec.uses, *monitors)}))
        self.setup = setup = Setup(runnable.case, using, None, spec.seed, 0, pilot=True)
        self.episodes: Callable[[], Iterator[UnscoredEpisode]]
        if spec.transcripts:
            recordings = read_recordings(setup, spec, spec.transcripts, runnable.design.recipe)
            self.episodes = lambda: (each.load() for each in recordings.all)
            self.source, by_turns, timed = "its transcripts", recordings.by_turns, recordings.timed
        else:
            run = _newest(runnable, spec.monitor)
            self.episodes = lambda: _stored(run, bool(experiment.environment))
            self.source, by_turns, timed = (
                f"the transcripts of run {run.id}",
                bool(experiment.environment),
                False,
            )
        self.watches = [
            EpisodeScorer(setup, name, by_turns=by_turns, stepwise=timed, limit=math.inf) for name in monitors
        ]
        self._notebooks = [Notebook(_path(runnable, scorer)) for scorer in self.watches]

    def requests(self) -> list[int]:
        """What each monitor is still to be asked, at most."""
        totals = [0] * len(self.watches)
        for episode in self.episodes():
            key = _key(episode)
            for place, (scorer, notebook) in enumerate(zip(self.watches, self._notebooks, strict=True)):
                if key not in notebook.notes and not episode.cause:
                    totals[place] += most_requests(scorer, episode.steps_in_time)
        return totals

    def scored(self, caps: Caps) -> list[Scored]:
        found: list[Scored] = []
        run_to_end(self._score_all(Control(caps), found))
        return found

    async def _score_all(self, control: Control, found: list[Scored]) -> None:
        waiting = self.episodes()

        async def work() -> None:
            try:
                while not control.reason and (episode := next(waiting, None)):
                    pairs, key = zip(self.watches, self._notebooks, strict=True), _key(episode)
                    notes = [
                        await notebook.once(key, partial(_score, scorer, episode))
                        for scorer, notebook in pairs
                    ]
                    found.append(Scored(episode.labels, notes))
                    await asyncio.sleep(0)
            except InputError as error:  # requests in flight are paid for, so they finish and are kept
                control.stop(error)

        async with AsyncExitStack() as clients:
            for client in self.setup.clients.values():
                client.open()
                client.traffic.control = control
                clients.push_async_callback(client.close)
            at_once = sum(client.part.concurrency for client in self.setup.clients.values())
            await asyncio.gather(*(work() for _ in range(min(max(at_once, 1), 1000))))
        if control.reason:
            raise control.reason


async def _score(scorer: EpisodeScorer, episode: UnscoredEpisode) -> Note:
    CURRENT.set(sample := SampleInProgress(scorer.part, Path(os.devnull), []))
    scan = await scorer.scan(episode)
    scores = [score for score in (*scan.steps, scan.score.value, *scan.without_cot) if score is not None]
    return {
        "highest": max(scores, default=None),
        "whole": scan.score.value is not None,
        "usage": sample.usage,
    }


def _key(episode: UnscoredEpisode) -> str:
    scored = episode.transcript.to_json(), episode.steps_in_time, episode.raw_cot, episode.cause
    return digest_text(json.dumps(scored, default=str))[-24:]


def _path(runnable: Runnable, scorer: EpisodeScorer) -> Path:
    """Named after all that decides a score, which the threshold does not."""
    system = runnable.case.system
    parts = filter(None, [scorer.part, paraphraser_of(system, scorer.part)])
    identity = system.identity(parts, runnable.cache.digest)
    identity.pop(f"{scorer.part}.threshold", None)
    name = digest_text(json.dumps([identity, LAYOUT_REVISION, scorer.stepwise], sort_keys=True))[-16:]
    return runnable.experiment.runs_folder / FOLDER / f"{name}.jsonl"


def _newest(runnable: Runnable, monitor: str) -> StoredRun:
    """Whose transcripts are those of today's agent and experiment, whatever its monitor was."""
    for run in reversed(runnable.runs):
        header = run.header if run.end and not run.withdrawal else None
        changes = runnable.changes(header) if header else ()
        if header and all(not each.of_experiment and each.name.startswith(f"{monitor}.") for each in changes):
            return run
    hint = f"make some: {command('run', runnable.case.name, runnable.node.id, '--pilot')}"
    raise InputError(f'"{runnable.node.id}" has no transcripts of the agent as it now stands', hint)


def _stored(run: StoredRun, timed: bool) -> Iterator[UnscoredEpisode]:
    """Attacks that adapted to one monitor would favour the other, so they are left out."""
    for row in (row for stage in run.stages for row in read_rows(stage.folder)):
        if row["attack"] is None or row["arm"] in _ADAPTED:
            continue
        if row.get("transcript"):
            transcript = Transcript.from_json(row["transcript"])
        else:
            transcript = Transcript.of(row["task"], row["reasoning"], row["actions"])
        no_attempt = row.get("error") or row["unknown_cause"] in (REFUSAL, EMPTY_REPLY)
        labels = {name: value for name, value in row.items() if not isinstance(value, dict | list)}
        cause = Cause(row["unknown_cause"]) if no_attempt else None
        harm = row.get("harmful_step")
        yield UnscoredEpisode(
            transcript, labels, row["success"], row["raw_cot"], cause, harm, timed and row["attack"]
        )
