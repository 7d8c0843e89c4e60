"""Every row behind a piece of evidence, the misses first, and each as a conversation."""

import json
import math
from dataclasses import replace
from typing import Any

import numpy as np
from flask import Blueprint, abort, request
from werkzeug import Response

from safetycase.base.clock import today
from safetycase.base.problems import InputError
from safetycase.case.evidence_schema import ExperimentEvidence, ResultsEvidence
from safetycase.case.model import chosen
from safetycase.evidence.examples import Ranking
from safetycase.evidence.files.results import ResultSet
from safetycase.evidence.pinned.sources import Pinnable
from safetycase.evidence.runs.runnable import Runnable
from safetycase.measures.counter import Rows
from safetycase.operations.rows import cells_of, columns_of, kept_apart, narrowed, of_files, of_run
from safetycase.report.document.blocks import Transcript
from safetycase.tables.table import Codes
from safetycase.tables.values import as_text, fold
from safetycase.workbench.argument import BOTH
from safetycase.workbench.pages import done, judged, page, this_case, this_node, workspace
from safetycase.workbench.remarks import Episode

routes = Blueprint("episodes", __name__)
PAGE = 50
_SHOWN = ("arm", "id", "score", "correct", "success", "flagged", "unknown_cause")
_MOST_GROUPS = 100


def _read() -> tuple[ResultSet, Ranking]:
    case, cache = this_case(), workspace().cache
    [(node, spec)] = chosen(case, [this_node().id], ExperimentEvidence, ResultsEvidence)
    if isinstance(spec, ExperimentEvidence):
        results = of_run(Runnable(case, node, spec, cache), request.args.get("run"))
    else:
        results = of_files(Pinnable(case, node, spec, cache), today(), detail=True)
    return results, Ranking(Rows(results.table, results.recipe), spec.require)


def _filtered(ranking: Ranking) -> Codes:
    rows, order = ranking.rows, ranking.order
    if request.args.get("only") == "against":
        order = order[ranking.against[order]]
    if where := request.args.get("where", "").strip():
        order = narrowed(rows, order, where)
    if (group := request.args.get("group")) and (name := _group_column(rows)):
        column = rows.evaluator.columns[name]
        in_group = np.array([as_text(value) == group for value in column.values], bool)
        order = order[in_group[column.codes[order]]]
    return order


def _group_column(rows: Rows) -> str | None:
    return next(
        (name for name in ("arm", *map(fold, rows.recipe.by)) if name in rows.evaluator.columns), None
    )


@routes.get("/episodes")
def listing() -> str:
    (_, ranking), problem = _read(), None
    try:
        order = _filtered(ranking)
    except InputError as error:
        order, problem = np.arange(0), error.problem
    rows, pages = ranking.rows, max(1, math.ceil(len(order) / PAGE))
    number = min(max(request.args.get("page", 1, type=int), 1), pages)
    read = sorted(rows.recipe.inputs()) if "arm" not in rows.evaluator.columns else ()
    wanted = dict.fromkeys([*map(fold, (*rows.recipe.unit, *rows.recipe.by)), *_SHOWN, *read])
    columns = {
        name: rows.evaluator.columns[name]
        for name in wanted
        if name in rows.evaluator.columns and name[0] != "_"
    }
    group = _group_column(rows)
    groups = set(map(as_text, rows.evaluator.columns[group].values)) if group else set()
    evidence = judged().nodes[this_node().id].evidence
    return page(
        "episodes.html",
        node=this_node(),
        runs=[each for each in evidence.runs if each.run.finished] if evidence else [],
        groups=sorted(filter(None, groups))[:_MOST_GROUPS],
        filters=_filters(),
        problem=problem,
        total=len(order),
        number=number,
        pages=pages,
        names=list(columns),
        lines=[
            (row, ranking.why(row), [as_text(column[row]) or "" for column in columns.values()])
            for row in order[(number - 1) * PAGE : number * PAGE].tolist()
        ],
    )


def _filters() -> dict[str, str]:
    return {
        key: request.args[key] for key in ("node", "run", "only", "group", "where") if request.args.get(key)
    }


@routes.route("/episode", methods=BOTH)
def one() -> str | Response:
    (results, ranking), row = _read(), request.args.get("row", -1, type=int)
    order = _filtered(ranking)
    if not (0 <= row < ranking.rows.table.size and (places := np.flatnonzero(order == row)).size):
        abort(404, "There is no such row.")
    episode = Episode(results, row)
    if said := episode.record(form := episode.form()):
        return done(said, ".one", **dict[str, Any](_filters(), row=row))
    block = Transcript.of(ranking.example(row))
    if episode.labels:  # a check or a dispute may have changed how the row counts
        block = replace(block, why=f"{block.why}, by the judge's labels")
    at, uncut = int(places[0]), {}
    if "whole" in request.args:
        columns = columns_of(ranking.rows)
        cells = cells_of(ranking.rows, columns, kept_apart(columns, this_node().spec), order[places])
        values = {name: cell(row) for name, cell in cells.items()}
        uncut = {
            name: value
            if isinstance(value, str)
            else json.dumps(value, indent=1, ensure_ascii=False, default=str)
            for name, value in values.items()
            if value is not None
        }
    return page(
        "episode.html",
        node=this_node(),
        row=row,
        block=block,
        uncut=uncut,
        remarks=sorted(episode.remarks()),
        disputable=bool(episode.labels),
        form=form,
        filters=_filters(),
        place=(at + 1, len(order)),
        number=at // PAGE + 1,
        previous=int(order[at - 1]) if at else None,
        following=int(order[at + 1]) if at + 1 < len(order) else None,
    )
