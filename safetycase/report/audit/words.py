"""An audit's facts in words, the same on a terminal, in a spreadsheet and on the dashboard."""

import datetime as dt
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from safetycase.base.problems import counted, listed, shortened
from safetycase.operations.audit.audit import Audit, AuditedCase, Owner
from safetycase.operations.audit.items import Item
from safetycase.runner.estimates import in_words
from safetycase.verdict.planning.advice import GOOD_CHANCE
from safetycase.verdict.planning.planner import Need
from safetycase.verdict.words import formula_bound

if TYPE_CHECKING:
    from safetycase.verdict.margins.series import Series


def heading(audit: Audit) -> str:
    ahead = f", looking ahead to {audit.horizon}" if audit.horizon else ""
    floor = f", under {audit.policy}" if audit.policy else ""
    return f"Audit of {counted(len(audit.cases), 'case')} as of {audit.as_of}{ahead}{floor}"


def summary(audit: Audit) -> str:
    """Say how many cases need action, and why. The reasons add up to that number."""
    verdicts, total = Counter(entry.verdict for entry in audit.cases if entry.needs_action), len(audit.cases)
    if not (needy := verdicts.total()):
        when = f"by {audit.horizon}" if audit.horizon else "today"
        return (
            f"No case needs action {when}. {'The case is' if total == 1 else f'All {total:,} are'} supported."
        )
    reasons = [
        f"{'it' if needy == 1 else f'{count:,}'} {'is' if count == 1 else 'are'} {verdict}"
        + (" but must have something renewed, approved or corrected" if verdict == "supported" else "")
        for verdict, count in sorted(verdicts.items(), key=lambda pair: (pair[0] == "supported", -pair[1]))
    ]
    cases = f"{needy:,} of {total:,} cases" if total > 1 else "The case"
    return f"{cases} {'needs' if needy == 1 else 'need'} action: {', '.join(reasons)}."


def lapses(audit: Audit, name: Callable[[Item], str]) -> list[tuple[str, str]]:
    """Return the audit's opening, as labels with their sentences: what lapses next, and what already has."""
    days = [list(same_day) for _, same_day in groupby(audit.upcoming, key=lambda uses: uses[0].expires)]
    lines = [
        (label, _lapse(same_day, audit.as_of, name))
        for label, same_day in zip(("Next to lapse", "After that"), days, strict=False)
    ]
    if not lines:
        live = any(item.state == "live" for entry in audit.cases for item in entry.items)
        proviso = ", as long as the live logs keep arriving" if live else ""
        lines = [("Next to lapse", f"nothing has a last day ahead of it{proviso}.")]
    if audit.lapsed:
        lines.append(("Already lapsed", _lapse(audit.lapsed, audit.as_of, name)))
    return lines


def _lapse(things: Sequence[Sequence[Item]], as_of: dt.date, name: Callable[[Item], str]) -> str:
    """Describe the first of these things, with its cases, owners and last day, and count the rest."""
    uses, day = things[0], things[0][0].expires
    assert day
    owners = listed(dict.fromkeys(shortened(use.owner, 60) for use in uses if use.owner), 3)
    cases = listed(dict.fromkeys(use.case for use in uses), 3) + (f" ({owners})" if owners else "")
    said = f"{name(uses[0])} in {cases}. Its last day {'was' if day < as_of else 'is'} {day}, {distance(day, as_of)}."
    if not (others := len(things) - 1):
        return said
    if day < as_of:
        return f"{said} {counted(others, 'other item has', 'other items have')} lapsed too."
    return f"{said} {counted(others, 'other item has', 'other items have')} the same last day."


def due(audit: Audit) -> int:
    """Count what must be renewed within the look-ahead. Evidence that several cases share counts once."""
    return sum(any(use.state == "due" for use in uses) for uses in audit.items)


def approvals(audit: Audit) -> str:
    """Return "2 of 3", among the cases that ask for a review or have one. Return "" if none does."""
    states = [entry.sign_off for entry in audit.cases if entry.sign_off not in ("none", "unknown")]
    return f"{states.count('approved'):,} of {len(states):,}" if states else ""


