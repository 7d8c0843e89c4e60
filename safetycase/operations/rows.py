"""The rows behind a piece of evidence, as plain Python values."""

import datetime as dt
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from os import PathLike
from typing import Any

import numpy as np

from safetycase.base.clock import today
from safetycase.base.fields import FieldError
from safetycase.base.problems import InputError, Problem, command, counted, listed
from safetycase.case.evidence_schema import EvidenceSpec, ExperimentEvidence, ResultsEvidence
from safetycase.case.model import Case, chosen
from safetycase.case.system import within
from safetycase.evidence.cache import Cache
from safetycase.evidence.files.results import ResultSet
from safetycase.evidence.pinned.sources import Pinnable
from safetycase.evidence.runs.rows import read_run
from safetycase.evidence.runs.runnable import Runnable
from safetycase.evidence.runs.table import Unread
from safetycase.measures.counter import Rows
from safetycase.measures.expression import parse
from safetycase.pipeline import load
from safetycase.records.runs import StoredRun
from safetycase.records.withheld import withholding
from safetycase.tables.table import FALSE, TRUE, Codes, Column
from safetycase.tables.values import Value, as_number, fold

_TYPED_FROM = 200  # rows
_TRUTHS = {"true": True, "false": False}
_NUMBER = re.compile(r"[+-]?(0|[1-9]\d*|\d+[.,]\d+)(e[+-]?\d+)?%?")  # a leading zero marks a code


class RowList(list[dict[str, Any]]):
    """A list with a dict for each row. An unknown cell is None."""

    def __repr__(self) -> str:
        return f"<Rows: {counted(len(self), 'row')}{f' of {listed(self[0], 8)}' if self else ''}>"


@dataclass(frozen=True)
class Selected:
    """Rows whose texts are read as each is reached, so that a run need not fit in memory."""

    numbers: list[int]
    cells: Mapping[str, Callable[[int], Any]]  # for each column, the cell of a row
    place: Callable[[int], str]
    texts: Mapping[str, Unread]  # the columns that a run keeps apart

    def __len__(self) -> int:
        return len(self.numbers)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return ({name: cell(number) for name, cell in self.cells.items()} for number in self.numbers)

    def salted(self, most: int | None) -> Iterator[dict[str, Any]]:
        """Each text with its salt, by which whoever holds its digest can check it."""
        if not self.texts:
            raise InputError("none of these texts has a salt of its own", "hand over the whole file instead")
        for number in self.numbers[:most]:
            for name, column in self.texts.items():
                if text := column.salted(number):
                    yield {"place": self.place(number), "column": name, **text._asdict()}

    def places(self) -> Iterator[str]:
        return map(self.place, self.numbers)


def rows(case: Case | str | PathLike[str], id: str, *, run: str | None = None) -> RowList:
    """Return the rows that evidence `id` is measured on, with the columns that the case computes.

    An experiment's are those of its newest finished run of this system, or of the one whose id is `run`.
    """
    return RowList(select(case, id, run=run))


def select(
    case: Case | str | PathLike[str],
    id: str,
    *,
    run: str | None = None,
    where: str | None = None,
    columns: Sequence[str] = (),
    most: int | None = None,
) -> Selected:
    """Return the rows of some evidence. With `most`, only the cells of so many of them can be read."""
    case = case if isinstance(case, Case) else load(case)
    sources: list[type[EvidenceSpec]] = [ExperimentEvidence] if run else [ExperimentEvidence, ResultsEvidence]
    [(node, spec)] = chosen(case, [id], *sources)
    with withholding(case.path):
        if isinstance(spec, ExperimentEvidence):
            results = of_run(Runnable(case, node, spec, Cache()), run)
        else:
            results = of_files(Pinnable(case, node, spec, Cache()), today())
    selection = Rows(results.table, results.recipe)
    kept = np.flatnonzero(selection.selected != FALSE)
    kept = kept if where is None else narrowed(selection, kept, where)
    named = columns_of(selection, columns)
    texts = kept_apart(named, spec)
    cells = cells_of(selection, named, texts, None if most is None else kept[:most])
    return Selected(kept.tolist(), cells, selection.place, texts)


