"""One module for each format of results. Each has `accepts(file)` and `read(file, request)`."""

import re
from dataclasses import replace
from itertools import islice
from pathlib import Path

from safetycase.base.placeholders import refuse_conflict
from safetycase.base.problems import InputError
from safetycase.tables.readers import (
    delimited,
    inspect_log,
    installed,
    json_rows,
    junit,
    lm_eval,
    parquet,
    transcripts,
    workbook,
)
from safetycase.tables.readers.interface import Format, Remember, Request, Results, ResultsFile

_SEARCHED = 64  # MiB
_PICTURE = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF.{4}WEBP|.{4}ftyp(hei[cx]|mif1|avif)|BM.{4}\0{4}",
    re.DOTALL,
)
# The first that accepts a file reads it.
READERS: tuple[Format, ...] = (
    parquet,
    installed,
    inspect_log,
    workbook,
    lm_eval,
    json_rows,
    junit,
    delimited,
)


def _refuse_conflict(file: ResultsFile) -> None:
    """Only the start is searched, so that a file past a limit is still refused quickly."""
    start = b"".join(islice(file.chunks(), _SEARCHED))
    if b"<<<<<<< " in start:
        refuse_conflict(start.decode("latin-1").replace("\r", "").split("\n"), file.name)


def read_results(path: Path, request: Request, remember: Remember | None = None) -> Results:
    """Read a file, or raise `InputError` unless all of it can be read. With `remember`, it is parsed only once."""
    file = ResultsFile(path, remember)
    if not file.head.strip():
        raise InputError(f"{file.name} is empty", "export the results again")
    if _PICTURE.match(file.head):
        hint = "use the spreadsheet or the log that holds the results, with a row for each try"
        raise InputError(f"{file.name} is a picture, and no results can be read from a picture", hint)
    if (reader := _reader_of(file)) is None:
        _refuse_conflict(file)
        raise InputError(
            f"{file.name} is not in a format that can be read", "save it as CSV, JSON Lines or .xlsx"
        )
    try:
        if request.transcripts and reader is not inspect_log:
            results = transcripts.read(file, request, request.transcripts, reader)
        else:
            results = reader.read(file, request)
    except InputError:
        _refuse_conflict(file)
        raise
    # Markers can pass for the cells of a lone column, or for a title above the header.
    if len(results.table.names) == 1 or file.head.startswith(b"<<<<<<< "):
        _refuse_conflict(file)
    # Notes reach reports, which must read the same from any folder.
    return replace(results, notes=tuple(note.replace(file.name, path.name) for note in results.notes))


def holds_transcripts(path: Path, request: Request, remember: Remember) -> bool:
    """Whether a file that is no harness's log starts with agents' episodes."""
    file = ResultsFile(path, remember)
    reader = _reader_of(file) if file.head.strip() else None
    if reader is None or reader not in (json_rows, parquet, delimited):
        return False
    # A table is read whole, so only if it looks likely.
    return (reader is not delimited or b'""role""' in file.head) and transcripts.recognises(
        file, request, reader
    )


def _reader_of(file: ResultsFile) -> Format | None:
    return next((reader for reader in READERS if reader.accepts(file)), None)
