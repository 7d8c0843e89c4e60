"""A case's experiments: their plans, confirming one, and watching it run."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from flask import Blueprint, abort, redirect, request, url_for
from werkzeug import Response

from safetycase.base.files import EscapeError, digest_text
from safetycase.base.problems import InputError, Problem
from safetycase.case.evidence_schema import ExperimentEvidence
from safetycase.case.model import Node, chosen
from safetycase.evidence.runs.runnable import Runnable
from safetycase.kinds.schema import MOST_SAMPLES
from safetycase.stats.rounding import exact_percent
from safetycase.workbench import run_words
from safetycase.workbench.argument import BOTH
from safetycase.workbench.forms import Field, Form
from safetycase.workbench.jobs import Job, Order
from safetycase.workbench.pages import (
    case_path,
    done,
    flagged_steps,
    judged,
    page,
    rendered,
    this_case,
    this_node,
    workspace,
)
from safetycase.workbench.run_progress import ProgressReader
from safetycase.workbench.workspace import version_of

if TYPE_CHECKING:
    from safetycase.runner.plan import ExperimentPlan

routes = Blueprint("runs", __name__)
_CAPS = "Stop early, to limit the cost"


@dataclass(frozen=True)
class Offer:
    """A run that the user can confirm, with its plan."""

    order: Order
    runnable: Runnable
    plan: "ExperimentPlan"

    @property
    def seal(self) -> str:
        """A digest of all that the user confirms. It changes when a run starts, so that none starts twice."""
        runnable = self.runnable
        stages = [(each.id, bool(each.end)) for run in runnable.runs for each in (run, *run.extensions)]
        files = version_of(runnable.case), runnable.experiment.identity, runnable.identity
        return digest_text(repr((self.order, vars(self.plan), files, stages)))

    @property
    def alpha(self) -> str:
        return exact_percent(self.plan.alpha or 0)

    @property
    def warnings(self) -> list[str]:
        """The planner's warnings, less those that the page shows in a place of their own."""
        shown = (*self.plan.cannot_pass, *map(str, self.plan.missing_keys))
        return [self.worded(each) for each in self.plan.warnings if not each.endswith(shown)]

    def worded(self, said: str) -> str:
        return run_words.for_the_page(said, (*self.runnable.spec.require, *self.runnable.controls))


@dataclass(frozen=True)
class Experiment:
    node: Node
    run: Offer | None = None
    stopped_pilot: Offer | None = None
    problem: Problem | None = None


def _offer(order: Order) -> Offer:
    # The runner brings the model client with it, which no other page needs.
    from safetycase.runner.plan import plan_of
    from safetycase.runner.prepare import prepare
    from safetycase.runner.selection import runnable_of

    runnable = runnable_of(this_case(), order.node)
    prepared = prepare(runnable, order.samples, pilot=order.pilot, more=order.more)
    return Offer(order, runnable, plan_of(prepared, judged()))


def _experiment(node: Node) -> Experiment:
    try:
        run, pilot = _offer(Order(node=node.id)), None
        if any(each.header and each.header.pilot and not each.end for each in run.runnable.runs):
            pilot = _offer(Order(node=node.id, pilot=True))
    except InputError as error:
        return Experiment(node, problem=error.problem)
    return Experiment(node, run, pilot if pilot and pilot.plan.resumes else None)


@routes.get("/runs")
def experiments() -> str:
    job = workspace().jobs.get(case_path())
    if job and job.running:
        readable = False
        with suppress(InputError, EscapeError):  # Stop must stay, whatever has happened to the case
            judged()
            flagged_steps()
            readable = True
        return rendered("running.html", job=job, progress=job.progress.read(), readable=readable)
    found = [_experiment(node) for node, _ in chosen(judged().case, [], ExperimentEvidence)]
    return page("runs.html", experiments=found, job=job, allowed=workspace().allow_run, words=run_words)


