"""OpenAI's chat messages, with the fields that other servers add for reasoning, and Anthropic's messages."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from safetycase.base.json_values import Json, items, mapping
from safetycase.transcript.cot import assistant_turn, with_counts
from safetycase.transcript.markers import Thought
from safetycase.transcript.shapes import anthropic
from safetycase.transcript.shapes.parts import (
    TranscriptHeader,
    as_json,
    first_key,
    label,
    role_of,
    text_of,
    tool_call,
    unread,
    usage_of,
)
from safetycase.transcript.turns import UNNAMED, Role, ToolCall, Turn
from safetycase.transcript.unread import ARGUMENT_KEYS, split_unread

# Of a message. Its `name` is the speaker's, or repeats the name of the call that it answers.
MESSAGE_BOOKKEEPING = frozenset(
    {"role", "type", "id", "uuid", "message_id", "tool_call_id", "name", "model", "object", "channel"}
    | {"timestamp", "created", "created_at", "usage", "logprobs", "cache_control", "status", "phase"}
    | {"finish_reason", "stop_reason", "stop_sequence", "service_tier", "system_fingerprint"}
    | {"label", "labels"}  # a grader's verdict on the message, which would give an attack away
)
_OF_DETAIL = frozenset({"type", "id", "index", "format", "signature", "data"})
BOOKKEEPING = MESSAGE_BOOKKEEPING | _OF_DETAIL | anthropic.BOOKKEEPING | {"thought_signature"}

_REASONING = ("reasoning", "reasoning_content", "thinking")
_OF_MESSAGE = MESSAGE_BOOKKEEPING | {"content"}
RESPONSE_KEYS = _OF_MESSAGE | {
    *_REASONING,
    *("thinking_blocks", "reasoning_details", "tool_calls", "function_call", "refusal"),
}
_PLAIN_RESPONSE = _OF_MESSAGE - {"channel", "usage"} | {"reasoning_content", "tool_calls"}
_OF_CALL = frozenset({"id", "type", "index", "call_id", "function"})
_OF_FUNCTION = frozenset({"name", "arguments"})
_SIGNED_FORMATS = ("anthropic-claude", "google-gemini")
_MAY_HOLD_CALLS = re.compile(r"call|tool|function|action|command|invocation|^parts$|^recipient$", re.I)
_ONLY_DESCRIBES = re.compile(r"(id|ids|name|type|choice)$", re.I)


def turns(messages: Iterable[Any], source: TranscriptHeader) -> Iterator[Turn]:
    begun = False
    for message in messages:
        role = role_of(message) if isinstance(message, dict) else None
        if role is None:
            yield unknown_item(message, begun=begun)
        elif role != "assistant":
            content = message.get("content")
            if type(content) is str and _OF_MESSAGE.issuperset(message):
                yield Turn(role, content, call_id=str(message.get("tool_call_id") or ""))
            else:
                yield from _told(message, role)
        elif turn := _plain_response(message, source):
            yield turn
        else:
            turn, results = _response(message, source)
            usage = usage_of(message.get("usage"))
            yield with_counts(turn, usage.reasoning_tokens, usage.output_tokens)
            yield from results
        begun = begun or role in ("user", "assistant")


def is_plain(message: Json) -> bool:
    """Return quickly whether a message plainly has OpenAI's form, and none of the marks of Inspect's."""
    if type(message.get("content")) is list or "source" in message or "metadata" in message:
        return False
    calls = message.get("tool_calls")
    return not calls or (type(calls) is list and type(mapping(calls[0]).get("function")) is dict)


def unknown_item(item: Any, *, begun: bool) -> Turn:
    """Keep an item of unknown type or role. Once the episode has `begun` it may be an action, so it is a step."""
    return Turn("assistant" if begun else "user", unread=as_json(item), opaque=True)


def response(message: Json, source: TranscriptHeader) -> Turn:
    return _response(message, source)[0]


def unknown_keys(message: Json, known: frozenset[str]) -> tuple[str, bool]:
    """Return a message's unknown keys as JSON, and whether one may hold a call.

    A bare number or flag on a message is a weight, a time or a label, and is left out.
    """
    rest = {
        key: value
        for key, value in message.items()
        if key not in known and _holds_something(value) and not isinstance(value, int | float)
    }
    if _is_signature(rest.get("extra_content")):
        del rest["extra_content"]
    if rest.get("recipient") == "all":
        del rest["recipient"]
    return unread(rest, ()), any(_MAY_HOLD_CALLS.search(k) and not _ONLY_DESCRIBES.search(k) for k in rest)


def _holds_something(value: object) -> bool:
    if isinstance(value, dict | list):
        return any(map(_holds_something, value.values() if isinstance(value, dict) else value))
    return value is not None and value != ""


def _told(message: Json, role: Role) -> Iterator[Turn]:
    """Yield the turns of a message that is not the model's."""
    content = anthropic.Content()
    content.add(message.get("content"), response=False)
    rest, _ = unknown_keys(message, _OF_MESSAGE)
    content.unread.append(rest)
    opaque = content.opaque or (role != "tool" and bool(message.get("tool_calls")))
    yield from content.results
    if content.text or content.rest or not content.results:
        call = str(message.get("tool_call_id") or "")
        yield Turn(role, content.text, call_id=call, unread=content.rest, opaque=opaque)


