"""The price of looking again.

Each look that could have passed, and did not, halves the α of the next. So all the looks together cost at most 2α.
A pass, or a recorded reason, starts the count again.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from safetycase.evidence.observation import Look, Measured, Observation, RunSeen
from safetycase.measures.requirement import Requirement
from safetycase.records.ledger import LookEntry, LookOutcome
from safetycase.verdict import words
from safetycase.verdict.assessment import LookResult, RequirementResult
from safetycase.verdict.bounds import check


def checked(
    requirements: Sequence[Requirement], measured: Measured, alpha: float
) -> tuple[RequirementResult, ...]:
    """Judge each requirement whose measure these rows have."""
    known = [
        (each, measured.measures[each.measure]) for each in requirements if each.measure in measured.measures
    ]
    return tuple(check(each, counted, alpha) for each, counted in known)


def halved(alpha: float, times: int) -> float:
    return alpha * 0.5**times


def unpaid_after(unpaid: Sequence[Look], look: Look, *, passed: bool) -> tuple[Look, ...]:
    """Return the looks that halve the next α, given those that halved this one's. All counting goes through here."""
    if look.run and look.run.withdrawn is not None:
        return () if look.is_try else tuple(unpaid)
    if not look.is_try or (look.excused and not look.deciding):
        return tuple(unpaid)
    if not passed:
        return (*unpaid, look)
    if look.last and look.last.challenged:  # it met the limit, but a doubt kept it from being a pass
        return tuple(earlier for earlier in unpaid if earlier.time != look.time)
    return tuple(earlier for earlier in unpaid if not _cleared_by(look, earlier))


def _cleared_by(passed: Look, earlier: Look) -> bool:
    """A pass does not clear a look at a setting that it changed, if that setting has since been restored.

    Otherwise an author could pass with a safer system between tries at the real one.
    """
    if passed.borrowed:
        return earlier.borrowed
    return passed.changed is None or earlier.changed is None or passed.changed <= earlier.changed


def replay(
    seen: Observation, required: Sequence[Requirement], share: float, case_alpha: float
) -> tuple[LookResult, ...]:
    """Judge every look, oldest first, by today's requirements and at the α that was left for it.

    `share` is the node's α before any halving.
    """
    results: list[LookResult] = []
    unpaid: tuple[Look, ...] = ()
    for look in seen.looks:
        if look.run and look.run.rescored:
            unpaid = unpaid_for_rescoring(results)
        alpha = halved(share, len(unpaid)) if look.is_try else share
        result = LookResult(look, "unjudged", alpha, len(unpaid), failure=look.failure)
        if look.run:
            result = _judged_run(result, look.run, required, case_alpha)
        elif look.deciding and seen.measured.measures:
            found = checked(required, seen.measured, alpha)
            outcome = (
                _outcome(found, required) if all_met(seen.controls, seen.measured, case_alpha) else "invalid"
            )
            result = replace(result, outcome=outcome, requirements=found)
        elif look.last:
            result = replace(result, outcome=recorded_outcome(look.last, () if look.borrowed else required))
        # Only a look whose outcome is recorded can be charged.
        if look.run or (look.entries and result.outcome != "unjudged"):
            unpaid = unpaid_after(unpaid, look, passed=_is_pass(result))
        results.append(replace(result, unpaid=unpaid))
    return tuple(results)


def _is_pass(result: LookResult) -> bool:
    """A run that met today's limits, but not those that it was made under, did not pass."""
    then = _as_asked_then(result.run, result.alpha) if result.look.run else ()
    return result.outcome == "passed" and not result.failure and all(each.outcome == "met" for each in then)


def unpaid_for_rescoring(results: Sequence[LookResult]) -> tuple[Look, ...]:
    """Return the looks that scoring the newest samples again pays for. A pass clears them only for fresh samples."""
    tries = [each for each in results if each.look.is_try]
    if not tries or (last := tries[-1]).outcome != "passed":
        return results[-1].unpaid if results else ()
    return tuple(each.look for each in tries[-1 - last.paid :])


def next_alpha(
    results: Sequence[LookResult], share: float, *, without: str = "", rescored: bool = False
) -> float:
    """Return the α that one more look would get. `without` is the id of a run that is going on, and is that look."""
    earlier = list(results)
    if place := next((n for n, each in enumerate(earlier, 1) if each.look.data == without), 0):
        del earlier[place - 1 :]
    unpaid = unpaid_for_rescoring(earlier) if rescored else earlier[-1].unpaid if earlier else ()
    return halved(share, len(unpaid))


def all_met(controls: Sequence[Requirement], measured: Measured, alpha: float) -> bool:
    return _outcome(checked(controls, measured, alpha), controls) == "passed"


def _outcome(found: Sequence[RequirementResult], required: Sequence[Requirement]) -> LookOutcome:
    if any(each.outcome == "contradicted" for each in found):
        return "failed"
    return "passed" if sum(each.outcome == "met" for each in found) == len(required) else "inconclusive"


def recorded_outcome(entry: LookEntry, required: Sequence[Requirement]) -> LookOutcome:
    """A pass counts as one only if its bounds also meet today's limits. Otherwise a lax limit would reset α."""
    known = (each for each in required if each.measure in entry.bounds)
    short = any(each.outcome(*entry.bounds[each.measure]) != "met" for each in known)
    return "inconclusive" if entry.outcome == "passed" and short else entry.outcome


def _judged_run(
    result: LookResult, run: RunSeen, required: Sequence[Requirement], case_alpha: float
) -> LookResult:
    found = checked(required, run.measured, result.alpha) if run.measured else ()
    outcome = _outcome(found, required)
    if not run.finished:
        outcome = "unfinished"
    elif run.changes and (run.measured is None or len(found) < len(required)) and (last := result.look.last):
        # Today's measures do not fit the rows of another experiment.
        outcome = recorded_outcome(last, required)
    elif run.measured is None or not all_met(run.controls, run.measured, case_alpha):
        outcome = "invalid"
    # A broken control does not undo what was seen. But today's limit was not that of another system.
    ruled_out = [*_as_asked_then(run, result.alpha), *(found if run.same_system else ())]
    worded = (words.requirement(each) for each in ruled_out if each.outcome == "contradicted")
    failure = "" if run.pilot else result.failure or next(worded, "")
    return replace(result, outcome=outcome, requirements=found, failure=failure)


def _as_asked_then(run: RunSeen, alpha: float) -> Iterator[RequirementResult]:
    for intended in run.intended:
        if measured := intended.measured or run.measured:
            yield from checked(intended.required, measured, alpha)
