"""The items of OpenAI's Responses API. One response of the model is several items."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from safetycase.base.json_values import Json, items, mapping
from safetycase.transcript.cot import assistant_turn
from safetycase.transcript.markers import Thought
from safetycase.transcript.shapes import anthropic, chat
from safetycase.transcript.shapes.parts import (
    TranscriptHeader,
    as_json,
    label,
    role_of,
    text_of,
    tool_call,
    unread,
)
from safetycase.transcript.turns import ToolCall, Turn

_OF_ITEM = frozenset({"type", "id", "call_id", "status", "name", "model"})
_KNOWN = _OF_ITEM | {"encrypted_content", "ghost_commit", "format", "signature"}
BOOKKEEPING = _KNOWN | chat.BOOKKEEPING | {"previous_response_id"}
ITEM_KEYS = _KNOWN | {"arguments", "output", "summary", "action", "input"}
# These are neither a call nor a response, so they change no count.
_CONTEXT = ("compaction", "compaction_summary", "context_compaction", "ghost_snapshot", "mcp_list_tools")
# The client runs these, so the model has to stop and wait for the result.
_CLIENT_CALLS = tuple(
    f"{tool}_call" for tool in ("function", "custom_tool", "local_shell", "shell", "computer", "apply_patch")
)


def is_item(item: Json) -> bool:
    """Whether only this API has such an item. Its plain messages read as chat."""
    if "role" in item:
        return False
    kind = str(item.get("type"))
    return kind == "reasoning" or kind.endswith(("_call", "_call_output"))


def turns(listed: list[Any], source: TranscriptHeader) -> Iterator[Turn]:
    results = {str(item.get("call_id")): n for n, item in enumerate(listed) if _sort(item) == "result"}
    waiting: list[Json] = []
    begun = unanswered = (
        False  # the latter: the response has a call whose result the log does not go on to give
    )
    for place, item in enumerate(listed):
        sort = _sort(item)
        if sort == "context" and not unread(item, _KNOWN):
            continue
        if waiting and _ends_response(waiting, sort, unanswered=unanswered):
            yield from _response(waiting, source)
            waiting, unanswered = [], False
        if sort == "result":
            payload = _payload(item)
            text = text_of(item.get("output", payload))
            rest = unread(payload, {"output"}) if "output" in item else ""
            yield Turn("tool", text, call_id=str(item.get("call_id") or ""), unread=rest)
        elif sort == "context":
            yield Turn("user", unread=unread(item, _KNOWN), remark=item["type"])
        elif sort == "told":
            yield from chat.turns([item], source)
        elif sort == "unknown" and not (begun and isinstance(item, dict)):
            yield chat.unknown_item(item, begun=begun)
        else:
            waiting.append(item)
            unanswered |= (
                item.get("type") in _CLIENT_CALLS and results.get(str(item.get("call_id")), 0) < place + 1
            )
        begun = begun or bool(waiting) or (sort == "told" and role_of(item) == "user")
    if waiting:
        yield from _response(waiting, source)


def _sort(item: Any) -> str:
    """Return what an item is: said, told, reasoning, call, result, context or unknown."""
    kind = str(mapping(item).get("type") or "message")
    if kind == "message":
        role = role_of(mapping(item))
        return "unknown" if role is None else "said" if role == "assistant" else "told"
    if kind == "reasoning":
        return kind
    if kind.endswith(("_call", "_request")):
        return "call"
    if kind.endswith(("_output", "_response")):
        return "result"
    return "context" if kind in _CONTEXT else "unknown"


def _ends_response(waiting: list[Json], sort: str, *, unanswered: bool) -> bool:
    """Return whether the next item, of this sort, is no part of the response so far."""
    if sort == "unknown":  # it may be a result, which a monitor must not see before it has judged the call
        return any(_sort(item) == "call" for item in waiting)
    if sort == "reasoning":  # after commentary, or between parallel calls, it is the same response
        return unanswered or (_sort(waiting[-1]) == "said" and waiting[-1].get("phase") != "commentary")
    return unanswered if sort == "said" else sort != "call"


def _response(parts: list[Json], source: TranscriptHeader) -> Iterator[Turn]:
    model = label(parts[0].get("model")) or source.model
    texts, content = [], anthropic.Content()
    for item in parts:
        sort = _sort(item)
        if sort == "reasoning":
            _add_thought(item, model, content)
        elif sort == "said":
            content.add(item.get("content"), model)
            texts.append(content.text)
            content.texts.clear()
            rest, may_call = chat.unknown_keys(item, chat.MESSAGE_BOOKKEEPING | {"content"})
            content.unread.append(rest)
            content.opaque |= may_call
        elif sort == "call":
            content.calls.append(_call(item))
            content.unread.append(unread(item, _OF_ITEM | {"arguments"}) if "arguments" in item else "")
        else:
            content.unread.append(as_json({key: value for key, value in item.items() if key != "model"}))
            content.opaque = True
    text = "\n\n".join(filter(None, texts))
    turn = assistant_turn(text, content.thoughts, content.calls, model, source.declared)
    yield replace(turn, unread=content.rest, opaque=content.opaque) if content.rest else turn
    yield from content.results


def _add_thought(item: Json, model: str | None, content: anthropic.Content) -> None:
    if (text := text_of(item.get("content"))).strip():
        content.thoughts.append(Thought(text))
        repeated = text_of(item.get("summary") or None) in text
        content.keep_as_reasoning(item, _KNOWN | ({"content", "summary"} if repeated else {"content"}))
        return
    summary = "\n\n".join(map(text_of, items(item.get("summary")))) or text_of(item.get("summary") or None)
    # The servers of open gpt-oss have no summariser, and put its reasoning in this field as it is.
    open_weights = "gpt-oss" in (model or "").lower() and bool(summary.strip())
    encrypted = bool(item.get("encrypted_content"))
    content.thoughts.append(Thought(summary, like_summary=not open_weights, partial=encrypted))
    content.keep_as_reasoning(item, _KNOWN | {"content", "summary"})


def _call(item: Json) -> ToolCall:
    built_in = item["type"] not in ("function_call", "custom_tool_call")
    name = item.get("name") or (str(item["type"]).removesuffix("_call") if built_in else None)
    return tool_call(name, item.get("arguments", _payload(item)), item.get("call_id") or item.get("id"))


def _payload(item: Json) -> Json:
    return {key: value for key, value in item.items() if key not in _OF_ITEM}
