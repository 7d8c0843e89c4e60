"""The stub that a bundle puts in place of a withheld file. For results, it holds the columns that were measured."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from itertools import chain, repeat
from pathlib import Path
from typing import Any, get_type_hints

import numpy as np
from pydantic import TypeAdapter

from safetycase.base import limits
from safetycase.base.doubts import REGISTERED
from safetycase.base.files import open_bytes, shown, stands_in
from safetycase.base.placeholders import STUB, WithheldError
from safetycase.base.problems import InputError
from safetycase.tables.readers.interface import Request, Results, check_row_count
from safetycase.tables.table import Column, Table, column_of
from safetycase.tables.values import Numeral, Value


def shape_of(request: Request) -> str:
    """What tells one reading of a file from another. Columns that are read only if they are there do not."""
    asked = vars(replace(request, extra=frozenset(), everything=False, others=False))
    return json.dumps({key: value for key, value in asked.items() if value}, default=_plain, sort_keys=True)


def _plain(value: Any) -> Any:
    if isinstance(value, frozenset):
        return sorted(value)
    return value.__name__ if callable(value) else vars(value)


def stub(what: str, readings: Mapping[str, Results], link: tuple[str, ...] | None = None) -> bytes:
    """`readings` are by `shape_of`, and hold no text. `link` ties the files of one session together."""
    written = {
        shape: {
            **_dumped(results, "table"),
            "facts": [getattr(doubt, "facts", {}) for doubt in results.doubts],
            "table": _dumped(results.table, "columns", "others"),
            "columns": {name: _cells(column) for name, column in results.table.columns.items()},
            "others": {name: _cells(column) for name, column in results.table.others.items()},
        }
        for shape, results in readings.items()
    }
    return (
        json.dumps(
            {STUB: what, **({"link": link} if link else {}), "readings": written}, default=str
        ).encode()
        + b"\n"
    )


def read_extract(path: Path, request: Request) -> Results:
    if not stands_in(path):
        raise WithheldError(shown(path))
    with open_bytes(path, limits.RESULTS_BYTES, stub=True) as stream:
        try:
            found = json.load(stream)["readings"][shape_of(request)]
            columns, others = (
                {name: _column(cells) for name, cells in found[part].items()}
                for part in ("columns", "others")
            )
            table = _loaded(Table, found["table"], columns=columns, others=others)
            check_row_count(table.size, shown(path))
            if any(len(column.codes) != table.size for column in (*columns.values(), *others.values())):
                raise ValueError("the columns differ in length")
            results: Results = _loaded(Results, found, table=table)
            kept: Iterable[dict[str, Any]] = chain(found.get("facts", ()), repeat({}))
            doubts = tuple(
                REGISTERED[each.code].doubt(each.message, each.hint, each.command, **facts)
                if each.code in REGISTERED
                else each
                for each, facts in zip(results.doubts, kept, strict=False)
            )
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            message = f"{shown(path)} was withheld, and what stands in its place lacks the columns that are asked for"
            raise InputError(
                message, "ask the sender for the file, or leave the case as it was sent"
            ) from None
    return replace(results, doubts=doubts)


def _dumped(value: Any, *without: str) -> dict[str, Any]:
    types = get_type_hints(type(value))
    names = (field.name for field in fields(value) if field.name not in without)
    return {name: TypeAdapter(types[name]).dump_python(getattr(value, name)) for name in names}


def _loaded(kind: Any, data: Mapping[str, Any], **given: object) -> Any:
    types = get_type_hints(kind)
    names = (field.name for field in fields(kind) if field.name in data and field.name not in given)
    return kind(**{name: TypeAdapter(types[name]).validate_python(data[name]) for name in names}, **given)


def _cells(column: Column) -> list[Any]:
    values = [_written(value) for value in column.values]
    return [values[code] for code in column.codes.tolist()]


def _written(value: Value) -> Any:
    return {"numeral": value, "number": value.number} if isinstance(value, Numeral) else value


def _column(cells: list[Any]) -> Column:
    if not any(isinstance(each, dict) for each in cells):
        return column_of(cells)
    return Column(
        [_numeral(**each) if isinstance(each, dict) else each for each in cells], np.arange(len(cells))
    )


def _numeral(numeral: str, number: float | None) -> Numeral:
    made = Numeral(numeral)
    made.number, made.origin = None if number is None else float(number), "a withheld file"
    return made
