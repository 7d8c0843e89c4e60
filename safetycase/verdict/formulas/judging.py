"""A claim's risk formula, by interval arithmetic on bounds of its own."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from safetycase.case.evidence_schema import EvidenceSpec, is_census, planned_looks, window_days
from safetycase.case.measured import horizon_in_risk, is_measured, span_of_name
from safetycase.case.model import Case, Node, Term
from safetycase.case.numbers import Estimate
from safetycase.case.schema import ClaimSpec
from safetycase.evidence.observation import Measured
from safetycase.measures.expression import RISKS, Call, Constant, Tree
from safetycase.measures.requirement import Formula, compare, evaluate
from safetycase.measures.tally import DIFFERENCE, HORIZON
from safetycase.stats.interval import Interval
from safetycase.verdict.assessment import (
    Bound,
    EvidenceResult,
    FormulaMethod,
    FormulaResult,
    NodeResult,
    TermResult,
)
from safetycase.verdict.bounds import measure
from safetycase.verdict.formulas.deployment import deployment_in
from safetycase.verdict.formulas.history import FormulaCount, in_order, measured_at, recorded_figure
from safetycase.verdict.formulas.joint import Joiner, Rate
from safetycase.verdict.formulas.shares import Shape
from safetycase.verdict.history import halved


class Seen(NamedTuple):
    measured: Measured
    tries: int = 0  # how often its α is halved


class FormulaProgress(NamedTuple):
    """Where a formula's history has got to."""

    seen: Mapping[str, Seen]  # for each evidence node whose numbers can be used
    joined: bool = False  # whether some of its terms have been bounded as one


def judge_formula(
    case: Case, node: Node, formula: Formula, alpha: float, results: Mapping[str, NodeResult]
) -> FormulaResult:
    """Judge one of a claim's formulas. It is met only if all of the evidence that it uses holds."""
    judging = Judging(case, node, formula, alpha, results)
    result, _ = judging.replayed()
    if result.outcome == "met" and not all(results[node_id].holds for node_id in judging.evidence):
        return replace(result, outcome="inconclusive")
    for name, horizon in judging.horizons.items():
        if result.outcome == "met" and not (horizon and math.isfinite(horizon.upper)):
            why = f"{name} is the success rate beyond {node.horizon_rates[name.casefold()]}, which has no upper bound"
            return replace(result, outcome="inconclusive", lower=None, upper=None, undefined=why)
    return result


