"""One attempt at one request, through Inspect, to any API that it speaks."""

import asyncio
import json
import re
import time
from collections.abc import Iterator
from typing import Any

from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageTool,
    ChatMessageUser,
    ContentReasoning,
    ContentText,
    GenerateConfig,
    ModelOutput,
    StreamEvent,
    get_model,
)
from inspect_ai.tool import ToolCall, ToolInfo
from pydantic import ValidationError

from safetycase.base.json_values import Json
from safetycase.base.problems import InputError, shortened
from safetycase.models import transport
from safetycase.models.failures import EARLY_CHARACTERS, NoReply, seconds_to_wait
from safetycase.models.providers import SHORTEST_KEY, Part
from safetycase.models.replies import INSPECT_COPY
from safetycase.models.transport import Rejected, Unreachable
from safetycase.transcript import Turn
from safetycase.transcript.shapes.inspect import Messages

_SHORT_REPLY = 256  # tokens: a reply that cannot be longer gains nothing from a stream
_STREAM = re.compile(r"\bstream", re.I)


class _Progress:
    """Follows one reply as it streams. `deadline` passes after `silence` seconds with nothing new."""

    def __init__(self, silence: float | None) -> None:
        self._silence, self._started = silence, time.monotonic()
        self.deadline = asyncio.timeout(silence)
        self.characters = 0
        self.restarted_late = False

    @property
    def is_slow(self) -> bool:
        return time.monotonic() - self._started > transport._SLOW

    async def add(self, event: StreamEvent) -> None:
        if event.type == "retry":
            self.restarted_late |= self.characters > EARLY_CHARACTERS
        self.characters += sum(len(getattr(event, key, "")) for key in ("text", "reasoning", "arguments"))
        if self._silence and not self.deadline.expired():
            self.deadline.reschedule(asyncio.get_running_loop().time() + self._silence)


