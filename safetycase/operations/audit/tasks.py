"""What an owner has to get done about one node, in words that need no terminal and no knowledge of the file."""

from safetycase.base.doubts import Doubt
from safetycase.base.problems import Problem
from safetycase.case.model import Case
from safetycase.verdict.assessment import NodeResult
from safetycase.verdict.expiry import renewal

_BY_CODE = {
    "contradicted": "Stop relying on the case. Have the system improved and measured again, or claim less.",
    "not-shown": "Have more samples measured.",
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
    "inconclusive": "Have more samples measured.",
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
    if result.status in ("stale", "open"):
        return f"What it was made for has changed. {renewal(case, result.node).task}"
    return _BY_STATUS.get(result.status, "Have the case corrected.")
