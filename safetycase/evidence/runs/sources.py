"""Reads the user's file that an experiment draws on, and describes it as rows that can be checked for doubts.

A run holds only the rows that `where` and sampling left, and only some of their columns. The checks need the whole
file, so it is read again and given the run's outcomes. Names that start with _ stand for the run's own columns.
"""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from safetycase.base.files import open_bytes, relative, shown, stands_in
from safetycase.base.limits import UNLIMITED
from safetycase.base.text import fold
from safetycase.evidence.cache import Cache
from safetycase.evidence.doubts.scene import Mask
from safetycase.evidence.files.paths import Located
from safetycase.evidence.files.results import ResultSet, read_set
from safetycase.evidence.models import MODEL_COLUMN
from safetycase.evidence.runs.ties import unit_names
from safetycase.kinds.experiment import files_named
from safetycase.kinds.monitor.design import TranscriptSpec
from safetycase.kinds.schema import TaskSpec
from safetycase.measures.definitions import MeasureSpec, Recipe
from safetycase.measures.expression import Call, Expression, Name, Tree
from safetycase.tables.names import is_id
from safetycase.tables.readers.interface import Request
from safetycase.tables.readers.session_files import without_parts
from safetycase.tables.table import Codes, Column, Table, grouped
from safetycase.tables.values import Value, as_number, as_text

# The columns of a run that say which row of which file it scored. They are numbers, so they are never withheld.
SOURCE_FILE, SOURCE_ROW = "source_file", "source_row"
PLACE_COLUMNS = (SOURCE_FILE, SOURCE_ROW, "source", "job")
UNIT = "_id"


class LeftOutError(Exception):
    """A bundle holds nothing at all of the file, so that only its sender could check it."""


@dataclass(frozen=True)
class SourceFiles:
    """The whole of a log or of a task file."""

    results: ResultSet
    numbers: Mapping[str, int]  # for each file's name, a number made from its contents

    def places(self, table: Table) -> list[tuple[int, int]]:
        """Return each row's file and its number there. Renaming a file changes neither."""
        files, rows = table.column("_file"), table.column("_row").numbers().astype(int).tolist()
        numbers = np.array([self.numbers[str(name)] for name in files.values], np.int64)
        return list(zip(numbers[files.codes].tolist(), rows, strict=True))

    def rows_scored(self, table: Table, run: Table) -> Codes:
        """Return, for each row of a run, the row of `table` that it scored, or -1."""
        index = {place: row for row, place in reversed(list(enumerate(self.places(table))))}
        return np.array([index.get(self._place_of(run, row), -1) for row in range(run.size)], np.intp)

    def _place_of(self, run: Table, row: int) -> tuple[int, int]:
        file, number = (as_number(run.column(name)[row]) for name in (SOURCE_FILE, SOURCE_ROW))
        if file is not None and number is not None:
            return int(file), int(number)
        # Without those columns, the place as it is shown to readers still finds the row.
        if found := re.fullmatch(r"row (\d+) of (.*)", as_text(run.column("source")[row]) or ""):
            only = next(iter(self.numbers.values())) if len(self.numbers) == 1 else -1
            return self.numbers.get(found[2], only), int(found[1])
        return -1, -1


def read_log(
    experiment: Path, source: TranscriptSpec, recipe: Recipe, extra: Iterable[str], cache: Cache
) -> SourceFiles:
    """Read every row and column of an experiment's transcripts."""
    request = Request(
        extra=frozenset({MODEL_COLUMN, "_row", *extra}),
        rows=source.rows,
        decimal=source.decimal,
        explode=source.steps,
        transcripts=source.reading,
    )
    return _read(experiment, source.file, recipe, request, cache)


def read_tasks(experiment: Path, tasks: TaskSpec, extra: Iterable[str], cache: Cache) -> SourceFiles:
    """Read every row and column of an experiment's task file."""
    request = Request(extra=frozenset(extra), rows=tasks.rows, decimal=tasks.decimal)
    return _read(experiment, [str(tasks.file)], Recipe(unit=("row",)), request, cache)


