"""What has changed since a decision, value by value, with the weakenings first.

A review keeps the values that its author saw. They are sorted by the rules that `diff` uses. A change whose effect
cannot be told from those values is listed as one that may be weaker.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction

from safetycase.base.fields import FieldError, parse_date, parse_days, parse_number
from safetycase.base.problems import shortened
from safetycase.case.model import Case, Node, Term
from safetycase.evidence.cache import Cache
from safetycase.measures.requirement import Requirement, parse_formula
from safetycase.operations.diff.changes import Effect, Found, age_changes, end_changes, limit_changes
from safetycase.operations.diff.formulas import formula_changes
from safetycase.records.reviews import Values, read_reviews
from safetycase.verdict.assessment import Assessment, SignOff
from safetycase.verdict.reviewed_values import abridged, values_of
from safetycase.workbench.pages import name_of
from safetycase.workbench.run_words import spoken, spoken_limit

TITLES: dict[Effect, str] = {
    "weakened": "Weakened",
    "unclear": "May be weaker: read these",
    "strengthened": "Strengthened",
    "other": "Other changes",
}
_KINDS = ("claim", "strategy", "evidence", "defeater", "assumption", "context", "justification")
_LINKS = ("supported_by", "rebutted_by", "challenges", "in_context_of")
LABELS = {
    **dict.fromkeys(_KINDS, "Wording"),
    "supported_by": "Rests on",
    "rebutted_by": "Answered by",
    "in_context_of": "Holds only given",
    "require": "Limit",
    "max_age": "Oldest evidence allowed",
    "review": "Must be approved by",
    "signers": "Allowed signers",
    "until": "Last day",
    "by": "Split by",
    "where": "Rows kept",
    "unknown_if": "Rows treated as unknown",
    "unit": "What one sample is",
    "depends_on": "Goes stale with",
    "results": "Results file",
    "eval": "Experiment",
    "accepted.by": "Risk accepted by",
    "accepted.until": "Risk accepted until",
    "accepted.date": "Risk accepted on",
    "accepted.reason": "Reason for accepting the risk",
}
Kept = Mapping[str, str]


@dataclass(frozen=True)
class Change:
    effect: Effect
    subject: Node | str
    what: str
    old: str
    new: str


@dataclass(frozen=True)
class Since:
    decision: SignOff
    changes: tuple[Change, ...]


def sections(changes: Sequence[Change]) -> Iterator[tuple[Effect, str, list[Change]]]:
    """Yield the changes of each effect with their heading, the weakenings first."""
    for effect, title in TITLES.items():
        if found := [each for each in changes if each.effect == effect]:
            yield effect, title, found


def since_decisions(case: Case, assessment: Assessment, cache: Cache) -> list[Since]:
    """Return the changes since each decision that has any, with rejections first."""
    if not (outdated := [each for each in assessment.sign_offs if each.changed]):
        return []
    kept = {(r.by, r.role, r.decision, r.time.date()): r.values for r in read_reviews(case.path)}
    now, found = values_of(case, assessment, cache), []
    for each in sorted(outdated, key=lambda each: each.decision != "reject"):
        then = kept.get((each.by, each.role, each.decision, each.date))
        changes = (c for name in each.changed for c in of_subject(case, name, then, now))
        found.append(Since(each, tuple(changes)))
    return found


def of_subject(case: Case, name: str, then: Values | None, now: Values) -> list[Change]:
    """Return the changes to one node, to the policy, to the heading or to one setting of the system."""
    key = name.removesuffix(" (removed)")
    subject = case.nodes.get(key) or _heading(key)
    if then is None:
        return [Change("unclear", subject, "Changed", "This decision kept no values", "Read it again")]
    old, new = then.get(key, {}), now.get(key, {})
    if key != name:
        kind, text = _wording(old.get("", {}))
        effect: Effect = "weakened" if kind in ("claim", "evidence", "defeater") else "unclear"
        return [Change(effect, f"Removed {kind}", "Wording", text, "Removed")]
    if isinstance(subject, Node) and not old:
        accepted = "accepted.by" in new.get("", {})
        effect = "weakened" if accepted or subject.kind == "assumption" else "other"
        what = "Newly accepted risk" if accepted else f"New {subject.kind}"
        return [Change(effect, subject, what, "Not there", subject.text)]
    found: list[Change] = []
    for measure in {**new, **old}:
        before, after = old.get(measure, {}), new.get(measure, {})
        if measure:
            found += _of_measure(case, subject, measure, before, after)
        else:
            found += _of_fields(case, subject, before, after, then)
    return found or [Change("unclear", subject, "What it rests on", "As it was", "Changed: read it again")]


def _heading(name: str) -> str:
    return f"The {spoken(name.removeprefix('system.'))}" if name.startswith("system.") else name.capitalize()


def _wording(kept: Kept) -> tuple[str, str]:
    kind = next((each for each in _KINDS if each in kept), "part")
    text = kept.get(kind, "")
    return kind, kept.get("title", "Too long to have been kept") if "sha256:" in text else text


def _worst(found: Found) -> Effect:
    effects = {effect for effect, _ in found}
    return next((each for each in TITLES if each in effects), "other")


def _limits(measure: str, kept: Kept) -> list[tuple[Requirement, str]]:
    pairs = zip(kept.get("comparison", "").split(" and "), kept.get("limit", "").split(" and "), strict=True)
    return [(Requirement("", measure, op, parse_number(at)), at) for op, at in pairs if op]


def _of_measure(case: Case, subject: Node | str, measure: str, old: Kept, new: Kept) -> Iterator[Change]:
    then, now = _limits(measure, old), _limits(measure, new)
    if then != now:
        effect = _worst(limit_changes([each for each, _ in then], [each for each, _ in now], "limit"))
        was, becomes = (" and ".join(spoken_limit(*each) for each in side) or "None" for side in (then, now))
        yield Change(effect, subject, "Limit", was, becomes)
    if (before := old.get("results", "None")) != (after := new.get("results", "None")):
        effect = "weakened" if _is_worse(before, after, (each for each, _ in now)) else "unclear"
        terms = (term for node in case.nodes.values() for term in node.let.values())
        if not (then or now or (isinstance(subject, Node) and Term(subject.id, measure) in terms)):
            effect = "other"  # nothing rests on this measure
        yield Change(effect, subject, f"Results for {spoken(measure)}", before, after)


def _is_worse(old: str, new: str, limits: Iterable[Requirement]) -> bool:
    if not all(re.fullmatch(r"\d+/[1-9]\d*", each) for each in (old, new)):
        return False
    rise = Fraction(new) - Fraction(old)
    return any(rise > 0 if each.at_most else rise < 0 for each in limits)


def _of_fields(case: Case, subject: Node | str, old: Kept, new: Kept, then: Values) -> Iterator[Change]:
    def shown(name: str, value: str | None, *, current: bool) -> str:
        if value is None:
            return "None"
        if "sha256:" in value or name in ("the data", "run"):
            if current and isinstance(subject, Node) and name == subject.kind:
                return subject.text
            return "A new version" if current else "An earlier version"
        if name in _LINKS:
            return "\n".join(linked(each) for each in value.split(", "))
        return re.sub(r"^(\d+)d$", r"\1 days", value) if name == "max_age" else value

    def linked(node_id: str) -> str:
        if node := case.nodes.get(node_id):
            return f"– {name_of(node)}"
        return f"– {shortened(_wording(then.get(node_id, {}).get('', {}))[1] or node_id, 90)}"

    for name in {**new, **old}:
        before, after = old.get(name), new.get(name)
        if abridged(before or "") != abridged(after or ""):
            effect: Effect = "unclear"
            with suppress(FieldError):
                effect = _effect(subject, name, before, after)
            label = LABELS.get(name) or spoken(name.removeprefix("let.")).capitalize() or "Setting"
            was, becomes = shown(name, before, current=False), shown(name, after, current=True)
            yield Change(effect, subject, label, was, becomes)


def _effect(subject: Node | str, name: str, old: str | None, new: str | None) -> Effect:
    """Return how a change to one value bears on the case. Raises `FieldError` if a value cannot be read back."""
    before, after = ({*each.split(", ")} if each else set() for each in (old, new))
    if "sha256:" in f"{old}{new}" and name not in ("title", "note"):
        return "unclear"
    match name:
        case "title" | "note" | "url" | "owner":
            return "other"
        case "confidence" if old and new:
            return "weakened" if parse_number(new) < parse_number(old) else "strengthened"
        case "max_age" if (old and new) or not isinstance(subject, Node):
            return _worst(age_changes(*(parse_days(each) if each else None for each in (old, new))))
        case "accepted.by" | "accepted.until" | "accepted.date" | "accepted.reason" if not (old and new):
            return "weakened" if new else "strengthened"
        case "until" | "accepted.until":
            was, becomes = (parse_date(each) if each else None for each in (old, new))
            return _worst(end_changes(was, becomes, name))
        case "review" | "challenges":
            return "weakened" if before - after else "strengthened"
        case "supported_by" if before - after:
            return "weakened"
        case "signers" | "" | "require" if not new:
            return "weakened"
        case "require" if old and new and isinstance(subject, Node):
            return _worst(
                formula_changes((parse_formula(old),), subject.let, (parse_formula(new),), subject.let)
            )
    return "unclear"
