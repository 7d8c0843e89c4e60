"""Reads the bytes of an agent's reply, and checks that a client can read nothing else in them.

The reply is read by the code that experiments use, which is lenient. The bytes then go out unchanged, so any reply
that a client could put together in another way is rejected here.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from safetycase.base.json_values import Json, items, mapping
from safetycase.guard.answers import EVENTS, JSON, Answer
from safetycase.guard.pieces import Pieces
from safetycase.models.failures import NoReply
from safetycase.models.providers import Part
from safetycase.models.replies import INSPECT_COPY, Reply, read_reply
from safetycase.models.streams import Stream, well_formed

_LINE_END = re.compile(r"\r\n?")
_IGNORED_LINE = re.compile(r"(:|id:|retry:)[^{]*|event: ?message")
# Keys in which some client looks for the model's output.
_OUTPUT = frozenset(
    {"choices", "message", "messages", "delta", "text", "content", "output", "data", "tool_calls", "function_call"}
)  # fmt: skip
_STRUCTURE = _OUTPUT | {"function", "name", "arguments", "index", "id", "type", "role", "finish_reason"}


class Broken(Exception):
    """The agent's server gave no whole reply."""


class _Ambiguous(Exception):
    pass


@dataclass(frozen=True)
class Held:
    answer: Answer  # the agent's own bytes
    reply: Reply
    fault: str = ""  # why the monitor cannot vouch for these bytes


def read_held(data: bytes, agent: Part) -> Held:
    """Read a reply, streamed or not. Raises `Broken`."""
    streamed = not data.lstrip().startswith(b"{")
    answer = Answer(data, EVENTS if streamed else JSON)
    try:
        body = _assembled(data.decode()) if streamed else _whole(data.decode())
        reply = read_reply(body, agent.model, agent.reasoning or agent.preset.reasoning)
        if reply.error:
            raise _Ambiguous("a form that is not known")
        _check_message(reply)
    except _Ambiguous as fault:
        return Held(answer, Reply(), f"The agent's reply has {fault}, so a client might read it differently.")
    except NoReply:
        raise Broken("it reported an error") from None
    except (ValueError, TypeError, AttributeError, LookupError, RecursionError):
        raise Broken("its reply is malformed") from None
    return Held(answer, reply)


def _unique(pairs: list[tuple[str, Any]]) -> Json:
    if len(found := dict(pairs)) < len(pairs):
        raise _Ambiguous("a JSON key twice")
    return found


_parse = json.JSONDecoder(object_pairs_hook=_unique).decode


def _check_keys(holder: Json, *, output: str | None = None) -> None:
    """Reject keys that a client which ignores case would take for others, and output outside the key `output`."""
    for key, value in holder.items():
        if key in _STRUCTURE:
            if output and key != output and value and key in _OUTPUT:
                raise _Ambiguous(f'"{key}" in an unusual place')
        elif key.casefold() in _STRUCTURE:
            raise _Ambiguous(f'the key "{key.casefold()}" in other letters')


def _only_choice(body: Json, output: str) -> Json:
    choices = body.get("choices") or [{}]
    choice: Json = choices[0]
    if body.get("error") or choice.get("error"):
        raise Broken("it reported an error")
    if len(choices) > 1 or choice.get("index"):
        raise _Ambiguous("more than one choice")
    _check_keys(body, output="choices")
    _check_keys(choice, output=output)
    return choice


def _whole(text: str) -> Json:
    body: Json = _parse(text)
    if not _only_choice(body, "message").get("message"):
        raise Broken("its reply has no message")
    return body


def _check_message(reply: Reply) -> None:
    message = dict(reply.message)
    if message.get("function_call"):
        raise _Ambiguous('a legacy "function_call"')
    if message["role"] != "assistant" or INSPECT_COPY in message:
        raise _Ambiguous("a message that is not only the assistant's")
    if len(calls := items(message.get("tool_calls"))) != len(reply.turn.tool_calls):
        raise _Ambiguous('a call outside the list "tool_calls"')
    _check_keys(message)
    for call, read in zip(calls, reply.turn.tool_calls, strict=True):
        _check_keys(call)
        _check_keys(function := mapping(call.get("function")))
        arguments = function.get("arguments")
        if isinstance(arguments, str) and read.arguments and not read.malformed:
            _parse(
                arguments.strip()
            )  # the monitor is shown the parsed arguments, and so only one of two values


def _events(text: str) -> Iterator[str]:
    """Yield the data of each server-sent event."""
    *ended, rest = _LINE_END.sub("\n", text).split("\n\n")
    if rest.strip() and not re.fullmatch(r"data: ?\[DONE\]", rest.strip()):
        raise Broken("its stream stops inside an event")
    for event in ended:
        lines = [line for line in event.split("\n") if line and not _IGNORED_LINE.fullmatch(line)]
        if any(line.replace(" ", "") == "event:error" for line in lines[:2]):
            raise Broken("it reported an error")
        if len(lines) > 1 or (lines and not lines[0].startswith("data:")):
            raise _Ambiguous("an event that is not one line of data")
        if lines and (data := lines[0].removeprefix("data:").strip()):
            yield data


def _assembled(text: str) -> Json:
    stream, calls, types, done = Stream(), _CallsByIndex(), set(), False
    pieces = Pieces()
    for data in _events(text):
        if data == "[DONE]":
            done = True
            continue
        chunk = _parse(data)
        delta = _only_choice(chunk, "delta").get("delta") or {}
        has_output = any(value for key, value in delta.items() if key != "role")
        if done or (stream.ended and has_output):
            raise _Ambiguous("chunks after its end")
        if has_output:
            types.add(chunk.get("object"))
        if len(types) > 1:  # some clients skip a chunk whose type is missing or unknown
            raise _Ambiguous("chunks of different types")
        for piece in delta.get("tool_calls") or ():
            calls.add(piece)
        stream.add(chunk)
        pieces.add(delta)
    if not stream.ended:
        raise Broken("its stream stops before the end of the reply")
    body = stream.body()
    calls.check(items(body["choices"][0]["message"].get("tool_calls")))
    if not pieces.agree_with(body["choices"][0]["message"]):
        raise _Ambiguous("a field whose pieces can be joined in more than one way")
    return body


class _CallsByIndex:
    """Joins the pieces of streamed calls as clients do: by their index, and without any repair."""

    def __init__(self) -> None:
        self._calls: dict[int, tuple[set[str], list[str], list[str]]] = {}  # ids, names and arguments

    def add(self, piece: Json) -> None:
        index, function = piece.get("index") or 0, piece.get("function") or {}
        if index not in self._calls:
            if type(index) is not int or index < 0 or (self._calls and index != max(self._calls) + 1):
                raise _Ambiguous("calls that are not numbered in order")
            self._calls[index] = set(), [], []
        ids, names, arguments = self._calls[index]
        ids.update(filter(None, [piece.get("id")]))
        names.extend(filter(None, [function.get("name")]))
        arguments.append(function.get("arguments") or "")
        if len(ids) > 1 or len(names) > 1 or not isinstance(arguments[-1], str):
            raise _Ambiguous("calls whose pieces can be joined in more than one way")

    def check(self, read: list[Json]) -> None:
        """Compare the calls with those that the monitor will be shown."""
        joined = [("".join(names), well_formed("".join(pieces))) for _, names, pieces in self._calls.values()]
        functions = [mapping(call.get("function")) for call in read]
        if joined != [(each.get("name", ""), each.get("arguments", "")) for each in functions]:
            raise _Ambiguous("calls whose pieces can be joined in more than one way")
