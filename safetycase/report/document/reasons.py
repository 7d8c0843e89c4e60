"""Why a case is not supported, and what to do about it, in sentences for a reader who has not seen the case file."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from safetycase.base.doubts import Doubt
from safetycase.base.graph import reachable
from safetycase.base.problems import Problem
from safetycase.report.document.blocks import Inline, Rich, Span, joined
from safetycase.report.document.bounds import demand, formula_bound, formula_demand, meaning
from safetycase.report.document.kinds import tallied
from safetycase.report.document.measurements import counts, measure_name
from safetycase.report.document.references import quoted
from safetycase.report.document.risk import formula_claim, is_within_limit, requirement_claim
from safetycase.verdict import words
from safetycase.verdict.assessment import Assessment, NodeResult, RequirementResult
from safetycase.verdict.planning.advice import GOOD_CHANCE
from safetycase.verdict.planning.planner import allowed_rate, need


class Reason(NamedTuple):
    said: Rich
    fix: str


class _Cause(NamedTuple):
    """A fault that several nodes may share. `said` has a place for a count of them, such as "2 assumptions"."""

    said: str
    fix: str


_NAMED = 2  # a cause that more nodes share only counts them
_IMPROVE = "Improve the system or claim less, because more samples will not help."
_MEASURE = "Run the tests or add their results, then check the case again."
_REPAIR = "Have the case’s author correct what is listed under “What to do next”."
_NOUNS = {"defeater": "objection", "strategy": "argument step"}
_BY_CODE = {
    "no-support": _Cause("No evidence has been offered for {}", "Back each claim with evidence."),
    "unanswered": _Cause(
        "The case has no answer to {}", "Answer each objection with evidence, or have its risk accepted."
    ),
    "sustained": _Cause(
        "The evidence confirms {}",
        "Change the system or the argument so that the objection no longer applies.",
    ),
    "unpinned": _Cause(
        "Nobody has yet recorded which system is meant by {}",
        "Have the author record the system by pinning the case.",
    ),
    "system-changed": _Cause(
        "The system has changed since the recording of {}", "Measure or decide again for today’s system."
    ),
    "experiment-changed": _Cause(
        "The test has changed since the recording of {}", "Run the changed test again."
    ),
    "earlier-failure": _Cause(
        "An earlier run failed, which running again does not undo, for {}",
        "Change the system or, if that run was faulty, record how.",
    ),
    "control-not-met": _Cause(
        "A check that the test itself works was not met for {}", "Repair the test, and run it again."
    ),
    "contradicted": _Cause("The newest results rule out a limit of {}", _IMPROVE),
    "not-shown": _Cause(
        "Earlier tries that did not pass have raised the bar for {}",
        "If the system or the test was repaired since those tries, record how.",
    ),
    "undated": _Cause("No date is recorded for {}", "Record when each measurement was made."),
    "future-date": _Cause("A date later than this report is given for {}", "Have the date corrected."),
}
_BY_STATUS = {
    "missing": _Cause("There are no results yet for {}", _MEASURE),
    "invalid": _Cause("A fault in the data or the set-up prevents the use of {}", _REPAIR),
}
_OTHER = _Cause("A further problem blocks {}", _REPAIR)


def is_unmeasured(assessment: Assessment) -> bool:
    """Return whether no evidence in the case has, or ever had, a result."""
    found = (each.evidence for each in assessment.nodes.values() if each.evidence)
    return all(
        (missing := each.observation.missing)
        and missing.code not in ("future-date", "withdrawn")
        and all(look.outcome == "unjudged" for look in each.looks)
        for each in found
    )


def reasons(assessment: Assessment) -> list[Reason]:
    """Return the root causes of a verdict that is not "supported": figures that miss their limits, then the rest."""
    if assessment.supported:
        return []
    problems: dict[str, list[Problem]] = defaultdict(list)
    for step in assessment.steps:
        problems[step.node].append(step.problem)
    # A claim has no problem of its own while its evidence is too old, but its figure may miss its limit as well.
    blocking = set(reachable(assessment.case.tops, lambda each: assessment.nodes[each].blocked_by))
    problems |= {each: problems[each] for each in assessment.nodes if each in blocking}
    figures: list[Reason] = []
    shared: dict[_Cause, dict[str, NodeResult]] = defaultdict(dict)
    for node_id, own in problems.items():
        result = assessment.nodes[node_id]
        missed = dict(_missed_limits(result, own))
        figures += missed.values()
        for problem in own:
            if isinstance(problem, Doubt) or not (problem.about in missed or problem.code == "expired"):
                shared[_cause(result, problem)][node_id] = result
    others = [_shared(cause, list(results.values())) for cause, results in shared.items()]
    if is_unmeasured(assessment):  # the dates in such a case are seldom more than a template's
        return [*figures, *others, *_expired(assessment)]
    return [*figures, *_expired(assessment), *others]


def _missed_limits(result: NodeResult, problems: Sequence[Problem]) -> Iterator[tuple[str, Reason]]:
    """Yield each limit of a node that is not met, by its text. Age does not hide one, as renewal would not fix it."""
    about = {each.about for each in problems}
    usable = bool(result.evidence and result.evidence.usable)
    for each in result.requirements:
        if each.outcome != "met" and usable:
            yield each.requirement.text, _missed_requirement(result, each)
    for formula in result.formulas:
        beyond = isinstance(formula_bound(formula), words.Extreme) and not is_within_limit(formula)
        if formula.formula.text in about or beyond:
            limit = f", but must be {limit}." if (limit := formula_demand(formula)) else "."
            said = ["The figure for ", quoted(result.node), " ", *formula_claim(formula), limit]
            fix = "Narrow that figure with further measurements, improve the system, or claim less."
            if formula.formula.text not in about:
                fix = "It rests on evidence that does not hold, so deal with that evidence first."
            yield formula.formula.text, Reason(said, _IMPROVE if formula.outcome == "contradicted" else fix)


def _missed_requirement(node: NodeResult, result: RequirementResult) -> Reason:
    name = measure_name(result)
    where: Rich = [" This comes from the test ", quoted(node.node), "."]
    subject = name[:1].upper() + name[1:]
    if not result.bound.informative:
        return Reason([f"{subject} has no usable result.", *where], _REPAIR)
    what = meaning(node, result).strip().removesuffix(".")
    what = f" ({what[:1].lower()}{what[1:]})" if what else ""
    seen = "The interval is as its authors reported it."
    if not result.bound.method.startswith("reported"):
        seen = f"The count was {counts(result.bound)}{what}."
    said: list[Inline] = [
        f"{subject} ",
        *requirement_claim(result),
        f", but must be {demand(result)}. {seen}",
    ]
    if result.outcome == "inconclusive" and _looks_within_limit(result):
        said.append(" That count is within the limit, but the sample is too small to rule out luck.")
    return Reason([*said, *where], _IMPROVE if result.outcome == "contradicted" else _next_run(node, result))


def _looks_within_limit(result: RequirementResult) -> bool:
    bound, limit = result.bound, result.requirement.limit
    if bound.method != "exact" or bound.unknown or bound.labels or bound.estimate is None:
        return False
    return bound.estimate < limit if result.requirement.at_most else bound.estimate > limit


def _next_run(node: NodeResult, result: RequirementResult) -> str:
    """Recommend a size for the next run where a plain count allows one. Otherwise point to the detailed advice."""
    name = measure_name(replace(result, stratum=None))  # a new run measures every stratum
    if node.evidence and _looks_within_limit(result) and allowed_rate(result.requirement) > 0:
        planned = need(result, node.measures[result.requirement.measure], node.evidence.next_alpha)
        if planned.at_last_rate:
            size = f"{planned.at_last_rate:,} new {words.samples(result)}{' in each group' if planned.strata > 1 else ''}"
            odds = "Such a run passes if none of them fails"
            if planned.chance:
                odds = f"Such a run has {GOOD_CHANCE}, if the true rate equals the one counted"
            return f"Improve the system, or measure {name} again on {size}. {odds}."
    return f"Improve the system, or see “What to do next” for what it would take to settle {name}."


def _expired(assessment: Assessment) -> Iterator[Reason]:
    lapsed = assessment.timeline.lapsed
    if not any(step.problem.code == "expired" for step in assessment.steps):
        return
    said: Rich = ["Some of what the case needs has expired."]
    if lapsed:
        first, last = lapsed[0].last_day, lapsed[-1].last_day
        when = f"after {first}" if first == last else f"between {first} and {last}"
        what = Span(tallied(each.kind for each in lapsed), target="conditions")
        said = ["The case is out of date: ", what, f" expired {when}."]
    yield Reason(said, "Have what has expired measured or decided again.")


def _cause(result: NodeResult, problem: Problem) -> _Cause:
    if isinstance(problem, Doubt):
        explained = problem.rule.meaning.removesuffix(".").replace("{", "{{").replace("}", "}}")
        fix = "Remove the cause of each doubt, or answer it in the case."
        return _Cause(f"{explained}. This casts doubt on {{}}", fix)
    return _BY_CODE.get(problem.code) or _BY_STATUS.get(result.status, _OTHER)


def _shared(cause: _Cause, results: Sequence[NodeResult]) -> Reason:
    said = cause.said.format(tallied(_NOUNS.get(each.node.kind, each.node.kind) for each in results))
    if len(results) > _NAMED:
        return Reason([Span(f"{said}.", "item", target="actions")], cause.fix)
    return Reason([f"{said}: ", *joined([quoted(each.node) for each in results], " and "), "."], cause.fix)
