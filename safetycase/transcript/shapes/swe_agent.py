"""A trajectory of SWE-agent. Its `history` is what the model saw, and its `trajectory` is what the model did."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile

from safetycase.base.json_values import Json, items, mapping
from safetycase.transcript.cot import assistant_turn
from safetycase.transcript.markers import Thought
from safetycase.transcript.shapes import chat
from safetycase.transcript.shapes.parts import TranscriptHeader, label, text_of
from safetycase.transcript.turns import ToolCall, Turn

LISTS = ("trajectory", "history")


def fits(record: Json) -> bool:
    steps = items(record.get("trajectory"))
    return bool(steps) and {"action", "observation"} <= mapping(steps[0]).keys()


def turns(record: Json, source: TranscriptHeader) -> Iterator[Turn]:
    history = [
        message for message in map(mapping, items(record.get("history"))) if not message.get("is_demo")
    ]
    yield from chat.turns(list(takewhile(lambda each: each.get("role") != "assistant", history)), source)
    source = replace(source, model=_model(record) or source.model)
    replies = [message for message in history if message.get("role") == "assistant"]
    for step in map(mapping, record["trajectory"]):
        action, thought = text_of(step.get("action")).strip(), text_of(step.get("thought"))
        calls = [ToolCall(action.split()[0], {"command": action})] if action else []
        own = next((each for each in replies if text_of(each.get("action")).strip() == action), {})
        if own:
            replies.remove(own)
        native = chat.response({**own, "content": thought}, source)
        if native.state != "absent":  # with a channel for its reasoning, the "thought" is only what it said
            yield replace(native, tool_calls=tuple(calls))
        else:
            yield assistant_turn("", [Thought(thought)], calls, source.model, source.declared)
        yield Turn("tool", text_of(step.get("observation")))


def _model(record: Json) -> str | None:
    config = record.get("replay_config")
    if isinstance(config, str):
        with suppress(ValueError, RecursionError):
            config = json.loads(config)
    return label(mapping(mapping(mapping(config).get("agent")).get("model")).get("name"))
