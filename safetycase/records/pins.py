"""The lock file beside a case. It holds the pins, which bind outside evidence to its bytes and to the system, and
the ledger of looks.

It has a line for each change, which names the lines that it replaces. So two branches that pin different
evidence merge, and two that pin the same evidence differently are noticed.
"""

import datetime as dt
import json
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from safetycase.base.files import is_there, names_in, note_read, shown
from safetycase.base.problems import InputError, shortened
from safetycase.records.earlier_formats import lock_changes, with_failures_as_looks
from safetycase.records.journal import Line, read_lines, write_lines
from safetycase.records.ledger import Answer, LookEntry, Reason
from safetycase.records.stored import Record, parse_record


class Rebinding(Record):
    """A decision that old evidence still speaks for a changed system."""

    date: dt.date
    reason: str
    changes: tuple[str, ...]


class Pin(Record):
    date: dt.date
    # A digest for each file, by its path from the case; or for the counts or the URL.
    contents: dict[str, str]
    names: dict[str, str] = {}  # noqa: RUF012  # for a named file, its name: a swap of two names is a change
    system: dict[str, str]
    rebindings: tuple[Rebinding, ...] = ()
    dated: dt.date | None = None  # the date that the case gave the evidence
    substance: str | None = None  # a digest of what its files say, which saving them again does not change


class Lock(Record):
    """As it now stands. Every field but `format` is a section: a mapping, whose keys change one by one."""

    format: Literal[1]
    pins: dict[str, Pin]
    looks: dict[str, LookEntry] = {}  # noqa: RUF012
    reasons: dict[str, Reason] = {}  # noqa: RUF012
    answers: dict[str, Answer] = {}  # noqa: RUF012
    labels: dict[str, str] = {}  # noqa: RUF012  # the id of each line of the labels file, with its kind


class _Change(Line):
    section: str
    key: str
    replaces: tuple[str, ...] = ()  # the digests of lines
    value: Any = None  # None removes the key


def lock_path(case_path: Path) -> Path:
    return (case_path.resolve() if case_path.is_symlink() else case_path).with_suffix(".lock")


def orphans_beside(case_path: Path, suffix: str) -> list[Path]:
    """The locks, or the review files, in the case's folder that have no case file of their name."""
    own = lock_path(case_path)
    try:
        stems = _stems_with_no_case(names_in(own.parent), suffix)
    except OSError:
        return []
    return sorted(own.parent / f"{stem}{suffix}" for stem in stems - {"", own.stem})


@lru_cache(maxsize=64)  # an audit asks once for each case in the folder
def _stems_with_no_case(names: frozenset[str], suffix: str) -> frozenset[str]:
    cases = {name.rpartition(".")[0] for name in names if name.lower().endswith((".yaml", ".yml", ".json"))}
    return frozenset(name.removesuffix(suffix) for name in names if name.endswith(suffix)) - cases


def read_lock(case_path: Path) -> Lock:
    note_read(path := lock_path(case_path))
    whole: dict[str, Any] = {"format": 1, "pins": {}}
    for (section, key), (change, *_) in _latest(_changes(path), path).items():
        if change.value is not None:
            whole.setdefault(section, {})[key] = change.value
    lock = parse_record(Lock, json.dumps(with_failures_as_looks(whole, path)), path)
    if {entry.after for entry in lock.looks.values()} - {None, *lock.looks}:
        raise InputError(f"{shown(path)} is damaged (a look was removed)", "restore it from version control")
    return lock


def write_lock(case_path: Path, lock: Lock) -> None:
    """Adds a line for each key that differs. The caller holds the lock's guard."""
    path, old, new = lock_path(case_path), _values(read_lock(case_path)), _values(lock)
    changes = _changes(path)
    latest, lines = _latest(changes, path), list(changes.values())
    for section, key in sorted(old.keys() | new.keys()):
        if (value := new.get((section, key))) != old.get((section, key)):
            replaces = tuple(each.digest() for each in latest.get((section, key), ()))
            lines.append(_Change(format=2, section=section, key=key, replaces=replaces, value=value))
    if len(lines) > len(changes):
        write_lines(lines, path)


def _values(lock: Lock) -> dict[tuple[str, str], Any]:
    sections = lock.model_dump(mode="json", exclude={"format"}, exclude_defaults=True)
    return {(section, key): value for section, values in sections.items() for key, value in values.items()}


def _changes(path: Path) -> dict[int, _Change]:
    """Return the lock's changes by line number."""
    if not is_there(path):
        return {}
    if (changes := read_lines(_Change, path)) is not None:
        return changes
    return dict(enumerate(_Change(**change) for change in lock_changes(path)))


def _latest(changes: dict[int, _Change], path: Path) -> dict[tuple[str, str], list[_Change]]:
    """For each key, the lines that no other replaces, oldest first. They may differ only in their date."""
    alone = {(change.section, change.key): [change] for change in changes.values() if not change.replaces}
    if len(alone) == len(changes):  # no line needs to be found by its digest
        return alone
    numbers = {change.digest(): number for number, change in changes.items()}
    replaced = {digest for change in changes.values() for digest in change.replaces}
    if replaced - numbers.keys():
        raise InputError(
            f"{shown(path)} is damaged (a line was edited or removed)", "restore it from version control"
        )
    latest: dict[tuple[str, str], list[_Change]] = {}
    for change in (changes[number] for digest, number in numbers.items() if digest not in replaced):
        rivals = latest.setdefault((change.section, change.key), [])
        if rivals and _undated(rivals[0].value) != _undated(change.value):
            first, second = numbers[rivals[0].digest()], numbers[change.digest()]
            raise InputError(
                f'{shown(path)} holds what two branches did to "{shortened(change.key)}", and they disagree',
                f"delete line {first} or line {second}: the one that is not true of the merged files",
            )
        rivals.append(change)
        rivals.sort(key=lambda each: json.dumps(each.value))
    return latest


def _undated(value: Any) -> Any:
    return {**value, "date": None} if isinstance(value, dict) else value