def sign_off(entry: AuditedCase) -> str:
    unproven = entry.sign_off == "approved" and not entry.authenticated
    return "approved, unauthenticated" if unproven else entry.sign_off


def caveats(entry: AuditedCase) -> list[str]:
    synthetic = ["synthetic"] if entry.synthetic else []
    return [*synthetic, counted(len(entry.doubts), "warning")] if entry.doubts else synthetic


def expiry(entry: AuditedCase) -> str:
    if first := entry.first_expiry:
        return str(first.expires)
    ageless = entry.verdict == "supported" or any(item.state == "never expires" for item in entry.items)
    return "never" if ageless else "unknown"


def subject(item: Item) -> str:
    if item.kind == "review":
        return f"approval as {item.name}"
    return item.name if item.kind in ("policy", "file") else f"{item.kind} {item.name}"


def title(item: Item) -> str:
    """Return what its owner would call it."""
    if item.kind == "review":
        return f"Approval as {item.name}"
    return shortened(" ".join(item.title.split()), 120) or item.name


def quoted_title(item: Item) -> str:
    return f"“{title(item)}”"


def owner(each: Owner) -> str:
    return shortened(each.name, 200) if each.name else "No owner"


def workload(each: Owner, audit: Audit) -> str:
    """Count an owner's items, and say how many are also on another owner's list."""
    shared = sum(bool(audit.sharers(uses[0])) for uses in each.items)
    said = f"{len(each.urgent):,} to act on, {len(each.later):,} later"
    return f"{said} ({shared:,} shared with other owners)" if shared else said


def distance(day: dt.date, as_of: dt.date) -> str:
    if day == as_of:
        return "today"
    days = counted(abs((day - as_of).days), "day")
    return f"in {days}" if day > as_of else f"{days} ago"


def falling(item: Item, most: int = 6) -> str:
    if not item.claims:
        return ""
    return f"Claims that {'it blocks' if item.blocking else 'will fall with it'}: {listed(item.claims, most)}"


def need(each: Need) -> str:
    sizes = [f"{each.fewest:,} if none fails"] if each.fewest else []
    if each.chance:
        sizes.append(f"{each.at_last_rate:,} for {GOOD_CHANCE} at the last rate")
    elif each.at_last_rate and each.at_last_rate != each.fewest:
        sizes.append(f"at least {each.at_last_rate:,} at the last rate")
    elif each.fewest and not each.at_last_rate and each.last:
        sizes.append("no number is enough at the last rate")
    strata = f" in each of {each.strata} strata" if each.strata > 1 else ""
    return f"{each.require}{strata}: {'; '.join([*sizes, f'last measured with {each.last:,}'])}"


def renewal(audit: Audit) -> str:
    if audit.renewal is None:
        return ""
    others = [uses[0].node for uses in audit.voided if not any(use.repeat for use in uses)]
    without = f" That leaves out {listed(others, 4)}." if others else ""
    return f"To repeat these runs at their last size takes about {in_words(audit.renewal)}.{without}"


def forecast(entry: AuditedCase) -> str:
    if (future := entry.forecast) is None:
        return "not affected"
    if future.error:
        return f"would be malformed: {future.error}"
    said = [f"would {'stay' if future.verdict == entry.verdict else 'become'} {future.verdict}"]
    said += [
        f"{each.after.formula.text} in {each.node} would be {formula_bound(each.after)} (now {formula_bound(each.before)})"
        for each in future.figures[:6]
    ]
    said += [f"evidence invalidated: {listed(each.node for each in future.voided)}"] if future.voided else []
    said += [f"risks and assumptions reopened: {listed(future.reopened)}"] if future.reopened else []
    said += [f"claims that fall: {listed(future.claims, 6)}"] if future.claims else []
    said += [f"approvals outdated: {listed(future.approvals)}"] if future.approvals else []
    return "; ".join(said)


def margin(series: "Series") -> str:
    said = f"{series.node} ({shortened(series.require, 80)}): {series.brief}"
    if not series.shrinking:
        return f"{said}."
    return f"{said}. It is shrinking{', although still met' if series.compared[-1].met else ''}."
