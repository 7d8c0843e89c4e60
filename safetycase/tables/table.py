"""Rows, held by column. Each distinct value is stored, and computed on, once."""

import json
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import accumulate, count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from safetycase.tables.packed import FEW, Cells, Floats, Packed, concatenated, first_rows, unpacked
from safetycase.tables.packed import Codes as Codes
from safetycase.tables.values import TRUTHS, CellReader, Value, as_number, as_text, as_truth, cell, key_of

Truths = NDArray[np.int8]
# Ordered so that "and" is the minimum and "or" the maximum.
FALSE, UNKNOWN, TRUE = 0, 1, 2
TRUTH_VALUES: tuple[Value, ...] = (False, None, True)
MANY = 20_000  # distinct values, past which a column holds no labels
Parts = tuple[Sequence[Value], Codes]


class Column:
    """A column's values, and for each row the place of its value among them."""

    def __init__(self, values: Sequence[Value], codes: Codes) -> None:
        self._make: Callable[[], Parts] = lambda: (values, codes)

    @staticmethod
    def later(make: Callable[[], Parts]) -> "Column":
        """Return a column whose values and codes are made when they are first needed."""
        column = Column.__new__(Column)
        column._make = cache(make)
        return column

    @staticmethod
    def repeating(value: Value, size: int) -> "Column":
        return Column([value], np.broadcast_to(np.intp(0), size))

    @cached_property
    def values(self) -> Sequence[Value]:
        return self._make()[0]

    @cached_property
    def codes(self) -> Codes:
        return self._make()[1]

    def __getitem__(self, row: int) -> Value:
        return self.values[int(self.codes[row])]

    def take(self, rows: Codes) -> "Column":
        """These rows alone, with no trace of the values of the others."""

        def make() -> Parts:
            if not len(rows):
                return [], rows
            values = self.values
            used, codes = renumbered(self.codes[rows], len(values))
            taken = values.take(used) if isinstance(values, Packed) else [values[n] for n in used.tolist()]
            return taken, codes

        return Column.later(make)

    def count_distinct(self) -> int:
        """Return how many different values the cells have as they are written. It is cheap, whatever the size."""
        return self._distinct

    def has_more_than(self, most: int) -> bool:
        """Return whether `count_distinct` is above `most`. In a column of ids or prose, the top rows tell."""
        if isinstance(pool := self.pool(), Packed) and pool[: max(FEW, 2 * most)].count_distinct() > most:
            return True
        return self.count_distinct() > most

    def pool(self) -> Sequence[Value]:
        """Return the values, perhaps with repeats, in the form that is quickest to search."""
        return self.values

    def truths(self) -> Truths:
        if not isinstance(values := self.values, Packed):
            return np.array([TRUTH_VALUES.index(as_truth(value)) for value in values], np.int8)[self.codes]
        truths = np.select([values.numbers == 1, values.numbers == 0], [TRUE, FALSE], UNKNOWN).astype(np.int8)
        if values.is_text:  # a lone letter can be a truth, though it is no number
            for letter in (word for word in TRUTHS if len(word) == 1):
                truths[values.comparable.eq_missing(letter).to_numpy()] = TRUE if TRUTHS[letter] else FALSE
        return truths[self.codes]

    def numbers(self) -> Floats:
        """NaN where the value is unknown or no number."""
        return self.value_numbers[self.codes]

    def keys(self) -> Codes:
        """A number that rows share when their values compare equal as text; -1 where unknown."""
        codes = self.codes
        return codes if isinstance(self.values, range) else self._value_keys[codes]

    # These are kept, since every measure and doubt of every case that shares the table asks again.
    @cached_property
    def _distinct(self) -> int:
        return pool.count_distinct() if isinstance(pool := self.pool(), Packed) else len(set(pool))

    @cached_property
    def value_numbers(self) -> Floats:
        if isinstance(self.values, Packed):
            return self.values.numbers
        return np.array([as_number(value) for value in self.values], np.float64)

    @cached_property
    def _value_keys(self) -> Codes:
        if isinstance(self.values, Packed):
            comparable = self.values.comparable
            keys, known = np.full(len(comparable), -1, np.intp), comparable.is_not_null().to_numpy()
            keys[known] = Packed(comparable.drop_nulls()).codes()
            return keys
        index: dict[str, int] = defaultdict(count().__next__)
        texts = map(as_text, self.values)
        return np.array([-1 if text is None else index[key_of(text)] for text in texts], np.intp)


