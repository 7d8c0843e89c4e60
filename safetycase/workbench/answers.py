"""Answering a defeater, or a doubt that the tool raised."""

from typing import Any

from flask import Blueprint, abort, request
from werkzeug import Response

from safetycase.base.clock import today
from safetycase.base.doubts import Doubt
from safetycase.base.problems import InputError
from safetycase.case.links import TARGETS
from safetycase.case.model import Case, Node
from safetycase.workbench import structure
from safetycase.workbench.argument import BOTH, saved
from safetycase.workbench.fields import options_for
from safetycase.workbench.forms import Field, Form
from safetycase.workbench.pages import judged, page, this_case, this_node
from safetycase.workbench.uploads import uploaded
from safetycase.workbench.wording import worded
from safetycase.workbench.workspace import Edit

routes = Blueprint("answers", __name__)
WAYS = {"document": "Attach a document", "link": "Link evidence", "accept": "Accept the risk, for a time"}
_ACCEPT = (
    Field(
        "reason",
        "Why is the risk acceptable?",
        "text",
        "Every report shows this.",
        required=True,
        keys=("accepted", "reason"),
    ),
    Field("by", "Who accepts it?", help="A person or a role.", required=True, keys=("accepted", "by")),
    Field(
        "until", "Until", "date", "After this day it blocks again.", required=True, keys=("accepted", "until")
    ),
)
DOCUMENT = (
    Field("evidence", "What does the document show?", "text", required=True),
    Field("document", "Document", "file", "A file, or a web address.", required=True),
    Field("by", "Who stands behind it?", help="A person or a role.", required=True, keys=("attested", "by")),
    Field("date", "Since", "date", required=True, keys=("attested", "date")),
)


def document_node(form: Form) -> dict[str, Any]:
    attested = {"by": form["by"], "date": form["date"]}
    return {"evidence": form["evidence"], "document": form["document"], "attested": attested}


@routes.route("/answer", methods=BOTH)
def answer() -> str | Response:
    """A doubt gets a defeater that names it, and that holds the answer."""
    here, way = this_node(), request.args.get("way", "document")
    if way not in WAYS or not ("doubt" in request.args or here.kind == "defeater"):
        abort(404)
    doubt = _doubt(here) if "doubt" in request.args else None
    key = structure.new_key(here, doubt.code) if doubt else here.key
    fields = {"document": DOCUMENT, "accept": _ACCEPT, "link": [_rebuttals(this_case(), here)]}[way]
    form = Form(fields, ("argument", key))
    if way == "document":
        form.suggest(date=str(today()))
    if form.submitted(uploaded(form.fields, here.document.path)):
        edits, vouched = _edits(form, way, here, key)
        if doubt:
            defeater = {
                "defeater": worded(doubt, judged()).message,
                "challenges": here.key,
                "doubt": doubt.code,
            }
            edits.insert(0, (("argument", key), defeater))
        prefix = structure.prefix_of(here)
        if edit := form.save(f"Answered the {'doubt' if doubt else 'defeater'}", here.document, edits):
            return saved(edit, prefix + key, pins=tuple(prefix + each for each in vouched))
    title = "Answer the doubt" if doubt else "Answer the defeater"
    return page(
        "answer.html", title=title, about=here, doubt=doubt, ways=WAYS, way=way, form=form, action="Answer"
    )


def _doubt(node: Node) -> Doubt:
    raised = judged().nodes[node.id].doubts
    if found := next((each for each in raised if each.code == request.args["doubt"]), None):
        return found
    raise InputError("that doubt is no longer raised", "look at the node again")


def _rebuttals(case: Case, node: Node) -> Field:
    looping = structure.resting_on(case, node.id)
    able = [
        each for each in case.nodes.values() if each.kind in TARGETS["rebutted_by"] and each.id not in looping
    ]
    label, said = "What answers it?", "All that you tick must hold."
    return Field("rebutted_by", label, "choices", said, options_for(node, able), required=True)


def _edits(form: Form, way: str, beside: Node, key: str) -> tuple[list[Edit], list[str]]:
    """The edits, and the nodes that the user vouches for by them. An answer takes the place of any other."""
    answers: dict[str, Any] = {"rebutted_by": None, "accepted": None, "supported_by": None}
    edits: list[Edit] = []
    vouched = []
    if way == "accept":
        answers["accepted"] = {
            "by": form["by"],
            "date": str(today()),
            "until": form["until"],
            "reason": form["reason"],
        }
        vouched.append(key)
    elif way == "link":
        answers["rebutted_by"] = form["rebutted_by"]
    else:
        answers["rebutted_by"] = new = structure.new_key(beside, form["evidence"], [key])
        form.keys = ("argument", new)
        edits.append((form.keys, document_node(form)))
        vouched.append(new)
    return [*edits, *((("argument", key, name), value) for name, value in answers.items())], vouched
