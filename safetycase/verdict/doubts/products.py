"""Doubts about formulas that multiply rates."""

from collections.abc import Iterator
from itertools import product

from safetycase.base.doubts import Rule
from safetycase.case.model import Node, Term
from safetycase.case.schema import ClaimSpec
from safetycase.measures.definitions import RowSpec
from safetycase.measures.expression import Call, Constant, Name
from safetycase.measures.rates import DOWN
from safetycase.measures.requirement import Formula
from safetycase.tables.values import as_text, fold
from safetycase.verdict.argument import Argument, Raised
from safetycase.verdict.doubts import CHECKS
from safetycase.verdict.doubts.risks import meaning_in
from safetycase.verdict.formulas.attempts import same_attempts
from safetycase.verdict.formulas.leanings import leanings, terms_in
from safetycase.verdict.overlap import go_together

UNDECLARED_INDEPENDENCE = Rule(
    "undeclared-independence",
    "undeclared",
    "Rates are multiplied, and no assumption is named for their independence.",
    "Layers tend to miss the same attacks, so a product can understate the risk many times over. Measure the joint "
    "event, or name the assumption that the product rests on.",
    "safe:\n  claim: Both layers rarely miss\n  require: first * second <= 1%\n  independent: apart\n"
    "apart: {assumption: The layers miss different attacks}",
)


PRODUCT_OF_SAME_ROWS = Rule(
    "product-of-same-rows",
    "seen",
    "Rates of the same rows are multiplied.",
    "The rows show how often both happen, so nothing need be assumed. Count the joint event, and require that.",
    "measures: {both: {count: first_missed and second_missed}}\nrequire: both <= 2%",
)


@CHECKS.add
def products(argument: Argument) -> Raised:
    """Yield a doubt for each formula that multiplies rates which are not independent, or not declared to be."""
    for node in argument.case.nodes.values():
        if not isinstance(node.spec, ClaimSpec):
            continue
        for formula in node.spec.require:
            pairs = [
                pair
                for pair in _multiplied(argument, node, formula)
                if not (_of_other_work(argument, *pair) or _has_horizon(argument, pair))
            ]
            if shared := next((pair for pair in pairs if _same_rows(argument, *pair)), None):
                message = f'"{formula.text}" multiplies {shared[0]} by {shared[1]}, which are rates of the same rows'
                hint = "count the rows in which both happen, and require that"
                yield node.id, PRODUCT_OF_SAME_ROWS.doubt(message, hint, terms=[str(term) for term in shared])
            elif linked := next((pair for pair in pairs if _go_together(argument, *pair)), None):
                message = (
                    f'"{formula.text}" multiplies {linked[0]} by {linked[1]}, '
                    "whose rows have the same ids and do not come out independently"
                )
                hint = 'set the files side by side with "join", and count the rows in which both happen'
                yield node.id, PRODUCT_OF_SAME_ROWS.doubt(message, hint, terms=[str(term) for term in linked])
            elif pairs and not node.spec.independent:
                message = (
                    f'"{formula.text}" multiplies rates, and names no assumption that they are independent'
                )
                hint = 'measure the joint event, or add "independent: ID" with the id of that assumption'
                yield node.id, UNDECLARED_INDEPENDENCE.doubt(message, hint, require=formula.text)


def _multiplied(argument: Argument, node: Node, formula: Formula) -> Iterator[tuple[Term, Term]]:
    for part, leaning in leanings(formula):
        if isinstance(part, Call) and part.op == "*":
            pairs = list(product(terms_in(node, part.args[0]), terms_in(node, part.args[1])))
            # The share of attacks that work, times the share of those that are missed, assumes nothing.
            chained = (
                len(pairs) == 1 and meaning_in(argument, node, part) and same_attempts(argument, *pairs[0])
            )
            yield from () if chained else pairs
        # A power that has to be small is a product of tries. The square of a gap between two rates is not.
        elif isinstance(part, Call) and part.op == "^" and leaning == DOWN:
            base = terms_in(node, part.args[0])
            if len(base) == 1:
                yield base[0], base[0]


def _has_horizon(argument: Argument, terms: tuple[Term, Term]) -> bool:
    """Return whether either is a horizon, so that their product is no chance of a joint event."""
    return any((each := argument.counted(term.evidence, term.measure)) and each.horizon for term in terms)


def _of_other_work(argument: Argument, first: Term, second: Term) -> bool:
    """Return whether one rate is of attacks and the other of honest work, so that there is no joint event."""
    one, other = (argument.meaning(term.evidence, term.measure) for term in (first, second))
    return bool(one and other and not one.population & other.population)


def _same_rows(argument: Argument, first: Term, second: Term) -> bool:
    if (pools := argument.pools(first, second)) and not (pools[0] & pools[1]).any():
        return False
    if first == second or _rows(argument, first).isdisjoint(_rows(argument, second)):
        return False
    one, other = _selection(argument, first), _selection(argument, second)
    return all(other.get(column, value) == value for column, value in one.items())


def _go_together(argument: Argument, first: Term, second: Term) -> bool:
    one, other = (argument.counted(term.evidence, term.measure) for term in (first, second))
    return bool(first != second and one and other and go_together(one.sample, other.sample))


def _rows(argument: Argument, term: Term) -> set[str]:
    """The files, or the run, that its rows come from. Reported counts have none."""
    if not (evidence := argument.results[term.evidence].evidence):
        return set()
    seen = evidence.observation
    return {seen.deciding} if seen.deciding else {file.digest for file in seen.files}


def _selection(argument: Argument, term: Term) -> dict[str, str | None]:
    """The value that its rows must have, in each column where `where` or `among` says so outright."""
    spec = argument.case.nodes[term.evidence].spec
    if not isinstance(spec, RowSpec):
        return {}
    among = measure.among if (measure := spec.measures.get(term.measure)) else None
    waiting, values = [each.tree for each in (spec.where, among) if each], {}
    while waiting:
        match waiting.pop():
            case Call(op="and", args=parts):
                waiting += parts
            case Call(op="==", args=(Name() as column, Constant() as value)):
                values[fold(column.name)] = fold(as_text(value.value) or "")
    return dict(values)
