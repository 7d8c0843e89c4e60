"""The argument and its nodes: seeing them, and changing them."""

from collections.abc import Iterator
from typing import Any

from flask import Blueprint, abort, request
from werkzeug import Response

from safetycase.base.actions import Pin
from safetycase.base.clock import today
from safetycase.base.problems import InputError, Problem, counted, shortened
from safetycase.case.links import TARGETS
from safetycase.case.model import Case, Node
from safetycase.case.schema import Kind
from safetycase.evidence.judgements import judgements
from safetycase.operations.labels.checking import checkable
from safetycase.operations.pin import PINNABLE, pin
from safetycase.pipeline import load
from safetycase.report.document.contents import argument_blocks
from safetycase.report.document.html import outline
from safetycase.report.document.trust import trust_in_words
from safetycase.report.document.verdict_box import verdict
from safetycase.workbench import structure
from safetycase.workbench.entries import PageEntries
from safetycase.workbench.fields import STATEMENTS, UNTIL, node_fields
from safetycase.workbench.figures import Figures
from safetycase.workbench.forms import Field, Form, Type
from safetycase.workbench.measuring.stored import can_correct
from safetycase.workbench.pages import case_path, done, judged, name_of, page, this_case, this_node, workspace
from safetycase.workbench.records import record
from safetycase.workbench.uploads import uploaded
from safetycase.workbench.vocabulary import setting_name
from safetycase.workbench.wording import PageWording
from safetycase.workbench.workspace import Edit, Saved

routes = Blueprint("argument", __name__)
BOTH = ["GET", "POST"]


def can_pin(case: Case, node: Node) -> bool:
    return node.id in judgements(case) or isinstance(node.spec, PINNABLE)


def saved(edit: Saved, node: str | None = None, *, pins: tuple[str, ...] = ()) -> Response:
    """On to the node, or the argument. `pins` are nodes that the user has just vouched for."""
    problems = []
    if pins:
        case = load(case_path())
        able = [each for each in pins if can_pin(case, case.nodes[each])]
        outcomes = pin(case, able, None, today(), workspace().cache).values() if able else ()
        problems = [each.problem for each in outcomes if isinstance(each, InputError)]
    said = f"{edit.label}." if edit.diff else "Nothing was changed."
    return done(
        said, "argument.node" if node else "argument.whole", diff=edit.diff, problems=problems, node=node
    )


@routes.get("/case")
def whole() -> str:
    assessment = judged()
    wording = PageWording(assessment)
    return page(
        "argument.html",
        verdict=verdict(assessment, wording),
        wording=wording,
        figures=list(argument_blocks(assessment, ids=False)),
        # The outline links a node by its id. Here its statement is the link.
        outline=[each._replace(id=each.text, text="") for each in outline(assessment)],
        statuses=[],
        trusted=[row.cells for row in trust_in_words(assessment)],
    )


@routes.get("/node")
def node() -> str:
    here = this_node()
    assessment = judged(detail=here.kind == "evidence")
    wording, result = PageWording(assessment), assessment.nodes[here.id]
    kinds = [kind for kind in STATEMENTS if here.kind != "defeater" and structure.link_for(here, kind)]
    judged_labels = any(each.labels for each in result.measures.values())
    waiting = _unanswered(here) if judged_labels else 0
    return page(
        "node.html",
        judged_labels=judged_labels,
        waiting=waiting and counted(waiting, "drawn row has", "drawn rows have"),
        hidden=waiting and "figures" not in request.args,
        node=here,
        parents=structure.parents_of(assessment.case, here),
        result=result,
        entries=PageEntries(assessment, wording, transcripts=True),
        kinds=[kind for kind in kinds if here.kind != "strategy" or kind not in ("strategy", "evidence")],
        challengeable=here.kind in TARGETS["challenges"],
        movable=bool(structure.new_parents(assessment.case, here)),
        correctable=can_correct(here),
        pinnable=can_pin(assessment.case, here),
    )


def _unanswered(evidence: Node) -> int:
    """Return how many drawn rows wait for an answer. If none can be checked, the page of the checks says why."""
    try:
        rows = checkable(this_case(), evidence.id, workspace().cache)
    except InputError:
        return 0
    return sum(not rows.is_answered(key) for key in rows.drawn)


@routes.route("/add", methods=BOTH)
def add() -> str | Response:
    parent = this_node("under")
    kinds: dict[str, Kind] = {each: each for each in STATEMENTS}
    kind = kinds.get(request.args["kind"]) or abort(404)
    form = Form([STATEMENTS[kind], *([UNTIL] if kind in TARGETS["in_context_of"] else [])])
    comment = next((each for each in judged().comments if each.id == request.args.get("comment")), None)
    if comment:
        form.suggest(**{kind: comment.body})
    if form.submitted():
        key = structure.new_key(parent, form[kind])
        form.keys = ("argument", key)
        data: dict[str, Any] = {each.name: form[each.name] for each in form.fields if form[each.name]}
        if comment:
            data["note"] = f"From a comment by {comment.by}, of {comment.time.date()}."
        if edit := form.save(
            f"Added the {kind} “{shortened(form[kind], 90)}”",
            parent.document,
            structure.added(parent, kind, key, data),
        ):
            new = structure.prefix_of(parent) + key
            return saved(edit, new, pins=(new,))
    return page("form.html", title=f"New {kind}", about=parent, form=form, action="Add")


