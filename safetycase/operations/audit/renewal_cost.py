"""What it would cost to repeat the runs that a change voids. No code of the case is run."""

from collections.abc import Iterator
from dataclasses import dataclass

from safetycase.base.problems import InputError
from safetycase.case.evidence_schema import ExperimentEvidence
from safetycase.case.model import Case, Node
from safetycase.evidence.cache import Cache
from safetycase.evidence.runs.runnable import Runnable
from safetycase.models.functions import unloaded
from safetycase.models.providers import read_part
from safetycase.records.rows import read_rows
from safetycase.records.runs import StoredRun
from safetycase.records.usage import Usage
from safetycase.runner.estimates import CHARACTERS_A_TOKEN, CostEstimate, priced, total
from safetycase.runner.plan import ExperimentPlan, plan_of
from safetycase.runner.prepare import prepare
from safetycase.runner.rescoring import run_to_rescore
from safetycase.verdict.assessment import Assessment
from safetycase.verdict.history import next_alpha


@dataclass(frozen=True)
class Repeat:
    run: str  # the one that would be repeated
    estimate: CostEstimate


def next_run(
    changed: Assessment, node: Node, spec: ExperimentEvidence, cache: Cache
) -> tuple[float, ExperimentPlan | None]:
    """Return the α and the plan of the run that would follow a change. There is no plan if it needs the case's code."""
    evidence, rescored = changed.nodes[node.id].evidence, False
    assert evidence
    try:
        runnable = Runnable(changed.case, node, spec, cache)
        rescored = run_to_rescore(runnable) is not None
        with unloaded():
            plan = plan_of(prepare(runnable, None, pilot=False), changed)
    except InputError:
        return next_alpha(evidence.looks, evidence.share, rescored=rescored), None
    assert plan.alpha is not None
    return plan.alpha, plan


def repeat(
    case: Case, node: Node, spec: ExperimentEvidence, run_id: str, cache: Cache, plan: ExperimentPlan | None
) -> Repeat | None:
    """Estimate the cost of repeating a run at the changed case's prices. Return None for a command experiment."""
    if plan and plan.rescores:  # its samples are not paid for again
        return Repeat(run_id, total([plan]))
    runnable = Runnable(case, node, spec, cache)
    try:
        run = next((run for run in runnable.runs if run.id == run_id), None)
        if run is None or runnable.design.output:
            return None
        usages = list(_usages(run, runnable))
        return Repeat(run.id, priced(usages, {name: read_part(case, name) for name, _ in usages}))
    except InputError:
        return None


def _usages(run: StoredRun, runnable: Runnable) -> Iterator[tuple[str, Usage]]:
    ends = [stage.end for stage in run.stages if stage.end]
    for arm in (arm for end in ends for arm in end.usage.values()):
        yield from (*arm.parts.items(), *arm.once.items())
    for source in runnable.runs:
        if run.header and source.id == run.header.rescores and source.id != run.id:
            yield from _usages(source, runnable)  # where its samples were paid for
    if not ends or ends[0].usage or not ends[0].tokens:
        return
    # The run stored only a total. The replies' length splits it, and the first part that is a model takes it all.
    written = sum(
        len(str(row.get(column) or ""))
        for row in read_rows(run.folder)
        for column in ("output", "monitor_reply", *(["reasoning"] if row.get("channel") == "native" else []))
    )
    out = min(ends[0].tokens, written / CHARACTERS_A_TOKEN)
    models = [name for name in runnable.experiment.named_parts if "model" in runnable.case.system.parts[name]]
    for name in models[:1]:
        yield (
            name,
            Usage(requests=ends[0].rows, input_tokens=ends[0].tokens - out, output_tokens=out, seconds=0),
        )
