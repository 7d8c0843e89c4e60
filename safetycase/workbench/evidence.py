"""Adding evidence, or giving it to a placeholder: a results file, counts or a document. Correcting a measure."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from flask import Blueprint, abort, redirect, request, url_for
from werkzeug import Response

from safetycase.base.files import relative, stamp
from safetycase.base.problems import InputError, Problem, shortened
from safetycase.case.evidence_schema import EvidenceSpec, ResultKeys, ResultsEvidence, requirements_of
from safetycase.case.measured import deployed_thresholds
from safetycase.case.model import Node
from safetycase.operations.columns.survey import Survey, survey
from safetycase.tables.readers.interface import Request, RowsElsewhereError
from safetycase.tables.values import as_text, fold
from safetycase.workbench.answers import DOCUMENT, document_node
from safetycase.workbench.argument import BOTH
from safetycase.workbench.forms import Field, Form
from safetycase.workbench.measuring import limits
from safetycase.workbench.measuring.counts import count_questions, impossible_counts, tallies
from safetycase.workbench.measuring.echo import Echo, result, results_of_file
from safetycase.workbench.measuring.keys import Definition
from safetycase.workbench.measuring.questions import ValueField, contradictions, questions
from safetycase.workbench.measuring.sheet import Answers, Sheet
from safetycase.workbench.measuring.stored import described, rate_of, stored_measure
from safetycase.workbench.measuring.target import Target, is_placeholder
from safetycase.workbench.pages import page, this_case, workspace
from safetycase.workbench.uploads import uploaded

routes = Blueprint("evidence", __name__)
SOURCES = {"results": "A results file", "counts": "Counts", "document": "A document"}
_ENDINGS = (".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".eval", ".parquet", ".xml")
_MOST_FILES, _ROWS, _COLUMNS = 200, 5, 30
_DEEPEST = 4  # rounds of questions, each raised by an answer in the round before
_READING = "If the file is not read rightly"
_FILE = Field("results", "Results", "file", "A spreadsheet or a log, with a row for each try.", required=True)
_RESULTS = (
    _FILE,
    Field("rows", "Sheet, or list of rows", group=_READING),
    Field("decimal", "Decimal mark", "choice", options={"": "As the file shows", ".": "1.5", ",": "1,5"}, group=_READING),
)  # fmt: skip


@routes.route("/evidence", methods=BOTH)
def add() -> str | Response:
    target, source = Target.of_request(), request.args.get("source", "results")
    if target.node and not is_placeholder(target.node):
        return redirect(url_for(".measure_file", **target.query), 303)
    if source == "counts":
        return _counts(target)
    form = Form({"results": _RESULTS, "document": DOCUMENT}.get(source) or abort(404))
    if target.node and source == "document":
        form.suggest(evidence=target.node.text)
    if form.submitted(uploaded(form.fields, target.about.document.path)):
        if source == "document":
            if response := target.save(form, document_node(form)):
                return response
        elif _is_readable(form, target, file := {f.name: form[f.name] for f in _RESULTS if form[f.name]}):
            return redirect(_address(target, file), 303)
    files = list(_results_near(target.about.document.path)) if source == "results" else []
    action = "Show its columns" if source == "results" else "Add and pin"
    return _page("evidence.html", target, form, source=source, files=files, action=action)


def _page(template: str, target: Target, form: Form, **values: Any) -> str:
    title = "New evidence" if target.is_new else "Supply the evidence"
    shared = {"title": title, "about": target.about, "target": target, "sources": SOURCES}
    return page(template, form=form, **(shared | values))


def _address(target: Target, file: dict[str, str]) -> str:
    query: dict[str, Any] = {**target.query, **file}
    return url_for(".measure_file", **query)


def _is_readable(form: Form, target: Target, file: dict[str, str]) -> bool:
    try:
        _survey(target.about, file)
    except RowsElsewhereError as error:
        hint = f"type the one to use: {', '.join(error.choices)}"
        form.fail("rows", Problem(error.problem.message, hint))
    except InputError as error:
        form.fail("results", error.problem)
    return not form.errors


def _results_near(case_file: Path) -> Iterator[str]:
    found = 0
    for folder, folders, names in os.walk(workspace().root):
        folders[:] = sorted(name for name in folders if name[0] != "." and name != "runs")
        for name in sorted(names):
            if name.lower().endswith(_ENDINGS) and not name.endswith(".schema.json"):
                yield relative(Path(folder, name), case_file.parent)
                if (found := found + 1) == _MOST_FILES:
                    return


def _survey(beside: Node, file: dict[str, str]) -> Survey:
    path = beside.path(file["results"])
    asked = Request(rows=file.get("rows"), decimal=file.get("decimal"))
    return workspace().cache.get(("survey", path, asked.rows, asked.decimal), lambda: survey([path], asked))


def _sort(node: Node | None) -> str:
    """Return whether the form is about a plain rate or a monitor. Unless the user chose, the node decides."""
    watches = node and isinstance(node.spec, ResultKeys) and node.spec.monitor
    sort = request.args.get("sort", "monitor" if watches or rate_of(node) in limits.OF_MONITORS else "rate")
    return sort if sort in limits.SORTS else abort(404)


def _asked(ask: Callable[[Answers], Iterable[Field]], stored: Answers) -> tuple[Form, Answers | None]:
    """Return the form with all the questions that its answers raise, and those answers if none is wanting."""
    answers, names = stored, None
    for _ in range(_DEEPEST):
        form = Form(ask(answers), data=stored)
        complete = form.submitted()
        if names == (names := [each.name for each in form.fields]):
            break
        answers = {**stored, **form.values}
    # A question that has only just appeared is not at fault for being blank.
    form.errors = {name: each for name, each in form.errors.items() if form.was_shown(name)}
    return form, {each.name: form[each.name] for each in form.fields} if complete else None


def _sound(form: Form, faults: Iterable[tuple[str, Problem]]) -> bool:
    for name, problem in faults:
        form.fail(name, problem)
    return not form.errors


def _described(target: Target, answers: Answers, sort: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the keys that open the node, and its limits, which close it."""
    required = requirements_of(target.node.spec) if target.node else ()
    start = {key: answers[key] for key in ("evidence", "date") if key in answers}
    return start, {"require": limits.requirements(answers, sort, rate_of(target.node), required)}


