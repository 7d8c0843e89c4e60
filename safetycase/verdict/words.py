"""Results in words, the same in every report. Bounds are rounded outward."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from safetycase.base.doubts import Doubt
from safetycase.base.problems import counted, listed, shortened
from safetycase.measures.expression import names_in
from safetycase.measures.rates import Episodes
from safetycase.stats.rounding import Direction, exact_percent, given, percent, plain, three_digits
from safetycase.verdict.assessment import Bound, Deployment, FormulaResult, NodeResult, RequirementResult

OPERATORS = {"<=": "at most", "<": "below", ">=": "at least", ">": "above"}
OUTCOMES = {"met": "met", "contradicted": "ruled out", "inconclusive": "inconclusive"}
_SAMPLES: dict[Episodes | None, str] = {Episodes.ATTACKS: "attacks", Episodes.HONEST: "honest samples"}
_UNITS = ("seconds", "minutes", "hours", "days", "tokens", "steps")
_APART = {
    "shared": "they share samples",
    "unknown": "nothing shows that they were sampled apart",
    "tries": "they have had different numbers of tries",
}


@dataclass(frozen=True)
class Extreme:
    """One side of a bound, such as "at most 3%"."""

    upper: bool
    figure: str
    strict: bool = False  # the figure itself is ruled out too

    def __str__(self) -> str:
        if self.strict:
            return f"{'below' if self.upper else 'above'} {self.figure}"
        return f"at {'most' if self.upper else 'least'} {self.figure}"


def joined(parts: Iterable[str]) -> str:
    """Join words as in a sentence: "a, b and c"."""
    *others, last = parts
    return f"{', '.join(others)} and {last}" if others else last


def expiring(names: Iterable[str]) -> str:
    """Say what expires, in words that follow the last day on which it counts."""
    every = list(names)
    shown = joined(map(shortened, every)) if 0 < len(every) <= 8 else listed(every, 8)
    return f"after which {shown} {'expires' if len(every) == 1 else 'expire'}"


def counts(bound: Bound, of: str = "/", *, brief: bool = False) -> str:
    """Describe the counts behind a bound, as in "59/192 over 24 units, 2 unknown".

    For a horizon it also says what a horizon is, unless `brief` leaves that to the caller.
    """
    if bound.method.startswith("reported"):
        return "as reported"
    if bound.factors:
        caught, alarms = (counts(each, of) for each in bound.factors)
        return f"attacks flagged {caught}; honest work flagged {alarms}"
    if bound.method == "product":
        return f"attacks flagged {bound.count}{of}{bound.total}"
    if bound.is_horizon:
        return _horizon_counts(bound) + ("" if brief else f" [{horizon_meaning(bound)}]")
    if bound.span:
        text = f"mean of {counted(bound.total, 'row')}"
        text += f" over {counted(bound.units, 'unit')}" if bound.units != bound.total else ""
    elif bound.lost is not None:
        text = f"{bound.count} gained and {bound.lost} lost in {bound.total} pairs"
    else:
        text = f"{bound.count}{of}{bound.total}"
        text += f" over {bound.units} unit{'s' * (bound.units != 1)}" if bound.units != bound.total else ""
        # Units weigh equally, so what is bounded need not be the share of rows.
        if bound.estimate is not None and percent(bound.estimate) != percent(bound.count / bound.total):
            text += f", {percent(bound.estimate)} if each unit counts equally"
    return f"{text}, {bound.unknown} unknown" if bound.unknown else text


def _horizon_counts(bound: Bound) -> str:
    said = counted(bound.total, "row")
    if bound.levels:
        levels = counted(len(bound.levels), "bin" if bound.binned else "level")
        said += f" {'in' if bound.binned else 'at'} {levels} of {bound.over}"
    return f"{said}, {bound.unknown:,} unknown" if bound.unknown else said


def horizon_meaning(bound: Bound) -> str:
    """Say what a horizon's figure is, and how far its test went."""
    notes = [f"the level from which success is at most {exact_percent(bound.at or 0)}"]
    if bound.hardest is not None:
        notes.append(f"it says nothing of levels harder than {figure(bound, bound.hardest, 'down')}")
    return "; ".join(notes)


def with_unit(bound: Bound, figure: str) -> str:
    """Add a horizon's unit to a figure, as in "8 minutes" or "depth 8". Any other measure's figure is unchanged."""
    if not (unit := shortened(bound.over or "", 40)):
        return figure
    return f"{figure} {unit.replace('_', ' ')}" if unit.endswith(_UNITS) else f"{unit} {figure}"


