"""A judged argument, with the questions that rules ask of its shape."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from safetycase.base.doubts import Doubt
from safetycase.base.graph import reachable
from safetycase.case.model import Case
from safetycase.case.schema import EvidenceSpec
from safetycase.evidence.observation import Observation
from safetycase.measures.requirement import Requirement
from safetycase.measures.tally import Counted
from safetycase.verdict.assessment import EvidenceResult, NodeResult
from safetycase.verdict.budget import options
from safetycase.verdict.formulas.leanings import DOWN, UP, term_leanings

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


@dataclass(frozen=True)
class Argument:
    case: Case
    results: Mapping[str, NodeResult]
    observations: Mapping[str, Observation]  # of evidence, and of other nodes that a lock has a record of

    def reached(self, onward: Callable[[str], Iterable[str]]) -> dict[str, NodeResult]:
        """The nodes that `onward` leads to from the top claims, in the order written."""
        seen = set(reachable(self.case.tops, onward))
        return {node_id: self.results[node_id] for node_id in self.case.nodes if node_id in seen}

    @cached_property
    def relied_on(self) -> dict[str, NodeResult]:
        """All but the options that are not needed and do not hold."""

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
        """The nodes that serve only to show a defeater to be real. They speak against the case."""
        case = self.case
        cited = [
            each for node in case.nodes.values() if node.kind == "defeater" for each in node.supported_by
        ]

        def in_favour(node_id: str) -> list[str]:
            node = case.nodes[node_id]
            return list(node.rebutted_by if node.kind == "defeater" else case.below(node_id))

        return case.reach(*cited) - set(reachable(case.tops, in_favour)) if cited else set()

    def evidence(self) -> Iterator[tuple[str, EvidenceResult]]:
        return ((node_id, each.evidence) for node_id, each in self.results.items() if each.evidence)

    @cached_property
    def demands(self) -> list[Demand]:
        """Those that speak for the case: a defeater's grounds are meant to show a weakness."""
        used = self.case.reach(*self.case.tops) - self.grounds
        return [
            each for node_id, result in self.results.items() if node_id in used for each in _demands(result)
        ]

    def counted(self, node_id: str, measure: str) -> Counted | None:
        evidence = self.results[node_id].evidence
        return evidence.observation.measured.measures.get(measure) if evidence else None

    def demands_of(self, evidence: str) -> list[Demand]:
        return self._by_evidence.get(evidence, [])

    @cached_property
    def _by_evidence(self) -> dict[str, list[Demand]]:
        grouped = defaultdict(list)
        for demand in self.demands:
            grouped[demand.evidence].append(demand)
        return grouped


def _demands(result: NodeResult) -> Iterator[Demand]:
    node = result.node
    for formula in (each.formula for each in result.formulas):
        for term, leaning in term_leanings(node, formula):
            yield Demand(node.id, formula.text, term.evidence, term.measure, leaning)
    if isinstance(node.spec, EvidenceSpec) and result.evidence:
        for control, required in ((False, node.spec.require), (True, result.evidence.observation.controls)):
            for each in required:
                yield Demand(
                    node.id, each.text, node.id, each.measure, DOWN if each.at_most else UP, each, control
                )
