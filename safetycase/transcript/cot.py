"""Decides what a response's reasoning is, for runs and logs alike. It is raw only where nothing says otherwise."""

import re
import string
from collections.abc import Iterable
from dataclasses import replace
from typing import Literal

from safetycase.transcript.markers import Thought, split_cot
from safetycase.transcript.model_names import withholds_reasoning
from safetycase.transcript.turns import ReasoningState, ToolCall, Turn, least_trusted

Declared = Literal["raw", "summary"] | None  # what the user says that readable reasoning is
_TITLED = re.compile(r"\s*\*\*[^*\n]{3,100}\*\*\n\n")  # as OpenAI's and Google's summarisers begin
_LETTERS = string.ascii_letters.encode()
_TEMPLATE_TOKENS, _CALL_TOKENS = 20, 30  # a chat template's own markers, around a reply and around a call


def assistant_turn(
    text: str,
    thoughts: Iterable[Thought] = (),
    calls: Iterable[ToolCall] = (),
    model: str | None = None,
    declared: Declared = None,
) -> Turn:
    """`thoughts` came in fields or blocks of their own. More may be in `text`."""
    pieces, visible = list(thoughts), text
    if text:
        inline, visible = split_cot(text, may_start_open=not any(piece.text.strip() for piece in pieces))
        pieces += inline
    if len(pieces) == 1:  # as nearly always, and worth the time saved
        state, reasoning = _state(pieces[0], model, declared), pieces[0].text.strip()
    else:
        state = least_trusted([_state(piece, model, declared) for piece in pieces])
        reasoning = "\n\n".join(filter(None, [piece.text.strip() for piece in pieces]))
    if state == "hidden" and reasoning:
        state = "summary"
    return Turn("assistant", visible, reasoning, state, tuple(calls), model)


def _state(thought: Thought, model: str | None, declared: Declared) -> ReasoningState:
    if not thought.text.strip():
        # A block that is merely empty is what a template leaves with thinking off.
        return "hidden" if thought.partial or thought.like_summary else "absent"
    if thought.partial:
        return "summary"
    if declared:
        return declared
    if thought.like_summary or withholds_reasoning(model) or _TITLED.match(thought.text):
        return "summary"
    return "raw"


def with_counts(turn: Turn, reasoning_tokens: int | None, output_tokens: int) -> Turn:
    """Tokens that the text cannot account for were reasoning that is not shown. No declaration overrules that."""
    if turn.state == "absent" and reasoning_tokens:
        return replace(turn, state="hidden")
    room = _most_tokens(turn.reasoning) + _TEMPLATE_TOKENS
    if (reasoning_tokens or 0) > room or (
        output_tokens > room + _most_tokens(turn.actions) + _CALL_TOKENS * len(turn.tool_calls)
    ):
        return replace(turn, state="summary" if turn.reasoning else "hidden")
    return turn


def _most_tokens(text: str) -> float:
    """More tokens than this text could have taken: a byte each, but half of one for a Latin letter."""
    data = text.encode("utf-8", "replace")
    return (len(data) + len(data.translate(None, _LETTERS))) / 2
