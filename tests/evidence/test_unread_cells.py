"""The texts that a run stores apart from its rows are given as JSON values, or as cells."""

import pytest

from safetycase.evidence.runs.table import Unread
from safetycase.records.texts import Text
from safetycase.tables.table import Column


@pytest.mark.parametrize(
    ("written", "cell"), [("null", "null"), (["a", ["NA"]], ("a", ("NA",))), ({"n": 1}, '{"n": 1}')]
)
def test_a_verbatim_text_is_a_cell_and_a_whole_one_keeps_its_shape(written, cell):
    column = Unread(Column.repeating(None, 1), {0: "digest"}, {"digest": Text(salt="", value=written)})
    assert (column.verbatim(0), column.whole(0)) == (cell, written)
