"""Cuts the report of a large case down for a PDF, since Typst holds about 1.5 MB for each page. Every cut says so."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from safetycase.base.problems import shortened
from safetycase.report.document.blocks import (
    Block,
    Diagrams,
    Entry,
    Gauge,
    Inline,
    Paragraph,
    Report,
    Rich,
    Section,
    Span,
    Table,
)

WHOLE = 350  # nodes; a larger case is abridged
_FIGURES, _ROWS, _ENTRIES, _LINES = 8, 80, 25, 1_500  # the most in one section or table


def abridged(report: Report, nodes: int) -> Report:
    said = f"The case has {nodes:,} nodes, so most get one line here. The HTML report has everything."
    warnings: list[Rich] = [*report.verdict.warnings, [Span("This PDF is abridged. ", "strong"), said]]
    sections = [each for each in _blocks(report.sections) if isinstance(each, Section)]
    return replace(report, verdict=replace(report.verdict, warnings=warnings), sections=sections)


def _left_out(number: int, what: str) -> Iterator[Block]:
    if number > 0:
        yield Paragraph([f"{number:,} more {what} are in the HTML report."], "aside")


def _blocks(blocks: Sequence[Block]) -> Iterator[Block]:
    for block in blocks:
        if isinstance(block, Section):
            # A line for each entry of these appendices would only repeat a line of the body.
            lines = block.anchor not in ("measurements", "rows")
            yield replace(block, blocks=[*_blocks(block.blocks), *_entries(block.blocks, lines)])
        elif isinstance(block, Diagrams):
            yield replace(block, figures=block.figures[:_FIGURES])
            yield from _left_out(len(block.figures) - _FIGURES, "figures")
        elif isinstance(block, Table):
            yield replace(block, rows=block.rows[:_ROWS])
            yield from _left_out(len(block.rows) - _ROWS, "rows")
        elif not isinstance(block, Entry):
            yield block


def _entries(blocks: Sequence[Block], lines: bool) -> Iterator[Block]:
    """Those that do not hold come first, so they are the last to be cut."""
    entries = [each for each in blocks if isinstance(each, Entry)]
    entries.sort(key=lambda each: (each.badge.tone != "bad", each.badge.tone != "doubt"))
    yield from entries[:_ENTRIES]
    listed = entries[_ENTRIES:][:_LINES] if lines else []
    yield from map(_line, listed)
    yield from _left_out(len(entries) - _ENTRIES - len(listed), "entries")


def _line(entry: Entry) -> Paragraph:
    said: list[Inline] = [entry.badge, f" {entry.id}: {shortened(entry.title or entry.text, 120)}"]
    for gauge in [each for each in entry.blocks if isinstance(each, Gauge)][:1]:
        said += [" (", *gauge.title, ")"]
    return Paragraph(said)
