"""Finds the files that a path or a glob names."""

import glob
import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from safetycase.base import limits
from safetycase.base.files import beside, relative, shown, where_is
from safetycase.base.problems import InputError, Problem
from safetycase.case.evidence_schema import Pattern
from safetycase.tables.readers.interface import Request, Results
from safetycase.tables.readers.lm_eval import results_beside
from safetycase.tables.readers.session_files import with_parts


@dataclass(frozen=True)
class Located:
    path: Path
    label: str  # the rows' `_file`
    named: bool = False
    companion: bool = False  # it has no rows of its own, but is read with another file
    reader: Callable[[Path, Request], Results] | None = None  # where its format is known


def locate(
    patterns: Iterable[Pattern], file: Path, *, sessions: bool = False
) -> tuple[list[Located], list[Problem]]:
    """Return the files that `file` names, and a problem for each pattern that finds none.

    With `sessions`, the files of a session's sub-agents are listed as its companions.
    """
    found, absent = [], []
    folder = beside(file, ".")
    for name, written in patterns:
        path = beside(file, written)
        if os.path.lexists(path):
            paths = [path]
        elif not re.search(r"[*?\[]", written):
            absent.append(Problem(f"{shown(path)} does not exist", where_is(path), code="no-file"))
            continue
        elif not (paths := _matches(written, file)):
            hint = f"it starts from {shown(folder)}"
            absent.append(Problem(f'no file matches "{written}"', hint, code="no-match"))
        found += [Located(path, name or relative(path, folder), name is not None) for path in paths]
    return found + _companions(found, folder, sessions), absent


def _companions(files: list[Located], folder: Path, sessions: bool) -> list[Located]:
    """Files that readers consult. They are listed so that they are pinned and bundled with the rest."""
    paths = dict.fromkeys(filter(None, (results_beside(file.path) for file in files)))
    if sessions:
        paths |= dict.fromkeys(with_parts([file.path for file in files]))
    listed = {file.path for file in files}
    return [
        Located(path, relative(path, folder), companion=True)
        for path in paths
        if path not in listed and path.is_file()
    ]


def _matches(written: str, file: Path) -> list[Path]:
    # Unlike Path.glob, this takes ".." and absolute patterns, and passes over hidden files.
    matches = glob.iglob(written.replace("\\", "/"), root_dir=beside(file, "."), recursive=True)  # noqa: PTH207
    names = sorted(islice(matches, limits.RESULTS_FILES + 1))
    if len(names) > limits.RESULTS_FILES:
        raise InputError(f'"{written}" matches over {limits.RESULTS_FILES:,} files', "narrow the pattern")
    # Excel leaves a "~$" file beside a workbook that is open.
    return [
        path for name in names if not (path := beside(file, name)).is_dir() and not path.name.startswith("~$")
    ]
