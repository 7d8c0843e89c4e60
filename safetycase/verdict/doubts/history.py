"""Doubts from how the deciding run came about: what was asked of it then, and what was started since."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from safetycase.base.doubts import Rule
from safetycase.base.problems import command, listed
from safetycase.case.formula_limits import as_limit
from safetycase.case.model import Term
from safetycase.case.schema import ClaimSpec
from safetycase.evidence.observation import Intended, WrittenFormula
from safetycase.measures.requirement import Requirement
from safetycase.verdict.argument import Argument, Demand, Raised
from safetycase.verdict.assessment import EvidenceResult, MeasureResult, RunResult
from safetycase.verdict.bounds import measure
from safetycase.verdict.doubts import CHECKS
from safetycase.verdict.formulas.judging import judge_formula
from safetycase.verdict.formulas.leanings import DOWN, UP
from safetycase.verdict.history import checked

_AFTERWARDS = "a limit chosen after seeing the result voids the confidence: restore it, or run again"


UNFINISHED_RUN = Rule(
    "unfinished-run",
    "seen",
    "A run that is newer than the one that decides did not finish.",
    "It may have been stopped because it was going badly. Run again to finish it, or withdraw it with a reason.",
)


@CHECKS.add
def unfinished_runs(argument: Argument) -> Raised:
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
                    UNFINISHED_RUN.doubt(message, "it may have been going badly", again, run=run.id),
                )
            newer = newer or each.deciding


def _deciding(argument: Argument) -> Iterator[tuple[str, EvidenceResult, RunResult, Intended]]:
    for node_id, evidence in argument.evidence():
        for run in evidence.runs:
            if run.deciding:
                yield from ((node_id, evidence, run, intended) for intended in run.run.intended)


LOOSENED_REQUIREMENT = Rule(
    "loosened-requirement",
    "seen",
    "A requirement or a formula is weaker than the one in force when its run started.",
    "A limit chosen after the results are known does not carry the stated confidence. Restore it, or run the "
    "experiment again under the new one.",
)


@CHECKS.add
def loosened(argument: Argument) -> Raised:
    for node_id, evidence, _, intended in _deciding(argument):
        now = (*(each.requirement for each in evidence.requirements), *evidence.observation.controls)
        texts = [
            then.text
            for then in (*intended.required, *intended.controls)
            if not any(e.implies(then) for e in now)
        ]
        texts += [then.formula.text for then in intended.formulas if not _still_met(argument, node_id, then)]
        for text in texts:
            message = f'"{node_id}" was run under "{text}", which has since been loosened or dropped'
            yield node_id, LOOSENED_REQUIREMENT.doubt(message, _AFTERWARDS, was=text)


def _still_met(argument: Argument, node_id: str, then: WrittenFormula) -> bool:
    """Either a formula as strict is in force, or the old one would be met by today's evidence."""
    case, results = argument.case, argument.results
    claims = {each.node for each in argument.demands_of(node_id) if each.requirement is None}
    if node_id in argument.grounds:
        return True
    for claim in (case.nodes[each] for each in claims):
        formulas = claim.spec.require if isinstance(claim.spec, ClaimSpec) else ()
        if any(_limit(WrittenFormula(each, claim.let)).implies(_limit(then)) for each in formulas):
            return True
    sources = [value.evidence for value in then.let.values() if isinstance(value, Term)]
    if not all(each in results and results[each].evidence for each in sources):
        return False
    above = min((results[each] for each in claims or case.tops), key=lambda each: each.alpha)
    return (
        judge_formula(case, replace(above.node, let=then.let), then.formula, above.alpha, results).outcome
        == "met"
    )


def _limit(written: WrittenFormula) -> Requirement:
    """Ids are left out, as evidence may have been renamed."""
    let = {name: Term("", v.measure) if isinstance(v, Term) else v for name, v in written.let.items()}
    return as_limit(written.formula, let)


CHANGED_ANALYSIS = Rule(
    "changed-analysis",
    "seen",
    "A run is counted in another way than when it started, and passes only so.",
    "Rows, units or measures that are chosen after the results are known can make anything pass. Restore where, "
    "unit, by, columns and measures, or run the experiment again under the new ones.",
)


@CHECKS.add
def changed_analysis(argument: Argument) -> Raised:
    """An edit that only makes it harder to pass is none, nor is one to a run that passed as it was counted then."""
    for node_id, evidence, run, intended in _deciding(argument):
        if not (measured := intended.measured):
            continue
        then = {name: measure(counted, run.alpha) for name, counted in measured.measures.items()}
        demands = argument.demands_of(node_id)
        results = checked([each.requirement for each in demands if each.requirement], measured, run.alpha)
        met = {each.requirement for each in results if each.outcome == "met"}
        unsettled = (each for each in demands if each.requirement not in met)
        if helped := next((each for each in unsettled if _helped(each, then, evidence.measures)), None):
            keys = listed(f'"{key}"' for key in intended.changed)
            message = (
                f'{keys} of "{node_id}" changed after its run started, in favour of its {helped.measure}'
            )
            hint = "what is chosen after seeing the rows voids the confidence: restore it, or run again"
            again = command("run", argument.case.name, node_id)
            yield (
                node_id,
                CHANGED_ANALYSIS.doubt(message, hint, again, keys=intended.changed, measure=helped.measure),
            )


def _helped(demand: Demand, then: Mapping[str, MeasureResult], now: Mapping[str, MeasureResult]) -> bool:
    old, new = then.get(demand.measure), now.get(demand.measure)
    if not (old and new):
        return False
    return (demand.leaning != DOWN and new.lower > old.lower) or (
        demand.leaning != UP and new.upper < old.upper
    )
