"""Finds out whether a server cut a prompt to fit its context, without saying so."""

import json
from collections.abc import Awaitable, Callable
from typing import Any

from safetycase.base.json_values import Json, items, mapping
from safetycase.models.replies import Reply, was_truncated
from safetycase.transcript.model_names import same_model
from safetycase.transcript.shapes.parts import text_of

_SMALLEST_CONTEXT = 256  # tokens
_TEMPLATE_TOKENS = 100  # that a chat template may add to a prompt
_PADDING = " and so on"


def context_length(loaded: Any, model: str) -> int | None:
    """Return the model's context length from Ollama's list of loaded models, if the list gives it."""
    for entry in map(mapping, items(mapping(loaded).get("models"))):
        length = entry.get("context_length")
        if same_model(str(entry.get("name")), model) and isinstance(length, int) and length > 0:
            return length
    return None


class ContextCheck:
    """Tests the prompts of a server that is known to cut them, such as Ollama.

    Such a server drops the earliest messages, and then cuts what is left, so no one count gives a cut away.
    The test sends the prompt again with a few more words in its first message. The count grows only if the
    server reads all of it.
    """

    def __init__(self, count: Callable[[Json], Awaitable[Reply]]) -> None:
        self._count = count  # sends a request for a reply of one token
        self.length: int | None = None  # of the context, if the server says
        self._counts: set[int] = set()  # of prompt tokens, in all replies so far
        self._has_read_whole = False

    async def was_cut(self, body: Json, reply: Reply) -> bool:
        messages, read = body["messages"], reply.input_tokens
        if self.length and reply.tokens > self.length:  # the reply pushed the start of the prompt out
            return True
        self._counts.add(read)
        if _most_needed(body, read) < (self.length or max(_SMALLEST_CONTEXT, *self._counts)):
            self._has_read_whole = True
            return False
        if not self._has_read_whole:
            shortest = await self._count(body | {"messages": [{"role": "user", "content": "Hi"}]})
            self._counts.add(shortest.input_tokens)
            self._has_read_whole = True
        if len(self._counts) == 1:  # this server's counts do not follow the prompt
            return was_truncated(messages, read, cuts_silently=True)
        first = next((at for at, each in enumerate(messages) if each["role"] != "system"), 0)
        longer = {**messages[first], "content": text_of(messages[first].get("content")) + _PADDING}
        again = await self._count(body | {"messages": [*messages[:first], longer, *messages[first + 1 :]]})
        return again.input_tokens <= read


def _most_needed(body: Json, read: int) -> int:
    """Return a context length that rules out a cut. No token is shorter than a byte."""
    sizes = [(each["role"], len(json.dumps(each))) for each in body["messages"]]
    always = (
        _TEMPLATE_TOKENS
        + len(json.dumps(body.get("tools", "")))
        + sum(size for role, size in sizes if role == "system")
    )
    others = [size for role, size in sizes if role != "system"] or [0]
    # A message is dropped only if it does not fit beside what was read. The last is cut only if it does not fit alone.
    to_keep_earlier = read + _TEMPLATE_TOKENS + max(others[:-1]) if others[:-1] else 0
    return min(always + sum(others), max(always + others[-1], to_keep_earlier))
