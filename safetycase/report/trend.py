"""A trend as text, as JSON and as a plot."""

import json
from collections.abc import Iterator

from rich.cells import cell_len

from safetycase.base.problems import listed
from safetycase.operations.trend import Trend
from safetycase.report.machine.margins import series_json
from safetycase.report.terminal.screen import Screen, mark
from safetycase.verdict.margins.series import Point, Series

FORMAT = 1


def trend_json(trend: Trend) -> str:
    whole = {
        "format": FORMAT,
        "case": trend.assessment.case.name,
        "as_of": str(trend.assessment.as_of),
        "series": [*map(series_json, trend.series)],
        "notes": trend.notes,
    }
    return json.dumps(whole, indent=2)


def write_trend(screen: Screen, trend: Trend) -> None:
    for series in trend.series:
        screen.heading(f"{series.node}: {series.require}")
        _table(screen, series)
        if borrowed := dict.fromkeys(each for point in series.points for each in point.borrowed):
            screen.write((f"* with today's figures for {listed(borrowed, 4)}", "dim"), first="  ")
        if len(series.points) > 1:
            screen.write((series.summary, "bold yellow" if series.erosions else ""), first="  ")
    screen.gap()
    for note in trend.notes:
        screen.write((note, "dim"))
    screen.write((_closing(trend), "bold"))
    if trend.series:
        said = "A margin is the distance from the bound to today's limit, in percentage points for a rate."
        said += " A trend is not evidence."
        screen.write((said, "dim"))


def _closing(trend: Trend) -> str:
    if not trend.series:
        return "There are no figures to show."
    if not (compared := [each for each in trend.series if len(each.compared) > 1]):
        return "No margin has two points yet. To make a series, use: run --pilot --over agent.model=A,B,C"
    shrinking = sum(each.shrinking for each in compared)
    said = f"Margins that are shrinking: {shrinking} of {len(compared)}"
    earlier = sum(bool(each.erosions) and not each.shrinking for each in compared)
    return f"{said}, and {earlier} shrank at an earlier point." if earlier else f"{said}."


def _remarks(series: Series, point: Point) -> Iterator[str]:
    if any(each.at is point for each in series.erosions):
        yield "shrunk"
    if point.set_aside:
        yield "withdrawn"
    elif point.invalid:
        yield "invalid"
    if point.deciding:
        yield "decides"


def _table(screen: Screen, series: Series) -> None:
    last = series.points[-1].margin
    side = "at most" if last.at_most else "at least"
    rows = [[series.column or "look", "system", "seen", side, "margin", ""]]
    for point in series.points:
        margin, valued = point.margin, point.kind == "value"
        rows.append(
            [
                point.label if valued else f"{point.date} {point.kind}",
                "" if valued else point.label,
                margin.seen_words,
                margin.bound_words.removeprefix(f"{side} ") + ("*" if point.borrowed else ""),
                margin.distance_words.removesuffix(" points"),
                ", ".join(_remarks(series, point)),
            ]
        )
    kept = [place for place in range(len(rows[0])) if not place or any(row[place] for row in rows[1:])]
    rows = [[row[place] for place in kept] for row in rows]
    widths = [max(cell_len(screen.safe(row[place])) for row in rows) for place in range(len(kept))]
    while sum(widths) + 2 * len(widths) + 2 > screen.width and max(widths[1:]) > 8:
        widths[widths.index(max(widths[1:]), 1)] -= 1
    screen.row([[(text, "dim")] for text in rows[0]], widths, "    ")
    for point, row in zip(series.points, rows[1:], strict=True):
        sign, colour = mark("invalid" if point.invalid else point.margin.outcome)
        screen.row([[(text, "")] for text in row], widths, (f"  {sign} ", colour))
