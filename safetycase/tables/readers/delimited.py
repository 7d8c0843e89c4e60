"""CSV and TSV, as programs write them and as Excel saves them."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import TYPE_CHECKING, TextIO

from safetycase.base import limits
from safetycase.base.library_settings import borrowed
from safetycase.base.problems import InputError
from safetycase.tables.readers import grid, header
from safetycase.tables.readers.header import Row
from safetycase.tables.readers.interface import Request, Results, ResultsFile

if TYPE_CHECKING:
    from polars import DataFrame

COLUMNS = 100_000
_BLOCK, _LARGE_BLOCK = 2**16, 2**23  # characters
_WIDEST = 300  # columns, past which checking a block costs more than polars saves
_NOT_TEXT = re.compile(rb"PK\x03\x04|\xd0\xcf\x11\xe0|PAR1|%PDF|SQLite format|ARROW1|\x28\xb5\x2f\xfd")


def accepts(file: ResultsFile) -> bool:
    return not _NOT_TEXT.match(file.head)


def read(file: ResultsFile, request: Request) -> Results:
    request.check_flat(f"{file.name} is a table")
    file.once("lines", lambda: file.check_line_count(quoted=True))
    with file.text() as stream, _long_cells():
        delimiter = _delimiter(stream.read(4 * _BLOCK).split("\n"), request)
        top = list(islice(_Text(stream, delimiter, file.name).rows(), header.WITHIN))

    def parsed(skip: int, names: Row) -> grid.Body:
        with file.text() as stream, _long_cells():
            batches = _Text(stream, delimiter, file.name).batches(skip, len(names))
            return grid.Body(batches, skip, names, file.name)

    def body_under(skip: int, names: Row) -> grid.Body:
        return file.once((delimiter, skip), lambda: parsed(skip, names))

    return grid.read(top, body_under, request, file.name, points_usual=delimiter == ",")


@contextmanager
def _long_cells() -> Iterator[None]:
    with borrowed:
        usual = csv.field_size_limit(limits.CELL_CHARACTERS)
        try:
            yield
        finally:
            csv.field_size_limit(usual)


class _Text:
    """Parses a block of lines with polars if it is strictly regular, and otherwise with the `csv` module.

    polars fills out short rows and passes over stray quotes without a word, so it is given no such block.
    """

    def __init__(self, stream: TextIO, delimiter: str, name: str) -> None:
        stream.seek(0)
        self._stream, self._delimiter, self._name = stream, delimiter, name
        self._characters = 0  # that have been read
        self._has_line_breaks = False  # inside cells, so that a block must be made to end outside quotes

    def rows(self) -> Iterator[Row]:
        while block := self._block(_BLOCK):
            yield from self._rows(block)

    def batches(self, skip: int, width: int) -> Iterator[grid.Batch]:
        while block := self._block(_BLOCK if skip else _LARGE_BLOCK):
            if not skip and (frame := self._frame(block, width)) is not None:
                yield frame
            else:
                rows = self._rows(block)
                skip -= len(list(islice(rows, skip)))
                yield from grid.batched(rows)

    def _block(self, size: int) -> str:
        """Return whole lines, so that no line is parsed before it is known to be within the limits."""
        start, rest = self._stream.read(size), self._stream.readline(limits.CELL_CHARACTERS)
        if len(rest) == limits.CELL_CHARACTERS:
            raise InputError(
                f"{self._name} has a line over {limits.CELL_CHARACTERS:,} characters", "shorten it"
            )
        if rest.count(self._delimiter) > COLUMNS and '"' not in rest:
            raise InputError(f"{self._name} has over {COLUMNS:,} columns", "write one sample a row")
        lines, quotes = [start, rest], (start + rest).count('"') if self._has_line_breaks else 0
        while quotes % 2 and len(lines) < _BLOCK and (line := self._stream.readline(_BLOCK)):
            lines.append(
                line if line.endswith("\n") else line + self._stream.readline(limits.CELL_CHARACTERS)
            )
            quotes += lines[-1].count('"')
        self._characters += sum(map(len, lines))
        return "".join(lines)

    def _rows(self, block: str) -> Iterator[Row]:
        """Yield the block's rows, and those of later blocks until a row and a block end together."""
        start, fed = self._characters - len(block), 0

        def lines() -> Iterator[str]:
            nonlocal fed
            for text in chain([block], iter(lambda: self._block(_BLOCK), "")):
                found = io.StringIO(text).readlines()
                fed += len(found)
                yield from found
                self._has_line_breaks = True  # or else the reader would not ask for more

        reader = csv.reader(lines(), delimiter=self._delimiter, skipinitialspace=True, strict=True)
        try:
            for row in _unswallowed(reader, self._name) if self._delimiter == "\t" else reader:
                yield row
                if reader.line_num == fed:
                    return
        except csv.Error as error:
            self._stream.seek(0)
            earlier = (self._stream.read(min(_BLOCK, start - done)) for done in range(0, start, _BLOCK))
            line = sum(text.count("\n") for text in earlier) + reader.line_num
            raise _refusal(str(error), f"line {line} of {self._name}") from None

    def _frame(self, block: str, width: int) -> "DataFrame | None":
        if not (1 < width <= _WIDEST and _BLOCK < len(block) < limits.CELL_CHARACTERS):
            return None
        import polars as pl

        mark = f"[{self._delimiter}]"
        quoted = r'[^"\n]' if self._delimiter == "\t" else '[^"]'  # see `_unswallowed`
        cell = rf'(?:"(?:{quoted}|"")*"|[^ "\n{mark}][^"\n{mark}]*)?'
        if not pl.Series([block]).str.contains(rf"\A(?:(?:{cell}{mark}){{{width - 1}}}{cell}\n)*\z").item():
            return None
        # The first line is there so that polars cannot take the block's start for that of a compressed file.
        data = (self._delimiter.join(map(str, range(width))) + "\n" + block).encode()
        return pl.read_csv(data, separator=self._delimiter, infer_schema=False, empty_string_is_null=False)


