"""How many samples a requirement takes, and their chance of passing.

`check`, `audit --what-if` and `run --plan` all ask here.
"""

from dataclasses import dataclass, replace

from safetycase.measures.requirement import ORDERINGS, Requirement
from safetycase.stats.bentkus import bentkus_upper
from safetycase.stats.betting import betting_upper_at
from safetycase.stats.sample_size import RateBound, chance_of_passing, failures_allowed, samples_for_chance
from safetycase.verdict.assessment import Bound, MeasureResult, Method, RequirementResult

CHANCE = 0.8  # of passing, which each advised size has if the true rate is the one last seen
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
    at_last_rate: int | None  # from this size on, a run has `chance` of passing if the rate is as last seen
    last: int  # what it was last measured with
    strata: int
    chance: float | None = None  # None if no failure was seen, or if `at_last_rate` is only a lower limit

    @property
    def samples(self) -> int:
        """Return the size to plan for: what the last rate calls for, or else the larger of the minimum and the last size."""
        return self.at_last_rate or max(self.fewest or 0, self.last)


def allowed_rate(requirement: Requirement) -> float:
    """Return the limit, turned so that failures must be rare whichever way the requirement points."""
    return requirement.limit if requirement.at_most else round(1 - requirement.limit, 15)


def failures(requirement: Requirement, bound: Bound) -> int:
    """Count the samples that speak against a requirement. Unknown outcomes are among them."""
    return bound.count + bound.unknown if requirement.at_most else bound.total - bound.count


def failure_rate(requirement: Requirement, bound: Bound) -> float | None:
    """Return the observed share of failures; for a mean, how far along its range it lies from the best end."""
    if bound.is_horizon:  # each of its levels has a rate of its own
        return None
    if span := bound.span:
        if bound.estimate is None:
            return None
        from_best = bound.estimate - span.lower if requirement.at_most else span.upper - bound.estimate
        return from_best / (span.upper - span.lower)
    if not bound.total or bound.lost is not None or bound.method == "product":
        return None
    by_rows = failures(requirement, bound) / bound.total
    if bound.units == bound.total or bound.estimate is None:
        return by_rows
    # Units weigh equally in the bound, whatever their numbers of rows.
    by_units = bound.estimate + bound.unknown / bound.total if requirement.at_most else 1 - bound.estimate
    return min(by_units, 1.0)


def failure_rates(requirement: Requirement, measure: MeasureResult) -> list[float]:
    """Return the failure rate of each stratum that has one."""
    rates = (failure_rate(requirement, each) for each in measure.strata.values() or [measure])
    return [rate for rate in rates if rate is not None]


def samples_for(
    requirement: Requirement, rate: float, alpha: float, method: Method, chance: float = CHANCE
) -> int | None:
    """Return the size from which a run has `chance` of meeting a requirement, if failures come at `rate`.

    `methods.method_of` names the method that a design will get.
    """
    if method != "exact" and method not in _BOUNDS:
        return None
    if method == "conditional bentkus":  # hits and misses are bounded apart
        alpha /= 2
    return samples_for_chance(rate, allowed_rate(requirement), alpha, chance, _BOUNDS.get(method))


def spare_failures(requirement: Requirement, size: int, alpha: float, method: Method) -> int:
    """Return the most failures with which a run of this size meets a requirement."""
    return failures_allowed(size, allowed_rate(requirement), alpha, _BOUNDS.get(method))


def chance_of(requirement: Requirement, size: int, rate: float, alpha: float, method: Method) -> float:
    """Return the chance that a run of this size meets a requirement, if failures come at `rate`."""
    return chance_of_passing(size, rate, allowed_rate(requirement), alpha, _BOUNDS.get(method))


def deciding_levels(requirement: Requirement, horizon: Bound) -> list[float]:
    """Return the levels that must each show their rate for a horizon to meet its limit. Empty if no level can."""
    levels = sorted(horizon.levels, reverse=requirement.at_most)
    meets = ORDERINGS[requirement.op if requirement.at_most else ">="]
    last = next((index for index, level in enumerate(levels) if meets(level, requirement.limit)), -1)
    return sorted(levels[: last + 1])


def rate_at_levels(requirement: Requirement, horizon: Bound) -> Requirement:
    """Return what a limit on a horizon asks of the success rate at each level that decides it."""
    return replace(requirement, op="<=" if requirement.at_most else ">", limit=horizon.at or 0.0)


def as_rates(requirement: Requirement, horizon: MeasureResult) -> tuple[RequirementResult, MeasureResult]:
    """Restate a limit on a horizon as a limit on a rate, with a stratum for each level that decides it."""
    needed = rate_at_levels(requirement, horizon)
    cells = {
        f"{label} {level}": stratum.levels[level]
        for label, stratum in (horizon.strata or {"": horizon}).items()
        for level in deciding_levels(requirement, horizon)
    }
    worst = max(cells.values(), key=lambda each: each.upper if needed.at_most else -each.lower)
    result = RequirementResult(needed, needed.outcome(worst.lower, worst.upper), worst, None, len(cells))
    return result, MeasureResult(**vars(worst), strata=cells, unknown_causes=horizon.unknown_causes)


def need(result: RequirementResult, measure: MeasureResult, alpha: float) -> Need:
    """Plan to measure a requirement again, where `alpha` is what the next run will get.

    Every stratum must pass, so those with failures share the risk of falling short. Each is planned at the
    highest rate among them.
    """
    if measure.is_horizon:
        if not deciding_levels(result.requirement, measure):
            return Need(result.requirement.text, None, None, result.bound.units, max(result.strata, 1))
        result, measure = as_rates(result.requirement, measure)
    bound, requirement = result.bound, result.requirement
    rates = failure_rates(requirement, measure)
    if span := bound.span:  # a mean is planned as a rate, on its range
        requirement = replace(requirement, limit=(requirement.limit - span.lower) / (span.upper - span.lower))
    fewest = samples_for(requirement, 0, alpha, bound.method) if bound.lost is None else None
    at_risk = sum(rate > 0 for rate in rates)
    in_each = 1 - (1 - CHANCE) / max(at_risk, 1)
    planned = samples_for(requirement, max(rates), alpha, measure.method, in_each) if rates else None
    # A conditional rate also depends on how many rows meet the condition, which a bound does not record.
    chance = CHANCE if planned and at_risk and measure.method != "conditional bentkus" else None
    return Need(requirement.text, fewest, planned, bound.units, max(result.strata, 1), chance)
