import operator

import pytest
from hypothesis import given
from hypothesis import strategies as st

from safetycase.stats.interval import Interval, greatest, least

OPERATIONS = {
    "+": (operator.add, operator.add),
    "-": (operator.sub, operator.sub),
    "*": (operator.mul, operator.mul),
    "/": (operator.truediv, operator.truediv),
    "^": (operator.pow, operator.pow),
    "min": (least, min),
    "max": (greatest, max),
}
triples = st.lists(st.integers(-12, 12).map(lambda n: n / 4), min_size=3, max_size=3).map(sorted)


@pytest.mark.parametrize("sign", OPERATIONS)
@given(first=triples, second=triples)
def test_a_result_holds_every_value_that_its_operands_allow(sign, first, second):
    on_intervals, on_numbers = OPERATIONS[sign]
    try:
        result = on_intervals(Interval(first[0], first[2]), Interval(second[0], second[2]))
    except ArithmeticError:
        assert sign in "/^"
        return
    assert all(result.lower <= on_numbers(a, b) <= result.upper for a in first for b in second)


@pytest.mark.parametrize(
    ("first", "sign", "second", "expected"),
    [
        ((1, 2), "+", (10, 20), (11, 22)),
        ((1, 2), "-", (10, 20), (-19, -8)),
        ((-1, 2), "*", (10, 20), (-20, 40)),
        ((1, 2), "/", (0.5, 4), (0.25, 4)),
        ((1, 2), "/", (-4, -2), (-1, -0.25)),
        ((-1, 2), "^", (2, 2), (0, 4)),
        ((-0.5, 0.25), "^", (2, 2), (0, 0.25)),
        ((-2, -1), "^", (2, 2), (1, 4)),
        ((-2, 1), "^", (3, 3), (-8, 1)),
        ((0, 0.25), "^", (0.5, 1), (0, 0.5)),
        ((2, 4), "^", (-1, -1), (0.25, 0.5)),
        ((1, 5), "min", (2, 3), (1, 3)),
        ((1, 5), "max", (2, 3), (2, 5)),
    ],
)
def test_results_are_no_wider_than_they_must_be(first, sign, second, expected):
    assert OPERATIONS[sign][0](Interval(*first), Interval(*second)) == Interval(*expected)


@pytest.mark.parametrize(
    ("first", "sign", "second", "cause"),
    [
        ((1, 2), "/", (0, 1), "divisor"),
        ((1, 2), "/", (-1, 0), "divisor"),
        ((1, 2), "/", (-0.5, 0.5), "divisor"),
        ((0, 1), "^", (-1, -1), "divisor"),
        ((-1, 0), "^", (-1, -1), "divisor"),
        ((-0.5, 0.5), "^", (-2, -2), "divisor"),
        ((-0.5, 1), "^", (0.5, 0.5), "negative"),
        ((-1, 1), "^", (2, 4), "negative"),
        ((10, 10), "^", (400, 400), "too large"),
        ((1, 1e308), "*", (1, 1e308), "too large"),
    ],
)
def test_what_could_be_undefined_is_refused(first, sign, second, cause):
    with pytest.raises(ArithmeticError, match=cause):
        OPERATIONS[sign][0](Interval(*first), Interval(*second))
