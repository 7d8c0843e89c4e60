"""What it would take to meet a requirement that is not met."""

from safetycase.base.problems import Problem, counted, listed
from safetycase.stats.bounds import upper
from safetycase.stats.rounding import exact_percent
from safetycase.stats.sample_size import samples_needed
from safetycase.verdict import words
from safetycase.verdict.assessment import MeasureResult, RequirementResult
from safetycase.verdict.planning.planner import allowed_rate, failures, need

AFRESH = "measure again with the size fixed in advance: adding samples until it passes voids the confidence"
EXTEND = 'extend the run with "run --more N", which costs no α'


def contradiction(result: RequirementResult) -> Problem:
    bound = result.bound
    message = (
        f"{words.subject(result)} is {words.deciding_bound(result)} ({words.counts(bound)}), "
        f"which rules out {words.needs(result)}"
    )
    hint = "more samples will not help: improve the system, or claim less"
    return Problem(message, hint, code="contradicted", about=result.requirement.text)


def shortfall(result: RequirementResult, measure: MeasureResult, next_alpha: float) -> Problem:
    """`next_alpha` is what the next try will get: a run that fell short has used up some."""
    code = "not-shown" if result.bound.total or result.bound.method.startswith("reported") else "no-rows"
    return Problem(*_advice(result, measure, next_alpha), code=code, about=result.requirement.text)


def _remove_unknowns(measure: MeasureResult) -> str:
    causes = listed((f"{cause} ({rows})" for cause, rows in measure.unknown_causes.items()), 4)
    return f"unknown outcomes count against it, so remove their cause: {causes}".rstrip(": ")


def _advice(result: RequirementResult, measure: MeasureResult, next_alpha: float) -> tuple[str, str]:
    bound, requirement, subject = result.bound, result.requirement, words.subject(result)
    if bound.method == "reported, unusable":
        message = (
            f"the interval on {subject} has less than the {words.confidence(bound)} confidence that it needs"
        )
        return message, 'give the "counts" behind it, or an interval at that confidence'
    if bound.method == "reported":
        return words.requirement(result), "the interval spans the limit: find a narrower one, or measure it"
    if not bound.total:
        return f"{subject} has no rows to count", 'check "where", "among" and "given", or measure more'
    onward = EXTEND if bound.method.endswith("betting") else AFRESH
    message, unsized = words.requirement(result), f"more samples may settle it; {onward}"
    if bound.method == "census":
        why = (
            _remove_unknowns(measure)
            if bound.unknown
            else "its rows and its units give rates on either side of the limit"
        )
        return message, why
    if bound.lost is not None:
        return message, unsized
    if bound.span:
        if bound.unknown:
            return message, _remove_unknowns(measure)
        if planned := need(result, next_alpha).at_last_rate:
            return message, f"at this mean it takes {planned:,} units or more, or a narrower range; {onward}"
        return message, "the observed mean misses the limit too, so more samples are unlikely to help"
    allowed, failed, exact = allowed_rate(requirement), failures(result), bound.method == "exact"
    known = failed - bound.unknown
    if allowed <= 0:
        return message, "no number of samples can show that something never happens: allow a small rate"
    could_pass = not exact or upper(known, bound.total, bound.alpha) <= allowed
    if bound.unknown and known / bound.total < allowed and could_pass:
        return message, _remove_unknowns(measure)
    if failed / bound.total >= allowed:
        return message, "the observed rate misses the limit too, so more samples are unlikely to help"
    if (planned := need(result, next_alpha).at_last_rate) is None:
        return message, unsized
    if not exact:
        return message, f"at this rate it takes {planned:,} units or more; {onward}"
    if (needed := samples_needed(failed, allowed, bound.alpha)) is None or needed <= bound.total:
        return message, unsized
    gap = "one sample" if needed == bound.total + 1 else counted(needed - bound.total, "sample")
    message = (
        f"{subject}: {words.counts(bound)} is {gap} short: {needed} with "
        f"{'no further' if failed else 'no'} failure would show {exact_percent(requirement.limit)}"
    )
    if failed:
        return message, f"at this rate plan for about {planned:,}; {AFRESH}"
    if planned > needed:
        return message, f"the next run has less α, so plan for {planned:,}; {AFRESH}"
    return message, AFRESH
