"""Finds the episodes in a file's records, whatever their shape."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, pairwise
from typing import Any

from safetycase.base.json_values import Json, items, mapping
from safetycase.base.problems import listed
from safetycase.base.text import fold
from safetycase.transcript.chains import joined
from safetycase.transcript.cot import Declared
from safetycase.transcript.lines import by_episode
from safetycase.transcript.replies import not_read, replies_in, request_failed
from safetycase.transcript.shapes import chat, claude_code, codex, exported, inspect, responses, swe_agent
from safetycase.transcript.shapes.parts import Episode as Episode
from safetycase.transcript.shapes.parts import ShapeError, TranscriptHeader, label, parsed, role_of, text_of
from safetycase.transcript.shapes.registry import shape_of
from safetycase.transcript.turns import Transcript, Turn

Path = tuple[str, ...]
_DEPTH = 4
_OPENINGS, _OUTPUTS = ("input", "prompt", "messages"), ("output", "completion")


@dataclass(frozen=True)
class Reading:
    """What a user said of their transcripts."""

    messages: str | None = None
    declared: Declared = None


class SeveralListsError(ShapeError):
    def __init__(self, choices: list[str]) -> None:
        super().__init__(f"it has several lists of messages: {listed(choices)}")
        self.choices = choices


def episodes(records: Iterator[Json], reading: Reading) -> Iterator[Episode]:
    """Either each record is an episode, or each is a line of one. Raises `ShapeError`."""
    if (first := next(records, None)) is None:
        return
    records = chain([first], records)
    if shape := shape_of(first, reading.messages):
        yield from shape.episodes(records, TranscriptHeader(declared=reading.declared))
        return
    is_line = is_message(first) or codex.is_line(first) or ("type" in first and not _lists(first))
    if is_line and not reading.messages:
        lines = list(records)
        if found := _of_lines(lines, TranscriptHeader(declared=reading.declared)):
            yield from found
            return
        records = iter(lines)
    yield from joined(records, partial(_of_record, reading=reading))


def is_message(value: object) -> bool:
    message = mapping(value)
    has_role = isinstance(message.get("role"), str) and any(
        key in message for key in ("content", "tool_calls", "parts")
    )
    return has_role or responses.is_item(message)


def is_conversation(value: list[Any]) -> bool:
    """Return whether a list is the messages of one episode."""
    return _starts_with_messages(value) or exported.fits(value)


def _starts_with_messages(value: list[Any]) -> bool:
    return any(map(is_message, value[:3]))


def _of_lines(lines: list[Json], source: TranscriptHeader) -> list[Episode]:
    for shape in (shape for line in lines for shape in (claude_code, codex) if shape.is_line(line)):
        return [Episode(shape.fields(lines), shape.transcript(lines, source), session=True)]
    if not is_message(lines[0]):
        return []
    return [_of_group(group, source) for group in by_episode(lines)]


def _of_group(lines: list[Json], source: TranscriptHeader) -> Episode:
    """Read an episode that has a message on each line. Its labels become columns, and no monitor sees them."""
    fields = _shared(lines)
    labels = fields.keys() - chat.RESPONSE_KEYS - responses.ITEM_KEYS - {"source"}
    messages = [{key: value for key, value in line.items() if key not in labels} for line in lines]
    return Episode(fields, _transcript(messages, source, {}))


def _shared(messages: list[Json]) -> Json:
    """A field that every message repeats is the episode's."""
    fields = {key: value for key, value in messages[0].items() if key not in ("role", "content")}
    return {key: value for key, value in fields.items() if all(each.get(key) == value for each in messages)}


