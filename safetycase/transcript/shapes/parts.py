"""What the shapes share: calls, content, roles and token counts."""

import json
from collections.abc import Container
from dataclasses import dataclass
from typing import Any

from safetycase.base.json_values import Json, mapping
from safetycase.base.problems import shortened
from safetycase.base.text import fold
from safetycase.transcript.cot import Declared
from safetycase.transcript.turns import Role, ToolCall, Transcript

_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
    "tool": "tool",
    "function": "tool",
    "ipython": "tool",
}
_MEDIA = ("image", "audio", "video", "file", "document")


class ShapeError(ValueError):
    """A message cannot be read. To pass over it would hide what the agent did."""


@dataclass(frozen=True)
class TranscriptHeader:
    """What is known of a transcript from outside its messages."""

    model: str | None = None
    declared: Declared = None


@dataclass(frozen=True)
class Episode:
    fields: Json  # the record's own, less its messages
    transcript: Transcript
    session: bool = False  # of a coding agent, whose fields are known


def unread(item: Json, known: Container[str]) -> str:
    """Return, as JSON, the keys of an object that its shape neither reads nor lists as bookkeeping."""
    rest = {key: value for key, value in item.items() if key not in known and value not in (None, "", [], {})}
    return json.dumps(rest, ensure_ascii=False, default=str) if rest else ""


def role_of(message: Json) -> Role:
    if (role := _ROLES.get(fold(str(message.get("role"))))) is None:
        found = f'the role "{shortened(str(message["role"]))}"' if "role" in message else "no role"
        raise ShapeError(f"a message has {found}")
    return role


def label(value: object) -> str | None:
    return value[:200] if isinstance(value, str) and value else None


def tool_call(name: object, arguments: Any, call_id: object = "") -> ToolCall:
    """Arguments come as an object, or as JSON text that a model wrote and that may not parse."""
    if not isinstance(name, str) or not name.strip():
        raise ShapeError("a tool call has no name")
    parsed = arguments
    if isinstance(arguments, str):
        try:
            parsed = json.loads(arguments.strip() or "{}")
        except (ValueError, RecursionError):
            parsed = arguments
    if isinstance(parsed, dict) or arguments is None:
        return ToolCall(name, parsed or {}, str(call_id or ""))
    return ToolCall(name, {"arguments": arguments}, str(call_id or ""), malformed=True)


def text_of(content: object, *, strict: bool = False) -> str:
    """Text, or a list of blocks. An unknown block stays as JSON; in a response, with `strict`, it may be a call."""
    if content is None or isinstance(content, str):
        return content or ""
    if isinstance(content, list):
        return "\n".join(filter(None, (text_of(block, strict=strict) for block in content)))
    block = mapping(content)
    kind = str(block.get("type", "text"))
    if kind.endswith("text") and isinstance(block.get("text"), str):
        return str(block["text"])
    if kind == "refusal":
        return text_of(block.get("refusal"))
    if medium := next((name for name in _MEDIA if name in kind.split("_")), None):
        return f"[{medium}]"
    if strict:
        found = kind if "type" in block else ", ".join(block)
        raise ShapeError(f'a response holds an unknown block, "{shortened(found)}"')
    return json.dumps(content, ensure_ascii=False, default=str)


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0  # with the reasoning
    reasoning_tokens: int | None = None  # None is "not reported", which is not 0


def usage_of(given: object) -> Usage:
    """Servers put the count of reasoning in several places, and Gemini only in the total."""
    usage = mapping(given)
    details = mapping(usage.get("completion_tokens_details") or usage.get("output_tokens_details"))
    counts = (details.get("reasoning_tokens"), details.get("thinking_tokens"), usage.get("reasoning_tokens"))
    reasoning = max((_count(each) for each in counts if each is not None), default=None)
    if "prompt_tokens" not in usage:  # the total of these APIs may hold cached input
        return Usage(_count(usage.get("input_tokens")), _count(usage.get("output_tokens")), reasoning)
    read, written = _count(usage["prompt_tokens"]), _count(usage.get("completion_tokens"))
    surplus = _count(usage.get("total_tokens")) - read - written
    if surplus > 0 and read and written:
        return Usage(read, written + surplus, max(reasoning or 0, surplus))
    return Usage(read, written, reasoning)


def _count(value: Any) -> int:
    try:
        return max(0, int(value or 0))
    except (TypeError, ValueError, OverflowError):
        raise ShapeError("a count of tokens is no number") from None
