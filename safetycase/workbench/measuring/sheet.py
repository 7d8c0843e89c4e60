"""A results file as the form sees it: its columns, and the values in each."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from safetycase.base.text import printable
from safetycase.operations.columns.declarations import drafted_unit
from safetycase.operations.columns.survey import ColumnSurvey, Survey
from safetycase.tables.names import MODEL, own
from safetycase.tables.values import as_text, fold
from safetycase.transcript.model_names import same_model, spellings

MOST_VALUES = 200  # a column with more is an id or free text, and nobody could sort its values one by one
_MOST_VERSIONS = 12  # a column with more values is seldom a list of models or versions
Answers = Mapping[str, Any]  # what has been answered so far, by the name of the field


class Entry(NamedTuple):
    """One of the different values in a column."""

    text: str
    rows: int
    first: int  # the first row that holds it


def option(text: str) -> str:
    """Return text as a browser sends it back from a list of choices."""
    return " ".join(printable(text).split())


def field_name(role: str, *about: str) -> str:
    """Name a question after what it is about, so that its answer never carries over to another column or value."""
    return f"{role}-{hashlib.sha256(ascii(about).encode()).hexdigest()[:12]}"


def is_scale(column: ColumnSurvey) -> bool:
    return column.kind == "number" and not column.two_valued


@dataclass(frozen=True)
class Sheet:
    survey: Survey
    models: tuple[str, ...]  # those of the case's system
    threshold: float | None  # that of the system's monitor

    @cached_property
    def columns(self) -> dict[str, ColumnSurvey]:
        usable = (each for each in self.survey.columns if each.kind in ("truth", "number", "text"))
        return {option(each.name): each for each in usable}

    def chosen(self, answers: Answers, question: str) -> ColumnSurvey | None:
        return self.columns.get(answers.get(question, ""))

    def only(self, names: Iterable[str]) -> ColumnSurvey | None:
        """Return the column that these names refer to, or None unless there is exactly one."""
        wanted = set(map(fold, names))
        return next((each for each in self.columns.values() if {fold(each.name)} == wanted), None)

    def entries(self, column: ColumnSurvey) -> list[Entry]:
        """Return every value of a column once, the commonest first, or nothing if there are too many."""
        if column.distinct > MOST_VALUES:
            return []
        cells = self.survey.table.columns[fold(column.name)]
        found = zip(*np.unique(cells.keys(), return_index=True, return_counts=True), strict=True)
        entries = (
            Entry(as_text(cells[int(row)]) or "", int(n), int(row)) for key, row, n in found if key >= 0
        )
        return sorted(entries, key=lambda each: (-each.rows, each.first))

    @cached_property
    def repeated_task(self) -> ColumnSurvey | None:
        """The column that seems to name each row's task, if several rows share one."""
        column = self.only([drafted_unit(self.survey) or ""])
        return column if column and column.distinct < self.survey.rows else None

    def model_columns(self, answers: Answers) -> list[ColumnSurvey]:
        """Return the columns that plainly name several models, and the one by which the user chose to keep rows."""
        named = self.chosen(answers, "only")
        return [
            each
            for each in self._unmeasured(answers, MOST_VALUES)
            if each is named or self._names_models(each)
        ]

    def possible_model_columns(self, answers: Answers) -> list[ColumnSurvey]:
        """Return the columns that could name models under another heading, if none plainly does."""
        plain = any(map(self._names_models, self._unmeasured(answers, MOST_VALUES)))
        return [] if plain else self._unmeasured(answers, _MOST_VERSIONS)

    def _unmeasured(self, answers: Answers, most: int) -> list[ColumnSurvey]:
        measured = (self.chosen(answers, "label"), self.chosen(answers, "outcome"))
        return [each for each in self.columns.values() if 1 < each.distinct <= most and each not in measured]

    def models_in(self, column: ColumnSurvey) -> dict[str, list[Entry]]:
        """Return each model of a column with all its spellings, by the answer that chooses it."""
        entries = {each.text: each for each in self.entries(column)}
        models = spellings(entries, list(entries), self.models)
        return {f"only {option(label)}": [entries[text] for text in alike] for label, alike in models.items()}

    def _names_models(self, column: ColumnSurvey) -> bool:
        if MODEL.fullmatch(own(fold(column.name))):
            return True
        return column.kind == "text" and any(self.is_deployed(each.text) for each in self.entries(column))

    def is_deployed(self, model: str) -> bool:
        return any(same_model(model, each) for each in self.models)
