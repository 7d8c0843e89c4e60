"""One module for each format of results. Each has `accepts(file)` and `read(file, request)`."""

from pathlib import Path

from safetycase.evidence.readers import delimited, json_rows
from safetycase.evidence.readers.interface import Reader, Request, Results, ResultsFile
from safetycase.source.files import collector_paused
from safetycase.source.problems import InputError

READERS: tuple[Reader, ...] = (json_rows, delimited)  # the first that accepts a file reads it


def read_results(path: Path, request: Request) -> Results:
    """Raises `InputError` unless the whole file can be read."""
    file = ResultsFile(path)
    if not file.head.strip():
        raise InputError(f"{file.name} is empty", "export the results again")
    for reader in READERS:
        if reader.accepts(file):
            with collector_paused():
                return reader.read(file, request)
    raise InputError(f"{file.name} is not in a format that can be read", "use CSV, TSV, JSON or JSON Lines")
