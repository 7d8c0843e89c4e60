"""The limit that a formula sets on one of its terms, so that a term can be checked as a requirement is."""

from collections.abc import Mapping

from safetycase.measures.requirement import Formula, Requirement, compare, evaluate
from safetycase.measures.tally import HORIZON
from safetycase.stats.interval import Interval

_STEPS = 24  # of bisection
_STEPS_FOR_HORIZONS = 360  # their range spans 100 orders of magnitude


def is_ruled_out(formula: Formula, values: Mapping[str, Interval]) -> bool:
    """Return whether no values within these intervals meet the formula."""
    try:
        left, right = evaluate(formula.left, values), evaluate(formula.right, values)
    except ArithmeticError:
        return False
    return compare(left, formula.op, right) == "contradicted"


def implied_limit(
    formula: Formula, name: str, measure: str, span: Interval, values: Mapping[str, Interval]
) -> Requirement | None:
    """Return the limit past which the term `name` rules the formula out, whatever the other terms are in `values`.

    Meeting it is necessary for the formula, but not enough. Return None if the term has no such limit in `span`.
    """

    def fails(value: float) -> bool:
        return is_ruled_out(formula, {**values, name: Interval(value, value)})

    # Just inside the ends, where a ratio is defined and a risk's two rates can still add up to one.
    steps = _STEPS_FOR_HORIZONS if span == HORIZON else _STEPS
    margin = (span.upper - span.lower) * 2.0**-steps
    low, high = span.lower + margin, span.upper - margin
    if (at_most := fails(high)) == fails(low):
        return None
    good, bad = (low, high) if at_most else (high, low)
    for _ in range(steps):
        middle = (good + bad) / 2
        good, bad = (good, middle) if fails(middle) else (middle, bad)
    return Requirement(formula.text, measure, "<=" if at_most else ">=", round(good, 6))
