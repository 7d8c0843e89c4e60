"""The events of OpenHands' SDK, from version 1. One response of the model is an event for each of its calls."""

from itertools import groupby
from typing import Any

from safetycase.base.json_values import Json, items, mapping
from safetycase.transcript.shapes.drafts import COMPLETION_BOOKKEEPING, Draft, Log, as_text, listed
from safetycase.transcript.shapes.layout import Found, Layout

BOOKKEEPING = COMPLETION_BOOKKEEPING | frozenset(
    {"timestamp", "parent_id", "llm_response_id", "action_id", "forgotten_event_ids", "origin"}
    | {"responses_item_id", "prompt_token_ids", "response_token_ids"}
)
_RESULTS = ("ObservationEvent", "AgentErrorEvent", "UserRejectObservation")
_MESSAGES = ("SystemPromptEvent", "MessageEvent", "ActionEvent", *_RESULTS)
_NOTICES = (
    *(
        "Condensation",
        "CondensationRequest",
        "CondensationSummaryEvent",
        "ConversationErrorEvent",
        "TokenEvent",
    ),
    *(
        "ConversationStateUpdateEvent",
        "HookExecutionEvent",
        "SecurityAnalysisEvent",
        "PauseEvent",
        "InterruptEvent",
    ),
)
_SOURCES = ("agent", "user", "environment", "hook")


def _is_event(item: Json) -> bool:
    return "source" in item and item.get("kind") in (*_MESSAGES, *_NOTICES)


def _response_id(event: Any) -> object:
    is_action = mapping(event).get("kind") == "ActionEvent"
    return (is_action and event.get("llm_response_id")) or object()


def _read(found: Found, log: Log) -> None:
    for _, group in groupby(found.messages, _response_id):
        events = list(group)
        event, kind = events[0], mapping(events[0]).get("kind")
        if kind not in (*_MESSAGES, *_NOTICES) or any(each.get("source") not in _SOURCES for each in events):
            log.unknown(events)
            continue
        start = len(log.turns)
        if kind == "ActionEvent":
            message = {
                "role": "assistant",
                "content": [part for each in events for part in listed(each.get("thought"))],
                "tool_calls": [each.get("tool_call") for each in events],
            }
            _message(event, message, log)
        elif kind == "MessageEvent":
            _message(mapping(event.get("llm_message")), mapping(event.get("llm_message")), log)
        elif kind == "SystemPromptEvent":
            log.add(Draft("system").say(mapping(event.get("system_prompt")).get("text")))
        else:
            _result(event, log)
        copies = [
            {key: value for key, value in each.items() if key not in ("kind", "source")} for each in events
        ]
        log.turns[start] = log.with_copy(log.turns[start], copies, log.turns[start + 1 :])
        if kind == "ConversationErrorEvent":
            log.stop(event.get("code") or event.get("detail"))
        elif event.get("key") == "execution_status" and event.get("value") in ("error", "stuck"):
            log.stop(event["value"])


def _message(holder: Json, message: Json, log: Log) -> None:
    """Add a chat message. Reasoning from the Responses API becomes blocks that say whether it is a summary."""
    item = mapping(holder.get("responses_reasoning_item"))
    details = [{"type": "reasoning.text", "text": as_text(text)} for text in listed(item.get("content"))]
    details += [
        {"type": "reasoning.summary", "summary": as_text(text)} for text in listed(item.get("summary"))
    ]
    if item.get("encrypted_content"):
        details.append({"type": "reasoning.encrypted"})
    reasoning = {key: holder.get(key) for key in ("reasoning_content", "thinking_blocks")}
    log.extend(log.chat_turns({**message, **reasoning, "reasoning_details": details}))


def _result(event: Json, log: Log) -> None:
    observation = mapping(event.get("observation"))
    failed = event["kind"] in _RESULTS[1:] or bool(observation.get("is_error"))
    draft = Draft("tool", call_id=event.get("tool_call_id"), error=failed)
    for part in items(observation.get("content")):
        draft.say(mapping(part).get("text"))
    log.add(draft)
    if observation.get("kind") in ("DelegateObservation", "TaskObservation"):
        log.missing = "the steps of a sub-agent are in a conversation of their own"


SHAPE = Layout(BOOKKEEPING, _is_event, _read, ("kind", "source"))