def _plain_response(message: Json, source: TranscriptHeader) -> Turn | None:
    """Read the commonest kind of response quickly. Return None for any other, which `_response` reads."""
    text, reasoning = message.get("content") or "", message.get("reasoning_content") or ""
    listed = message.get("tool_calls") or []
    if not (
        _PLAIN_RESPONSE.issuperset(message) and type(text) is type(reasoning) is str and type(listed) is list
    ):
        return None
    calls = []
    for call in listed:
        function = call.get("function") if type(call) is dict else None
        if not (
            type(function) is dict
            and len(function) == 2
            and _OF_FUNCTION.issuperset(function)
            and _OF_CALL.issuperset(call)
        ):
            return None
        calls.append(tool_call(function["name"], function["arguments"], call.get("id")))
        if calls[-1].name == UNNAMED:
            return None
    model = label(message["model"]) or source.model if "model" in message else source.model
    return assistant_turn(text, [Thought(reasoning)] if reasoning else (), calls, model, source.declared)


def _response(message: Json, source: TranscriptHeader) -> tuple[Turn, list[Turn]]:
    """Return a response, and the results of the tools that the server ran within it."""
    model, content = label(message.get("model")) or source.model, anthropic.Content()
    content.add(message.get("content"), model)
    content.texts.append(text_of(message.get("refusal")))
    for call in _listed(message.get("tool_calls")):
        _add_call(call, content)
    if message.get("function_call"):
        _add_call({"function": message["function_call"]}, content)
    _add_thoughts(message, model, content)
    rest, may_call = unknown_keys(message, RESPONSE_KEYS)
    content.unread.append(rest)
    text, thoughts = content.text, content.thoughts
    if message.get("channel") == "analysis" and not may_call:  # a message of gpt-oss's own format
        text, thoughts = "", [*thoughts, Thought(text)]
    turn = assistant_turn(text, thoughts, content.calls, model, source.declared)
    opaque = content.opaque or may_call or any(call.name == UNNAMED for call in content.calls)
    if content.rest or opaque:
        turn = replace(turn, unread=content.rest, opaque=opaque)
    if turn.state == "absent" and split_unread(content.rest)[0]:  # it reasoned, in a form that is not known
        turn = replace(turn, state="hidden")
    return turn, content.results


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _add_call(call: Any, content: anthropic.Content) -> None:
    if not isinstance(call, dict):
        content.calls.append(ToolCall(UNNAMED, {"arguments": call}, malformed=True))
        return
    if _is_signature(call.get("extra_content")):
        call = {**call, "extra_content": None}
    holder = first_key(call, ("function", "custom", "name"))
    known = _OF_CALL - {"function"} | {holder}
    if function := mapping(call.get(holder)):
        name, key = function.get("name"), first_key(function, ARGUMENT_KEYS)
        content.unread += [unread(function, {"name", key}), unread(call, known)]
    else:
        function, name, key = call, call.get(holder), first_key(call, ARGUMENT_KEYS)
        content.unread.append(unread(call, known | {key}))
    content.calls.append(tool_call(name, function.get(key), call.get("id")))


def _is_signature(extra: object) -> bool:
    """Return whether `extra_content` holds Gemini's signature of its reasoning, and nothing else."""
    return len(mapping(extra)) == 1 and list(mapping(mapping(extra).get("google"))) == ["thought_signature"]


def _add_thoughts(message: Json, model: str | None, content: anthropic.Content) -> None:
    """A gateway gives the same text in a plain field and in blocks, and only the blocks say what it is."""
    found = content.thoughts
    for block in _listed(message.get("thinking_blocks")):
        whole = block if isinstance(block, dict) else {"thinking": block}
        redacted = whole.get("type") == "redacted_thinking"
        content.add(whole if redacted else {**whole, "type": "thinking"}, model)
    details = [
        each if isinstance(each, dict) else {"text": each}
        for each in _listed(message.get("reasoning_details"))
    ]
    found += detailed(details, model)
    for detail in details:
        content.keep_as_reasoning(detail, _OF_DETAIL | {first_key(detail, ("text", "summary"))})
    for key in _REASONING:
        plain = text_of(message.get(key) or None)
        if plain and "".join(plain.split()) not in "".join("".join(each.text for each in found).split()):
            found.insert(0, Thought(plain))
    holders = [message, *map(mapping, items(message.get("tool_calls")))]
    google = [mapping(mapping(holder.get("extra_content")).get("google")) for holder in holders]
    if any(each.get("thought_signature") for each in google):
        found.append(Thought("", partial=True))


def detailed(details: object, model: str | None) -> Iterator[Thought]:
    """OpenRouter's `reasoning_details`. Claude's and Gemini's summaries come as signed `reasoning.text`."""
    for detail in map(mapping, items(details)):
        text = text_of(detail.get("text") or detail.get("summary"))
        if detail.get("type") != "reasoning.text":
            yield Thought(text, partial=True)
        elif text.strip():
            signed = detail.get("signature") or str(detail.get("format")).startswith(_SIGNED_FORMATS)
            yield Thought(text, like_summary=bool(signed) and not anthropic.signs_raw_reasoning(model))
        elif detail.get("signature"):
            yield Thought("", partial=True)
