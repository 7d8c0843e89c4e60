import pytest
from hypothesis import given
from hypothesis import strategies as st

from safetycase.stats.rounding import exact_percent, percent, plain


@pytest.mark.parametrize(
    ("value", "direction", "beside", "expected"),
    [
        (0.029513, "up", None, "3.0%"),
        (0.029513, "down", None, "2.9%"),
        (0.897747, "down", 0.9, "89.7%"),
        (0.500451, "down", 0.5, "50.04%"),
        (0.049508, "up", 0.05, "4.96%"),
        (0.00036446, "up", None, "0.037%"),
        (0.999964, "down", None, "99.9964%"),
        (0, "down", None, "0%"),
        (1, "up", None, "100%"),
        (-0.01823, "down", None, "-1.9%"),
    ],
)
def test_a_bound_is_rounded_outward_and_stays_on_its_side_of_the_limit(value, direction, beside, expected):
    assert percent(value, direction, beside) == expected


@given(st.floats(-2, 2).map(lambda value: round(value, 12)))
def test_rounding_never_narrows(value):
    assert float(plain(value, "down")) <= value <= float(plain(value, "up"))


def test_a_chosen_percentage_is_shown_as_written():
    assert [exact_percent(value) for value in (0.07, 0.999, 1e-7)] == ["7%", "99.9%", "0.00001%"]
