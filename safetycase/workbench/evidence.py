"""Adding evidence: a results file, counts or a document."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from flask import Blueprint, abort, redirect, request, url_for
from werkzeug import Response

from safetycase.base.clock import today
from safetycase.base.files import relative
from safetycase.base.problems import InputError, shortened
from safetycase.case.evidence_schema import EvidenceSpec
from safetycase.case.model import Node
from safetycase.evidence.measurement import measure_rows
from safetycase.evidence.pinned.sources import Pinnable
from safetycase.measures.g_mean import is_g_mean
from safetycase.operations.columns.declarations import drafted_unit
from safetycase.operations.columns.survey import Survey, survey
from safetycase.operations.rows import of_files
from safetycase.tables.readers.interface import Request
from safetycase.tables.values import as_text, fold
from safetycase.verdict import words
from safetycase.verdict.bounds import measure
from safetycase.workbench import measure_form, structure
from safetycase.workbench.answers import DOCUMENT, document_node
from safetycase.workbench.argument import BOTH, saved
from safetycase.workbench.forms import Field, Form
from safetycase.workbench.pages import page, this_node, workspace
from safetycase.workbench.uploads import uploaded

routes = Blueprint("evidence", __name__)
SOURCES = {"results": "A results file", "counts": "Counts", "document": "A document"}
_ENDINGS = (".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".eval", ".parquet", ".xml")
_MOST_FILES, _ROWS, _COLUMNS = 200, 5, 30
_READING = "If the file is not read rightly"
_RESULTS = (
    Field("results", "Results", "file", "A spreadsheet or a log, with a row for each try.", required=True),
    Field("rows", "Sheet, or list of rows", group=_READING),
    Field("decimal", "Decimal mark", "choice", options={"": "As the file shows", ".": "1.5", ",": "1,5"}, group=_READING),
)  # fmt: skip
_COUNTS = (
    Field("evidence", "What are these results?", "text", required=True),
    Field("require", "Limits", "lines", "What your claim needs, like  catch_rate >= 90%", required=True),
    Field("counts", "Counts", "pairs", "A line each, like  catch_rate: 95/100", required=True),
    Field("date", "When were they measured?", "date", required=True),
)


@routes.route("/evidence", methods=BOTH)
def add() -> str | Response:
    parent, source = this_node("under"), request.args.get("source", "results")
    form = Form({"results": _RESULTS, "counts": _COUNTS, "document": DOCUMENT}.get(source) or abort(404))
    if form.submitted(uploaded(form.fields, parent.document.path)):
        data = {each.name: form[each.name] for each in form.fields if form[each.name]}
        if source == "results":
            if form.attempt(lambda: _survey(parent, data), at="results"):
                return redirect(url_for(".measure_file", under=parent.id, **data), 303)
        elif added := _add(form, parent, document_node(form) if source == "document" else data):
            return added
    files = list(_results_near(parent.document.path)) if source == "results" else []
    action = "Show its columns" if source == "results" else "Add and pin"
    values = {"sources": SOURCES, "source": source, "files": files, "action": action}
    return page("evidence.html", title="New evidence", about=parent, form=form, **values)


def _results_near(case_file: Path) -> Iterator[str]:
    found = 0
    for folder, folders, names in os.walk(workspace().root):
        folders[:] = sorted(name for name in folders if name[0] != "." and name != "runs")
        for name in sorted(names):
            if name.lower().endswith(_ENDINGS) and not name.endswith(".schema.json"):
                yield relative(Path(folder, name), case_file.parent)
                if (found := found + 1) == _MOST_FILES:
                    return


def _survey(parent: Node, source: dict[str, Any]) -> Survey:
    path = parent.path(source["results"])
    asked = Request(rows=source.get("rows"), decimal=source.get("decimal"))
    return workspace().cache.get(("survey", path, asked.rows, asked.decimal), lambda: survey([path], asked))


def _add(form: Form, parent: Node, data: dict[str, Any]) -> Response | None:
    key = structure.new_key(parent, data["evidence"])
    form.keys = ("argument", key)
    edit = form.save(
        f"Added the evidence {key}", parent.document, structure.added(parent, "evidence", key, data)
    )
    new = structure.prefix_of(parent) + key
    return saved(edit, new, pins=(new,)) if edit else None


@routes.route("/measure", methods=BOTH)
def measure_file() -> str | Response:
    """One form that grows: the columns, then what their values mean, then the counts and the limit."""
    parent, sort = this_node("under"), request.args.get("sort", "rate")
    if sort not in measure_form.SORTS:
        abort(404)
    source = {key: request.args[key] for key in ("results", "rows", "decimal") if request.args.get(key)}
    found = _survey(parent, {"results": request.args["results"], **source})
    if found.request.rows:
        source["rows"] = found.request.rows
    columns, meanings = (
        [*measure_form.column_fields(found, sort)],
        [*measure_form.meaning_fields(found, sort)],
    )
    limits = [*measure_form.limit_fields(sort, dated=found.date is not None)]
    form, counts = Form([*columns, *meanings, *limits]), []
    form.suggest(unit=drafted_unit(found) or "")
    if request.method == "POST":
        form.submitted()
        # A field that has only just appeared is not at fault for being blank.
        form.errors = {name: each for name, each in form.errors.items() if form.was_shown(name)}
        if meanings and all(form.was_shown(each.name) for each in meanings):
            counts = _counts(form, parent, source | _keys_so_far(form, found, sort, limits))
        if counts and not form.errors and form.was_shown("limit") and request.form.get("then") != "count":
            data = {"evidence": form["evidence"], **source, "date": form["date"]}
            data |= measure_form.measure_keys(form, found, sort) | {
                "require": measure_form.requirements(form, sort)
            }
            if added := _add(form, parent, {key: value for key, value in data.items() if value}):
                return added
    if not counts:
        form.drop(each.name for each in limits)
    values = {"survey": found, "sample": _sample(found), "counts": counts, "source": source}
    return page(
        "measure.html", about=parent, form=form, sorts=measure_form.SORTS, sort=sort, limits=limits, **values
    )


def _keys_so_far(form: Form, found: Survey, sort: str, limits: list[Field]) -> dict[str, Any]:
    if request.form.get("then") == "count":
        form.errors = {
            name: each for name, each in form.errors.items() if name not in {f.name for f in limits}
        }
    return (
        {}
        if form.errors.keys() - {each.name for each in limits}
        else measure_form.measure_keys(form, found, sort)
    )


def _counts(form: Form, parent: Node, keys: dict[str, Any]) -> list[tuple[str, str]]:
    """What would be counted, and no bound: a limit that is chosen after seeing the bound would be worth nothing."""
    if "unit" not in keys:
        return []
    key = structure.new_key(parent, "draft")
    if (tried := form.tried(parent.document, [(("argument", key), {"evidence": "draft", **keys})])) is None:
        return []
    case = tried[2]
    node = case.nodes[structure.prefix_of(parent) + key]
    assert isinstance(node.spec, EvidenceSpec)
    try:
        results = of_files(Pinnable(case, node, node.spec, workspace().cache), today())
        measured = measure_rows(results.table, results.recipe, (), detail=False)
    except InputError as error:
        form.fail("", error.problem)
        return []
    return [
        (counted.definition or name, words.counts(measure(counted, case.policy.alpha)))
        for name, counted in measured.measures.items()
        if not is_g_mean(counted)
    ]


def _sample(found: Survey) -> list[list[str]]:
    """The names of the columns, then the first rows."""
    names = [each.name for each in found.columns[:_COLUMNS]]
    columns = [found.table.columns[fold(name)] for name in names]
    rows = range(min(found.rows, _ROWS))
    return [names, *([shortened(as_text(column[row]) or "") for column in columns] for row in rows)]
