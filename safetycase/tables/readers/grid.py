"""Builds a table from rows of cells as a spreadsheet holds them: perhaps under a title, with gaps."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from operator import itemgetter
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from safetycase.base.numbers import read_number
from safetycase.base.problems import InputError, counted, listed, shortened
from safetycase.tables.packed import Cells, concatenated
from safetycase.tables.percentages import check_one_scale
from safetycase.tables.readers import header
from safetycase.tables.readers.decimal_marks import with_decimals_settled
from safetycase.tables.readers.header import Row
from safetycase.tables.readers.interface import Request, Results, check_row_count
from safetycase.tables.table import StoredColumn, Table
from safetycase.tables.values import fold

if TYPE_CHECKING:
    from polars import DataFrame

Batch: TypeAlias = "list[Row] | DataFrame"
_BATCH = 1_000
_TOTALS = ("total", "totals", "subtotal", "grand total", "gesamt", "summe", "zwischensumme")
_SUMMARY = re.compile(rf"({'|'.join(_TOTALS)}|sum|average|avg|mean|median|overall|all( \w+)?)\s*:?")
_UNIT = re.compile(r"[(\[].*[)\]]|%|units?|-")


class Body(NamedTuple):
    """The samples under a header."""

    size: int
    columns: list[StoredColumn]
    gaps: int  # blank rows among the samples
    skipped: tuple[int, ...]  # for each row that is no sample, the number of samples above it


def read(
    top: list[Row], body_under: Callable[[int, Row], Body], request: Request, name: str, *, points_usual: bool
) -> Results:
    """Find the header among the `top` rows. `body_under` is given the number of rows to skip, and the header."""
    if not any(map(header.trimmed, top)):
        raise InputError(f"{name} has nothing in its first {header.WITHIN} rows", "export the results again")
    start = header.find(top, request)
    names = header.trimmed(top[start])
    header.check_above(top[:start], names, request, name)
    numbered = _numbered(names)
    places = _places(names, numbered, request, name)
    body = body_under(start + 1, names)
    columns = {key: body.columns[place].read_by(request.cell) for key, place in places.items()}
    asked = set(places.values())
    # A second column with the name of one that was asked for goes by its place.
    keys = (key if key not in places else f"column {n}" for n, key in enumerate(map(fold, numbered), 1))
    others = {
        key: body.columns[n]
        for n, key in enumerate(keys)
        if request.others and n not in asked and numbered[n]
    }
    table = Table(body.size, columns, tuple(filter(None, numbered)), others, {"": body.skipped})
    for key in request.columns & table.columns.keys():
        check_one_scale(table.columns[key].values, f'column "{key}" of {name}', may_be_text=True)
    table = with_decimals_settled(table, request, name, points_usual=points_usual)
    gaps = f"{counted(body.gaps, 'blank row')} among the samples of {name} did not count."
    return Results(table, notes=(gaps,) if body.gaps else ())


def batched(rows: Iterator[Row]) -> Iterator[list[Row]]:
    return iter(lambda: list(islice(rows, _BATCH)), [])


def body_of(batches: Iterable[Batch], skip: int, names: Row, name: str, *, ragged: bool = False) -> Body:
    """Collect the samples below the first `skip` rows. `ragged` is for a worksheet, whose rows end at their last value."""
    samples, width = _Samples(skip, names, name, ragged), len(names)
    parts: list[Callable[[int], Cells]] = []  # each gives its cells of the column at a place

    def add(rows: list[Row]) -> None:
        cells = concatenated([[text for row in samples.among(rows) for text in row[:width]]])
        parts.append(lambda n: cells[n::width] if isinstance(cells, list) else cells.gather_every(width, n))

    for batch in batches:
        if isinstance(batch, list):
            add(batch)
        elif samples.accept(batch):
            parts.append(batch.to_series)
        else:
            for rows in batched(map(list, batch.iter_rows())):
                add(rows)
    samples.check_ends()

    def column(place: int) -> Cells:
        return concatenated([part(place) for part in parts])

    columns = [StoredColumn(partial(column, n)) for n in range(width)]
    return Body(samples.size, columns, samples.gaps, tuple(samples.skipped))


def _numbered(names: Row) -> Row:
    """Columns that share a name are NAME_1, NAME_2 and so on, unless the file has such a name itself."""
    totals, seen = Counter(map(fold, names)), Counter[str]()
    numbered = []
    for text in map(str.strip, names):
        seen[fold(text)] += 1
        own = f"{text}_{seen[fold(text)]}"
        numbered.append(own if text and totals[fold(text)] > 1 and fold(own) not in totals else text)
    return numbered


def _places(names: Row, numbered: Row, request: Request, name: str) -> dict[str, int]:
    places: dict[str, int] = {}
    for place, (column, own) in enumerate(zip(map(fold, names), numbered, strict=True)):
        if column in places and column in request.columns:
            choices = listed(each for text, each in zip(names, numbered, strict=True) if fold(text) == column)
            hint = (
                "rename or remove one"
                if fold(own) == column
                else f"say which is meant, from the left: {choices}"
            )
            raise InputError(f'{name} has two columns named "{shortened(column)}"', hint)
        for key in filter(request.wants, filter(None, (column, fold(own)))):
            places.setdefault(key, place)
    return places


class _Samples:
    """Tells samples from the other rows that people put in a table."""

    def __init__(self, skip: int, names: Row, name: str, ragged: bool) -> None:
        self.names, self.name, self.ragged = [*map(fold, names)], name, ragged
        self.size = self.gaps = self._blanks = 0
        self.skipped = [0] * skip
        self._first: list[Row] = []
        self._last: Batch = []
        # A batch with none of these in its first or last column is all samples, and is not read row by row.
        totals = (total + end for total in _TOTALS for end in ("", ":"))
        words = chain(names, map(str.strip, names), totals)
        self._signs = {form for w in words for form in (w, w.lower(), w.upper(), w.title(), w.capitalize())}

    def among(self, batch: list[Row]) -> list[Row]:
        if self._blanks or not self._is_plain(batch):
            batch = list(self._sifted(batch))
        self.size += len(batch)
        check_row_count(self.size, self.name)
        self._first = self._first or batch
        self._last = batch if batch else self._last
        return batch

    def accept(self, frame: "DataFrame") -> bool:
        """Count the frame's rows and return true if they are plainly all samples."""
        first, last, signs = frame.to_series(0), frame.to_series(-1), list(self._signs)
        odd = frame.filter(first.is_in(signs) | last.is_in(signs) | ~first.str.contains("[!-~]"))
        if self._blanks or any(
            not "".join(row).strip() or self._signs.intersection(row) - {""} for row in odd.iter_rows()
        ):
            return False
        self.size += len(frame)
        check_row_count(self.size, self.name)
        self._first = self._first or [*map(list, frame.head(_BATCH).rows())]
        self._last = frame.tail(_BATCH)
        return True

    def _is_plain(self, batch: list[Row]) -> bool:
        if set(map(len, batch)) != {len(self.names)}:
            return False
        firsts = set(map(itemgetter(0), batch))
        return (
            all(map(str.strip, firsts))
            and self._signs.isdisjoint(firsts)
            and self._signs.isdisjoint(map(itemgetter(-1), batch))
        )

    def _sifted(self, batch: list[Row]) -> Iterator[Row]:
        width, number = len(self.names), self.size
        example = self._first[0] if self._first else None
        for row in batch:
            if self.ragged:
                row = row[:width] + [""] * (width - len(row)) if any(row[:width]) else []
            # In a file of one column, "" is how programs write a sample with no result.
            if not "".join(row).strip() and (width > 1 or len(row) != 1):
                self._blanks += 1
                self.skipped.append(number)
                continue
            if self._blanks and width == 1:
                raise InputError(
                    f"{self.name} has one column and a blank row, which may be a missing result or only a gap",
                    "remove the row, or write NaN in it",
                )
            self.gaps, self._blanks = self.gaps + (self._blanks if number else 0), 0
            in_file = number + len(self.skipped) + 1
            if not self._signs.isdisjoint(row) and self._is_header(row, example, in_file):
                self.skipped.append(number)
                continue
            number += 1
            example = example or row
            yield row if len(row) == width else self._fitted(row, in_file)

    def _is_header(self, row: Row, example: Row | None, number: int) -> bool:
        """Whether this is the header again, as where files were joined end to end."""
        cells = [*map(fold, header.trimmed(row))]
        if (label := next(filter(None, cells), "")).rstrip(": ") in _TOTALS and len(self.names) > 1:
            raise InputError(
                f'row {number} of {self.name} looks like a summary ("{label}"), not a sample',
                "remove that row",
            )
        if cells == self.names:
            if example and header.has_values(example):
                return True
            raise InputError(
                f"row {number} of {self.name} is the same as the header, and may be a sample or a repeat",
                "remove it if it is a repeat; otherwise rename the columns",
            )
        shared = len((set(cells) - {""}).intersection(self.names))
        if shared > 1 and shared * 2 > len(cells) and not header.has_values(row):
            raise InputError(
                f"row {number} of {self.name} is a second header, with other columns or another order",
                'put each table in its own file, and name them all under "results"',
            )
        return False

    def _fitted(self, row: Row, number: int) -> Row:
        width = len(self.names)
        if len(row) < width:
            raise InputError(
                f"row {number} of {self.name} has {len(row)} of {width} cells: {shortened(', '.join(row), 40)}",
                "if it is the last row, the file was cut short; a note below the table must be removed",
            )
        if "".join(row[width:]).strip():
            raise InputError(
                f"row {number} of {self.name} has more cells than the header has names",
                "put a value that holds the separator, such as 0,5, in double quotes",
            )
        return row

    def check_ends(self) -> None:
        """Rows that people add around the data would pass for samples."""
        if self.size < 2:
            return
        ending = self._last if isinstance(self._last, list) else [*map(list, self._last.rows())]
        first, last = self._first[0], ending[-1]
        labels = ((p, text) for p, text in enumerate(map(fold, last)) if text and read_number(text) is None)
        place, label = next(labels, (0, ""))
        others = (row for row in chain(self._first, ending) if row is not last and place < len(row))
        if _SUMMARY.fullmatch(label) and not any(fold(row[place]) == label for row in others):
            raise InputError(
                f'the last row of {self.name} looks like a summary ("{label}"), not a sample',
                "remove that row",
            )
        if _is_units(first) and not _is_units(last):
            raise InputError(
                f"the first row of {self.name} looks like units, not a sample", "remove that row"
            )


def _is_units(row: Row) -> bool:
    cells = [text for text in map(fold, row) if text]
    return bool(cells) and all(map(_UNIT.fullmatch, cells))
