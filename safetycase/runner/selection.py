"""Which experiments to run, and the guard that keeps two runs apart."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from safetycase.base.files import shown
from safetycase.base.problems import InputError
from safetycase.case.evidence_schema import ExperimentEvidence
from safetycase.case.model import Case, chosen
from safetycase.evidence.cache import Cache
from safetycase.evidence.runs.runnable import Runnable
from safetycase.records.runs import StoredRun
from safetycase.records.stored import exclusive
from safetycase.runner.prepare import newest_run
from safetycase.runner.stopping import final_standing
from safetycase.verdict.assessment import Assessment


def runnable_of(case: Case, node_id: str) -> Runnable:
    [(node, spec)] = chosen(case, [node_id], ExperimentEvidence)
    return Runnable(case, node, spec, Cache())


def due(assessment: Assessment, ids: Sequence[str], *, everything: bool, pilot: bool) -> list[str]:
    """Those named, or else those with no current result. Nodes that share an experiment share its run.

    One that failed or fell short is not run again unasked: every try costs error budget.
    """
    nodes: dict[object, str] = {}
    for node, spec in chosen(assessment.case, ids, ExperimentEvidence):
        runnable, result = Runnable(assessment.case, node, spec, Cache()), assessment.nodes[node.id]
        runnable.check_measures()
        tries = [
            each.run
            for each in (result.evidence.runs if result.evidence else ())
            if not each.run.changes and each.run.pilot == pilot
        ]
        paused = bool(tries) and not tries[-1].finished and tries[-1].withdrawn is None
        paused = (paused and runnable.design.output is None) or (not pilot and _is_extending(runnable))
        if ids or everything or paused or result.status in ("missing", "stale"):
            nodes.setdefault(runnable.experiment.path.resolve(), node.id)
    return list(nodes.values())


def _is_extending(runnable: Runnable) -> bool:
    run = newest_run(runnable, pilot=False)
    return bool(run and run.extensions and not run.extensions[-1].end)


def undecided(assessment: Assessment, ids: Sequence[str]) -> list[str]:
    """What `--more` extends: those named, or else the runs that more samples might settle.

    If no run of the case could be extended, one is given all the same, so that the refusal says why.
    """
    if ids:
        return due(assessment, ids, everything=False, pilot=False)
    nodes = due(assessment, (), everything=True, pilot=False)
    runnables = [runnable_of(assessment.case, node) for node in nodes]
    runs = [(each, run) for each in runnables if (run := newest_run(each, pilot=False)) and run.header]
    if not (runs := [(each, run) for each, run in runs if run.header and run.header.stop]):
        return nodes[:1]
    return [each.node.id for each, run in runs if _is_extending(each) or _is_open(each, run, assessment)]


def _is_open(runnable: Runnable, run: StoredRun, assessment: Assessment) -> bool:
    standing = final_standing(runnable, run, assessment)
    return not (standing and (standing.met or standing.refused))


@contextmanager
def guarded(case: Case, node_id: str) -> Iterator[None]:
    folder = runnable_of(case, node_id).experiment.runs_folder
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise InputError(
            f"{shown(folder)} cannot be made: {error.strerror}", "check the folder above it"
        ) from None
    with exclusive(folder, wait=0):
        yield
