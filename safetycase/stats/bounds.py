"""One-sided confidence bounds on a rate. Each is wrong at most `alpha` of the time."""

import math
from collections.abc import Callable
from functools import lru_cache

SMALLEST_ALPHA = 1e-100  # below this, tail probabilities start to underflow
_SHORT_SUM = 1_000_000  # samples, up to which a bound is found from its binomial sum


@lru_cache(maxsize=4096)
def upper(events: int, total: int, alpha: float) -> float:
    """The exact (Clopper-Pearson) upper bound."""
    if events >= total or alpha < SMALLEST_ALPHA:
        return 1.0
    if events == 0:
        return -math.expm1(math.log(alpha) / total)
    if total <= _SHORT_SUM and alpha < 0.5:
        return _upper_by_sum(events, total, alpha)
    # The complemented functions stay accurate where 1 - alpha would round to 1.
    from scipy.special import betaincc, betainccinv

    shape = (events + 1, total - events)
    bound = float(betainccinv(*shape, alpha))
    # The inverse can fall far short (in scipy 1.17, for 999 events in a billion), so its answer is checked.
    if math.isclose(betaincc(*shape, bound), alpha, rel_tol=1e-9):
        return bound
    return first_rate(0.0, lambda rate: bool(betaincc(*shape, rate) <= alpha))


def _upper_by_sum(events: int, total: int, alpha: float) -> float:
    """Return the rate at which no more than `events` events have the chance `alpha`.

    Few terms of the sum matter, and loading scipy would take longer than judging the case. This is Newton's
    method on log(1 - rate). The log of the chance is concave in that, so every step stays on the safe side.
    """
    others = total - events
    excess = _log_comb(events, others) - math.log(alpha)
    log_rest = -excess / others
    for _ in range(100):
        rate = -math.expm1(log_rest)
        odds, term, terms = math.exp(log_rest) / rate, 1.0, 1.0  # as multiples of the chance of `events`
        for count in range(events, 0, -1):
            term *= odds * count / (total - count + 1)
            terms += term
            if term < 1e-17:
                break
        step = -(excess + events * math.log(rate) + others * log_rest + math.log(terms)) * terms / others
        log_rest += step
        if step <= -1e-10 * log_rest:
            break
    return -math.expm1(log_rest)


def _log_comb(first: int, second: int) -> float:
    """Return the log of the number of ways to split `first + second` things into groups of those sizes.

    Large groups take Stirling's series, which is then as exact as a float. A difference of `lgamma`s loses digits.
    """
    total = first + second
    if min(first, second) < 500:
        return math.log(math.comb(total, first))
    whole, one, other = (1 / (12 * n) - 1 / (360 * n**3) for n in (total, first, second))
    entropy = first * math.log1p(second / first) + second * math.log1p(first / second)
    return entropy + math.log(total / (math.tau * first * second)) / 2 + whole - one - other


def lower(events: int, total: int, alpha: float) -> float:
    """The exact (Clopper-Pearson) lower bound."""
    return 1.0 - upper(total - events, total, alpha)


def at_most(events: int, total: int, rate: float) -> float:
    """The chance of no more than `events` events in `total` independent tries."""
    if events < 0:
        return 0.0
    from scipy.special import betaincc

    return 1.0 if events >= total else float(betaincc(events + 1, total - events, rate))


def kl_upper(mean: float, units: int, alpha: float) -> float:
    """Hoeffding's upper bound on a mean of independent values in [0, 1], such as per-task rates."""
    if units == 0 or mean >= 1 or alpha <= 0:
        return 1.0
    budget = -math.log(alpha) / units
    return first_rate(mean, lambda rate: _divergence(mean, rate) >= budget)


def paired_upper(gained: int, lost: int, pairs: int, alpha: float) -> float:
    """An upper bound on a paired difference: `gained` pairs succeed only in the first arm, `lost` in the second."""
    return upper(gained, pairs, alpha / 2) - lower(lost, pairs, alpha / 2)


def paired_lower(gained: int, lost: int, pairs: int, alpha: float) -> float:
    """The lower counterpart of `paired_upper`."""
    return -paired_upper(lost, gained, pairs, alpha)


def first_rate(start: float, ruled_out: Callable[[float], bool]) -> float:
    """The lowest rate above `start` that the data rule out, or 1."""
    inside, outside = start, 1.0
    while (middle := (inside + outside) / 2) not in (inside, outside):
        if ruled_out(middle):
            outside = middle
        else:
            inside = middle
    return outside


def _divergence(observed: float, true: float) -> float:
    hits = observed * math.log(observed / true) if observed > 0 else 0.0
    return hits + (1 - observed) * (math.log1p(-observed) - math.log1p(-true))
