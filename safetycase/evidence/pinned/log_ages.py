"""Finds how recent the rows of a log file can be, so that a live window reads only the files that it needs.

The answer comes from the time on every line, never from the file's name or modification time. Only JSON Lines
and plain CSV can be searched in this way. A file of any other kind, or one that leaves a doubt, is read in full.
"""

import csv
import datetime as dt
import io
import json
import re
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from safetycase.base import limits
from safetycase.base.dates import read_day
from safetycase.base.files import confined, stamping
from safetycase.base.problems import InputError
from safetycase.base.text import fold
from safetycase.case.evidence_schema import ResultsEvidence
from safetycase.evidence.cache import Cache
from safetycase.evidence.files.guard_logs import GuardReader
from safetycase.evidence.files.paths import Located
from safetycase.measures.definitions import Recipe
from safetycase.tables.readers import read_results
from safetycase.tables.readers.interface import Request, Results, ResultsFile

ANY_DAY = dt.date.max.toordinal()
# A damaged line that has lost its time is taken to be at most this many days newer than the rest of its file.
UNDATED_DAYS = 31
_MOST_DAMAGED = 10  # lines; a file with more is probably of another format
_LONGEST_LINE = 64 * limits.MIB
_ISO_DAY, _EPOCH = r"\d{4}-\d\d-\d\d", r"\d{10}(?=(?:\d{3}){0,3}\D)"


class _JsonLines:
    header = ""

    def __init__(self, time: str) -> None:
        self._time, self._key = time, f'"{time.rpartition(".")[2]}"'
        value = rf'"?({_ISO_DAY}|{_EPOCH}|(?<=")[^"\\\n]*(?="))'
        self._dated = re.compile(rf"^\{{[^{{\n]*?{re.escape(self._key)} *: *{value}[^\n]*", re.MULTILINE)
        self._begun = re.compile(rf'{re.escape(self._key)} *: *"?([^",}}]*)', re.IGNORECASE)

    def times(self, block: str) -> list[str] | None:
        """Return the time of every line, if each line plainly has one and no more."""
        found, lines = self._dated.findall(block), block.count("\n") + (not block.endswith("\n"))
        # The pattern finds a key only before any nested object, so that it is surely the row's own.
        return (
            found
            if "." not in self._time and len(found) == lines == block.lower().count(self._key.lower())
            else None
        )

    def time_of(self, line: str) -> str | None:
        """Return a whole line's time, which may be empty, or None for a damaged line."""
        try:
            value = json.loads(line)
        except (ValueError, RecursionError):
            return None
        for key in self._time.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return "" if value is None else str(value)

    def remains(self, line: str) -> list[str]:
        """Return what a damaged line still has of its time."""
        return self._begun.findall(line)


class _Delimited:
    def __init__(self, header: str, delimiter: str, names: list[str], place: int) -> None:
        self.header, self._delimiter, self._width, self._place = header, delimiter, len(names), place

    def times(self, block: str) -> list[str] | None:
        return None

    def time_of(self, line: str) -> str | None:
        cells = _cells(line, self._delimiter)
        # The last cell of a file that does not end its line may be cut: "2026-12-1" could have been the 19th.
        cut = self._place == self._width - 1 and not line.endswith("\n")
        quoted = line.count('"') % 2
        return None if len(cells) != self._width or cut or quoted else cells[self._place]

    def remains(self, line: str) -> list[str]:
        return _cells(line, self._delimiter)[self._place : self._place + 1]


def _cells(line: str, delimiter: str) -> list[str]:
    line = line.rstrip("\n")
    return next(csv.reader([line], delimiter=delimiter)) if '"' in line else line.split(delimiter)


def _layout(file: ResultsFile, time: str) -> _JsonLines | _Delimited | None:
    first = file.head.decode("utf-8-sig", "replace").partition("\n")[0].partition("\r")[0]
    if first.startswith("{"):
        return _JsonLines(time)
    for delimiter in ",;\t":
        names = [fold(name) for name in _cells(first, delimiter)]
        if len(names) > 1 and names.count(fold(time)) == 1:
            return _Delimited(f"{first}\n", delimiter, names, names.index(fold(time)))
    return None