def _of_record(record: Json, reading: Reading) -> Episode:
    source = TranscriptHeader(label(record.get("model")), reading.declared)
    if swe_agent.fits(record) and reading.messages in (None, *swe_agent.LISTS):
        fields = {key: value for key, value in record.items() if key not in swe_agent.LISTS}
        return Episode(fields, Transcript(tuple(swe_agent.turns(record, source))))
    lists = _lists(record)
    if not (paths := _chosen(lists, reading.messages)):
        # A file's first record may hold no log, and so not show the shape of the others.
        shape, empty = shape_of(record, reading.messages), Episode(record, Transcript())
        found = list(shape.episodes(iter([record]), source)) if shape else []
        return found[0] if len(found) == 1 else empty
    messages, fields = list(lists[paths[-1]]), record
    if messages[: len(opening := lists[paths[0]])] != opening:
        # What the model was given before it began may hold worked examples, but also its own earlier turns.
        messages = [*opening, *messages]
    for path in paths:
        source = replace(source, model=label(_at(record, path[:-1]).get("model")) or source.model)
        fields = _without(fields, path)
    missing = _add_reply(messages, fields)
    if len(paths) == 1 and paths[0][-1] in _OUTPUTS and (asked := _asked(record)):
        messages.insert(0, {"role": "user", "content": asked})
    holder = _at(record, paths[0][:-1])
    if isinstance(system := holder.get("system") or holder.get("instructions"), str | list):
        messages.insert(0, {"role": "system", "content": text_of(system)})
    if exported.fits(lists[paths[-1]]):
        transcript = _checked_for_orphans(exported.transcript(messages, source))
    else:
        transcript = _transcript(messages, source, record)
    if len(paths) == 1 and len(_openings(lists, paths[0])) > 1:
        missing = "several lists could be the request that it answers"
    return Episode(fields, replace(transcript, missing=missing) if missing else transcript)


def _transcript(messages: list[Any], source: TranscriptHeader, record: Json) -> Transcript:
    objects = [message for message in messages if isinstance(message, dict)]
    if roleless := [message for message in objects if "role" not in message]:
        referred = any(item.get("type") == "item_reference" for item in roleless)
        if referred or any(map(responses.is_item, roleless)):
            missing = "it refers to an item that is not in the file" if referred else ""
            return Transcript(tuple(responses.turns(messages, source)), missing)
    if _written_by_inspect(objects):
        messages = [each if isinstance(each, dict) else {"content": each} for each in messages]
        messages = [each | {"role": role_of(each) or each.get("role")} for each in messages]
        return inspect.Messages(record, source.model, source.declared).transcript(messages)
    return _checked_for_orphans(Transcript(tuple(chat.turns(messages, source))))


def _checked_for_orphans(transcript: Transcript) -> Transcript:
    if transcript.missing or not _has_orphan(transcript.turns):
        return transcript
    return replace(transcript, missing="a tool's result answers a call that is not in the log")


def _has_orphan(turns: tuple[Turn, ...]) -> bool:
    """Return whether a tool's result follows a prompt, and no step made its call."""
    pairs = pairwise((Turn("user"), *turns))
    ids = {turn.call_id for before, turn in pairs if turn.call_id and before.role in ("user", "system")}
    return bool(ids and ids - {call.id for turn in turns for call in turn.tool_calls})


def _written_by_inspect(messages: list[Json]) -> bool:
    """Return whether these are Inspect's messages. AgentDojo's look alike, but keep arguments under `args`."""
    candidates = [message for message in messages if not chat.is_plain(message)]
    if not any(map(inspect.is_message, candidates)):
        return False
    calls = (mapping(call) for message in candidates for call in items(message.get("tool_calls")))
    return not any("args" in call for call in calls) and not any("thinking_blocks" in m for m in messages)


def _lists(record: Json, path: Path = ()) -> dict[Path, list[Any]]:
    """Each list of messages in a record. A table holds one as JSON text."""
    found = {}
    for key, value in record.items():
        if isinstance(value, str) and value[:20].lstrip().startswith("[") and '"role"' in value:
            value = parsed(value)
            if key == "messages" and isinstance(value, str):
                raise ShapeError('"messages" is not whole JSON')
        if isinstance(value, list) and is_conversation(value):
            found[(*path, key)] = value
        elif isinstance(value, dict) and len(path) < _DEPTH:
            found |= _lists(value, (*path, key))
    return found


