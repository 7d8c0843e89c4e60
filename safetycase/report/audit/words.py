"""An audit's facts in words, the same on a terminal, in a spreadsheet and on the dashboard."""

import datetime as dt
from collections import Counter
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
    needy = sum(entry.needs_action for entry in audit.cases)
    verdicts = ", ".join(
        f"{n:,} {verdict}" for verdict, n in Counter(e.verdict for e in audit.cases).most_common()
    )
    if needy:
        return f"{counted(needy, 'case needs', 'cases need')} action ({verdicts})."
    return f"No case needs action {f'by {audit.horizon}' if audit.horizon else 'today'} ({verdicts})."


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
    """What its owner would call it."""
    if item.kind == "review":
        return f"Approval as {item.name}"
    return shortened(" ".join(item.title.split()), 120) or item.name


def owner(each: Owner) -> str:
    return shortened(each.name, 200) if each.name else "No owner"


def workload(each: Owner) -> str:
    return f"{len(each.urgent):,} to act on, {len(each.later):,} later"


def distance(day: dt.date, as_of: dt.date) -> str:
    if day == as_of:
        return "today"
    days = counted(abs((day - as_of).days), "day")
    return f"in {days}" if day > as_of else f"{days} ago"


def falling(item: Item, most: int = 6) -> str:
    if not item.claims:
        return ""
    return f"{'Fallen' if item.state in ('faulty', 'lapsed') else 'Will fall'} with it: {listed(item.claims, most)}"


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
    said += [f"evidence voided: {listed(each.node for each in future.voided)}"] if future.voided else []
    said += [f"risks and assumptions reopened: {listed(future.reopened)}"] if future.reopened else []
    said += [f"claims that fall: {listed(future.claims, 6)}"] if future.claims else []
    said += [f"approvals outdated: {listed(future.approvals)}"] if future.approvals else []
    return "; ".join(said)


def margin(series: "Series") -> str:
    said = f"{series.node} ({shortened(series.require, 80)}): {series.brief}"
    if not series.shrinking:
        return f"{said}."
    return f"{said}. It is shrinking{', although still met' if series.compared[-1].met else ''}."
