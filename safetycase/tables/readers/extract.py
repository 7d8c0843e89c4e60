"""The stub that a bundle puts in place of a withheld file. For results, it holds the columns that were measured."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import chain, repeat
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ConfigDict, TypeAdapter

from safetycase.base import limits
from safetycase.base.doubts import REGISTERED
from safetycase.base.files import open_bytes, shown, stands_in
from safetycase.base.placeholders import STUB, WithheldError
from safetycase.base.problems import InputError
from safetycase.tables.readers.interface import Request, Results, check_row_count
from safetycase.tables.table import Column, column_of
from safetycase.tables.values import Numeral, Value

_READINGS = TypeAdapter(dict[str, Results], config=ConfigDict(arbitrary_types_allowed=True, defer_build=True))
_PARTS = ("columns", "others")  # of a table. Their cells are written beside it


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
    written = _READINGS.dump_python(dict(readings), exclude={"__all__": {"table": set(_PARTS)}})
    for shape, results in readings.items():
        written[shape]["facts"] = [getattr(doubt, "facts", {}) for doubt in results.doubts]
        for part in _PARTS:
            written[shape][part] = {name: _cells(each) for name, each in getattr(results.table, part).items()}
    whole = {STUB: what, **({"link": link} if link else {}), "readings": written}
    return json.dumps(whole, default=str).encode() + b"\n"


def read_extract(path: Path, request: Request) -> Results:
    if not stands_in(path):
        raise WithheldError(shown(path))
    with open_bytes(path, limits.RESULTS_BYTES, stub=True) as stream:
        try:
            found = json.load(stream)["readings"][shape_of(request)]
            for part in _PARTS:
                found["table"][part] = {name: _column(cells) for name, cells in found[part].items()}
            results = _READINGS.validate_python({"": found})[""]
            check_row_count(results.table.size, shown(path))
            if any(len(cells) != results.table.size for part in _PARTS for cells in found[part].values()):
                raise ValueError("the columns differ in length")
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


def _cells(column: Column) -> list[Any]:
    values = [_written(value) for value in column.values]
    return [values[code] for code in column.codes.tolist()]


def _written(value: Value) -> Any:
    return {"numeral": value, "number": value.number} if isinstance(value, Numeral) else value


def _column(cells: list[Any]) -> Column:
    if not any(isinstance(each, dict) for each in cells):
        return column_of(cells)
    return Column([*map(_read, cells)], np.arange(len(cells)))


def _read(cell: Any) -> Any:
    if not isinstance(cell, dict):
        return cell
    return Numeral(
        cell["numeral"], None if cell["number"] is None else float(cell["number"]), "a withheld file"
    )
