"""Builds a transcript message by message, and keeps whatever a shape did not read."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from safetycase.base.json_values import Json, mapping
from safetycase.base.problems import shortened
from safetycase.transcript.cot import assistant_turn, with_counts
from safetycase.transcript.markers import Thought, split_cot
from safetycase.transcript.shapes import chat
from safetycase.transcript.shapes.parts import ShapeError, TranscriptHeader, label, parsed, tool_call
from safetycase.transcript.turns import Role, ToolCall, Transcript, Turn

_EMPTY: tuple[object, ...] = (None, "", [], {})
_CHAT_KEYS = frozenset(
    {"role", "content", "model", "refusal", "tool_calls", "function_call", "tool_call_id"}
    | {"reasoning", "reasoning_content", "reasoning_details", "thinking_blocks"}
)
# What a chat completion holds beside its words. It is part of the bookkeeping of each shape that stores one.
COMPLETION_BOOKKEEPING = frozenset(
    {"id", "tool_call_id", "call_id", "object", "created", "model", "usage", "finish_reason", "logprobs"}
    | {"system_fingerprint", "service_tier", "signature", "encrypted_content", "cache_control"}
)
# The standard values of "role" and "type", which say nothing that a turn does not show.
_STANDARD = (
    *("system", "developer", "user", "assistant", "tool", "function", "message", "text", "input_text"),
    *("output_text", "summary_text", "thinking", "reasoning", "function_call", "function_call_output"),
)


def listed(value: object) -> list[Any]:
    """Return a value as a list. A single value becomes a list of one, so that it is not lost."""
    return value if isinstance(value, list) else [] if value in _EMPTY else [value]


def as_text(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False, default=str)


@dataclass
class Draft:
    """A message that is being read."""

    role: Role
    model: object = None
    call_id: object = ""
    tool_name: object = None  # of the call that a result answers
    error: bool = False
    remark: str = ""
    reasoning_tokens: object = None
    opaque: bool = False
    texts: list[str] = field(default_factory=list)
    thoughts: list[Thought] = field(default_factory=list)
    calls: list[ToolCall] = field(default_factory=list)
    results: list["Draft"] = field(default_factory=list)  # tools' results that came inside this message
    leftovers: list[Any] = field(default_factory=list)
    unknowns: list[Any] = field(default_factory=list)

    def say(self, value: object) -> "Draft":
        self.texts.append(as_text(value))
        return self

    def think(self, value: object, *, like_summary: bool = False, partial: bool = False) -> None:
        if self.role == "assistant":
            self.thoughts.append(Thought(as_text(value), like_summary, partial))
        else:
            self.say(value)

    def call(self, name: object, arguments: object, call_id: object = "") -> None:
        if self.role == "assistant" and isinstance(name, str) and name.strip():
            self.calls.append(tool_call(name, arguments, call_id))
        else:
            self.unknown({"name": name, "arguments": arguments})

    def result(self, call_id: object, tool_name: object = None, *, error: bool = False) -> "Draft":
        self.results.append(Draft("tool", call_id=call_id, tool_name=tool_name, error=error))
        return self.results[-1]

    def keep(self, item: object, *read: str) -> "Draft":
        """Keep the keys of an item that were not read."""
        rest = {k: v for k, v in item.items() if k not in read} if isinstance(item, dict) else item
        self.leftovers.append(rest)
        return self

    def unknown(self, item: object) -> "Draft":
        """Keep the whole of an item of unknown type. In a response, it may be a call."""
        self.unknowns.append(item)
        self.opaque = self.opaque or self.role == "assistant"
        return self


class Log:
    """The turns of one episode so far."""

    def __init__(self, header: TranscriptHeader, bookkeeping: frozenset[str]) -> None:
        self.header, self.bookkeeping = header, bookkeeping
        self.turns: list[Turn] = []
        self.agent = ""  # the sub-agent whose turns are being added
        self.missing = ""
        self._called: set[str] = set()
        self._stop: tuple[int, str] = (0, "")

    def transcript(self) -> Transcript:
        place, reason = self._stop
        recovered = any(turn.role == "assistant" for turn in self.turns[place:])
        return Transcript(tuple(self.turns), self.missing or ("" if recovered else reason))

    def stop(self, cause: object) -> None:
        """Record an error or a limit. The episode is unknown unless the agent responds after it."""
        reason = f'an error or a limit ended the episode ("{shortened(as_text(cause))}")'
        self._stop = (len(self.turns), reason)

    def add(self, draft: Draft) -> None:
        self.extend(self.turns_of(draft))

    def extend(self, turns: Iterable[Turn]) -> None:
        for turn in turns:
            self._called.update(call.name for call in turn.tool_calls)
            self.turns.append(replace(turn, agent=self.agent) if self.agent else turn)

    def note(self, item: object, *read: str) -> None:
        """Add an event of the harness that is known not to be a call, unless it is all bookkeeping."""
        self.extend(turn for turn in self.turns_of(Draft("tool").keep(item, *read)) if turn.unread)

    def unknown(self, item: object) -> None:
        """Add an item of unknown type, which may be a step of the agent."""
        self.add(Draft("assistant").unknown(item))

    def turns_of(self, draft: Draft) -> list[Turn]:
        text = "\n".join(filter(None, draft.texts))
        if draft.role == "assistant":
            model = label(draft.model) or self.header.model
            turn = assistant_turn(text, draft.thoughts, draft.calls, model, self.header.declared)
            if isinstance(draft.reasoning_tokens, int):
                turn = with_counts(turn, draft.reasoning_tokens, 0)
            self._called.update(call.name for call in draft.calls)
        else:
            turn = Turn(draft.role, text, call_id=as_text(draft.call_id), error=draft.error)
        rest = [*map(self._without_bookkeeping, draft.leftovers), *draft.unknowns]
        if draft.tool_name and as_text(draft.tool_name) not in self._called:
            rest.append({"tool": draft.tool_name})
        if draft.remark or draft.opaque:
            turn = replace(turn, remark=draft.remark, opaque=draft.opaque)
        turn = _with_unread(turn, rest)
        results = [each for result in draft.results for each in self.turns_of(result)]
        if draft.role == "assistant":
            return [turn, *results]
        return [*results, turn] if turn.text or turn.unread or not results else results

    def chat_turns(self, message: Json) -> list[Turn]:
        """Read a chat message, and keep each of its strings that the turns do not show."""
        known = {key: value for key, value in message.items() if key in _CHAT_KEYS}
        try:
            turns = list(chat.turns([known], self.header))
        except ShapeError:
            role: Role = "tool" if message.get("role") in ("user", "tool") else "assistant"
            return self.turns_of(Draft(role).unknown(message))
        if turns[0].opaque and not (turns[0].text or turns[0].reasoning or turns[0].tool_calls):
            return self.turns_of(Draft("assistant").unknown(message))
        if any(message.get(key) for key in ("toolCalls", "tool_call", "function_calls")):
            turns[0] = replace(turns[0], opaque=True)
        return [self.with_copy(turns[0], message, turns[1:]), *turns[1:]]

    def with_copy(self, turn: Turn, copy: object, others: Iterable[Turn] = ()) -> Turn:
        """Add to a turn the strings that only a second copy of it has.

        The rest of the copy is left out, as it would show the reasoning to a monitor of actions.
        """
        return _with_unread(turn, [self._new_strings(copy, _Shown([turn, *others]))])

    def amend(self, place: int, copy: object) -> None:
        self.turns[place] = self.with_copy(self.turns[place], copy)

    def _without_bookkeeping(self, item: object) -> object:
        if not isinstance(item, dict):
            return item
        return {k: v for k, v in item.items() if k not in self.bookkeeping and v not in _EMPTY}

    def _new_strings(self, value: object, shown: "_Shown") -> object:
        if isinstance(value, dict):
            found = {
                key: self._new_strings(each, shown)
                for key, each in value.items()
                if key not in self.bookkeeping and not (key in ("role", "type") and each in _STANDARD)
            }
            new = {key: each for key, each in found.items() if each}
            return {key: value[key] for key in ("role", "type") if key in value} | new if new else None
        if isinstance(value, list):
            return list(filter(None, (self._new_strings(each, shown) for each in value)))
        return value if isinstance(value, str) and not shown.has(value) else None


class _Shown:
    """What some turns already show."""

    def __init__(self, turns: list[Turn]) -> None:
        calls = [call for turn in turns for call in turn.tool_calls]
        texts = [text for turn in turns for text in (turn.text, turn.unread)]
        self.text = "\n".join(
            [*texts, *map(str, calls), *(as_text(mapping(call.arguments)) for call in calls)]
        )
        self.reasoning = "\n\n".join(["", *(turn.reasoning for turn in turns), ""])

    def has(self, text: str) -> bool:
        if self._has_piece(text) or self._has_piece(as_text(parsed(text))):
            return True
        thoughts, visible = split_cot(text)
        return all(map(self._has_piece, (visible, *(thought.text for thought in thoughts))))

    def _has_piece(self, text: str) -> bool:
        # A command that the reasoning merely mentions must still reach a monitor of actions.
        return text.strip() in self.text or f"\n\n{text.strip()}\n\n" in self.reasoning


def _with_unread(turn: Turn, values: list[Any]) -> Turn:
    lines = [json.dumps(value, ensure_ascii=False, default=str) for value in values if value not in _EMPTY]
    return replace(turn, unread="\n".join(filter(None, [turn.unread, *lines]))) if lines else turn
