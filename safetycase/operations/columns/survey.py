"""Describes the columns of results files, for someone who has yet to write their evidence node."""

import datetime as dt
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from safetycase.base.numbers import read_number
from safetycase.base.problems import InputError
from safetycase.evidence.cache import Cache
from safetycase.evidence.clues import some_of
from safetycase.tables.names import CAUSE_COLUMN
from safetycase.tables.packed import first_rows
from safetycase.tables.readers import holds_transcripts, read_results
from safetycase.tables.readers.interface import Remember, Request, Results, RowsElsewhereError
from safetycase.tables.readers.session_files import without_parts
from safetycase.tables.table import Column, Table, stacked
from safetycase.tables.values import as_text, as_truth, fold
from safetycase.transcript.episodes import Reading

Kind = Literal["truth", "number", "text", "list", "empty"]
_COMMONEST = 8
_GLANCE = 100  # cells from all over a column. If none is a number, the rest need not be read


@dataclass(frozen=True)
class ColumnSurvey:
    name: str  # as the file writes it
    kind: Kind
    unknown: int
    distinct: int
    commonest: tuple[tuple[str, int], ...]  # values, with their numbers of rows
    lowest: float | None = None
    highest: float | None = None
    percentages: bool = False
    two_valued: bool = False  # truth values, or only 0 and 1


@dataclass(frozen=True)
class Survey:
    rows: int
    columns: tuple[ColumnSurvey, ...]
    request: Request  # with the `rows` that was found, if none was given
    unit: tuple[str, ...]
    summed: bool
    date: dt.date | None
    models: tuple[tuple[str, str], ...]
    notes: tuple[str, ...]
    table: Table
    declared: frozenset[str]  # the columns that the files' format declares


def survey(paths: Sequence[Path], request: Request) -> Survey:
    request, unread, first = replace(request, everything=True), [], without_parts(paths)[0]
    remember = Cache().get
    recognised = _as_recognised(first, request, remember)
    try:
        request, read = _read(paths, recognised, remember)
    except InputError as error:
        if recognised == request:
            raise
        hint = error.problem.hint.replace('"messages:"', "--messages")
        unread.append(f"It seems to hold transcripts, but {error.problem.message}; {hint}.")
        request, read = _read(paths, request, remember)
    table = stacked([_numbered(results.table, number) for number, results in enumerate(_each_run_once(read))])
    return Survey(
        table.size,
        # A column keeps what is computed from it, so copies are surveyed, and dropped one by one.
        tuple(_surveyed(name, copy(column)) for name, column in _shown(table).items()),
        request,
        unit=read[0].unit,
        summed=read[0].summed,
        date=min((date for results in read for date in results.dates), default=None),
        models=tuple(dict.fromkeys(pair for results in read for pair in results.models)),
        notes=(*unread, *dict.fromkeys(note for results in read for note in results.notes)),
        table=table,
        declared=frozenset({*read[0].values, *read[0].ranges}),
    )


def _as_recognised(path: Path, request: Request, remember: Remember) -> Request:
    if request.transcripts or request.explode or not holds_transcripts(path, request, remember):
        return request
    return replace(request, transcripts=Reading())


def _read(paths: Sequence[Path], request: Request, remember: Remember) -> tuple[Request, list[Results]]:
    paths = without_parts(paths) if request.transcripts else paths
    try:
        return request, [read_results(path, request, remember) for path in paths]
    except RowsElsewhereError as error:
        if len(error.choices) > 1:
            hint = error.problem.hint.replace('"rows:"', "--rows")
            raise RowsElsewhereError(error.problem.message, hint, error.choices) from None
        request = _as_recognised(paths[0], replace(request, rows=error.choices[0]), remember)
        return request, [read_results(path, request, remember) for path in paths]


def _each_run_once(read: Sequence[Results]) -> list[Results]:
    return list({results.origin or place: results for place, results in enumerate(read)}.values())


def _numbered(table: Table, number: int) -> Table:
    return replace(table, columns={**table.columns, "_file": Column.repeating(number, table.size)})


def _shown(table: Table) -> dict[str, Column]:
    written = {fold(name): name for name in reversed(table.names)}
    # A name that several columns share is shown once for each, with its number.
    shared = {key for key in table.columns if key not in written and f"{key}_2" in written}
    hidden = {"_file", "_parent", "_row", CAUSE_COLUMN, *shared}
    return {written.get(key, key): column for key, column in table.columns.items() if key not in hidden}


def _surveyed(name: str, column: Column) -> ColumnSurvey:
    keys = column.keys()
    known = keys >= 0
    sizes = np.bincount(keys + 1)[1:]
    firsts, sizes = first_rows(keys + 1, len(sizes) + 1)[1:][sizes > 0], sizes[sizes > 0]
    top = np.argsort(firsts - sizes * len(keys), kind="stable")[:_COMMONEST]  # the earlier wins a tie
    values = [column[row] for row in firsts[top]]
    commonest = tuple(
        (as_text(value) or "", int(size)) for value, size in zip(values, sizes[top], strict=True)
    )
    seen = ColumnSurvey(name, "text", int((~known).sum()), len(sizes), commonest)
    if not values:
        return replace(seen, kind="empty")
    if any(isinstance(value, tuple) for value in values):
        return replace(seen, kind="list")
    if len(sizes) <= _COMMONEST and all(as_truth(value) is not None for value in values):
        seen = replace(seen, two_valued=True)
        if any(read_number(text) is None for text, _ in commonest):
            return replace(seen, kind="truth")
    if np.isnan(column.take(some_of(np.flatnonzero(known), _GLANCE)).numbers()).all():
        return seen
    numbers = column.numbers()
    if (readable := int((~np.isnan(numbers)).sum())) < 0.9 * known.sum():
        return seen
    return replace(
        seen,
        kind="number",
        unknown=len(keys) - readable,
        lowest=float(np.nanmin(numbers)),
        highest=float(np.nanmax(numbers)),
        percentages=commonest[0][0].rstrip().endswith("%"),
    )