def columns_of(selection: Rows, names: Sequence[str] = ()) -> dict[str, Column]:
    """Return the named columns, or else all that a reader should see, under their names as written."""
    written = {fold(name): name for name in reversed(selection.table.names)}
    there = [name for name in selection.evaluator.columns if name in written or not name.startswith("_")]
    return {written.get(name, name): selection.evaluator.named(name) for name in [*map(fold, names)] or there}


def kept_apart(columns: Mapping[str, Column], spec: object) -> dict[str, Unread]:
    """Return the columns whose texts a run stores apart from its rows."""
    if not isinstance(spec, ExperimentEvidence):
        return {}
    return {name: column.values for name, column in columns.items() if isinstance(column.values, Unread)}


def cells_of(
    selection: Rows, columns: Mapping[str, Column], texts: Mapping[str, Unread], wanted: Codes | None
) -> dict[str, Callable[[int], Any]]:
    """Return, for each column, a function that gives a row's cell.

    If only some rows are `wanted`, a column's type is judged from those and from the first few hundred.
    """
    among = np.flatnonzero(selection.selected != FALSE)
    among = among if wanted is None else np.union1d(among[:_TYPED_FROM], wanted)
    return {
        name: texts[name].whole if name in texts else _cells(each, among) for name, each in columns.items()
    }


def narrowed(selection: Rows, among: Codes, where: str) -> Codes:
    try:
        met: Codes = among[selection.evaluator.truths(parse(where))[among] == TRUE]
    except FieldError as error:
        raise InputError(f"the condition cannot be read: {error}", error.hint) from None
    return met


def of_files(source: Pinnable, day: dt.date, *, detail: bool = False) -> ResultSet:
    files, absent = source.locate()
    if absent:
        raise InputError(absent[0].message, absent[0].hint)
    found = source.counting(files, day, detail=detail, everything=True)
    if isinstance(found, Problem):
        raise InputError(found.message, found.hint)
    return found[0]


def of_run(runnable: Runnable, wanted: str | None) -> ResultSet:
    return read_run(runnable.design, run_to_read(runnable, wanted), runnable.cache, everything=True)


def run_to_read(runnable: Runnable, wanted: str | None) -> StoredRun:
    """Return the run with this id, or else the newest finished one.

    A pilot, or a run that was withdrawn or is of another system, is taken only if named or there is no other.
    """
    finished = [run for run in runnable.runs if run.end or run.fault]
    if not finished:
        again = command("run", runnable.case.name, runnable.node.id)
        raise InputError(f'"{runnable.node.id}" has no finished run', f"run it: {again}")
    if not (found := [run for run in finished if wanted in (None, run.id)]):
        raise InputError(f'"{wanted}" is no finished run', f"there are {listed(run.id for run in finished)}")
    standing = [run for run in found if not run.withdrawal and not (run.header and run.header.pilot)]
    current = [
        run
        for run in standing
        if run.header and within(run.header.system, runnable.parts) == runnable.identity
    ]
    run = (current or standing or found)[-1]
    if run.fault:
        raise InputError(f"run {run.id} cannot be trusted: {run.fault}", "restore it from version control")
    return run


def _cells(column: Column, among: Codes) -> Callable[[int], Any]:
    """A CSV file holds only text, so a column that is all numbers, or all true and false, is given as such."""

    @cache
    def texts_are(kind: Callable[[str], object]) -> bool:
        values = (
            map(column.__getitem__, among) if among.size <= 2 * _TYPED_FROM else column.take(among).values
        )
        return all(kind(fold(value)) for value in values if isinstance(value, str))

    def cell(row: int) -> Value:
        if not isinstance(value := column[row], str):
            return value
        if texts_are(_TRUTHS.__contains__):
            return _TRUTHS[fold(value)]
        return _number(value) if texts_are(_NUMBER.fullmatch) else value

    return cell


def _number(text: str) -> Value:
    try:
        return int(text)
    except ValueError:
        return as_number(text)
