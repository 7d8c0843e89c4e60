"""Live evidence: logs that keep growing, of which a rolling window counts."""

import datetime as dt
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from safetycase.base.dates import read_day
from safetycase.base.doubts import Rule
from safetycase.base.fields import days_after
from safetycase.base.problems import InputError, Problem, counted, shortened
from safetycase.case.evidence_schema import ResultKeys
from safetycase.case.guard_evidence import GuardLogEvidence, is_rolling
from safetycase.evidence.files.paths import Located
from safetycase.evidence.files.results import ResultSet
from safetycase.measures.counter import Rows
from safetycase.tables.table import FALSE, TRUE, Codes
from safetycase.tables.values import as_text


class ScheduledLook(NamedTuple):
    number: int
    day: dt.date  # it judges the window that ends the day before
    last_day: dt.date  # on which it decides


def look_on(spec: ResultKeys, newest: dt.date, as_of: dt.date) -> ScheduledLook:
    """The look that decides; number 0, with the day of the first, before there is one.

    A look waits for the logs to reach it. Otherwise bad rows would drop out of logs that had stopped.
    """
    window = spec.window or 1
    first, every = days_after(spec.since or newest, window), spec.every or window
    reached = min(as_of, days_after(newest, 1))
    number = min(max((reached - first).days // every + 1, 0), spec.looks or 1)
    day = days_after(first, max(number - 1, 0) * every)
    return ScheduledLook(number, day, days_after(day, every - 1))


class Window(NamedTuple):
    rows: ResultSet
    method: str
    start: int  # its first day, as an ordinal


def read_window(
    ages: Mapping[Located, int],
    read: Callable[[list[Located]], ResultSet],
    spec: ResultKeys,
    max_age: int | None,
    as_of: dt.date,
) -> Window | Problem:
    """Return the rows that count on this day, reading only files that can hold some of them.

    `ages` has the last day on which each file could have a row. Where the window starts depends on the rows
    that `where` selects, so older files are added until none that is left could reach into it.
    """
    length, earliest = spec.window or 1, spec.since.toordinal() if spec.since else 1
    last = as_of.toordinal()
    end = min(last, max(ages.values()))
    if spec.looks and (look := look_on(spec, as_of, as_of)).number:
        end = min(end, look.day.toordinal() - 1)
    start = max(end - length + 1, earliest)
    while True:
        oldest = min(start, max(ages.values()))  # so that at least one file is read
        found = _window_of(read([file for file, age in ages.items() if age >= oldest]), spec, max_age, as_of)
        unread = max((age for age in ages.values() if earliest <= age < oldest), default=None)
        if unread is None or (isinstance(found, Window) and unread < found.start):
            return found
        start = found.start if isinstance(found, Window) else max(unread - (end - unread), earliest)


def _window_of(results: ResultSet, spec: ResultKeys, max_age: int | None, as_of: dt.date) -> Window | Problem:
    """Return the rows that count on this day, or why there are none. Raises `InputError` for a row with no time.

    The window ends at the newest row, not at `as_of`. Otherwise bad rows would drop out of logs that had
    stopped, and mere ageing could turn a failure into a pass.
    """
    rows = Rows(results.table, results.recipe)
    days, last = _days(rows, spec.time or ""), as_of.toordinal()
    earliest = spec.since.toordinal() if spec.since else 1
    certain = days[(rows.selected == TRUE) & (days >= earliest) & (days <= last)]
    if not certain.size:
        span = f"from {spec.since} to {as_of}" if spec.since else f"up to {as_of}"
        hint = 'check "time" and "where", and that logs are arriving'
        return Problem(f"its logs have no rows {span}", hint, code="no-rows")
    end = int(certain.max())
    newest = dt.date.fromordinal(end)
    holds = "The bounds hold for this one window, not for every day on which the case is checked."
    if is_rolling(spec):
        holds = "The bounds allow for checking the log at any time. Until one window passes, each later one gets less α."
    if spec.looks:
        if not (look := look_on(spec, newest, as_of)).number:
            hint = "wait for that day, and for the logs to reach it"
            return Problem(f"its first look is on {look.day}", hint, code="no-look-yet")
        last = end = look.day.toordinal() - 1
        holds = f"This is look {look.number:,} of {spec.looks:,}, which share α."
    start = max(end - (spec.window or 1) + 1, earliest)
    # A later row that only may belong stays in, where it counts against the requirement.
    inside = np.flatnonzero((days >= start) & (days <= last))
    logged = np.unique(certain[(certain >= start) & (certain <= end)])
    first, final = dt.date.fromordinal(start), dt.date.fromordinal(end)
    notes = [f"Rows fall on {logged.size:,} of the window's {counted(end - start + 1, 'day')}."]
    if later := int(((days > last) & (rows.selected != FALSE)).sum()):
        notes.append(f"Left out: {counted(later, 'row')} dated after {dt.date.fromordinal(last)}.")
    method = f"{counted(inside.size, 'row')} of live logs, from {first} to {final}."
    if not spec.census:
        method += f" {holds}"
    window = replace(results, table=rows.table.take(inside), dates=(newest,), notes=(*notes, *results.notes))
    # A guard's log shows when the deployment began, and that no earlier file is lost.
    began = int(logged[0]) if isinstance(spec, GuardLogEvidence) and logged.size else start
    half = (spec.window or 1) // 2
    gaps = _gaps(logged, began, end, half if max_age is None else min(max_age, half))
    return Window(replace(window, warnings=(*gaps, *results.warnings)), method, start)


GAP_IN_LOGS = Rule(
    "gap-in-logs",
    "seen",
    "Live logs fall silent for over half of the window, or for longer than evidence stays fresh.",
    "Live logs are not pinned, so a silence is the only sign of a lost file or a stopped monitor. Restore the "
    'rows, or move "since" past the gap.',
)


def _gaps(logged: Codes, start: int, end: int, longest: int) -> tuple[Problem, ...]:
    """Return a doubt if the window has a silence, at either end or inside, of more than `longest` days."""
    edges = np.concatenate([[start - 1], logged, [end + 1]]).astype(np.intp)
    steps = np.diff(edges)
    if steps.max() - 1 <= longest:
        return ()
    opens, closes = (int(edges[steps.argmax() + side]) for side in (0, 1))
    first, last = dt.date.fromordinal(opens + 1), dt.date.fromordinal(closes - 1)
    hint = "check that the monitor ran, and that no file was lost"
    # The ends of the window move each day, so an answer to the doubt covers only the days that have rows.
    facts = {}
    if opens >= start:
        facts["after"] = str(dt.date.fromordinal(opens))
    if closes <= end:
        facts["before"] = str(dt.date.fromordinal(closes))
    if len(facts) == 2:
        message = f"the live logs have no rows between {facts['after']} and {facts['before']}"
    elif "before" in facts:
        message = f"the live logs have no rows from {first}, when the window starts, to {last}"
        hint += f'. If the deployment began later, set "since: {facts["before"]}"'
    else:
        message = f"the live logs have no rows from {first} to {last}, when the window ends"
    return (GAP_IN_LOGS.doubt(message, hint, **facts),)


def _days(rows: Rows, name: str) -> Codes:
    """Each row's day in UTC, as an ordinal; 0 for an undated row that the evidence is not about."""
    column = rows.evaluator.named(name)
    dates = (read_day(as_text(value)) for value in column.values)
    days: Codes = np.array([date.toordinal() if date else 0 for date in dates], np.intp)[column.codes]
    if (undated := np.flatnonzero((days == 0) & (rows.selected != FALSE))).size:
        written = as_text(column[int(undated[0])])
        what = f'"{shortened(written)}" as its {name}, which is not a time' if written else f"no {name}"
        hint = "write times with the year first, like 2026-11-02T14:30:00Z, or as seconds since 1970"
        raise InputError(f"{rows.place(undated[0])} has {what}", hint)
    return days
