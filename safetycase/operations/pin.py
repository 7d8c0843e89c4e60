"""Binds outside evidence to its bytes and to the system, and judgements to the system."""

import datetime as dt
from collections import defaultdict
from collections.abc import Callable, Sequence
from fnmatch import fnmatch
from functools import partial
from typing import Literal

from safetycase.base import clock
from safetycase.base.problems import InputError
from safetycase.case.evidence_schema import (
    CountsEvidence,
    DocumentEvidence,
    ExperimentEvidence,
    ReportedEvidence,
    ResultsEvidence,
    window_days,
)
from safetycase.case.model import Case, chosen
from safetycase.case.system import worded
from safetycase.evidence.cache import Cache
from safetycase.evidence.history.answers import answering
from safetycase.evidence.history.ledger import abandoned_locks, read_ledger
from safetycase.evidence.judgements import STATEMENT, Judgement, judgements
from safetycase.evidence.pinned.sources import LIVE, Pinnable
from safetycase.operations.content_digest import substance_of
from safetycase.operations.reasons import record_reason
from safetycase.operations.row_history import RowHistory
from safetycase.recording import append, record_looks
from safetycase.records.pins import Pin, Rebinding, lock_path, read_lock, write_lock
from safetycase.records.stored import exclusive

PINNABLE = (ResultsEvidence, CountsEvidence, ReportedEvidence, DocumentEvidence)
Outcome = Literal["pinned", "unchanged", "rebound", "repaired"]
_Pinner = Callable[[Pin | None, list[Pin], str | None, dt.date], tuple[Pin, Outcome]]


def pin(
    case: Case, ids: Sequence[str], reason: str | None, today: dt.date, cache: Cache | None = None
) -> dict[str, Outcome | InputError]:
    """What became of each node. One that cannot be pinned keeps the pin it had, and does not stop the rest."""
    reason = reason.strip() if reason and any(map(str.isalnum, reason)) else None
    cache, bound = cache or Cache(), judgements(case)
    # With a reason, an experiment or an answer can be named too, though neither has anything to pin.
    excusable = {node.id for node, _ in answering(case)} | {
        node.id for node, _ in case.evidence_of(ExperimentEvidence)
    }
    named = [each for each in ids if each not in bound and not (reason and each in excusable)]
    sources = [
        Pinnable(case, *each, cache) for each in (chosen(case, named, *PINNABLE) if named or not ids else [])
    ]
    outcomes: dict[str, Outcome | InputError] = dict.fromkeys(ids, "unchanged")
    with exclusive(lock_path(case.path)):
        record_looks(case, today, cache)
        cache.look_again()
        lock, ledger = read_lock(case.path), read_ledger(case, cache)
        rows = RowHistory(ledger, ledger.time_after(clock.now()), today)
        work: dict[str, _Pinner] = {source.node.id: partial(_pin, source, rows) for source in sources}
        work |= {
            each: partial(_pin_judgement, bound[each], cache) for each in bound if each in ids or not ids
        }
        pins = dict(lock.pins)
        # Pins of nodes that are gone stay, so that a new id does not make old evidence new.
        orphans = [old for node_id, old in lock.pins.items() if node_id not in case.nodes]
        # Nor does a new name for the case, or another case that includes it.
        elsewhere = _elsewhere(case)
        for node_id, pin_one in work.items():
            own = lock.pins.get(node_id)
            others = orphans if own else [*orphans, *elsewhere[case.nodes[node_id].key]]
            try:
                pins[node_id], outcomes[node_id] = pin_one(own, others, reason, today)
            except InputError as error:
                outcomes[node_id] = error
        pinned = {node_id for node_id, outcome in outcomes.items() if not isinstance(outcome, InputError)}
        append(case, ledger, [entry for entry in rows.entries if entry.node in pinned])
        write_lock(case.path, read_lock(case.path).model_copy(update={"pins": pins}))
        # Only now does the new evidence count, and so only now can its result be recorded.
        assessment = record_looks(case, today, cache)
        if reason:
            outcomes |= dict.fromkeys(
                record_reason(assessment, pinned, set(ids), reason, today, cache), "repaired"
            )
    return outcomes


def _elsewhere(case: Case) -> dict[str, list[Pin]]:
    """The pins of included files, and of locks nearby whose case is gone, by the last part of their id."""
    found: dict[str, list[Pin]] = defaultdict(list)
    for lock in (*map(read_lock, case.files[1:]), *abandoned_locks(case).values()):
        for node_id, old in lock.pins.items():
            found[node_id.rpartition("/")[2]].append(old)
    return found


