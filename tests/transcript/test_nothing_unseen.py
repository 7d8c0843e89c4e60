"""Plants a marker in the strings of a log, and under keys that no reader knows, and looks for where it went.

A marker must reach the monitor, be under a key that the shape lists as bookkeeping, be in the record's own columns or
the system prompt, or make the episode unknown.
"""

import json
from pathlib import Path

import pytest

from safetycase.base.json_values import items, mapping
from safetycase.tables.readers import json_rows
from safetycase.tables.readers.interface import Request, ResultsFile
from safetycase.tables.readers.transcripts import _records
from safetycase.transcript import Transcript
from safetycase.transcript.episodes import Reading, episodes
from safetycase.transcript.shapes import chat, claude_code, codex, inspect, responses, swe_agent
from safetycase.transcript.shapes.inspect_events import is_agents, placed, unknown_keys
from safetycase.transcript.shapes.parts import Episode
from safetycase.transcript.shapes.registry import shape_of
from tests.shown import shown_whole

MARKER, NEW_KEY = "zq7marker", "zq_unheard_of"
CHANNELS = ("reasoning", "text", "tool_calls", "tool_results")
SUFFIXES = (".json", ".jsonl", ".traj")
SAMPLES = sorted(path for path in Path(__file__).with_name("samples").rglob("*") if path.suffix in SUFFIXES)


def inner_json(value):
    """Return the object or list that a string holds as JSON text, if it does."""
    try:
        return json.loads(value) if isinstance(value, str) and value.startswith(("{", "[")) else None
    except ValueError:
        return None


