"""The bound on each kind of tally. Each unknown is resolved in the way that is worst for the end being taken."""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple, TypeVar

from safetycase.measures.tally import BoundDesign, MeanTally, PairTally, RateTally, Reported, UnitCount
from safetycase.stats.bentkus import bentkus_upper
from safetycase.stats.betting import TO_PASS, TO_REFUSE, Stakes, betting_upper
from safetycase.stats.bounds import paired_upper, upper
from safetycase.verdict.assessment import Bound, Method

K = TypeVar("K")
Units = Mapping[UnitCount, int]
Pair = tuple[UnitCount, UnitCount]


class Basis(NamedTuple):
    """What a bound is taken on."""

    alpha: float
    design: BoundDesign = "fixed"
    at_most: bool | None = None

    def mirrored(self) -> "Basis":
        """Return the basis for the opposite event. A lower bound is one minus that event's upper bound."""
        return Basis(self.alpha, self.design, None if self.at_most is None else not self.at_most)

    @property
    def stakes(self) -> Stakes:
        """Return the stakes with which to bet on the upper bound.

        If a measure should be high, its upper bound can only serve to refuse it.
        """
        return TO_REFUSE if self.at_most is False else TO_PASS


def method_of(
    design: BoundDesign, *, clustered: bool, conditional: bool = False, paired: bool = False
) -> Method:
    """Choose the statistical method from how the sample was drawn."""
    if design == "census":
        return "census"
    if design == "sequential":
        return "paired betting" if paired else "betting"
    if not clustered:
        return "paired" if paired else "exact"
    if paired:
        return "paired bentkus"
    if conditional:
        return "conditional bentkus"
    return "bentkus"


def _sum(units: Mapping[K, int], of: Callable[[K], int]) -> int:
    return sum(of(unit) * number for unit, number in units.items())


def _mean(units: Mapping[K, int], of: Callable[[K], float | None]) -> tuple[float, int]:
    """The mean over the units that have a value, and how many those are."""
    values = [(value, number) for unit, number in units.items() if (value := of(unit)) is not None]
    size = sum(number for _, number in values)
    return min(1.0, math.fsum(value * number for value, number in values) / max(size, 1)), size


def _mean_upper(units: Mapping[K, int], of: Callable[[K], float | None], basis: Basis) -> float:
    """An upper bound on the mean of a value in [0, 1]."""
    if basis.design != "sequential":
        return bentkus_upper(*_mean(units, of), basis.alpha)
    shares: Counter[tuple[float, float]] = Counter()
    for unit, number in units.items():
        if (value := of(unit)) is not None:
            shares[value, 1 - value] += number
    return betting_upper(shares, basis.alpha, basis.stakes)


def mirrored(units: Units) -> Units:
    """Return the units with their hits and misses swapped."""
    return {_mirrored(unit): number for unit, number in units.items()}


def _mirrored(unit: UnitCount) -> UnitCount:
    hits, misses, possible_hits, possible_misses, *sizes = unit
    return UnitCount(misses, hits, possible_misses, possible_hits, *sizes)


def _highest_rate(unit: UnitCount) -> float | None:
    rows = unit.possible_hits + unit.misses
    return unit.possible_hits / rows if rows else None


def most_events(units: Units) -> tuple[int, int]:
    """Count the events and the rows, if every unknown outcome that could be an event is one."""
    events = _sum(units, lambda unit: unit.possible_hits)
    return events, events + _sum(units, lambda unit: unit.misses)


def _most_hits(unit: UnitCount) -> float | None:
    rows = max(unit.sure_pool, unit.possible_hits)
    return unit.possible_hits / rows if rows else None


def _conditional_upper(units: Units, basis: Basis) -> float:
    """How many of a unit's rows meet `given` is itself an outcome, so hits and misses are shares of all its rows."""
    if basis.design == "sequential":
        shares: Counter[tuple[float, float]] = Counter()
        for unit, number in units.items():
            shares[_most_hits(unit) or 0.0, unit.misses / unit.pool] += number
        return betting_upper(shares, basis.alpha, basis.stakes)
    hits = bentkus_upper(*_mean(units, _most_hits), basis.alpha / 2)
    missed, size = _mean(units, lambda unit: unit.misses / unit.pool)
    misses = 1.0 - bentkus_upper(1.0 - missed, size, basis.alpha / 2)
    return hits / (hits + misses)


def _census_upper(units: Units) -> Fraction:
    """The higher of the rate by rows and the rate by units, so that neither reading can mislead. It is exact."""
    events, rows = most_events(units)
    if not rows:
        return Fraction(1)
    rates = [
        (Fraction(unit.possible_hits, unit.possible_hits + unit.misses), number)
        for unit, number in units.items()
        if unit.possible_hits + unit.misses
    ]
    by_units = sum((rate * number for rate, number in rates), Fraction()) / sum(n for _, n in rates)
    return max(Fraction(events, rows), by_units)


def is_clustered(tally: RateTally) -> bool:
    """Return whether any unit has more than one row."""
    return any(unit.pool > 1 for unit in tally.units)


def rate(tally: RateTally, basis: Basis) -> Bound:
    """Compute the bounds on a rate."""
    return _rate(tuple(tally.units.items()), tally.conditional, basis)


