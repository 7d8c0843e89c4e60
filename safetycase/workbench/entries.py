"""A node's entry from the report, as a page shows it: in plain words, with its rows linked to the viewer."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from flask import url_for

from safetycase.base.problems import shortened
from safetycase.case.model import Node
from safetycase.case.schema import DefeaterSpec
from safetycase.evidence.observation import Example
from safetycase.report.document.blocks import (
    Block,
    Gauge,
    Heading,
    Inline,
    Paragraph,
    Plots,
    Rich,
    Span,
    Table,
    Transcript,
)
from safetycase.report.document.entries import Entries
from safetycase.report.document.references import anchor, title_of
from safetycase.report.measures import is_expression
from safetycase.verdict.assessment import NodeResult
from safetycase.workbench.vocabulary import RUN_ID, finding_in_words, in_plain_words

_PREVIEW = 160  # characters
_TASKS = ("system", "user", "task", "question", "prompt", "input")
# What only a statistician reads: how a bound was taken, and figures on which no verdict rests.
_STATISTICS = re.compile(r"^Bounds:|^How it is bounded|α|AUROC")


@dataclass(frozen=True)
class RowLink:
    """A row that the report quotes, as a line that opens it in the transcript viewer."""

    address: str
    place: str
    why: str
    preview: str
    type: str = "row"


@dataclass(frozen=True)
class Part:
    """Some blocks of an entry. If it has a `folded` label, it is closed until the reader asks for it."""

    blocks: list[Block | RowLink]
    folded: str = ""


class PageEntries(Entries):
    """A node's entry without its problems, which the page sets with their buttons, and without codes."""

    def _blocks(self, result: NodeResult) -> Iterator[Block]:
        return iter(())  # a page sets `parts` in their place

    def parts(self, result: NodeResult) -> list[Part]:
        """Return what the page shows of a node, and then what it folds away."""
        blocks = list(super()._blocks(replace(result, problems=())))
        # The note comes first, and is the author's own text.
        shown: list[Block | RowLink] = [blocks.pop(0)] if result.node.spec.note else []
        technical: list[Block | RowLink] = []
        provenance: list[Block | RowLink] = []
        for number, block in enumerate(blocks):
            if block == Heading("Provenance"):
                provenance += blocks[number + 1 :]
                break
            if isinstance(block, Transcript) and (link := self._link(result, block)):
                shown.append(link)
            elif _is_statistics(block):
                if isinstance(block, Table) and shown and isinstance(shown[-1], Heading):
                    technical.append(shown.pop())
                technical.append(self._in_plain_words(block))
            else:
                shown.append(self._in_plain_words(block))
        if definitions := [
            Paragraph([Span(name, "code"), ": ", Span(each.definition, "code")])
            for name, each in result.measures.items()
            if is_expression(each.definition)
        ]:
            technical += [Heading("How each measure is defined"), *definitions]
        return [
            Part(shown),
            Part(technical, "Statistical details"),
            Part(provenance, "Where it came from: dates, files and settings"),
        ]

    def _link(self, result: NodeResult, block: Transcript) -> RowLink | None:
        if not result.evidence:
            return None
        seen = result.evidence.observation
        kind, _, rest = block.anchor.partition("-")
        quoted = {"worst": seen.measured.examples, "sample": seen.measured.samples}.get(kind)
        if not quoted:
            return None
        example = quoted[int(rest.partition("-")[0]) - 1]
        address = url_for("episodes.one", node=result.node.id, run=seen.deciding, row=example.row)
        place = example.place.partition(" of ")[0] if seen.deciding else example.place
        return RowLink(
            address, f"R{place[1:]}", finding_in_words(example.why, self.assessment), _preview(example)
        )

    def _in_plain_words(self, block: Block) -> Block:
        match block:
            case Paragraph():
                return replace(block, text=self._plain(block.text))
            case Gauge():
                return replace(block, title=self._plain(block.title), detail=self._plain(block.detail))
            case Table():
                return replace(block, rows=[[self._plain(cell) for cell in row] for row in block.rows])
            case Plots():
                figures = [replace(each, caption=self._plain(each.caption)) for each in block.figures]
                return replace(block, figures=figures)
        return block

    def _plain(self, parts: Rich) -> Rich:
        """Reword a run of text. A measure's definition is left to the details if it is an expression."""
        measures = (each for result in self.assessment.nodes.values() for each in result.measures.values())
        expressions = {each.definition for each in measures if is_expression(each.definition)}

        def plain(part: Inline) -> Inline:
            if isinstance(part, str):
                return finding_in_words(part, self.assessment)
            if not isinstance(part, Span) or part.target:
                return part
            if part.style == "code":  # a formula
                return replace(
                    part,
                    text=in_plain_words(part.text, self.assessment).replace("<=", "≤").replace(">=", "≥"),
                )
            return replace(
                part, text="" if part.text in expressions else finding_in_words(part.text, self.assessment)
            )

        match parts:
            case [str(title), " (", Span(style="id", target=target), measure, ")", *rest]:
                parts = [Span(title, target=target), measure, *rest]
            case [Span(text=run, style="code"), str(date), *rest] if RUN_ID.fullmatch(run):
                parts = [date.lstrip(), *rest]
        return [plain(part) for part in parts]

    def _facts(self, result: NodeResult, node: Node) -> Iterator[tuple[str, Rich]]:
        for label, said in super()._facts(result, node):
            if not (isinstance(node.spec, DefeaterSpec) and label == "Answers the doubt"):
                yield label, [self._titled(part) for part in said if not _has_style(part, "code")]

    def _titled(self, part: Inline) -> Inline:
        if isinstance(part, Span) and part.style == "id" and part.text in self.assessment.nodes:
            return Span(title_of(self.assessment.nodes[part.text].node, 80), target=anchor(part.text))
        return part


def _is_statistics(block: Block) -> bool:
    if isinstance(block, Paragraph) and block.style == "aside":
        return any(isinstance(part, str) and _STATISTICS.search(part) for part in block.text)
    return isinstance(block, Table) and "AUROC" in block.head


def _preview(example: Example) -> str:
    """Return the start of a row's longest reply, or else its cells. Tasks are often all alike."""
    steps = (step for stretch in example.conversation for step in stretch.steps)
    texts = [*example.fields, *((each.label, each.text) for step in steps for each in step.passages)]
    longest = " ".join(
        max((text for label, text in texts if label not in _TASKS), key=len, default="").split()
    )
    cells = ", ".join(f"{label}: {text}" for label, text in example.fields)
    return shortened(longest if longest.count(" ") > 2 else cells, _PREVIEW)


def _has_style(part: Inline, style: str) -> bool:
    return isinstance(part, Span) and part.style == style
