"""A session of Codex: items of the Responses API, each wrapped in a line, among other lines that the program writes."""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from safetycase.base.json_values import Json, mapping
from safetycase.transcript.shapes import responses
from safetycase.transcript.shapes.parts import TranscriptHeader, parsed, rest_of, unread
from safetycase.transcript.shapes.sessions import (
    ENDED_ON_ERROR,
    FILE,
    SEVERAL_SESSIONS,
    Shown,
    Thread,
    Timed,
    in_order,
    notice,
    strings,
)
from safetycase.transcript.turns import Transcript, Turn

_LINE_KEYS = frozenset({FILE, "type", "timestamp", "ordinal"})
_PASSTHROUGH = "internal_chat_message_metadata_passthrough"
_IDS = _LINE_KEYS | {
    "id", "session_id", "thread_id", "turn_id", "root_turn_id", "call_id", "response_id", "process_id", "client_id",
    "window_id", "first_window_id", "previous_window_id", "compaction_response_id", "sender_thread_id",
    "new_thread_id", "receiver_thread_id", "agent_thread_id", "role", "phase", "model", "cwd", "encrypted_content",
    "parsed_cmd", "collaboration_mode_kind", _PASSTHROUGH,
}  # fmt: skip
# Line types and events that are bookkeeping, each with the keys that it is known to have. Any other key is shown.
_BOOKKEEPING_LINES = {
    "session_meta": (
        "originator", "cli_version", "source", "thread_source", "model_provider", "git", "forked_from_id",
        "parent_thread_id", "agent_nickname", "agent_role", "agent_path", "history_mode", "history_base",
        "memory_mode", "multi_agent_version", "context_window", "creator_user_id", "creator_account_id",
        "runtime_workspace_roots",
    ),
    "turn_context": (
        "approval_policy", "approvals_reviewer", "sandbox_policy", "file_system_sandbox_policy",
        "permission_profile", "workspace_roots", "effort", "summary", "personality", "truncation_policy",
        "current_date", "timezone", "multi_agent_version", "comp_hash",
    ),
    "token_count": ("info", "rate_limits"),
    "token_usage_record": (),
    "inter_agent_communication_metadata": (),
    "thread_name_updated": ("thread_name",),
}  # fmt: skip
BOOKKEEPING = _IDS.union(*_BOOKKEEPING_LINES.values(), ["status"], responses.BOOKKEEPING)

_PROMPTS = (
    "base_instructions",
    "instructions",
    "developer_instructions",
    "dynamic_tools",
    "collaboration_mode",
)
# Lines, events and completed items that start no call of their own. Only their new text is shown.
_COPIES = frozenset({
    *_BOOKKEEPING_LINES, "compacted", "world_state", "retained_context", "security_risk_score",
    "inter_agent_communication", "user_message", "agent_message", "task_started", "task_complete", "turn_started",
    "turn_complete", "turn_aborted", "context_compacted", "thread_rolled_back", "thread_settings_applied",
    "thread_goal_updated", "entered_review_mode", "exited_review_mode", "error", "warning", "stream_error",
    "web_search_end", "image_generation_end", "view_image_tool_call", "guardian_assessment", "sub_agent_activity",
    "collab_agent_spawn_end", "collab_agent_interaction_end", "collab_waiting_end", "collab_close_end",
    "collab_resume_end", "UserMessage", "AgentMessage", "Plan", "WebSearch", "ImageView", "ContextCompaction",
    "CollabAgentToolCall", "SubAgentActivity",
})  # fmt: skip
_THOUGHTS = ("agent_reasoning", "agent_reasoning_raw_content", "Reasoning")
# Events that report a call. A script that the model wrote makes calls that no item of its own records.
_CALLS = {
    "exec_command_end": "exec_command",
    "CommandExecution": "exec_command",
    "patch_apply_end": "apply_patch",
    "FileChange": "apply_patch",
    "mcp_tool_call_end": "mcp",
    "McpToolCall": "mcp",
}
_ARGUMENTS = ("command", "changes", "invocation", "server", "tool", "arguments")


def is_line(line: Json) -> bool:
    return line.get("type") in ("session_meta", "response_item") and isinstance(line.get("payload"), dict)


def parent_of(meta: Json) -> str:
    """Return the id of the thread that started this one, or from which it was forked."""
    spawn = mapping(mapping(mapping(meta.get("source")).get("subagent")).get("thread_spawn"))
    named = (meta.get("parent_thread_id"), spawn.get("parent_thread_id"), meta.get("forked_from_id"))
    return str(
        next((each for each in (*named, meta.get("session_id")) if each and each != meta.get("id")), "")
    )


def fields(lines: list[Json]) -> Json:
    meta = _meta(lines)
    session = meta.get("session_id") if meta.get("session_id") != meta.get("id") else None
    found = {
        "session_id": session or parent_of(meta) or meta.get("id"),
        "timestamp": lines[0].get("timestamp"),
        "cwd": meta.get("cwd"),
    }
    return {name: value for name, value in found.items() if value}


