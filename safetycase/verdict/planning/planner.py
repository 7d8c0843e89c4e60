"""How many samples a requirement takes. `check`, `audit --what-if` and `run --plan` all ask here."""

from dataclasses import dataclass, replace

from safetycase.measures.requirement import Requirement
from safetycase.stats.bentkus import bentkus_upper
from safetycase.stats.betting import betting_upper_at
from safetycase.stats.sample_size import RateBound, samples_at_rate
from safetycase.verdict.assessment import Method, RequirementResult

_BOUNDS: dict[Method, RateBound] = {
    "bentkus": bentkus_upper,
    "conditional bentkus": bentkus_upper,
    "betting": betting_upper_at,
}


@dataclass(frozen=True)
class Need:
    """Independent samples that one requirement takes, in each stratum. None where no number can be given."""

    require: str
    fewest: int | None  # if none of them fails
    at_last_rate: int | None
    last: int  # what it was last measured with
    strata: int

    @property
    def samples(self) -> int:
        return self.at_last_rate or max(self.fewest or 0, self.last)


def allowed_rate(requirement: Requirement) -> float:
    """The limit, turned so that failures must be rare whichever way the requirement points."""
    return requirement.limit if requirement.at_most else round(1 - requirement.limit, 15)


def failures(result: RequirementResult) -> int:
    """Unknowns are failures."""
    bound = result.bound
    return bound.count + bound.unknown if result.requirement.at_most else bound.total - bound.count


def samples_for(requirement: Requirement, failure_rate: float, alpha: float, method: Method) -> int | None:
    """How many samples meet a requirement on a rate, if failures come at `failure_rate`.

    `methods.method_of` names the method that a design will get.
    """
    if method != "exact" and method not in _BOUNDS:
        return None
    if method.startswith("conditional"):  # hits and misses are bounded apart
        alpha /= 2
    return samples_at_rate(failure_rate, allowed_rate(requirement), alpha, _BOUNDS.get(method))


def need(result: RequirementResult, alpha: float) -> Need:
    """What measuring it again takes, where `alpha` is what the next try will get."""
    bound, requirement = result.bound, result.requirement
    fewest = at_last_rate = None
    if span := bound.span:  # a mean is planned as a rate, on its range
        width = span.upper - span.lower
        requirement = replace(requirement, limit=(requirement.limit - span.lower) / width)
        fewest = samples_for(requirement, 0, alpha, bound.method)
        if bound.estimate is not None:
            from_best = bound.estimate - span.lower if requirement.at_most else span.upper - bound.estimate
            at_last_rate = samples_for(requirement, from_best / width, alpha, bound.method)
    elif bound.lost is None:
        fewest = samples_for(requirement, 0, alpha, bound.method)
        if bound.total:
            at_last_rate = samples_for(requirement, failures(result) / bound.total, alpha, bound.method)
    return Need(requirement.text, fewest, at_last_rate, bound.units, max(result.strata, 1))
