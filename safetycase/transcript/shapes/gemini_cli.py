"""A session of Gemini CLI: one JSON document, or JSON Lines in which a message is written again as it grows."""

from typing import Any

from safetycase.base.json_values import Json, items, mapping
from safetycase.base.problems import shortened
from safetycase.transcript.shapes import gemini
from safetycase.transcript.shapes.drafts import Draft, Log, as_text, listed
from safetycase.transcript.shapes.layout import Found, Layout

BOOKKEEPING = gemini.BOOKKEEPING | frozenset(
    {"sessionId", "projectHash", "startTime", "lastUpdated", "timestamp", "model", "tokens", "$rewindTo"}
    | {"status", "displayName", "renderOutputAsMarkdown", "agentId"}
)
_KEYS = ("type", "content", "thoughts", "toolCalls")


def _is_header(line: Json) -> bool:
    return "sessionId" in line and "projectHash" in line


def _is_message(item: Json) -> bool:
    if "role" in item or "message" in item or "content" not in item:
        return False
    is_prompt = item.get("type") == "user" and item.keys() - {"displayContent"} == {
        "id",
        "timestamp",
        *_KEYS[:2],
    }
    return item.get("type") == "gemini" or is_prompt


def _read(found: Found, log: Log) -> None:
    """Read every message, also those that the user rewound past: they still ran."""
    versions: dict[object, list[Any]] = {}
    for line in found.messages:
        update = mapping(mapping(line).get("$set"))
        for message in [*listed(update.get("messages")), line]:
            is_known = "type" in mapping(message) and "id" in message
            versions.setdefault(as_text(message["id"]) if is_known else len(versions), []).append(message)
    for *earlier, message in versions.values():
        start, kind = len(log.turns), mapping(message).get("type")
        if kind in ("user", "gemini"):
            log.add(_message(message, log))
        elif kind in ("info", "warning", "error"):
            log.add(Draft("tool").say(message.get("content")).keep(message, "type", "content"))
            if kind == "error":
                log.stop(message.get("content"))
        elif kind is None and mapping(message).keys() & {"$set", "$rewindTo", "projectHash"}:
            log.note(message, "$set")
            log.note(message.get("$set"), "messages")
        else:
            log.unknown(message)
        for version in earlier:
            _add_version(version, message, start, log)


def _add_version(version: Json, final: Json, start: int, log: Log) -> None:
    """Keep what an earlier version of a message had and its final version lacks."""
    if start == len(log.turns):
        return
    copy = {key: value for key, value in version.items() if value != final.get(key)}
    log.turns[start] = log.with_copy(log.turns[start], copy, log.turns[start + 1 :])
    ids = [[mapping(call).get("id") for call in items(each.get("toolCalls"))] for each in (version, final)]
    if any(call not in ids[1] for call in ids[0]):
        log.missing = "a message was rewritten without one of its tool calls"


def _message(message: Json, log: Log) -> Draft:
    tokens = mapping(message.get("tokens")).get("thoughts")
    draft = Draft(
        "assistant" if message["type"] == "gemini" else "user", message.get("model"), reasoning_tokens=tokens
    )
    gemini.read_parts(draft.keep(message, *_KEYS), message.get("content"))
    for thought in listed(message.get("thoughts")):
        pieces = [thought.get("subject"), thought.get("description")] if mapping(thought) else [thought]
        draft.think("\n".join(filter(None, map(as_text, pieces))), partial=True)
        draft.keep(mapping(thought), "subject", "description")
    in_content = list(draft.calls)
    for given in listed(message.get("toolCalls")):
        call = mapping(given)
        if not any((c.name, c.arguments) == (call.get("name"), call.get("args")) for c in in_content):
            draft.call(call.get("name"), call.get("args"), call.get("id"))
        draft.keep(given, "name", "args", "result", "resultDisplay")
        result = draft.result(call.get("id"), error=call.get("status") in ("error", "cancelled"))
        gemini.read_parts(result, call.get("result"))
        if result.results:  # the usual case: the result is a function's response
            result.results[0].error = result.results[0].error or result.error
        shown = result.results[0] if result.results else result
        if as_text(call.get("resultDisplay")) not in "".join(shown.texts):
            shown.keep({"resultDisplay": call["resultDisplay"]})
        if not call.keys() & {"result", "resultDisplay"} and not result.error:
            draft.results.pop()
        if call.get("agentId"):
            log.missing = (
                f'the steps of the sub-agent "{shortened(as_text(call["agentId"]))}" are in another file'
            )
    return draft


SHAPE = Layout(BOOKKEEPING, _is_message, _read, _KEYS, _is_header)