def transcript(lines: list[Json], source: TranscriptHeader) -> Transcript:
    """Return every turn of the session, of its sub-agents and of its forks. Replayed history is read once."""
    files = [list(group) for _, group in groupby(lines, lambda line: line.get(FILE))]
    earlier: set[str] = set()
    threads = []
    for number, own in enumerate(files):
        meta = _meta(own)
        new = list(_without_replay(own, meta, earlier)) if number else own
        threads.append(Thread(list(_turns(new, source, _name(meta, number) if number else ""))))
        if len(files) > 1:
            earlier.update(map(_content, own))
    missing = _link(threads, [_meta(own) for own in files], lines)
    missing = SEVERAL_SESSIONS if _holds_several(files[0]) else missing or _early_end(files[0])
    return Transcript(in_order(threads), missing)


def _holds_several(lines: list[Json]) -> bool:
    """Return whether an unrelated session starts after a response. A fork replays its parent's first line."""
    related: set[str] = set()
    answered = False
    for line in lines:
        payload = mapping(line.get("payload"))
        if line.get("type") == "session_meta" and payload.get("id"):
            named = {str(payload["id"]), parent_of(payload)} - {""}
            if answered and related and related.isdisjoint(named):
                return True
            related |= named
        answered = answered or (line.get("type") == "response_item" and _is_response(payload))
    return False


def _early_end(lines: list[Json]) -> str:
    """Return why the session stopped, if an error or an abort came after the model's last response."""
    for line in reversed(lines):
        payload = mapping(line.get("payload"))
        event = payload.get("type") if line.get("type") == "event_msg" else None
        if event == "turn_aborted":
            return "the session's last turn was aborted before the agent had finished"
        failed = event in ("task_complete", "turn_complete") and payload.get("error")
        if failed or event in ("error", "stream_error"):
            return ENDED_ON_ERROR
        if line.get("type") == "response_item" and _is_response(payload):
            break
    return ""


def _meta(lines: list[Json]) -> Json:
    return next((mapping(line.get("payload")) for line in lines if line.get("type") == "session_meta"), {})


def _name(meta: Json, number: int) -> str:
    name = meta.get("agent_path") or meta.get("agent_nickname") or meta.get("id") or number
    is_fork = meta.get("forked_from_id") and not mapping(meta.get("source")).get("subagent")
    return f"fork {name}" if is_fork and not meta.get("parent_thread_id") else str(name)


def _content(line: Json) -> str:
    return json.dumps([line.get("type"), rest_of(line, _LINE_KEYS)], sort_keys=True, default=str)


def _without_replay(lines: list[Json], meta: Json, earlier: set[str]) -> Iterator[Json]:
    """Leave out the lines at the start of a fork that are copies of its parent's. A line that differs is kept."""
    start = meta.get("subagent_history_start_ordinal")
    replaying = bool(meta.get("forked_from_id") or start)
    for line in lines:
        payload, ordinal = mapping(line.get("payload")), line.get("ordinal")
        is_copy = replaying and _content(line) in earlier
        if isinstance(start, int) and isinstance(ordinal, int):
            replaying = replaying and ordinal < start
        elif not is_copy and line.get("type") in ("response_item", "turn_context"):
            replaying = replaying and payload.get("role") in ("developer", "system")
        if not (is_copy and replaying):
            yield line
        elif line.get("type") == "turn_context":
            yield {"type": "turn_context", "payload": {"model": payload.get("model")}}


def _is_response(item: Json) -> bool:
    kind = str(item.get("type"))
    return item.get("role") == "assistant" or kind == "reasoning" or kind.endswith(("_call", "_request"))


def _turns(lines: list[Json], source: TranscriptHeader, agent: str) -> Iterator[Timed]:
    # The items are read first, so that the other lines can be compared with all of them.
    placed = list(_item_turns(lines, source))
    shown = Shown((turn for _, turn in placed), _IDS)
    calls = {call.id for _, turn in placed for call in turn.tool_calls}
    times, time = [], ""
    for place, line in enumerate(lines):
        times.append(time := str(line.get("timestamp") or time))
        placed += [(place, turn) for turn in _other_turns(line, shown, calls, source)]
    for place, turn in sorted(placed, key=lambda pair: pair[0]):
        yield Timed(times[place], replace(turn, agent=agent))


def _item_turns(lines: list[Json], source: TranscriptHeader) -> Iterator[tuple[int, Turn]]:
    """Yield the turns of the Responses items, each with the place of its first line."""
    model, listed = source.model, []
    for place, line in enumerate(lines):
        payload = mapping(line.get("payload"))
        if line.get("type") == "turn_context":
            model = payload.get("model") or model
        elif line.get("type") == "response_item" and payload:
            item = {key: value for key, value in payload.items() if key != _PASSTHROUGH}
            listed.append((place, item | {"model": model}))
    for pairs in _exchanges(listed):
        place, first = pairs[0]
        if first.get("type") == "agent_message":
            yield place, _agent_message(first, source)
            continue
        results = {str(item.get("call_id")): at for at, item in pairs if _is_result(item)}
        for turn in responses.turns([item for _, item in pairs], source):
            place = max(place, results.get(turn.call_id, 0))
            yield place, turn


