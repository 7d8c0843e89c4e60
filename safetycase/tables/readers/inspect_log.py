"""Inspect logs, as `.eval` or `.json`: a row for each sample and epoch that was planned."""

import math
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, count, islice
from typing import Any

import numpy as np
from pydantic_core import from_json

from safetycase.base.json_values import Json, items, mapping
from safetycase.base.problems import InputError, counted, listed, shortened
from safetycase.base.text import fold
from safetycase.stats.interval import Interval
from safetycase.tables.names import CAUSE_COLUMN
from safetycase.tables.readers import archive, controlarena, records
from safetycase.tables.readers.archive import Archive
from safetycase.tables.readers.inspect_models import LogModels
from safetycase.tables.readers.inspect_sample import SampleReader
from safetycase.tables.readers.interface import SERVED, Request, Results, ResultsFile, check_row_count, day_of
from safetycase.tables.readers.json_cursor import Cursor
from safetycase.tables.readers.transcript_cells import DECLARED, RANGES, VALUES, texts_kept
from safetycase.tables.table import Column, Table

_NEWEST = 3  # of the log formats
_HEADER = "header.json"
_VALUES = VALUES | dict.fromkeys(("stop_reason", "limit", "error", "task", "id"), ())
_RANGES = RANGES | {"epoch": Interval(1, math.inf), "reasoning_tokens": Interval(0, math.inf)}
_GRADED, _MONITOR = re.compile("model_graded|judge|llm_grade"), re.compile("monitor|suspici")
_GRADER_OPTIONS = frozenset({"model_role", "grader", "grader_model", "judge", "judge_model", "grade_pattern"})
_UNFINISHED = 'finish it with "inspect eval-retry", and name only the new log'


def accepts(file: ResultsFile) -> bool:
    if archive.is_zip(file):
        return file.suffix == ".eval" or bool(re.search(rb"_journal/|header\.json|_epoch_", file.head))
    return (
        file.suffix not in (".jsonl", ".ndjson")
        and re.match(rb'\{\s*"(version|status|eval|error)"\s*:', file.start) is not None
        and all(re.search(rb'"%b"\s*:' % key, file.start) for key in (b"eval", b"created", b"task"))
    )


def read(file: ResultsFile, request: Request) -> Results:
    request.check_flat(f"{file.name} is an Inspect log")
    variant = SampleReader.needs(request), texts_kept(request), request.transcripts

    def parsed(alias: str | None) -> tuple[Table, _Log]:
        return records.shared_table(file, request, partial(_read, file, request, alias), (variant, alias))

    table, log = parsed(None)
    if alias := log.answered_by.alias:
        table, log = parsed(alias)
    return log.results(table)


def _read(file: ResultsFile, request: Request, alias: str | None, flat: records.Flattened) -> "_Log":
    log = _Log(file.name, request, alias)
    if archive.is_zip(file):
        with archive.opened(file) as zipped:
            flat.add_records(log.completed(_zipped_rows(zipped, log)))
    else:
        flat.add_records(log.completed(_json_rows(Cursor(file.chunks(), file.name, file.encoding), log)))
    return log


def _json_rows(cursor: Cursor, log: "_Log") -> Iterator[Json]:
    for key in cursor.keys():  # noqa: SIM118
        if key == "samples":
            yield from log.rows(cursor.items())
        elif key in ("reductions", "logging"):
            cursor.skip(3)
        else:
            log.header[key] = cursor.value()
    cursor.finish()
    log.check_header()


def _zipped_rows(zipped: Archive, log: "_Log") -> Iterator[Json]:
    if _HEADER not in zipped.members:
        if "_journal/start.json" in zipped.members:
            raise InputError(f"{log.name} is of a run that crashed or is still going", _UNFINISHED)
        raise InputError(f"{log.name} is a zip, but no Inspect log", "unpack it, and name the files in it")
    log.header = mapping(_member(zipped, _HEADER))
    log.check_header()
    names = [name for name in zipped.members if name.startswith("samples/") and name.endswith(".json")]
    if any(name.endswith("/sample.json") for name in names):
        raise InputError(f"{log.name} holds its samples in chunks", "use the log that it was converted from")
    yield from log.rows(_member(zipped, name) for name in names)


def _member(zipped: Archive, name: str) -> Any:
    data = zipped.read(name)
    with suppress(ValueError):  # the slower parser allows broken characters, and says where a fault is
        return from_json(data)
    cursor = Cursor([data], zipped.place(name))
    value = cursor.value()
    cursor.finish()
    return value


