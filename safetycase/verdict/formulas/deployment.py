"""The deployment that a formula's risk is about, as the attacker would choose it."""

from collections.abc import Iterable, Mapping

from safetycase.measures.expression import RISKS, Call, Tree, names_in, walk
from safetycase.measures.requirement import evaluate
from safetycase.stats.deployment import Race, as_rates, races
from safetycase.stats.interval import Interval
from safetycase.verdict.assessment import Deployment, MeasureResult, TermResult


def deployment_in(
    trees: Iterable[Tree], values: Mapping[str, Interval], terms: Mapping[str, TermResult]
) -> Deployment | None:
    """Return the deployment with the highest risk in a formula, or None if the formula computes no such risk."""
    calls = [part for tree in trees for part in walk(tree) if isinstance(part, Call) and part.op in RISKS]
    if not calls:
        return None
    call = max(calls, key=lambda each: _riskiest(each, values).risk())
    rate = call.args[0]
    rises = call.op == "deployment_risk"  # with success; it falls with safety
    chosen = len(calls) > 1
    while isinstance(rate, Call) and rate.op == ("max" if rises else "min"):
        rate, chosen = max(rate.args, key=lambda arg: _danger(evaluate(arg, values), rises=rises)), True
    route = [name for name in names_in(rate) if name in terms and terms[name].source] if chosen else []
    for name in names_in(rate):
        if name in terms and isinstance(bound := terms[name].bound, MeasureResult) and len(bound.strata) > 1:
            # Where the formula turns the rate round, as in 1 - missed, its worst stratum is at the other end.
            dangers = {
                label: _danger(
                    evaluate(rate, {**values, name: Interval(each.lower, each.upper)}), rises=rises
                )
                for label, each in bound.strata.items()
            }
            route.append(max(dangers, key=dangers.__getitem__))
    return Deployment(_riskiest(call, values), ", ".join(route) or None)


def _danger(rate: Interval, *, rises: bool) -> float:
    return rate.upper if rises else -rate.lower


def _riskiest(call: Call, values: Mapping[str, Interval]) -> Race:
    first, *rest = (evaluate(arg, values) for arg in call.args)
    rates = as_rates(first) if call.op == "race_risk" else (first,)
    return races(*rates, *rest)[1]
