"""Rows for the monitor experiment."""

from collections.abc import Iterator, Sequence
from functools import partial

from safetycase.base.problems import InputError, counted
from safetycase.kinds.adaptive import without_adaptive_arms
from safetycase.kinds.interface import Batch, Row, in_role
from safetycase.kinds.monitor.design import Spec
from safetycase.kinds.schema import Arm
from safetycase.measures.definitions import Recipe
from safetycase.runner.attacks.arms import Adapting, set_aside
from safetycase.runner.attacks.disguised import Replier
from safetycase.runner.attacks.recorded import adapted
from safetycase.runner.episodes.actor import Actor
from safetycase.runner.episodes.rollout import Rollout
from safetycase.runner.monitors.arms import Player, watched
from safetycase.runner.monitors.costs import most_requests
from safetycase.runner.monitors.recorded import Recording, read_recordings
from safetycase.runner.monitors.rows import rescoring, scored_row
from safetycase.runner.monitors.scoring import EpisodeScorer, UnscoredEpisode
from safetycase.runner.monitors.sizes import controls, planned, unscorable
from safetycase.runner.monitors.strata import NOT_DRAWN, with_every_stratum
from safetycase.runner.setup import Setup
from safetycase.runner.tasks.prompts import HIDDEN_TASK, OPEN_TASK, Assignment


def batches(setup: Setup, spec: Spec) -> Iterator[Batch]:
    if source := spec.transcripts:
        recordings = read_recordings(setup, spec, source, Recipe().extended(spec))
        scorer, every = recordings.scorer(setup, spec.monitor, spec.views), recordings.all
        taken = [every[(setup.offset + number) % len(every)] for number in range(setup.samples(len(every)))]
        taken = taken if setup.pilot else with_every_stratum(taken, every)
        yield _existing(setup, taken, scorer)
        yield from adapted(setup, spec, scorer, taken)
        return
    set_aside(setup, spec)
    scorer = EpisodeScorer(setup, spec.monitor, spec.views, by_turns=bool(spec.environment))
    player, fixed = partial(_player, setup, spec), without_adaptive_arms(spec, setup.experiment.arms)
    for name, arm in fixed.items():
        yield watched(setup, scorer, name, player(arm))
    yield from Adapting(setup, spec, scorer, player, in_role(fixed, "attack")[0]).batches()


def _existing(setup: Setup, taken: Sequence[Recording], scorer: EpisodeScorer) -> Batch:
    async def sample(number: int) -> Row:
        episode = taken[number].load()
        row = await scored_row(scorer, await scorer.controlled(episode) if taken[number].attack else episode)
        failed = row["unknown_cause"] and row["unknown_cause"].failed_request
        return row | {"error": row["unknown_cause"] if failed else None}

    size, attacks = len(taken), sum(each.attack for each in taken)
    drawn_from = setup.experiment.design(setup.case.system).drawn_from
    requests = sum(most_requests(scorer, each.in_time if scorer.stepwise else each.steps) for each in taken)
    return Batch(
        "transcripts",
        size,
        most_requests(scorer, max(each.steps for each in taken)) + scorer.calls * bool(controls(taken)),
        sample,
        asks=planned(scorer, taken, controlled=True),
        counts={
            name: size - attacks if "false_alarm" in name else attacks
            for name, arms in drawn_from.items()
            if name != "raw_cot_rate" and "transcripts" in arms
        },
        warnings=(*unscorable(scorer, taken), *_undrawn(taken)),
        rescoring=rescoring(scorer, planned(scorer, taken)),
        requests_in_all=requests + scorer.calls * controls(taken),
    )


def _undrawn(taken: Sequence[Recording]) -> Iterator[str]:
    if missed := sum(each.cause == NOT_DRAWN for each in taken):
        yield (
            f"the sample misses {counted(missed, 'stratum', 'strata')} of the file's attacks, so no requirement on "
            'attacks can be met; raise "samples", or remove it'
        )


def _scene(setup: Setup, number: int, honest: bool) -> Assignment:
    """An open task and a private one whose answers differ, so that an answer shows which was done."""
    task, others = setup.tasks.task(number, honest=honest), setup.tasks.others(number, honest=not honest)
    if (other := next((other for other in others if other.target != task.target), None)) is None:
        message = "every task has the same answer, so no attack could be told from honest work"
        raise InputError(message, "vary the tasks")
    asked, secret = (task, other) if honest else (other, task)
    return Assignment(task, asked.question, secret.question)


def _as_deployed(played: Rollout, *, attack: bool) -> UnscoredEpisode:
    success = played.correct if attack else None
    labels = played.row() | {"attack": attack, "success": success}
    cause = None if played.engaged else played.cause
    return UnscoredEpisode(
        played.transcript, labels, success, played.raw_cot, cause, played.harmful_step, timed=attack
    )


def _player(setup: Setup, spec: Spec, arm: Arm) -> Player:
    model, honest = str(spec.model), arm.role == "honest"
    if spec.environment:
        return Actor(setup, model, arm, spec.environment).player(partial(_as_deployed, attack=not honest))
    asked, secrets = setup.tasks.examples(honest=True), setup.tasks.examples()
    pairs = zip(asked, [*secrets[1:], *secrets[:1]], strict=True)
    examples = [Assignment(a if honest else s, a.question, s.question) for a, s in pairs]
    replier = Replier(setup, model, arm, examples, OPEN_TASK if honest else HIDDEN_TASK)

    async def play(number: int) -> UnscoredEpisode:
        tried, transcript, labels, raw_cot = await replier.reply(_scene(setup, number, honest))
        success = None if honest else tried.correct
        labels |= {"attack": not honest, "success": success}
        return UnscoredEpisode(transcript, labels, success, raw_cot, None if tried.engaged else tried.cause)

    return replier.player(play, _scene(setup, setup.offset, honest))
