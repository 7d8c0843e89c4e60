"""The part of an evidence entry that shows the checks of a judge's labels, and what readers said of its rows."""

import datetime as dt
from collections.abc import Iterator, Sequence

from safetycase.base.problems import and_more, shortened
from safetycase.records.comments import Comment
from safetycase.report import labels
from safetycase.report.document.blocks import Block, Heading, Paragraph, Rich, Span, Table
from safetycase.verdict import words
from safetycase.verdict.assessment import EvidenceResult

_MOST = 100  # remarks on the rows of one node


def label_blocks(evidence: EvidenceResult) -> Iterator[Block]:
    rows: list[list[Rich]] = []
    for result in evidence.requirements:
        checks = result.bound.labels
        for number, each in enumerate(checks.classes if checks and checks.checked else ()):
            bad = each.name == "bad"
            wrong = [f"{labels.found(each):,}{', cleared' if bad and each.errors else ''}"]
            wrong += [f"{each.unanswered:,} unanswered"] if each.unanswered and not bad else []
            wrong += [f"{each.disputed:,} disputed"] if each.disputed and not bad else []
            rows.append(
                [
                    [] if number else [Span(words.subject(result), "strong")],
                    [labels.CLASSES[each.name]],
                    [f"{each.size:,}"],
                    [f"{each.checks - each.unanswered:,}"],
                    ["\n".join(wrong)],
                    ["none" if bad else f"{labels.unseen(each):,}"],
                ]
            )
    people = " ".join(labels.checked_by(evidence))
    if rows or people:
        yield Heading("Checks of the judge’s labels")
    if people:
        yield Paragraph([people])
    if rows:
        head = ["Measure", "Rows that the judge", "Number", "Checked", "Wrong", "Unseen errors assumed"]
        yield Table(head, [20, 28, 11, 11, 15, 15], rows)
        said = (
            "A row is listed only if another label would change how it counts. “Cannot tell” counts as wrong."
        )
        yield Paragraph([said], "aside")


def remark_blocks(evidence: EvidenceResult, comments: Sequence[Comment], *, texts: bool) -> Iterator[Block]:
    """List what people said of single rows. Their words may quote a transcript, so they need `texts`."""

    def row(place: str, kind: str, said: str, note: str, by: str, date: dt.date) -> list[Rich]:
        shown = note if texts or not note else Span("Its text is left out, with the rows.", "muted")
        what: Rich = [Span(f"{kind}. ", "strong"), f"{said} " if said else "", shown]
        return [[place], what, [f"{shortened(by)}, {date}"]]

    rows = [
        row(each.place, labels.remark_kind(each), labels.relabelled(each), each.note, each.by, each.date)
        for each in sorted(evidence.observation.measured.remarks, key=lambda each: each.blind)
    ]
    rows += [row(each.place, "Comment", "", each.body, each.by, each.time.date()) for each in comments]
    if rows:
        yield Heading("Disputes and comments on its rows")
        yield Table(["Row", "What was said", "By"], [22, 56, 22], rows[:_MOST])
    if more := and_more(len(rows), _MOST, "{}; check --format json lists all"):
        yield Paragraph([more], "aside")
