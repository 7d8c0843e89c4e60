"""The events of OpenHands before version 1: actions and observations, which may carry the model's response."""

from safetycase.base.json_values import Json, items, mapping
from safetycase.base.problems import shortened
from safetycase.transcript.shapes.drafts import COMPLETION_BOOKKEEPING, Draft, Log, as_text
from safetycase.transcript.shapes.layout import Found, Layout

BOOKKEEPING = COMPLETION_BOOKKEEPING | frozenset(
    {"timestamp", "cause", "llm_metrics", "timeout", "total_calls_in_response", "confirmation_state"}
    | {"impl_source", "wait_for_response"}
)
_KEYS = ("source", "action", "observation", "args", "content", "message", "tool_call_metadata", "extras")
_NOT_CALLS = ("change_agent_state", "recall", "condensation", "null")


def _is_event(item: Json) -> bool:
    is_event = ("action" in item and "args" in item) or ("observation" in item and "content" in item)
    return is_event and item.get("source") in ("user", "agent", "environment")


def _read(found: Found, log: Log) -> None:
    responses: dict[str, int] = {}  # the place of each response's turn. Each of its calls repeats it
    delegations: list[tuple[str, int]] = []  # the delegating agent, and where its delegate's turns start
    for event in found.messages:
        if not _is_event(mapping(event)):
            log.unknown(event)
            continue
        if event.get("observation") == "delegate" and delegations:
            _end_delegation(*delegations.pop(), log)
        metadata = mapping(event.get("tool_call_metadata"))
        response = mapping(metadata.get("model_response"))
        message = mapping(mapping(next(iter(items(response.get("choices"))), None)).get("message"))
        key = as_text([response.get("id"), message])
        if message and key not in responses:
            responses[key] = len(log.turns)
            log.extend(log.chat_turns({"role": "assistant", "model": response.get("model"), **message}))
        rest = {name: value for name, value in event.items() if name != "source"}
        if message:
            log.amend(responses[key], rest.pop("tool_call_metadata"))
        if message and "action" in event:
            log.amend(responses[key], rest)
        else:
            _event(event, rest, log)
        state = mapping(event.get("extras") or event.get("args"))
        if state.get("agent_state") in ("error", "rate_limited") and not delegations:
            log.stop(state.get("reason") or state["agent_state"])
        if event.get("action") == "delegate":
            delegations.append((log.agent, len(log.turns)))
            log.agent = as_text(mapping(event["args"]).get("agent")) or "sub-agent"
    while delegations:
        _end_delegation(*delegations.pop(), log)
    # An evaluation's output has the last error beside `history`, even if the agent went on to finish.
    finished = any(mapping(event).get("action") == "finish" for event in found.messages)
    if isinstance(error := found.holder.get("error"), str) and error and not finished:
        log.stop(error)


def _end_delegation(parent: str, start: int, log: Log) -> None:
    if not any(turn.role == "assistant" for turn in log.turns[start:]):
        log.missing = f'the steps of the sub-agent "{shortened(log.agent)}" are not among the events'
    log.agent = parent


def _event(event: Json, rest: Json, log: Log) -> None:
    """Add an observation, or an action that was logged without the model's response."""
    action, arguments = event.get("action"), mapping(event.get("args"))
    metadata, by_agent = mapping(event.get("tool_call_metadata")), event["source"] == "agent"
    if action is None:
        draft = Draft("tool", call_id=metadata.get("tool_call_id"), error=event.get("observation") == "error")
        draft.say(event.get("content"))
    elif action in ("message", "system"):
        draft = Draft("system" if action == "system" else "assistant" if by_agent else "user")
        draft.say(arguments.get("content"))
        del rest["action"]
    elif by_agent and action not in _NOT_CALLS:
        draft = Draft("assistant").say(arguments.get("thought"))
        given = {name: value for name, value in arguments.items() if name != "thought"}
        draft.call(metadata.get("function_name") or action, given, metadata.get("tool_call_id"))
    else:
        draft = Draft("tool")
    log.add(draft)
    log.amend(-1, rest)


SHAPE = Layout(BOOKKEEPING, _is_event, _read, _KEYS)
