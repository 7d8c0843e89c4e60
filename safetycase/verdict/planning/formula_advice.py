"""Why a formula is not met: which of its terms is worth more samples, and how many."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from safetycase.base.problems import Problem, listed, shortened, suggest
from safetycase.case.implied import implied_limit
from safetycase.case.model import Term
from safetycase.measures.tally import HORIZON, Counted, MeanTally, PairTally, ProductTally, RateTally, Tally
from safetycase.stats.interval import Interval
from safetycase.stats.rounding import given
from safetycase.stats.sample_size import failures_expected
from safetycase.verdict import words
from safetycase.verdict.assessment import Bound, FormulaResult, MeasureResult
from safetycase.verdict.formulas.judging import FormulaProgress, Judging, Seen
from safetycase.verdict.planning.advice import AFRESH, EXTEND, GOOD_CHANCE, horizon_hint
from safetycase.verdict.planning.checks import advice_on_checks
from safetycase.verdict.planning.planner import CHANCE

_STEP = 1.04  # between two sizes that are tried
_MOST_GROWTH = 1000  # of the largest group
_TRIED = 5  # pieces of evidence, the widest first


class Size(NamedTuple):
    """The independent samples of one measure: how many it has, and how many each of its groups would need."""

    has: int  # in the group that decides
    needed: int
    groups: int
    deciding: str  # that group's label, if the groups differ in size


@dataclass(frozen=True)
class Growth:
    """A size at which a formula would be met, if every true rate is as it was observed."""

    names: tuple[str, ...]  # the terms that grow
    sizes: dict[Term, Size]
    allows_for_luck: bool  # it has `CHANCE` of passing; otherwise it passes if the same rates are seen again

    @property
    def cost(self) -> int:
        """Return the number of units that would be needed, over all of the evidence."""
        return sum(size.needed * size.groups for size in self.by_subject().values())

    def by_subject(self) -> dict[str, Size]:
        """Return the sizes by the id of their evidence or, where its measures differ in size, by measure."""
        found = {}
        for term, size in self.sizes.items():
            alike = all(each == size for other, each in self.sizes.items() if other.evidence == term.evidence)
            found[term.evidence if alike else str(term)] = size
        return found


def formula_problem(judging: Judging, result: FormulaResult) -> Problem | None:
    """Explain why a formula is not met. Return None if it is met, or if the cause is evidence that does not hold."""
    message, results = words.formula_shortfall(result), judging.results
    if result.outcome == "contradicted":
        hint = "more samples will not help: improve the system, or claim less"
        used = (results[term.source.evidence].evidence for term in result.terms if term.source)
        if any(sum(each.run.counts for each in found.runs) > 1 for found in used if found):
            hint += "; a run that ruled it out stands until it is withdrawn"
        return Problem(message, hint, code="contradicted", about=result.formula.text)
    measured = [term for term in result.terms if term.source]
    if result.outcome == "met" or any(
        term.source and not results[term.source.evidence].holds for term in measured
    ):
        return None  # in the second case, the evidence is the root cause
    for term in measured:
        if term.source and term.bound is None:
            absent = f'"{term.source.evidence}" has no measure "{term.source.measure}"'
            hint = suggest(term.source.measure, results[term.source.evidence].measures, "its measures")
            return Problem(absent, hint, code="unknown-measure")
    return Problem(message, _fix_hint(judging, result), code="not-shown", about=result.formula.text)


def _fix_hint(judging: Judging, result: FormulaResult) -> str:
    for term in result.terms:
        if term.bound and term.bound.method == "reported, unusable":
            return f'"{term.name}" needs an interval at {words.confidence(term.bound)} confidence: give the counts behind it'
        if term.bound and not term.bound.informative:
            return f'"{term.name}" has no rows to count: measure {term.source}'
    if hint := next(_label_hints(judging, result), None):
        return hint
    if hint := next(_horizon_hints(judging, result), None):
        return hint
    if growth := best_growth(judging):
        sizes = ", ".join(_size_words(subject, size) for subject, size in growth.by_subject().items())
        names = listed(f'"{name}"' for name in growth.names)
        extend = all(term.bound.method.endswith("betting") for term in result.terms if term.bound)
        plan = (
            f"a new measurement with {sizes} has {GOOD_CHANCE}, if the true rates are those counted"
            if growth.allows_for_luck
            else f"it takes about {sizes} if the same rates are seen again, so allow more for bad luck"
        )
        return f"more samples of {names} could settle it: {plan}. {EXTEND if extend else AFRESH}"
    if result.undefined or not judging.terms:
        return "check the formula and its numbers"
    hint = "at the rates seen, more samples will not meet it: improve the system, or claim less"
    if judged := [f'"{term.name}"' for term in result.terms if term.estimate and term.lower < term.upper]:
        hint += f", or narrow the estimate {listed(judged, 3)} by measuring it"
    return hint


def _size_words(subject: str, size: Size) -> str:
    said = f"{size.needed:,} independent samples for {subject}"
    if size.groups < 2:
        return f"{said} (it has {size.has:,})"
    has = f'the one that decides, "{shortened(size.deciding)}", has' if size.deciding else "each has"
    return f"{said} in each of its {size.groups:,} groups ({has} {size.has:,})"


def _label_hints(judging: Judging, result: FormulaResult) -> Iterator[str]:
    """Yield advice on each term whose judge's errors keep it from the limit that the other terms leave it."""
    values = {term.name: term.interval for term in result.terms}
    for term in result.terms:
        if not (term.source and term.bound and term.bound.labels):
            continue
        counted = judging.evidence[term.source.evidence].observation.measured.measures[term.source.measure]
        limit = implied_limit(result.formula, term.name, term.source.measure, counted.span, values)
        if limit and (hint := advice_on_checks(counted, limit, term.bound, term.bound.alpha / 2)):
            yield f'for "{term.name}", {hint}'


