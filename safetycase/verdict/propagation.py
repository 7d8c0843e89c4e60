"""Statuses of everything but evidence, from the statuses of the nodes below."""

import datetime as dt
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from safetycase.base import actions
from safetycase.base.doubts import Doubt
from safetycase.base.problems import Problem, command
from safetycase.case.measured import terms_required
from safetycase.case.model import Case, Node
from safetycase.case.schema import AssumptionSpec, ClaimSpec, ContextSpec, DefeaterSpec, StepSpec
from safetycase.evidence.observation import Observation
from safetycase.verdict.assessment import FormulaResult, NodeResult, Status
from safetycase.verdict.budget import enough, options
from safetycase.verdict.doubts.answers import Observations, answered
from safetycase.verdict.expiry import estimate_last_days, renewal
from safetycase.verdict.formulas.judging import Judging, judge_formula
from safetycase.verdict.planning.formula_advice import formula_problem

Results = Mapping[str, NodeResult]
_ANSWER = 'answer it with "rebutted_by", or have someone accept the risk with "accepted"'


def judge_context(case: Case, node: Node, spec: ContextSpec, alpha: float, as_of: dt.date) -> NodeResult:
    """Judge an assumption or other context. It is assumed, unless it has expired or is dated in the future."""
    if spec.until and as_of > spec.until:
        problem = renewal(case, node).problem(f"it could be relied on through {spec.until}")
        return NodeResult(node, "stale", alpha, (problem,), expires=spec.until)
    if isinstance(spec, AssumptionSpec) and spec.date and spec.date > as_of:
        problem = Problem(f"it is dated {spec.date}, after {as_of}", "check the date", code="future-date")
        return NodeResult(node, "stale", alpha, (problem,), expires=spec.until)
    return NodeResult(node, "assumed", alpha, expires=spec.until)


def judge_defeater(
    case: Case, node: Node, spec: DefeaterSpec, alpha: float, as_of: dt.date, results: Results
) -> NodeResult:
    """Judge a defeater as rebutted, sustained, accepted or open."""
    if node.rebutted_by:
        unmet = _not_holding(node.rebutted_by, results)
        return NodeResult(node, "open" if unmet else "rebutted", alpha, blocked_by=unmet)
    if node.supported_by and not _not_holding(node.supported_by, results):
        hint = "change the system or the argument so that it no longer applies"
        problem = Problem("the objection is shown to be true", hint, code="sustained")
        return NodeResult(node, "sustained", alpha, (problem,))
    if node.supported_by:
        hint = 'if it is unfounded, replace "supported_by" with "rebutted_by" or "accepted"'
        problem = Problem("the objection is neither shown nor answered", hint, code="unanswered")
    elif (accepted := spec.accepted) is None:
        # One step serves every open defeater, so it names no id.
        noted = f'; "{command("check", case.name, "--all")}" shows its note' if spec.note else ""
        problem = Problem("the objection has no answer", _ANSWER + noted, code="unanswered")
    elif as_of > accepted.until:
        problem = renewal(case, node).problem(f"its acceptance ran through {accepted.until}")
    elif accepted.date and accepted.date > as_of:
        problem = Problem(f"it is not accepted until {accepted.date}", "check the date", code="future-date")
    else:
        return NodeResult(node, "accepted", alpha, expires=accepted.until)
    return NodeResult(node, "open", alpha, (problem,), expires=spec.accepted.until if spec.accepted else None)


def judge_step(
    case: Case, node: Node, spec: StepSpec, alpha: float, as_of: dt.date, results: Results
) -> NodeResult:
    """Judge a claim or a strategy from the nodes below it and from its formulas, before its defeaters apply."""
    required = spec.require if isinstance(spec, ClaimSpec) else ()
    formulas = tuple(judge_formula(case, node, formula, alpha, results) for formula in required)
    choices = options(case, node)
    blocked = _not_holding(_required_nodes(node, choices), results)
    if choices and sum(results[choice].holds for choice in choices) < enough(node):
        blocked += _not_holding(choices, results)
    found = (formula_problem(Judging(case, node, each.formula, alpha, results), each) for each in formulas)
    expires, lapsed = _estimates(case, node, formulas, as_of)
    problems = [*filter(None, found), *lapsed]
    if not node.supported_by:
        hint = 'give it claims or evidence with "supported_by"'
        problems.append(
            Problem("it has no support yet", hint, code="no-support").offering(actions.AddSupport())
        )
    status: Status = "unsupported" if blocked or problems else "supported"
    if any(results[below].status == "failed" for below in node.supported_by) or any(
        formula.outcome == "contradicted" for formula in formulas
    ):
        status = "refuted"
    return NodeResult(node, status, alpha, tuple(problems), blocked, expires=expires, formulas=formulas)


