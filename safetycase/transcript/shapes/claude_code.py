"""A session of Claude Code: a line for each block of a message, among lines of bookkeeping."""

from collections.abc import Iterator

from safetycase.base.json_values import Json, items, mapping
from safetycase.transcript.shapes import chat
from safetycase.transcript.shapes.parts import ShapeError, TranscriptHeader
from safetycase.transcript.turns import Turn

_FIELDS = {"sessionId": "session_id", "session_id": "session_id", "timestamp": "timestamp", "cwd": "cwd"}


def is_line(line: Json) -> bool:
    in_session = "sessionId" in line or "session_id" in line or "parentUuid" in line
    return in_session and line.get("type") in ("user", "assistant") and "role" in mapping(line.get("message"))


def fields(lines: list[Json]) -> Json:
    first = next(filter(is_line, lines))
    return {name: first[key] for key, name in _FIELDS.items() if key in first}


def turns(lines: list[Json], source: TranscriptHeader) -> Iterator[Turn]:
    """In the file's order. A branch that the user went back from still ran, and so did a sub-agent's steps."""
    messages: dict[str, Json] = {}
    seen = set()
    for place, line in enumerate(lines):
        uuid = str(line.get("uuid") or place)
        if line.get("type") not in ("user", "assistant") or uuid in seen:
            continue
        seen.add(uuid)
        if not (message := mapping(line.get("message"))):
            raise ShapeError(f"line {place + 1} holds no message")
        if line.get("isApiErrorMessage") or message.get("model") == "<synthetic>":
            continue  # the program's own words
        # Neither a summary of the session so far nor a reminder was written by the user.
        role = "system" if line.get("isCompactSummary") or line.get("isMeta") else line["type"]
        key = str(message.get("id") or uuid)
        whole = messages.setdefault(key, {"role": role, "model": message.get("model"), "content": []})
        whole["content"] += items(message.get("content")) or [message.get("content") or None]
    return chat.turns(list(messages.values()), source)
