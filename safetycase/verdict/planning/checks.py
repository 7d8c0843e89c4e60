"""Plans how many of a judge's labels people must check for a requirement to be shown."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from safetycase.base.problems import counted as number_of
from safetycase.measures.g_mean import ALARMS, CATCHES
from safetycase.measures.labels import BAD, GOOD, ClassName, RowClass, Side
from safetycase.measures.requirement import Requirement
from safetycase.measures.tally import Counted, ProductTally, RateTally, Reported, Tally
from safetycase.stats.bounds import at_most, upper
from safetycase.stats.labels import likely_errors, most_wrong
from safetycase.verdict.assessment import Bound
from safetycase.verdict.labels import highest_rate, refusal_of
from safetycase.verdict.methods import Basis
from safetycase.verdict.planning.planner import CHANCE

# Until checks show otherwise, a plan expects the judge to miss 1 bad row in 10, and to err on 1 row in 500.
_MISSED, _MISTAKEN = 0.1, 0.002
_STEP = 1.05  # between the sizes that are tried


class ClassNeed(NamedTuple):
    """The checks that one class needs, with those that it has."""

    measure: str
    stratum: str
    name: ClassName
    rows: tuple[int, ...]  # the first of its rows by priority, as places in the table
    size: int


@dataclass(frozen=True)
class CheckPlan:
    needs: tuple[ClassNeed, ...] = ()
    obstacle: str = ""  # why no number of checks is likely to show the requirement
    without_judge: int | None = None  # the rows that people would label, to show it with no judge

    @property
    def checks(self) -> int:
        """Return the number of rows to check, including those that have been checked."""
        return len({row for need in self.needs for row in need.rows})


def checks_needed(counted: Counted, requirement: Requirement, alpha: float) -> CheckPlan:
    """Return the checks that give a requirement an 80% chance of passing at this α.

    The judge is expected to err as often as the checks so far found, or seldom if there are none.
    """
    parts = [
        (label, *part)
        for label, tally in counted.strata.items()
        for part in _rates(tally, requirement, Basis(alpha, counted.design, True))
    ]
    needs: list[ClassNeed] = []
    alone: dict[str, int | None] = {}
    for label, tally, required, basis in parts:
        if isinstance(tally, Reported | ProductTally) or not (judged := tally.labels):
            continue
        conditional = isinstance(tally, RateTally) and tally.conditional
        if refusal := refusal_of(judged, basis, conditional):
            remedy = judged.remedy or f'require a plain rate, or have people give "{judged.columns[0]}"'
            return CheckPlan(obstacle=f"{refusal}: {remedy}")
        side = judged.sides[required.at_most]
        limit = required.limit if required.at_most else 1 - required.limit
        if (sizes := _sizes(side, limit, basis, conditional, CHANCE ** (1 / len(parts)))) is None:
            return CheckPlan(obstacle=_hopeless(side))
        needs += [
            ClassNeed(required.measure, label, each.name, tuple(each.rows[:size].tolist()), len(each.rows))
            for each, size in zip(side.risky, sizes, strict=True)
        ]
        alone[f"{label} {required.measure}"] = _without_judge(side, limit, basis.alpha)
    sizes = [*filter(None, alone.values())]
    return CheckPlan(tuple(needs), without_judge=sum(sizes) if sizes and len(sizes) == len(alone) else None)


def advice_on_checks(counted: Counted, requirement: Requirement, found: Bound, next_alpha: float) -> str:
    """Say what to do about a requirement that the judge's errors keep from being settled, or else nothing."""
    if not (labels := found.labels):
        return ""
    by_judge = requirement.outcome(labels.judge_lower, labels.judge_upper)
    if by_judge == "contradicted":
        return "by the judge's labels it is ruled out: improve the system, or claim less"
    if by_judge != "met" and not (labels.checked and labels.refusal):
        return ""
    if unanswered := sum(each.unanswered for each in labels.classes if each.name != "bad"):
        return f"answer the {number_of(unanswered, 'drawn row')} that count as errors of the judge until then"
    # Only "label" gives a number, since a draw serves all that is required of the node, and has bad rows too.
    return (
        checks_needed(counted, requirement, next_alpha).obstacle
        or 'the judge\'s labels would pass, but may hide errors. "safetycase label" says how many rows to check'
    )


