"""Runs on disk. Each is a folder under `runs/`, written when it starts and never changed once it ends.

runs/ledger.txt           a line when each run starts and ends, so that a lost one is noticed
runs/ID/run.json          what was about to be measured
runs/ID/rows.jsonl        the facts of each sample, as it arrived (or out/, for a command)
runs/ID/texts-N.jsonl.zst their prompts and replies
runs/ID/end.json          the digests of the others; a run without it is unfinished
runs/ID/more-N/           the same files, for each time that the run was extended
runs/ID/.pending/         while it runs: the replies of samples that are not yet rows
runs/ID.withdrawn.json    why the run was set aside
"""

import datetime as dt
import re
import secrets
import shutil
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import AwareDatetime

from safetycase.base.files import digest, is_there, note_read, relative, shown, write_whole
from safetycase.base.limits import UNLIMITED
from safetycase.base.placeholders import UnfetchedError
from safetycase.base.problems import InputError
from safetycase.base.text import read_text
from safetycase.records.ledger import RecordedFormula
from safetycase.records.rows import ROWS
from safetycase.records.stored import Record, read_record, write_record
from safetycase.records.texts import TEXTS
from safetycase.records.usage import ArmUsage

HEADER, END, OUT, LEDGER = "run.json", "end.json", "out", "ledger.txt"
PENDING = ".pending"
_WITHDRAWN = ".withdrawn.json"
_ID = r"\d{8}-\d{6}-[0-9a-f]{4}"
_MORE = r"more-[1-9]\d{0,5}"


class Analysis(Record):
    """How one node was to judge a run."""

    keys: dict[str, Any]  # `where`, `unit`, `measures` and the like, as they were written
    required: tuple[str, ...]
    formulas: tuple[RecordedFormula, ...] = ()  # of the claims above it


class Header(Record):
    format: Literal[1, 2]
    id: str
    started: AwareDatetime
    file: str  # the experiment's file name: several may share a folder
    tool: str
    experiment: dict[str, str]
    system: dict[str, str]
    parts: tuple[str, ...]  # those of `system` that the run was bound to
    samples: int
    sizes: dict[str, int]  # the samples of each arm
    seed: int
    offset: int  # how many tasks earlier runs had drawn
    pilot: bool
    synthetic: bool
    required: tuple[str, ...]
    controls: tuple[str, ...]
    previous: tuple[str, ...]
    # The date of inputs that are older than the run, such as transcripts.
    data_date: dt.date | Literal["unknown"] | None
    facts: dict[str, float]
    rescores: str | None = None  # the run whose samples and scores it takes, as only a threshold has changed
    development: tuple[str, ...] = ()  # marks of a file's tasks that searches have had, and that never count
    stop: Literal["decided"] | None = None  # then `samples` and `sizes` are a budget
    first: int = 0  # of an extension: how many tasks the run had taken before it
    analyses: dict[str, Analysis] = {}  # noqa: RUF012  # by node; older runs have none


class End(Record):
    format: Literal[1]
    finished: AwareDatetime
    files: dict[str, str]  # a digest for every other file of the run
    rows: int
    tokens: int
    tasks: int | None = None  # how many a run that stops when decided has taken, from its very start
    usage: dict[str, ArmUsage] = {}  # noqa: RUF012


class Withdrawal(Record):
    format: Literal[1]
    date: dt.date
    reason: str


