"""Checks that stored runs measured the monitor as it would be asked today."""

from collections.abc import Iterator
from dataclasses import replace

from safetycase.case.evidence_schema import ExperimentEvidence
from safetycase.evidence.cache import Cache
from safetycase.evidence.runs.runnable import Runnable
from safetycase.kinds.monitor.deployment import VIEWS
from safetycase.kinds.monitor.fingerprint import fingerprint
from safetycase.records.rows import DIGESTS, ROWS, Row, read_facts
from safetycase.records.runs import StoredRun
from safetycase.verdict.assessment import Assessment

FINGERPRINT_COLUMN = "monitor_fingerprint"


def unmeasured_reason(assessment: Assessment, component: str) -> str | None:
    """Return why the case's runs do not show how this monitor does when it is deployed, or None if they do."""
    case, others, measured = assessment.case, [], False
    for node, spec in case.evidence():
        if not ((result := assessment.nodes[node.id]).evidence and result.holds):
            continue
        name, observation = node.id, result.evidence.observation
        if not isinstance(spec, ExperimentEvidence):
            measured |= any(key.startswith(f"{component}.") for key in observation.system)
            continue
        runnable = Runnable(case, node, spec, Cache())
        run = next((run for run in runnable.runs if run.id == observation.deciding), None)
        tested = monitor_of(runnable)
        if run is None or tested != component:
            others += [tested] if tested else []
            measured |= component in runnable.experiment.spec.uses
            continue
        measured = True
        if case.system.parts[component].get("each") == "episode":
            return (
                f'run {run.id} of "{name}" asked system.{component} once for each episode, and a deployed monitor is '
                'asked before each step; remove "each: episode", and run it again'
            )
        if used_other_prompt(runnable, run):
            return (
                f'run {run.id} of "{name}" gave system.{component} a prompt in an earlier layout, so it did not '
                "measure the monitor that would be deployed; run it again"
            )
    if others and not measured:
        return f"the case's runs measured system.{others[0]}, and none measured system.{component}"
    return None


def monitor_of(runnable: Runnable) -> str | None:
    """Return the component that the experiment uses as its monitor, if it has one."""
    name = getattr(runnable.experiment.spec, "monitor", None)
    return name if name in runnable.experiment.instruments else None


def used_other_prompt(runnable: Runnable, run: StoredRun) -> bool:
    """Return whether the run's monitor was asked otherwise than today's would be, apart from its threshold."""
    if not (run.header and (name := monitor_of(runnable))):
        return False
    system = runnable.case.system
    then = {**system.parts[name], "threshold": run.header.system.get(f"{name}.threshold")}
    expected = fingerprint(replace(system, parts={**system.parts, name: then}), name, runnable.cache.digest)
    for row in _first_scored_rows(run):
        if FINGERPRINT_COLUMN in row:
            if row[FINGERPRINT_COLUMN] != expected:
                return True
        elif not {"turns", "transcript"} <= {*row, *row.get(DIGESTS, ())} and not then.get("function"):
            return True  # a row without turns or a fingerprint was scored in the flat layout
    return False


def _first_scored_rows(run: StoredRun) -> Iterator[Row]:
    """Yield the first scored row of each stage. A stage is never continued in another layout, so one will do."""
    for stage in (run, *run.extensions):
        for row in read_facts(stage.folder) if (stage.folder / ROWS).is_file() else ():
            if any(f"score_{view}" in row for view in VIEWS):
                yield row
                break
