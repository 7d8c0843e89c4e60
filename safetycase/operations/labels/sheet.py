"""Writes drawn rows as a sheet for a person to fill in, and reads the answers back.

Only the codes, the answers and the notes are read back, so nothing that a spreadsheet does to the texts matters.
"""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from safetycase.base.files import shown
from safetycase.base.problems import InputError, listed, shortened
from safetycase.base.text import printable
from safetycase.evidence.conversation import ConversationStep
from safetycase.operations.labels.blind import BlindRow
from safetycase.operations.labels.checking import OpenChecks, row_code
from safetycase.operations.labels.questions import UNSURE, Asked
from safetycase.records.labels import Label
from safetycase.tables.readers import read_results
from safetycase.tables.readers.interface import Request
from safetycase.tables.values import Value, as_text, as_truth, fold

SUFFIXES = (".csv", ".xlsx")
CODE, NOTE = "row code", "your note"
_CELL = 16_000  # characters. Excel holds 32,767 in a cell, and counts an emoji as two
_NOT_IN_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Filled:
    """The answers in a sheet, as `record_answers` takes them."""

    answers: dict[str, dict[str, Label]] = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)


def heading(asked: Asked) -> str:
    return f"your answer: {asked.column} ({asked.expected})"


def check_target(path: Path, checks: OpenChecks) -> None:
    """Raise `InputError` unless a sheet can be written here without losing someone's work."""
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f'"{path}" does not say which format to write', "end it with .xlsx or .csv")
    if path.is_dir() or not path.parent.is_dir():
        fault = "it is a folder" if path.is_dir() else "its folder does not exist"
        raise InputError(f"{shown(path)} cannot be written: {fault}", "check the path")
    if path.exists() and path.stat().st_size:
        with suppress(InputError):
            if read_sheet(path, checks).answers.keys() <= {row.key for row in checks.rows if row.answered}:
                return
        raise InputError(
            f"{shown(path)} exists, and may hold answers that are not recorded",
            "record them with --from, or give the new sheet another name",
        )


def sheet_bytes(checks: OpenChecks, suffix: str) -> bytes:
    """Return a sheet of the rows that still need an answer, as CSV or as an Excel workbook."""
    rows = [(row_code(checks.data, row.key), dict(_cells(row))) for row in checks.rows if not row.answered]
    names = list(dict.fromkeys(name for _, cells in rows for name in cells))
    blanks = [""] * (len(checks.asked) + 1)
    grid = [
        [CODE, *map(heading, checks.asked), NOTE, *names],
        *([code, *blanks, *(cells.get(name, "") for name in names)] for code, cells in rows),
    ]
    grid = [[_NOT_IN_XML.sub("\ufffd", printable(text)) for text in row] for row in grid]
    return _workbook(grid, checks.asked) if suffix == ".xlsx" else _csv(grid)


def _cells(row: BlindRow) -> Iterator[tuple[str, str]]:
    """Yield each text under its heading. A text that is too long for one cell goes on in the next."""
    passages = (
        f"[{_heading_of(step)}{each.label}]\n{each.text}"
        for stretch in row.conversation
        for step in stretch.steps
        for each in step.passages
    )
    for name, text in (*row.fields, ("the episode", "\n\n".join(passages))):
        for part, start in enumerate(range(0, len(text), _CELL), 1):
            yield name if part == 1 else f"{name} (part {part})", text[start : start + _CELL]


def _heading_of(step: ConversationStep) -> str:
    return (f"step {step.number}, " if step.number else "") + (f"{step.agent}, " if step.agent else "")


def _csv(grid: Sequence[Sequence[str]]) -> bytes:
    """The byte order mark tells Excel that the file is UTF-8."""
    stream = io.StringIO()
    header, *rows = grid
    csv.writer(stream).writerows(
        [map(_as_text, header), *([code, *map(_as_text, rest)] for code, *rest in rows)]
    )
    return stream.getvalue().encode("utf-8-sig")


