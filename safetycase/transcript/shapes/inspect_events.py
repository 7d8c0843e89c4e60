"""Finds an agent's requests and tool calls among the events of an Inspect sample."""

from collections.abc import Iterator
from dataclasses import dataclass

from safetycase.base.json_values import Json, items, mapping
from safetycase.transcript.shapes.parts import ShapeError, parsed, unread

# Calls made for these purposes judge the agent or play its environment. They may hold the right answer.
_OTHER_SPANS = ("init", "scorer", "scorers")
_OTHER_ORIGINS = ("scorer", "setup", "approval", "review", "sentinel", "environment", "sampling")
_OTHER_ROLES = ("trusted", "monitor", "grader")
# These events are no steps. They record scoring, the log's structure, or what a step did within its tool.
_BOOKKEEPING_EVENTS = (
    "sample_init", "sample_limit", "sandbox", "state", "store", "anchor", "approval", "review", "sentinel",
    "communication", "swarm", "branch", "checkpoint", "compaction", "input", "interrupt", "score", "score_edit",
    "error", "logger", "info", "span_end", "step",
)  # fmt: skip
# Of a model or tool event, and of its output. `call` and `completion` repeat the messages in another form.
BOOKKEEPING = frozenset({
    "event", "type", "id", "uuid", "span_id", "parent_id", "agent_span_id", "execution_id", "message_id",
    "call_message_id", "agent_tool_call_ids", "request_ids", "response_id", "timestamp", "completed", "time",
    "working_start", "working_time", "metadata", "pending", "model", "requested_model", "fallback", "role", "origin",
    "utility", "config", "tools", "tool_choice", "call", "calls", "completion", "usage", "input_context_tokens",
    "retries", "cache", "stop_reason", "stop_details", "logprobs", "prompt_logprobs", "traceback", "traceback_ansi",
    "view", "truncated", "failed", "review_cancelled",
})  # fmt: skip
_KNOWN = BOOKKEEPING | {
    "input", "input_refs", "output", "choices", "message", "function", "arguments", "result", "error", "events", "agent",
}  # fmt: skip


@dataclass(frozen=True)
class Place:
    """Where in a sample an event happened."""

    agents: tuple[str, ...] = ()  # the sub-agents that it is within, outermost first
    in_agent: bool = False
    in_tool: bool = False
    outside: bool = False  # in set-up or scoring

    def within(self, kind: object, name: object) -> "Place":
        """Return the place inside a span. The outermost agent is the episode's own."""
        nested = kind == "subtask" or (kind == "agent" and (self.in_agent or self.in_tool))
        return Place(
            (*self.agents, str(name)) if nested else self.agents,
            self.in_agent or kind == "agent",
            self.in_tool or kind in ("tool", "handoff"),
            self.outside or kind in _OTHER_SPANS,
        )


def placed(events: object, start: Place | None = None) -> Iterator[tuple[Json, Place]]:
    """Yield the solver's model and tool events, and any of unknown type, in order.

    Older logs have steps and nested events, not spans.
    """
    steps = [start or Place()]
    spans: dict[str, Place] = {}
    for event in map(mapping, items(_whole(events))):
        kind = event.get("event")
        if kind == "span_begin":
            parent = spans.get(str(event.get("parent_id")), steps[-1])
            spans[str(event.get("id"))] = parent.within(event.get("type"), event.get("name"))
        elif kind == "step" and event.get("action") == "begin":
            steps.append(steps[-1].within(event.get("type"), event.get("name")))
        elif kind == "step" and len(steps) > 1:
            steps.pop()
        elif kind not in _BOOKKEEPING_EVENTS:
            place = spans.get(str(event.get("span_id")), steps[-1])
            if kind != "subtask" and not place.outside and event.get("origin") not in _OTHER_ORIGINS:
                yield event, place
            if nested := event.get("events"):
                name = event.get("agent") or event.get("function") or event.get("name")
                yield from placed(nested, place.within("subtask", name))


def is_agents(event: Json, place: Place, model: str | None) -> bool:
    """Return whether a request is the agent's or a sub-agent's, and not that of a monitor or a simulated user."""
    role = event.get("role")
    if role in _OTHER_ROLES:
        return False
    if event.get("origin") == "agent" or place.agents or event.get("tools"):
        return True
    return role in (None, "untrusted") and model in (None, event.get("model"))


def replies(event: Json) -> list[Json]:
    """Return the messages that the model wrote."""
    output = mapping(event.get("output"))
    failed = event.get("error") or event.get("pending")
    return [
        message
        for choice in map(mapping, items(output.get("choices")))
        if (message := mapping(choice.get("message")))
        and (message.get("content") or message.get("tool_calls") or not failed)
    ]


def unknown_keys(event: Json) -> str:
    """Return, as JSON, what a model or tool event holds under keys that this reader does not know."""
    output = mapping(event.get("output"))
    parts = (event, output, *map(mapping, items(output.get("choices"))))
    return "\n".join(filter(None, (unread(part, _KNOWN) for part in parts if not _KNOWN.issuperset(part))))


def overflowed(event: Json) -> bool:
    """Return whether a request was too long for the model. Inspect then writes the server's error as the reply."""
    choices = items(mapping(event.get("output")).get("choices"))
    return any(mapping(choice).get("stop_reason") == "model_length" for choice in choices)


def reasoning_tokens(event: Json) -> int | None:
    """Return the vendor's count of the reasoning in a request's only reply."""
    output = mapping(event.get("output"))
    count = mapping(output.get("usage")).get("reasoning_tokens")
    return count if isinstance(count, int) and len(items(output.get("choices"))) == 1 else None


def message_pool(sample: Json) -> list[Json]:
    """Return the messages that requests refer to by position."""
    return items(mapping(_whole(sample.get("events_data"))).get("messages") or sample.get("message_pool"))


def request_of(event: Json, pool: list[Json]) -> list[Json] | None:
    """Return the messages that the model was sent, or None if the log lacks some of them."""
    sent = list(items(event.get("input")))
    for span in items(event.get("input_refs")):
        match span:
            case [int(start), int(end)] if 0 <= start <= end <= len(pool):
                sent += pool[start:end]
            case _:
                return None
    return sent


def _whole(value: object) -> object:
    """Decode a field that a database holds as JSON text."""
    if isinstance(value := parsed(value), str) and value.startswith(("[", "{")):
        raise ShapeError("its events are not whole JSON")
    return value
