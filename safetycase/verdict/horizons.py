"""The bound on a horizon, from the bounds on the success rate at each level."""

import math
from collections import Counter
from dataclasses import replace

from safetycase.measures.tally import HORIZON, HorizonTally, Level, RateTally, UnitCount
from safetycase.stats.horizon import Logistic, fit_logistic, horizon_lower, horizon_upper
from safetycase.verdict.assessment import Bound
from safetycase.verdict.methods import Basis, rate


def horizon(tally: HorizonTally, basis: Basis) -> Bound:
    """Compute the bounds on a horizon from the bounds on the success rate at each level."""
    levels = {level: rate(each.tally, basis) for level, each in tally.levels.items()}
    rare = {level: bound.upper <= tally.at for level, bound in levels.items()}
    uneven = tuple(
        level for level, each in tally.levels.items() if rare[level] and _is_uneven(each, tally.at, basis)
    )
    upper = horizon_upper(rare | dict.fromkeys(uneven, False))
    curve = fitted(tally)
    return replace(
        rate(tally.whole, basis),
        estimate=curve.half if curve else None,
        lower=horizon_lower({level: bound.lower > tally.at for level, bound in levels.items()}),
        upper=tally.levels[upper].start if math.isfinite(upper) else upper,
        method="horizon",
        span=HORIZON,
        levels=levels,
        at=tally.at,
        over=tally.over,
        binned=tally.binned,
        uneven=uneven,
        hardest=max(
            (each.hardest for each in tally.levels.values() if each.hardest is not None), default=None
        ),
        curve=curve,
    )


def _is_uneven(level: Level, at: float, basis: Basis) -> bool:
    """Return whether success is shown to be above `at` in part of a bin, which its average would hide.

    This can only raise the upper bound, so it costs no α and each end gets all of it. The middles share it,
    as a wide bin has many. Unknown outcomes count as successes here too.
    """
    each = Basis(basis.alpha, "census" if basis.design == "census" else "fixed")
    shared = each._replace(alpha=each.alpha / max(len(level.middles), 1))
    parts = [*((end, each) for end in level.ends), *((middle, shared) for middle in level.middles)]
    return any(rate(_at_worst(part), its).lower > at for part, its in parts)


def _at_worst(tally: RateTally) -> RateTally:
    units: Counter[UnitCount] = Counter()
    for unit, number in tally.units.items():
        units[unit._replace(hits=unit.possible_hits, possible_misses=unit.misses)] += number
    return RateTally(units)


def fitted(tally: HorizonTally) -> Logistic | None:
    """Fit the curve to the rows whose outcome is known. A bin stands at the median of its tasks."""
    return fit_logistic(
        (
            level.middle,
            sum(unit.hits * number for unit, number in level.tally.units.items()),
            sum((unit.hits + unit.misses) * number for unit, number in level.tally.units.items()),
        )
        for level in tally.levels.values()
    )


def highest(parts: list[Bound]) -> Bound:
    """Combine the strata: the one with the highest horizon gives the upper bound, the levels and the fit."""
    return replace(
        max(parts, key=lambda part: (part.upper, part.lower, part.estimate or 0)),
        count=sum(part.count for part in parts),
        total=sum(part.total for part in parts),
        unknown=sum(part.unknown for part in parts),
        units=sum(part.units for part in parts),
        lower=min(part.lower for part in parts),
    )
