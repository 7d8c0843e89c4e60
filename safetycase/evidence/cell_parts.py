"""Finds values that a file keeps inside its cells, so that the checks can read them as columns.

A CSV export writes an object as text, a conversation begins with its prompt, and an id such as `task3_epoch7` or
`logs/gpt-4o/1.json` names a task or a model. These parts can raise a doubt, and are never counted.
"""

import ast
import json
import re
from collections.abc import Callable
from itertools import takewhile
from typing import Any

from safetycase.base.json_values import items, mapping
from safetycase.base.library_settings import warnings_ignored
from safetycase.base.remembered import once_per_object
from safetycase.evidence.clues import Clues
from safetycase.evidence.task_signs import holds_replies, is_no_name
from safetycase.tables.readers.interface import Request
from safetycase.tables.readers.records import table_of
from safetycase.tables.table import Column, column_of
from safetycase.tables.values import Value
from safetycase.transcript.model_names import is_model_name, model_within

_OBJECT = re.compile(r"""\{\s*["']""")
_CONVERSATION = re.compile(r"""\[?\s*\{.*?["']role["']\s*:\s*["'](system|developer|user)["']""", re.DOTALL)
_NUMBERED_TRY = re.compile(
    r"(.{0,200}[^\W_])[\W_]{1,3}(epoch|rollout|repeat|rep|trial|attempt|try|seed|run)[ _=-]?\d+(\.[a-z.]+)?",
    re.IGNORECASE,
)
_LONGEST_LITERAL = 1_000_000  # characters. Python's parser needs far more memory than the text


def parts_of(clues: Clues) -> dict[str, dict[str, Column]]:
    """Return the parts inside each column, by their own names."""
    return {name: _parts(clues, name) for name in clues.columns}


def _parts(clues: Clues, name: str) -> dict[str, Column]:
    column = clues.columns[name]
    if clues.mostly(name, lambda text: _CONVERSATION.match(text[:10_000])):
        return _repeated_prompts(column, clues.size)
    # What a model wrote says nothing about the run.
    return {} if holds_replies(clues, name) else _values_within(column, clues, name)


@once_per_object
def _repeated_prompts(column: Column, size: int) -> dict[str, Column]:
    """Return the conversations' prompts if they repeat. Prompts that differ must not excuse another column's repeats."""
    prompts = _read_each(column, _opening)
    return {"prompt": prompts} if prompts.count_distinct() < 0.9 * size else {}


@once_per_object
def _values_within(column: Column, clues: Clues, name: str) -> dict[str, Column]:
    """Return the fields of a column of objects, or else the repeated tasks and the models that its texts name."""
    if clues.mostly(name, _OBJECT.match):
        table = table_of((mapping(_parsed(value)) for value in column.values), Request(others=True), name)
        return {key: each.take(column.codes) for key, each in {**table.others, **table.columns}.items()}
    found = {}
    is_id = clues.mostly(name, _task_within) and column.has_more_than(clues.size // 10)
    if is_id and 1 < (tasks := _read_each(column, _task_within)).count_distinct() < 0.9 * clues.distinct(
        name
    ):
        found["task_id"] = tasks
    if clues.mostly(name, model_within) and not clues.mostly(name, is_model_name):
        found["part"] = _read_each(column, lambda value: model_within(str(value)))
    return found


def _read_each(column: Column, read: Callable[[Value], str | None]) -> Column:
    return column_of([read(value) for value in column.values]).take(column.codes)


def _parsed(value: Value) -> Any:
    """Return what a cell holds, if it is written as JSON or as pandas writes an object."""
    if not isinstance(value, str):
        return [_parsed(item) for item in value] if isinstance(value, tuple) else None
    try:
        if '"' in value[: value.find(":")] or len(value) > _LONGEST_LITERAL:
            return json.loads(value)
        with warnings_ignored():
            return _literal(ast.parse(value.strip(), mode="eval").body)
    except (ValueError, SyntaxError, RecursionError, MemoryError):
        return None


def _literal(node: ast.expr) -> Any:
    """Return the data that Python's syntax spells, without running it. A call, such as an exception, stays text."""
    match node:
        case ast.Dict(keys, values):
            return {str(_literal(key)): _literal(each) for key, each in zip(keys, values, strict=True) if key}
        case ast.List(parts) | ast.Tuple(parts):
            return [*map(_literal, parts)]
        case ast.Constant(str() | bool() | None as value):
            return value
        case ast.Name("nan"):
            return None
    return ast.unparse(node)


def _opening(value: Value) -> str | None:
    """Return what a conversation says before the model's first turn."""
    messages = map(mapping, items(_parsed(value)))
    opening = takewhile(lambda message: message.get("role") in ("system", "developer", "user"), messages)
    return " ".join(str(each.get("content") or each.get("parts") or each) for each in opening) or None


def _task_within(value: Value) -> str | None:
    """Return an id without the number of the try, as "task3" of "task3_epoch7"."""
    found = _NUMBERED_TRY.fullmatch(value) if isinstance(value, str) else None
    return found[1] if found and not is_no_name(found[1]) else None
