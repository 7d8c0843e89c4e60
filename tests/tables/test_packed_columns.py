"""A column that polars holds must give what the rules for single cells give."""

import math
import zlib

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from safetycase.evidence.history.cell_digests import checksums, digests_of
from safetycase.measures.declarations import within_range
from safetycase.measures.definitions import Recipe
from safetycase.measures.evaluator import Evaluator
from safetycase.measures.expression import parse
from safetycase.stats.interval import Interval
from safetycase.tables.packed import FEW, Packed, packed, texts_in
from safetycase.tables.table import Column, Table, column_of, end_to_end, stacked
from safetycase.tables.values import BLANK, as_number, cell, typed_cell

ODD = [
    *sorted(BLANK), " ", "NaN", " N/A\n", "inf", "1e999", "1_0", "7", "7.0", "7,00", " 7 ", "-0.5", "-0", "5%", "+.5",
    "yes", "N", "t", "TRUE\u200b", "É", "é", "A", "a\t", "0", "1,234", "−3", "７", "Straße", "STRASSE", "\x1b[0m1", "b\0",
    "b", "0x1", "1e-7", "1E5", "1d", "2026-11-02", "9007199254740993", "1.5e308", "1 000", "\x1c2",
]  # fmt: skip
TEXTS = st.lists(st.none() | st.sampled_from(ODD) | st.floats().map(str) | st.text(max_size=3), min_size=1)
NUMBERS = st.lists(st.none() | st.floats(), min_size=1) | st.lists(st.integers(-(2**62), 2**62), min_size=1)
EXPRESSIONS = [
    "x > 0.5", "x <= y", "1 / x", "x * y - 1", "-x", "min(x, y, 1)", "max(x, 0)", "within(x, 0, 7)", "x < 1",
    "x >= 1", 'x > "2026-11-02"', "max(x, [1, 2])", "x ^ 2 + 1", "x == 1",
]  # fmt: skip


def in_polars(cells, read=cell):
    return Column(Packed(packed(cells), read), np.arange(len(cells)))


def in_python(cells, read=cell):
    return Column([*map(read, cells)], np.arange(len(cells)))


def cells_of(column):
    return [column[row] for row in range(len(column.codes))]


@pytest.mark.parametrize("read", [cell, typed_cell])
@settings(max_examples=40, derandomize=True, deadline=None)
@example(ODD)
@example([1.0, 2.5, None, math.inf, 2.5, math.nan, -0.0, 0.0, 1e20, 1e-7])
@example([True, None, False])
@given(TEXTS | NUMBERS)
def test_packed_cells_mean_what_plain_ones_do(read, cells):
    column, plain = in_polars(cells, read), in_python(cells, read)
    assert list(column.values) == plain.values
    assert np.array_equal(column.numbers(), plain.numbers(), equal_nan=True)
    for of in (Column.keys, Column.truths, checksums, digests_of):
        assert of(column).tolist() == of(plain).tolist()
    assert end_to_end([column, column]).keys().tolist() == plain.keys().tolist() * 2


@pytest.mark.parametrize("text", EXPRESSIONS)
@pytest.mark.parametrize(
    "cells", [ODD[:-4], ["2026-11-02", "1", "2026-11-03"], [0, 0.5, 1, 7, 8, -1, None, 3]]
)
def test_operators_in_bulk_agree_with_those_on_single_values(text, cells, monkeypatch):
    # The cells mix "5%" with "7" on purpose, which a case may not do.
    monkeypatch.setattr("safetycase.measures.evaluator.check_one_scale", lambda values, column: None)

    def results(make):
        columns = {"x": make(cells), "y": make(cells[::-1])}
        return [
            *map(as_number, cells_of(Evaluator(Table(len(cells), columns), Recipe()).column(parse(text))))
        ]

    assert results(in_polars) == results(in_python)


@pytest.mark.parametrize("odd", [2**53 + 1, 2**70, "7", "\ud800", (1, 2), None])
def test_one_cell_of_another_type_in_a_long_column_is_kept_exactly(odd):
    cells = [n + 0.5 for n in range(FEW + 5)] + [odd]
    assert cells_of(column_of(cells)) == cells


def test_long_columns_are_counted_taken_and_stacked():
    cells = [f"t{n % 2500}" for n in range(3000)] + ["", "NA", None]
    column = column_of(cells)
    assert (column.count_distinct(), column[2501], column.values[:2][1]) == (2501, "t1", "t1")
    assert list(column.take(np.array([2999, 7, 2507])).values) == ["t7", "t499"]
    whole = stacked([Table(3003, {"a": column}), Table(2, {}), Table(1, {"a": column_of(["t1"])})])
    assert cells_of(whole.columns["a"]) == [*cells[:3000], *[None] * 5, "t1"]


def test_a_range_keeps_the_spelling_of_the_cells_inside_it():
    column = within_range(in_polars(["50%", "7", "x"]), Interval(0, 1))
    assert (cells_of(column), list(texts_in(column.values, "%"))) == (["50%", None, None], ["50%"])


def test_checksums_are_those_that_pins_hold():
    spellings = {"7.0": b"7", "50%": b"0.5", " Yes": b"1", "Ab ": b"ab", "NA": b"", "1e-7": b"1e-07"}
    assert checksums(in_polars([*spellings])).tolist() == [*map(zlib.crc32, spellings.values())]
