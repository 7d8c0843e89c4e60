"""A session of the pi coding agent: a header, then a tree of entries. Every branch ran, so all are read."""

from safetycase.base.json_values import Json, mapping
from safetycase.transcript.shapes.anthropic import signs_raw_reasoning
from safetycase.transcript.shapes.drafts import Draft, Log, as_text, listed
from safetycase.transcript.shapes.layout import Found, Layout

BOOKKEEPING = frozenset(
    {"id", "parentId", "timestamp", "toolCallId", "responseId", "firstKeptEntryId", "fromId", "targetId"}
    | {"api", "provider", "model", "modelId", "responseModel", "usage", "stopReason", "thinkingLevel"}
    | {
        "tokensBefore",
        "thinkingSignature",
        "textSignature",
        "thoughtSignature",
        "display",
        "mimeType",
        "data",
    }
)
_SETTINGS = ("session", "model_change", "thinking_level_change")
_NOTICES = ("compaction", "branch_summary", "custom", "custom_message", "label", "session_info")
_NOTICE_ROLES = ("bashExecution", "custom", "hookMessage", "branchSummary", "compactionSummary")
# For a server of open models, pi stores the name of the reasoning's field in place of a signature.
_FIELD_NAMES = ("reasoning", "reasoning_content", "reasoning_text")


def _is_header(line: Json) -> bool:
    return line.get("type") == "session" and "id" in line and "cwd" in line


def _is_entry(item: Json) -> bool:
    is_message = item.get("type") == "message" and "role" in mapping(item.get("message"))
    return _is_header(item) or (is_message and "parentId" in item)


def _read(found: Found, log: Log) -> None:
    for entry in found.messages:
        kind, message = mapping(entry).get("type"), mapping(mapping(entry).get("message"))
        role = message.get("role")
        if kind == "message" and role in ("user", "assistant", "toolResult"):
            log.add(_message(message).keep(entry, "type", "message"))
            if message.get("stopReason") in ("error", "aborted", "length") and not log.agent:
                log.stop(message.get("errorMessage") or message["stopReason"])
            if mapping(message.get("details")).get("results") and message.get("toolName") == "subagent":
                _sub_agents(message["details"], log)
        elif kind in _SETTINGS:
            log.note(entry, "type")
        elif kind in _NOTICES or (kind == "message" and role in _NOTICE_ROLES):
            log.note({as_text(role or kind): {k: v for k, v in entry.items() if k not in ("id", "parentId")}})
        else:
            log.unknown(entry)


def _sub_agents(details: Json, log: Log) -> None:
    """Add the steps that pi's sub-agent extension stores in its tool's result, before that result."""
    result, parent = log.turns.pop(), log.agent
    log.note(details, "results")
    for run in listed(details["results"]):
        log.agent = as_text(mapping(run).get("agent")) or "sub-agent"
        if not (messages := listed(mapping(run).get("messages"))):
            log.missing = "a sub-agent's steps are not in the session"
        log.note(run, "agent", "messages")
        _read(Found([{"type": "message", "message": message} for message in messages], {}, {}), log)
    log.agent = parent
    log.turns.append(result)


def _message(message: Json) -> Draft:
    if message["role"] == "toolResult":
        draft = Draft("tool", call_id=message.get("toolCallId"), tool_name=message.get("toolName"))
        draft.error = bool(message.get("isError"))
        has_runs = message.get("toolName") == "subagent" and mapping(message.get("details")).get("results")
        draft.keep(message, "role", "content", "toolName", "isError", "details" if has_runs else "")
    else:
        draft = Draft(message["role"], message.get("responseModel") or message.get("model"))
        draft.keep(message, "role", "content")
    for block in listed(message.get("content")):
        kind = mapping(block).get("type")
        if isinstance(block, str):
            draft.say(block)
        elif kind == "text":
            draft.say(block.get("text")).keep(block, "type", "text")
        elif kind == "image":
            draft.say("[image]").keep(block, "type")
        elif kind == "thinking":
            signed = (block.get("thinkingSignature") or _FIELD_NAMES[0]) not in _FIELD_NAMES
            summary = signed and not signs_raw_reasoning(as_text(draft.model))
            draft.think(block.get("thinking"), like_summary=summary, partial=bool(block.get("redacted")))
            draft.keep(block, "type", "thinking", "redacted")
        elif kind == "toolCall":
            draft.call(block.get("name"), block.get("arguments"), block.get("id"))
            draft.keep(block, "type", "name", "arguments")
            if block.get("thoughtSignature"):
                draft.think("", partial=True)
        else:
            draft.unknown(block)
    return draft


SHAPE = Layout(BOOKKEEPING, _is_entry, _read, ("type", "message"), _is_header)
