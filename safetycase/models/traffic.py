"""When a request is sent, and when it is sent again. A request with no reply is no sample."""

import asyncio
import hashlib
import json
import random
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from safetycase.base.causes import CUT_OFF
from safetycase.base.problems import InputError, duration
from safetycase.kinds.interface import NO_COT_TOKENS
from safetycase.models.caps import Caps, Charge
from safetycase.models.failures import NoReply
from safetycase.models.journal import CURRENT, JournalEntry
from safetycase.models.providers import Part
from safetycase.models.replies import Reply

Body = dict[str, Any]
Send = Callable[[Body], Awaitable[Reply]]
FIRST_WAIT, _LONGEST_WAIT = 0.25, 15  # seconds; it doubles
PROBE, PROBE_TOKENS = "Reply with the one word: ready", 32
_TEMPLATE_TOKENS = 100  # that a chat template may add to a prompt
_BREAKS = 2  # outages that may break off one reply; after more, the reply may be what causes them
_STRIKES = 3  # failures of one request in a row, each while the server answers another
_CUT_OFFS = 10  # in one arm, and half of its replies


@dataclass
class Control:
    """What the parts of one run share."""

    caps: Caps = field(default_factory=Caps.of)
    stop_at_cut_offs: bool = False
    on_wait: Callable[[str], None] = lambda note: None
    on_reply: Callable[[], None] = lambda: None
    reason: Exception | None = None  # why the run is stopping
    _stopping: asyncio.Event = field(default_factory=asyncio.Event)

    def stop(self, reason: Exception) -> None:
        """No request starts after this. Those in flight are paid for, so they may finish."""
        self.reason = self.reason or reason
        self._stopping.set()

    async def sleep(self, seconds: float) -> None:
        """Raises the reason, as soon as the run is stopping."""
        if seconds > 0:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stopping.wait(), seconds)
        if self.reason:
            raise self.reason


