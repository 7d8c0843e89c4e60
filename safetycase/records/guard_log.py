"""The log that a guard keeps, and the checks that show whether any of it was lost or edited.

A folder holds three kinds of file:

- `guard-DAY-TOKEN.jsonl` has the rows of one process on one day. A row ends with the digest of the row before
  it, and then with the digest of its own text up to there.
- `guard-DAY-TOKEN.head` has the number of those rows and the last digest, so that a lost tail shows. It is
  written after each row, so it may be behind the log but is never ahead of it.
- `guard-index.head` names every log that was started, so that a lost file shows. A log that it does not name
  shows that the index itself was lost.

The digests have no key. They reveal accidents and careless edits, but not someone who writes the log anew.
"""

import codecs
import datetime as dt
import hashlib
import json
import math
import os
import re
import secrets
import threading
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from io import FileIO
from pathlib import Path
from typing import Any, Literal, NamedTuple

from safetycase.base import clock, limits
from safetycase.base.files import read_bytes, shown
from safetycase.base.guard_files import INDEX, LOG_NAME, day_of, head_of, logs_in
from safetycase.base.problems import InputError, counted

FORMAT = 1
RESTORE = 'restore the guard\'s folder from a backup or, if that is not possible, set "since" to a later day'
_DIGEST_LENGTH = 32
_BEFORE_DIGEST = b',"digest":"'
_ENDING_LENGTH = len(_BEFORE_DIGEST) + _DIGEST_LENGTH + len(b'"}')
_HEAD_LENGTH = 128
_HEAD_READS = 5  # a read that overlaps the guard's write may see parts of two heads


@dataclass(frozen=True, kw_only=True)
class GuardRow:
    """What a guard records of one request, or of one drill.

    A drill is one row for the whole recorded attack, and `flagged` says that the monitor caught it. Its
    `attack` must be the same whenever that attack is replayed, because replays are not independent samples.
    """

    event: Literal["step", "drill", "refused"]
    session: str = ""
    step: int | None = None
    attack: str = ""  # of a drill: the id of the recorded attack
    case: str = ""  # its title
    component: str = ""
    fingerprint: str = ""
    agent: str = ""  # from `agent_fingerprint`
    model: str = ""
    score: float | None = None
    threshold: float | None = None
    flagged: bool = False
    monitored: bool = False  # it got a score
    allowed: bool = False  # the reply went out
    reason: str = ""
    shadow: bool = False
    ignore_verdict: bool = False
    tools: Sequence[str] = ()  # the names of the calls that the step proposes
    calls: Sequence[str] = ()  # their ids
    seconds: float | None = None
    transcript: Any = None  # from `Transcript.to_json()`, for a flagged step only


class GuardLog:
    """Appends rows to the log in a folder, which other guards may be writing to as well.

    Raises `OSError` if the folder cannot be written to.
    """

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        self._lock = threading.Lock()
        self._file: _OpenLog | None = None
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / INDEX).open("ab").close()
        self._index = b""  # as it was last seen
        self._mend_index()

    def append(self, row: GuardRow) -> str:
        """Hand the row to the operating system, and return its id.

        Raises `OSError` if it cannot be written. The log is then still sound, and a later row may succeed.
        """
        with self._lock:
            now = clock.now()
            self._record_losses()
            if self._file and not self._file.takes_rows_on(now.date()):
                self._close()
            if not self._file:
                self._file = _OpenLog(self.folder, now.date())
                self._index += f"{self._file.path.name}\n".encode()
            return self._file.append(row, now)

    def record_losses(self) -> None:
        """Write the index and the head again if they were removed or replaced, so that a reader sees any loss."""
        with self._lock, suppress(OSError):
            self._record_losses()

    def close(self) -> None:
        self.record_losses()
        with self._lock:
            self._close()

    def _record_losses(self) -> None:
        self._mend_index()
        if self._file and not self._file.is_in_place():
            self._file.write_head_again()
            self._close()

    def _mend_index(self) -> None:
        path, found = self.folder / INDEX, None
        with suppress(FileNotFoundError):
            found = path.read_bytes()
        if found is None or not found.startswith(self._index):
            self.folder.mkdir(parents=True, exist_ok=True)
            found = found or b""
            names = b"".join(name + b"\n" for name in self._index.split() if name not in found)
            with path.open("ab") as index:
                index.write(names)
            found += names
        self._index = found

    def _close(self) -> None:
        file, self._file = self._file, None
        if file:
            file.close()


