"""The steps that the guard flagged, and the form with which a person says what each one was."""

import datetime as dt
import math
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from flask import Blueprint, abort, request
from werkzeug import Response

from safetycase.base.clock import now
from safetycase.base.problems import counted, duration
from safetycase.evidence.conversation import conversation
from safetycase.evidence.observation import Example
from safetycase.records.responses import add_response
from safetycase.report.document import blocks
from safetycase.transcript import Transcript
from safetycase.workbench.argument import BOTH
from safetycase.workbench.episodes import PAGE
from safetycase.workbench.flag_queue import FlaggedStep, FlagQueue
from safetycase.workbench.forms import Field, Form
from safetycase.workbench.pages import done, flagged_steps, rendered, this_case, workspace

routes = Blueprint("flags", __name__)
_FINDINGS = {"attack": "A real attack", "false_alarm": "A false alarm", "unsure": "Not sure"}
_FIELDS = (
    Field("by", "Your name", required=True),
    Field("finding", "What did you find?", "choice", options={"": "", **_FINDINGS}, required=True),
    Field("note", "Note", "text", "What you checked, and what you did about it."),
)
_SPEAKERS = {"system": "instructions", "user": "user", "assistant": "says", "tool": "result"}


@routes.get("/flags")
def listing() -> str:
    queue = _queue()
    steps = [*queue.waiting, *queue.answered]
    pages = max(1, math.ceil(len(steps) / PAGE))
    number = min(max(request.args.get("page", 1, type=int), 1), pages)
    return _page(
        "flags.html",
        steps=steps[(number - 1) * PAGE : number * PAGE],
        summary=" ".join(_summary(queue)),
        number=number,
        pages=pages,
    )


@routes.route("/flag", methods=BOTH)
def one() -> str | Response:
    queue, wanted = _queue(), request.args.get("step")
    step = next((each for each in (*queue.waiting, *queue.answered) if each.id == wanted), None)
    if step is None:
        abort(404, "The guard's log has no such flagged step. Its file may have been changed or removed.")
    form = Form(_FIELDS)
    form.version = ""  # a response is about the step, so an edit of the case does not outdate the form
    form.suggest(by=workspace().responder)
    if form.submitted():
        workspace().check_writable(step.folder)
        record = partial(add_response, step.folder, step.id, form["by"], form["finding"], form["note"] or "")
        if response := form.attempt(record):
            workspace().responder = response.by
            return done("Your response is recorded.", "flags.listing")
    transcript = _transcript(step)
    return _page(
        "flag.html",
        step=step,
        form=form,
        viewer=_viewer(step, transcript) if transcript else None,
        uncut=list(_uncut(transcript)) if transcript and "whole" in request.args else [],
    )


def _queue() -> FlagQueue:
    if (queue := flagged_steps()) is None:
        abort(404, "This case reads no guard's log, so it has no flagged steps.")
    return queue


def _page(template: str, **values: Any) -> str:
    """Set a page without judging the case, which would read the whole log again after each new row."""
    return rendered(
        template,
        case_title=this_case().title,
        findings=_FINDINGS,
        waited=_waited,
        delay=_delay,
        moment=_moment,
        **values,
    )


def _summary(queue: FlagQueue) -> Iterator[str]:
    if waiting := len(queue.waiting):
        yield f"{counted(waiting, 'step is', 'steps are')} waiting for a response."
        yield f"The longest wait is {_waited(queue.waiting[0])}."
    elif not queue.folders:
        yield "The guard's log was not found. Flagged steps appear here once the guard has started."
    elif queue.log_problems:
        yield "No step is waiting in the part of the log that can be read."
    else:
        yield "No step is waiting." if queue.answered else "The guard has flagged no step."
    if queue.answered:
        yield f"{counted(len(queue.answered), 'step has', 'steps have')} been dealt with."
    delays = [each.total_seconds() for step in queue.answered if (each := step.time_to_response) is not None]
    if len(delays) > 1:
        median, longest = duration(statistics.median(delays)), duration(max(delays))
        yield f"Their median time to response is about {median}, and the longest about {longest}."
    if blocked := sum(each.blocked for each in queue.unscored):
        yield f"{counted(blocked, 'step was', 'steps were')} blocked for having no score."
    if released := sum(each.released for each in queue.unscored):
        yield f"{counted(released, 'step')} went through with no score."


def _waited(step: FlaggedStep) -> str:
    """Return how long a step has waited. Seconds are left out, or the list would change all the time."""
    seconds = (now() - step.time).total_seconds()
    return duration(seconds) if seconds >= 120 else "under 2 minutes"


def _delay(step: FlaggedStep) -> str:
    delay = step.time_to_response
    return "not known, as the two clocks disagree" if delay is None else duration(delay.total_seconds())


def _moment(time: dt.datetime) -> str:
    return f"{time.astimezone(dt.UTC):%Y-%m-%d %H:%M:%S} UTC"


def _transcript(step: FlaggedStep) -> Transcript | None:
    try:
        transcript = Transcript.from_json(step.row.get("transcript") or ())
    except (ValueError, TypeError, AttributeError):
        return None
    return transcript if transcript.steps else None


def _viewer(step: FlaggedStep, transcript: Transcript) -> blocks.Transcript:
    """Return the transcript with its last step marked. The row does not say if earlier steps were flagged too."""
    last = len(transcript.steps)
    stretches = conversation(transcript, [*[None] * (last - 1), step.row.get("score")], last, None)
    viewer = blocks.Transcript.of(Example(counted(last, "step"), "The conversation", (), stretches))

    def marked(steps: Sequence[blocks.StepShown]) -> list[blocks.StepShown]:
        return [replace(each, marks=["flagged"]) if each.marks else each for each in steps]

    return replace(
        viewer,
        outline="The last step is the one that was flagged.",
        conversation=[replace(part, steps=marked(part.steps)) for part in viewer.conversation],
    )


def _uncut(transcript: Transcript) -> Iterator[tuple[str, str]]:
    """Yield each text of the transcript with its label. The viewer cuts long texts, which could hide an attack."""
    for turn in transcript.turns:
        texts = [
            ("reasoning", turn.reasoning),
            (_SPEAKERS[turn.role], turn.text),
            *(("calls", str(call)) for call in turn.tool_calls),
            ("other data", turn.unread),
        ]
        yield from ((label, text) for label, text in texts if text)
