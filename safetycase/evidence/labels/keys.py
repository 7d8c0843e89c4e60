"""Gives each row a key from its content, and a priority that decides when it is drawn.

Records hold the keys, so the arithmetic here must never change.
"""

import hashlib
import zlib
from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np

from safetycase.evidence.history.cell_digests import Digests, digests_of
from safetycase.tables.table import Table

_PLACES = ("_file", "_row", "_parent")


def contents_of(table: Table, only: Collection[str] | None = None) -> Digests:
    """Return a digest of each row's cells, whatever the order of the rows and of the columns."""
    found = np.zeros(table.size, np.uint64)
    for name, column in {**table.others, **table.columns}.items():
        if name.rpartition(".")[2] not in _PLACES and (only is None or name in only):
            found += mixed(mixed(digests_of(column)) + np.uint64(zlib.crc32(name.encode(errors="replace"))))
    return found


def mixed(numbers: Digests) -> Digests:
    """Scramble 64-bit numbers one to one, as SplitMix64 does."""
    numbers = (numbers ^ (numbers >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    numbers = (numbers ^ (numbers >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return numbers ^ (numbers >> np.uint64(31))


class RowKeys:
    """The keys of a table's rows. Rows with the same content are told apart by `ties`, and then by their order."""

    def __init__(self, contents: Digests, ties: Sequence[Digests] = ()) -> None:
        order = np.lexsort([*reversed(ties), contents])
        ranked, copies = contents[order], np.empty(len(contents), np.uint64)
        copies[order] = np.arange(len(ranked)) - np.searchsorted(ranked, ranked)
        self._numbers = mixed(contents + mixed(copies))
        self.data = hashlib.sha256(ranked.astype("<u8").tobytes()).hexdigest()[:32]

    def priorities(self, seed: str) -> Digests:
        """Return a number for each row, by which rows are drawn from the lowest. The seed is a digest."""
        return mixed(mixed(self._numbers ^ np.uint64(int(seed[:16], 16))))

    def key(self, row: int) -> str:
        return f"{int(self._numbers[row]):016x}"

    def row(self, key: str) -> int | None:
        """Return the place of the row with this key, or None if the table has none."""
        return self._places.get(key)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {f"{number:016x}": row for row, number in enumerate(self._numbers.tolist())}
