"""What an owner has to get done about one node, in words that need no terminal and no knowledge of the file."""

from safetycase.base.doubts import Doubt
from safetycase.case.schema import DefeaterSpec, EvidenceSpec
from safetycase.verdict.assessment import NodeResult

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


def task_of(result: NodeResult) -> str:
    if not result.problems:
        return (
            _renewal(result)
            if result.expires
            else "Decide how long evidence stays good, and have that recorded."
        )
    first = result.problems[0]
    if isinstance(first, Doubt):
        return (
            "Have the doubt looked into. Then have its cause removed, or decide whether to accept the risk."
        )
    if first.code == "expired":
        return _renewal(result)
    if first.code in _BY_CODE:
        return _BY_CODE[first.code]
    if result.status in ("stale", "open"):
        return f"What it was made for has changed. {_renewal(result)}"
    return _BY_STATUS.get(result.status, "Have the case corrected.")


def _renewal(result: NodeResult) -> str:
    match spec := result.node.spec:
        case EvidenceSpec() if spec.eval:
            return "Have the experiment run again."
        case EvidenceSpec() if spec.window:
            return "Make sure that its logs keep arriving."
        case EvidenceSpec() if spec.attested:
            return f"Ask {spec.attested.by} to judge it again, and have the new date recorded."
        case EvidenceSpec():
            return "Have it measured again, and the new results recorded."
        case DefeaterSpec() if spec.accepted:
            return f"Ask {spec.accepted.by} whether the risk is still acceptable, and until when."
    if result.formulas:
        return "Have its estimates judged again, and the new date recorded."
    return "Check that it is still true, and have a new last day recorded."
