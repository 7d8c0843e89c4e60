"""A margin over time, or over the values of a column, and what to say of it."""

import datetime as dt
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from safetycase.base.problems import listed
from safetycase.verdict.margins.erosion import worsened
from safetycase.verdict.margins.margin import Margin

PointKind = Literal["run", "pilot", "pin", "window", "value"]
EARLIER = "earlier system"
_BRIEF = 6  # points in a line of the audit or the report


@dataclass(frozen=True)
class Point:
    kind: PointKind
    label: str  # what tells it from the others, such as a model's name or a column's value
    margin: Margin
    date: dt.date | None = None
    run: str | None = None
    deciding: bool = False  # today's verdict rests on it
    set_aside: bool = False  # it was withdrawn, so nothing is compared with it
    invalid: bool = False  # a control was not met
    borrowed: tuple[str, ...] = ()  # evidence whose figures in a formula are today's, for want of its own

    @property
    def name(self) -> str:
        """Name the point as in a sentence, such as "the run of 2026-12-01"."""
        if self.kind == "value":
            return self.label
        if self.run and self.label not in ("", EARLIER):
            return f"the {self.kind} of {self.label}"
        return f"the {self.kind} of {self.date}"

    @property
    def met(self) -> bool:
        """Return whether the point is valid and meets its limit."""
        return self.margin.outcome == "met" and not self.invalid


@dataclass(frozen=True)
class Erosion:
    """A point at which some measures are worse than at an earlier one, by more than chance explains."""

    since: Point
    at: Point
    measures: tuple[str, ...]

    def __str__(self) -> str:
        before, after = self.since.margin, self.at.margin
        if after.distance < before.distance:
            return f"it went from {before.distance_words} at {self.since.name} to {after.distance_words} at {self.at.name}"
        return (
            f"{listed(self.measures)} moved towards the limit, from {before.seen_words or before.bound_words} "
            f"at {self.since.name} to {after.seen_words or after.bound_words} at {self.at.name}"
        )


@dataclass(frozen=True)
class Series:
    node: str
    require: str  # the requirement or the formula, as it is written today
    points: tuple[Point, ...]  # oldest first
    column: str | None = None  # that the points are values of

    @cached_property
    def compared(self) -> list[Point]:
        """Return the points that are compared, which are all those that are not set aside."""
        return [point for point in self.points if not point.set_aside]

    @cached_property
    def erosions(self) -> list[Erosion]:
        """Return each point that is worse than an earlier one by more than chance explains, with the earliest such one."""
        points, found = self.compared, []
        for place, point in enumerate(points):
            # The last point is the question at hand. Any other is picked from among all the pairs.
            comparisons = place if point is points[-1] else len(points) * (len(points) - 1) // 2
            for earlier in points[:place]:
                if measures := worsened(earlier.margin, point.margin, comparisons):
                    found.append(Erosion(earlier, point, tuple(measures)))
                    break
        return found

    @property
    def shrinking(self) -> bool:
        """Return whether the last point is worse than an earlier one by more than chance explains."""
        return bool(self.erosions) and self.erosions[-1].at is self.compared[-1]

    @property
    def summary(self) -> str:
        """Say in a sentence or two how the margin has moved."""
        if len(self.compared) < 2:
            return "There is nothing to compare it with yet."
        first, last = self.compared[0], self.compared[-1]
        if self.shrinking:
            return self._shrinking(last)
        if self.erosions:
            return f"The margin shrank, though the last point does not show it: {self.erosions[-1]}."
        if last.margin.distance < first.margin.distance - 1e-12:
            return "The margin is smaller than at first, but chance or a smaller sample could explain that."
        return "Nothing shows that the margin is shrinking."

    def _shrinking(self, last: Point) -> str:
        if last.met:
            return f"The margin is shrinking, although the requirement is still met: {self.erosions[-1]}."
        state = "ruled out" if last.margin.outcome == "contradicted" else "inconclusive"
        said = (
            f"The margin is shrinking, and at the last point the requirement is {state}: {self.erosions[-1]}."
        )
        if any(point.deciding and point.met for point in self.compared):
            said += " The evidence that decides today still meets it."
        if early := next((each for each in self.erosions if each.at.met), None):
            said += f" It had already shrunk while the requirement was still met: {early}."
        return said

    @property
    def brief(self) -> str:
        """List the last few margins in a row, as in "5 → 2 → 0"."""
        shown = [point.margin.distance_words for point in self.compared[-_BRIEF:]]
        unit = " points" if self.points[-1].margin.share else ""
        earlier = ["..."] if len(self.compared) > _BRIEF else []
        return " → ".join([*earlier, *(each.removesuffix(" points") for each in shown)]) + unit
