"""Whether two measures were taken on the same samples, and whether their outcomes are related."""

from typing import Literal

import numpy as np

from safetycase.measures.sample import Sample
from safetycase.stats.bounds import at_most
from safetycase.tables.table import TRUE, UNKNOWN
from safetycase.tables.values import as_text, key_of

Overlap = Literal["separate", "shared", "unknown"]
_CHANCE = 0.001


def overlap(first: Sample | None, second: Sample | None) -> Overlap:
    """Return whether two samples are "shared", "separate" or "unknown".

    They are separate only if their ids, their seeds or a declaration that covers both show it.
    """
    if not (first and second and first.origin and second.origin):
        return "unknown"
    same_table = in_one_table(first, second)
    if same_table and np.minimum(first.pool, second.pool).any():
        return "shared"
    if None not in (first.origin.seed, second.origin.seed) and first.origin.seed != second.origin.seed:
        return "separate"
    common = {
        name for name in first.marks.keys() & second.marks.keys() if first.marks[name] & second.marks[name]
    }
    if common & (first.ids.keys() | second.ids.keys()):
        return "shared"
    if common or first.unit is None or first.unit != second.unit:
        return "unknown"
    # "unit: row" speaks for the rows of its own table, not for how they relate to those of another.
    return "separate" if first.unit or same_table else "unknown"


def in_one_table(first: Sample, second: Sample) -> bool:
    """Return whether two samples are known to be taken from the same table."""
    tables = [each.origin.table for each in (first, second) if each.origin]
    return len(tables) == 2 and tables[0] == tables[1] and len(first.pool) == len(second.pool)


def go_together(first: Sample | None, second: Sample | None) -> bool:
    """Return whether the outcomes of the ids that two samples share show that the samples are not independent.

    Shared ids alone show nothing: unrelated files both number their rows from 1.
    """
    if not (first and second):
        return False
    for name in first.ids.keys() & second.ids.keys():
        one, other = _outcomes(first, name), _outcomes(second, name)
        if not (pairs := [(one[key], other[key]) for key in one.keys() & other.keys()]):
            continue
        ends = np.array(pairs)
        # Either measure may count catches or misses, so each of the four pairings is tried.
        for cell in (ends, ~ends, ends ^ [True, False], ends ^ [False, True]):
            both, expected = int(cell.all(axis=1).sum()), float(cell.mean(axis=0).prod())
            if 1 - at_most(both - 1, len(pairs), expected) < _CHANCE:
                return True
    return False


def _outcomes(sample: Sample, name: str) -> dict[str, bool]:
    """One row for each id: more would make ids with many rows look alike."""
    if sample.events is None:
        return {}
    column, rows = sample.ids[name], np.flatnonzero(sample.events != UNKNOWN).tolist()
    return {key_of(text): bool(sample.events[row] == TRUE) for row in rows if (text := as_text(column[row]))}