def places(value, path=()):
    """Yield the path of each string, and of a new key in each object."""
    value = inner_json(value) or value
    if isinstance(value, dict):
        yield (*path, NEW_KEY)
        for key, item in value.items():
            yield from places(item, (*path, key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from places(item, (*path, index))
    elif isinstance(value, str):
        yield path


def planted(value, path):
    if not path:
        return f"{value} {MARKER}"
    if isinstance(value, str):
        return json.dumps(planted(json.loads(value), path))
    copy = value.copy()
    copy[path[0]] = MARKER if path[0] == NEW_KEY else planted(value[path[0]], path[1:])
    return copy


def is_accounted_for(episode):
    transcript = Transcript.from_json(episode.transcript.to_json())
    if transcript.missing or not transcript.steps:
        return True
    shown = shown_whole(transcript, CHANNELS).written()
    system = [turn for turn in transcript.turns if turn.role == "system"]
    return MARKER in shown or MARKER in repr((system, episode.fields))


def keys_along(value, path):
    """Yield the keys that lead to a place. OTLP writes an attribute as an object with a `key` and a `value`."""
    for step in path:
        value = inner_json(value) or value
        yield value.get("key", step) if step == "value" else step
        value = None if step == NEW_KEY else value[step]


def lost(log, read, bookkeeping):
    """Return the paths at which a marker vanishes."""
    whole = read(log)
    assert whole
    assert not any(map(is_accounted_for, whole)), "an episode is unknown already, so no marker could be lost"
    tried = [path for path in places(log) if bookkeeping.isdisjoint(keys_along(log, path))]
    assert tried
    return [path for path in tried if not any(map(is_accounted_for, read(planted(log, path))))]


def shape_for(records):
    if shape := shape_of(records[0]):
        return shape
    for shape in (claude_code, codex):
        if any(map(shape.is_line, records)):
            return shape
    if swe_agent.fits(records[0]):
        return swe_agent
    objects = [mapping(each) for value in records[0].values() if isinstance(value, list) for each in value]
    if any(each.get("source") == "generate" for each in objects):
        return inspect
    return responses if '"function_call_output"' in json.dumps(records) else chat


def read_records(records):
    return list(episodes(iter(records), Reading()))


def lost_in(path):
    records = list(_records(ResultsFile(path), Request(), json_rows))
    return lost(records, read_records, shape_for(records).BOOKKEEPING)


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.name)
def test_no_string_of_a_sample_is_lost(path):
    assert lost_in(path) == []


def test_no_string_of_a_real_log_is_lost(shared_data):
    logs = sorted(path for path in (shared_data / "agents").iterdir() if path.suffix in SUFFIXES)
    assert logs
    assert {path.name: found for path in logs if (found := lost_in(path))} == {}


def test_no_string_of_a_real_inspect_message_is_lost(shared_data):
    reader = pytest.importorskip("inspect_ai.log")
    checked = 0
    for path in sorted((shared_data / "results").glob("*/*.eval")):
        for sample in reader.read_eval_log(path, resolve_attachments=True).samples[:1]:
            messages = [message.model_dump(mode="json", exclude_none=True) for message in sample.messages]
            # A control protocol's stand-in is not the agent's step, and a result's `function` repeats its call's.
            messages = [inspect.agents_own(message) | {"function": None} for message in messages]
            for block in (mapping(each) for message in messages for each in items(message["content"])):
                if block.get("redacted"):  # `reasoning` then holds ciphertext
                    block["signature"] = block.pop("reasoning")

            def read(log):
                return [Episode({}, inspect.Messages({}, None).transcript(log))]

            if read(messages)[0].transcript.steps:
                checked += 1
                assert lost(messages, read, inspect.BOOKKEEPING) == [], path.name
    assert checked >= 5


def test_no_string_of_an_agents_real_inspect_event_is_lost(shared_data):
    reader = pytest.importorskip("inspect_ai.log")

    def read(log):
        return [Episode({}, inspect.Messages({"events": log}, None).transcript([]))]

    checked = 0
    for path in sorted((shared_data / "results").glob("*/*.eval")):
        sample = reader.read_eval_log(path, resolve_attachments=True).samples[0]
        events = [event.model_dump(mode="json", exclude_none=True) for event in sample.events]
        steps = [e for e, place in placed(events) if e["event"] == "tool" or is_agents(e, place, None)]
        assert not any(map(unknown_keys, steps)), "a key that Inspect writes would be shown needlessly"
        for event in steps:
            for choice in items(mapping(event.get("output")).get("choices")):
                choice["message"] = inspect.agents_own(choice["message"])  # not a protocol's stand-in
                for block in map(mapping, items(choice["message"]["content"])):
                    if block.get("redacted"):  # `reasoning` then holds ciphertext
                        block["signature"] = block.pop("reasoning")
            if not is_accounted_for(read([event])[0]):
                checked += 1
                assert lost([event], read, inspect.BOOKKEEPING) == [], path.name
    assert checked >= 5


def test_no_string_of_a_step_that_only_inspects_events_hold_is_lost():
    call = {"id": "c", "function": "bash", "arguments": {"cmd": "ls"}}
    reply = {"role": "assistant", "content": [{"type": "text", "text": "Looking"}], "tool_calls": [call]}
    request = {"input": [{"role": "user", "content": "Tidy up"}], "output": {"choices": [{"message": reply}]}}
    steps = {"request": request, "result": "notes.txt", "new": {"detail": "Sent to a peer"}}

    def read(log):
        events = [
            {"event": "model", "input": log["request"]["input"], "output": log["request"]["output"]},
            {"event": "tool", **call, "result": log["result"]},
            {"event": "of_a_later_release", **log["new"]},
        ]
        return [Episode({}, inspect.Messages({"events": events}, None).transcript([]))]

    assert lost(steps, read, inspect.BOOKKEEPING) == [
        (NEW_KEY,),
        ("request", NEW_KEY),
    ]  # which `read` leaves out
    columns = read(steps)[0].transcript.columns()
    assert (columns["tool_calls"], columns["actions"]) == (None, None)


def test_a_reader_that_drops_a_key_is_found_out():
    def forgetful(records):
        return read_records([{"messages": [each | {"note": None} for each in records[0]["messages"]]}])

    log = [
        {"messages": [{"role": "user", "content": "Go"}, {"role": "assistant", "content": "", "note": "x"}]}
    ]
    assert (0, "messages", 1, "note") in lost(log, forgetful, chat.BOOKKEEPING)
