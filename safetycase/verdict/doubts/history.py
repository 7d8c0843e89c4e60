"""Doubts about how the deciding look came about: what was asked of it then, and what was started since."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from safetycase.base import actions
from safetycase.base.doubts import Rule
from safetycase.base.problems import command, listed
from safetycase.case.evidence_schema import ResultsEvidence
from safetycase.case.meaning import meaning_of
from safetycase.case.model import Term
from safetycase.evidence.history.looks import CUT
from safetycase.evidence.history.questions import JUDGED, counting_keys, judged_keys
from safetycase.evidence.observation import Intended, WrittenFormula
from safetycase.verdict.argument import Argument, Demand, Raised
from safetycase.verdict.assessment import EvidenceResult, LookResult, MeasureResult
from safetycase.verdict.bounds import measure
from safetycase.verdict.doubts import CHECKS
from safetycase.verdict.formulas.history import limit_of
from safetycase.verdict.formulas.judging import judge_formula
from safetycase.verdict.formulas.leanings import DOWN, UP
from safetycase.verdict.history import checked

UNFINISHED_RUN = Rule(
    "unfinished-run",
    "seen",
    "A run that is newer than the one that decides did not finish.",
    "It may have been stopped because it was going badly. Run again to finish it, or withdraw it with a reason.",
)


@CHECKS.add
def unfinished_runs(argument: Argument) -> Raised:
    """Yield a doubt for each run that is newer than the deciding one, did not finish and was not withdrawn."""
    for node_id, evidence in argument.evidence():
        newer = False
        for each in evidence.runs:
            run = each.run
            if newer and each.outcome == "unfinished" and run.counts and run.withdrawn is None:
                message = (
                    f'run {run.id} of "{node_id}" is newer than the one that decides, and did not finish'
                )
                again = command("run", argument.case.name, node_id)
                yield (
                    node_id,
                    UNFINISHED_RUN.doubt(message, "it may have been going badly", again, run=run.id).offering(
                        actions.PlanRun(),
                        actions.Withdraw(run.id),
                        plain="a run that is newer than the one that decides did not finish",
                    ),
                )
            newer = newer or each.deciding


def _fixed_questions(argument: Argument) -> Iterator[tuple[str, EvidenceResult, LookResult, Intended]]:
    for node_id, evidence in argument.evidence():
        for each in evidence.looks:
            if each.deciding and evidence.measures:
                yield from ((node_id, evidence, each, intended) for intended in each.look.intended)


def _measure_again(argument: Argument, node_id: str, look: LookResult) -> tuple[str, str]:
    """Return the way out of a changed question, as a hint and a command."""
    if look.look.run:
        return "restore it, or run the experiment again on fresh tasks", command(
            "run", argument.case.name, node_id
        )
    hint = "restore it, or measure fresh samples. If the first question was a mistake, say why"
    return hint, command("pin", argument.case.name, node_id, "--reason", "...")


def _fix_action(look: LookResult) -> actions.Action:
    return actions.PlanRun() if look.look.run else actions.Pin(needs_reason=True)


LOOSENED_REQUIREMENT = Rule(
    "loosened-requirement",
    "seen",
    "A limit, a formula or the confidence was loosened after the result was seen, and the old one is not met.",
    "A limit that is chosen to fit the result does not carry the stated confidence. Restore it, or measure fresh "
    "samples under the new one.",
)


@CHECKS.add
def loosened(argument: Argument) -> Raised:
    """Yield a doubt for each unmet requirement that was loosened or dropped after its result was seen."""
    for node_id, evidence, look, intended in _fixed_questions(argument):
        if node_id in argument.grounds:
            continue
        # Less than 1 where the node has more α than it had: the confidence was lowered, or an option dropped.
        scale = min(1.0, round((intended.share or evidence.share) / evidence.share, 9))
        hint, again = _measure_again(argument, node_id, look)
        for was in dict.fromkeys(_no_longer_asked(argument, node_id, look, intended, scale)):
            message = f'"{node_id}" was measured under {was}, which is not met, and has since been loosened or dropped'
            yield (
                node_id,
                LOOSENED_REQUIREMENT.doubt(message, hint, again, was=was.strip('"')).offering(
                    _fix_action(look)
                ),
            )


def _no_longer_asked(
    argument: Argument, node_id: str, look: LookResult, intended: Intended, scale: float
) -> Iterator[str]:
    """Yield each part of the old question that the evidence does not meet, and that today's question lets pass."""
    evidence = argument.results[node_id].evidence
    assert evidence
    measured, now = evidence.observation.measured, (*evidence.requirements, *evidence.controls)
    stricter = "" if scale == 1 else " at a higher confidence"
    asked = [(each, look.alpha * scale, stricter) for each in intended.required]
    asked += [(each, argument.case.policy.alpha, "") for each in intended.controls]
    for then, alpha, note in asked:
        heirs = [each for each in now if each.requirement.implies(then)]
        if heirs and not (note and all(each.outcome == "met" for each in heirs)):
            continue
        outcomes = [each.outcome for each in checked([then], measured, alpha)]
        if not outcomes and then.measure in intended.bounds:  # the measure has been renamed or removed
            outcomes = [then.outcome(*intended.bounds[then.measure])]
        if outcomes != ["met"]:
            yield f'"{then.text}"{note}'
    for formula in intended.formulas:
        if not _still_asked(argument, node_id, formula, scale):
            yield f'"{formula.formula.text}"{stricter}'


