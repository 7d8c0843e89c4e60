"""Says how a judge's labels were checked, and what a bound assumes of them, for the terminal and documents alike."""

from collections.abc import Iterator

from safetycase.base.problems import counted, listed, shortened
from safetycase.evidence.observation import RowRemark
from safetycase.measures.labels import ClassName
from safetycase.verdict import words
from safetycase.verdict.assessment import Bound, CheckedClass, EvidenceResult, LabelResult, RequirementResult

CLASSES: dict[ClassName, str] = {
    "good": "counted for the claim",
    "out": "left out of the measure",
    "bad": "counted against the claim",
}


def unseen(each: CheckedClass) -> int:
    """Return how many errors the bound assumes in rows that nobody has checked."""
    return 0 if each.name == "bad" else each.assumed - each.errors - each.disputed


def found(each: CheckedClass) -> int:
    """Return how many answers contradicted the judge."""
    return each.errors if each.name == "bad" else each.errors - each.unanswered


def of_requirement(result: RequirementResult) -> str:
    return summary(result.bound, None if result.outcome == "contradicted" else result.requirement.at_most)


def summary(bound: Bound, upper: bool | None) -> str:
    """Say how often the judge was wrong and what the bound assumes. Return nothing for a bound with no judge.

    `upper` is the end that could pass the claim. It is None where the figure that is shown is not that end.
    """
    if not (labels := bound.labels):
        return ""
    said = [f"The counts use a judge’s labels ({listed(labels.columns, 4)})."]
    if labels.refusal:
        said.append(f"The judge’s errors cannot be allowed for: {labels.refusal}.")
    elif not labels.checked:
        said.append("No random sample of them has been checked.")
    else:
        said += _findings(labels)
    if disputed := sum(each.disputed for each in labels.classes if each.name != "bad"):
        said.append(f"{counted(disputed, 'disputed row counts', 'disputed rows count')} as wrong.")
    if upper is not None and not labels.refusal:
        said += _assumed(bound, labels, upper) if labels.checked else ["The bound assumes no unseen error."]
    return " ".join(said)


def _findings(labels: LabelResult) -> Iterator[str]:
    parts = [
        f"on {found(each):,} of {counted(answered, 'checked row')} that it {CLASSES[each.name]}"
        for each in labels.classes
        if (answered := each.checks - each.unanswered)
    ]
    if parts:
        yield f"The judge was wrong {', and '.join(parts)}."
    if waiting := sum(each.unanswered for each in labels.classes if each.name != "bad"):
        verbs = "has no answer, and counts" if waiting == 1 else "have no answer, and count"
        yield f"{counted(waiting, 'drawn row')} {verbs} as wrong."


def _assumed(bound: Bound, labels: LabelResult, upper: bool) -> Iterator[str]:
    risky = [each for each in labels.classes if each.name != "bad"]
    if left := sum(each.size - each.checks - each.disputed for each in risky):
        errors = counted(sum(map(unseen, risky)), "unseen error")
        yield f"The bound assumes {errors} in {counted(left, 'unchecked row')}."
    else:
        yield "No unchecked row could hide an error."
    value = labels.judge_upper if upper else labels.judge_lower
    face = words.Extreme(upper, words.figure(bound, value, "up" if upper else "down"))
    yield f"The judge’s word alone would give {face}."


def checked_by(evidence: EvidenceResult) -> Iterator[str]:
    """Say who checked the labels of a piece of evidence."""
    for each in evidence.observation.measured.checkers:
        yield f"{shortened(each.by)} checked {counted(each.rows, 'drawn row')}, most recently on {each.date}."
    results = (measure.labels for measure in evidence.measures.values() if measure.labels)
    if columns := dict.fromkeys(name for labels in results for name in labels.trusted):
        yield f"The checks in {listed(columns, 4)} came with the results, so nothing records who made them."


def remark_kind(remark: RowRemark) -> str:
    return "Note on a check" if remark.blind else "Dispute" if remark.labels else "Comment"


def relabelled(remark: RowRemark) -> str:
    """Say which labels a person gave to a row, beside the judge's."""
    return " ".join(
        f"For {each.column}, they said {shortened(each.said or '“cannot tell”')}, "
        f"and the judge said {shortened(each.judge or 'nothing')}."
        for each in remark.labels
    )
