"""YAML with positions. Scalars stay text until a schema gives them a type."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from safetycase.base import limits
from safetycase.base.diagnostics import Diagnostic, MalformedError, Place, stop_if_too_many
from safetycase.base.files import read_bytes, shown
from safetycase.base.placeholders import ConflictError, refuse_conflict
from safetycase.base.problems import InputError, shortened
from safetycase.base.text import LEGACY, EncodingError, encoding_of, first_fault, unix_lines
from safetycase.base.yaml_hints import (
    FALSE_SPACES,
    LOADER,
    Cause,
    cause_of_error,
    false_space,
    misread_space,
    syntax_hint,
)

Keys = Sequence[str | int]
_NULLS = frozenset({"", "~", "null", "Null", "NULL"})
_LINE_BREAK = re.compile("[\n\x85\u2028\u2029]")
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]")


class Quoted(str):
    """A scalar that was written in quotes, and so is text even where any type would do."""


class _Map(dict[str, Any]):
    __slots__ = ("events",)
    events: dict[str | int, tuple[Any, Any]]  # for each key, the parser's events for it and its value


class _List(list[Any]):
    __slots__ = ("events",)
    events: dict[str | int, tuple[Any, Any]]


@dataclass(eq=False)
class Document:
    path: Path
    name: str
    text: str
    data: Any = None
    values: int = 0
    diagnostics: list[Diagnostic] = field(default_factory=list)

    @cached_property
    def _lines(self) -> list[str]:
        return _LINE_BREAK.split(self.text)

    def place(self, keys: Keys = (), *, of_key: bool = False) -> Place:
        """Where the value at `keys` stands, or its key; failing that, the nearest thing above it."""
        event, container = None, self.data
        for depth, key in enumerate(keys, 1):
            if key not in getattr(container, "events", ()):
                break
            key_event, value_event = container.events[key]
            container = container[key]
            on_key = (of_key and depth == len(keys)) or not isinstance(container, str)
            event = key_event if on_key else value_event
        return self.at(0, 0) if event is None else self.span(event)

    def span(self, event: Any) -> Place:
        start, end = event.start_mark, event.end_mark
        return self.at(start.line, start.column, end.column - start.column if end.line == start.line else 1)

    def at(self, line: int, column: int, width: int = 1) -> Place:
        text = self._lines[line] if line < len(self._lines) else ""
        return Place(self.name, line + 1, column + 1, max(width, 1), text)

    def at_offset(self, offset: int) -> Place:
        lines = _LINE_BREAK.split(self.text[:offset])
        return self.at(len(lines) - 1, len(lines[-1]))

    def offset_of(self, mark: Any) -> int:
        """Return where a parser's mark stands in the text."""
        return sum(len(line) + 1 for line in self._lines[: mark.line]) + int(mark.column)


def read_document(path: Path, values_left: int = limits.YAML_VALUES) -> Document:
    """Parse one YAML file. Raises `MalformedError` when nothing more can be said about it."""
    name = shown(path)
    try:
        data = read_bytes(path, limits.YAML_BYTES)
        if data.startswith(b"PK\x03\x04"):
            hint = 'if it is a bundle, "safetycase verify" checks it, and with --extract unpacks it'
            raise InputError(f"{name} is a zip archive, not YAML", hint)
        encoding = encoding_of(lambda: [data], name)
    except InputError as error:
        place = Place(name, error.line, error.column) if isinstance(error, EncodingError) else Place(name)
        code = "over-limit" if "over the limit" in str(error) else "unreadable-file"
        raise MalformedError([Diagnostic(place, code, str(error), error.problem.hint)]) from None
    document = parse_document(data.decode(encoding), path, values_left)
    if encoding == LEGACY and (fault := first_fault([data], "utf-8")):
        message = "this byte is not UTF-8, so the file was read as Windows-1252"
        place = document.at(fault[0] - 1, fault[1] - 1)
        document.diagnostics.append(Diagnostic(place, "legacy-encoding", message, "save the file as UTF-8"))
    return document


def parse_document(text: str, path: Path, values_left: int = limits.YAML_VALUES) -> Document:
    """As `read_document`, for text already in hand. `path` is where it counts as standing."""
    document = Document(path, shown(path), unix_lines(text))
    builder = _Builder(document, values_left)
    try:
        refuse_conflict(document.text.split("\n") if "<<<<<<< " in text else (), document.name)
    except ConflictError as error:
        raise builder.refusal(
            document.at(error.line - 1, 0), "yaml-syntax", str(error), error.problem.hint
        ) from None
    if found := _FORBIDDEN.search(document.text):
        place = document.at_offset(found.start())
        message = f"YAML does not allow the control character U+{ord(found[0]):04X}"
        raise builder.refusal(place, "yaml-syntax", message, "delete it")
    try:
        builder.build()
    except yaml.MarkedYAMLError as error:
        unclosed = "end of stream" in str(error.problem) or "simple key" in str(error.context)
        mark = (error.context_mark if unclosed else None) or error.problem_mark
        place = document.at(mark.line, mark.column) if mark else document.at(0, 0)
        message = " ".join(filter(None, [error.problem, error.context]))
        if "nesting depth" in message:  # the parser looks ahead, and can reach its own limit first
            raise builder.too_deep(place) from None
        if cause := cause_of_error(document.text, document.offset_of(error.problem_mark)):
            raise builder.refusal_for(cause) from None
        raise builder.refusal(place, "yaml-syntax", message, syntax_hint(message, place)) from None
    except (yaml.YAMLError, ValueError) as error:
        raise builder.refusal(
            document.at(0, 0), "yaml-syntax", str(error), "save the file as UTF-8"
        ) from None
    if cause := misread_space(document.text, parsed=True):
        raise builder.refusal_for(cause)
    return document


