"""Observes every evidence node of a case. A fault in one never stops the others."""

import datetime as dt
from dataclasses import replace

from safetycase.base.problems import Problem
from safetycase.case.model import Case
from safetycase.evidence.cache import Cache
from safetycase.evidence.designs import Seeds, designed
from safetycase.evidence.failures import heir_of, recall
from safetycase.evidence.judgements import judgements, observe_judgement
from safetycase.evidence.observation import Observation
from safetycase.evidence.pinned.sources import Pinnable, observe_pinnable


def observe(case: Case, as_of: dt.date, cache: Cache, *, detail: bool = False) -> dict[str, Observation]:
    observations = {}
    for node, spec in case.evidence():
        seeds: Seeds = {}
        if spec.source is None:
            problem = Problem(
                "it has no source", 'give it "eval", "results", "counts", "reported" or "document"'
            )
            observations[node.id] = Observation(missing=problem, synthetic=spec.synthetic)
        elif spec.source == "eval":
            # Imported here because most of a large case's time is start-up, and many cases have no experiment.
            from safetycase.evidence.runs.observe import observe_runs
            from safetycase.evidence.runs.runnable import Runnable

            runnable = Runnable(case, node, spec, cache)
            observations[node.id] = observe_runs(runnable, as_of, detail=detail)
            if observations[node.id].runs and runnable.generates_tasks:
                seeds = {run.id: run.header.seed for run in runnable.runs if run.header}
        else:
            observations[node.id] = observe_pinnable(Pinnable(case, node, spec, cache), as_of, detail=detail)
        observations[node.id] = designed(observations[node.id], spec, seeds)
    observations |= {node_id: observe_judgement(each, cache) for node_id, each in judgements(case).items()}
    _remember(case, observations, as_of, cache)
    return observations


def _remember(case: Case, observations: dict[str, Observation], as_of: dt.date, cache: Cache) -> None:
    """Hands each failure that a lock holds to the node that answers for it, which may be the top claim."""
    memory = recall(case, cache)
    if fault := memory.fault:
        observations[case.tops[0]] = Observation(changed=(fault,))
    for key, failure in memory.failures.items():
        if failure.run and failure.date > as_of:
            continue
        seen = observations.get(heir := heir_of(case, failure, observations), Observation())
        if any(run.id == failure.run for run in seen.runs):
            runs = (replace(run, failure=failure.what) if run.id == failure.run else run for run in seen.runs)
            observations[heir] = replace(seen, runs=tuple(runs))
        else:
            observations[heir] = replace(seen, failures={**seen.failures, key: failure})
