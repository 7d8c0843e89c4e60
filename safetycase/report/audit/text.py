"""What `audit` prints: what lapses next, a table of the cases, what to do, and what a change would invalidate."""

from collections.abc import Sequence

from rich.cells import cell_len

from safetycase.base.problems import counted, listed, shortened
from safetycase.operations.audit.audit import Audit, AuditedCase
from safetycase.operations.audit.items import Item
from safetycase.operations.audit.what_if import Voided
from safetycase.report.audit import words
from safetycase.report.terminal.check import write_cure
from safetycase.report.terminal.screen import Cell, Screen, Span
from safetycase.stats.rounding import exact_percent

_COLUMNS = ("case and owner", "verdict", "sign-off", "first expiry")
_COLOURS = {"faulty": "red", "lapsed": "red", "due": "yellow"}
_USES = 5  # other cases that are spelled out under shared evidence
_INDENT = "     "


def write_audit(screen: Screen, audit: Audit, *, unfold: bool = False) -> None:
    screen.write((words.heading(audit), "bold"))
    for label, said in words.lapses(audit, lambda item: shortened(words.subject(item), 200)):
        screen.write((f"{label}: ", "bold"), said, rest="  ")
    screen.write((words.summary(audit), "bold"))
    screen.gap()
    _table(screen, audit)
    for owner in audit.owners:
        _items(screen, f"{words.owner(owner)}: what needs action", owner.urgent, audit, unfold)
    upcoming = {id(entry.next_action) for entry in audit.cases if not entry.needs_action}
    renewals = [
        (owner, later)
        for owner in audit.owners
        if (later := [uses for uses in owner.later if unfold or any(id(use) in upcoming for use in uses)])
    ]
    for owner, later in sorted(renewals, key=lambda pair: pair[1][0][0].urgency):
        _items(
            screen, f"{words.owner(owner)}: {'later' if unfold else 'next to renew'}", later, audit, unfold
        )
    _warnings(screen, audit, unfold)
    _margins(screen, audit, unfold)
    if audit.settings:
        _what_if(screen, audit, unfold)
    if audit.parts or audit.others:
        screen.gap()
    passed_over = {"Judged within the cases that include them": audit.parts, "Not cases": audit.others}
    for label, names in passed_over.items():
        if names:
            screen.write((f"{label}: {listed(names, len(names) if unfold else 3)}.", "dim"))


def _warnings(screen: Screen, audit: Audit, unfold: bool) -> None:
    if warnings := [(entry.name, warning) for entry in audit.cases for warning in entry.doubts]:
        screen.heading("Warnings to put to the owners")
    for name, warning in screen.some(warnings, unfold):
        screen.write((name, "bold"), f": {warning}.", first="  - ")


def _margins(screen: Screen, audit: Audit, unfold: bool) -> None:
    found = [(entry.name, series) for entry in audit.cases for series in entry.margins]
    if found:
        screen.heading("Margins over time (safetycase trend CASE shows each point)")
    for name, series in screen.some(sorted(found, key=lambda pair: not pair[1].shrinking), unfold):
        said = (words.margin(series), "yellow" if series.shrinking else "")
        screen.write((name, "bold"), ", ", said, first="  - ")


def _cells(entry: AuditedCase, audit: Audit) -> list[Cell]:
    first, signed = entry.first_expiry, entry.sign_off
    expiry = words.expiry(entry)
    if first and first.expires:
        expiry += f", {words.distance(first.expires, audit.as_of)}"
    owner = entry.owner or ("no owner" if entry.assessment else "")
    verdict = {"supported": "green", "unsupported": "yellow"}.get(entry.verdict, "red")
    return [
        [(entry.name, "bold"), (shortened(owner, 200), "dim")],
        [(entry.verdict, verdict), *((caveat, "yellow") for caveat in words.caveats(entry))],
        [
            (signed, {"approved": "green", "none": "dim", "unknown": "dim"}.get(signed, "red")),
            (words.sign_off(entry).partition(", ")[2], "dim"),
        ],
        [
            (expiry, _COLOURS.get(first.state, "") if first else "yellow"),
            (shortened(words.subject(first), 200) if first else "", "dim"),
        ],
    ]


