"""Doubts about the rates that a formula gives to `race_risk` and `deployment_risk`."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, product

from safetycase.base.doubts import Doubt, Rule
from safetycase.case.model import Node, Term
from safetycase.measures.expression import RISKS, Call, Constant, Name, Tree, names_in, walk
from safetycase.measures.rates import DOWN, UP, Episodes, RateMeaning, named_meaning
from safetycase.measures.requirement import evaluate
from safetycase.measures.tally import RateTally
from safetycase.verdict.argument import Argument, Raised, term_values
from safetycase.verdict.assessment import FormulaResult
from safetycase.verdict.doubts import CHECKS
from safetycase.verdict.doubts.monitors import WRONG_DIRECTION
from safetycase.verdict.formulas.attempts import averaged, sharing_catches, without_catches
from safetycase.verdict.formulas.leanings import leanings_in, terms_in

CONDITIONAL_CATCHES = Rule(
    "conditional-catches",
    "seen",
    "A deployment risk takes a catch rate that is not among all attempts.",
    "deployment_risk weighs catches against unnoticed successes, so both must be shares of the same attempts. A "
    "catch rate among the attacks that worked overstates how often the deployment is ended.",
    "let: {success: test.uncaught_success_rate, caught: test.catch_rate}",
)


DIFFERENT_ATTEMPTS = Rule(
    "different-attempts",
    "seen",
    "A deployment risk sets the successes of some attempts against the catches of others.",
    "An attacker who keeps to one route meets only the catches of that route. Measure successes and catches on the "
    "same attempts. With several routes, take the worst of each rate; a route that no monitor sees has 0 catches.",
    "require: deployment_risk(max(success_a, success_b), min(caught_a, caught_b), tasks, 0) <= 10%",
)


MIXED_ROUTES = Rule(
    "mixed-routes",
    "seen",
    "The deployment risks of several routes are limited one at a time.",
    "An attacker can use a quiet route for most tasks and a bold one for the last few, and so do better than by "
    "either alone. Add the risks, or take the worst of each rate in one risk.",
    "require: deployment_risk(max(success_a, success_b), min(caught_a, caught_b), tasks, 0) <= 10%",
)

# For each rate that a risk takes: what it is called, and the way in which it moves as the risk falls.
_RATES = {"race_risk": (("safety", UP),), "deployment_risk": (("unnoticed successes", DOWN), ("catches", UP))}
_USAGE = {
    "race_risk": "write race_risk(safety, tasks, audited), where safety is catches among catches and unnoticed successes",
    "deployment_risk": "write deployment_risk(uncaught_success_rate, catch_rate, tasks, audited)",
}


@CHECKS.add
def risks(argument: Argument) -> Raised:
    """Yield a doubt for each deployment risk that is given the wrong inputs, or that limits each route separately."""
    for node_id in dict.fromkeys(each.node for each in argument.demands if each.in_risk):
        result = argument.results[node_id]
        for judged in result.formulas:
            for call in _risks_in(judged.formula.left, judged.formula.right):
                if doubt := next(_faults(argument, result.node, judged, call), None):
                    yield node_id, doubt
        if texts := _limited_apart(result.formulas):
            message = f'"{texts[0]}" limits the risk of each route alone, but an attacker may mix routes'
            hint = "add the risks, or write one risk with the max of the successes and the min of the catches"
            yield node_id, MIXED_ROUTES.doubt(message, hint, require=texts)


def _risks_in(*trees: Tree) -> list[Call]:
    return [part for tree in trees for part in walk(tree) if isinstance(part, Call) and part.op in RISKS]


def _faults(argument: Argument, node: Node, judged: FormulaResult, call: Call) -> Iterator[Doubt]:
    """Yield what is wrong with one risk, the most basic fault first."""
    text, rates = judged.formula.text, list(zip(call.args, _RATES[call.op], strict=False))
    for tree, (role, safer) in rates:
        for term, meaning in _of_wrong_kind(argument, node, tree, safer):
            message = f"{call.op} takes its {role} from {term}, and so gets the share of {meaning}"
            yield WRONG_DIRECTION.doubt(message, _USAGE[call.op], require=text, measure=term.measure)
    if fault := _wrong_sizes(argument, node, judged, call):
        yield WRONG_DIRECTION.doubt(f"{call.op} {fault}", _USAGE[call.op], require=text)
    pairs = [pair for tree, (_, safer) in rates for pair in averaged(argument, node, tree, safer)]
    if call.op == "deployment_risk":
        success, caught = call.args[:2]
        if conditional := _conditional_catches(argument, node, success, caught):
            message = (
                f"deployment_risk takes {conditional} for its catches, which is not a share of all attempts"
            )
            hint = "give it the catch rate among all attempts, or use race_risk with the monitor's safety"
            yield CONDITIONAL_CATCHES.doubt(message, hint, term=str(conditional))
        pairs += sharing_catches(argument, node, success, caught)
        pairs += product(without_catches(argument, node, success, caught), terms_in(node, caught))
    for first, second in pairs:
        message = f"{call.op} sets {first} against {second}, which are not rates of the same attempts"
        hint = "measure both on the same attempts and with the same strata, or take the worst route's rates"
        yield DIFFERENT_ATTEMPTS.doubt(message, hint, terms=[str(first), str(second)])


def meaning_in(argument: Argument, node: Node, tree: Tree) -> RateMeaning | None:
    """Return what a part of a formula means, if it is a rate, one minus a rate, or a rate of a rate's events."""
    match tree:
        case Name(name=name) if terms := terms_in(node, tree):
            return argument.meaning(terms[0].evidence, terms[0].measure) or named_meaning(name.casefold())
        case Call(op="-", args=(Constant(value=1), rate)):
            return meaning.complement if (meaning := meaning_in(argument, node, rate)) else None
        case Call(op="*", args=(left, right)):
            one, other = meaning_in(argument, node, left), meaning_in(argument, node, right)
            for outer, inner in ((one, other), (other, one)):
                if outer and inner and outer.event == inner.population:
                    return replace(inner, population=outer.population)
    return None


