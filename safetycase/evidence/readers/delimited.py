"""CSV and TSV, as programs write them and as Excel saves them."""

import csv
import re
from itertools import islice

from safetycase.evidence.readers import grid
from safetycase.evidence.readers.decimal_marks import with_decimals_settled
from safetycase.evidence.readers.interface import Request, Results, ResultsFile
from safetycase.source import limits
from safetycase.source.problems import InputError

_NOT_TEXT = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1", b"%PDF", b"SQLite format")


def accepts(file: ResultsFile) -> bool:
    return not file.head.startswith(_NOT_TEXT)


def read(file: ResultsFile, request: Request) -> Results:
    if file.head.startswith(b"version https://git-lfs"):
        raise InputError(f"{file.name} is a Git LFS pointer, not the results", 'fetch it with "git lfs pull"')
    if request.rows or request.explode:
        raise InputError(f"{file.name} is a table, with no lists in it", 'remove "rows" and "explode"')
    csv.field_size_limit(limits.CELL_CHARACTERS)
    with file.text() as stream:
        delimiter = _delimiter(stream.read(262144).split("\n"), request)
        stream.seek(0)
        lines = iter(lambda: stream.readline(4 * limits.CELL_CHARACTERS), "")
        rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            table = grid.table_of(rows, request, file.name)
        except csv.Error as error:
            raise _refusal(str(error), f"line {rows.line_num} of {file.name}") from None
    return Results(with_decimals_settled(table, delimiter, request.decimal, file.name))


def _delimiter(lines: list[str], request: Request) -> str:
    if stated := re.fullmatch(r'"?sep=(.)"?\s*', lines[0], re.IGNORECASE):
        return stated[1] if stated[1] in ",;\t|:" else ","

    def rank(delimiter: str) -> tuple[int, int]:
        top = list(islice(csv.reader(lines, delimiter=delimiter, skipinitialspace=True), grid.HEADER_WITHIN))
        return grid.header_rank(top[grid.find_header(top, request)], request)

    best = max(",;\t|", key=rank)
    # One column of decimal commas: nothing separates the cells, and the commas must not.
    body = [line.strip() for line in lines[1:-1] if line.strip()]
    if rank(best)[1] == 1 and body and all(re.fullmatch(r"-?\d+(,\d+)?%?", line) for line in body):
        return ";"
    return best


def _refusal(cause: str, place: str) -> InputError:
    if "field limit" in cause:
        return InputError(f"{place} has a cell over {limits.CELL_CHARACTERS:,} characters", "shorten it")
    if "end of data" in cause:
        return InputError(
            f"{place} ends inside a quoted cell", "the file was cut short, or a quote is not closed"
        )
    return InputError(f"{place} has a stray quote", 'inside a quoted cell, write " as ""')
