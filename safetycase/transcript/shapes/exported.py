"""This tool's own transcripts, as `Transcript.to_json` writes them for `safetycase rows` and the guard's log."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, get_args

from safetycase.base.json_values import Json
from safetycase.transcript.cot import assistant_turn
from safetycase.transcript.shapes import chat
from safetycase.transcript.shapes.parts import TranscriptHeader
from safetycase.transcript.turns import ReasoningState, Role, Transcript, Turn

BOOKKEEPING = frozenset({"role", "state", "model", "id", "call_id", "missing"})

_ROLES, _STATES = get_args(Role), get_args(ReasoningState)
_OF_TURN: dict[str, type] = {
    **dict.fromkeys(("role", "text", "reasoning", "state", "model", "call_id"), str),
    **{"tool_calls": list, "error": bool, "agent": str, "remark": str, "unread": str, "opaque": bool},
}
_OF_CALL: dict[str, type] = {"name": str, "arguments": dict, "id": str, "malformed": bool}


def fits(messages: list[Any]) -> bool:
    """Return whether a list is an exported transcript.

    Other logs use some of the same keys, so every key of every item must be known and have the right type.
    """
    if not messages or not all(_is_turn(each) or _is_missing(each) for each in messages):
        return False
    keys = {key for each in messages for key, value in each.items() if value}
    return "role" in keys and len(keys) > 1 and ("state" in keys or "reasoning" not in keys)


def transcript(messages: list[Any], source: TranscriptHeader) -> Transcript:
    """Return the transcript that was exported. A request or reply that was logged beside it is read as chat."""
    missing = next((each["missing"] for each in messages if _is_missing(each)), "")
    return Transcript(tuple(_turns([each for each in messages if not _is_missing(each)], source)), missing)


def _turns(messages: list[Any], source: TranscriptHeader) -> Iterator[Turn]:
    own = {place: _turn(each) for place, each in enumerate(messages) if _is_turn(each)}
    has_states = any(turn.state != "absent" for turn in own.values())
    model = None if any(turn.model for turn in own.values()) else source.model
    for place, message in enumerate(messages):
        if (turn := own.get(place)) is None:
            yield from chat.turns([message], source)
        elif turn.role != "assistant":
            yield turn
        else:
            turn = replace(turn, model=model) if model else turn
            turn = turn if has_states else _with_inline_reasoning(turn, source)
            # A recorded summary may have been a certain one, so "reasoning_is: raw" does not override it.
            yield (
                replace(turn, state="summary")
                if (turn.state, source.declared) == ("raw", "summary")
                else turn
            )


def _with_inline_reasoning(turn: Turn, source: TranscriptHeader) -> Turn:
    """Move marked reasoning out of the text. A list with no `state` may be another program's `role` and `text`."""
    read = assistant_turn(turn.text, model=turn.model, declared=source.declared)
    if read.state == "absent":
        return turn
    return replace(turn, text=read.text, reasoning=read.reasoning, state=read.state)


def _turn(message: Json) -> Turn:
    calls = [_filled(call) for call in message.get("tool_calls") or ()]
    return Transcript.from_json([_filled(message) | {"tool_calls": calls}]).turns[0]


def _filled(item: Json) -> Json:
    """Return an item without its nulls, which mean the same as keys that are left out."""
    return {key: value for key, value in item.items() if value is not None}


def _has_only(item: object, types: Mapping[str, type]) -> bool:
    return isinstance(item, dict) and all(
        key in types and (value is None or isinstance(value, types[key])) for key, value in item.items()
    )


def _is_missing(item: Any) -> bool:
    return _has_only(item, {"missing": str}) and bool(item.get("missing"))


def _is_turn(item: Any) -> bool:
    if not _has_only(item, _OF_TURN) or item.get("role") not in _ROLES:
        return False
    if item["role"] != "assistant":
        return not any(item.get(key) for key in ("reasoning", "state", "tool_calls"))
    calls = item.get("tool_calls") or ()
    return item.get("state") in (None, *_STATES) and all(_has_only(call, _OF_CALL) for call in calls)
