"""ShareGPT's conversations, with the tool calls of LLaMA-Factory and of Hermes."""

import re
from dataclasses import replace

from safetycase.base.json_values import Json, mapping
from safetycase.transcript.markers import split_cot
from safetycase.transcript.shapes.drafts import Draft, Log, as_text, listed
from safetycase.transcript.shapes.layout import Found, Layout
from safetycase.transcript.shapes.parts import parsed
from safetycase.transcript.turns import Role

BOOKKEEPING = frozenset({"weight", "loss"})
_ROLES: dict[str, Role] = {
    "system": "system",
    **dict.fromkeys(("human", "user"), "user"),
    **dict.fromkeys(("gpt", "chatgpt", "assistant", "model", "bard", "bing", "function_call"), "assistant"),
    **dict.fromkeys(("observation", "tool", "function", "function_response"), "tool"),
}
_TAGGED_CALL = re.compile(r"<tool_call>((?:(?!<tool_call>).)*?)</tool_call>", re.DOTALL)
_REASONING = ("reasoning", "reasoning_content")


def _is_message(item: Json) -> bool:
    return "value" in item and as_text(item.get("from")).lower() in _ROLES


def _read(found: Found, log: Log) -> None:
    if system := found.holder.pop("system", None):
        log.add(Draft("system").say(system))
    for message in found.messages:
        speaker = as_text(mapping(message).get("from")).lower()
        if speaker not in _ROLES:
            log.unknown(message)
        elif _ROLES[speaker] == "assistant":
            log.add(_response(message, is_call=speaker == "function_call"))
        else:
            log.add(Draft(_ROLES[speaker]).say(message.get("value")).keep(message, "from", "value"))


def _response(message: Json, *, is_call: bool) -> Draft:
    thoughts, text = split_cot(as_text(message.get("value")))
    draft = Draft("assistant", thoughts=list(thoughts)).keep(message, "from", "value", *_REASONING)
    for key in _REASONING:
        draft.think(message.get(key))
    calls, text = _TAGGED_CALL.findall(text), _TAGGED_CALL.sub("", text).strip()
    if is_call and not calls:
        calls, text = [text], ""
    for call in (each for written in calls for each in listed(parsed(written.strip()))):
        draft.call(mapping(call).get("name"), mapping(call).get("arguments"))
        draft.keep(call, "name", "arguments")
    uncounted = "<tool_call>" in text or "<functioncall>" in text or bool(message.get("tool_calls"))
    return replace(draft.say(text), opaque=draft.opaque or uncounted)


SHAPE = Layout(BOOKKEEPING, _is_message, _read, ("from", "value"))
