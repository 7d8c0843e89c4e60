"""JSON and JSON Lines."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from safetycase.base import limits
from safetycase.base.json_values import mapping
from safetycase.base.problems import InputError, listed, shortened, suggest
from safetycase.tables.readers.interface import Request, Results, ResultsFile, RowsElsewhereError
from safetycase.tables.readers.records import Flattened, shared_table
from safetycase.tables.table import hashable
from safetycase.tables.values import as_text, cell, fold

_LINES = (".jsonl", ".ndjson")
_BLOCK, _LARGE_BLOCK = 2**18, 2**23  # bytes


def accepts(file: ResultsFile) -> bool:
    if file.suffix in (".csv", ".tsv"):
        return False
    return file.suffix in (".json", *_LINES) or re.match(rb"\{|\[\s*[{\]]", file.start) is not None


def read(file: ResultsFile, request: Request) -> Results:
    def fill(flat: Flattened) -> None:
        if file.suffix in _LINES:
            file.check_line_count(quoted=False)
        if request.rows or request.explode or flat.whole or flat.indexed or not _has_many_lines(file):
            flat.add_records(exploded(rows_of(file, request), request.explode, file.name))
        else:
            _add_lines(file, flat)

    return results_of(file, request, fill)


def results_of(file: ResultsFile, request: Request, fill: Callable[[Flattened], None]) -> Results:
    table, _ = shared_table(file, request, fill)
    if not request.explode:
        return Results(table)
    return Results(replace(table, columns={**table.columns, "_row": table.column("_parent")}))


def _has_many_lines(file: ResultsFile) -> bool:
    """Return whether a file is over one block of UTF-8, and starts with two objects that each fill a line."""
    if (file.size < _BLOCK and not file.zipped) or not file.encoding.startswith("utf-8"):
        return False
    with file.text() as stream:
        lines = [stream.readline(_BLOCK).strip() for _ in range(2)]
    try:
        return all(isinstance(json.loads(line), dict) for line in lines) and bool(
            next(rows_of(file, Request()))
        )
    except (ValueError, RecursionError):
        return False


def _add_lines(file: ResultsFile, flat: Flattened) -> None:
    """Parse blocks of lines with polars while they have the layout that was learnt from earlier ones."""
    from safetycase.tables.readers.json_layout import layout_of  # which loads polars

    layout, number = None, 0
    with file.open() as stream:
        while block := stream.read(_LARGE_BLOCK if layout else _BLOCK):
            block += stream.readline(limits.JSON_BYTES + 1)
            if layout and (frame := layout.parsed(block)) is not None:
                flat.add_frame(frame)
                number += len(frame)
                continue
            lines = [line.decode(file.encoding) for line in block.splitlines()]
            values = (
                _decoded(line + "\n", 0, place, file.name, alone=True)[0]
                for place, line in enumerate(lines, number + 1)
                if line.strip()
            )
            rows = list(_objects(values, None, file.name))
            flat.add_records(rows)
            layout = layout_of(rows)
            number += len(lines)


def rows_of(file: ResultsFile, request: Request) -> Iterator[dict[str, Any]]:
    """The file's rows, as objects."""
    values = documents(file)
    first = next(values)
    if "status" in mapping(first) and {"created", "dataset"} <= mapping(first.get("eval")).keys():
        # Read as plain JSON, its status and its missing samples would go unchecked.
        message = f"{file.name} is an Inspect log that another program has rewritten"
        raise InputError(message, 'use the original, or run "inspect log convert" on this one')
    second = list(islice(values, 1))
    if not second and not request.rows and file.suffix not in _LINES:
        _check_is_row(first, request, file.name)
    yield from _objects(chain([first], second, values), request.rows, file.name)


def _objects(values: Iterable[Any], path: str | None, name: str) -> Iterator[dict[str, Any]]:
    for value in values:
        for row in _within(value, path, name):
            if not isinstance(row, dict):
                found = shortened(as_text(cell(hashable(row))) or "null", 30)
                message = f"{name} has a row that is not an object: {found}"
                raise InputError(
                    message, 'give each row named fields, or point "rows" at the list that has them'
                )
            yield row


def documents(file: ResultsFile) -> Iterator[Any]:
    """Each JSON value in the file: one a line, or as many as follow each other."""
    if file.size > limits.JSON_BYTES and not _starts_with_a_line(file):
        raise _too_large(file.name)
    with file.text() as stream:
        number, by_line = 0, False
        while line := stream.readline(limits.JSON_BYTES + 1):
            number += 1
            if not line.strip():
                continue
            try:
                value = _decoded(line, 0, number, file.name, alone=True)[0]
            except InputError:
                if by_line or len(line) > limits.JSON_BYTES:
                    raise
                break
            by_line = True
            yield value
        if by_line:
            return
        text = (line + stream.read(limits.JSON_BYTES + 1 - len(line))).strip()
    position = 0
    while True:
        value, position = _decoded(text, position, number, file.name)
        yield value
        if position == len(text):
            return


