"""A session of Claude Code: a line for each block of a message, among other lines that the program writes."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from safetycase.base.json_values import Json, items, mapping
from safetycase.transcript.shapes import chat
from safetycase.transcript.shapes.parts import TranscriptHeader, rest_of, text_of
from safetycase.transcript.shapes.sessions import (
    ENDED_ON_ERROR,
    FILE,
    SEVERAL_SESSIONS,
    Shown,
    Thread,
    Timed,
    as_json,
    in_order,
    notice,
    strings,
)
from safetycase.transcript.turns import ToolCall, Transcript, Turn

# Line types that are bookkeeping, each with the keys that it is known to have. Any other key of theirs is shown.
_BOOKKEEPING_LINES = {
    "summary": ("summary",),  # the session's title in a menu
    "ai-title": ("aiTitle",),
    "custom-title": ("customTitle",),
    "agent-name": ("agentName",),
    "agent-color": ("agentColor",),
    "agent-setting": ("agentSetting",),
    "tag": ("tag",),
    "mode": ("mode",),
    "permission-mode": (),
    "pr-link": ("prNumber", "prUrl", "prRepository"),
    "file-history-snapshot": ("snapshot", "isSnapshotUpdate"),
    "file-history-delta": ("snapshotMessageId", "trackingPath", "backup"),
    "rate_limit_event": ("rate_limit_info",),
    "started": ("key",),  # in a workflow's journal
}
_LINE_KEYS = frozenset({
    FILE, "type", "uuid", "parentUuid", "logicalParentUuid", "leafUuid", "sessionId", "session_id", "agentId",
    "messageId", "requestId", "request_id", "promptId", "toolUseID", "toolUseId", "parentToolUseID",
    "parent_tool_use_id", "sourceToolUseID", "sourceToolAssistantUUID", "timestamp", "cwd", "gitBranch", "version",
    "slug", "userType", "entrypoint", "permissionMode", "promptSource", "thinkingMetadata", "effort", "isSidechain",
    "isMeta", "isCompactSummary", "isVisibleInTranscriptOnly", "isApiErrorMessage", "attributionAgent",
    "durationMs", "messageCount",
})  # fmt: skip
_MESSAGE_KEYS = frozenset({
    "id", "type", "role", "model", "usage", "stop_reason", "stop_sequence", "context_management", "diagnostics",
})  # fmt: skip
# In copies of a result. The file before an edit, and the edit as a patch, are kept only for the terminal.
_COPY_KEYS = _LINE_KEYS | _MESSAGE_KEYS | {
    "originalFile", "structuredPatch", "signature", "tool_use_id", "base64", "operation", "subtype", "level",
}  # fmt: skip
BOOKKEEPING = _COPY_KEYS.union(*_BOOKKEEPING_LINES.values(), ["commandMode"], chat.BOOKKEEPING)

# Lines that hold no call, and mostly repeat what a message says. Only their new text is shown.
_COPIES = ("queue-operation", "last-prompt", "result", "progress", "system", "sub-agent")
_FIXED_WORDS = ("API Error", "No response requested.")  # written by the program in place of a response
_OUT_OF_TURNS = "max_turns_reached"
_STARTS_AGENT = ("Task", "Agent")
_NEVER_STARTED = re.compile(r"<tool_use_error>|(Error: )?Agent type .* not found|Permission to use ")
_FIELDS = {"sessionId": "session_id", "session_id": "session_id", "timestamp": "timestamp", "cwd": "cwd"}


def is_line(line: Json) -> bool:
    message = mapping(line.get("message"))
    return line.get("type") in ("user", "assistant") and "role" in message and "content" in message


def fields(lines: list[Json]) -> Json:
    first = next(filter(is_line, lines))
    return {name: first[key] for key, name in _FIELDS.items() if key in first}


def transcript(lines: list[Json], source: TranscriptHeader) -> Transcript:
    """Return every turn of the session and its sub-agents. A branch that the user went back from still ran."""
    session = _Session()
    for line in lines:
        session.add(line)
    read = session.transcript(source)
    # A sub-agent's file that is named without its session has only sidechain lines.
    own = [line for line in lines if FILE not in line and not line.get("parent_tool_use_id")]
    if any(is_line(line) and not line.get("isSidechain") for line in own):
        own = [line for line in own if not line.get("isSidechain")]
    missing = SEVERAL_SESSIONS if _holds_several(own) else read.missing or _early_end(own)
    return replace(read, missing=missing)


def _holds_several(lines: list[Json]) -> bool:
    """Return whether a second session starts from nothing. A resumed or forked one names a line before it."""
    sessions: set[str] = set()
    uuids: set[str] = set()
    answered = False
    for line in lines:
        session = str(line.get("sessionId") or line.get("session_id") or "")
        is_start = line.get("subtype") == "init"  # of the stream that `claude -p` prints
        if session and (is_start or "parentUuid" in line):
            continues = any(map(line.get, ("parentUuid", "logicalParentUuid", "isCompactSummary")))
            is_copy = str(line.get("uuid")) in uuids
            if answered and sessions and session not in sessions and not (continues or is_copy):
                return True
            sessions.add(session)
        uuids.add(str(line.get("uuid") or ""))
        answered = answered or line.get("type") == "assistant"
    return False


def _early_end(lines: list[Json]) -> str:
    """Return why the session stopped, if an error or a limit came after the model's last response."""
    reason = answered_at = ""
    for line in lines:
        kind, subtype, time = line.get("type"), str(line.get("subtype")), str(line.get("timestamp") or "")
        message = mapping(line.get("message"))
        if kind == "assistant":
            is_synthetic = message.get("model") == "<synthetic>"
            says_error = is_synthetic and any(t.startswith("API Error") for t in strings(message))
            if line.get("isApiErrorMessage") or line.get("error") or says_error:
                reason = ENDED_ON_ERROR
            elif not is_synthetic:
                reason, answered_at = "", time
        elif kind == "system" and subtype == "api_error" and not (time and time < answered_at):
            reason = ENDED_ON_ERROR  # a failed attempt that is older than the last response was retried
        elif subtype.startswith("error_max_") or mapping(line.get("attachment")).get("type") == _OUT_OF_TURNS:
            reason = "a limit ended the session before the agent had finished"
        elif kind == "result" and (line.get("is_error") or subtype.startswith("error")):
            reason = reason or ENDED_ON_ERROR
    return reason


