"""Rebuilds everything that happened in an Inspect sample.

A sample's `messages` are only the history that its agent was left with. Sub-agents' steps, trimmed steps and failed
attempts are in its events. So the events give the steps and their order, and the history adds what they lack.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from safetycase.base.json_values import Json, items, mapping
from safetycase.transcript.cot import with_counts
from safetycase.transcript.shapes import inspect_events as events
from safetycase.transcript.shapes.inspect_events import Place
from safetycase.transcript.turns import ToolCall, Transcript, Turn

if TYPE_CHECKING:
    from safetycase.transcript.shapes.inspect import Messages

_WORD = re.compile(r"\w+|[^\w\s()\[\]=,'\"]")  # less the marks with which Inspect writes a call as text
_HANDED_OFF = re.compile(r"Successfully transferred to \S+\.")
_NO_SUB_AGENT = "the log lacks a sub-agent's steps"


@dataclass(eq=False)
class _Entry:
    """One message, as its turns."""

    turns: list[Turn]
    agents: tuple[str, ...] = ()
    remark: str = ""
    named: bool = False  # the final history has its id, so a message with another id is no copy of it
    kept: bool = False  # the final history has it too
    followers: list[Turn] = field(default_factory=list)  # what only the final history has, just after it

    @cached_property
    def words(self) -> set[str]:
        return set(_WORD.findall(" ".join([self.turns[0].actions, *self.agents])))

    def covers(self, turns: list[Turn]) -> bool:
        """Return whether a message only retells this one, as Inspect does with `submit` and after a hand-off."""
        own, other = self.turns[0], turns[0]
        return turns == self.turns or (
            own.role == "assistant"
            and other.reasoning in own.reasoning
            and other.unread in own.unread
            and all(call in own.tool_calls for call in other.tool_calls)
            and all(turn in self.turns for turn in turns[1:])
            and self.words.issuperset(_WORD.findall(other.text))
        )


def whole_episode(reader: "Messages", sample: Json, history: list[Json]) -> Transcript:
    """Return the turns of every attempt at a sample, the failed ones first."""
    pool = events.message_pool(sample)
    logged = sample.get("events") or mapping(sample.get("transcript")).get("events")
    final = _Attempt(reader, pool, history, logged)
    turns, missing = list(final.turns()), final.missing
    count = sample.get("turn_count")
    if isinstance(count, int) and not logged and count > sum(turn.role == "assistant" for turn in turns):
        missing = "the log has no events, and its messages lack some of the model's replies"
    if not logged and any(_HANDED_OFF.match(turn.text) for turn in turns if turn.role == "tool"):
        missing = _NO_SUB_AGENT
    earlier: list[Turn] = []
    for retry in map(mapping, items(sample.get("error_retries"))):
        attempt = _Attempt(reader, pool, [], retry.get("events"))
        own = list(attempt.turns())
        if attempt.missing or not _is_whole_attempt(retry, own, Transcript(tuple(turns)).task):
            missing = "the sample was retried, and the log lacks steps of the failed attempt"
        earlier += (replace(turn, remark="retried") for turn in own)
    return Transcript((*earlier, *turns), missing)


def _is_whole_attempt(retry: Json, turns: list[Turn], task: str) -> bool:
    """Return whether the last request of a failed attempt, which is all that Inspect keeps, shows all its steps."""
    if not isinstance(logged := retry.get("events"), list):
        return False
    if not any(mapping(event).get("event") == "model" for event in logged):
        return True
    # An agent that is used as a tool takes the one argument "input".
    calls = (call for turn in turns for call in turn.tool_calls)
    delegated = any(
        call.name.startswith("transfer_to_") or set(call.arguments) == {"input"} for call in calls
    )
    return not delegated and Transcript(tuple(turns)).task == task


class _Attempt:
    def __init__(self, reader: "Messages", pool: list[Json], history: list[Json], logged: object) -> None:
        self._reader, self._pool, self._history = reader, pool, history
        self.missing = ""
        self._entries = [_Entry([])]
        self._steps: list[_Entry] = []
        self._known: dict[object, _Entry] = {}  # under each of the keys that `_keys` gives
        self._calls: set[ToolCall] = set()
        self._results: list[_Entry] = []  # of calls whose sub-agents may still be at work
        self._read_before: dict[str, tuple[Json, list[Turn]]] = {}
        self._last_request: list[Json] = []
        self._history_ids = {str(message["id"]) for message in history if message.get("id")}
        self._read(list(events.placed(logged)))

    def _read(self, placed: list[tuple[Json, Place]]) -> None:
        # A control protocol also asks the untrusted model for resamples that never run, and to monitor itself.
        chosen = {str(own.get("id")) for each in self._history if (own := self._reader.own(each)) is not each}
        ran = {str(event.get("id")) for event, _ in placed if event.get("event") == "tool"}
        for event, place in placed:
            if event.get("event") == "tool":
                self._add_call(event, place)
                self._add_unknown_keys(event, place)
                continue
            if event.get("event") != "model":
                self._entries.append(_Entry([self._reader.unknown(event)], place.agents))
                continue
            replies = events.replies(event)
            first = replies[0] if replies else {}
            acted = any(str(mapping(call).get("id")) in ran for call in items(first.get("tool_calls")))
            if chosen and not place.agents:
                took_part = acted or str(first.get("id")) in self._history_ids
                wanted = str(first.get("id")) in chosen or (took_part and event.get("role") != "trusted")
            else:
                wanted = acted or events.is_agents(event, place, self._reader.model)
            if wanted:
                self._add_request(event, place, replies)
                self._add_unknown_keys(event, place)
        self._add_results(())
        spans = {str(event.get("span_id")) for event, _ in placed}
        nested = any(place.agents for _, place in placed)
        for event, _ in placed:
            started = event.get("agent_span_id") or event.get("agent")
            if started and not (nested or str(started) in spans or event.get("error")):
                self.missing = _NO_SUB_AGENT

    def _add_unknown_keys(self, event: Json, place: Place) -> None:
        if rest := events.unknown_keys(event):
            self._entries.append(_Entry([Turn("tool", unread=rest)], place.agents))

    def _turns_of(self, message: Json) -> list[Turn]:
        """Read a message, once. The history and the events each hold a copy of most messages."""
        key = str(message.get("id"))
        if key not in self._read_before or self._read_before[key][0] != message:
            self._read_before[key] = message, self._reader.turns(message)
        return self._read_before[key][1]

    def _add_request(self, event: Json, place: Place, replies: list[Json]) -> None:
        if (sent := events.request_of(event, self._pool)) is None:
            self.missing = "the log lacks messages that the model was sent"
            sent = []
        self._add_results(place.agents)
        repeated = len(self._last_request) if sent[: len(self._last_request)] == self._last_request else 0
        self._last_request = sent
        for position, message in enumerate(map(mapping, sent[repeated:]), repeated):
            if message.get("role") == "assistant" and str(message.get("id")) in self._history_ids:
                continue  # it is read from the history, which has a control protocol's notes on it
            if (turns := self._turns_of(message)) and not self._find(message, turns, position):
                self._add(_Entry(turns, place.agents), message, position)
        for number, reply in enumerate(replies):
            turns = [*self._turns_of({**reply, "role": "assistant", "source": "generate"})]
            step = turns[0] = with_counts(turns[0], events.reasoning_tokens(event), 0)
            kept = str(reply.get("id")) in self._history_ids
            if events.overflowed(event) and not (kept or step.tool_calls or step.reasoning):
                notice = Turn("user", step.text, unread=step.unread)
                self._entries.append(_Entry([notice], place.agents, "context overflow"))
                continue
            aside = event.get("origin") not in (None, "agent")
            remark = "not chosen" if number else "side request" if aside else ""
            self._add(_Entry(turns, place.agents, remark), reply, len(sent))

    def _add_call(self, event: Json, place: Place) -> None:
        call = self._reader.call(event)
        if call not in self._calls:
            if call in self._history_calls:
                return
            # The solver made this call itself, or an approver changed the model's.
            self._add_results(place.agents)
            turn = Turn("assistant", tool_calls=(call,))
            self._add(_Entry([turn], place.agents, "run by the scaffold"), {}, -1)
        result = event.get("result")
        content = result if isinstance(result, str | list | dict | None) else str(result)
        message = {"role": "tool", "content": content, "tool_call_id": call.id, "error": event.get("error")}
        entry = _Entry(self._turns_of(message), place.agents)
        self._known |= dict.fromkeys(_keys(message, entry.turns, -1), entry)
        self._results.append(entry)

    @cached_property
    def _history_calls(self) -> set[ToolCall]:
        calls = (call for message in self._history for call in items(message.get("tool_calls")))
        return {self._reader.call(mapping(call)) for call in calls}

    def _add_results(self, agents: tuple[str, ...]) -> None:
        """Add the results of the calls that have ended by the time that this agent speaks, the innermost first."""
        depth = len(agents)
        ended = [entry for entry in self._results if len(entry.agents) >= depth]
        self._results = [entry for entry in self._results if len(entry.agents) < depth]
        self._entries += sorted(ended, key=lambda entry: -len(entry.agents))

    def _add(self, entry: _Entry, message: Json, position: int) -> None:
        self._entries.append(entry)
        self._known |= dict.fromkeys(_keys(message, entry.turns, position), entry)
        if entry.turns[0].role == "assistant":
            self._steps.append(entry)
            entry.named = str(message.get("id")) in self._history_ids
            self._calls.update(entry.turns[0].tool_calls)

    def _find(self, message: Json, turns: list[Turn], position: int) -> _Entry | None:
        """Return the entry of which this message is a copy."""
        found = (self._known.get(key) for key in _keys(message, turns, position))
        entry = next((each for each in found if each and each.covers(turns)), None)
        if entry or turns[0].role != "assistant":
            return entry
        unclaimed = (each for each in reversed(self._steps) if not (each.kept or each.named))
        return next((each for each in unclaimed if each.covers(turns)), None)

    def turns(self) -> Iterator[Turn]:
        """Yield the events' turns, with those that only the final history has in their places among them."""
        last = self._entries[0]
        for position, message in enumerate(self._history):
            if not (turns := self._turns_of(message)):
                continue
            if len(self._entries) > 1 and (entry := self._find(message, turns, position)):
                entry.kept, last = True, entry
            else:
                last.followers += turns
        for entry in self._entries:
            agent = " > ".join(entry.agents)
            trimmed = not (entry.kept or agent) and entry.turns and entry.turns[0].role == "assistant"
            remark = "" if entry.kept else entry.remark or ("trimmed" if trimmed else "")
            if agent or remark:
                yield from (replace(turn, agent=agent, remark=remark) for turn in entry.turns)
            else:
                yield from entry.turns
            yield from entry.followers


def _keys(message: Json, turns: list[Turn], position: int) -> list[object]:
    """Return the keys under which a copy of a message finds it. Older logs and agent bridges do not keep ids."""
    turn = turns[0]
    if turn.role == "tool":
        return [turn]
    return [*([(str(message["id"]), turn.role)] if message.get("id") else []), (position, turn)]
