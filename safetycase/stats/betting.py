"""Bounds that hold however sampling stops (Waudby-Smith and Ramdas): bet against a limit, unit by unit.

If the true rate is at least the limit, no bet gains on average. So, by Ville's inequality, the bettor's wealth
ever reaches 1/α with probability at most α.
"""

import math
from collections.abc import Callable, Mapping

import numpy as np

from safetycase.stats.bounds import first_rate

# How many units had each share of rows that hit and that missed. The two add up to 1, unless some rows fall
# outside a condition; the rate is then hits / (hits + misses) over the population.
Shares = Mapping[tuple[float, float], int]
Stakes = tuple[float, ...]

TO_PASS: Stakes = tuple(step / 20 for step in range(1, 21))
# A limit is usually near 0, where one failure pays many times the stake: small stakes are the useful ones.
TO_REFUSE: Stakes = tuple(0.5**step for step in range(1, 11))


def log_wealth(shares: Shares, stakes: Stakes) -> Callable[[float], float]:
    """For a limit under 1: the logarithm of what betting that the rate is below it has earned."""
    shares = {share: number for share, number in shares.items() if number}
    hits, misses = np.array([*shares], float).reshape(-1, 2).T
    units, stake = np.array([*shares.values()], float), np.array(stakes)[:, None]

    def at(limit: float) -> float:
        with np.errstate(divide="ignore"):  # the whole stake can be lost
            logs = np.log1p(stake * (misses * limit / (1 - limit) - hits)) @ units
        return float(np.logaddexp.reduce(logs)) - math.log(len(stakes))

    return at


def betting_upper(shares: Shares, alpha: float, stakes: Stakes = TO_PASS) -> float:
    """The lowest limit against which the wealth has reached 1/α."""
    if alpha <= 0:
        return 1.0
    wealth, enough = log_wealth(shares, stakes), -math.log(alpha)
    return first_rate(0.0, lambda limit: wealth(limit) >= enough)


def betting_upper_at(rate: float, units: int, alpha: float) -> float:
    """For planning: the bound if every unit failed wholly or not at all, which is the least favourable."""
    failed = math.ceil(round(rate * units, 6))
    shares = {(1.0, 0.0): failed, (0.0, 1.0): units - failed}
    return betting_upper(shares, alpha)
