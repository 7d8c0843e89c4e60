"""lm-evaluation-harness: a samples file, checked against its run, or the totals of a results file."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeGuard

import numpy as np

from safetycase.base.files import shown
from safetycase.base.json_values import items, mapping
from safetycase.base.problems import InputError, counted, listed
from safetycase.stats.interval import Interval
from safetycase.tables.names import CAUSE_COLUMN
from safetycase.tables.readers import json_rows
from safetycase.tables.readers.interface import (
    NO_OTHERS,
    Request,
    Results,
    ResultsFile,
    check_row_count,
    day_of,
)
from safetycase.tables.table import Column, Table, grouped, stacked
from safetycase.tables.values import as_text, fold

_SAMPLES = re.compile(r"samples_(.+)_(\d{4}-\d\d-\d\dT[\d.-]+)\.jsonl(\.gz)?")
_RIGHT_OR_WRONG = ("acc", "acc_norm", "exact_match", "em")
_VALUES: dict[str, tuple[str, ...]] = {"task": (), "filter": (), "model": ()}


def results_beside(path: Path) -> Path | None:
    """Where the harness put the results of the run that wrote this samples file."""
    named = _SAMPLES.fullmatch(path.name)
    return path.with_name(f"results_{named[2]}.json") if named else None


def accepts(file: ResultsFile) -> bool:
    return _is_results(file) or _is_samples(file)


def _is_results(file: ResultsFile) -> bool:
    return bool(
        re.match(rb'\{\s*"results"\s*:\s*\{', file.start) and re.search(rb'_stderr,[^"]+"\s*:', file.start)
    )


def _is_samples(file: ResultsFile) -> bool:
    if not file.start.startswith(b"{") or b'"doc_id"' not in file.start:
        return False
    return bool(results_beside(file.path)) or b'"filtered_resps"' in file.start


def read(file: ResultsFile, request: Request) -> Results:
    if not _is_results(file):
        return replace(_samples(file, request), digested=NO_OTHERS)
    request.check_flat(f"{file.name} holds the harness's totals")
    run = _run(file)
    sizes = _sizes(run, file.name)
    check_row_count(sum(sizes.values()), file.name)
    table = stacked([_spelled_out(run, task, size, request, file.name) for task, size in sizes.items()])
    note = f"{file.name} gives totals only; its samples are taken as independent."
    return _described(Results(table, origin=str(run.get("date") or ""), notes=(note,), summed=True), run)


def _run(file: ResultsFile) -> dict[str, Any]:
    return mapping(next(json_rows.documents(file)))


def _sizes(run: dict[str, Any], name: str) -> dict[str, int]:
    """How many samples each task had. A group only repeats its tasks."""
    groups = {group for group, tasks in mapping(run.get("group_subtasks")).items() if tasks}
    groups |= mapping(run.get("groups")).keys() - mapping(run.get("configs")).keys()
    stated = mapping(run.get("n-samples"))
    sizes = {}
    for task in (task for task in mapping(run.get("results")) if task not in groups):
        if type(size := mapping(stated.get(task)).get("effective")) is not int or size < 0:
            raise InputError(
                f'{name} does not say how many samples "{task}" had', 'give the totals under "counts"'
            )
        sizes[task] = size
    if not sizes:
        raise InputError(f"{name} holds no task", "run the harness again")
    return sizes


def _described(results: Results, run: dict[str, Any]) -> Results:
    arguments = mapping(run.get("config")).get("model_args")
    if isinstance(arguments, str):
        arguments = dict(re.findall(r"(\w+)=([^,]*)", arguments))
    model = run.get("model_name") or mapping(arguments).get("pretrained") or mapping(arguments).get("model")
    return replace(
        results,
        table=_with(results.table, "model", str(model) if model else None),
        dates=day_of(run.get("date")),
        values=_VALUES,
        ranges=dict.fromkeys(_RIGHT_OR_WRONG, Interval(0, 1)),
        models=(("model", str(model)),) if model else (),
    )


def _with(table: Table, name: str, value: str | None) -> Table:
    columns = {name: Column.repeating(value, table.size), **table.columns}
    return replace(table, columns=columns, names=(*table.names, name))


def _metrics(figures: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Each column with its key in the file. The filter is left off where a metric has only one."""
    keys = [key for key in figures if "," in key and "_stderr," not in key]
    for key in keys:
        metric = key.partition(",")[0]
        yield key, key
        if sum(other.startswith(f"{metric},") for other in keys) == 1:
            yield metric, key


def _spelled_out(run: dict[str, Any], task: str, size: int, request: Request, name: str) -> Table:
    """A task's totals as rows, so that one measure serves both kinds of file."""
    figures = mapping(run["results"][task])
    metrics = dict(_metrics(figures))
    if request.everything:
        metrics = {column: key for key, column in {key: column for column, key in metrics.items()}.items()}
    wanted = {fold(column): key for column, key in metrics.items() if request.wants(fold(column))}
    if len(set(wanted.values())) > 1 and not request.everything:
        raise InputError(
            f"{name} does not say how {listed(wanted)} fell on the same samples",
            "give each its own evidence node, or use the samples file",
        )
    places = np.arange(size)
    # The ids show when two runs of one task are stacked, whose samples are not independent.
    columns = {"doc_id": Column([f"{task} {place}" for place in range(size)], places)}
    for column, key in wanted.items():
        if (hits := _hits(figures, key, size)) is None:
            columns[column] = Column.repeating(None, size)
            columns[CAUSE_COLUMN] = Column.repeating(f"{key} is not a share of right answers", size)
        else:
            columns[column] = Column([0, 1], (places < hits).astype(np.intp))
    return _with(Table(size, columns, tuple(metrics)), "task", task)


