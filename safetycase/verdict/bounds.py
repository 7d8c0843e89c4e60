"""From tallies to bounds. The method follows from how the sample was drawn, never from what it found."""

from collections.abc import Callable, Mapping
from functools import partial
from operator import attrgetter

from safetycase.measures.requirement import Outcome, Requirement
from safetycase.measures.tally import (
    Counted,
    HorizonTally,
    MeanTally,
    PairTally,
    ProductTally,
    RateTally,
    Reported,
    Tally,
)
from safetycase.verdict import horizons, methods
from safetycase.verdict.assessment import Bound, MeasureResult, RequirementResult
from safetycase.verdict.g_mean import product
from safetycase.verdict.label_totals import together
from safetycase.verdict.labels import for_true_labels
from safetycase.verdict.methods import Basis


def bound(tally: Tally, basis: Basis) -> Bound:
    """Compute the confidence bounds on one tally, allowing for a judge's errors if a judge labelled its rows."""
    found = _at_face_value(tally, basis)
    if isinstance(tally, ProductTally | Reported) or not tally.labels:
        return found
    return for_true_labels(
        found, tally.labels, basis, conditional=isinstance(tally, RateTally) and tally.conditional
    )


def _at_face_value(tally: Tally, basis: Basis) -> Bound:
    match tally:
        case RateTally():
            return methods.rate(tally, basis)
        case PairTally():
            return methods.difference(tally, basis)
        case ProductTally():
            return product(tally, basis)
        case MeanTally():
            return methods.mean(tally, basis)
        case HorizonTally():
            return horizons.horizon(tally, basis)
        case Reported():
            return methods.reported(tally, basis)


def measure(counted: Counted, alpha: float, at_most: bool | None = None) -> MeasureResult:
    """Compute the bounds on a measure, in each stratum and over all of them.

    `at_most` is the side of its limit on which the measure should lie, if that is known. Only the betting methods
    use it.
    """
    basis = Basis(alpha, counted.design, at_most)
    strata = {label: bound(tally, basis) for label, tally in counted.strata.items()}
    parts = list(strata.values()) or [bound(counted.empty, basis)]
    whole = parts[0] if len(parts) == 1 else _widest(parts)
    return MeasureResult(
        **vars(whole),
        strata=strata if counted.by else {},
        by=counted.by,
        definition=counted.definition,
        unknown_causes=counted.unknown_causes,
    )


def check(requirement: Requirement, counted: Counted, alpha: float) -> RequirementResult:
    """Judge a requirement as met, contradicted or inconclusive.

    It is met if every stratum meets it at α. To contradict it, one of m strata must do so at α/m, because there
    were m chances to.
    """

    def outcome(of: Bound) -> Outcome:
        return requirement.outcome(of.interval.lower, of.interval.upper) if of.informative else "inconclusive"

    result = measure(counted, alpha, requirement.at_most)
    population = counted.meaning.population if counted.meaning and counted.meaning.certain else None
    judged = partial(RequirementResult, requirement, by=counted.by, population=population)
    if not result.strata:
        return judged(outcome(result), result)
    many = len(result.strata)
    unmet = {label: each for label, each in result.strata.items() if outcome(each) != "met"}
    suspects = [label for label, each in unmet.items() if outcome(each) == "contradicted"]
    basis = Basis(result.alpha / many, counted.design, requirement.at_most)
    if strict := {label: bound(counted.strata[label], basis) for label in suspects}:
        label = _worst(strict, requirement, attrgetter("interval.lower" if requirement.at_most else "upper"))
        if outcome(strict[label]) == "contradicted":
            return judged("contradicted", strict[label], label, many)
    near_end = attrgetter("upper" if requirement.at_most else "lower")
    label = _worst(unmet or result.strata, requirement, near_end)
    return judged("inconclusive" if unmet else "met", result.strata[label], label, many)


def _worst(strata: Mapping[str, Bound], requirement: Requirement, end: Callable[[Bound], float]) -> str:
    worst = max if requirement.at_most else min
    return worst(strata, key=lambda label: end(strata[label]))


def _widest(parts: list[Bound]) -> Bound:
    if parts[0].is_horizon:
        return horizons.highest(parts)
    total = sum(part.total for part in parts)
    paired = parts[0].lost is not None
    clustered = [part for part in parts if part.method not in ("exact", "paired")]
    # A mean is estimated from the rows whose value is known.
    weighed = [(part.estimate or 0, part.count if part.span else part.total) for part in parts]
    weight = sum(rows for _, rows in weighed)
    return Bound(
        count=sum(part.count for part in parts),
        total=total,
        unknown=sum(part.unknown for part in parts),
        units=sum(part.units for part in parts),
        estimate=sum(estimate * rows for estimate, rows in weighed) / weight if weight else None,
        lower=min(part.lower for part in parts),
        upper=max(part.upper for part in parts),
        alpha=parts[0].alpha,
        method=(clustered or parts)[0].method,
        lost=sum(part.lost or 0 for part in parts) if paired else None,
        span=parts[0].span,
        labels=together(parts),
    )
