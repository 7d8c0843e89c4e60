"""Finds the rates in a deployment risk that are not of the same attempts."""

from collections.abc import Iterator
from itertools import combinations, product

from safetycase.case.model import Node, Term
from safetycase.measures.expression import Call, Constant, Tree, walk
from safetycase.measures.rates import UP, Episodes
from safetycase.measures.tally import Counted, RateTally
from safetycase.tables.values import fold
from safetycase.verdict.argument import Argument
from safetycase.verdict.formulas.leanings import leanings_in, terms_in


def same_attempts(argument: Argument, first: Term, second: Term) -> bool:
    """Return whether two rates were counted on the same attempts, with the second split as finely as the first."""
    one, other = (argument.counted(term.evidence, term.measure) for term in (first, second))
    if not (one and other):  # evidence that is missing already blocks the claim
        return True
    if pools := argument.pools(first, second):
        return bool((pools[0] == pools[1]).all()) and {*map(fold, one.by)} <= {*map(fold, other.by)}
    if first.evidence != second.evidence:
        return False
    # Reported counts show it only by their totals, which must agree if they are of one population.
    meanings = (argument.meaning(term.evidence, term.measure) for term in (first, second))
    populations = {each.population if each else Episodes.ATTACKS for each in meanings}
    return len(populations) > 1 or _total(one) == _total(other)


def _total(counted: Counted) -> int:
    tallies = (tally for tally in counted.strata.values() if isinstance(tally, RateTally))
    return sum(unit.total * number for tally in tallies for unit, number in tally.units.items())


def without_catches(argument: Argument, node: Node, success: Tree, caught: Tree) -> list[Term]:
    """Return the success rates whose own attempts the catches are not taken from."""
    if isinstance(success, Call):
        parts = [without_catches(argument, node, arg, caught) for arg in success.args if terms_in(node, arg)]
        # A product is one route through several layers, and the catches of any layer are catches of it.
        return [] if success.op == "*" and not all(parts) else [term for part in parts for term in part]
    return [term for term in terms_in(node, success) if not _has_catches_of(argument, node, caught, term)]


def _are_two_routes(argument: Argument, first: Term, second: Term) -> bool:
    """Return whether two reported counts are the same rate twice, and so must be of different attempts."""
    if first == second or any(
        not (counted := argument.counted(term.evidence, term.measure)) or counted.sample
        for term in (first, second)
    ):
        return False
    one, other = (argument.meaning(term.evidence, term.measure) for term in (first, second))
    return not (one and other) or (one.population, one.event) == (other.population, other.event)


def sharing_catches(argument: Argument, node: Node, success: Tree, caught: Tree) -> list[tuple[Term, Term]]:
    """Return a route with the catch rate that it shares, if counts give more routes than catch rates.

    Equal totals do not show that two counts of successes are of the same attempts.
    """
    catches = terms_in(node, caught)
    if not (catches and isinstance(success, Call) and success.op in ("+", "max")) or Constant(0.0) in walk(
        caught
    ):
        return []
    routes = list(
        dict.fromkeys(terms[0] for part in _alternatives(success) if (terms := terms_in(node, part)))
    )
    reported = [
        each
        for each in routes
        if (found := argument.counted(each.evidence, each.measure)) and not found.sample
    ]
    uncovered = reported if len(reported) > len(set(catches)) else []
    return [(each, catches[0]) for each in uncovered]


def _alternatives(tree: Tree) -> list[Tree]:
    if isinstance(tree, Call) and tree.op in ("+", "max"):
        return [part for arg in tree.args for part in _alternatives(arg)]
    return [tree]


def _has_catches_of(argument: Argument, node: Node, caught: Tree, success: Term) -> bool:
    if isinstance(caught, Call):
        parts = [arg for arg in caught.args if terms_in(node, arg) or arg == Constant(0.0)]
        found = [_has_catches_of(argument, node, arg, success) for arg in parts]
        return any(found) or not found if caught.op in ("min", "*") else all(found)
    return all(same_attempts(argument, success, term) for term in terms_in(node, caught))


def averaged(argument: Argument, node: Node, tree: Tree, safer: int) -> Iterator[tuple[Term, Term]]:
    """Yield rates of different attempts that are combined so that a good route makes up for a bad one."""
    weighted = any(isinstance(part, Constant) and part.value not in (0, 1) for part in walk(tree))
    for part, leaning in leanings_in(tree, safer):
        if not isinstance(part, Call):
            continue
        best = part.op == ("max" if leaning == UP else "min")
        mixes = best or (part.op == "+" and weighted)
        if mixes or part.op == "/" or (part.op == "+" and leaning == UP):
            for left, right in combinations(part.args, 2):
                for pair in product(terms_in(node, left), terms_in(node, right)):
                    if not same_attempts(argument, *pair) or (mixes and _are_two_routes(argument, *pair)):
                        yield pair
