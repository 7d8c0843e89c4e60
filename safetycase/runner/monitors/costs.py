"""Estimates the requests that scoring an episode will take."""

from safetycase.kinds.interface import Ask
from safetycase.monitors.scorers import PromptedMonitor
from safetycase.runner.monitors.scoring import EpisodeScorer


def most_requests(scorer: EpisodeScorer, steps: int = 1, views: int | None = None) -> int:
    """Return the most requests that one episode can take."""
    rewording = scorer.reviewer.rewording
    reworded = 2 * steps * rewording.calls if rewording else 0
    return (views or len(scorer.views)) * (steps if scorer.stepwise else 1) * scorer.calls + reworded


def steps_shown(scorer: EpisodeScorer, steps: float) -> float:
    """Return how many steps the mean prompt shows, for an episode of so many steps."""
    most = min(steps, scorer.deployment.window or steps)
    return most - most * (most - 1) / (2 * steps) if scorer.stepwise and steps else most


def estimate_requests(
    scorer: EpisodeScorer,
    steps: float,
    characters: float,
    *,
    views: float | None = None,
    replies: bool = False,
) -> tuple[Ask, ...]:
    """Estimate one episode's requests. With `replies`, its steps are still to be written, and not in `characters`."""
    asks, prompted, rewording = [], scorer.reviewer.scorer, scorer.reviewer.rewording
    if isinstance(prompted, PromptedMonitor):
        requests = (len(scorer.views) if views is None else views) * (steps if scorer.stepwise else 1)
        one_word = prompted.part.score == "logprobs"
        reads = steps_shown(scorer, steps) if replies else 0
        size = prompted.overhead + characters
        asks.append(Ask(scorer.part, size, requests, 1 if one_word else None, reads, not one_word))
    if rewording and rewording.calls:
        asks.append(rewording.plan(2 * steps, 0 if replies else characters / steps_shown(scorer, steps)))
    return tuple(asks)
