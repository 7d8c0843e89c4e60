"""Upper bounds on a sum or a product of rates that were sampled independently, at the whole of α."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from safetycase.stats.bounds import SMALLEST_ALPHA, at_most, first_rate, upper

_GOLDEN = (math.sqrt(5) - 1) / 2
_TRIAL_RATE = 0.005


class Addend(NamedTuple):
    """`weight` times the rate behind `events` in `total`. Of the total, `certain` surely belong to the sample."""

    events: int
    total: int
    certain: int
    weight: float = 1.0


def pooled_upper(addends: Sequence[Addend], alpha: float) -> float:
    """Pools the counts.

    Hoeffding (1956): from one below its mean, a sum of unequal trials has a lighter lower tail than the binomial.
    """
    ceiling = math.fsum(each.weight for each in addends)
    if not all(each.certain for each in addends):
        return ceiling
    events, total = sum(each.events for each in addends), sum(each.total for each in addends)
    expected = max(total * upper(events, total, alpha), events + 1)
    return min(ceiling, expected * max(each.weight / each.certain for each in addends))


def pooling_pays(addends: Sequence[Addend], alpha: float) -> bool:
    """Whether samples of these sizes would give a lower bound pooled than apart, were the events rare.

    The counts must play no part: the better of two bounds, picked afterwards, is no bound.
    """
    trial = [Addend(round(size * _TRIAL_RATE), size, size, weight) for _, _, size, weight in addends]
    apart = sum(each.weight * upper(each.events, each.total, alpha / len(trial)) for each in trial)
    return pooled_upper(trial, alpha) < apart


@lru_cache(maxsize=1024)
def product_upper(counts: tuple[tuple[int, int], ...], alpha: float) -> float:
    """The largest product of rates that Fisher's combination of their p-values does not rule out.

    It is found through the Lagrangian dual, which any multiplier leaves at or above the true maximum. So a
    search that stops short errs on the safe side.
    """
    if alpha < SMALLEST_ALPHA:
        return 1.0
    from scipy.special import gammainccinv

    allowance = float(gammainccinv(len(counts), alpha))  # half the χ² quantile
    informative = [(events, total) for events, total in counts if events < total]

    def dual(log_multiplier: float) -> float:
        multiplier = math.exp(log_multiplier)
        return multiplier * allowance + sum(
            _best_trade(*count, multiplier, allowance) for count in informative
        )

    return min(1.0, math.exp(_least(dual, -40.0, 5.0)) * (1 + 1e-9)) if informative else 1.0


def _best_trade(events: int, total: int, multiplier: float, allowance: float) -> float:
    """The most that log(rate) + multiplier * log(p-value) can be, within the region. It is concave in log(rate)."""
    from scipy.special import betaln

    log_ways = float(betaln(events + 1, total - events))

    def falling(rate: float) -> bool:
        log_slope = (events + 1) * math.log(rate) + (total - events - 1) * math.log1p(-rate) - log_ways
        p_value = at_most(events, total, rate)
        return p_value < math.exp(-allowance) or multiplier * math.exp(log_slope) >= p_value

    # The peak lies between two neighbouring floats: each part is taken at the one that favours it.
    after = first_rate(0.0, falling)
    return math.log(after) + multiplier * math.log(at_most(events, total, math.nextafter(after, 0)))


def _least(function: Callable[[float], float], low: float, high: float) -> float:
    """The least value found by golden-section search."""
    left, right = high - _GOLDEN * (high - low), low + _GOLDEN * (high - low)
    at_left, at_right = function(left), function(right)
    while high - low > 1e-4:
        if at_left < at_right:
            high, right, at_right = right, left, at_left
            left = high - _GOLDEN * (high - low)
            at_left = function(left)
        else:
            low, left, at_left = left, right, at_right
            right = low + _GOLDEN * (high - low)
            at_right = function(right)
    return min(at_left, at_right)