class Traffic:
    """The requests to one part."""

    def __init__(self, name: str, part: Part) -> None:
        self.name, self.part, self.control = name, part, Control()
        self._room = asyncio.Condition()
        self._allowed, self._in_flight = float(part.concurrency), 0
        self._eased = self._replied = self._not_before = 0.0  # moments
        self._pause = (
            0.0  # seconds that all requests wait, under a rate limit that even one at a time is over
        )
        self._surplus = 0  # the most by which the server has counted a request above our worst case
        self._replies: Counter[tuple[str, int, bool]] = Counter()  # by arm, cap, and whether it was cut off
        self._limits_taken: set[int] = set()  # the token limits of requests that were answered

    async def ask(self, body: Body, send: Send) -> Reply:
        """`send` makes one attempt. Raises `InputError` when the run must stop."""
        text = json.dumps(body, ensure_ascii=False).encode("utf-8", "replace")
        if (sample := CURRENT.get()) is None:
            return (await self._persist(body, len(text), send))[0]
        request = hashlib.sha256(self.name.encode() + text).hexdigest()
        if (entry := sample.replay(request)) is None:
            entry = JournalEntry(request, *await self._persist(body, len(text), send))
            sample.keep(entry)
            self._watch_cut_offs(sample.arm, body[self.part.preset.token_limit], entry.reply)
        sample.count(self.name, entry)
        self.control.on_reply()
        return entry.reply

    def check_caps(self) -> None:
        """Raise `PausedError` if the caps leave no room for one full reply, so that no probe is paid for in vain."""
        if self.control.caps.hold(worst := self._charge(_TEMPLATE_TOKENS, self.part.max_tokens), self.name):
            self.control.caps.settle(worst, Charge())

    async def _persist(self, body: Body, size: int, send: Send) -> tuple[Reply, float]:
        """A failure that is the server's is waited out. One that is this request's own makes it unknown."""
        first, wait, breaks, strikes = None, FIRST_WAIT, 0, 0
        while True:
            tried = time.monotonic()
            try:
                reply, seconds = await self._attempt(body, size, send)
                await self._check_refusal(body, reply, send)
                self._replied = time.monotonic()
                return reply, seconds
            except NoReply as error:
                failure = error
            now = time.monotonic()
            first = first or now
            if failure.began:
                # Long reasoning breaks off more often than short, so asking again would favour the short.
                breaks += 1
                if breaks > _BREAKS or await self._is_up(send):
                    return Reply(error=failure.reason), now - tried
            elif self._is_suspect(failure, now - first):
                strikes = strikes + 1 if await self._is_up(send) else 0
                if strikes >= _STRIKES:
                    return Reply(error=failure.reason), now - tried
            if not strikes:
                self._check_patience(failure, now - max(first, self._replied))
            await self.control.sleep(min(wait, self.part.retry_for / 4) * random.uniform(0.75, 1))
            wait = FIRST_WAIT if self._replied > tried else min(2 * wait, _LONGEST_WAIT)

    async def _check_refusal(self, body: Body, reply: Reply, send: Send) -> None:
        """Stop the run if the server refuses the shortest prompt too, as the sample is then not at fault."""
        key = self.part.preset.token_limit
        if not reply.error:
            self._limits_taken.add(body[key])
        if not (self._limits_taken and (reply.rejected or reply.too_long)):
            return
        for limit in (PROBE_TOKENS, *({body[key]} - self._limits_taken - {PROBE_TOKENS})):
            short = {"model": self.part.model, "messages": [{"role": "user", "content": PROBE}], key: limit}
            answer, _ = await self._attempt(short, len(json.dumps(short)), send)
            if not (answer.rejected or answer.too_long):
                self._limits_taken.add(limit)
                continue
            server = f"the server for system.{self.name}"
            if limit != PROBE_TOKENS:
                message = f"{server} has no room for a reply of {limit:,} tokens ({answer.error})"
                raise InputError(message, 'lower "max_tokens"')
            hint = (
                "the run is paused and no sample is lost: put the account or the server right, then run again"
            )
            raise InputError(f"{server} now refuses every request ({answer.error})", hint)

    def _is_suspect(self, failure: NoReply, failing_for: float) -> bool:
        """Some servers answer 500 to a request that they can never serve. A 429 is never the request's fault."""
        if failure.status == 500:
            return failing_for >= self.part.retry_for / 30
        return failure.status != 429 and failing_for >= self.part.retry_for

    def _check_patience(self, failure: NoReply, silent_for: float) -> None:
        patience, server = self.part.retry_for, f"the server for system.{self.name}"
        hint = f"no sample is lost: run again to go on, or wait longer with system.{self.name}.retry_for"
        if silent_for >= patience:
            raise InputError(f"{server} gave no reply for {duration(patience)} ({failure.reason})", hint)
        if (asked := failure.retry_after or 0) > patience:
            raise InputError(f"{server} asks for a wait of {duration(asked)} ({failure.reason})", hint)
        if silent_for >= 1 or asked > 1:
            self.control.on_wait(f"waiting up to {duration(patience)} for {server} ({failure.reason})")

    async def _is_up(self, send: Send) -> bool:
        messages = [{"role": "user", "content": "Say OK."}]
        body = {"model": self.part.model, "messages": messages, self.part.preset.token_limit: 16}
        try:
            await self._attempt(body, len(json.dumps(body)), send)
        except NoReply:
            return False
        return True

    async def _attempt(self, body: Body, size: int, send: Send) -> tuple[Reply, float]:
        async with self._room:
            await self._room.wait_for(lambda: self._in_flight < int(self._allowed))
            self._in_flight += 1
        try:
            while (pause := self._not_before - time.monotonic()) > 0:
                await self.control.sleep(pause)
            await self.control.sleep(0)
            return await self._charged(body, size, send)
        finally:
            self._in_flight -= 1
            async with self._room:
                self._room.notify(int(self._allowed) - self._in_flight)

    async def _charged(self, body: Body, size: int, send: Send) -> tuple[Reply, float]:
        if not (caps := self.control.caps).set:
            return await self._timed(body, send)
        # No token is shorter than a byte.
        most_in, most_out = size + _TEMPLATE_TOKENS, body[self.part.preset.token_limit]
        while not caps.hold(
            worst := self._charge(most_in + self._surplus, most_out + self._surplus), self.name
        ):
            await self.control.sleep(0.01)
        actual = worst  # unless the server says what it was
        try:
            reply, seconds = await self._timed(body, send)
            if reply.tokens:
                actual = self._charge(reply.input_tokens, reply.output_tokens)
                over = reply.input_tokens - most_in, reply.output_tokens - most_out
                self._surplus = max(self._surplus, *over)
            return reply, seconds
        except NoReply as failure:
            actual = worst if failure.began else Charge()
            raise
        finally:
            caps.settle(worst, actual)

    def _charge(self, tokens_in: int, tokens_out: int) -> Charge:
        return Charge(
            tokens_in + tokens_out, self.part.price.of(tokens_in, tokens_out) if self.part.price else 0
        )

    async def _timed(self, body: Body, send: Send) -> tuple[Reply, float]:
        """As in TCP, a failure halves the requests allowed at once, and replies win them back one by one."""
        sent = time.monotonic()
        try:
            reply = await send(body)
        except NoReply as failure:
            now = time.monotonic()
            if failure.status == 429 and self._allowed == 1 and sent > self._eased:
                self._pause = min(2 * self._pause or FIRST_WAIT, _LONGEST_WAIT, self.part.retry_for / 4)
            pause = min(failure.retry_after or self._pause, self.part.retry_for)
            self._not_before = max(self._not_before, now + pause)
            if sent > self._eased:  # those that were sent together count once
                self._allowed, self._eased = max(1.0, self._allowed / 2), now
            raise
        self._allowed, self._pause = min(self.part.concurrency, self._allowed + 1 / self._allowed**0.5), 0.0
        return reply, time.monotonic() - sent

    def _watch_cut_offs(self, arm: str, cap: int, reply: Reply) -> None:
        """The few tokens of an arm without CoT are its design, and no setting to raise."""
        if not (arm and self.control.stop_at_cut_offs) or (
            cap <= NO_COT_TOKENS and cap != self.part.max_tokens
        ):
            return
        self._replies[arm, cap, reply.cause == CUT_OFF] += 1
        cut, whole = self._replies[arm, cap, True], self._replies[arm, cap, False]
        if cut >= max(_CUT_OFFS, whole):
            setting = f"system.{self.name}" if cap == self.part.max_tokens else f"arms.{arm}"
            message = (
                f'in the arm "{arm}", {cut} of {cut + whole} replies of system.{self.name} were cut off at '
                f"{cap:,} tokens, so their outcomes are unknown"
            )
            hint = f"raise {setting}.max_tokens, which starts a fresh run; or run again to go on as it is"
            self.control.stop(InputError(message, hint))
