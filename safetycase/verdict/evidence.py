"""The status of an evidence node: the first that applies, in a fixed order."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import replace

from safetycase.base import actions
from safetycase.base.fields import days_after
from safetycase.base.problems import Problem, command, counted
from safetycase.case.evidence_schema import (
    DocumentEvidence,
    EvidenceSpec,
    ReportedEvidence,
    ResultsEvidence,
    requirements_of,
    window_days,
)
from safetycase.case.model import Case, Node
from safetycase.evidence.observation import Observation
from safetycase.evidence.pinned.live import look_on
from safetycase.measures.g_mean import is_g_mean
from safetycase.verdict import words
from safetycase.verdict.assessment import EvidenceResult, LookResult, NodeResult, RequirementResult, Status
from safetycase.verdict.bounds import measure
from safetycase.verdict.expiry import FURTHER_LOOKS, Renewal, evidence_last_day, renewal
from safetycase.verdict.history import checked, next_alpha, replay
from safetycase.verdict.planning import advice


def judge_evidence(
    case: Case, node: Node, spec: EvidenceSpec, seen: Observation, alpha: float, as_of: dt.date
) -> NodeResult:
    """Judge an evidence node from what was observed, before its defeaters are considered."""
    share = alpha
    looks = replay(seen, requirements_of(spec), share, case.policy.alpha)
    alpha_left = next_alpha(looks, share)
    alpha = next((each.alpha for each in looks if each.deciding), share)
    max_age = case.max_age(spec)
    expires = evidence_last_day(case, node, spec, seen)
    if seen.date and seen.date > as_of:
        problem = Problem(f"it is dated {seen.date}, after {as_of}", "check the date", code="future-date")
        seen = Observation(missing=problem, date=seen.date, synthetic=seen.synthetic, files=seen.files)
    age = (as_of - seen.date).days if seen.date and not seen.missing else None
    result = EvidenceResult(seen, age, looks=looks, next_alpha=alpha_left, share=share)
    if not (seen.missing or seen.invalid) and seen.measured.measures:
        sides = {each.measure: each.at_most for each in (*seen.controls, *requirements_of(spec))}
        result = replace(
            result,
            measures={
                name: measure(tallies, alpha, sides.get(name))
                for name, tallies in seen.measured.measures.items()
                if name in sides or not is_g_mean(tallies)
            },
            requirements=checked(requirements_of(spec), seen.measured, alpha),
            controls=checked(seen.controls, seen.measured, case.policy.alpha),
        )
    broken = [
        *seen.invalid,
        *map(_broken_control, _with_outcome(result.controls, "inconclusive", "contradicted")),
    ]
    if not (seen.missing or seen.invalid or seen.changed):
        broken += _unmeasured_controls(seen)
    again = renewal(case, node)
    aged = _age_problems(spec, seen.date, max_age, as_of, again)
    contradictions = map(advice.contradiction, _with_outcome(result.requirements, "contradicted"))
    ladder: list[tuple[Status, Sequence[Problem]]] = [
        ("missing", [seen.missing.coded("no-data")] if seen.missing else []),
        ("invalid", [problem.coded("unreadable") for problem in broken]),
        ("stale", seen.changed),
        # Before age: a contradiction does not expire.
        (
            "failed",
            [
                *contradictions,
                *_standing_failures(case, node, result.runs),
                *_failures_between_looks(spec, seen, alpha),
            ],
        ),
        ("stale", aged or _expired_look(spec, seen, as_of, again)),
        (
            "inconclusive",
            [
                *(short := _shortfalls(result, spec, alpha_left)),
                *(_blocked_by_earlier_looks(case, node, result) if short else ()),
            ],
        ),
    ]
    status, problems = next(((status, found) for status, found in ladder if found), ("passed", ()))
    usable = not (seen.missing or broken or seen.changed)
    return NodeResult(
        node, status, alpha, tuple(problems), expires=expires, evidence=replace(result, usable=usable)
    )


def _blocked_by_earlier_looks(case: Case, node: Node, result: EvidenceResult) -> list[Problem]:
    """Say so when the evidence would pass, but for the earlier looks that halve its α."""
    required, measured = [each.requirement for each in result.requirements], result.observation.measured
    if not result.paid or _with_outcome(
        checked(required, measured, result.share), "inconclusive", "contradicted"
    ):
        return []
    earlier = counted(result.paid, "earlier look")
    message = f"it would pass as a first look, but {earlier} did not show today's limits, and each halves α"
    hint = "if the system or the test was repaired since then, say how. Every report will show the reason"
    return [
        Problem(message, hint, command("pin", case.name, node.id, "--reason", "..."), "not-shown").offering(
            actions.Pin(needs_reason=True)
        )
    ]


def _with_outcome(results: Sequence[RequirementResult], *outcomes: str) -> list[RequirementResult]:
    return [result for result in results if result.outcome in outcomes]


def _broken_control(result: RequirementResult) -> Problem:
    cure = (
        "repair the experiment" if result.outcome == "contradicted" else "measure more samples, or repair it"
    )
    hint = f"this does not show that the experiment worked: {cure}"
    return Problem(f"a control is not met: {words.requirement(result)}", hint, code="control-not-met")


def _unmeasured_controls(seen: Observation) -> list[Problem]:
    return [
        Problem(
            f'the control "{control.text}" was not measured',
            "correct the name of its measure",
            code="unknown-measure",
        )
        for control in seen.controls
        if control.measure not in seen.measured.measures
    ]


def _standing_failures(case: Case, node: Node, runs: Sequence[LookResult]) -> list[Problem]:
    return [
        Problem(
            f"the earlier run {each.run.id} failed, and running again does not undo that",
            "change the system or, if that run was faulty, say how",
            command("withdraw", case.name, node.id, each.run.id, "--reason", "..."),
            "earlier-failure",
        ).offering(
            actions.Withdraw(each.run.id), plain="an earlier run failed, and running again does not undo that"
        )
        for each in runs
        if each.outcome == "failed" and each.run.counts and each.run.withdrawn is None and not each.deciding
    ]


def _failures_between_looks(spec: EvidenceSpec, seen: Observation, alpha: float) -> list[Problem]:
    """Between looks, the newest rows can still fail live evidence."""
    if not seen.latest or seen.latest.measures == seen.measured.measures:
        return []
    found = map(
        advice.contradiction,
        _with_outcome(checked(requirements_of(spec), seen.latest, alpha), "contradicted"),
    )
    return [
        replace(problem, message=f"in its newest window, {problem.message}", about="") for problem in found
    ]


def _expired_look(spec: EvidenceSpec, seen: Observation, as_of: dt.date, again: Renewal) -> list[Problem]:
    if not (seen.last_day and seen.date and as_of > seen.last_day):
        return []
    if isinstance(spec, ResultsEvidence) and look_on(spec, seen.date, as_of).number == spec.looks:
        return [FURTHER_LOOKS.problem(f"its last look held through {seen.last_day}")]
    message = f"its look held through {seen.last_day}, and its logs end on {seen.date}, before the next"
    return [again.problem(message)]


def _age_problems(
    spec: EvidenceSpec, date: dt.date | None, max_age: int | None, as_of: dt.date, again: Renewal
) -> list[Problem]:
    if max_age is None:
        return []
    if date is None:
        hint = 'add "date:" with the day that it was measured'
        return [Problem("it has no date, so its age is unknown", hint, code="undated")]
    if as_of <= (expires := days_after(date, max_age)):
        return []
    if window_days(spec) is not None:
        message = f"its logs have stopped: the newest row is of {date}, which was fresh through {expires}"
        return [again.problem(message)]
    message = f"it is {counted((as_of - date).days, 'day')} old, and was fresh through {expires}"
    return [again.problem(message)]


def _shortfalls(result: EvidenceResult, spec: EvidenceSpec, alpha_left: float) -> list[Problem]:
    if isinstance(spec, DocumentEvidence):
        return []
    unmet = _with_outcome(result.requirements, "inconclusive")
    if len(result.requirements) < len(requirements_of(spec)) or not (
        unmet or isinstance(spec, ReportedEvidence) or any(m.total for m in result.measures.values())
    ):
        return [
            Problem("it has no rows to count", 'check "where" and "among", or measure more', code="no-rows")
        ]
    tallies = result.observation.measured.measures
    return [
        advice.shortfall(
            each, result.measures[each.requirement.measure], alpha_left, tallies[each.requirement.measure]
        )
        for each in unmet
    ]