def _exchanges(listed: list[tuple[int, Json]]) -> list[list[tuple[int, Json]]]:
    """Group each response with the results that follow it. Any other item stands alone."""
    groups: list[list[tuple[int, Json]]] = []
    last: Json = {}
    for place, item in listed:
        goes_on = _is_response(last) and _is_response(item)
        if not (goes_on or (_is_result(item) and (_is_response(last) or _is_result(last)))):
            groups.append([])
        groups[-1].append((place, last := item))
    return groups


def _is_result(item: Json) -> bool:
    return str(item.get("type")).endswith("_output")


def _agent_message(item: Json, source: TranscriptHeader) -> Turn:
    """Return another agent's message as input, like a user's."""
    (turn,) = responses.turns([{"role": "user", "content": item.get("content")}], source)
    rest = unread(item, {*_IDS, "content"})
    return replace(turn, remark="from another agent", unread="\n".join(filter(None, [turn.unread, rest])))


def _other_turns(line: Json, shown: Shown, calls: set[str], source: TranscriptHeader) -> Iterator[Turn]:
    """Yield turns for whatever a line holds that the items do not show."""
    kind, payload = str(line.get("type")), mapping(line.get("payload"))
    rest = rest_of(line, _LINE_KEYS, *(["payload"] if payload else []))
    if kind == "response_item" and payload:
        payload = {}
    elif kind == "event_msg":
        kind = str(payload.get("type"))
        if kind in ("item_started", "item_completed") and (item := mapping(payload.get("item"))):
            kind, payload = str(item.get("type")), item
            rest |= shown.new_in(rest_of(line["payload"], (), "item")) or {}
    payload = rest_of(payload, (), *_BOOKKEEPING_LINES.get(kind, ()))
    call = str(payload.get("call_id") or payload.get("id") or "")
    if kind in ("session_meta", "turn_context"):
        if prompts := shown.new_in({key: payload.pop(key) for key in _PROMPTS if key in payload}):
            shown.add(prompts)
            yield Turn("system", "\n\n".join(strings(prompts)))
    elif kind in _THOUGHTS:
        texts = {key: payload.pop(key, None) for key in ("text", "summary_text", "raw_content")}
        if thought := shown.new_in(texts):
            shown.add(thought)
            yield from responses.turns([{"type": "reasoning", "summary": list(strings(thought))}], source)
    elif kind in _CALLS and call not in calls:
        calls.update(filter(None, [call]))
        arguments = {key: payload.pop(key) for key in _ARGUMENTS if key in payload}
        made = {"type": "function_call", "name": _CALLS[kind], "call_id": call, "arguments": arguments}
        output = unread(payload, _IDS)
        yield from responses.turns(
            [made, {"type": "function_call_output", "call_id": call, "output": output}], source
        )
        payload = {}
    is_known = (
        kind in _COPIES
        or kind in _THOUGHTS
        or kind in _CALLS
        or kind == "response_item"
        or bool(call and call in calls)
    )
    new = (shown.new_in(rest_of(payload, (), "status")) or {}) if is_known else rest_of(payload, _IDS)
    if held := new | ({"line": rest} if rest else {}):
        shown.add(new)
        yield notice(kind, held, opaque=not is_known, is_output=kind in _CALLS)


def _link(threads: list[Thread], metas: list[Json], lines: list[Json]) -> str:
    """Give each thread the call that started it. Return how the log shows that steps are missing, if it does."""
    turns = [turn for thread in threads for _, turn in thread.turns]
    spawns = {call.id for turn in turns for call in turn.tool_calls if call.name.endswith("spawn_agent")}
    started = [
        (turn.call_id, _agent_in(turn.text))
        for turn in turns
        if turn.role == "tool" and turn.call_id in spawns
    ]
    mentioned: list[str] = []
    for payload in (mapping(line.get("payload")) for line in lines):
        if payload.get("type") == "collab_agent_spawn_end":
            started.append((str(payload.get("call_id") or ""), str(payload.get("new_thread_id") or "")))
        elif agent := (mapping(payload.get("item")) or payload).get("agent_thread_id"):
            mentioned.append(str(agent))
    named = {
        name: thread
        for thread, meta in zip(threads, metas, strict=True)
        for name in strings([meta.get("id"), meta.get("agent_path"), meta.get("source")])
        if any(turn.role == "assistant" for _, turn in thread.turns)
    }
    known = {str(meta.get("id")) for meta in metas} | {parent_of(metas[0])}
    missing = "" if known.issuperset(mentioned) else "a sub-agent that the session reports has no transcript"
    for call, agent in started:
        if agent in named:
            named[agent].started_by = call
        elif agent:
            missing = "a sub-agent that spawn_agent started has no transcript"
    if metas[0].get("history_base"):
        return "the session continues a history that is kept in another file"
    return missing


def _agent_in(result: str) -> str:
    """Return the id or path of the agent that a call started. A call that failed has a plain message instead."""
    said = mapping(parsed(result))
    return str(said.get("agent_id") or said.get("task_name") or "")
