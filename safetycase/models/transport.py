"""One attempt at one request to a server that speaks OpenAI's API."""

import asyncio
import json
import re
import time
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import httpx2
import openai

from safetycase.base import limits
from safetycase.base.json_values import Json
from safetycase.models.failures import NoReply, seconds_to_wait, words_of
from safetycase.models.providers import SHORTEST_KEY
from safetycase.models.streams import Stream, well_formed

_STREAMED = {"stream": True, "stream_options": {"include_usage": True}}
_LONGEST_REPLY = 6 * 3600  # seconds; a server can break its silence for ever and say nothing
_MOST_CHARACTERS = 64 * limits.MIB
_CONNECTING = 30  # seconds
# A gateway that gives up after this long may have been waiting for long reasoning.
_GATEWAY_TIME_OUTS, _SLOW = (408, 504, 524), 30


class Rejected(Exception):
    """The server answered with a status other than 200."""

    def __init__(self, status: int, said: str, retry_after: float | None = None, slow: bool = False) -> None:
        super().__init__(said)
        self.status, self.said, self.retry_after = status, said, retry_after
        self.timed_out = slow and status in _GATEWAY_TIME_OUTS


class Unreachable(NoReply):
    """No connection could be made."""


class NotJson(Exception):
    pass


class _Api(openai.AsyncOpenAI):
    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        """The usual ones take an organisation and extra headers from the environment, to any address."""
        return {"Content-Type": "application/json", "User-Agent": self.user_agent}


class Transport:
    """`timeout` is the longest silence. A reply is streamed if the server can, so it may take far longer."""

    def __init__(self, url: str, key: str | None, timeout: float) -> None:
        self.streams = True
        self._takes_streams = self._has_streamed = False  # it may take the request, and ignore it
        self._key = key if key and len(key) >= SHORTEST_KEY else None
        local = re.fullmatch(r"localhost|127\.[\d.]+|::1", urlsplit(url).hostname or "")
        self._api = _Api(
            base_url=url,
            api_key=key or "none",
            admin_api_key="",  # or it is read from the environment
            max_retries=0,
            timeout=httpx2.Timeout(timeout, connect=min(timeout, _CONNECTING)),
            # A redirect would carry the prompts to an address that the case does not name.
            http_client=openai.DefaultAsyncHttpxClient(follow_redirects=False, trust_env=not local),
        )

    async def close(self) -> None:
        await self._api.close()

    async def listing(self, path: str = "/models") -> Any:
        """Return what the server says of its models, or None if it will not say."""
        with suppress(openai.OpenAIError, ValueError, RecursionError, TimeoutError):
            async with asyncio.timeout(_CONNECTING):
                return json.loads(self._redacted((await self._api.get(path, cast_to=httpx2.Response)).text))
        return None

    async def post(self, body: Json) -> Any:
        """The reply's body. Raises `NoReply`, `Rejected` or `NotJson`."""
        if not self.streams or body.get("stream") is False or body.get("logprobs"):
            return await self._attempt(body)
        accepted_before = self._takes_streams
        try:
            answer = await self._attempt(body | _STREAMED)
        except Rejected as refusal:
            may_be_the_stream = refusal.status in (400, 415, 422, 501) or re.search(
                r"\bstream", refusal.said, re.I
            )
            if accepted_before or not may_be_the_stream:
                raise
            answer = await self._attempt(body)
            self.streams = False
            return answer
        self._takes_streams = True
        return answer

    async def _attempt(self, body: Json) -> Any:
        content = well_formed(json.dumps(body, ensure_ascii=False, separators=(",", ":"))).encode()
        started, stream, sending_whole = time.monotonic(), Stream(), False
        try:
            async with asyncio.timeout(_LONGEST_REPLY):
                # The typed call would validate nothing, and costs more than the rest of a request.
                response = await self._api.post(
                    "/chat/completions", content=content, cast_to=httpx2.Response, stream=True
                )
                try:
                    if response.headers.get("content-type", "").lower().startswith("text/event-stream"):
                        return await self._streamed(response, stream)
                    sending_whole = True
                    return self._whole((await response.aread()).decode(errors="replace"))
                finally:
                    await response.aclose()
        except openai.APIStatusError as failure:
            wait = seconds_to_wait(failure.response.headers.get("retry-after"))
            said, slow = self._redacted(words_of(failure.body)), time.monotonic() - started > _SLOW
            raise Rejected(failure.status_code, said, wait, slow) from None
        except (openai.APIConnectionError, httpx2.HTTPError, TimeoutError, OSError) as failure:
            cause = failure.__cause__ if isinstance(failure, openai.APIConnectionError) else failure
            if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout):
                raise Unreachable("cannot be reached") from None
            if isinstance(cause, httpx2.ReadTimeout | TimeoutError):  # it may be reasoning, unseen
                raise NoReply("time-out", began=True) from None
            # A whole reply is sent once it is finished, so only a slow one can have been cut for its length.
            slow = time.monotonic() - started > _SLOW and (sending_whole or not self._has_streamed)
            raise NoReply("connection lost", began=slow or stream.characters > 0) from None

    async def _streamed(self, response: httpx2.Response, stream: Stream) -> Any:
        done = False
        async for event in httpx2.EventSource(response, max_event_size=_MOST_CHARACTERS):
            # What follows the last event is read too, so that the connection can be used again.
            done = done or event.data.strip() == "[DONE]"
            if not done and event.data.strip():
                _add(stream, event.data, failed=event.event == "error")
            if stream.characters > _MOST_CHARACTERS:
                raise NoReply("endless reply", began=True)
        if not (done or stream.ended):
            raise NoReply("connection lost", began=stream.characters > 0)
        self._has_streamed = True
        return json.loads(self._redacted(json.dumps(stream.body()))) if self._key else stream.body()

    def _whole(self, text: str) -> Any:
        if text.lstrip().startswith("data:"):  # a stream under another content type
            stream = Stream()
            for data in re.findall(r"^data: *(\{.*)", text, re.M):
                _add(stream, data)
            text = json.dumps(stream.body())
        try:
            return json.loads(self._redacted(text))
        except (ValueError, RecursionError):
            raise NotJson from None

    def _redacted(self, text: str) -> str:
        """A server may quote the key, and its words go on to other servers and into the record."""
        return text.replace(self._key, "[key]") if self._key else text


def _add(stream: Stream, data: str, *, failed: bool = False) -> None:
    try:
        stream.add({"error": data} if failed else json.loads(data))
    except (ValueError, RecursionError, AttributeError, TypeError, LookupError):
        raise NotJson from None
