"""The labels file beside a case: which rows were drawn to check a judge's labels, and what people answered.

Rows are known by their keys and data by their digest, never by a node's id, so renaming a node changes nothing.
Lines are only added, so git can merge them. The lock lists every line, so a line that is lost is noticed.
"""

import datetime as dt
import os
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, TypeAlias

from pydantic import AwareDatetime

from safetycase.base.files import note_read, shown
from safetycase.base.problems import InputError, counted
from safetycase.case.model import Case
from safetycase.records.journal import Line, read_lines, write_lines
from safetycase.records.pins import Lock, lock_path, orphans_beside, read_lock, write_lock

# A person's value for a judged column. None is "cannot tell", which counts as an error of the judge.
Label: TypeAlias = bool | int | float | str | None


class LabelLine(Line):
    """One draw, one sitting of answers to drawn rows, or one dispute."""

    kind: Literal["draw", "answers", "dispute"]
    time: AwareDatetime
    node: str  # its id at the time
    data: str  # a digest of all the rows at the time
    look: str = ""  # the name of those data in the ledger
    by: str = ""
    columns: tuple[str, ...] = ()  # of a draw: the judged columns that it asks about
    rows: tuple[str, ...] = ()  # of a draw: the keys of the rows
    answers: dict[str, dict[str, Label]] = {}  # noqa: RUF012  # by the row's key, then by column
    notes: dict[str, str] = {}  # noqa: RUF012  # by the row's key
    seed: str = ""  # of a draw: it orders the episodes. With none, `data` orders the whole rows
    marks: dict[str, str] = {}  # noqa: RUF012  # by an answered row's key: a digest of its episode alone
    texts: tuple[str, ...] = ()  # the columns that held the episodes

    @property
    def id(self) -> str:
        """A digest of the line without its notes, which a bundle may withhold."""
        return self.model_copy(update={"notes": {}}).digest()[-16:]


@dataclass(frozen=True)
class Check:
    """What one person said of one row."""

    row: str  # its key
    data: str  # the digest of the data that held it at the time
    values: Mapping[str, Label]  # by judged column. Empty for a comment
    by: str
    time: dt.datetime
    note: str = ""
    disputed: bool = False  # the person chose the row, and could see the judge's label
    mark: str = ""  # a digest of the row's episode, which these columns held
    texts: tuple[str, ...] = ()


@dataclass(frozen=True)
class Labels:
    lines: tuple[LabelLine, ...] = ()  # oldest first
    files: tuple[Path, ...] = ()  # that they come from

    def draws(self, data: str) -> list[LabelLine]:
        return [line for line in self.lines if line.kind == "draw" and line.data == data]

    def drawn(self, data: str, columns: Collection[str] | None = None) -> frozenset[str]:
        """Return the keys of the rows drawn from these data, to check any of `columns` if those are given."""
        draws = (each for each in self.draws(data) if columns is None or set(columns) & set(each.columns))
        return frozenset(row for each in draws for row in each.rows)

    @cached_property
    def checks(self) -> dict[str, list[Check]]:
        """Every check of each row, by its key and oldest first, whichever data held the row.

        A later check never replaces an earlier one. A check may count for the claim only if it is no dispute, its
        `data` are today's and its row was drawn from them. Any check may count against the claim.
        """
        found: dict[str, list[Check]] = {}
        for line in self.lines:
            for row, values in line.answers.items():
                note, disputed = line.notes.get(row, ""), line.kind == "dispute"
                mark = line.marks.get(row, "")
                found.setdefault(row, []).append(
                    Check(row, line.data, values, line.by, line.time, note, disputed, mark, line.texts)
                )
        return found


def labels_path(case_path: Path) -> Path:
    return lock_path(case_path).with_suffix(".labels")


def read_labels(case: Case, lock_of: Callable[[Path], Lock] = read_lock) -> Labels:
    """Return the draws and checks of a case and of the files that it includes.

    A case with no labels file may have been renamed, so it also takes those beside it that belong to no case.
    Raises `InputError` if a file is damaged, or if a lock lists a line that none of them has.
    """
    found = {labels_path(path): lines_of(labels_path(path)) for path in case.files}
    listed = {labels_path(path): set(lock_of(path).labels) for path in case.files}
    if not found[own := labels_path(case.path)]:
        for path in orphans_beside(case.path, ".labels"):
            with suppress(InputError):  # other tools write .labels files too
                found[path] = lines_of(path)
        if not os.path.lexists(lock_path(case.path)):
            for path in orphans_beside(case.path, ".lock"):
                with suppress(InputError):
                    listed[own] |= set(read_lock(path).labels)
    lines = {line.id: line for each in found.values() for line in each}
    for path, ids in listed.items():
        if lost := ids - lines.keys():
            raise InputError(
                f"{shown(path)} has lost {counted(len(lost), 'line')} of checks that the lock records",
                "restore it from version control: the lost checks may have found errors",
            )
    in_order = sorted(lines.values(), key=lambda line: (line.time, line.id))
    return Labels(tuple(in_order), tuple(path for path, each in found.items() if each))


def lines_of(path: Path) -> list[LabelLine]:
    """Return the lines of one labels file. Raises `InputError` if it is damaged."""
    note_read(path)
    if not os.path.lexists(path):
        return []
    if (lines := read_lines(LabelLine, path)) is None:
        raise InputError(f"{shown(path)} is damaged", "restore it from version control")
    return list(lines.values())


def add_line(case: Case, line: LabelLine) -> None:
    """Add a line to the labels file, and list it in the lock. The caller holds the lock's guard."""
    lines = {each.id: each for each in (*read_labels(case).lines, line)}
    write_lines(lines.values(), labels_path(case.path))
    listed = {key: each.kind for key, each in lines.items()}
    write_lock(case.path, read_lock(case.path).model_copy(update={"labels": listed}))
