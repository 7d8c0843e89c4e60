"""Recognises the files of a guard's log. `records/guard_log.py` describes their format."""

import datetime as dt
import re
from pathlib import Path

from safetycase.base.dates import read_day
from safetycase.base.files import note_read, open_bytes
from safetycase.base.problems import InputError

INDEX = "guard-index.head"
LOG_NAME = re.compile(r"guard-(?P<day>\d{4}-\d\d-\d\d)-(?P<token>[0-9a-f]{12})\.jsonl")
_FIRST_ROW = re.compile(rb'[^\n]{0,4}\{ ?"guard_log": ?\d')


def day_of(log: Path) -> dt.date | None:
    """Return the day in the name of a guard's log, or None for any other name."""
    found = LOG_NAME.fullmatch(log.name)
    return read_day(found["day"]) if found else None


def head_of(log: Path) -> Path:
    return log.with_suffix(".head")


def is_guard_log(path: Path) -> bool:
    """Return whether a file has the name of a guard's log, or starts as one does."""
    if LOG_NAME.fullmatch(path.name):
        return True
    try:
        with open_bytes(path) as stream:
            return bool(_FIRST_ROW.match(stream.read(32)))
    except InputError:
        return False


def logs_in(folder: Path) -> list[Path]:
    """Return the guard's logs in a folder, in order of day, with any copies that were made of them."""
    note_read(folder / "*")
    return sorted(path for path in folder.glob("[!.]*.jsonl") if is_guard_log(path))


def is_of_a_log(path: Path) -> bool:
    """Return whether this is a guard's log folder, or one of the files that a guard writes there."""
    if path.name.startswith("guard-") and path.suffix in (".jsonl", ".head"):
        return True
    return path.is_dir() and (path / INDEX).exists()
