"""A node's and its case's standing in brief, as a page shows it before and after an action."""

from typing import NamedTuple

from safetycase.verdict import words
from safetycase.verdict.assessment import Assessment
from safetycase.workbench.vocabulary import finding_in_words
from safetycase.workbench.wording import worded


class Standing(NamedTuple):
    counts: list[str]
    status: str
    verdict: str
    problems: list[str]

    @staticmethod
    def of(assessment: Assessment, node_id: str) -> "Standing":
        result = assessment.nodes[node_id]
        counts = [words.requirement(each) for each in result.requirements] or [
            f"{name}: {words.counts(each)}" for name, each in result.measures.items() if name[0] != "_"
        ]
        return Standing(
            [finding_in_words(each, assessment) for each in counts],
            result.status,
            assessment.verdict,
            [worded(each, assessment).message for each in result.problems],
        )
