"""Decides whether 1,234 and 1.234 are about one or about a thousand, or that the file does not say."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from safetycase.base.numbers import read_number
from safetycase.tables.packed import texts_in
from safetycase.tables.readers.interface import Request
from safetycase.tables.table import Column, Parts, Table
from safetycase.tables.values import Numeral, Value, fold

EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}\s?%?")
_WITH_MARK = {
    ",": re.compile(r"[+-]?(\d*,\d+|\d{1,3}([. '’]\d{3})+,\d+|\d{1,3}(\.\d{3}){2,})(e[+-]?\d+)?\s?%?"),
    ".": re.compile(r"[+-]?(\d*\.\d+|\d{1,3}([, '’]\d{3})+\.\d+|\d{1,3}(,\d{3}){2,})(e[+-]?\d+)?\s?%?"),
}
_LONGEST = 40  # characters in a number


def with_decimals_settled(table: Table, request: Request, name: str, *, points_usual: bool) -> Table:
    """`points_usual` is for a file, such as one with commas between cells, where 1.234 alone is a decimal."""
    # A column that is read only to be shown must not change what is measured.
    used = [key for key in table.columns if request.everything or key in request.columns]
    texts = {key: column.pool() for key, column in table.columns.items()}
    with_commas = {key for key in texts if any(_marked(texts[key], ","))}
    commas = {key for key in used if key in with_commas and _proves(texts[key], ",")}
    if points_usual:  # among answers such as 1,234 one stray 1,5 proves nothing
        commas = {key for key in commas if _mostly_clear(table.columns[key].values)}
    if points_usual and not with_commas and request.decimal != ",":
        return table
    points = {key for key in used if _proves(texts[key], ".")}
    settled = dict(table.columns)
    for key, column in table.columns.items():
        own = (key in commas, key in points)
        comma, point = own if any(own) else (bool(commas), bool(points))
        mark = request.decimal or {(True, False): ",", (False, True): "."}.get((comma, point))
        trusted = mark == "." or (mark is None and points_usual and not commas)
        if key in with_commas or (not trusted and any(_marked(texts[key], "."))):
            origin = f'column "{key}" of {name}'
            settled[key] = Column.later(partial(_settled, column, mark, trusted, origin))
    return replace(table, columns=settled)


def _settled(column: Column, mark: str | None, trusted: bool, origin: str) -> Parts:
    return [_read(value, mark, trusted, origin) for value in column.values], column.codes


def _marked(values: Sequence[Value], mark: str) -> Iterator[str]:
    return (_tidy(text) for text in texts_in(values, mark, prose=False) if len(text) < _LONGEST)


def _tidy(text: str) -> str:
    return fold(text).replace("−", "-")


def _proves(values: Sequence[Value], mark: str) -> bool:
    return any(_WITH_MARK[mark].fullmatch(t) and not EITHER.fullmatch(t) for t in _marked(values, mark))


def _mostly_clear(values: Sequence[Value]) -> bool:
    ambiguous = [bool(EITHER.fullmatch(t)) for t in _marked(values, ",") if _WITH_MARK[","].fullmatch(t)]
    return sum(ambiguous) * 2 < len(ambiguous)


def _read(value: Value, mark: str | None, points_trusted: bool, origin: str) -> Value:
    if not isinstance(value, str) or len(value) >= _LONGEST:
        return value
    text = _tidy(value)
    if not (either := EITHER.fullmatch(text)) and not _WITH_MARK[","].fullmatch(text):
        return value
    if either and (mark == "." or (points_trusted and "." in text)):
        return value
    number = None if either and mark is None else read_number(re.sub("[. '’]", "", text).replace(",", "."))
    return Numeral(value, number, origin)