def _estimates(
    case: Case, node: Node, formulas: Sequence[FormulaResult], as_of: dt.date
) -> tuple[dt.date | None, list[Problem]]:
    """The last day of the estimates that a claim uses, and those that cannot be used today."""
    dates = {term.name: term.estimate.date for each in formulas for term in each.terms if term.estimate}
    ends = estimate_last_days(case, node)
    problems = [
        Problem(f'the estimate "{name}" is dated {date}, after {as_of}', "check the date", code="future-date")
        for name, date in dates.items()
        if date > as_of
    ]
    problems += [
        renewal(case, node).problem(f'the estimate "{name}" was fresh through {end}')
        for name, end in ends.items()
        if as_of > end
    ]
    return min(ends.values(), default=None), problems


def _required_nodes(node: Node, choices: tuple[str, ...]) -> list[str]:
    """The nodes that must all hold. Evidence that a formula uses must, even inside an option."""
    optional = set(choices)
    needed = [*node.in_context_of, *node.rebutted_by, *(b for b in node.supported_by if b not in optional)]
    return [*dict.fromkeys([*needed, *(term.evidence for term in terms_required(node))])]


def _not_holding(ids: Iterable[str], results: Results) -> tuple[str, ...]:
    return tuple(node_id for node_id in ids if not results[node_id].holds)


def bound(result: NodeResult, seen: Observation) -> NodeResult:
    """Apply a pin to a result: an assumption or an accepted risk lapses when the system that it was made for changes."""
    if seen.rebindings:
        result = replace(result, rebindings=seen.rebindings)
    if not seen.changed or result.evidence:
        return result
    status: Status = "open" if result.node.kind == "defeater" else "stale"
    return replace(result, status=status, problems=(*result.problems, *seen.changed))


def doubted(
    case: Case,
    result: NodeResult,
    doubts: Sequence[Doubt],
    results: Results,
    seen: Observations,
    *,
    block: bool,
) -> NodeResult:
    """Apply doubts to a result. With `block`, a node that holds is challenged by any doubt that has no answer.

    A node that does not hold keeps its status, so that no failure is hidden.
    """
    found, problems = answered(case, result.node.id, doubts, results, seen)
    result = replace(result, doubts=found)
    if block and problems:
        status = "challenged" if result.holds else result.status
        return replace(result, status=status, problems=(*result.problems, *problems))
    return result


def settled(case: Case, result: NodeResult, results: Results) -> NodeResult:
    """Apply a node's defeaters to its result, and add its reasons or the last day on which it holds."""
    node = result.node
    defeaters = case.defeaters.get(node.id, ())
    standing = _not_holding(defeaters, results)
    if standing or not result.holds:
        blocked = (*result.blocked_by, *standing)
        reasons = [problem.message for problem in result.problems]
        reasons += [f'"{below}" is {results[below].status}' for below in blocked]
        status = "challenged" if result.holds else result.status
        return replace(result, status=status, blocked_by=blocked, reasons=tuple(reasons))
    choices = options(case, node)
    below = [results[node_id] for node_id in (*_required_nodes(node, choices), *defeaters)]
    if holding := [results[choice] for choice in choices if results[choice].holds]:
        below += sorted(holding, key=lambda option: option.holds_until or dt.date.max, reverse=True)[
            : enough(node)
        ]
    ends = [(result.expires, node.id), *((each.holds_until, each.falls_with) for each in below)]
    last, cause = min(((day, by) for day, by in ends if day), key=lambda end: end[0], default=(None, None))
    return replace(
        result,
        expires=last if result.formulas else result.expires or last,
        holds_until=last,
        falls_with=cause,
    )
