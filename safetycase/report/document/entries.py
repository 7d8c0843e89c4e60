"""Each node's entry: its text, its status and why, its links, and what is particular to its kind."""

from collections.abc import Iterator

from safetycase.case.evidence_schema import DocumentEvidence, EvidenceSpec
from safetycase.case.model import Node
from safetycase.case.schema import ContextSpec, DefeaterSpec
from safetycase.records.comments import Comment
from safetycase.report.document import charts, horizons
from safetycase.report.document.blocks import (
    Badge,
    Block,
    Entry,
    Facts,
    Paragraph,
    Plots,
    Rich,
    Span,
    chained,
    joined,
)
from safetycase.report.document.bounds import formula_blocks
from safetycase.report.document.findings import Findings
from safetycase.report.document.margins import margin_blocks
from safetycase.report.document.references import Wording, address, anchor, cite, cite_all, sentence, title_of
from safetycase.verdict.assessment import Assessment, FormulaResult, NodeResult
from safetycase.verdict.budget import enough


def commented(comment: Comment) -> Rich:
    return [comment.body, Span(f" ({comment.by}, {comment.time.date()})", "muted")]


def _cause(result: NodeResult) -> str:
    found = {each.code for each in result.problems} & {"expired", "unanswered"}
    if any(not doubt.answered_by for doubt in result.doubts):
        found.add("unanswered doubt")
    return ", ".join(sorted(found))


