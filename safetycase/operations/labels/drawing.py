"""Draws rows to check, and enters in the ledger each draw that a new one follows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from safetycase.base import clock
from safetycase.base.problems import InputError, counted
from safetycase.case.model import Case
from safetycase.evidence.cache import Cache
from safetycase.evidence.history.ledger import Ledger, read_ledger
from safetycase.operations.labels.checking import Checkable, OpenChecks, checkable, open_checks
from safetycase.operations.labels.planning import Ranking, ranking
from safetycase.recording import append, record_looks
from safetycase.records.labels import add_line
from safetycase.records.ledger import LookEntry
from safetycase.records.pins import lock_path
from safetycase.records.stored import exclusive
from safetycase.verdict.entries import Recorder

_UNCHECKED = "unchecked-labels"


@dataclass(frozen=True)
class CheckPlan:
    rows: int | None  # how many to draw in all. None if no number of checks is likely to pass
    total: int  # rows in the data
    drawn: int  # so far
    answered: int
    advice: str  # in plain sentences; says when the judge saves no work, and what a larger draw costs


def plan_checks(case: Case, node_id: str, cache: Cache | None = None) -> CheckPlan:
    """Say how many rows to check. It writes nothing."""
    rows = checkable(case, node_id, cache := cache or Cache())
    drawn, answered, total = len(rows.drawn), sum(map(rows.is_answered, rows.drawn)), rows.judged.table.size
    if answered < drawn:
        advice = f"Of {counted(drawn, 'drawn row')}, {drawn - answered:,} still need an answer."
        return CheckPlan(drawn, total, drawn, answered, advice)
    if _is_shown(rows):
        return CheckPlan(
            drawn, total, drawn, answered, "The checks so far are enough: what is required is shown."
        )
    ranked = _ranking(rows, read_ledger(case, cache))
    advice, needed = ranked.advice(), ranked.needed and len(_first(rows, ranked, None))
    if drawn and needed:
        advice += (
            f" That allows for the second look: a larger draw than the present {drawn:,} gets half the α."
        )
    return CheckPlan(needed, total, drawn, answered, advice)


def draw(case: Case, node_id: str, rows: int | None = None, cache: Cache | None = None) -> OpenChecks:
    """Draw `rows` rows in all, and record the draw. By default keep an earlier draw, or take the plan's number."""
    cache = cache or Cache()
    with exclusive(lock_path(case.path)):
        checkable(case, node_id, cache)  # so that nothing is written for a node that cannot be checked
        record_looks(case, clock.today(), cache)
        found = checkable(case, node_id, cache)
        if rows is not None and rows < max(1, len(found.drawn)):
            hint = "a draw cannot be taken back: answer those rows, or draw more"
            raise InputError(
                f"{counted(len(found.drawn), 'row')} have been drawn, so {rows} is too few", hint
            )
        if rows is not None or not (found.drawn or _is_shown(found)):
            _enlarge(case, found, rows, cache)
    return open_checks(case, node_id, cache)


def _enlarge(case: Case, rows: Checkable, size: int | None, cache: Cache) -> None:
    ledger = read_ledger(case, cache)
    ranked = _ranking(rows, ledger)
    if not ranked.total or (size is None and ranked.obstacle):
        hint = "to check some rows all the same, say how many" if ranked.total else ""
        raise InputError(f"no rows were drawn: {ranked.obstacle}", hint)
    if new := _first(rows, ranked, size) - rows.drawn:
        append(case, ledger, _earlier_draws(rows, ledger))
        add_line(
            case, rows.line("draw", columns=rows.judged.columns, rows=sorted(new), seed=rows.judged.seed)
        )
        record_looks(case, clock.today(), cache)


def _first(rows: Checkable, ranked: Ranking, size: int | None) -> set[str]:
    """Return the keys of the rows that were drawn, and of the next ones up to `size`, or up to the number needed."""
    keys, chosen = rows.judged.keys, set(rows.drawn)
    for row in np.lexsort([rows.judged.priorities, ranked.ranks])[
        : ranked.total if size else ranked.needed
    ].tolist():
        if size and len(chosen) >= size:
            break
        chosen.add(keys.key(row))
    return chosen


def _ranking(rows: Checkable, ledger: Ledger) -> Ranking:
    entries = (each for each in _earlier_draws(rows, ledger) if each.node == rows.node.id)
    return ranking(rows, 0.5 ** sum(not _passed(each) for each in entries))


def _passed(entry: LookEntry) -> bool:
    return entry.outcome == "passed" and all(each.met for each in entry.figures)


def _is_shown(rows: Checkable) -> bool:
    """Return whether the labels have checks, and all that is required of the node is met with them."""
    labels = [each.labels for each in rows.evidence.measures.values() if each.labels]
    entry = Recorder(rows.assessment, clock.now()).present(rows.node.id)
    if any(doubt.code == _UNCHECKED for doubt in rows.assessment.nodes[rows.node.id].doubts):
        return False
    return any(each.checked for each in labels) and bool(entry and _passed(entry))


def _earlier_draws(rows: Checkable, ledger: Ledger) -> Iterator[LookEntry]:
    """Yield a look for each earlier draw that has not been paid for, at every node that a new draw would help.

    A draw with no recorded answers is paid for too, since its sheet may have been read.
    """
    time, columns = ledger.time_after(clock.now()), set(rows.judged.columns)
    recorder, today = Recorder(rows.assessment, time), rows.line("draw").look
    for node_id, result in rows.assessment.nodes.items():
        labels = [each.labels for each in result.measures.values() if each.labels]
        labels = [each for each in labels if columns.intersection(each.columns)]
        looks = {each.look.data: each.look for each in result.evidence.looks} if result.evidence else {}
        if not (
            labels and today in looks and looks[today].deciding and (present := recorder.present(node_id))
        ):
            continue
        draws = {
            line.id: line.data
            for line in rows.labels.lines
            if line.kind == "draw" and columns.intersection(line.columns) and (look := looks.get(line.look))
            # An earlier look pays for its own draw, unless an edit to its rows made it unchecked again.
            if look.deciding or (look.last and look.last.outcome == "passed" and _is_unchecked(look.last))
        }
        if any(each.trusted and each.checked for each in labels) and not rows.drawn:
            draws[f"checked {rows.data}"] = rows.data
        for name, data in draws.items():
            if name in looks:
                continue
            # A pass is marked as challenged, so that it costs nothing but does not clear earlier looks either.
            changes = {
                "kind": "draw",
                "data": name,
                "contents": "",
                "failure": "",
                "tasks": (),
                "challenged": True,
            }
            unmet = {"outcome": "inconclusive", "bounds": {}, "figures": ()}
            yield present.model_copy(update=changes if data == rows.data else changes | unmet)


def _is_unchecked(entry: LookEntry) -> bool:
    return any(each.partition(" ")[0] == _UNCHECKED for each in entry.doubts)
