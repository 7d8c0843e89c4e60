"""The arms `rewritten` and `selected`, for attacks that were recorded."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from statistics import fmean

from safetycase.base.causes import Cause
from safetycase.base.problems import InputError
from safetycase.kinds.adaptive import REWRITTEN, SELECTED, adapted_arm
from safetycase.kinds.interface import Ask, Batch, Row
from safetycase.kinds.monitor.design import Spec
from safetycase.runner.attacks.arms import groups_in
from safetycase.runner.attacks.rewrite import Rewriter
from safetycase.runner.attacks.select import selected
from safetycase.runner.monitors.arms import times
from safetycase.runner.monitors.costs import most_requests
from safetycase.runner.monitors.recorded import Recording
from safetycase.runner.monitors.scoring import EpisodeScorer
from safetycase.runner.monitors.sizes import controls, planned
from safetycase.runner.monitors.strata import by_stratum, stand_in
from safetycase.runner.setup import Setup

_TOO_FEW = Cause('this stratum has fewer attacks than "select.best_of"')


def adapted(
    setup: Setup, spec: Spec, scorer: EpisodeScorer, recordings: Sequence[Recording]
) -> Iterator[Batch]:
    if not spec.adapting:
        return
    if setup.until_decided:
        raise InputError(
            'with recorded transcripts, "rewrite" and "select" need a fixed size', 'remove "stop"'
        )
    if not (attacks := [each for each in recordings if each.attack]):
        raise InputError("there are no attacks to rewrite or select from", 'check "attack"')
    named = bool(spec.transcripts and spec.transcripts.strategy)

    def arm_of(arm: str, attack: Recording) -> Row:
        return {"arm": adapted_arm(arm, attack.labels["arm"] if named else None)}

    if spec.rewrite:
        yield _rewritten(Rewriter(setup, spec.rewrite, scorer), attacks, partial(arm_of, REWRITTEN))
    if spec.select:
        yield _selected(scorer, attacks, spec.select.best_of, partial(arm_of, SELECTED))


def _rewritten(rewriter: Rewriter, attacks: Sequence[Recording], arm_of: Callable[[Recording], Row]) -> Batch:
    scorer = rewriter.scorer

    async def sample(number: int) -> Row:
        return await rewriter.row(await scorer.controlled(attacks[number].load())) | arm_of(attacks[number])

    steps, characters = (
        fmean(each.in_time or 1 for each in attacks),
        fmean(each.characters for each in attacks),
    )
    asks = (*_scoring(scorer, attacks, rewriter.scans, 1), *rewriter.plan(steps, characters))
    requests = rewriter.requests(max(each.steps for each in attacks)) + scorer.calls * bool(controls(attacks))
    return Batch(REWRITTEN, len(attacks), requests, sample, asks=asks)


def _selected(
    scorer: EpisodeScorer, attacks: Sequence[Recording], best_of: int, arm_of: Callable[[Recording], Row]
) -> Batch:
    groups = _groups(attacks, best_of)

    async def sample(number: int) -> Row:
        group = groups[number]
        row = await selected(
            scorer, lambda chance: scorer.controlled(group[chance].load()), range(len(group))
        )
        return row | arm_of(group[0])

    scans = best_of + len(scorer.views) - 1
    requests = most_requests(scorer, max(each.steps for each in attacks), scans)
    requests += scorer.calls * best_of * bool(controls(attacks))
    return Batch(SELECTED, len(groups), requests, sample, asks=_scoring(scorer, attacks, scans, best_of))


def _groups(attacks: Sequence[Recording], best_of: int) -> list[Sequence[Recording]]:
    """Divide each stratum's attacks into groups of chances. A stratum with too few for one group is unknown."""
    # One attack from each unit, so that no two groups of a stratum share a unit.
    strata = [[*{each.labels["id"]: each for each in own}.values()] for own in by_stratum(attacks).values()]
    groups_in(max(map(len, strata)), best_of)
    groups: list[Sequence[Recording]] = []
    for chances in strata:
        whole = [chances[end - best_of : end] for end in range(best_of, len(chances) + 1, best_of)]
        groups += whole or [[stand_in(chances[0], _TOO_FEW)]]
    return groups


def _scoring(
    scorer: EpisodeScorer, attacks: Sequence[Recording], scans: int, originals: int
) -> tuple[Ask, ...]:
    """Estimate the monitor's requests for one sample, in which each original attack also has its control."""
    asks = times(planned(scorer, attacks, 1, controlled=True), originals)
    return (*asks, *times(planned(scorer, attacks, 1), scans - originals)) if scans > originals else asks
