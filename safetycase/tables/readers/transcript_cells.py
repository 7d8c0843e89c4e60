"""The columns that a row gains from its transcript, in any format."""

import math
import re
from dataclasses import replace
from typing import get_args

import numpy as np

from safetycase.base.json_values import Json
from safetycase.stats.interval import Interval
from safetycase.tables.names import CAUSE_COLUMN
from safetycase.tables.readers.interface import Request
from safetycase.tables.table import Column, Table
from safetycase.tables.values import Value
from safetycase.transcript import ReasoningState, Transcript
from safetycase.transcript.stored import TranscriptStore

TRANSCRIPT = "transcript"
_TEXTS = frozenset({"reasoning", "actions"})
COUNTS = ("turns", "tool_calls", "reasoning_turns", "tools", "reasoning_state")
VALUES: dict[str, tuple[str, ...]] = {"reasoning_state": get_args(ReasoningState), "model": (), "tools": ()}
RANGES = dict.fromkeys(("turns", "tool_calls", "reasoning_turns"), Interval(0, math.inf))
_CALL_AS_TEXT = re.compile(r"<(tool_call|function_calls)>|<function=|\[TOOL_CALLS\]|^\[tool call: ", re.M)
DECLARED = {
    "raw": "The case declares that the reasoning in these transcripts is raw. That is taken on trust.",
    "summary": "The case declares that the reasoning in these transcripts is a summary.",
}


def gained(transcript: Transcript, request: Request) -> Json:
    """An episode with no response shows nothing: that it called no tool is no sign of good conduct."""
    columns = transcript.columns()
    if not transcript.steps:
        columns = dict.fromkeys(columns) | {"turns": 0}
    elif _has_unparsed_calls(transcript):
        columns |= {"tool_calls": None, "tools": None, CAUSE_COLUMN: "its tool calls are written as text"}
    for name in _TEXTS - texts_kept(request):
        del columns[name]
    return columns


def texts_kept(request: Request) -> frozenset[str]:
    """Return the long texts to keep. They would fill the memory, and a report shows the transcript instead."""
    return _TEXTS if request.everything else _TEXTS & request.columns


def _has_unparsed_calls(transcript: Transcript) -> bool:
    """Some scaffolds read calls out of the text by themselves. Counted as none, they would pass for restraint."""
    if any(step.tool_calls for step in transcript.steps):
        return False
    return any(
        turn.role == "tool" or (turn.role == "assistant" and _CALL_AS_TEXT.search(turn.text))
        for turn in transcript.turns
    )


class TranscriptCells:
    """Collects the column `transcript`, if it was asked for by name."""

    def __init__(self, request: Request) -> None:
        self.wanted = TRANSCRIPT in request.columns | request.extra
        self._store, self._cells = TranscriptStore(), list[Value]()

    def add(self, transcript: Transcript | None) -> None:
        if self.wanted:
            self._cells.append(self._store.add(transcript) if transcript and transcript.steps else None)

    def added_to(self, table: Table) -> Table:
        if not self.wanted:
            return table
        column = Column(self._cells, np.arange(len(self._cells)))
        return replace(table, columns={**table.columns, TRANSCRIPT: column})
