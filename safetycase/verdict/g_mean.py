"""The bound on g-mean², and what to do when it falls short."""

from collections.abc import Callable
from dataclasses import replace

from safetycase.measures.tally import ProductTally, RateTally
from safetycase.verdict.assessment import Bound, RequirementResult
from safetycase.verdict.label_totals import together
from safetycase.verdict.methods import Basis


def product(tally: ProductTally, basis: Basis, rate: Callable[[RateTally, Basis], Bound]) -> Bound:
    """Multiply the bounds on the catch rate and on one minus the false-alarm rate, each taken at half of α.

    Both hold at once with probability 1 - α, however the two rates depend on each other. Of several kinds of
    honest work the worst counts. Only that one can make the lower bound too high, but any can make the upper
    bound too low, so there they divide their share.
    """
    half = basis._replace(alpha=basis.alpha / 2)
    divided = half._replace(alpha=half.alpha / len(tally.alarms))
    caught = rate(tally.catches, half)
    worst = max((rate(each, half.mirrored()) for each in tally.alarms), key=lambda each: each.upper)
    alarms = [rate(each, divided.mirrored()) for each in tally.alarms]
    counted = bool(caught.total and all(each.total for each in alarms))
    if labels := together([caught, worst]):
        catches, flags = (
            (each.labels.judge_lower, each.labels.judge_upper) if each.labels else (each.lower, each.upper)
            for each in (caught, worst)
        )
        labels = replace(
            labels, judge_lower=catches[0] * (1 - flags[1]), judge_upper=catches[1] * (1 - flags[0])
        )
    return Bound(
        count=caught.count if counted else 0,
        total=caught.total if counted else 0,
        unknown=caught.unknown if counted else 0,
        units=caught.units if counted else 0,
        estimate=(caught.estimate or 0) * (1 - max(each.estimate or 0 for each in alarms))
        if counted
        else None,
        lower=caught.lower * (1 - worst.upper),
        upper=caught.upper * (1 - max(each.lower for each in alarms)),
        alpha=basis.alpha,
        method="product",
        labels=labels,
        factors=(caught, worst),
    )


def way_forward(result: RequirementResult) -> str:
    """Say what could settle a requirement on g-mean² that is not shown."""
    bound, required = result.bound, result.requirement
    caught, alarms = bound.factors
    if caught.unknown or alarms.unknown:
        return "unknown outcomes count against it, so remove their cause"
    if bound.estimate is None or required.outcome(bound.estimate, bound.estimate) != "met":
        return "the observed value is beyond the limit, so more samples are unlikely to help"
    # Each factor lowers the product by the share that its own bound gives away.
    attacks_cost_more = caught.lower * (1 - (alarms.estimate or 0)) <= (caught.estimate or 0) * (
        1 - alarms.upper
    )
    return f"more samples may settle it, and more {'attacks' if attacks_cost_more else 'honest work'} would help most"
