"""Reads a set of results files into one table."""

import datetime as dt
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np

from safetycase.base import limits
from safetycase.base.files import shown
from safetycase.base.placeholders import WithheldError
from safetycase.base.problems import InputError, Problem
from safetycase.evidence.cache import Cache
from safetycase.evidence.files.guard_logs import GuardReader, refuse_guard_log
from safetycase.evidence.files.join import joined, request_for
from safetycase.evidence.files.paths import Located
from safetycase.evidence.files.repeats import Read, without_repeats
from safetycase.evidence.labels.keys import contents_of
from safetycase.evidence.labels.texts import episode_columns
from safetycase.evidence.shared_ids import check_own_unit
from safetycase.measures.definitions import Recipe
from safetycase.measures.labels import JUDGE, with_judges
from safetycase.stats.interval import Interval
from safetycase.tables.names import LABELS, is_id
from safetycase.tables.readers import read_results
from safetycase.tables.readers.interface import Request, Results
from safetycase.tables.readers.session_files import without_parts
from safetycase.tables.table import Column, Table, stacked
from safetycase.tables.values import fold

T = TypeVar("T")


@dataclass(frozen=True)
class ResultSet:
    table: Table
    recipe: Recipe  # with the unit that the files' format supplies, if the user gave none
    dates: tuple[dt.date, ...]
    models: tuple[tuple[str, str], ...]  # each role that a log names, with its model
    notes: tuple[str, ...]
    warnings: tuple[Problem, ...]
    summed: bool = False  # the rows were spelled out from totals, so each is a unit
    contents: tuple[int, ...] = ()  # as in `Results`. They no longer apply to a table of another size
    episodes: tuple[int, ...] = ()  # likewise
    ids: tuple[int, ...] = ()  # likewise


def read_set(files: Sequence[Located], recipe: Recipe, request: Request, cache: Cache) -> ResultSet:
    """Raises `InputError` if any file cannot be read whole."""
    inputs = recipe.inputs()
    request = replace(request, columns=request.columns | frozenset(inputs))
    request = replace(request, contents=any(each.judged for each in recipe.labels.values()))
    for reader in {file.reader for file in files if isinstance(file.reader, GuardReader)}:
        request = replace(request, columns=request.columns | reader.columns)
    if not recipe.unit:
        request = request.also(*LABELS)
    files = [file for file in files if not file.companion]
    if request.transcripts:
        sessions = set(without_parts(file.path for file in files))
        files = [file for file in files if file.path in sessions]
    notes: tuple[str, ...] = ()
    if request.join:
        groups = _by_name(files)
        sides = {
            name: _read(group, request_for(name, groups, request), cache, arms=False)
            for name, group in groups.items()
        }
        read = [pair for side, _ in sides.values() for pair in side]
        repeats = [problem for _, problems in sides.values() for problem in problems]
        _check_totals(read, recipe, request)
        table, notes = joined({name: _stacked(side) for name, (side, _) in sides.items()}, request)
    else:
        read, repeats = _read(files, request, cache, arms="_file" in inputs)
        _check_totals(read, recipe, request)
        table = _stacked(read)
    return ResultSet(
        table,
        _declared(
            replace(recipe, unit=recipe.unit or _own_unit(read, table)), read, joined=bool(request.join)
        ),
        dates=tuple(date for _, results in read for date in results.dates),
        models=tuple(dict.fromkeys(pair for _, results in read for pair in results.models)),
        notes=(*dict.fromkeys(note for _, results in read for note in results.notes), *notes),
        warnings=(*repeats, *(doubt for _, results in read for doubt in results.doubts)),
        summed=any(results.summed for _, results in read),
        contents=() if request.join else tuple(each for _, results in read for each in results.contents),
        episodes=() if request.join else tuple(each for _, results in read for each in results.episodes),
        ids=() if request.join else tuple(each for _, results in read for each in results.ids),
    )


def _by_name(files: Sequence[Located]) -> dict[str, list[Located]]:
    groups: dict[str, list[Located]] = {}
    for file in files:
        groups.setdefault(file.label, []).append(file)
    if len(groups) < 2 or not all(file.named for file in files):
        raise InputError(
            '"join" needs two or more named files', 'write "results: {cot: cot.csv, action: action.csv}"'
        )
    return groups


def _read(
    files: Sequence[Located], request: Request, cache: Cache, *, arms: bool
) -> tuple[list[Read], list[Problem]]:
    read, rows = [], 0
    for file in files:
        key = ("results", file.path.absolute(), request, file.reader)
        results = cache.get(key, partial(_read_one, file, request, cache))
        read.append((file, results))
        if (rows := rows + results.table.size) > limits.ROWS:
            raise InputError(f"the files hold over {limits.ROWS:,} rows", "sum them into a table of counts")
    return without_repeats(read, cache, arms=arms)


