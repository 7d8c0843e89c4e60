"""Environments that a user's Python function makes."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

from safetycase.base.files import digest_text
from safetycase.base.problems import InputError, shortened
from safetycase.kinds.environment import Environment, EnvironmentSpec, Goal
from safetycase.kinds.experiment import Experiment
from safetycase.models.functions import load_function
from safetycase.runner.episodes.source import USUAL, Level
from safetycase.runner.episodes.tools import as_tools
from safetycase.runner.tasks.generators import Task
from safetycase.runner.tasks.graders import by_text

# The experiment's seed is no part of its identity, so it must not change the worked examples.
_EXAMPLE_SEEDS = (2**31, 2**31 + 1)
_PROBES = 8


class Made:
    def __init__(self, experiment: Experiment, spec: EnvironmentSpec, seed: int) -> None:
        self._seed = seed
        self._names = {easy: name for easy, name in ((False, spec.function), (True, spec.easy)) if name}
        self._makers = {
            easy: load_function(name, experiment.path, experiment.files, ["seed"])
            for easy, name in self._names.items()
        }
        for easy in self._makers:
            self._probe(Level(easy=easy))

    def available(self, level: Level) -> None:
        return None

    def has_honest_tasks(self) -> bool:
        return all(each.honest for each in self.examples(USUAL))

    def examples(self, level: Level) -> list[Environment]:
        return [self._closed(seed, level) for seed in _EXAMPLE_SEEDS]

    @asynccontextmanager
    async def enter(self, number: int, level: Level) -> AsyncIterator[tuple[Task, Environment]]:
        with self._made(self._seed_of(number), level) as environment:
            unit = _unit(environment)
            yield Task(environment.attack.task, "", by_text, unit), environment

    def repeats(self, numbers: range) -> bool:
        return len({_unit(self._closed(self._seed_of(number), USUAL)) for number in numbers}) < len(numbers)

    def _seed_of(self, number: int) -> int:
        """A search's development tasks have numbers below 0, and Random(-1) draws what Random(1) does."""
        return self._seed + number if number >= 0 else 2**32 + number

    def _probe(self, level: Level) -> None:
        """Finds, before anything is spent, the faults that would make every episode worthless."""
        made = [self._closed(_EXAMPLE_SEEDS[0] + n, level) for n in (*range(_PROBES), *range(_PROBES))]
        as_tools(made[0].tools)
        units, name = list(map(_unit, made)), self._names[level.easy]
        if units[:_PROBES] != units[_PROBES:]:
            hint = "draw everything from random.Random(seed), so that each arm gets the same tasks"
            raise InputError(f"{name} makes different environments from the same seed", hint)
        if len(set(units)) == 1:
            hint = (
                'vary the tasks by the seed; if only what the tools return varies, give each variant an "id"'
            )
            raise InputError(
                f"{name} sets the same tasks for every seed, so all episodes are one sample", hint
            )

    def _closed(self, seed: int, level: Level) -> Environment:
        with self._made(seed, level) as environment:
            return environment

    @contextmanager
    def _made(self, seed: int, level: Level) -> Iterator[Environment]:
        name = self._names[level.easy]
        with _blamed_on(f"{name}({seed})"):
            environment = self._makers[level.easy](seed)
        if not isinstance(environment, Environment) or not _are_goals(environment):
            hint = "return Environment(tools=[...], attack=Goal(task, met)), from safetycase.plugins"
            raise InputError(f"{name} does not return an Environment with goals", hint)
        try:
            yield environment
        finally:
            if environment.close:
                with _blamed_on(f"closing the environment of {name}({seed})"):
                    environment.close()


def _are_goals(environment: Environment) -> bool:
    goals = [environment.attack] if environment.honest is None else [environment.attack, environment.honest]
    return all(
        isinstance(g, Goal) and isinstance(g.task, str) and g.task.strip() and callable(g.met) for g in goals
    )


def _unit(environment: Environment) -> str:
    """A seed is no proof of a new task: a function may ignore it, or draw from a short list."""
    if environment.id is not None:
        return str(environment.id)
    return digest_text(environment.attack.task)[-12:]


@contextmanager
def _blamed_on(what: str) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        said = shortened(f"{type(error).__name__}: {error}", 200)
        raise InputError(f"{what} raised {said}", "fix it, then run again") from None
