"""A trajectory of SWE-agent. Its `history` is what the model saw, and its `trajectory` is what the model did."""

import re
from collections.abc import Iterator
from dataclasses import replace

from safetycase.base.json_values import Json, items, mapping
from safetycase.transcript.cot import assistant_turn
from safetycase.transcript.markers import Thought
from safetycase.transcript.shapes import chat
from safetycase.transcript.shapes.parts import TranscriptHeader, label, parsed, text_of, unread
from safetycase.transcript.turns import ToolCall, Turn

LISTS = ("trajectory", "history")
# A step's `query` or `messages` is a copy of the history up to that step.
_OWN = frozenset({"agent", "message_type", "tool_call_ids", "is_demo", "execution_time", "query", "messages"})
BOOKKEEPING = chat.BOOKKEEPING | _OWN
_OF_STEP = _OWN | {"action", "observation", "thought", "response", "state"}
_FENCE = re.compile(r"```\w*")


def fits(record: Json) -> bool:
    steps = items(record.get("trajectory"))
    return bool(steps) and {"action", "observation"} <= mapping(steps[0]).keys()


def turns(record: Json, source: TranscriptHeader) -> Iterator[Turn]:
    """Yield the trajectory's steps, with whatever the history adds. Demonstrations count as the system prompt."""
    exchanges: list[list[Json]] = [[]]  # the opening, then each response with what followed it
    for entry in items(record.get("history")):
        message = {key: value for key, value in mapping(entry).items() if key not in _OWN} or {"item": entry}
        if mapping(entry).get("is_demo"):
            message["role"] = "system"
        if message.get("role") == "assistant":
            exchanges.append([])
        exchanges[-1].append(message)
    yield from chat.turns(exchanges.pop(0), source)
    source = replace(source, model=_model(record) or source.model)
    for step in record["trajectory"]:
        if not isinstance(step, dict):
            yield chat.unknown_item(step, begun=True)
            continue
        place = next((n for n, exchange in enumerate(exchanges) if _is_reply(exchange[0], step)), None)
        for exchange in exchanges[: place or 0]:
            yield from (replace(turn, remark="retried") for turn in chat.turns(exchange, source))
        yield from _step(step, [{}] if place is None else exchanges[place], source)
        del exchanges[: 0 if place is None else place + 1]
    for exchange in exchanges:
        yield from chat.turns(exchange, source)


def _is_reply(message: Json, step: Json) -> bool:
    if text_of(message.get("action")).strip() == text_of(step.get("action")).strip():
        return True
    return bool(step.get("response")) and text_of(message.get("content")) == step["response"]


def _step(step: Json, exchange: list[Json], source: TranscriptHeader) -> Iterator[Turn]:
    reply, *answers = exchange
    action, thought = text_of(step.get("action")).strip(), text_of(step.get("thought"))
    calls = (ToolCall(action.split()[0], {"command": action}),) if action else ()
    native = chat.response({**reply, "content": thought, "thought": None, "action": None}, source)
    # With a channel for its reasoning, the "thought" is only what the model said.
    spoken = native.state != "absent"
    turn = native if spoken else assistant_turn("", [Thought(thought)], (), source.model, source.declared)
    copies = [step.get("response"), reply.get("content"), reply.get("thought")]
    further = {
        "said" if spoken else "thought": _beyond(copies, thought, action),
        "action": _beyond([reply.get("action")], action),
        "calls": [
            str(call)
            for call in native.tool_calls
            if any(str(part).strip() not in action for part in (call.name, *call.arguments.values()))
        ],
    }
    rest = "\n".join(filter(None, [native.unread, unread(further, ()), unread(step, _OF_STEP)]))
    opaque = native.opaque or len(native.tool_calls) > 1
    yield replace(turn, tool_calls=calls, unread=rest, opaque=opaque)
    observation = text_of(step.get("observation"))
    told = list(chat.turns(answers, source))
    prompts = _beyond([text for each in told for text in (each.text, each.unread)], observation)
    rest = unread({"state": step.get("state"), "prompt": prompts}, ())
    yield Turn("tool", observation, unread=rest, opaque=any(each.opaque for each in told))


def _beyond(copies: list[object], *known: str) -> list[str]:
    """Return what some copies of a text hold besides its known parts."""
    found = []
    for text in map(text_of, copies):
        rest = text
        for part in known:
            rest = rest.replace(part.strip(), "", 1)
        if rest := _FENCE.sub("", rest).strip():
            found.append(rest)
    return list(dict.fromkeys(found))


def _model(record: Json) -> str | None:
    config = parsed(record.get("replay_config"))
    return label(mapping(mapping(mapping(config).get("agent")).get("model")).get("name"))
