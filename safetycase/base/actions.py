"""What a user can do about a problem. The check that raises a problem names its actions.

A problem's hint says the same for the terminal, as YAML or as a command. The workbench offers each action as a button.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class UseAsTask:
    """Count the rows that share this column as one sample. "row" and "independent" mean what they do under `unit`."""

    column: str


@dataclass(frozen=True)
class JudgeEach:
    """Hold each value of this column to the limits by itself."""

    column: str


@dataclass(frozen=True)
class KeepOnly:
    """Leave out every row that has another value in this column."""

    column: str
    value: str
    spellings: tuple[str, ...] = ()  # other ways in which the column writes that value. Their rows stay too


@dataclass(frozen=True)
class KeepAllRows:
    """Remove one condition from a filter: the evidence's own, or that of the measure which is named."""

    key: str
    measure: str
    condition: str


@dataclass(frozen=True)
class TreatAsUnknown:
    """Count the rows that have one of these values against the claim. `None` stands for a blank cell."""

    column: str
    values: tuple[str | None, ...]


@dataclass(frozen=True)
class RealValues:
    """Say which of a column's values are real results. Those that the case already quotes are `certain`."""

    column: str
    values: tuple[str, ...]
    certain: tuple[str, ...]


@dataclass(frozen=True)
class RealRange:
    """Say what the scale of a column is. The ends are a draft, and `None` leaves one open."""

    column: str
    lowest: float | None
    highest: float | None


@dataclass(frozen=True)
class HonestValues:
    """Say which of these values mark honest work."""

    column: str
    values: tuple[str, ...]


@dataclass(frozen=True)
class CountAsAttack:
    column: str
    value: str


@dataclass(frozen=True)
class GivenByJudge:
    """Say that a model gave a column's values, so that they need checks."""

    column: str


@dataclass(frozen=True)
class Pin:
    """Pin the problem's node, or the one that is named."""

    needs_reason: bool = False
    node: str = ""


@dataclass(frozen=True)
class Withdraw:
    run: str


@dataclass(frozen=True)
class CheckLabels:
    pass


@dataclass(frozen=True)
class PlanRun:
    pass


@dataclass(frozen=True)
class AddSupport:
    pass


@dataclass(frozen=True)
class AddSource:
    """Give results or a document to evidence that has none."""


@dataclass(frozen=True)
class CorrectMeasure:
    """Choose again what is counted in a file of results."""


@dataclass(frozen=True)
class Answer:
    """Answer a doubt or a defeater with a reason, a document or evidence."""


@dataclass(frozen=True)
class Review:
    pass


@dataclass(frozen=True)
class Change:
    """Open the form of the problem's node."""


@dataclass(frozen=True)
class ChangeSettings:
    pass


@dataclass(frozen=True)
class ReadRows:
    pass


# These rewrite the keys of an evidence node, so their effect can be shown before anything is saved.
Rewrite = (
    UseAsTask
    | JudgeEach
    | KeepOnly
    | KeepAllRows
    | TreatAsUnknown
    | RealValues
    | RealRange
    | HonestValues
    | CountAsAttack
    | GivenByJudge
)
# These add to the ledger.
Record = Pin | Withdraw
# These are done on another page.
Visit = (
    CheckLabels
    | PlanRun
    | AddSupport
    | AddSource
    | CorrectMeasure
    | Answer
    | Review
    | Change
    | ChangeSettings
    | ReadRows
)
Action = Rewrite | Record | Visit
