"""What it would take to meet a requirement that is not met."""

from safetycase.base.problems import Problem, listed
from safetycase.measures.requirement import Requirement
from safetycase.measures.tally import Counted
from safetycase.stats.bounds import upper
from safetycase.verdict import words
from safetycase.verdict.assessment import MeasureResult, RequirementResult
from safetycase.verdict.g_mean import way_forward
from safetycase.verdict.planning.checks import advice_on_checks
from safetycase.verdict.planning.horizon_advice import level_names, obstacle
from safetycase.verdict.planning.planner import CHANCE, allowed_rate, as_rates, failure_rates, failures, need

GOOD_CHANCE = f"an {CHANCE:.0%} chance of passing"
AFRESH = "Choose the size first: adding samples until it passes could let it pass by luck"
EXTEND = 'Extend the run with "run --more N": it was planned so that it can grow'


def contradiction(result: RequirementResult) -> Problem:
    """Explain a requirement that the evidence rules out."""
    bound = result.bound
    message = (
        f"{words.spoken_subject(result)} is {words.deciding_bound(result)} ({words.counts(bound, ' of ')}), "
        f"but must be {words.OPERATORS[result.requirement.op]} {words.limit(result)}"
    )
    hint = "more samples will not help: improve the system, or claim less"
    return Problem(message, hint, code="contradicted", about=result.requirement.text)


def shortfall(
    result: RequirementResult, measure: MeasureResult, next_alpha: float, counted: Counted | None = None
) -> Problem:
    """Explain a requirement that is inconclusive, with advice at `next_alpha`, the α that the next run will get."""
    code = "not-shown" if result.bound.total or result.bound.method.startswith("reported") else "no-rows"
    message, hint = _advice(result, measure, next_alpha)
    if counted and result.bound.labels:
        hint = advice_on_checks(counted, result.requirement, result.bound, next_alpha) or hint
    return Problem(message, hint, code=code, about=result.requirement.text)


def _remove_unknowns(measure: MeasureResult) -> str:
    causes = listed((f"{cause} ({rows})" for cause, rows in measure.unknown_causes.items()), 4)
    return f"unknown outcomes count against it, so remove their cause: {causes}".rstrip(": ")


def _advice(result: RequirementResult, measure: MeasureResult, next_alpha: float) -> tuple[str, str]:
    bound, subject = result.bound, words.spoken_subject(result)
    if bound.method == "reported, unusable":
        message = (
            f"the interval on {subject} has less than the {words.confidence(bound)} confidence that it needs"
        )
        return message, 'give the "counts" behind it, or an interval at that confidence'
    if bound.method == "reported":
        return words.not_shown(result), "the interval spans the limit: find a narrower one, or measure it"
    if not bound.total:
        return f"{subject} has no rows to count", 'check "where", "among" and "given", or measure more'
    message = words.not_shown(result)
    if bound.factors:
        return message, way_forward(result)
    if bound.is_horizon:
        return message, horizon_hint(result.requirement, measure, next_alpha)
    return message, _hint(result, measure, next_alpha)


def horizon_hint(requirement: Requirement, measure: MeasureResult, next_alpha: float) -> str:
    """Say what it would take for a horizon to meet a limit that it does not meet yet."""
    if found := obstacle(requirement, measure):
        return found
    where = f" {level_names(requirement, measure)}"
    where += f" in each of the {len(measure.strata):,} groups" if len(measure.strata) > 1 else ""
    return _hint(*as_rates(requirement, measure), next_alpha, where)


def _hint(result: RequirementResult, measure: MeasureResult, next_alpha: float, where: str = "") -> str:
    """Advise on a rate, a mean or a difference. `where` names the levels that a horizon needs tasks at."""
    bound, requirement = result.bound, result.requirement
    if bound.method == "census":
        if bound.unknown:
            return _remove_unknowns(measure)
        return "its rows and its units give rates on either side of the limit"
    if bound.span and bound.unknown:
        return _remove_unknowns(measure)
    if not bound.span and bound.lost is None:
        allowed, known = allowed_rate(requirement), failures(requirement, bound) - bound.unknown
        if allowed <= 0:
            return "no number of samples can show that something never happens: allow a small rate"
        could_pass = bound.method != "exact" or upper(known, bound.total, bound.alpha) <= allowed
        if bound.unknown and known / bound.total < allowed and could_pass:
            return _remove_unknowns(measure)
    return _next_run(result, measure, next_alpha, where)


def _next_run(result: RequirementResult, measure: MeasureResult, next_alpha: float, where: str) -> str:
    """Advise the size of the next run. A run that may be extended keeps the α that it has."""
    bound = result.bound
    extend = bound.method.endswith("betting")
    onward = EXTEND if extend else AFRESH
    if bound.lost is not None:
        return f"more samples may settle it. {onward}"
    planned = need(result, measure, bound.alpha if extend else next_alpha)
    if not planned.at_last_rate:
        seen = "mean" if bound.span else "rate"
        return f"the observed {seen} is too near the limit or beyond it, so more samples are unlikely to help"
    noun = words.samples(result) if measure.method == "exact" else "units (independent samples)"
    size = f"{planned.at_last_rate:,} {noun}"
    size += where or (f" in each of the {planned.strata:,} groups" if planned.strata > 1 else "")
    run = f"a run of {size} in all" if extend else f"a new run of {size}"
    if not any(failure_rates(result.requirement, measure)):
        if measure.method == "conditional bentkus":
            return f'{run} passes if none fails and every row meets "given". {onward}'
        return f"{run} passes if none of them fails. {onward}"
    if not planned.chance:
        return f'at the rate seen, it takes {run}, or more if few rows meet "given". {onward}'
    about = "" if measure.method == "exact" else "about "
    seen = "mean is the one measured" if bound.span else "rate is the one counted"
    return f"{run} has {about}{GOOD_CHANCE}, if the true {seen}. {onward}"