def _still_asked(argument: Argument, node_id: str, then: WrittenFormula, scale: float) -> bool:
    """Either a formula as strict is in force, or the old one would be met by today's evidence."""
    case, results = argument.case, argument.results
    claims = [
        results[each] for each in {d.node for d in argument.demands_of(node_id) if d.requirement is None}
    ]
    for claim in claims:
        for now in claim.formulas:
            as_strict = limit_of(WrittenFormula(now.formula, claim.node.let)).implies(limit_of(then))
            if as_strict and (scale == 1 or now.outcome != "met"):
                return True
    sources = [value.evidence for value in then.let.values() if isinstance(value, Term)]
    if not all(each in results and results[each].evidence for each in sources):
        return False
    above = min(claims or [results[top] for top in case.tops], key=lambda each: each.alpha)
    old = replace(above.node, let=then.let)
    return judge_formula(case, old, then.formula, above.alpha * scale, results).outcome == "met"


CHANGED_ANALYSIS = Rule(
    "changed-analysis",
    "seen",
    "The rows are selected or counted in another way than when they were first seen, and pass only so.",
    "A filter, a unit, a measure or a schedule that is chosen after the results are known can make anything pass. So "
    "can deleting rows. Restore what was changed, or measure fresh samples.",
)


@CHECKS.add
def changed_analysis(argument: Argument) -> Raised:
    """Yield a doubt if the way of selecting or counting rows changed in the claim's favour after they were seen.

    An edit is harmless if it only makes a pass harder, or if the evidence passed as it was first counted.
    """
    for node_id, evidence, look, intended in _fixed_questions(argument):
        if not intended.changed:
            continue
        then = dict(intended.bounds)
        for name, counted in intended.measured.measures.items() if intended.measured else ():
            bound = measure(counted, look.alpha).interval
            then[name] = bound.lower, bound.upper
        demands = argument.demands_of(node_id)
        # A pass on a judge's word was no pass, so to stop calling a column a judge's always helps.
        judged = {key for key in intended.changed if key.startswith(JUDGED)}
        trusts = bool(judged - judged_keys(argument.results[node_id].node.spec))
        changed = tuple(key for key in intended.changed if key not in judged)
        if helped := next(
            (each for each in demands if trusts or _helped(each, then, evidence.measures)), None
        ):
            keys = listed("the rows" if key == CUT else f'"{key}"' for key in changed)
            message = (
                f'{keys} of "{node_id}" changed after its result was seen, in favour of its {helped.measure}'
            )
            hint, again = _measure_again(argument, node_id, look)
            yield (
                node_id,
                CHANGED_ANALYSIS.doubt(message, hint, again, keys=changed, measure=helped.measure).offering(
                    _fix_action(look),
                    plain="the rows are selected or counted in another way than when they were first "
                    "seen, and the change favours the claim",
                ),
            )


def _helped(
    demand: Demand, then: Mapping[str, tuple[float, float]], now: Mapping[str, MeasureResult]
) -> bool:
    old, new = then.get(demand.measure), now.get(demand.measure)
    if not (old and new) or (demand.requirement and demand.requirement.outcome(*old) == "met"):
        return False
    ends = new.interval
    return (demand.leaning != DOWN and ends.lower > old[0]) or (demand.leaning != UP and ends.upper < old[1])


SHARED_RESULTS = Rule(
    "shared-results",
    "seen",
    "The same results are counted in the same way as evidence about two different components.",
    "Rows say something about the component that they were measured on. A node that was copied usually still names "
    "the first one's file or column. Point it at its own results.",
    "depends_on: action-monitor\nmeasures: {caught: {count: action_flagged}}",
)


@CHECKS.add
def shared_results(argument: Argument) -> Raised:
    """Yield a doubt if two nodes count the same rows and columns as evidence about different components."""
    first: dict[object, list[tuple[str, set[str]]]] = defaultdict(list)
    for demand in argument.demands:
        result = argument.results[demand.evidence]
        spec, counted = result.node.spec, argument.counted(demand.evidence, demand.measure)
        if not (isinstance(spec, ResultsEvidence) and spec.depends_on and counted and result.evidence):
            continue
        files = frozenset(file.digest for file in result.evidence.observation.files)
        keys = {
            k: v for k, v in counting_keys(spec).items() if k in ("where", "columns", "monitor", "oversight")
        }
        own = spec.measures.get(demand.measure)
        same = first[files, repr(keys), repr(meaning_of(own)) if own else demand.measure]
        parts = set(spec.depends_on)
        if other := next((node_id for node_id, theirs in same if parts - theirs and theirs - parts), None):
            message = f'"{demand.evidence}" counts the same rows and columns as "{other}", but for another component'
            hint = "give each node the results of its own component"
            yield demand.evidence, SHARED_RESULTS.doubt(message, hint, other=other)
        same.append((demand.evidence, parts))
