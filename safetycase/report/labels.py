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
    said = [f"A judge labelled {listed(labels.columns, 4)}, and the counts are its own."]
    if labels.refusal:
        said.append(f"Its errors cannot be allowed for: {labels.refusal}.")
    elif not labels.checked:
        said.append("No random sample of its labels has been checked.")
        said += [] if upper is None else ["The bound assumes that it made no unseen error."]
    else:
        said += _findings(labels)
        said += [] if upper is None else _assumed(bound, labels, upper)
    if disputed := sum(each.disputed for each in labels.classes):
        said.append(f"The bound also counts {counted(disputed, 'disputed row')} as wrong.")
    return " ".join(said)


def _findings(labels: LabelResult) -> Iterator[str]:
    risky = [each for each in labels.classes if each.name != "bad"]
    if answered := sum(each.checks - each.unanswered for each in risky):
        wrong = sum(map(found, risky))
        yield f"It was wrong in the claim’s favour on {wrong:,} of {counted(answered, 'checked row')}."
    if waiting := sum(each.unanswered for each in risky):
        verbs = "has no answer, and counts" if waiting == 1 else "have no answer, and count"
        yield f"{counted(waiting, 'drawn row')} {verbs} as wrong."
    for each in labels.classes:
        if each.name == "bad" and each.errors:
            yield f"Checks cleared {counted(each.errors, 'row')} that it {CLASSES['bad']}."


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
        yield (
            f"The checks in {listed(columns, 4)} came with the results. That people made them, on rows drawn at "
            "random, is taken on trust."
        )


def remark_kind(remark: RowRemark) -> str:
    return "Note on a check" if remark.blind else "Dispute" if remark.labels else "Comment"


def relabelled(remark: RowRemark) -> str:
    """Say which labels a person gave to a row, beside the judge's."""
    return " ".join(
        f"{each.column} {'cannot be told' if each.said is None else f'is {shortened(each.said)}'}; "
        f"the judge said {shortened(each.judge or 'nothing')}."
        for each in remark.labels
    )
