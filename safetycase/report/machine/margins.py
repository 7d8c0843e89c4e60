"""Margins as JSON. A bound or a margin that is infinite is null."""

import math
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # an audit of cases with no history does not load these
    from safetycase.verdict.margins.margin import Margin
    from safetycase.verdict.margins.series import Series


def margin_json(margin: "Margin") -> dict[str, Any]:
    numbers = {
        "estimate": margin.estimate,
        "lower": margin.lower,
        "upper": margin.upper,
        "limit": margin.limit,
        "margin": margin.distance,
    }
    finite = {key: None if each is None or math.isinf(each) else each for key, each in numbers.items()}
    return {**finite, "outcome": margin.outcome, "stratum": margin.stratum, "seen": margin.seen_words}


def series_json(series: "Series") -> dict[str, Any]:
    points = [
        {
            "kind": point.kind,
            "label": point.label,
            "date": point.date and str(point.date),
            "run": point.run,
            "deciding": point.deciding,
            "withdrawn": point.set_aside,
            "invalid": point.invalid,
            "borrowed": point.borrowed,
            "shrunk": any(each.at is point for each in series.erosions),
            **margin_json(point.margin),
        }
        for point in series.points
    ]
    return {
        "node": series.node,
        "require": series.require,
        "by": series.column,
        "shrinking": series.shrinking,
        "summary": series.summary,
        "points": points,
    }
