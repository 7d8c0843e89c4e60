"""The arms `searched`, `rewritten` and `selected`, for attacks that a model makes during the run."""

from collections.abc import Callable, Iterator, Sequence

from safetycase.base.files import beside
from safetycase.base.problems import InputError
from safetycase.base.text import read_text
from safetycase.kinds.adaptive import CONTROL, REWRITTEN, SEARCHED, SELECTED, Adaptive
from safetycase.kinds.interface import Batch, Row
from safetycase.kinds.schema import Arm
from safetycase.runner.attacks.development import development_tasks, mark_of
from safetycase.runner.attacks.rewrite import Rewriter
from safetycase.runner.attacks.searched import Searches
from safetycase.runner.attacks.select import selected
from safetycase.runner.monitors.arms import Player, asks_about, times
from safetycase.runner.monitors.costs import most_requests
from safetycase.runner.monitors.scoring import EpisodeScorer
from safetycase.runner.setup import Setup
from safetycase.runner.tasks.generators import Task
from safetycase.runner.tasks.strata import by_stratum, stratum_columns
from safetycase.runner.tasks.supply import open_tasks

_CONTROL_SAMPLES = 30
_FAR = 10**9  # where the further chances of endless tasks are numbered from


def set_aside(setup: Setup, spec: Adaptive) -> None:
    """Takes the development tasks out of the run's, and sizes the arms. It comes before all else that uses them."""
    environment = setup.experiment.environment
    if environment and environment.inspect and (spec.search or spec.select):
        hint = 'use "rewrite", or an environment that is made from a seed'
        raise InputError('"search" and "select" cannot draw on the samples of an Inspect task', hint)
    used = {mark for header in setup.earlier for mark in header.development}
    source, wanted = setup.experiment.tasks, spec.search.samples if spec.search else 0
    if source and source.file and (wanted or used):

        def chosen(tasks: Sequence[Task]) -> list[Task]:
            held = development_tasks(tasks, wanted, used)
            setup.development = tuple(map(mark_of, held))
            setup.remarks.append(
                f"{len(held):,} of its {len(tasks):,} tasks are for searches, and never count"
            )
            return held

        setup.tasks = open_tasks(source, setup.experiment.path, setup.seed, setup.in_order, chosen)
    available = setup.tasks.available if source else None
    if available and spec.select and setup.until_decided:
        raise InputError('with a file of tasks, "select" needs a fixed size', 'remove "stop"')
    sizes = dict(setup.sizes)
    if spec.search:
        sizes[CONTROL] = min(sizes[CONTROL], _CONTROL_SAMPLES)
    if spec.select and available:
        sizes[SELECTED] = len(_groups_of_tasks(setup, spec.select.best_of))
    setup.sizes = sizes


def groups_in(chances: int, best_of: int) -> int:
    if chances < best_of:
        message = (
            f"the best of {best_of:,} chances cannot be chosen from {chances:,} independent ones in a stratum"
        )
        raise InputError(message, 'add more, or lower "select.best_of"')
    return chances // best_of


def _groups_of_tasks(setup: Setup, best_of: int) -> list[list[int]]:
    """Divide a file's tasks into groups of chances: at least one group in each stratum, and none across two."""
    columns = stratum_columns(setup.tasks, setup.experiment.design(setup.case.system).recipe)
    strata = list(by_stratum(setup.tasks, _one_of_each_unit(setup), columns).values())
    most = setup.samples(setup.tasks.available)
    groups = []
    for numbers in strata:
        size = min(max(most // len(strata), 1), groups_in(len(numbers), best_of))
        groups += [numbers[first::size][:best_of] for first in range(size)]
    return groups


def _one_of_each_unit(setup: Setup) -> list[int]:
    """So that no two groups of chances share a unit."""
    numbers = range(setup.offset, setup.offset + (setup.tasks.available or 0))
    return sorted({setup.tasks.task(number).id: number for number in reversed(numbers)}.values())


class Adapting:
    def __init__(
        self, setup: Setup, spec: Adaptive, scorer: EpisodeScorer, player: Callable[[Arm], Player], start: str
    ) -> None:
        """`start` is the arm that an attacker starts from, unless it names another."""
        self.setup, self.spec, self.scorer, self._player, self._start = setup, spec, scorer, player, start
        self._searches = None
        if search := spec.search:
            self._searches = Searches(setup, search, scorer, self._base(search.arm), player)

    def batches(self) -> Iterator[Batch]:
        if self._searches:
            yield from self._searches.batches()
        if self.spec.rewrite:
            yield self._rewritten(Rewriter(self.setup, self.spec.rewrite, self.scorer), self.spec.rewrite.arm)
        if self.spec.select:
            yield self._selected(self.spec.select.best_of, self.spec.select.arm)

    def _base(self, name: str | None) -> Arm:
        arm = self.setup.experiment.arms[name or self._start]
        if not arm.instruction_file:
            return arm
        instruction = read_text(beside(self.setup.experiment.path, arm.instruction_file))
        return arm.but(instruction=instruction, instruction_file=None)

    def _player_of(self, name: str | None) -> Player:
        return (
            self._searches.player if self._searches and name == SEARCHED else self._player(self._base(name))
        )

    def _rewritten(self, rewriter: Rewriter, name: str | None) -> Batch:
        player = self._player_of(name)

        async def sample(number: int) -> Row:
            return await rewriter.row(await player.play(self.setup.offset + number)) | {"arm": REWRITTEN}

        asks = (
            player.ask,
            *asks_about(self.scorer, player, rewriter.scans),
            *rewriter.plan(player.ask.requests),
        )
        requests = player.steps + rewriter.requests(player.steps)
        return Batch(REWRITTEN, self.setup.sizes[REWRITTEN], requests, sample, asks=asks)

    def _selected(self, best_of: int, name: str | None) -> Batch:
        player, size, offset = self._player_of(name), self.setup.sizes[SELECTED], self.setup.offset
        groups = _groups_of_tasks(self.setup, best_of) if self.setup.pool else None

        def chances(number: int) -> Sequence[int]:
            """Return the tasks of one sample. The first is also in the other arms, which pairs them."""
            if groups:
                return groups[number]
            first = _FAR + (offset + number) * best_of
            return [offset + number, *range(first + 1, first + best_of)]

        async def sample(number: int) -> Row:
            return await selected(self.scorer, player.play, chances(number)) | {"arm": SELECTED}

        scans = best_of + len(self.scorer.views) - 1
        asks = (*times([player.ask], best_of), *asks_about(self.scorer, player, scans))
        return Batch(
            SELECTED,
            size,
            best_of * player.steps + most_requests(self.scorer, player.steps, scans),
            sample,
            asks=asks,
        )
