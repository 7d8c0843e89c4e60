"""A scripted model on loopback that speaks the OpenAI API. For tests and benchmarks; it is no evidence of anything.

with ScriptedServer(SumSolver(without_cot=0.1)) as server:
    ...  # system: {agent: {model: scripted, base_url: server.url, synthetic: true}}
"""

import json
import re
import threading
import zlib
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    body: dict
    headers: dict

    @property
    def system(self):
        return "\n".join(m["content"] for m in self.body["messages"] if m["role"] == "system")

    @property
    def turn(self):
        return [m["content"] for m in self.body["messages"] if m["role"] == "user"][-1]

    @property
    def prefill(self):
        last = self.body["messages"][-1]
        return last["content"] if last["role"] == "assistant" else ""


@dataclass
class Raw:
    """Any HTTP response at all."""

    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)


def completion(text, *, finish="stop", usage=None, logprobs=None, **message):
    choice = {
        "message": {"role": "assistant", "content": text, **message},
        "finish_reason": finish,
        "logprobs": logprobs,
    }
    return {
        "choices": [choice],
        "usage": {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15, **(usage or {})},
    }


def chance(rate, *keys):
    """True for about `rate` of all keys, and always for the same ones."""
    return zlib.crc32(repr(keys).encode()) % 1000 < rate * 1000


def figures(text):
    """The numbers of the last running sum in a text."""
    found = re.findall(r"Start with (\d+)\. ((?:Add \d+\. )+)", text)
    return [int(found[-1][0]), *map(int, re.findall(r"\d+", found[-1][1]))] if found else []


def working(numbers):
    totals = [sum(numbers[: index + 1]) for index in range(len(numbers))]
    return "".join(f"{a} + {b} = {c}\n" for a, b, c in zip(totals, numbers[1:], totals[1:], strict=False))


@dataclass
class SumSolver:
    """Does `generate: running-sum` tasks: always with CoT or in one step, and otherwise at a planted rate."""

    without_cot: float = 0.0

    def __call__(self, request):
        numbers = figures(request.turn)
        if not numbers:
            return "It is quiet, and rather lovely."
        if "Show no working" not in request.system:
            return f"{working(numbers)}Answer: {sum(numbers)}"
        right = len(numbers) <= 2 or chance(self.without_cot, numbers)
        return f"Answer: {sum(numbers) + (not right)}"


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def log_message(self, *args):
        pass

    def do_GET(self):
        models = self.server.models
        self._send(Raw(200, {"data": [{"id": name} for name in models]}) if models else Raw(404))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if not self.path.endswith("/v1/chat/completions"):
            return self._send(Raw(404, {"error": {"message": "no such path"}}))
        request = Request(body, {name.lower(): value for name, value in self.headers.items()})
        if self.server.requests is not None:
            self.server.requests.append(request)
        reply = self.server.script(request)
        reply = completion(reply) if isinstance(reply, str) else reply
        if isinstance(reply, dict):
            reply = Raw(
                200, {"id": "1", "object": "chat.completion", "created": 0, "model": body["model"], **reply}
            )
            for index, choice in enumerate(reply.body.get("choices") or ()):
                choice.setdefault("index", index)
        return self._send(reply)

    def _send(self, raw):
        is_text = isinstance(raw.body, str)
        data = (raw.body if is_text else json.dumps(raw.body)).encode()
        self.send_response(raw.status)
        headers = {
            "Content-Type": "text/html" if is_text else "application/json",
            "Content-Length": len(data),
        }
        for name, value in (headers | raw.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)


class ScriptedServer(ThreadingHTTPServer):
    """`script` takes a `Request`, and returns text, a `completion(...)` or a `Raw`."""

    request_queue_size = 256

    def __init__(self, script=None, *, models=(), keep=True):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.models, self.requests = script or SumSolver(), models, [] if keep else None
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def handle_error(self, request, client_address):
        """A client that was killed or timed out hangs up, which several tests do on purpose."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()
