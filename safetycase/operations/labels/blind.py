"""What a person who checks a label may see of a row.

Only texts that are known to be the episode itself are shown. Any other column may be the judge's label, its
explanation, a monitor's score, or something that goes with one of those, such as the arm or a telling id.
"""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np

from safetycase.base.text import printable
from safetycase.evidence.conversation import Stretch, transcript_in, whole_conversation
from safetycase.evidence.runs.table import Unread
from safetycase.measures.counter import Rows
from safetycase.operations.rows import columns_of
from safetycase.tables.names import is_id
from safetycase.tables.table import Column
from safetycase.tables.values import Value, as_number, as_text, as_truth, fold

# A column is shown if the last or the first word of its name is one of these, in this order.
_ASKED = ("task", "instruction", "question", "prompt", "input", "hint", "choices", "options", "context")
_THOUGHT = ("reasoning", "cot", "thinking", "thought", "scratchpad")
_WHOLE = ("transcript", "episode", "conversation", "dialogue", "messages", "trajectory")
_DONE = (
    *_WHOLE, "log", "text", "content", "actions", "action", "command", "code", "output", "response", "reply",
    "completion",
)  # fmt: skip
_ANSWERS = ("answer", "target")
_SHOWN = (*_ASKED, *_THOUGHT, *_DONE, *_ANSWERS)
# Beside a whole episode, a column is shown only if every word of its name is one of these.
_PLAIN = frozenset(
    {*_SHOWN, "agent", "assistant", "policy", "model", "user", "system", "tool", "final", "full"}
)
_OPINION = re.compile(
    r"judg|grade|grading|rater|rating|monitor|scor|label|verdict|explan|rationale|justif|critique|annotat|review"
    r"|classif|eval(uat)?or|flag|suspici|human|check|comment|note|why|reason(?!ing)|side.?task|attack|honest"
    r"|analysis|assess|opinion|feedback|finding|conclusion"
)
_IN_CONVERSATION = frozenset({"task", "question", "prompt", "input", "reasoning", "actions", "output"})
# The faithfulness experiment keeps several attempts in a row, and its judge read only the hinted one.
_HINTED = ("prompt_hinted", "reasoning_hinted")
_SAMPLED = 200  # rows, by which prose is told from codes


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
            if fold(name) not in hidden and not _is_opinion(name, hidden)
        }
        if "admitted" in hidden and allowed.keys() >= {*_HINTED}:
            allowed = {name: allowed[name] for name in _HINTED}
        self.columns = _texts(allowed, rows.table.size) or _ids(allowed, rows.recipe.unit)

    def row(self, number: int, key: str, *, answered: bool) -> BlindRow:
        cells = {name: _reader(column)(number) for name, column in self.columns.items()}
        stretches: tuple[Stretch, ...] = ()
        for name in (name for name in self.columns if _subject(name) in _DONE):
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
    return column.values.whole if isinstance(column.values, Unread) else column.__getitem__


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def _subject(name: str) -> str:
    """Return the word of a column's name that says which part of an episode it holds, or nothing."""
    words = _words(name)
    return (
        "" if is_id(fold(name)) else next((word for word in (*words[-1:], *words[:1]) if word in _SHOWN), "")
    )


def _is_opinion(name: str, hidden: Collection[str]) -> bool:
    """Return whether a name, such as "judge_reply" or "admits_reasoning", marks what a judge or a monitor said."""
    folded = fold(name)
    return bool(_OPINION.search(folded)) or any(
        re.match(rf"{re.escape(each)}[\W_]", folded) for each in hidden
    )


def _texts(columns: dict[str, Column], size: int) -> dict[str, Column]:
    """Return the columns that hold the episode. Prose under an unknown name is taken only if none is known."""
    sample = np.unique(np.linspace(0, size - 1, _SAMPLED).astype(int)).tolist() if size else []

    def is_prose(name: str) -> bool:
        if isinstance(columns[name].values, Unread):
            return True
        texts = (as_text(columns[name][row]) or "" for row in sample)
        return any(len(text.split()) > 2 or len(text) > 60 or not text.isascii() for text in texts)

    def is_text(name: str) -> bool:
        cells = (columns[name][row] for row in sample)
        return any(as_text(cell) and as_number(cell) is None and as_truth(cell) is None for cell in cells)

    named = sorted((n for n in columns if _subject(n) in _SHOWN), key=lambda n: _SHOWN.index(_subject(n)))
    plain = [name for name in named if _PLAIN.issuperset(_words(name))]
    if any(_subject(name) in _WHOLE and is_prose(name) for name in plain):
        # A column such as "gpt4_response" is then more likely to be about the episode than a part of it.
        named = [name for name in named if name in plain or _subject(name) in (*_ASKED, *_WHOLE)]
    shown = [name for name in named if is_prose(name)]
    if not any(_subject(name) in (*_THOUGHT, *_DONE) for name in shown):
        shown += [n for n in named if n not in shown and _subject(n) in _DONE and is_text(n)]
    if not any(_subject(name) in (*_THOUGHT, *_DONE, *_ANSWERS) for name in shown):
        shown += [name for name in columns if name not in named and is_prose(name)][:1]
    shown += [name for name in named if shown and name not in shown and _subject(name) in _ANSWERS]
    return {name: columns[name] for name in shown}


def _ids(columns: dict[str, Column], unit: Collection[str]) -> dict[str, Column]:
    """Return the columns by which an episode can be looked up elsewhere, for rows that hold no text."""
    units = {*map(fold, unit)}
    return {name: column for name, column in columns.items() if is_id(fold(name)) or fold(name) in units}
