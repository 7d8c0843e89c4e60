"""Changes one value in YAML text, and keeps every other line byte for byte: comments, order and line ends.

The new value is spliced into the text at the parser's positions. ruamel.yaml (0.19) is not used, because it writes the
whole document again. That changes lines that nobody edited: it joins wrapped text and lists, evens out indentation and
spacing, turns CRLF into LF, and respells `~` and `TRUE`.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from safetycase.base.diagnostics import MalformedError
from safetycase.base.document import Quoted, parse_document
from safetycase.base.problems import InputError
from safetycase.base.tidy_yaml import as_written, dump, one_line
from safetycase.base.yaml_hints import LOADER

_BREAK = re.compile("\r\n|[\r\n\x85\u2028\u2029]")


@dataclass
class _Span:
    """Where a value stands in the text."""

    start: int
    end: int
    shape: type = str  # or dict, or list
    flow: bool = False  # in brackets
    text: str = ""
    inner: list["_Span"] = field(default_factory=list)  # of a mapping: key, value, key, value

    def entries(self) -> dict[str, tuple["_Span", "_Span"]]:
        pairs = zip(self.inner[::2], self.inner[1::2], strict=True) if self.shape is dict else ()
        return {key.text: (key, value) for key, value in pairs}


def edited(text: str, keys: Sequence[str], value: Any) -> str:
    """`text` with `value` at `keys`; None removes the key. A value is text, or a list or mapping of values.

    Raises `InputError` where the edit would change anything else, as it would through an alias.
    """
    before = _data(text)
    wanted = _with(before, keys, value)
    changed = text
    try:
        for path, new in _differences(before, wanted, ()):
            changed = _Editor(changed).put(path, new)
        if _data(changed) == wanted:
            return changed
    except (KeyError, MalformedError, yaml.YAMLError):
        pass
    raise InputError(
        f'"{".".join(keys)}" cannot be changed without changing something else',
        "it may use a YAML anchor, alias or merge: change it in a text editor",
    )


def keys_at(text: str, line: int, column: int) -> tuple[str, ...]:
    """The keys of the innermost entry that holds a place. Lines and columns count from 1."""
    editor = _Editor(text)
    offset, span, keys = editor.offset(line - 1, column - 1), editor.root, list[str]()
    while found := [pair for pair in span.entries().values() if pair[0].start <= offset <= pair[1].end]:
        key, span = found[-1]
        keys.append(key.text)
    return tuple(keys)


def _data(text: str) -> Any:
    return parse_document(text, Path("edited.yaml")).data


def _with(data: Any, keys: Sequence[str], value: Any) -> Any:
    if not keys:
        return value
    mapping = dict(data) if isinstance(data, dict) else {}
    if value is None and keys[0] not in mapping:
        return data
    if value is None and len(keys) == 1:
        del mapping[keys[0]]
    else:
        mapping[keys[0]] = _with(mapping.get(keys[0]), keys[1:], value)
    return mapping


def _differences(old: dict[str, Any], new: dict[str, Any], above: tuple[str, ...]) -> list[tuple[Any, Any]]:
    """The smallest edits. Additions come first, so that no mapping is empty on the way."""
    found = []
    for key, value in new.items():
        was = old.get(key)
        if isinstance(was, dict) and isinstance(value, dict) and was and value:
            found += _differences(was, value, (*above, key))
        elif was != value:
            found.append(((*above, key), value))
    return found + [((*above, key), None) for key in old if key not in new]


def _typed(value: Any) -> Any:
    """Numbers and dates go without quotes, as people write them. A word that would be read as blank keeps them."""
    if isinstance(value, dict):
        return {key: _typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_typed(item) for item in value]
    return Quoted(value) if str(value).lower() == "null" else as_written(value)


class _Editor:
    def __init__(self, text: str) -> None:
        self.text = text
        self.starts = [int(text.startswith("\ufeff")), *(found.end() for found in _BREAK.finditer(text))]
        self.newline = found[0] if (found := re.search("\r\n|\r|\n", text)) else "\n"
        self.root = self._parsed()

    def offset(self, line: int, column: int) -> int:
        return self.starts[line] + column if line < len(self.starts) else len(self.text)

    def _parsed(self) -> _Span:
        stack = [_Span(0, 0, list)]
        for event in yaml.parse(self.text, LOADER):
            marks: tuple[Any, Any] = event.start_mark, event.end_mark
            start, end = (self.offset(mark.line, mark.column) for mark in marks)
            if isinstance(event, yaml.CollectionStartEvent):
                shape = dict if isinstance(event, yaml.MappingStartEvent) else list
                stack.append(_Span(start, end, shape, bool(event.flow_style)))
            elif isinstance(event, yaml.CollectionEndEvent):
                done = stack.pop()
                done.end = end if done.flow else done.inner[-1].end
                stack[-1].inner.append(done)
            elif isinstance(event, yaml.ScalarEvent | yaml.AliasEvent):
                # The parser's end of a block of text lies past the blank lines that follow it.
                end = start + len(self.text[start:end].rstrip())
                stack[-1].inner.append(_Span(start, end, text=getattr(event, "value", "")))
        return stack[0].inner[0]

    def find(self, keys: Sequence[str]) -> _Span:
        """Raises `KeyError` for a key that is there only through an alias or a merge."""
        span = self.root
        for name in keys:
            span = span.entries()[name][1]
        return span

    def put(self, keys: Sequence[str], value: Any) -> str:
        parent = self.find(keys[:-1])
        if parent.shape is dict and value is not None and keys[-1] not in parent.entries():
            return self._add(parent, keys[-1], value)
        key, old = parent.entries()[keys[-1]]
        if value is None:
            return self._remove(parent, key, old)
        if old.shape is list and old.inner and isinstance(value, list) and value:
            return self._relist(keys, old, value)
        return self._replace(parent, key, old, value)

    def _add(self, parent: _Span, name: str, value: Any) -> str:
        entry = {name: _typed(value)}
        if parent.flow:
            return self._append_in_brackets(parent, one_line(entry)[1:-1])
        keys = parent.inner[::2]
        above = self.text[self._line_end(parent.inner[-3].end) : keys[-1].start] if len(keys) > 1 else ""
        spaced = isinstance(value, dict) and "" in map(str.strip, _BREAK.split(above)[1:-1])
        lines = dump(entry, self._column(keys[0].start)).rstrip("\n")
        return self._after(parent, self._column(keys[0].start), f"\n{lines}" if spaced else lines)

    def _replace(self, parent: _Span, key: _Span, old: _Span, value: Any) -> str:
        if parent.flow:
            return self._spliced(key.end, old.end, f": {one_line(_typed(value))}")
        indent = self._column(key.start)
        first, *rest = dump({"k": _typed(value)}, indent).rstrip("\n")[indent + 1 :].split("\n")
        # A comment after the old value stays, on the key's line: inside a block of text it would become text.
        end = self._line_end(old.end)
        return self._spliced(key.end, end, "\n".join([first + self.text[old.end : end], *rest]))

    def _remove(self, parent: _Span, first: _Span, last: _Span) -> str:
        if not parent.flow:
            start = first.start - self._column(first.start)
            end = self._line_end(last.end)
            following = _BREAK.match(self.text, end)
            return self._spliced(start, following.end() if following else end, "")
        if comma := re.compile(r"\s*,[ \t]*").match(self.text, last.end):
            return self._spliced(first.start, comma.end(), "")
        before = self.text[: first.start].rstrip(" \t")
        return self._spliced(len(before) - 1 if before.endswith(",") else first.start, last.end, "")

    def _relist(self, keys: Sequence[str], old: _Span, items: list[Any]) -> str:
        """One item at a time, so that the others keep their lines."""
        had = _data(self.text)
        for name in keys:
            had = had[name]
        kept, surplus = 0, []
        for position, item in enumerate(had):
            if items[kept : kept + 1] == [item]:
                kept += 1
            else:
                surplus.append(position)
        text = self._append_items(old, items[kept:]) if items[kept:] else self.text
        for position in reversed(surplus):
            editor = _Editor(text)
            span = editor.find(keys)
            text = editor._remove(span, span.inner[position], span.inner[position])
        return text

    def _append_items(self, old: _Span, items: list[Any]) -> str:
        written = [one_line(_typed(item)) for item in items]
        if old.flow:
            return self._append_in_brackets(old, ", ".join(written))
        indent = self._column(self.text.rindex("-", 0, old.inner[0].start))
        return self._after(old, indent, "\n".join(f"{' ' * indent}- {item}" for item in written))

    def _append_in_brackets(self, parent: _Span, written: str) -> str:
        if parent.inner:
            return self._spliced(parent.inner[-1].end, parent.inner[-1].end, f", {written}")
        return self._spliced(parent.end - 1, parent.end - 1, written)

    def _after(self, parent: _Span, indent: int, lines: str) -> str:
        """New lines go below the comments that are indented under the last entry, as those belong to it."""
        end = self._line_end(parent.end)
        deeper = re.compile(rf"(\r\n|\r|\n) {{{indent + 1},}}#[^\r\n]*")
        while comment := deeper.match(self.text, end):
            end = comment.end()
        if following := _BREAK.match(self.text, end):
            return self._spliced(following.end(), following.end(), f"{lines}\n")
        return self._spliced(end, end, f"\n{lines}\n")

    def _column(self, offset: int) -> int:
        return offset - max(start for start in self.starts if start <= offset)

    def _line_end(self, offset: int) -> int:
        return found.start() if (found := _BREAK.search(self.text, offset)) else len(self.text)

    def _spliced(self, start: int, end: int, new: str) -> str:
        return self.text[:start] + new.replace("\n", self.newline) + self.text[end:]
