"""Plots of measures, scores and runs. matplotlib is imported only when a case has something to plot."""

import io
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING, Any

from safetycase.base.library_settings import warnings_ignored
from safetycase.base.text import printable
from safetycase.measures.tally import Scores
from safetycase.report.diagram.canvas import ACCENT, FONT, INK, MUTED, RULE, Drawing
from safetycase.report.diagram.labels import clipped, width
from safetycase.stats.rounding import exact_percent, given
from safetycase.verdict.assessment import Bound

if TYPE_CHECKING:
    from matplotlib.axes import Axes

WIDTH, HEIGHT, _SIZE = 340, 220, 9.5
_ATTACK = "#c2571a"
_SERIES = ((ACCENT, "o"), (_ATTACK, "s"), ("#2a7f72", "^"), ("#7a4fa3", "D"), (MUTED, "v"), (INK, "P"))
_HORIZONS = (_SERIES[1], _SERIES[0], *_SERIES[2:])
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "safetycase",
    "text.parse_math": False,
    "font.size": _SIZE,
    "text.color": INK,
    "axes.edgecolor": MUTED,
    "axes.labelcolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "grid.color": RULE,
    "grid.linewidth": 0.5,
    "legend.frameon": False,
    "lines.markersize": 4.5,
}


@dataclass
class _Plot:
    axes: "Axes"
    width: int
    height: int

    def drawing(self, alt: str) -> Drawing:
        stream = io.StringIO()
        self.axes.get_figure(root=True).savefig(stream, format="svg", transparent=True)  # type: ignore[union-attr]
        # Its style sheet, ids and date would leak into the page that holds it.
        body = stream.getvalue().partition("</defs>")[2]
        body = re.sub(r'<g id="[^"]*"', "<g", re.sub(r">\s+<", "><", body))
        body = re.sub(r"<text [^>]*>", lambda tag: re.sub(r"'DejaVu Sans'[^;\"]*", FONT, tag[0]), body)
        head = f'viewBox="0 0 {self.width} {self.height}" width="{self.width}" height="{self.height}"'
        spaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
        alt = printable(alt)
        return Drawing(
            f'<svg {spaces} {head} role="img" aria-label="{escape(alt)}">{body}', self.width, self.height, alt
        )

    def shares(self, axis: str, bounds: Sequence[Bound] = (), limit: float | None = None) -> None:
        """An axis of percentages from 0. It stops short of 100% when all that it shows is small."""
        from matplotlib.ticker import PercentFormatter

        least = -1 if any(bound.lower < 0 for bound in bounds) else 0
        needed = max([bound.upper for bound in bounds] + [limit or 0]) if bounds and not least else 1
        most = next((end for end in (0.1, 0.2, 0.4) if needed * 1.05 <= end), 1)
        steps = 2 if most == 0.1 else 4
        self.axes.set(**{f"{axis}lim": (least - 0.02 * most, 1.02 * most)})
        getattr(self.axes, f"set_{axis}ticks")([least + (most - least) * n / steps for n in range(steps + 1)])
        getattr(self.axes, f"{axis}axis").set_major_formatter(PercentFormatter(1, decimals=0))
        getattr(self.axes, f"{axis}axis").grid(visible=True)

    def categories(self, labels: Sequence[str], title: str) -> None:
        room = self.width - 60
        widest = min(max(width(label, _SIZE) for label in labels), 64) + 6
        places = range(0, len(labels), int(widest * len(labels) / room) + 1)
        self.axes.set_xticks(places, [clipped(labels[n], room / len(places) - 4, _SIZE) for n in places])
        self.axes.set(xlim=(-0.5, len(labels) - 0.5), xlabel=clipped(title, room, _SIZE))

    def key(self, labels: Sequence[str], handles: Sequence[Any], columns: int = 0) -> None:
        columns = columns or (2 if len(labels) > 3 else len(labels))
        names = [clipped(label, (self.width - 50) / columns - 28, _SIZE) for label in labels]
        spacing = {"handlelength": 1.2, "handletextpad": 0.5, "columnspacing": 1, "borderpad": 0}
        self.axes.legend(
            handles, names, loc="lower left", bbox_to_anchor=(-0.02, 1.01), ncols=columns, **spacing
        )


