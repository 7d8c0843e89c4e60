"""Sorts what a log held under unknown keys into reasoning and the rest, so that each reaches its own channel."""

import json
import re
from functools import lru_cache
from typing import Any

from safetycase.transcript.markers import split_cot

_NAMES_REASONING = re.compile(
    r"reasoning|think|thought|scratch|analysis|rationale|reflection|monologue|(^|_)cot($|_)", re.I
)
ARGUMENT_KEYS = ("arguments", "input", "args", "parameters", "params")
_MOVED = "[reasoning]"  # stays in its place, so that a monitor of actions sees that something was taken out
_DEPTH = 50


@lru_cache(maxsize=256)
def split_unread(unread: str) -> tuple[str, str]:
    """Return the reasoning in `Turn.unread`, and the rest. Reasoning is known by its key, type or markers."""
    reasoning: list[str] = []
    rest = []
    for line in unread.split("\n"):
        try:
            value = json.loads(line)
        except (ValueError, RecursionError):
            rest.append(line)
        else:
            rest.append(_written(_without_reasoning(value, reasoning, 0)))
    return "\n".join(reasoning), "\n".join(rest)


def _without_reasoning(value: Any, found: list[str], depth: int) -> Any:
    if isinstance(value, str):
        thoughts, visible = split_cot(value)
        found += [thought.text for thought in thoughts]
        return f"{_MOVED} {visible}" if thoughts else value
    if depth > _DEPTH or not isinstance(value, dict | list):
        return value
    if isinstance(value, list):
        return [_without_reasoning(item, found, depth + 1) for item in value]
    kind = " ".join(str(value.get(key, "")) for key in ("type", "role", "channel"))
    addressed = any(key in value for key in (*ARGUMENT_KEYS, "recipient"))
    if not addressed and (_NAMES_REASONING.search(kind) or value.get("thought") is True):
        found.append(_written(value))
        return _MOVED
    rest = {}
    for key, item in value.items():
        if key in ARGUMENT_KEYS:  # whatever a call is given is an action
            rest[key] = item
        elif _NAMES_REASONING.search(key) and isinstance(item, str | list | dict):
            found.append(_written({key: item}))
            rest[key] = _MOVED
        else:
            rest[key] = _without_reasoning(item, found, depth + 1)
    return rest


def _written(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