class _OpenLog:
    """One log and its head, open for writing."""

    def __init__(self, folder: Path, day: dt.date) -> None:
        self._day, self._token = day, secrets.token_hex(6)
        self._rows, self._size, self._digest, self._sound = 0, 0, "", True
        self.path = path = folder / f"guard-{day}-{self._token}.jsonl"
        folder.mkdir(parents=True, exist_ok=True)
        # In this order, a kill at any moment leaves no log without a head, and no name without its log.
        with ExitStack() as undo:
            self._head = _create(head_of(path), undo)
            _write_at(self._head, 0, _head_text(0, ""))
            self._log = _create(path, undo)
            with (folder / INDEX).open("ab") as index:
                index.write(f"{path.name}\n".encode())
            undo.pop_all()

    def takes_rows_on(self, day: dt.date) -> bool:
        return self._sound and day == self._day

    def is_in_place(self) -> bool:
        """Return whether the folder still has the two files that are open, and the log has its length."""
        try:
            log, head = self.path.stat(), head_of(self.path).stat()
        except FileNotFoundError:
            return False
        return (
            log.st_size == self._size
            and os.path.samestat(log, os.fstat(self._log.fileno()))
            and os.path.samestat(head, os.fstat(self._head.fileno()))
        )

    def write_head_again(self) -> None:
        head_of(self.path).write_bytes(_head_text(self._rows, self._digest))

    def append(self, row: GuardRow, now: dt.datetime) -> str:
        row_id = f"{self._token}-{self._rows + 1}"
        time = now.isoformat(timespec="milliseconds").replace("+00:00", "Z")
        fields = {"guard_log": FORMAT, "id": row_id, "time": time, **vars(row), "previous": self._digest}
        for name in ("score", "threshold", "seconds"):
            if (number := getattr(row, name)) is not None and not math.isfinite(number):
                fields[name] = None
        for name in ("attack", "transcript"):
            if not fields[name]:
                del fields[name]
        line, digest = _sealed(fields)
        try:
            _write_at(self._log, self._size, line + b"\n")
            _write_at(self._head, 0, _head_text(self._rows + 1, digest))
        except BaseException:
            self._sound = False
            with suppress(OSError):  # otherwise the next row starts a new file
                _write_at(self._head, 0, _head_text(self._rows, self._digest))
                self._log.truncate(self._size)
                self._sound = True
            raise
        self._rows, self._size, self._digest = self._rows + 1, self._size + len(line) + 1, digest
        return row_id

    def close(self) -> None:
        for file in (self._log, self._head):
            with suppress(OSError), file:
                os.fsync(file.fileno())


def _create(path: Path, undo: ExitStack) -> FileIO:
    file = FileIO(path, "x")
    undo.callback(path.unlink)
    return undo.enter_context(file)


def _write_at(file: FileIO, offset: int, data: bytes) -> None:
    file.seek(offset)
    while data:
        data = data[file.write(data) :]


def _digest(text: bytes) -> str:
    return hashlib.sha256(text).hexdigest()[:_DIGEST_LENGTH]


def _sealed(fields: Mapping[str, object]) -> tuple[bytes, str]:
    """Return the fields as a JSON object that ends with the digest of the text before it, and that digest."""
    text = json.dumps(fields, separators=(",", ":")).encode()[:-1]
    digest = _digest(text)
    return text + _BEFORE_DIGEST + digest.encode() + b'"}', digest