def _pin_judgement(
    judgement: Judgement, cache: Cache, own: Pin | None, others: list[Pin], reason: str | None, today: dt.date
) -> tuple[Pin, Outcome]:
    fresh = judgement.pin(today, cache)
    words = {fresh.contents[key] for key in (STATEMENT, "reason") if key in fresh.contents}
    kin = (
        [own]
        if own and STATEMENT in own.contents
        else [old for old in others if words & {*old.contents.values()}]
    )
    if not kin:
        return fresh, "pinned"
    earlier = kin[0]
    changes = judgement.changes_since(earlier, cache)
    if changes and judgement.renewed_since(earlier):
        return fresh, "pinned"
    fresh = fresh.model_copy(update={"rebindings": earlier.rebindings})
    if not changes:
        same = earlier is own and earlier == fresh.model_copy(update={"date": earlier.date})
        return (earlier, "unchanged") if same else (fresh, "pinned")
    if not reason:
        hint = (
            'decide again and give it a later "date", or say why the change cannot matter with --reason "..."'
        )
        raise InputError(f"it was decided for another system: {worded(changes)}", hint)
    return _carried_over(fresh, earlier, list(map(str, changes)), reason), "rebound"


def _carried_over(fresh: Pin, earlier: Pin, changes: list[str], reason: str) -> Pin:
    rebinding = Rebinding(date=fresh.date, reason=reason, changes=tuple(changes))
    return fresh.model_copy(update={"rebindings": (*earlier.rebindings, rebinding)})


def _pin(
    source: Pinnable, rows: RowHistory, own: Pin | None, others: list[Pin], reason: str | None, today: dt.date
) -> tuple[Pin, Outcome]:
    files, absent = source.locate()
    if absent:
        raise InputError(absent[0].message, absent[0].hint)
    contents, names = source.contents(files)
    dated, substance = substance_of(source, files)
    fresh = Pin(
        date=today, contents=contents, names=names, system=source.identity(), dated=dated, substance=substance
    )
    marks = {mark for key, mark in contents.items() if key not in ("since", "looks")}
    if live := bool(window_days(source.spec)):  # logs that were pinned by their bytes are the same logs
        marks |= {source.seen(file).digest for file in files}
    known = ([own] if own else []) + others
    of_same_rows = rows.note(source, files, fresh, known)
    kin = (
        old
        for old in known
        if marks & set(old.contents.values()) or _overlap(old, fresh) or _resaved(source, old, fresh)
    )
    if (earlier := next(kin, None) or of_same_rows) is None:
        return fresh, "pinned"
    moved = [*source.changes_since(earlier), *source.changes_left_out(earlier)]
    same_rows = of_same_rows or marks <= set(earlier.contents.values()) or _resaved(source, earlier, fresh)
    redated = source.redated(earlier) if same_rows and dated else []
    if not (changes := [*map(str, moved), *redated]):
        if earlier is own and own == fresh.model_copy(
            update={"date": own.date, "rebindings": own.rebindings}
        ):
            return own, "unchanged"
        return fresh.model_copy(update={"rebindings": earlier.rebindings}), "pinned"
    since = source.spec.since if isinstance(source.spec, ResultsEvidence) else None
    if since and since > earlier.date and str(since) > earlier.contents.get("since", ""):
        return fresh, "pinned"  # none of the rows that the old pin spoke for count any more
    if not reason:
        if not moved:
            hint = 'restore the date, or keep only fresh rows. If the old date was wrong, say why with --reason "..."'
            raise InputError(f"the results hold rows that were pinned before, but {redated[0]}", hint)
        cure = (
            f'set "since" to the first day of the new system, which must be after {earlier.date}'
            if live
            else "keep only results measured on the new system, and update the date"
        )
        also = "" if live else " If you measured again and got the very same results, give that as the reason"
        raise InputError(
            f"the same evidence was pinned to another system: {'; '.join(changes)}",
            f'{cure}, or say why the change cannot matter with --reason "...".{also}'.removesuffix("."),
        )
    return _carried_over(fresh, earlier, changes, reason), "rebound"


def _resaved(source: Pinnable, old: Pin, new: Pin) -> bool:
    """Whether the files say what they said before. A document with a later date has been judged again."""
    judged_again = (
        isinstance(source.spec, DocumentEvidence) and new.dated and old.dated and new.dated > old.dated
    )
    return bool(new.substance) and new.substance == old.substance and not judged_again


def _overlap(old: Pin, new: Pin) -> bool:
    """Whether one pin is of live logs, and names a place that may hold rows which the other also takes in."""
    return any(
        key.startswith(LIVE) and fnmatch(other.removeprefix(LIVE), key.removeprefix(LIVE))
        for first, second in ((old, new), (new, old))
        for key in first.contents
        for other in second.contents
    )
