"""Finds the cases under folders. A file that may be a broken case is taken for one, so that it is reported."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from safetycase.base import limits
from safetycase.base.diagnostics import MalformedError
from safetycase.base.files import read_bytes, shown, where_is
from safetycase.base.problems import InputError
from safetycase.case.files import ReadDocument
from safetycase.records.pins import lock_path
from safetycase.records.reviews import reviews_path

_SUFFIXES = (".yaml", ".yml")
_NOT_OURS = frozenset({"node_modules", "__pycache__", "site-packages"})
_CASE_WORDS = re.compile(rb"(?i)(^|[\s{,\"'\xbf\xfe\xff])(argument|claim|supported_by)[\"']?\s*:")


@dataclass
class CaseFiles:
    cases: list[Path] = field(default_factory=list)
    named: set[Path] = field(default_factory=set)  # given one by one, so audited whatever they are
    others: list[Path] = field(default_factory=list)  # YAML that is something else, such as an experiment
    unreadable: list[tuple[Path, str]] = field(default_factory=list)  # folders


def find_cases(paths: Sequence[Path], read: ReadDocument) -> CaseFiles:
    found, seen = CaseFiles(), set[str]()
    for path in paths:
        if not os.path.lexists(path):
            raise InputError(f"{shown(path)} does not exist", where_is(path).partition(";")[0])
    found.named = {path for path in paths if not path.is_dir()}
    for path in sorted(paths, key=Path.is_dir):
        for file in _walk(path, found, seen) if path.is_dir() else [path]:
            if (real := os.path.realpath(file)) not in seen:
                seen.add(real)
                (found.cases if file in found.named or _is_case(file, read) else found.others).append(file)
    return found


def has_records(path: Path) -> bool:
    return os.path.lexists(lock_path(path)) or os.path.lexists(reviews_path(path))


def _walk(top: Path, found: CaseFiles, seen: set[str]) -> Iterator[Path]:
    def refused(error: OSError) -> None:
        found.unreadable.append((Path(error.filename), str(error.strerror)))

    for folder, folders, files in os.walk(top, onerror=refused, followlinks=True):
        if (real := os.path.realpath(folder)) in seen or "pyvenv.cfg" in files:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in _NOT_OURS)
        yield from (Path(folder, n) for n in sorted(files) if n.lower().endswith(_SUFFIXES) and n[0] != ".")


def _is_case(path: Path, read: ReadDocument) -> bool:
    try:
        document = read(path, limits.YAML_VALUES)
    except MalformedError:
        try:  # NULs are dropped so that the words show in UTF-16 too
            data = read_bytes(path, limits.YAML_BYTES).replace(b"\0", b"")
        except InputError:
            return True
        return bool(_CASE_WORDS.search(data)) or not data.strip() or has_records(path)
    if not isinstance(document.data, dict):
        return document.data is None or has_records(path)
    if "kind" in document.data:  # an experiment
        return "argument" in document.data
    return (
        "argument" in document.data
        or isinstance(document.data.get("system"), dict)
        or bool(_CASE_WORDS.search(document.text.encode("utf-8", "replace")))
        or has_records(path)
    )
