"""Chooses the rows of a guard's log that are evidence about a case, and reports the rest."""

import datetime as dt
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from safetycase.base.doubts import Rule
from safetycase.base.guard_files import day_of
from safetycase.base.problems import InputError, Problem, counted, listed
from safetycase.case.guard_evidence import GuardLogEvidence
from safetycase.case.measured import deployed_thresholds
from safetycase.case.system import System
from safetycase.evidence.cache import Cache
from safetycase.evidence.files.guard_logs import GuardReader, lost_from
from safetycase.evidence.files.paths import Located
from safetycase.evidence.files.results import ResultSet
from safetycase.evidence.pinned.live import Window, read_window
from safetycase.evidence.pinned.log_ages import ANY_DAY
from safetycase.kinds.monitor.fingerprint import agent_fingerprint, fingerprint
from safetycase.records.guard_log import lost_log_error
from safetycase.tables.table import TRUE, Table

OTHER_MONITOR = Rule(
    "other-monitor",
    "seen",
    "A guard's log has traffic that went through another monitor, or came from another agent, after this one started.",
    "Those steps are left out, so the measures describe only a part of the traffic. Restart every guard with this "
    'case, and move "since" past the last such step. Give a guard of another case a folder of its own.',
)
_NOT_SHOWN = "The log shows only traffic that went through the guard, and only on these days."


def monitors_of(spec: GuardLogEvidence, system: System) -> list[str]:
    """Return the components that the guard may have deployed: `monitor`, unless `depends_on` names another."""
    return [*deployed_thresholds(system, spec.depends_on)] or [
        each for each in system.parts if each == "monitor"
    ]


def identified_parts(spec: object, system: System) -> frozenset[str]:
    """Return the components that a node's rows identify themselves, so that no pin needs to."""
    return frozenset(["agent", *monitors_of(spec, system)] if isinstance(spec, GuardLogEvidence) else ())


def needs_pin(spec: object, system: System) -> bool:
    """Return whether only a pin can tie this evidence to the system."""
    return not (
        isinstance(spec, GuardLogEvidence)
        and identified_parts(spec, system).issuperset(spec.depends_on or ())
    )


def reader_for(spec: GuardLogEvidence, system: System, cache: Cache) -> GuardReader:
    if not (monitors := monitors_of(spec, system)):
        raise InputError(
            "the case has no monitor, so nothing shows that the guard's log is about this case",
            'describe the guard\'s "agent" and "monitor" under "system"',
        )
    marks = tuple((name, fingerprint(system, name, cache.digest)) for name in monitors)
    return GuardReader(marks, agent_fingerprint(system, cache.digest))


def guard_rows(
    spec: GuardLogEvidence,
    file: Path,
    files: Sequence[Located],
    read: Callable[[list[Located]], ResultSet],
    max_age: int | None,
    as_of: dt.date,
) -> tuple[ResultSet, str] | Problem:
    """Return the rows that count on this day and how they were chosen, or why there are none.

    `file` is the case file that holds the node. Raises `InputError` if a log of those days is lost or damaged.
    """
    # A file's name gives its day. Reading a file checks that, and a file that was renamed counts as lost.
    ages = {each: _day(each.path) for each in files if not each.companion}
    reader = next((each.reader for each in ages if isinstance(each.reader, GuardReader)), None)
    column = reader.own_column if reader else ""

    def read_own(logs: list[Located]) -> ResultSet:
        rows = read(logs)
        return replace(rows, table=rows.table.take(np.flatnonzero(_is_true(rows.table, column))))

    found: Window | Problem | None = None
    first, last = min(ages.values(), default=1), ANY_DAY
    if spec.window:
        found = read_window(ages, read_own, spec, max_age, as_of) if ages else None
        last = as_of.toordinal()
        recent = max(last - spec.window + 1, spec.since.toordinal() if spec.since else 1)
        first = found.start if isinstance(found, Window) else recent
    if not (reader and reader.skip_damage):
        for path in lost_from(spec, file, [each.path for each in ages]):
            if first <= _day(path) <= last:
                raise lost_log_error(path)
    logs = [each for each, day in ages.items() if first <= day <= last or day == ANY_DAY]
    if not logs or not (every := read(logs)).table.size:
        return found if isinstance(found, Problem) and spec.since else _no_rows(spec)
    own = _is_true(every.table, column)
    if not own.any():
        names = listed(name for name, _ in reader.monitors) if reader else ""
        return Problem(
            f"all {counted(own.size, 'row')} of the guard's log are of another monitor or agent than this case's",
            f"restart the guard, so that it runs today's agent and {names}",
            code="no-rows",
        )
    if isinstance(found, Problem):
        return found
    if found:
        rows, method = found.rows, found.method
    else:
        rows, times = read_own(logs), _times(every.table)[own]
        rows = replace(rows, dates=(_date(min(times)), _date(max(times))))
        method = f"{counted(rows.table.size, 'row')} of {listed((each.label for each in logs), 3)}."
    notes = (*rows.notes, *_notes(spec, rows.table, int((~own).sum())))
    warnings = (*rows.warnings, *_other_traffic(every.table, own))
    return replace(rows, notes=notes, warnings=warnings), f"{method} {_NOT_SHOWN}"


