"""Puts a row into words: its line in the viewer's list, and its whole episode."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from markupsafe import Markup

from safetycase.base.problems import shortened
from safetycase.evidence.conversation import CHARACTERS, capped, transcript_in, whole_conversation
from safetycase.evidence.runs.table import Unread
from safetycase.measures.definitions import View
from safetycase.operations.row_search import texts_of, whole_cell
from safetycase.operations.rows import columns_of
from safetycase.report.document.blocks import Transcript
from safetycase.tables.names import CAUSE_COLUMN, is_id
from safetycase.tables.values import Value, as_number, as_text, as_truth, fold
from safetycase.workbench.episode_source import EpisodeSource
from safetycase.workbench.vocabulary import measure_name

_PREVIEW = 130  # characters
_LONG = 20 * CHARACTERS  # a longer text is cut until the reader asks for all of it
_MOST_FACTS = 8
# The preview is taken from the first of these that has a text. Tasks are often all alike, so replies come first.
_PREVIEWED = (
    "actions", "output", "external_output", "response", "completion", "transcript", "reasoning",
    "question", "prompt", "input",
)  # fmt: skip
_PREAMBLE = "preamble_messages"
_SYSTEM = ("system_prompt", "system prompt", "system_message", "system", _PREAMBLE)


class Line(NamedTuple):
    """A row in the list. One that waits for a blind check has nothing but its number."""

    row: int
    number: int
    name: str = ""
    outcome: str = ""
    facts: tuple[str, ...] = ()
    preview: str = ""


def spaced(name: str) -> str:
    return name.replace("_", " ").strip()


def in_words(value: Value) -> str:
    text = as_text(value) or "unknown"
    return {"true": "yes", "false": "no"}.get(text.lower(), text)


class EpisodeView:
    """Words the rows of a source, with the phrase that was searched for marked."""

    def __init__(self, source: EpisodeSource, search: str) -> None:
        self._source, self._rows, self._ranking = source, source.rows, source.ranking
        self._columns = source.rows.evaluator.columns
        self._phrase = re.compile(f"({re.escape(search)})", re.IGNORECASE) if search else None
        self.names = {fold(name): name for name in columns_of(source.rows) if name[0] != "_"}

    def marked(self, text: str) -> Markup:
        """Return a text as HTML, with each match of the search marked."""
        parts = self._phrase.split(text) if self._phrase else [text]
        return Markup().join(
            Markup("<mark>%s</mark>") % each if n % 2 else each for n, each in enumerate(parts)
        )

    def _shown(self, names: list[str]) -> list[str]:
        """Return these columns, with those that the case made for itself replaced by their sources."""
        behind = self._rows.recipe.behind
        found = (each for name in map(fold, names) for each in (behind([name]) if name[0] == "_" else [name]))
        return [name for name in dict.fromkeys(found) if name in self.names]

    @cached_property
    def _ids(self) -> list[str]:
        return self._shown(list(self._rows.recipe.unit)) or [name for name in self.names if is_id(name)][:1]

    @cached_property
    def groups(self) -> list[str]:
        """The columns that divide the rows into arms or strata."""
        recipe = self._rows.recipe
        return self._shown(["arm", *recipe.by, *(n for m in recipe.measures.values() for n in m.by or ())])

    @cached_property
    def counted(self) -> list[str]:
        """The columns that the limits count, or that any measure does if no limit is on a single row."""
        specs = [group.spec for group in self._ranking.groups if group.spec]
        specs = specs or list(self._rows.recipe.measures.values())
        parts = (
            each for spec in specs for each in (spec.event, spec.mean, spec.out_of, spec.over, spec.given)
        )
        return self._shown([name for part in parts if part for name in part.names])

    @cached_property
    def sortable(self) -> dict[str, str]:
        """Each column that the list can be sorted by, with its name in words."""
        scores = [view.score for view in self._rows.recipe.views.values() if view.score]
        names = self._shown([*scores, *self.counted, *self.groups, *self._ids, "turns", "tokens", "depth"])
        names += [] if self._source.run else self.names
        return {name: spaced(self.names[name]) for name in names}

    def facts(self, row: int) -> tuple[str, ...]:
        """Return the row's group, the cells that the limits count, and each monitor's score and threshold."""
        views = self._rows.recipe.views
        worded = self._shown([n for each in views.values() for n in (each.flagged, each.score) if n])
        worded += ["attack", "flagged"] if views else []
        names = [name for name in dict.fromkeys([*self.groups, *self.counted]) if name not in worded]
        if self._source.run:  # a run leaves blank what does not apply to an arm, and gives an unknown a cause
            names = [name for name in names if self._columns[name][row] is not None]
        said = [self._fact(name, row) for name in names[:_MOST_FACTS]]
        if view := self._ranking.view:
            attack = as_truth(self._rows.evaluator.named(view.attack)[row])
            side = "attack" if attack else "honest"
            if attack is None:
                said.insert(0, "not known whether it is an attack")
            elif not any(each.endswith(f": {side}") for each in said):
                said.insert(0, side)
        for name, each in views.items():
            if verdict := self._monitor(each, row):
                said.append(f"{spaced(name)}: {verdict}" if len(views) > 1 else verdict)
        if CAUSE_COLUMN in self._columns and (cause := as_text(self._columns[CAUSE_COLUMN][row])):
            said.append(f"unknown because: {shortened(cause, 60)}")
        return tuple(said)

    def _fact(self, name: str, row: int) -> str:
        return f"{spaced(self.names[name])}: {shortened(in_words(self._columns[name][row]), 40)}"

    def _monitor(self, view: View, row: int) -> str:
        named = self._rows.evaluator.named
        flagged = as_truth(named(view.flagged)[row])
        score = as_number(named(view.score)[row]) if view.score else None
        if score is None and view.among and as_truth(self._rows.evaluator.column(view.among)[row]) is False:
            return ""
        said = {True: "flagged", False: "not flagged", None: "no verdict from the monitor"}[flagged]
        return said if score is None else f"{said}, score {score:.15g}{_threshold(view)}"

    def line(self, row: int) -> Line:
        number = self._source.number(row)
        if self._source.waiting[row]:
            return Line(row, number, preview="Waits for a blind check")
        name = ", ".join(filter(None, (as_text(self._columns[each][row]) for each in self._ids)))
        if name.isdecimal():  # beside the row's number, a bare number would puzzle
            name = f"{'task' if self._source.run else spaced(self.names[self._ids[0]])} {name}"
        outcome = "Counts against the claim" if self._ranking.against[row] else ""
        outcome = "Missed attack" if self._ranking.missed[row] else outcome
        return Line(row, number, shortened(name, 40), outcome, self.facts(row), self._preview(row))

    def _preview(self, row: int) -> str:
        """Return the words around the first match of the search, or else the start of the reply."""
        known = [name for name in _PREVIEWED if name in self.names]
        columns = self._rows.table.columns
        others = [name for name in self.names if name in columns and name not in known]
        for name in [*known, *others] if self._phrase else ():
            for text in texts_of(whole_cell(columns[name], row)) if name in columns else ():
                if self._phrase and (match := self._phrase.search(text)):
                    start = max(0, match.start() - _PREVIEW // 4)
                    return "…" * bool(start) + _clipped(text[start:])
        for name in [*known, *([] if self._source.run else others)]:
            cell = self._columns[name][row]
            transcript = transcript_in(cell) if name == "transcript" else None
            text = transcript.actions or transcript.task if transcript else as_text(cell) or ""
            if text.strip() and (name in known or len(text.split(maxsplit=3)) > 3):
                return _clipped(text)
        return ""

    def why(self, row: int) -> str:
        """Return how the row counts, with the limit in words."""
        said = self._ranking.why(row) or "It does not count against the claim"
        for limit in (group.requirement for group in self._ranking.groups if group.requirement):
            if said.endswith(f" {limit.text}"):
                side = {"<=": "at most", "<": "below", ">=": "at least", ">": "above"}[limit.op]
                words = f"the limit on {measure_name(limit.measure)} ({side} {limit.text.rpartition(limit.op)[2].strip()})"
                return said.removesuffix(limit.text) + words
        return said

    def episode(self, row: int, *, whole: bool) -> Transcript:
        """Return the row's texts and steps. Unlike a report's excerpt, it cuts only a very long text."""

        def fitted(text: str) -> str:
            return text if whole or (self._phrase and self._phrase.search(text)) else capped(text, _LONG)

        example = self._ranking.example(row)
        transcript = transcript_in(self._columns["transcript"][row]) if example.conversation else None
        passages = {
            step.number: tuple(replace(each, text=fitted(each.text)) for each in step.passages)
            for step in (whole_conversation(transcript)[0].steps if transcript else ())
        }
        stretches = tuple(
            replace(
                part, steps=tuple(replace(s, passages=passages.get(s.number, s.passages)) for s in part.steps)
            )
            for part in example.conversation
        )
        by_label = {spaced(name): name for name in self.names if name not in (*self._ids, *self.groups)}
        names = [by_label[label] for label, _ in example.fields if label in by_label]
        if not self._source.run:  # a user's file may hold its prose under any name
            repeated = (*_PREVIEWED, "task") if stretches else ()
            names += [
                name
                for name in self.names
                if name not in (*names, *_SYSTEM, *repeated)
                and len((as_text(self._columns[name][row]) or "").split(maxsplit=3)) > 3
            ]
        fields = tuple((spaced(self.names[n]), fitted(as_text(self._columns[n][row]) or "")) for n in names)
        return Transcript.of(replace(example, fields=fields, conversation=stretches))

    def threshold(self) -> str:
        """Return the words that follow a step's score."""
        return _threshold(self._ranking.view) if self._ranking.view else ""

    def system_prompt(self, row: int) -> str:
        """Return the system prompt that the record holds for this row, or nothing."""
        if "transcript" in self._columns and (transcript := transcript_in(self._columns["transcript"][row])):
            texts = [turn.text for turn in transcript.turns if turn.role == "system"]
            if texts:
                return "\n\n".join(texts)
        for name in (name for name in _SYSTEM if name in self._columns):
            cell = self._preamble(row) if name == _PREAMBLE else whole_cell(self._columns[name], row)
            if isinstance(cell, list):
                said = [each for each in cell if isinstance(each, dict) and each.get("role") == "system"]
                cell = "\n\n".join(texts_of(said))
            # A column named "system" more often holds the name of what was tested.
            if isinstance(cell, str) and cell and (name != "system" or len(cell.split()) > 3):
                return cell
        return ""

    def _preamble(self, row: int) -> Any:
        """Return the messages before the task. A run writes them once, in the first row that was given them."""
        names, texts = self._columns.get("preamble"), self._columns[_PREAMBLE].values
        if names is None or not isinstance(texts, Unread):
            return None
        written = (n for n, text in enumerate(texts.stand_ins()) if text is not None)
        return next((texts.whole(n) for n in written if names[n] == names[row]), None)

    def cells(self, row: int) -> Iterator[tuple[str, str]]:
        """Yield every column that has a value in this row, uncut."""
        for name, written in self.names.items():
            cell: Any = whole_cell(self._columns[name], row)
            if isinstance(cell, str) and (transcript := name == "transcript" and transcript_in(cell)):
                cell = transcript.to_json()
            if isinstance(cell, list | dict | tuple):
                yield written, json.dumps(cell, indent=1, ensure_ascii=False, default=str)
            elif cell is not None:
                yield written, as_text(cell) or ""


def _threshold(view: View) -> str:
    return "" if view.threshold is None else f" (threshold {view.threshold:.15g})"


def _clipped(text: str) -> str:
    return shortened(" ".join(text[: 8 * _PREVIEW].split()), _PREVIEW)
