"""Finds the files in which Claude Code and Codex keep a session's sub-agents and forks."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from safetycase.base.files import note_read, open_bytes, stamping, stands_in
from safetycase.base.json_values import Json, mapping
from safetycase.base.problems import InputError
from safetycase.tables.readers import json_rows
from safetycase.tables.readers.interface import ResultsFile
from safetycase.transcript.shapes import codex
from safetycase.transcript.shapes.sessions import FILE

_LOG = re.compile(r"\.jsonl(\.gz)?$")
_DAY_FOLDER = re.compile(r"\d{4}/\d\d/\d\d")
_GLANCE = 50  # lines in which a session of Claude Code must name itself
_Children = dict[str, list[tuple[Path, "Link"]]]


class Link(NamedTuple):
    """Which thread a file holds, and which thread started it. The ids are digests, as a bundle's stub keeps them."""

    program: str
    thread: str
    parent: str


def link_of(path: Path) -> Link | None:
    """Return None for a file that is no session, or that cannot be read."""
    if not _LOG.search(path.name):
        return None
    with suppress(InputError, ValueError, TypeError, KeyError):
        if stands_in(path):
            with open_bytes(path, stub=True) as stream:
                return Link(*json.load(stream)["link"])
        for line in map(mapping, islice(json_rows.documents(ResultsFile(path)), _GLANCE)):
            meta = mapping(line.get("payload"))
            if line.get("type") == "session_meta" and meta.get("id"):
                return Link("codex", _digest(meta["id"]), _digest(codex.parent_of(meta)))
            if "type" not in line:
                break
            if session := _digest(line.get("sessionId")):
                return Link("claude", "", session) if line.get("isSidechain") else Link("claude", session, "")
    return None


def _digest(name: object) -> str:
    return hashlib.sha256(repr(name).encode()).hexdigest()[:32] if name else ""


def _children(folder: Path, pattern: str) -> _Children:
    """Return the files that match, by the thread that started each."""
    paths, found = sorted(folder.glob(pattern)), defaultdict(list)
    for each in {folder, *(path.parent for path in paths)}:
        note_read(each)
    with stamping({}):  # a file's first line never changes, so a session depends on the folders alone
        for path in paths:
            if (link := link_of(path)) and link.parent:
                found[link.parent].append((path, link))
    return found


def _parts_of(path: Path, children_in: Callable[[Path, str], _Children]) -> list[Path]:
    """Return the other files of the session that this file holds, each after the one that started it."""
    if not _LOG.search(path.name):
        return []
    found = []
    if (folder := path.with_name(_LOG.sub("", path.name) or path.name) / "subagents").is_dir():
        note_read(folder)
        found = sorted(each for each in folder.rglob("*.json*") if each.is_file() and each.name[0] != ".")
    if (link := link_of(path)) is None:
        return found
    # Earlier versions of Claude Code keep sub-agents beside the session. Codex files each thread by its first day.
    top, pattern = path.parent, "agent-*.jsonl*" if link.program == "claude" else "*.jsonl*"
    if link.program == "codex" and _DAY_FOLDER.fullmatch("/".join(top.parts[-3:])):
        top, pattern = top.parents[2], f"*/*/*/{pattern}"
    children = children_in(top, pattern)
    threads = [link.thread]
    for thread in threads:
        for child, own in children.get(thread, ()):
            if not own.thread or own.thread not in threads:
                found.append(child)
                threads += filter(None, [own.thread])
    return found


def parts_of_each(paths: Iterable[Path]) -> dict[Path, list[Path]]:
    children_in = cache(_children)
    return {path: _parts_of(path, children_in) for path in paths}


def with_parts(paths: list[Path]) -> list[Path]:
    """Return the files, followed by any other files of their sessions."""
    return list(dict.fromkeys([*paths, *(part for parts in parts_of_each(paths).values() for part in parts)]))


def without_parts(paths: Iterable[Path]) -> list[Path]:
    """Leave out the files that are read as part of another one's session."""
    owners = parts_of_each(listed := list(paths))
    owned: set[Path] = set()
    # A session has more parts than any of its parts. Of two files that name each other, the first is kept.
    for path in sorted(owners, key=lambda path: -len(owners[path])):
        if owners[path] and path.resolve() not in owned:
            owned.update(part.resolve() for part in owners[path])
    return [path for path in listed if path.resolve() not in owned] if owned else listed


def lines_of_parts(file: ResultsFile) -> Iterator[Json]:
    """Yield the lines of the session's other files, each marked with its file."""
    parts = _parts_of(
        file.path, lambda top, pattern: file.once(pattern, lambda: _children(top, pattern), top)
    )
    for number, path in enumerate(parts):
        if not (part := ResultsFile(path)).head.strip():
            continue
        # Beside a sub-agent's transcript, a small file describes its task.
        kind = {"type": "sub-agent"} if ".meta." in path.name else {}
        for line in json_rows.documents(part):
            yield {**kind, **(mapping(line) or {"value": line}), FILE: f"{number}/{path.name}"}
