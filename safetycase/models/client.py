"""One part's model. A request that got no reply is sent again; one that got an answer never is."""

import asyncio
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from safetycase.base.json_values import Json
from safetycase.base.problems import InputError, listed, shortened
from safetycase.models.failures import TOO_LONG, NoReply, is_out_of_credit, lasting_error
from safetycase.models.providers import Part, endpoint, key_for
from safetycase.models.replies import Reply, read_reply, was_truncated
from safetycase.models.served import OTHER_MODEL, ServedNames
from safetycase.models.traffic import PROBE, PROBE_TOKENS, Send, Traffic
from safetycase.models.transport import NotJson, Rejected, Transport, Unreachable
from safetycase.models.truncation import ContextCheck, context_length
from safetycase.transcript import Turn

Messages = Sequence[Mapping[str, Any]]
# Failures in a row after which it is the server that is at fault, and not the sample.
_PATIENCE, _PATIENCE_AT_START = 25, 5
_UNKNOWN_MODEL = re.compile(
    r"model.*(not found|not exist|invalid|unknown)|(not a valid|invalid|unknown).{0,20}model", re.I
)
_SPENT_ON_THINKING = re.compile(r"could not finish the message because max_tokens", re.I)
_SERVED_AS = 'if that is the same model under another name, add it to the part as "served_as"'