def _horizon_hints(judging: Judging, result: FormulaResult) -> Iterator[str]:
    """Advise on each horizon that misses the limit which the other terms, at their worst, leave for it."""
    sides = judging.shape.sides()
    ends = {
        each.name: each.interval.upper if sides.get(each.name, 0) > 0 else each.lower for each in result.terms
    }
    worst = {name: Interval(end, end) for name, end in ends.items()}
    for term in result.terms:
        if not (term.source and isinstance(bound := term.bound, MeasureResult) and bound.is_horizon):
            continue
        limit = implied_limit(result.formula, term.name, term.source.measure, HORIZON, worst)
        if limit and limit.outcome(term.interval.lower, term.interval.upper) != "met":
            looked = any(
                each.look.run or each.look.entries for each in judging.evidence[term.source.evidence].looks
            )
            extended = any(each.method == "betting" for each in bound.levels.values())
            hint = horizon_hint(limit, bound, bound.alpha / 2 if looked and not extended else bound.alpha)
            yield f'"{term.name}" must be shown to be {words.Extreme(limit.at_most, given(limit.limit))}: {hint}'


def best_growth(judging: Judging) -> Growth | None:
    """Return the cheapest plan that would meet the formula: to measure one piece of evidence again, or all of them.

    Return None if neither would do.
    """
    result, standing = judging.replayed()
    widths: dict[str, float] = {}
    for term in result.terms:
        if term.source and term.bound and term.bound.total and term.bound.method not in ("census", "horizon"):
            widths[term.source.evidence] = widths.get(term.source.evidence, 0) + term.upper - term.lower
    widest = sorted(widths, key=widths.__getitem__, reverse=True)
    choices = [[node_id] for node_id in widest[:_TRIED]] + ([list(widths)] if len(widths) > 1 else [])
    found = filter(None, (_growth(judging, result, standing, choice) for choice in choices))
    return min(found, key=lambda each: each.cost, default=None)


