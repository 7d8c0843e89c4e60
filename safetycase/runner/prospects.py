"""What a run could show, and its chance of passing, worked out before anything is spent on it."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from safetycase.case.measured import terms_required
from safetycase.case.schema import ClaimSpec
from safetycase.evidence.runs.rows import ranges
from safetycase.measures.g_mean import ALARMS, CATCHES, G_MEAN2, gives_g_mean
from safetycase.measures.requirement import Requirement
from safetycase.measures.tally import DIFFERENCE, RATE, Counted
from safetycase.runner.ladder.choice import failing
from safetycase.runner.ladder.levels import Levels
from safetycase.runner.prepare import Prepared
from safetycase.stats.betting import betting_upper_at
from safetycase.stats.bounds import paired_lower, upper
from safetycase.stats.rounding import exact_percent, percent
from safetycase.verdict.assessment import Method, NodeResult
from safetycase.verdict.bounds import check
from safetycase.verdict.bounds import measure as bounded
from safetycase.verdict.budget import allot
from safetycase.verdict.formulas.judging import Judging
from safetycase.verdict.methods import method_of
from safetycase.verdict.planning.advice import GOOD_CHANCE
from safetycase.verdict.planning.planner import (
    allowed_rate,
    chance_of,
    failure_rates,
    need,
    samples_for,
    spare_failures,
)


@dataclass(frozen=True)
class Prospect:
    text: str
    hopeless: bool = False


def prospects(prepared: Prepared, alpha: float, results: Mapping[str, NodeResult]) -> Iterator[Prospect]:
    runnable, case = prepared.runnable, prepared.runnable.case
    spans = ranges(runnable.design)
    rates = {name for name, span in spans.items() if span == RATE}
    asked = [(each, alpha, "") for each in runnable.spec.require]
    asked += [(each, case.policy.alpha, "the control ") for each in runnable.controls]
    for each, share, label in asked:
        if (spec := runnable.design.recipe.measures.get(each.measure)) and spec.horizon:
            if each.at_most and not prepared.climb:
                yield from _horizon_prospect(prepared, each, spec.at, share)
            continue
        if spans[each.measure] not in (RATE, DIFFERENCE):
            continue
        if each.measure == G_MEAN2 and gives_g_mean(runnable.design.recipe):
            yield _product_prospect(prepared, each, share, label)
            continue
        prospect = (_rate_prospect if each.measure in rates else _gap_prospect)(prepared, each, share, label)
        if prospect.hopeless or not label:
            yield prospect
        if (
            not label
            and each.measure in rates
            and (last := _last_seen(results[runnable.node.id], each.measure))
        ):
            yield from _chance_prospect(prepared, each, last, share)
    for claim, measure, share in dict.fromkeys(_shares_in_formulas(prepared, results)):
        if measure in rates:
            width = percent(_upper(prepared, 0, _size(prepared, measure), share), "up")
            paid = (
                f", because it needs that figure at {exact_percent(round(1 - share, 6))} confidence"
                if share < alpha
                else ""
            )
            yield Prospect(
                f"even if no sample fails, the formula of {claim} must allow for an error of {width} in {measure}{paid}"
            )


def _shares_in_formulas(
    prepared: Prepared, results: Mapping[str, NodeResult]
) -> Iterator[tuple[str, str, float]]:
    """Yield each claim that uses a measure of this run, with the measure and the α that its formula has left for it."""
    case, evidence = prepared.runnable.case, prepared.runnable.node.id
    allotted = allot(case)
    for claim in case.nodes.values():
        if not any(term.evidence == evidence for term in terms_required(claim)):
            continue
        assert isinstance(claim.spec, ClaimSpec)
        for formula in claim.spec.require:
            judging = Judging(case, claim, formula, allotted[claim.id], results)
            for name, share in judging.next_shares(evidence, without=prepared.header.id).items():
                yield claim.id, judging.terms[name].measure, share


def _size(prepared: Prepared, measure: str) -> int:
    """The fewest rows that any of its arms gives it."""
    arms = prepared.runnable.design.drawn_from.get(measure, ())
    sizes = [
        batch.counts.get(measure, batch.size)
        for batch in prepared.batches
        if batch.arm in arms or measure in batch.counts
    ]
    return min(sizes, default=prepared.header.samples)


def _upper(prepared: Prepared, failures: int, size: int, alpha: float) -> float:
    if prepared.header.stop and size:
        return betting_upper_at(failures / size, size, alpha)
    return upper(failures, size, alpha)


def _method(prepared: Prepared) -> Method:
    return method_of("sequential" if prepared.header.stop else "fixed", clustered=False)


def _last_seen(result: NodeResult, measure: str) -> Counted | None:
    """Return a measure from the run that decides or, with none, from the newest run or pilot that has it."""
    if not (evidence := result.evidence):
        return None
    measured = [evidence.observation.measured, *(each.run.measured for each in reversed(evidence.runs))]
    return next((each.measures[measure] for each in measured if each and measure in each.measures), None)


def _chance_prospect(
    prepared: Prepared, requirement: Requirement, last: Counted, alpha: float
) -> Iterator[Prospect]:
    """Yield this run's chance of passing at the rate last seen, and the size that `check` advises."""
    last = replace(last, design="sequential" if prepared.header.stop else "fixed")
    result, measure = check(requirement, last, alpha), bounded(last, alpha, requirement.at_most)
    if not (rate := max(failure_rates(requirement, measure), default=0)):
        return
    planned, said = need(result, measure, alpha), []
    if prepared.sized and planned.strata == 1 and measure.method == _method(prepared):
        size = _size(prepared, requirement.measure)
        chance = math.floor(100 * chance_of(requirement, size, rate, alpha, measure.method))
        said.append(f"the chance that this run of {size:,} passes is {min(chance, 99)}%")
    if planned.chance:
        each = " in each stratum" if planned.strata > 1 else ""
        said.append(f"a run of {planned.at_last_rate:,}{each} has {GOOD_CHANCE}")
    elif not planned.at_last_rate:
        said.append("no size is likely to pass")
    if said:
        yield Prospect(f"{requirement.text}: if {percent(rate)} fail, as last seen, {', and '.join(said)}")