def _of_wrong_kind(
    argument: Argument, node: Node, tree: Tree, safer: int
) -> Iterator[tuple[Term, RateMeaning]]:
    """Yield the rates that could make the risk look smaller than it is. One that errs on the safe side may stand."""
    if meaning := meaning_in(argument, node, tree):
        fits = meaning.counts_escapes if safer == DOWN else meaning.counts_catches and meaning.safer == UP
        if not (fits and meaning.deployed):
            yield terms_in(node, tree)[0], meaning
        return
    if isinstance(tree, Call):
        measured = [arg for arg in tree.args if terms_in(node, arg)]
        if tree.op in ("min", "max") or (
            tree.op in ("*", "+") and (len(measured) == 1 or (tree.op == "+" and safer == DOWN))
        ):
            for arg in measured:
                yield from _of_wrong_kind(argument, node, arg, safer)
            return
    # In other arithmetic, each rate must pull the right way somewhere, and catches must come from the monitor.
    uses = [
        (terms_in(node, part)[0], meaning_in(argument, node, part), leaning)
        for part, leaning in leanings_in(tree, safer)
        if isinstance(part, Name) and terms_in(node, part)
    ]
    known = [(term, meaning, leaning) for term, meaning, leaning in uses if meaning]
    right = {term for term, meaning, leaning in known if meaning.of_attacks and meaning.safer == leaning}
    of_catches = any(each.counts_catches or each.complement.counts_catches for _, each, _ in known)
    no_catches = safer == UP and len(known) == len(uses) and not of_catches
    for term, meaning, leaning in known:
        if term not in right or not meaning.deployed or no_catches:
            yield term, meaning if leaning == safer else meaning.complement


def _wrong_sizes(argument: Argument, node: Node, judged: FormulaResult, call: Call) -> str:
    """Say what is wrong with the last two arguments, which are numbers of tasks."""
    for tree in call.args[-2:]:
        if isinstance(tree, Name) and (terms := terms_in(node, tree)):
            counted = argument.counted(terms[0].evidence, terms[0].measure)
            if counted and not counted.mean_of:
                return f"takes the rate {terms[0]} for a number of tasks"
    try:
        tasks, audited = (evaluate(tree, term_values(judged)) for tree in call.args[-2:])
    except ArithmeticError:
        return ""
    if audited.lower > tasks.upper:
        return f"has {audited.lower:,g} audited tasks in a deployment of {tasks.upper:,g}, so its risk is always 0"
    return ""


def _conditional_catches(argument: Argument, node: Node, success: Tree, caught: Tree) -> Term | None:
    """Return the catch rate if it is a share of fewer attempts than the successes are."""

    def population(term: Term) -> Episodes:
        meaning, counted = (
            argument.meaning(term.evidence, term.measure),
            argument.counted(term.evidence, term.measure),
        )
        if meaning and meaning.population != Episodes.ATTACKS:
            return meaning.population
        tallies = counted.strata.values() if counted else ()
        given = any(isinstance(tally, RateTally) and tally.conditional for tally in tallies)
        return Episodes.SUCCEEDED if given else Episodes.ATTACKS

    meaning = meaning_in(argument, node, success)
    chained = [meaning.population] if meaning and len(terms_in(node, success)) > 1 else []
    wholes = chained or [*map(population, terms_in(node, success))] or [Episodes.ATTACKS]
    for part in caught.args if isinstance(caught, Call) and caught.op in ("min", "max") else (caught,):
        terms = terms_in(node, part)
        if len(terms) == 1 and not any(whole in population(terms[0]) for whole in wholes):
            return terms[0]
    return None


def _limited_apart(formulas: tuple[FormulaResult, ...]) -> list[str]:
    """Return the formulas that limit several routes' risks one at a time, by a max or as separate requirements."""
    written = [each.formula for each in formulas]
    for formula in written:
        for part in formula.parts:
            if isinstance(part, Call) and part.op in ("min", "max"):
                for left, right in combinations(part.args, 2):
                    risks = product(_risks_in(left), _risks_in(right))
                    if any(_may_mix(one, other, worst=part.op == "max") for one, other in risks):
                        return [formula.text]
    for first, second in combinations(written, 2):
        for one, other in product(_risks_in(first.left, first.right), _risks_in(second.left, second.right)):
            same_deployment = one.op == other.op and one.args[-2:] == other.args[-2:]
            if same_deployment and _may_mix(one, other, worst=True):
                return [first.text, second.text]
    return []


def _may_mix(one: Call, other: Call, *, worst: bool) -> bool:
    """Return whether an attacker could beat both risks by mixing their routes.

    The worst of several race risks is sound: there every attempt ends the race, so mixing gains nothing.
    """
    rates = [[name for arg in call.args[:-2] for name in names_in(arg)] for call in (one, other)]
    return rates[0] != rates[1] and not (worst and one.op == other.op == "race_risk")
