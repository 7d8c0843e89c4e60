"""`read_as: transcripts`: a row for each episode, with the record's own fields and what its turns come to."""

import datetime as dt
from array import array
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from safetycase.base.doubts import Rule
from safetycase.base.json_values import Json
from safetycase.base.problems import InputError, counted, listed
from safetycase.base.text import fold
from safetycase.tables.names import CAUSE_COLUMN
from safetycase.tables.readers import json_rows
from safetycase.tables.readers.interface import (
    SERVED,
    Format,
    Request,
    Results,
    ResultsFile,
    RowsElsewhereError,
    day_of,
)
from safetycase.tables.readers.records import Flattened, shared_table
from safetycase.tables.readers.session_files import lines_of_parts
from safetycase.tables.readers.transcript_cells import (
    DECLARED,
    RANGES,
    TRANSCRIPT,
    VALUES,
    gained,
    stored,
    texts_kept,
)
from safetycase.tables.table import Column
from safetycase.transcript import Transcript
from safetycase.transcript.episodes import Episode, Reading, SeveralListsError, episodes, is_conversation
from safetycase.transcript.shapes.parts import ShapeError
from safetycase.transcript.shapes.registry import is_episode
from safetycase.transcript.stored import TranscriptStore

_SHAPES = "docs/transcripts.md and docs/log-formats.md list the formats that are read"
_CONTINUED = "continued"
_SESSION = "session_id"
_GLANCE = 200  # records


LOG_OF_REQUESTS = Rule(
    "log-of-requests",
    "seen",
    "Many transcripts are only the start of another in the same file.",
    "A log with a record for each request holds each episode many times, mostly before anything went wrong. The "
    "column `continued` is true for those records: leave them out.",
    "where: not continued",
)


def read(file: ResultsFile, request: Request, reading: Reading, form: Format) -> Results:
    if request.explode:
        raise InputError(f"{file.name} is read as transcripts, a row for each", 'remove "explode" or "steps"')
    request = request.also(_SESSION)
    header = None if hasattr(form, "rows_of") else request  # a table's header is found by the request
    variant = reading, texts_kept(request), TRANSCRIPT in request.columns | request.extra, header
    table, rows = shared_table(file, request, partial(_fill, file, request, reading, form), variant)
    continued = np.isin(rows.ends, rows.openings)
    asked = (
        {_CONTINUED: Column([False, True], continued.astype(np.intp))} if request.wants(_CONTINUED) else {}
    )
    doubts = []
    # A few short episodes may begin as a longer one does by chance. In a log of requests, most do.
    if _CONTINUED not in request.columns and (count := int(continued.sum())) >= max(2, rows.count / 3):
        message = f"{count:,} of the {rows.count:,} records of {file.path.name} are the start of another"
        doubts.append(LOG_OF_REQUESTS.doubt(message, f'add "where: not {_CONTINUED}"', records=count))
    notes = [DECLARED[reading.declared]] if reading.declared else []
    if rows.empty:
        notes.append(
            f"{file.name} has {counted(rows.empty, 'record')} with no response, whose columns are unknown."
        )
    return Results(
        replace(table, columns={**table.columns, **asked}),
        dates=tuple(rows.dates),
        # Where there are several, `where` may be about to pick one: the column says which rows are whose.
        models=tuple((SERVED, model) for model in rows.models) if len(rows.models) == 1 else (),
        unit=rows.unit,
        notes=tuple(notes),
        doubts=tuple(doubts),
        values=VALUES,
        ranges=RANGES,
    )


def _fill(file: ResultsFile, request: Request, reading: Reading, form: Format, flat: Flattened) -> "_Rows":
    rows = _Rows(request)
    try:
        flat.add_records(map(rows.row, episodes(_records(file, request, form), reading)))
    except SeveralListsError as error:
        hint = f'name one as "messages:", such as {error.choices[0]}'
        raise InputError(f"record {rows.count + 1} of {file.name} is ambiguous: {error}", hint) from None
    except ShapeError as error:
        raise InputError(
            f"transcript {rows.count + 1} of {file.name} cannot be read: {error}", _SHAPES
        ) from None
    except RecursionError:
        raise InputError(f"{file.name} is nested too deeply", "simplify it") from None
    if rows.count == rows.empty:
        raise _none_found(file, request, reading, rows)
    return rows


