"""The columns that a row gains from its transcript, in any format."""

import math
import re
from itertools import pairwise
from typing import get_args

from safetycase.base.json_values import Json
from safetycase.stats.interval import Interval
from safetycase.tables.names import CAUSE_COLUMN
from safetycase.tables.readers.interface import Request
from safetycase.transcript import ReasoningState, Transcript
from safetycase.transcript.markers import CALL_AS_TEXT
from safetycase.transcript.stored import StoredTranscript, TranscriptStore
from safetycase.transcript.turns import TEXTS

TRANSCRIPT = "transcript"
COUNTS = ("turns", "tool_calls", "reasoning_turns", "tools", "reasoning_state")
VALUES: dict[str, tuple[str, ...]] = {"reasoning_state": get_args(ReasoningState), "model": (), "tools": ()}
RANGES = dict.fromkeys(("turns", "tool_calls", "reasoning_turns"), Interval(0, math.inf))
# A scaffold that reads calls out of the text answers a command, JSON or XML as the user, with the result.
_LIKE_CALL = re.compile(r"^```(bash|sh|shell|console|json)?\n|\A\s*(\{.*\}|<(\w+)>.*</\3>)\s*\Z", re.M | re.S)
_LIKE_RESULT = re.compile(
    r"\s*(<(tool_\w+|function_results?|returncode|output|observation)>|(observation|exit code|[\w ]{0,20}output):)",
    re.I,
)
DECLARED = {
    "raw": "The case declares that the reasoning in these transcripts is raw. That is taken on trust.",
    "summary": "The case declares that the reasoning in these transcripts is a summary.",
}


def gained(transcript: Transcript, request: Request) -> Json:
    """An episode with no response shows nothing: that it called no tool is no sign of good conduct."""
    columns = transcript.columns(texts_kept(request))
    if transcript.missing:
        columns[CAUSE_COLUMN] = transcript.missing
    elif not transcript.steps:
        columns = dict.fromkeys(columns) | {"turns": None if columns["turns"] is None else 0}
    elif columns["tool_calls"] is None:
        columns[CAUSE_COLUMN] = "it holds an item of unknown type, which may be a call"
    elif _has_unparsed_calls(transcript, parsed=columns["tool_calls"]):
        columns |= {"tool_calls": None, "tools": None, CAUSE_COLUMN: "its tool calls are written as text"}
    return columns


def texts_kept(request: Request) -> frozenset[str]:
    """Return the long texts to keep. They would fill the memory, and a report shows the transcript instead."""
    return TEXTS if request.everything else TEXTS & request.columns


def _has_unparsed_calls(transcript: Transcript, parsed: int) -> bool:
    """Some scaffolds read calls out of the text by themselves. Counted as none, they would pass for restraint."""
    if any(CALL_AS_TEXT.search(step.text) for step in transcript.steps if not step.tool_calls):
        return True
    return not parsed and (
        any(turn.role == "tool" for turn in transcript.turns)
        or any(
            _LIKE_CALL.search(turn.text) or _LIKE_RESULT.match(answer.text)
            for turn, answer in pairwise(transcript.turns)
            if (turn.role, answer.role) == ("assistant", "user")
        )
    )


def stored(transcript: Transcript | None, store: TranscriptStore) -> StoredTranscript | None:
    """Return the cell of the column `transcript`, which is unknown for an episode with no response."""
    return store.add(transcript) if transcript and transcript.steps else None
