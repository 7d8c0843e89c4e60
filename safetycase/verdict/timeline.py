"""Builds the timeline of expiry, which `check`, reports, the audit and the calendar all read."""

import datetime as dt
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial

from safetycase.base.graph import reachable
from safetycase.case.evidence_schema import EvidenceSpec, ResultsEvidence, window_days
from safetycase.case.measured import terms_required
from safetycase.case.numbers import Estimate
from safetycase.case.schema import AssumptionSpec, ContextSpec, DefeaterSpec
from safetycase.evidence.pinned.live import look_on
from safetycase.verdict.argument import Argument
from safetycase.verdict.assessment import Assessment, NodeResult
from safetycase.verdict.budget import enough, options
from safetycase.verdict.expiry import (
    FURTHER_LOOKS,
    Expiry,
    Renewal,
    Timeline,
    estimate_last_days,
    evidence_last_day,
    renewal,
)
from safetycase.verdict.sign_offs import review_command, standings


def with_timeline(judge_on: Callable[[dt.date], Assessment], day: dt.date) -> Assessment:
    """Judge a case on a day, and add its timeline.

    A case that has expired is judged again on its last day. Age hides other faults, so nothing else shows
    whether it ever held.
    """
    assessment = judge_on(day)
    found = (*_node_expiries(assessment), *_approval_expiries(assessment))
    expiries = tuple(sorted(found, key=lambda each: each.last_day))
    expired = {step.node for step in assessment.steps if step.problem.code == "expired"}
    lapsed = tuple(each for each in expiries if each.node in expired and each.last_day < day)
    expired_after = None
    if lapsed and all(step.problem.code == "expired" for step in assessment.steps):
        latest = _latest_possible_day(assessment, expiries)
        days = sorted({each.last_day for each in lapsed if each.last_day <= latest}, reverse=True)
        expired_after = next((each for each in days if judge_on(each).supported), None)
    return replace(assessment, timeline=Timeline(expiries, lapsed, expired_after))


def relied_on(assessment: Assessment) -> dict[str, NodeResult]:
    """Return the nodes that the verdict relies on, by id."""
    return Argument(assessment.case, assessment.nodes, {}).relied_on


class Dependents:
    """Finds the claims that fall with a node."""

    def __init__(self, assessment: Assessment) -> None:
        self._case, self._results = assessment.case, assessment.nodes

    @cached_property
    def _parents(self) -> dict[str, list[str]]:
        parents = defaultdict(list)
        for node in self._case.nodes.values():
            for below in (*self._case.below(node.id), *(term.evidence for term in terms_required(node))):
                parents[below].append(node.id)
        return parents

    @cached_property
    def _rank(self) -> dict[str, int]:
        return {node_id: index for index, node_id in enumerate(reversed(self._case.order))}

    def claims(self, node_id: str, last_day: dt.date | None = None) -> tuple[str, ...]:
        """Return the claims that a faulty node blocks, or that hold no longer than `last_day`.

        A claim that has another option to stand on is not among them. The highest claim comes first.
        """
        faulty = bool(self._results[node_id].problems)

        def falling_parents(below: str) -> Iterator[str]:
            for parent in (self._results[each] for each in self._parents.get(below, ())):
                if faulty:
                    falls = below in parent.blocked_by
                else:
                    falls = bool(last_day and parent.holds_until and parent.holds_until <= last_day)
                if falls:
                    yield parent.node.id

        fallen = reachable([node_id], falling_parents)
        claims = (each for each in fallen if self._results[each].node.kind == "claim")
        return tuple(sorted(claims, key=self._rank.__getitem__))


def _node_expiries(assessment: Assessment) -> Iterator[Expiry]:
    case, dependents = assessment.case, Dependents(assessment)
    used, relied = case.used, relied_on(assessment)
    for node_id, result in assessment.nodes.items():
        if node_id in used or node_id in relied:
            for each in _own_expiries(assessment, result):
                find_claims = partial(dependents.claims, node_id, each.last_day)
                yield replace(each, relied_on=node_id in relied, find_claims=find_claims)


def _own_expiries(assessment: Assessment, result: NodeResult) -> Iterator[Expiry]:
    case, node = assessment.case, result.node

    def expiry(last_day: dt.date, kind: str, first_day: dt.date | None, name: str = node.id) -> Expiry:
        return Expiry(last_day, kind, name, node.id, renewal(case, node), first_day)

    match spec := node.spec:
        case EvidenceSpec() if result.evidence and not result.evidence.observation.missing:
            seen = result.evidence.observation
            if not (seen.date and (last_day := evidence_last_day(case, node, spec, seen))):
                return
            if last_day != seen.last_day:
                yield replace(expiry(last_day, "evidence", seen.date), live=bool(window_days(spec)))
            elif (
                isinstance(spec, ResultsEvidence)
                and look_on(spec, seen.date, assessment.as_of).number == spec.looks
            ):
                yield replace(expiry(last_day, "look", seen.date), renewal=FURTHER_LOOKS)
            else:
                yield replace(expiry(last_day, "look", seen.date), live=True)
        case DefeaterSpec() if spec.accepted:
            yield expiry(spec.accepted.until, "accepted risk", spec.accepted.date)
        case ContextSpec() if spec.until:
            yield expiry(spec.until, node.kind, spec.date if isinstance(spec, AssumptionSpec) else None)
    for name, day in estimate_last_days(case, node).items():
        if isinstance(estimate := node.let[name], Estimate):
            yield expiry(day, "estimate", estimate.date, f"{node.id}.{name}")


def _approval_expiries(assessment: Assessment) -> Iterator[Expiry]:
    case = assessment.case
    for each in standings(case.policy.review, assessment.sign_offs):
        if each.state in ("approved", "expired") and each.sign_off and each.sign_off.expires:
            again = review_command(case, each, must_sign=assessment.must_sign)
            renewed = Renewal("ask for a new decision", review_task(each.role), again)
            yield Expiry(each.sign_off.expires, "approval", each.role, None, renewed, each.sign_off.date)


def review_task(role: str) -> str:
    """Return what an owner must do to get a decision from this role."""
    return f"Ask the {role} to read the case, and to approve or reject it."


def _latest_possible_day(assessment: Assessment, expiries: Sequence[Expiry]) -> dt.date:
    """Return the last day on which the case could hold, if age were its only fault."""
    case = assessment.case
    last = dict.fromkeys(case.nodes, dt.date.max)
    for each in expiries:
        if each.node:
            last[each.node] = min(last[each.node], each.last_day)
    for node in (case.nodes[node_id] for node_id in case.order):
        choices = set(options(case, node))
        needed = [last[below] for below in case.below(node.id) if below not in choices]
        best = sorted((last[choice] for choice in choices), reverse=True)[: enough(node)]
        last[node.id] = min([last[node.id], *needed, *best])
    return min(last[top] for top in case.tops)
