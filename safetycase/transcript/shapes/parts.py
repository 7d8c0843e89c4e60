"""What the shapes share: calls, content, roles and token counts."""

import json
from collections.abc import Container, Iterable
from dataclasses import dataclass
from typing import Any

from safetycase.base.json_values import Json, mapping
from safetycase.base.text import fold
from safetycase.transcript.cot import Declared
from safetycase.transcript.turns import UNNAMED, Role, ToolCall, Transcript

_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "tool": "tool",
    "function": "tool",
    "ipython": "tool",
    "observation": "tool",
}
_MEDIA = ("image", "audio", "video", "file", "document")
# Of a block of content. `file_data` holds a file's bytes, which a monitor of text cannot read.
BLOCK_BOOKKEEPING = frozenset(
    {"type", "id", "index", "signature", "cache_control", "logprobs"}
    | {"media_type", "mime_type", "detail", "file_id", "file_data"}
)
_EMPTY: tuple[object, ...] = (None, "", [], {})
_scan_json = json.JSONDecoder().raw_decode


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


def parsed(value: Any) -> Any:
    """Return the object or list that a JSON text holds. Return any other value as it is."""
    if isinstance(value, str) and value[:20].lstrip().startswith(("[", "{")):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            pass
    return value


def rest_of(item: Json, known: Container[str], *read: str) -> Json:
    """Return the filled keys of an object that are neither bookkeeping nor read elsewhere."""
    return {
        key: value
        for key, value in item.items()
        if key not in known and key not in read and value not in _EMPTY
    }


def unread(item: Json, known: Container[str]) -> str:
    """Return, as JSON, the keys of an object that its shape neither reads nor lists as bookkeeping."""
    rest = rest_of(item, known)
    return as_json(rest) if rest else ""


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def first_key(item: Json, keys: Iterable[str]) -> str:
    """Return the first of these keys that holds something, or "" if none does."""
    return next((key for key in keys if item.get(key) not in (None, "")), "")


def role_of(message: Json) -> Role | None:
    """Return a message's role, or None if it has none that is known."""
    role = str(message.get("role"))
    return _ROLES.get(role) or _ROLES.get(fold(role))


def label(value: object) -> str | None:
    return value[:200] if isinstance(value, str) and value else None


def tool_call(name: object, arguments: Any, call_id: object = "") -> ToolCall:
    """Arguments come as an object, or as JSON text that a model wrote and that may not parse."""
    if not isinstance(name, str) or not name.strip():
        name, arguments = UNNAMED, {"name": name, "arguments": arguments} if name else arguments
    given = arguments
    if isinstance(arguments, str):
        text = arguments.strip() or "{}"
        try:
            value, end = _scan_json(text)
            given = value if end == len(text) else arguments
        except (ValueError, RecursionError):
            given = arguments
    if isinstance(given, dict) or arguments is None:
        return ToolCall(name, given or {}, str(call_id or ""))
    return ToolCall(name, {"arguments": arguments}, str(call_id or ""), malformed=True)


def text_of(content: object) -> str:
    """Return text, or a list of blocks, as text. Unknown blocks and unknown keys stay, as JSON."""
    if content is None or isinstance(content, str):
        return content or ""
    if isinstance(content, list):
        return "\n".join(filter(None, map(text_of, content)))
    read = read_block(content)
    return as_json(content) if read is None else "\n".join(filter(None, read))


def read_block(block: object) -> tuple[str, str] | None:
    """Return the text of a block of text or media, and its unknown keys as JSON. None for any other block."""
    if block is None or isinstance(block, str):
        return block or "", ""
    block = mapping(block)
    kind = str(block.get("type", "text"))
    key = "refusal" if kind == "refusal" else "value" if "type" in block and "text" not in block else "text"
    if (kind.endswith("text") or kind == "refusal") and isinstance(block.get(key), str):
        return block[key], unread(block, BLOCK_BOOKKEEPING | {key}) if len(block) > 1 + (
            "type" in block
        ) else ""
    if medium := next((name for name in _MEDIA if name in kind.split("_")), None):
        return f"[{medium}]", unread(_without_bytes(block), ())
    return None


def _without_bytes(block: Json) -> Json:
    """Return what can be read of an image or a document, such as its address, its title or its plain text."""
    rest = {}
    for key, value in block.items():
        encoded = (key == "data" and block.get("type") != "text") or str(value)[:5] == "data:"
        if key not in BLOCK_BOOKKEEPING and not encoded:
            rest[key] = _without_bytes(value) if isinstance(value, dict) else value
    return {key: value for key, value in rest.items() if value}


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
