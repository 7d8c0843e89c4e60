"""What a reader is given, and what it gives back."""

import datetime as dt
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, Protocol, TextIO, cast

from safetycase.measures.counting import CAUSE_COLUMN, is_id
from safetycase.measures.table import Table
from safetycase.source import limits
from safetycase.source.files import open_bytes, shown
from safetycase.source.problems import InputError
from safetycase.source.text import encoding_of


@dataclass(frozen=True)
class Request:
    columns: frozenset[str] = frozenset()  # folded names that the measures use
    extra: frozenset[str] = frozenset()  # folded names to read if they are there
    everything: bool = False
    rows: str | None = None
    explode: str | None = None
    decimal: str | None = None
    join: tuple[str, ...] = ()

    def wants(self, name: str) -> bool:
        """Id columns are always read: a repeated id means that rows are not independent."""
        return (
            self.everything
            or name in self.columns
            or name in self.extra
            or name == CAUSE_COLUMN
            or is_id(name)
        )


@dataclass(frozen=True)
class Results:
    table: Table
    dates: tuple[dt.date, ...] = ()  # when a log says that it was made
    models: tuple[
        tuple[str, str], ...
    ] = ()  # each role that a log names, with its model; "model" is the main one
    unit: tuple[str, ...] = ()  # the format's own unit
    origin: str = ""  # names the run, so that one run in two files counts once
    notes: tuple[str, ...] = ()


class ResultsFile:
    """A file of results, gzipped or not. Every way of reading it raises `InputError` on damage."""

    def __init__(self, path: Path) -> None:
        self.path, self.name = path, shown(path)
        self.suffix = Path(path.name.lower().removesuffix(".gz")).suffix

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

    def chunks(self) -> Iterator[bytes]:
        with self.open() as stream:
            while chunk := stream.read(limits.MIB):
                if isinstance(stream, gzip.GzipFile) and stream.tell() > limits.UNPACKED_BYTES:
                    limit = limits.UNPACKED_BYTES // limits.MIB
                    raise InputError(
                        f"{self.name} unpacks past the limit of {limit} MiB", "unpack or split it"
                    )
                yield chunk

    @cached_property
    def head(self) -> bytes:
        with self.open() as stream:
            return stream.read(65536)

    @cached_property
    def encoding(self) -> str:
        return encoding_of(self.chunks, self.name)

    @contextmanager
    def text(self) -> Iterator[TextIO]:
        """The text, with "\\n" for every kind of line end."""
        encoding = self.encoding
        with self.open() as stream:
            yield io.TextIOWrapper(stream, encoding)


class Reader(Protocol):
    def accepts(self, file: ResultsFile) -> bool: ...

    def read(self, file: ResultsFile, request: Request) -> Results: ...
