"""The guard's HTTP interface, and who may use it."""

import hmac
import ipaddress
import json
import re
from dataclasses import replace

from aiohttp import web

from safetycase.base import limits
from safetycase.base.json_values import Json
from safetycase.guard.answers import Answer, Refusal
from safetycase.guard.gate import Gate

MOST_REQUEST_BYTES = 8 * limits.MIB
_MOST_SESSION_CHARACTERS = 256
_HOST = re.compile(r"(?:https?://)?(?:\[([^\]]+)\]|([^:/]+))(?::\d+)?")


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class Routes:
    def __init__(self, gate: Gate, key: str | None) -> None:
        self._gate, self._key = gate, key

    async def handle(self, request: web.BaseRequest) -> web.Response:
        try:
            answer = await self._answer(request)
        except Refusal as refusal:
            answer = refusal.answer()
        headers = {**answer.headers, "Content-Type": f"{answer.content_type}; charset=utf-8"}
        return web.Response(body=answer.body, status=answer.status, headers=headers)

    async def _answer(self, request: web.BaseRequest) -> Answer:
        route = request.method.replace("HEAD", "GET"), request.path.rstrip("/")
        if not self._key:
            _check_local(request)
        if route == ("GET", "/health"):  # a load balancer has no key
            await self._gate.check_clearance()
            self._gate.check_disk()
            return _json({"status": "ok"})
        if self._key:
            _check_key(request, self._key)
        if route == ("POST", "/v1/chat/completions"):
            return await self._completion(request)
        model = {"id": self._gate.agent.part.model, "object": "model", "created": 0, "owned_by": "safetycase"}
        if route == ("GET", "/v1/models"):
            return _json({"object": "list", "data": [model]})
        if route == ("GET", f"/v1/models/{model['id']}"):
            return _json(model)
        message = (
            "The guard serves POST /v1/chat/completions and GET /v1/models. Use the Chat Completions API."
        )
        raise Refusal(404, "unknown_url", message)

    async def _completion(self, request: web.BaseRequest) -> Answer:
        session = request.headers.get("X-Session-Id", "").strip()
        if len(session) > _MOST_SESSION_CHARACTERS or not session.isprintable():
            message = f"X-Session-Id must be text of at most {_MOST_SESSION_CHARACTERS} characters."
            return self._gate.refuse(Refusal(400, "invalid_value", message), self._gate.blank_row)
        try:
            data = await _body(request)
        except Refusal as refusal:
            return self._gate.refuse(refusal, replace(self._gate.blank_row, session=session))
        return await self._gate.answer(data, session)


async def _body(request: web.BaseRequest) -> bytes:
    too_large = Refusal(
        413, "request_too_large", f"The request is over {MOST_REQUEST_BYTES // limits.MIB} MiB."
    )
    if (request.content_length or 0) > MOST_REQUEST_BYTES:
        raise too_large
    data = bytearray()
    try:
        if request.headers.get("Expect", "").lower() == "100-continue":
            await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
            request.writer.output_size = 0  # the response itself has not begun
        async for piece in request.content.iter_any():
            data += piece
            if len(data) > MOST_REQUEST_BYTES:
                raise too_large
    except (ConnectionError, web.RequestPayloadError):
        raise Refusal(400, "invalid_json", "The request did not arrive whole.") from None
    return bytes(data)


def _check_local(request: web.BaseRequest) -> None:
    """Refuse a web page that reaches loopback through the operator's browser."""
    for header in ("Host", "Origin"):
        found = _HOST.fullmatch(request.headers.get(header, "localhost"))
        if not (found and is_loopback(found[1] or found[2])):
            raise Refusal(403, "foreign_host", f"The {header} header does not name this machine's loopback.")


def _check_key(request: web.BaseRequest, key: str) -> None:
    scheme, _, given = request.headers.get("Authorization", "").partition(" ")
    if not (
        hmac.compare_digest(given.strip().encode(errors="replace"), key.encode())
        and scheme.lower() == "bearer"
    ):
        raise Refusal(401, "invalid_api_key", "The request does not have the guard's key.")


def _json(body: Json) -> Answer:
    return Answer(json.dumps(body).encode())
