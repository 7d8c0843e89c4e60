"""TEMPORARY: moves into earlier_formats.py."""

import datetime as dt
import json
from pathlib import Path
from typing import Any, Literal

from safetycase.records.ledger import Entry, Reason, contents_digest
from safetycase.records.stored import Record, parse_record, read_record


class _WholeLock(Record):
    """A lock of format 1, which is one JSON document."""

    format: Literal[1]
    pins: dict[str, dict[str, Any]]
    failures: dict[str, dict[str, Any]] = {}  # noqa: RUF012


class _Repair(Record):
    date: dt.date
    reason: str


class _Failure(Record):
    """A contradicted requirement, as locks stored it before there was a ledger."""

    date: dt.date
    node: str
    measure: str
    what: str
    run: str | None = None
    repair: _Repair | None = None


def lock_changes(path: Path) -> list[dict[str, Any]]:
    """Return a lock of format 1 as lines. They are the same on every branch, so they merge."""
    lock = read_record(_WholeLock, path)
    return [
        {
            "format": 2,
            "section": section,
            "key": key,
            "value": {
                k: v for k, v in value.items() if v not in (None, [], {}) or k in ("contents", "system")
            },
        }
        for section, values in (("pins", lock.pins), ("failures", lock.failures))
        for key, value in values.items()
    ]


def with_failures_as_looks(sections: dict[str, Any], path: Path) -> dict[str, Any]:
    """Return a lock's sections with each stored failure turned into a look, and each repair into a reason."""
    for key, stored in sections.pop("failures", {}).items():
        failure = parse_record(_Failure, json.dumps(stored), path)
        pin = sections["pins"].get(failure.node)
        still_pinned = (
            isinstance(pin, dict) and str(pin.get("date")) <= str(failure.date) and not failure.repair
        )
        contents = contents_digest(pin.get("contents", {})) if still_pinned else ""
        entry = Entry(
            kind="run" if failure.run else "pin",
            time=dt.datetime.combine(failure.date, dt.time(), dt.UTC),
            node=failure.node,
            data=failure.run or contents or key,
            outcome="failed",
            measures=(failure.measure,),
            failure=failure.what,
        )
        sections.setdefault("looks", {}).setdefault(key, entry.model_dump(mode="json"))
        if repair := failure.repair:
            reason = Reason(
                date=repair.date,
                node=failure.node,
                reason=repair.reason,
                what=failure.what,
                entries=(key,),
            )
            sections.setdefault("reasons", {}).setdefault(reason.key, reason.model_dump(mode="json"))
    return sections
