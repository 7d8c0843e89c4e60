"""One attempt at one request to a server that speaks OpenAI's API."""

import asyncio
import json
import re
import time
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
from aiohttp.http import HttpProcessingError

from safetycase.base import limits
from safetycase.base.json_values import Json
from safetycase.models.events import EventReader
from safetycase.models.failures import CONNECTION_LOST, NoReply, seconds_to_wait, words_of
from safetycase.models.providers import SHORTEST_KEY
from safetycase.models.streams import Stream, well_formed

_STREAMED = {"stream": True, "stream_options": {"include_usage": True}}
_LONGEST_REPLY = 6 * 3600  # seconds; a server can break its silence for ever and say nothing
_MOST_CHARACTERS = 64 * limits.MIB
_CONNECTING = 30  # seconds
_IDLE = 4  # seconds for which a connection is kept; many servers close theirs after five
_LONGEST_HEADER = 65_536
_NO_CONNECTION = (
    aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError, aiohttp.ClientHttpProxyError, aiohttp.InvalidURL,
)  # fmt: skip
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


class Transport:
    """`timeout` is the longest silence. A reply is streamed if the server can, so it may take far longer."""

    def __init__(self, url: str, key: str | None, timeout: float) -> None:
        self.streams = True
        self._takes_streams = self._has_streamed = False  # it may take the request, and ignore it
        self._key = key if key and len(key) >= SHORTEST_KEY else None
        self._url, self._proxy, self._timeout = url.rstrip("/"), proxy_for(url), timeout
        self._headers = {
            "Authorization": f"Bearer {key or 'none'}",
            "Content-Type": "application/json",
            "User-Agent": "safetycase",
        }
        self._session: aiohttp.ClientSession | None = None

    async def close(self) -> None:
        if self._session:
            await self._session.close()

    async def _request(self, method: str, url: str, content: bytes | None = None) -> aiohttp.ClientResponse:
        """Return the response as soon as its headers have come."""
        connecting = min(self._timeout, _CONNECTING)
        self._session = self._session or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=_IDLE),
            timeout=aiohttp.ClientTimeout(connect=connecting, sock_read=self._timeout),
            max_field_size=_LONGEST_HEADER,
        )
        async with asyncio.timeout(connecting + self._timeout):  # a server may not even read the request
            # A redirect would carry the prompts to an address that the case does not name.
            return await self._session.request(
                method, url, data=content, headers=self._headers, proxy=self._proxy, allow_redirects=False
            )

    async def listing(self, url: str | None = None) -> Any:
        """Return what the server says of its models, or None if it will not say."""
        with suppress(aiohttp.ClientError, ValueError, RecursionError, OSError):
            async with (
                asyncio.timeout(_CONNECTING),
                await self._request("GET", url or f"{self._url}/models") as got,
            ):
                return json.loads(self._redacted(await _text(got))) if got.status == 200 else None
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
            async with (
                asyncio.timeout(_LONGEST_REPLY),
                await self._request("POST", f"{self._url}/chat/completions", content) as response,
            ):
                if not 200 <= response.status < 300:
                    wait = seconds_to_wait(response.headers.get("retry-after"))
                    said = self._redacted(words_of(_error_in(await _text(response))))
                    raise Rejected(response.status, said, wait, time.monotonic() - started > _SLOW)
                if response.headers.get("content-type", "").lower().startswith("text/event-stream"):
                    return await self._streamed(response, stream)
                sending_whole = True
                return self._whole(await _text(response))
        except _NO_CONNECTION:
            raise Unreachable("cannot be reached") from None
        except TimeoutError:  # it may be reasoning, unseen
            raise NoReply("time-out", began=True) from None
        except (aiohttp.ClientError, HttpProcessingError, OSError):
            # A whole reply is sent once it is finished, so only a slow one can have been cut for its length.
            slow = time.monotonic() - started > _SLOW and (sending_whole or not self._has_streamed)
            raise NoReply(CONNECTION_LOST, began=slow or stream.characters > 0) from None

    async def _streamed(self, response: aiohttp.ClientResponse, stream: Stream) -> Any:
        done, reader = False, EventReader()
        # What follows the last event is read too, so that the connection can be used again.
        async for piece in response.content.iter_any():
            for event in reader.feed(piece):
                done = done or event.data.strip() == "[DONE]"
                if not done and event.data.strip():
                    _add(stream, event.data, failed=event.name == "error")
            if max(stream.characters, reader.pending) > _MOST_CHARACTERS:
                raise NoReply("endless reply", began=True)
        if not (done or stream.ended):
            raise NoReply(CONNECTION_LOST, began=stream.characters > 0)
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


def proxy_for(url: str) -> str | None:
    """Return the proxy that the environment names for this address. A local server is never behind one."""
    address = urlsplit(url)
    if re.fullmatch(r"localhost|127\.[\d.]+|::1", address.hostname or "") or proxy_bypass(address.netloc):
        return None
    proxies = getproxies()
    proxy = proxies.get(address.scheme) or proxies.get("all")
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy


async def _text(response: aiohttp.ClientResponse) -> str:
    return (await response.read()).decode(errors="replace")


def _error_in(text: str) -> object:
    """Return the error that a response's body describes, as JSON if it is that."""
    try:
        body = json.loads(text)
    except (ValueError, RecursionError):
        return text
    return body.get("error", body) if isinstance(body, dict) else body


def _add(stream: Stream, data: str, *, failed: bool = False) -> None:
    try:
        stream.add({"error": data} if failed else json.loads(data))
    except (ValueError, RecursionError, AttributeError, TypeError, LookupError):
        raise NotJson from None