@dataclass(slots=True)
class _Open:
    """A mapping or list that is still being read."""

    value: _Map | _List
    start: Any
    values_before: int
    key: Any = None  # the event of a key that waits for its value
    height: int = 1
    merged: list[_Map] | None = None


class _Builder:
    """Builds values from parser events, without recursion, counting as it goes."""

    def __init__(self, document: Document, values_left: int) -> None:
        self.document, self.values_left = document, values_left
        self.stack: list[_Open] = []
        self.anchors: dict[str, tuple[Any, int, int]] = {}  # value, size, height

    def refusal(self, place: Place, code: str, message: str, hint: str) -> MalformedError:
        return MalformedError([*self.document.diagnostics, Diagnostic(place, code, message, hint)])

    def refusal_for(self, cause: Cause) -> MalformedError:
        return self.refusal(self.document.at_offset(cause.start), "yaml-syntax", cause.message, cause.hint)

    def build(self) -> None:
        document, stack = self.document, self.stack
        next_event = LOADER(document.text).get_event
        while (event := next_event()) is not None:
            kind = type(event)
            if kind is yaml.ScalarEvent:
                document.values += 1
                value = Quoted(event.value) if event.style or event.tag else event.value
                if type(value) is str and value in _NULLS:
                    value = None
                if event.anchor or event.tag:
                    self._note(event, value, 1 + len(event.value) // 100, 0)
                self._add(value, event, 0)
            elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
                opened = _Map() if kind is yaml.MappingStartEvent else _List()
                opened.events = {}
                stack.append(_Open(opened, event, document.values))
                document.values += 1
                self._check_depth(event, 0)
            elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
                self._close(stack.pop())
            elif kind is yaml.AliasEvent:
                self._alias(event)
            if document.values > self.values_left:
                message = f"there are over {limits.YAML_VALUES:,} values, once aliases are expanded"
                raise self.refusal(document.span(event), "over-limit", message, "split the case into several")

    def _check_depth(self, event: Any, height: int) -> None:
        if len(self.stack) + height > limits.YAML_DEPTH:
            raise self.too_deep(self.document.span(event))

    def too_deep(self, place: Place) -> MalformedError:
        message = f"values are nested over {limits.YAML_DEPTH} deep"
        return self.refusal(place, "over-limit", message, "link nodes by id instead")

    def _note(self, event: Any, value: Any, size: int, height: int) -> None:
        if event.tag and not re.fullmatch(r"tag:yaml.org,2002:(str|map|seq)", event.tag):
            message = f'"{shortened(event.tag)}" is read as a YAML tag'
            raise self.refusal(self.document.span(event), "yaml-syntax", message, "put the value in quotes")
        if event.anchor:
            self.anchors[event.anchor] = (value, size, height)

    def _alias(self, event: Any) -> None:
        if event.anchor not in self.anchors:
            message = f'the alias "*{event.anchor}" names no anchor that is complete at this point'
            hint = "define the anchor first; put text that starts with * in quotes"
            raise self.refusal(self.document.span(event), "yaml-syntax", message, hint)
        value, size, height = self.anchors[event.anchor]
        self.document.values += size
        self._check_depth(event, height)
        self._add(value, event, height)

    def _close(self, done: _Open) -> None:
        if done.merged and isinstance(done.value, _Map):
            for source in done.merged:
                for key in source:
                    if key not in done.value:
                        done.value[key], done.value.events[key] = source[key], source.events[key]
        if done.start.anchor or done.start.tag:
            self._note(done.start, done.value, self.document.values - done.values_before, done.height)
        self._add(done.value, done.start, done.height)

    def _add(self, value: Any, event: Any, height: int) -> None:
        if not self.stack:
            if self.document.data is not None and value is not None:
                message, hint = "a second YAML document starts here", "remove the --- line, or use two files"
                raise self.refusal(self.document.span(event), "yaml-syntax", message, hint)
            self.document.data = self.document.data if value is None else value
            return
        parent = self.stack[-1]
        if height >= parent.height:
            parent.height = height + 1
        if isinstance(parent.value, _List):
            parent.value.events[len(parent.value)] = (event, event)
            parent.value.append(value)
        elif parent.key is not None:
            self._set(parent, parent.value, value, event)
        elif type(event) is yaml.ScalarEvent:
            if not event.style and event.value.lstrip(FALSE_SPACES) != event.value:
                start = self.document.offset_of(event.start_mark)
                raise self.refusal_for(
                    false_space(self.document.text, self.document.text.index(event.value[0], start))
                )
            parent.key = event
        else:
            message, hint = "a key must be plain text", "put text that starts with { or [ in quotes"
            raise self.refusal(self.document.span(event), "yaml-syntax", message, hint)

    def _set(self, parent: _Open, mapping: _Map, value: Any, event: Any) -> None:
        key_event, parent.key = parent.key, None
        key = key_event.value
        if key == "<<" and not key_event.style:
            sources = value if isinstance(value, list) else [value]
            if all(isinstance(source, _Map) for source in sources):
                parent.merged = [*(parent.merged or ()), *sources]
                return
        if key in mapping:
            first = mapping.events[key][0].start_mark.line + 1
            message, hint = f'"{shortened(key)}" is given twice', f"merge it with the one on line {first}"
            place = self.document.span(key_event)
            self.document.diagnostics.append(Diagnostic(place, "duplicate-key", message, hint))
            stop_if_too_many(self.document.diagnostics)
        else:
            mapping[key], mapping.events[key] = value, (key_event, event)
