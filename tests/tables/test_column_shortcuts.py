"""A long column gives the same answers, whichever of them is asked for first."""

import pytest

from safetycase.tables.table import column_of

ROWS = 20_000
COLUMNS = {
    "labels": ["b", "", "a", "B", "é"] * (ROWS // 5),
    "labels with gaps": ["b", None, "a", "b"] * (ROWS // 4),
    "truths": [None, True, True, False] * (ROWS // 4),
    "ids": [f"id-{row}" for row in range(ROWS)],
    "ids with one late repeat": [f"id-{row % (ROWS - 1)}" for row in range(ROWS)],
    "a thousand labels": [f"kind {row % 1000}" for row in range(ROWS)],
    "numbers with two zeros": [1.5, 0.0, None, -0.0] * (ROWS // 4),
    "whole numbers with gaps": [0, None, 2**40, 1] * (ROWS // 4),
    "ids that start late": ["none"] * (ROWS // 2) + [f"id-{row}" for row in range(ROWS // 2)],
}


@pytest.mark.parametrize("count_first", [False, True])
@pytest.mark.parametrize("name", COLUMNS)
def test_values_are_numbered_in_order_of_appearance(name: str, count_first: bool) -> None:
    cells = COLUMNS[name]
    column, places = column_of(cells), {cell: place for place, cell in enumerate(dict.fromkeys(cells))}
    if count_first:
        assert column.count_distinct() == len(places)
    assert column.codes.tolist() == [places[cell] for cell in cells]
    assert list(column.values) == [None if cell == "" else cell for cell in places]


@pytest.mark.parametrize("most", [3, 5, 2_000, ROWS])
@pytest.mark.parametrize("name", COLUMNS)
def test_has_more_than_agrees_with_a_full_count(name: str, most: int) -> None:
    assert column_of(COLUMNS[name]).has_more_than(most) == (len(set(COLUMNS[name])) > most)
