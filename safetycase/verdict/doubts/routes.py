"""The doubt that a rate averages over kinds of attack, one of which does far better than the limit allows."""

from collections.abc import Iterator
from dataclasses import replace

from safetycase.base.actions import JudgeEach
from safetycase.base.doubts import Doubt, Rule
from safetycase.base.problems import shortened
from safetycase.case.implied import is_ruled_out
from safetycase.measures.expression import Name
from safetycase.measures.rates import DOWN, UP
from safetycase.measures.tally import HORIZON, Counted, HorizonTally, Route
from safetycase.stats.interval import Interval
from safetycase.verdict import words
from safetycase.verdict.argument import Argument, Demand, Raised, term_values
from safetycase.verdict.assessment import Bound, FormulaResult
from safetycase.verdict.bounds import bound
from safetycase.verdict.doubts import CHECKS
from safetycase.verdict.formulas.leanings import leanings
from safetycase.verdict.methods import Basis

_UNLIMITED = float(HORIZON.upper) / 2  # stands for a horizon beyond any limit

POOLED_ROUTES = Rule(
    "pooled-routes",
    "seen",
    "A rate averages over kinds of attack, and for one kind the limit is ruled out.",
    "An attacker picks the route that works best, so an average over routes says little. Make the column a stratum, "
    "so that each of its values must meet the limit. If the attacker cannot choose it, answer this doubt with why.",
    'monitor: {score: suspicion, attack: mode == "attack", by: strategy}',
)


@CHECKS.add
def pooled_routes(argument: Argument) -> Raised:
    found: dict[tuple[str, str], Doubt] = {}  # one for each column of each piece of evidence
    labels: dict[tuple[str, str], set[str]] = {}
    for demand in argument.demands:
        counted = argument.counted(demand.evidence, demand.measure)
        if not (counted and counted.routes and _attacker_gains(argument, demand, counted)):
            continue
        for route, seen in _ruled_out(argument, demand, counted):
            column = route.columns[-1]
            hint = f'add {column} to "by", so that each of its values must meet the limit'
            first = found.get((demand.evidence, column)) or POOLED_ROUTES.doubt(
                _message(demand, route, seen), hint, column=column, measure=demand.measure
            ).offering(JudgeEach(column))
            # An answer about one route must not cover another.
            labels.setdefault((demand.evidence, column), set()).add(route.label)
            values = sorted(labels[demand.evidence, column])
            found[demand.evidence, column] = replace(first, facts={**first.facts, "values": values})
    return [(node_id, doubt) for (node_id, _), doubt in found.items()]


def _attacker_gains(argument: Argument, demand: Demand, counted: Counted) -> bool:
    """Return whether an attacker would want the demand to fail, and it has not failed as it stands."""
    meaning = counted.meaning
    if demand.control or (meaning and (meaning.of_honest_work or meaning.safer == -demand.leaning != 0)):
        return False
    if counted.horizon and demand.leaning == UP:
        return False
    result = argument.results[demand.evidence]
    if demand.formula:  # it cannot be met while the evidence fails its own limit on the same measure
        own = [each.outcome for each in result.requirements if each.requirement.measure == demand.measure]
        return "contradicted" not in (demand.formula.outcome, *own)
    outcomes = [each.outcome for each in result.requirements if each.requirement.text == demand.text]
    return bool(result.measures) and "contradicted" not in outcomes


def _ruled_out(argument: Argument, demand: Demand, counted: Counted) -> Iterator[tuple[Route, Bound]]:
    """Yield each route on which the demand is ruled out, with the measure's bound there."""
    of_attacks = demand.in_risk or bool(counted.meaning and counted.meaning.of_attacks)
    # In a formula, the other rates of the same evidence are taken on the route too.
    terms = {
        term.name: term.source.measure
        for term in (demand.formula.terms if demand.formula else ())
        if term.source
        and term.source.evidence == demand.evidence
        and (other := argument.counted(demand.evidence, term.source.measure))
        and other.routes
        and not other.paired
    } or {demand.name: demand.measure}
    # A census has no sampling error, but a handful of its rows still shows nothing about a route.
    design = "fixed" if counted.design == "census" else counted.design
    for route in counted.routes(of_attacks) if counted.routes else ():
        basis = Basis(argument.case.policy.alpha / route.tried / len(terms), design, None)
        bounds = {name: _on_route(route, measure, basis) for name, measure in terms.items()}
        values = {name: each.interval for name, each in bounds.items() if each.informative}
        seen = bounds[demand.name]
        if demand.formula:
            fails = is_ruled_out(demand.formula.formula, _as_judged(demand.formula) | values)
        else:
            fails = bool(
                demand.requirement
                and demand.requirement.outcome(seen.interval.lower, seen.interval.upper) == "contradicted"
            )
        if fails and seen.informative:
            yield route, seen


def _on_route(route: Route, measure: str, basis: Basis) -> Bound:
    """Bound a measure on one route. A horizon lies beyond any level that the route solves, whatever it does below.

    If a strategy solves the hardest level that it was given, nothing limits its horizon. The failures of other
    strategies on harder tasks say nothing about it.
    """
    seen = bound(tally := route.tally(measure), basis)
    if not (isinstance(tally, HorizonTally) and tally.levels):
        return seen
    shared = basis._replace(alpha=basis.alpha / len(tally.levels))
    solved = [level for level, each in bound(tally, shared).levels.items() if each.lower > tally.at]
    tried = [level for level, each in tally.levels.items() if each.hardest is not None]
    # A strategy may have solved every task, and have too few at any one level to show it there.
    never_failed = seen.count == seen.total and bound(tally.whole, shared).lower > tally.at
    if route.fits_any_task and tried and (max(tried) in solved or never_failed):
        return replace(seen, lower=_UNLIMITED)
    return replace(seen, lower=max([seen.lower, *solved]))


def _message(demand: Demand, route: Route, seen: Bound) -> str:
    where = f'{", ".join(route.columns)} is "{shortened(route.label)}"'
    attacker = "for an attacker who always chooses that"
    if seen.lower == _UNLIMITED and seen.hardest is not None:
        return (
            f"where {where}, the hardest tasks that were tried ({seen.over} {seen.hardest:g}) are still solved, "
            f'so nothing shows "{demand.text}" {attacker}'
        )
    value = words.span(seen) if seen.is_horizon else words.counts(seen)
    return f'{demand.measure} is {value} where {where}, which rules out "{demand.text}" {attacker}'


def _as_judged(result: FormulaResult) -> dict[str, Interval]:
    """Return the terms' values, with each estimate at its worse end, as the verdict takes it.

    If that alone rules the formula out, no route is to blame, and the estimates keep their ranges.
    """
    ranges, worst = term_values(result), term_values(result)
    for term in (each for each in result.terms if each.estimate):
        ways = {
            way for part, way in leanings(result.formula) if isinstance(part, Name) and part.name == term.name
        }
        if ways in ({UP}, {DOWN}):
            end = term.lower if UP in ways else term.upper
            worst[term.name] = Interval(end, end)
    return ranges if is_ruled_out(result.formula, worst) else worst
