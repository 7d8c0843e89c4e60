"""Plots of a margin over its points: the deciding bound, the limit, and the room between them."""

import math
import textwrap
from collections.abc import Sequence
from html import escape

from safetycase.base.text import printable
from safetycase.report.diagram.canvas import FONT, INK, MUTED, Drawing, tone
from safetycase.report.diagram.labels import clipped
from safetycase.report.document.plots import WIDTH, _plot
from safetycase.verdict.margins.series import Point, Series

_SIZE, _LINE, _GAP = 9.5, 13, 16


def margin_plot(series: Series, alt: str) -> Drawing:
    """Draw each point's bound. A pilot is hollow, and a point with no bound is an arrow at the edge."""
    from matplotlib.ticker import NullLocator, PercentFormatter, StrMethodFormatter

    points, last = series.compared, series.points[-1].margin
    limits = [point.margin.limit for point in points]
    values = [each for p in points for each in (p.margin.lower, p.margin.upper) if math.isfinite(each)]
    low, high = min(*values, *limits, math.inf), max(*values, *limits, -math.inf)
    pad = (high - low) * 0.12 or abs(high) * 0.1 or 1
    log = not last.share and 0 < low < high / 20  # horizons grow by multiples
    bottom, top = (
        (low / 1.5, high * 1.5) if log else (low - pad if low < 0 else max(low - pad, -pad / 4), high + pad)
    )
    bounds = [min(max(point.margin.bound, bottom), top) for point in points]
    places = range(len(points))
    with _plot(190) as plot:
        axes = plot.axes
        (line,) = axes.plot(places, bounds, color=INK, linewidth=1.2)
        for x, point, bound in zip(places, points, bounds, strict=True):
            margin = point.margin
            colour = tone("stale" if point.invalid else margin.outcome).ink
            axes.bar(x, bound - margin.limit, 0.4, margin.limit, color=colour, alpha=0.18, linewidth=0)
            far = min(max(margin.lower if margin.at_most else margin.upper, bottom), top)
            axes.plot([x, x], [far, bound], color=colour, linewidth=1)
            marker = "o" if math.isfinite(margin.bound) else "^" if margin.bound > 0 else "v"
            fill = "white" if point.kind == "pilot" else colour
            axes.plot([x], [bound], marker, color=colour, mfc=fill, markersize=6, clip_on=False)
        edges = [x + side for x in places for side in (-0.5, 0.5)]
        (limit,) = axes.plot(edges, [each for each in limits for _ in "ab"], "--", color=INK, linewidth=1)
        axes.set(yscale="log" if log else "linear", ylim=(bottom, top))
        axes.yaxis.set_minor_locator(NullLocator())
        axes.yaxis.set_major_formatter(PercentFormatter(1) if last.share else StrMethodFormatter("{x:,g}"))
        if not log:
            axes.locator_params(axis="y", nbins=5)
        axes.grid(axis="y")
        plot.categories([_tick(point) for point in points], series.column or "in the order measured")
        plot.key(["upper bound" if last.at_most else "lower bound", "limit"], [line, limit])
        return plot.drawing(alt)


def _tick(point: Point) -> str:
    named = point.label and (point.kind == "value" or point.run)
    return point.label if named else str(point.date)


def margin_sheet(found: Sequence[Series]) -> str:
    """Return one SVG document with a titled plot of each series, and its summary below it."""
    parts, top = [], _GAP
    for series in found:
        title = clipped(printable(f"{series.node}: {series.require}"), WIDTH - 20, 11)
        parts.append(_text(title, top + 8, f'font-size="11" font-weight="bold" fill="{INK}"'))
        drawing = margin_plot(series, f"{title}. {series.summary}")
        parts.append(f'<g transform="translate({_GAP} {top + 14})">{drawing.svg}</g>')
        top += int(drawing.height) + 14
        for line in textwrap.wrap(printable(series.summary), 68):
            top += _LINE
            parts.append(_text(line, top, f'font-size="{_SIZE}" fill="{MUTED}"'))
        top += 2 * _GAP
    width = WIDTH + 2 * _GAP
    size = f'viewBox="0 0 {width} {top}" width="{2 * width}" height="{2 * top}"'
    paper = f'<rect width="{width}" height="{top}" fill="white"/>'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{paper}{"".join(parts)}</svg>\n'


def _text(text: str, y: float, style: str) -> str:
    return f'<text x="{_GAP}" y="{y}" font-family="{escape(FONT)}" {style}>{escape(text)}</text>'
