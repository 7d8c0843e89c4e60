"""Gathers a case's ledger from its own lock, and from the locks whose history it has taken over."""

import datetime as dt
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from safetycase.base.problems import InputError
from safetycase.case.model import Case
from safetycase.evidence.cache import Cache
from safetycase.evidence.case_records import lock_of
from safetycase.records.ledger import Answer, LookEntry, Reason
from safetycase.records.pins import Lock, lock_path, orphans_beside, read_lock


@dataclass(frozen=True)
class Ledger:
    entries: Mapping[str, LookEntry] = field(default_factory=dict)  # by key, oldest first
    reasons: Mapping[str, Reason] = field(default_factory=dict)
    answers: Mapping[str, Answer] = field(default_factory=dict)
    files: tuple[Path, ...] = ()  # the other locks that some of these come from

    @cached_property
    def excused(self) -> dict[str, Reason]:
        """Return the reason for each entry that is set aside, by the entry's key."""
        return {key: reason for reason in self.reasons.values() for key in reason.entries}

    @cached_property
    def by_node(self) -> dict[str, dict[str, LookEntry]]:
        """Return the entries by the id of their node, and then by their key."""
        grouped: dict[str, dict[str, LookEntry]] = {}
        for key, entry in self.entries.items():
            grouped.setdefault(entry.node, {})[key] = entry
        return grouped

    @cached_property
    def choices(self) -> list[LookEntry]:
        """Return the looks that served to choose a monitor or a threshold."""
        return [entry for entry in self.entries.values() if entry.kind in ("comparison", "calibration")]

    @cached_property
    def _data_by_contents(self) -> dict[str, str]:
        return {entry.contents: entry.data for entry in self.entries.values()}

    def data_of(self, contents: str) -> str:
        """Return the name under which the ledger knows the data with these bytes."""
        return self._data_by_contents.get(contents, contents)

    def with_entries(self, entries: Sequence[LookEntry]) -> "Ledger":
        """Return the ledger with these entries added. The original is not changed."""
        return (
            replace(self, entries={**self.entries, **{each.key: each for each in entries}})
            if entries
            else self
        )

    def time_after(self, now: dt.datetime) -> dt.datetime:
        """Return the time for a new entry. It is after every other, even if a clock was set back."""
        return max([now, *(entry.time + dt.timedelta.resolution for entry in self.entries.values())])


def read_ledger(case: Case, cache: Cache) -> Ledger:
    """Return the looks of the case and of the files that it includes. Raises `InputError` for a damaged lock.

    A case with no lock may have been renamed, so it also takes the locks beside it that belong to no case.
    """
    own = lock_of(case, cache)
    others = {lock_path(path): lock_of(case, cache, path) for path in case.files[1:]}
    prefixes = {lock_path(path): _prefix(case, path) for path in case.files[1:]}
    if not (own.pins or own.looks):
        others |= abandoned_locks(case)
    entries, reasons, answers = dict(own.looks), dict(own.reasons), dict(own.answers)
    for path, lock in others.items():
        prefix = prefixes.get(path, "")
        for key, entry in lock.looks.items():
            entries.setdefault(key, entry.model_copy(update={"node": prefix + entry.node}))
        for key, reason in lock.reasons.items():
            reasons.setdefault(key, reason.model_copy(update={"node": prefix + reason.node}))
        answers |= lock.answers
    in_order = dict(sorted(entries.items(), key=lambda pair: (pair[1].time, pair[0])))
    return Ledger(in_order, reasons, answers, tuple(path for path, lock in others.items() if lock.looks))


def _prefix(case: Case, path: Path) -> str:
    """Return what the case puts before the ids of an included file."""
    nodes = (node for node in case.nodes.values() if node.document.path == path)
    return next((node.id.removesuffix(node.key) for node in nodes), "")


def abandoned_locks(case: Case) -> dict[Path, Lock]:
    """Return the locks beside the case that belong to no case."""
    locks = {}
    for path in orphans_beside(case.path, ".lock"):
        with suppress(InputError):  # other tools write .lock files too
            locks[path] = read_lock(path)
    return locks
