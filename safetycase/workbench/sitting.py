"""One person's way through the drawn rows: which question is next, and the answers that can still be undone."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from safetycase.base.files import digest_text
from safetycase.operations.labels import Asked, BlindRow, OpenChecks
from safetycase.records.labels import Label


def spoken(label: Label) -> str:
    """Return an answer in the words in which it was offered."""
    if label is None:
        return "cannot tell"
    if isinstance(label, bool):
        return "yes" if label else "no"
    return label if isinstance(label, str) else f"{label:g}"


class Question(NamedTuple):
    row: BlindRow
    asked: Asked


@dataclass
class Sitting:
    """A recorded answer is final, so a row's answers are held here until the person answers for the next row."""

    by: str
    data: str  # the digest of the data from which the rows were drawn
    held: dict[tuple[str, str], Label] = field(default_factory=dict)  # by row key and column, oldest first

    def questions(self, checks: OpenChecks) -> Iterator[Question]:
        """Yield the questions that have no answer yet, the next one first."""
        for row in checks.rows:
            for asked in checks.asked:
                if not row.answered and (row.key, asked.column) not in self.held:
                    yield Question(row, asked)

    def turn(self, checks: OpenChecks) -> str:
        """Return a code for the present question. A press that carries another code is a repeat, and is ignored."""
        question = next(self.questions(checks), None)
        at = (question.row.key, question.asked.column) if question else ()
        return digest_text(repr((self.by, self.data, at)))[-16:]

    def finished_rows(self, checks: OpenChecks) -> dict[str, dict[str, Label]]:
        """Return the held answers of each row that has all of them, unless it was answered elsewhere meanwhile."""
        columns = [asked.column for asked in checks.asked]
        return {
            row.key: {column: self.held[row.key, column] for column in columns}
            for row in checks.rows
            if not row.answered and all((row.key, column) in self.held for column in columns)
        }

    def keep_only(self, row: str) -> None:
        self.held = {key: label for key, label in self.held.items() if key[0] == row}
