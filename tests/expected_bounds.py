"""Bounds from scipy, and the KL bound solved by other means than the package's."""

import math

from pytest import approx
from scipy.optimize import brentq
from scipy.special import rel_entr
from scipy.stats import beta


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


def kl_lower(mean, units, alpha=0.05):
    return 1 - kl_upper(1 - mean, units, alpha)


def tallied(found):
    return found.count, found.total, found.unknown, found.units


def span(found):
    return approx((found.lower, found.upper))
