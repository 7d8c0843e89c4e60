"""Pinning and withdrawing. Neither can be undone, so each is first carried out in memory, to show its verdict."""

from typing import Any

from flask import request
from werkzeug import Response

from safetycase.base import actions
from safetycase.base.clock import today
from safetycase.base.files import digest_text, dry_run
from safetycase.base.problems import InputError, Problem
from safetycase.case.evidence_schema import ExperimentEvidence
from safetycase.case.model import Node
from safetycase.evidence.cache import Cache
from safetycase.evidence.runs.runnable import Runnable
from safetycase.operations.pin import pin
from safetycase.operations.withdraw import withdraw_run
from safetycase.pipeline import assess
from safetycase.workbench.forms import Field, Form
from safetycase.workbench.pages import done, judged, page, this_case, workspace
from safetycase.workbench.standing import Standing

_ANY_REASON = "the reason that you give"  # a reason's words have no effect on a verdict
_SHOWN = "Every report shows it."
_OPTIONAL = f"Needed only to carry it over to a changed system, or to record what was repaired. {_SHOWN}"


def record(node: Node, action: actions.Record, **values: Any) -> str | Response:
    """Show what the action would lead to, and carry it out once that very effect has been confirmed."""
    outside = _folder_outside(node) if isinstance(action, actions.Withdraw) else ""
    needed = isinstance(action, actions.Withdraw) or action.needs_reason
    typed = any(map(str.isalnum, request.form.get("reason", "")))
    after = _effect(node, action, with_reason=needed or typed)
    objection = None
    if isinstance(after, Problem) and not (needed or typed):
        excused = _effect(node, action, with_reason=True)
        if isinstance(excused, Standing):
            objection, after, needed = Problem(after.message), excused, True

    asked = "What was wrong with the run?" if isinstance(action, actions.Withdraw) else "What is the reason?"
    form = Form([Field("reason", asked, "text", _SHOWN if needed else _OPTIONAL, required=needed)])
    shown = digest_text(repr(after))
    if isinstance(after, Problem):
        form.fail("", after)
    elif form.submitted():
        if request.form.get("shown") != shown:
            message = "nothing was recorded, because the effect is not the one that you saw"
            form.fail("", Problem(message, "check the new effect below, and confirm again"))
        elif said := form.attempt(lambda: _carry_out(node, action, form["reason"], workspace().cache)):
            return done(said, "argument.node", node=node.id)
    return page(
        "record.html",
        about=node,
        form=form,
        withdraws=isinstance(action, actions.Withdraw),
        outside=outside,
        objection=objection,
        now=Standing.of(judged(), node.id),
        after=after if isinstance(after, Standing) else None,
        shown=shown,
        **values,
    )


def _folder_outside(node: Node) -> str:
    assert isinstance(node.spec, ExperimentEvidence)
    runnable = Runnable(this_case(), node, node.spec, workspace().cache)
    return workspace().records_outside(runnable.experiment.runs_folder)


def _effect(node: Node, action: actions.Record, *, with_reason: bool) -> Standing | Problem:
    """Return how the node and its case would stand after the action, or why the action would be refused."""
    cache = workspace().cache.apart("dry run")  # so that no page is ever judged on a record that was not made
    with dry_run():
        try:
            _carry_out(node, action, _ANY_REASON if with_reason else None, cache)
            return Standing.of(assess(this_case(), cache=cache), node.id)
        except InputError as error:
            return error.problem


def _carry_out(node: Node, action: actions.Record, reason: str | None, cache: Cache) -> str:
    case = this_case()
    if isinstance(action, actions.Withdraw):
        withdraw_run(case, node.id, action.run, reason or "")
        return "The run is withdrawn."
    # The reason for a failure whose evidence is gone is recorded for the case as a whole.
    named = [action.node or node.id] if action.node or node.kind not in ("claim", "strategy") else []
    outcomes = pin(case, named, reason, today(), cache).values()
    if refusal := next((each for each in outcomes if isinstance(each, InputError)), None):
        raise refusal
    if {*outcomes} == {"unchanged"}:
        return "It was pinned already, and nothing has changed."
    return "The reason is recorded." if {"rebound", "repaired"} & {*outcomes} else "Pinned."
