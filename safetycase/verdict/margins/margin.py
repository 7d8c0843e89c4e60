"""The margin of a requirement or a formula: the distance from its deciding bound to its limit."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from safetycase.measures.requirement import ORDERINGS, Outcome, Requirement
from safetycase.measures.tally import HORIZON
from safetycase.stats.rounding import Direction, given, percent, three_digits
from safetycase.verdict import words
from safetycase.verdict.assessment import Bound, FormulaResult, RequirementResult
from safetycase.verdict.formulas.shares import Shape

_ENDLESS = math.sqrt(HORIZON.upper)  # a figure beyond this was computed from a horizon with no upper bound


@dataclass(frozen=True)
class Reading:
    """One measured quantity that a margin depends on."""

    bound: Bound
    harm: int  # 1 if a rise narrows the margin, -1 if a fall does, and 0 if either may
    strata: int = 1  # how many it is the worst of

    @property
    def counted(self) -> bool:
        """Return whether the counts behind the bound are known. The ledger keeps only the bounds of an earlier pin."""
        return self.bound.total > 0


@dataclass(frozen=True)
class Margin:
    at_most: bool
    lower: float
    upper: float
    limit: float
    outcome: Outcome
    share: bool  # whether its numbers are shown as percentages
    readings: Mapping[str, Reading] = field(default_factory=dict)  # by measure, or by a formula's own names
    stratum: str | None = None
    of_formula: bool = False

    @property
    def bound(self) -> float:
        """Return the end of the interval that has to meet the limit."""
        return self.upper if self.at_most else self.lower

    @property
    def distance(self) -> float:
        """Return the margin. It is below 0 if the bound is beyond the limit, and minus infinity if there is no bound."""
        return words.distance(self.at_most, self.lower, self.upper, self.limit)

    @property
    def estimate(self) -> float | None:
        """Return the observed value, or None for a formula, which has only bounds."""
        return None if self.of_formula else next(iter(self.readings.values())).bound.estimate

    def number(self, value: float, direction: Direction = "nearest", beside: float | None = None) -> str:
        """Format a value in the margin's own units, rounded in this direction."""
        if not self.share and value == round(value):
            return given(value)
        return three_digits(value, direction, beside, share=self.share)

    @property
    def bound_words(self) -> str:
        """Describe the deciding bound, as in "at most 4.9%"."""
        if math.isinf(self.bound):
            return "no bound"
        side, direction = _SIDES[self.at_most]
        return f"at {side} {self.number(self.bound, direction, self.limit)}"

    @property
    def distance_words(self) -> str:
        """Describe the margin, rounded down, as in "5.1 points" or "-2"."""
        if math.isinf(self.distance):
            return "none"
        if not self.share:
            return self.number(round(self.distance, 12), "down")
        return percent(round(self.distance, 12), "down").replace("%", " points")

    @property
    def seen_words(self) -> str:
        """Describe the counts behind the margin, as in "3/100". The text is empty if they are not known."""
        seen = {name: seen_words(each.bound) for name, each in self.readings.items() if each.counted}
        said = "; ".join(f"{name}: {text}" if self.of_formula else text for name, text in seen.items())
        return f"{said} ({self.stratum})" if said and self.stratum else said


_SIDES: dict[bool, tuple[str, Direction]] = {True: ("most", "up"), False: ("least", "down")}


def seen_words(bound: Bound) -> str:
    """Describe what was observed: the counts, a mean with its rows, or the level at which success is shown."""
    if bound.is_horizon:
        return f"success at {given(bound.lower)}" if bound.solved_at_lower else "no success shown"
    if bound.span and bound.estimate is not None:
        return f"{words.figure(bound, bound.estimate)}, {words.counts(bound)}"
    return words.counts(bound)


def margin_of(result: RequirementResult | FormulaResult) -> Margin | None:
    """Return the margin, or None if nothing was measured or the formula is undefined."""
    if isinstance(result, RequirementResult):
        return _of_requirement(result.requirement, result) if result.bound.informative else None
    measured = {term.name: term.bound for term in result.terms if term.source}
    bounds = {name: bound for name, bound in measured.items() if bound and bound.informative}
    if result.lower is None or result.upper is None or result.limit is None or len(bounds) < len(measured):
        return None
    sides = Shape(result.formula, {term.name: term.interval for term in result.terms}, frozenset()).sides()
    lower, upper, limit = map(endless, (result.lower, result.upper, result.limit))
    if math.isinf(limit):
        return None
    readings = {
        name: Reading(bound, sides[name], len(getattr(bound, "strata", ())) or 1)
        for name, bound in bounds.items()
    }
    at_most = result.formula.at_most
    # Like a requirement's, this outcome is about the numbers, whether or not a doubt blocks the evidence.
    met = ORDERINGS[result.formula.op](upper if at_most else lower, limit)
    outcome: Outcome = "met" if met and result.outcome == "inconclusive" else result.outcome
    return Margin(at_most, lower, upper, limit, outcome, result.share, readings, of_formula=True)


def _of_requirement(required: Requirement, result: RequirementResult) -> Margin:
    bound = result.bound
    reading = Reading(bound, 1 if required.at_most else -1, result.strata or 1)
    return Margin(
        required.at_most,
        bound.lower,
        endless(bound.upper),
        required.limit,
        result.outcome,
        not bound.span,
        {required.measure: reading},
        result.stratum if result.strata > 1 else None,
    )


def endless(value: float) -> float:
    """Return infinity for a figure that stands for it, and any other as it is."""
    return math.copysign(math.inf, value) if abs(value) > _ENDLESS else value
