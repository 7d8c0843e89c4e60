"""Deciding on a case, commenting on it, taking it away, and asking what a change would do."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from flask import Blueprint, abort, request
from werkzeug import Response

from safetycase.base.clock import now
from safetycase.base.fields import FieldError, parse_date
from safetycase.base.files import digest_text
from safetycase.base.problems import InputError, Problem, shortened
from safetycase.case.model import Case
from safetycase.case.system import flattened
from safetycase.evidence.coverage import coverage
from safetycase.operations.audit.audit import audit
from safetycase.operations.audit.figures import numbers_in
from safetycase.operations.audit.what_if import Voided
from safetycase.operations.bundle.contents import contents_of
from safetycase.operations.bundle.pack import REPORTS, check_contents, write_bundle
from safetycase.operations.review import Decided, plain_name, record_review
from safetycase.records.comments import add_comment
from safetycase.report.document import appendices
from safetycase.report.document.trust import trust_in_words
from safetycase.report.document.verdict_box import verdict
from safetycase.report.formats import render
from safetycase.runner.estimates import CostEstimate, total
from safetycase.stats.rounding import exact_percent
from safetycase.verdict.assessment import Assessment
from safetycase.verdict.sign_offs import standings
from safetycase.verdict.words import formula_bound
from safetycase.workbench import run_words
from safetycase.workbench.argument import BOTH
from safetycase.workbench.forms import Field, Form
from safetycase.workbench.pages import case_path, done, judged, name_of, page, this_case, this_node, workspace
from safetycase.workbench.review_changes import sections, since_decisions
from safetycase.workbench.review_weakenings import weakenings
from safetycase.workbench.vocabulary import setting_name
from safetycase.workbench.wording import PageWording

routes = Blueprint("review", __name__)
_TYPES = {"pdf": "application/pdf", "html": "text/html", "zip": "application/zip"}


@routes.route("/review", methods=BOTH)
def decide() -> str | Response:
    assessment = judged()
    roles = {role: role for role in assessment.case.policy.review}
    # An approval that must be signed cannot be made here, as the page holds no key.
    decisions = {"": "", **({} if assessment.must_sign else {"approve": "Approve"}), "reject": "Reject"}
    form = Form(
        [
            Field("by", "Your name", required=True),
            Field("role", "Your role", "choice" if roles else "line", options=roles, required=True),
            Field("decision", "Decision", "choice", "", decisions, True),
            Field("comment", "Why", "text", "Every report shows this."),
            Field("expires", "An approval's last day", "date", "Blank: until the case changes."),
        ]
    )
    form.version = _covered(assessment)
    if form.submitted():
        form.attempt(lambda: plain_name("this", form["by"]), at="by")
        form.attempt(lambda: plain_name("this", form["role"]), at="role")
    if request.method == "POST" and not form.errors:
        try:
            expires = parse_date(form["expires"]) if form["expires"] else None
        except FieldError as error:
            form.fail("expires", Problem(str(error), error.hint))
        else:
            decided = Decided(form["decision"], form["by"], form["role"], expires, form["comment"] or "")
            if form.attempt(lambda: record_review(assessment.case, decided, now(), workspace().cache)):
                return done("Your decision is recorded.", "review.decide")
    wording, here = PageWording(assessment), workspace()
    awaited = standings(assessment.case.policy.review, assessment.sign_offs)
    undecided = not assessment.sign_offs or any(each.sign_off is None for each in awaited)
    return page(
        "review.html",
        form=form,
        verdict=verdict(assessment, wording),
        summary=list(trust_in_words(assessment)),
        sign_offs=list(appendices.sign_offs(assessment)) if roles or assessment.sign_offs else [],
        decisions=[each for each in assessment.sign_offs if each.state != "superseded"],
        sections=sections,
        weakened=weakenings(assessment, here.first_read[case_path()], here.cache) if undecided else [],
        outdated=since_decisions(this_case(), assessment, workspace().cache),
    )


def _covered(assessment: Assessment) -> str:
    """A decision is about the evidence and the system too, which can change while the case's text does not."""
    seen = {name: each.evidence.observation for name, each in assessment.nodes.items() if each.evidence}
    return digest_text(coverage(assessment.case, seen, workspace().cache).model_dump_json())


@routes.post("/comment")
def comment() -> Response:
    node = this_node()
    add_comment(this_case().path, node.id, request.form["by"], request.form["text"], now())
    return done("The comment is saved beside the case.", "argument.node", node=node.id)


@routes.get("/download/<form>")
def download(form: str) -> Response:
    if form not in _TYPES:
        abort(404)
    assessment = judged(detail=True)
    content = _bundle(assessment) if form == "zip" else render(assessment, form)
    response = Response(content, mimetype=_TYPES[form])
    titles = (assessment.case.title, assessment.case.path.stem, "case")
    name = next(filter(None, ("-".join(re.findall(r"[a-z0-9]+", each.lower()))[:60] for each in titles)))
    response.headers["Content-Disposition"] = f'attachment; filename="{name}-{assessment.as_of}.{form}"'
    return response


def _bundle(assessment: Assessment) -> bytes:
    root = workspace().root
    contents = contents_of(assessment, workspace().readable)
    check_contents(assessment.case, contents, ())
    reports = {name: render(assessment, form) for form, name in REPORTS.items()}
    try:
        with tempfile.TemporaryDirectory(prefix=".bundle-", dir=root) as scratch:
            write_bundle(assessment, contents, reports, target := Path(scratch, "case.zip"), None)
            return target.read_bytes()
    except OSError as error:
        raise InputError(f"the bundle cannot be made: {error.strerror}", "check the folder") from None


@routes.route("/what-if", methods=BOTH)
def what_if() -> str:
    case = this_case()
    choices = {"": "", **dict(_changeable(case))}
    form = Form(
        [
            Field("setting", "What if this", "choice", options=choices, required=True),
            Field("value", "were changed to", required=True),
        ]
    )
    future = None
    if form.submitted():
        change = f"{form['setting']}={form['value']}"
        if found := form.attempt(lambda: audit(case.path, what_if=change), at="value"):
            future = found.cases[0].forecast
        if future and future.error:
            # The place in the file means nothing here, as the file was not changed.
            form.fail("value", Problem(re.sub(r"^.*?:\d+:\d+: ", "", future.error), "try another value"))
            future = None
    return page(
        "what_if.html",
        form=form,
        changeable=len(choices) > 1,
        future=future,
        in_all=total(cost for each in future.voided if (cost := _cost(each))) if future else None,
        cost_of=_cost,
        words=run_words,
        formula_bound=formula_bound,
        percent=exact_percent,
    )


def _changeable(case: Case) -> Iterator[tuple[str, str]]:
    """Yield the name and the label of each setting of the system, and of each number that a formula uses."""
    for name, value in flattened(case.system.parts).items():
        part, _, setting = name.partition(".")
        yield (
            name,
            f"The {run_words.spoken(part)} {run_words.spoken(setting_name(setting))}, now {shortened(str(value), 60)}",
        )
    for node, name in numbers_in(case):
        written = node.document.data["argument"][node.key]["let"]
        value = next(value for key, value in written.items() if key.strip().casefold() == name)
        yield f"{node.id}.{name}", f"“{run_words.spoken(name)}”, now {value}, in: {name_of(node)}"


def _cost(voided: Voided) -> CostEstimate | None:
    return voided.plan or (voided.repeat.estimate if voided.repeat else None)
