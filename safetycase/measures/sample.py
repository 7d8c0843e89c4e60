"""Which rows a measure was taken on, so that two measures can be known to share none."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from safetycase.tables.table import Column, Truths
from safetycase.tables.values import as_text, key_of


class Origin(NamedTuple):
    """Where a table came from."""

    table: Hashable  # equal only for the same rows in the same order
    seed: int | None = None  # if its tasks were generated


@dataclass(frozen=True, eq=False)
class Sample:
    pool: Truths  # for each row of the table, whether it may be in the measure's design
    unit: tuple[str, ...] | None  # its columns; empty when each row was declared to be one
    ids: Mapping[str, Column]  # the unit's columns, and every other that identifies a task
    labels: Mapping[str, Column]  # columns that may name a task, or only a category
    events: Truths | None = None  # for each row, its outcome; unknown where it is not surely in the measure
    origin: Origin | None = None

    @cached_property
    def marks(self) -> dict[str, frozenset[str]]:
        rows = np.flatnonzero(self.pool)
        return {
            name: frozenset(key_of(text) for text in map(as_text, column.take(rows).values) if text)
            for name, column in {**self.labels, **self.ids}.items()
        }
