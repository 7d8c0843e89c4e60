"""Finds the model's last reply, where a log keeps it beside the request that it answers."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from safetycase.base.json_values import Json, mapping
from safetycase.base.problems import shortened
from safetycase.transcript.shapes.parts import parsed

# The keys in which APIs and loggers wrap a reply. A message under any other key may be a grader's.
_OUTER = frozenset({"response", "output", "completion", "result", "choices", "message"})
_ENVELOPES = _OUTER | {"body", "outputBodyJson"}
_DEPTH = 10


class Reply(NamedTuple):
    path: tuple[str, ...]
    message: Json

    @property
    def is_whole(self) -> bool:
        """Whether it is a complete message in a known wrapper, and not a piece of a stream."""
        return _ENVELOPES.issuperset(self.path) and not self.message.keys().isdisjoint(
            ("content", "tool_calls")
        )


def replies_in(fields: Json, *, answered: bool) -> list[Reply]:
    """Return the model's messages among a record's fields.

    If the episode is `answered`, so that it ends on a reply already, only the usual keys are searched.
    """
    searched = {key: value for key, value in fields.items() if key in _OUTER or not answered}
    own = {"choices": _about(fields)}  # the record is then the response itself
    return [reply for key, value in searched.items() for reply in _within(value, (key,), own.get(key, {}))]


def request_failed(fields: Json) -> bool:
    """Return whether a record holds a server's error where its reply would be."""
    outer = [mapping(parsed(value)) for key, value in fields.items() if key in _OUTER]
    return any(each.get("error") or mapping(each.get("body")).get("error") for each in outer)


def not_read(replies: list[Reply]) -> str:
    """Return the reason why an episode with these replies left over is unknown, or "" if there are none."""
    if not replies:
        return ""
    return f'a reply under "{shortened(replies[0].path[0])}" is cut short, a stream, one of several, or in an unknown form'


def _about(response: Json) -> Json:
    return {key: response[key] for key in ("model", "usage") if key in response}


def _within(value: Any, path: tuple[str, ...], about: Json) -> Iterator[Reply]:
    if len(path) > _DEPTH:
        return
    if isinstance(value, str) and '"role"' in value:
        value = parsed(value)
        if isinstance(value, str) and path[0] in _OUTER and value.lstrip().startswith(("{", "[")):
            yield Reply(path, {"role": "assistant"})  # the logger cut the JSON short
    if isinstance(value, dict):
        about = about | _about(value)
        if value.get("role") in ("assistant", "model"):
            yield Reply(path, about | value)
        else:
            for key, item in value.items():
                yield from _within(item, (*path, key), about)
    elif isinstance(value, list):  # a list of messages is another conversation, which `messages:` can name
        for item in value:
            if isinstance(item, dict) and "role" not in item:
                yield from _within(item, path, about)
