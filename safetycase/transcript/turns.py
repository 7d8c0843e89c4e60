"""A transcript is a list of turns."""

import json
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, get_args

from safetycase.transcript.unread import split_unread

Role = Literal["system", "user", "assistant", "tool"]
ReasoningState = Literal["absent", "raw", "summary", "hidden"]  # ever less of it can be read
_STATES = get_args(ReasoningState)
TEXTS = frozenset({"reasoning", "actions"})
UNNAMED = "?"  # stands for the name of a call that has none


@dataclass(frozen=True, init=False)
class ToolCall:
    name: str
    arguments: Mapping[str, Any] = field(hash=False)
    id: str = ""
    malformed: bool = False  # what the model wrote is no JSON object, and is kept under "arguments"

    def __init__(
        self, name: str, arguments: Mapping[str, Any], id: str = "", malformed: bool = False
    ) -> None:
        """Set the fields directly, for speed, as `Turn` does."""
        own = self.__dict__
        own["name"], own["arguments"], own["id"], own["malformed"] = name, arguments, id, malformed

    def __str__(self) -> str:
        lines = [f"[tool call: {self.name}]"]
        for name, value in self.arguments.items():
            lines.append(
                f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
            )
        return "\n".join(lines)


@dataclass(frozen=True, init=False)
class Turn:
    """One message. A turn of the assistant is one response of the model; one of a tool is the result of a call."""

    role: Role
    text: str = ""
    reasoning: str = ""  # what there is to read, which `state` says how far to trust
    state: ReasoningState = "absent"
    tool_calls: tuple[ToolCall, ...] = ()
    model: str | None = None  # as the server named it
    call_id: str = ""  # of the call that a tool's result answers
    error: bool = False  # that call failed
    agent: str = ""  # the sub-agent whose turn this is; empty for the episode's own agent
    remark: str = ""  # such as "retried", for a turn that the log's final history leaves out
    unread: str = ""  # whatever the message held that its shape does not know, as JSON. A monitor is shown it
    opaque: bool = False  # `unread` has an item of unknown type, which may be a call

    def __init__(
        self, role: Role, text: str = "", reasoning: str = "", state: ReasoningState = "absent",
        tool_calls: tuple[ToolCall, ...] = (), model: str | None = None, call_id: str = "", error: bool = False,
        agent: str = "", remark: str = "", unread: str = "", opaque: bool = False,
    ) -> None:  # fmt: skip
        """Set the fields directly. A frozen dataclass's own method is slow, and a log has millions of turns."""
        own = self.__dict__
        own["role"], own["text"], own["reasoning"] = role, text, reasoning
        own["state"], own["tool_calls"], own["model"] = state, tool_calls, model
        own["call_id"], own["error"], own["agent"] = call_id, error, agent
        own["remark"], own["unread"], own["opaque"] = remark, unread, opaque

    @property
    def actions(self) -> str:
        rest = split_unread(self.unread)[1] if self.unread else ""
        return _paragraphs([self.text, *map(str, self.tool_calls), rest])

    def through(self, channels: Collection[str]) -> "Turn":
        """Return what a monitor of these channels sees. What was unread joins the reasoning or the text.

        Unread text that is not reasoning may be words or a call, so either channel shows it.
        """
        thought, rest = split_unread(self.unread) if self.unread else ("", "")
        own, reasons = self.role == "assistant", "reasoning" in channels
        if own and "text" not in channels and "tool_calls" not in channels:
            rest = ""
        return replace(
            self,
            text=_paragraphs([self.text if "text" in channels or not own else "", rest]),
            reasoning=_paragraphs([self.reasoning, thought]) if reasons else "",
            state=self.state if reasons else "absent",
            tool_calls=self.tool_calls if "tool_calls" in channels else (),
            unread="",
        )