def _unswallowed(rows: Iterator[Row], name: str) -> Iterator[Row]:
    """Many programs write TSV with no quoting. Then two stray quotes make one cell of all the rows between."""
    for row in rows:
        if len(row) > 1 and "\n" in "".join(row) and (swallowed := _rows_inside(row)):
            raise InputError(
                f"a quoted cell of {name} seems to hold {swallowed} more rows of the table",
                'a cell starts with a stray "; export the file with quoting, or as JSON Lines',
            )
        yield row


def _rows_inside(row: Row) -> int:
    for place, text in enumerate(row):
        tabs = [line.count("\t") for line in text.split("\n")]
        if tabs == [len(row) - 1 - place, *[len(row) - 1] * (len(tabs) - 2), place]:
            return len(tabs) - 1
    return 0


def _delimiter(lines: list[str], request: Request) -> str:
    if stated := re.fullmatch(r'"?sep=(.)"?\s*', lines[0], re.IGNORECASE):
        return stated[1] if stated[1] in ",;\t|:" else ","

    def rank(delimiter: str) -> tuple[int, int]:
        top = list(islice(csv.reader(lines, delimiter=delimiter, skipinitialspace=True), header.WITHIN))
        return header.rank(top[header.find(top, request)], request)

    best = max(",;\t|", key=rank)
    # One column of decimal commas: nothing separates the cells, and the commas must not.
    body = [line.strip() for line in lines[1:-1] if line.strip()]
    if rank(best)[1] == 1 and "," not in lines[0] and all(re.fullmatch(r"-?\d+(,\d+)?%?", t) for t in body):
        return ";" if any("," in line for line in body) else best
    return best


def _refusal(cause: str, place: str) -> InputError:
    if "field limit" in cause:
        return InputError(f"{place} has a cell over {limits.CELL_CHARACTERS:,} characters", "shorten it")
    if "end of data" in cause:
        return InputError(
            f"{place} ends inside a quoted cell", "the file was cut short, or a quote is not closed"
        )
    return InputError(f"{place} has a stray quote", 'inside a quoted cell, write " as ""')
