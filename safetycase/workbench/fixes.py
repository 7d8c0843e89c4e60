"""Carries out a problem's action. An edit shows its effect first, and is saved as any edit of the case is."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from flask import Blueprint, abort, redirect, request, url_for
from werkzeug import Response

from safetycase.base import actions
from safetycase.base.files import digest_text
from safetycase.base.problems import InputError, Problem
from safetycase.case.model import Node
from safetycase.operations.rewrites import rewritten
from safetycase.pipeline import assess
from safetycase.verdict.assessment import NodeResult
from safetycase.workbench import structure
from safetycase.workbench.argument import BOTH, saved
from safetycase.workbench.buttons import actions_of, label_of, mark_of
from safetycase.workbench.forms import Field, Form
from safetycase.workbench.measuring.stored import can_correct
from safetycase.workbench.pages import done, judged, page, this_node, workspace
from safetycase.workbench.records import record
from safetycase.workbench.standing import Standing
from safetycase.workbench.workspace import Edit

routes = Blueprint("fixes", __name__)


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
    return record(here, action, title=label_of(action, result), result=result, problem=problem)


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
    values = {"result": result, "problem": problem, "now": now, "after": after, "shown": shown}
    return page("fix.html", title=label, about=here, form=form, **values)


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
