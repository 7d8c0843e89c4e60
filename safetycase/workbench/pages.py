"""What every route shares: the case that a request is about, and setting a page."""

import glob
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import jinja2
from flask import g, redirect, request, url_for
from markupsafe import escape
from werkzeug import Response

from safetycase.base.diagnostics import MalformedError
from safetycase.base.files import EscapeError, stamp
from safetycase.base.guard_files import is_of_a_log
from safetycase.base.problems import InputError, Problem, shortened
from safetycase.case.evidence_schema import ExperimentEvidence, window_days
from safetycase.case.model import Case, Node
from safetycase.operations.inputs import files_read
from safetycase.pipeline import assess, load
from safetycase.records.responses import responses_path
from safetycase.records.runs import LEDGER
from safetycase.report import options
from safetycase.report.document.blocks import Badge, Inline, Span
from safetycase.report.document.html import environment
from safetycase.report.document.references import sentence
from safetycase.verdict.assessment import Assessment, SignOff
from safetycase.workbench.buttons import buttons, grouped
from safetycase.workbench.flag_queue import FlagQueue, flag_queue
from safetycase.workbench.repeats import stamped
from safetycase.workbench.wording import worded
from safetycase.workbench.workspace import Notice, Workspace

TEMPLATES = options.TEMPLATES.parent / "workbench"
_SECTIONS = {"actions": "next", "conditions": "outline", "evidence": "outline", "other-claims": "outline"}


def workspace() -> Workspace:
    found: Workspace = g.workspace
    return found


def case_path() -> Path:
    return workspace().path(request.args["case"])


def address() -> str:
    """Return the address of this request, without the parts that the page's script removes."""
    query = sorted(each for each in request.args.items() if each[0] not in ("token", "did"))
    return f"{request.path}?{urlencode(query)}"


def this_case() -> Case:
    if "case" not in g:
        watch([case_path()])
        try:
            g.case = load(case_path())
        except MalformedError as error:
            watch(workspace().root / each.place.file for each in error.diagnostics)
            raise
        workspace().first_read.setdefault(case_path(), g.case)
    case: Case = g.case
    return case


def this_node(key: str = "node") -> Node:
    if (node := this_case().nodes.get(request.args[key])) is None:
        raise InputError(f'the case has no "{shortened(request.args[key])}"', "it may have been removed")
    return node


def judged(*, detail: bool = False) -> Assessment:
    if "assessment" not in g:
        g.assessment = assess(this_case(), detail=detail, cache=workspace().cache)
        watch(sources := sources_of(g.assessment))
        g.live = _live_logs(g.assessment, sources)
    assessment: Assessment = g.assessment
    return assessment


def flagged_steps() -> FlagQueue | None:
    """Return the steps that a guard flagged, or None if the case reads no guard's log."""
    if "queue" not in g:
        g.queue = flag_queue(this_case(), workspace().cache)
        watch(map(responses_path, g.queue.folders if g.queue else ()))
    queue: FlagQueue | None = g.queue
    return queue


def sources_of(assessment: Assessment) -> list[Path]:
    """The files whose change could move the verdict. A run's rows do not until it ends, which its ledger shows."""
    runs = [
        node.path(spec.eval).parent / "runs" for node, spec in assessment.case.evidence_of(ExperimentEvidence)
    ]
    files = [path for path in files_read(assessment) if not any(map(path.is_relative_to, runs))]
    folders = [path.parent for path in files if glob.has_magic(path.name)]
    return [*files, *folders, *(folder / LEDGER for folder in runs)]


def _live_logs(assessment: Assessment, sources: Iterable[Path]) -> set[str]:
    """Return the names of the sources that change whenever a live log grows."""
    live = (
        assessment.nodes[node.id].evidence for node, spec in assessment.case.evidence() if window_days(spec)
    )
    logs = {file.path.absolute() for each in live if each for file in each.observation.files}
    growing = (path for path in sources if path.absolute() in logs or is_of_a_log(path))
    return {str(path) for path in growing if path != responses_path(path.parent)}


