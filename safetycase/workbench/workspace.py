"""The folder that is served, and the little that the server remembers about it."""

import secrets
import time
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from safetycase.base.diagnostics import MalformedError
from safetycase.base.document import Document, parse_document, read_document
from safetycase.base.files import EscapeError, digest_text, relative, shown, stamp
from safetycase.base.problems import InputError, Problem
from safetycase.base.source_file import ChangedError, SourceFile, unified
from safetycase.base.text import unix_lines
from safetycase.base.yaml_edit import edited
from safetycase.case.model import Case
from safetycase.evidence.cache import Cache
from safetycase.pipeline import load
from safetycase.workbench.jobs import Job
from safetycase.workbench.sitting import Sitting
from safetycase.workbench.undoing import undone

LOG_INTERVAL = 60  # seconds for which a page stays as it is when only a live log has changed
Edit = tuple[tuple[str, ...], Any]  # keys from the top of the file, and their value; None removes them


class Saved(NamedTuple):
    label: str
    before: SourceFile
    after: SourceFile

    @property
    def diff(self) -> str:
        return unified(self.before.text, self.after.text, shown(self.after.path))


class Notice(NamedTuple):
    """What came of a request, for the page that follows it."""

    text: str
    diff: str = ""
    problems: Sequence[Problem] = ()


class Watched(NamedTuple):
    """The stamps of the files that a page was made from."""

    files: Mapping[str, object]
    logs: Mapping[str, object]
    made: float


def version_of(case: Case) -> str:
    """A form carries this, so that it is never applied to a case that its user did not see."""
    documents = {case.document, *(node.document for node in case.nodes.values())}
    return digest_text(" ".join(sorted(digest_text(document.text) for document in documents)))


def changed_text(document: Document, edits: Sequence[Edit]) -> tuple[SourceFile, str]:
    file = SourceFile.read(document.path)
    if unix_lines(text := file.text) != document.text:
        raise ChangedError(document.path)
    for keys, value in edits:
        text = edited(text, keys, value)
    return file, text


def with_text(case: Case, path: Path, text: str) -> Case:
    """The case as it would be if one of its files held this text. Raises `MalformedError`."""

    def read(each: Path, values_left: int) -> Document:
        return parse_document(text, each, values_left) if each == path else read_document(each, values_left)

    return load(case.path, read)


@dataclass
class Workspace:
    root: Path  # with no link in it
    allow_run: bool = False
    project: Path | None = None  # a folder around the root, from which its cases may read their evidence
    cache: Cache = field(default_factory=Cache)
    history: dict[Path, list[Saved]] = field(default_factory=lambda: defaultdict(list))  # by case
    jobs: dict[Path, Job] = field(default_factory=dict)  # the latest of each case
    notices: dict[str, Notice] = field(default_factory=dict)
    watched: dict[str, Watched] = field(default_factory=dict)
    sittings: dict[tuple[Path, str], Sitting] = field(default_factory=dict)  # by case and node
    responder: str = ""  # who last answered a flagged step or a row; the next form suggests this name
    first_read: dict[Path, Case] = field(default_factory=dict)  # each case, as a page first showed it
    shown_fields: dict[str, Sequence[Any]] = field(default_factory=dict)  # those of the form at each address

    @property
    def readable(self) -> Path:
        """The folder outside which nothing is read."""
        return self.project or self.root

    def check_writable(self, path: Path) -> None:
        if not path.resolve().is_relative_to(self.root):
            raise InputError(
                f"{self.name(path)} is outside the folder that is served, so it can be read but not changed",
                "start the workbench on a folder that holds it",
            )

    def records_outside(self, folder: Path) -> str:
        """Return the name of an experiment's folder of runs if it is outside the served folder, or else nothing.

        Such a folder is written to only if running is allowed, since a case's code could then write there anyway.
        """
        if folder.resolve().is_relative_to(self.root):
            return ""
        if not folder.resolve().is_relative_to(self.readable):
            raise EscapeError(self.name(folder))
        if not self.allow_run:
            self.check_writable(folder)
        return self.name(folder.resolve())

    def path(self, name: str) -> Path:
        path = self.root / name.replace("\0", "")
        if ".." in path.parts or not path.resolve().is_relative_to(self.root):
            raise EscapeError(name)
        return path

    def name(self, path: Path) -> str:
        return relative(path, self.root)

    def save(self, case: Case, label: str, file: SourceFile, text: str) -> Saved:
        self.check_writable(file.path)
        saved = Saved(label, file, file.write(text))
        self.history[case.path].append(saved)
        return saved

    def undo(self, case_path: Path, length: int) -> Saved:
        """`length` is that of the history that the user saw: another tab may have added to it."""
        history = self.history[case_path]
        if not history or len(history) != length:
            raise InputError("that is no longer the last edit", "look at the edits again")
        last = history[-1]
        file, text = SourceFile.read(last.after.path), last.before.text
        if file.data != last.after.data:
            text = undone(file.path, text, last.after.text, file.text)
            case = load(case_path)
            try:
                with_text(case, file.path, text)
            except MalformedError:
                raise InputError(
                    "that edit cannot be undone, because a later change in an editor depends on it",
                    "nothing was changed. Take back that change first",
                ) from None
        restored = file.write(text)
        history.pop()
        return Saved(last.label, file, restored)

    def note(self, notice: Notice) -> str:
        self.notices[key := secrets.token_hex(4)] = notice
        return key

    def watch(self, stamps: Mapping[str, object], live: Collection[str] = ()) -> str:
        """Return a key with which a page can ask whether it is up to date. `live` names the logs that keep growing."""
        logs = {name: each for name, each in stamps.items() if name in live}
        files = {name: each for name, each in stamps.items() if name not in live}
        key = digest_text(repr(sorted(stamps.items())))[-16:]
        self.watched[key] = Watched(files, logs, time.monotonic())
        return key

    def unchanged(self, key: str) -> bool:
        if (seen := self.watched.get(key)) is None:
            return False
        due = time.monotonic() >= seen.made + LOG_INTERVAL
        stamps = {**seen.files, **(seen.logs if due else {})}
        return all(stamp(name) == old for name, old in stamps.items())
