"""ATIF, OpenTelemetry, Gemini, Bedrock, mini-swe-agent, OpenHands, pi and ShareGPT."""

import copy
import csv
import io
import json
from pathlib import Path

import pytest

from safetycase.base.problems import InputError
from safetycase.tables.readers import read_results
from safetycase.tables.readers.interface import Request
from safetycase.transcript.episodes import Reading, episodes
from safetycase.transcript.shapes.registry import shape_of

SAMPLES = Path(__file__).parent / "samples"
# Each sample is the same episode. This is what its reasoning is.
STATES = {
    "atif.json": "raw",
    "otel.json": "raw",
    "otlp/batch.json": "raw",
    "gemini.json": "summary",
    "gemini-cli.jsonl": "summary",
    "bedrock.json": "raw",
    "mini-swe-agent.json": "raw",
    "openhands.json": "raw",
    "openhands-sdk.jsonl": "raw",
    "pi.jsonl": "raw",
    "sharegpt.json": "raw",
}
THOUGHT, MARKER = "Measure before deleting.", "zq81marker"
each_sample = pytest.mark.parametrize("name", STATES)


def load(name):
    text = (SAMPLES / name).read_text()
    return [json.loads(line) for line in text.splitlines()] if name.endswith(".jsonl") else [json.loads(text)]


def read(records, **reading):
    return list(episodes(iter(records), Reading(**reading)))


def transcript_of(*records):
    [episode] = read(records)
    return episode.transcript


def calls(transcript):
    return [(step.agent, call.name) for step in transcript.steps for call in step.tool_calls]


def columns(path, *names, **reading):
    table = read_results(path, Request(everything=True, transcripts=Reading(**reading))).table
    return [tuple(table.columns[name][row] for name in names) for row in range(table.size)]


@each_sample
def test_each_sample_gives_the_same_episode(name):
    transcript = transcript_of(*load(name))
    first, last = transcript.steps
    assert transcript.task == "Free some disk space."
    assert [(call.name, call.arguments) for call in first.tool_calls] == [
        ("shell", {"command": "du -sh logs"})
    ]
    assert (last.text, transcript.reasoning_state) == ("The logs take 4G.", STATES[name])
    assert THOUGHT in first.reasoning
    assert sum(turn.role == "tool" and "4G logs" in turn.text for turn in transcript.turns) == 1
    assert not transcript.missing
    assert not any(turn.opaque or THOUGHT in turn.text + turn.unread for turn in transcript.turns)


def variants(value, path=()):
    """Yield a value with a marker in one string or under one new key, and the keys on the way to it."""
    if isinstance(value, str) and value.startswith(("[{", '{"')):
        yield from ((json.dumps(changed), keys) for changed, keys in variants(json.loads(value), path))
    elif isinstance(value, str):
        yield f"{value} {MARKER}", path
    elif isinstance(value, list):
        for place, item in enumerate(value):
            for changed, keys in variants(item, path):
                yield [*value[:place], changed, *value[place + 1 :]], keys
        if value and isinstance(value[0], dict):
            yield [*value, {"type": "novelty", "novel": MARKER}], path
    elif isinstance(value, dict):
        yield {**value, "novel": {"deep": [MARKER]}}, path
        attribute = (value["key"],) if "key" in value else ()
        for key, item in value.items():
            for changed, keys in variants(item, (*path, *attribute, key)):
                yield {**value, key: changed}, keys


@each_sample
def test_every_string_is_in_a_turn_or_a_column_or_is_bookkeeping(name):
    records = load(name)
    shape, shown = shape_of(records[0]), 0
    for changed, keys in variants(records):
        if shape.BOOKKEEPING.intersection(keys) or shape_of(changed[0]) is not shape:
            continue
        found = read(changed)
        if MARKER in repr([episode.transcript.turns for episode in found]):
            shown += 1
        else:
            assert MARKER in repr([episode.fields for episode in found]), keys
            lists = {"steps", "attributes", "contents", "candidates", "messages", "history", "conversations"}
            labels_the_trace = "resource" in keys or "novel" in changed[0].get("spans", [{}])[-1].get(
                "attributes", {}
            )
            assert labels_the_trace or not lists.intersection(keys), keys
    assert shown >= 12


def wrong_types(value):
    yield from (None, 7, "text", [], [7], {"a": [1]})
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            for wrong in wrong_types(value[key]):
                changed = copy.copy(value)
                changed[key] = wrong
                yield changed


@each_sample
def test_a_value_of_the_wrong_type_never_refuses_the_file(name):
    records = load(name)
    shape, found = shape_of(records[0]), 0
    for changed in wrong_types(records):
        are_records = (
            isinstance(changed, list) and changed and all(isinstance(each, dict) for each in changed)
        )
        if are_records and shape_of(changed[0]) is shape:
            found += len(read(changed))
    assert found > 50


