"""Reads the messages that a user's own loop hands to a monitor."""

from collections.abc import Mapping, Sequence
from typing import Any

from safetycase.transcript import Transcript
from safetycase.transcript.cot import Declared
from safetycase.transcript.episodes import Reading, episodes, is_message
from safetycase.transcript.shapes import exported
from safetycase.transcript.shapes.parts import ShapeError


def read_messages(messages: object, model: str | None, declared: Declared) -> Transcript:
    """Return the one transcript in a list of messages, a log's lines or a log's record. Raises `ShapeError`.

    `model` and `declared` are what the case says of the agent and of its reasoning.
    """
    if isinstance(messages, Transcript):
        return messages
    given = _plain(messages)
    if isinstance(given, list) and given and (is_message(given[0]) or exported.fits(given)):
        given = {"messages": given, "model": model}
    records = given if isinstance(given, list) else [given]
    if not all(isinstance(record, dict) for record in records):
        raise ShapeError("it is neither a list of messages nor a record that holds one")
    found = list(episodes(iter(records), Reading(declared=declared)))
    if len(found) > 1:
        raise ShapeError(f"it holds {len(found)} episodes")
    return found[0].transcript if found else Transcript()


def _plain(value: Any) -> Any:
    """Return the value with the message objects of client libraries turned into what their logs would hold."""
    if isinstance(value, str | bytes | int | float | None):
        return value
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, Sequence):
        return [_plain(item) for item in value]
    return value.model_dump(mode="json", exclude_none=True) if hasattr(value, "model_dump") else value
