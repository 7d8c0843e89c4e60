"""Notes the files that a case's own code reads, so that a run can record those that the case does not list.

Python reports each file that is opened to an audit hook. A read belongs to a case's code if that code is on the stack.
"""

import inspect
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

from safetycase.base.python_source import is_installed

_sources: dict[str, set[Path]] = {}  # for each watched module's file, the functions' files that it serves
_read: dict[Path, set[Path]] = {}  # for each function's file, what its code has opened
_made: set[Path] = set()  # the files and folders that watched code created, which are no inputs


def watch(source: Path) -> None:
    """Start to note what the code of this file reads. Call it before the file is executed."""
    _install()
    _read[source.resolve()] = set()
    _made.clear()
    watch_modules(source, [source])


def watch_modules(source: Path, modules: Iterable[Path]) -> None:
    """Count what these modules read as read by `source`, which imports them."""
    for module in modules:
        _sources.setdefault(str(module), set()).add(source.resolve())


def files_read_by(sources: Iterable[Path]) -> set[Path]:
    """Return the files that the code of these sources has read since they were loaded."""
    return {path for source in sources for path in _read.get(source.resolve(), ())}


@cache
def _install() -> None:
    sys.addaudithook(_on_event)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in ("open", "tempfile.mkdtemp", "sqlite3.connect"):
        return
    if not isinstance(arguments[0], str | bytes | os.PathLike):
        return
    readers, frame = set[Path](), inspect.currentframe()
    while frame:
        readers |= _sources.get(frame.f_code.co_filename, set())
        frame = frame.f_back
    if readers:
        with suppress(OSError, ValueError, RuntimeError):  # the caller's own attempt will report a bad path
            flags = {"tempfile.mkdtemp": os.O_EXCL, "sqlite3.connect": os.O_CREAT}.get(event)
            _note(readers, Path(os.fsdecode(arguments[0])).resolve(), flags or arguments[2])


def _note(readers: set[Path], path: Path, flags: int) -> None:
    if path.parent.name == "__pycache__":
        path = Path(source_from_cache(str(path)))
    if flags & (os.O_TRUNC | os.O_EXCL) or (flags & os.O_CREAT and not path.exists()):
        _made.add(path)
    elif not flags & os.O_WRONLY and _is_input(path):
        for source in readers:
            _read[source].add(path)


def _is_input(path: Path) -> bool:
    return not is_installed(path) and _made.isdisjoint([path, *path.parents]) and path.is_file()
