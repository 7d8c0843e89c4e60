"""An audit for programs and for spreadsheets. Keys and columns are only ever added."""

import csv
import io
import json
import re
from dataclasses import asdict, replace

from safetycase.base.problems import shortened
from safetycase.base.text import printable
from safetycase.operations.audit.audit import Audit, AuditedCase
from safetycase.operations.audit.figures import figure_of
from safetycase.operations.audit.items import Item
from safetycase.operations.audit.what_if import Forecast, Voided
from safetycase.report.audit import words
from safetycase.report.checked import explained
from safetycase.report.machine.assessment import Json
from safetycase.report.machine.margins import series_json
from safetycase.report.machine.models import Problem, SignOff

FORMAT = 1
# Where the list separator is a semicolon, Excel starts a new cell at each one, even inside quotes.
_FORMULA = re.compile(r"(^|;)(?=[\s\"]*[=+\-@＝＋－＠])")
_CELL_CHARACTERS = 30_000  # Excel holds 32,767


def audit_json(audit: Audit) -> bytes:
    whole = {
        "format": FORMAT,
        "as_of": audit.as_of,
        "within_days": audit.within,
        "policy": audit.policy,
        "needs_action": audit.needs_action,
        "cases": [_entry(entry) for entry in audit.cases],
        "items": [{**_item(uses[0]), "uses": [*map(_item, uses)]} for uses in audit.items],
        "what_if": {setting.name: setting.value for setting in audit.settings},
        "to_renew": [{**_voided(uses[0]), "uses": [*map(_voided, uses)]} for uses in audit.voided],
        **({"renewal": asdict(audit.renewal)} if audit.renewal else {}),
        "included_files": audit.parts,
        "other_files": audit.others,
    }
    return json.dumps(whole, indent=2, default=str).encode() + b"\n"


def _entry(entry: AuditedCase) -> Json:
    assessment, first, action = entry.assessment, entry.first_expiry, entry.next_action
    return {
        "case": entry.name,
        "title": entry.title,
        "owner": entry.owner,
        "verdict": entry.verdict,
        "confidence": assessment.confidence if assessment else None,
        "synthetic": entry.synthetic,
        "warnings": entry.doubts,
        "margins": [*map(series_json, entry.margins)],
        "valid_until": assessment.valid_until if assessment else None,
        "sign_off": entry.sign_off,
        "authenticated": entry.authenticated,
        "sign_offs": [SignOff.of(each).dump() for each in assessment.sign_offs] if assessment else [],
        "raised": assessment.raised if assessment else (),
        "needs_action": entry.needs_action,
        "first_expiry": _item(first) if first else None,
        "next_action": _item(action) if action else None,
        "what_if": _forecast(entry.forecast) if entry.forecast else None,
    }


def _item(item: Item) -> Json:
    keys = ("case", "kind", "name", "owner", "state", "needs_action", "expires", "claims", "title", "task")
    return {**{key: getattr(item, key) for key in keys}, **Problem.of(item.action).dump()}


def _forecast(future: Forecast) -> Json:
    figures = [
        {
            "node": each.node,
            "require": each.after.formula.text,
            "before": figure_of(each.before),
            "after": figure_of(each.after),
            "outcome": each.after.outcome,
        }
        for each in future.figures
    ]
    return {**vars(future), "voided": [each.node for each in future.voided], "figures": figures}


def _voided(voided: Voided) -> Json:
    own = {key: getattr(voided, key) for key in ("case", "node", "status", "samples")}
    if voided.repeat:
        own |= asdict(voided.repeat.estimate)
    return {**own, "needs": [*map(asdict, voided.needs)], **Problem.of(voided.action).dump()}


def audit_csv(audit: Audit) -> bytes:
    """A row for each case. The byte-order mark tells Excel that it is UTF-8."""
    rows = [_row(entry, audit) for entry in audit.cases]
    stream = io.StringIO()
    csv.writer(stream).writerows([list(rows[0]), *([_inert(cell) for cell in row.values()] for row in rows)])
    return stream.getvalue().encode("utf-8-sig")


def _row(entry: AuditedCase, audit: Audit) -> dict[str, object]:
    first, action = entry.first_expiry, entry.next_action
    left = (first.expires - audit.as_of).days if first and first.expires else None
    row: dict[str, object] = {
        "case": entry.name,
        "title": entry.title,
        "owner": entry.owner,
        "verdict": entry.verdict,
        "synthetic": "yes" if entry.synthetic else "no",
        "sign_off": words.sign_off(entry),
        "needs_action": "yes" if entry.needs_action else "no",
        "first_expiry": words.expiry(entry),
        "days_left": None if left is None or left < 0 else left,
        "days_overdue": None if left is None or left >= 0 else -left,
        "cause": words.subject(first) if first else None,
        "claims_that_fall": ", ".join(first.claims) if first else None,
        "next_action": _sentence(action) if action else None,
        "command": action.action.command if action else None,
        "other_actions": " ".join(_sentence(item) for item in entry.items[1:] if item.needs_action),
        "as_of": audit.as_of,
        "warnings": "; ".join(entry.doubts),
        "margins": " ".join(map(words.margin, entry.margins)),
    }
    if audit.settings:
        voided = entry.forecast.voided if entry.forecast else ()
        row["what_if"] = words.forecast(entry) if entry.assessment else "unknown"
        row["samples_to_renew"] = ", ".join(f"{each.node}: {each.samples}" for each in voided if each.samples)
    return row


def _sentence(item: Item) -> str:
    return explained(replace(item.action, command=""), words.subject(item))


def _inert(cell: object) -> str:
    """Text that a spreadsheet will not take for a formula."""
    text = "" if cell is None else " ".join(printable(str(cell)).split())
    return shortened(_FORMULA.sub(r"\1'", text), _CELL_CHARACTERS)