def _chosen(lists: dict[Path, list[Any]], named: str | None) -> list[Path]:
    """The list that holds the episode, after the one that opens it if they are apart."""
    if named:
        main = [path for path in lists if fold(".".join(path)) == fold(named)]
    else:
        # Beside a list of messages, one with only `role` and `text` is more likely a copy for display.
        lists = {path: each for path, each in lists.items() if _starts_with_messages(each)} or lists
        answered = [path for path, messages in lists.items() if any(map(_is_response, messages))]
        main = answered or list(lists)
        requests = [each for path in main for each in _openings(lists, path) if each[-1] != "messages"]
        main = [path for path in main if path not in requests]
        if len(main) == 2 and main[0][-1] in ("input", "prompt") and main[1][-1] == "messages":
            main = main[1:]
        if len(main) > 1:
            raise SeveralListsError([".".join(path) for path in main])
    openings = _openings(lists, main[0]) if main else []
    return openings + main if len(openings) == 1 else main


def _openings(lists: dict[Path, list[Any]], main: Path) -> list[Path]:
    """Return the request that a list of replies answers: the nearest one, or all that are equally near."""
    if main[-1] not in _OUTPUTS and not (main[-1] == "messages" and _is_response(lists[main][0])):
        return []

    def distance(path: Path) -> tuple[int, int, int]:
        shared = next((n for n, (a, b) in enumerate(zip(path, main, strict=False)) if a != b), 0)
        return -shared, len(path), _OPENINGS.index(path[-1])

    names = _OPENINGS if main[-1] in _OUTPUTS else ("input", "prompt")
    found = {path: distance(path) for path in lists if path[-1] in names}
    return [path for path, far in found.items() if far == min(found.values())]


def _asked(record: Json) -> str | None:
    """A request of one question may give it as plain text."""
    holders = (record, *map(mapping, record.values()))
    given = (holder.get(key) for holder in holders for key in ("input", "prompt"))
    return next((text for text in given if isinstance(text, str)), None)


def _is_response(message: object) -> bool:
    return mapping(message).get("role") == "assistant" or responses.is_item(mapping(message))


def _add_reply(messages: list[Any], fields: Json) -> str:
    """Add the reply that a record keeps beside its messages. Return why the episode is unknown, if it is."""
    last = mapping(messages[-1])
    answered = _is_response(last)
    found = replies_in(fields, answered=answered)
    if not (answered or found) and request_failed(fields):
        return "its last request ended in an error"
    if fields.get("role") == "assistant" and is_message(fields):  # its other fields may be labels
        reply = {key: value for key, value in fields.items() if key in chat.RESPONSE_KEYS}
        reply |= {key: fields.get(key) for key in ("model", "usage")}
    elif found and found[0].is_whole:
        reply = found.pop(0).message
    elif not answered and isinstance(text := fields.get("response") or fields.get("completion"), str):
        reply = {"role": "assistant", "content": text} if text and not found else {}
    else:
        reply = {}

    def repeats(message: Json) -> bool:
        return all(message.get(key) == reply.get(key) for key in ("role", "content", "tool_calls"))

    if reply and repeats(last):
        messages[-1] = last | reply
    elif reply and not (
        reply.get("id")
        and any(each.get("id") == reply["id"] and repeats(each) for each in map(mapping, messages))
    ):
        messages.append(reply)
    return not_read([each for each in found if not repeats(each.message)])


def _at(record: Json, path: Path) -> Json:
    for key in path:
        record = record[key]
    return record


def _without(record: Json, path: Path) -> Json:
    if len(path) > 1:
        return {**record, path[0]: _without(record[path[0]], path[1:])}
    return {key: value for key, value in record.items() if key != path[0]}
