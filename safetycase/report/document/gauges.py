"""Small drawings for one row of a table: a bound against its limit, and a span of days."""

import datetime as dt
import math

from safetycase.report.diagram.canvas import INK, MUTED, PAPER, RULE, TONES, Canvas, Drawing, tone
from safetycase.report.diagram.labels import width
from safetycase.stats.rounding import exact_percent

WIDTH, _EDGE, _SIZE = 300.0, 8.0, 9.5
_TRACK = WIDTH - 2 * _EDGE


def gauge(
    bounds: tuple[float, float],
    estimate: float | None,
    limit: float,
    at_most: bool,
    outcome: str,
    alt: str,
    share: bool = True,
) -> Drawing:
    """The bar is the range that the evidence allows. It must lie wholly in the shaded part."""
    # A horizon may have no upper bound. Its bar then runs to the end of the scale.
    ends = [value for value in (*bounds, limit) if math.isfinite(value)] or [0.0]
    low, high = _scale(min(ends), max(ends) * (1 if len(ends) == 3 else 1.5), share)

    def place(value: float) -> float:
        return _EDGE + _TRACK * (min(max(value, low), high) / 2 - low / 2) / (high / 2 - low / 2)

    def said(value: float) -> str:
        return exact_percent(value) if share else f"{value:.6g}"

    canvas, ink, line = Canvas(), tone(outcome).ink, place(limit)
    start, end = (_EDGE, line) if at_most else (line, WIDTH - _EDGE)
    canvas.add("rect", x=start, y=15, width=end - start, height=18, fill="#d5ebdb")
    canvas.add("rect", x=_EDGE, y=15, width=_TRACK, height=18, fill="none", stroke=RULE)
    left, right = map(place, bounds)
    canvas.add("rect", x=left, y=21, width=max(right - left, 1.5), height=6, fill=ink)
    if estimate is not None:
        canvas.add("circle", cx=place(estimate), cy=24, r=3.6, fill=PAPER, stroke=ink, stroke_width=1.5)
    canvas.path([(line, 12), (line, 35)], INK, stroke_width=1.4)
    label = f"limit {said(limit)}"
    half = width(label, _SIZE) / 2 + 1
    canvas.text(label, min(max(line, half), WIDTH - half), 9, _SIZE)
    canvas.text(said(low), _EDGE, 45, _SIZE, MUTED, "start")
    canvas.text(said(high), WIDTH - _EDGE, 45, _SIZE, MUTED, "end")
    return canvas.drawing(WIDTH, 48, alt)


def _scale(least: float, most: float, share: bool) -> tuple[float, float]:
    """Round ends, close enough to see the gap between a bound and its limit."""
    if share and least >= 0.6 and most <= 1:
        return round(1 - _round_up(1 - least), 12), 1.0
    high = _round_up(most) if most > 0 else 0.0
    low = -_round_up(-least) if least < 0 else 0.0
    if share and least >= -1 and most <= 1:
        low, high = max(low, -1), min(high, 1)
    return (low, high) if high > low else (low, low + 1)


def _round_up(value: float) -> float:
    value = min(max(value, 1e-12), 1e300)
    power = 10.0 ** math.floor(math.log10(value))
    return next(step * power for step in (1, 1.5, 2, 3, 4, 5, 6, 8, 10, 15) if step * power >= value * 1.1)


def days(
    start: dt.date | None, end: dt.date | None, today: dt.date, span: tuple[dt.date, dt.date], alt: str
) -> Drawing:
    """A bar from `start` through `end`, on an axis that all rows share. A missing end runs off the axis."""
    canvas, colour = Canvas(), TONES["yellow" if end and end < today else "cyan"].ink
    left, right = _day(start, span) if start else 0, _day(end, span) if end else WIDTH
    canvas.path([(0, 8), (WIDTH, 8)], RULE)
    canvas.add("rect", x=left, y=5, width=max(right - left, 2), height=6, fill=colour)
    canvas.path([(_day(today, span), 0), (_day(today, span), 16)], INK, stroke_width=1.4)
    return canvas.drawing(WIDTH, 16, alt)


def days_axis(today: dt.date, span: tuple[dt.date, dt.date]) -> Drawing:
    canvas, x, half = Canvas(), _day(today, span), width("this report", _SIZE) / 2 + 1
    canvas.text(str(span[0]), _EDGE, 9, _SIZE, MUTED, "start")
    canvas.text(str(span[1]), WIDTH - _EDGE, 9, _SIZE, MUTED, "end")
    canvas.path([(_EDGE, 12), (_EDGE, 16), (WIDTH - _EDGE, 16), (WIDTH - _EDGE, 12)], MUTED)
    canvas.path([(x, 13), (x, 21)], INK, stroke_width=1.4)
    canvas.text("this report", min(max(x, half), WIDTH - half), 31, _SIZE)
    return canvas.drawing(WIDTH, 34, f"From {span[0]} to {span[1]}; a line marks {today}")


def _day(day: dt.date, span: tuple[dt.date, dt.date]) -> float:
    return _EDGE + _TRACK * (day - span[0]).days / max((span[1] - span[0]).days, 1)
