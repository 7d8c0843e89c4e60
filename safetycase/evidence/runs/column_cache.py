"""Keeps the columns of a large log in the user's cache folder, so that `check` need not parse its transcripts again.

An entry is named by a digest of the file's contents, of what was asked of it, and of this release. It is no record:
if it is missing, damaged or cannot be written, the file is read as usual.
"""

import os
import time
from contextlib import suppress
from dataclasses import replace
from functools import cache as once
from importlib.metadata import version
from pathlib import Path
from tempfile import NamedTemporaryFile

from safetycase.base.files import digest_text, shown
from safetycase.base.limits import MIB, UNLIMITED
from safetycase.base.problems import InputError
from safetycase.base.text import fold
from safetycase.evidence.cache import Cache
from safetycase.tables.readers import read_results
from safetycase.tables.readers.extract import parse_extract, shape_of, stub
from safetycase.tables.readers.interface import Request, Results
from safetycase.tables.table import Column

LARGE = 4 * MIB  # a smaller source is read about as fast as its entry would be
_KEPT_FOR = 30 * 24 * 3600  # seconds since an entry was written
_LONG = 200  # characters


def read_cached(path: Path, request: Request, cache: Cache) -> Results:
    """Return a file's results, with the long texts of columns that nobody asked for abridged."""
    asked = (_release(), cache.digest(path, UNLIMITED), shown(path), shape_of(request), sorted(request.extra))
    name = f"{digest_text(repr(asked))[-40:]}.json"
    with suppress(OSError, RuntimeError, InputError), (_folder() / name).open("rb") as stream:
        return parse_extract(stream, request, shown(path))
    results = read_results(path, request)
    others = {key: _abridged(column) for key, column in results.table.others.items()}
    results = replace(results, table=replace(results.table, others=others))
    with suppress(OSError, RuntimeError):
        _keep(_folder() / name, stub("the columns of a log", {shape_of(request): results}))
    return results


@once
def _release() -> str:
    return version("safetycase")


def _folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "safetycase" / "columns"


def _abridged(column: Column) -> Column:
    values = [
        f"{value[:_LONG]} {digest_text(fold(value))[-16:]}"
        if isinstance(value, str) and len(value) > _LONG
        else value
        for value in column.values
    ]
    return Column(values, column.codes)


def _keep(entry: Path, data: bytes) -> None:
    """Write an entry whole, for this user's eyes only."""
    entry.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    _remove_old(entry.parent)
    with NamedTemporaryFile(dir=entry.parent, delete=False) as stream:
        stream.write(data)
    Path(stream.name).replace(entry)


@once
def _remove_old(folder: Path) -> None:
    for entry in folder.iterdir():
        if time.time() - entry.stat().st_mtime > _KEPT_FOR:
            entry.unlink(missing_ok=True)