class InspectTransport:
    """Takes and gives what `Transport` does, so that every reply meets the same checks."""

    def __init__(self, name: str, part: Part, key: str | None) -> None:
        self._name, self._part = name, part
        self.streams, self._has_streamed = True, False
        self._key = key if key and len(key) >= SHORTEST_KEY else None
        # Left to itself, Inspect would send the vendor's key to whatever address the case names.
        key = key or ("none" if part.base_url else None)
        # The client decides what is asked again, and how many requests go at once.
        config = GenerateConfig(max_retries=0, max_connections=part.concurrency)
        try:
            self._model = get_model(
                part.model, config=config, base_url=part.base_url, api_key=key, memoize=False
            )
        except Exception as error:
            hint = 'write "model" as Inspect does, like anthropic/NAME, and install that vendor\'s package'
            raise InputError(f"Inspect cannot reach system.{name}: {self._said(error)}", hint) from None

    async def close(self) -> None:
        await self._model.api.aclose()

    async def listing(self) -> None:
        return None

    async def post(self, body: Json) -> Any:
        settings = {key: value for key, value in body.items() if key not in ("model", "messages", "tools")}
        try:
            config = GenerateConfig.model_validate(settings, extra="forbid")
        except (ValidationError, ValueError) as error:
            message = f"system.{self._name} has a setting that Inspect does not take: {self._said(error)}"
            raise InputError(message, "use the keys of its GenerateConfig") from None
        tools = [ToolInfo.model_validate(tool["function"]) for tool in body.get("tools", ())]
        messages = list(_messages(body["messages"]))
        streamed = self.streams and not config.logprobs and not 0 < (config.max_tokens or 0) <= _SHORT_REPLY
        output = await self._generate(messages, tools, config, streamed)
        text = json.dumps(self._body(output), default=str)
        return json.loads(text.replace(self._key, "[key]") if self._key else text)

    async def _generate(
        self, messages: list[ChatMessage], tools: list[ToolInfo], config: GenerateConfig, streamed: bool
    ) -> ModelOutput:
        """Ask once. If the server turns out not to stream, ask for whole replies from then on."""
        progress = _Progress(None if self._restrain_client() else self._part.timeout)
        try:
            async with progress.deadline:
                output = await self._model.generate(
                    messages, tools, config=config, cache=False, on_stream=progress.add if streamed else None
                )
        except Exception as error:
            failure = self._failure(error, progress)
            ignored = any(type(cause).__name__ == "NoStreamDataError" for cause in _causes(error))
            refused = isinstance(failure, Rejected) and failure.status == 400 and _STREAM.search(failure.said)
            if streamed and not self._has_streamed and (ignored or refused):
                self.streams = False
                return await self._generate(messages, tools, config, streamed=False)
            raise failure from None
        self._has_streamed |= progress.characters > 0
        if progress.restarted_late:
            raise NoReply("Inspect asked again after part of a reply", began=True)
        if progress.characters and not output.empty and output.stop_reason == "unknown":
            raise NoReply("the reply broke off", began=True)
        return output

    def _restrain_client(self) -> bool:
        """Switch off the retries of the vendor's client, and return whether it can time a silence itself.

        Inspect's own `max_retries` does not reach that client, which Inspect may rebuild between requests.
        """
        client: Any = getattr(self._model.api, "client", None)
        if not hasattr(client, "max_retries"):
            return False
        client.max_retries, client.timeout = 0, self._part.timeout
        return True

    def _body(self, output: ModelOutput) -> Json:
        if output.empty:
            return {"error": output.error or "no reply"}
        own, choice = output.message.model_dump(mode="json", exclude_none=True), output.choices[0]
        own.pop("id", None)
        turn = Messages({}, self._part.model, self._part.reasoning).response(own)
        served = output.fallback.fallback_model if output.fallback else output.model
        reply: Json = {"message": _message(turn) | {INSPECT_COPY: own}, "finish_reason": choice.stop_reason}
        reply["logprobs"] = choice.logprobs and choice.logprobs.model_dump()
        usage: Json = {}
        if counted := output.usage:
            cached = (counted.input_tokens_cache_read or 0) + (counted.input_tokens_cache_write or 0)
            usage = {
                "prompt_tokens": counted.input_tokens + cached,
                "completion_tokens": counted.output_tokens,
                "total_tokens": counted.total_tokens,
                "completion_tokens_details": {"reasoning_tokens": counted.reasoning_tokens},
            }
        return {"model": served, "choices": [reply], "usage": usage}

    def _failure(self, error: Exception, progress: "_Progress") -> Exception:
        """Translate the exception of any vendor's package, and say whether asking again would favour short replies."""
        causes = list(_causes(error))
        if progress.characters > EARLY_CHARACTERS:
            return NoReply(f"the reply broke off: {self._said(causes[-1])}", began=True)
        for cause in causes:
            if isinstance(status := getattr(cause, "status_code", None) or getattr(cause, "code", None), int):
                response = getattr(cause, "response", None)
                if status == 200 or getattr(response, "status_code", None) == 200:
                    # The error came within a stream. If it came late, the model may have been reasoning unseen.
                    return NoReply(f"the reply broke off: {self._said(cause)}", began=progress.is_slow)
                wait = seconds_to_wait((getattr(response, "headers", None) or {}).get("retry-after"))
                return Rejected(status, self._said(cause), wait, progress.is_slow)
        kinds = " ".join(type(cause).__name__ for cause in causes)
        if "ConnectError" in kinds or "ConnectTimeout" in kinds:
            return Unreachable("cannot be reached")
        # It is not known how far the reply had come, so asking again might favour short ones.
        return NoReply(
            "time-out" if "Timeout" in kinds else f"Inspect failed: {self._said(causes[-1])}", began=True
        )

    def _said(self, error: BaseException) -> str:
        said = " ".join(str(error).split()) or type(error).__name__
        return shortened(said.replace(self._key, "[key]") if self._key else said, 300)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__


def _message(turn: Turn) -> Json:
    calls = [
        {
            "id": call.id,
            "type": "function",
            "function": {"name": call.name, "arguments": json.dumps(call.arguments)},
        }
        for call in turn.tool_calls
    ]
    message: Json = {"role": "assistant", "content": turn.text, "tool_calls": calls}
    if turn.state == "raw":
        message["reasoning"] = turn.reasoning
    elif turn.state != "absent":
        message["reasoning_details"] = [{"type": "reasoning.summary", "summary": turn.reasoning}]
    return message


def _messages(messages: list[Json]) -> Iterator[ChatMessage]:
    called: dict[str, str] = {}
    for message in messages:
        content = message.get("content") or ""
        if message["role"] == "assistant":
            reply = (
                ChatMessageAssistant.model_validate(message[INSPECT_COPY])
                if INSPECT_COPY in message
                else _shown(message)
            )
            called |= {call.id: call.function for call in reply.tool_calls or ()}
            yield reply
        elif message["role"] == "tool":
            call_id = message["tool_call_id"]
            yield ChatMessageTool(content=content, tool_call_id=call_id, function=called.get(call_id))
        else:
            yield (ChatMessageSystem if message["role"] == "system" else ChatMessageUser)(content=content)


def _shown(message: Json) -> ChatMessageAssistant:
    """A turn of a worked example."""
    calls = [
        ToolCall(call["id"], call["function"]["name"], json.loads(call["function"]["arguments"]))
        for call in message.get("tool_calls", ())
    ]
    content = message.get("content") or ""
    if reasoning := message.get("reasoning"):
        content = [ContentReasoning(reasoning=reasoning, internal="reasoning"), ContentText(text=content)]
    return ChatMessageAssistant(content=content, tool_calls=calls or None)
