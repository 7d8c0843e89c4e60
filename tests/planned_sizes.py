"""The chance that a run passes, worked out by scipy for every size."""

import numpy as np
from scipy.stats import binom


def chance(sizes, rate, limit, alpha):
    """A run passes if so few failures would have had a chance of at most α at the limit."""
    failures = binom.ppf(alpha, sizes, limit)
    return binom.cdf(failures - (binom.cdf(failures, sizes, limit) > alpha), sizes, rate)


def steady_size(rate, limit, alpha, wanted=0.8, most=5000):
    """Return the smallest size from which the chance stays at least `wanted`."""
    sizes = np.arange(1, most)
    return int(sizes[chance(sizes, rate, limit, alpha) < wanted].max(initial=0)) + 1
