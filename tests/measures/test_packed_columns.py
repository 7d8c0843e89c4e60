"""A packed column must give what a plain one gives."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from safetycase.measures import table
from safetycase.measures.definitions import Recipe
from safetycase.measures.evaluation import Evaluator
from safetycase.measures.expression import parse
from safetycase.measures.packed import Texts
from safetycase.measures.table import Column, ColumnBuilder, Table, end_to_end
from safetycase.measures.values import as_number

ODD = [
    "",
    " ",
    "NaN",
    "inf",
    "1e999",
    "1_0",
    "7",
    "7.0",
    " 7 ",
    "-0.5",
    "5%",
    "yes",
    "N",
    "É",
    "é",
    "A",
    "a\t",
    "0",
]
CELLS = st.lists(st.sampled_from([*ODD, "2026-11-02"]) | st.floats(-9, 9).map(str), min_size=6, max_size=30)
EXPRESSIONS = [
    "x > 0.5",
    "x <= y",
    "1 / x",
    "x * y - 1",
    "-x",
    "min(x, y, 1)",
    "max(x, 0)",
    "within(x, 0, 7) >= 1",
]


def packed(cells):
    builder = ColumnBuilder()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(table, "MANY", 0)
        for start in range(0, len(cells), 4):
            builder.extend(cells[start : start + 4])
    assert isinstance(builder.column().values, Texts) or not all(isinstance(cell, str) for cell in cells)
    return builder.column()


def partition(column):
    keys = column.keys()
    return (keys < 0).tolist(), (keys[:, None] == keys).tolist()


NUMBERS = st.none() | st.floats() | st.integers(2, 2**64)


@given(
    CELLS
    | st.lists(NUMBERS, min_size=6)
    | st.lists(NUMBERS | st.sampled_from(ODD) | st.just(("a",)), min_size=6)
)
def test_packed_cells_numbers_and_keys_are_those_of_a_plain_column(cells):
    plain, column = Column.of(cells * 2), end_to_end([packed(cells), packed(cells)])
    assert [column[row] for row in range(len(cells) * 2)] == [plain[row] for row in range(len(cells) * 2)]
    assert partition(packed(cells)) == partition(Column.of(cells))
    assert np.array_equal(column.numbers(), plain.numbers(), equal_nan=True)
    assert partition(column) == partition(plain)


@given(CELLS, st.sampled_from(EXPRESSIONS))
def test_operators_in_bulk_agree_with_those_on_single_values(cells, text):
    def results(make):
        columns = {"x": make(cells), "y": make(cells[::-1])}
        column = Evaluator(Table(len(cells), columns), Recipe()).column(parse(text))
        return [as_number(column[row]) for row in range(len(cells))]

    assert results(packed) == results(Column.of)