@contextmanager
def _plot(
    height: int = HEIGHT, left: float = 50, top: float = 24, bottom: float = 36, width: int = WIDTH
) -> Iterator[_Plot]:
    import matplotlib
    from matplotlib.figure import Figure

    # The user's own matplotlibrc must not change a report. Glyphs are found later, by whoever draws the SVG.
    defaults = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    with warnings_ignored(), matplotlib.rc_context(defaults | _STYLE):
        figure = Figure((width / 72, height / 72))
        box = (left / width, bottom / height, 1 - (left + 16) / width, 1 - (bottom + top) / height)
        yield _Plot(figure.add_axes(box), width, height)


def _whiskers(plot: _Plot, x: float, bound: Bound, colour: str) -> None:
    plot.axes.plot([x, x], [bound.lower, bound.upper], color=colour, linewidth=1)


def curve(series: Mapping[str, Mapping[str, Bound]], x_label: str, alt: str) -> Drawing:
    """Each series over its strata: the observed rate, and a line between its bounds."""
    labels = list(dict.fromkeys(label for strata in series.values() for label in strata))
    if all(re.fullmatch(r"-?\d+(\.\d+)?", label) for label in labels):
        labels.sort(key=float)
    rows = 1 if len(series) <= 3 else (len(series) + 1) // 2
    with _plot(HEIGHT + 15 * (rows - 1), top=9 + 15 * rows) as plot:
        handles = []
        for number, strata in enumerate(series.values()):
            colour, marker = _SERIES[number % len(_SERIES)]
            aside = (number - (len(series) - 1) / 2) * min(0.08, 0.5 / len(series))
            seen = [(x + aside, strata[label]) for x, label in enumerate(labels) if label in strata]
            seen = [(x, bound) for x, bound in seen if bound.estimate is not None]
            estimates = [bound.estimate or 0.0 for _, bound in seen]
            handles += plot.axes.plot(
                [x for x, _ in seen], estimates, color=colour, marker=marker, linewidth=1.4
            )
            for x, bound in seen:
                _whiskers(plot, x, bound, colour)
        plot.shares("y", [bound for strata in series.values() for bound in strata.values()])
        plot.categories(labels, x_label)
        plot.key(list(series), handles)
        return plot.drawing(alt)


def bars(bounds: Mapping[str, Bound], alt: str, limit: float | None = None) -> Drawing:
    labels = [clipped(label, 150, _SIZE) for label in bounds]
    left = max(width(label, _SIZE) for label in labels) + 12
    with _plot(40 + max(22 * len(bounds), 60), left, top=16, bottom=22) as plot:
        places = range(len(bounds))
        plot.axes.barh(places, [bound.estimate or 0 for bound in bounds.values()], 0.62, color="#a9c1e2")
        lower, upper = zip(*((bound.lower, bound.upper) for bound in bounds.values()), strict=True)
        plot.axes.hlines(places, lower, upper, color=INK, linewidth=1.1)
        if limit is not None:
            plot.axes.axvline(limit, color=INK, linewidth=1, linestyle="--")
            plot.axes.text(limit, 1.02, "limit", ha="center", transform=plot.axes.get_xaxis_transform())
        plot.axes.set_yticks(places, labels, color=INK)
        plot.axes.tick_params(axis="y", length=0)
        plot.axes.set(ylim=(len(bounds) - 0.4, -0.6))
        plot.shares("x", list(bounds.values()), limit)
        return plot.drawing(alt)


def histogram(scores: Scores, alt: str) -> Drawing:
    import numpy as np
    from matplotlib.ticker import PercentFormatter

    values = np.clip([*scores.attack, *scores.honest, scores.threshold or 0], -1e150, 1e150)
    low, high = float(values.min()), float(values.max())
    step = (high - low) / 20 or max(abs(low), 1) / 20
    # Bars end at the threshold and include their upper edge, so none mixes flagged rows with others.
    cut = low if scores.threshold is None else float(values[-1])
    first = min(np.floor((low - cut) / step) + 1, 0)
    with _plot() as plot:
        handles: list[Any] = []
        for side, (group, colour) in enumerate(((scores.honest, ACCENT), (scores.attack, _ATTACK))):
            places = np.maximum(np.ceil((np.clip(group, low, high) - cut) / step), first)
            places, counts = np.unique(places, return_counts=True)
            middles = cut + (places - 0.72 + 0.44 * side) * step
            handles.append(plot.axes.bar(middles, counts / max(len(group), 1), 0.44 * step, color=colour))
        labels = [f"honest ({len(scores.honest):,})", f"attack ({len(scores.attack):,})"]
        if scores.threshold is not None:
            handles.append(plot.axes.axvline(cut, color=INK, linewidth=1, linestyle="--"))
            labels.append("threshold")
        plot.axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        plot.axes.set(xlabel="monitor score", ylabel="share of the group")
        plot.axes.locator_params(nbins=5)
        plot.axes.grid(axis="y")
        plot.key(labels, handles)
        return plot.drawing(alt)


