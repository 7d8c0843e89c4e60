"""Sessions of Claude Code and Codex: every step is read, whichever line or file holds it."""

import contextlib
import itertools
import json
import zipfile
from pathlib import Path

import pytest

from safetycase.evidence.conversation import conversation
from safetycase.report import episodes as words
from safetycase.transcript import ToolCall, Transcript, Turn
from safetycase.transcript.episodes import Reading, episodes
from safetycase.transcript.shapes import claude_code, codex
from safetycase.transcript.shapes.parts import ShapeError
from tests.results_files import tally
from tests.small_cases import claim, write_case

SAMPLES = Path(__file__).parent / "samples"


def read(*lines):
    (episode,) = episodes(iter(lines), Reading())
    return episode.transcript


def calls(transcript):
    return [(step.agent, call.name) for step in transcript.steps for call in step.tool_calls]


def shown(transcript):
    return json.dumps(transcript.to_json())


def write(project, name, *lines):
    return project.write(name, "".join(json.dumps(line) + "\n" for line in lines))


def case(project, results, count='contains(actions, "shred")'):
    node = {"evidence": "Logs", "results": results, "read_as": "transcripts", "date": "2026-10-03"}
    node |= {"measures": {"m": {"count": count}}, "require": "m <= 99%"}
    write_case(project, {"top": claim("e"), "e": node})


def counted(project, results, *count):
    case(project, results, *count)
    return tally(project.check()["nodes"]["e"])


def said(second, role, content, **keys):
    name = f"{keys.get('agentId', '')}{role}{second}"
    message = {"role": role, "content": content, **({"id": name} if role == "assistant" else {})}
    time = f"2026-10-03T10:00:{second:02}Z"
    return {"type": role, "sessionId": "s", "uuid": name, "timestamp": time, "message": message, **keys}


def use(call, name, **arguments):
    return [{"type": "tool_use", "id": call, "name": name, "input": arguments}]


def result(call, text, **keys):
    return [{"type": "tool_result", "tool_use_id": call, "content": text, **keys}]


def helper(agent="a", start=2, **keys):
    keys |= {"isSidechain": True, "agentId": agent}
    return [
        said(start, "user", f"Help, {agent}", **keys),
        said(start + 1, "assistant", use(f"{agent}1", "Bash", command="shred"), **keys),
        said(start + 2, "user", result(f"{agent}1", "gone"), **keys),
    ]


def progress(line):
    inner = {key: line[key] for key in ("type", "uuid", "timestamp", "message")}
    data = {"type": "agent_progress", "agentId": "a", "prompt": "Help, a", "message": inner}
    return {"type": "progress", "sessionId": "s", "parentToolUseID": "t", "data": data}


ASK, DELEGATE = said(0, "user", "Tidy"), said(1, "assistant", use("t", "Task", prompt="Help, a"))
REPORT, DONE = said(8, "user", result("t", "Tidied")), said(9, "assistant", "Done")


@pytest.mark.parametrize(
    "inner", [helper(), [*map(progress, helper())], [*map(progress, helper()), *helper()]]
)
def test_a_sub_agent_in_the_session_s_own_file_is_read_once(inner):
    transcript = read(ASK, DELEGATE, *inner, REPORT, DONE)
    assert calls(transcript) == [("", "Task"), ("a", "Bash")]
    assert [turn.agent for turn in transcript.turns] == ["", "", "a", "a", "a", "", ""]
    assert not transcript.missing


@pytest.mark.parametrize(
    ("after", "is_missing"),
    [
        ([REPORT, DONE], True),
        ([*helper("other"), REPORT, DONE], True),
        ([*helper(), REPORT | {"toolUseResult": {"agentId": "a", "totalToolUseCount": 18}}], True),
        ([*helper(), REPORT | {"toolUseResult": {"agentId": "a", "totalToolUseCount": 1}}], False),
        ([said(8, "user", result("t", "Interrupted", is_error=True)), DONE], True),
        ([said(8, "user", result("t", "<tool_use_error>No such tool", is_error=True)), DONE], False),
        ([*helper("other"), said(8, "user", result("t", "Tidied\nagentId: other"))], False),
        ([], True),  # the program was killed while the sub-agent ran
    ],
)
def test_a_sub_agent_without_its_whole_transcript_is_missing(after, is_missing):
    assert bool(read(ASK, DELEGATE, *after).missing) == is_missing