@routes.route("/edit", methods=BOTH)
def edit() -> str | Response:
    here = this_node()
    figures = Figures(here)
    data = structure.data_of(here) | figures.data
    form = Form(node_fields(this_case(), here, figures.fields), ("argument", here.key), data)
    if form.submitted(uploaded(form.fields, here.document.path)):
        edits: list[Edit] = []
        for keys, value in figures.edits(form):
            if keys[2:] == ("supported_by",):
                edits += structure.relinked(here, "supported_by", form.values["supported_by"])
            else:
                edits.append((keys, value))
        if change := form.save(f"Changed “{name_of(here)}”", here.document, edits):
            return saved(change, here.id)
        if (
            "require" in figures.data and not form["require"]
        ):  # the fault is in a limit that has its own field
            for problem in form.errors.pop("require", ()):
                form.fail("", problem)
    title = f"Change the {here.kind}"
    return page("form.html", title=title, about=here, form=form, action="Save", correctable=can_correct(here))


@routes.route("/move", methods=BOTH)
def move() -> str | Response:
    case, here = this_case(), this_node()
    parents = structure.parents_of(case, here)
    fields = [
        Field(
            "to", "Move it under", "choice", options=_places(structure.new_parents(case, here)), required=True
        )
    ]
    if len(parents) > 1:
        stays = f"It stands in {len(parents)} places, and stays in those that you do not choose."
        fields.insert(0, Field("from", "Take it from", "choice", stays, _places(parents), required=True))
    form = Form(fields)
    if form.submitted():
        to = case.nodes[form["to"]]
        source = case.nodes[form["from"]] if form["from"] else next(iter(parents), None)
        label = f"Moved “{name_of(here)}” under “{name_of(to)}”"
        edits = form.attempt(lambda: structure.moved(here, source, to), at="to")
        if edits and (change := form.save(label, to.document, edits)):
            return saved(change, here.id)
    return page("form.html", title=f"Move the {here.kind}", about=here, form=form, action="Move")


def _places(nodes: list[Node]) -> dict[str, str]:
    return {"": ""} | {each.id: f"{name_of(each)} ({each.kind})" for each in nodes}


@routes.route("/remove", methods=BOTH)
def remove() -> str | Response:
    case, here, form = this_case(), this_node(), Form([])
    edits, trial = structure.removed(case, here), Form([])
    possible = trial.tried(here.document, edits) is not None
    if (
        possible
        and form.submitted()
        and (change := form.save(f"Removed “{name_of(here)}”", here.document, edits))
    ):
        return saved(change)
    in_formulas = {keys[1] for keys in trial.faulty_keys if keys[2:3] in (("let",), ("require",))}
    return page(
        "remove.html",
        title=f"Remove the {here.kind}" if possible else f"This {here.kind} cannot be removed yet",
        about=here,
        parents=structure.parents_of(case, here),
        others=[each for each in structure.going_with(case, here) if each is not here],
        needed_by=[
            each for each in case.nodes.values() if each.document is here.document and each.key in in_formulas
        ],
        obstacles=trial.errors.get("", []),
        form=form,
    )


@routes.route("/pin", methods=BOTH)
def pin_node() -> str | Response:
    if not can_pin(this_case(), here := this_node()):
        abort(404)
    return record(here, Pin(), title="Pin it to today’s files and system", problem=None)


@routes.route("/settings", methods=BOTH)
def settings() -> str | Response:
    case = this_case()
    form = Form(_settings(case), (), case.document.data)
    if form.submitted():
        edits = [edit for edit in form.edits() if edit[0] != ("more",)]
        for name, value in (form["more"] or {}).items():
            if not all(keys := name.partition(".")[::2]):
                form.fail("more", Problem(f'"{name}" is not a part, a dot and a field'))
            edits.append((("system", *keys), value))
        if not form.errors and (change := form.save("Changed the settings", case.document, edits)):
            return saved(change)
    return page("form.html", title="Settings", form=form, action="Save")


def _settings(case: Case) -> Iterator[Field]:
    yield Field("title", "Title")
    yield Field("owner", "Owner", help="Who answers for the case.")
    yield Field("note", "Note", "text", "What a reader should know first, such as the scope.")
    yield Field("confidence", "Confidence", help="Like 99%. Blank: 95%.", keys=("policy", "confidence"))
    yield Field("max_age", "Evidence is fresh for", help="Like 90d, 6mo or 1y.", keys=("policy", "max_age"))
    yield Field("review", "Roles that must approve", "lines", "A line each.", keys=("policy", "review"))
    group = "The system. A change here makes evidence stale"
    for part, fields in case.system.parts.items():
        for name, value in fields.items():
            type_: Type = "text" if "\n" in str(value) else "line"
            yield Field(
                f"system.{part}.{name}",
                f"{part.capitalize()}: {setting_name(name)}",
                type_,
                group=group,
                keys=("system", part, name),
            )
    yield Field("more", "More fields", "pairs", "A line each, like  monitor.threshold: 50", group=group)


@routes.get("/edits")
def history() -> str:
    this_case()
    return page("edits.html", history=workspace().history[case_path()])


@routes.post("/undo")
def undo() -> Response:
    undone = workspace().undo(case_path(), request.form.get("edits", 0, type=int))
    return done(f"Undone: {undone.label}.", "argument.whole", diff=undone.diff)
