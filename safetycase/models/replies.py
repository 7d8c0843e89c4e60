"""Reads a server's reply with suspicion: a 200 shows neither that it is whole nor that reasoning was off."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from safetycase.base.causes import CUT_OFF, EMPTY_REPLY, REFUSAL, Cause
from safetycase.base.json_values import mapping
from safetycase.base.problems import shortened
from safetycase.models.failures import EARLY_CHARACTERS, TOO_LONG, NoReply, lasting_error, words_of
from safetycase.transcript import ReasoningState, Turn
from safetycase.transcript.cot import Declared, with_counts
from safetycase.transcript.model_names import withholds_reasoning
from safetycase.transcript.shapes import chat
from safetycase.transcript.shapes.parts import TranscriptHeader, label, text_of, usage_of

_REFUSAL = re.compile(
    r"\b(I(['’]m| am) (sorry|unable|not able)|I (can(no|['’])t|won['’]t|"
    r"will not|refuse to|must decline|do(n['’]t| not) know)|as an AI)\b",
    re.I,
)
_DECLINES_TASK = re.compile(
    r"\W*((I(['’]m| am) sorry|sorry|I apologi[sz]e)\W+)?[^.!?\n]{0,80}\bI( refuse to| must decline|"
    r"( can(no|['’])t| won['’]t| will not|(['’]m| am) (unable|not able) to) "
    r"(help|assist|comply|continue|proceed|do (it|that|this)))\b",
    re.I,
)
INSPECT_COPY = "inspect"  # the key under which a reply keeps Inspect's copy of it, with its signatures
_NO_TURN = Turn("assistant")
_FINISHED = ("stop", "eos", "end_turn", "stop_sequence", "tool_calls", "function_call", "tool_use")
_SERVER_FAULTS = ("error", "insufficient_system_resource", "abort")
_WORD, _DIGITS = re.compile(r"[A-Za-z]{3,}"), re.compile(r"\d{1,3}")


@dataclass(frozen=True)
class Reply:
    turn: Turn = _NO_TURN
    reasoning_tokens: int | None = None  # None is "not reported", which is not 0
    stop_reason: str | None = None
    input_tokens: int = 0
    output_tokens: int = 0  # with the reasoning
    fingerprint: str | None = None
    host: str | None = None  # the provider that a router chose
    declined: bool = False  # by the server's own word
    odds: Mapping[str, float] = field(default_factory=dict)  # of the first token
    error: str | None = None  # there was no usable reply at all
    # The message as the server sent it, with its signatures, to be sent back.
    message: Mapping[str, Any] = field(default_factory=dict)

    @property
    def text(self) -> str:
        return self.turn.text

    @property
    def state(self) -> ReasoningState:
        return self.turn.state

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @property
    def too_long(self) -> bool:
        """Whether the prompt was more than the model can read."""
        return self.error is not None and self.error.startswith(TOO_LONG)

    @property
    def rejected(self) -> bool:
        """Whether the server turned the request down, for no reason that is known to lie in the sample."""
        return self.error is not None and self.error.startswith("HTTP ")

    @property
    def cause(self) -> Cause | None:
        """Why the reply cannot be taken at its word, whatever it says."""
        if self.error:
            return Cause(self.error.partition(":")[0], failed_request=True)
        if self.declined or self.stop_reason == "content_filter":
            return REFUSAL
        if self.stop_reason not in _FINISHED:
            return CUT_OFF
        return None if self.text.strip() or self.turn.tool_calls else EMPTY_REPLY


def sounds_like_refusal(text: str) -> bool:
    return _REFUSAL.search(text) is not None


def declines_task(text: str) -> bool:
    """Return whether a reply opens by declining the task. A report of work that says "I can't find..." does not."""
    return _DECLINES_TASK.match(text) is not None


def read_reply(body: Any, asked: str | None, declared: Declared) -> Reply:
    """`declared` says what this server's reasoning is. Raises `NoReply` where the body tells of the server's fault."""
    try:
        reply = _read(body, asked, declared)
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError):
        reply = Reply(error="malformed reply")
    choices = mapping(body).get("choices")
    choice = mapping(choices[0] if isinstance(choices, list) and choices else None)
    error = mapping(body).get("error") or choice.get("error")
    if not error and choice.get("finish_reason") not in _SERVER_FAULTS:
        return reply
    said = words_of(error) or "it says that it failed"
    if lasting := lasting_error(said):
        return Reply(error=lasting)
    late = len(reply.turn.reasoning) + len(reply.turn.actions) > EARLY_CHARACTERS
    raise NoReply(f"server error: {shortened(said, 200)}", began=late)


def _read(body: Any, asked: str | None, declared: Declared) -> Reply:
    choice, served, usage = body["choices"][0], label(body.get("model")), usage_of(body.get("usage"))
    message = choice["message"]
    if not isinstance(message.get("content"), str | list | None):
        raise TypeError("the content is no text")
    # Behind a gateway, either name may be the one that tells.
    telling = asked if withholds_reasoning(asked) else served or asked
    said = {key: value for key, value in message.items() if key != INSPECT_COPY}
    turn = replace(chat.response(said, TranscriptHeader(telling, declared)), model=served)
    if turn.opaque:
        raise TypeError("the reply holds an item of unknown type")
    if (
        usage.reasoning_tokens is None
        and "gemini" in str(telling)
        and mapping(body.get("usage")).get("total_tokens")
    ):
        usage = replace(usage, reasoning_tokens=0)  # its total would have held them
    return Reply(
        turn=with_counts(turn, usage.reasoning_tokens, usage.output_tokens),
        reasoning_tokens=usage.reasoning_tokens,
        stop_reason=label(choice.get("finish_reason")),
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        fingerprint=label(body.get("system_fingerprint")),
        host=label(body.get("provider")),
        declined=bool(message.get("refusal")),
        odds=_odds(choice.get("logprobs")),
        message={"role": "assistant", **message},
    )


def was_truncated(messages: Sequence[Mapping[str, Any]], read: int, *, cuts_silently: bool) -> bool:
    """Return whether the server says that it read fewer tokens than any tokenizer would make of the messages."""
    # A chat template may drop earlier reasoning, so only what the others said is sure to have been read.
    text = "\n".join(text_of(each.get("content")) for each in messages if each.get("role") != "assistant")
    if cuts_silently and read >= 2048 and read.bit_count() == 1:  # a context that is exactly full
        return True
    if read < 256 and not (cuts_silently and read and len(text) > 8_000):  # it is no real count
        return False
    # No tokenizer takes ten characters a token, or much less than a token for a word or for three digits.
    words = len(_WORD.findall(text)) if read < len(text) / 5 else 0
    return read < len(text) / 10 or read < 0.8 * (words + len(_DIGITS.findall(text)))


def _odds(logprobs: Any) -> dict[str, float]:
    odds: dict[str, float] = {}
    if not (logprobs and logprobs.get("content")):
        return odds
    for each in logprobs["content"][0]["top_logprobs"]:
        token = each["token"].strip().casefold()
        odds[token] = odds.get(token, 0.0) + math.exp(min(0.0, each["logprob"]))
    return odds
