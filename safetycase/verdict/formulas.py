"""A claim's risk formula, by interval arithmetic on bounds of its own."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from safetycase.case.measured import DIFFERENCE, RATE
from safetycase.case.model import Node, Term
from safetycase.evidence.observation import Measured
from safetycase.measures.expression import Call, Constant, Tree, names_in
from safetycase.measures.requirement import Formula, compare, evaluate
from safetycase.stats.interval import Interval
from safetycase.verdict.assessment import EvidenceResult, FormulaResult, NodeResult, TermResult
from safetycase.verdict.bounding import measure
from safetycase.verdict.history import halved

# For each evidence node whose numbers can be used: those numbers, and how often its α is halved.
State = Mapping[str, tuple[Measured, int]]


def judge_formula(
    node: Node, formula: Formula, alpha: float, results: Mapping[str, NodeResult]
) -> FormulaResult:
    bound = [node.let[name.casefold()] for name in formula.names]
    terms = [term for term in bound if isinstance(term, Term)]
    evidence = {term.evidence: found for term in terms if (found := results[term.evidence].evidence)}
    share = alpha / max(len(terms), 1) / (1 if _one_sided(node, formula, evidence) else 2)
    usable = {node_id: found for node_id, found in evidence.items() if found.usable}
    result = _replayed(node, formula, share, evidence, usable)
    if result.outcome == "met" and not all(results[node_id].holds for node_id in evidence):
        return replace(result, outcome="inconclusive")
    return result


def _replayed(
    node: Node,
    formula: Formula,
    share: float,
    evidence: Mapping[str, EvidenceResult],
    usable: Mapping[str, EvidenceResult],
) -> FormulaResult:
    """Evidence can pass its own requirement on every run while someone re-runs it until the formula is met.

    So the formula keeps its own count: each run since the formula was last met halves the α of its terms.
    """
    state = {node_id: (found.observation.measured, 0) for node_id, found in usable.items() if not found.runs}
    runs = [(node_id, each) for node_id, found in usable.items() for each in found.runs if each.run.counts]
    tries: Counter[str] = Counter()
    result = _evaluated(node, formula, share, evidence, state)
    for node_id, each in sorted(runs, key=lambda pair: pair[1].run.started):
        before = tries[node_id]
        tries[node_id] += 1
        if each.run.measured and each.run.withdrawn is None and each.outcome not in ("invalid", "unfinished"):
            state[node_id] = (each.run.measured, before)
            result = _evaluated(node, formula, share, evidence, state)
            if result.outcome == "contradicted":  # it stands until that run is withdrawn
                break
            if result.outcome == "met":
                tries.clear()
    return result


def _range(term: Term, evidence: Mapping[str, EvidenceResult]) -> Interval:
    """All that a measure could be. A term that is missing or invalid is this, never 0."""
    counted = evidence[term.evidence].observation.measured.measures.get(term.measure)
    return DIFFERENCE if counted and counted.paired else RATE


def _evaluated(
    node: Node, formula: Formula, share: float, evidence: Mapping[str, EvidenceResult], state: State
) -> FormulaResult:
    terms = {}
    for name in dict.fromkeys(formula.names):
        term = node.let[name.casefold()]
        if not isinstance(term, Term):
            terms[name] = TermResult(name, None, term, term)
        elif term.evidence in state and term.measure in state[term.evidence][0].measures:
            measured, tries = state[term.evidence]
            found = measure(measured.measures[term.measure], halved(share, tries))
            terms[name] = TermResult(name, term, found.lower, found.upper, found)
        else:
            terms[name] = TermResult(name, term, _range(term, evidence).lower, 1.0)
    values = {name: Interval(term.lower, term.upper) for name, term in terms.items()}
    in_percent = any(isinstance(part, Constant) and part.percent for part in formula.parts)
    try:
        left, right = evaluate(formula.left, values), evaluate(formula.right, values)
    except ArithmeticError as error:
        return FormulaResult(
            formula, "inconclusive", (*terms.values(),), None, None, None, in_percent, str(error)
        )
    outcome = compare(left, formula.op, right)
    # With nothing measured for a term, nothing is shown; and a missing difference may lie below 0.
    blind = [term for term in terms.values() if term.source and not (term.bound and term.bound.total)]
    limit = right.lower if formula.at_most else right.upper
    return FormulaResult(
        formula,
        "inconclusive" if blind and outcome == "met" else outcome,
        (*terms.values(),),
        left.lower,
        left.upper,
        limit,
        share=in_percent or abs(limit) < 1,
    )


def _one_sided(node: Node, formula: Formula, evidence: Mapping[str, EvidenceResult]) -> bool:
    """Whether the formula moves one way with each occurrence, so that only one of its two bounds can mislead."""
    values, measured = {}, set()
    for name in formula.names:
        term = node.let[name.casefold()]
        values[name] = _range(term, evidence) if isinstance(term, Term) else Interval(term, term)
        measured |= {name} if isinstance(term, Term) else set()

    def varies(tree: Tree) -> bool:
        return not measured.isdisjoint(names_in(tree))

    for part in formula.parts:
        if not isinstance(part, Call) or part.op not in ("*", "/", "^") or not varies(part):
            continue
        try:
            first, second = (evaluate(arg, values) for arg in part.args)
        except ArithmeticError:
            # A ratio of rates is undefined at 0, but has a sign wherever it is defined.
            if any(span.lower < 0 for span in values.values()) or _subtracts(part):
                return False
            continue
        both = all(map(varies, part.args))
        if part.op == "^" and (first.straddles(0) or (varies(part.args[1]) and first.straddles(1))):
            return False
        if both and (first.straddles(0) or second.straddles(0)):
            return False
    return True


def _subtracts(tree: Tree) -> bool:
    return isinstance(tree, Call) and (tree.op in ("-", "neg", "^") or any(map(_subtracts, tree.args)))
