"""Which way each part of a formula must go for the formula to be met."""

from collections.abc import Iterator

from safetycase.case.model import Node, Term
from safetycase.measures.expression import Call, Name, Tree, names_in
from safetycase.measures.rates import DOWN as DOWN
from safetycase.measures.rates import EITHER
from safetycase.measures.rates import UP as UP
from safetycase.measures.requirement import Formula

# How the result moves with each argument, where all are rates or positive numbers.
_SLOPES = {
    "-": (UP, DOWN),
    "/": (UP, DOWN),
    "neg": (DOWN,),
    "^": (UP,),
    "race_risk": (DOWN,),
    "deployment_risk": (UP, DOWN),
}


def leanings(formula: Formula) -> Iterator[tuple[Tree, int]]:
    """Yield each part of a formula with `UP` if a higher value helps to meet it, or `DOWN` if a lower one does."""
    helps = DOWN if formula.at_most else UP
    yield from leanings_in(formula.left, helps)
    yield from leanings_in(formula.right, -helps)


def leanings_in(tree: Tree, helps: int) -> Iterator[tuple[Tree, int]]:
    """Yield each part of a tree with the way in which it must move for the whole to move as `helps` says."""
    waiting = [(tree, helps)]
    while waiting:
        part, leaning = waiting.pop()
        yield part, leaning
        if isinstance(part, Call):
            slopes = (
                (UP,) * len(part.args) if part.op in ("+", "*", "min", "max") else _SLOPES.get(part.op, ())
            )
            slopes += (EITHER,) * (len(part.args) - len(slopes))
            waiting += [(arg, leaning * slope) for arg, slope in zip(part.args, slopes, strict=True)]


def term_leanings(node: Node, formula: Formula) -> Iterator[tuple[Term, int]]:
    """Yield each measure in a formula, with the direction in which it helps to meet the formula."""
    for part, leaning in leanings(formula):
        if isinstance(part, Name):
            yield from ((term, leaning) for term in terms_in(node, part))


def terms_in(node: Node, tree: Tree) -> list[Term]:
    """Return the measures that an expression uses."""
    return [term for name in names_in(tree) if isinstance(term := node.let[name.casefold()], Term)]