@dataclass(frozen=True)
class Judging:
    case: Case
    node: Node
    formula: Formula
    alpha: float
    results: Mapping[str, NodeResult]

    @cached_property
    def terms(self) -> dict[str, Term]:
        """Return the formula's names that stand for measures, each with its measure."""
        bindings = ((name, self.node.let[name.casefold()]) for name in self.formula.names)
        return {name: term for name, term in bindings if isinstance(term, Term)}

    @cached_property
    def evidence(self) -> dict[str, EvidenceResult]:
        """Return the result of each evidence node that the formula uses, by its id."""
        used = (term.evidence for term in self.terms.values())
        return {node_id: found for node_id in used if (found := self.results[node_id].evidence)}

    @cached_property
    def horizons(self) -> dict[str, Bound | None]:
        """Return the horizon for each name that stands for a horizon's `at`, or None if its evidence cannot be used."""
        found: dict[str, Bound | None] = {}
        for name in self.formula.names:
            if term := self.node.horizon_rates.get(name.casefold()):
                evidence = self.results[term.evidence].evidence
                found[name] = evidence.measures.get(term.measure) if evidence and evidence.usable else None
        return found

    @cached_property
    def blank(self) -> dict[str, TermResult]:
        """Return what is known of each name before any evidence is used."""
        found = {}
        for name in self.formula.names:
            match value := self.node.let[name.casefold()]:
                case Term():
                    span = self._span(value)
                    found[name] = TermResult(
                        name, value, float(span.lower), math.inf if span == HORIZON else float(span.upper)
                    )
                case Estimate():
                    found[name] = TermResult(name, None, value.span.lower, value.span.upper, estimate=value)
                case _:
                    # An experiment's file may have changed since the case was loaded.
                    if (horizon := self.horizons.get(name)) and horizon.at is not None:
                        value = horizon.at
                    found[name] = TermResult(name, None, value, value)
        return found

    @cached_property
    def shape(self) -> Shape:
        """Return the formula's shape, which decides how it shares α among its terms."""
        sampled = frozenset(name for name, term in self.terms.items() if self._spends_alpha(term))
        return Shape(self.formula, _values(self.blank), sampled)

    def _spends_alpha(self, term: Term) -> bool:
        """A census needs no α, unless a judge labelled it: the checks are then a sample."""
        counted = self.evidence[term.evidence].observation.measured.measures.get(term.measure)
        return not is_census(self._spec(term)) or bool(counted and counted.judged)

    def shares(self, alpha: float) -> dict[str, float]:
        """Return the α that each term gets when the question is whether the formula is met."""
        return self._even_shares(alpha) | (self.shape.shares(alpha) if self._may_tighten else {})

    def _alpha_to_share(self, *, retried: bool, joined: bool) -> float:
        """Return the α that the terms share, before each term's own retries halve it.

        A first try that was bounded as one took all of α. Later ones may be split or not, so each way gets a
        quarter to halve from: together they then cost α more, as any other retries do.
        """
        return self.alpha / 4 if retried and joined else self.alpha

    def _even_shares(self, alpha: float) -> dict[str, float]:
        return dict.fromkeys(self.terms, self.shape.even_share(alpha))

    @cached_property
    def _may_tighten(self) -> bool:
        return self.shape.one_sided()

    def _spec(self, term: Term) -> EvidenceSpec:
        spec = self.case.nodes[term.evidence].spec
        assert isinstance(spec, EvidenceSpec)
        return spec

    def _span(self, term: Term) -> Interval:
        if counted := self.evidence[term.evidence].observation.measured.measures.get(term.measure):
            return counted.span
        # An experiment that was never read may define a difference under any name.
        return span_of_name(self.case, term, DIFFERENCE)

    def replayed(self) -> tuple[FormulaResult, FormulaProgress]:
        """Judge the formula at the α that its history leaves it.

        Evidence can pass its own requirement at every look while someone measures it again until the formula is met.
        So the formula keeps its own count: each look since the formula was last met halves the α of its terms.
        """
        usable = {node_id: found for node_id, found in self.evidence.items() if found.usable}
        final = {node_id: Seen(found.observation.measured) for node_id, found in usable.items()}
        if all(len(found.looks) <= 1 for found in usable.values()):
            return (result := self.evaluated(FormulaProgress(final))), FormulaProgress(
                final, bool(result.joints)
            )
        progress = self._through_looks(usable, final, FormulaCount())
        return self.evaluated(progress), progress

    def next_shares(self, node_id: str, without: str = "") -> dict[str, float]:
        """Return the α that each term on this node would get from one more look. `without` is a run that is going on."""
        count = FormulaCount()
        joined = self._through_looks(self.evidence, {}, count).joined
        tries = sum(look.data != without for look in count.unpaid(node_id))
        shares = self.shares(self._alpha_to_share(retried=tries > 0, joined=joined))
        return {
            name: halved(shares[name], tries) for name, term in self.terms.items() if term.evidence == node_id
        }

    def _through_looks(
        self, nodes: Mapping[str, EvidenceResult], final: dict[str, Seen], count: FormulaCount
    ) -> FormulaProgress:
        """Add these nodes' looks to `count`, oldest first, and return what the formula now stands on."""
        seen = {node_id: each for node_id, each in final.items() if len(nodes[node_id].looks) <= 1}
        joined = False
        for looks in in_order(nodes):
            for node_id, each in looks:
                tries = count.add(node_id, each.look)
                if measured := measured_at(each, nodes[node_id]):
                    seen[node_id] = Seen(measured, tries)
                else:
                    seen.pop(node_id, None)
                if each.deciding:
                    final[node_id] = Seen(nodes[node_id].observation.measured, tries)
            recorded = [recorded_figure(each.look, self.node, self.formula) for _, each in looks]
            met = any(figure.met for figure in recorded)
            if count.of_one_system and seen.keys() >= {node_id for node_id, _ in looks}:
                result = self.evaluated(FormulaProgress(seen, joined))
                # A contradiction stands until its run is withdrawn.
                if result.outcome == "contradicted" and count.of_today:
                    return FormulaProgress(seen, joined)
                met, joined = met or result.outcome == "met", joined or bool(result.joints)
            joined |= any(figure.joined for figure in recorded)
            if met:
                count.clear()
        return FormulaProgress(final, joined)

    def evaluated(self, standing: FormulaProgress) -> FormulaResult:
        """Evaluate the formula on its terms' bounds, at the α that the earlier looks leave for each.

        Each term first gets an even share of α. Unless that rules the formula out, a tighter method is then tried
        on the end that has to meet the limit.
        """
        retried = any(each.tries for each in standing.seen.values())
        alpha = self._alpha_to_share(retried=retried, joined=standing.joined)
        shape, even = self.shape, self._even_shares(alpha)
        split = self._compared(self._bounded(even, standing), self.formula.left, self.formula.right, {})
        if not self._may_tighten or split.lower is None:
            return split
        # Only a pass can be tightened so: the far end keeps its even shares.
        if split.outcome == "contradicted":
            return split
        shares = self.shares(alpha)
        terms = self._bounded(shares, standing)
        rates = self._rates(terms, standing) if standing.joined or not retried else {}
        joiner = Joiner(shape, rates, _values(terms), self._vouched())
        left, right = (joiner.rewritten(*half) for half in shape.halves)
        tight = self._compared(terms, left, right, joiner.values)
        method: FormulaMethod = "split"
        if joiner.joints:
            method = joiner.joints[0].method
        elif any(shares[name] > even[name] * (1 + 1e-9) for name in even):
            method = "unsplit"
        return replace(
            tight,
            outcome="met" if tight.outcome == "met" else "inconclusive",
            lower=split.lower if self.formula.at_most else tight.lower,
            upper=tight.upper if self.formula.at_most else split.upper,
            method=method,
            joints=tuple(joiner.joints),
            apart=tuple(joiner.apart),
        )

    def _vouched(self) -> str:
        """Where a claim compounds rates, that is what its assumption is about, and it says nothing of a sum."""
        if not (isinstance(spec := self.node.spec, ClaimSpec) and spec.independent):
            return ""
        for call in (part for each in spec.require for part in each.parts if isinstance(part, Call)):
            measured = [is_measured(arg, self.node) for arg in call.args]
            if (call.op == "*" and all(measured)) or (call.op in ("^", *RISKS) and any(measured)):
                return "*"
        return "+"

    def _bounded(self, shares: Mapping[str, float], standing: FormulaProgress) -> dict[str, TermResult]:
        """A term that is missing or invalid keeps its whole range: it is never taken as 0."""
        terms, sides = dict(self.blank), self.shape.sides()
        for name, term in self.terms.items():
            seen = standing.seen.get(term.evidence)
            if seen and (counted := seen.measured.measures.get(term.measure)):
                alpha = halved(shares[name] / (planned_looks(self._spec(term)) or 1), seen.tries)
                found = measure(counted, alpha, sides[name] > 0 if sides[name] else None)
                terms[name] = replace(terms[name], lower=found.lower, upper=found.upper, bound=found)
        return terms

    def _rates(self, terms: Mapping[str, TermResult], standing: FormulaProgress) -> dict[str, Rate]:
        """The terms that may be bounded as one. Live evidence is not: each look would pair it anew."""
        rates = {}
        for name, term in self.terms.items():
            if (bound := terms[name].bound) and not window_days(self._spec(term)):
                measured, tries = standing.seen[term.evidence]
                rates[name] = Rate(term, measured.measures[term.measure], bound.alpha, tries)
        return rates

    def _compared(
        self, terms: Mapping[str, TermResult], left: Tree, right: Tree, joint: Mapping[str, Interval]
    ) -> FormulaResult:
        formula, values = self.formula, {**_values(terms), **joint}
        horizons = {name for name, term in self.terms.items() if self._span(term) == HORIZON}
        in_percent = not horizons and any(
            isinstance(part, Constant) and part.percent for part in formula.parts
        )
        per = self.node.spec.per if isinstance(self.node.spec, ClaimSpec) else None
        result = FormulaResult(
            formula, "inconclusive", (*terms.values(),), None, None, None, in_percent, per=per
        )
        if refusal := horizon_in_risk(formula, horizons):
            return replace(result, undefined=refusal)
        try:
            figure, limits = evaluate(left, values), evaluate(right, values)
        except ArithmeticError as error:
            return replace(result, undefined=str(error))
        outcome = compare(figure, formula.op, limits)
        bounds = [terms[name].bound for name in self.terms]
        # With nothing measured for a term, nothing is shown.
        if outcome == "met" and not all(bound and bound.informative for bound in bounds):
            outcome = "inconclusive"
        limit = limits.lower if formula.at_most else limits.upper
        of_means = bool(horizons) or any(bound and bound.span for bound in bounds)
        return replace(
            result,
            outcome=outcome,
            lower=_unbounded(figure.lower) if horizons else figure.lower,
            upper=_unbounded(figure.upper) if horizons else figure.upper,
            limit=_unbounded(limit) if horizons else limit,
            share=in_percent or (abs(limit) < 1 and not of_means),
            deployment=deployment_in((left, right), values, terms),
        )


def _unbounded(value: float) -> float:
    """Return a figure as it would be if the top of a horizon's range were infinite, which it stands for."""
    huge = math.sqrt(HORIZON.upper)
    if abs(value) > huge:
        return math.copysign(math.inf, value)
    return value if abs(value) > 1 / huge else 0.0


def _values(terms: Mapping[str, TermResult]) -> dict[str, Interval]:
    return {name: term.interval for name, term in terms.items()}