class _Log:
    def __init__(self, name: str, request: Request, alias: str | None) -> None:
        self.name, self.request = name, request
        self.answered_by = LogModels(())
        self._served = ((SERVED, alias),) if alias else ()
        self.header: Json = {}
        self._places: dict[tuple[int, str], int] = {}  # for each epoch and id, its last row
        self._lacking = 0

    @property
    def spec(self) -> Json:
        return mapping(self.header.get("eval"))

    def rows(self, samples: Iterable[Any]) -> Iterator[Json]:
        self.answered_by = LogModels(model for _, model in (*self._models(), *self._served))
        reader = SampleReader(self.spec, self.request, self._agent(), self.answered_by)
        for sample in map(mapping, samples):
            epoch = sample.setdefault("epoch", 1)
            if not isinstance(sample.get("id"), int | str) or not isinstance(epoch, int):
                raise InputError(f"{self.name} has a sample with no id or epoch", "export the log again")
            yield reader.row(sample)

    def _agent(self) -> str | None:
        return next((model for role, model in self._models() if role in ("untrusted", "model")), None)

    def check_header(self) -> None:
        if isinstance(version := self.header.get("version"), int) and version > _NEWEST:
            raise InputError(f"{self.name} is in Inspect's log format {version}", "upgrade safetycase")
        if (status := self.header.get("status")) != "success":
            cause = mapping(self.header.get("error")).get("message")
            why = f" ({shortened(str(cause), 80)})" if cause else ""
            message = (
                f'{self.name} did not finish: its status is "{shortened(str(status or "started"))}"{why}'
            )
            raise InputError(message, _UNFINISHED)

    def results(self, table: Table) -> Results:
        # The two containers order samples differently, and a sample that was run again is logged twice.
        order = sorted(self._places, key=lambda key: (key[0], len(key[1]), key[1]))
        rows_kept = np.fromiter(map(self._places.__getitem__, order), np.intp, len(order))
        spec, agent = self.spec, self._agent()
        whole_log = {"task": str(spec.get("task") or "") or None, "model": agent}
        table = table.take(rows_kept)
        columns = {name: Column.repeating(value, table.size) for name, value in whole_log.items()}
        names = dict.fromkeys([*SampleReader.COLUMNS, *table.names, *whole_log])
        return Results(
            replace(table, columns={**table.columns, **columns}, names=tuple(names)),
            dates=day_of(spec.get("created")),
            models=(*self._models(), *self._served),
            unit=("id",),
            origin=f"{spec.get('run_id')} {spec.get('task_id')} {agent}" if spec.get("task_id") else "",
            notes=tuple(self._notes()),
            graded=self._graded(names),
            digested="(?!(input|target|stop_reason)$)",
            values=_VALUES | {name: () for name in table.columns if name.startswith("reasons.")},
            ranges=_RANGES | controlarena.ranges(table),
        )

    def _graded(self, columns: Iterable[str]) -> tuple[str, ...]:
        """Return the columns of the scorers that ask a model for their grade."""
        results = mapping(self.header.get("results"))
        scorers = [*items(self.spec.get("scorers")), *items(results.get("scores"))]
        named = {
            fold(str(each.get("scorer") or each.get("name"))).rpartition("/")[2]
            for each in map(mapping, scorers)
            if _GRADER_OPTIONS.intersection(mapping(each.get("options") or each.get("params")))
        }
        if _GRADED.search(str(mapping(results.get("scorer")).get("name"))):  # as format 1 had it
            named.add("score")
        paths = (name.split(".") for name in map(fold, columns) if name.startswith(("scores.", "answers.")))
        return tuple(
            ".".join(path)
            for path in paths
            if (path[1] in named or _GRADED.search(path[1])) and not _MONITOR.search(path[1])
        )

    def _notes(self) -> Iterator[str]:
        if self._lacking:
            yield f"{self.name} lacks {counted(self._lacking, 'planned sample')}, whose results are unknown."
        if others := self.answered_by.others:
            yield f"In {self.name}, the samples that were answered by {listed(others, 3)} are unknown."
        if self.request.transcripts and self.request.transcripts.declared:
            yield DECLARED[self.request.transcripts.declared]

    def completed(self, rows: Iterable[Json]) -> Iterator[Json]:
        for place, row in enumerate(chain(rows, self._absent())):
            self._places[row["epoch"], str(row["id"])] = place
            yield row

    def _absent(self) -> Iterator[Json]:
        """An unknown row for each sample that was planned and not logged, as after a drain or an early stop."""
        if not self._places:
            raise InputError(f"{self.name} holds no samples", "run it without --no-log-samples")
        dataset, config = mapping(self.spec.get("dataset")), mapping(self.spec.get("config"))
        epochs = max(_whole(config.get("epochs")), 1)
        ids = {str(name): name for name in items(dataset.get("sample_ids")) if isinstance(name, int | str)}
        ids = {name: name for _, name in self._places} | ids
        planned = max(_whole(mapping(self.header.get("results")).get("total_samples")), len(ids) * epochs)
        if not dataset.get("sample_ids") and not config.get("sample_id") and not self.header.get("results"):
            size, limit = _whole(dataset.get("samples")), config.get("limit")
            planned = max(planned, epochs * (size if limit is None else min(size, _whole(limit))))
        check_row_count(planned, self.name)
        unnamed = islice((f"absent {number}" for number in count(1)), -(-planned // epochs) - len(ids))
        for name in chain(ids.values(), unnamed):
            for epoch in range(1, epochs + 1):
                if (epoch, str(name)) not in self._places:
                    self._lacking += 1
                    row = {"id": name, "epoch": epoch, CAUSE_COLUMN: "planned, but not in the log"}
                    yield row | controlarena.of_log(self.spec)

    def _models(self) -> tuple[tuple[str, str], ...]:
        pairs = [("model", self.spec.get("model"))]
        for role, held in mapping(self.spec.get("model_roles")).items():
            entries = held if isinstance(held, list) else [held]
            pairs += [(role, entry.get("model") if isinstance(entry, dict) else entry) for entry in entries]
        named = [(role, model) for role, model in pairs if isinstance(model, str) and model != "none/none"]
        return tuple(controlarena.with_monitor(named, self.spec))


def _whole(value: object) -> int:
    return value if isinstance(value, int) and value > 0 else 0
