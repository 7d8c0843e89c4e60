"""What a verdict takes on trust, as rows of a table."""

from collections.abc import Iterator
from typing import NamedTuple

from safetycase.base.problems import shortened
from safetycase.case.evidence_schema import DocumentEvidence
from safetycase.case.schema import DefeaterSpec
from safetycase.report.document.blocks import Badge, Rich, Span
from safetycase.report.document.kinds import label
from safetycase.report.document.references import cite, sentence
from safetycase.verdict import words
from safetycase.verdict.assessment import Assessment
from safetycase.verdict.trust import trusted

_STATED = {
    "estimates": "estimate",
    "deployments": "deployment risk",
    "census": "census",
    "reported": "reported interval",
    "numbers": "stated number",
    "stated_models": "author’s word",
    "checked_labels": "checked rows",
}


class TrustRow(NamedTuple):
    kind: str
    node: str
    cells: list[Rich]


def trust(assessment: Assessment, most: int) -> Iterator[TrustRow]:
    """Yield a row for each thing that the verdict rests on without measuring it, people's decisions first."""
    rests_on, results = assessment.rests_on, assessment.nodes

    def row(kind: str, node_id: str, aside: str = "") -> TrustRow:
        node, more = results[node_id].node, [". ", Span(sentence(aside), "muted")] if aside else ["."]
        lapsed: Rich = [] if results[node_id].holds else [" ", Badge.of(results[node_id].status)]
        text = shortened(" ".join(node.text.split()).removesuffix("."), most)
        return _row(kind, node_id, [text, " (", cite(node_id), ")", *more, *lapsed])

    for node_id, doubt in assessment.answered():
        said = f"the doubt {doubt.code} is {words.answer(doubt, results)}: {shortened(doubt.message, most)}"
        yield row("answered doubt", node_id, said)
    for repaired in assessment.repairs:
        said = f"its history is set aside ({shortened(repaired.failure, most)}): {shortened(repaired.reason, most)}"
        yield row("repaired", repaired.node, said)
    for node_id in rests_on.rebound:
        for each in results[node_id].rebindings:
            changes = shortened("; ".join(each.changes), most)
            yield row(
                "carried over", node_id, f"the system changed ({changes}): {shortened(each.reason, most)}"
            )
    for node_id in rests_on.accepted_risks:
        if isinstance(spec := results[node_id].node.spec, DefeaterSpec) and (accepted := spec.accepted):
            said = f"accepted by {shortened(accepted.by)} until {accepted.until}: {shortened(accepted.reason, most)}"
            yield row("accepted risk", node_id, said)
    for node_id in rests_on.judgements:
        if isinstance(spec := results[node_id].node.spec, DocumentEvidence) and spec.attested:
            yield row("judgement", node_id, f"by {shortened(spec.attested.by)} on {spec.attested.date}")
    for stated in trusted(assessment):
        said = shortened(stated.text, 2 * most)
        said = (said if stated.starts_with_name else sentence(said)).removesuffix(".")
        yield _row(_STATED[stated.kind], stated.node, [said, " (", cite(stated.node), ")."])
    for node_id in rests_on.assumptions:
        yield row("assumption", node_id)


def _row(kind: str, node_id: str, said: Rich) -> TrustRow:
    return TrustRow(kind, node_id, [[Span(label(kind), "muted")], said])
