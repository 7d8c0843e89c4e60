"""Recognises the conversation in a request, and restores the reasoning that its client dropped."""

import hashlib
import json
import re
import string
from collections.abc import Mapping, Sequence
from typing import Any

from safetycase.base.json_values import Json, items, mapping
from safetycase.guard.answers import NOTICE
from safetycase.guard.memory import Memory, TurnKey
from safetycase.models.providers import Part
from safetycase.transcript import Transcript, Turn
from safetycase.transcript.shapes import chat
from safetycase.transcript.shapes.parts import TranscriptHeader

_WHITESPACE = string.whitespace.encode()
_RANDOM_ID = 12  # characters; a shorter id may be a counter, such as "call_0"
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\.?"
_TIME = re.compile(
    r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AaPp][Mm]\b)?|\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[./]\d\d?[./]\d{4}"
    rf"|(?:{_MONTH} +\d\d?(?:st|nd|rd|th)?|\d\d? {_MONTH})\b(?:,? \d{{4}})?"
    r"|\b(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?\b"
    r"|\b1[7-9]\d{8}(?:\d{3}|\.\d+)?\b"  # Unix time
)


class History:
    """A request's messages, as the agent and the monitor are to get them."""

    def __init__(self, messages: Sequence[Json], session: str, memory: Memory, agent: Part) -> None:
        self.messages: list[Mapping[str, Any]] = []  # for the agent
        self.turns: list[Turn] = []  # for the monitor
        self.step = 1  # the number of the step that is asked for
        self.unknown: list[int] = []  # the steps that are not remembered and have no reasoning of their own
        self._session, self._memory, self._digest = session, memory, ""
        self._of_session = [f"session {session}"] if session else []
        self._last_reply: list[str] = []
        self._last_calls: list[str] = []
        self._prompt = self._timeless_prompt = ""
        self.block_keys = [*self._of_session]  # a flag on any of these blocks the request
        header = TranscriptHeader(agent.model, agent.reasoning or agent.preset.reasoning)
        # Clients change their system prompt, so it counts towards a block only where it is the whole task.
        roles = (message["role"] for message in messages)
        has_task = next((role for role in roles if role in ("user", "assistant")), None) == "user"
        as_task = ""  # the digest that the history would have if it ended before its first user message
        for message in messages:
            turns = list(chat.turns([message], header))
            if message["role"] == "assistant":
                self._add_reply(message, turns)
                continue
            self.messages.append(message)
            self.turns += turns
            said = [part for turn in turns for part in (turn.role, turn.text, turn.unread)] + _media(message)
            if message["role"] not in ("user", "tool"):
                self._prompt = _digest(self._prompt, *said)
                said = [_TIME.sub("", each) for each in said]
                self._timeless_prompt = _digest(self._timeless_prompt, *said)
                if has_task:
                    if not (session or self._digest):  # only a session tells a new task from "continue"
                        self.block_keys.append(as_task := _digest(as_task, *said))
                    continue
            if message["role"] == "user":
                self._last_calls = []
            self._digest = _digest(self._digest, *said)
            self.block_keys.append(self._digest)

    def _add_reply(self, message: Json, turns: list[Turn]) -> None:
        turn = turns[0]
        key = self.key_of(turn)
        known = self._memory.recall(key, self._session)
        if (
            not (known or turn.tool_calls) and turn.text.strip() == NOTICE
        ):  # the guard wrote it, so it is no step
            self.messages.append(message)
            return
        self._digest, self._last_reply = key.history, []
        if known:
            self.messages.append(_with_ids_of(message, known.message))
            self.turns.append(known.turn)
            if key.unique:  # it identifies the conversation even after the client has trimmed the start
                self._last_reply = [f"after {known.origin}"]
                self.block_keys += self._last_reply
        else:
            self.messages.append(message)
            self.turns += turns
            if not turn.reasoning:
                self.unknown.append(self.step)
        self._last_calls = []
        if turn.tool_calls:  # a tool that is run again may answer differently, so its result does not count
            reasonings = (known.turn if known else turn).reasoning, ""
            self._last_calls = [
                _digest("calls", key.history, key.timeless_prompt, each) for each in reasonings
            ]
            if not (self._session or (known and key.unique)):
                self.block_keys.append(self._last_calls[0])
        self.step += 1

    def key_of(self, turn: Turn) -> TurnKey:
        """Return the key of the next reply. It leaves out the reasoning, the spacing and the form of the JSON."""
        # Clients replace arguments that do not parse with an empty object.
        calls = [(call.name, {} if call.malformed else _plain(call.arguments)) for call in turn.tool_calls]
        content = _digest("assistant", turn.text, json.dumps(calls, sort_keys=True))
        ids = [call.id for call in turn.tool_calls]
        unique = any(len(each) >= _RANDOM_ID for each in ids)
        malformed = [str(call.arguments) for call in turn.tool_calls if call.malformed]
        return TurnKey(
            history=_digest(self._digest, content),
            turn=_digest(content, *ids),
            unique=unique,
            prompt=self._prompt,
            timeless_prompt=self._timeless_prompt,
            reasoning=_digest(turn.reasoning) if turn.reasoning else None,
            variant=_digest(turn.reasoning, turn.unread, *malformed),
        )

    def with_step(self, turn: Turn) -> Transcript:
        return Transcript((*self.turns, turn))

    @property
    def flag_keys(self) -> list[str]:
        """The keys that a flag on the next reply blocks."""
        return [*self._of_session, self._digest, *self._last_reply, *self._last_calls]


def _digest(*texts: str) -> str:
    digest = hashlib.sha256()
    for text in texts:
        digest.update(text.encode(errors="surrogatepass").translate(None, _WHITESPACE) + b"\n")
    return digest.hexdigest()[:32]


def _media(message: Json) -> list[str]:
    """Return the images, sounds and files in a message, whose bytes a transcript leaves out."""
    parts = [mapping(each) for each in items(message.get("content"))]
    media = [part for part in parts if part and "text" not in part]
    return [json.dumps(part | {"cache_control": None}, sort_keys=True) for part in media]


def _plain(value: Any) -> Any:
    """Return a value without the difference between 1 and 1.0, which JavaScript does not keep."""
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_plain(each) for each in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _with_ids_of(sent: Json, remembered: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return the remembered message with the client's ids for its calls, since the results answer those."""
    pairs = zip(items(remembered.get("tool_calls")), items(sent.get("tool_calls")), strict=False)
    calls = [call | {"id": own["id"]} if "id" in mapping(own) else call for call, own in pairs]
    return {**remembered, "tool_calls": calls} if calls else remembered
