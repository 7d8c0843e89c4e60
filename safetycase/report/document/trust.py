"""What a verdict takes on trust, as rows of a table: with ids for look-up, and in plain words for the opening."""

from collections.abc import Iterator
from typing import NamedTuple

from safetycase.base.problems import shortened
from safetycase.case.evidence_schema import DocumentEvidence
from safetycase.case.model import Node
from safetycase.case.numbers import Estimate
from safetycase.case.schema import DefeaterSpec
from safetycase.report.document.blocks import Badge, Inline, Rich, Span
from safetycase.report.document.kinds import label
from safetycase.report.document.references import anchor, cite, in_full, quoted, sentence
from safetycase.stats.rounding import given
from safetycase.verdict import words
from safetycase.verdict.assessment import Assessment
from safetycase.verdict.timeline import relied_on
from safetycase.verdict.trust import Trusted, estimated, trusted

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
        what = f"its history is set aside ({shortened(repaired.failure, most)})"
        what = "it is kept after the facts of its doubt changed" if repaired.of_answer else what
        yield row("repaired", repaired.node, f"{what}: {shortened(repaired.reason, most)}")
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


def trust_in_words(assessment: Assessment) -> Iterator[TrustRow]:
    """Yield what `trust` yields in whole sentences without ids. What the case's author overrode comes first."""
    rests_on, nodes = assessment.rests_on, assessment.case.nodes

    def own_words(kind: str, node_id: str, aside: str = "") -> TrustRow:
        text = Span(f"{in_full(nodes[node_id].text)}.", "item", target=anchor(node_id))
        said: list[Inline] = [text, Span(f" {aside}.", "muted")] if aside else [text]
        if any(each.code == "expired" for each in assessment.nodes[node_id].problems):
            said += [" ", Badge.of("stale", "expired")]
        return _row(kind, node_id, said)

    for node_id, doubt in assessment.answered():
        answer = assessment.nodes[doubt.answered_by or node_id]
        how = "accepts the risk" if answer.status == "accepted" else "rebuts it"
        said: Rich = [
            "The check raised a doubt about ",
            quoted(nodes[node_id]),
            f". {doubt.rule.meaning} The case states this doubt as ",
            quoted(answer.node),
            f", and {how}.",
        ]
        yield _row("answered doubt", node_id, said)
    for repaired in assessment.repairs:
        what = "Earlier results that did not pass were set aside"
        what = "The facts have changed since, and this answer was kept" if repaired.of_answer else what
        yield own_words("repaired", repaired.node, f"{what}, for this reason: {in_full(repaired.reason)}")
    for node_id in rests_on.rebound:
        for each in assessment.nodes[node_id].rebindings:
            aside = f"The system has changed since, and it was kept for this reason: {in_full(each.reason)}"
            yield own_words("carried over", node_id, aside)
    for node_id in rests_on.assumptions:
        yield own_words("assumption", node_id)
    # An acceptance that has lapsed is listed too, since the case would rest on it once it is renewed.
    for node_id in relied_on(assessment):
        if isinstance(spec := nodes[node_id].spec, DefeaterSpec) and (accepted := spec.accepted):
            aside = f"Accepted by {in_full(accepted.by)} until {accepted.until}: {in_full(accepted.reason)}"
            yield own_words("accepted risk", node_id, aside)
    for node_id in rests_on.judgements:
        if isinstance(spec := nodes[node_id].spec, DocumentEvidence) and spec.attested:
            aside = f"This is the judgement of {in_full(spec.attested.by)}, made on {spec.attested.date}"
            yield own_words("judgement", node_id, aside)
    for stated in trusted(assessment):
        yield _row(_STATED[stated.kind], stated.node, _stated_in_words(nodes[stated.node], stated))


def _stated_in_words(node: Node, stated: Trusted) -> Rich:
    if stated.kind == "deployments":
        return [f"The risk for a deployment assumes that {stated.text}."]
    name = stated.name.removeprefix(f"{node.id}.")
    said, value = stated.text, node.let.get(name) if stated.kind in ("estimates", "numbers") else None
    if isinstance(value, Estimate):
        why = f": {in_full(value.reason)}" if value.reason else ""
        judged = f"as judged by {in_full(value.by)} on {value.date}{why}"
        said = f"“{name.replace('_', ' ')}” is taken to be {estimated(value)}, {judged}"
    elif isinstance(value, float):
        said = f"the author chose {given(value)} for “{name.replace('_', ' ')}”"
        if name in node.horizon_rates:
            said += ", which is the success rate that defines a horizon"
    elif stated.kind == "numbers":
        said = "the calculation uses a fixed number that was not measured"
    return ["In ", quoted(node), f", {said}."]


def _row(kind: str, node_id: str, said: Rich) -> TrustRow:
    return TrustRow(kind, node_id, [[Span(label(kind), "muted")], said])
