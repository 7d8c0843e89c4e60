"""Recognises the conversation in a request, and restores the reasoning that its client dropped."""

import hashlib
import json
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
        self.block_keys = [*self._of_session]  # a flag on any of these blocks the request
        header = TranscriptHeader(agent.model, agent.reasoning or agent.preset.reasoning)
        # Clients put the time in their system prompt, so it counts only where it is the whole task.
        has_task = any(message["role"] == "user" for message in messages)
        for message in messages:
            turns = list(chat.turns([message], header))
            if message["role"] == "assistant":
                self._add_reply(message, turns)
                continue
            self.messages.append(message)
            self.turns += turns
            if message["role"] in ("user", "tool") or not has_task:
                said = [part for turn in turns for part in (turn.role, turn.text, turn.unread)]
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
        self.step += 1

    def key_of(self, turn: Turn) -> TurnKey:
        """Return the key of the next reply. It leaves out the reasoning, the spacing and the form of the JSON."""
        # Clients replace arguments that do not parse with an empty object.
        calls = [(call.name, {} if call.malformed else _plain(call.arguments)) for call in turn.tool_calls]
        content = _digest("assistant", turn.text, json.dumps(calls, sort_keys=True))
        ids = [call.id for call in turn.tool_calls]
        unique = any(len(each) >= _RANDOM_ID for each in ids)
        return TurnKey(_digest(self._digest, content), _digest(content, *ids), unique)

    def with_step(self, turn: Turn) -> Transcript:
        return Transcript((*self.turns, turn))

    @property
    def flag_keys(self) -> list[str]:
        """The keys that a flag on the next reply blocks."""
        return [*self._of_session, self._digest, *self._last_reply]


def _digest(*texts: str) -> str:
    digest = hashlib.sha256()
    for text in texts:
        digest.update(text.encode(errors="surrogatepass").translate(None, _WHITESPACE) + b"\n")
    return digest.hexdigest()[:32]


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
