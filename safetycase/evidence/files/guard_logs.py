"""Finds the files of a guard's log, and reads one into a table while checking its chain."""

import glob
from collections.abc import Sequence
from dataclasses import dataclass, fields
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from safetycase.base.dates import read_time
from safetycase.base.files import beside, relative, shown
from safetycase.base.guard_files import INDEX, head_of, is_guard_log, logs_in
from safetycase.base.problems import InputError, Problem
from safetycase.case.evidence_schema import Pattern
from safetycase.case.guard_evidence import GuardLogEvidence
from safetycase.evidence.files.paths import Located, locate
from safetycase.records.guard_log import GuardRow, lost_logs, read_log_file
from safetycase.records.responses import FILE, by_flag, read_responses, responses_path, time_to_response
from safetycase.tables.readers.interface import Request, Results, check_row_count
from safetycase.tables.table import Table, column_of

_COLUMNS = ("id", "time", *(each.name for each in fields(GuardRow)), "responded_at", "finding")
_ALWAYS_READ = frozenset({"time", "event", "session", "shadow", "ignore_verdict"})


@dataclass(frozen=True)
class GuardReader:
    """Reads a guard's log, and marks the rows that were written under the case's monitor and agent."""

    monitors: tuple[tuple[str, str], ...]  # each component that may have been deployed, with its fingerprint
    agent: str
    skip_damage: bool = False  # use such rows only to look for a failure

    @property
    def own_column(self) -> str:
        """The name of the column that is true for rows of this system.

        The reader works it out, because a bundle that withholds prompts can no longer compute a fingerprint.
        """
        return "_own " + " ".join(name.casefold() for name, _ in self.monitors)

    @property
    def columns(self) -> frozenset[str]:
        return _ALWAYS_READ | {self.own_column}

    def __call__(self, path: Path, request: Request) -> Results:
        names = [name for name in _COLUMNS if request.everything or name in request.columns]
        cells: dict[str, list[Any]] = {name: [] for name in (*names, self.own_column)}
        responses = by_flag(read_responses(path.parent)) if {"responded_at", "finding"} & {*names} else {}
        fingerprints = {mark for _, mark in self.monitors}
        for row in read_log_file(path, skip_damage=self.skip_damage):
            row[self.own_column] = row["fingerprint"] in fingerprints and row["agent"] == self.agent
            # Replays of one attack are related, as the steps of one session are.
            if row["event"] == "drill":
                row["session"] = f"drills of {row.get('attack', 'an unnamed attack')}"
            row["session"] = row["session"] or "unnamed"
            if (given := responses.get(row["id"])) and (flagged_at := read_time(row["time"])):
                delay = time_to_response(flagged_at, given)
                row["responded_at"] = None if delay is None else (flagged_at + delay).isoformat()
                row["finding"] = given[-1].finding
            for name, column in cells.items():
                column.append(row.get(name))
        check_row_count(size := len(cells[self.own_column]), shown(path))
        return Results(Table(size, {name: column_of(column) for name, column in cells.items()}, _COLUMNS))


def locate_logs(
    spec: GuardLogEvidence, file: Path, reader: GuardReader
) -> tuple[list[Located], list[Problem]]:
    """Return the logs that a node in `file` names, with the files that show that they are whole.

    Live logs may be yet to start, so it is no problem if there are none of them at all.
    """
    here = beside(file, ".")
    logs: dict[Path, Located] = {}
    absent: list[Problem] = []
    for pattern in spec.results:
        paths = [log for folder in _named_folders(pattern, file) for log in logs_in(folder)]
        matched, problems = locate([pattern], file)
        paths += [each.path for each in matched if not (each.path.is_dir() or _is_companion(each.path))]
        absent += [] if paths else problems
        for path in paths:
            label = pattern.name or relative(path, here)
            logs.setdefault(path, Located(path, label, bool(pattern.name), reader=reader))
    if spec.window and not logs:
        absent = []
    # A bundle copies files in this order, and a head must not be ahead of a log that a guard is writing.
    companions = [folder / INDEX for folder, _ in _searched(spec, file, [*logs])]
    companions += map(head_of, logs)
    companions += [responses_path(path.parent) for path in logs if spec.oversight]
    kept = [path for path in dict.fromkeys(companions) if path.is_file()]
    return [*(Located(path, relative(path, here), companion=True) for path in kept), *logs.values()], absent


def lost_from(spec: GuardLogEvidence, file: Path, logs: Sequence[Path]) -> list[Path]:
    """Return the logs that the node's folders and globs would find if they had not been deleted."""
    return [
        path
        for folder, names in _searched(spec, file, logs)
        for path in lost_logs(folder)
        if fnmatchcase(path.name, names)
    ]


def _searched(spec: GuardLogEvidence, file: Path, logs: Sequence[Path]) -> list[tuple[Path, str]]:
    """Return each guard's folder in which the node looks for logs, with a glob for the names that it takes."""
    found = []
    for pattern in spec.results:
        found += [(folder, "*") for folder in _named_folders(pattern, file)]
        written = Path(pattern.path.replace("\\", "/"))
        if glob.has_magic(str(written)):
            parents = _named_folders(Pattern(None, str(written.parent)), file)
            found += [(folder, written.name) for folder in parents]
    used = {path.parent for path in logs}
    return [each for each in dict.fromkeys(found) if each[0] in used or (each[0] / INDEX).exists()]


def _named_folders(pattern: Pattern, file: Path) -> list[Path]:
    if (path := beside(file, pattern.path)).is_dir():
        return [path]
    names = glob.iglob(pattern.path.replace("\\", "/") + "/", root_dir=beside(file, "."), recursive=True)  # noqa: PTH207
    return [beside(file, name) for name in sorted(names)]


def _is_companion(path: Path) -> bool:
    return path.suffix == ".head" or path.name == FILE


def refuse_guard_log(path: Path, table: Table | None = None) -> None:
    """Raise `InputError` if a file that is read as ordinary rows is a guard's log, or was made from one.

    Only `GuardReader` checks whose rows they are. The texts are also no sample, as they are of flagged steps only.
    """
    if table is None and is_guard_log(path):
        for _ in read_log_file(path):  # a broken chain is the more serious fault
            pass
    elif table is None or not {"guard_log", "previous", "digest"} <= {*table.names}:
        return
    raise InputError(
        f"{shown(path)} holds the rows of a guard's log, which cannot be used in this way",
        'name the guard\'s own folder under "results", in a node of its own',
    )
