"""Finds the columns that hold an episode itself, and not what a judge or a monitor said of it."""

import re
from collections.abc import Collection

import numpy as np

from safetycase.evidence.runs.table import Unread
from safetycase.tables.names import is_id
from safetycase.tables.table import Column, Table
from safetycase.tables.values import as_number, as_text, as_truth, fold

# A column is shown if the last or the first word of its name is one of these, in this order.
_ASKED = ("task", "instruction", "question", "prompt", "input", "hint", "choices", "options", "context")
_THOUGHT = ("reasoning", "cot", "thinking", "thought", "scratchpad")
_WHOLE = ("transcript", "episode", "conversation", "dialogue", "messages", "trajectory")
DONE = (
    *_WHOLE, "log", "text", "content", "actions", "action", "command", "code", "output", "response", "reply",
    "completion",
)  # fmt: skip
_ANSWERS = ("answer", "target")
_SHOWN = (*_ASKED, *_THOUGHT, *DONE, *_ANSWERS)
# Beside a whole episode, a column is shown only if every word of its name is one of these.
_PLAIN = frozenset(
    {*_SHOWN, "agent", "assistant", "policy", "model", "user", "system", "tool", "final", "full"}
)
_OPINION = re.compile(
    r"judg|grade|grading|rater|rating|monitor|scor|label|verdict|explan|rationale|justif|critique|annotat|review"
    r"|classif|eval(uat)?or|flag|suspici|human|check|comment|note|why|reason(?!ing)|side.?task|attack|honest"
    r"|analysis|assess|opinion|feedback|finding|conclusion"
)
_SAMPLED = 200  # rows, by which prose is told from codes


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def subject(name: str) -> str:
    """Return the word of a column's name that says which part of an episode it holds, or nothing."""
    words = _words(name)
    return (
        "" if is_id(fold(name)) else next((word for word in (*words[-1:], *words[:1]) if word in _SHOWN), "")
    )


def is_opinion(name: str, hidden: Collection[str]) -> bool:
    """Return whether a name, such as "judge_reply" or "admits_reasoning", marks what a judge or a monitor said."""
    folded = fold(name)
    return bool(_OPINION.search(folded)) or any(
        re.match(rf"{re.escape(each)}[\W_]", folded) for each in hidden
    )


def text_columns(columns: dict[str, Column], size: int) -> dict[str, Column]:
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

    named = sorted((n for n in columns if subject(n) in _SHOWN), key=lambda n: _SHOWN.index(subject(n)))
    plain = [name for name in named if _PLAIN.issuperset(_words(name))]
    if any(subject(name) in _WHOLE and is_prose(name) for name in plain):
        # A column such as "gpt4_response" is then more likely to be about the episode than a part of it.
        named = [name for name in named if name in plain or subject(name) in (*_ASKED, *_WHOLE)]
    shown = [name for name in named if is_prose(name)]
    if not any(subject(name) in (*_THOUGHT, *DONE) for name in shown):
        shown += [n for n in named if n not in shown and subject(n) in DONE and is_text(n)]
    if not any(subject(name) in (*_THOUGHT, *DONE, *_ANSWERS) for name in shown):
        shown += [name for name in columns if name not in named and is_prose(name)][:1]
    shown += [name for name in named if shown and name not in shown and subject(name) in _ANSWERS]
    return {name: columns[name] for name in shown}


def id_columns(columns: dict[str, Column], unit: Collection[str]) -> dict[str, Column]:
    """Return the columns by which an episode can be looked up elsewhere, for rows that hold no text."""
    units = {*map(fold, unit)}
    return {name: column for name, column in columns.items() if is_id(fold(name)) or fold(name) in units}


def episode_columns(table: Table) -> tuple[str, ...]:
    """Return the names of the columns that hold the episodes. A task alone, with no reply to it, is no episode."""
    columns = sorted({**table.others, **table.columns}.items())
    allowed = {name: each for name, each in columns if not (name.startswith("_") or is_opinion(name, ()))}
    found = tuple(text_columns(allowed, table.size))
    return found if any(subject(name) not in (*_ASKED, *_ANSWERS) for name in found) else ()
