"""Corners where a small fault would give too tight a bound, and that a whole case seldom reaches."""

import pytest

from safetycase.case.model import Term
from safetycase.measures.requirement import parse_formula
from safetycase.measures.tally import (
    RATE,
    Counted,
    MeanTally,
    PairTally,
    RateTally,
    Reported,
    UnitCount,
    UnitMean,
)
from safetycase.stats.bounds import kl_upper
from safetycase.stats.interval import Interval
from safetycase.verdict.bounds import bound
from safetycase.verdict.formulas.joint import Joiner, Rate
from safetycase.verdict.formulas.shares import Shape
from safetycase.verdict.methods import Basis

CENSUS, SEQUENTIAL, FIXED = (Basis(0.05, design) for design in ("census", "sequential", "fixed"))


def unit(hits, misses, sure_pool=None, pool=None):
    rows = hits + misses
    return UnitCount(hits, misses, hits, misses, rows, rows if sure_pool is None else sure_pool, pool or rows)


def shape(require):
    formula = parse_formula(require)
    return Shape(formula, dict.fromkeys(formula.names, RATE), frozenset(formula.names))


@pytest.mark.parametrize(
    ("require", "sides"),
    [
        ("a + b <= 1", [1, 1]),
        ("a - b <= 1", [1, -1]),
        ("a - b >= 0", [-1, 1]),
        ("a <= b", [1, -1]),
        ("-a + b <= 1", [-1, 1]),
        ("a - a + b <= 1", [0, 1]),
        ("a * -b <= 1", [-1, -1]),
        ("(a - 0.5) * b <= 1", [1, 0]),
        ("a / (1 + b) <= 1", [1, -1]),
        ("a / (-1 - b) <= 1", [-1, 1]),
        ("a / b <= 1", [1, -1]),
        ("a / (b - 0.5) <= 1", [0, 0]),
        ("(a / b) * c <= 1", [1, -1, 0]),
        ("a ^ b <= 1", [1, 0]),
        ("(a - 0.5) ^ 2 + b <= 1", [0, 1]),
        ("(-a) ^ 2 + b <= 1", [0, 1]),
        ("race_risk(a, b, c) <= 1", [-1, 1, -1]),
        ("deployment_risk(a, b, c, d) <= 1", [1, -1, 1, -1]),
    ],
)
def test_the_end_of_each_term_that_a_pass_relies_on(require, sides):
    assert shape(require).sides() == dict(zip("abcd", sides, strict=False))


def joints(require="a + b <= 10%", design="fixed", tries=0, tally=None):
    counted = Counted({"": RateTally.of(1, 99)}, design="fixed")
    other = Counted({"": tally or RateTally.of(1, 99)}, design=design)
    rates = {"a": Rate(Term("a", "m"), counted, 0.025, 0), "b": Rate(Term("b", "m"), other, 0.025, tries)}
    form = shape(require)
    values = dict.fromkeys(form.spans, Interval(0, 0.06))
    joiner = Joiner(form, rates, values, vouched="*" if "*" in require else "+")
    joiner.rewritten(*form.halves[0])
    return [each.method for each in joiner.joints]


@pytest.mark.parametrize(("require", "method"), [("a + b <= 10%", "pooled"), ("a * b <= 1%", "fisher")])
def test_only_rates_of_a_set_size_on_the_same_try_are_joined(require, method):
    assert joints(require) == [method]
    assert not joints(require, design="sequential")
    assert not joints(require, design="census")
    assert not joints(require, tries=1)
    assert not joints(require, tally=MeanTally({UnitMean(0, 0): 100}, RATE, 100))


@pytest.mark.parametrize(
    "require", ["a + b >= 1%", "a * b * (c - 0.5) <= 1%", "a * b * (1 / (c - 0.5)) <= 1%"]
)
def test_nothing_is_joined_where_a_pass_may_rely_on_the_lower_end(require):
    assert not joints(require)


def test_a_census_takes_the_rate_by_units_where_that_is_worse():
    found = bound(RateTally({unit(1, 1): 1, unit(3, 1): 1, unit(0, 14): 1}), CENSUS)
    assert (found.lower, found.estimate, found.upper) == pytest.approx((4 / 20, 4 / 20, (1 / 2 + 3 / 4) / 3))


def test_a_census_counts_each_of_the_units_that_look_alike():
    rate = bound(RateTally({unit(1, 0): 3, unit(0, 17): 1}), CENSUS)
    assert (rate.lower, rate.upper) == pytest.approx((3 / 20, 3 / 4))
    gap = bound(PairTally({(unit(1, 0), unit(0, 1)): 3, (unit(0, 1), unit(0, 1)): 2}), CENSUS)
    assert (gap.lower, gap.upper) == pytest.approx((3 / 5, 3 / 5))


@pytest.mark.parametrize(("alike", "large", "ends"), [(8, 2, (2.9, 6.5)), (2, 8, (3.5, 7.1))])
def test_a_census_of_a_mean_spans_the_mean_by_rows_and_by_units(alike, large, ends):
    """Three units of one row, and one of seventeen."""
    units = {UnitMean(alike, alike): 3, UnitMean(large, large): 1}
    found = bound(MeanTally(units, Interval(0, 10), rows=20, sum=3 * alike + 17 * large), CENSUS)
    assert (found.lower, found.upper) == pytest.approx(ends)


@pytest.mark.parametrize(
    ("tally", "ends"),
    [(RateTally({}), (0, 1)), (PairTally({}), (-1, 1)), (MeanTally({}, Interval(10, 110)), (10, 110))],
)
def test_a_census_of_nothing_shows_nothing(tally, ends):
    found = bound(tally, CENSUS)
    assert (found.lower, found.upper) == ends


@pytest.mark.parametrize(("lower", "ends"), [(0.01, (0, 1)), (-0.01, (-1, 1))])
def test_an_interval_at_too_low_a_confidence_shows_nothing(lower, ends):
    found = bound(Reported(lower, 0.02, 0.9), FIXED)
    assert (found.lower, found.upper) == ends


@pytest.mark.parametrize("basis", [SEQUENTIAL, FIXED])
def test_a_row_that_may_not_belong_dilutes_the_misses_and_never_the_hits(basis):
    def upper(hitting, missing):
        return bound(RateTally({hitting: 5, missing: 95}, conditional=True), basis).upper

    assert upper(unit(1, 0, 1, 2), unit(0, 1, 1, 2)) == upper(unit(2, 0), unit(0, 1, 2, 2))


def test_a_unit_that_may_not_belong_at_all_wins_no_bet():
    units = {unit(0, 2): 100}
    alone = bound(RateTally(units, conditional=True), SEQUENTIAL).upper
    assert (
        bound(RateTally(units | {unit(0, 0, 0, 1): 50}, conditional=True), SEQUENTIAL).upper == alone < 0.05
    )


def test_clustered_units_are_bounded_more_tightly_than_by_hoeffding():
    rates = RateTally({unit(1, 3): 20, unit(0, 4): 80})
    for tally, method, hoeffding in (
        (rates, "bentkus", kl_upper(0.05, 100, 0.05)),
        (RateTally(rates.units, conditional=True), "conditional bentkus", kl_upper(0.05, 100, 0.025)),
        (
            PairTally({(unit(1, 3), unit(0, 4)): 20, (unit(0, 4), unit(0, 4)): 80}),
            "paired bentkus",
            2 * kl_upper(0.525, 100, 0.05) - 1,
        ),
    ):
        found = bound(tally, FIXED)
        assert found.method == method
        assert found.estimate < found.upper < hoeffding
