"""Knows rows by the episodes that they hold, so that columns which play no part change no draw and hide no error."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from safetycase.evidence.history.cell_digests import Digests
from safetycase.evidence.labels.keys import RowKeys, contents_of, mixed
from safetycase.evidence.labels.texts import episode_columns
from safetycase.records.labels import Check, Labels
from safetycase.tables.table import Column, Table, grouped


class Episodes:
    """Gives each row a mark from its texts. Rows with no texts get theirs from all the ids and labels together."""

    def __init__(
        self, table: Table, texts: Digests, ids: Digests, whole: Digests, judged: Sequence[Column]
    ) -> None:
        """Take digests of each row's episode, which is 0 if it has none, of its ids and of all its cells."""
        self._table = table
        known = np.where(texts == 0, ids, texts)
        labels = sum((_by_group(column, known) for column in judged), np.zeros(table.size, np.uint64))
        # The seed takes in the labels, or correcting the drawn rows alone would leave a sample with no errors.
        self.seed = RowKeys(mixed(known) + labels).data
        self._ties = (ids, labels, whole)
        # Other results may use the same ids, so an id alone must not carry an error over to them.
        self.marks = RowKeys(
            np.where(texts == 0, ids + np.uint64(int(self.seed[:16], 16)), texts), self._ties
        )

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return episode_columns(self._table)

    def followed(self, labels: Labels, keys: RowKeys) -> Iterator[tuple[int, Check]]:
        """Yield each check whose row has changed but still holds the same episode, with that row's place."""
        by_columns: dict[tuple[str, ...], RowKeys] = {}
        for key, checks in labels.checks.items():
            for check in checks if keys.row(key) is None else ():
                if (
                    row := self.marks.row(check.mark)
                ) is None and check.texts:  # more texts may have been added
                    if check.texts not in by_columns:
                        by_columns[check.texts] = RowKeys(contents_of(self._table, check.texts), self._ties)
                    row = by_columns[check.texts].row(check.mark)
                if row is not None:
                    yield row, check


def _by_group(column: Column, known: Digests) -> Digests:
    """Return a digest of the rows that share each row's label. A bundle may rename the labels themselves."""
    members, groups = grouped([column.keys() + 1])
    sums = np.zeros(len(members), np.uint64)
    np.add.at(sums, groups, mixed(known + np.uint64(1)))
    return mixed(sums)[groups]
