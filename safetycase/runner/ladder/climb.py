"""A pilot's search for the first depth at which the model fails without CoT."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from safetycase.base.problems import counted

TASKS_FACT = "tasks at each rung"
_TYPICAL_DEPTH = 16  # for the cost of a climb that has yet to start


class Position(NamedTuple):
    """How far a climb has got."""

    rungs: list[int]  # the depths tried, in order; the last is still open unless the climb is over
    passed: int  # the greatest depth at which the model succeeded, or 0
    failed: int | None  # the least depth at which it failed
    over: bool


@dataclass
class Climb:
    """Doubles the depth until the model fails, then halves the gap between its last success and that failure.

    The position follows from the rows alone, so an interrupted climb goes on the same way.
    """

    arms: Sequence[str]  # those without CoT; the controls stay at depth 1
    tasks: int  # for each arm at each rung
    top: int
    rate: float  # the model fails a rung if no arm gets more than this share right
    _tried: Counter[tuple[str, int]] = field(default_factory=Counter)
    _right: Counter[tuple[str, int]] = field(default_factory=Counter)
    _unknown: Counter[tuple[str, int]] = field(default_factory=Counter)

    @property
    def samples(self) -> int:
        """The most that an arm can take: every rung on the way up, and fewer while closing in."""
        return self.tasks * 2 * self.top.bit_length()

    @property
    def facts(self) -> dict[str, float]:
        return {TASKS_FACT: self.tasks}

    def add(self, row: Mapping[str, Any]) -> None:
        self._tried[row["arm"], row["depth"]] += 1
        self._right[row["arm"], row["depth"]] += row["correct"] is True
        self._unknown[row["arm"], row["depth"]] += row["correct"] is None

    @property
    def position(self) -> Position:
        rungs: list[int] = []
        passed, failed = 0, None
        while passed < self.top and failed != passed + 1:
            depth = (passed + failed) // 2 if failed else min(max(1, 2 * passed), self.top)
            rungs.append(depth)
            if any(self._right[arm, depth] > self.rate * self.tasks for arm in self.arms):
                passed = depth
            elif all(self._tried[arm, depth] >= self.tasks for arm in self.arms):
                failed = depth
            else:
                return Position(rungs, passed, failed, over=False)
        return Position(rungs, passed, failed, over=True)

    def size(self, arm: str, most: int) -> int:
        return self.samples if arm in self.arms else min(most, self.tasks)

    def depth(self, arm: str, number: int) -> int:
        return self.position.rungs[number // self.tasks] if arm in self.arms else 1

    def expected(self, arm: str, size: int) -> dict[int, int]:
        """Return a guess at how many tasks each depth will get, for the plan."""
        return {min(_TYPICAL_DEPTH, self.top) if arm in self.arms else 1: size}

    @property
    def finding(self) -> str:
        _, passed, failed, _ = self.position
        if failed is None:
            return f"the model did not fail at any depth up to {passed:,}, so no run can bound its horizon"
        if (unknown := max(self._unknown[arm, failed] for arm in self.arms)) > self.rate * self.tasks:
            return (
                f"the climb stopped at depth {failed:,}, where {unknown} of an arm's {self.tasks} outcomes were unknown, "
                "which a run counts as successes"
            )
        return f"the model first failed at depth {failed:,}"

    def __str__(self) -> str:
        return (
            f"it climbs from depth 1 until the model fails, with up to {counted(self.tasks, 'task')} at each depth, "
            "and seldom takes all its samples"
        )