def _read(
    experiment: Path, written: Sequence[str], recipe: Recipe, request: Request, cache: Cache
) -> SourceFiles:
    paths = [path for each in written for path in files_named(experiment, each)]
    paths = without_parts(paths) if request.transcripts else paths
    for path in paths:
        if stands_in(path) and _holds_no_columns(path):
            raise LeftOutError(
                f"The bundle leaves out {shown(path)}, so that file was not checked for doubts."
            )
    files = [Located(path, relative(path, experiment.parent)) for path in paths]
    results = read_set(files, recipe, replace(request, others=True), cache)
    numbers = {file.label: int(cache.digest(file.path, UNLIMITED)[-12:], 16) for file in files}
    return SourceFiles(results, numbers)


def _holds_no_columns(stub: Path) -> bool:
    with open_bytes(stub, UNLIMITED, stub=True) as stream:
        return stream.read(1000).rstrip().endswith(b'"readings": {}}')


def units_of(table: Table, alike: Codes) -> Column:
    """Return each row's unit as a run forms it: rows are one unit if they share any id, or a value of `alike`.

    In `alike`, -1 is a value that no rows share.
    """
    ids = [column.keys() for name, column in table.columns.items() if is_id(name)]
    # A blank ties nothing together, and nor does a column whose values all differ.
    parts = [
        np.where(keys < 0, keys.max(initial=0) + 1 + np.arange(table.size), keys) for keys in (alike, *ids)
    ]
    parts = [keys for keys in parts if np.bincount(keys).max(initial=0) > 1]
    units = parts[0] if parts else np.arange(table.size)
    if len(parts) > 1:
        members, groups = grouped(parts)
        marks = ([(str(n), str(keys[row])) for n, keys in enumerate(parts)] for row in members.tolist())
        units = np.unique(unit_names(marks), return_inverse=True)[1][groups]
    return Column(range(int(units.max(initial=0)) + 1), units)


def picked(column: Column, rows: Codes) -> Column:
    """Return the column's cells at these rows, with a blank for each -1."""
    found: Mask = rows >= 0
    taken = column.take(rows[found])
    values: list[Value] = [*taken.values, None]
    codes = np.full(len(rows), len(values) - 1, np.intp)
    codes[found] = taken.codes
    return Column(values, codes)


def renamed(
    recipe: Recipe, of_run: Collection[str], declarable: Callable[[str], bool], strata: Mapping[str, str]
) -> Recipe:
    """Return a run's recipe as it applies to the file, with a _ before each name that is the run's own.

    `strata` gives the file's column for a column of the run that measures are split by. Only the `values` and
    `ranges` of columns that are `declarable` are kept.
    """

    def name(written: str) -> str:
        return f"_{fold(written)}" if fold(written) in of_run else written

    def tree(node: Tree) -> Tree:
        if isinstance(node, Call):
            return replace(node, args=tuple(map(tree, node.args)))
        return replace(node, name=name(node.name)) if isinstance(node, Name) else node

    def expression(old: Expression) -> Expression:
        return Expression(old.text, tree(old.tree))

    def split(by: Sequence[str]) -> tuple[str, ...]:
        return tuple(strata.get(fold(each)) or name(each) for each in by)

    def measure(spec: MeasureSpec) -> MeasureSpec:
        parts: dict[str, object] = {key: expression(v) for key, v in spec if isinstance(v, Expression)}
        parts |= {"between": tuple(map(expression, spec.between)), "by": spec.by and split(spec.by)}
        return spec.model_copy(update=parts)

    return Recipe(
        where=tuple(map(expression, recipe.where)),
        unit=split(recipe.unit),
        by=split(recipe.by),
        columns={key: expression(value) for key, value in recipe.columns.items() if key not in of_run},
        measures={key: measure(spec) for key, spec in recipe.measures.items()},
        values={name(key): value for key, value in recipe.values.items() if declarable(key)},
        ranges={name(key): value for key, value in recipe.ranges.items() if declarable(key)},
        labels={key: value for key, value in recipe.labels.items() if key not in of_run},
        # A kind answers for its own columns, so an expression that reads no other raises no doubt here.
        written=tuple(
            expression(each) for each in recipe.written if any(fold(n) not in of_run for n in each.names)
        ),
    )
