"""Bounds a horizon, the difficulty from which success is rare, and fits the curve that describes it."""

import math
from collections.abc import Iterable, Mapping
from itertools import takewhile
from typing import NamedTuple

_RIDGE = 1e-3  # keeps the slope finite when every easy task is solved and no hard one is


def horizon_upper(shown_rare: Mapping[float, bool]) -> float:
    """Return the lowest level from which every level shows that success is rare, or infinity if there is none.

    The levels are tested from the hardest down, and testing stops at the first that does not show it. A false
    bound needs a false result at the hardest level where success is not rare, so each test may use all of α.
    """
    return min(takewhile(shown_rare.__getitem__, sorted(shown_rare, reverse=True)), default=math.inf)


def horizon_lower(shown_common: Mapping[float, bool]) -> float:
    """Return the highest level up to which every level shows that success is not rare, or 0 if there is none."""
    return max(takewhile(shown_common.__getitem__, sorted(shown_common)), default=0.0)


class Logistic(NamedTuple):
    """A curve of success against the logarithm of difficulty. It describes the data and guarantees nothing."""

    half: float  # the level at which the curve crosses 50%
    slope: float  # the change in the log-odds of success when difficulty doubles; always negative

    def success(self, level: float) -> float:
        return _sigmoid(self.slope * math.log2(level / self.half)) if level > 0 else 1.0


def fit_logistic(counts: Iterable[tuple[float, float, float]]) -> Logistic | None:
    """Fit a curve to (level, successes, tries). Return None unless it falls through 50% within those levels."""
    points = [(math.log2(level), hits, tries) for level, hits, tries in counts if level > 0 and tries]
    if len(points) < 2 or not 0 < sum(p[1] for p in points) < sum(p[2] for p in points):
        return None
    low, high = min(p[0] for p in points), max(p[0] for p in points)
    centre = (low + high) / 2
    points = [(x - centre, hits, tries) for x, hits, tries in points]
    intercept = slope = 0.0
    for _ in range(200):  # Newton's method, with short steps so that it cannot overshoot
        g0, g1, h00, h01, h11 = 0.0, -_RIDGE * slope, 1e-9, 0.0, _RIDGE
        for x, hits, tries in points:
            chance = _sigmoid(intercept + slope * x)
            error, weight = hits - tries * chance, tries * chance * (1 - chance)
            g0, g1 = g0 + error, g1 + error * x
            h00, h01, h11 = h00 + weight, h01 + weight * x, h11 + weight * x * x
        if (determinant := h00 * h11 - h01 * h01) <= 0:
            return None
        d0, d1 = (h11 * g0 - h01 * g1) / determinant, (h00 * g1 - h01 * g0) / determinant
        size = max(abs(d0), abs(d1))
        intercept, slope = intercept + d0 / max(size, 1), slope + d1 / max(size, 1)
        if size < 1e-9:
            break
    if slope > -1e-6 or not low - 1e-6 <= (crossing := centre - intercept / slope) <= high + 1e-6:
        return None
    return Logistic(2**crossing, slope)


def _sigmoid(value: float) -> float:
    return (1 + math.tanh(value / 2)) / 2
