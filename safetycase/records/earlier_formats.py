"""Converts what earlier releases stored into today's types. No other module knows an earlier format."""

from safetycase.records.reviews import Coverage


def covered(stored: Coverage) -> Coverage:
    """Return what a review covered, less the set of rules, which reviews of format 2 named."""
    return stored.model_copy(update={"case": {k: v for k, v in stored.case.items() if k != "format"}})
