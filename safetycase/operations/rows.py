"""The rows behind a piece of evidence, as plain Python values."""

import datetime as dt
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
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
from safetycase.records.withheld import withholding
from safetycase.tables.table import FALSE, TRUE, Codes, Column
from safetycase.tables.values import Value, as_number, fold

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
    """The rows that evidence `id` is measured on, with the columns that the case computes.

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
) -> Selected:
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
    written = {fold(name): name for name in reversed(results.table.names)}
    there = [name for name in selection.evaluator.columns if name in written or not name.startswith("_")]
    cells = {
        written.get(name, name): _cells(selection.evaluator.named(name), kept)
        for name in [*map(fold, columns)] or there
    }
    if where is not None:
        kept = narrowed(selection, kept, where)
    kept_apart = {name: selection.evaluator.named(name).values for name in cells}
    texts = {name: values for name, values in kept_apart.items() if isinstance(values, Unread)}
    return Selected(kept.tolist(), cells, selection.place, texts)


def narrowed(selection: Rows, among: Codes, where: str) -> Codes:
    try:
        met: Codes = among[selection.evaluator.truths(parse(where))[among] == TRUE]
    except FieldError as error:
        raise InputError(f"the condition cannot be read: {error}", error.hint) from None
    return met


def of_files(source: Pinnable, day: dt.date) -> ResultSet:
    files, absent = source.locate()
    if absent:
        raise InputError(absent[0].message, absent[0].hint)
    found = source.counting(files, day, everything=True)
    if isinstance(found, Problem):
        raise InputError(found.message, found.hint)
    return found[0]


def of_run(runnable: Runnable, wanted: str | None) -> ResultSet:
    """A pilot, or a run that was withdrawn or is of another system, is taken only if named or there is no other."""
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
    return read_run(runnable.design, run, runnable.cache, everything=True)


def _cells(column: Column, kept: Codes) -> Callable[[int], Any]:
    """A CSV file holds only text, so a column that is all numbers, or all true and false, is given as such."""
    if isinstance(column.values, Unread):
        return column.values.whole
    column = column.take(kept)
    values = list(column.values)
    texts = [fold(value) for value in values if isinstance(value, str)]
    if all(text in _TRUTHS for text in texts):
        values = [_TRUTHS[fold(value)] if isinstance(value, str) else value for value in values]
    elif all(map(_NUMBER.fullmatch, texts)):
        values = [_number(value) if isinstance(value, str) else value for value in values]
    return dict(zip(kept.tolist(), map(values.__getitem__, column.codes.tolist()), strict=True)).__getitem__


def _number(text: str) -> Value:
    try:
        return int(text)
    except ValueError:
        return as_number(text)
