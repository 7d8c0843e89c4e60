"""Rows, held by column. Each distinct value is stored, and computed on, once."""

import json
from array import array
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from safetycase.tables.packed import Floats, Numbers, Packer, Texts
from safetycase.tables.values import CellReader, Value, as_number, as_text, as_truth, cell, key_of

Codes = NDArray[np.intp]
Truths = NDArray[np.int8]
# Ordered so that "and" is the minimum and "or" the maximum.
FALSE, UNKNOWN, TRUE = 0, 1, 2
TRUTH_VALUES: tuple[Value, ...] = (False, None, True)
MANY = 20_000  # distinct values, past which a column is packed


@dataclass(frozen=True)
class Column:
    values: Sequence[Value]
    codes: Codes  # for each row, the place of its value

    @staticmethod
    def repeating(value: Value, size: int) -> "Column":
        return Column([value], np.broadcast_to(np.intp(0), size))

    def __getitem__(self, row: int) -> Value:
        return self.values[int(self.codes[row])]

    def take(self, rows: Codes) -> "Column":
        """These rows alone, with no trace of the values of the others."""
        used, codes = renumbered(self.codes[rows], len(self.values))
        return Column([self.values[code] for code in used.tolist()], codes)

    def count_distinct(self) -> int:
        """Return how many different values the cells have as they are written. It is cheap, whatever the size."""
        return len(set(self.values))

    def truths(self) -> Truths:
        by_truth = {False: FALSE, None: UNKNOWN, True: TRUE}
        return np.array([by_truth[as_truth(value)] for value in self.values], np.int8)[self.codes]

    def numbers(self) -> Floats:
        """NaN where the value is unknown or no number."""
        if isinstance(self.values, Texts | Numbers):
            return self.values.numbers[self.codes]
        return self._value_numbers[self.codes]

    def keys(self) -> Codes:
        """A number that rows share when their values compare equal as text; -1 where unknown."""
        if isinstance(self.values, Texts | Numbers):
            return self.values.keys()[self.codes]
        if isinstance(self.values, range):
            return self.codes
        return self._value_keys[self.codes]

    # These two are kept, since every measure and doubt of every case that shares the table asks again.
    @cached_property
    def _value_numbers(self) -> Floats:
        return np.array([as_number(value) for value in self.values], np.float64)

    @cached_property
    def _value_keys(self) -> Codes:
        index: dict[str, int] = defaultdict(count().__next__)
        texts = map(as_text, self.values)
        return np.array([-1 if text is None else index[key_of(text)] for text in texts], np.intp)


class ColumnBuilder:
    """Once the cells prove to be mostly distinct, it stops looking for repeats and packs them."""

    def __init__(self, read: CellReader = cell) -> None:
        self._read = read
        self._index: dict[Hashable, int] = defaultdict(count().__next__)
        self._codes = array("q")
        self._packer: Packer | None = None
        self._distinct = self._size = 0

    def __len__(self) -> int:
        return self._size

    def extend(self, cells: Sequence[Hashable]) -> None:
        self._size += len(cells)
        if self._packer:
            self._packer.add(cells)
            return
        self._codes.extend(map(self._index.__getitem__, cells))
        if len(self._index) > MANY:
            self._packer, self._distinct = Packer(self._read), len(self._index)
            self._packer.add(list(self._index))
            self._index.clear()

    def column(self) -> Column:
        codes = np.frombuffer(self._codes, np.int64).astype(np.intp, copy=False)
        if not self._packer:
            return Column(list(map(self._read, self._index)), codes)
        values = self._packer.values()
        return Column(values, np.concatenate([codes, np.arange(self._distinct, len(values))]))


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
    # Columns that nobody asked for, with long texts abridged. They may raise a doubt, but are never counted.
    others: Mapping[str, Column] = field(default_factory=dict)

    def take(self, rows: Codes) -> "Table":
        columns, others = (
            {name: column.take(rows) for name, column in part.items()} for part in (self.columns, self.others)
        )
        return Table(len(rows), columns, self.names, others)

    def column(self, name: str, default: Value = None) -> Column:
        return self.columns.get(name) or Column.repeating(default, self.size)


def stacked(tables: Sequence[Table]) -> Table:
    """The rows of all the tables. Where one lacks a column, its cells are unknown."""
    if len(tables) == 1:
        return tables[0]
    sizes = [table.size for table in tables]
    names = dict.fromkeys(name for table in tables for name in table.names)
    columns = _stacked([table.columns for table in tables], sizes)
    return Table(sum(sizes), columns, tuple(names), _stacked([table.others for table in tables], sizes))


def _stacked(parts: Sequence[Mapping[str, Column]], sizes: Sequence[int]) -> dict[str, Column]:
    blanks = [Column.repeating(None, size) for size in sizes]
    return {
        name: end_to_end([part.get(name, blank) for part, blank in zip(parts, blanks, strict=True)])
        for name in dict.fromkeys(name for part in parts for name in part)
    }


def end_to_end(parts: Sequence[Column]) -> Column:
    starts = accumulate((len(part.values) for part in parts), initial=0)
    codes = np.concatenate([part.codes + start for part, start in zip(parts, starts, strict=False)])
    packed = [part.values for part in parts if isinstance(part.values, Texts)]
    if len(packed) < len(parts) or len({values.read for values in packed}) > 1:
        return Column([value for part in parts for value in part.values], codes)
    texts = Texts(packed[0].read)
    for values in packed:
        for block in values.parts():
            texts.add(block)
    return Column(texts, codes)


def renumbered(codes: Codes, span: int) -> tuple[Codes, Codes]:
    """The distinct codes, which are below `span`, and each row's place among them."""
    if span > 4 * len(codes):
        return np.unique(codes, return_inverse=True)
    present = np.zeros(span, bool)
    present[codes] = True
    return np.flatnonzero(present), (np.cumsum(present) - 1)[codes]


def grouped(parts: Sequence[Codes]) -> tuple[Codes, Codes]:
    """Rows grouped by several codes from 0 up: one row of each group, and each row's group."""
    groups, distinct = np.zeros(len(parts[0]), np.intp), 1
    for codes in parts:
        span = int(codes.max(initial=0)) + 1
        used, groups = renumbered(groups * span + codes, distinct * span)
        distinct = len(used)
    members = np.empty(distinct, np.intp)
    members[groups[::-1]] = np.arange(len(groups))[::-1]
    return members, groups


def combined(function: Callable[..., Value], columns: Sequence[Column]) -> Column:
    """`function` of each row's values, computed once for each distinct combination."""
    varying = [column for column in columns if len(column.values) != 1]
    if len(varying) <= 1:
        lead = (varying or columns)[0]
        codes = lead.codes
        arguments = [c.values if c is lead else [c.values[0]] * len(lead.values) for c in columns]
    else:
        members, codes = grouped([column.codes for column in varying])
        arguments = [list(map(list(c.values).__getitem__, c.codes[members].tolist())) for c in columns]
    results = list(map(function, *arguments))
    if len(results) > len(TRUTH_VALUES) and set(map(type, results)) <= {bool, type(None)}:
        places = np.fromiter(map(TRUTH_VALUES.index, results), np.intp, len(results))
        return Column(TRUTH_VALUES, places[codes])
    return Column(results, codes)