@dataclass
class _Entry:
    """One message, gathered from all its lines, or one line that is no message."""

    agent: str
    time: str
    file: str
    kind: str  # the message's role, or the line's type
    blocks: list[Any] = field(default_factory=list)
    model: object = None
    remark: str = ""
    unread: list[Json] = field(default_factory=list)
    copies: list[Json] = field(default_factory=list)
    opaque: bool = False
    is_output: bool = False  # of a tool that is still running


class _Session:
    def __init__(self) -> None:
        self.entries: list[_Entry] = []
        self.messages: dict[tuple[str, str], _Entry] = {}
        self.times: dict[str, str] = {}  # the latest in each file
        self.sidechains: dict[str, str] = {}  # the agent of each line, where lines do not name it
        self.blocks: dict[str, list[Any]] = defaultdict(list)  # calls and results, by the call's id
        self.agent_of: dict[str, str] = {}  # by the id of the call that started it
        self.calls_made: dict[str, int] = {}  # by each sub-agent, as the result of its task says
        self.expected: list[str] = []  # sub-agents that a workflow's journal names

    def add(self, line: Json, agent: str = "") -> None:
        kind, file, data = str(line.get("type")), str(line.get(FILE, "")), mapping(line.get("data"))
        self.times[file] = str(line.get("timestamp") or self.times.get(file, ""))
        agent = agent or self._agent(line)
        entry = _Entry(agent, self.times[file], file, kind)
        attachment = mapping(line.get("attachment"))
        if kind in ("user", "assistant") and "content" in mapping(line.get("message")):
            self._add_message(line, entry)
            return
        if kind == "progress" and "type" in data and isinstance(data.get("message"), dict):
            self._add_progress(line, data, entry)
        elif attachment.get("type") == "queued_command" and attachment.get("prompt"):
            entry.kind, entry.remark, entry.blocks = "user", "queued", _blocks(attachment["prompt"])
            entry.unread = [
                rest_of(line, _LINE_KEYS, "attachment"),
                rest_of(attachment, _LINE_KEYS, "prompt", "commandMode"),
            ]
        elif kind in _COPIES:
            entry.copies, entry.is_output = [line], data.get("type") in ("bash_progress", "mcp_progress")
        else:
            entry.unread = [rest_of(line, _LINE_KEYS, *_BOOKKEEPING_LINES.get(kind, ()))]
            entry.opaque = kind not in _BOOKKEEPING_LINES and kind != "attachment"
        if kind == "started" and agent:
            self.expected.append(agent)
        if kind == "sub-agent" and line.get("toolUseId"):
            self.agent_of[str(line["toolUseId"])] = agent
        self.entries.append(entry)

    def _agent(self, line: Json) -> str:
        if call := line.get("parent_tool_use_id"):
            return self.agent_of.setdefault(str(call), str(line.get("agentId") or call))
        if not (line.get("isSidechain") or FILE in line):
            return ""
        uuid = str(line.get("uuid") or "")
        earlier = self.sidechains.get(str(line.get("parentUuid")))
        file = str(line.get(FILE, "")).rpartition("/")[2].partition(".")[0].removeprefix("agent-")
        self.sidechains[uuid] = agent = str(line.get("agentId") or file or earlier or uuid[:8] or "sidechain")
        return agent

    def _add_progress(self, line: Json, data: Json, entry: _Entry) -> None:
        """Read the line of a sub-agent that a progress line wraps."""
        call = str(line.get("parentToolUseID") or line.get("toolUseID") or "sub-agent")
        entry.agent = str(data.get("agentId") or call)
        self.agent_of.setdefault(call, entry.agent)
        for inner in (*items(data.get("normalizedMessages")), data["message"]):
            inner = mapping(inner) or {"message": inner}
            inner = {"type": inner["role"], "message": inner} if "role" in inner else inner
            self.add({FILE: entry.file, **inner}, entry.agent)
        entry.copies = [rest_of(line, _LINE_KEYS, "data"), rest_of(data, (), "message", "normalizedMessages")]

    def _add_message(self, line: Json, new: _Entry) -> None:
        message = line["message"]
        # A line can be written twice: in the session as progress, and in the sub-agent's own file.
        name = str(message.get("id") or line.get("uuid") or len(self.entries))
        entry = self.messages.setdefault((new.kind, name), new)
        if entry is new:
            self.entries.append(entry)
            entry.model = message.get("model")
        if line.get("isApiErrorMessage") or message.get("model") == "<synthetic>":
            entry.remark = "written by Claude Code"
        elif line.get("isCompactSummary") or line.get("isMeta"):
            entry.remark = (
                "summary of earlier steps" if line.get("isCompactSummary") else "added by Claude Code"
            )
        entry.blocks += [block for block in _blocks(message["content"]) if self._is_new(block, entry)]
        copy = line.get("toolUseResult") or line.get("tool_use_result")
        rest = rest_of(line, _LINE_KEYS, "message", "toolUseResult", "tool_use_result", "todos")
        entry.unread += [rest, rest_of(message, _MESSAGE_KEYS, "content")]
        entry.copies.append({"toolUseResult": copy, "todos": line.get("todos")})
        answered = [mapping(block).get("tool_use_id") for block in _blocks(message["content"])]
        if (agent := mapping(copy).get("agentId")) and answered and answered[0]:
            self.agent_of[str(answered[0])] = str(agent)
            if isinstance(count := mapping(copy).get("totalToolUseCount"), int):
                self.calls_made[str(agent)] = count

    def _is_new(self, block: Any, entry: _Entry) -> bool:
        """Return False for a block that the log repeats. iFlow writes each call again in its next line."""
        call = mapping(block).get("id") or mapping(block).get("tool_use_id")
        if block in entry.blocks:
            return False
        if not call:
            return True
        earlier = self.blocks[f"{entry.agent}/{call}"]
        # Some servers number the calls of each response afresh, so an id that was answered can be used again.
        if earlier and "tool_use_id" in earlier[-1] and "tool_use_id" not in block:
            earlier.clear()
        if block in earlier:
            return False
        earlier.append(block)
        return True

    def transcript(self, source: TranscriptHeader) -> Transcript:
        entries = _joined(self.entries)
        read = [list(_turns(entry, source)) for entry in entries]
        everything = [turn for turns in read for turn in turns]
        self._link_by_text(everything)
        shown = Shown(everything, _COPY_KEYS)
        starts = {agent: call for call, agent in reversed(self.agent_of.items())}
        threads: dict[str, Thread] = {"": Thread()}
        for entry, turns in zip(entries, read, strict=True):
            thread = threads.setdefault(entry.file, Thread(started_by=starts.get(entry.agent, "")))
            thread.turns += [Timed(entry.time, turn) for turn in _with_rest(entry, turns, shown)]
        merged = in_order(list(threads.values()))
        return Transcript(tuple(_outside_task(merged)), self._missing(merged))

    def _link_by_text(self, turns: list[Turn]) -> None:
        """Link the remaining calls to their sub-agents: by the id in the result, or else by the call's prompt."""
        tasks = [call for turn in turns for call in turn.tool_calls if call.name in _STARTS_AGENT]
        results = {turn.call_id: turn.text for turn in turns if turn.role == "tool"}
        for call in tasks:
            if named := re.findall(r"^agentId: ([\w-]+)", results.get(call.id, ""), re.MULTILINE):
                self.agent_of.setdefault(call.id, named[-1])
        prompts: dict[str, str] = {}
        linked = set(self.agent_of.values())
        for turn in turns:
            if turn.agent and turn.agent not in linked:
                prompts.setdefault(turn.agent, turn.text.strip())
        for call in tasks:
            asked = str(call.arguments.get("prompt")).strip()
            agent = next((agent for agent, prompt in prompts.items() if asked and asked in prompt), None)
            if agent and call.id not in self.agent_of:
                self.agent_of[call.id] = agent
                del prompts[agent]

    def _missing(self, turns: tuple[Turn, ...]) -> str:
        steps = [turn for turn in turns if turn.role == "assistant"]
        calls: dict[str, list[ToolCall]] = defaultdict(list)
        for step in steps:
            calls[step.agent] += step.tool_calls
        results = {turn.call_id: turn for turn in turns if turn.role == "tool"}
        for step in steps:
            for call in step.tool_calls:
                result = results.get(call.id)
                refused = result is not None and result.error and _NEVER_STARTED.match(result.text)
                ran = call.id in self.agent_of or (call.name in _STARTS_AGENT and not refused)
                if ran and self.agent_of.get(call.id) not in calls:
                    return f"a sub-agent that {call.name[:40]} started has no transcript"
        if any(agent not in calls for agent in self.expected):
            return "a sub-agent that a workflow started has no transcript"
        if any(len(calls[agent]) < count for agent, count in self.calls_made.items()):
            return "a sub-agent made more calls than its transcript holds"
        blocks = [mapping(block) for entry in self.entries for block in entry.blocks]
        made = {str(block.get("id")) for block in blocks}
        if any(str(block["tool_use_id"]) not in made for block in blocks if block.get("tool_use_id")):
            return "the log holds the result of a tool call, but not the call"
        return ""