class Entries:
    def __init__(
        self, assessment: Assessment, wording: Wording, transcripts: bool, *, brief: bool = False
    ) -> None:
        """With `brief`, an entry keeps what decides its status, and the appendices get the rest."""
        self.brief = brief
        self.assessment, self.wording = assessment, wording
        self.findings = Findings(assessment, wording, transcripts, brief=brief)
        formulas = (formula for result in assessment.nodes.values() for formula in result.formulas)
        self.plotted = [
            each
            for each in formulas
            if horizons.low_horizons(each)
            or (each.deployment and all(t.bound for t in each.terms if t.source))
        ][: charts.MOST]

    def of(self, *kinds: str) -> list[Entry]:
        results = self.assessment.nodes.values()
        return [self.entry(result) for result in results if result.node.kind in kinds]

    def entry(self, result: NodeResult) -> Entry:
        node = result.node
        kind = "judgement" if isinstance(node.spec, DocumentEvidence) else node.kind
        badge, blocks = Badge.of(result.status), list(self._blocks(result))
        return Entry(
            anchor(node.id), node.id, kind, badge, node.spec.title, node.text, blocks, _cause(result)
        )

    def claims(self) -> list[Block]:
        """Return the claims and strategies for the body of the report."""
        found: list[Block] = [self.entry(each) for each in self._claims() if not self._deferred(each)]
        if found and any(map(self._deferred, self._claims())):
            link = Span("The others are in an appendix.", target="other-claims")
            found.insert(0, Paragraph(["These have more to say than the figures show. ", link], "aside"))
        return found

    def other_claims(self) -> list[Entry]:
        """Return the claims and strategies that `claims` leaves to an appendix."""
        return [self.entry(each) for each in self._claims() if self._deferred(each)]

    def measurements(self) -> Iterator[Block]:
        """Yield the controls, plots, measures and runs that brief entries leave out."""
        for result in self.assessment.nodes.values():
            if self._has_detail(result) and (blocks := list(self._detail(result))):
                yield self._continued(result, "measurements", blocks)

    def reference(self) -> Iterator[Block]:
        """Yield the rows and the provenance that brief entries leave out."""
        for result in self.assessment.nodes.values():
            if result.evidence and isinstance(spec := result.node.spec, EvidenceSpec):
                yield self._continued(
                    result, "rows", list(self.findings.reference(result, spec, result.evidence))
                )

    def _claims(self) -> Iterator[NodeResult]:
        return (each for each in self.assessment.nodes.values() if each.node.kind in ("claim", "strategy"))

    def _deferred(self, result: NodeResult) -> bool:
        """Whether a brief report moves a claim to an appendix, because the diagram already says enough of it."""
        discussed = any(each.node == result.node.id for each in self.assessment.comments)
        own = result.formulas or result.problems or result.doubts or result.node.spec.note or discussed
        return self.brief and not own

    def _continued(self, result: NodeResult, appendix: str, blocks: list[Block]) -> Entry:
        node, badge = result.node, Badge.of(result.status)
        return Entry(f"{appendix}-{node.id}", node.id, node.kind, badge, None, title_of(node, 200), blocks)

    def _has_detail(self, result: NodeResult) -> bool:
        if evidence := result.evidence:
            return bool(evidence.measures or evidence.runs)
        return any(each.deployment and self._is_plotted(each) for each in result.formulas)

    def _is_plotted(self, formula: FormulaResult) -> bool:
        return any(formula is each for each in self.plotted)

    def _blocks(self, result: NodeResult) -> Iterator[Block]:
        spec, evidence = result.node.spec, result.evidence
        if spec.note:
            yield Paragraph([spec.note.strip()], "aside")
        yield from (Paragraph(self.wording.problem(problem), "warning") for problem in result.problems)
        if facts := [(label, said) for label, said in self._facts(result, result.node) if any(said)]:
            yield Facts(facts)
        for formula in result.formulas:
            yield from formula_blocks(self.assessment, formula)
            if self._is_plotted(formula):
                yield from horizons.formula_blocks(self.assessment, formula)
        if evidence:
            yield from self.findings.blocks(result, evidence)
        if not self.brief:
            yield from self._detail(result)
        yield from margin_blocks(
            self.assessment, result, plotted=result.node.id not in self.findings.unplotted
        )
        if self.brief:
            yield from self._pointers(result)
        elif evidence and isinstance(spec, EvidenceSpec):
            yield from self.findings.reference(result, spec, evidence)

    def _detail(self, result: NodeResult) -> Iterator[Block]:
        for formula in result.formulas:
            if formula.deployment and self._is_plotted(formula):
                yield Plots(list(charts.deployment(formula)))
        if result.evidence:
            yield from self.findings.detail(result, result.evidence)

    def _pointers(self, result: NodeResult) -> Iterator[Block]:
        links = []
        if self._has_detail(result):
            what = "its measurements in detail" if result.evidence else "plots of this risk"
            links.append(Span(what, target=f"measurements-{result.node.id}"))
        if result.evidence:
            links.append(Span("its rows and provenance", target=f"rows-{result.node.id}"))
        if links:
            yield Paragraph(["The appendices have ", *joined(links, ", and "), "."], "aside")

    def _facts(self, result: NodeResult, node: Node) -> Iterator[tuple[str, Rich]]:
        spec, results = node.spec, self.assessment.nodes
        yield (
            "Blocked by",
            chained([[cite(id_), f" ({results[id_].status})"] for id_ in result.blocked_by], ", "),
        )
        links = {"Supports": "supported_by", "Context of": "in_context_of", "Rebuts": "rebutted_by"}
        for label, link in links.items():
            yield label, cite_all(self.assessment.case.above(node.id, link))
        needed = enough(node)
        said = "one claim or strategy suffices" if needed == 1 else f"{needed} claims or strategies suffice"
        suffices = [f" (any {said})"] if needed and node.supported_by else []
        yield "Supported by", [*cite_all(node.supported_by), *suffices]
        yield "In context of", cite_all(node.in_context_of)
        yield "Challenges", cite_all(node.challenges)
        yield "Rebutted by", cite_all(node.rebutted_by)
        yield "Challenged by", cite_all(self.assessment.case.defeaters.get(node.id, ()))
        for doubt in result.doubts:
            if doubt.answered_by:
                said = f" {self.wording.message(doubt)} Answered by "
                yield "Doubt", [Span(doubt.code, "code"), said, cite(doubt.answered_by), "."]
        for each in self.assessment.repairs:
            if each.node == node.id:
                said = f"{sentence(each.failure)} The reason given: {sentence(each.reason)}"
                yield "Kept" if each.of_answer else "Set aside", [said]
        if isinstance(spec, DefeaterSpec) and spec.doubt:
            yield "Answers the doubt", [Span(spec.doubt, "code")]
        if isinstance(spec, DefeaterSpec) and (accepted := spec.accepted):
            on = f" on {accepted.date}" if accepted.date else ""
            yield "Accepted", [f"By {accepted.by}{on}, until {accepted.until}"]
            yield "Reason", [accepted.reason]
        elif isinstance(spec, ContextSpec) and spec.until:
            yield "Relied on until", [str(spec.until)]
        elif result.holds_until and result.falls_with and result.falls_with != node.id:
            yield (
                "Holds through",
                [f"{result.holds_until}, after which ", cite(result.falls_with), " expires"],
            )
        for comment in self.assessment.comments:
            if comment.node == node.id and not (comment.row and result.evidence):
                yield "Comment", commented(comment)
        yield "Owner", [spec.owner] if spec.owner else []
        yield "Read more", [address(spec.url)] if spec.url else []
