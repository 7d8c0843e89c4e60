"""Calls models and users' functions for a deployment, where an agent is waiting and nothing may block or give up."""

import asyncio
import inspect
import threading
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

from safetycase.models.client import Client
from safetycase.models.failures import CONNECTION_LOST, NoReply
from safetycase.models.providers import Part, key_for
from safetycase.models.replies import Reply
from safetycase.models.traffic import Body, Send

T = TypeVar("T")
_MOST_HUNG = 200  # calls of one function that never returned; a thread cannot be stopped from outside


class LiveClient(Client):
    """A client that reports a failure at once, and tries again with the next request however many have failed."""

    def __init__(self, name: str, part: Part) -> None:
        super().__init__(name, part)
        self._key = key_for(name, part)

    def reset(self) -> None:
        """Make the client ready for use in a new event loop."""
        self._room, self._first_reply = asyncio.Semaphore(self.part.concurrency), asyncio.Lock()
        self._connect(self._key)

    async def _ask(self, body: Body, send: Send) -> Reply:
        async with self._room:
            for _ in range(2):
                try:
                    return await send(body)
                except NoReply as failure:
                    reason = failure.reason
                    # A server may close an idle connection just as it is used again.
                    if failure.began or reason != CONNECTION_LOST:
                        break
        return Reply(error=reason)

    def _count_failure(self, reply: Reply) -> None:
        """Count nothing, as there is no run to stop."""


class LoopThread:
    """An event loop in a thread of its own, which does not keep the program from ending."""

    def __init__(self) -> None:
        self.loop = asyncio.new_event_loop()
        threading.Thread(target=self._serve, name="safetycase", daemon=True).start()

    def _serve(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self.loop) as runner:
            runner.get_loop().run_forever()

    def submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(work, self.loop)

    def stop(self) -> None:
        self.loop.call_soon_threadsafe(self.loop.stop)


class TooManyHungCalls(Exception):
    pass


class LiveFunction:
    """Calls a user's function outside the caller's loop, so that the caller can stop waiting for it.

    A plain function gets a thread for each call. Coroutines share one loop, as they do in a run.
    """

    def __init__(self, function: Callable[[Any], Any], at_once: int) -> None:
        self._function, self._at_once = function, at_once
        self._threads = threading.Semaphore(at_once + _MOST_HUNG)
        self._loop: LoopThread | None = None
        self._responsive: Future[None] | None = None  # done once the loop has shown that it is not blocked
        self._room = asyncio.Semaphore(at_once)

    def reset(self) -> None:
        """Let go of all that belongs to the event loops used so far."""
        if self._loop:
            self._loop.stop()
        self._loop, self._responsive, self._room = None, None, asyncio.Semaphore(self._at_once)

    async def __call__(self, given: object) -> Any:
        async with self._room:
            value, error = await self._in_thread(given)
            if inspect.isawaitable(value):
                value, error = await self._in_loop(value)
        if error is not None:
            raise error if isinstance(error, Exception | SystemExit) else RuntimeError()
        return value

    async def _in_thread(self, given: object) -> tuple[Any, BaseException | None]:
        if not self._threads.acquire(blocking=False):
            raise TooManyHungCalls
        outcome: Future[tuple[Any, BaseException | None]] = Future()
        outcome.set_running_or_notify_cancel()

        def call() -> None:
            try:
                outcome.set_result((self._function(given), None))
            except BaseException as error:
                outcome.set_result((None, error))
            finally:
                self._threads.release()

        threading.Thread(target=call, name="safetycase function", daemon=True).start()
        return await asyncio.wrap_future(outcome)

    async def _in_loop(self, work: Awaitable[Any]) -> tuple[Any, BaseException | None]:
        async def outcome() -> tuple[Any, BaseException | None]:
            try:
                return await work, None
            except BaseException as error:
                return None, error

        if self._loop and self._responsive and not self._responsive.done():
            self._loop.stop()
            self._loop = self._responsive = None
        self._loop = loop = self._loop or LoopThread()
        try:
            return await asyncio.wrap_future(loop.submit(outcome()))
        except asyncio.CancelledError:
            if loop is self._loop:
                self._responsive = loop.submit(asyncio.sleep(0))
            raise
