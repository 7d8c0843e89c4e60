"""How many independent samples it takes to show that a rate of failures is under a limit."""

import math
from bisect import bisect_left
from collections.abc import Callable
from functools import cache, lru_cache

from safetycase.stats.bounds import at_most, upper

MOST = 10**9
_MOST_FAILURES = 100_000  # a plan that must allow more is for a rate too near its limit
RateBound = Callable[[float, int, float], float]  # of an observed rate, a number of units and α


def samples_needed(failures: int, limit: float, alpha: float) -> int | None:
    """Return the fewest samples in which `failures` failures still meet the limit; None if no number does."""
    return _fewest(lambda n: upper(failures, n, alpha) <= limit)


def failures_allowed(size: int, limit: float, alpha: float, bound: RateBound | None = None) -> int:
    """Return the most failures in `size` samples that still meet the limit; -1 if even none would not.

    `bound` is the one that will be taken, if not the exact one.
    """

    def misses_limit(failures: int) -> bool:
        return (bound(failures / size, size, alpha) if bound else upper(failures, size, alpha)) > limit

    return bisect_left(range(size), True, key=misses_limit) - 1


def chance_of_passing(
    size: int, rate: float, limit: float, alpha: float, bound: RateBound | None = None
) -> float:
    """Return the chance that `size` samples meet the limit, if failures truly come at `rate`."""
    return at_most(failures_allowed(size, limit, alpha, bound), size, rate)


def failures_expected(size: int, rate: float, chance: float) -> int:
    """Return the fewest failures that `size` samples stay within, with this chance."""
    return bisect_left(range(size), True, key=lambda failures: at_most(failures, size, rate) >= chance)


@lru_cache(maxsize=1024)
def samples_for_chance(
    rate: float, limit: float, alpha: float, chance: float, bound: RateBound | None = None
) -> int | None:
    """Return a size from which a run has this chance of meeting the limit, if failures truly come at `rate`.

    The chance does not rise steadily with the size: it falls until the next failure is allowed, then jumps.
    Every size from the one returned has the chance. With the exact bound it is the smallest such size, and
    with another `bound` it is a little larger. Return None if no practical size has the chance.
    """
    if rate >= limit:
        return None
    if bound:
        return _fewest(lambda n: bound(_smooth_quantile(n, rate, chance) / n, n, alpha) <= limit)
    return _exact_size(rate, limit, alpha, chance) if rate else samples_needed(0, limit, alpha)


def _smooth_quantile(size: int, rate: float, chance: float) -> float:
    """Return a number of failures that is above `failures_expected`, and grows with the size without jumps."""
    if not rate:
        return 0
    failures = failures_expected(size, rate, chance)
    below, within = at_most(failures - 1, size, rate), at_most(failures, size, rate)
    return min(failures + (chance - below) / (within - below), size)


def _exact_size(rate: float, limit: float, alpha: float, chance: float) -> int | None:
    @cache
    def first_size(failures: int) -> int | None:
        return samples_needed(failures, limit, alpha)

    def enough(failures: int) -> bool:
        """Tell whether the largest size that allows just so many failures, which is the worst, has the chance."""
        following = first_size(failures + 1)
        return following is None or at_most(failures, following - 1, rate) >= chance

    if (found := _fewest(lambda n: enough(n - 1), _MOST_FAILURES)) is None:
        return None
    # Sizes are whole numbers, so even the worst chances waver. One sample more or less moves the chance as far
    # as the trend does over 2 * limit / (limit - rate) failures, and twice that span is checked on each side.
    span = math.ceil(4 * limit / (limit - rate)) + 2
    nearby = range(found + span, max(found - span, 0) - 1, -1)
    return first_size(next((failures + 1 for failures in nearby if not enough(failures)), nearby[-1]))


def _fewest(enough: Callable[[int], bool], most: int = MOST) -> int | None:
    short, ample = 0, 1
    while not enough(ample):
        if ample > most:
            return None
        short, ample = ample, ample * 2
    while ample - short > 1:
        middle = (short + ample) // 2
        short, ample = (short, middle) if enough(middle) else (middle, ample)
    return ample
