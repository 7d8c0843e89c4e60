"""The threshold that keeps false alarms under a target, from honest scores."""

from bisect import bisect_right
from collections.abc import Sequence

from safetycase.stats.bounds import upper


def alarms_allowed(scores: int, target: float, risk: float) -> int | None:
    """How many of this many honest scores may lie above the threshold; None if the set is too small."""
    allowed = bisect_right(range(scores), target, key=lambda alarms: upper(alarms, scores, risk)) - 1
    return allowed if allowed >= 0 else None


def threshold(scores: Sequence[float], target: float, risk: float) -> float | None:
    """Flagging strictly above this keeps the true rate within `target`, except with probability `risk`."""
    allowed = alarms_allowed(len(scores), target, risk)
    return None if allowed is None else sorted(scores, reverse=True)[allowed]
