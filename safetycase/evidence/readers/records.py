"""Builds a table from nested records, such as JSON objects. A nested value has a dotted name."""

from collections.abc import Iterable, Mapping
from typing import Any

from safetycase.evidence.readers.interface import Request
from safetycase.measures.table import ColumnBuilder, Table
from safetycase.measures.values import fold
from safetycase.source import limits
from safetycase.source.problems import InputError

_NAMES_KEPT = 2_000
_DEPTH = 20
# For one set of keys: those to keep, with their columns, and those to look inside, with their prefixes.
_Plan = tuple[list[tuple[str, str]], list[tuple[str, str]]]


def table_of(records: Iterable[Mapping[str, Any]], request: Request, name: str) -> Table:
    builder = _Builder(request, name)
    for record in records:
        builder.add(record, "", 0)
        builder.size += 1
        if builder.size > limits.ROWS:
            raise InputError(f"{name} has over {limits.ROWS:,} rows", "sum them into a table of counts")
    for column in builder.columns.values():
        column.extend([None] * (builder.size - len(column)))
    columns = {key: column.column() for key, column in builder.columns.items()}
    return Table(builder.size, columns, tuple(builder.names))


class _Builder:
    def __init__(self, request: Request, name: str) -> None:
        self.request, self.name, self.size = request, name, 0
        self.columns: dict[str, ColumnBuilder] = {}
        self.names: dict[str, None] = {}
        self.plans: dict[tuple[str, ...], _Plan] = {}

    def add(self, record: Mapping[str, Any], prefix: str, depth: int) -> None:
        kept, opened = self.plans.get((prefix, *record)) or self.plan(record, prefix)
        for key, name in kept:
            if isinstance(value := record[key], dict) and name not in self.request.columns:
                continue
            if (column := self.columns.get(name)) is None:
                column = self.columns[name] = ColumnBuilder()
            if behind := self.size - len(column):
                if behind < 0:
                    raise InputError(
                        f'row {self.size + 1} of {self.name} has "{name}" twice', "names ignore case"
                    )
                column.extend([None] * behind)
            column.append(value)
        for key, inner in opened if depth < _DEPTH else ():
            if isinstance(value := record[key], dict):
                self.add(value, inner, depth + 1)
            elif isinstance(value, list) and f"{inner}0" in self.request.columns:
                self.add({str(index): item for index, item in enumerate(value)}, inner, depth + 1)

    def plan(self, record: Mapping[str, Any], prefix: str) -> _Plan:
        names = [(key, prefix + fold(key)) for key in record]
        wanted = self.request.columns | self.request.extra
        # An id inside a nested object is as likely a request's as a sample's, so only `metadata` is searched.
        searched = prefix in ("", "metadata.") or self.request.everything
        kept = [
            (key, name) for key, name in names if name in wanted or (searched and self.request.wants(name))
        ]
        opened = [
            (key, f"{name}.")
            for key, name in names
            if isinstance(record[key], dict) or any(other.startswith(f"{name}.") for other in wanted)
        ]
        if len(self.names) < _NAMES_KEPT:
            self.names |= {prefix + key: None for key in record if not isinstance(record[key], dict)}
        if len(self.plans) < _NAMES_KEPT:
            self.plans[prefix, *record] = kept, opened
        return kept, opened
