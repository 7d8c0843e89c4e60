"""A measurement that may have stopped on what it found is judged by betting."""

import math

import pytest
from scipy.optimize import brentq

from safetycase.measures.requirement import parse_requirement
from safetycase.measures.tally import Counted, PairTally, RateTally, UnitCount
from safetycase.verdict.bounds import check, measure
from safetycase.verdict.planning.planner import samples_for

HIT, MISS = UnitCount(1, 0, 1, 0, 1, 1, 1), UnitCount(0, 1, 0, 1, 1, 1, 1)


def judged(require, *tallies):
    strata = {str(n): tally for n, tally in enumerate(tallies)} if tallies[1:] else {"": tallies[0]}
    counted = Counted(strata, by=("kind",) if tallies[1:] else (), design="sequential")
    return check(parse_requirement(require), counted, 0.05)


def unit(hits, misses, pool):
    return UnitCount(hits, misses, hits, misses, hits + misses, pool, pool)


def crossing(factors):
    """The limit at which the mean wealth over the twenty stakes is 20."""

    def wealth(limit):
        stakes = [step / 20 for step in range(1, 21)]
        return sum(math.prod((1 - c + c * pay) ** n for pay, n in factors(limit)) for c in stakes) / 20

    return brentq(lambda limit: wealth(limit) - 20, 1e-4, 0.8)


@pytest.mark.parametrize(
    ("failures", "size", "outcome"),
    [
        (0, 85, "inconclusive"),
        (0, 86, "met"),
        (5, 300, "met"),
        (3, 3, "contradicted"),
        (1, 1, "inconclusive"),
    ],
)
def test_a_rate_is_decided_alike_from_either_side(failures, size, outcome):
    low = judged("m <= 5%", RateTally.of(failures, size - failures))
    high = judged("m >= 95%", RateTally.of(size - failures, failures))
    assert (low.outcome, high.outcome, low.bound.method) == (outcome, outcome, "betting")
    assert (low.bound.lower, low.bound.upper) == pytest.approx((1 - high.bound.upper, 1 - high.bound.lower))


def test_the_far_end_takes_the_stakes_that_refuse():
    bound = judged("m <= 5%", RateTally.of(70, 930)).bound
    stakes = [0.5**step for step in range(1, 11)]
    wealth = sum((1 - c + c / bound.lower) ** 70 * (1 - c) ** 930 for c in stakes) / 10
    assert wealth == pytest.approx(20)
    assert bound.upper == pytest.approx(
        crossing(lambda limit: [(0, 70), (1 / (1 - limit), 930)] if limit < 0.3 else [(9, 9)])
    )


def test_with_no_side_known_both_ends_take_the_stakes_that_pass():
    low, high = (
        measure(Counted({"": RateTally.of(*c)}, design="sequential"), 0.05) for c in ((5, 295), (295, 5))
    )
    assert (low.upper, 1 - high.lower) == pytest.approx((0.046226, 0.046226), abs=1e-6)


def test_unknowns_count_against_a_pass_and_not_towards_a_refusal():
    assert judged("m <= 5%", RateTally.of(2, 295, 3)).bound.upper == pytest.approx(0.046226, abs=1e-6)
    assert judged("m <= 5%", RateTally.of(0, 0, 50)).outcome == "inconclusive"


def test_clustered_units_enter_by_their_rates():
    tally = RateTally({unit(0, 8, 8): 90, unit(1, 7, 8): 8, unit(4, 4, 8): 1, unit(8, 0, 8): 1})
    assert judged("m <= 5%", tally).bound.upper == pytest.approx(0.082300, abs=1e-6)


def test_under_a_condition_a_unit_weighs_by_the_share_of_its_rows_that_meet_it():
    tally = RateTally({unit(0, 2, 8): 200, unit(8, 0, 8): 5, unit(0, 0, 8): 50}, conditional=True)
    expected = crossing(lambda limit: [(1 + 0.25 * limit / (1 - limit), 200), (0, 5)])
    assert judged("m <= 5%", tally).bound.upper == pytest.approx(expected) and expected > 40 / 440


def test_a_paired_difference_is_a_mean_of_gaps():
    bound = judged("m <= 5%", PairTally({(HIT, MISS): 2, (MISS, HIT): 1, (HIT, HIT): 150})).bound
    half = crossing(lambda limit: [(0, 2), (1 / (1 - limit), 1), (0.5 / (1 - limit), 150)])
    assert (bound.method, bound.upper) == ("paired betting", pytest.approx(2 * half - 1))


def test_every_stratum_must_pass_and_one_refuses_at_its_share():
    clean = RateTally.of(0, 86)
    assert judged("m <= 5%", clean, clean).outcome == "met"
    assert judged("m <= 5%", clean, RateTally.of(0, 85)).outcome == "inconclusive"
    assert judged("m <= 5%", RateTally.of(3, 0)).outcome == "contradicted"
    assert judged("m <= 5%", *[clean] * 20, RateTally.of(3, 0)).outcome == "inconclusive"


def test_the_planner_uses_the_same_bound():
    assert samples_for(parse_requirement("m <= 5%"), 0, 0.05, "betting") == 86
    assert samples_for(parse_requirement("m <= 5%"), 0.06, 0.05, "betting") is None
