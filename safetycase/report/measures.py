"""The measures that a report lists for a piece of evidence."""

import re

from safetycase.verdict.assessment import Bound, EvidenceResult, MeasureResult
from safetycase.verdict.bounds import measure

_EXPRESSION = re.compile(r"[_=<>\"`(;]|^(not )?\S+( (and|or) (not )?\S+)*$")


def is_expression(definition: str) -> bool:
    """Return whether a measure's definition reads as an expression, and not as words."""
    return bool(_EXPRESSION.search(definition))


def nearest_limit(evidence: EvidenceResult, name: str, bound: Bound) -> float | None:
    """Return the limit on a measure that is nearest to these bounds, so that rounding can keep clear of it."""
    required = (each.requirement for each in (*evidence.requirements, *evidence.controls))
    limits = (each.limit for each in required if each.measure == name)
    return min(
        limits, key=lambda limit: min(abs(limit - bound.lower), abs(limit - bound.upper)), default=None
    )


def shown_measures(evidence: EvidenceResult, alpha: float) -> dict[str, MeasureResult]:
    """Return the judged measures, and a monitor's g-mean² even if no requirement made the verdict bound it."""
    counted = evidence.observation.measured.measures if evidence.measures else {}
    return {name: evidence.measures.get(name) or measure(each, alpha) for name, each in counted.items()}
