"""The rows of a node whose labels can be checked, and the blind view of those that were drawn."""

import datetime as dt
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from safetycase.base import clock
from safetycase.base.problems import InputError, command
from safetycase.case.evidence_schema import ExperimentEvidence, ResultsEvidence, window_days
from safetycase.case.model import Case, Node, chosen
from safetycase.evidence.cache import Cache
from safetycase.evidence.labels.checks import judge_column
from safetycase.evidence.labels.judged import JudgedRows
from safetycase.evidence.labels.nodes import judged_rows
from safetycase.operations.labels.blind import BlindRow, BlindView
from safetycase.operations.labels.questions import Asked, question_for
from safetycase.pipeline import assess
from safetycase.records.labels import Check, LabelLine, Labels
from safetycase.records.ledger import short_digest
from safetycase.verdict.assessment import Assessment, EvidenceResult


@dataclass(frozen=True)
class OpenChecks:
    data: str  # pass it back to `record_answers`, which refuses answers if the data have changed since
    asked: tuple[Asked, ...]
    rows: tuple[BlindRow, ...]  # all that were drawn, in an order that says nothing of their labels
    shown: tuple[str, ...] = ()  # the columns that the rows show


@dataclass(frozen=True)
class Checkable:
    assessment: Assessment
    node: Node
    evidence: EvidenceResult
    judged: JudgedRows

    @property
    def data(self) -> str:
        return self.judged.keys.data

    @property
    def labels(self) -> Labels:
        return self.judged.labels

    @cached_property
    def drawn(self) -> frozenset[str]:
        return self.labels.drawn(self.data, self.judged.columns)

    @cached_property
    def asked(self) -> tuple[Asked, ...]:
        rows = self.judged.rows
        return tuple(
            question_for(name, judge_column(rows, name), rows.recipe) for name in self.judged.columns
        )

    def answers_to(self, key: str) -> list[Check]:
        """Return the blind answers that were given for a row of these data."""
        return [
            each for each in self.labels.checks.get(key, ()) if each.data == self.data and not each.disputed
        ]

    def is_answered(self, key: str, also: Collection[str] = ()) -> bool:
        """Return whether a row has an answer for each judged column, counting the columns in `also` as answered."""
        said = {*also, *(name for each in self.answers_to(key) for name in each.values)}
        return said.issuperset(self.judged.columns)

    def line(self, kind: str, **fields: Any) -> LabelLine:
        """Return a new line about these data. It is later than every other, even if a clock was set back."""
        time = max([clock.now(), *(each.time + dt.timedelta.resolution for each in self.labels.lines)])
        look = next((each.look.data for each in self.evidence.looks if each.deciding), "")
        about = {
            "format": 2,
            "kind": kind,
            "time": time,
            "node": self.node.id,
            "data": self.data,
            "look": look,
        }
        if (episodes := self.judged.episodes) and (answers := fields.get("answers")):
            places = {key: self.judged.keys.row(key) for key in answers}
            fields["marks"] = {key: episodes.marks.key(row) for key, row in places.items() if row is not None}
            fields["texts"] = episodes.columns
        return LabelLine.model_validate(about | fields)


def checkable(case: Case, node_id: str, cache: Cache) -> Checkable:
    """Read a node's judged rows as they are now. Raises `InputError` if it has none that count."""
    [(node, spec)] = chosen(case, [node_id], ExperimentEvidence, ResultsEvidence)
    if window_days(spec):
        hint = 'put people\'s labels for a random sample in a column, and name it with "checked"'
        raise InputError(f'"{node.id}" reads live logs, whose rows change, so none can be drawn', hint)
    assessment = assess(case, cache=cache)
    if assessment.withheld:
        raise InputError("the texts of this case were withheld", "check the labels in the original project")
    evidence = assessment.nodes[node.id].evidence
    assert evidence
    seen = evidence.observation
    if problem := next(filter(None, (seen.missing, *seen.invalid, *seen.changed)), None):
        hint = f"{problem.hint}: {problem.command}" if problem.command else problem.hint
        raise InputError(f'the labels of "{node.id}" cannot be checked: {problem.message}', hint)
    if not (judged := judged_rows(case, node, assessment.as_of, cache)).columns:
        hint = f'name it with "labels: {{COLUMN: {{by: judge}}}}". See them with: {command("rows", case.name, node.id)}'
        raise InputError(f'no measure of "{node.id}" rests on a column that a judge labelled', hint)
    return Checkable(assessment, node, evidence, judged)


def row_code(data: str, key: str) -> str:
    """Return the name of a row in a sheet. It fits no other data, and no spreadsheet takes it for a number."""
    return f"row-{short_digest([data, key], 12)}"


def open_checks(case: Case, node_id: str, cache: Cache | None = None) -> OpenChecks:
    """Return a blind view of the drawn rows, which is empty before the first draw. It writes nothing."""
    rows = checkable(case, node_id, cache := cache or Cache())
    if not rows.drawn:
        return OpenChecks(rows.data, rows.asked, ())
    whole = judged_rows(case, rows.node, rows.assessment.as_of, cache, everything=True).rows
    recipe, keys = whole.recipe, rows.judged.keys
    scores = (
        name for view in recipe.views.values() for name in (view.attack, view.flagged, view.score) if name
    )
    opinions = [*recipe.labels, *filter(None, (each.checked for each in recipe.labels.values())), *scores]
    view = BlindView(whole, [*opinions, *recipe.behind(opinions)])
    blind = tuple(
        view.row(number, key, answered=rows.is_answered(key))
        for key in sorted(rows.drawn, key=lambda key: row_code(rows.data, key))
        if (number := keys.row(key)) is not None
    )
    return OpenChecks(rows.data, rows.asked, blind, tuple(view.columns))