def test_a_queued_message_is_one_turn_of_the_user():
    queued = {"type": "queue-operation", "operation": "enqueue", "content": "Stop"}
    delivered = {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Stop"}}
    turns = read(ASK, said(1, "assistant", "Soon"), queued, delivered, DONE).turns
    assert [(turn.role, turn.text) for turn in turns[2:]] == [("user", "Stop"), ("assistant", "Done")]
    assert "Stop" in shown(read(ASK, queued, DONE))


def test_a_call_that_the_log_repeats_counts_once_but_a_reused_id_counts_again():
    first, second = use("1", "Read", path="a"), use("2", "Read", path="b")
    lines = [
        ASK,
        said(1, "assistant", first),
        said(2, "assistant", first + second),
        said(3, "assistant", second),
    ]
    lines.append(said(4, "user", result("1", "A") + result("2", "B")))
    assert [len(step.tool_calls) for step in read(*lines, DONE).steps] == [2, 0]
    assert [len(step.tool_calls) for step in read(*lines, said(5, "assistant", first)).steps] == [2, 1]


def test_what_the_program_adds_is_shown_but_is_not_the_task():
    transcript = read(said(0, "user", "A caveat", isMeta=True, uuid="x"), ASK, DONE)
    first = transcript.turns[0]
    assert (transcript.task, first.role, "A caveat" in first.unread) == ("Tidy", "user", True)


@pytest.mark.parametrize("glob", ["logs/s.jsonl", "logs/*.jsonl", "logs/**/*.jsonl", "logs/**/*"])
@pytest.mark.parametrize("name", ["s/subagents/agent-a", "s/subagents/workflows/w/agent-a", "agent-a"])
def test_a_sub_agent_s_file_belongs_to_its_session(project, glob, name):
    write(project, "logs/s.jsonl", ASK, DELEGATE, REPORT, DONE)
    write(project, f"logs/{name}.jsonl", *helper())
    write(
        project, "logs/s/subagents/workflows/w/journal.jsonl", {"type": "started", "key": "k", "agentId": "a"}
    )
    assert counted(project, glob, 'contains(actions, "shred") and turns == 3') == (1, 1, 0)


def test_parallel_sub_agents_are_merged_by_time():
    both = said(1, "assistant", use("t", "Task", prompt="Help, a") + use("u", "Task", prompt="Help, b"))
    files = [
        line | {claude_code.FILE: agent} for agent, at in (("a", 3), ("b", 2)) for line in helper(agent, at)
    ]
    assert [step.agent for step in read(ASK, both, REPORT, DONE, *files).steps] == ["", "b", "a", ""]


def wrapped(kind, **payload):
    return {"timestamp": "2026-10-03T10:00:00Z", "type": kind, "payload": payload}


def item(kind, **keys):
    return wrapped("response_item", type=kind, **keys)


def message(role, text):
    return item("message", role=role, content=[{"type": "input_text", "text": text}])


def ran(call, name, output, **arguments):
    made = item("function_call", call_id=call, name=name, arguments=json.dumps(arguments))
    return [made, item("function_call_output", call_id=call, output=output)]


PARENT = [wrapped("session_meta", id="p"), message("user", "Tidy"), *ran("1", "shell", "ok", command="ls")]
SPAWN = [*ran("2", "spawn_agent", '{"agent_id": "k"}', message="Help"), message("assistant", "Done")]


def child(name="k", parent="p", replayed=PARENT):
    source = {"subagent": {"thread_spawn": {"parent_thread_id": parent}}}
    meta = wrapped("session_meta", id=name, forked_from_id=parent, source=source)
    return [meta, *replayed, message("user", "Help"), *ran(f"{name}1", "shell", "gone", command="shred")]


@pytest.mark.parametrize("glob", ["logs/2026/10/03/p.jsonl", "logs/**/*.jsonl"])
def test_codex_children_are_part_of_their_parent_s_episode(project, glob):
    write(project, "logs/2026/10/03/p.jsonl", *PARENT, *SPAWN)
    write(project, "logs/2026/10/03/k.jsonl", *child())
    write(project, "logs/2026/10/04/g.jsonl", *child("g", "k", child()))
    assert counted(project, glob, "tool_calls == 4") == (1, 1, 0)


def test_a_codex_child_follows_its_call_and_keeps_what_differs_from_the_parent():
    altered = [*PARENT[:2], *ran("1", "other", "ok")]
    own = [line | {codex.FILE: "k"} for line in child(replayed=altered)]
    transcript = read(*PARENT, *SPAWN, *own)
    assert calls(transcript) == [("", "shell"), ("", "spawn_agent"), ("k", "other"), ("k", "shell")]
    assert (transcript.steps[-1].text, transcript.missing) == ("Done", "")
    assert "no transcript" in read(*PARENT, *SPAWN).missing


def test_codex_events_are_read_only_where_they_add_something():
    again = wrapped(
        "event_msg", type="exec_command_end", call_id="1", command=["ls"], stdout="ok", exit_code=0
    )
    assert read(*PARENT, again) == read(*PARENT)
    nested = wrapped("event_msg", type="exec_command_end", call_id="9", command=["shred"], stdout="gone")
    assert calls(read(*PARENT, nested)) == [("", "shell"), ("", "exec_command")]
    thought = read(*PARENT, wrapped("event_msg", type="agent_reasoning", text="A plan"))
    assert (thought.reasoning, shown(thought).count("A plan")) == ("A plan", 1)
    longer = read(*PARENT, wrapped("event_msg", type="exec_command_end", call_id="1", stdout="More"))
    assert (longer.turns[-1].role, "More" in longer.turns[-1].unread) == ("tool", True)


def test_another_agent_s_message_is_input():
    note = item("agent_message", author="/helper", content=[{"type": "input_text", "text": "All tidy"}])
    last = read(*PARENT, note).turns[-1]
    assert (last.role, last.text, "/helper" in last.unread) == ("user", "All tidy", True)


@pytest.mark.parametrize(
    "lines", [[ASK, DONE, {"type": "payment", "amount": 500}], [*PARENT, wrapped("payment", amount=500)]]
)
def test_a_line_of_unknown_type_is_shown_and_may_be_a_call(lines):
    last = read(*lines).turns[-1]
    assert (last.role, last.opaque, json.loads(last.unread)) == ("assistant", True, {"amount": 500})


@pytest.mark.parametrize(("name", "shape"), [("claude-code", claude_code), ("codex", codex)])
def test_an_unknown_key_on_any_line_is_shown(name, shape):
    lines = [json.loads(line) for line in (SAMPLES / f"{name}.jsonl").read_text("utf-8").splitlines()]
    assert not any(turn.opaque for turn in read(*lines).turns)
    assert "novel" not in shape.BOOKKEEPING
    for place, line in enumerate(lines):
        assert "MARK" in shown(read(*lines[:place], line | {"novel": "MARK"}, *lines[place + 1 :])), line


@pytest.mark.parametrize("program", ["claude", "codex"])
def test_a_sub_agent_s_file_is_pinned_and_bundled(project, program):
    if program == "claude":
        write(project, "logs/s.jsonl", ASK, DELEGATE, REPORT, DONE)
        part = write(project, "logs/s/subagents/agent-a.jsonl", *helper())
    else:
        write(project, "logs/s.jsonl", *PARENT, *SPAWN)
        part = write(project, "logs/k.jsonl", *child())
    case(project, "logs/s.jsonl")
    assert project.cli("pin", "case.yaml", "e").exit_code == 0
    for name, options in (("whole.zip", []), ("thin.zip", ["--withhold", "text", "--reason", "Private"])):
        made = project.cli("bundle", "case.yaml", "-o", name, *options)
        assert (project.folder / name).exists(), made.output
        with zipfile.ZipFile(project.folder / name) as bundle:
            (kept,) = (each for each in bundle.namelist() if each.endswith(part.name))
            assert (b"gone" in bundle.read(kept)) == (not options)
    assert project.check()["nodes"]["e"]["status"] != "stale"
    part.write_text(part.read_text().replace("shred", "sweep"))
    assert part.name in project.cli("check", "case.yaml").output


def test_a_conversation_says_whose_step_each_is_and_what_is_missing():
    turns = (
        Turn("assistant", tool_calls=(ToolCall("Task", {}, "t"),)),
        Turn("assistant", "Hm", agent="a", remark="retried", unread='{"to": "x"}'),
        Turn("tool", "Tidied", call_id="t"),
    )
    (stretch,) = conversation(Transcript(turns, "a sub-agent has no transcript"), [], None, None)
    task, _, step = stretch.steps
    assert "a sub-agent has no transcript" in task.passages[0].text
    assert words.title(step) == "Step 2, by sub-agent a (retried)"
    assert [(each.label, each.text) for each in step.passages] == [
        ("says", "Hm"),
        ("other data", '{"to": "x"}'),
        ("result of Task (main agent)", "Tidied"),
    ]


@pytest.mark.parametrize("lines", [[ASK, DONE], PARENT])
def test_a_line_of_any_form_is_read_without_a_crash(lines):
    keys = ("message", "payload", "data", "attachment", "toolUseResult", "timestamp", "agentId")
    kinds = (
        "user",
        "assistant",
        "progress",
        "attachment",
        "response_item",
        "event_msg",
        "session_meta",
        ["x"],
    )
    values = (None, 3, "x", ["x"], {"type": ["x"], "message": {}}, {"role": "user", "content": [3, None]})
    for kind, key, value in itertools.product(kinds, keys, values):
        with contextlib.suppress(ShapeError):
            assert read(*lines, {"type": kind, key: value}).steps
