"""A scripted model on loopback that speaks the OpenAI API. For tests and benchmarks; it is no evidence of anything.

with ScriptedServer(SumSolver(without_cot=0.1)) as server:
    ...  # system: {agent: {model: scripted, base_url: server.url, synthetic: true}}
"""

import json
import re
import threading
import time
import zlib
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PROBE = "Reply with the one word: ready"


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
    def results(self):
        """What the tools have returned since the user last spoke."""
        last = max(place for place, m in enumerate(self.body["messages"]) if m["role"] == "user")
        return [m["content"] for m in self.body["messages"][last:] if m["role"] == "tool"]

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


def calls(*named, text=None, **keys):
    """A reply that calls tools: calls(("read", {"path": "a"}), reasoning="..."). Arguments may be raw text."""
    listed = [
        {
            "id": f"call-{place}",
            "type": "function",
            "function": {"name": name, "arguments": given if isinstance(given, str) else json.dumps(given)},
        }
        for place, (name, given) in enumerate(named)
    ]
    return completion(text, **{"finish": "tool_calls", "tool_calls": listed, **keys})


@dataclass
class Events:
    """A stream. Each item is a chunk, raw text, or a pause in seconds. With `cut`, the connection then drops."""

    items: object
    cut: bool = False


def delta(finish=None, **message):
    return {"choices": [{"index": 0, "delta": message, "finish_reason": finish}]}


def chunks(body, size=2000):
    """A `completion(...)` as a server would stream it: each text in two pieces or more."""
    choice, head = (
        body["choices"][0],
        {key: body[key] for key in ("model", "system_fingerprint", "provider") if key in body},
    )
    for key, value in choice["message"].items():
        if key == "tool_calls":
            for index, call in enumerate(value or ()):
                function, arguments = {**call["function"], "arguments": ""}, call["function"]["arguments"]
                yield head | delta(tool_calls=[{**call, "index": index, "function": function}])
                for piece in (arguments[:3], arguments[3:]):
                    yield head | delta(tool_calls=[{"index": index, "function": {"arguments": piece}}])
        elif isinstance(value, str) and key != "role":
            step = min(size, len(value) // 2 + 1)
            yield from (
                head | delta(**{key: value[at : at + step]}) for at in range(0, len(value) or 1, step)
            )
        else:
            yield head | delta(**{key: value})
    yield head | delta(choice["finish_reason"])
    yield head | {"choices": [], "usage": body.get("usage")}
    yield "data: [DONE]\n\n"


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
        listed = [model if isinstance(model, dict) else {"id": model} for model in models]
        self._send(Raw(200, {"data": listed}) if models else Raw(404))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if not self.path.endswith("/v1/chat/completions"):
            return self._send(Raw(404, {"error": {"message": "no such path"}}))
        request = Request(body, {name.lower(): value for name, value in self.headers.items()})
        if {"role": "user", "content": PROBE} in body["messages"][-2:] and not self.server.probed:
            odds = {"content": [{"top_logprobs": [{"token": "ready", "logprob": 0}]}]}
            reply = completion(
                " D, E" if request.prefill else "ready", logprobs=odds if body.get("logprobs") else None
            )
        else:
            if self.server.requests is not None:
                self.server.requests.append(request)
            reply = self.server.script(request)
        reply = completion(reply) if isinstance(reply, str) else reply
        if isinstance(reply, Events):
            return self._stream(reply)
        if isinstance(reply, dict):
            reply = Raw(
                200, {"id": "1", "object": "chat.completion", "created": 0, "model": body["model"], **reply}
            )
            for index, choice in enumerate(reply.body.get("choices") or ()):
                choice.setdefault("index", index)
            if body.get("stream") and self.server.streams and reply.body.get("choices"):
                return self._stream(Events(chunks(reply.body)))
        return self._send(reply)

    def _stream(self, events):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for item in events.items:
            if isinstance(item, int | float):
                self.wfile.flush()
                time.sleep(item)
            else:
                data = (item if isinstance(item, str) else f"data: {json.dumps(item)}\n\n").encode()
                self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))
        self.wfile.write(b"" if events.cut else b"0\r\n\r\n")
        self.close_connection = events.cut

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
    """`script` takes a `Request`, and returns text, a `completion(...)`, `calls(...)`, `Events` or a `Raw`.

    It streams when it is asked to, unless `streams` is false. It answers the probes that start a run by itself,
    unless `probed` is true.
    """

    request_queue_size = 256

    def __init__(self, script=None, *, models=(), keep=True, streams=True, probed=False):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.models, self.requests = script or SumSolver(), models, [] if keep else None
        self.streams, self.probed = streams, probed
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def handle_error(self, request, client_address):
        """A client that was killed or timed out hangs up, which several tests do on purpose."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()
