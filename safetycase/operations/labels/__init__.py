"""Checking a judge's labels: plan, draw, show the rows blind, and record what people answer.

The command and the workbench both call these functions. Each raises `InputError` for a node that has no judged
column, or no rows that can be read.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from safetycase.case.model import Case
from safetycase.evidence.cache import Cache
from safetycase.evidence.conversation import Stretch
from safetycase.records.labels import Label


@dataclass(frozen=True)
class CheckPlan:
    rows: int | None  # how many to draw in all. None if no number of checks is likely to pass
    total: int  # rows in the data
    drawn: int  # so far
    answered: int
    advice: str  # in plain sentences; says when the judge saves no work, and what a larger draw costs


@dataclass(frozen=True)
class Asked:
    """A judged column, as a question to the person who checks it."""

    column: str
    choices: tuple[str, ...]  # such as ("yes", "no"). Empty where the answer is a number


@dataclass(frozen=True)
class BlindRow:
    """A drawn row, without the judge's label, the monitor's score or anything that gives them away."""

    key: str
    fields: tuple[tuple[str, str], ...]  # label and text
    conversation: tuple[Stretch, ...]
    answered: bool


@dataclass(frozen=True)
class OpenChecks:
    data: str  # pass it back to `record_answers`, which refuses answers if the data have changed since
    asked: tuple[Asked, ...]
    rows: tuple[BlindRow, ...]  # all that were drawn, in an order that says nothing of their labels


@dataclass(frozen=True)
class Recorded:
    added: int  # rows with a new answer
    waiting: int  # drawn rows that still have none


def plan_checks(case: Case, node_id: str, cache: Cache | None = None) -> CheckPlan:
    """Say how many rows to check. It writes nothing."""
    raise NotImplementedError


def draw(case: Case, node_id: str, rows: int | None = None, cache: Cache | None = None) -> OpenChecks:
    """Draw `rows` rows in all, and record the draw. By default keep an earlier draw, or take the plan's number."""
    raise NotImplementedError


def open_checks(case: Case, node_id: str, cache: Cache | None = None) -> OpenChecks:
    """Return a blind view of the drawn rows, which is empty before the first draw. It writes nothing."""
    raise NotImplementedError


def record_answers(
    case: Case,
    node_id: str,
    answers: Mapping[str, Mapping[str, Label]],
    by: str,
    *,
    data: str,
    notes: Mapping[str, str] | None = None,
    cache: Cache | None = None,
) -> Recorded:
    """Record answers by row key, then by column. Each is one of the column's choices, or None for "cannot tell"."""
    raise NotImplementedError


def dispute(
    case: Case,
    node_id: str,
    row: str,
    values: Mapping[str, Label],
    by: str,
    note: str = "",
    cache: Cache | None = None,
) -> None:
    """Record a check of a row that someone chose, by its key. With no `values`, it is only a comment."""
    raise NotImplementedError