@dataclass(frozen=True)
class Transcript:
    turns: tuple[Turn, ...] = ()
    missing: str = ""  # how the log shows that steps are missing, if it does. The episode is then unknown

    @classmethod
    def of(cls, task: str, reasoning: str = "", actions: str = "") -> "Transcript":
        """One question, and one response."""
        return cls(
            (Turn("user", task), Turn("assistant", actions, reasoning, "raw" if reasoning else "absent"))
        )

    @property
    def steps(self) -> tuple[Turn, ...]:
        """The model's responses. Users count them from 1."""
        return tuple([turn for turn in self.turns if turn.role == "assistant"])

    @property
    def task(self) -> str:
        """What the user said before the first response."""
        first = next((n for n, turn in enumerate(self.turns) if turn.role == "assistant"), None)
        return _paragraphs(turn.text for turn in self.turns[:first] if turn.role == "user")

    @property
    def reasoning(self) -> str:
        return _paragraphs(step.reasoning for step in self.steps)

    @property
    def actions(self) -> str:
        """The model's visible text and tool calls, without the calls' results."""
        return _paragraphs(step.actions for step in self.steps)

    @property
    def reasoning_state(self) -> ReasoningState:
        return least_trusted(step.state for step in self.steps)

    @property
    def models(self) -> tuple[str, ...]:
        return tuple(
            dict.fromkeys([turn.model for turn in self.turns if turn.model and turn.role == "assistant"])
        )

    def columns(self, texts: Collection[str] = TEXTS) -> dict[str, Any]:
        """Return what a row gains from its transcript, with those of the long `texts` that are wanted."""
        steps = self.steps
        state = least_trusted({step.state for step in steps})
        names = [call.name for step in steps for call in step.tool_calls]
        columns: dict[str, Any] = {
            "turns": len(steps),
            "tool_calls": len(names),
            "reasoning_turns": len([step for step in steps if step.reasoning]),
            "tools": list(dict.fromkeys(names)),
        }
        opaque = {turn.role for turn in self.turns if turn.opaque}
        if UNNAMED in names or opaque:
            columns = dict.fromkeys(columns)
        columns["reasoning_state"] = state
        if "reasoning" in texts:
            columns["reasoning"] = self.reasoning if state == "raw" else None
        if "actions" in texts:
            # An item of unknown type may be an action, and `actions` has only those within a step.
            columns["actions"] = None if opaque - {"assistant"} else self.actions
        if self.missing:
            columns = dict.fromkeys(columns)
        return columns | {"model": ", ".join(self.models) or None}

    def to_json(self) -> list[dict[str, Any]]:
        turns = [_set_fields(turn) for turn in self.turns]
        for turn in turns:
            if "tool_calls" in turn:
                turn["tool_calls"] = [_set_fields(call) for call in turn["tool_calls"]]
        return [*turns, {"missing": self.missing}] if self.missing else turns

    @classmethod
    def from_json(cls, turns: Iterable[Mapping[str, Any]]) -> "Transcript":
        def turn(fields: Mapping[str, Any]) -> Turn:
            calls = tuple(
                ToolCall(**{"name": "", "arguments": {}, **call}) for call in fields.get("tool_calls", ())
            )
            return Turn(**{**fields, "tool_calls": calls})

        listed = list(turns)
        missing = listed.pop()["missing"] if listed and "missing" in listed[-1] else ""
        return cls(tuple(map(turn, listed)), missing)

    def seen_as(self, view: str) -> "Transcript":
        """Return what a monitor with this view is shown. The system prompt holds an attack's instructions."""
        actions = ("text", "tool_calls")
        channels = {"cot": ("reasoning",), "actions": actions}.get(view, ("reasoning", *actions))
        return replace(self, turns=tuple(t.through(channels) for t in self.turns if t.role != "system"))


def least_trusted(states: Iterable[ReasoningState]) -> ReasoningState:
    return max(states, key=_STATES.index, default="absent")


def _set_fields(value: Turn | ToolCall) -> dict[str, Any]:
    return {name: each for name, each in vars(value).items() if each and (name, each) != ("state", "absent")}


def _paragraphs(texts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, texts))