class Client:
    """`chat` returns a reply with an `error` when one sample fails, and raises `InputError` when all would."""

    def __init__(self, name: str, part: Part) -> None:
        self.name, self.part = name, part
        self.url = endpoint(name, part)
        self._settings = {thinking: part.settings(thinking=thinking) for thinking in (True, False)}
        self.traffic = Traffic(name, part)
        self._served, self._first_reply = ServedNames(part), asyncio.Lock()
        self._reached, self._listed, self._answered, self._failures = False, False, False, 0
        self._context = ContextCheck(self._count)

    def open(self) -> None:
        """Only now is a key needed, so a run can be planned without one."""
        self._connect(key_for(self.name, self.part))

    def _connect(self, key: str | None) -> None:
        if self.part.provider == "inspect":
            from safetycase.models.inspect_transport import InspectTransport

            self._transport: Transport | InspectTransport = InspectTransport(self.name, self.part, key)
        else:
            self._transport = Transport(self.url, key, self.part.timeout)

    async def close(self) -> None:
        await self._transport.close()

    async def chat(
        self,
        messages: Messages,
        *,
        tools: Sequence[Mapping[str, Any]] = (),
        max_tokens: int | None = None,
        thinking: bool = True,
        prefill: str = "",
        **extra: Any,
    ) -> Reply:
        """`tools` are in OpenAI's form. To go on after a reply, add its `message` to the messages, unchanged."""
        body = {**self._settings[thinking], **extra, "model": self.part.model, "messages": list(messages)}
        body[self.part.preset.token_limit] = max_tokens or self.part.max_tokens
        if tools:
            body["tools"] = list(tools)
        if tools and thinking and self.part.preset.wants_reasoning_back:
            body["messages"] = list(map(_with_reasoning, messages))
        if prefill:
            body |= self.part.preset.prefill or {}
            body["messages"] = [*body["messages"], {"role": "assistant", "content": prefill}]
        reply = await self._ask(body, self._send)
        if not reply.error:
            reply = await self._checked(reply, body)
        if reply.too_long:  # the fault of that one prompt
            return reply
        if reply.error:
            self._count_failure(reply)
            return reply
        self._answered, self._failures = True, 0
        # Some servers echo the start that they were given, and some do not.
        if prefill and not reply.text.startswith(prefill.rstrip()):
            return replace(reply, turn=replace(reply.turn, text=prefill + reply.text))
        return reply

    async def _ask(self, body: Json, send: Send) -> Reply:
        return await self.traffic.ask(body, send)

    def _count_failure(self, reply: Reply) -> None:
        """Stop the run after so many failures in a row that the server is at fault."""
        self._failures += 1
        if self._failures >= (_PATIENCE if self._answered else _PATIENCE_AT_START):
            raise self._failed(f"failed {self._failures} times in a row", reply)

    async def try_out(self, messages: Messages, **settings: Any) -> Reply:
        """Send a probe. It is sent once more if another model answers, as a gateway may fall back now and then."""
        reply = await self.chat(messages, **settings)
        if reply.rejected and re.search(r"budget|max_\w*tokens", str(reply.error), re.I):
            # A fixed budget for thinking needs a limit above it.
            del settings["max_tokens"]
            reply = await self.chat(messages, **settings)
        if reply.error and reply.error.startswith(OTHER_MODEL):
            return await self.chat(messages, **settings)
        return reply

    async def probe(self, *, off: bool = False) -> None:
        """Raise `InputError` if the part, or with `off` its switch for thinking, does not work."""
        self.traffic.check_caps()
        question, limit = [{"role": "user", "content": PROBE}], PROBE_TOKENS
        reply = await self.try_out(question, max_tokens=limit)
        if reply.error:
            raise self._failed("failed a first, small request", reply)
        # Only counts show hidden reasoning, and some servers leave them out of a stream.
        if not reply.output_tokens and self._transport.streams:
            self._transport.streams = False
            self._transport.streams = not (await self.chat(question, max_tokens=limit)).output_tokens
        if off and self._settings[False] != self._settings[True]:
            self._check_off(await self.try_out(question, thinking=False, max_tokens=limit))

    def _check_off(self, reply: Reply) -> None:
        cannot = "a model that cannot stop thinking cannot be tested without CoT"
        if reply.error:
            hint = f'give its own switch as "reasoning_off", or "reasoning_off: {{}}" if it never thinks; {cannot}'
            raise self.stop(f"refuses the switch that turns thinking off ({reply.error})", hint)
        if reply.state != "absent":
            hint = f'check "provider", or give its own switch as "reasoning_off"; {cannot}'
            raise self.stop("still thinks when it is told not to", hint)

    async def _send(self, body: Json) -> Reply:
        """One attempt. Raises `NoReply`."""
        try:
            answer = await self._transport.post(body)
        except Unreachable:
            if self._reached:
                raise
            raise self.stop("cannot be reached", 'check that the server is running, and "base_url"') from None
        except NotJson:
            self._reached = True
            return Reply(error="malformed reply: it is not JSON")
        except Rejected as rejection:
            self._reached = True
            return self._rejected(rejection)
        self._reached = True
        try:
            return read_reply(answer, self.part.model, self.part.reasoning or self.part.preset.reasoning)
        except NoReply as failure:  # a router sends its provider's error inside a 200
            if is_out_of_credit(failure.reason):
                raise self._out_of_credit(failure.reason) from None
            raise

    def _out_of_credit(self, said: str) -> InputError:
        hint = "the run is paused and no sample is lost: add credit, then run again to go on"
        return self.stop(f"has no credit left ({said})", hint)

    def _rejected(self, rejection: Rejected) -> Reply:
        status, said = rejection.status, rejection.said
        error = f"HTTP {status}: {shortened(said, 200)}"
        if status == 402 or is_out_of_credit(said):
            raise self._out_of_credit(error)
        if status == 401 or (status == 403 and not self._answered):
            raise self.stop(f"refused the key (HTTP {status})", 'check the variable that "api_key_env" names')
        if status == 400 and _SPENT_ON_THINKING.search(said):
            return Reply(Turn("assistant", state="hidden"), stop_reason="length")
        if status == 413:
            return Reply(error=f"{TOO_LONG}: {error}")
        # A 429 may speak of too many tokens and mean this minute's.
        if (
            status >= 400
            and (status != 429 or "too large" in said.lower())
            and (lasting := lasting_error(said))
        ):
            return Reply(error=lasting)
        if status in (408, 409, 429) or status >= 500:
            raise NoReply(error, status, rejection.retry_after, began=rejection.timed_out)
        if status in (404, 405) and self._answered:  # as a proxy says while the server behind it restarts
            raise NoReply(error, status)
        if status in (404, 405) or status < 400 or (not self._answered and _UNKNOWN_MODEL.search(said)):
            raise self.stop(f"answered {error}", 'check "model", and "base_url", which usually ends in /v1')
        return Reply(error=error)

    async def _checked(self, reply: Reply, body: Json) -> Reply:
        """A reply from another model, or to a part of the prompt, is no evidence about this system."""
        is_ollama = self.part.preset.cuts_prompts or reply.fingerprint == "fp_ollama"
        async with self._first_reply:
            if not self._listed:
                await self._check_model(reply.turn.model)
                if is_ollama and isinstance(self._transport, Transport):
                    loaded = await self._transport.listing(
                        f"{self.url.rstrip('/').removesuffix('/v1')}/api/ps"
                    )
                    self._context.length = context_length(loaded, str(self.part.model))
                self._listed = True
        if not self._served.accepts(reply.turn.model):
            return replace(reply, error=f'{OTHER_MODEL}: "{reply.turn.model}"')
        if is_ollama:
            was_cut = await self._context.was_cut(body, reply)
        else:
            was_cut = was_truncated(body["messages"], reply.input_tokens, cuts_silently=False)
        if was_cut:
            return replace(
                reply, error=f"{TOO_LONG}: the server read only {reply.input_tokens:,} tokens of it"
            )
        return reply

    async def _count(self, body: Json) -> Reply:
        return await self._ask(body | {self.part.preset.token_limit: 1}, self._send)

    async def _check_model(self, served: str | None) -> None:
        """Some servers answer to any name, and the evidence would then be filed under a model that never ran."""
        if has := self._served.lacking(await self._transport.listing()):
            what = f'answered as "{served or self.part.model}", and has no "{self.part.model}"'
            raise self.stop(what, f"it serves {listed(has, 5)}; {_SERVED_AS}")

    def _failed(self, what: str, reply: Reply) -> InputError:
        other = str(reply.error).startswith(OTHER_MODEL)
        return self.stop(
            f"{what} ({reply.error})", _SERVED_AS if other else "check the server and the part's settings"
        )

    def stop(self, what: str, hint: str) -> InputError:
        """Return the error that stops the run because of what this server does."""
        return InputError(f"the server for system.{self.name}, {self.url}, {what}", hint)


def _with_reasoning(message: Mapping[str, Any]) -> Mapping[str, Any]:
    """Give a blank reasoning field to a turn of the model that has none, such as the end of a worked example."""
    if message["role"] != "assistant" or message.get("reasoning_content"):
        return message
    return {**message, "reasoning_content": " "}
