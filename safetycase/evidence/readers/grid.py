"""Builds a table from rows of cells as a spreadsheet holds them: perhaps under a title, with gaps."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from operator import itemgetter

from safetycase.evidence.readers.interface import Request
from safetycase.measures.table import ColumnBuilder, Table
from safetycase.measures.values import fold, read_number
from safetycase.source import limits
from safetycase.source.problems import InputError, shortened

HEADER_WITHIN = 50  # rows
_BATCH = 2_000
_SUMMARY = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt|average|mean|overall)\s*:?")
_UNIT = re.compile(r"[(\[].*[)\]]|%|units?|-")

Row = list[str]


def header_rank(row: Row, request: Request) -> tuple[int, int]:
    """How much a row looks like the header: the wanted names in it, then its filled cells."""
    names = {fold(text) for text in row} - {""}
    return len(names & request.columns), len(names)


def find_header(top: Sequence[Row], request: Request) -> int:
    ranks = [header_rank(row, request) for row in top]
    if most := max(wanted for wanted, _ in ranks):
        # A title may repeat the name of a column; a row of data may too, but it comes after a full header.
        named = [index for index, (wanted, _) in enumerate(ranks) if wanted == most]
        return named[0] if ranks[named[0]][1] > 2 else max(named, key=lambda index: (ranks[index][1], -index))
    widest = max(filled for _, filled in ranks)
    return next(index for index, (_, filled) in enumerate(ranks) if filled * 2 > widest or not widest)


def table_of(rows: Iterator[Row], request: Request, name: str) -> Table:
    top = list(islice(rows, HEADER_WITHIN))
    start = find_header(top, request)
    header = top[start]
    while header and not header[-1].strip():
        header = header[:-1]
    places = _places(header, request, name)
    builders = {column: ColumnBuilder() for column in places}
    body, size, gap = chain(top[start + 1 :], rows), 0, False
    first: Row = []
    last: Row = []
    while batch := list(islice(body, _BATCH)):
        filled = [row for row in batch if "".join(row).strip() and row != top[start]]
        if len(header) == 1:
            gap = _check_single_column(batch, gap, name)
        if set(map(len, filled)) - {len(header)}:
            filled = [_fitted(row, len(header), size + number, name) for number, row in enumerate(filled, 1)]
        for column, place in places.items():
            builders[column].extend(map(itemgetter(place), filled))
        if filled:
            size, first, last = size + len(filled), first or filled[0], filled[-1]
        if size > limits.ROWS:
            raise InputError(f"{name} has over {limits.ROWS:,} rows", "sum them into a table of counts")
    _check_ends(first, last, size, name)
    names = tuple(text.strip() for text in header if text.strip())
    return Table(size, {column: builder.column() for column, builder in builders.items()}, names)


def _places(header: Row, request: Request, name: str) -> dict[str, int]:
    places: dict[str, int] = {}
    for place, column in enumerate(map(fold, header)):
        if column in places and column in request.columns:
            raise InputError(f'{name} has two columns named "{shortened(column)}"', "rename or remove one")
        if column and request.wants(column):
            places.setdefault(column, place)
    return places


def _fitted(row: Row, width: int, number: int, name: str) -> Row:
    if len(row) < width:
        raise InputError(
            f"row {number} of {name} has {len(row)} of {width} cells: {shortened(', '.join(row), 40)}",
            "if it is the last row, the file was cut short; a note below the table must be removed",
        )
    if "".join(row[width:]).strip():
        raise InputError(
            f"row {number} of {name} has more cells than the header has names",
            "put a value that holds the separator, such as 0,5, in double quotes",
        )
    return row


def _check_single_column(batch: list[Row], gap: bool, name: str) -> bool:
    """With one column, a blank line could be a sample with no result. Returns whether the batch ends in one."""
    for row in batch:
        blank = not "".join(row).strip()
        if gap and not blank:
            raise InputError(
                f"{name} has one column and a blank row, which may be a missing result or only a gap",
                "remove the row, or write NaN in it",
            )
        gap = blank
    return gap


def _check_ends(first: Row, last: Row, size: int, name: str) -> None:
    """Rows that people add around the data would pass for samples."""
    label = next((text for text in map(fold, last) if text and read_number(text) is None), "")
    if size > 1 and _SUMMARY.fullmatch(label) and label not in map(fold, first):
        raise InputError(
            f'the last row of {name} looks like a summary ("{label}"), not a sample', "remove that row"
        )
    cells = [text for text in map(fold, first) if text]
    if (
        size > 1
        and cells
        and all(map(_UNIT.fullmatch, cells))
        and not all(map(_UNIT.fullmatch, map(fold, last)))
    ):
        raise InputError(f"the first row of {name} looks like units, not a sample", "remove that row")