class StoredColumn(Column):
    """A column as a file holds it. Its values are in the order in which they first appear."""

    def __init__(self, load: Callable[[], Cells], read: CellReader = cell) -> None:
        self.cells, self.read = cache(load), read
        self._readings: dict[CellReader, StoredColumn] = {}

    def read_by(self, read: CellReader) -> "StoredColumn":
        """Return the same cells under another rule for what is blank."""
        return self if read is self.read else self._readings.setdefault(read, StoredColumn(self.cells, read))

    @cached_property
    def _rows(self) -> Packed | None:
        """Every row's value, if polars can work on them."""
        cells = self.cells()
        return None if isinstance(cells, list) or cells.dtype.is_nested() else Packed(cells, self.read)

    @cached_property
    def _index(self) -> dict[Hashable, int]:
        return dict(zip(dict.fromkeys(unpacked(self.cells())), count()))

    @cached_property
    def values(self) -> Sequence[Value]:
        if self._rows is None:
            return list(map(self.read, self._index))
        values = Packed(self._rows.distinct, self.read)
        return values if len(values) > FEW else list(values)

    @cached_property
    def codes(self) -> Codes:
        if self._rows is None:
            return np.fromiter(map(self._index.__getitem__, unpacked(self.cells())), np.intp)
        return self._rows.codes()

    def __getitem__(self, row: int) -> Value:
        # A lookup in polars is slower than one in a list, but spares finding the distinct values.
        return super().__getitem__(row) if "codes" in vars(self) or self._rows is None else self._rows[row]

    def take(self, rows: Codes) -> Column:
        every = len(rows) > FEW and np.array_equal(rows, np.arange(len(self.cells())))
        return self if every else super().take(rows)

    def pool(self) -> Sequence[Value]:
        return self._rows or self.values

    def numbers(self) -> Floats:
        # Reading every row as a number then costs less than finding the distinct values first.
        return self._rows.numbers.copy() if self._rows and self._rows.are_plain_numbers else super().numbers()


def column_of(cells: Sequence[Any], read: CellReader = cell) -> StoredColumn:
    """Return a column of JSON values."""
    return StoredColumn(lambda: concatenated([list(map(hashable, cells))]), read)


def hashable(raw: Any, depth: int = 0) -> Hashable:
    """A JSON value as a cell. An object becomes its JSON text."""
    if isinstance(raw, list):
        return tuple(hashable(item, depth + 1) for item in raw) if depth < 20 else None
    try:
        return json.dumps(raw, ensure_ascii=False, default=str) if isinstance(raw, dict) else raw
    except RecursionError:
        return None


@dataclass(frozen=True)
class Table:
    size: int
    columns: Mapping[str, Column]  # those that were asked for and found, by folded name
    names: tuple[str, ...] = ()  # all that the file has, as written, for suggestions
    # All the columns that nobody asked for. They may raise a doubt, but are never counted.
    others: Mapping[str, Column] = field(default_factory=dict)
    # For each spreadsheet, by its `_file`: how many samples stand above each row that is none, such as the header.
    skipped: Mapping[str, Sequence[int]] = field(default_factory=dict)

    def take(self, rows: Codes) -> "Table":
        columns, others = (
            {name: column.take(rows) for name, column in part.items()} for part in (self.columns, self.others)
        )
        return Table(len(rows), columns, self.names, others, self.skipped)

    def with_others(self, pattern: str) -> "Table":
        """Return the table with only those of its `others` whose names start with the pattern."""
        return replace(
            self, others={name: each for name, each in self.others.items() if re.match(pattern, name)}
        )

    def number_in_file(self, sample: int, file: str = "") -> int:
        """Return the number that a spreadsheet shows beside a file's sample. Both count from 1."""
        return sample + bisect_left(self.skipped.get(file, ()), sample)

    def column(self, name: str, default: Value = None) -> Column:
        return self.columns.get(name) or Column.repeating(default, self.size)