def _starts_with_a_line(file: ResultsFile) -> bool:
    """Whether a large file could be JSON Lines, as far as its bytes show without decoding them."""
    if re.match(rb"[\[{]\s*\n", file.start):
        return False
    return any(b"\n" in chunk for chunk in islice(file.chunks(), limits.JSON_BYTES // limits.MIB))


def _too_large(name: str) -> InputError:
    limit = limits.JSON_BYTES // limits.MIB
    return InputError(f"{name} holds a JSON document over the limit of {limit} MiB", "write one row a line")


def _no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(record := dict(pairs)) != len(pairs):
        raise KeyError(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return record


_DECODER = json.JSONDecoder(object_pairs_hook=_no_repeats)
_SPACE = re.compile(r"\s*")


def _decoded(text: str, start: int, first_line: int, name: str, *, alone: bool = False) -> tuple[Any, int]:
    """The value at `start`, and where the next one begins."""
    if len(text) > limits.JSON_BYTES:
        raise _too_large(name)
    try:
        if alone:
            return _DECODER.decode(text), len(text)
        value, end = _DECODER.raw_decode(text, start)
        return value, _SPACE.match(text, end).end()  # type: ignore[union-attr]
    except json.JSONDecodeError as error:
        place = f"line {first_line + min(error.lineno, text.rstrip().count(chr(10)) + 1) - 1}, column {error.colno}"
        if error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated"):
            raise InputError(f"{name} is cut short at {place}", "copy or export it again") from None
        hint = "JSON takes double quotes, and no comments or trailing commas"
        raise InputError(f"{name} is not JSON at {place}: {error.msg.removesuffix(' at')}", hint) from None
    except KeyError as error:
        message = f'{name} gives "{shortened(error.args[0])}" twice in one object, from line {first_line} on'
        raise InputError(message, "keep the one that is meant") from None
    except (RecursionError, ValueError):
        raise InputError(f"{name} is nested too deeply, or holds an enormous number", "simplify it") from None


def _check_is_row(value: Any, request: Request, name: str) -> None:
    """A lone object is one row, unless it plainly wraps the rows: then the user must say where they are."""
    if not isinstance(value, dict) or request.explode:
        return
    if _is_by_column(value):
        raise InputError(
            f"{name} holds a list for each column, not an object for each row",
            'save it by rows; in pandas, to_json(orient="records")',
        )
    if {fold(key) for key in value} & {column.partition(".")[0] for column in request.columns}:
        return
    if lists := _lists_of_rows(value):
        hint = f'add "rows:" with one of {listed(lists)}'
        raise RowsElsewhereError(f"{name} holds its rows inside an object", hint, lists)
    if value and all(isinstance(item, dict) for item in value.values()):
        raise RowsElsewhereError(f"{name} holds its rows as an object's values", 'add rows: "*"', ["*"])


def _lists_of_rows(value: dict[str, Any]) -> list[str]:
    """The paths of the lists of objects that lie nearest the top."""
    level = {"": value}
    for _ in range(3):
        inside = {f"{path}{key}": item for path, holder in level.items() for key, item in holder.items()}
        lists = [
            path for path, item in inside.items() if isinstance(item, list) and item and mapping(item[0])
        ]
        if "evalId" in value and "results.results" in lists:  # promptfoo lists its prompts beside them
            return ["results.results"]
        if lists or (all(isinstance(item, dict) for item in value.values()) and len(value) > 1):
            return lists
        level = {f"{path}.": item for path, item in inside.items() if isinstance(item, dict)}
    return []


def _is_by_column(value: dict[str, Any]) -> bool:
    columns = [
        list(item.values()) if isinstance(item, dict) and "0" in item else item for item in value.values()
    ]
    return (
        all(isinstance(item, list) and len(item) > 1 and not isinstance(item[0], dict) for item in columns)
        and len(set(map(len, columns))) == 1
    )


def _first_step(record: dict[str, Any], path: str) -> tuple[str | None, str]:
    """The record's key that a dotted path starts with, and the rest of the path."""
    for step, _, rest in ((path, "", ""), path.partition(".")):
        key = step if step in record else next((key for key in record if fold(key) == fold(step)), None)
        if key is not None:
            return key, rest
    return None, ""


def _within(value: Any, path: str | None, name: str) -> Iterable[Any]:
    while path and path != "*":
        key, rest = _first_step(mapping(value), path)
        if key is None:
            step = path.partition(".")[0]
            hint = suggest(step, mapping(value), "its keys") or 'remove "rows"'
            raise InputError(f'{name} has no "{step}" to take rows from', hint)
        value, path = value[key], rest
    if path != "*":
        return value if isinstance(value, list) else [value]
    if not isinstance(value, dict):
        raise InputError(f'{name} is not an object, so rows: "*" has no values to take', 'remove "rows"')
    return [
        {**item, "_key": key} if isinstance(item, dict) else {"value": item, "_key": key}
        for key, item in value.items()
    ]


def exploded(records: Iterable[dict[str, Any]], path: str | None, name: str) -> Iterator[dict[str, Any]]:
    """A row for each item. A row with no items stays, as one unknown: dropping it would hide a failure."""
    if not path:
        yield from records
        return
    found, keys, number = False, {}, 0
    for number, record in enumerate(records, 1):
        keys = record
        rows = _spread(record, path)
        found = found or rows is not None
        yield from ({**row, "_parent": number} for row in rows or [record])
    if number and not found:
        raise InputError(
            f'no row of {name} has a list "{path}" to explode', suggest(path, keys, "the columns")
        )


def _spread(record: dict[str, Any], path: str) -> list[dict[str, Any]] | None:
    key, rest = _first_step(record, path)
    if key is None:
        return None
    items = _spread(mapping(record[key]), rest) if rest else record[key]
    return [{**record, key: item} for item in items or [None]] if isinstance(items, list) else None