@routes.route("/runs/start", methods=BOTH)
def start() -> str | Response:
    """Show a run's plan. Start the run only if the user confirms the very plan that was shown."""
    here = workspace()
    if not here.allow_run:
        abort(403, "Running is switched off in this workbench. Whoever started it can switch it on.")
    if running := next((path for path, job in here.jobs.items() if job.running), None):
        if running == case_path():
            return redirect(url_for("runs.experiments"), 303)
        raise InputError("a run of another case is going on", "let it end, or stop it")
    usual = _offer(Order(node=this_node().id, pilot="pilot" in request.args))
    outside = here.records_outside(usual.runnable.experiment.runs_folder)
    form, offer = _size_form(usual), usual
    if form.submitted():
        offer = _asked_for(form, usual) or usual
    confirmed = "start" in request.form and not form.errors
    as_shown = request.form.get("seal") == offer.seal
    warned = not offer.plan.cannot_pass or "anyway" in request.form
    if confirmed and as_shown and warned and not offer.plan.missing_keys:
        progress = ProgressReader(offer.runnable, offer.plan.alpha)
        here.jobs[case_path()] = Job(here.root, case_path(), offer.order, progress)
        return redirect(url_for("runs.experiments"), 303)
    return page(
        "run_plan.html",
        form=form,
        offer=offer,
        outside=outside,
        abandons=bool(usual.plan.resumes and not offer.plan.resumes),
        replanned=confirmed and not as_shown,
        unticked=confirmed and as_shown and not warned,
        words=run_words,
    )


def _size_form(usual: Offer) -> Form:
    plan, evidence = usual.plan, judged().nodes[usual.order.node].evidence
    size = max(plan.arms.values(), default=0)
    fields = [Field("samples", "Samples in each group", help=f"Leave it blank for {size:,}.")]
    counted = evidence and any(each.run.counts and each.run.finished for each in evidence.runs)
    if plan.stop and counted and not plan.resumes:
        label = "Or add this many samples to each group of the last run"
        fields.append(
            Field("more", label, help="That keeps its results, and uses no more of the error budget.")
        )
    if plan.metered:
        fields.append(Field("max_tokens", "Stop before this many tokens", group=_CAPS))
        if not plan.unpriced:
            fields.append(Field("max_cost", "Stop before this cost", group=_CAPS))
    return Form(fields)


def _asked_for(form: Form, usual: Offer) -> Offer | None:
    """Plan the run that the form describes. Return None, with the reasons among the form's errors, if there is none."""
    numbers: dict[str, Any] = {}
    for name in (each.name for each in form.fields if form[each.name]):
        numbers[name] = form.attempt(partial(_number, name, form[name]), at=name)
    if numbers.get("samples") and numbers.get("more"):
        form.fail("more", Problem("a run is either new or added to", "leave one of the two numbers blank"))
    if form.errors:
        return None
    order = usual.order.model_copy(update=numbers)
    return form.attempt(lambda: _offer(order), at="more" if order.more else "samples")


def _number(name: str, typed: str) -> float:
    """Read a size or a cap. A comma is taken only between thousands, as "0,5" must not become 5."""
    if not (match := re.fullmatch(r"([0-9]{1,15}|[1-9][0-9]{0,2}(?:,[0-9]{3}){1,4})(\.[0-9]+)?", typed)):
        raise InputError("this is not a number that can be used", "write it like 50")
    if name == "max_cost":
        return float(typed.replace(",", ""))
    most = 10**15 if name == "max_tokens" else MOST_SAMPLES
    if match[2] or not 1 <= (whole := int(match[1].replace(",", ""))) <= most:
        raise InputError(f"this must be a whole number from 1 to {most:,}")
    return whole


@routes.post("/runs/stop")
def stop() -> Response:
    if (job := workspace().jobs.get(case_path())) and job.running:
        job.stop()
        return done(
            "Stopped. No more requests are sent, and the results so far are kept.", "runs.experiments"
        )
    return redirect(url_for("runs.experiments"), 303)
