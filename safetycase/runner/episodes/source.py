"""Where environments come from. A number always gives the same one, so a run can resume."""

from contextlib import AbstractAsyncContextManager
from typing import NamedTuple, Protocol

from safetycase.kinds.environment import Environment
from safetycase.runner.tasks.generators import Task


class Level(NamedTuple):
    """How hard the goals are: as the experiment says, at another depth, or easy."""

    depth: int | None = None
    easy: bool = False


USUAL = Level()


class EnvironmentSource(Protocol):
    def available(self, level: Level) -> int | None:
        """None when there is no end to them."""

    def has_honest_tasks(self) -> bool: ...

    def examples(self, level: Level) -> list[Environment]:
        """Those whose goals' solutions are shown as worked examples. Their tools are never called."""

    def enter(self, number: int, level: Level) -> AbstractAsyncContextManager[tuple[Task, Environment]]:
        """A fresh environment, with the task that labels its row."""
