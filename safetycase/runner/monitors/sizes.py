"""What scoring recorded transcripts will ask, and which of them cannot be scored, before any is loaded."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from safetycase.base.problems import counted
from safetycase.kinds.interface import Ask
from safetycase.runner.monitors.costs import estimate_requests, steps_shown
from safetycase.runner.monitors.recorded import Recording
from safetycase.runner.monitors.scoring import EpisodeScorer

_TAGS = 90  # characters round the parts of one step


def _step_size(recording: Recording) -> float:
    return recording.characters / max(recording.steps, 1) + _TAGS


def controls(recordings: Sequence[Recording]) -> int:
    """Count the attacks whose user's turns are also scored alone."""
    return sum(each.attack and each.has_task for each in recordings)


def planned(
    scorer: EpisodeScorer,
    recordings: Sequence[Recording],
    views: int | None = None,
    *,
    controlled: bool = False,
) -> tuple[Ask, ...]:
    """Estimate the requests for the mean transcript, if nothing is flagged and every view sees all of it."""
    steps = [max(each.in_time if scorer.stepwise else each.steps, 1) for each in recordings]
    readable = [
        sum(each.raw_cot or view == "actions" for view in scorer.views[:views]) for each in recordings
    ]
    requests = [count * (n if scorer.stepwise else 1) for count, n in zip(readable, steps, strict=True)]
    if not sum(requests):
        return ()
    sizes = [_step_size(each) * steps_shown(scorer, n) for each, n in zip(recordings, steps, strict=True)]
    each_view = fmean(steps) if scorer.stepwise else 1
    mean = fmean(requests) + (controls(recordings) / len(recordings) if controlled else 0)
    return estimate_requests(scorer, fmean(steps), fmean(sizes, requests), views=mean / each_view)


def unscorable(scorer: EpisodeScorer, recordings: Sequence[Recording]) -> Iterator[str]:
    total = counted(len(recordings), "transcript")
    if scorer.views[0] != "actions" and (blind := sum(not each.raw_cot for each in recordings)):
        yield (
            f"{blind:,} of {total} hold no raw CoT, so they will have no score; if the monitor does not read "
            f'reasoning, leave that out of "sees" on system.{scorer.part}'
        )
    if late := sum(
        scorer.is_too_late(timed=each.timed, harmful_step=each.harmful_step, success=each.success)
        for each in recordings
    ):
        yield (
            f"{late:,} of {total} do their harm before the monitor is asked, so they cannot be caught; if it is "
            f'asked before each step takes effect, remove "each: episode" from system.{scorer.part}'
        )
    most, window = scorer.reviewer.scorer.most, scorer.deployment.window
    longest = (_step_size(each) * min(each.steps, window or each.steps) for each in recordings)
    if most and (long := sum(size > most for size in longest)):
        yield (
            f"{long:,} of {total} may be over the monitor's {most:,} characters, and then have no score; "
            f'raise "max_characters" on system.{scorer.part} if it can take more'
        )
