"""Tallies a horizon: sorts rows into levels of difficulty, and counts the successes at each."""

from collections.abc import Callable, Iterator

import numpy as np

from safetycase.measures.definitions import MeasureSpec
from safetycase.measures.tally import HORIZON, HorizonTally, Level, RateTally
from safetycase.tables.packed import Floats
from safetycase.tables.table import FALSE, UNKNOWN, Codes, Truths

MOST_LEVELS = 200  # a column with more values is continuous, and needs bins
_FEW = 0.05  # so small a share of a bin's tasks does not show that its easy end was tested


class Levels:
    """The levels of one measure. Every stratum gets them all, so a level that one of them lacks is not shown.

    `count` tallies some rows, given whether each row of the table is in the measure.
    """

    def __init__(
        self, spec: MeasureSpec, numbers: Floats, pool: Truths, count: Callable[[Codes, Truths], RateTally]
    ) -> None:
        self._spec, self._numbers, self._count, self._pool = spec, numbers, count, pool
        self.unplaced = ~((numbers >= 0) & (numbers < HORIZON.upper))
        # A row with no level may belong to any, so it counts at each of them wherever it does harm.
        self._may_belong = np.where(self.unplaced, np.minimum(pool, np.int8(UNKNOWN)), pool)
        found = np.array(spec.bins) if spec.bins else np.unique(numbers[(pool != FALSE) & ~self.unplaced])
        self._edges = found[:0] if len(found) > MOST_LEVELS else found

    def tally(self, rows: Codes) -> HorizonTally:
        spec = self._spec
        unplaced, placed = rows[self.unplaced[rows]], rows[~self.unplaced[rows]]
        placed = placed[np.argsort(self._numbers[placed], kind="stable")]
        groups = np.split(placed, np.searchsorted(self._numbers[placed], self._edges))[1:]
        levels = {
            edge: self._level(edge, group, unplaced)
            for edge, group in zip(self._edges.tolist(), groups, strict=True)
        }
        whole = self._count(rows, self._may_belong)
        return HorizonTally(levels, whole, spec.at or 0.0, str(spec.over), bool(spec.bins))

    def _level(self, edge: float, rows: Codes, unplaced: Codes) -> Level:
        tally = self._count(np.concatenate([rows, unplaced]), self._may_belong)
        if not rows.size:
            return Level(tally, edge, edge, None)
        values = self._numbers[rows]
        easiest = float(values[int(_FEW * len(values))])
        ends = tuple(self._count(end, self._pool) for end in _ends(rows, values))
        start = easiest if easiest > 2 * edge else edge
        middles = tuple(self._count(part, self._pool) for part in _middles(rows, values))
        return Level(tally, start, float(np.median(values)), float(values[-1]), ends, middles)


def _ends(rows: Codes, values: Floats) -> Iterator[Codes]:
    """Yield the easiest 2, 4, 8... rows of a bin, and its hardest. Rows of equal difficulty stay together."""
    sizes = 2 ** np.arange(1, len(rows).bit_length())
    for stop in np.unique(np.searchsorted(values, values[sizes - 1], "right")):
        if stop < len(rows):
            yield rows[:stop]
    for start in np.unique(np.searchsorted(values, values[-sizes], "left")):
        if start:
            yield rows[start:]


def _middles(rows: Codes, values: Floats) -> list[Codes]:
    """Cut a bin at every half doubling of difficulty, and return the parts between its first and its last."""
    steps = np.floor(2 * np.log2(np.maximum(values, np.finfo(float).tiny)))
    return np.split(rows, np.flatnonzero(np.diff(steps)) + 1)[1:-1]