def _read_one(file: Located, request: Request, cache: Cache) -> Results:
    try:
        results = _read_file(file, request, cache)
        if not (request.contents or request.columns.intersection(results.graded)):
            return results
        # A row's digest must not depend on the columns that the case happens to measure.
        plain = replace(request, columns=frozenset(), extra=frozenset(), everything=False, others=True)
        table = _read_file(file, plain, cache).table.with_others(results.digested)
        parts = (None, episode_columns(table), [name for name in table.columns if is_id(name)])
        whole, episodes, ids = (tuple(contents_of(table, only).tolist()) for only in parts)
        return replace(results, contents=whole, episodes=episodes, ids=ids)
    except WithheldError:
        from safetycase.tables.readers.extract import read_extract

        return read_extract(file.path, request)


def _read_file(file: Located, request: Request, cache: Cache) -> Results:
    if file.reader:
        return file.reader(file.path, request)
    refuse_guard_log(file.path)
    results = read_results(file.path, request, cache.get)
    refuse_guard_log(file.path, results.table)
    return results


def _stacked(read: Sequence[Read]) -> Table:
    return stacked([_labelled(file, results.table, len(read)) for file, results in read])


def _check_totals(read: Sequence[Read], recipe: Recipe, request: Request) -> None:
    """Rows that were spelled out from totals cannot be matched with any others."""
    if not (totals := [file for file, results in read if results.summed]):
        return
    name = shown(totals[0].path)
    if len(totals) < len(read):
        raise InputError(
            f"{name} holds totals, and the other files hold samples", "name one kind or the other"
        )
    paired = any(measure.difference for measure in recipe.measures.values())
    if paired or request.join or [*map(fold, recipe.unit)] not in ([], ["row"]):
        raise InputError(
            f"{name} holds totals, which do not say how any one sample did",
            'use the samples files for "unit", "join" and paired differences',
        )


def _own_unit(read: Sequence[Read], table: Table) -> tuple[str, ...]:
    """The unit that the files' format supplies, unless another id shows that its units are related."""
    unit = next((results.unit for _, results in read if results.unit), ())
    if not unit or not table.columns.keys() >= set(unit):
        return ()
    for file, results in read:
        if results.unit and results.table.size:
            check_own_unit(results.table, results.unit, shown(file.path))
    return unit


def _declared(recipe: Recipe, read: Sequence[Read], *, joined: bool) -> Recipe:
    """With what the files' formats declare, where the user has not and no file differs."""
    values: dict[str, set[tuple[str, ...] | None]] = defaultdict(set)
    ranges: dict[str, set[Interval | None]] = defaultdict(set)
    graded: set[str] = set()
    for file, results in read:
        prefix = f"{fold(file.label)}." if joined else ""
        graded |= {key for name in results.graded for key in (name, prefix + name)}
        for name, column in results.table.columns.items():
            span = results.ranges.get(name)
            # A format's range is what is usual. Only a user's makes cells unknown.
            if span and ((numbers := column.numbers()) < span.lower).any() | (numbers > span.upper).any():
                span = None
            for key in {name, prefix + name}:
                values[key].add(results.values.get(name))
                ranges[key].add(span)
    return replace(
        recipe,
        labels=with_judges(
            recipe.labels,
            dict.fromkeys(sorted(graded.intersection(recipe.inputs()) - recipe.monitor_outputs()), JUDGE),
        ),
        values=_agreed(values, recipe) | dict(recipe.values),
        ranges=_agreed(ranges, recipe) | dict(recipe.ranges),
    )


def _agreed(said: Mapping[str, set[T | None]], recipe: Recipe) -> dict[str, T]:
    only = {name: each.pop() for name, each in said.items() if len(each) == 1 and name not in recipe.columns}
    return {name: declaration for name, declaration in only.items() if declaration is not None}


def _labelled(file: Located, table: Table, files: int) -> Table:
    """The table with `_file` and `_row`. Rows exploded from one item share its `_row` and `_parent`."""
    columns = dict(table.columns)
    columns.setdefault("_row", Column(range(1, table.size + 1), np.arange(table.size)))
    columns["_file"] = Column.repeating(file.label, table.size)
    if (parent := columns.get("_parent")) and files > 1:
        columns["_parent"] = Column([f"{file.path}#{number}" for number in parent.values], parent.codes)
    skipped = {file.label: table.skipped.get("", ())}
    return replace(table, columns=columns, names=(*table.names, "_file", "_row"), skipped=skipped)
