"""Checking a judge's labels: drawing the rows, a blind queue of them, and the verdict that follows.

The pages before the verdict are set with `rendered`, which does not judge the case, so nothing in them can
reveal a label, a score or how well the answers agree with the judge.
"""

from typing import NamedTuple

from flask import Blueprint, redirect, request, url_for
from werkzeug import Response

from safetycase.base.problems import InputError, counted
from safetycase.evidence.observation import Example
from safetycase.operations.labels import (
    Asked,
    OpenChecks,
    Recorded,
    draw,
    open_checks,
    plan_checks,
    record_answers,
)
from safetycase.operations.labels.questions import UNSURE, YES_OR_NO
from safetycase.records.labels import Label
from safetycase.report.document.blocks import Transcript
from safetycase.report.document.verdict_box import verdict
from safetycase.workbench.argument import BOTH
from safetycase.workbench.entries import PageEntries
from safetycase.workbench.forms import Field, Form
from safetycase.workbench.pages import (
    case_path,
    done,
    judged,
    page,
    rendered,
    this_case,
    this_node,
    workspace,
)
from safetycase.workbench.sitting import Sitting, spoken
from safetycase.workbench.wording import PageWording

routes = Blueprint("checks", __name__)


class Choice(NamedTuple):
    value: str
    text: str
    key: str  # that presses its button; empty after the ninth


def _open() -> OpenChecks:
    return open_checks(this_case(), this_node().id, workspace().cache)


def _sitting(checks: OpenChecks) -> Sitting | None:
    """Return the sitting on this evidence, unless its rows have changed since it began."""
    sitting = workspace().sittings.get((case_path(), this_node().id))
    return sitting if sitting and sitting.data == checks.data else None


def _to(endpoint: str) -> Response:
    return redirect(url_for(endpoint, node=this_node().id), 303)


@routes.route("/checks", methods=BOTH)
def start() -> str | Response:
    """Say how many rows to check and draw them once that is confirmed, or go on with an earlier draw."""
    node, checks = this_node(), _open()
    plan = plan_checks(this_case(), node.id, workspace().cache)
    drawing = plan.answered == plan.drawn
    fields = [Field("by", "Your name", help="It is recorded with your answers.", required=True)]
    if drawing:
        label = "Rows to check in all, with the earlier ones" if plan.drawn else "Rows to check"
        fields.insert(0, Field("rows", label, required=True))
    form = Form(fields)
    form.version += f" {checks.data} {plan.drawn}"
    form.suggest(by=workspace().responder, rows=str(plan.rows) if (plan.rows or 0) > plan.drawn else "")
    if request.method == "POST" and not drawing and "rows" in request.form and _sitting(checks):
        return _to(".queue")  # the second half of a double press
    if form.submitted():
        # Recording no answers tries the name, so that a bad one is refused before anything is drawn.
        form.attempt(lambda: _store({}, form["by"], checks.data), at="by")
    if request.method == "POST" and not form.errors:
        opened = form.attempt(lambda: _draw(form["rows"], plan.drawn), at="rows") if drawing else checks
        if opened:
            _begin(opened, form["by"])
            return _to(".queue")
    return rendered("checks.html", node=node, plan=plan, drawing=drawing, asked=checks.asked, form=form)


def _draw(typed: str, drawn: int) -> OpenChecks:
    digits = typed.replace(",", "")
    if not (digits.isdecimal() and len(digits) < 12 and int(digits) > drawn):
        raise InputError(f"this must be a whole number above {drawn:,}")
    return draw(this_case(), this_node().id, int(digits), workspace().cache)


def _begin(checks: OpenChecks, by: str) -> None:
    """Start a sitting. What another person left unrecorded is first recorded under their name."""
    if (earlier := _sitting(checks)) and earlier.by == by:
        return
    if earlier:
        _record(earlier, checks)
    workspace().sittings[case_path(), this_node().id] = Sitting(by, checks.data)
    workspace().responder = by


def _record(sitting: Sitting, checks: OpenChecks) -> None:
    if answers := sitting.finished_rows(checks):
        _store(answers, sitting.by, sitting.data)


def _store(answers: dict[str, dict[str, Label]], by: str, data: str) -> Recorded:
    return record_answers(this_case(), this_node().id, answers, by, data=data, cache=workspace().cache)


def choices(asked: Asked) -> list[Choice]:
    if asked.choices == YES_OR_NO:
        return [Choice(each, each.capitalize(), each[0].upper()) for each in asked.choices]
    return [Choice(each, each, str(n) if n < 10 else "") for n, each in enumerate(asked.choices, 1)]


@routes.route("/checks/queue", methods=BOTH)
def queue() -> str | Response:
    checks, problem = _open(), None
    if (sitting := _sitting(checks)) is None:
        if request.method == "GET":
            return _to(".start")
        said = "That answer was not recorded: the rows have changed, or this sitting has ended."
        return done(said, ".start", node=this_node().id) if "answer" in request.form else _after_stop(checks)
    if request.method == "POST":
        try:
            return _press(sitting, checks)
        except InputError as error:
            problem = error.problem
    questions = list(sitting.questions(checks))
    if not (questions or sitting.held):
        return _after_stop(checks)
    row, asked = questions[0] if questions else (None, None)
    last = next(reversed(sitting.held.items()), None)
    return rendered(
        "check_queue.html",
        node=this_node(),
        by=sitting.by,
        turn=sitting.turn(checks),
        finished=len(checks.rows) - len({each.row.key for each in questions}),
        total=len(checks.rows),
        asked=asked,
        choices=choices(asked) if asked else [],
        yes_or_no=asked and asked.choices == YES_OR_NO,
        unsure=UNSURE,
        episode=row and Transcript.of(Example("", "", row.fields, row.conversation)),
        same_row=bool(row and last and last[0][0] == row.key),
        last=last and f"{last[0][1]}: {spoken(last[1])}",
        problem=problem,
    )


def _press(sitting: Sitting, checks: OpenChecks) -> Response:
    """Carry out one press: an answer, undo or stop."""
    action = request.form.get("action")
    if request.form.get("turn") != sitting.turn(checks):
        return _to(".queue")
    if action == "stop":
        _record(sitting, checks)
        del workspace().sittings[case_path(), this_node().id]
        return _after_stop(_open())
    if action == "undo":
        if sitting.held:
            sitting.held.popitem()
    elif question := next(sitting.questions(checks), None):
        label = question.asked.label(request.form.get("answer", request.form.get("number", "")))
        _record(sitting, checks)
        sitting.keep_only(question.row.key)
        sitting.held[question.row.key, question.asked.column] = label
    return _to(".queue")


def _after_stop(checks: OpenChecks) -> Response:
    return _to(".outcome" if checks.rows and all(row.answered for row in checks.rows) else ".start")


@routes.get("/checks/verdict")
def outcome() -> str | Response:
    node, rows = this_node(), _open().rows
    if not rows or not all(row.answered for row in rows):
        return _to(".start")
    assessment = judged()
    wording, result = PageWording(assessment), assessment.nodes[node.id]
    return page(
        "checks_verdict.html",
        node=node,
        result=result,
        checked=counted(len(rows), "drawn row"),
        verdict=verdict(assessment, wording),
        entries=PageEntries(assessment, wording, transcripts=False),
    )