def _counts(target: Target) -> str | Response:
    sort, rate, echo = _sort(target.node), rate_of(target.node), None
    form, answers = _asked(lambda _: count_questions(sort), described(target.node, sort))
    if answers and _sound(form, impossible_counts(answers, sort)):
        counts, (start, end) = tallies(answers, sort, rate), _described(target, answers, sort)
        data = {**start, "counts": {name: f"{n.events}/{n.total}" for name, n in counts.items()}, **end}
        if form.tried(target.about.document, target.edits(form, data)):
            limit_of = limits.limits_of(answers, sort, rate)
            echo = Echo([result(name, limit_of[name], n, {}) for name, n in counts.items()], (), data)
            if echo.confirmed and (response := target.save(form, data)):
                return response
    address = url_for(".add", **target.query, source="counts")
    return _measure_page(target, form, sort, echo, address, source="counts")


@routes.route("/measure", methods=BOTH)
def measure_file() -> str | Response:
    """One form that grows: the columns, then what their values mean and the limits, then the counts to confirm."""
    target, echo = Target.of_request(), None
    sort, file = _sort(target.node), _file_of(target)
    sheet = _sheet(target, file)
    if sheet.survey.request.rows:
        file["rows"] = sheet.survey.request.rows
    stored = stored_measure(target.node, sheet, sort)
    form, answers = _asked(lambda so_far: questions(sheet, sort, so_far), stored.answers)
    if answers and _sound(form, contradictions(sheet, sort, answers)):
        definition = Definition(sheet, sort, answers, stored, target.was)
        start, end = _described(target, answers, sort)
        data = {**start, **file, **definition.keys, **end}
        if tried := form.tried(target.about.document, target.edits(form, data)):
            case, limit_of = tried[2], limits.limits_of(answers, sort, stored.rate)
            if results := form.attempt(
                lambda: results_of_file(case, case.nodes[target.id_of(data)], limit_of)
            ):
                state = stamp(str(target.about.path(file["results"])))
                echo = Echo(results, definition.sentences, (data, state))
                if echo.confirmed and (response := target.save(form, data)):
                    return response
    correcting = target.node is not None and not is_placeholder(target.node)
    return _measure_page(
        target,
        form,
        sort,
        echo,
        "" if correcting else _address(target, file),
        title="Correct the measure" if correcting else "Measure the results",
        survey=sheet.survey,
        sample=_sample(sheet.survey),
        file=Path(file["results"]).name,
        unread=stored.unread,
    )


def _measure_page(target: Target, form: Form, sort: str, echo: Echo | None, address: str, **more: Any) -> str:
    """Set the form. `address` leads to it for another sort of measure, if the sort can be changed."""
    names = {each.name for each in form.fields if isinstance(each, ValueField)}
    values = {"sorts": limits.SORTS, "sort": sort, "echo": echo, "address": address, "sorted_values": names}
    return _page("measure.html", target, form, **values, **more)


def _file_of(target: Target) -> dict[str, str]:
    if isinstance(spec := target.node and target.node.spec, ResultsEvidence):
        given = {"results": spec.results[0].path, "rows": spec.rows, "decimal": spec.decimal}
    else:
        given = {each.name: request.args.get(each.name) for each in _RESULTS}
    return {key: value for key, value in given.items() if value} if given["results"] else abort(404)


def _sheet(target: Target, file: dict[str, str]) -> Sheet:
    system, spec = this_case().system, target.about.spec
    parts = spec.depends_on if isinstance(spec, EvidenceSpec) else None
    models = tuple(model for part in parts or system.parts if (model := system.fields(part).get("model")))
    thresholds = set(deployed_thresholds(system, parts).values())
    return Sheet(_survey(target.about, file), models, thresholds.pop() if len(thresholds) == 1 else None)


def _sample(found: Survey) -> list[Sequence[str]]:
    """Return the names of the columns, then the first rows, each after its number in the spreadsheet."""
    names = [each.name for each in found.columns[:_COLUMNS]]
    columns = [found.table.columns[fold(name)] for name in names]
    rows = (
        [str(found.table.number_in_file(row + 1)), *(shortened(as_text(each[row]) or "") for each in columns)]
        for row in range(min(found.rows, _ROWS))
    )
    return [["Row", *names], *rows]