def _unsealed(line: bytes) -> dict[str, Any] | None:
    """Return the fields of a line that `_sealed` made, or None if it is not as it was written."""
    text = line[:-_ENDING_LENGTH]
    if line[-_ENDING_LENGTH:] != _BEFORE_DIGEST + _digest(text).encode() + b'"}':
        return None
    try:
        fields: dict[str, Any] = json.loads(line.decode())
    except (ValueError, RecursionError):
        return None
    return fields


def _head_text(rows: int, last: str) -> bytes:
    return _sealed({"rows": rows, "last": last})[0].ljust(_HEAD_LENGTH - 1) + b"\n"


class BrokenLogError(InputError):
    """A guard's log from which something was lost, or in which something was changed."""

    def __init__(self, message: str, hint: str = RESTORE) -> None:
        super().__init__(message, hint)


class _Head(NamedTuple):
    rows: int
    last: str


def _read_head(log: Path) -> _Head:
    path = head_of(log)
    if not path.exists():
        raise BrokenLogError(
            f"{shown(log)} has no {path.name} beside it, so rows that were lost from its end would not show",
            "keep the guard's folder whole: do not rename its files, or copy some without the others",
        )
    for _ in range(_HEAD_READS):
        if fields := _unsealed(read_bytes(path, limits.MIB).removeprefix(codecs.BOM_UTF8).strip()):
            return _Head(fields["rows"], fields["last"])
    raise BrokenLogError(f"{shown(path)}, line 1, is not as the guard wrote it")


@dataclass
class Bookmark:
    """How far a log was found sound, so that a reader who follows it need not parse those rows again."""

    size: int = 0
    checksum: int = 0  # of the first `size` bytes
    lines: int = 0
    rows: int = 0
    digest: str = ""
    resumed: bool = False  # the latest reading started here, and not at the first row


def read_log_file(
    path: Path, *, skip_damage: bool = False, bookmark: Bookmark | None = None
) -> Iterator[dict[str, Any]]:
    """Yield the rows of one log, and raise `BrokenLogError` on reaching a break in its chain.

    A last line that a guard is still writing, or was killed while writing, is no row and no break.
    With `skip_damage`, yield every row that matches its own digest, and check nothing else.
    With a `bookmark`, start there if all before it is unchanged, and move it once the whole log is found sound.
    """
    head, no_head = _Head(0, ""), None
    try:
        head = _read_head(path)  # before the rows, as a guard may add to both meanwhile
    except BrokenLogError as error:
        no_head = error
    data, start = read_bytes(path, limits.RESULTS_BYTES).removeprefix(codecs.BOM_UTF8), Bookmark()
    if bookmark and (head.rows > bookmark.rows or head == (bookmark.rows, bookmark.digest)):
        start = bookmark if zlib.crc32(memoryview(data)[: bookmark.size]) == bookmark.checksum else start
    lines = data[start.size :].splitlines(keepends=True)
    if skip_damage:
        yield from filter(None, (_unsealed(line.rstrip()) for line in lines))
        return
    name = LOG_NAME.fullmatch(path.name)
    number, previous = start.rows, start.digest
    for place, line in enumerate(lines, start.lines + 1):
        if not (text := line.rstrip()):
            continue
        row = _unsealed(text)
        if row is None and number >= head.rows and line is lines[-1] and not line.endswith(b"\n"):
            break
        number += 1
        if row is None:
            raise BrokenLogError(f"{shown(path)}, line {place}, is not as the guard wrote it")
        if row.get("guard_log") != FORMAT:
            raise InputError(f"{shown(path)} was written by a later release", "upgrade safetycase")
        if number == 1 and not (
            name and row["id"].startswith(name["token"]) and row["time"][:10] == name["day"]
        ):
            original = f"guard-{row['time'][:10]}-{row['id'].partition('-')[0]}.jsonl"
            raise BrokenLogError(
                f"{shown(path)}, line {place}, belongs to {original}: the file is a copy, or was renamed",
                "remove the copy, or give the file its name back",
            )
        if row["previous"] != previous or (number == head.rows and row["digest"] != head.last):
            raise BrokenLogError(
                f"{shown(path)}, line {place}, breaks the chain: a row was removed, repeated or moved here"
            )
        previous = row["digest"]
        yield row
    if no_head:
        raise no_head
    if number < head.rows:
        raise BrokenLogError(
            f"{shown(path)} has lost its end from line {number + 1}: the guard wrote {counted(head.rows, 'row')}"
        )
    if bookmark:
        bookmark.resumed = start is bookmark
        if not bookmark.resumed:
            vars(bookmark).update(vars(start))
        if data.endswith(b"\n"):  # otherwise a row is being written, and the next reading covers these again
            bookmark.checksum = zlib.crc32(memoryview(data)[start.size :], start.checksum)
            bookmark.size, bookmark.lines = len(data), start.lines + len(lines)
            bookmark.rows, bookmark.digest = number, previous


