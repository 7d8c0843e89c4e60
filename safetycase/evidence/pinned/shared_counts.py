"""Lets cases that differ only in their limits share one count of the same rows.

Counting needs no limit, but a few checks for doubts ask whether some value would meet one. Those questions are
noted during the count, and the count is reused for any other limits that give the same answers.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any

from safetycase.evidence.doubts.scene import Setting
from safetycase.evidence.observation import Measured
from safetycase.measures.requirement import Outcome, Requirement


@dataclass
class _Use:
    """How a count used one requirement."""

    requirement: Requirement
    outcomes: dict[tuple[float, float], Outcome] = field(default_factory=dict)
    whole: bool = False  # it read the limit or the text, so no other requirement can take this one's place

    def fits(self, other: Requirement) -> bool:
        if self.whole:
            return other == self.requirement
        return all(other.outcome(*interval) == outcome for interval, outcome in self.outcomes.items())

    def watched(self) -> Requirement:
        """Return a copy of the requirement that notes here how it is used."""
        use, original = self, self.requirement

        class Watched(Requirement):
            def __getattribute__(self, name: str) -> Any:
                use.whole |= name not in ("measure", "op", "at_most", "outcome", "__class__")
                return super().__getattribute__(name)

            def outcome(self, lower: float, upper: float) -> Outcome:
                return use.outcomes.setdefault((lower, upper), original.outcome(lower, upper))

        return Watched(**vars(original))


def without_limits(setting: Setting) -> Hashable:
    """Return all of a setting that must be the same for a count to be shared."""
    return replace(setting, required=()), tuple((each.measure, each.op) for each in setting.required)


class SharedCounts:
    """The counts of one set of rows, under settings that differ only in their limits."""

    def __init__(self) -> None:
        self._made: list[tuple[list[_Use], Measured]] = []

    def get(self, setting: Setting, count: Callable[[Setting], Measured]) -> Measured:
        for uses, measured in self._made:
            if all(map(_Use.fits, uses, setting.required)):
                return measured
        uses = [_Use(each) for each in setting.required]
        measured = count(replace(setting, required=tuple(use.watched() for use in uses)))
        self._made.append((uses, measured))
        return measured
