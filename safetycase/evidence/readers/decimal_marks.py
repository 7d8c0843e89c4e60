"""Decides whether 1,234 and 1.234 are about one or about a thousand, or that the file does not say."""

import re
from collections.abc import Iterable

from safetycase.measures.table import Column, Table
from safetycase.measures.values import Numeral, Value, fold, read_number

_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}\s?%?")
_WITH_MARK = {
    ",": re.compile(r"[+-]?(\d*,\d+|\d{1,3}([. '’]\d{3})+,\d+|\d{1,3}(\.\d{3}){2,})(e[+-]?\d+)?\s?%?"),
    ".": re.compile(r"[+-]?(\d*\.\d+|\d{1,3}([, '’]\d{3})+\.\d+|\d{1,3}(,\d{3}){2,})(e[+-]?\d+)?\s?%?"),
}


def with_decimals_settled(table: Table, delimiter: str, stated: str | None, name: str) -> Table:
    # Commas between cells go with decimal points, so only a comma in a cell can raise a doubt there.
    doubtful = ",." if delimiter == ";" or stated == "," else ","
    columns = {
        key: column
        for key, column in table.columns.items()
        if any(mark in text for text in column.values if isinstance(text, str) for mark in doubtful)
    }
    shown = {key: _marks(column.values) for key, column in columns.items()}
    in_file = set().union(*shown.values())
    settled = dict(table.columns)
    for key, column in columns.items():
        marks = {stated} if stated else shown[key] or in_file or ({"."} if delimiter == "," else set())
        mark = next(iter(marks)) if len(marks) == 1 else None
        settled[key] = Column(
            [_read(v, mark, f'column "{key}" of {name}') for v in column.values], column.codes
        )
    return Table(table.size, settled, table.names)


def _marks(values: Iterable[Value]) -> set[str]:
    """The decimal marks that these cells prove."""
    texts = [fold(value) for value in values if isinstance(value, str) and len(value) < 40]
    clear = [text for text in texts if not _EITHER.fullmatch(text)]
    return {mark for mark, form in _WITH_MARK.items() if any(map(form.fullmatch, clear))}


def _read(value: Value, mark: str | None, origin: str) -> Value:
    if not isinstance(value, str) or len(value) >= 40:
        return value
    text = fold(value)
    if not (either := _EITHER.fullmatch(text)) and not _WITH_MARK[","].fullmatch(text):
        return value
    if either and mark == ".":
        return value
    numeral = Numeral(value)
    numeral.origin = origin
    numeral.number = (
        None if either and mark is None else read_number(re.sub("[. '’]", "", text).replace(",", "."))
    )
    return numeral
