"""Adds to a case's ledger. Every command that lets the author see a result records it here."""

import datetime as dt
from collections.abc import Iterable

from safetycase.base import clock
from safetycase.case.model import Case
from safetycase.evidence.cache import Cache
from safetycase.evidence.history.ledger import Ledger, read_ledger
from safetycase.evidence.judgements import renewed
from safetycase.evidence.observe import observe
from safetycase.past_windows import past_windows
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
    ledger = _current(case, cache)
    if windows := past_windows(case, observe(case, today, cache), today, cache):
        append(case, ledger, windows)
    assessment = assess(case, today, cache=cache)
    dates = (each.evidence.observation.date for each in assessment.nodes.values() if each.evidence)
    latest = max(filter(None, dates), default=today)
    if latest > today:  # a date in the future must not hide a result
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
