"""The looks at a formula's terms, in order, and what the formula came to at each."""

import heapq
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from safetycase.case.formula_limits import as_limit
from safetycase.case.model import Node, Term
from safetycase.evidence.history.questions import written
from safetycase.evidence.observation import Look, Measured, WrittenFormula
from safetycase.measures.requirement import Formula, Requirement
from safetycase.verdict.assessment import EvidenceResult, LookResult
from safetycase.verdict.history import unpaid_after


class Recorded(NamedTuple):
    met: bool  # today's formula would have been met
    joined: bool  # some of its terms were bounded as one


class FormulaCount:
    """The looks at each evidence node since a formula was last met."""

    def __init__(self) -> None:
        self._unpaid: dict[str, tuple[Look, ...]] = {}
        self._latest: dict[str, Look] = {}

    def add(self, node_id: str, look: Look) -> int:
        """Count a look, and return how many earlier ones halve its α."""
        unpaid = self.unpaid(node_id)
        if look.run and look.run.rescored and node_id in self._latest:  # a pass clears only for fresh samples
            unpaid = unpaid or (self._latest[node_id],)
        self._unpaid[node_id], self._latest[node_id] = unpaid_after(unpaid, look, passed=False), look
        return len(unpaid)

    def unpaid(self, node_id: str) -> tuple[Look, ...]:
        """Return the looks that would halve the α of this node's next one."""
        return self._unpaid.get(node_id, ())

    def clear(self) -> None:
        """Record that the formula was met by the latest look at each node, which starts the count again."""
        for node_id, look in self._latest.items():
            self._unpaid[node_id] = unpaid_after(
                self._unpaid[node_id], replace(look, excused=False), passed=True
            )

    @property
    def of_today(self) -> bool:
        """Return whether the latest look at each node is about today's system and experiment."""
        return all(look.run.counts if look.run else look.deciding for look in self._latest.values())

    @property
    def of_one_system(self) -> bool:
        """Return whether the latest looks can be put into one formula: all are of today's system, or none is."""
        return len({not look.run or look.run.same_system for look in self._latest.values()}) == 1


def in_order(evidence: Mapping[str, EvidenceResult]) -> Iterator[list[tuple[str, LookResult]]]:
    """Yield the looks that could have passed, oldest first. Those that one command recorded come together."""
    histories = [
        [(node_id, each) for each in found.looks if each.look.is_try] for node_id, found in evidence.items()
    ]
    merged = heapq.merge(*histories, key=lambda pair: pair[1].look.time)
    return (list(looks) for _, looks in groupby(merged, key=lambda pair: pair[1].look.time))


def measured_at(result: LookResult, evidence: EvidenceResult) -> Measured | None:
    """Return a look's tallies, if they are still at hand and can be trusted."""
    if run := result.look.run:
        return (
            run.measured
            if run.withdrawn is None and result.outcome not in ("invalid", "unfinished")
            else None
        )
    return evidence.observation.measured if result.deciding else None


def recorded_figure(look: Look, claim: Node, formula: Formula) -> Recorded:
    """Return what the ledger says of a formula at a look.

    If that formula was not asked then, the look counts as a pass when all that was asked of it passed.
    """
    if not (entry := look.last) or (look.run and look.run.withdrawn is not None):
        return Recorded(False, False)
    now = limit_of(WrittenFormula(formula, claim.let))
    limits = map(limit_of, written((figure.formula for figure in entry.figures), "", ""))
    alike = [
        (figure, then)
        for figure, then in zip(entry.figures, limits, strict=True)
        if then.measure == now.measure
    ]
    if not alike:
        return Recorded(
            not look.run and entry.outcome == "passed" and all(each.met for each in entry.figures), False
        )
    met = any(
        figure.met and then.implies(now)
        if figure.lower is None or figure.upper is None
        else now.outcome(figure.lower, figure.upper) == "met"
        for figure, then in alike
    )
    return Recorded(met and entry.outcome != "invalid", any(figure.joined for figure, _ in alike))


def limit_of(formula: WrittenFormula) -> Requirement:
    """Return a formula as a limit on one quantity. Ids are left out, as evidence may have been renamed."""
    let = {name: Term("", v.measure) if isinstance(v, Term) else v for name, v in formula.let.items()}
    return as_limit(formula.formula, let)
