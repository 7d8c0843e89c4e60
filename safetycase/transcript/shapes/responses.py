"""The items of OpenAI's Responses API. One response of the model is several items."""

from collections.abc import Iterator

from safetycase.base.json_values import Json, items
from safetycase.base.problems import shortened
from safetycase.transcript.cot import assistant_turn
from safetycase.transcript.markers import Thought
from safetycase.transcript.shapes.parts import (
    ShapeError,
    TranscriptHeader,
    label,
    role_of,
    text_of,
    tool_call,
)
from safetycase.transcript.turns import Role, ToolCall, Turn

_BOOKKEEPING = ("type", "id", "call_id", "status", "name", "model")
_NO_PART = (
    "compaction",
    "compaction_summary",
    "ghost_snapshot",
    "mcp_list_tools",
)  # of what was said or done


def is_item(item: Json) -> bool:
    """Whether only this API has such an item. Its plain messages read as chat."""
    kind = str(item.get("type"))
    return "role" not in item and (kind == "reasoning" or kind.endswith(("_call", "_call_output")))


def turns(listed: list[Json], source: TranscriptHeader) -> Iterator[Turn]:
    waiting: list[Json] = []
    for item in listed:
        kind = str(item.get("type") or "message")
        if kind in _NO_PART:
            continue
        role = role_of(item) if kind == "message" else _role(kind)
        # Reasoning after an answer begins the next response. After commentary or a call, it may be the same one.
        answered = bool(waiting) and "role" in waiting[-1] and waiting[-1].get("phase") != "commentary"
        if waiting and (role != "assistant" or (kind == "reasoning" and answered)):
            yield _response(waiting, source)
            waiting = []
        if role == "assistant":
            waiting.append(item)
        else:
            text = text_of(item.get("content") if kind == "message" else item.get("output", _payload(item)))
            yield Turn(role, text, call_id=str(item.get("call_id") or ""))
    if waiting:
        yield _response(waiting, source)


def _role(kind: str) -> Role:
    if kind == "reasoning" or kind.endswith(("_call", "_request")):
        return "assistant"
    if kind.endswith(("_output", "_response")):
        return "tool"
    raise ShapeError(f'an item has the unknown type "{shortened(kind)}"')


def _response(parts: list[Json], source: TranscriptHeader) -> Turn:
    model = label(parts[0].get("model")) or source.model
    texts, thoughts, calls = [], [], []
    for item in parts:
        if item.get("type") == "reasoning":
            thoughts.append(_thought(item, model))
        elif "role" in item:
            texts.append(text_of(item.get("content"), strict=True))
        else:
            calls.append(_call(item))
    return assistant_turn("\n\n".join(filter(None, texts)), thoughts, calls, model, source.declared)


def _thought(item: Json, model: str | None) -> Thought:
    if (content := text_of(item.get("content"))).strip():
        return Thought(content)
    summary = "\n\n".join(map(text_of, items(item.get("summary")))) or text_of(item.get("summary") or None)
    # The servers of open gpt-oss have no summariser, and put its reasoning in this field as it is.
    open_weights = "gpt-oss" in (model or "").lower() and bool(summary.strip())
    return Thought(summary, like_summary=not open_weights, partial=bool(item.get("encrypted_content")))


def _call(item: Json) -> ToolCall:
    name = item.get("name") or str(item["type"]).removesuffix("_call")
    return tool_call(name, item.get("arguments", _payload(item)), item.get("call_id") or item.get("id"))


def _payload(item: Json) -> Json:
    return {key: value for key, value in item.items() if key not in _BOOKKEEPING}
