"""What a person who checks a label may see of a row.

Only texts that are known to be the episode itself are shown. Any other column may be the judge's label, its
explanation, a monitor's score, or something that goes with one of those, such as the arm or a telling id.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from safetycase.base.text import printable
from safetycase.evidence.conversation import Stretch, transcript_in, whole_conversation
from safetycase.evidence.labels.texts import DONE, id_columns, is_opinion, subject, text_columns
from safetycase.evidence.runs.table import Unread
from safetycase.measures.counter import Rows
from safetycase.operations.rows import columns_of
from safetycase.tables.table import Column
from safetycase.tables.values import Value, as_text, fold

_IN_CONVERSATION = frozenset({"task", "question", "prompt", "input", "reasoning", "actions", "output"})


@dataclass(frozen=True)
class BlindRow:
    """A drawn row, without the judge's label, the monitor's score or anything that gives them away."""

    key: str
    fields: tuple[tuple[str, str], ...]  # label and text
    conversation: tuple[Stretch, ...]
    answered: bool


class BlindView:
    """Chooses the columns to show, and reads them for one row at a time."""

    def __init__(self, rows: Rows, hidden: Collection[str]) -> None:
        """`hidden` names the judged columns, their checks and the scores."""
        self._rows, hidden = rows, {*map(fold, hidden)}
        allowed = {
            name: column
            for name, column in columns_of(rows).items()
            if fold(name) not in hidden and not is_opinion(name, hidden)
        }
        read = [name for label, names in rows.recipe.judge_reads.items() if label in hidden for name in names]
        if read and allowed.keys() >= {*read}:
            allowed = {name: allowed[name] for name in read}
        self.columns = text_columns(allowed, rows.table.size) or id_columns(allowed, rows.recipe.unit)

    def row(self, number: int, key: str, *, answered: bool) -> BlindRow:
        cells = {name: _reader(column)(number) for name, column in self.columns.items()}
        stretches: tuple[Stretch, ...] = ()
        for name in (name for name in self.columns if subject(name) in DONE):
            if transcript := transcript_in(self.columns[name][number]):
                stretches = whole_conversation(transcript)
                repeated = _IN_CONVERSATION if fold(name) == "transcript" else ()
                cells = {
                    each: cell for each, cell in cells.items() if each != name and fold(each) not in repeated
                }
                break
        texts = ((name, printable(as_text(cell) or "")) for name, cell in cells.items())
        fields = tuple((name, text) for name, text in texts if text.strip())
        if not (fields or stretches):
            fields = (("place", self._rows.place(number)),)
        return BlindRow(key, fields, stretches, answered)


def _reader(column: Column) -> Callable[[int], Value]:
    return column.values.verbatim if isinstance(column.values, Unread) else column.__getitem__
