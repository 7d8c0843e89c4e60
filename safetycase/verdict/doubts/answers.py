"""Gathers each node's doubts, and finds their answers."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from safetycase.base.actions import Pin
from safetycase.base.doubts import Doubt
from safetycase.base.problems import Problem, command
from safetycase.case.model import Case
from safetycase.case.schema import DefeaterSpec
from safetycase.evidence.history.answers import facts_of
from safetycase.evidence.observation import Observation
from safetycase.verdict.argument import Argument, Raised
from safetycase.verdict.assessment import NodeResult
from safetycase.verdict.doubts import CHECKS

Observations = Mapping[str, Observation]


def raised(argument: Argument, others: Raised) -> dict[str, tuple[Doubt, ...]]:
    """Return every doubt, by the id of its node."""
    found: dict[str, dict[Doubt, None]] = defaultdict(dict)
    observed = [(node_id, each) for node_id, seen in argument.observations.items() for each in seen.doubts]
    for node_id, doubt in (*observed, *CHECKS.run(argument), *others):
        found[node_id][doubt] = None
    return {node_id: tuple(doubts) for node_id, doubts in found.items()}


def answered(
    case: Case, node_id: str, doubts: Sequence[Doubt], results: Mapping[str, NodeResult], seen: Observations
) -> tuple[tuple[Doubt, ...], list[Problem]]:
    """Return the doubts with their answers, and those that block the node by themselves.

    A doubt whose answer has expired is not among the second, because that defeater blocks the node instead.
    """
    found, blocking = [], list[Problem]()
    for doubt in doubts:
        naming = _defeaters_naming(case, node_id, doubt.code)
        facts = facts_of(doubt, case.nodes[node_id]) if naming else ""
        covering = [each for each in naming if _covers(seen.get(each), facts)]
        if naming and not covering:
            doubt = replace(
                doubt,
                message=f'{doubt.message}. "{naming[0]}" answers this doubt only for the facts that it was written for',
                hint=f"{doubt.hint}. If that answer covers these facts too, say why",
                command=command("pin", case.name, naming[0], "--reason", "..."),
                actions=(*doubt.actions, Pin(needs_reason=True, node=naming[0])),
                plain=f"{doubt.plain or doubt.message}. Its earlier answer was written for other facts",
            )
        found.append(
            replace(doubt, answered_by=next((each for each in covering if results[each].holds), None))
        )
        blocking += [] if covering else [doubt]
    return tuple(found), blocking


def _covers(defeater: Observation | None, facts: str) -> bool:
    """An answer that the ledger has not recorded yet was written for the facts as they now stand."""
    return defeater is None or defeater.answers is None or facts in defeater.answers


def _defeaters_naming(case: Case, node_id: str, code: str) -> list[str]:
    return [
        each
        for each in case.defeaters.get(node_id, ())
        if isinstance(spec := case.nodes[each].spec, DefeaterSpec) and spec.doubt == code
    ]
