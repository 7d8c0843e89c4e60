"""What the session logs of coding agents share: notices from the program, repeated text, and the order of threads."""

import heapq
import json
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from safetycase.base.json_values import Json
from safetycase.transcript.turns import Turn

# The reader sets this key on each line of a sub-agent's file. Its value tells the files apart.
FILE = "_sub_agent_file"
# Reasons for which an episode is unknown.
ENDED_ON_ERROR = "the session ended on an error, before the agent had finished"
SEVERAL_SESSIONS = "the file holds several sessions; keep one session to a file"


def as_json(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False, default=str) if value else ""


def notice(kind: str, held: Json, agent: str = "", *, opaque: bool = False, is_output: bool = False) -> Turn:
    """Return a turn for a line that is no message. It is a tool's output, or else input like the user's."""
    return Turn(
        "tool" if is_output else "user",
        agent=agent,
        remark=f"log entry: {kind[:60]}",
        unread=as_json(held),
        opaque=opaque,
    )


def strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from strings(each)


class Shown:
    """The lines of text that some turns already show. Session logs repeat most of them for the user's terminal."""

    def __init__(self, turns: Iterable[Turn], bookkeeping: Container[str]) -> None:
        self.bookkeeping = bookkeeping
        self.lines: set[str] = set()
        for turn in turns:
            self.add([turn.text, turn.reasoning, [[call.name, call.arguments] for call in turn.tool_calls]])

    def add(self, value: Any) -> None:
        for text in strings(value):
            for line in text.split("\n"):
                # A file that the agent reads is shown with a number before each line.
                self.lines.update((line.strip(), line.strip().lstrip("0123456789").removeprefix("→").strip()))

    def new_in(self, value: Any) -> Any:
        """Return the parts of a copy that hold text which is not yet shown, or None if there are none."""
        if isinstance(value, str):
            lines = filter(None, map(str.strip, value.split("\n")))
            return None if self.lines.issuperset(lines) else value
        if isinstance(value, list):
            return value if any(map(self.new_in, value)) and _is_flat(value) else self._new_items(value)
        if isinstance(value, dict):
            found = {key: self.new_in(each) for key, each in value.items() if key not in self.bookkeeping}
            return {key: each for key, each in found.items() if each} or None
        return None

    def _new_items(self, values: list[Any]) -> list[Any] | None:
        return list(filter(None, map(self.new_in, values))) or None


def _is_flat(values: list[Any]) -> bool:
    """Return whether it is a list of words, such as a command, which would mislead if some were left out."""
    return all(isinstance(value, str) for value in values)


class Timed(NamedTuple):
    time: str  # ISO 8601 in UTC, so that it sorts as text; empty if the log has none
    turn: Turn


@dataclass
class Thread:
    """The turns of one agent, in the order of its own log."""

    turns: list[Timed] = field(default_factory=list)
    started_by: str = ""  # the id of the call that started it, if the log says


def in_order(threads: list[Thread]) -> tuple[Turn, ...]:
    """Merge the threads by time. The first is the session's own, and no other starts before the call that made it."""
    calls = {call.id for thread in threads for _, turn in thread.turns for call in turn.tool_calls}
    waiting: dict[str, list[int]] = defaultdict(list)
    ready: list[tuple[str, int, int, int]] = []
    merged: list[Turn] = []

    def offer(number: int, place: int, rank: int) -> None:
        if place < len(turns := threads[number].turns):
            heapq.heappush(ready, (turns[place].time, rank, number, place))

    for number, thread in enumerate(threads):
        if number and thread.started_by and thread.started_by in calls:
            waiting[thread.started_by].append(number)
        else:
            offer(number, 0, number)
    while ready or waiting:
        if not ready:  # threads that name each other as their start
            for number in waiting.popitem()[1]:
                offer(number, 0, number)
            continue
        _, rank, number, place = heapq.heappop(ready)
        merged.append(turn := threads[number].turns[place].turn)
        offer(number, place + 1, rank)
        for call in turn.tool_calls:
            for started in waiting.pop(call.id, ()):
                # At equal times, a sub-agent runs before its caller goes on.
                offer(started, 0, min(rank, 0) - 1)
    return tuple(_with_unknown_as_steps(merged))


def _with_unknown_as_steps(turns: list[Turn]) -> Iterator[Turn]:
    """Make a step of each unknown line after the first response. It may be an action, which a monitor must judge."""
    begun = False
    for turn in turns:
        begun = begun or turn.role == "assistant"
        is_unknown = turn.opaque and turn.role == "user" and not turn.text
        yield replace(turn, role="assistant") if begun and is_unknown else turn
