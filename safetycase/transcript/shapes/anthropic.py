"""Anthropic's content blocks. Other servers put them in chat messages too, so `chat` reads the messages."""

from dataclasses import dataclass, field
from typing import Any

from safetycase.base.json_values import Json, mapping
from safetycase.transcript.markers import Thought
from safetycase.transcript.shapes.parts import (
    BLOCK_BOOKKEEPING,
    as_json,
    first_key,
    parsed,
    read_block,
    text_of,
    tool_call,
    unread,
)
from safetycase.transcript.turns import ToolCall, Turn
from safetycase.transcript.unread import ARGUMENT_KEYS

# `data` is the ciphertext of redacted thinking, or the bytes of an image.
BOOKKEEPING = BLOCK_BOOKKEEPING | {"tool_use_id", "toolUseID", "is_error", "data", "caller"}
_KNOWN = BOOKKEEPING - {"data"}
_THINKING = ("thinking", "redacted_thinking", "reasoning")


@dataclass
class Content:
    """The blocks of one message, sorted by what they are."""

    texts: list[str] = field(default_factory=list)
    thoughts: list[Thought] = field(default_factory=list)
    calls: list[ToolCall] = field(default_factory=list)
    results: list[Turn] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    opaque: bool = False

    def add(self, blocks: Any, model: str | None = None, *, response: bool = True) -> None:
        """Sort more blocks. Outside a `response`, only results and text are expected."""
        for block in blocks if isinstance(blocks, list) else [blocks]:
            kind = str(mapping(block).get("type"))
            if isinstance(block, list):
                self.add(block, model, response=response)
            elif kind.endswith("tool_result"):
                self.results.append(_result(block))
            elif response and kind in _THINKING:
                self._add_thought(block, model)
            elif response and kind.endswith(("tool_use", "tool_call")):
                self._add_call(block)
            elif (read := read_block(block)) is not None:
                self.texts.append(read[0])
                self.unread.append(read[1])
            else:
                self.unread.append(as_json(block))
                self.opaque |= response or kind.endswith(("tool_use", "tool_call"))

    @property
    def text(self) -> str:
        return "\n".join(filter(None, self.texts))

    @property
    def rest(self) -> str:
        return "\n".join(filter(None, self.unread))

    def keep_as_reasoning(self, item: Json, known: frozenset[str]) -> None:
        """Keep the unknown keys of a piece of reasoning under a name that sends them to its channel."""
        if rest := unread(item, known):
            self.unread.append(f'{{"reasoning": {rest}}}')

    def _add_thought(self, block: Json, model: str | None) -> None:
        key = first_key(block, ("thinking", "reasoning", "text", "value"))
        text, redacted = text_of(block.get(key)), block["type"] == "redacted_thinking"
        signed = bool(block.get("signature")) and (not text.strip() or not signs_raw_reasoning(model))
        self.thoughts.append(Thought(text, like_summary=signed, partial=redacted))
        self.keep_as_reasoning(block, (BOOKKEEPING if redacted else _KNOWN) | {key})

    def _add_call(self, block: Json) -> None:
        # LLaMA-Factory writes a call as JSON text.
        if (
            isinstance(text := block.get("value"), str)
            and "name" not in block
            and (inner := mapping(parsed(text)))
        ):
            block = {**block, "value": None, **inner}
        key = first_key(block, ARGUMENT_KEYS)
        self.calls.append(tool_call(block.get("name"), block.get(key), block.get("id")))
        self.unread.append(unread(block, _KNOWN | {"name", key}))


def signs_raw_reasoning(model: str | None) -> bool:
    """Sonnet 3.7 is the one Claude whose signed thinking is not a summary."""
    return "claude-3" in (model or "").lower()


def _result(block: Json) -> Turn:
    """Read a result. It comes in the user's message or, from a tool that the server runs, in the assistant's."""
    text = "\n".join(filter(None, [text_of(block.get("content")), unread(block, _KNOWN | {"content"})]))
    call = str(block.get("tool_use_id") or block.get("toolUseID") or "")
    return Turn("tool", text, call_id=call, error=bool(block.get("is_error")))