def _as_text(text: str) -> str:
    """Put an apostrophe before anything that a spreadsheet could take for a formula, a number or a date.

    Where lists are separated by semicolons, Excel starts a cell after each one, and at each line.
    """
    converted = (
        re.match(r"[-+=@#\s]", text)
        or as_truth(text) is not None
        or re.fullmatch(r"(\w{3,9}\W)?[\W\d]*\d[\W\deEaApPmMT]*", text[:41])
    )
    return re.sub(r"([;\n])(?=[ \"]*(=|[-+@]\S*[(|]))", r"\1'", f"'{text}" if converted else text)


def _workbook(grid: Sequence[Sequence[str]], asked: Sequence[Asked]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Font
    from openpyxl.worksheet.datavalidation import DataValidation

    book = Workbook()
    sheet = book.worksheets[0]
    sheet.title, sheet.freeze_panes = "checks", "B2"
    wrapped = Alignment(wrap_text=True, vertical="top")
    for number, row in enumerate(grid, 1):
        for place, text in enumerate(row, 1):
            cell = sheet.cell(number, place, text or None)
            cell.alignment = wrapped
            if text:
                cell.data_type, cell.number_format = "s", "General" if len(text) > 255 else "@"
    for place, cell in enumerate(sheet[1]):
        cell.font = Font(bold=True)
        sheet.column_dimensions[cell.column_letter].width = 22 if place < len(asked) + 2 else 90
        if 0 < place <= len(asked) and (choices := asked[place - 1].choices):
            offered = ",".join((*choices, UNSURE))
            if len(offered) < 250 and all(re.fullmatch(r"\w[\w -]*", each) for each in choices):
                sheet.add_data_validation(menu := DataValidation(type="list", formula1=f'"{offered}"'))
                menu.add(f"{cell.column_letter}2:{cell.column_letter}{len(grid)}")
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def read_sheet(path: Path, checks: OpenChecks) -> Filled:
    """Return the answers in a sheet. Raises `InputError`, which names the row, unless every one is clear."""
    name, headings = shown(path), {fold(heading(each)): each for each in checks.asked}
    request = Request(frozenset({CODE, *headings}), frozenset({NOTE}), cell=_typed)
    table = read_results(path, request).table
    if missing := [each for each in (CODE, *headings) if each not in table.columns]:
        raise InputError(
            f"{name} is not a sheet of checks for this evidence: it has no column {listed(missing)}",
            "fill in the sheet that -o wrote, and leave its headings as they are",
        )
    keys, filled = {row_code(checks.data, row.key): row.key for row in checks.rows}, Filled()
    for number in range(table.size):
        code = fold(as_text(table.columns[CODE][number]) or "")
        cells = {asked: table.columns[each][number] for each, asked in headings.items()}
        given = {asked: cell for asked, cell in cells.items() if cell is not None}
        note = as_text(table.columns[NOTE][number]) if NOTE in table.columns else None
        if not (code or given):
            continue
        place = f"row {number + 1} under the headings of {name}" + (f" ({shortened(code)})" if code else "")
        if code not in keys:
            raise InputError(
                f"{place} is not one of the rows that were drawn" if code else f"{place} has no {CODE}",
                "restore its code. If the sheet is for other evidence, or the data have changed since, write a new one",
            )
        for asked, cell in given.items():
            try:
                label = asked.label(as_text(cell) if isinstance(cell, tuple) else cell)
            except InputError as error:
                raise InputError(f"{place}: {error}", error.problem.hint) from None
            if filled.answers.setdefault(keys[code], {}).setdefault(asked.column, label) != label:
                raise InputError(f"{place} repeats an earlier row with another answer", "keep one of the two")
        if note and given:
            filled.notes[keys[code]] = note
    return filled


def _typed(raw: object) -> Value:
    """Only an empty cell is blank. "N/A" is something that a person wrote, and must not pass for no answer."""
    return raw if isinstance(raw, int | float) or (isinstance(raw, str) and fold(raw)) else None