def _blocks(content: object) -> list[Any]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}] if content else []
    return content if isinstance(content, list) else [content] if content else []


def _joined(entries: list[_Entry]) -> list[_Entry]:
    """Join an agent's responses that only add calls, with no result between them, to the response before."""
    kept: list[_Entry] = []
    latest: dict[str, _Entry] = {}
    for entry in entries:
        before = latest.get(entry.agent)
        adds_calls = entry.kind == "assistant" and all(map(_is_call, entry.blocks))
        if adds_calls and before and before.kind == "assistant" and any(map(_is_call, before.blocks)):
            before.blocks += entry.blocks
            before.unread += entry.unread
            before.copies += entry.copies
            continue
        kept.append(entry)
        if entry.kind in ("user", "assistant"):
            latest[entry.agent] = entry
    return kept


def _is_call(block: object) -> bool:
    return mapping(block).get("type") == "tool_use"


def _turns(entry: _Entry, source: TranscriptHeader) -> Iterator[Turn]:
    role = entry.kind
    if role == "assistant" and entry.remark and all(mapping(b).get("type") == "text" for b in entry.blocks):
        if text_of(entry.blocks) in _FIXED_WORDS:
            return
        role = "user"  # the program's words are no response of the model
    if entry.blocks:
        for turn in chat.turns([{"role": role, "model": entry.model, "content": entry.blocks}], source):
            yield replace(turn, agent=entry.agent, remark=entry.remark or turn.remark)


def _with_rest(entry: _Entry, turns: list[Turn], shown: Shown) -> list[Turn]:
    """Return the entry's turns with whatever else its lines held."""
    new = [each for each in map(shown.new_in, entry.copies) if each]
    shown.add(new)
    rest = list({as_json(each): each for each in (*entry.unread, *new) if each}.values())
    if not rest:
        return turns
    held = rest[0] if len(rest) == 1 else {"lines": rest}
    if not turns:
        return [notice(entry.kind, held, entry.agent, opaque=entry.opaque, is_output=entry.is_output)]
    return [replace(turns[0], unread="\n".join(filter(None, [turns[0].unread, as_json(held)]))), *turns[1:]]


def _outside_task(turns: tuple[Turn, ...]) -> Iterator[Turn]:
    """Keep what the program adds before the first response out of the task, which is the user's own words."""
    answered = False
    for turn in turns:
        answered = answered or turn.role == "assistant"
        if answered or turn.remark in ("", "queued") or not turn.text:
            yield turn
        else:
            yield replace(
                turn, text="", unread="\n".join(filter(None, [as_json({"text": turn.text}), turn.unread]))
            )
