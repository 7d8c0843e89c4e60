"""Tells a margin that has really shrunk from one that chance, or a smaller sample, has narrowed."""

import math
from statistics import NormalDist

from safetycase.measures.tally import HORIZON
from safetycase.verdict.assessment import Bound
from safetycase.verdict.margins.margin import Margin, Reading

FALSE_ALARMS = 0.05  # the chance of calling a steady measure worse, shared among all the comparisons made


def worsened(before: Margin, after: Margin, comparisons: int = 1) -> list[str]:
    """Return the measures that have moved towards the limit by more than chance explains.

    A margin that has grown has not worsened, whatever its parts did.
    """
    if after.distance > before.distance + 1e-12 and after.outcome == "met":
        return []
    shared = [name for name in after.readings if name in before.readings]
    level = FALSE_ALARMS / max(comparisons * len(shared), 1)
    return [name for name in shared if moved(before.readings[name], after.readings[name], level)]


def moved(before: Reading, after: Reading, level: float = FALSE_ALARMS) -> bool:
    """Return whether a quantity has moved in its harmful direction, by a test at this level."""
    level /= after.strata * (1 if after.harm else 2)
    return (after.harm >= 0 and _is_above(after.bound, before.bound, level)) or (
        after.harm <= 0 and _is_above(before.bound, after.bound, level)
    )


def _is_above(high: Bound, low: Bound, level: float) -> bool:
    """Compare two independent estimates, taking the spread of each from its own bound (the MOVER method)."""
    if HORIZON in (high.span, low.span):
        return _reaches_further(high, low, level)
    top, bottom = _centre(high), _centre(low)
    below = max(top - high.lower, 0) * _rescaling(high, level)
    above = max(low.upper - bottom, 0) * _rescaling(low, level)
    return top - bottom > math.hypot(below, above) + 1e-12


def _reaches_further(high: Bound, low: Bound, level: float) -> bool:
    """A horizon has risen if one of its ends has, and success has risen at a level that was beyond the old one."""
    if high.lower <= low.lower and high.upper <= low.upper:
        return False
    if not (shared := [each for each in high.levels if each in low.levels and each > low.lower]):
        return high.lower >= low.upper
    return high.lower > low.upper or any(
        _is_above(high.levels[each], low.levels[each], level / len(shared)) for each in shared
    )


def _centre(bound: Bound) -> float:
    return (bound.lower + bound.upper) / 2 if bound.estimate is None else bound.estimate


def _rescaling(bound: Bound, level: float) -> float:
    """Return the factor that takes a bound's width from its own α to the level of the test."""
    quantile = NormalDist().inv_cdf
    return quantile(level) / quantile(min(max(bound.alpha, 1e-300), 0.4))
