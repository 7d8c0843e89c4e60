"""Judges the windows of live logs that have passed since the ledger's last entry for them.

Logs grow while nobody runs a command, and `check` writes nothing. Without this, a window that ruled a requirement
out would be forgotten once it had rolled by, or once the limit, a filter or `since` had been changed.
"""

import datetime as dt
from collections.abc import Iterator, Mapping
from dataclasses import replace

from pydantic import ValidationError

from safetycase.base.fields import FieldError
from safetycase.base.problems import InputError
from safetycase.case.evidence_schema import EvidenceSpec, ResultsEvidence
from safetycase.case.guard_evidence import results_type
from safetycase.case.model import Case, Node
from safetycase.evidence.cache import Cache
from safetycase.evidence.designs import designed
from safetycase.evidence.history.ledger import read_ledger
from safetycase.evidence.history.questions import live_keys
from safetycase.evidence.observation import Observation
from safetycase.evidence.pinned.observe import observe_window
from safetycase.evidence.pinned.sources import Pinnable
from safetycase.records.ledger import LookEntry
from safetycase.verdict.entries import Recorder
from safetycase.verdict.judge import judge


def past_windows(
    case: Case, seen: Mapping[str, Observation], today: dt.date, cache: Cache
) -> list[LookEntry]:
    """Return the entries that the ledger lacks, each judged under the question that was last recorded."""
    found: list[LookEntry] = []
    for node, _ in case.evidence():
        looks = seen[node.id].looks
        asked = [
            entry for look in looks if not look.borrowed for entry in look.entries.values() if entry.question
        ]
        if asked and asked[-1].question and asked[-1].question.live:
            found += _entries(case, node, asked[-1], seen, today, cache)
    return found


def _entries(
    case: Case, node: Node, last: LookEntry, seen: Mapping[str, Observation], today: dt.date, cache: Cache
) -> Iterator[LookEntry]:
    """Yield the first window that failed and, if the question has been edited, the newest window too."""
    assert last.question and last.question.live and isinstance(node.spec, EvidenceSpec)
    try:
        keys = {"evidence": node.text, **last.question.live}
        spec = results_type(keys, node.document.path).model_validate(keys)
    except (FieldError, ValidationError):
        raise InputError(
            f'the lock cannot say how "{node.id}" was judged', "restore it from version control"
        ) from None
    spec = spec.model_copy(update={"depends_on": node.spec.depends_on})
    then = replace(node, spec=spec)
    as_then, own = replace(case, nodes={**case.nodes, node.id: then}), seen[node.id]
    place = max(n for n, look in enumerate(own.looks) if last in look.entries.values())
    looks = (
        *(replace(each, deciding=False) for each in own.looks[:place]),
        replace(own.looks[place], deciding=True),
    )
    failed, edited = bool(looks[-1].failure), live_keys(node) != last.question.live
    end = _last_day(node, last, own, today)
    time = read_ledger(case, cache).time_after(last.time)
    for day in _days(last.time.date(), end, spec.every or spec.window or 1, with_last=edited):
        if failed and not (edited and day == end):
            continue
        window = observe_window(Pinnable(as_then, then, spec, cache), day)
        window = replace(designed(window, spec, {}), looks=looks, changed=(), pinned=last.time.date())
        time = max(time + dt.timedelta.resolution, dt.datetime.combine(day, dt.time(), dt.UTC))
        entry = Recorder(judge(as_then, {**seen, node.id: window}, today), time).present(node.id)
        if entry and (entry.failure or (edited and day == end)):
            failed |= bool(entry.failure)
            kept = ("contents", "setting", "question", "doubts", "challenged")
            yield entry.model_copy(update={name: getattr(last, name) for name in kept})


def _last_day(node: Node, last: LookEntry, seen: Observation, today: dt.date) -> dt.date:
    """If the system has changed, rows from the new `since` on say nothing about the one that was pinned."""
    since = node.spec.since if isinstance(node.spec, ResultsEvidence) else None
    fields = (name for name in {*last.setting, *seen.setting} if not name.startswith("key "))
    changed = any(last.setting.get(name) != seen.setting.get(name) for name in fields)
    moved = last.setting.get("key since") != seen.setting.get("key since")
    return min(today, since - dt.timedelta(1)) if since and moved and changed else today


def _days(first: dt.date, last: dt.date, step: int, *, with_last: bool) -> list[dt.date]:
    """Return days after the first that are `step` apart, so that their windows cover all up to the last."""
    earlier = [last - dt.timedelta(back) for back in reversed(range(step, (last - first).days, step))]
    return [*earlier, last] if with_last else earlier
