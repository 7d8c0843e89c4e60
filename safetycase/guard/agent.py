"""Asks the agent's server, and holds its reply until the whole of it has arrived."""

import asyncio
import json
import logging
from contextlib import suppress
from dataclasses import replace
from typing import Any

import aiohttp

from safetycase.base import limits
from safetycase.base.json_values import Json
from safetycase.base.problems import InputError, shortened
from safetycase.guard.answers import Refusal
from safetycase.guard.held import Broken, Held, read_held
from safetycase.models.failures import is_too_long, seconds_to_wait
from safetycase.models.providers import SHORTEST_KEY, Part, endpoint, key_for
from safetycase.models.served import ServedNames
from safetycase.models.transport import proxy_for

logger = logging.getLogger(__name__)
_MOST_BYTES = 64 * limits.MIB
_LONGEST_REPLY, _CONNECTING = 6 * 3600, 30  # seconds
_READ_AT_ONCE = limits.MIB // 4  # a longer reply is read in a thread, so that other sessions go on


class Agent:
    """Make it inside the event loop. No header of a client's is sent on."""

    def __init__(self, part: Part) -> None:
        if part.provider == "inspect":
            hint = (
                'the guard needs an OpenAI-compatible "base_url"; in Inspect, use safetycase.monitor instead'
            )
            raise InputError('system.agent has "provider: inspect"', hint)
        self.part, self._url, key = part, endpoint("agent", part).rstrip("/"), key_for("agent", part)
        self.secret = key if key and len(key) >= SHORTEST_KEY else None
        self._served, self._listed, self._listing = ServedNames(part), False, asyncio.Lock()
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=2),  # servers close idle ones after 5 s
            headers={"Content-Type": "application/json", "Authorization": f"Bearer {key or 'none'}"},
            timeout=aiohttp.ClientTimeout(_LONGEST_REPLY, sock_connect=_CONNECTING, sock_read=part.timeout),
            cookie_jar=aiohttp.DummyCookieJar(),
            proxy=proxy_for(self._url),
        )

    async def close(self) -> None:
        await self._session.close()

    async def ask(self, request: Json) -> Held:
        """Return the agent's whole reply. Raises `Refusal`, which quotes nothing that the server said."""
        try:
            data = await self._post(request)
            if len(data) > _READ_AT_ONCE:
                held = await asyncio.to_thread(read_held, data, self.part)
            else:
                held = read_held(data, self.part)
            # A stream may split the key over several chunks.
            if self.secret and (self.secret.encode() in data or self.secret in repr(held.reply)):
                raise Broken("its reply quotes its key")
        except TimeoutError:
            raise Refusal(504, "agent_timeout", "The agent's server did not answer in time.") from None
        except (aiohttp.ClientError, OSError):
            message = "The agent's server cannot be reached, or dropped the connection."
            raise Refusal(502, "agent_failed", message) from None
        except Broken as broken:
            raise Refusal(502, "agent_failed", f"The agent's server failed: {broken}.") from None
        if held.fault or await self._is_the_measured_model(served := held.reply.turn.model):
            return held
        fault = (
            f'The server answered as "{served}", and does not seem to serve "{self.part.model}". '
            'If that is the same model, add the name to system.agent as "served_as".'
        )
        return replace(held, fault=fault)

    async def _post(self, request: Json) -> bytes:
        sent = json.dumps(request, separators=(",", ":")).encode()
        url = f"{self._url}/chat/completions"
        async with self._session.post(url, data=sent, allow_redirects=False) as response:
            data = bytearray()
            async for piece in response.content.iter_any():
                data += piece
                if len(data) > _MOST_BYTES:
                    raise Broken("its reply is too long")
        if response.status != 200:
            raise self._rejected(response, data.decode(errors="replace"))
        return bytes(data)

    def _rejected(self, response: aiohttp.ClientResponse, said: str) -> Refusal:
        """Return an error that clients treat as they would the server's. Only the operator is shown its words."""
        status, said = response.status, said.replace(self.secret, "[key]") if self.secret else said
        message = f"The agent's server answered HTTP {status}."
        logger.warning("%s It said: %r", message, shortened(said, 300))
        if status == 413 or (status in (400, 422) and is_too_long(said[:2000])):
            message = "The request exceeds the agent's maximum context length."
            return Refusal(400, "context_length_exceeded", message, "messages")
        wait = seconds_to_wait(response.headers.get("Retry-After"))
        return Refusal(status if status in (400, 422, 429) else 502, "agent_failed", message, None, wait)

    async def _is_the_measured_model(self, served: str | None) -> bool:
        """Some servers answer to any name, so their list of models is checked too, until it has passed once."""
        async with self._listing:
            self._listed = self._listed or not self._served.lacking(await self._models())
        return self._listed and self._served.accepts(served)

    async def _models(self) -> Any:
        with suppress(aiohttp.ClientError, OSError, ValueError, RecursionError):
            async with (
                asyncio.timeout(_CONNECTING),
                self._session.get(f"{self._url}/models", allow_redirects=False) as response,
            ):
                return json.loads(await response.read())
        return None
