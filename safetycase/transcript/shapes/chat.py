"""OpenAI's chat messages, with the fields that other servers add for reasoning, and Anthropic's messages."""

from collections.abc import Iterator
from typing import Any

from safetycase.base.json_values import Json, items, mapping
from safetycase.transcript.cot import assistant_turn, with_counts
from safetycase.transcript.markers import Thought
from safetycase.transcript.shapes import anthropic
from safetycase.transcript.shapes.parts import (
    ShapeError,
    TranscriptHeader,
    label,
    role_of,
    text_of,
    tool_call,
    usage_of,
)
from safetycase.transcript.turns import ToolCall, Turn

_SIGNED_FORMATS = ("anthropic-claude", "google-gemini")
# Other programs keep calls under these, which would go uncounted.
_OTHER_SHAPES = ("toolCalls", "tool_call", "function_calls", "toolInvocations", "parts", "recipient")


def turns(messages: list[Json], source: TranscriptHeader) -> Iterator[Turn]:
    for message in messages:
        role, blocks = role_of(message), _blocks(message)
        results = list(anthropic.results(blocks))
        if role == "assistant":
            usage = usage_of(message.get("usage"))
            yield with_counts(response(message, source), usage.reasoning_tokens, usage.output_tokens)
        yield from results
        if role != "assistant" and ((text := anthropic.said(blocks)) or not results):
            yield Turn(role, text, call_id=str(message.get("tool_call_id") or ""))


def response(message: Json, source: TranscriptHeader) -> Turn:
    model, blocks = label(message.get("model")) or source.model, _blocks(message)
    calls = [*anthropic.calls(blocks), *map(_call, items(message.get("tool_calls")))]
    if message.get("function_call"):
        calls.append(_call({"function": message["function_call"]}))
    if other := next((key for key in _OTHER_SHAPES if message.get(key)), None):
        raise ShapeError(f'a response has "{other}"')
    text, thoughts = (
        anthropic.said(blocks, strict=True) or text_of(message.get("refusal")),
        _thoughts(message, model),
    )
    if message.get("channel") == "analysis":  # a message of gpt-oss's own format
        text, thoughts = "", [Thought(text)]
    return assistant_turn(text, thoughts, calls, model, source.declared)


def _blocks(message: Json) -> list[Any]:
    content = message.get("content")
    return content if isinstance(content, list) else [content]


def _call(call: Any) -> ToolCall:
    call = mapping(call)
    function = mapping(call.get("function") or call.get("custom")) or call
    arguments = next((function[key] for key in ("arguments", "input", "args") if key in function), None)
    return tool_call(function.get("name"), arguments, call.get("id"))


def _thoughts(message: Json, model: str | None) -> list[Thought]:
    """A gateway gives the same text in a plain field and in blocks, and only the blocks say what it is."""
    found = [
        *anthropic.thoughts([*_blocks(message), *items(message.get("thinking_blocks"))], model),
        *detailed(message.get("reasoning_details"), model),
    ]
    plain = text_of(message.get("reasoning") or message.get("reasoning_content") or message.get("thinking"))
    if "".join(plain.split()) not in "".join("".join(thought.text for thought in found).split()):
        found.insert(0, Thought(plain))
    holders = [message, *map(mapping, items(message.get("tool_calls")))]
    google = [mapping(mapping(holder.get("extra_content")).get("google")) for holder in holders]
    if any(each.get("thought_signature") for each in google):
        found.append(Thought("", partial=True))
    return found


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
