"""Parses JSON Lines with polars, where a pattern proves that it would change no cell.

By itself, polars drops a repeated or unexpected key, turns a number among texts into text, and rounds long ids.
"""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import polars as pl

_LONGEST = 7_000  # characters in a pattern, past which matching it is slower than parsing in Python
_DEPTH = 5
_TEXT = r'"(?:[^"\\\n\r]|\\.)*"'
_BARE = "[-+.0-9a-zE]+"  # polars refuses any that is not of the column's type
_WHOLE_CHARACTER = r"(?i)\\\\|\\ud[89ab]..\\ud[c-f].."
_HALF_CHARACTER = r"(?i)\\ud[89a-f]"


class _IrregularError(Exception):
    """The values have no one type that polars would hold exactly."""


class Layout(NamedTuple):
    """The keys of some rows, in their order, and the type of each."""

    pattern: str
    schema: pl.Schema

    def parsed(self, block: bytes) -> pl.DataFrame | None:
        """Return a row for each line, or None unless every line has this layout."""
        try:
            text = pl.Series([block]).cast(str).str
            if not text.contains(rf"\A(?:{self.pattern}\r?\n)*\z").item():
                return None
            if b"\\" in block and text.replace_all(_WHOLE_CHARACTER, "").str.contains(_HALF_CHARACTER).item():
                return None
            frame = pl.read_ndjson(block, schema=self.schema)
        except pl.exceptions.PolarsError:
            return None
        return frame if all(map(_is_exact, frame)) else None


def layout_of(rows: Sequence[Any]) -> Layout | None:
    """Return None if polars cannot parse rows like these exactly, or would be slower at it."""
    try:
        pattern, kind = _described(rows, 0)
    except _IrregularError:
        return None
    return Layout(pattern, pl.Schema(kind.to_schema())) if rows and len(pattern) < _LONGEST else None


def _is_exact(series: Any) -> bool:
    """Return false if a column of decimals holds a number that may have been a long id."""
    if hasattr(series.dtype, "fields"):
        return all(map(_is_exact, series.struct.unnest()))
    if series.dtype.is_nested():
        return _is_exact(series.explode())
    return not series.dtype.is_float() or -(2**53) < (series.min() or 0) <= (series.max() or 0) < 2**53


def _described(values: Sequence[Any], depth: int) -> tuple[str, Any]:
    """Return a pattern for the JSON of values like these, and their type in polars."""
    values = [value for value in values if value is not None]
    types = frozenset(map(type, values))
    if types <= {str}:
        return _TEXT, pl.String
    if types == {bool} or types <= {int, float}:
        return _BARE, pl.Boolean if bool in types else pl.Float64 if float in types else pl.Int64
    if types == {list} and not any(isinstance(item, list | dict) for value in values for item in value):
        item, kind = _described([item for value in values for item in value], depth + 1)
        return rf"\[(?:{item}(?:, ?{item})*)?\]", pl.List(kind)
    if types != {dict} or depth > _DEPTH:
        raise _IrregularError
    keys = list(dict.fromkeys(key for value in (max(values, key=len), *values) for key in value))
    if not keys or len(keys) > _LONGEST // 30 or not all(re.fullmatch(r"\w[\w .-]*", key) for key in keys):
        raise _IrregularError
    fields, pairs = {}, []
    for key in keys:
        pattern, fields[key] = _described([value.get(key) for value in values], depth + 1)
        pairs.append(f"{json.dumps(key, ensure_ascii=False).replace('.', '[.]')}: ?(?:{pattern}|null)")
    return rf"\{{{pairs[0]}{''.join(f'(?:, ?{pair})?' for pair in pairs[1:])}\}}", pl.Struct(fields)
