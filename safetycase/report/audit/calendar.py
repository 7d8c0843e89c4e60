"""An audit as an iCalendar file (RFC 5545): an all-day event for each thing that falls due."""

import datetime as dt
import re
from collections.abc import Iterator
from hashlib import sha256

from safetycase import __version__
from safetycase.base.text import printable
from safetycase.operations.audit.audit import Audit, AuditedCase
from safetycase.operations.audit.items import Item
from safetycase.report.audit import words

_NOTICE_DAYS = 14
_LINE_BYTES = 75


def audit_ics(audit: Audit) -> bytes:
    lines = [
        "BEGIN:VCALENDAR",
        "VERSION:2.0",
        f"PRODID:-//safetycase//{__version__}//EN",
        "X-WR-CALNAME:Safety cases",
    ]
    for entry in audit.cases:
        for item in entry.items:
            # What is overdue stands on the audit's day, where it will be seen. Live logs renew themselves.
            day = audit.as_of if item.blocking else item.expires
            if day and item.state != "live":
                lines += _event(entry, item, day, audit.as_of)
    return b"".join(map(_folded, [*lines, "END:VCALENDAR"]))


def _event(entry: AuditedCase, item: Item, day: dt.date, as_of: dt.date) -> Iterator[str]:
    """Its UID outlasts a renewal, so that importing a later audit moves the event and does not double it."""
    key = [item.case, item.kind, item.name, item.action.message if item.kind == "policy" else ""]
    lead = {"faulty": "Needs action", "lapsed": "Overdue"}.get(item.state, "Last valid day")
    summary = _text(f"{lead}: {words.title(item)} ({entry.title or entry.name})")
    details = [
        item.task,
        f"Why: {item.action.message}.",
        f"Owner: {item.owner or 'none'}",
        f"Case: {item.case}",
    ]
    yield "BEGIN:VEVENT"
    yield f"UID:{sha256(repr(key).encode()).hexdigest()[:32]}@safetycase"
    yield f"DTSTAMP:{as_of:%Y%m%d}T000000Z"
    yield f"SEQUENCE:{as_of.toordinal()}"
    yield f"DTSTART;VALUE=DATE:{day:%Y%m%d}"
    yield f"SUMMARY:{summary}"
    yield "DESCRIPTION:" + _text("\n".join(details))
    if item.owner:
        yield f"CATEGORIES:{_text(item.owner)}"
    yield "TRANSP:TRANSPARENT"
    if (day - as_of).days > _NOTICE_DAYS:
        yield from ("BEGIN:VALARM", "ACTION:DISPLAY", f"DESCRIPTION:{summary}")
        yield from (f"TRIGGER:-P{_NOTICE_DAYS}D", "END:VALARM")
    yield "END:VEVENT"


def _text(text: str) -> str:
    return re.sub(r"[\\;,]", r"\\\g<0>", printable(text)).replace("\n", "\\n")


def _folded(line: str) -> bytes:
    """A long line goes on after a space, and never breaks inside a character."""
    parts = [b""]
    for character in (each.encode() for each in line):
        if len(parts[-1]) + len(character) > _LINE_BYTES:
            parts.append(b" ")
        parts[-1] += character
    return b"\r\n".join([*parts, b""])
