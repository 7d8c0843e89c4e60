"""The replies of samples that are not yet rows, so that none is asked for twice."""

import json
import shutil
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter

from safetycase.base.files import shown
from safetycase.base.problems import InputError
from safetycase.models.replies import Reply
from safetycase.records.runs import PENDING


@dataclass(frozen=True)
class JournalEntry:
    request: str  # a digest of the part's name and of all that was sent
    reply: Reply
    seconds: float


@cache
def _entries() -> TypeAdapter[JournalEntry]:
    return TypeAdapter(JournalEntry)


@dataclass
class SampleInProgress:
    """One sample in progress. A sample may take many requests, as when a monitor scores an agent's reply."""

    arm: str  # empty where its replies are no outcomes, as in a search
    path: Path
    earlier: list[JournalEntry]  # the replies that it got before the run was stopped
    # By part: requests, tokens in and out, seconds.
    usage: dict[str, list[float]] = field(default_factory=dict)
    hosts: dict[str, set[str]] = field(default_factory=dict)  # by part: those that a router chose

    def replay(self, request: str) -> JournalEntry | None:
        """Each reply serves once: a sample that asks the same thing twice wants two draws."""
        entry = next((each for each in self.earlier if each.request == request), None)
        if entry:
            self.earlier.remove(entry)
        return entry

    def keep(self, entry: JournalEntry) -> None:
        try:
            with self.path.open("ab") as stream:
                # The line end comes first, so that a line which a kill cut short spoils no other.
                stream.write(b"\n" + json.dumps(entry, default=vars).encode())
        except OSError as error:
            hint = "make room, then run again: it goes on where it stopped"
            raise InputError(f"{shown(self.path)} cannot be written: {error.strerror}", hint) from None

    def count(self, part: str, entry: JournalEntry) -> None:
        if entry.reply.host:
            self.hosts.setdefault(part, set()).add(entry.reply.host)
        spent = (1, entry.reply.input_tokens, entry.reply.output_tokens, entry.seconds)
        before = self.usage.get(part, (0, 0, 0, 0))
        self.usage[part] = [round(old + new, 4) for old, new in zip(before, spent, strict=True)]


# The sample that the running task works on. Kinds call clients from any depth, and need not pass it down.
CURRENT: ContextVar[SampleInProgress | None] = ContextVar("sample", default=None)


class Journal:
    """A file for each sample in progress, in the run's folder."""

    def __init__(self, run: Path) -> None:
        self.folder = run / PENDING
        try:
            self.folder.mkdir(exist_ok=True)
        except OSError as error:
            hint = "make room, then run again"
            raise InputError(f"{shown(self.folder)} cannot be made: {error.strerror}", hint) from None
        self.started = {int(path.name) for path in self.folder.iterdir() if path.name.isdecimal()}

    def open(self, job: int, arm: str) -> SampleInProgress:
        path = self.folder / str(job)
        return SampleInProgress(arm, path, self._read(path) if job in self.started else [])

    def close(self, sample: SampleInProgress) -> None:
        """Its row is on disk."""
        sample.path.unlink(missing_ok=True)

    def has_replies(self) -> bool:
        return any(not entry.reply.error for path in self.folder.glob("[0-9]*") for entry in self._read(path))

    def remove(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def _read(self, path: Path) -> list[JournalEntry]:
        entries = []
        for line in path.read_bytes().splitlines():
            with suppress(ValueError):
                entries.append(_entries().validate_python(json.loads(line)))
        return entries