def recognises(file: ResultsFile, request: Request, form: Format) -> bool:
    try:
        first = islice(_records(file, request, form), _GLANCE)
        steps = (step for episode in episodes(first, Reading()) for step in episode.transcript.steps)
        return any(step.text or step.tool_calls or not step.opaque for step in steps)
    except SeveralListsError:
        return True
    except (InputError, ShapeError, RecursionError):
        return False


class _Rows:
    def __init__(self, request: Request) -> None:
        self.request, self.store = request, TranscriptStore()
        self.count = self.empty = 0
        self.models: set[str] = set()
        self.dates: list[dt.date] = []
        self.unit: tuple[str, ...] = ()
        self.first: Json = {}
        self.openings = array("q")  # a hash of each episode up to each step but its last
        self.ends = array("q")

    def row(self, episode: Episode) -> Json:
        transcript, own = episode.transcript, episode.fields
        self.count, self.first = self.count + 1, self.first or own
        self.models.update(transcript.models)
        hashes = _hashes(transcript)
        self.openings.extend(hashes[:-1])
        self.ends.append(hashes[-1] if hashes else -1)  # no hash is -1
        # Scout's rows say so as Inspect's samples do, and what broke off is no measurement of the model.
        errored = "transcript_id" in own and bool(own.get("error"))
        if episode.session:  # its sub-agents have files of their own
            self.dates += day_of(own.get("timestamp"))
            self.unit = (_SESSION,) if own.get(_SESSION) else ()
        columns = gained(transcript, self.request)
        if not transcript.steps:
            self.empty += 1
            columns.setdefault(CAUSE_COLUMN, "the record holds no response")
        if errored:
            unknown = (*columns, "score", "success")
            columns = dict.fromkeys(unknown) | {CAUSE_COLUMN: "the sample ended in an error"}
        # With it, rows that share their task raise a doubt as they do in any other file.
        columns["task_text"] = transcript.task or None
        taken = {*columns, "reasoning", "actions", TRANSCRIPT}
        displaced = {key: value for key, value in own.items() if fold(key) in taken}
        kept = {key: value for key, value in own.items() if key not in displaced}
        displaced = {key: value for key, value in displaced.items() if value != columns.get(fold(key))}
        if TRANSCRIPT in self.request.columns | self.request.extra:
            columns[TRANSCRIPT] = None if errored else stored(transcript, self.store)
        return {**kept, **columns, **({"own": displaced} if displaced else {})}


def _hashes(transcript: Transcript) -> list[int]:
    """A later request may leave out the earlier reasoning."""
    running, found = 0, []
    for turn in transcript.turns:
        running = hash((running, turn.role, turn.text))
        for call in turn.tool_calls:
            running = hash((running, call.name, *call.arguments, *map(str, call.arguments.values())))
        if turn.role == "assistant":
            found.append(running)
    return found


def _records(file: ResultsFile, request: Request, form: Format) -> Iterator[Json]:
    if form is json_rows and not request.rows:
        for document in json_rows.documents(file):
            yield from _within(document)
        yield from lines_of_parts(file)
    elif rows_of := getattr(form, "rows_of", None):
        yield from rows_of(file, request)
    else:  # a table, with the messages as JSON text
        table = form.read(file, replace(request, everything=True, transcripts=None)).table
        yield from (
            {name: column[row] for name, column in table.columns.items()} for row in range(table.size)
        )


def _within(document: Any) -> Iterator[Json]:
    """A bare list of messages is one episode, whether it is the whole file, a line or an item."""
    if isinstance(document, dict):
        yield document
    elif not isinstance(document, list):
        raise ShapeError("it is neither an object nor a list")
    elif not document or is_conversation(document) or is_episode(document):
        yield {"messages": document}
    else:
        for item in document:
            yield from _within(item)


def _none_found(file: ResultsFile, request: Request, reading: Reading, rows: _Rows) -> InputError:
    where = f' under "{reading.messages}"' if reading.messages else ""
    message = f"{file.name} holds no messages of an assistant{where}"
    lists = [
        key
        for key, value in rows.first.items()
        if isinstance(value, list) and value and isinstance(value[0], dict)
    ]
    if rows.count == 1 and lists and not (request.rows or reading.messages):
        return RowsElsewhereError(
            message, f'if the episodes are in {listed(lists)}, name it as "rows:"', lists
        )
    return InputError(message, f'name their list as "messages:", or remove "read_as"; {_SHAPES}')
