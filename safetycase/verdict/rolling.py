"""Shares α among the windows of a guard's log, which is judged all the time and has no fixed looks.

The bounds hold however often a window is checked while it grows, so each day on which a window can start is one
look. The first gets α, and the k-th after it α / (k (k + 1)), which is 2α in all. A pass ends the count, since later
windows can no longer be the first false pass.
"""

from safetycase.case.evidence_schema import EvidenceSpec, requirements_of
from safetycase.case.model import Case, Node
from safetycase.evidence.history.questions import formulas_above
from safetycase.evidence.observation import Observation
from safetycase.verdict.history import all_met, recorded_outcome


def window_alpha(case: Case, node: Node, spec: EvidenceSpec, seen: Observation, alpha: float) -> float:
    """Return the α of today's window, given that of the node."""
    if not (earlier := seen.earlier_windows):
        return alpha
    required = requirements_of(spec)
    looks = (look for look in seen.looks if not look.borrowed)
    entries = (each for look in looks for each in look.entries.values() if each.setting == seen.setting)
    passed = any(recorded_outcome(each, required) == "passed" for each in entries) or (
        seen.first_window is not None and all_met(required, seen.first_window, alpha)
    )
    # That the node passed does not show that a formula which uses it was met.
    return alpha if passed and node.id not in formulas_above(case) else alpha / (earlier * (earlier + 1))
