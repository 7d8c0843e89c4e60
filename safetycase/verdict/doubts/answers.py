"""Gathers each node's doubts, and finds their answers."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from safetycase.base.doubts import Doubt
from safetycase.base.problems import Problem
from safetycase.case.model import Case
from safetycase.case.schema import DefeaterSpec
from safetycase.verdict.argument import Argument, Raised
from safetycase.verdict.assessment import NodeResult
from safetycase.verdict.doubts import CHECKS


def raised(argument: Argument, others: Raised) -> dict[str, tuple[Doubt, ...]]:
    """Return every doubt, by the id of its node."""
    found: dict[str, dict[Doubt, None]] = defaultdict(dict)
    observed = [(node_id, each) for node_id, seen in argument.observations.items() for each in seen.doubts]
    for node_id, doubt in (*observed, *CHECKS.run(argument), *others):
        found[node_id][doubt] = None
    return {node_id: tuple(doubts) for node_id, doubts in found.items()}


def answered(
    case: Case, node_id: str, doubts: Sequence[Doubt], results: Mapping[str, NodeResult]
) -> list[Doubt]:
    def answer(code: str) -> str | None:
        return next((each for each in _naming(case, node_id, code) if results[each].holds), None)

    return [replace(doubt, answered_by=answer(doubt.code)) for doubt in doubts]


def unaddressed(case: Case, node_id: str, doubts: Iterable[Doubt]) -> list[Problem]:
    """Those that no defeater names. One that names a doubt and does not hold blocks the node by itself."""
    return [doubt for doubt in doubts if not _naming(case, node_id, doubt.code)]


def _naming(case: Case, node_id: str, code: str) -> list[str]:
    return [
        each
        for each in case.defeaters.get(node_id, ())
        if isinstance(spec := case.nodes[each].spec, DefeaterSpec) and spec.doubt == code
    ]
