"""Adds to a case's ledger. Every command that lets the author see a result records it here."""

import datetime as dt
from collections.abc import Iterable, Iterator
from dataclasses import replace

from safetycase.base import clock
from safetycase.case.model import Case
from safetycase.evidence.cache import Cache
from safetycase.evidence.history.ledger import Ledger, read_ledger
from safetycase.evidence.judgements import renewed
from safetycase.pipeline import assess
from safetycase.records.ledger import Answer, LookEntry, Reason
from safetycase.records.pins import lock_path, read_lock, write_lock
from safetycase.records.stored import exclusive
from safetycase.verdict.assessment import Assessment
from safetycase.verdict.entries import Recorder


def record(case: Case, cache: Cache) -> Assessment:
    """Record the looks that the ledger lacks, and return the assessment that they came from."""
    with exclusive(lock_path(case.path)):
        return record_looks(case, clock.today(), cache)


def record_choice(case: Case, entry: LookEntry) -> None:
    """Record a comparison or a calibration, after the looks that came before it."""
    with exclusive(lock_path(case.path)):
        record_looks(case, clock.today(), cache := Cache())
        ledger = _current(case, cache)
        append(case, ledger, [entry.model_copy(update={"time": ledger.time_after(clock.now())})])


def record_looks(case: Case, today: dt.date, cache: Cache) -> Assessment:
    """As `record`, for a caller that holds the lock's guard."""
    assessment = assess(case, today, cache=cache)
    dates = (each.evidence.observation.date for each in assessment.nodes.values() if each.evidence)
    if (
        latest := max(filter(None, dates), default=today)
    ) > today:  # a date in the future must not hide a result
        assessment = assess(case, latest, cache=cache)
    ledger = read_ledger(case, cache)
    recorder = Recorder(assessment, ledger.time_after(clock.now()))
    entries = list(recorder.entries())
    reasons = recorder.withdrawals({**ledger.entries, **{entry.key: entry for entry in entries}})
    append(case, ledger, entries, reasons, recorder.answers({each.words for each in ledger.answers.values()}))
    lock = read_lock(case.path)
    if (pins := renewed(case, lock, today, cache)) != lock.pins:
        write_lock(case.path, lock.model_copy(update={"pins": pins}))
    return assessment


def record_windows(case: Case, node_id: str, today: dt.date, cache: Cache) -> None:
    """Record how live logs have fared since their last entry, under the schedule that was pinned then.

    `check` writes nothing, so without this a bad window would be forgotten once `since` had moved past it.
    """
    ledger = _current(case, cache)
    entries = reversed(ledger.by_node.get(node_id, {}).values())
    last = next((entry for entry in entries if entry.question and entry.question.schedule), None)
    if not (last and last.question and (schedule := last.question.schedule)):
        return
    node = case.nodes[node_id]
    then = replace(
        case, nodes={**case.nodes, node_id: replace(node, spec=node.spec.model_copy(update=dict(schedule)))}
    )
    for day in _days(last.time.date(), today, schedule.every or schedule.window):
        assessment = assess(then, day, cache=cache)
        ledger, evidence = read_ledger(case, cache), assessment.nodes[node_id].evidence
        entry = Recorder(assessment, ledger.time_after(clock.now())).present(node_id)
        if not (entry and evidence) or evidence.observation.invalid:
            continue
        # Rows from `since` on are those of the new system, and say nothing about the one that was pinned.
        since = getattr(node.spec, "since", None)
        if evidence.observation.changed and since and since != schedule.since and day >= since:
            continue
        moved = then.nodes[node_id].spec != node.spec and day == today
        known = not entry.failure or any(
            each.failure == entry.failure for each in ledger.by_node[node_id].values()
        )
        if moved or not known:
            append(case, ledger, [entry.model_copy(update={"setting": last.setting})])


def _days(first: dt.date, last: dt.date, step: int) -> Iterator[dt.date]:
    """Yield days `step` apart that end on the last, so that their windows cover all the days between."""
    return (last - dt.timedelta(days) for days in reversed(range(0, max((last - first).days, 0) + 1, step)))


def _current(case: Case, cache: Cache) -> Ledger:
    cache.look_again()
    return read_ledger(case, cache)


def append(
    case: Case,
    ledger: Ledger,
    entries: Iterable[LookEntry] = (),
    reasons: Iterable[Reason] = (),
    answers: Iterable[Answer] = (),
) -> None:
    """Write new lines to the lock, with all that `ledger` took from other locks. The caller holds the guard."""
    looks = dict(ledger.entries)
    for entry in entries:
        looks.setdefault(entry.key, entry.model_copy(update={"after": next(reversed(looks), None)}))
    sections = {
        "looks": looks,
        "reasons": {**ledger.reasons, **{each.key: each for each in reasons}},
        "answers": {**ledger.answers, **{each.key: each for each in answers}},
    }
    write_lock(case.path, read_lock(case.path).model_copy(update=sections))
