"""All the cases in the folder, and starting a new one."""

from pathlib import Path

from flask import Blueprint
from werkzeug import Response

from safetycase import scaffold
from safetycase.base.document import Document, parse_document, read_document
from safetycase.base.files import EscapeError, shown
from safetycase.base.problems import InputError, Problem, counted
from safetycase.base.yaml_edit import edited
from safetycase.operations.audit.audit import AuditedCase, audit
from safetycase.operations.audit.discovery import find_cases
from safetycase.operations.audit.items import Item
from safetycase.report.audit import words
from safetycase.workbench.forms import Field, Form
from safetycase.workbench.pages import (
    TEMPLATES,
    done,
    escape_problem,
    page,
    slug,
    sources_of,
    watch,
    workspace,
)

routes = Blueprint("overview", __name__)
WITHIN = 30  # days ahead in which a thing is due
_OWN = "results"
_NAMES = {
    _OWN: "My own results",
    "cot-monitoring": "Chain-of-thought monitoring",
    "inability": "Inability",
    "control": "Control",
    "layered-defence": "Layered defence",
    "minimal": "A small example",
}
_ABOUT = {
    _OWN: "Start from your claim alone, and add results that you already have, such as a spreadsheet."
} | {
    name: f"{pattern.summary} It needs {counted(len(pattern.experiments), 'experiment')} to be run."
    for name, pattern in scaffold.TEMPLATES.items()
}
_NEW = (
    Field("title", "What do you claim?", help="Like: The agent seldom leaks data", required=True),
    Field(
        "model", "Which model is it about?", help="If this changes, the evidence goes stale.", required=True
    ),
    Field("owner", "Who answers for the case?", help="A person or a team."),
    Field("role", "Who must approve it?", help="A role, such as Safety lead."),
    Field("template", "How will you argue it?", "cards", options=_NAMES, required=True, about=_ABOUT),
)


@routes.get("/")
def cases() -> str:
    root = workspace().root
    found = [each for each in _audited(root) if (root / each.name).resolve().is_relative_to(root)]
    watch([root, *(root / each.name for each in found)])
    watch(path for each in found if each.assessment for path in sources_of(each.assessment))
    return page("overview.html", cases=found, words=words, within=WITHIN)


def _audited(root: Path) -> list[AuditedCase]:
    def read(path: Path, values_left: int) -> Document:
        try:
            return read_document(path, values_left)
        except EscapeError:  # a link that leads out is no case of this folder
            return parse_document("kind: link", path)

    if not (paths := find_cases([root], read).cases):
        return []
    try:
        return list(audit(root, within=WITHIN).cases)
    except EscapeError:
        return list(map(_alone, paths))


def _alone(path: Path) -> AuditedCase:
    try:
        return audit(path, within=WITHIN).cases[0]
    except EscapeError as error:
        return AuditedCase(
            shown(path), (Item(shown(path), "file", path.name, "faulty", escape_problem(error)),)
        )


@routes.route("/new", methods=["GET", "POST"])
def new() -> str | Response:
    form = Form(_NEW)
    form.suggest(template=_OWN)
    if form.submitted():
        try:
            scaffold.write_case(folder := workspace().path(slug(form["title"])), _files(form))
            return done("The case is started.", "argument.whole", case=shown(folder / scaffold.CASE))
        except InputError as error:
            form.fail("title", Problem(error.problem.message, "word the claim differently"))
    return page("form.html", title="Start a case", form=form, action="Start the case")


def _files(form: Form) -> dict[str, str]:
    served = scaffold.Served(form["model"], "generic", scaffold.LOCAL_ADDRESS, None)
    edits = {("title",): form["title"], ("owner",): form["owner"], ("policy", "review"): form["role"]}
    if form["template"] == _OWN:
        made = {
            **scaffold.repository_files(),
            scaffold.CASE: (TEMPLATES / "one-claim.yaml").read_text("utf-8"),
        }
        edits |= {("system", "agent", "model"): form["model"]}
    else:
        made = scaffold.contents(form["template"], served, served)
    top = next(iter(parse_document(made[scaffold.CASE], Path(scaffold.CASE)).data["argument"]))
    edits["argument", top, "claim"] = form["title"]
    for keys, value in edits.items():
        made[scaffold.CASE] = edited(made[scaffold.CASE], keys, value)
    return made
