"""The depths of a run's tasks, which its header fixes before any sample is taken."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

FEW = 8  # tasks at a level that only draws the curve and gives the lower bound
_CONTROL_TASKS = 40  # enough to meet either control despite a few mistakes
_FACT = "tasks at depth "


def _interleaved(counts: Mapping[int, int]) -> list[int]:
    """Return each depth as often as its count, spread so that any prefix has about the same shares.

    The hardest depth comes first, so a run that stops early has tried it.
    """
    places = sorted((n / count, -depth) for depth, count in counts.items() for n in range(count))
    return [-depth for _, depth in places]


@dataclass(frozen=True)
class Levels:
    """How many tasks each arm without CoT gets at each depth. A run that is extended goes round them again."""

    counts: Mapping[int, int]
    sequential: bool  # then the controls go on for as long as the run does
    reason: str = ""  # what the pilot found

    @classmethod
    def from_facts(cls, facts: Mapping[str, float], *, sequential: bool) -> Self:
        counts = {
            int(name.removeprefix(_FACT)): int(n) for name, n in facts.items() if name.startswith(_FACT)
        }
        return cls(counts, sequential)

    @property
    def facts(self) -> dict[str, float]:
        return {f"{_FACT}{depth}": count for depth, count in self.counts.items()}

    @property
    def samples(self) -> int:
        return sum(self.counts.values())

    @cached_property
    def _rounds(self) -> dict[str, list[int]]:
        return {
            "": _interleaved(self.counts),
            "cot": _interleaved(dict.fromkeys(self.counts, FEW) | {1: _CONTROL_TASKS // 2}),
            "easy": [1] * _CONTROL_TASKS,
        }

    def _round(self, arm: str) -> list[int]:
        return self._rounds.get(arm, self._rounds[""])

    def size(self, arm: str, most: int) -> int:
        return most if self.sequential else min(most, len(self._round(arm)))

    def depth(self, arm: str, number: int) -> int:
        depths = self._round(arm)
        return depths[number % len(depths)]

    def expected(self, arm: str, size: int) -> dict[int, int]:
        """Return how many of the arm's first `size` tasks each depth gets."""
        return Counter(self.depth(arm, number) for number in range(size))

    def __str__(self) -> str:
        counts = ", ".join(f"{depth} ({count:,})" for depth, count in self.counts.items())
        return f"{self.reason}; the depths, with the tasks at each, are {counts}"
