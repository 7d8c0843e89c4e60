"""Puts a streamed reply together, into the body that the server would have sent whole."""

import json
from typing import Any

from safetycase.base.json_values import Json, items, mapping

# Servers repeat these in every piece. Any other string is joined, at any depth, as clients join it.
LABELS = frozenset({"role", "type", "id", "name", "format", "model", "channel", "index"})
_ENCODED = frozenset({"data", "signature", "thought_signature"})
_OF_TEXT_BLOCK = frozenset({"text", "summary", "thinking", "content", "refusal", "signature", "data"})


class _Pieces(list[str]):
    """A text that is still arriving."""


class Stream:
    def __init__(self) -> None:
        self.characters = 0  # of all that the model has written so far
        self.ended = False  # by the server's word: it finished, or it failed
        self._body: Json = {}
        self._choice: Json = {}
        self._message: Json = {}
        self._models: dict[str, None] = {}

    def add(self, chunk: Json) -> None:
        if chunk.get("model"):
            self._models[str(chunk["model"])] = None
        for key in ("usage", "system_fingerprint", "provider", "error"):
            if chunk.get(key):
                self._body[key] = chunk[key]
                self.ended |= key == "error"
        for choice in (chunk.get("choices") or ())[:1]:
            if choice.get("index"):  # of further choices, which a whole reply is not read for either
                continue
            for key in ("finish_reason", "error"):
                if choice.get(key):
                    self._choice[key], self.ended = choice[key], True
            self._merge(self._message, choice.get("delta") or choice.get("message") or {})

    def body(self) -> Json:
        message = {"role": "assistant", "content": None, **_joined(self._message)}
        for call in items(message.get("tool_calls")):
            call.pop("index", None)
        choices = [{**self._choice, "message": message}]
        return {**self._body, "model": ", ".join(self._models) or None, "choices": choices}

    def _merge(self, whole: Json, delta: Json) -> None:
        for key, value in delta.items():
            if isinstance(value, str) and key not in LABELS:
                self.characters += 0 if key in _ENCODED else len(value)
                if type(held := whole.setdefault(key, _Pieces())) is _Pieces:
                    held.append(value)
                elif value and isinstance(held, list):  # the content has turned from blocks to text
                    self._extend(held, {"type": "text", "text": value})
                elif value:
                    whole[key] = _Pieces([value])
            elif isinstance(value, list) and value:
                if type(held := whole.setdefault(key, [])) is _Pieces:
                    held = whole[key] = [{"type": "text", "text": held}]
                for item in value:
                    self._extend(held, item)
            elif isinstance(value, dict):
                self._merge(whole.setdefault(key, {}), value)
            elif value or (isinstance(value, int | float) and key not in whole):
                whole[key] = value

    def _extend(self, held: list[Any], item: Any) -> None:
        if not isinstance(item, dict):
            held.append(item)
            return
        earlier = (each for each in reversed(held) if isinstance(each, dict))
        if "function" in item:
            whole = _call_continued([*earlier][::-1], item)
        else:
            last = next((each for each in earlier if item.get("index") in (None, each.get("index"))), None)
            whole = last if last is not None and _goes_on(last, item) else None
        if whole is None:
            held.append(whole := {})
        self._merge(whole, item)
        if "index" in item:
            whole["index"] = item["index"]


def _goes_on(whole: Json, item: Json) -> bool:
    if any(item.get(key) and whole.get(key) not in (None, item[key]) for key in ("id", "type")):
        return False
    if "index" not in item and _OF_TEXT_BLOCK.isdisjoint(item) and "custom" not in item:
        return False  # it is whole, as a citation is
    return "data" not in whole


def _call_continued(calls: list[Json], piece: Json) -> Json | None:
    """Return the tool call that a piece belongs to, or None if it starts a new one.

    Calls may arrive in turns. Some servers number every call 0 or not at all, and some give no id, or a new id
    with every piece.
    """
    calls = [call for call in calls if piece.get("index", call.get("index")) == call.get("index")]
    if not calls:
        return None
    call = next((each for each in calls if piece.get("id") and each.get("id") == piece["id"]), calls[-1])
    held, new = mapping(call.get("function")), mapping(piece["function"])
    has_new_id = piece.get("id") and call.get("id") not in (None, piece["id"])
    if new.get("name") and held.get("name"):
        is_unlabelled = not piece.get("id") and ("index" not in piece or _is_whole(held.get("arguments")))
        if has_new_id or is_unlabelled or new["name"] != held["name"]:
            return None
    opens_arguments = str(new.get("arguments")).lstrip().startswith("{")
    return None if has_new_id and opens_arguments and _is_whole(held.get("arguments")) else call


def _is_whole(arguments: Any) -> bool:
    try:
        return isinstance(arguments, dict) or isinstance(json.loads("".join(arguments)), dict)
    except (ValueError, TypeError):
        return False


def well_formed(text: str) -> str:
    """The two halves of an emoji are joined. A half alone, which UTF-8 cannot carry, becomes U+FFFD."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _joined(value: Any) -> Any:
    if type(value) is _Pieces:
        return well_formed("".join(value))  # a chunk may end between the two halves of an emoji
    if isinstance(value, dict):
        return {key: _joined(each) for key, each in value.items()}
    return [_joined(each) for each in value] if isinstance(value, list) else value
