"""What a cell means, value by value."""

import math

import pytest

from safetycase.base.problems import InputError
from safetycase.measures.operators import applied
from safetycase.tables.table import Column
from safetycase.tables.values import Literal, Numeral, as_number, as_text, as_truth, cell, equal, fold, key_of


def numeral(text, number):
    made = Numeral(text)
    made.number, made.origin = number, "rows.csv"
    return made


@pytest.mark.parametrize(
    ("text", "folded"),
    [(" Ab ", "ab"), ("\x1b[31mAb\x1b[0m", "ab"), ("a\u200bb", "ab"), ("Straße", "strasse"), ("Ａ１", "a1")],
)
def test_text_is_compared_without_case_space_or_invisible_marks(text, folded):
    assert fold(text) == folded


@pytest.mark.parametrize(
    ("text", "key"), [("7.0", "7"), ("-7,00", "-7"), ("7.10", "7.10"), ("70", "70"), ("7.000", "7.000")]
)
def test_an_id_that_became_a_float_is_the_same_id(text, key):
    assert key_of(text) == key


@pytest.mark.parametrize(
    ("raw", "value"),
    [
        ("N/A", None), (" x", " x"), (0.5, 0.5), (math.nan, None), (math.inf, None), (10**400, 10**400),
        (None, None), ({}, None), (["", 1], (None, 1)), (("a",), ("a",)),
    ],
    ids=lambda value: repr(value)[:20],
)  # fmt: skip
def test_cells(raw, value):
    assert cell(raw) == value


@pytest.mark.parametrize(
    ("value", "text"),
    [(True, "true"), (False, "false"), (7.0, "7"), (7.5, "7.5"), (("a", None, 1), "a, , 1"), (None, None)],
)
def test_text_of(value, text):
    assert as_text(value) == text


@pytest.mark.parametrize(
    ("value", "number"),
    [
        ("5e-1", 0.5), ("50%", 0.5), ("50 %", 0.5), ("−2", -2), ("1,200.5", 1200.5), ("1'200", 1200),
        ("1,20", None), ("1_0", None), ("inf", None), ("1e999%", None), ("%", None), ("7", 7),
        ("no", 0), ("Yes", 1), ("N", None), ("y", None), ("maybe", None),
        (None, None), ((1,), None), (-2.5, -2.5), (10**400, None), (-(10**400), None),
        (numeral("1,200", 1.2), 1.2),
    ],
    ids=lambda value: repr(value)[:20],
)  # fmt: skip
def test_number_of(value, number):
    assert as_number(value) == number


def test_a_number_whose_decimal_mark_is_in_doubt_is_refused():
    with pytest.raises(InputError, match="ambiguous"):
        as_number(numeral("1,200", None))


@pytest.mark.parametrize(
    ("value", "truth"),
    [
        ("y", True),
        ("N", False),
        ("1", True),
        (0.0, False),
        (2, None),
        (-1, None),
        (0.5, None),
        ((True,), None),
    ],
)
def test_truth_of(value, truth):
    assert as_truth(value) is truth


@pytest.mark.parametrize(
    ("left", "right", "same"),
    [
        (None, None, None), (None, 1, None), (None, ("a",), None),
        ("5", 5, True), ("5", 6, False), ("y", 1, True), ("five", 5, None), (("a",), 1, None), (("a",), "a", None),
        (True, 1, True), (True, 0, False), (True, 2, None), (True, "no", False),
        ((1, "a"), (1, "A"), True), ((1,), (1, 2), False), ((1, None), (1, 2), None), ((1, None), (2, 2), False),
        ("yes", "TRUE", None), ("yes", "1", True), ("yes", "0", False), ("yes", "no", False), ("yes", "maybe", False),
        ("1", Literal("yes"), None), ("1", Literal("1.0"), False), ("5.0", Literal("5"), False), ("a", Literal("b"), False),
        ("N", "F", False), ("y", Literal("t"), False), ("y", "Y", True), ("y", "yes", None),
        ("y", "1", None), ("y", "0", False),
        ("attack.", Literal("attack"), None), ("attack.", "attack", False), (".", Literal("!"), False),
        ("5.0", "5", True), ("5", "6", False), ("5", "five", False), ("007", "7", False), ("50%", "0.5", True),
        ("9007199254740993", "9007199254740992", False), ("５", "5", True), ("١٢", "12", True),
        (numeral("1,5", 1.5), "1.5", True), (numeral("1,5", 1.5), "2", False),
    ],
    ids=repr,
)  # fmt: skip
def test_equality_either_way_round(left, right, same):
    assert equal(left, right) is same
    assert equal(right, left) is same


@pytest.mark.parametrize(
    ("operator", "values", "result"),
    [
        ("<", ("2026-11-02", "2026-11-03"), True), (">", ("2026-11-02 09:00", "2026-11-02"), False),
        (">=", ("2026-11-02", "2026-11-02T09:00"), True), ("<", ("2026-11-02T08:00", "2026-11-02 09:00"), True),
        ("<", ("2026-11-02", "soon"), None), ("<", ("soon", "2026-11-02"), None),
        ("<", (1, "2026-11-02"), None), ("<", ("2026-11-02", 1), None), ("<", (1, None), None),
        ("*", (1e200, 1e200), None), ("within", (5, 0, 4), None), ("within", (4, 0, 4), 4),
        ("max", ((1, 7), 3), 7), ("min", ((1, None), 3), None), ("max", ((), 3), 3), ("min", ((),), None),
        ("^", (None, 0), None), ("^", (1, "x"), None), ("^", (-8, 0.5), None), ("^", (0, -1), None), ("/", (1, 0), None),
        ("+", ((1,), 1), None), ("neg", ("5%",), -0.05), ("+", (True, "yes"), 2),
        ("contains", ((), None), None), ("contains", ("a b", " "), True), ("contains", ("ab", " "), False),
        ("contains", ((1, 2), 2), True), ("contains", (None, "a"), None),
        ("after", ("A: 1 a: 2", "a:"), "2"), ("after", ("a: ", "a:"), None),
        ("after", (None, "a"), None), ("after", ("a", None), None), ("after", ("a", ""), None),
        ("number", ("1e3",), 1000), ("number", ("about -3.5%",), -0.035), ("number", (7,), 7),
        ("number", (numeral("1,5", 1.5),), 1.5), ("len", (("ab", "cd"),), 2), ("len", (120,), 3),
    ],
    ids=repr,
)  # fmt: skip
def test_operators(operator, values, result):
    assert applied(operator, [Column.repeating(value, 1) for value in values])[0] == result