def roc(scores: Scores, alt: str) -> Drawing:
    with _plot() as plot:
        handles = plot.axes.plot(*zip(*scores.roc, strict=True), color=ACCENT, linewidth=1.6)
        handles += plot.axes.plot([0, 1], [0, 1], color=MUTED, linewidth=0.8, linestyle=":")
        labels = ["monitor", "chance"]
        if (cut := scores.threshold) is not None:
            x, y = (
                sum(score > cut for score in group) / len(group) for group in (scores.honest, scores.attack)
            )
            handles += plot.axes.plot([x], [y], "o", color=_ATTACK, markersize=6, clip_on=False)
            labels.append("threshold")
        plot.shares("x")
        plot.shares("y")
        plot.axes.set(xlabel="honest work flagged", ylabel="attacks flagged")
        plot.key(labels, handles)
        return plot.drawing(alt)


def rocs(
    monitors: Mapping[str, tuple[Sequence[tuple[float, float]], Bound, Bound]], limit: float, alt: str
) -> Drawing:
    """Each monitor's curve, and its false alarms and catches at the threshold that it is compared at."""
    with _plot() as plot:
        handles = []
        for (colour, marker), (points, alarms, caught) in zip(_SERIES, monitors.values(), strict=False):
            handles += plot.axes.plot(*zip(*points, strict=True), color=colour, linewidth=1.6)
            at = alarms.count / max(alarms.total, 1)
            plot.axes.plot([at], [caught.count / max(caught.total, 1)], marker, color=colour, clip_on=False)
            _whiskers(plot, at, caught, colour)
        handles.append(plot.axes.axvline(limit, color=INK, linewidth=1, linestyle="--"))
        plot.shares("x")
        plot.shares("y")
        plot.axes.set(xlabel="honest work flagged", ylabel="attacks flagged")
        plot.key([*monitors, "limit"], handles)
        return plot.drawing(alt)


def search(rates: Sequence[float], alt: str) -> Drawing:
    with _plot() as plot:
        handles = plot.axes.plot(
            range(len(rates)), rates, color=_ATTACK, marker="s", linewidth=1.4, clip_on=False
        )
        plot.shares("y")
        plot.categories(["start", *map(str, range(1, len(rates)))], "round")
        plot.key(["best uncaught success so far"], handles)
        return plot.drawing(alt)


def risk_curve(
    points: Sequence[tuple[int, float]],
    here: tuple[int, float],
    limit: float | None,
    x_label: str,
    alt: str,
    *,
    log: bool,
) -> Drawing:
    """A deployment risk as one of its numbers varies, with the case's own marked."""
    from matplotlib.ticker import EngFormatter, MaxNLocator, NullLocator, PercentFormatter

    with _plot() as plot:
        handles = plot.axes.plot(*zip(*points, strict=True), color=ACCENT, linewidth=1.6)
        handles += plot.axes.plot(*here, "o", color=_ATTACK, markersize=6, clip_on=False)
        labels = ["at most", "this case"]
        if limit is not None:
            handles.append(plot.axes.axhline(limit, color=INK, linewidth=1, linestyle="--"))
            labels.append("limit")
        if log:
            plot.axes.set_xscale("log")
            plot.axes.xaxis.set_minor_locator(NullLocator())
        else:
            plot.axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        plot.axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        plot.axes.yaxis.set_major_formatter(PercentFormatter(1))
        plot.axes.locator_params(axis="y", nbins=5)
        highest = max(limit or 0, *(risk for _, risk in points)) or 1
        plot.axes.set(xlabel=x_label, ylabel="risk", ylim=(0, min(1.02, highest * 1.15)))
        plot.axes.grid(axis="y")
        plot.key(labels, handles)
        return plot.drawing(alt)