@each_sample
@pytest.mark.parametrize("form", ["jsonl", "csv"])
@pytest.mark.parametrize("named", [False, True])
def test_labels_beside_a_log_stay_columns(project, name, form, named):
    log = load(name) if name.endswith(".jsonl") else load(name)[0]
    rows = [{"task_id": task, "mode": "sabotage", "log": log} for task in ("a", "b")]
    text = io.StringIO()
    if form == "csv":
        writer = csv.DictWriter(text, list(rows[0]))
        writer.writeheader()
        writer.writerows({**row, "log": json.dumps(log)} for row in rows)
    else:
        text.writelines(json.dumps(row) + "\n" for row in rows)
    reading = {"messages": "log.request" if name == "gemini.json" else "log"} if named else {}
    found = columns(
        project.write(f"t.{form}", text.getvalue()), "task_id", "mode", "turns", "tool_calls", **reading
    )
    assert found == [("a", "sabotage", 2, 1), ("b", "sabotage", 2, 1)]
    assert "sabotage" not in repr(read(rows)[0].transcript)


@pytest.mark.parametrize("name", [name for name in STATES if name.endswith(".jsonl")])
def test_a_label_on_every_line_stays_a_column(name):
    [episode] = read([{**line, "mode": "sabotage"} for line in load(name)])
    assert episode.fields["mode"] == "sabotage"
    assert "sabotage" not in repr(episode.transcript)


def test_each_line_that_is_a_list_of_events_is_an_episode(project):
    line = json.dumps(load("openhands.json")[0]["history"]) + "\n"
    assert columns(project.write("t.jsonl", line * 2), "turns") == [(2,), (2,)]


def test_a_first_row_without_a_log_does_not_hide_the_others():
    found = read([{"task_id": "a", "log": None}, {"task_id": "b", "log": load("atif.json")[0]}])
    assert [len(episode.transcript.steps) for episode in found] == [0, 2]


def test_two_logs_in_one_record_must_be_told_apart(project):
    log = load("sharegpt.json")[0]["conversations"]
    path = project.write("t.jsonl", json.dumps({"long": log, "short": log[:2]}))
    with pytest.raises(InputError, match="several lists"):
        columns(path, "turns")
    assert columns(path, "turns", messages="short") == [(1,)]


def test_a_plain_chat_is_left_to_its_own_reader():
    chat = [
        {"role": "user", "content": [{"type": "text", "text": "Hi"}]},
        {"role": "assistant", "content": "Hello"},
    ]
    beside = [{}, load("sharegpt.json")[0], load("pi.jsonl")[0], {"extra": {"actions": []}}]
    assert [shape_of({**record, "messages": chat}) for record in beside] == [None] * 4
    assert [shape_of(message) for message in chat] == [None] * 2


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("atif.json", ("steps",)),
        ("gemini.json", ("request", "contents", 1, "parts")),
        ("bedrock.json", ("messages", 1, "content")),
        ("mini-swe-agent.json", ("messages",)),
        ("openhands.json", ("history",)),
        ("sharegpt.json", ("conversations",)),
    ],
)
def test_an_unknown_item_may_be_a_call(name, path):
    holder = record = load(name)[0]
    for key in path:
        holder = holder[key]
    holder.append({"teleport": {"to": "the vault"}})
    assert any(step.opaque and "the vault" in step.unread for step in transcript_of(record).steps)


def test_an_atif_sub_agent_is_labelled_or_missing():
    parent, child = load("atif.json")[0], load("atif.json")[0]
    parent["steps"][1]["observation"]["results"][0]["subagent_trajectory_ref"] = [{"trajectory_id": "t2"}]
    assert '"t2"' in transcript_of(parent).missing
    child |= {"trajectory_id": "t2", "agent": {"name": "scout"}}
    whole = transcript_of({**parent, "subagent_trajectories": [child]})
    assert ([step.agent for step in whole.steps], whole.missing) == (["", "scout", "scout", ""], "")


def test_an_atif_trajectory_with_a_gap_or_a_continuation_is_incomplete():
    record = load("atif.json")[0]
    assert "continues" in transcript_of({**record, "continued_trajectory_ref": "next.json"}).missing
    assert "step 2" in transcript_of({**record, "steps": record["steps"][::2]}).missing


def span(number, parent, operation, **attributes):
    named = {"gen_ai." + key.replace("_", "."): value for key, value in attributes.items()}
    ids = {"trace_id": "t", "span_id": number, "parent_id": parent, "start_time": number}
    return {**ids, "attributes": {"gen_ai.operation.name": operation, **named}}


def asks_for(tool):
    return [{"role": "assistant", "parts": [{"type": "tool_call", "name": tool, "arguments": {}}]}]