@dataclass(frozen=True)
class StoredRun:
    id: str
    folder: Path
    file: str | None  # None when nothing says which experiment it belongs to
    header: Header | None
    end: End | None = None
    withdrawal: Withdrawal | None = None
    fault: str = ""  # what is lost or damaged
    unfetched: bool = False  # the fault is only that a file is a Git LFS pointer
    extensions: tuple["StoredRun", ...] = ()  # in order; only the last can be unfinished

    @property
    def stages(self) -> list["StoredRun"]:
        """The run and those of its extensions that have ended. Their rows together are its result."""
        return [stage for stage in (self, *self.extensions) if stage.end]

    @property
    def tasks(self) -> int:
        """How many it has taken or, while it is unfinished, may take."""
        last = (self, *self.extensions)[-1]
        return (last.end and last.end.tasks) or (last.header.samples if last.header else 0)

    @property
    def started(self) -> dt.datetime:
        if self.header:
            return self.header.started
        try:
            return dt.datetime.strptime(self.id[:15], "%Y%m%d-%H%M%S").replace(tzinfo=dt.UTC)
        except ValueError:
            return dt.datetime.min.replace(tzinfo=dt.UTC)

    @property
    def files(self) -> list[Path]:
        found = [*sorted(self.folder.rglob("*")), withdrawal_path(self.folder)]
        # Work in progress, and what file browsers leave.
        hidden = (*self.folder.glob(".*"), *self.folder.glob("more-*/.*"))
        return [path for path in found if path.is_file() and not any(map(path.is_relative_to, hidden))]


def withdrawal_path(run: Path) -> Path:
    return run.with_name(run.name + _WITHDRAWN)


def new_id(started: dt.datetime) -> str:
    """Random at the end, so that runs made on two branches can be merged."""
    return f"{started:%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"


def read_runs(folder: Path, digest: Callable[[Path, int], str] = digest) -> list[StoredRun]:
    """Every run that is there or that should be, oldest first, with its digests checked."""
    note_read(folder)
    if not folder.exists():
        return []
    try:
        there = {
            path.name for path in folder.iterdir() if re.fullmatch(_ID, path.name) or (path / HEADER).exists()
        }
    except OSError as error:
        raise InputError(
            f"{shown(folder)} cannot be read: {error.strerror}", "check that it is a folder"
        ) from None
    files, ended = _ledger(folder)
    runs = {
        name: _extended(_read(folder / name, files.get(name), name in ended, digest), files, ended, digest)
        for name in there | files.keys()
        if name[0] != "." and "/" not in name
    }
    for header in [run.header for run in runs.values() if run.header]:
        for name in header.previous:
            if name not in runs and re.fullmatch(_ID, name):
                runs[name] = _read(folder / name, header.file, False, digest)
    # A clock that was set back, or a damaged header, must not put a run before those that it followed.
    listed = {name: index for index, name in enumerate(files)}

    def place(run: StoredRun) -> tuple[int, int, str]:
        return listed.get(run.id, len(listed)), len(run.header.previous) if run.header else -1, run.id

    rank: dict[str, dt.datetime] = {}
    for run in sorted(runs.values(), key=place):
        followed = run.header.previous if run.header else rank
        rank[run.id] = max(
            [run.started, *(rank[name] + dt.timedelta.resolution for name in followed if name in rank)]
        )
    return sorted(runs.values(), key=lambda run: (rank[run.id], run.id))


def _ledger(folder: Path) -> tuple[dict[str, str], set[str]]:
    files, ended = {}, set()
    for number, line in enumerate(
        read_text(folder / LEDGER).splitlines() if (folder / LEDGER).exists() else (), 1
    ):
        if found := re.fullmatch(rf"({_ID}(?:/{_MORE})?) (started|ended) (.+)", line):
            files[found[1]] = found[3]
            ended |= {found[1]} if found[2] == "ended" else set()
        elif line.strip():
            hint = "restore it; after a merge, keep the lines of both sides"
            raise InputError(f"line {number} of {shown(folder / LEDGER)} is damaged", hint)
    return files, ended


def _read(folder: Path, file: str | None, ended: bool, digest: Callable[[Path, int], str]) -> StoredRun:
    header = end = withdrawal = None
    try:
        if is_there(withdrawal_path(folder)):
            withdrawal = read_record(Withdrawal, withdrawal_path(folder))
        if not folder.is_dir():
            raise InputError("it is gone")
        header = read_record(Header, folder / HEADER)
        if header.id != folder.name:
            raise InputError(f"its folder is a copy of {header.id}, or was renamed")
        if ended or (folder / END).exists():
            end = read_record(End, folder / END)
            digests = _digests(folder, digest)
            if altered := sorted(
                name for name in digests.keys() | end.files.keys() if digests.get(name) != end.files.get(name)
            ):
                how = "is not what the run wrote" if altered[0] in digests else "is gone"
                raise InputError(f"{altered[0]} {how}")
    except InputError as error:
        # A header that may have been altered says nothing, not even which experiment this is.
        unfetched = isinstance(error, UnfetchedError)
        return StoredRun(folder.name, folder, file, None, None, withdrawal, str(error), unfetched)
    return StoredRun(folder.name, folder, header.file, header, end, withdrawal)


