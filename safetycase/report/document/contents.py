"""Puts a report together, in the order in which it is read."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from safetycase import __version__
from safetycase.base.problems import shortened
from safetycase.report import diff
from safetycase.report.checked import shared_causes
from safetycase.report.diagram import gsn
from safetycase.report.diagram.sheets import split
from safetycase.report.document import appendices, changes, conditions, regulation, summary
from safetycase.report.document.blocks import (
    Block,
    Diagrams,
    Facts,
    Figure,
    Heading,
    Inline,
    Paragraph,
    Report,
    Section,
    Span,
    Table,
)
from safetycase.report.document.entries import Entries, commented
from safetycase.report.document.references import Wording, anchor, cite
from safetycase.report.document.trust import trust
from safetycase.report.document.verdict_box import verdict
from safetycase.report.options import Options
from safetycase.verdict.assessment import Assessment


def compose(assessment: Assessment, options: Options, *, paged: bool = False) -> Report:
    """Build the report. With `paged`, the detail that a reader only looks up goes to the appendices."""
    case, wording = assessment.case, Wording(assessment)
    byline = [shortened(case.owner or "", 120), f"As of {assessment.as_of}"]
    entries = Entries(assessment, wording, options.transcripts, brief=paged)
    body = _numbered(_sections(assessment, wording, options, entries), "")
    rest = [each for each in _appendices(assessment, wording, options, entries) if each.blocks]
    lettered = [replace(each, number=chr(ord("A") + n), appendix=True) for n, each in enumerate(rest)]
    changed: list[Block] = []
    if options.changes:
        since = f"Changes since {changes.earlier(options.changes, wording)}"
        changed = [
            Heading(since),
            Paragraph([diff.summary(options.changes), " ", Span("See each.", target="changes")]),
        ]
    box = verdict(assessment, wording)
    return Report(
        shortened(" ".join(case.title.split()), 240),
        "  ·  ".join(filter(None, byline)),
        str(assessment.as_of),
        __version__,
        box,
        [Facts(box.facts), *summary.summary(assessment, summary.AMPLE), *changed],
        [Facts(box.facts), *summary.summary(assessment, summary.TIGHT), *changed],
        [each for each in (*body, *lettered) if isinstance(each, Section)],
    )


def _sections(
    assessment: Assessment, wording: Wording, options: Options, entries: Entries
) -> Iterator[Section]:
    claims = _section("claims", "Claims and strategies", entries.claims())
    yield _section("argument", "The argument", [*argument_blocks(assessment), claims])
    yield _section("evidence", "The evidence", entries.of("evidence") or [Paragraph(["The case has none."])])
    yield _section("register", "Defeaters and assumptions", _register(assessment, entries))
    yield _section("conditions", "Margins and conditions", conditions.blocks(assessment))
    yield _section("actions", "What to do next", _actions(assessment, wording))
    if options.changes:
        yield _section("changes", "What has changed", changes.blocks(assessment, options.changes, wording))
    if assessment.sign_offs or assessment.case.policy.review:
        yield _section("sign-offs", "Sign-offs", appendices.sign_offs(assessment))
    if assessment.diagnostics:
        yield _section("warnings", "Warnings", appendices.warnings(assessment, wording))


def _appendices(
    assessment: Assessment, wording: Wording, options: Options, entries: Entries
) -> Iterator[Section]:
    yield _section("freshness", "Freshness", appendices.freshness(assessment))
    if assessment.withheld:
        yield _section("withheld", "What is withheld", appendices.withheld(assessment.withheld))
    yield _section("record", "The case and its system", appendices.record(assessment, wording))
    if options.regulation:
        yield _section("regulation", "What regulators ask", regulation.blocks(assessment, options))
    yield _section("method", "A note on method", appendices.method(assessment))
    if entries.brief:
        yield _section("other-claims", "The other claims and strategies", entries.other_claims())
        yield _section("measurements", "Measurements in detail", entries.measurements())
        yield _section("rows", "Rows and provenance", entries.reference())
    # This comes last, so that a PDF can leave it out without a gap in the letters.
    if trusted := [row for _, _, row in trust(assessment, 2000)]:
        listed = _section("trust", "All that is taken on trust", [Table([], [21, 79], trusted)])
        yield replace(listed, repeats_summary=summary.lists_all_trust(assessment, summary.AMPLE))


def _register(assessment: Assessment, entries: Entries) -> Iterator[Section]:
    defeaters = entries.of("defeater")
    yield _section("defeaters", "Defeaters", defeaters or [Paragraph(["The case records no doubt."])])
    context = entries.of("assumption", "context", "justification")
    yield _section("assumptions", "Assumptions and context", context)
    left = [[[c.node], commented(c)] for c in assessment.comments if c.node not in assessment.nodes]
    yield _section("comments", "Comments on nodes that are gone", [Table([], [21, 79], left)] if left else [])


def _section(name: str, title: str, blocks: Iterable[Block]) -> Section:
    return Section(name, "", title, list(blocks))


def _numbered(blocks: Iterable[Block], prefix: str) -> Iterator[Block]:
    """Numbers the sections, and drops those that are empty."""
    number = 0
    for block in blocks:
        if not isinstance(block, Section):
            yield block
        elif block.blocks:
            number += 1
            inner = list(_numbered(block.blocks, f"{prefix}{number}."))
            yield replace(block, number=f"{prefix}{number}", blocks=inner)


def argument_blocks(assessment: Assessment, *, ids: bool = True) -> Iterator[Block]:
    sheets = split(assessment, ids=ids)
    drawings = gsn.figures(sheets, {node_id: anchor(node_id) for node_id in assessment.nodes})
    said = "Read from the top: each claim rests on what its arrows point to. The notation is Goal Structuring Notation."
    tabs = " A tab under a node leads to the figure where it goes on." if len(sheets) > 1 else ""
    yield Paragraph([said + tabs])
    figures = []
    for number, (sheet, drawing) in enumerate(zip(sheets, drawings, strict=True), 1):
        what = "The argument for " if sheet.node in assessment.case.tops else "Under "
        caption: list[Inline] = [Span(f"Figure {number}. ", "strong"), what, cite(sheet.node)]
        caption += [f", part {sheet.part} of {sheet.parts}." if sheet.parts > 1 else "."]
        if sheet.part < sheet.parts:
            caption += [" It goes on in ", Span(f"Figure {number + 1}", target=f"figure-{number + 1}"), "."]
        figures.append(Figure(drawing, caption, f"figure-{number}"))
    yield Diagrams(figures, gsn.legend(700), gsn.legend(340))


def _actions(assessment: Assessment, wording: Wording) -> Iterator[Block]:
    if found := list(shared_causes(assessment).items()):
        yield summary.blockers_table(assessment, wording, found)
        yield from summary.root_causes_only(assessment)
    if assessment.unmet_policy:
        yield Heading("To meet the policy")
        yield from (Paragraph(wording.problem(problem), "warning") for problem in assessment.unmet_policy)
