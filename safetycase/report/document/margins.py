"""The history of a node's margins, in its entry of the report."""

from collections.abc import Iterator

from safetycase.report.document.blocks import Block, Figure, Heading, Paragraph, Plots, Span
from safetycase.report.document.margin_plots import margin_plot
from safetycase.verdict.assessment import Assessment, NodeResult
from safetycase.verdict.margins.history import histories


def margin_blocks(assessment: Assessment, result: NodeResult, *, plotted: bool) -> Iterator[Block]:
    """Yield a line for each margin with more than one point, and a plot of each that has shrunk."""
    if found := [each for each in histories(assessment, result) if len(each.compared) > 1]:
        yield Heading("Margins over time (no verdict rests on these)")
    for series in found:
        said = f": {series.brief}. {series.summary}"
        yield Paragraph([Span(series.require, "code"), said], "warning" if series.shrinking else "aside")
    captions = [
        (series, f"{series.require}: the shaded bars are the margins. Pilots are hollow.")
        for series in found
        if plotted and series.erosions
    ]
    if captions:
        yield Plots([Figure(margin_plot(series, said), [said]) for series, said in captions])
