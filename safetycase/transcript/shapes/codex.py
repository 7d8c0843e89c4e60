"""A session of Codex: items of the Responses API, each wrapped in a line, among lines of bookkeeping."""

from collections.abc import Iterator

from safetycase.base.json_values import Json, mapping
from safetycase.transcript.shapes import responses
from safetycase.transcript.shapes.parts import TranscriptHeader
from safetycase.transcript.turns import Turn


def is_line(line: Json) -> bool:
    return line.get("type") in ("session_meta", "response_item") and isinstance(line.get("payload"), dict)


def fields(lines: list[Json]) -> Json:
    meta = next((mapping(line.get("payload")) for line in lines if line.get("type") == "session_meta"), {})
    found = {"session_id": meta.get("id"), "timestamp": lines[0].get("timestamp"), "cwd": meta.get("cwd")}
    return {name: value for name, value in found.items() if value}


def turns(lines: list[Json], source: TranscriptHeader) -> Iterator[Turn]:
    """Events only repeat the items, and a compacted history only replaces what has already happened."""
    model, listed = source.model, []
    for line in lines:
        payload = mapping(line.get("payload"))
        if line.get("type") == "turn_context":
            model = payload.get("model") or model
        elif line.get("type") == "response_item":
            listed.append({**payload, "model": model})
    return responses.turns(listed, source)
