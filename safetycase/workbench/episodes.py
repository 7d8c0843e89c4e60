"""The transcript viewer: the list of the rows behind a piece of evidence, beside one of their episodes."""

import math
from typing import Any

import numpy as np
from flask import Blueprint, request, url_for
from werkzeug import Response

from safetycase.base.problems import InputError
from safetycase.operations.row_search import rows_holding, sorted_by
from safetycase.operations.rows import narrowed
from safetycase.tables.table import Codes
from safetycase.tables.values import as_text
from safetycase.workbench.argument import BOTH
from safetycase.workbench.episode_source import EpisodeSource
from safetycase.workbench.episode_view import EpisodeView, in_words, spaced
from safetycase.workbench.pages import done, page, this_node
from safetycase.workbench.remarks import Episode

routes = Blueprint("episodes", __name__)
PAGE = 50
_MOST_GROUPS = 100
_LONGEST_SEARCH = 200  # characters
_NARROWING = ("search", "only", "group", "where")


@routes.route("/episode", methods=BOTH, endpoint="one")
@routes.route("/episodes", methods=BOTH)
def listing() -> Response | tuple[str, int]:
    """Show the episode that the address names, or else the first in the list."""
    typed = {key: request.args.get(key, "").strip() for key in (*_NARROWING, "sort")}
    typed["search"] = typed["search"][:_LONGEST_SEARCH]
    query: dict[str, Any] = {"node": this_node().id, **{key: text for key, text in typed.items() if text}}
    source, problem = EpisodeSource(request.args.get("run")), None
    view = EpisodeView(source, query.get("search", ""))
    try:
        order = _listed(source, view, query)
    except InputError as error:
        order, problem = np.arange(0), error.problem

    def link(row: int | np.intp, **more: Any) -> str:
        return url_for(".one", **query, **source.address(int(row)), **more)

    named = "row" in request.args
    row = source.find(request.args) if named else next(iter(order[:1].tolist()), None)
    shown: dict[str, Any] = {}
    if row is not None and not source.waiting[row]:
        episode, whole = Episode(source, row), "whole" in request.args
        if said := episode.record(form := episode.form()):
            return done(said, ".one", **query, **source.address(row))
        shown = {
            "episode": view.episode(row, whole=whole),
            "system_prompt": view.system_prompt(row),
            "cells": list(view.cells(row)) if whole else [],
            "remarks": sorted(episode.remarks()),
            "disputable": bool(episode.labels),
            "form": form,
        }
    at = next(iter(np.flatnonzero(order == row).tolist()), None)
    start = (at or 0) // PAGE * PAGE

    def link_at(place: int) -> str | None:
        return link(order[place]) if 0 <= place < len(order) else None

    html = page(
        "episodes.html",
        node=this_node(),
        source=source,
        view=view,
        query=query,
        link=link,
        problem=problem,
        groups=_groups(source, view),
        narrowed=any(key in query for key in _NARROWING),
        waiting=int(source.waiting.sum()),
        total=len(order),
        number=start // PAGE + 1,
        pages=max(1, math.ceil(len(order) / PAGE)),
        lines=[view.line(each) for each in order[start : start + PAGE].tolist()],
        earlier_page=link_at(start - PAGE),
        later_page=link_at(start + PAGE),
        current=None if row is None else view.line(row),
        named=named,
        changed=named and source.has_changed(request.args),
        at=at,
        previous=None if at is None else link_at(at - 1),
        following=link_at(0 if at is None else at + 1),
        **shown,
    )
    return html, 404 if named and row is None else 200


def _listed(source: EpisodeSource, view: EpisodeView, query: dict[str, str]) -> Codes:
    """Return the rows that the list holds, in its order.

    A row's place, or its passing a filter, would give its label away. So the rows that wait for a blind check
    come last, in the order of the file, and no filter finds them.
    """
    rows, ranking, waiting = source.rows, source.ranking, source.waiting
    order = ranking.order
    order, held = order[~waiting[order]], np.flatnonzero(waiting)
    if "only" in query:
        order = order[ranking.against[order]]
    if where := query.get("where"):
        order = narrowed(rows, order, where)
    if (group := query.get("group")) and view.groups:
        column = rows.evaluator.columns[view.groups[0]]
        in_group = np.array([as_text(value) == group for value in column.values], bool)
        order = order[in_group[column.codes[order]]]
    if phrase := query.get("search"):
        order = order[source.remembered("search", phrase, lambda: rows_holding(rows.table, phrase))[order]]
    direction, _, name = query.get("sort", "").partition(" ")
    if direction == "file":
        order = np.sort(order)
    elif name in view.sortable:
        order = sorted_by(rows.evaluator.columns[name], np.sort(order), descending=direction == "down")
    return order if any(key in query for key in _NARROWING) else np.concatenate([order, held])


def _groups(source: EpisodeSource, view: EpisodeView) -> dict[str, str]:
    """Return each value of the first column that divides the rows, with its name in words."""
    values = source.rows.evaluator.columns[view.groups[0]].values if view.groups else ()
    texts = sorted(set(filter(None, map(as_text, values))))[:_MOST_GROUPS]
    return {text: spaced(in_words(text)) for text in texts}
