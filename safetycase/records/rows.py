"""The rows of a run. Each reaches the disk as it arrives, so that a killed run can go on.

A line of `rows.jsonl` holds a row's facts and the digests of its texts. A text that stands in the line itself is read
as it is.
"""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from safetycase.base.files import open_bytes, shown
from safetycase.base.limits import UNLIMITED
from safetycase.base.placeholders import ConflictError
from safetycase.base.problems import InputError
from safetycase.records.facts import Labels
from safetycase.records.texts import Frame, Text, TextWriter, compact, mismatch, read_frame

ROWS = "rows.jsonl"
DIGESTS, _FRAME = "$texts", "$frame"  # each text's digest, by column; and where the row's new texts lie
Row = dict[str, Any]


def _lines(folder: Path) -> Iterator[tuple[Row, Frame | None, int]]:
    """Each row as it is stored, its frame, and its length. A half-written last line is no row."""
    with open_bytes(folder / ROWS, UNLIMITED) as stream:
        for number, line in enumerate(stream, 1):
            if not line.endswith(b"\n"):
                return
            try:
                row = json.loads(line)
                frame = Frame(*map(int, row.pop(_FRAME))) if _FRAME in row else None
                row.get(DIGESTS, {}).keys()
            except (ValueError, TypeError, AttributeError, RecursionError):
                if line.startswith(b"<<<<<<< "):
                    raise ConflictError(shown(folder / ROWS), number) from None
                raise _damaged(folder, number) from None
            yield row, frame, len(line)


def _damaged(folder: Path, line: int) -> InputError:
    hint = 'restore it, or set the run aside with "safetycase withdraw" and run again'
    return InputError(f"line {line} of {shown(folder / ROWS)} is damaged", hint)


def read_facts(folder: Path) -> Iterator[Row]:
    """The rows in the order of their arrival, with digests under `DIGESTS` in place of their texts."""
    return (row for row, _, _ in _lines(folder))


def read_rows(folder: Path, wanted: Callable[[str], bool] | None = None) -> Iterator[Row]:
    """Whole rows. With `wanted`, the texts of other columns are not read, and are None."""
    texts = Texts(folder)
    for row in read_facts(folder):
        for column, digest in row.pop(DIGESTS, {}).items():
            row[column] = texts[digest].value if wanted is None or wanted(column) else None
        yield row


class Texts:
    """A run's texts by digest. Each is checked as it is read; one that is lost or altered raises `InputError`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._open: dict[str, Text] = {}

    @cached_property
    def _frames(self) -> dict[str, Frame | None]:
        """A text lies in the frame of the first row that has it."""
        frames: dict[str, Frame | None] = {}
        for row, frame, _ in _lines(self._folder):
            for digest in row.get(DIGESTS, {}).values():
                frames.setdefault(digest, frame)
        return frames

    def __getitem__(self, digest: str) -> Text:
        if digest not in self._open and (frame := self._frames.get(digest)):
            self._open = read_frame(self._folder, frame)
        if digest not in self._open:
            raise mismatch(self._folder)
        return self._open[digest]


class RowLog:
    """Rows are numbered by `job`, from 0 to `planned`."""

    def __init__(self, folder: Path, planned: int, labels: Labels) -> None:
        self.folder, self.done, self._labels = folder, bytearray(planned), labels
        self.rows = self.tokens = self.errors = 0
        self._failure: InputError | None = None
        self._broke_off = InputError(f"writing to {shown(folder)} broke off", "run again")

    def __enter__(self) -> Self:
        try:
            (self.folder / ROWS).touch()
            frames, digests, end = self._recover()
            self._texts = TextWriter(self.folder, frames, digests)
            os.truncate(self.folder / ROWS, end)
            self._stream = (self.folder / ROWS).open("ab", buffering=0)
        except OSError as error:
            raise self._unwritable(error) from None
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        with self._stream:
            try:
                self._texts.sync()
                os.fsync(self._stream.fileno())
            except OSError as failure:
                if error is None:
                    raise self._unwritable(failure) from None

    def _recover(self) -> tuple[list[Frame], set[str], int]:
        """Counts the rows already there. Returns their frames, the digests of their texts, and where they end."""
        frames, digests, end = [], set[str](), 0
        for number, (row, frame, length) in enumerate(_lines(self.folder), 1):
            try:
                self._count({**row, **row.get(DIGESTS, {})})
            except (ValueError, LookupError, TypeError):
                raise _damaged(self.folder, number) from None
            frames += [frame] if frame else []
            digests.update(row.get(DIGESTS, {}).values())
            end += length
        return frames, digests, end

    def _count(self, row: Mapping[str, Any]) -> None:
        if self.done[row["job"]]:
            raise ValueError("a sample is there twice")
        self.done[row["job"]] = 1
        self.rows, self.tokens = self.rows + 1, self.tokens + row["tokens"]
        self.errors += bool(row.get("error"))

    def add(self, row: Mapping[str, Any]) -> None:
        """Its texts go first, so that a kill never leaves a row without them."""
        if self._failure:
            raise self._failure
        # Nothing may follow a write that broke off, whatever stopped it.
        self._failure = self._broke_off
        try:
            data = memoryview(compact(self._stored(row)) + b"\n")
            while data:
                data = data[self._stream.write(data) :]
        except OSError as error:
            self._failure = self._unwritable(error)
            raise self._failure from None
        self._failure = None
        self._count(row)

    def _stored(self, row: Mapping[str, Any]) -> Mapping[str, Any]:
        facts: Row = {}
        digests: dict[str, str] = {}
        for column, value in row.items():
            if column not in (DIGESTS, _FRAME) and self._labels.is_fact(column, value):
                facts[column] = value
            else:
                digests[column] = self._texts.digest(value)
        frame = self._texts.write()
        return {**facts, DIGESTS: digests, **({_FRAME: frame} if frame else {})}

    def _unwritable(self, error: OSError) -> InputError:
        hint = "make room, then run again: it goes on where it stopped"
        return InputError(f"{shown(self.folder)} cannot be written: {error.strerror}", hint)
