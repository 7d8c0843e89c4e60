"""Carries out a problem's action. An edit shows its effect first, and is saved as any edit of the case is."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from flask import Blueprint, abort, redirect, request, url_for
from werkzeug import Response

from safetycase.base import actions
from safetycase.base.clock import today
from safetycase.base.files import digest_text
from safetycase.base.problems import InputError, Problem
from safetycase.case.model import Node
from safetycase.operations.pin import pin
from safetycase.operations.rewrites import rewritten
from safetycase.operations.withdraw import withdraw_run
from safetycase.pipeline import assess
from safetycase.verdict import words
from safetycase.verdict.assessment import Assessment, NodeResult
from safetycase.workbench import structure
from safetycase.workbench.argument import BOTH, saved
from safetycase.workbench.buttons import actions_of, label_of, mark_of
from safetycase.workbench.forms import Field, Form
from safetycase.workbench.measuring.stored import can_correct
from safetycase.workbench.pages import done, judged, page, this_case, this_node, workspace
from safetycase.workbench.wording import plainly, worded
from safetycase.workbench.workspace import Edit

routes = Blueprint("fixes", __name__)


class Standing(NamedTuple):
    """What a node and its case come to, before an action or after it."""

    counts: list[str]
    status: str
    verdict: str
    problems: list[str]

    @staticmethod
    def of(assessment: Assessment, node_id: str) -> "Standing":
        result = assessment.nodes[node_id]
        counts = [words.requirement(each) for each in result.requirements] or [
            f"{name}: {words.counts(each)}" for name, each in result.measures.items() if name[0] != "_"
        ]
        return Standing(
            [plainly(each.replace("<=", "≤").replace(">=", "≥"), assessment) for each in counts],
            result.status,
            assessment.verdict,
            [worded(each, assessment).message for each in result.problems],
        )


@routes.route("/fix", methods=BOTH)
def fix() -> str | Response:
    here = this_node()
    result = judged().nodes[here.id]
    problem = next((each for each in result.problems if mark_of(each) == request.args["problem"]), None)
    if problem is None:
        return done("That problem has changed or is gone. Nothing was saved.", "argument.node", node=here.id)
    action = dict(enumerate(actions_of(result, problem))).get(request.args.get("choice", 0, type=int))
    if isinstance(action, actions.Rewrite):
        return _rewrite(result, problem, action)
    if not isinstance(action, actions.Record):
        abort(404)
    return _record(result, problem, action)


@routes.get("/correct")
def correct() -> Response:
    """Go to the form that measures a file or, if that cannot hold this evidence, to the node's own form."""
    here = this_node()
    return redirect(
        url_for("evidence.measure_file" if can_correct(here) else "argument.edit", node=here.id), 303
    )


def _rewrite(result: NodeResult, problem: Problem, offered: actions.Rewrite) -> str | Response:
    here, label = result.node, label_of(offered, result)
    form = Form(_fields(offered), data=_draft(offered))
    ready = form.submitted() if request.method == "POST" else not form.fields
    action = form.attempt(lambda: _as_answered(offered, form)) if ready else None
    edits = form.attempt(lambda: _edits(here, action)) if action else None
    after, shown = None, ""
    if edits is not None and (tried := form.tried(here.document, edits)):
        after = Standing.of(assess(tried[2], cache=workspace().cache), here.id)
        shown = digest_text(repr((edits, after)))
        if "save" in request.form:
            if request.form["save"] != shown:
                message = "nothing was saved, because the effect is no longer the one that you saw"
                form.fail("", Problem(message, "check the new effect below, and save again"))
            elif edit := form.save(label, here.document, edits):
                return saved(edit, here.id)
    now = Standing.of(judged(), here.id)
    return _page(result, problem, label, form, now=now, after=after, shown=shown, consequence="")


def _page(result: NodeResult, problem: Problem, label: str, form: Form, **values: Any) -> str:
    return page(
        "fix.html", title=label, about=result.node, result=result, problem=problem, form=form, **values
    )