def watch(paths: Iterable[Path]) -> None:
    """The page is made again when one of these changes."""
    stamps = g.setdefault("stamps", {})
    for name in map(str, paths):
        stamps.setdefault(name, stamp(name))


def name_of(node: Node) -> str:
    return shortened(node.spec.title or node.text, 90)


def _named(part: Inline) -> Inline:
    """Word a link to a node by the node's statement, where a report would give its id."""
    if isinstance(part, Span) and part.style == "id" and "case" in g and part.text in g.case.nodes:
        return Span(shortened(name_of(g.case.nodes[part.text]), 60), target=part.target)
    return part


def rejections(assessment: Assessment | None) -> list[SignOff]:
    """Return the reviewers' rejections that have not been taken back."""
    found = assessment.sign_offs if assessment else ()
    return [each for each in found if each.decision == "reject" and each.state == "current"]


def slug(text: str) -> str:
    """Return a name for a file or folder, made from the words of a case's title."""
    return "-".join(re.findall(r"[^\W_]+", text.casefold()))[:50].strip("-") or "case"


def escape_problem(error: EscapeError) -> Problem:
    hint = "copy the file into the folder, or serve a folder that holds both"
    return Problem(f'"{shortened(str(error), 200)}" is outside the folder that is served', hint)


def done(
    text: str, endpoint: str, *, diff: str = "", problems: Sequence[Problem] = (), **values: Any
) -> Response:
    """On to another page, which says what was done. Loading that again does nothing twice."""
    return redirect(url_for(endpoint, did=workspace().note(Notice(text, diff, problems)), **values), 303)


@cache
def assets(ending: str) -> list[str]:
    """Return the names of the style sheets or scripts, which every page loads. The general one comes first."""
    names = (path.stem for path in TEMPLATES.glob(f"*.{ending}"))
    return sorted(names, key=lambda name: (name != "workbench", name))


@cache
def _environment() -> jinja2.Environment:
    made = environment(jinja2.FileSystemLoader([TEMPLATES, options.TEMPLATES]))
    as_html = made.filters["rich"]
    made.filters["rich"] = lambda parts: as_html(map(_named, parts))
    made.globals.update(url=url_for, badge=Badge.of, name_of=name_of, assets=assets, rejections=rejections)
    made.globals.update(buttons=buttons, grouped=grouped)
    made.globals["worded"] = made.filters["worded"] = lambda each, judged=None: worded(
        each, judged or g.get("assessment")
    )
    made.filters["sentence"] = sentence
    return made


def page(template: str, **values: Any) -> str:
    if "case" in g:
        with suppress(EscapeError):  # the page may be the one that says so
            judged()
            flagged_steps()
    return rendered(template, **values)


def rendered(template: str, **values: Any) -> str:
    """Set a page without judging its case. It shows the verdict only if the route has asked for it."""
    here, in_case = workspace(), "case" in request.args
    if form := values.get("form"):
        here.shown_fields[address()] = form.fields
    html = (
        _environment()
        .get_template(template)
        .render(
            folder=here.root.name,
            case_name=request.args.get("case"),
            assessment=g.get("assessment"),
            queue=g.get("queue"),
            edits=len(here.history.get(here.root / request.args["case"], ())) if in_case else 0,
            endpoint=request.endpoint or "",
            notice=here.notices.get(request.args.get("did", "")),
            watch=here.watch(g.get("stamps", {}), g.get("live", ())),
            running=[here.name(path) for path, job in here.jobs.items() if job.running],
            posted=request.method == "POST",
            **values,
        )
    )
    html = stamped(html)
    if not in_case:
        return html
    # The verdict links to sections of a report. The argument's page has their counterparts.
    for section, place in _SECTIONS.items():
        html = html.replace(f'href="#{section}"', f'href="{escape(url_for("argument.whole"))}#{place}"')
    # The report's views link to a node by its anchor. Users' text cannot match, as its quotes are escaped.
    return html.replace('href="#node-', f'href="{escape(url_for("argument.node"))}&amp;node=')
