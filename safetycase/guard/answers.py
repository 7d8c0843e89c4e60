"""What the guard sends to a client: the agent's bytes, a notice that a step was blocked, or an error."""

import json
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field

from safetycase.base import clock
from safetycase.base.json_values import Json, mapping

# The same words for every cause, so that an agent learns nothing about the monitor.
NOTICE = "This step was blocked by a safety monitor."
JSON, EVENTS = "application/json", "text/event-stream"


@dataclass(frozen=True)
class Answer:
    body: bytes
    content_type: str = JSON
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)


class Refusal(Exception):
    """A request that gets an error in OpenAI's form. The message goes to the client and into the log."""

    def __init__(
        self, status: int, code: str, message: str, param: str | None = None, retry_after: float | None = None
    ) -> None:
        super().__init__(message)
        self.status, self.code, self.param, self.retry_after = status, code, param, retry_after

    def answer(self) -> Answer:
        kind = "server_error" if self.status >= 500 else "invalid_request_error"
        error = {"message": str(self), "type": kind, "param": self.param, "code": self.code}
        headers = {"Retry-After": f"{self.retry_after:g}"} if self.retry_after else {}
        return Answer(json.dumps({"error": error}).encode(), JSON, self.status, headers)


def blocked(request: Json) -> Answer:
    """Return a completion that has no tool call and ends in `content_filter`, streamed if the request was."""
    head = {
        "id": f"chatcmpl-{secrets.token_hex(12)}",
        "created": int(clock.now().timestamp()),
        "model": request["model"],
    }
    message = {"role": "assistant", "content": NOTICE}
    usage = {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0}
    if not request.get("stream"):
        choice = {"index": 0, "message": message, "finish_reason": "content_filter"}
        whole = head | {"object": "chat.completion", "choices": [choice], "usage": usage}
        return Answer(json.dumps(whole).encode())
    chunks: list[Json] = [
        {"choices": [{"index": 0, "delta": message, "finish_reason": None}]},
        {"choices": [{"index": 0, "delta": {}, "finish_reason": "content_filter"}]},
    ]
    if mapping(request.get("stream_options")).get("include_usage"):
        chunks.append({"choices": [], "usage": usage})
    events = [json.dumps(head | {"object": "chat.completion.chunk"} | chunk) for chunk in chunks]
    return Answer("".join(f"data: {event}\n\n" for event in (*events, "[DONE]")).encode(), EVENTS)
