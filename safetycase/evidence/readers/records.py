"""Builds a table from nested records, such as JSON objects. A nested value has a dotted name."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from safetycase.evidence.readers.interface import Request, check_row_count
from safetycase.measures.counting import is_id
from safetycase.measures.table import ColumnBuilder, Table
from safetycase.measures.values import fold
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
        check_row_count(builder.size, name)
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
        self.wanted = request.columns | request.extra
        # The lists that a name such as "replies.0.score" reaches into.
        self.indexed = {name[: m.end()] for name in self.wanted for m in re.finditer(r"\.(?=\d)", name)}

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
            elif isinstance(value, list) and inner in self.indexed:
                self.add({str(index): item for index, item in enumerate(value)}, inner, depth + 1)

    def plan(self, record: Mapping[str, Any], prefix: str) -> _Plan:
        names = [(key, prefix + fold(key)) for key in record]
        kept = [
            (key, name)
            for key, name in names
            if name in self.wanted
            or self.request.everything
            or (self.request.wants(name) and (not prefix or _is_nested_id(name)))
        ]
        opened = [
            (key, f"{name}.")
            for key, name in names
            if isinstance(record[key], dict | None) or any(w.startswith(f"{name}.") for w in self.wanted)
        ]
        if len(self.names) < _NAMES_KEPT:
            self.names |= {prefix + key: None for key in record if not isinstance(record[key], dict)}
        if len(self.plans) < _NAMES_KEPT:
            self.plans[prefix, *record] = kept, opened
        return kept, opened


def _is_nested_id(name: str) -> bool:
    """`task.id` and `info.task_id` name what a row is about. `model.id` and `response.id` do not."""
    holder, own = name.split(".")[-2:]
    return holder in ("metadata", "meta") or is_id(f"{holder}_{own}") or (len(own) > 4 and is_id(own))


def mapping(value: object) -> dict[str, Any]:
    """A part of a record that should be an object. If it is none, all that it would hold is unknown."""
    return value if isinstance(value, dict) else {}


def items(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
