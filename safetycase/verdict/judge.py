"""Judges a case from its observations."""

import datetime as dt
from collections.abc import Iterator, Mapping, Sequence
from typing import get_args

from safetycase.base.diagnostics import Diagnostic
from safetycase.base.doubts import Doubt
from safetycase.case.evidence_schema import DocumentEvidence
from safetycase.case.model import Case
from safetycase.case.schema import ContextSpec, DefeaterSpec, StepSpec
from safetycase.evidence.observation import Observation
from safetycase.verdict.argument import Argument, Raised
from safetycase.verdict.assessment import Assessment, NextStep, NodeResult, RestsOn, Verdict
from safetycase.verdict.budget import allot
from safetycase.verdict.doubts.answers import raised
from safetycase.verdict.doubts.failures import repairs
from safetycase.verdict.evidence import judge_evidence
from safetycase.verdict.propagation import bound, doubted, judge_context, judge_defeater, judge_step, settled
from safetycase.verdict.rolling import window_alpha
from safetycase.verdict.trust import Kind, unmeasured

_URGENCY = (
    "failed", "refuted", "sustained", "invalid", "missing", "stale", "inconclusive", "challenged", "unsupported",
    "open",
)  # fmt: skip


def judge(
    case: Case, observations: Mapping[str, Observation], as_of: dt.date, others: Raised = ()
) -> Assessment:
    """Judge every node from the bottom up, apply the doubts, and return the verdict with all of its results.

    `others` are doubts that do not come from the evidence, such as those about reviews.
    """
    alphas = allot(case)
    for node, source in case.evidence():
        alphas[node.id] = window_alpha(case, node, source, observations[node.id], alphas[node.id])
    evidence = {
        node.id: judge_evidence(case, node, spec, observations[node.id], alphas[node.id], as_of)
        for node, spec in case.evidence()
    }

    def propagated(doubts: Mapping[str, Sequence[Doubt]], grounds: set[str]) -> Argument:
        results: dict[str, NodeResult] = {}
        for node_id in case.order:
            node, alpha = case.nodes[node_id], alphas[node_id]
            match spec := node.spec:
                case StepSpec():
                    result = judge_step(case, node, spec, alpha, as_of, results)
                case DefeaterSpec():
                    result = judge_defeater(case, node, spec, alpha, as_of, results)
                case ContextSpec():
                    result = judge_context(case, node, spec, alpha, as_of)
                case _:
                    result = evidence[node_id]
            if seen := observations.get(node_id):
                result = bound(result, seen)
            if node_id in doubts:
                # A doubt must never help a case, as it would by weakening a defeater's grounds.
                result = doubted(
                    case, result, doubts[node_id], results, observations, block=node_id not in grounds
                )
            results[node_id] = settled(case, result, results)
        return Argument(case, {node_id: results[node_id] for node_id in case.nodes}, observations)

    argument = propagated({}, set())
    if doubts := raised(argument, others):
        argument = propagated(doubts, argument.grounds)
    results = argument.results
    tops = [results[top] for top in case.tops]
    verdict: Verdict = "supported" if tops and all(top.holds for top in tops) else "unsupported"
    first = min(tops, key=lambda top: top.holds_until or dt.date.max) if verdict == "supported" else None
    return Assessment(
        case,
        as_of,
        "refuted" if any(top.status == "refuted" for top in tops) else verdict,
        valid_until=first.holds_until if first else None,
        falls_with=first.falls_with if first else None,
        nodes=results,
        rests_on=_rests_on(argument),
        steps=_next_steps(argument),
        diagnostics=tuple(sorted({*_warnings(argument)})),
        repairs=tuple(repairs(argument)),
    )


def _next_steps(argument: Argument) -> tuple[NextStep, ...]:
    """Root causes only: a node that fails just because of one below it has nothing of its own to fix."""
    blocking = argument.reached(lambda node_id: argument.results[node_id].blocked_by).values()
    causes = sorted(
        (each for each in blocking if each.problems), key=lambda each: _URGENCY.index(each.status)
    )
    return tuple(NextStep(each.node.id, problem) for each in causes for problem in each.problems)


def _rests_on(argument: Argument) -> RestsOn:
    relied = argument.relied_on.values()
    seen = [(each.node, each.evidence.observation) for each in relied if each.evidence]
    stated = [each for result in relied for each in unmeasured(result)]
    return RestsOn(
        assumptions=tuple(each.node.id for each in relied if each.node.kind == "assumption"),
        judgements=tuple(node.id for node, _ in seen if isinstance(node.spec, DocumentEvidence)),
        accepted_risks=tuple(each.node.id for each in relied if each.status == "accepted"),
        synthetic=tuple(node.id for node, observation in seen if observation.synthetic),
        rebound=tuple(each.node.id for each in relied if each.rebindings),
        answered=tuple(each.node.id for each in relied if any(doubt.answered_by for doubt in each.doubts)),
        **{kind: tuple(each.name for each in stated if each.kind == kind) for kind in get_args(Kind)},
    )


def _warnings(argument: Argument) -> Iterator[Diagnostic]:
    case = argument.case
    for node_id, seen in argument.observations.items():
        for each in (*seen.warnings, *seen.measured.warnings):
            if not isinstance(each, Doubt):
                yield Diagnostic(case.nodes[node_id].place(), each.code, each.message, each.hint)
    # A warning is dropped where a doubt says the same: the doubt repeats its message, or quotes it.
    doubts = [doubt for result in argument.results.values() for doubt in result.doubts if doubt.rule.replaces]
    for warning in case.diagnostics:
        if not any(each.rule.replaces == warning.code and warning.message in each.message for each in doubts):
            yield warning