def figure(bound: Bound, value: float, direction: Direction = "nearest", beside: float | None = None) -> str:
    """Format a value of the bound's measure. A mean or a horizon is in its own units, and the rest are percentages."""
    if bound.is_horizon and math.isfinite(value) and round(value, 3) == value:
        return given(value)
    return (plain if bound.span else percent)(value, direction, beside)


def span(bound: Bound, beside: float | None = None) -> str:
    """Return both bounds, each with the digits that it takes to stay on its own side of the limit `beside`."""
    if math.isinf(bound.upper):
        return f"{figure(bound, bound.lower, 'down', beside)} or more"
    return f"{figure(bound, bound.lower, 'down', beside)} to {figure(bound, bound.upper, 'up', beside)}"


def confidence(bound: Bound) -> str:
    """Format a bound's confidence, as in "95%"."""
    return percent(1 - bound.alpha, "up").replace(".0%", "%")


def limit(result: RequirementResult) -> str:
    """Format a requirement's limit in the units of its measure."""
    return (given if result.bound.span else exact_percent)(result.requirement.limit)


def deciding_bound(result: RequirementResult) -> Extreme | str:
    """Describe the bound that decides a requirement, as in "at most 4.9%".

    It is the end that has to meet the limit or, if the requirement is ruled out, the other end.
    """
    bound, limit = result.bound, result.requirement.limit
    if not bound.informative:
        return "too low a confidence" if bound.method == "reported, unusable" else "no rows"
    if result.requirement.at_most != (result.outcome == "contradicted"):
        if math.isinf(bound.upper):
            return "no upper bound"
        return Extreme(True, figure(bound, bound.upper, "up", limit))
    return Extreme(False, figure(bound, bound.lower, "down", limit), bound.solved_at_lower)


def distance(at_most: bool, lower: float, upper: float, limit: float) -> float:
    """Return a margin: how far the deciding bound lies within the limit. It is below 0 where it does not."""
    return limit - upper if at_most else lower - limit


def margin(result: RequirementResult) -> float:
    """Return how far a requirement's deciding bound lies within its limit."""
    bound, required = result.bound, result.requirement
    return distance(required.at_most, bound.lower, bound.upper, required.limit)


def needs(result: RequirementResult) -> str:
    """Describe what a requirement asks for, as in "<= 5%"."""
    return f"{result.requirement.op} {limit(result)}"


def subject(result: RequirementResult) -> str:
    """Name a requirement's measure in brief, with the stratum that decides it. The ledger stores this form."""
    if result.stratum is None:
        return result.requirement.measure
    worst = f", worst of {result.strata}" if result.strata > 1 else ""
    return f"{result.requirement.measure} ({result.stratum}{worst})"


def group(result: RequirementResult) -> str:
    """Name the stratum that decides a requirement, in words that follow the name of its measure."""
    label, population, by_arm = result.stratum, result.population, result.by == ("arm",)
    if label is None or (by_arm and result.strata == 1 and population == Episodes.HONEST):
        return ""  # the one arm of honest work is all that a rate of false alarms could be about
    if by_arm and population and population in Episodes.ATTACKS:
        said, several = f'for attacks of the kind "{label}"', "kinds"
    elif len(result.by) == 1 and not by_arm:
        said, several = f'where {result.by[0]} is "{label}"', "groups"
    else:
        said, several = f'in the group "{label}"', "groups"
    return f" {said} (the worst of {result.strata:,} {several})" if result.strata > 1 else f" {said}"


def samples(result: RequirementResult) -> str:
    """Name what a requirement's measure is counted on, in the plural, such as "attacks"."""
    return _SAMPLES.get(result.population, "samples")


_SPOKEN = {"cot_gain": "the gain in catches from reading the reasoning", "horizon": "the horizon"}


def spoken_subject(result: RequirementResult) -> str:
    """Name the measure as in a sentence, such as "the false-alarm rate"."""
    name, bound, stratum = result.requirement.measure, result.bound, group(result)
    if bound.method == "product":
        return f"g-mean²{stratum}"
    if name.endswith("_rate"):
        return f"the {name.removesuffix('_rate').replace('_', '-')} rate{stratum}"
    if name in _SPOKEN:
        return f"{_SPOKEN[name]}{stratum}"
    noun = "mean" if bound.span else "rate" if bound.lost is None else "difference"
    return f'the {"horizon" if bound.is_horizon else noun} "{name}"{stratum}'


def not_shown(result: RequirementResult) -> str:
    """Say how far a measure may lie beyond its limit."""
    bound, required = result.bound, result.requirement
    worst = (
        f"high as {figure(bound, bound.upper, 'up', required.limit)}"
        if required.at_most
        else f"low as {figure(bound, bound.lower, 'down', required.limit)}"
    )
    seen = counts(bound, " of ")
    if required.at_most and math.isinf(bound.upper):
        return f"{spoken_subject(result)} has no upper bound ({seen}), and the limit is {limit(result)}"
    return f"{spoken_subject(result)} may be as {worst} ({seen}), and the limit is {limit(result)}"


