"""Bounds from scipy, and the KL and Bentkus bounds solved by other means than the package's."""

import math

import numpy as np
from pytest import approx
from scipy.optimize import brentq
from scipy.special import rel_entr
from scipy.stats import beta, binom


def upper(events, total, alpha=0.05):
    return beta.isf(alpha, events + 1, total - events)


def lower(events, total, alpha=0.05):
    return beta.ppf(alpha, events, total - events + 1) if events else 0


def kl_upper(mean, units, alpha=0.05):
    if mean == 1:
        return 1
    return brentq(
        lambda p: units * (rel_entr(mean, p) + rel_entr(1 - mean, 1 - p)) + math.log(alpha),
        mean or 1e-15,
        1 - 1e-15,
    )


def bentkus_upper(mean, units, alpha=0.05):
    """The rate p at which the least E[max(h - Binomial(units, p), 0)] / (h - total), over every h, is alpha."""
    total, sums = mean * units, np.arange(units + 1)
    hinges = sums[sums > total + 1e-9]
    shortfalls = np.maximum(hinges[:, None] - sums, 0)
    return brentq(lambda p: min(shortfalls @ binom.pmf(sums, units, p) / (hinges - total)) - alpha, mean, 1)


def bentkus_lower(mean, units, alpha=0.05):
    return 1 - bentkus_upper(1 - mean, units, alpha)


def tallied(found):
    return found.count, found.total, found.unknown, found.units


def span(found):
    return approx((found.lower, found.upper))
