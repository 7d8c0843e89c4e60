"""What a reader is given, and what it gives back."""

import datetime as dt
import gzip
import io
import zlib
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any, BinaryIO, Protocol, TextIO, TypeVar, cast

import numpy as np

from safetycase.base import limits
from safetycase.base.dates import read_day
from safetycase.base.files import open_bytes, shown
from safetycase.base.problems import InputError, Problem
from safetycase.base.text import encoding_of, fold
from safetycase.stats.interval import Interval
from safetycase.tables.names import CAUSE_COLUMN, is_id
from safetycase.tables.table import Table
from safetycase.tables.values import CellReader, cell
from safetycase.transcript.episodes import Reading

T = TypeVar("T")
Remember = Callable[[Hashable, Callable[[], Any]], Any]  # returns what is kept under a key, or else makes it
NO_OTHERS = "(?!)"  # for `Results.digested`
SERVED = "served"  # the role, in `Results.models`, of a name that the agent's replies came under


@dataclass(frozen=True)
class Request:
    columns: frozenset[str] = frozenset()  # folded names that the measures use
    extra: frozenset[str] = frozenset()  # folded names to read if they are there
    everything: bool = False
    rows: str | None = None
    explode: str | None = None
    decimal: str | None = None
    join: tuple[str, ...] = ()
    others: bool = False  # fill `Table.others`
    cell: CellReader = cell  # for formats in which a word such as NA stands for a blank
    transcripts: Reading | None = None  # with `read_as: transcripts`
    contents: bool = False  # fill `Results.contents`

    def wants(self, name: str) -> bool:
        """Id columns are always read: a repeated id means that rows are not independent."""
        named = name in self.columns or name in self.extra or name == CAUSE_COLUMN
        return self.everything or named or is_id(name)

    def also(self, *names: str) -> "Request":
        return replace(self, extra=self.extra.union(map(fold, names)))

    def wants_under(self, prefix: str) -> bool:
        """Whether a column of this name, or one nested in it, was asked for by name."""
        return self.everything or any(
            f"{name}.".startswith(f"{prefix}.") for name in self.columns | self.extra
        )

    def check_flat(self, what: str) -> None:
        if self.rows or self.explode:
            raise InputError(f"{what}, whose rows need no finding", 'remove "rows" and "explode"')


class RowsElsewhereError(InputError):
    """The file has places that could hold the rows, and `rows` must name one."""

    def __init__(self, message: str, hint: str, choices: list[str]) -> None:
        super().__init__(message, hint)
        self.choices = choices


def check_row_count(rows: int, name: str) -> None:
    if rows > limits.ROWS:
        raise InputError(f"{name} has over {limits.ROWS:,} rows", "sum them into a table of counts")


def day_of(moment: object) -> tuple[dt.date, ...]:
    """The day, in UTC, of a time as logs write it; nothing if it is no time."""
    return (day,) if (day := read_day(moment)) else ()


@dataclass(frozen=True)
class Results:
    table: Table
    dates: tuple[dt.date, ...] = ()  # when a log says that it was made
    models: tuple[tuple[str, str], ...] = ()  # each role and its model; "model" is the main role
    unit: tuple[str, ...] = ()  # the format's own unit
    origin: str = ""  # names the run, so that one run in two files counts once
    notes: tuple[str, ...] = ()
    summed: bool = False  # the rows were spelled out from totals, so none of them is any one sample
    doubts: tuple[Problem, ...] = ()
    graded: tuple[str, ...] = ()  # the columns, by folded name, that the file says a model labelled
    contents: tuple[int, ...] = ()  # a digest of each whole row, where a judge's labels may need checks
    episodes: tuple[int, ...] = ()  # likewise, a digest of the texts that hold each row's episode, or 0
    ids: tuple[int, ...] = ()  # likewise, a digest of each row's ids
    # A pattern for the `others` that those digests cover. Stored label checks depend on it, so it cannot change.
    digested: str = ""
    # What the format's own columns can hold, by folded name. No values at all means any text.
    values: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    ranges: Mapping[str, Interval] = field(default_factory=dict)


class ResultsFile:
    """A file of results, gzipped or not. Every way of reading it raises `InputError` on damage."""

    def __init__(self, path: Path, remember: Remember | None = None) -> None:
        self.path, self.name, self._remember = path, shown(path), remember
        self.suffix = Path(path.name.lower().removesuffix(".gz")).suffix

    def once(self, key: Hashable, make: Callable[[], T], folder: Path | None = None) -> T:
        """Return what `make` reads from the file, or from `folder`, shared by all who give the same key."""
        key = "parsed", (folder or self.path).absolute(), key
        return cast(T, self._remember(key, make)) if self._remember else make()

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        with open_bytes(self.path) as stream:
            zipped = stream.read(2) == b"\x1f\x8b"
            stream.seek(0)
            try:
                yield cast(BinaryIO, gzip.GzipFile(fileobj=stream)) if zipped else stream
            except (OSError, EOFError, zlib.error) as error:
                how = "is cut short" if isinstance(error, EOFError) else f"is damaged ({error})"
                raise InputError(f"{self.name} {how}", "copy or export it again") from None

    @cached_property
    def size(self) -> int:
        """As it is stored."""
        with open_bytes(self.path) as stream:
            return stream.seek(0, io.SEEK_END)

    @cached_property
    def zipped(self) -> bool:
        with self.open() as stream:
            return isinstance(stream, gzip.GzipFile)

    def chunks(self) -> Iterator[bytes]:
        with self.open() as stream:
            while chunk := stream.read(limits.MIB):
                if self.zipped and stream.tell() > limits.UNPACKED_BYTES:
                    limit = limits.UNPACKED_BYTES // limits.MIB
                    raise InputError(
                        f"{self.name} unpacks past the limit of {limit} MiB", "unpack or split it"
                    )
                yield chunk

    def check_line_count(self, *, quoted: bool) -> None:
        """Refuses a file with too many rows before any is parsed. With `quoted`, a cell may hold line ends."""
        if self.zipped:
            for _ in self.chunks():  # meets the limit on unpacking sooner than decoding would
                pass
        elif self.size < limits.ROWS:
            return
        ends = (np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n")) for chunk in self.chunks())
        if not any(lines > limits.ROWS + 1 for lines in accumulate(ends)):
            return
        lines = inside = 0
        for chunk in self.chunks():
            parts = chunk.split(b'"') if quoted else [chunk]
            lines += b"".join(parts[inside::2]).count(b"\n")
            inside = (inside + len(parts) - 1) % 2
            check_row_count(lines - 1, self.name)

    @cached_property
    def head(self) -> bytes:
        with self.open() as stream:
            return stream.read(65536)

    @cached_property
    def start(self) -> bytes:
        """The head as ASCII, whatever its encoding, for telling formats apart."""
        return self.head.translate(None, b"\0\xef\xbb\xbf\xff\xfe").lstrip()

    @cached_property
    def encoding(self) -> str:
        return self.once("encoding", lambda: encoding_of(self.chunks, self.name))

    @contextmanager
    def text(self) -> Iterator[TextIO]:
        """The text, with "\\n" for every kind of line end."""
        encoding = self.encoding
        with self.open() as stream:
            yield io.TextIOWrapper(stream, encoding)


class Format(Protocol):
    def accepts(self, file: ResultsFile) -> bool: ...

    def read(self, file: ResultsFile, request: Request) -> Results: ...