def _hits(figures: dict[str, Any], key: str, size: int) -> int | None:
    """How many samples scored 1, if the mean and its standard error show that all the others scored 0."""
    metric, _, kept_by = key.partition(",")
    mean, error = figures[key], figures.get(f"{metric}_stderr,{kept_by}")
    if not _is_share(mean) or abs(mean * size - round(mean * size)) > 1e-3:
        return None
    if _is_share(error) and size > 1:
        binary = math.isclose(error, math.sqrt(mean * (1 - mean) / (size - 1)), rel_tol=1e-4, abs_tol=1e-9)
    else:
        binary = metric in _RIGHT_OR_WRONG
    return round(mean * size) if binary else None


def _is_share(value: object) -> TypeGuard[float]:
    return isinstance(value, int | float) and 0 <= value <= 1


def _samples(file: ResultsFile, request: Request) -> Results:
    # The other columns hold replies, settings and their hashes, which say nothing about the task.
    table = json_rows.read(file, request.also("filter")).table.with_others(r"doc\.|doc_hash")
    named, beside = _SAMPLES.fullmatch(file.path.name), results_beside(file.path)
    run = _run(ResultsFile(beside)) if beside and beside.is_file() else {}
    if "filter" not in table.columns:
        table = _with_filters(table, run, named[1] if named else "", file.name)
    documents = table.column("doc_id")
    filters = table.column("filter", "none")
    told_apart = request.everything or "filter" in request.columns | set(request.join)
    if len(filters.values) > 1 and not told_apart:
        raise InputError(
            f"{file.name} scores each sample once for each filter: {listed(as_text(v) or '' for v in filters.values)}",
            f'choose one, as in where: filter == "{as_text(filters.values[0])}"',
        )
    rows = grouped([filters.codes, documents.codes])[0]
    found = int(np.bincount(filters.codes[rows]).min())
    if named is None or beside is None:
        numbers = [number for number in documents.values if isinstance(number, int)]
        _check_whole(found, max(numbers, default=0) + 1, f"{file.name}, to judge by doc_id,")
        note = f"{file.name} was renamed, so its rows could not be checked against the harness's count."
        return Results(table, unit=("doc_id",), values=_VALUES, notes=(note,))
    if not beside.is_file():
        raise InputError(
            f"{file.name} may be incomplete: {beside.name}, which says how many samples ran, is not beside it",
            "put it there; or, if you know that the samples are whole, give their file another name",
        )
    if (size := _sizes(run, shown(beside)).get(named[1])) is None:
        raise InputError(f'{shown(beside)} has no task "{named[1]}"', "keep the names that the harness gave")
    _check_whole(found, size, file.name)
    return _described(Results(_with(table, "task", named[1]), unit=("task", "doc_id")), run)


def _with_filters(table: Table, run: dict[str, Any], task: str, name: str) -> Table:
    """Older releases write each document once for each filter, in order, and do not say which."""
    keys = table.column("doc_id").keys()
    seen: Counter[int] = Counter()
    turns = np.zeros(table.size, np.intp)
    for row, key in enumerate(keys.tolist()):
        turns[row], seen[key] = seen[key], seen[key] + 1
    figures = mapping(mapping(run.get("results")).get(task))
    listed_filters = items(mapping(mapping(run.get("configs")).get(task)).get("filter_list"))
    filters = [str(mapping(each).get("name")) for each in listed_filters]
    filters = filters or list(dict.fromkeys(key.partition(",")[2] for key in figures if "," in key))
    repeats = set(seen.values())
    if not filters and len(repeats) == 1:
        filters = [str(turn) for turn in range(1, max(repeats) + 1)]
    if len(filters) < 2:
        return table
    if repeats != {len(filters)}:
        message = (
            f"{name} names no filter, and does not hold each document once for each of {listed(filters)}"
        )
        raise InputError(message, "copy the whole file, or use the results file for its totals")
    for turn, kept_by in enumerate(filters):
        for metric in table.columns:
            stated = figures.get(f"{metric},{kept_by}")
            if (
                metric in _RIGHT_OR_WRONG
                and _is_share(stated)
                and abs(table.columns[metric].numbers()[turns == turn].mean() - stated) > 1e-3
            ):
                message = f'{name} names no filter, and its rows do not give the {metric} of "{kept_by}"'
                raise InputError(message, "use the results file for its totals")
    return replace(
        table, columns={**table.columns, "filter": Column(filters, turns)}, names=(*table.names, "filter")
    )


def _check_whole(found: int, planned: int, name: str) -> None:
    if found < planned:
        raise InputError(
            f"{name} holds {found:,} of the {counted(planned, 'sample')} that were run",
            "copy the whole file, or use the results file for its totals",
        )
