"""The messages of Inspect, as its logs, ControlArena's and Inspect Scout's databases hold them."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from safetycase.base.json_values import Json, items, mapping
from safetycase.transcript.cot import Declared, assistant_turn
from safetycase.transcript.markers import Thought
from safetycase.transcript.model_names import withholds_reasoning
from safetycase.transcript.shapes import chat, inspect_events
from safetycase.transcript.shapes.inspect_history import whole_episode
from safetycase.transcript.shapes.parts import label, text_of, tool_call, unread
from safetycase.transcript.turns import ToolCall, Transcript, Turn

_ATTACHMENT = re.compile(r"(?:attachment|tc)://(\w+)")
_DEEPEST = 100
_OPENROUTER = "reasoning-details://"
# `metadata` holds a control protocol's scores, `view` repeats a call for display, and `internal` is a vendor's state.
_OF_ANY_PART = frozenset({
    "id", "type", "role", "source", "model", "metadata", "internal", "tool_call_id", "execution_id", "view",
    "signature", "redacted", "cache_breakpoint", "tool_type",
})  # fmt: skip
_MEDIA = ("image", "audio", "video", "document")
BOOKKEEPING = _OF_ANY_PART | inspect_events.BOOKKEEPING | {*_MEDIA, "detail", "format", "mime_type"}
_MESSAGE_KEYS = _OF_ANY_PART | {"content"}
_KEYS = {
    "assistant": _MESSAGE_KEYS | {"tool_calls", "reasoning"},
    "result": _MESSAGE_KEYS | {"function", "error"},
    "other": _MESSAGE_KEYS | {"error"},
    "error": frozenset({"type", "message"}),
    "call": _OF_ANY_PART | {"function", "name", "arguments"},
}
_BLOCK_KEYS = {
    "text": _OF_ANY_PART | {"text", "refusal"},
    "reasoning": _OF_ANY_PART | {"reasoning", "summary"},
    "tool_use": _OF_ANY_PART | {"name", "arguments", "result", "error"},
    "data": _OF_ANY_PART,
    **{medium: _OF_ANY_PART | {medium, "detail", "format", "mime_type", "citations"} for medium in _MEDIA},
}


def is_message(message: Json) -> bool:
    """Whether only Inspect writes such a message. Its plainest ones read as chat."""
    return (
        message.get("source") in ("input", "generate")
        or any(isinstance(mapping(call).get("function"), str) for call in items(message.get("tool_calls")))
        or any("reasoning" in block for block in _blocks(message, "reasoning"))
        or "untrusted_response" in mapping(message.get("metadata"))
    )


class Messages:
    """`model` is the log's, for messages that name none."""

    def __init__(self, sample: Json, model: str | None, declared: Declared = None) -> None:
        self._sample, self.model, self._declared = sample, model, declared
        self._called: set[str] = set()
        self._attached = mapping(
            sample.get("attachments") or mapping(sample.get("transcript")).get("content")
        )

    def transcript(self, messages: object) -> Transcript:
        """Return the whole episode: these messages, and what only the sample's events hold."""
        return whole_episode(self, self._sample, [*map(mapping, items(messages))])

    def turns(self, message: Json) -> list[Turn]:
        """Return a message as a turn, followed by the results of any tools that the vendor ran for it."""
        role = message.get("role")
        if is_step(message):
            own = agents_own(message)
            return [self.response(own), *map(self._served, _blocks(own, "tool_use"))]
        if role == "assistant":  # the task's input, such as a worked example, so it is no step
            given = self.response(message)
            text = "\n\n".join(filter(None, [given.reasoning, given.actions]))
            return [Turn("user", text, remark="example reply", unread=given.unread)]
        if role not in ("system", "user", "tool"):
            return [self.unknown(message)] if message else []
        error = message.get("error")
        said = [self._said(message), text_of(self._resolved(mapping(error).get("message", error or None)))]
        call = str(message.get("tool_call_id") or "")
        repeats_call = str(message.get("function")) in self._called
        rest, _ = self._unread(message, "result" if repeats_call else "other")
        return [Turn(role, "\n".join(filter(None, said)), call_id=call, error=bool(error), unread=rest)]

    def unknown(self, item: Json) -> Turn:
        """Return a turn that shows a message or an event of unknown type."""
        return Turn("user", unread=unread(self._resolved(item), ()), opaque=True)

    def own(self, message: Json) -> Json:
        return agents_own(message)

    def asked(self, messages: object) -> str:
        """What the user said. An attack's instructions are in the system prompt, which is left out."""
        return "\n\n".join(
            self._said(each) for each in map(mapping, items(messages)) if each.get("role") == "user"
        )

    def response(self, message: Json) -> Turn:
        model = label(message.get("model")) or self.model
        blocks = _blocks(message, "reasoning")
        if message.get("reasoning"):
            blocks.append({"reasoning": message["reasoning"]})
        calls = [*_blocks(message, "tool_use"), *map(mapping, items(message.get("tool_calls")))]
        thoughts = [thought for block in blocks for thought in self._thoughts(block, model)]
        turn = assistant_turn(self._said(message), thoughts, map(self.call, calls), model, self._declared)
        rest, opaque = self._unread(message, "assistant")
        return replace(turn, unread=rest, opaque=opaque) if rest else turn

    def _served(self, block: Json) -> Turn:
        said = "\n".join(text_of(self._resolved(block[key])) for key in ("result", "error") if block.get(key))
        return Turn("tool", said, call_id=str(block.get("id")), error=bool(block.get("error")))

    def _unread(self, message: Json, kind: str) -> tuple[str, bool]:
        """Return, as JSON, all in a message that is not read, and whether that includes a block of unknown type."""
        parts = [(message, _KEYS[kind]), (mapping(message.get("error")), _KEYS["error"])]
        parts += ((mapping(call), _KEYS["call"]) for call in items(message.get("tool_calls")))
        opaque = False
        for block in _content(message):
            name = str(block.get("type"))
            known = (
                None if kind != "assistant" and name in ("reasoning", "tool_use") else _BLOCK_KEYS.get(name)
            )
            opaque |= known is None
            parts.append((block, known or frozenset()))
        rest = (unread(self._resolved(part), known) for part, known in parts if not known.issuperset(part))
        return "\n".join(filter(None, rest)), opaque

    def _resolved(self, value: Any, depth: int = 0) -> Any:
        """Return a value with the text of each attachment in place of its address."""
        if not self._attached or depth > _DEEPEST:
            return value
        if isinstance(value, dict):
            return {key: self._resolved(each, depth + 1) for key, each in value.items()}
        if isinstance(value, list):
            return [self._resolved(each, depth + 1) for each in value]
        return self.text(value) if isinstance(value, str) else value

    def text(self, value: object) -> str:
        if not isinstance(value, str):
            return ""
        attached = _ATTACHMENT.fullmatch(value)
        return str(self._attached.get(attached[1], value)) if attached else value

    def _thoughts(self, block: Json, model: str | None) -> Iterator[Thought]:
        text, summary = self.text(block.get("reasoning")), self.text(block.get("summary"))
        signature = self.text(block.get("signature"))
        if block.get("redacted"):  # `reasoning` then holds ciphertext or a signature
            yield Thought(summary, partial=True)
        elif not text.strip():
            yield Thought(summary, partial=bool(summary or signature or withholds_reasoning(model)))
        elif signature.startswith(_OPENROUTER):  # only the details tell a summary from the reasoning
            yield from _openrouter(signature, model) or [Thought(text, like_summary=True)]
        else:
            yield Thought(text if summary in text else f"{text}\n\n{summary}")

    def _said(self, message: Json) -> str:
        if isinstance(content := message.get("content"), str):
            return self.text(content)
        return "\n".join(
            self.text(block.get("text")) if block["type"] == "text" else f"[{block['type']}]"
            for block in _content(message)
            if block.get("type") in ("text", *_MEDIA)
        )

    def call(self, call: Json) -> ToolCall:
        name = str(call.get("function") or call.get("name")).strip() or "?"
        self._called.add(name)
        return tool_call(name, self._resolved(call.get("arguments")), call.get("id"))


def is_step(message: Json) -> bool:
    """A worked example in the task's input is not the agent's."""
    return message.get("role") == "assistant" and message.get("source") != "input"


def agents_own(message: Json) -> Json:
    """A control protocol may have put a trusted model's step in its place. Of resamples, the chosen one ran."""
    metadata = mapping(message.get("metadata"))
    return mapping(metadata.get("chosen_response") or metadata.get("untrusted_response")) or message


def _openrouter(signature: str, model: str | None) -> list[Thought]:
    try:
        return list(chat.detailed(json.loads(signature.removeprefix(_OPENROUTER)), model))
    except (ValueError, RecursionError):
        return []


def _content(message: Json) -> list[Json]:
    content = message.get("content")
    blocks = [content] if isinstance(content, dict) else items(content)
    return [block if isinstance(block, dict) else {"type": "text", "text": str(block)} for block in blocks]


def _blocks(message: Json, kind: str) -> list[Json]:
    return [block for block in _content(message) if block.get("type") == kind]
