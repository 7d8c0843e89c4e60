"""The measures that a report lists for a piece of evidence."""

from safetycase.verdict.assessment import EvidenceResult, MeasureResult
from safetycase.verdict.bounds import measure


def shown_measures(evidence: EvidenceResult, alpha: float) -> dict[str, MeasureResult]:
    """Return the judged measures, and a monitor's g-mean² even if no requirement made the verdict bound it."""
    counted = evidence.observation.measured.measures if evidence.measures else {}
    return {name: evidence.measures.get(name) or measure(each, alpha) for name, each in counted.items()}
