import random

import numpy as np
import pytest
from scipy.stats import binom

from safetycase.stats.bentkus import bentkus_upper
from safetycase.stats.betting import betting_upper_at
from safetycase.stats.calibration import alarms_allowed, threshold
from safetycase.stats.sample_size import chance_of_passing, samples_for_chance, samples_needed
from tests.planned_sizes import chance, steady_size


@pytest.mark.parametrize(
    ("limit", "expected"),
    [
        (0.1, [29, 44, 46, 61]),
        (0.05, [59, 90, 93, 124]),
        (0.01, [299, 459, 473, 628]),
        (0.001, [2995, 4603, 4742, 6294]),
        (0.0001, [29956, 46050, 47437, 62956]),
    ],
)
def test_samples_needed(limit, expected):
    plans = [(0, 0.05), (0, 0.01), (1, 0.05), (2, 0.05)]
    assert [samples_needed(failures, limit, alpha) for failures, alpha in plans] == expected


def test_no_number_of_samples_shows_a_rate_of_zero_or_one_below_the_observed():
    assert samples_needed(0, 0, 0.05) is None
    assert [samples_for_chance(rate, 0.05, 0.05, 0.8) for rate in (0.06, 0.05, 0.049999)] == [None] * 3


@pytest.mark.parametrize("seed", range(40))
def test_the_advised_size_is_the_smallest_from_which_the_chance_stays(seed):
    draw = random.Random(seed)
    limit, alpha = draw.choice([0.02, 0.05, 0.1, 0.3, 0.5, 0.8, 0.95]), 0.05 / 2 ** draw.randrange(5)
    rate, wanted = limit * draw.uniform(0.02, 0.85), draw.choice([0.8, 0.95])
    size = samples_for_chance(rate, limit, alpha, wanted)
    assert size == steady_size(rate, limit, alpha, wanted, most=2 * size + 200)
    assert chance_of_passing(size, rate, limit, alpha) == pytest.approx(chance(size, rate, limit, alpha))


def test_the_first_size_with_the_chance_is_not_advised_if_a_larger_one_loses_it():
    sizes = np.arange(1, 400)
    first = sizes[chance(sizes, 11 / 30, 0.5, 0.025) >= 0.8].min()
    assert first < samples_for_chance(11 / 30, 0.5, 0.025, 0.8) == 119


@pytest.mark.parametrize("bound", [bentkus_upper, betting_upper_at])
def test_other_bounds_have_the_chance_from_the_advised_size_on(bound):
    size = samples_for_chance(0.04, 0.1, 0.05, 0.8, bound)
    passes = {
        n: bound(binom.ppf(0.8, n, 0.04) / n, n, 0.05) <= 0.1
        for n in (size * 2 // 3, *range(size, size + 40))
    }
    assert [n for n in passes if not passes[n]] == [size * 2 // 3]


@pytest.mark.parametrize(
    ("scores", "expected"), [(0, None), (298, None), (299, 0), (500, 1), (1000, 4), (2000, 12)]
)
def test_alarms_allowed_at_one_percent(scores, expected):
    assert alarms_allowed(scores, 0.01, 0.05) == expected


def test_the_threshold_is_the_next_score_down():
    assert threshold(range(1, 1001), 0.01, 0.05) == 996
    assert threshold([7] * 1000, 0.01, 0.05) == 7
    assert threshold(range(100), 0.01, 0.05) is None