def _table(screen: Screen, audit: Audit) -> None:
    rows: list[list[Cell]] = [[[(title, "bold underline")] for title in _COLUMNS]]
    rows += [_cells(each, audit) for each in audit.cases]
    widths = [max(cell_len(text) for row in rows for text, _ in row[index]) for index in range(len(_COLUMNS))]
    room = screen.width - 2 * len(_COLUMNS) - widths[1] - widths[2]
    widths[3] = min(widths[3], max(room - widths[0], min(24, room // 2), 10))
    widths[0] = min(widths[0], max(room - widths[3], 10))
    for row, entry in zip(rows, [None, *audit.cases], strict=True):
        flag: Span = ("! ", "bold red") if entry and entry.needs_action else "  "
        screen.row(row, widths, flag)


def _items(screen: Screen, title: str, items: Sequence[list[Item]], audit: Audit, unfold: bool) -> None:
    if items:
        screen.heading(title)
    for number, (item, *others) in enumerate(items, 1):
        ahead = item.expires and item.state in ("due", "fresh") and words.distance(item.expires, audit.as_of)
        screen.write(
            (f"{item.case}, {words.subject(item)}" if item.kind != "file" else item.case, "bold"),
            f": {item.action.message}{',' if ahead else '.'}",
            (f" {ahead}." if ahead else "", _COLOURS.get(item.state, "")),
            first=f"{number:>3}. ",
        )
        if item.claims:
            screen.write(f"{words.falling(item, len(item.claims) if unfold else 6)}.", first=_INDENT)
        write_cure(screen, item.action, _INDENT)
        _others(screen, others, unfold)
        if sharers := audit.sharers(item):
            screen.write((f"Also relied on by {listed(sharers, _USES)}.", "dim"), first=_INDENT)


def _others(screen: Screen, others: Sequence[Item], unfold: bool) -> None:
    """One run renews an experiment for every case on the same system; anything else is cured case by case."""
    for other in screen.some(others, unfold, _INDENT, _USES):
        claims = f". {words.falling(other)}" if other.claims else ""
        screen.write(f"Also in {other.case}, as {other.name}{claims}.", first=_INDENT, rest=f"{_INDENT}  ")
        if other.action.command and other.needs_action:
            screen.unwrapped(f"{_INDENT}  ", (other.action.command, "cyan"))


def _what_if(screen: Screen, audit: Audit, unfold: bool) -> None:
    screen.heading(f"What if {', '.join(map(str, audit.settings))}")
    harmed = [
        entry
        for entry in audit.cases
        if entry.forecast
        and (entry.forecast.harms or entry.forecast.figures or entry.forecast.verdict != entry.verdict)
    ]
    for entry in harmed:
        screen.write((entry.name, "bold"), f" {words.forecast(entry)}.", first="  - ")
    if unknown := sum(entry.assessment is None for entry in audit.cases):
        screen.write(f"Nothing can be said of {counted(unknown, 'malformed case')}.", first="  - ")
    if unharmed := len(audit.cases) - len(harmed) - unknown:
        screen.write(f"{counted(unharmed, 'case')} would lose nothing.", first="  - ")
    if audit.voided:
        screen.heading("To renew after that change")
    for number, uses in enumerate(audit.voided, 1):
        _voided(screen, number, uses, unfold)
    if audit.renewal:
        screen.gap()
        screen.write(words.renewal(audit), first="  ")


def _voided(screen: Screen, number: int, uses: Sequence[Voided], unfold: bool) -> None:
    lead, others = uses[0], [f"{use.case} ({use.node})" for use in uses[1:]]
    said = f" would be {lead.status}."
    if lead.samples:
        said += f" Its most demanding measure takes about {counted(lead.samples, 'independent sample')}."
    if lead.plan and lead.plan.rescores:
        said += f" Its last samples would be scored again, at α = {exact_percent(lead.alpha)}."
    screen.write((f"{lead.case}, evidence {lead.node}", "bold"), said, first=f"{number:>3}. ")
    for need in lead.needs:
        screen.write(words.need(need), first=f"{_INDENT}- ")
    if others:
        screen.write(f"Also in {listed(others, len(others) if unfold else _USES)}.", first=_INDENT)
    write_cure(screen, lead.action, _INDENT)