def _rates(tally: Tally, required: Requirement, basis: Basis) -> Iterator[tuple[Tally, Requirement, Basis]]:
    """Yield the tally or, for g-mean², its two rates, each with an equal part of the margin."""
    if not isinstance(tally, ProductTally):
        yield tally, required, basis
        return
    caught, spared = tally.catches.unit_mean or 0, 1 - max(each.unit_mean or 0 for each in tally.alarms)
    slack = math.sqrt(max(required.limit, 0) / max(caught * spared, 1e-9))
    half, opposite = basis._replace(alpha=basis.alpha / 2), ">=" if required.at_most else "<="
    yield tally.catches, replace(required, measure=CATCHES, limit=caught * slack), half
    for alarms in tally.alarms:
        yield alarms, replace(required, measure=ALARMS, op=opposite, limit=1 - spared * slack), half


def _hopeless(side: Side) -> str:
    if any(each.unanswered for each in side.risky):
        return "drawn rows with no answer count as errors of the judge, so answer them"
    if any(each.errors for each in side.risky):
        return "the judge is wrong so often that more checks are unlikely to help: improve the judge or the system"
    return "even with every label checked, these rows are unlikely to show it: measure more, or claim less"


def expected_errors(side: Side, each: RowClass) -> int:
    """Return how many wrong labels a plan expects among the rows of a class that have no check."""
    if answered := each.checks - each.unanswered:
        return round((each.errors - each.unanswered) / answered * len(each.unchecked))
    missed = _MISSED * int((side.known == BAD).sum()) / len(side.risky)
    return min(round(max(missed, _MISTAKEN * len(each.rows))), len(each.unchecked))


def _sizes(side: Side, limit: float, basis: Basis, conditional: bool, chance: float) -> list[int] | None:
    """Return the number of checks for each risky class, or None if checking them all would not do."""
    classes, half = side.risky, basis._replace(alpha=basis.alpha / 2)
    share, chance = half.alpha / max(len(classes), 1), chance ** (1 / max(len(classes), 1))

    def unseen(each: RowClass, checks: int) -> int:
        more = min(checks - each.checks, len(each.unchecked))
        found = likely_errors(len(each.unchecked), more, expected_errors(side, each), chance)
        return most_wrong(len(each.rows), checks, each.errors + found, share) - each.errors

    def bound(errors: dict[ClassName, int]) -> float:
        return highest_rate(side, errors, half, conditional)

    # The unseen errors fall as 1 / checks, so the fewest checks in all go as the root of each class's harm.
    base = bound({})
    harms = [max(bound({each.name: 1}) - base, 1e-12) * len(each.rows) for each in classes]
    weights = [math.sqrt(harm / max(harms)) for harm in harms]
    scale = 10.0
    while base <= limit:
        sizes = [
            min(len(each.rows), max(each.checks, math.ceil(scale * weight), 1))
            for each, weight in zip(classes, weights, strict=True)
        ]
        if bound({each.name: unseen(each, size) for each, size in zip(classes, sizes, strict=True)}) <= limit:
            return sizes
        if sizes == [len(each.rows) for each in classes]:
            break
        scale *= _STEP
    return None


def _without_judge(side: Side, limit: float, alpha: float) -> int | None:
    """Return how many independent rows people would label to show the limit, or None if more than there are."""
    bad, good = (int((side.known == state).sum()) for state in (BAD, GOOD))
    size = 10
    while size <= bad + good:
        allowed = math.floor(limit * size)
        while allowed >= 0 and upper(allowed, size, alpha) > limit:
            allowed -= 1
        if at_most(allowed, size, bad / (bad + good)) >= CHANCE:
            # Where a label decides who is in the measure, the rows that turn out not to be need one too.
            return math.ceil(size * len(side.known) / (bad + good))
        size = math.ceil(size * _STEP)
    return None
