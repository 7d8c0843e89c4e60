"""What `run` would do. Making a plan calls no model and writes nothing."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from os import PathLike
from typing import Literal

from safetycase.base.doubts import Doubt
from safetycase.base.problems import InputError, Problem, command, counted, listed
from safetycase.case.measured import terms_required
from safetycase.case.model import Case
from safetycase.evidence.runs.inputs import examine_source
from safetycase.evidence.runs.runnable import Runnable
from safetycase.kinds.schema import MOST_SAMPLES
from safetycase.models.caps import Caps
from safetycase.pipeline import assess
from safetycase.records.rows import ROWS, read_facts
from safetycase.records.runs import StoredRun
from safetycase.runner.estimates import CostEstimate, estimate, in_words, total
from safetycase.runner.ladder.levels import Levels
from safetycase.runner.order import arm_of
from safetycase.runner.prepare import Prepared, newest_run, prepare
from safetycase.runner.prospects import prospects
from safetycase.runner.selection import due, runnable_of, undecided
from safetycase.runner.stopping import StopRule, final_standing
from safetycase.verdict.assessment import Assessment, Status
from safetycase.verdict.history import next_alpha


@dataclass(frozen=True, repr=False, kw_only=True)
class ExperimentPlan(CostEstimate):
    """The run that one evidence node would get. The figures are of what is left to do; `requests` is the most."""

    node: str
    status: Status  # of the evidence as it stands
    resumes: str | None  # the id of the run that it goes on with
    extends: str | None  # the id of the run that it adds tasks to
    stop: Literal["decided"] | None  # then the figures are those of its whole budget
    alpha: float | None  # None for a pilot
    arms: Mapping[str, int]  # the samples of each
    left: Mapping[str, int]  # those of them that a resumed run has yet to take
    rescores: str | None  # the id of the run whose samples it scores again
    based_on: tuple[str, ...]  # the runs that the tokens are estimated from; with none, they are a guess
    metered: bool  # whether a cap can hold it
    notes: tuple[str, ...]  # on its inputs
    prospects: tuple[str, ...]  # what it can show
    warnings: tuple[str, ...]
    cannot_pass: tuple[str, ...]  # the reasons why it cannot, which are among the warnings too
    missing_keys: tuple[Problem, ...]

    @property
    def samples(self) -> int:
        """Return the number of samples in all of the arms together."""
        return sum(self.arms.values())

    def __repr__(self) -> str:
        return f"<ExperimentPlan of {self.node}: {counted(self.samples, 'sample')}; {in_words(self)}>"


@dataclass(frozen=True, repr=False, kw_only=True)
class Plan(CostEstimate):
    """The runs that are due, by evidence node, in the order in which they would start; and their total."""

    experiments: Mapping[str, ExperimentPlan]

    def check(self, caps: Caps) -> None:
        """Check that the plan can run. Raises `InputError` if an API key is not set, or if a cap could not be kept."""
        for each in self.experiments.values():
            if each.missing_keys:
                raise InputError(each.missing_keys[0].message, each.missing_keys[0].hint)
            if caps.set and not each.metered:
                message = f'"{each.node}" makes its own requests, which no cap can hold'
                raise InputError(message, "name the other experiments, and run that one without a cap")
        if caps.on_cost and self.unpriced:
            hint = 'give it "price: {input: 3, output: 15}", for a million tokens; zeros if it is free'
            raise InputError(f"system.{self.unpriced[0]} has no price, so its cost cannot be capped", hint)

    def __repr__(self) -> str:
        return (
            f"<Plan of {listed(self.experiments, 5)}: {in_words(self)}>"
            if self.experiments
            else "<Plan of nothing>"
        )


def plan(
    case: Case | str | PathLike[str],
    *ids: str,
    everything: bool = False,
    pilot: bool = False,
    samples: int | None = None,
    more: int | None = None,
) -> Plan:
    """Return what `run` would do with the same arguments. This loads the case's functions, but calls no model."""
    for name, size in (("samples", samples), ("more", more)):
        if size is not None and not (isinstance(size, int) and 1 <= size <= MOST_SAMPLES):
            raise InputError(f"{name} cannot be {size!r}", f"give a whole number from 1 to {MOST_SAMPLES:,}")
    if more and (pilot or samples or everything):
        raise InputError("--more extends a run, and --pilot, --samples and --all start one", "choose one")
    assessment = assess(case)
    nodes = undecided(assessment, ids) if more else due(assessment, ids, everything=everything, pilot=pilot)
    runs = [prepare(runnable_of(assessment.case, node), samples, pilot=pilot, more=more) for node in nodes]
    # A formula can be met only once all its terms are there, so runs that can stop early go last.
    runs.sort(key=lambda prepared: prepared.header.stop is not None)
    plans = [plan_of(prepared, assessment) for prepared in runs]
    return Plan(experiments={each.node: each for each in plans}, **vars(total(plans)))