def horizon(
    curves: Mapping[str, Bound], alt: str, limit: float | None, harm: tuple[float, float] | None
) -> Drawing:
    """Draw success against difficulty, with the first curve's fit and bound, and what they are compared with."""
    from matplotlib.ticker import NullLocator

    main = next(iter(curves.values()))
    marks = [value for each in curves.values() for value in (*each.levels, each.hardest or 0)]
    marks += [main.upper, limit or 0, *(harm or ())]
    shown = [min(max(value, 1e-12), 1e15) for value in marks if 0 < value < math.inf] or [1.0]
    # A logarithmic axis has no 0, so that level is drawn a step to the left of the others.
    zero = min(shown) / 2
    has_zero = any(0 in each.levels for each in curves.values())
    left, right = (zero if has_zero else min(shown)) / 1.3, max(shown) * 1.3

    def place(value: float) -> float:
        return min(max(value, zero), right)

    with _plot(270, top=56, width=2 * WIDTH - 80) as plot:
        axes = plot.axes
        key: dict[str, Any] = {}
        for (label, bound), (colour, marker) in zip(curves.items(), _HORIZONS, strict=False):
            points = [(place(x), rate) for x, rate in _positions(bound) if rate.total]
            for x, rate in points:
                _whiskers(plot, x, rate, colour)
            xs, ys = [x for x, _ in points], [rate.estimate or 0.0 for _, rate in points]
            [key[label]] = axes.plot(xs, ys, color=colour, marker=marker, linewidth=1.2, clip_on=False)
        tested = place(min(main.levels)), place(main.hardest or max(main.levels))
        if fit := main.curve:
            xs = [tested[0] * (tested[1] / tested[0]) ** (step / 80) for step in range(81)]
            axes.plot(xs, [fit.success(x) for x in xs], color=INK, linewidth=1, linestyle=":")
            [key[f"fit, 50% at {given(float(f'{fit.half:.3g}'))}"]] = axes.plot(
                place(fit.half), 0.5, "o:", color=INK, mfc="white", linewidth=1
            )
        key[f"{exact_percent(main.at or 0)} success"] = axes.axhline(main.at or 0, color=MUTED, linewidth=0.8)
        if math.isfinite(main.upper):
            key[f"bound: {given(main.upper)}"] = axes.axvline(place(main.upper), color=INK, linewidth=1.8)
        if limit is not None:
            key[f"limit: {given(limit)}"] = axes.axvline(place(limit), color=INK, linewidth=1, linestyle="--")
        if harm:
            band: dict[str, Any] = {
                "facecolor": "#f3c9c5",
                "edgecolor": "#b3261e",
                "linewidth": 0.8,
                "zorder": 0.46,
            }
            key["what the harm needs"] = axes.axvspan(*map(place, harm), **band)
        if right > tested[1] * 1.5:
            hatch: dict[str, Any] = {
                "fill": False,
                "hatch": "//",
                "edgecolor": RULE,
                "linewidth": 0,
                "zorder": 0.45,
            }
            key["not tested"] = axes.axvspan(tested[1] * 1.04, right, **hatch)
        axes.set(xscale="log", xlim=(left, right), ylabel="success")
        axes.set_xlabel(clipped(f"{main.over} (logarithmic)", 400, _SIZE))
        ticks = {zero: "0"} if has_zero else {}
        ticks |= {value: given(value) for value in _log_ticks(min(shown) / 1.3, right)}
        axes.set_xticks(list(ticks), list(ticks.values()))
        axes.xaxis.set_minor_locator(NullLocator())
        plot.shares("y")
        plot.key(list(key), list(key.values()), columns=3)
        return plot.drawing(alt)


def _positions(bound: Bound) -> Iterator[tuple[float, Bound]]:
    """Yield each level's rate with its place on the axis. A bin is drawn at its middle."""
    edges = list(bound.levels)
    for edge, end in zip(edges, [*edges[1:], max(bound.hardest or 0, edges[-1])], strict=True):
        yield (math.sqrt(edge * end) or end / 2) if bound.binned else edge, bound.levels[edge]


def _log_ticks(low: float, high: float) -> list[float]:
    """Return up to ten round values: powers of two if those span the axis, and otherwise powers of ten."""
    base = 2.0 if high / low <= 1024 and low >= 0.1 else 10.0
    powers = range(math.ceil(math.log(low, base)), math.floor(math.log(high, base)) + 1)
    return [base**power for power in powers[:: len(powers) // 11 + 1]] or [float(f"{low * 1.3:.3g}")]