def _extended(
    run: StoredRun, listed: Iterable[str], ended: set[str], digest: Callable[[Path, int], str]
) -> StoredRun:
    """A fault in an extension is a fault in the run: the rows that are gone may be the worst."""
    if not (run.header and run.header.stop):
        return run
    names = {path.name for path in run.folder.iterdir() if re.fullmatch(_MORE, path.name)}
    names |= {name.partition("/")[2] for name in listed if name.startswith(f"{run.id}/")}
    stages = [run]
    for name in (f"more-{number}" for number in range(1, len(names) + 1)):
        stage, before = (
            _read(run.folder / name, run.file, f"{run.id}/{name}" in ended, digest),
            stages[-1].end,
        )
        fault = stage.fault
        if stage.header and not (
            before and before.tasks == stage.header.first and run.id in stage.header.previous
        ):
            fault = "it does not go on from where the run ended"
        if fault:
            return replace(
                run, header=None, end=None, fault=f"its extension {name}: {fault}", unfetched=stage.unfetched
            )
        stages.append(stage)
    return replace(run, extensions=tuple(stages[1:]))


def _digests(folder: Path, digest: Callable[[Path, int], str]) -> dict[str, str]:
    # File browsers leave hidden files behind, and globs pass over them.
    out = [
        path for path in sorted((folder / OUT).rglob("*")) if path.is_file() and not path.name.startswith(".")
    ]
    return {
        relative(path, folder): digest(path, UNLIMITED)
        for path in (folder / HEADER, folder / ROWS, *sorted(folder.glob(TEXTS)), *out)
        if path.exists()
    }


def _note(run: Path, event: str | None) -> None:
    """Adds a line to the ledger. With no event, it takes out those of this run or extension."""
    runs = run.parent.parent if re.fullmatch(_MORE, run.name) else run.parent
    path, name = runs / LEDGER, relative(run, runs)
    lines = read_text(path).splitlines() if path.exists() else []
    lines = [*lines, f"{name} {event}"] if event else [old for old in lines if not old.startswith(f"{name} ")]
    write_whole(path, "".join(f"{each}\n" for each in dict.fromkeys(lines)))


def start_run(parent: Path, header: Header) -> Path:
    """The caller holds the guard of the runs folder. The run appears with its header, or not at all.

    `parent` is that folder or, for an extension, the run's.
    """
    draft, folder = parent / f".{header.id}", parent / header.id
    try:
        for left in (*parent.glob(".[0-9]*"), *parent.glob(".more-*")):  # by a start that was killed
            shutil.rmtree(left, ignore_errors=True)
        draft.mkdir()
        write_record(header, draft / HEADER)
        draft.rename(folder)
    except OSError as error:
        raise InputError(
            f"{shown(parent)} cannot be written: {error.strerror}", "make room, then run again"
        ) from None
    _note(folder, f"started {header.file}")
    return folder


class Totals(NamedTuple):
    rows: int
    tokens: int = 0
    tasks: int | None = None
    usage: Mapping[str, ArmUsage] = {}


def end_run(folder: Path, header: Header, finished: dt.datetime, totals: Totals) -> None:
    write_record(
        End(format=1, finished=finished, files=_digests(folder, digest), **totals._asdict()), folder / END
    )
    _note(folder, f"ended {header.file}")


def discard_run(folder: Path) -> None:
    """Only for a run that learnt nothing about the model, such as one stopped by a wrong key."""
    _note(folder, None)
    shutil.rmtree(folder.rename(folder.with_name(f".{folder.name}")), ignore_errors=True)
