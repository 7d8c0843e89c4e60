"""Reads the rows of a finished run, and measures them as its experiment's design says."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from safetycase.base.files import relative
from safetycase.base.placeholders import WithheldError
from safetycase.base.problems import InputError
from safetycase.base.text import fold
from safetycase.case.evidence_schema import Pattern
from safetycase.case.measured import DIFFERENCE, ranges_in
from safetycase.evidence.cache import Cache
from safetycase.evidence.examples import TEXT_COLUMNS
from safetycase.evidence.files.paths import Located, locate
from safetycase.evidence.files.results import ResultSet, read_set
from safetycase.evidence.labels.judged import JudgedRows
from safetycase.evidence.measurement import measure_rows
from safetycase.evidence.observation import Measured
from safetycase.evidence.routes import names_a_route
from safetycase.evidence.runs.replies import REPLY_COLUMNS
from safetycase.evidence.runs.table import read_table
from safetycase.evidence.runs.units import check_units
from safetycase.kinds.interface import Contrast, Design
from safetycase.measures.counter import Rows
from safetycase.measures.definitions import Recipe, measure
from safetycase.measures.expression import parse
from safetycase.measures.tally import Counted, HorizonTally
from safetycase.records.labels import Labels
from safetycase.records.rows import DIGESTS, ROWS, read_facts
from safetycase.records.runs import HEADER, OUT, Header, StoredRun
from safetycase.stats.interval import Interval
from safetycase.tables.readers.interface import Request
from safetycase.tables.table import Column, Table, stacked

_ROWS_FOR_NAMES = 20  # every row of a run carries the columns of its task


class SequentialSet(ResultSet):
    """The rows of a run that could stop at any task. Only bounds that allow for that may be taken on them."""


def ranges(design: Design) -> dict[str, Interval]:
    """Each measure that can be required, with all that it could be."""
    found = ranges_in(design.recipe) | dict.fromkeys(design.contrasts, DIFFERENCE)
    found |= {name: found[next(iter(worst.measures.values()))] for name, worst in design.worsts.items()}
    return {name: span for name, span in found.items() if not name.startswith("_")}


def _route_columns(run: StoredRun) -> list[str]:
    """Return the columns that describe a run's attacks: its arms, and such columns of its task file."""
    rows = islice(read_facts(run.folder), _ROWS_FOR_NAMES)
    columns = {fold(name) for row in rows for name in (*row, *row.get(DIGESTS, ()))}
    return [name for name in columns if names_a_route(name)]


def read_run(
    design: Design,
    run: StoredRun,
    cache: Cache,
    *,
    detail: bool = False,
    everything: bool = False,
    also: Iterable[str] = (),
) -> ResultSet:
    extra = frozenset(("item", *REPLY_COLUMNS, *design.remarks_use, *(TEXT_COLUMNS if detail else ())))
    request = Request(extra=extra, everything=everything).also(*also)
    if (output := design.output) is None:
        stages = run.stages or [run]
        # If the rows are withheld, the extract that stands in for them has these columns already.
        with suppress(WithheldError):
            request = request.also(*_route_columns(run))
        results = _logged(design, run.header, [stage.folder for stage in stages], request, cache)
        if run.end and results.table.size != sum(stage.end.rows for stage in stages if stage.end):
            raise InputError(f"run {run.id} has lost rows", "restore it from version control")
        if run.header and run.header.stop:
            check_units(results, list(run.header.sizes))
        return results
    patterns = [Pattern(None, f"{OUT}/{path}") for path in output.files]
    files, absent = locate(patterns, run.folder / HEADER)
    if absent:
        raise InputError(
            f"the program wrote no results: {absent[0].message}",
            'check "results", and that it writes to {out}',
        )
    results = read_set(
        files,
        design.recipe,
        replace(request, others=True, rows=output.rows, explode=output.explode, decimal=output.decimal),
        cache,
    )
    asked = run.header.samples if run.header and output.sized else 0
    if results.table.size < asked:
        message = f"the program was asked for {asked:,} samples, but wrote {results.table.size:,} rows"
        raise InputError(message, 'have it write a row for a sample that fails too, or lower "samples"')
    return results


def read_prefix(
    design: Design, header: Header, folders: Sequence[Path], tasks: int, cache: Cache
) -> ResultSet:
    """The rows of the first so many tasks of a run that stops when decided, and has not ended."""
    results = _logged(design, header, folders, Request(), cache)
    within = np.flatnonzero(results.table.column("job").numbers() < tasks * len(header.sizes))
    results = replace(results, table=results.table.take(within))
    check_units(results, list(header.sizes))
    return results


def _logged(
    design: Design, header: Header | None, folders: Sequence[Path], request: Request, cache: Cache
) -> ResultSet:
    """`folders` are the run's and those of its extensions."""
    files = [
        Located(folder / ROWS, relative(folder, folders[0].parent), reader=read_table) for folder in folders
    ]
    if not (header and header.stop):
        return read_set(files, design.recipe, request, cache)
    request = replace(request, extra=request.extra | {"job"})
    return SequentialSet(**vars(read_set(files, design.recipe, request, cache)))


def measure_run(results: ResultSet, design: Design, *, labels: Labels | None = None) -> Measured:
    judged = JudgedRows(results, labels or Labels()) if results.recipe.labels else None
    measured = measure_rows(results.table, results.recipe, own_rows=design.output is None, judged=judged)
    measures = dict(measured.measures)
    for name, contrast in design.contrasts.items():
        measures[name] = _contrasted(results.table, results.recipe, contrast, judged)
    for name, worst in design.worsts.items():
        parts = {label: measures[part] for label, part in worst.measures.items()}
        strata = {label: part.strata[""] for label, part in parts.items()}
        measures[name] = Counted(strata, worst.note, (worst.by,), any(part.paired for part in parts.values()))
    shown = {
        name: _in_unit(counted, design.depth_unit)
        for name, counted in measures.items()
        if not name.startswith("_")
    }
    measured = replace(measured, measures=shown)
    return measured.with_design("sequential") if isinstance(results, SequentialSet) else measured


def _in_unit(counted: Counted, unit: str | None) -> Counted:
    """Name the unit of a horizon over `depth` as the task file does, such as minutes."""
    if not (unit and counted.horizon and counted.horizon.over == "depth"):
        return counted
    strata = {
        label: replace(tally, over=unit) if isinstance(tally, HorizonTally) else tally
        for label, tally in counted.strata.items()
    }
    return replace(counted, strata=strata, horizon=replace(counted.horizon, over=unit))


def _contrasted(table: Table, recipe: Recipe, contrast: Contrast, judged: JudgedRows | None) -> Counted:
    """Each row taken twice, once for each outcome, makes it an ordinary paired difference."""
    # Stacking would unpack every text that is there only to be shown.
    needed = {
        *recipe.inputs(),
        *contrast.by,
    }
    read = {
        name: column for name, column in table.columns.items() if name in needed or name not in TEXT_COLUMNS
    }
    sides = [
        replace(table, columns={**read, "_first": Column.repeating(side, table.size)})
        for side in (True, False)
    ]
    event = parse(f"_first and {contrast.first} or not _first and {contrast.second}")
    paired = measure(
        difference=event,
        between=["_first", "not _first"],
        among=contrast.among,
        by=contrast.by,
        note=contrast.note,
    )
    table, recipe = stacked(sides), replace(recipe, measures={"contrast": paired})
    counted = Rows(table, recipe).count("contrast")
    if not judged:
        return counted
    return JudgedRows(ResultSet(table, recipe, (), (), (), ()), Labels()).attached("contrast", counted)
