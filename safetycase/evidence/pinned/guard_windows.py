"""Counts the windows of a guard's log that came before today's. Each was a chance of a false pass."""

import datetime as dt
from bisect import bisect_left
from collections.abc import Callable, Sequence
from pathlib import Path

from safetycase.base.guard_files import day_of
from safetycase.base.problems import InputError
from safetycase.case.guard_evidence import GuardLogEvidence
from safetycase.evidence.files.guard_logs import GuardReader, lost_from
from safetycase.evidence.files.paths import Located
from safetycase.evidence.files.results import ResultSet
from safetycase.tables.table import TRUE


def earlier_windows(
    spec: GuardLogEvidence,
    file: Path,
    files: Sequence[Located],
    read: Callable[[list[Located]], ResultSet],
    newest: dt.date,
) -> int:
    """Return by how many days the window that ends on `newest` starts after this system's first log.

    A lost or damaged log counts as this system's, so that losing one never gives α back.
    """
    start = newest.toordinal() - (spec.window or 1) + 1
    logs = [each for each in files if not each.companion]
    try:
        lost = {day_of(path) for path in lost_from(spec, file, [each.path for each in logs])}
    except InputError:  # reading the window reports it
        lost = set()
    dated = filter(None, {*lost, *(day_of(each.path) for each in logs)})
    days = sorted(day for day in dated if (spec.since or day) <= day and day.toordinal() < start)

    def is_own(log: Located) -> bool:
        if not isinstance(log.reader, GuardReader):
            return True
        try:
            table = read([log]).table
        except InputError:
            return True
        return not table.size or bool((table.column(log.reader.own_column).truths() == TRUE).any())

    def has_begun(day: dt.date) -> bool:
        return day in lost or any(is_own(each) for each in logs if day_of(each.path) == day)

    # A search reads few of the old files. The oldest is tried first, in case the system was changed and restored.
    first = 0 if not days or has_begun(days[0]) else bisect_left(days, True, key=has_begun)
    return start - days[first].toordinal() if first < len(days) else 0
