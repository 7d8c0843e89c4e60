"""Reads the messages in a GenAI span: `gen_ai.input.messages`, or the older `gen_ai.prompt.0.content`."""

import re
from typing import Any

from safetycase.base.json_values import Json, mapping
from safetycase.transcript.shapes.drafts import Draft, Log, as_text, listed
from safetycase.transcript.shapes.parts import parsed
from safetycase.transcript.turns import Role, Turn

BOOKKEEPING = frozenset({"id", "tool_call_id", "finish_reason", "mime_type", "file_id"})
_ROLES: dict[str, Role] = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("assistant", "model"), "assistant"),
    "user": "user",
    "tool": "tool",
}


def take_messages(attributes: Json, name: str, older_name: str) -> list[Any]:
    """Remove a span's input or output from its attributes, and return it as messages."""
    pattern = re.compile(rf"{re.escape(older_name)}\.(\d{{1,6}})\.(?:tool_calls\.(\d{{1,6}})\.)?(.+)")
    if messages := listed(parsed(attributes.pop(name, None))):
        return messages
    numbered: dict[int, Json] = {}
    calls: dict[tuple[int, int], Json] = {}
    for match in filter(None, map(pattern.fullmatch, list(attributes))):
        holder = numbered.setdefault(int(match[1]), {})
        if match[2]:
            holder = calls.setdefault((int(match[1]), int(match[2])), {})
        holder[match[3].removeprefix("function.")] = attributes.pop(match[0])
    for (number, _), call in sorted(calls.items()):
        numbered[number]["tool_calls"] = [*listed(numbered[number].get("tool_calls")), call]
    return [numbered[number] for number in sorted(numbered)] or listed(
        parsed(attributes.pop(older_name, None))
    )


def message_turns(message: Any, default: Role, log: Log, tokens: object = None) -> list[Turn]:
    if not isinstance(message, dict):
        return log.turns_of(Draft(default).say(message))
    if "parts" not in message:
        return log.chat_turns({"role": default, **message})
    if (role := _ROLES.get(as_text(message.get("role") or default))) is None:
        return log.turns_of(Draft("assistant").unknown(message))
    draft = Draft(role, reasoning_tokens=tokens).keep(message, "role", "parts")
    return log.turns_of(read_parts(draft, message["parts"]))


def read_parts(draft: Draft, parts: object) -> Draft:
    for part in listed(parts):
        kind = mapping(part).get("type")
        if isinstance(part, str):
            draft.say(part)
        elif kind in ("text", "compaction"):
            key = "content" if "content" in part else "text"
            draft.say(part.get(key)).keep(part, "type", key)
        elif kind in ("reasoning", "thinking"):
            draft.think(part.get("content"))
            draft.keep(part, "type", "content")
        elif kind in ("tool_call", "server_tool_call"):
            key = "arguments" if kind == "tool_call" else kind
            draft.call(part.get("name"), part.get(key), part.get("id"))
            draft.keep(part, "type", "name", key)
        elif kind in ("tool_call_response", "server_tool_call_response"):
            key = next((key for key in ("response", "result", kind) if key in part), "")
            draft.result(part.get("id"), part.get("name")).say(part.get(key)).keep(part, "type", "name", key)
        elif kind in ("blob", "file", "uri"):
            modality = part.get("modality")
            is_media = kind == "blob" and modality in ("image", "audio", "video")
            draft.say(f"[{as_text(modality) or 'file'}]").keep(
                part, "type", "modality", "content" if is_media else ""
            )
        else:
            draft.unknown(part)
    return draft
