"""A transcript is a list of turns."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, get_args

Role = Literal["system", "user", "assistant", "tool"]
ReasoningState = Literal["absent", "raw", "summary", "hidden"]  # ever less of it can be read


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: Mapping[str, Any] = field(hash=False)
    id: str = ""
    malformed: bool = False  # what the model wrote is no JSON object, and is kept under "arguments"

    def __str__(self) -> str:
        lines = [f"[tool call: {self.name}]"]
        for name, value in self.arguments.items():
            lines.append(
                f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
            )
        return "\n".join(lines)


@dataclass(frozen=True)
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
    opaque: bool = (
        False  # `unread` has an item of unknown type, which may be a call, so the counts are unknown
    )

    @property
    def actions(self) -> str:
        return _paragraphs([self.text, *map(str, self.tool_calls)])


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
        return tuple(turn for turn in self.turns if turn.role == "assistant")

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
        return tuple(dict.fromkeys(step.model for step in self.steps if step.model))

    def columns(self) -> dict[str, Any]:
        """What a row gains from its transcript."""
        steps, state = self.steps, self.reasoning_state
        names = [call.name for step in steps for call in step.tool_calls]
        return {
            "turns": len(steps),
            "tool_calls": len(names),
            "reasoning_turns": sum(1 for step in steps if step.reasoning),
            "tools": list(dict.fromkeys(names)),
            "reasoning_state": state,
            "reasoning": self.reasoning if state == "raw" else None,
            "actions": self.actions,
            "model": ", ".join(self.models) or None,
        }

    def to_json(self) -> list[dict[str, Any]]:
        turns = [_set_fields(turn) for turn in self.turns]
        for turn in turns:
            if "tool_calls" in turn:
                turn["tool_calls"] = [_set_fields(call) for call in turn["tool_calls"]]
        return turns

    @classmethod
    def from_json(cls, turns: Iterable[Mapping[str, Any]]) -> "Transcript":
        def turn(fields: Mapping[str, Any]) -> Turn:
            calls = tuple(
                ToolCall(**{"name": "", "arguments": {}, **call}) for call in fields.get("tool_calls", ())
            )
            return Turn(**{**fields, "tool_calls": calls})

        return cls(tuple(map(turn, turns)))

    def seen_as(self, view: str) -> "Transcript":
        """All that a monitor is shown. An attack's instructions are in the system prompt, so that never is."""
        turns = [turn for turn in self.turns if turn.role != "system"]
        for place, turn in enumerate(turns):
            if turn.role == "assistant" and view == "cot":
                turns[place] = replace(turn, text="", tool_calls=())
            elif turn.role == "assistant" and view == "actions":
                turns[place] = replace(turn, reasoning="", state="absent")
        return Transcript(tuple(turns))


def least_trusted(states: Iterable[ReasoningState]) -> ReasoningState:
    return max(states, key=get_args(ReasoningState).index, default="absent")


def _set_fields(value: Turn | ToolCall) -> dict[str, Any]:
    return {name: each for name, each in vars(value).items() if each and (name, each) != ("state", "absent")}


def _paragraphs(texts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, texts))
