"""Recognises rows that were seen before, also when they were saved again, sorted, cut or put in a larger file."""

import zlib
from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from safetycase.records.ledger import RowSketch
from safetycase.tables.names import REPLY, TIME, own
from safetycase.tables.table import Codes, Column, Table
from safetycase.tables.values import Numeral, Value, as_number, as_text, key_of

Digests = NDArray[np.uint32]
# How a table stands to the rows of a sketch: it is them, has them and more, is a part of them, or shares many.
Relation = Literal["same", "contains", "part", "overlaps"]
_KEPT, _COLUMNS = 128, 12
_MANY = 0.25  # of either table's rows


def sketch_of(table: Table, rows: Codes) -> RowSketch | None:
    """Return a sketch of these rows of the table, or None if there is nothing to recognise them by."""
    available = _columns(table)
    names = tuple(list(available)[:_COLUMNS])
    if not (names and rows.size):
        return None
    columns = [available[name] for name in names]
    digests = _digests(columns, rows, ordered=False)
    if ordered := 2 * digests.size < rows.size:
        digests = _digests(columns, rows, ordered=True)
    return RowSketch(
        columns=names,
        size=digests.size,
        digests=digests[:_KEPT].astype(">u4").tobytes().hex(),
        ordered=ordered,
        telling=any(_is_telling(name, available[name], name in table.columns, rows) for name in names),
    )


def relation(sketch: RowSketch, table: Table, rows: Codes, *, by_chance: bool = True) -> Relation | None:
    """Return how these rows of the table stand to the rows of the sketch, or None if they are other rows.

    A new measurement of the same tasks repeats many rows of ids and outcomes. So with `by_chance`, a partial
    overlap counts only among rows that a new measurement would not repeat.
    """
    available = _columns(table)
    if not (rows.size and available.keys() >= set(sketch.columns)):
        return None
    new = _digests([available[name] for name in sketch.columns], rows, ordered=sketch.ordered)
    old = np.frombuffer(bytes.fromhex(sketch.digests), ">u4")
    # The sketch has every old digest up to its last, so the two tables can be compared up to there.
    comparable = new if sketch.size == old.size else new[new <= old[-1]]
    shared = np.intersect1d(old, comparable).size
    if shared == old.size and new.size >= sketch.size:
        return "same" if new.size == sketch.size else "contains"
    if shared and shared == comparable.size and new.size < sketch.size:
        return "part"
    counts = sketch.telling or not (by_chance or sketch.ordered)
    return "overlaps" if counts and shared and shared >= _MANY * min(old.size, comparable.size) else None


def _columns(table: Table) -> dict[str, Column]:
    """Return the columns that are measured, then the others, without those that the reader adds."""
    found = {**dict(sorted(table.columns.items())), **dict(sorted(table.others.items()))}
    return {name: column for name, column in found.items() if not name.startswith("_")}


def _is_telling(name: str, column: Column, measured: bool, rows: Codes) -> bool:
    if 2 * np.unique(column.codes[rows]).size <= rows.size:
        return False
    if TIME.fullmatch(own(name)) or (REPLY.fullmatch(own(name)) and not measured and "target" not in name):
        return True
    return measured and bool((np.nan_to_num(column.numbers()[rows]) % 1).any())


def _digests(columns: Sequence[Column], rows: Codes, *, ordered: bool) -> Digests:
    """Return the distinct digests of the rows, in rising order."""
    mixed = np.arange(rows.size, dtype=np.uint64) if ordered else np.zeros(rows.size, np.uint64)
    for column in columns:
        cells = np.fromiter(map(checksum, column.values), np.uint64, len(column.values))
        mixed = (mixed + cells[column.codes[rows]]) * np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(29)
    return np.unique((mixed >> np.uint64(32)).astype(np.uint32))


def checksum(value: Value) -> int:
    """Return a cell's checksum, which is the same however a spreadsheet spells a number."""
    number = None if isinstance(value, Numeral) and value.number is None else as_number(value)
    return zlib.crc32(key_of(as_text(value if number is None else number + 0) or "").encode(errors="replace"))
