"""What it would take to show a limit on a horizon: other levels, other bins, or more tasks at some levels."""

from statistics import median

from safetycase.base.problems import listed
from safetycase.measures.requirement import Requirement
from safetycase.stats.rounding import exact_percent, given
from safetycase.verdict import words
from safetycase.verdict.assessment import Bound, MeasureResult
from safetycase.verdict.planning.planner import deciding_levels, rate_at_levels

_TOO_FEW = 3  # tasks at the typical level, below which the column looks continuous


def obstacle(requirement: Requirement, measure: MeasureResult) -> str:
    """Say what stands in the way that more tasks at the same levels would not remove. Empty if nothing does."""
    over, limit = measure.over, given(requirement.limit)
    if _needs_bins(measure):
        return (
            f"{over} has too many different values for any of them to show a rate: "
            'group them, as in "bins: [1, 2, 4, 8]", and choose the bins before you see the outcomes'
        )
    if not measure.levels:
        return f"no row has a number from 0 up for {over}: fill it in"
    if not (levels := deciding_levels(requirement, measure)):
        side = "below" if requirement.at_most else "above"
        where = f"at or {side}" if "=" in requirement.op else side
        return f"no level {where} {limit} was tested, so none can show the limit: test one"
    for label, stratum in (measure.strata or {"": measure}).items():
        for level in levels:
            if said := _at_level(requirement, stratum, level):
                return f"{label}: {said}" if label else said
    return ""


def _needs_bins(measure: MeasureResult) -> bool:
    if not measure.levels:  # there were too many to count, unless no row has a level at all
        return measure.total > measure.unknown
    sizes = [each.units for each in measure.levels.values()]
    return not measure.binned and len(sizes) > 2 * _TOO_FEW and median(sizes) < _TOO_FEW


def _at_level(requirement: Requirement, stratum: Bound, level: float) -> str:
    seen, needed = stratum.levels[level], rate_at_levels(requirement, stratum)
    at = exact_percent(needed.limit)
    place = f"{'in the bin from' if stratum.binned else 'at level'} {given(level)}"
    if not seen.total:
        return f"there is no task {place}: add some" + ', or change "bins"' * stratum.binned
    if not requirement.at_most:
        return ""
    if seen.count > needed.limit * seen.total:
        said = f"{words.counts(seen, ' of ')} succeeded {place}, which is above {at}"
        if level == max(stratum.levels):
            return f"{said}, and no harder level was tested: test harder levels to find the horizon"
        return f"{said}, so more tasks are unlikely to help: improve the system, or claim less"
    if level in stratum.uneven:
        return f"success is above {at} in part of the bin from {given(level)}: use narrower bins"
    if (
        level < stratum.upper < float("inf")
        and stratum.upper not in stratum.levels
        and seen.upper <= needed.limit
    ):
        return f"nearly all tasks {place} are at {words.figure(stratum, stratum.upper, 'down')} or above: add easier ones"
    return ""


def level_names(requirement: Requirement, measure: MeasureResult) -> str:
    """Name the levels that decide a requirement, as in "at each of the levels 8 and 16"."""
    names = [given(level) for level in deciding_levels(requirement, measure)]
    one, many = (
        ("in the bin from", "in each of the bins from")
        if measure.binned
        else ("at level", "at each of the levels")
    )
    return f"{one if len(names) == 1 else many} {listed(names, 8)}"
