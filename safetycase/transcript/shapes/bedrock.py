"""The messages of Amazon Bedrock's Converse API, whose blocks are named by their one key."""

from typing import Any

from safetycase.base.json_values import Json, items, mapping
from safetycase.transcript.shapes.anthropic import signs_raw_reasoning
from safetycase.transcript.shapes.drafts import Draft, Log, listed
from safetycase.transcript.shapes.layout import Found, Layout
from safetycase.transcript.shapes.parts import parsed

BOOKKEEPING = frozenset({"toolUseId", "signature", "redactedContent", "cachePoint", "bytes", "status"})
_MEDIA = ("image", "document", "video", "audio")
_OWN = ("toolUse", "toolResult", "reasoningContent")
_BLOCKS = (*_OWN, "text", "json", "citationsContent", "guardContent", "searchResult", "cachePoint", *_MEDIA)


def _is_message(item: Json) -> bool:
    blocks = [block for block in items(item.get("content")) if isinstance(block, dict)]
    if "role" not in item or item.get("tool_calls") or any("type" in block for block in blocks):
        return False
    is_plain = item.keys() == {"role", "content"} and item["role"] in ("user", "assistant")
    return any(key in _OWN or (is_plain and key == "text") for block in blocks for key in block)


def _read(found: Found, log: Log) -> None:
    if system := found.holder.pop("system", None):
        log.add(_blocks(Draft("system"), parsed(system), log))
    replies = found.take(lambda key, value: key == "message" and mapping(value).get("role") == "assistant")
    for message in [*found.messages, *(reply for reply in replies if reply != found.messages[-1])]:
        role = mapping(message).get("role")
        if role not in ("user", "assistant", "system"):
            log.unknown(message)
        elif message.get("tool_calls") or any(
            "type" in mapping(each) for each in items(message.get("content"))
        ):
            log.extend(log.chat_turns(message))
        else:
            log.add(_blocks(Draft(role).keep(message, "role", "content"), message.get("content"), log))


def _blocks(draft: Draft, blocks: object, log: Log) -> Draft:
    for block in listed(blocks):
        if isinstance(block, str):
            draft.say(block)
        elif kinds := [key for key, value in mapping(block).items() if key in _BLOCKS and value is not None]:
            for kind in kinds:
                _block(draft.keep(block if kind == kinds[0] else None, *kinds), kind, block[kind], log)
        else:
            draft.unknown(block)
    return draft


def _block(draft: Draft, kind: str, value: Any, log: Log) -> None:
    known = mapping(value)
    if kind == "toolUse":
        draft.call(known.get("name"), known.get("input"), known.get("toolUseId"))
        draft.keep(value, "name", "input")
    elif kind == "toolResult":
        result = draft.result(known.get("toolUseId"), error=known.get("status") == "error")
        _blocks(result.keep(value, "content"), known.get("content"), log)
    elif kind == "reasoningContent":
        reasoning = mapping(known.get("reasoningText"))
        signed = bool(reasoning.get("signature")) and not signs_raw_reasoning(log.header.model)
        draft.think(reasoning.get("text"), like_summary=signed, partial=bool(known.get("redactedContent")))
        draft.keep(value, "reasoningText").keep(known.get("reasoningText"), "text")
    elif kind in _MEDIA:
        draft.say(f"[{kind}]").keep(value, "source").keep(known.get("source"))
    elif kind != "cachePoint":
        draft.say(value)


SHAPE = Layout(BOOKKEEPING, _is_message, _read, ("role", "content"))
