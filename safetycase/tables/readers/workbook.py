"""Excel workbooks: one sheet, read as a table."""

import datetime as dt
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from functools import partial
from itertools import islice
from typing import Any

from safetycase.base import limits
from safetycase.base.library_settings import warnings_ignored
from safetycase.base.problems import InputError, listed, shortened, suggest
from safetycase.tables.readers import archive, grid, header
from safetycase.tables.readers.decimal_marks import EITHER
from safetycase.tables.readers.header import Row
from safetycase.tables.readers.interface import Request, Results, ResultsFile, RowsElsewhereError
from safetycase.tables.values import as_text, fold

_SHEET_ROWS = 2**20  # Excel's own limit


def accepts(file: ResultsFile) -> bool:
    return archive.is_zip(file)


def read(file: ResultsFile, request: Request) -> Results:
    if request.explode:
        raise InputError(f"{file.name} is a workbook, with no lists in it", 'remove "explode"')
    _check_parts(file)
    import openpyxl

    with file.open() as stream, warnings_ignored():  # about styles and extensions, which play no part
        try:
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
            sheet, others = _sheet(book.worksheets, request, file.name)
            name = f'sheet "{shortened(sheet.title)}" of {file.name}'
            top = list(islice(_rows(sheet), header.WITHIN))
            results = grid.read(top, partial(_body, file, sheet, name), request, name, points_usual=True)
        except InputError:
            raise
        except Exception as error:  # openpyxl lets a damaged part raise whatever it happens to
            message = f"{file.name} is a damaged workbook ({shortened(str(error), 80)})"
            raise InputError(message, "open it in Excel and save it again") from None
    passed_over = f"Only {name} was read, not {listed(others)}."
    return replace(results, notes=(*results.notes, passed_over)) if others else results


def _body(file: ResultsFile, sheet: Any, name: str, skip: int, names: Row) -> grid.Body:
    batches = grid.batched(islice(_rows(sheet), skip, None))
    return file.once((sheet.title, skip), lambda: grid.Body(batches, skip, names, name, ragged=True))


def _check_parts(file: ResultsFile) -> None:
    with archive.opened(file) as zipped:
        if not any(name.startswith("xl/") and name.endswith("workbook.xml") for name in zipped.members):
            raise InputError(
                f"{file.name} is a zip, but neither an Inspect log nor an .xlsx workbook",
                "save a spreadsheet as .xlsx or CSV; unpack any other zip",
            )
        if zipped.unpacked > limits.UNPACKED_BYTES:
            message = f"{file.name} unpacks past the limit of {limits.UNPACKED_BYTES // limits.MIB} MiB"
            raise InputError(message, "save the sheet as CSV")
        for name in (name for name in zipped.members if name.endswith((".xml", ".rels"))):
            for chunk in zipped.chunks(name):
                if b"<!ENTITY" in chunk.replace(b"\0", b""):
                    raise InputError(
                        f"{file.name} declares XML entities, which are not read", "save it again"
                    )


def _sheet(sheets: list[Any], request: Request, name: str) -> tuple[Any, list[str]]:
    """The sheet to read, and the titles of the others that hold something."""
    for sheet in sheets:
        sheet.reset_dimensions()  # some programs declare too small a range, and rows past it would be lost
    filled = [sheet for sheet in sheets if any(map(header.trimmed, _rows(sheet)))]
    if not filled:
        raise InputError(f"{name} is empty", "if it holds only formulas, open it in Excel and save it")
    if request.rows:
        chosen = [sheet for sheet in filled if fold(sheet.title) == fold(request.rows)]
        if not chosen:
            hint = suggest(request.rows, (sheet.title for sheet in filled), "its sheets")
            raise InputError(f'{name} has no sheet "{request.rows}" with rows in it', hint)
    else:
        chosen = [sheet for sheet in filled if _may_hold_samples(sheet, request)] or filled
    if len(chosen) > 1:  # to pick one would drop the samples on the others
        titles = [sheet.title for sheet in chosen]
        hint = f'add "rows:" with one of {listed(titles)}'
        raise RowsElsewhereError(f"{name} has several sheets that could hold the results", hint, titles)
    return chosen[0], [sheet.title for sheet in filled if sheet is not chosen[0]]


def _may_hold_samples(sheet: Any, request: Request) -> bool:
    ranks = [header.rank(row, request) for row in islice(_rows(sheet), header.WITHIN)]
    return any(wanted if request.columns else filled > 1 for wanted, filled in ranks)


def _rows(sheet: Any) -> Iterator[Row]:
    rows = sheet.iter_rows()
    yield from ([*map(_text, row)] for row in islice(rows, _SHEET_ROWS))
    if next(rows, None) is not None:
        raise ValueError(f"a sheet has over {_SHEET_ROWS:,} rows")


def _text(cell: Any) -> str:
    """A cell as a table of text would have it, but with every digit."""
    value = cell.value
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, dt.datetime):
        return value.isoformat().removesuffix("T00:00:00")
    if not isinstance(value, int | float):
        return str(value)
    percent = not isinstance(value, bool) and "%" in cell.number_format
    if percent and not any(literal in cell.number_format for literal in ('"%', '%"', "\\%")):
        digits, sign = f"{Decimal(repr(value)).scaleb(2):f}", "%"
    else:
        digits, sign = as_text(value) or "", ""
    # A real number has no ambiguous decimal mark.
    return digits + ("0" if EITHER.fullmatch(digits) else "") + sign