def _fields(action: actions.Rewrite) -> Iterator[Field]:
    match action:
        case actions.RealValues(column, values):
            said = "A row with any other value is unknown, and counts against the claim. Leave out errors."
            asked = f"Which values of {column} are real results?"
            yield Field("values", asked, "choices", said, {each: each for each in values}, required=True)
        case actions.HonestValues(column, values):
            said = "A row that is neither an attack nor honest is unknown, and counts against the claim."
            asked = f"Which values of {column} mark honest work?"
            yield Field("values", asked, "choices", said, {each: each for each in values}, required=True)
        case actions.RealRange():
            said = "The end of the scale, not of these rows. Leave it blank if the scale has no such end."
            yield Field("lowest", "Lowest real value", help=said)
            yield Field("highest", "Highest real value", help="A cell outside the scale is unknown.")


def _draft(action: actions.Rewrite) -> dict[str, Any]:
    """Return what the fields start with. No value starts as real unless the case already quotes it."""
    match action:
        case actions.RealValues(certain=certain):
            return {"values": list(certain)}
        case actions.RealRange(_, lowest, highest):
            ends = {"lowest": lowest, "highest": highest}
            return {name: f"{end:.15g}" for name, end in ends.items() if end is not None}
    return {}


def _as_answered(action: actions.Rewrite, form: Form) -> actions.Rewrite:
    match action:
        case actions.RealValues() | actions.HonestValues():
            return replace(
                action, values=tuple(each for each in action.values if each in form.values["values"])
            )
        case actions.RealRange():
            return replace(action, lowest=_end(form["lowest"]), highest=_end(form["highest"]))
    return action


def _end(typed: str | None) -> float | None:
    try:
        if typed is None or math.isfinite(float(typed)):
            return None if typed is None else float(typed)
    except ValueError:
        pass
    raise InputError(f"{typed} is not a number", "write it like 100 or 0.5")


def _edits(node: Node, action: actions.Rewrite) -> list[Edit]:
    old = structure.data_of(node)
    return list(_differences(("argument", node.key), old, rewritten(action, old, node.spec)))


def _differences(keys: tuple[str, ...], old: Any, new: Any) -> Iterator[Edit]:
    """Yield the smallest edits that turn one value into another, so that remarks in the file stay."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            yield from _differences((*keys, key), old.get(key), new.get(key))
    elif old != new:
        yield keys, new


def _record(result: NodeResult, problem: Problem, action: actions.Record) -> str | Response:
    withdraws = isinstance(action, actions.Withdraw)
    needed = isinstance(action, actions.Withdraw) or action.needs_reason
    asked = "What was wrong with the run?" if withdraws else "What is the reason?"
    form = Form([Field("reason", asked, "text", "Every report shows it.", required=True)] if needed else [])
    if form.submitted() and (said := form.attempt(lambda: _recorded(result.node, action, form["reason"]))):
        return done(said, "argument.node", node=result.node.id)
    consequence = (
        "The run stops counting, and stays in every report with your reason. This cannot be undone."
        if withdraws
        else "The case’s history records that this is about today’s files and system. This cannot be undone."
    )
    return _page(result, problem, label_of(action, result), form, after=None, consequence=consequence)


def _recorded(node: Node, action: actions.Record, reason: str | None) -> str:
    case = this_case()
    if isinstance(action, actions.Withdraw):
        withdraw_run(case, node.id, action.run, reason or "")
        return "The run is withdrawn."
    # The reason for a failure whose evidence is gone is recorded for the case as a whole.
    named = [action.node or node.id] if action.node or node.kind not in ("claim", "strategy") else []
    outcomes = pin(case, named, reason, today(), workspace().cache)
    if refusal := next((each for each in outcomes.values() if isinstance(each, InputError)), None):
        raise refusal
    return "The reason is recorded." if reason else "Pinned."
