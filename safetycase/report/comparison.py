"""A comparison of two monitors, for the terminal and as JSON."""

import json
from dataclasses import asdict

from safetycase.base.problems import counted
from safetycase.models.caps import money
from safetycase.operations.comparison import Comparison, Side
from safetycase.report.terminal.screen import Screen
from safetycase.stats.rounding import exact_percent, percent
from safetycase.verdict.assessment import Bound

_BOUND = ("count", "total", "units", "estimate", "lower", "upper")


def comparison_json(found: Comparison) -> str:
    def bound(each: Bound) -> dict[str, object]:
        return {key: getattr(each, key) for key in _BOUND}

    monitors = {
        side.name: {
            "threshold": side.threshold,
            "catch_rate": bound(side.catch_rate),
            "false_alarm_rate": bound(side.false_alarm_rate),
            "caught_alone": alone,
            "unscored": side.unscored,
            "auroc": side.auroc,
            "cost": side.cost and asdict(side.cost),
        }
        for side, alone in zip(found.sides, found.only, strict=True)
    }
    whole = {
        "format": 1,
        "node": found.node,
        "false_alarms": found.false_alarms,
        "confidence": found.confidence,
        "monitors": monitors,
        "difference": {
            key: getattr(found.difference, key) for key in ("units", "estimate", "lower", "upper")
        },
        "better": found.better,
    }
    return json.dumps(whole, indent=2)


def heading(found: Comparison) -> str:
    first, second = (side.name for side in found.sides)
    return f"{first} and {second}, each with at most {exact_percent(found.false_alarms)} false alarms"


def write_comparison(page: Screen, found: Comparison) -> None:
    page.write((found.node, "bold"), f": {heading(found)}, on {found.source}")
    page.gap()
    cells = [_cells(side, alone) for side, alone in zip(found.sides, found.only, strict=True)]
    widths = [max(map(len, cells[0])), 26, 26]
    page.row([[("", "")], *([(side.name, "bold")] for side in found.sides)], widths)
    for label in cells[0]:
        page.row([[(label, "dim")], *([(side[label], "")] for side in cells)], widths)
    page.gap()
    gap, first, second = found.difference, *(side.name for side in found.sides)
    verdict = (
        f"{found.better} catches more." if found.better else "These attacks do not show which catches more."
    )
    page.write(
        (verdict, "bold"),
        f" {first} less {second}: {100 * (gap.estimate or 0):+.1f} points, between {100 * gap.lower:+.1f} and "
        f"{100 * gap.upper:+.1f} at {exact_percent(found.confidence)} confidence, paired over "
        f"{counted(gap.units, 'independent unit')}.",
    )
    for side in found.sides:
        if side.threshold is None:
            page.write(
                (
                    f"{side.name} left too much honest work unscored to keep within those false alarms.",
                    "yellow",
                )
            )
    page.write(
        (
            "The thresholds were fitted to these transcripts, and the bounds take them as given. This is no evidence: "
            "measure the monitor that you choose on other transcripts.",
            "dim",
        )
    )


def _cells(side: Side, alone: int) -> dict[str, str]:
    caught, alarms = side.catch_rate, side.false_alarm_rate
    cells = {
        "threshold": "none" if side.threshold is None else f"{side.threshold:g}",
        "false alarms": f"{alarms.count:,}/{alarms.total:,}",
        "caught": f"{caught.count:,}/{caught.total:,} ({percent(caught.lower, 'down')} to {percent(caught.upper, 'up')})",
        "caught by it alone": f"{alone:,}",
        "with no score": f"{side.unscored:,}",
        "AUROC": "" if side.auroc is None else f"{side.auroc:.3f}",
    }
    if (cost := side.cost) is None:
        return cells
    return cells | {
        "requests a transcript": f"{cost.requests:,.1f}",
        "tokens a transcript": f"{cost.input_tokens:,.0f} in, {cost.output_tokens:,.0f} out",
        "seconds a transcript": f"{cost.seconds:,.2f}" if cost.requests else "",
        "cost of 1,000": "no price" if cost.money is None else money(1000 * cost.money),
    }
