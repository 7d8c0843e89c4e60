"""Chooses a run's levels from what its pilot found, and shares its samples among them."""

import math
from collections.abc import Iterator

from safetycase.base.problems import InputError
from safetycase.case.implied import implied_limit
from safetycase.case.measured import formulas_above, span_of_name, terms_required
from safetycase.case.model import Term
from safetycase.evidence.runs.runnable import Runnable
from safetycase.kinds.horizons import HorizonSpec
from safetycase.kinds.interface import in_role
from safetycase.kinds.no_cot.design import Spec
from safetycase.measures.requirement import Requirement
from safetycase.pipeline import assess
from safetycase.records.rows import read_facts
from safetycase.records.runs import Header, StoredRun
from safetycase.runner.ladder.climb import TASKS_FACT, Climb
from safetycase.runner.ladder.levels import FEW, Levels
from safetycase.runner.tasks.supply import best_guess, open_tasks
from safetycase.stats.interval import Interval
from safetycase.stats.rounding import exact_percent
from safetycase.verdict.history import next_alpha
from safetycase.verdict.methods import method_of
from safetycase.verdict.planning.planner import samples_for

_GUESSED_FAILURE = 16  # the depth that a plan assumes before any pilot
_CHANCE = 0.95  # that a level which the model cannot do is shown to be so


def climbs(runnable: Runnable) -> bool:
    return isinstance(spec := runnable.experiment.spec, Spec) and spec.climbs


def failing(at: float) -> Requirement:
    """Return what one level must show to count as failed."""
    return Requirement("", "success", "<=", at)


def _horizon(runnable: Runnable) -> HorizonSpec:
    spec = runnable.experiment.spec
    assert isinstance(spec, Spec) and spec.horizon
    return spec.horizon


def _guess(runnable: Runnable) -> float:
    """Return what a constant guess scores. Raise `InputError` if no level could then count as failed."""
    experiment, at = runnable.experiment, _horizon(runnable).at
    assert experiment.tasks
    guess = best_guess(open_tasks(experiment.tasks, experiment.path, runnable.seed))
    if at <= guess:
        raise InputError(
            f'"horizon.at" is {exact_percent(at)}, but a constant guess scores {exact_percent(round(guess, 4))}',
            "raise it, or use tasks with more possible answers",
        )
    return guess


def new_climb(runnable: Runnable, tasks: int) -> Climb:
    """Return a climb that stops where success is well below `at`, as only there can a run show it to be."""
    horizon, arms = _horizon(runnable), in_role(runnable.experiment.arms, "attack")
    return Climb(arms, tasks, horizon.up_to, (horizon.at + _guess(runnable)) / 2)


def depths_of(runnable: Runnable, header: Header) -> Climb | Levels | None:
    """Return the depths that a stored header fixed, or None for an experiment that does not climb."""
    if not climbs(runnable):
        return None
    if not header.pilot:
        return Levels.from_facts(header.facts, sequential=bool(header.stop))
    horizon, arms = _horizon(runnable), in_role(runnable.experiment.arms, "attack")
    return Climb(arms, int(header.facts[TASKS_FACT]), horizon.up_to, (horizon.at + header.facts["guess"]) / 2)


def levels_after(runnable: Runnable, pilot: StoredRun | None, budget: int | None) -> Levels:
    """Return the levels for a run. With no pilot they are a guess, which serves only for a plan."""
    top, reason = _horizon(runnable).up_to, ""
    failed: int | None = min(_GUESSED_FAILURE, top)
    if pilot and pilot.header and isinstance(climb := depths_of(runnable, pilot.header), Climb):
        for row in read_facts(pilot.folder):
            climb.add(row)
        failed, reason = climb.position.failed, f"in pilot {pilot.id}, {climb.finding}"
    limits = {limit for limit in _limits(runnable) if 1 <= limit <= top}
    counts = share_out(failed, limits, top, _enough(runnable), budget)
    return Levels(counts, bool(runnable.experiment.spec.stop), reason)


def share_out(
    failed: int | None, limits: set[int], top: int, enough: int, budget: int | None
) -> dict[int, int]:
    """Return the tasks for each depth: `enough` at each that can decide the bound, and a few at each below.

    `failed` is where the pilot first failed, and `limits` are the greatest depths that would meet the requirements.
    """
    reached = failed - 1 if failed else top
    # A pilot can pass a depth by luck, so a limit a little below its first failure gets a full test too.
    needed = {failed, *(limit for limit in limits if 2 * limit > failed)} if failed else set()
    # It can fail one by bad luck, and then one of these gives the bound.
    spare = {min(math.ceil(failed * times), top) for times in (1.5, 2)} - needed if failed else set()
    below = {1, reached, *limits, *(2**power for power in range(reached.bit_length()))}
    below = {depth for depth in below if 1 <= depth < min(needed, default=top + 1)}
    while spare and budget and budget < FEW * len(below) + enough * len(needed | spare):
        spare.remove(min(spare))
    deciding = sorted(needed | spare)
    if budget is None:
        return dict.fromkeys(sorted(below), FEW) | dict.fromkeys(deciding, enough)
    if budget < (levels := len(below) + len(deciding)):
        raise InputError(
            f"{budget:,} samples cannot cover {levels} levels", 'leave "samples" out, or raise it'
        )
    few = min(FEW, budget // levels) if deciding else 0
    counts = dict.fromkeys(sorted(below), few)
    sharing = deciding or list(counts)
    each, odd = divmod(budget - few * len(below), len(sharing))
    return counts | {depth: each + (place < odd) for place, depth in enumerate(sharing)}


def _enough(runnable: Runnable) -> int:
    """Return the tasks that one level needs to count as failed, though some guesses are right."""
    case, node, at = runnable.case, runnable.node.id, _horizon(runnable).at
    evidence = assess(case).nodes[node].evidence
    assert evidence
    terms = max(
        (len(set(terms_required(claim))) for claim, _ in formulas_above(case).get(node, ())), default=1
    )
    alpha = next_alpha(evidence.looks, evidence.share) / terms
    method = method_of("sequential" if runnable.experiment.spec.stop else "fixed", clustered=False)
    if enough := samples_for(failing(at), max(_guess(runnable), at / 10), alpha, method, _CHANCE):
        return enough
    raise InputError(
        f'"horizon.at" is {exact_percent(at)}, which is too near the rate of guessing', "raise it"
    )


def _limits(runnable: Runnable) -> Iterator[int]:
    """Yield the greatest depth that would meet each requirement or formula that limits a horizon."""
    case, node, top = runnable.case, runnable.node.id, _horizon(runnable).up_to
    horizons = {name for name, spec in runnable.design.recipe.measures.items() if spec.horizon}
    required = [each for each in runnable.spec.require if each.measure in horizons]
    for claim, formula in formulas_above(case).get(node, ()):
        bound = {name: claim.let[name.casefold()] for name in formula.names}
        terms = {name: term for name, term in bound.items() if isinstance(term, Term)}
        if len(terms) != 1:  # the limit depends on another measurement
            continue
        [(name, term)] = terms.items()
        if term.measure in horizons:
            # The harm's least need is what the horizon must stay below.
            lows = {
                key: span_of_name(case, bound[key], Interval(0, top)).lower for key in bound.keys() - {name}
            }
            values = {key: Interval(low, low) for key, low in lows.items()}
            if limit := implied_limit(formula, name, term.measure, Interval(0, top), values):
                required.append(Requirement(formula.text, term.measure, limit.op, round(limit.limit, 3)))
    for each in required:
        if each.at_most:
            depth = math.floor(each.limit)
            yield depth if each.outcome(0, depth) == "met" else depth - 1
