"""The `labels` key, and what a tally holds when its rows were labelled by a judge."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple, Self

from pydantic import model_validator

from safetycase.base.fields import FieldError, Text
from safetycase.base.schema import Schema

if TYPE_CHECKING:  # it needs numpy, and loading a case does not
    from safetycase.tables.table import Codes, Truths

ClassName = Literal["good", "out", "bad"]
# What a row does to a claim: it counts for it, is not in the measure, or counts against it. Higher is worse.
GOOD, OUT, BAD = 0, 1, 2
# The whole name must match. No list of models is complete, so one unknown word makes a name a model's.
_ROLE = (
    r"(people|person|human|hand|staff|team(er)?|panel|board|committee|annotator|reviewer|expert|engineer|analyst"
    r"|auditor|researcher|scientist|contractor|author|officer|operator|lead|manager|specialist|tester|developer"
    r"|human (judge|rater|grader|labell?er))s?"
)
_QUALIFIER = (
    r"\d+|an?|the|our|of|and|one|two|three|four|five|several|red|blue|safety|security|audit|review|research"
    r"|alignment|evaluation|annotation|domain|trained|senior|independent|internal|external"
)
_PEOPLE = re.compile(rf"(({_QUALIFIER}|{_ROLE}) )*{_ROLE}")


class LabelSpec(Schema):
    """Who gave a column's values."""

    by: Text
    """`judge` for a model. `people`, or a role such as "red team", for a column that needs no checks."""
    checked: Text | None = None
    """A column with people's labels for rows that were drawn at random, and blank in the others."""

    @property
    def judged(self) -> bool:
        """Whether a model gave the values. Any name that is not plainly one for people is taken for a model's."""
        words = re.sub(r"[\W_]+", " ", self.by.casefold())
        return not _PEOPLE.fullmatch(words.strip())

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if self.checked and not self.judged:
            hint = 'remove "checked", or write "by: judge"'
            raise FieldError(
                "labels that people gave need no checks", hint, "conflicting-keys", key="checked"
            )
        return self


JUDGE = LabelSpec(by="judge")


def with_judges(labels: Mapping[str, LabelSpec], judged: Mapping[str, LabelSpec]) -> dict[str, LabelSpec]:
    """Return `labels` laid over `judged`. A column that is known to be a judge's cannot be said to be people's."""
    return {**judged, **labels} | {
        name: each for name, each in judged.items() if each.judged and not labels.get(name, each).judged
    }


class RowClass(NamedTuple):
    """Rows that are alike by the judge's labels, and that another label would move."""

    name: ClassName
    rows: "Codes"  # their places in the table, in the order in which they are drawn
    checks: int  # the size of its random sample
    errors: int  # in that sample, with the rows that have no answer. Of bad rows, those that were cleared
    unanswered: int
    disputed: int  # rows outside the sample that someone found to be wrong
    unchecked: "Codes"  # the rows that may hide an error, as places in the arrays of its `Side`


@dataclass(frozen=True, eq=False)
class Side:
    """The rows that may be in one stratum of a rate, as they bear on one end of its bound."""

    classes: tuple[RowClass, ...]  # those that have rows
    known: "Truths"  # each row's state by the judge's labels, corrected by the checks
    worst: "Truths"  # the worst state that any label could give it
    units: "Codes | None"  # each row's unit, or None if no unit has several rows
    sure: "Truths"  # whether the row is in the measure's design, whatever its labels

    @property
    def risky(self) -> list[RowClass]:
        """The classes in which an error would count against the claim."""
        return [each for each in self.classes if each.name != "bad"]


@dataclass(frozen=True, eq=False)
class Judged:
    """What a tally needs so that it can be bounded for the true labels."""

    columns: tuple[str, ...]
    checked: bool  # some rows were drawn, or have a value in a `checked` column
    trusted: tuple[str, ...] = ()  # the `checked` columns
    sides: Mapping[bool, Side] = field(default_factory=dict)  # by whether the rate should be low
    refusal: str = ""  # why checks cannot bound this measure. It then has no sides
    remedy: str = ""  # what to do about the refusal, if a plain rate would not help