def plan_of(prepared: Prepared, assessment: Assessment) -> ExperimentPlan:
    """Return the plan of one prepared run, given the assessment of its case."""
    header, result = prepared.run_header, assessment.nodes[prepared.runnable.node.id]
    if prepared.extends and not prepared.resumes:
        _check_extension(prepared.runnable, prepared.extends, assessment)
    evidence = result.evidence
    assert evidence
    rescored = bool(header.rescores)
    alpha = (
        None
        if header.pilot
        else next_alpha(evidence.looks, evidence.share, without=header.id, rescored=rescored)
    )
    outlook = [] if alpha is None else list(prospects(prepared, alpha, assessment.nodes))
    notes = list(prepared.setup.remarks)
    if (asked := prepared.setup.asked) and asked > prepared.header.samples:
        notes.insert(0, f"{asked:,} samples were asked for, but it has only {prepared.header.samples:,}")
    figures, based_on = _estimate(prepared)
    if prepared.climb:
        figures = total([_estimate(prepared.climb)[0], figures])
    return ExperimentPlan(
        node=result.node.id,
        status=result.status,
        resumes=header.id if prepared.resumes else None,
        extends=header.id if prepared.extends else None,
        stop=header.stop,
        alpha=alpha,
        arms=prepared.sizes,
        left=dict(_left(prepared)),
        rescores=header.rescores,
        based_on=based_on,
        metered=bool(prepared.batches) and all(batch.metered for batch in prepared.batches),
        notes=(*notes, *_waits_for(prepared, assessment)),
        prospects=tuple(each.text for each in outlook if not each.hopeless),
        warnings=(
            *_cautions(prepared),
            *_source_doubts(prepared, assessment),
            *_restart(prepared, assessment),
            *dict.fromkeys(warning for batch in prepared.batches for warning in batch.warnings),
            *(f"it cannot pass: {each.text}" for each in outlook if each.hopeless),
        ),
        cannot_pass=tuple(each.text for each in outlook if each.hopeless),
        missing_keys=tuple(error.problem for error in prepared.lacks()),
        **vars(figures),
    )


def _check_extension(runnable: Runnable, run: StoredRun, assessment: Assessment) -> None:
    if (standing := final_standing(runnable, run, assessment)) and standing.refused:
        why = "a control is not met" if standing.spoilt else "it has ruled out what was required"
        message = f'run {run.id} of "{runnable.node.id}" cannot be extended: {why}'
        raise InputError(message, f"see why: {command('explain', runnable.case.name, runnable.node.id)}")


def _left(prepared: Prepared) -> Counter[str]:
    left = Counter(prepared.sizes)
    if prepared.resumes and (prepared.resumes.folder / ROWS).exists():
        arm = arm_of(prepared.header)
        left.subtract(arm(row["job"]) for row in read_facts(prepared.resumes.folder))
    return left


def _estimate(prepared: Prepared) -> tuple[CostEstimate, tuple[str, ...]]:
    if not prepared.batches:
        return CostEstimate(), ()
    runnable, left = prepared.runnable, _left(prepared)
    names = {
        *prepared.setup.clients,
        *(ask.part for batch in prepared.batches for ask in (*batch.asks, *batch.once)),
    }
    parts = {name: prepared.setup.part(name) for name in sorted(names)}
    # A run of this very system and experiment is the best guide. One that only scored again asked too little.
    runs = [run for run in runnable.runs if not (run.header and run.header.rescores)]
    runs.sort(key=lambda run: bool(run.header and not runnable.changes(run.header)))
    if isinstance(prepared.setup.depths, Levels):
        runs = list(map(_without_easy_cot, runs))
    work = []
    for batch in prepared.batches:
        begun = left[batch.arm] < batch.size  # so its search is over
        work.append((replace(batch, once=()) if begun else batch, left[batch.arm]))
    figures, based_on = estimate(work, parts, runs)
    return replace(figures, unpriced=tuple(name for name in parts if not parts[name].price)), based_on


def _without_easy_cot(run: StoredRun) -> StoredRun:
    """Drop a climb's usage with CoT, which was all at depth 1 and would understate that of deeper tasks."""
    if not (run.header and run.header.pilot and run.end):
        return run
    usage = {arm: spent for arm, spent in run.end.usage.items() if arm != "cot"}
    return replace(run, end=run.end.model_copy(update={"usage": usage}))


def _waits_for(prepared: Prepared, assessment: Assessment) -> Iterator[str]:
    if not prepared.header.stop:
        return
    rule = StopRule(prepared.runnable, prepared.run_header, assessment)
    for claim in dict.fromkeys(claim.id for claim, _ in rule.formulas):
        terms = terms_required(assessment.case.nodes[claim])
        others = (
            assessment.nodes[name]
            for name in dict.fromkeys(t.evidence for t in terms)
            if name not in rule.nodes
        )
        if lacking := [each.node.id for each in others if not (each.evidence and each.evidence.usable)]:
            yield f"the formula of {claim} cannot stop it early until there are results for {listed(lacking, 4)}"


def _restart(prepared: Prepared, assessment: Assessment) -> Iterator[str]:
    runnable = prepared.runnable
    if prepared.resumes or prepared.extends or prepared.header.pilot:
        return
    last = newest_run(runnable, pilot=False)
    if (
        last
        and last.header
        and last.header.stop
        and assessment.nodes[runnable.node.id].status == "inconclusive"
    ):
        yield f"starting afresh halves α, while --more N would extend run {last.id} at no cost"


def _source_doubts(prepared: Prepared, assessment: Assessment) -> Iterator[str]:
    """Say which doubts the experiment's log or task file raises already, less those that the case has answered."""
    runnable = prepared.runnable
    answered = {each.message for each in assessment.nodes[runnable.node.id].doubts if each.answered_by}
    for each in examine_source(runnable, None, assessment.as_of).warnings:
        if isinstance(each, Doubt) and each.message not in answered:
            yield f"its input raises the doubt {each.code}: {each.message}; {each.hint}"


def _cautions(prepared: Prepared) -> Iterator[str]:
    yield from map(str, prepared.lacks())
    if prepared.seen_before and not prepared.header.pilot:
        yield f"earlier runs have seen {prepared.seen_before:,} of its tasks: if anything was tuned on those, use fresh ones"
