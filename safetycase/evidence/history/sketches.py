"""Recognises rows that were seen before, also when they were saved again, sorted, cut or put in a larger file."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from safetycase.evidence.history.cell_digests import Digests, digests_of
from safetycase.evidence.name_hints import REPLY, TIME
from safetycase.measures.counter import Rows
from safetycase.records.ledger import RowSketch, short_digest
from safetycase.tables.names import own
from safetycase.tables.table import FALSE, Codes, Column, Table
from safetycase.tables.values import fold

_KEPT, _RARE, _COLUMNS = 64, 32, 12
_MANY = 0.25  # of the smaller table's rows
_HALF = np.uint64(32)


class Overlap(NamedTuple):
    """How a table stands to rows that were seen before."""

    same: bool = False  # it has exactly those rows
    copied: bool = False  # it has many of those very rows, as against a new measurement of their tasks
    cut: bool = False  # some of their samples are gone


def sketches_of(rows: Rows) -> tuple[RowSketch, ...]:
    """Return sketches of the rows that `where` selects: on all their columns, and on the measured ones alone.

    The first tells a new measurement from an old one better. The second still serves if a column is dropped.
    """
    table, chosen = rows.table, np.flatnonzero(rows.selected != FALSE)
    columns = _columns(table)
    measured = [name for name in columns if name in table.columns][:_COLUMNS]
    units = [name for name in map(fold, rows.recipe.unit) if name in measured]
    if not (measured and chosen.size):
        return ()
    outcomes = _row_hashes([columns[name] for name in measured if name not in units], chosen)
    values, counts = np.unique(outcomes, return_counts=True)
    found = []
    for names in dict.fromkeys((tuple(columns)[:_COLUMNS], tuple(measured))):
        parts = [columns[name] for name in names], [columns[name] for name in units]
        ordered = 2 * _distinct(_digests(*parts, chosen, ordered=False)).size < chosen.size
        digests = _digests(*parts, chosen, ordered=ordered)
        distinct = _distinct(digests)
        rare = _distinct(digests[outcomes != values[counts.argmax()]])
        sketch = RowSketch(
            columns=tuple(map(_name_digest, names)),
            units=tuple(map(_name_digest, units)),
            size=distinct.size,
            total=int(digests.sum()),
            digests=_packed(distinct[:_KEPT]),
            rare=_packed(rare[rare > distinct[:_KEPT][-1]][:_RARE]),
            ordered=ordered,
            telling=any(_is_telling(name, columns[name], name in measured, chosen) for name in names),
        )
        found.append(sketch)
    return tuple(found)


def overlap_of(sketches: Sequence[RowSketch], seen: Rows, *, unfiltered: bool = False) -> Overlap | None:
    """Return how the rows that `where` selects stand to the sketched rows, or None if they have few in common."""
    table, rows = seen.table, np.flatnonzero((seen.selected != FALSE) | unfiltered)
    columns = {_name_digest(name): column for name, column in _columns(table).items()}
    sketch = next((each for each in sketches if columns.keys() >= set(each.columns)), None)
    if not (sketch and rows.size):
        return None
    parts = [columns[name] for name in sketch.columns], [columns[name] for name in sketch.units]
    digests = _digests(*parts, rows, ordered=sketch.ordered)
    if int(digests.sum()) == sketch.total:
        return Overlap(same=True, copied=True)
    new, old = _distinct(digests), _unpacked(sketch.digests)
    # The sketch has every old digest up to its last, so the two tables can be compared up to there.
    comparable = new if sketch.size == old.size else new[new <= old[-1]]
    shared = np.intersect1d(old, comparable).size
    if not shared or shared < _MANY * min(old.size, comparable.size):
        return None
    missing = np.setdiff1d(np.union1d(old, _unpacked(sketch.rare)), new, assume_unique=True)
    contains, part = (
        not missing.size and new.size > sketch.size,
        shared == comparable.size and new.size < sketch.size,
    )
    if not sketch.units:  # rows that differ may be new outcomes or new samples, and nothing says which
        return Overlap(False, True, part) if contains or part or sketch.telling else None
    # A new measurement of the same tasks repeats most rows of ids and outcomes, but changes some.
    changed = np.isin(missing >> _HALF, new >> _HALF)
    others = bool(missing.size) or new.size != sketch.size
    return Overlap(False, sketch.telling or (others and not changed.any()), not changed.all() or part)


def _columns(table: Table) -> dict[str, Column]:
    """Return the columns that are measured, then the others, without those that the reader adds."""
    found = {**dict(sorted(table.columns.items())), **dict(sorted(table.others.items()))}
    return {name: column for name, column in found.items() if not name.startswith("_")}


def _name_digest(name: str) -> str:
    """A column's name can be a text, such as a prompt, so the ledger does not hold it."""
    return short_digest(name, 6)


def _distinct(digests: Digests) -> Digests:
    """Return the distinct digests in order. `np.unique` hashes them first, which is several times slower."""
    ordered = np.sort(digests)
    return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])


def _packed(digests: Digests) -> str:
    return digests.astype(">u8").tobytes().hex()


def _unpacked(text: str) -> Digests:
    return np.frombuffer(bytes.fromhex(text), ">u8").astype(np.uint64)


def _is_telling(name: str, column: Column, measured: bool, rows: Codes) -> bool:
    if 2 * np.count_nonzero(np.bincount(column.codes[rows])) <= rows.size:
        return False
    if TIME.fullmatch(own(name)) or (REPLY.fullmatch(own(name)) and not measured and "target" not in name):
        return True
    return measured and bool((np.nan_to_num(column.numbers()[rows]) % 1).any())


def _digests(columns: Sequence[Column], units: Sequence[Column], rows: Codes, *, ordered: bool) -> Digests:
    """Return each row's digest. The upper half is that of its unit, so that a unit's rows sort together."""
    whole = _row_hashes(columns, rows, np.arange(rows.size, dtype=np.uint64) if ordered else None)
    return (_row_hashes(units, rows) if units else whole) << _HALF | whole


def _row_hashes(columns: Sequence[Column], rows: Codes, start: Digests | None = None) -> Digests:
    """Return a hash of 32 bits of each row's cells."""
    mixed = np.zeros(rows.size, np.uint64) if start is None else start
    for column in columns:
        mixed = (mixed + digests_of(column)[rows]) * np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(29)
    return mixed >> _HALF
