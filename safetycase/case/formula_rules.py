"""Lint rules on the risk formulas of claims."""

from collections.abc import Iterator

from safetycase.base.diagnostics import Diagnostic
from safetycase.base.problems import suggest
from safetycase.case.measured import horizon_in_risk, is_measured, ranges_of, span_of_name, undefined
from safetycase.case.model import Case, Node, Term
from safetycase.case.schema import ClaimSpec
from safetycase.measures.expression import Constant
from safetycase.measures.requirement import Formula, compare, evaluate
from safetycase.measures.tally import DIFFERENCE, HORIZON


def _formulas(case: Case) -> Iterator[tuple[Node, int, Formula]]:
    for node in case.nodes.values():
        if isinstance(node.spec, ClaimSpec) and node.whole:
            yield from ((node, index, formula) for index, formula in enumerate(node.spec.require))


def _terms(case: Case) -> Iterator[tuple[Node, str, Term]]:
    for node in case.nodes.values():
        yield from ((node, name, term) for name, term in node.let.items() if isinstance(term, Term))


def names(case: Case) -> Iterator[Diagnostic]:
    for node, index, formula in _formulas(case):
        for name in formula.names:
            if name.casefold() not in node.let:
                hint = suggest(name, node.let, "the names") or 'bind it first: "let: {name: ID.MEASURE}"'
                yield Diagnostic(
                    node.place("require", index), "bad-formula", f'"let" does not bind "{name}"', hint
                )
    for node in case.nodes.values():
        if isinstance(node.spec, ClaimSpec) and node.let and node.whole:
            used = {name.casefold() for formula in node.spec.require for name in formula.names}
            for name in node.let.keys() - used:
                message, hint = f'"require" does not use "{name}"', "add it to the formula, or remove it"
                yield Diagnostic(node.place("let", name, of_key=True), "unused-name", message, hint)


def units(case: Case) -> Iterator[Diagnostic]:
    for node in case.nodes.values():
        if isinstance(node.spec, ClaimSpec) and node.whole and node.spec.per and not node.spec.require:
            message, hint = (
                '"per" is the unit of a formula, and this claim has none',
                'add "require", or remove it',
            )
            yield Diagnostic(node.place("per", of_key=True), "conflicting-keys", message, hint)


def terms(case: Case) -> Iterator[Diagnostic]:
    for node, name, term in _terms(case):
        ranges = ranges_of(case.nodes[term.evidence], case.system)
        if ranges is not None and (problem := undefined(term.measure, ranges)):
            yield Diagnostic(node.place("let", name), "unknown-measure", problem.message, problem.hint)


def horizons(case: Case) -> Iterator[Diagnostic]:
    for node, index, formula in _formulas(case):
        terms = {name: node.let[name.casefold()] for name in formula.names if name.casefold() in node.let}
        found = [name for name, term in terms.items() if span_of_name(case, term, DIFFERENCE) == HORIZON]
        if message := horizon_in_risk(formula, found):
            hint = 'a horizon is a level of difficulty and not a rate: require it apart, as in "reach <= 8"'
            yield Diagnostic(node.place("require", index), "bad-formula", message, hint)


def beneath(case: Case) -> Iterator[Diagnostic]:
    # One bit for each piece of evidence that a formula uses, so that one pass serves every claim.
    named = [*_terms(case)]
    named += ((node, name, term) for node in case.nodes.values() for name, term in node.horizon_rates.items())
    bits = {used: 1 << index for index, used in enumerate({term.evidence for _, _, term in named})}
    under: dict[str, int] = {}
    for node_id in case.order:
        under[node_id] = bits.get(node_id, 0)
        for below in case.nodes[node_id].supported_by:
            under[node_id] |= under[below]
    for node, name, term in named:
        if not under[node.id] & bits[term.evidence]:
            message = f'"{term.evidence}" is not beneath "{node.id}"'
            yield Diagnostic(
                node.place("let", name), "bad-formula", message, 'link it in with "supported_by"'
            )


def vacuous(case: Case) -> Iterator[Diagnostic]:
    for node, index, formula in _formulas(case):
        try:
            values = {
                name: span_of_name(case, node.let[name.casefold()], DIFFERENCE) for name in formula.names
            }
            outcome = compare(evaluate(formula.left, values), formula.op, evaluate(formula.right, values))
        except (KeyError, ArithmeticError):  # other rules, or the verdict, say what is wrong
            continue
        if outcome == "met" and is_measured(formula.left, node):
            limit = formula.right
            bare = float(limit.value) if isinstance(limit, Constant) and not limit.percent else 0
            code, hint = "cannot-fail", "tighten it"
            if bare > 1:
                code, hint = "impossible-limit", f"did you mean {bare:g}%?"
            yield Diagnostic(node.place("require", index), code, f'every result meets "{formula.text}"', hint)
