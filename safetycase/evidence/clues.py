"""Gives the checks every column of a table, with cheap ways to rule a column out before reading all its cells."""

import re
from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from safetycase.base.numbers import read_number
from safetycase.base.problems import InputError
from safetycase.base.remembered import once_per_object
from safetycase.tables import names
from safetycase.tables.table import Codes, Column, Table
from safetycase.tables.values import as_text

_TYPICAL = 48  # cells


def some_of(rows: Codes, most: int) -> Codes:
    """Return at most so many of the rows, drawn from all over the table, and the same ones each time."""
    if len(rows) <= most:
        return rows
    # Multiples of the golden ratio spread evenly, and do not fall in step with a pattern that repeats.
    return rows[(np.arange(1, most + 1) * 0.6180339887498949 % 1 * len(rows)).astype(np.intp)]


def texts_at(column: Column, rows: Codes) -> list[str]:
    """Return the text of each of these cells that is not blank."""
    texts = ((as_text(column[row]) or "").strip() for row in rows.tolist())
    return [text for text in texts if text]


def numbers_or_none(column: Column) -> NDArray[np.float64] | None:
    """Return the column's numbers, or None if its file leaves the decimal mark open."""
    try:
        return column.numbers()
    except InputError:
        return None


@once_per_object
def _typical(column: Column, size: int) -> list[str]:
    texts = texts_at(column, some_of(np.arange(size), _TYPICAL))
    if 2 * len(texts) >= min(_TYPICAL, size):
        return texts
    return texts_at(column, some_of(np.flatnonzero(column.keys() >= 0), _TYPICAL))


class Clues:
    """All the columns of a table, in order of name, whether or not a measure uses them."""

    def __init__(self, table: Table) -> None:
        self.size, self.table = table.size, table
        every = {**table.others, **table.columns}
        self.columns = {name: every[name] for name in sorted(every) if name not in ("_file", "_row")}

    @cached_property
    def files(self) -> Codes:
        """For each row, a number for its file."""
        return self.table.column("_file").keys() + 1

    def named(self, *patterns: re.Pattern[str]) -> list[str]:
        """Return the columns whose own name matches any of the patterns."""
        return [name for name in self.columns if any(each.fullmatch(names.own(name)) for each in patterns)]

    def distinct(self, name: str) -> int:
        """Return how many different cells the column has, as they are written."""
        return self.columns[name].count_distinct()

    def fewest_distinct(self, name: str, rows: int) -> int:
        """Return the fewest different cells that any choice of so many rows can have."""
        return self.distinct(name) - (self.size - rows)

    def typical(self, name: str) -> list[str]:
        """Return a few cells that are not blank, from all over the column. They show what kind of column it is."""
        return _typical(self.columns[name], self.size)

    def mostly(self, name: str, test: Callable[[str], object]) -> bool:
        """Return whether most of the column's typical cells pass the test."""
        texts = self.typical(name)
        return 2 * sum(bool(test(text)) for text in texts) > len(texts)

    def is_reading(self, name: str) -> bool:
        """Return whether the column holds numbers that mostly differ, such as costs, and so holds no labels."""
        texts = set(self.typical(name))
        return 2 * len(texts) > _TYPICAL and all(read_number(text) is not None for text in texts)

    def is_text(self, name: str, shortest: int = 1) -> bool:
        """Return whether the column holds text of at least this length, as against numbers."""
        return self.mostly(name, lambda text: len(text) >= shortest and read_number(text) is None)