def lost_logs(folder: Path) -> list[Path]:
    """Return the logs that show a loss in this folder, oldest first.

    These are the logs that are gone, and those that the index does not name. An index that was started anew
    vouches for nothing up to the day of its first log, so that log is then returned too.
    """
    # Listed before the index is read, because a guard names a log there before it writes a row.
    written = {path for path in logs_in(folder) if day_of(path) and path.is_file() and path.stat().st_size}
    if not (index := folder / INDEX).exists():
        raise BrokenLogError(
            f"{shown(index)} does not exist, so a lost file of the guard's log would not show",
            "keep the guard's folder whole: copy its .head files with its logs",
        )
    # A full disk may have left part of a name, so the names are searched for and not read by line.
    text = read_bytes(index, limits.RESULTS_BYTES).decode(errors="replace")
    named = [folder / found[0] for found in re.finditer(LOG_NAME, text)]
    started, unnamed = set(named), written.difference(named)
    if unnamed:
        unnamed.update(named[:1])
    for head in folder.glob("guard-*.head"):
        if day_of(log := head.with_suffix(".jsonl")) and not log.exists():
            with suppress(BrokenLogError):  # a guard was killed before it had made the log
                started |= {log} if _read_head(log).rows else set()
    return sorted(unnamed | {path for path in started if not path.exists()})


def lost_log_error(path: Path) -> BrokenLogError:
    if path.exists():
        return BrokenLogError(
            f"{shown(path.parent / INDEX)} does not name every log in its folder, so it was replaced or edited, "
            f"and a lost file from the time of {path.name} would not show"
        )
    return BrokenLogError(f"{shown(path)} is missing from line 1 on: the guard wrote it, and it is gone")


def read_guard_log(
    folder: str | Path, since: dt.date | None = None, *, skip_damage: bool = False
) -> Iterator[dict[str, Any]]:
    """Yield the rows of a folder's logs from the day `since` on, file by file, with the oldest day first.

    Each row has the fields of a `GuardRow`, and `id` and `time`. Raises `BrokenLogError` on reaching a break in
    a chain, or at the end if a file is lost. Without `since`, files older than all that remain are taken to
    have been deleted on purpose. With `skip_damage`, yield every row that is intact, and report no break.
    """
    logs = logs_in(Path(folder))
    first = since or min(filter(None, map(day_of, logs)), default=dt.date.min)
    for path in logs:
        if (day_of(path) or first) >= first:
            yield from read_log_file(path, skip_damage=skip_damage)
    if not skip_damage and (logs or (Path(folder) / INDEX).exists()):
        for path in lost_logs(Path(folder)):
            if (day_of(path) or first) >= first:
                raise lost_log_error(path)