def stacked(tables: Sequence[Table]) -> Table:
    """The rows of all the tables. Where one lacks a column, its cells are unknown."""
    if len(tables) == 1:
        return tables[0]
    sizes = [table.size for table in tables]
    names = dict.fromkeys(name for table in tables for name in table.names)
    columns = _stacked([table.columns for table in tables], sizes)
    skipped = {file: rows for table in tables for file, rows in table.skipped.items()}
    others = _stacked([table.others for table in tables], sizes)
    return Table(sum(sizes), columns, tuple(names), others, skipped)


def _stacked(parts: Sequence[Mapping[str, Column]], sizes: Sequence[int]) -> dict[str, Column]:
    def whole(name: str) -> Column:
        found = [part.get(name) for part in parts]
        reads = {each.read if isinstance(each, StoredColumn) else None for each in found if each}
        if len(reads) == 1 and (read := reads.pop()):
            return StoredColumn(lambda: concatenated(list(map(cells, found, sizes))), read)
        return end_to_end([each or Column.repeating(None, n) for each, n in zip(found, sizes, strict=True)])

    def cells(column: Column | None, size: int) -> Cells:
        return column.cells() if isinstance(column, StoredColumn) else [None] * size

    return {name: whole(name) for name in dict.fromkeys(name for part in parts for name in part)}


def end_to_end(parts: Sequence[Column]) -> Column:
    def make() -> Parts:
        starts = accumulate((len(part.values) for part in parts), initial=0)
        codes = np.concatenate([part.codes + start for part, start in zip(parts, starts, strict=False)])
        packed = [part.values for part in parts if isinstance(part.values, Packed)]
        if len(packed) == len(parts) and len({(each.read, each.series.dtype) for each in packed}) == 1:
            series = concatenated([each.series for each in packed])
            if not isinstance(series, list):
                return Packed(series, packed[0].read), codes
        return [value for part in parts for value in part.values], codes

    return Column.later(make)


def renumbered(codes: Codes, span: int) -> tuple[Codes, Codes]:
    """The distinct codes, which are below `span`, and each row's place among them."""
    if span > 4 * len(codes):
        return np.unique(codes, return_inverse=True)
    present = np.zeros(span, bool)
    present[codes] = True
    used, places = np.flatnonzero(present), np.empty(span, np.intp)
    places[used] = np.arange(len(used))
    return used, places[codes]


def grouped(parts: Sequence[Codes]) -> tuple[Codes, Codes]:
    """Rows grouped by several codes from 0 up: one row of each group, and each row's group."""
    groups, span = np.zeros(len(parts[0]), np.intp), 1
    for codes in (each for each in parts if each.any()):
        size = int(codes.max()) + 1
        if span > 1 and span * size > len(groups):
            used, groups = renumbered(groups, span)
            span = len(used)
        groups, span = groups * size + codes, span * size
    used, groups = renumbered(groups, span)
    return first_rows(groups, len(used)), groups


def combinations(columns: Sequence[Column]) -> tuple[list[Codes], Codes]:
    """Return the place of each column's value in each distinct combination, and each row's combination."""
    varying = [column for column in columns if len(column.values) != 1]
    if len(varying) > 1:
        members, codes = grouped([column.codes for column in varying])
        return [column.codes[members] for column in columns], codes
    lead = (varying or columns)[0]
    places = np.arange(len(lead.values))
    return [places if column is lead else np.zeros_like(places) for column in columns], lead.codes


def combined(function: Callable[..., Value], columns: Sequence[Column]) -> Column:
    """`function` of each row's values, computed once for each distinct combination."""
    places, codes = combinations(columns)
    arguments = [
        map(list(c.values).__getitem__, each.tolist()) for c, each in zip(columns, places, strict=True)
    ]
    results = list(map(function, *arguments))
    if len(results) > len(TRUTH_VALUES) and set(map(type, results)) <= {bool, type(None)}:
        return Column(TRUTH_VALUES, np.fromiter(map(TRUTH_VALUES.index, results), np.intp)[codes])
    return Column(results, codes)