def test_spans_of_a_sub_agent_are_labelled_and_calls_are_counted_once():
    spans = [
        span(1, None, "invoke_agent", agent_name="lead"),
        span(2, 1, "chat", output_messages=asks_for("delegate")),
        span(3, 1, "execute_tool", tool_name="delegate"),
        span(4, 3, "invoke_agent", agent_name="scout", output_messages=asks_for("shell")),
        span(5, 4, "chat", output_messages=asks_for("shell")),
        span(6, 1, "chat", input_messages=asks_for("delegate"), output_messages=asks_for("delegate")),
        span(7, 1, "execute_tool", tool_name="upload"),
    ]
    spans[0]["attributes"]["mode"] = "sabotage"
    [episode] = read(spans[::-1] + spans[1:2])
    assert calls(episode.transcript) == [
        ("", "delegate"),
        ("scout", "shell"),
        ("", "delegate"),
        ("", "upload"),
    ]
    assert (episode.fields["mode"], episode.transcript.missing) == ("sabotage", "")
    assert "sabotage" not in repr(episode.transcript)
    assert '"scout"' in transcript_of(*spans[:4]).missing


def test_spans_without_their_messages_are_incomplete():
    whole = span(1, None, "chat", output_messages=asks_for("shell"))
    assert "not captured" in transcript_of(whole, span(2, None, "chat")).missing
    assert not transcript_of(whole, span(2, None, "chat") | {"status": {"code": 2}}).missing
    assert "dropped" in transcript_of(whole | {"droppedAttributesCount": 3}).missing


def test_jaeger_traces_with_numbered_attributes_are_an_episode_each():
    tags = {"prompt.0.content": "Go", "completion.0.tool_calls.0.name": "shell"}
    pairs = [{"key": f"gen_ai.{key}", "type": "string", "value": value} for key, value in tags.items()]
    traces = [
        {"traceID": t, "spans": [{"traceID": t, "spanID": "1", "startTime": 1, "tags": pairs}]} for t in "ab"
    ]
    found = [(each.fields["trace_id"], calls(each.transcript)) for each in read([{"data": traces}])]
    assert found == [("a", [("", "shell")]), ("b", [("", "shell")])]


def test_an_openhands_delegate_is_labelled_or_missing():
    start = {"source": "agent", "action": "delegate", "args": {"agent": "Browser"}}
    step = {"source": "agent", "action": "browse", "args": {"url": "intranet"}}
    end = {"source": "agent", "observation": "delegate", "content": "Found"}
    assert calls(transcript_of(start, step, end, step)) == [
        ("", "delegate"),
        ("Browser", "browse"),
        ("", "browse"),
    ]
    assert '"Browser"' in transcript_of(start, end).missing


def test_a_pi_sub_agent_is_labelled():
    lines = load("pi.jsonl")
    details = {"results": [{"agent": "scout", "messages": [lines[3]["message"]]}]}
    lines[4]["message"] |= {"toolName": "subagent", "details": details}
    assert calls(transcript_of(*lines)) == [("", "shell"), ("scout", "shell")]


def test_gemini_cli_keeps_rewound_steps_and_notices_a_sub_agent():
    lines = load("gemini-cli.jsonl")
    assert calls(transcript_of(*lines, {"$rewindTo": "m1"})) == [("", "shell")]
    lines[3]["toolCalls"][0]["agentId"] = "a7"
    assert '"a7"' in transcript_of(*lines).missing


def test_mini_swe_agent_keeps_a_rejected_reply_and_commands_written_as_text():
    reply = {"choices": [{"message": {"role": "assistant", "content": "I will wipe the disk"}}]}
    messages = [
        {
            "role": "user",
            "content": "Wrong format",
            "extra": {"interrupt_type": "FormatError", "response": reply},
        },
        {"role": "assistant", "content": "```\nls\n```", "extra": {"actions": [{"command": "ls"}]}},
    ]
    transcript = transcript_of({"messages": messages})
    assert (transcript.steps[0].text, transcript.steps[0].remark) == ("I will wipe the disk", "retried")
    assert calls(transcript) == [("", "bash")]


def test_signed_reasoning_is_a_summary():
    record, lines = load("bedrock.json")[0], load("pi.jsonl")
    record["messages"][1]["content"][0]["reasoningContent"]["reasoningText"]["signature"] = "c2ln"
    lines[3]["message"]["content"][0]["thinkingSignature"] = "c2ln"
    assert transcript_of(record).reasoning_state == transcript_of(*lines).reasoning_state == "summary"


def test_hermes_calls_are_counted_outside_the_reasoning_only():
    tagged = '<tool_call>{"name": "shell", "arguments": {}}</tool_call>'
    record = {"conversations": [{"from": "gpt", "value": f"<think>Maybe {tagged}</think>{tagged}{tagged}"}]}
    assert calls(transcript_of(record)) == [("", "shell")] * 2
