"""The history of a node's margins, in its entry of the report."""

from collections.abc import Iterator

from safetycase.report.document.blocks import Block, Figure, Heading, Paragraph, Plots, Span
from safetycase.report.document.margin_plots import margin_plot
from safetycase.verdict.assessment import Assessment, NodeResult
from safetycase.verdict.margins.history import histories
from safetycase.verdict.margins.series import Series


def margin_blocks(assessment: Assessment, result: NodeResult, *, plotted: bool) -> Iterator[Block]:
    """Yield a line for each margin that has a history, and the report's only plots of a measure over time."""
    if found := [each for each in histories(assessment, result) if _has_history(each)]:
        yield Heading("Margins over time (no verdict rests on these)")
    for series in found:
        said = f": {series.brief}. {series.summary}"
        yield Paragraph([Span(series.require, "code"), said], "warning" if series.shrinking else "aside")
    # A formula's margin follows from those of its measures, so it is plotted only if it has shrunk.
    captions = [
        (series, f"{series.require}: the shaded bars are the margins. Pilots are hollow.")
        for series in found
        if plotted and (series.erosions or not series.points[-1].margin.of_formula)
    ]
    if captions:
        yield Plots([Figure(margin_plot(series, said), [said]) for series, said in captions])


def _has_history(series: Series) -> bool:
    """Whether it has shrunk, or has two points that are not pilots. A small pilot's bound says little else."""
    return bool(series.erosions) or sum(point.kind != "pilot" for point in series.compared) > 1
