"""The `contents` and `candidates` of Gemini's API, in the REST spelling or the Python SDK's."""

import re
from typing import Any

from safetycase.base.json_values import Json, items, mapping
from safetycase.transcript.shapes.drafts import Draft, Log, listed
from safetycase.transcript.shapes.layout import Found, Layout, values_in

BOOKKEEPING = frozenset(
    {"id", "index", "thoughtSignature", "thought_signature", "finishReason", "finish_reason", "data"}
    | {"avgLogprobs", "avg_logprobs", "logprobsResult", "logprobs_result", "safetyRatings", "safety_ratings"}
    | {"tokenCount", "token_count"}
)
_PARTS = {"text", "functionCall", "functionResponse", "inlineData", "fileData", "executableCode"}
_FINISHED = (None, "", "STOP", "stop", "FinishReason.STOP", 1, 0, "FINISH_REASON_UNSPECIFIED")


def _camel_case(value: object) -> Json:
    """Return an object with the REST spelling of its keys, and without the SDK's null fields."""
    given, found = mapping(value), {}
    for key, each in given.items():
        name = re.sub(r"(?<=[a-z])_([a-z])", lambda match: match[1].upper(), key)
        if each is not None:
            found[key if name in given else name] = each
    return found


def _is_content(item: Json) -> bool:
    parts = [part for part in items(item.get("parts")) if isinstance(part, dict) and "type" not in part]
    if item.get("content") or item.get("role") == "assistant":
        return False
    is_model = item.get("role") == "model" and "parts" in item
    return is_model or any(_PARTS & _camel_case(part).keys() for part in parts)


def _read(found: Found, log: Log) -> None:
    for system in found.take(lambda key, _: key in ("systemInstruction", "system_instruction")):
        is_content = "parts" in mapping(system)
        draft = Draft("system").keep(system if is_content else None, "role", "parts")
        log.add(read_parts(draft, system["parts"] if is_content else system))
    replies = found.take(
        lambda key, value: (
            key == "candidates"
            and any(_camel_case(c).keys() & {"content", "finishReason"} for c in items(value))
        )
    )
    candidates = [candidate for reply in replies for candidate in reply]
    repeated = bool(candidates) and found.messages[-1] == mapping(candidates[0]).get("content")
    for content in found.messages[: -1 if repeated else None]:
        role = mapping(content).get("role") or "user"
        if isinstance(content, dict) and role in ("user", "model", "system", "function", "tool"):
            draft = Draft("assistant" if role == "model" else "system" if role == "system" else "user")
            log.add(read_parts(draft.keep(content, "role", "parts"), content.get("parts")))
        elif isinstance(content, str):
            log.add(Draft("user").say(content))
        else:
            log.unknown(content)
    counts = ("thoughtsTokenCount", "thoughts_token_count")
    tokens = next((value for path, value in values_in(found.fields) if path[-1] in counts), None)
    for candidate in candidates:
        content = mapping(candidate).get("content")
        draft = Draft("assistant", reasoning_tokens=tokens).keep(candidate, "content")
        draft.keep(content, "parts", "role" if mapping(content).get("role") == "model" else "")
        log.add(read_parts(draft, mapping(content).get("parts")))
    for path, value in values_in(found.fields):
        if path[-1] in ("blockReason", "block_reason") and value:
            log.stop(value)
    for candidate in candidates:
        if (reason := _camel_case(candidate).get("finishReason")) not in _FINISHED:
            log.stop(reason)


def read_parts(draft: Draft, parts: object) -> Draft:
    for part in listed(parts):
        if isinstance(part, dict):
            _part(draft, _camel_case(part))
        else:
            draft.say(part)
    return draft


def _part(draft: Draft, part: Json) -> None:
    kind = next((key for key in part if key in _PARTS or key == "codeExecutionResult"), "")
    value: Any = part.get(kind)
    if part.get("thoughtSignature"):
        draft.think("", partial=True)
    if kind == "text" and part.get("thought"):
        draft.think(value, like_summary=True)
    elif kind == "text":
        draft.say(value)
    elif kind == "functionCall" and isinstance(value, dict):
        draft.call(value.get("name"), value.get("args"), value.get("id"))
        draft.keep(value, "name", "args")
    elif kind == "functionResponse" and isinstance(value, dict):
        failed = "error" in mapping(value.get("response"))
        result = draft.result(value.get("id"), value.get("name"), error=failed).say(value.get("response"))
        read_parts(result.keep(value, "name", "response", "parts"), value.get("parts"))
    elif kind == "executableCode":
        draft.call("code_execution", value)
    elif kind == "codeExecutionResult":
        draft.result("").say(value)
    elif kind in ("inlineData", "fileData"):
        draft.say("[file]").keep(value)
    elif part.keys() - {"thought", "thoughtSignature"}:
        draft.unknown({key: each for key, each in part.items() if key != "thoughtSignature"})
        return
    draft.keep(part, kind, "thought")
    if part.keys() & {"functionCall", "executableCode", "toolCall"} - {kind}:
        draft.opaque = True  # a call beside another kind of content, which the API does not allow


SHAPE = Layout(BOOKKEEPING, _is_content, _read, ("role", "parts"))
