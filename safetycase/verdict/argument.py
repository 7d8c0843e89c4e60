"""A judged argument, with the questions that rules ask of its shape."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from safetycase.base.doubts import Doubt
from safetycase.base.graph import reachable
from safetycase.case.evidence_schema import EvidenceSpec, requirements_of
from safetycase.case.implied import implied_limit
from safetycase.case.model import Case, Term
from safetycase.evidence.observation import Observation
from safetycase.measures.expression import RISKS, Call, Name, walk
from safetycase.measures.g_mean import ALARMS, CATCHES, factor_limits, is_g_mean
from safetycase.measures.rates import DOWN, UP, RateMeaning, named_meaning
from safetycase.measures.requirement import Requirement
from safetycase.measures.tally import Counted
from safetycase.stats.interval import Interval
from safetycase.verdict.assessment import EvidenceResult, FormulaResult, NodeResult
from safetycase.verdict.budget import options
from safetycase.verdict.formulas.leanings import leanings
from safetycase.verdict.overlap import in_one_table

_named_meaning = lru_cache(maxsize=4096)(named_meaning)  # several rules ask it of every measure

Raised = Iterable[tuple[str, Doubt]]  # each with the id of its node


class Demand(NamedTuple):
    """One use that the argument makes of a measure."""

    node: str  # where it is written: the evidence, or a claim with a formula
    text: str
    evidence: str
    measure: str
    leaning: int  # `UP` if a higher value helps
    requirement: Requirement | None = None  # None in a formula
    control: bool = False
    formula: FormulaResult | None = None
    name: str = ""  # what the formula calls the measure
    in_risk: bool = False  # it is inside `race_risk` or `deployment_risk`


@dataclass(frozen=True)
class Argument:
    case: Case
    results: Mapping[str, NodeResult]
    observations: Mapping[str, Observation]  # of evidence, and of other nodes that a lock has a record of

    def reached(self, onward: Callable[[str], Iterable[str]]) -> dict[str, NodeResult]:
        """Return the nodes that `onward` leads to from the top claims, in the order written."""
        seen = set(reachable(self.case.tops, onward))
        return {node_id: self.results[node_id] for node_id in self.case.nodes if node_id in seen}

    @cached_property
    def relied_on(self) -> dict[str, NodeResult]:
        """Return the nodes that the verdict relies on. That leaves out options that do not hold and are not needed."""

        def onward(node_id: str) -> list[str]:
            result = self.results[node_id]
            spare = {each for each in options(self.case, result.node) if not self.results[each].holds}
            below = [each for each in self.case.below(node_id) if not (result.holds and each in spare)]
            # A formula may take a number from inside an option that does not hold.
            terms = (term for formula in result.formulas for term in formula.terms)
            return [*below, *(term.source.evidence for term in terms if term.source)]

        return self.reached(onward)

    @cached_property
    def grounds(self) -> set[str]:
        """Return the nodes that serve only to show that a defeater is real. They speak against the case."""
        case = self.case
        cited = [
            each for node in case.nodes.values() if node.kind == "defeater" for each in node.supported_by
        ]

        def in_favour(node_id: str) -> list[str]:
            node = case.nodes[node_id]
            return list(node.rebutted_by if node.kind == "defeater" else case.below(node_id))

        return case.reach(*cited) - set(reachable(case.tops, in_favour)) if cited else set()

    def evidence(self) -> Iterator[tuple[str, EvidenceResult]]:
        """Yield the id and the result of each evidence node."""
        return ((node_id, each.evidence) for node_id, each in self.results.items() if each.evidence)

    @cached_property
    def demands(self) -> list[Demand]:
        """Return what the argument requires of each measure, in requirements and in formulas.

        A defeater's grounds are left out, because they are meant to show a weakness.
        """
        used = self.case.used - self.grounds
        own = (
            each for node_id, result in self.results.items() if node_id in used for each in _demands(result)
        )
        return [each for demand in own for each in (demand, *self._on_factors(demand))]

    def _on_factors(self, demand: Demand) -> Iterator[Demand]:
        """Yield what a demand on g-mean² asks of its two rates, so that the doubts about those apply to it."""
        if not is_g_mean(self.counted(demand.evidence, demand.measure)):
            return
        limit, alarms = self.limit(demand), self.results[demand.evidence].measures.get(ALARMS)
        limits = (
            factor_limits(limit, alarms.lower) if limit and alarms and not limit.at_most else (None, None)
        )
        for name, way, required in zip((CATCHES, ALARMS), (UP, DOWN), limits, strict=True):
            yield demand._replace(
                measure=name, leaning=way * demand.leaning, requirement=required, formula=None
            )

    def counted(self, node_id: str, measure: str) -> Counted | None:
        """Return the tallies of an evidence node's measure, or None if it has no such measure."""
        evidence = self.results[node_id].evidence
        return evidence.observation.measured.measures.get(measure) if evidence else None

    def meaning(self, node_id: str, measure: str) -> RateMeaning | None:
        """Return what a rate means. Reported counts and intervals have no definition, so their names decide."""
        counted = self.counted(node_id, measure)
        return counted.meaning if counted and counted.sample else _named_meaning(measure)

    def pools(self, first: Term, second: Term) -> tuple[NDArray[np.bool_], NDArray[np.bool_]] | None:
        """Return the rows that each of two measures is taken on, or None unless both are of one table."""
        one, other = (self.counted(term.evidence, term.measure) for term in (first, second))
        if not (one and other and one.sample and other.sample) or one.paired or other.paired:
            return None
        if first.evidence != second.evidence and not in_one_table(one.sample, other.sample):
            return None
        return one.sample.pool > 0, other.sample.pool > 0

    def limit(self, demand: Demand) -> Requirement | None:
        """Return the demand's requirement or, in a formula, the limit that the other terms leave for this one."""
        if not (demand.formula and (counted := self.counted(demand.evidence, demand.measure))):
            return demand.requirement
        values = term_values(demand.formula)
        return implied_limit(demand.formula.formula, demand.name, demand.measure, counted.span, values)

    def alpha_of(self, demand: Demand) -> float:
        """Return the α at which a demand's measure is bounded."""
        terms = demand.formula.terms if demand.formula else ()
        bound = next((each.bound for each in terms if each.name == demand.name), None)
        if bound:
            return bound.alpha
        return self.case.policy.alpha if demand.control else self.results[demand.evidence].alpha

    def demands_of(self, evidence: str) -> list[Demand]:
        """Return what the argument requires of the measures of one evidence node."""
        return self._by_evidence.get(evidence, [])

    @cached_property
    def _by_evidence(self) -> dict[str, list[Demand]]:
        grouped = defaultdict(list)
        for demand in self.demands:
            grouped[demand.evidence].append(demand)
        return grouped


def term_values(result: FormulaResult) -> dict[str, Interval]:
    """Return the bounds on each name in a formula."""
    return {term.name: term.interval for term in result.terms}


def _demands(result: NodeResult) -> Iterator[Demand]:
    node = result.node
    for judged in result.formulas:
        risks = (part for part in judged.formula.parts if isinstance(part, Call) and part.op in RISKS)
        in_risk = {id(part) for risk in risks for part in walk(risk)}
        for part, leaning in leanings(judged.formula):
            if isinstance(part, Name) and isinstance(term := node.let[part.name.casefold()], Term):
                demand = Demand(node.id, judged.formula.text, term.evidence, term.measure, leaning)
                yield demand._replace(formula=judged, name=part.name, in_risk=id(part) in in_risk)
    if isinstance(node.spec, EvidenceSpec) and result.evidence:
        for control, required in (
            (False, requirements_of(node.spec)),
            (True, result.evidence.observation.controls),
        ):
            for each in required:
                yield Demand(
                    node.id, each.text, node.id, each.measure, DOWN if each.at_most else UP, each, control
                )