def _growth(
    judging: Judging, result: FormulaResult, standing: FormulaProgress, node_ids: Sequence[str]
) -> Growth | None:
    terms = {name: term for name, term in judging.terms.items() if term.evidence in node_ids}
    counted = {name: standing.seen[t.evidence].measured.measures[t.measure] for name, t in terms.items()}
    sides = judging.shape.sides()
    harmful = {(term.evidence, term.measure): sides[name] for name, term in terms.items()}
    tallies = [(tally, sides[name]) for name, each in counted.items() for tally in each.strata.values()]
    # The chance is known where each term is a plain count that harms the formula in one direction.
    plain = len(harmful) == len(terms) and all(side and _is_plain(tally) for tally, side in tallies)
    at_risk = sum(_harms(tally, side)[0] > 0 for tally, side in tallies) if plain else 0
    unlucky, chance = harmful if at_risk else {}, 1 - (1 - CHANCE) / max(at_risk, 1)

    bounds = {each.name: each.bound for each in result.terms}
    now = {term: _size(counted[name], bounds[name], sides[name]) for name, term in terms.items()}

    def grown(node_id: str, factor: float) -> Seen:
        measured, tries = standing.seen[node_id]
        measures = dict(measured.measures)
        for term, size in now.items():
            if term.evidence == node_id:
                side = unlucky.get((node_id, term.measure), 0)
                measures[term.measure] = _scaled(measures[term.measure], size.has * factor, side, chance)
        extended = any(each.design == "sequential" for each in measures.values())
        another_try = (
            any(each.look.run or each.look.entries for each in judging.evidence[node_id].looks)
            and not extended
        )
        return Seen(replace(measured, measures=measures), tries + another_try)

    def enough(factor: float) -> bool:
        seen = {**standing.seen, **{node_id: grown(node_id, factor) for node_id in node_ids}}
        return judging.evaluated(FormulaProgress(seen, standing.joined)).outcome == "met"

    largest = {name: max(map(_units, each.strata.values()), default=0) for name, each in counted.items()}
    spread = max(1, *(largest[name] / max(now[term].has, 1) for name, term in terms.items()))
    factors = [_STEP**step for step in range(1 + int(math.log(_MOST_GROWTH * spread, _STEP)))]
    if not enough(factors[-1]):
        return None
    factor = factors[bisect_left(factors, True, key=enough)]
    sizes = {
        term: size._replace(needed=math.ceil(size.has * factor)) for term, size in now.items() if size.has
    }
    return Growth(tuple(terms), sizes, at_risk > 0)


def _size(counted: Counted, bound: Bound | None, side: int) -> Size:
    """Return a measure's present size. The group that decides is the one whose bound harms the formula most."""
    units = {label: _units(tally) for label, tally in counted.strata.items()}
    strata = bound.strata if isinstance(bound, MeasureResult) else {}
    if len(set(units.values())) < 2 or not strata:
        has = max(units.values(), default=0)
        return Size(has, has, len(units), "")
    harm = {
        label: (each.upper if side >= 0 else 0) - (each.lower if side <= 0 else 0)
        for label, each in strata.items()
    }
    label = max(harm, key=harm.__getitem__)
    return Size(units[label], units[label], len(units), label)


def _units(tally: Tally) -> int:
    tally = tally.catches if isinstance(tally, ProductTally) else tally
    return sum(tally.units.values()) if isinstance(tally, RateTally | PairTally | MeanTally) else 0


def _is_plain(tally: Tally) -> bool:
    """Tell whether each unit is one row with a known outcome."""
    return isinstance(tally, RateTally) and tally.units.keys() <= RateTally.of(1, 1).units.keys()


def _harms(tally: Tally, side: int) -> tuple[int, int]:
    """Count the rows of a plain tally that harm the formula, and all its rows. Events harm it if `side` is 1."""
    assert isinstance(tally, RateTally)
    events, rows = sum(unit.hits * n for unit, n in tally.units.items()), sum(tally.units.values())
    return events if side > 0 else rows - events, rows


def _scaled(counted: Counted, units: float, side: int, chance: float) -> Counted:
    """Bring each of a measure's groups to so many units, at the rate seen.

    Given a `side`, each also gets as much bad luck as it stays within by `chance`.
    """

    def scaled(tally: Tally) -> Tally:
        if side:
            harms, rows = _harms(tally, side)
            size = math.ceil(units)
            bad = failures_expected(size, harms / max(rows, 1), chance)
            return RateTally.of(bad, size - bad) if side > 0 else RateTally.of(size - bad, bad)
        factor = max(units / max(_units(tally), 1), 1)  # shrinking a group would round its rare rows away
        if isinstance(tally, ProductTally):
            return tally.scaled(factor)
        if not isinstance(tally, RateTally | PairTally | MeanTally):
            return tally
        return replace(tally, units={unit: round(number * factor) for unit, number in tally.units.items()})  # type: ignore[arg-type]

    return replace(counted, strata={label: scaled(tally) for label, tally in counted.strata.items()})
