"""The price of trying again: each try since the last pass halves α, so that all of them cost at most 2α."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from safetycase.evidence.observation import Measured, Observation, RunSeen
from safetycase.measures.requirement import Requirement
from safetycase.verdict import words
from safetycase.verdict.assessment import RequirementResult, RunOutcome, RunResult
from safetycase.verdict.bounds import check


def checked(
    requirements: Sequence[Requirement], measured: Measured, alpha: float
) -> tuple[RequirementResult, ...]:
    """Each requirement whose measure these rows have."""
    known = [
        (each, measured.measures[each.measure]) for each in requirements if each.measure in measured.measures
    ]
    return tuple(check(each, counted, alpha) for each, counted in known)


def halved(alpha: float, times: int) -> float:
    return alpha * 0.5**times


def replay(
    seen: Observation, required: Sequence[Requirement], alpha: float, case_alpha: float
) -> tuple[RunResult, ...]:
    """Every run, oldest first, judged at the α that was left for it.

    An edit starts the count again. With `sticky` it does not, from a failure on, until that is withdrawn.
    """
    results: list[RunResult] = []
    tries, unrepaired = 0, False
    for run in seen.runs:
        if run.counts and run.rescored:
            tries = max(tries, _tries_at_any_threshold(results))
        result = _judged(run, required, halved(alpha, tries) if run.counts else alpha, case_alpha)
        unrepaired = unrepaired or (bool(result.failure) and run.withdrawn is None)
        tried = run.counts or (unrepaired and not run.pilot)
        if tried and not run.counts:
            result = replace(result, alpha=halved(alpha, tries))
        results.append(replace(result, deciding=run.id == seen.deciding, tried=tried))
        if tried:
            tries = 0 if _resets(result) else tries + 1
    return tuple(results)


def _judged(run: RunSeen, required: Sequence[Requirement], alpha: float, case_alpha: float) -> RunResult:
    requirements = checked(required, run.measured, alpha) if run.measured else ()
    controls = checked(run.controls, run.measured, case_alpha) if run.measured else ()
    contradicted = [each for each in requirements if each.outcome == "contradicted"]
    outcome: RunOutcome
    if not run.finished:
        outcome = "unfinished"
    elif run.measured is None or sum(each.outcome == "met" for each in controls) < len(run.controls):
        outcome = "invalid"
    elif contradicted:
        outcome = "failed"
    elif sum(each.outcome == "met" for each in requirements) == len(required):
        outcome = "passed"
    else:
        outcome = "inconclusive"
    # Today's limit was not that of another system, so such a run fails only by its own.
    ruled_out = contradicted if outcome == "failed" and run.same_system else []
    ruled_out = [*_ruled_out_then(run, alpha, case_alpha), *ruled_out]
    failure = run.failure or (words.requirement(ruled_out[0]) if ruled_out else "")
    return RunResult(run, outcome, alpha, requirements, failure="" if run.pilot else failure)


def _ruled_out_then(run: RunSeen, alpha: float, case_alpha: float) -> Iterator[RequirementResult]:
    for intended in run.intended:
        if not (measured := intended.measured or run.measured):
            continue
        if all(each.outcome == "met" for each in checked(intended.controls, measured, case_alpha)):
            yield from (
                each for each in checked(intended.required, measured, alpha) if each.outcome == "contradicted"
            )


def _resets(result: RunResult) -> bool:
    return (
        result.outcome == "passed"
        and result.run.counts
        and result.run.withdrawn is None
        and not result.failure
    )


def next_alpha(runs: Sequence[RunResult], alpha: float, *, rescored: bool = False) -> float:
    """The α that one more run would get, where `alpha` is the node's share before any halving."""
    last = next((each for each in reversed(runs) if each.tried), None)
    share = alpha if last is None or _resets(last) else halved(last.alpha, 1)
    return min(share, halved(alpha, _tries_at_any_threshold(runs))) if rescored else share


def _tries_at_any_threshold(runs: Sequence[RunResult]) -> int:
    """Those that scoring the newest samples again would follow. A pass clears them only for fresh samples."""
    tries, cleared = 0, False
    for each in runs:
        if not each.run.pilot and all(change.of_threshold for change in each.run.changes):
            tries = 1 if cleared and not each.run.rescored else tries + 1
            cleared = each.outcome == "passed" and each.run.withdrawn is None
    return tries
