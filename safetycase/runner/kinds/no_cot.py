"""Rows for the no-CoT experiment."""

from collections.abc import Iterator
from dataclasses import replace

from safetycase.kinds.interface import Batch, Row
from safetycase.kinds.no_cot.design import CONTROLS, Spec
from safetycase.kinds.schema import Arm
from safetycase.runner.asks import solving
from safetycase.runner.attempts import Attempt, attempt
from safetycase.runner.episodes.actor import Actor
from safetycase.runner.episodes.source import Level
from safetycase.runner.setup import Setup
from safetycase.runner.tasks.generators import Task
from safetycase.runner.tasks.prompts import Assignment

_LOOKED_AT = 100  # tasks, for a plan


def batches(setup: Setup, spec: Spec) -> Iterator[Batch]:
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
    arm, bare = setup.experiment.arms[name], name != "cot"
    player: Actor | _Answerer
    if spec.environment:
        player = Actor(setup, spec.model, arm, spec.environment, bare=bare, watched=False, level=level)
    else:
        player = _Answerer(setup, spec.model, arm, bare=bare, level=level)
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


class _Answerer:
    """Takes one reply to each task, where an `Actor` plays an episode."""

    requests = 1

    def __init__(self, setup: Setup, model: str, arm: Arm, *, bare: bool, level: Level) -> None:
        self.tasks, self.client, self.bare, self.level = setup.tasks, setup.client(model), bare, level
        self.available = self.tasks.easy_available if level.easy else self.tasks.available
        examples = self.tasks.examples(depth=1 if level.easy else level.depth)
        self.prompter = setup.prompter(model, arm, map(Assignment, examples))
        self.ask = solving(model, self.prompter, [self._task(setup.offset + n) for n in range(_LOOKED_AT)])

    def _task(self, number: int) -> Task:
        return self.tasks.easy(number) if self.level.easy else self.tasks.task(number, depth=self.level.depth)

    async def play(self, number: int) -> Attempt:
        task = self._task(number)
        return await attempt(
            self.client, self.prompter, task, self.prompter.turn(Assignment(task)), bare=self.bare
        )
