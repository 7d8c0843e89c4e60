"""Failures: those that stand today, and those that an edit has put out of sight."""

import datetime as dt
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from safetycase.base.doubts import Doubt, Rule
from safetycase.base.files import digest_text
from safetycase.base.problems import command
from safetycase.case.model import Term
from safetycase.case.schema import EvidenceSpec
from safetycase.measures.requirement import compare, evaluate
from safetycase.records.pins import Failure
from safetycase.stats.interval import Interval
from safetycase.verdict import words
from safetycase.verdict.argument import Argument, Raised
from safetycase.verdict.assessment import FormulaResult, MeasureResult, NodeResult, Repaired, RunResult
from safetycase.verdict.budget import options
from safetycase.verdict.doubts import CHECKS
from safetycase.verdict.formulas.leanings import UP, term_leanings


def standing_failures(argument: Argument, today: dt.date) -> dict[str, Failure]:
    """Each by a key that is the same for the same data and limit, under any id. A defeater's grounds are none."""
    found = {}
    for result, measure, required, what in _contradictions(argument):
        if not (evidence := result.evidence):
            continue
        seen, spec = evidence.observation, result.node.spec
        data: object = seen.deciding or sorted(file.digest for file in seen.files)
        if isinstance(spec, EvidenceSpec) and not data:
            data = [*spec.counts.values(), str(spec.date)]
        key = digest_text(json.dumps([data, required]))[-16:]
        found[key] = Failure(date=today, node=result.node.id, measure=measure, what=what, run=seen.deciding)
    return found


def _contradictions(argument: Argument) -> Iterator[tuple[NodeResult, str, str, str]]:
    for result in argument.results.values():
        if result.node.id in argument.grounds:
            continue
        for each in result.requirements:
            if each.outcome == "contradicted" and result.status == "failed":
                yield result, each.requirement.measure, each.requirement.text, words.requirement(each)
        for formula in result.formulas:
            if term := _to_blame(result, formula):
                what = f'{term} rules out "{formula.formula.text}"'
                yield argument.results[term.evidence], term.measure, formula.formula.text, what


def _to_blame(claim: NodeResult, result: FormulaResult) -> Term | None:
    """The term that does most to rule a formula out, if it is.

    A formula must hold in every stratum, so one that the worst stratum rules out has failed too.
    """
    if result.outcome == "met" or result.lower is None:
        return None
    formula, harm = result.formula, {}
    leanings = dict(term_leanings(claim.node, formula))
    values = {term.name: Interval(term.lower, term.upper) for term in result.terms}
    for term in result.terms:
        if term.source and term.bound:
            helps = leanings[term.source]
            strata = term.bound.strata.values() if isinstance(term.bound, MeasureResult) and helps else ()
            spans = [Interval(each.lower, each.upper) for each in strata] or [values[term.name]]
            values[term.name] = max(spans, key=partial(_harm, helps))
            harm[term.source] = _harm(helps, values[term.name])
    with suppress(ArithmeticError):
        sides = (evaluate(formula.left, values), evaluate(formula.right, values))
        if result.outcome == "contradicted" or compare(sides[0], formula.op, sides[1]) == "contradicted":
            return max(harm, key=harm.__getitem__, default=None)
    return None


def _harm(helps: int, span: Interval) -> float:
    return 1 - span.upper if helps == UP else span.lower


@CHECKS.add
def earlier_failures(argument: Argument) -> Raised:
    """One that still stands needs no doubt. One that the verdict could pass by goes to the top claim."""
    case = argument.case
    used = case.reach(*case.tops) - argument.grounds
    standing: dict[str, Failure] | None = None
    for node_id, seen in argument.observations.items():
        evidence = argument.results[node_id].evidence
        runs = (
            [each for each in evidence.runs if each.failure and each.run.withdrawn is None]
            if evidence
            else []
        )
        remembered = {key: failure for key, failure in seen.failures.items() if not failure.repair}
        if not (runs or remembered):
            continue
        standing = standing_failures(argument, dt.date.min) if standing is None else standing
        in_sight = {failure.run for failure in standing.values()}
        doubts = [
            _of_run(argument, node_id, each)
            for each in runs
            if each.run.id not in in_sight and not (each.run.counts and each.outcome == "failed")
        ]
        doubts += [
            _of_lock(argument, node_id, each) for key, each in remembered.items() if key not in standing
        ]
        on_path = node_id in used and not _has_stand_in(argument, node_id)
        yield from ((node_id if on_path else case.tops[0], doubt) for doubt in doubts)


def _has_stand_in(argument: Argument, node_id: str) -> bool:
    """Whether it is in one of several options, and another could carry the claim on a measure of the same name."""
    case, measures = argument.case, {each.measure for each in argument.demands_of(node_id)}
    alike = {each.evidence for each in argument.demands if each.measure in measures} - {node_id}
    for node in case.nodes.values():
        below = [case.reach(option) for option in options(case, node)]
        if any(node_id in each for each in below) and any(
            alike & each and node_id not in each for each in below
        ):
            return True
    return False


EARLIER_FAILURE = Rule(
    "earlier-failure",
    "seen",
    "Evidence failed, and nobody has recorded what was repaired.",
    "The tool cannot tell a repair from an edit that only hides a failure, so a failure outlasts every edit, of "
    "the system too. Say what was repaired: safetycase withdraw CASE ID RUN --reason for a run, or safetycase pin "
    "CASE ID --reason for other evidence. Reports show the reason. Until then, each try halves α.",
)


def _of_run(argument: Argument, node_id: str, result: RunResult) -> Doubt:
    run = result.run
    since = run.changes[0] if run.changes else "it is counted, or required, differently"
    message = f'run {run.id} of "{node_id}" failed ({result.failure}), and is set aside only because {since}'
    withdraw = command("withdraw", argument.case.name, node_id, run.id, "--reason", "...")
    return EARLIER_FAILURE.doubt(message, "undo the edit, or say what was repaired", withdraw, run=run.id)


def _of_lock(argument: Argument, node_id: str, failure: Failure) -> Doubt:
    spec = argument.case.nodes[node_id].spec
    pinned = [node_id] if isinstance(spec, EvidenceSpec) and spec.source not in (None, "eval") else []
    subject = f'run {failure.run} of "{failure.node}", which is gone,' if failure.run else f'"{failure.node}"'
    return EARLIER_FAILURE.doubt(
        f"{subject} had failed on {failure.date} ({failure.what}), and nothing says what was repaired",
        "say what was repaired",
        command("pin", argument.case.name, *pinned, "--reason", "..."),
        date=str(failure.date),
        failed=failure.node,
        run=failure.run,
    )


def repairs(argument: Argument) -> Sequence[Repaired]:
    found = []
    for node_id, seen in argument.observations.items():
        found += [
            Repaired(node_id, each.what, each.repair.reason) for each in seen.failures.values() if each.repair
        ]
    for node_id, evidence in argument.evidence():
        for each in evidence.runs:
            if each.failure and each.run.withdrawn is not None:
                found.append(Repaired(node_id, f"run {each.run.id}, {each.failure}", each.run.withdrawn))
    return found
