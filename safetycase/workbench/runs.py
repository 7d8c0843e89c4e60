"""A case's experiments: what they would cost, and running them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from flask import Blueprint, abort, request
from werkzeug import Response

from safetycase.base.problems import InputError, Problem
from safetycase.case.evidence_schema import ExperimentEvidence
from safetycase.case.model import Case, Node, chosen
from safetycase.evidence.cache import Cache
from safetycase.evidence.runs.runnable import Runnable
from safetycase.records.rows import ROWS
from safetycase.runner.estimates import in_words
from safetycase.workbench.jobs import Job
from safetycase.workbench.pages import case_path, done, judged, page, this_case, this_node, workspace
from safetycase.workbench.workspace import version_of

if TYPE_CHECKING:
    from safetycase.runner.plan import ExperimentPlan

routes = Blueprint("runs", __name__)
_OPTIONS = ("samples", "more", "max-cost", "max-tokens")


@dataclass(frozen=True)
class Experiment:
    node: Node
    plan: "ExperimentPlan | None" = None
    problem: Problem | None = None


@routes.get("/runs")
def experiments() -> str:
    case, job = judged().case, workspace().jobs.get(case_path())
    if job and job.running:
        return page("running.html", job=job, progress=_progress(case, job.node))
    return page(
        "runs.html",
        experiments=[_planned(case, node) for node, _ in chosen(case, [], ExperimentEvidence)],
        job=job,
        allowed=workspace().allow_run,
        in_words=in_words,
        version=version_of(case),
    )


def _plan(case: Case, node: Node) -> "ExperimentPlan":
    # The runner brings the model client with it, which no other page needs.
    from safetycase.runner.plan import plan

    return plan(case, node.id).experiments[node.id]


def _planned(case: Case, node: Node) -> Experiment:
    try:
        return Experiment(node, _plan(case, node))
    except InputError as error:
        return Experiment(node, problem=error.problem)


def _progress(case: Case, node_id: str) -> tuple[int, int] | None:
    """The rows that the unfinished run has, and the most that it will have."""
    try:
        [(node, spec)] = chosen(case, [node_id], ExperimentEvidence)
        runs = Runnable(case, node, spec, Cache()).runs
        if not runs or runs[-1].end or not (header := runs[-1].header):
            return None
        return (runs[-1].folder / ROWS).read_bytes().count(b"\n"), sum(header.sizes.values())
    except (InputError, OSError):  # the run is only now making its files
        return None


@routes.post("/runs/start")
def start() -> Response:
    here, case, node = workspace(), this_case(), this_node()
    if not here.allow_run:
        abort(403, 'Running is off. Start the workbench with "--allow-run" if you trust these cases.')
    if request.form.get("version") != version_of(case):
        raise InputError("the case has changed since that plan was made", "look at the plan again")
    if any(job.running for job in here.jobs.values()):
        raise InputError("a run is going on", "let it end, or stop it")
    _plan(case, node)  # it names no file outside the folder
    options = [f"--{name}={value}" for name in _OPTIONS if (value := request.form.get(name, "").strip())]
    here.jobs[case.path] = Job(
        here.root, case.path, node.id, [*options, *(["--pilot"] if "pilot" in request.form else [])]
    )
    return done("The run has started.", "runs.experiments")


@routes.post("/runs/stop")
def stop() -> Response:
    if job := workspace().jobs.get(case_path()):
        job.stop()
    return done("Stopped. Nothing is lost: it goes on from here when you resume it.", "runs.experiments")