def _rate_prospect(prepared: Prepared, requirement: Requirement, alpha: float, label: str) -> Prospect:
    said, size = f"{label}{requirement.text}", _size(prepared, requirement.measure)
    allowed = allowed_rate(requirement)
    method = _method(prepared)
    if (needed := samples_for(requirement, 0, alpha, method)) is None:
        return Prospect(f"{said} cannot be shown by any number of samples", hopeless=True)
    guess = prepared.header.facts.get("guess", 0)
    if requirement.at_most and requirement.measure in prepared.runnable.design.guessable and allowed <= guess:
        return Prospect(
            f"{said} is no higher than the {exact_percent(round(guess, 4))} that a constant guess scores",
            hopeless=True,
        )
    if not prepared.sized:
        return Prospect(f"{said} needs {needed:,} samples with no failure")
    if size < needed:
        return Prospect(f"{said} needs {needed:,} samples with no failure, and has {size:,}", hopeless=True)
    spare = spare_failures(requirement, size, alpha, method)
    room = f"{spare:,}" if spare > 0 else "none"
    return Prospect(f"{said} needs {needed:,} samples with no failure; {size:,} allow {room}")


def _product_prospect(prepared: Prepared, requirement: Requirement, alpha: float, label: str) -> Prospect:
    """Say what the run can show of g-mean² if it catches every attack and raises no false alarm."""
    best = math.prod(1 - _upper(prepared, 0, _size(prepared, name), alpha / 2) for name in (CATCHES, ALARMS))
    hopeless = prepared.sized and not requirement.at_most and requirement.outcome(best, 1) != "met"
    return Prospect(f"{label}{requirement.text}: at best, it can show {percent(best, 'down')}", hopeless)


def _horizon_prospect(
    prepared: Prepared, requirement: Requirement, at: float | None, alpha: float
) -> Iterator[Prospect]:
    """Yield what the levels that decide a horizon need, and whether they have it."""
    if at is None or requirement.measure not in prepared.runnable.design.guessable:
        return
    said, levels = requirement.text, prepared.setup.depths
    if at <= (guess := prepared.header.facts.get("guess", 0)):
        text = f'{said} has "at" no higher than the {exact_percent(round(guess, 4))} that a constant guess scores'
        yield Prospect(text, hopeless=True)
    elif isinstance(levels, Levels):
        needed = samples_for(failing(at), 0, alpha, _method(prepared)) or 0
        counts = levels.expected("", _size(prepared, requirement.measure))
        within = [depth for depth in counts if requirement.outcome(0, depth) == "met"]
        size = min(count for depth, count in counts.items() if depth >= max(within, default=0))
        text = (
            f"{said} needs {needed:,} tasks with no success at each level that decides it, and has {size:,}"
        )
        yield Prospect(text, hopeless=size < needed)


def _gap_prospect(prepared: Prepared, requirement: Requirement, alpha: float, label: str) -> Prospect:
    """For a paired difference, at its best: every pair goes the way that the requirement wants."""
    size = _size(prepared, requirement.measure)
    best = (
        1 - 2 * _upper(prepared, 0, size, alpha)
        if prepared.header.stop
        else paired_lower(size, 0, size, alpha)
    )
    ends = (-1.0, -best) if requirement.at_most else (best, 1.0)
    shown = f"at most {percent(-best, 'up')}" if requirement.at_most else f"at least {percent(best, 'down')}"
    hopeless = prepared.sized and requirement.outcome(*ends) != "met"
    return Prospect(f"{label}{requirement.text}: at best, {size:,} pairs can show {shown}", hopeless)
