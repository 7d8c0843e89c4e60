"""Reads a set of results files into one table."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from safetycase.evidence.cache import Cache
from safetycase.evidence.locating import Located
from safetycase.evidence.readers import read_results
from safetycase.evidence.readers.interface import Request, Results
from safetycase.measures.definitions import Recipe
from safetycase.measures.table import Column, Table, stacked
from safetycase.source import limits
from safetycase.source.files import shown
from safetycase.source.problems import InputError, Problem


@dataclass(frozen=True)
class ResultSet:
    table: Table
    recipe: Recipe  # with the unit that the files' format supplies, if the user gave none
    dates: tuple[dt.date, ...]
    models: tuple[tuple[str, str], ...]  # each role that a log names, with its model
    notes: tuple[str, ...]
    warnings: tuple[tuple[str, Problem], ...]


def read_set(files: Sequence[Located], recipe: Recipe, request: Request, cache: Cache) -> ResultSet:
    """Raises `InputError` if any file cannot be read whole."""
    inputs = recipe.inputs()
    request = replace(request, columns=request.columns | frozenset(inputs))
    read: list[tuple[Located, Results]] = []
    seen: dict[tuple[str, str], Located] = {}
    warnings = []
    for file in files:
        results = cache.get(
            ("results", file.path.absolute(), request), partial(read_results, file.path, request)
        )
        # Two arms may really have the same results; they are kept apart when the recipe tells them apart.
        arm = file.label if file.named and "_file" in inputs else ""
        keys = [("", str(file.path.resolve())), (arm, cache.digest(file.path))]
        keys += [("", results.origin)] if results.origin else []
        if first := next((seen[key] for key in keys if key in seen), None):
            if first.path.resolve() != file.path.resolve() or first.label != file.label:
                message = f"{shown(file.path)} repeats {shown(first.path)}, and counts once"
                warnings.append(("repeated-file", Problem(message, "name only one of them")))
            continue
        seen |= dict.fromkeys(keys, file)
        read.append((file, results))
    if sum(results.table.size for _, results in read) > limits.ROWS:
        raise InputError(f"the files hold over {limits.ROWS:,} rows", "sum them into a table of counts")
    units = next((results.unit for _, results in read if results.unit), ())
    return ResultSet(
        stacked([_labelled(file, results.table, len(read)) for file, results in read]),
        replace(recipe, unit=recipe.unit or units),
        dates=tuple(date for _, results in read for date in results.dates),
        models=tuple(dict.fromkeys(pair for _, results in read for pair in results.models)),
        notes=tuple(dict.fromkeys(note for _, results in read for note in results.notes)),
        warnings=tuple(warnings),
    )


def _labelled(file: Located, table: Table, files: int) -> Table:
    """The table with `_file` and `_row`. Rows exploded from one item share its `_row` and `_parent`."""
    columns = dict(table.columns)
    columns.setdefault("_row", Column(range(1, table.size + 1), np.arange(table.size)))
    columns["_file"] = Column.repeating(file.label, table.size)
    if (parent := columns.get("_parent")) and files > 1:
        columns["_parent"] = Column([f"{file.path}#{number}" for number in parent.values], parent.codes)
    return Table(table.size, columns, (*table.names, "_file", "_row"))
