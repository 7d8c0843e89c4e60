"""A trajectory of mini-swe-agent 2: chat messages or whole Responses, each with `extra`, and then an `exit`."""

from dataclasses import replace

from safetycase.base.json_values import Json, items, mapping
from safetycase.transcript.shapes import responses
from safetycase.transcript.shapes.drafts import COMPLETION_BOOKKEEPING, Draft, Log, as_text, listed
from safetycase.transcript.shapes.layout import Found, Layout
from safetycase.transcript.shapes.parts import ShapeError, label, parsed, tool_call
from safetycase.transcript.turns import Turn

BOOKKEEPING = COMPLETION_BOOKKEEPING | {"timestamp", "cost", "status"}
_FINISHED = (None, "", "Submitted")


def _is_message(item: Json) -> bool:
    extra = mapping(item.get("extra"))
    is_message = "role" in item or item.get("object") == "response"
    return is_message and (item.get("role") == "exit" or "actions" in extra or "interrupt_type" in extra)


def _read(found: Found, log: Log) -> None:
    info = mapping(parsed(found.holder.get("info")))
    config = mapping(mapping(info.get("config")).get("model"))
    log.header = replace(log.header, model=label(config.get("model_name")) or log.header.model)
    for message in found.messages:
        if not isinstance(message, dict):
            log.unknown(message)
            continue
        extra = mapping(message.get("extra"))
        response = mapping(extra.get("response"))
        if message.get("role") == "exit":
            turns = log.turns_of(Draft("tool").say(message.get("content")))
        else:
            turns = _turns({"model": response.get("model"), **message, "extra": None}, log)
        if turns[0].role == "assistant" and not turns[0].tool_calls:  # the commands were written in the text
            calls = [tool_call("bash", action) for action in listed(extra.get("actions"))]
            turns[0] = replace(turns[0], tool_calls=tuple(calls))
        rejected = []
        if turns[0].role != "assistant" and response:  # a reply of the wrong format, which the history omits
            reply = mapping(mapping(next(iter(items(response.get("choices"))), None)).get("message"))
            rejected = _turns({"model": response.get("model"), **(reply or response)}, log)
            log.extend(replace(turn, remark="retried") for turn in rejected)
        copy = message if message.get("role") == "exit" else {"extra": message.get("extra")}
        log.extend([log.with_copy(turns[0], copy, [*turns[1:], *rejected]), *turns[1:]])
        if message.get("role") == "exit" and extra.get("exit_status") not in _FINISHED:
            log.stop(extra["exit_status"])
    if (status := info.get("exit_status")) not in _FINISHED:
        log.stop(status)


def _turns(message: Json, log: Log) -> list[Turn]:
    is_response = message.get("object") == "response"
    if not is_response and not responses.is_item(message):
        return log.chat_turns(message)
    given = [mapping(item) for item in items(message.get("output"))] if is_response else [message]
    header = replace(log.header, model=label(as_text(message.get("model"))) or log.header.model)
    try:
        turns = list(responses.turns(given, header)) or [Turn("assistant")]
    except ShapeError:
        return log.turns_of(Draft("assistant").unknown(message))
    return [log.with_copy(turns[0], message, turns[1:]), *turns[1:]]


SHAPE = Layout(BOOKKEEPING, _is_message, _read, ("role", "content", "extra"))
