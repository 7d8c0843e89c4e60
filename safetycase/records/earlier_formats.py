"""Converts what earlier releases stored into today's types. No other module knows an earlier format.

The modules that define today's records import this one, so it is given their types as arguments.
Comments have had only one format.
"""

import datetime as dt
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Generic, Literal, Protocol, TypeVar

from safetycase.records.ledger import LookEntry, Reason, contents_digest
from safetycase.records.stored import Record, parse_record, read_record

# Locks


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
        entry = LookEntry(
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


# Reviews


class _Chained(Protocol):
    @property
    def previous(self) -> str | None: ...

    def digest(self) -> str: ...


R = TypeVar("R", bound=_Chained)
T = TypeVar("T")


class _ReviewDocument(Record, Generic[T]):
    """A review file of format 1, which is one JSON document."""

    format: Literal[1]
    reviews: tuple[T, ...]  # oldest first
    last: str  # the digest of the newest


def read_review_document(kind: type[R], path: Path) -> tuple[R, ...] | None:
    """Read a review file that is one JSON document. Return None if a review was edited, moved or removed."""
    record = read_record(_ReviewDocument[kind], path)  # type: ignore[valid-type]
    reviews: tuple[R, ...] = record.reviews
    links = [*(review.previous for review in reviews), record.last]
    return reviews if links == [None, *(review.digest() for review in reviews)] else None


def reviewed_sections(stored: Mapping[str, str]) -> dict[str, str]:
    """Return the sections of a case that a review covered, without the set of rules that format 2 also named."""
    return {name: digest for name, digest in stored.items() if name != "format"}


# Bundles

EarlierBundleFormat = Literal[1, 2]  # format 2 was for bundles that were signed, or that withheld texts


def judged_by_earlier_rules(bundle_format: int) -> bool:
    """Return whether a bundle's recorded verdict came from rules that have changed since."""
    return bundle_format <= 2
