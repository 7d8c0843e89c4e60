import math
import random

import pytest
from scipy.stats import beta, binom

from safetycase.stats import bounds


def six(value):
    return pytest.approx(value, abs=6e-7)


@pytest.mark.parametrize(
    ("events", "total", "expected"),
    [
        (0, 10, 0.258866), (0, 100, 0.029513), (1, 100, 0.046560), (5, 100, 0.102253),
        (29, 1429, 0.027568), (13, 37, 0.499549), (0, 30, 0.095034), (7, 7, 1), (0, 0, 1),
    ],
)  # fmt: skip
def test_upper_bound(events, total, expected):
    assert bounds.upper(events, total, 0.05) == six(expected)


@pytest.mark.parametrize(
    ("events", "total", "expected"),
    [
        (95, 100, 0.897747), (19, 20, 0.783894), (20, 20, 0.860892),
        (24, 71, 0.245222), (6, 19, 0.147470), (24, 37, 0.500451), (0, 7, 0), (0, 0, 0),
    ],
)  # fmt: skip
def test_lower_bound(events, total, expected):
    assert bounds.lower(events, total, 0.05) == six(expected)


def test_filler_overturns_a_published_no_cot_result():
    assert bounds.upper(410, 907, 0.05) == pytest.approx(0.47986, abs=6e-6)
    assert bounds.upper(463, 907, 0.05) == pytest.approx(0.53827, abs=6e-6)


@pytest.mark.parametrize("alpha", [0.4, 0.05, 1e-6, 1e-30])
@pytest.mark.parametrize(
    ("events", "total"), [(0, 50), (3, 100), (500, 1000), (999, 10**9), (999, 10**10), (5, 10**12)]
)
def test_the_bound_is_the_rate_at_which_so_few_events_have_chance_alpha(events, total, alpha):
    assert binom.cdf(events, total, bounds.upper(events, total, alpha)) == pytest.approx(
        alpha, rel=1e-6, abs=0
    )


@pytest.mark.parametrize("factor", [0.5, 0.9999, math.nan])
def test_a_wrong_answer_from_the_inverse_is_not_trusted(monkeypatch, factor):
    right = beta.isf(0.05, 5_001, 9_995_000)
    monkeypatch.setattr("scipy.special.betainccinv", lambda *_: right * factor)
    assert bounds.upper.__wrapped__(5_000, 10_000_000, 0.05) == pytest.approx(right, rel=1e-9)


@pytest.mark.parametrize("powers", [(0.4, 4), (4, 6)])
def test_bounds_from_the_binomial_sum_agree_with_scipy(powers):
    chance = random.Random(0)
    for _ in range(500):
        total = int(10 ** chance.uniform(*powers))
        events = chance.choice([1, total - 1, chance.randrange(1, total), int(total ** chance.random())])
        alpha = chance.choice([0.49, 0.05, 10 ** -chance.uniform(1, 90)])
        expected = beta.isf(alpha, events + 1, total - events)
        assert bounds.upper(events, total, alpha) == pytest.approx(expected, rel=1e-11)


@pytest.mark.parametrize("alpha", [0, 1e-300])
def test_with_no_alpha_left_nothing_is_ruled_out(alpha):
    assert (bounds.lower(5, 10**9, alpha), bounds.upper(5, 10**9, alpha)) == (0, 1)
    assert bounds.kl_upper(0.1, 100, 0) == 1


def test_the_upper_bound_misses_at_most_alpha_of_the_time_at_every_rate():
    uppers = [bounds.upper(events, 100, 0.05) for events in range(101)]
    worst = max(binom.cdf(events, 100, bound + 1e-12) for events, bound in enumerate(uppers[:-1]))
    assert 0.0499 < worst <= 0.05


@pytest.mark.parametrize(
    ("gained", "lost", "pairs", "lower", "upper"),
    [(0, 0, 100, -0.036217, 0.036217), (8, 2, 200, -0.018230, 0.076079), (30, 5, 200, 0.046175, 0.198993)],
)
def test_paired_difference(gained, lost, pairs, lower, upper):
    assert bounds.paired_lower(gained, lost, pairs, 0.05) == six(lower)
    assert bounds.paired_upper(gained, lost, pairs, 0.05) == six(upper)


@pytest.mark.parametrize(
    ("mean", "units", "expected"),
    [(0, 30, 0.095034), (0.05, 100, 0.121527), (0.1, 200, 0.159743), (1, 30, 1), (0, 0, 1), (0, 1, 0.95)],
)
def test_bound_on_unit_means(mean, units, expected):
    assert bounds.kl_upper(mean, units, 0.05) == six(expected)


@pytest.mark.parametrize("events", [-2, -1, 0, 3, 9, 10, 11])
def test_the_binomial_tail_at_and_past_its_ends(events):
    assert bounds.at_most(events, 10, 0.3) == pytest.approx(binom.cdf(events, 10, 0.3))