def _no_rows(spec: GuardLogEvidence) -> Problem:
    place = listed((each.path for each in spec.results), 3)
    hint = 'run "safetycase guard" with that folder as its --log, and send the agent through it'
    return Problem(f"no guard has recently logged a row in {place}", hint, code="no-rows")


def _day(log: Path) -> int:
    return day.toordinal() if (day := day_of(log)) else ANY_DAY


def _date(time: str) -> dt.date:
    return dt.date.fromisoformat(time[:10])


def _is_true(table: Table, name: str) -> NDArray[np.bool_]:
    found: NDArray[np.bool_] = table.column(name).truths() == TRUE
    return found


def _times(table: Table) -> NDArray[np.str_]:
    """Return each row's time as it is written, in a form that sorts by time."""
    column = table.column("time")
    return np.array(list(column.values), np.str_)[column.codes]


def _steps(table: Table) -> NDArray[np.bool_]:
    column = table.column("event")
    return np.array([value == "step" for value in column.values], bool)[column.codes]


def _notes(spec: GuardLogEvidence, table: Table, others: int) -> list[str]:
    steps = _steps(table)
    notes = []
    drills_wanted = any(each.measure == "drill_catch_rate" for each in spec.require)
    if drills_wanted and "drill" not in table.column("event").values:
        notes.append('The log has no drills. Start the guard with "--drills 1h".')
    if others:
        notes.append(f"Left out: {counted(others, 'row')} of another monitor or agent.")
    sessions = table.column("session")
    no_session = np.array([value == "unnamed" for value in sessions.values], bool)[sessions.codes]
    if (unnamed := int((no_session & steps).sum())) > 1:
        notes.append(
            f"{counted(unnamed, 'step')} came with no session id, so they may be related and count as one "
            'session. Have the agent send an "X-Session-Id" header, with a new value for each episode.'
        )
    if shadow := int((_is_true(table, "shadow") & steps).sum()):
        notes.append(
            f"The guard ran with --shadow for {counted(shadow, 'step')}. They show nothing about blocking, so "
            'unchecked_release_rate is unknown for them until "since" or the window has moved past them.'
        )
    if ignored := int((_is_true(table, "ignore_verdict") & steps).sum()):
        notes.append(
            f"The guard ran with --ignore-verdict for {counted(ignored, 'step')}, so it served them "
            "whether or not the case was cleared."
        )
    return notes


def _other_traffic(table: Table, own: NDArray[np.bool_]) -> list[Problem]:
    """Return a doubt if another system served steps after this one's first row."""
    if not (others := ~own & _steps(table)).any():
        return []
    times = _times(table)
    if not (later := times[others & (times >= min(times[own]))]).size:
        return []
    message = (
        f"{counted(later.size, 'step')} went through another monitor, or came from another agent, after this "
        f"one had started; the last was on {(day := _date(max(later)))}"
    )
    hint = f'restart every guard with this case, and set "since: {day + dt.timedelta(1)}"'
    return [OTHER_MONITOR.doubt(message, hint, last=str(max(later)))]
