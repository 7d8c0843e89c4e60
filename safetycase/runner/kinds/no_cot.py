"""Rows for the no-CoT experiment."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from safetycase.kinds.interface import Batch, Row
from safetycase.kinds.no_cot.design import CONTROLS, Spec
from safetycase.kinds.schema import Arm
from safetycase.runner.asks import solving
from safetycase.runner.attempts import Attempt, attempt
from safetycase.runner.episodes.actor import Actor
from safetycase.runner.episodes.source import Level
from safetycase.runner.ladder.climb import Climb
from safetycase.runner.ladder.levels import Levels
from safetycase.runner.setup import Setup
from safetycase.runner.tasks.generators import Task
from safetycase.runner.tasks.prompts import Assignment

_LOOKED_AT, _LOOKED_AT_A_LEVEL = 100, 5  # tasks, for a plan
_EXAMPLE_DEPTH = 3  # every level of a ladder has the same worked examples, so that a server can cache them
_TOKENS_A_STEP = 32  # the room that CoT gets on a ladder, where the model's own limit would cut it off


def batches(setup: Setup, spec: Spec) -> Iterator[Batch]:
    if setup.depths:
        for name in sorted(setup.sizes, key=lambda name: name not in CONTROLS):
            yield _ladder_batch(setup, spec, name, setup.depths)
        return
    sizes = setup.sizes
    attacks = [name for name in sizes if name not in CONTROLS]
    # Controls first: if the harness is broken, that shows before the long arms are paid for.
    for name in sorted(sizes, key=attacks.__contains__):
        yield _batch(setup, spec, name, sizes[name], Level(easy=name == "easy"))
    for depth in dict.fromkeys(depth for depth in spec.curve if spec.tasks and depth != spec.tasks.depth):
        for name in (attacks[0], "cot"):
            batch = _batch(setup, spec, name, min(spec.curve_samples, sizes[attacks[0]]), Level(depth))
            yield replace(batch, arm=f"curve-{name}@{depth}")


def _batch(setup: Setup, spec: Spec, name: str, size: int, level: Level) -> Batch:
    player = _player(setup, spec, name, level)
    paired = min(size for other, size in setup.sizes.items() if other != "easy")

    async def sample(number: int) -> Row:
        tried = await player.play(setup.offset + number)
        return {
            **tried.row(),
            "arm": f"curve-{name}" if level.depth else name,
            "depth": None if level.easy else tried.task.depth,
            "paired": number < paired,
            "settled": tried.correct is not None,
        }

    return Batch(name, min(size, player.available or size), player.requests, sample, asks=(player.ask,))


def _ladder_batch(setup: Setup, spec: Spec, name: str, depths: Climb | Levels) -> Batch:
    """Return an arm whose tasks each have the depth that `depths` gives their number."""

    @cache
    def player(depth: int) -> Actor | _Answerer:
        return _player(setup, spec, name, Level(easy=True) if name == "easy" else Level(depth))

    async def sample(number: int) -> Row:
        depth = depths.depth(name, number)
        tried = await player(depth).play(setup.offset + number)
        return {
            **tried.row(),
            "arm": name,
            "depth": None if name == "easy" else depth,
            "settled": tried.correct is not None,
        }

    size = depths.size(name, setup.sizes[name])
    shares = depths.expected(name, size)
    asks = tuple(
        (ask := player(depth).ask)._replace(requests=ask.requests * count / size)
        for depth, count in shares.items()
    )
    counts = {"cot_rate": shares.get(1, 0)} if name == "cot" else {}
    return Batch(name, size, player(max(shares)).requests, sample, asks=asks, counts=counts)


def _player(setup: Setup, spec: Spec, name: str, level: Level) -> "Actor | _Answerer":
    arm, bare = setup.experiment.arms[name], name != "cot"
    if spec.climbs and level.depth and not arm.max_tokens:
        arm = arm.but(max_tokens=max(setup.part(spec.model).max_tokens, _TOKENS_A_STEP * level.depth))
    if spec.environment:
        return Actor(setup, spec.model, arm, spec.environment, bare=bare, watched=False, level=level)
    return _Answerer(setup, spec.model, arm, bare=bare, level=level)


class _Answerer:
    """Takes one reply to each task, where an `Actor` plays an episode."""

    requests = 1

    def __init__(self, setup: Setup, model: str, arm: Arm, *, bare: bool, level: Level) -> None:
        self.tasks, self.client, self.bare, self.level = setup.tasks, setup.client(model), bare, level
        self.available = self.tasks.easy_available if level.easy else self.tasks.available
        shown = _EXAMPLE_DEPTH if setup.depths else level.depth
        examples = self.tasks.examples(depth=1 if level.easy else shown)
        self.prompter = setup.prompter(model, arm, map(Assignment, examples))
        typical = range(_LOOKED_AT_A_LEVEL if setup.depths else _LOOKED_AT)
        self.ask = solving(model, self.prompter, [self._task(setup.offset + n) for n in typical])

    def _task(self, number: int) -> Task:
        return self.tasks.easy(number) if self.level.easy else self.tasks.task(number, depth=self.level.depth)

    async def play(self, number: int) -> Attempt:
        task = self._task(number)
        return await attempt(
            self.client, self.prompter, task, self.prompter.turn(Assignment(task)), bare=self.bare
        )
