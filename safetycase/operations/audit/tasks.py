"""What an owner has to get done about one node, in words that need no terminal and no knowledge of the file."""

from safetycase.base.doubts import Doubt
from safetycase.base.problems import Problem
from safetycase.case.model import Case
from safetycase.verdict.assessment import NodeResult
from safetycase.verdict.expiry import renewal
from safetycase.verdict.planning.advice import AFRESH, EXTEND

_BY_CODE = {
    "contradicted": "Stop relying on the case. Have the system improved and measured again, or claim less.",
    "no-support": "Have the claim backed by evidence.",
    "unanswered": "Have the doubt answered with evidence, or decide whether to accept the risk.",
    "sustained": "Stop relying on the case. Have the system or the argument changed to meet the doubt.",
    "unpinned": "Have its files checked, and recorded as the ones that count.",
    "undated": "Find out when it was measured, and have that date recorded.",
    "future-date": "Have its date corrected.",
}
_BY_STATUS = {
    "failed": _BY_CODE["contradicted"],
    "missing": "Have it measured, or have its results supplied.",
    "invalid": "Have it repaired: it cannot be used as it is.",
}


def task_of(case: Case, result: NodeResult, fault: Problem) -> str:
    """Return what the owner of a node must do about one of its faults."""
    if isinstance(fault, Doubt):
        return (
            "Have the doubt looked into. Then have its cause removed, or decide whether to accept the risk."
        )
    if fault.code == "expired":
        return renewal(case, result.node).task
    if fault.code in _BY_CODE:
        return _BY_CODE[fault.code]
    if fault.code == "not-shown" or result.status == "inconclusive":
        return _task_to_settle(fault)
    if result.status in ("stale", "open"):
        return f"What it was made for has changed. {renewal(case, result.node).task}"
    return _BY_STATUS.get(result.status, "Have the case corrected.")


def _task_to_settle(fault: Problem) -> str:
    """Return the task for an inconclusive result. It asks for samples only where the planner's advice does."""
    if EXTEND in fault.hint:
        return "Have the run extended. It was planned so that it can grow and keep its confidence."
    if AFRESH in fault.hint:
        return (
            "Have it measured again from the start, at a size that is fixed beforehand. "
            "Adding samples to this result until it passes could let it pass by luck."
        )
    return (
        "Have someone find out why the result does not show that the limit is met, before more is measured."
    )
