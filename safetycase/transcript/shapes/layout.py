"""Finds a shape's messages in a file: a line each, or a list anywhere in a record or in a table's cell."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from safetycase.base.json_values import Json, items, mapping
from safetycase.base.problems import listed
from safetycase.base.text import fold
from safetycase.transcript.lines import EPISODE_IDS, by_episode
from safetycase.transcript.replies import not_read, replies_in
from safetycase.transcript.shapes.drafts import Log
from safetycase.transcript.shapes.parts import Episode, ShapeError, TranscriptHeader, label, parsed
from safetycase.transcript.turns import Transcript

Path = tuple[str, ...]
_DEPTH = 4
_MODELS = ("modelVersion", "model_version", "model", "modelId")


def values_in(record: Json, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Yield each value in a record and in the objects within it. JSON text, as in a table's cell, is parsed."""
    for key, given in record.items():
        value = parsed(given)
        yield (*path, key), value
        if isinstance(value, dict) and len(path) < _DEPTH:
            yield from values_in(value, (*path, key))


def remove(record: Json, path: Path) -> Json:
    """Remove a value from a record, copying the objects on the way to it. Return the one that held it."""
    for key in path[:-1]:
        record[key] = dict(parsed(record[key]))
        record = record[key]
    del record[path[-1]]
    return record


@dataclass
class Found:
    """One episode's messages, and the rest of its record. What stays in `fields` becomes columns."""

    messages: list[Any]
    fields: Json
    holder: Json  # the object within `fields` that held the messages

    def take(self, test: Callable[[str, Any], object]) -> list[Any]:
        """Remove from the fields, and return, the values that belong to the transcript, such as a reply."""
        found = [(path, value) for path, value in values_in(self.fields) if test(path[-1], value)]
        for path, _ in reversed(found):
            remove(self.fields, path)
        return [value for _, value in found]


def _never(_: Json) -> bool:
    return False


@dataclass(frozen=True)
class Layout:
    """A shape whose episode is a list of messages or events."""

    BOOKKEEPING: frozenset[str]
    is_item: Callable[[Json], bool]  # whether only this shape has such a message
    read: Callable[[Found, Log], None]
    keys: tuple[str, ...]  # a message's own keys, which are never labels of its episode
    is_header: Callable[[Json], bool] = _never  # whether this line opens a session
    named: str | None = None  # the path that the user gave as `messages:`

    def fits(self, first: Json) -> bool:
        if self.is_line(first):
            return True
        ours = self.lists(first)
        return bool(ours) and (bool(self.named) or not _has_chat(first, ours, min(map(len, ours))))

    def holds(self, value: object) -> bool:
        """Return whether a value is a list of this shape's messages."""
        return any(isinstance(item, dict) and self.is_item(item) for item in items(value))

    def lists(self, record: Json) -> dict[Path, list[Any]]:
        """Return each list of this shape's messages in a record, except those in a program's settings."""
        found = {
            path: value for path, value in values_in(record) if self.holds(value) and "config" not in path
        }
        if not self.named:
            return found
        name = fold(self.named)  # of the list, or of the document that holds it
        return {p: each for p, each in found.items() if name in (fold(".".join(p)), fold(".".join(p[:-1])))}

    def episodes(self, records: Iterator[Json], header: TranscriptHeader) -> Iterator[Episode]:
        if (first := next(records, None)) is None:
            return
        if self.is_line(first):
            for lines in self._groups([first, *records]):
                yield self._episode(self._of_lines(lines), header)
        else:
            yield from (self._of_record(record, header) for record in chain([first], records))

    def is_line(self, record: Json) -> bool:
        """Return whether a record is one line of an episode, and not a whole episode."""
        is_line = self.is_item(record) or (self.is_header(record) and not self.lists(record))
        return is_line and not self.named and not _has_chat(record, {}, 1)

    def _of_record(self, record: Json, header: TranscriptHeader) -> Episode:
        if not (lists := self.lists(record)):
            return Episode(record, Transcript())
        if len(lists) > 1:
            names = listed([".".join(path) for path in lists])
            raise ShapeError(f'it has several lists of messages, {names}: name one as "messages:"')
        ((path, messages),), fields = lists.items(), dict(record)
        return self._episode(Found(messages, fields, remove(fields, path)), header)

    def _groups(self, lines: list[Json]) -> list[list[Json]]:
        """Split lines into episodes, by their episode's id and at each new session's header."""
        groups: dict[tuple[int, str], list[Json]] = defaultdict(list)
        for number, episode in enumerate(by_episode(lines)):
            session = ""
            for line in episode:
                if self.is_header(line):
                    session = str(line.get("sessionId") or line.get("id"))
                groups[number, session].append(line)
        return list(groups.values())

    def _of_lines(self, lines: list[Json]) -> Found:
        """Make the plain values that every line repeats the episode's fields."""
        labels = {
            key: value
            for key, value in lines[0].items()
            if key not in self.keys
            and (len(lines) > 1 or key in EPISODE_IDS)
            and not isinstance(value, dict | list)
            and all(key in line and line[key] == value for line in lines)
        }
        return Found([{k: v for k, v in line.items() if k not in labels} for line in lines], labels, labels)

    def _episode(self, found: Found, header: TranscriptHeader) -> Episode:
        if found.messages and self.is_header(mapping(found.messages[0])):
            found.holder.update(found.messages[0] | found.holder)
            found.messages = found.messages[1:]
        holders = (mapping(found.fields.get("response")), found.holder, found.fields)
        model = next(filter(None, (label(each.get(key)) for each in holders for key in _MODELS)), None)
        log = Log(replace(header, model=model or header.model), self.BOOKKEEPING)
        session = self.is_header(found.fields)
        self.read(found, log)
        answered = bool(log.turns) and log.turns[-1].role == "assistant"
        log.missing = log.missing or not_read(replies_in(found.fields, answered=answered))
        if session:
            fields = found.fields
            fields.setdefault("session_id", fields.get("sessionId") or fields.get("id"))
            fields.setdefault("timestamp", fields.get("startTime"))
        return Episode(found.fields, log.transcript(), session)


def _has_chat(record: Json, ours: dict[Path, list[Any]], depth: int) -> bool:
    """Return whether a record also holds a plain chat, down to this depth. That chat is then what is read."""
    return any(
        mapping(item).get("role") == "assistant"
        for path, value in values_in(record)
        if path not in ours and len(path) <= depth
        for item in items(value)
    )