def _blocks(file: ResultsFile, header: str) -> Iterator[str]:
    """Yield the text after the header in blocks of whole lines."""
    with file.open() as raw:
        stream = io.TextIOWrapper(raw, "utf-8-sig", "replace")
        if header:
            stream.readline()
        size = 0
        while block := stream.read(limits.MIB):
            block += stream.readline(_LONGEST_LINE)
            size += len(block)
            if len(block) >= _LONGEST_LINE or size > limits.UNPACKED_BYTES:
                raise InputError(f"{file.name} is too large to search for its times", "split the file")
            yield block


def _lines(block: str) -> Iterator[str]:
    return (line for line in io.StringIO(block) if not line.isspace())


def file_ages(
    files: Sequence[Located], spec: ResultsEvidence, recipe: Recipe, cache: Cache
) -> dict[Located, int]:
    """Return the last day, as an ordinal, on which a row of each file could fall."""
    time = spec.time or ""
    reshaped = spec.rows or spec.explode or spec.join or spec.reading or fold(time) in recipe.columns
    if reshaped or len(files) < 2 or any(file.companion for file in files):
        return dict.fromkeys(files, ANY_DAY)
    return {
        file: cache.get(("log age", file.path.absolute(), time), partial(_newest_possible, file.path, time))
        for file in files
    }


def _newest_possible(path: Path, time: str) -> int:
    file = ResultsFile(path)
    try:
        layout = _layout(file, time)
        return _newest(file, layout) if layout else ANY_DAY
    except (InputError, csv.Error):  # reading the file will say what is wrong with it
        return ANY_DAY


def _newest(file: ResultsFile, layout: _JsonLines | _Delimited) -> int:
    times: set[str] = set()
    damaged: list[str] = []
    whole = False
    for block in _blocks(file, layout.header):
        # The quick search is only for files in which a line has been parsed, and proved to be a dated row.
        whole = whole or any(map(layout.time_of, _lines(block)))
        if whole and (found := layout.times(block)) is not None:
            times.update(found)
            continue
        for line in _lines(block):
            if (written := layout.time_of(line)) is None:
                damaged.append(line)
            else:
                times.add(written)
            if written == "" or len(damaged) > _MOST_DAMAGED:
                return ANY_DAY
    days = {read_day(written) for written in times}
    if not days or None in days:
        return ANY_DAY
    # The quick search drops the clock and its offset, which can move a row to the next day in UTC.
    newest = max(day.toordinal() for day in days if day) + 1
    return max([newest, *(_damaged_day(line, layout.remains(line), times, newest) for line in damaged)])


def _damaged_day(line: str, remains: list[str], times: set[str], newest: int) -> int:
    """Return the last day to which a damaged line could belong, given the times of the rest of its file."""
    for begun in remains:
        start = begun.strip()[: 4 if begun.isdigit() else len("2026-11")]
        if not any(written.startswith(start) for written in times):
            return ANY_DAY
    # The next row may have been written on to the end of a cut line, so any time in it counts.
    pieces = (*re.findall(f"(?=({_ISO_DAY}))", line), *line.split('"'), *re.split(r'[\t,;"{}]|": *', line))
    return max([newest + UNDATED_DAYS, *(day.toordinal() + 1 for day in map(read_day, pieces) if day)])


@dataclass(frozen=True)
class IntactReader:
    """Reads a log without its damaged and undated lines. Use the rows only to look for a failure."""

    time: str

    def __call__(self, path: Path, request: Request) -> Results:
        file = ResultsFile(path)
        if (layout := _layout(file, self.time)) is None:
            return read_results(path, request)
        lines = [line for block in _blocks(file, layout.header) for line in _lines(block)]
        kept = [line for line in lines if read_day(layout.time_of(line))]
        if not kept or len(kept) == len(lines):
            return read_results(path, request)
        with tempfile.TemporaryDirectory() as folder, confined(Path(folder)), stamping({}):
            copy = Path(folder, f"intact{file.suffix}")
            copy.write_text(layout.header + "".join(kept), "utf-8")
            return read_results(copy, request)


def without_damage(file: Located, time: str) -> Located:
    """Return the file with a reader that passes over its damaged lines."""
    if isinstance(file.reader, GuardReader):
        return replace(file, reader=replace(file.reader, skip_damage=True))
    return replace(file, reader=IntactReader(time))
