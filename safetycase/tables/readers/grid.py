"""Builds a table from rows of cells as a spreadsheet holds them: perhaps under a title, with gaps."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, TypeAlias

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


def read(
    top: list[Row],
    body_under: Callable[[int, Row], "Body"],
    request: Request,
    name: str,
    *,
    points_usual: bool,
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
    table = Table(body.size, columns, tuple(filter(None, numbered)), others, {"": tuple(body.skipped)})
    for key in request.columns & table.columns.keys():
        check_one_scale(table.columns[key].values, f'column "{key}" of {name}', may_be_text=True)
    table = with_decimals_settled(table, request, name, points_usual=points_usual)
    gaps = f"{counted(body.gaps, 'blank row')} among the samples of {name} did not count."
    return Results(table, notes=(gaps,) if body.gaps else ())


def batched(rows: Iterator[Row]) -> Iterator[list[Row]]:
    return iter(lambda: list(islice(rows, _BATCH)), [])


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


class Body:
    """The samples below the first `skip` rows, told from the other rows that people put in a table.

    `ragged` is for a worksheet, whose rows end at their last value.
    """

    def __init__(
        self, batches: Iterable[Batch], skip: int, names: Row, name: str, ragged: bool = False
    ) -> None:
        self.names, self.name, self.ragged = [*map(fold, names)], name, ragged
        self.size = self._blanks = 0
        self.gaps = 0  # blank rows among the samples
        self.skipped = [0] * skip  # for each row that is no sample, the number of samples above it
        self._parts: list[Callable[[int], Cells]] = []  # each gives its cells of the column at a place
        self._first: list[Row] = []
        self._last: Batch = []
        # A batch with none of these in its first or last column is all samples, and is not read row by row.
        totals = (total + end for total in _TOTALS for end in ("", ":"))
        words = chain(names, map(str.strip, names), totals)
        self._signs = {form for w in words for form in (w, w.lower(), w.upper(), w.title(), w.capitalize())}
        for batch in batches:
            self._add(batch)
        self._check_ends()
        self._first, self._last = [], []
        self.columns = [StoredColumn(partial(self._column, n)) for n in range(len(names))]

    def _add(self, batch: Batch) -> None:
        plain, width = not self._blanks and self._is_plain(batch), len(self.names)
        if isinstance(batch, list):
            batch = batch if plain else list(self._sifted(batch))
            cells = concatenated([list(chain.from_iterable(batch))])
            self._parts.append(
                lambda n: cells[n::width] if isinstance(cells, list) else cells.gather_every(width, n)
            )
        elif plain:
            self._parts.append(batch.to_series)
        else:
            for rows in batched(map(list, batch.iter_rows())):
                self._add(rows)
            return
        self.size += len(batch)
        check_row_count(self.size, self.name)
        self._first = self._first or _rows(batch[:_BATCH])
        self._last = batch if len(batch) else self._last

    def _column(self, place: int) -> Cells:
        return concatenated([part(place) for part in self._parts])

    def _is_plain(self, batch: Batch) -> bool:
        """Return whether the batch is plainly all samples."""
        width, signs = len(self.names), self._signs
        if isinstance(batch, list):
            return all(
                len(row) == width and row[0].strip() and row[0] not in signs and row[-1] not in signs
                for row in batch
            )
        first, last = batch.to_series(0), batch.to_series(-1)
        odd = batch.filter(first.is_in(list(signs)) | last.is_in(list(signs)) | ~first.str.contains("[!-~]"))
        return all("".join(row).strip() and signs.intersection(row) <= {""} for row in odd.iter_rows())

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
        return row[:width]

    def _check_ends(self) -> None:
        """Rows that people add around the data would pass for samples."""
        if self.size < 2:
            return
        ending = _rows(self._last[-_BATCH:])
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


def _rows(batch: Batch) -> list[Row]:
    return batch if isinstance(batch, list) else [*map(list, batch.rows())]


def _is_units(row: Row) -> bool:
    cells = [text for text in map(fold, row) if text]
    return bool(cells) and all(map(_UNIT.fullmatch, cells))
