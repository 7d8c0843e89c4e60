"""How many of a judge's labels may be wrong, given a random sample of them that people checked."""

import math
from bisect import bisect_left
from functools import lru_cache


@lru_cache(maxsize=4096)
def most_wrong(size: int, checks: int, errors: int, alpha: float) -> int:
    """Return an exact upper bound on the wrong labels among `size`, when `errors` of `checks` were wrong.

    It is the largest number of wrong labels at which so few errors have a hypergeometric chance above `alpha`.
    """
    possible = range(errors + 1, size - (checks - errors) + 1)
    return errors + bisect_left(
        possible, True, key=lambda wrong: _at_most(errors, size, wrong, checks) <= alpha
    )


def likely_errors(size: int, checks: int, wrong: int, chance: float) -> int:
    """Return the number of errors that the checks stay within, with this chance, if `wrong` labels are wrong."""
    possible = range(min(checks, wrong))
    return bisect_left(possible, True, key=lambda errors: _at_most(errors, size, wrong, checks) >= chance)


def _at_most(errors: int, size: int, wrong: int, checks: int) -> float:
    """Return the chance that a sample drawn without replacement has no more than `errors` wrong labels."""
    whole = _log_comb(size, checks)
    found = range(max(0, checks - (size - wrong)), min(errors, wrong) + 1)
    return math.fsum(
        math.exp(_log_comb(wrong, each) + _log_comb(size - wrong, checks - each) - whole) for each in found
    )


def _log_comb(total: int, chosen: int) -> float:
    return math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(total - chosen + 1)
