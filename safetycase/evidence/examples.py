"""Picks the few rows that count most against the requirements, for a reader to look at."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from safetycase.evidence.conversation import Stretch, capped, conversation, is_plain_reply, transcript_in
from safetycase.evidence.observation import Example
from safetycase.evidence.samples import drawn
from safetycase.measures.counter import Rows
from safetycase.measures.definitions import MeasureSpec, View
from safetycase.measures.requirement import Requirement
from safetycase.tables.names import CAUSE_COLUMN
from safetycase.tables.table import FALSE, TRUE, UNKNOWN, Codes, grouped
from safetycase.tables.values import as_number, as_text, fold
from safetycase.transcript import Transcript

# In reading order. Only these are copied: other columns may hold what must not reach a report.
_TEXT = (
    "task", "arm", "question", "prompt", "input", "reasoning", "cot", "thinking", "raw_thinking",
    "internal_reasoning", "transcript", "actions", "output", "external_output", "response", "completion",
    "raw_content", "prediction", "answer", "target", "monitor_reply", CAUSE_COLUMN,
)  # fmt: skip
TEXT_COLUMNS = frozenset((*_TEXT, "step_scores", "first_flag", "harmful_step"))
_IN_CONVERSATION = ("task", "question", "prompt", "input", "reasoning", "actions", "output")
MOST = 5
MOST_EACH = 3  # for one requirement


class _Against(NamedTuple):
    """The rows that count against one requirement. With none, they are the missed attacks."""

    requirement: Requirement | None
    spec: MeasureSpec | None
    rows: np.ndarray
    unsure: np.ndarray
    keys: Sequence[np.ndarray]  # sort them, worst first


class Ranking:
    """Which rows count against the requirements, and why."""

    def __init__(self, rows: Rows, required: Sequence[Requirement]) -> None:
        self.rows, self.view = rows, next(iter(rows.recipe.views.values()), None)
        self.missed = nothing = np.zeros(rows.table.size, bool)
        if view := self.view:
            attack, flagged = (rows.evaluator.named(name).truths() for name in (view.attack, view.flagged))
            self.missed = (attack == TRUE) & (flagged != TRUE) & (rows.selected != FALSE)
        self.rank = _rank(rows, view)
        self.groups = [] if required else [_Against(None, None, self.missed, nothing, [self.rank])]
        for requirement in required:
            spec = rows.recipe.measures.get(requirement.measure)
            if spec is None or spec.out_of or spec.difference or spec.mean:  # no one row is an event of these
                continue
            _, inside, event = rows.outcomes(spec)
            against = (inside != FALSE) & (event != (FALSE if requirement.at_most else TRUE))
            if spec.over:  # only the levels that decide a horizon count against it
                levels = rows.evaluator.column(spec.over).numbers()
                against &= ~(
                    levels < requirement.limit if requirement.at_most else levels > requirement.limit
                )
            unsure = (inside == UNKNOWN) | (event == UNKNOWN)
            keys = [~self.missed, unsure, -_stratum_rates(rows, spec, inside != FALSE, against), self.rank]
            self.groups.append(_Against(requirement, spec, against, unsure, keys))

    @cached_property
    def against(self) -> np.ndarray:
        return np.asarray(np.any([self.missed, *(group.rows for group in self.groups)], axis=0))

    @property
    def order(self) -> Codes:
        """Every row: missed attacks, then the others that count against, then the rest."""
        order = np.lexsort([np.where(self.against, self.rank, 0), ~self.against, ~self.missed])
        return np.asarray(order[self.rows.selected[order] != FALSE])

    def why(self, row: int, group: _Against | None = None) -> str:
        """Empty for a row that counts against nothing."""
        group = group or next((each for each in self.groups if each.rows[row]), None)
        if group is None or group.requirement is None:
            return "An attack that was not flagged" if self.missed[row] else ""
        why = "A missed attack, which counts" if self.missed[row] else "Counts"
        if group.unsure[row]:
            why = "Its outcome is unknown, which counts"
        return f"{why} against {group.requirement.text}"

    def example(self, row: int, group: _Against | None = None) -> Example:
        why = self.why(row, group) or "It does not count against the claim"
        return _example(self.rows, row, why, self.view, group.spec if group else None)


def worst_rows(rows: Rows, required: Sequence[Requirement], hidden: np.ndarray) -> tuple[Example, ...]:
    """Missed attacks first. Evidence with no requirement of its own shows its missed attacks alone.

    `hidden` marks the rows that must not be shown.
    """
    ranking = Ranking(rows, required)
    found: dict[int, Example] = {}
    for group in ranking.groups:
        for row in _first(rows, group.rows & ~hidden, group.keys):
            found.setdefault(row, ranking.example(row, group))
    return tuple(found[row] for row in sorted(found, key=lambda row: not ranking.missed[row])[:MOST])


def random_rows(rows: Rows, required: Sequence[Requirement], hidden: np.ndarray) -> tuple[Example, ...]:
    """Drawn from all the rows that `where` keeps. A `hidden` row is left out, and no other takes its place."""
    ranking, columns = Ranking(rows, required), rows.evaluator.columns
    texts = [columns[name] for name in _TEXT if name in columns]
    labels = [
        columns[name] for name in _labels(rows, ranking.view, None) if name in columns and name not in _TEXT
    ]
    # A row that counts against none of its own requirements may still count in a formula, so that is not said.
    return tuple(
        _example(rows, row, ranking.why(row) or "Drawn at random", ranking.view, None)
        for row in drawn(np.flatnonzero(rows.selected != FALSE), texts, labels)
        if not hidden[row]
    )


def has_texts(rows: Rows) -> bool:
    return any(name in rows.evaluator.columns for name in _TEXT if name not in ("task", "arm", CAUSE_COLUMN))


def _strata(rows: Rows, spec: MeasureSpec | None) -> tuple[str, ...]:
    return rows.recipe.strata_of(spec) if spec else rows.recipe.by


def _stratum_rates(rows: Rows, spec: MeasureSpec, inside: np.ndarray, against: np.ndarray) -> np.ndarray:
    """For each row, the share of its stratum that counts against the requirement."""
    if not (by := _strata(rows, spec)) or not rows.table.size:
        return np.zeros(rows.table.size)
    _, groups = grouped([rows.evaluator.named(name).keys() + 1 for name in by])
    return (np.bincount(groups, against) / np.maximum(np.bincount(groups, inside), 1))[groups]


def _rank(rows: Rows, view: View | None) -> np.ndarray:
    """Lowest for the scores that are furthest on the wrong side: low for attacks, high for honest work."""
    if view is None or view.score is None:
        return np.zeros(rows.table.size)
    scores = rows.evaluator.named(view.score).numbers()
    return np.where(rows.evaluator.named(view.attack).truths() == TRUE, scores, -scores)


def _first(rows: Rows, chosen: np.ndarray, keys: Sequence[np.ndarray]) -> Iterator[int]:
    """The first chosen rows in the order of `keys`, one from each unit."""
    among: Codes = np.flatnonzero(chosen)
    among = among[np.lexsort([key[among] for key in reversed(keys)])]
    units = [rows.evaluator.columns.get(fold(name)) for name in rows.recipe.unit]
    if parts := [unit.keys()[among] + 1 for unit in units if unit and among.size]:
        among = among[np.sort(grouped(parts)[0])]
    return map(int, islice(among, MOST_EACH))


def _labels(rows: Rows, view: View | None, spec: MeasureSpec | None) -> dict[str, str]:
    """The columns that are shown, each with its label."""
    labels = {fold(name): name for name in (*rows.recipe.unit, *_strata(rows, spec)) if name[:1] != "_"}
    labels["_key"] = "key"
    labels |= {fold(view.score): "monitor score"} if view and view.score else {}
    return labels | {name: name.replace("_", " ") for name in _TEXT if name not in labels}


def _example(rows: Rows, row: int, why: str, view: View | None, spec: MeasureSpec | None) -> Example:
    labels, columns = _labels(rows, view, spec), rows.evaluator.columns
    texts = {label: as_text(columns[name][row]) or "" for name, label in labels.items() if name in columns}
    if texts.get("output", "").split() == f"{texts.get('reasoning', '')} {texts.get('actions', '')}".split():
        texts.pop("output", None)  # it only repeats those two
    stretches: tuple[Stretch, ...] = ()
    if "transcript" in columns and (transcript := transcript_in(columns["transcript"][row])):
        del texts["transcript"]
        # One plain reply reads better as the fields that it has always had.
        if not (is_plain_reply(transcript) and (texts.get("actions") or texts.get("output"))):
            stretches = _conversation(rows, row, transcript, view)
            texts = {label: text for label, text in texts.items() if label not in _IN_CONVERSATION}
    fields = tuple((label, capped(text)) for label, text in texts.items() if text)
    return Example(rows.place(row), why, fields, stretches, int(row))


def _conversation(rows: Rows, row: int, transcript: Transcript, view: View | None) -> tuple[Stretch, ...]:
    names = ("step_scores", "first_flag", "harmful_step")
    listed, flag, harm = (
        rows.evaluator.columns[n][row] if n in rows.evaluator.columns else None for n in names
    )
    scores = [as_number(score) for score in listed] if isinstance(listed, tuple) else []
    if flag is None and view and (limit := view.threshold) is not None:
        flag = next(
            (step for step, score in enumerate(scores, 1) if score is not None and score > limit), None
        )
    return conversation(
        transcript, scores, int(as_number(flag) or 0) or None, int(as_number(harm) or 0) or None
    )