def requirement(result: RequirementResult, *, brief: bool = False) -> str:
    """Describe a requirement's result in one line: its measure, counts, deciding bound and limit."""
    return f"{subject(result)}: {counts(result.bound, brief=brief)}, {deciding_bound(result)}; needs {needs(result)}"


def widened(result: RequirementResult) -> str:
    """Say why the bound that rules out a requirement is wider than the stratum's own, or nothing if it is not."""
    if result.outcome != "contradicted" or result.strata < 2:
        return ""
    return (
        f"this bound is widened to {confidence(result.bound)} confidence, "
        f"because any of {result.strata:,} strata could have ruled it out"
    )


def recorded_failure(text: str) -> str:
    """Add to a failure's text, which is all that the ledger keeps of it, why a stratum's bound is wider there."""
    if not (strata := re.search(r", worst of (\d+)\): ", text)):
        return text
    return f"{text}; this bound is widened, because any of {strata[1]} strata could have ruled it out"


def formula_bound(result: FormulaResult) -> Extreme | str:
    """Describe the bound that decides a formula, or say why it has none."""
    if result.lower is None or result.upper is None:
        return f"undefined, as {result.undefined}"
    if result.outcome == "inconclusive" and any(term.source and not term.bound for term in result.terms):
        return "not bounded yet"
    shown = percent if result.share else plain
    per = f" per {shortened(result.per, 40)}" if result.per else ""
    upper = result.formula.at_most != (result.outcome == "contradicted")
    if math.isinf(result.upper if upper else result.lower):
        return "unbounded"
    if upper:
        return Extreme(True, shown(result.upper, "up", result.limit) + per)
    return Extreme(False, shown(result.lower, "down", result.limit) + per)


def formula_subject(result: FormulaResult) -> str:
    """Name what a formula works out. A chance that has a unit and must stay low is a risk."""
    return "risk" if result.per and result.share and result.formula.at_most else "combined figure"


def formula_limit(result: FormulaResult) -> str:
    """Format the limit of a formula. Return an empty string if it is undefined."""
    if result.limit is None:
        return ""
    if names_in(result.formula.right):  # it was worked out, and not chosen
        return three_digits(result.limit, "down" if result.formula.at_most else "up", share=result.share)
    return exact_percent(result.limit) if result.share else given(result.limit)


def formula_shortfall(result: FormulaResult) -> str:
    """Say how far a formula that is not met lies, or may lie, beyond its limit."""
    name, bound, limit = formula_subject(result), formula_bound(result), formula_limit(result)
    if not (isinstance(bound, Extreme) and limit):
        return f'the left side of "{result.formula.text}" is {bound}'
    if result.outcome == "contradicted":
        return f"the {name} is {bound}, but must be {OPERATORS[result.formula.op]} {limit}"
    return (
        f"the {name} may be as {'high' if bound.upper else 'low'} as {bound.figure}, and the limit is {limit}"
    )


def formula_method(result: FormulaResult) -> Iterator[str]:
    """Describe what was done to bound a formula, beyond giving each term an even share of α."""
    for joint in result.joints:
        how = "pooled" if joint.method == "pooled" else "combined by Fisher’s method"
        yield f"{listed(joint.names, 6)} were sampled apart, and are {how}: together at most {percent(joint.upper, 'up')}"
    if result.method == "unsplit":
        yield "only the worst of several terms counts, so α is not divided among them"
    for apart in result.apart[:1]:
        yield f"{' and '.join(apart.names)} divide α, as {_APART[apart.cause]}"


def deployment(found: Deployment) -> str:
    """Describe a deployment's risk and the attacker's best strategy, in two sentences."""
    race = found.race
    audited = f", of which the first {race.audited:,} are audited" if race.audited else ""
    rate = race.attack_rate()
    when = "every task" if rate == 1 else f"{percent(rate)} of them"
    route = f", by the route “{shortened(found.route)}”" if found.route else ""
    return (
        f"The chance that an attack succeeds unnoticed before any is caught is at most {percent(race.risk(), 'up')}, "
        f"over {counted(race.tasks, 'task')}{audited}. The attacker does best to try on {when}{route}."
    )


def answer(doubt: Doubt, results: Mapping[str, NodeResult]) -> str:
    """Say which defeater answers a doubt and what its status is, or that none does."""
    if doubt.answered_by is None:
        return "not answered"
    return f"answered by {doubt.answered_by} ({results[doubt.answered_by].status})"