@lru_cache(maxsize=4096)  # a judgement bounds each rate several times, and cases often share their evidence
def _rate(counts: tuple[tuple[UnitCount, int], ...], conditional: bool, basis: Basis) -> Bound:
    tally = RateTally(dict(counts), conditional)
    method = method_of(basis.design, clustered=is_clustered(tally), conditional=tally.conditional)

    def highest(units: Units, basis: Basis) -> float | Fraction:
        if method == "exact":
            return upper(*most_events(units), basis.alpha)
        if method == "census":
            return _census_upper(units)
        if tally.conditional:
            return _conditional_upper(units, basis)
        return _mean_upper(units, _highest_rate, basis)

    units = tally.units
    count, total = _sum(units, lambda unit: unit.hits), _sum(units, lambda unit: unit.total)
    return Bound(
        count=count,
        total=total,
        unknown=total - count - _sum(units, lambda unit: unit.misses),
        units=_sum(units, lambda unit: unit.total > 0),
        estimate=count / total if total and method == "census" else tally.unit_mean,
        lower=float(1 - highest(mirrored(units), basis.mirrored())),
        upper=float(highest(units, basis)),
        alpha=basis.alpha,
        method=method,
    )


def _greatest_gap(first: UnitCount, second: UnitCount) -> float:
    """The most by which the first arm may beat the second. An arm with no rows may have been anything."""
    hits, misses = _highest_rate(first), _highest_rate(_mirrored(second))
    return (1.0 if hits is None else hits) + (1.0 if misses is None else misses) - 1.0


def difference(tally: PairTally, basis: Basis) -> Bound:
    """Compute the bounds on the difference between two arms' rates, over the units that are paired."""
    units = tally.units
    pairs = sum(units.values())
    method = method_of(
        basis.design, clustered=any(arm.pool > 1 for pair in units for arm in pair), paired=True
    )

    def highest(gap: Callable[[Pair], float], basis: Basis) -> float:
        if method == "paired":
            gained, lost = _sum(units, lambda pair: gap(pair) > 0), _sum(units, lambda pair: gap(pair) < 0)
            return paired_upper(gained, lost, pairs, basis.alpha)
        if method == "census":
            return math.fsum(gap(pair) * number for pair, number in units.items()) / pairs if pairs else 1.0
        return 2 * _mean_upper(units, lambda pair: (gap(pair) + 1) / 2, basis) - 1

    def observed(arm: UnitCount) -> float:
        return arm.hits / arm.total if arm.total else 0.0

    def unsettled(pair: Pair) -> bool:
        return any(not arm.total or arm.total != arm.hits + arm.misses for arm in pair)

    gaps = math.fsum((observed(first) - observed(second)) * n for (first, second), n in units.items())
    return Bound(
        count=_sum(units, lambda pair: _greatest_gap(pair[1], pair[0]) < -1e-12),
        total=pairs,
        unknown=_sum(units, unsettled),
        units=pairs,
        estimate=gaps / pairs if pairs else None,
        lower=-highest(lambda pair: _greatest_gap(pair[1], pair[0]), basis.mirrored()),
        upper=highest(lambda pair: _greatest_gap(*pair), basis),
        alpha=basis.alpha,
        method=method,
        lost=_sum(units, lambda pair: _greatest_gap(*pair) < -1e-12),
    )


def mean(tally: MeanTally, basis: Basis) -> Bound:
    """Compute the bounds on the mean of values that lie in a declared range."""
    units, low, high = tally.units, tally.span.lower, tally.span.upper
    size, width = sum(units.values()), high - low
    if basis.design != "census":
        lower = high - width * _mean_upper(units, lambda unit: (high - unit.lowest) / width, basis.mirrored())
        highest = low + width * _mean_upper(units, lambda unit: (unit.highest - low) / width, basis)
    elif size:  # as for a rate: the wider of the mean by units and the mean by rows
        by_rows = (
            (tally.sum + tally.unknown * low) / tally.rows,
            (tally.sum + tally.unknown * high) / tally.rows,
        )
        lower = min(math.fsum(unit.lowest * number for unit, number in units.items()) / size, by_rows[0])
        highest = max(math.fsum(unit.highest * number for unit, number in units.items()) / size, by_rows[1])
    else:
        lower, highest = low, high
    return Bound(
        count=tally.rows - tally.unknown,
        total=tally.rows,
        unknown=tally.unknown,
        units=size,
        estimate=tally.row_mean if basis.design == "census" else tally.unit_mean,
        lower=lower,
        upper=highest,
        alpha=basis.alpha,
        method=method_of(basis.design, clustered=True),
        span=tally.span,
    )


def reported(tally: Reported, basis: Basis) -> Bound:
    """Return a reported interval as a bound or, if its confidence is too low, the measure's whole range.

    Its tails may be unequal, so all of its chance of error is charged to each end.
    """
    if 1 - tally.confidence <= basis.alpha * (1 + 1e-9):
        return Bound(0, 0, 0, 0, None, tally.lower, tally.upper, basis.alpha, "reported")
    return Bound(0, 0, 0, 0, None, tally.span.lower, tally.span.upper, basis.alpha, "reported, unusable")
