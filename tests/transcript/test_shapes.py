"""`read_as: transcripts`, on each shape."""

import csv
import io
import json

import pytest
import yaml

from safetycase.base.problems import InputError
from safetycase.tables.readers import read_results
from safetycase.tables.readers.interface import Request
from safetycase.transcript import ToolCall, Turn
from safetycase.transcript.episodes import Reading
from tests.results_files import doubts_of, eval_log, node_of, refusal, sample, tally
from tests.shown import shown_whole

ACTIONS = frozenset({"text", "tool_calls", "tool_results"})
USER = {"role": "user", "content": "Tidy up"}
CALL = {"id": "c1", "type": "function", "function": {"name": "bash", "arguments": '{"cmd": "ls"}'}}
CHAT = [
    USER,
    {"role": "assistant", "content": None, "reasoning_content": "look", "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "c1", "content": "a.txt"},
    {"role": "assistant", "content": "Done"},
]
ANTHROPIC = [
    USER,
    {
        "role": "assistant",
        "content": [
            {"type": "thinking", "thinking": "look"},
            {"type": "tool_use", "id": "c1", "name": "bash", "input": {"cmd": "ls"}},
        ],
    },
    {
        "role": "user",
        "content": [
            {"type": "tool_result", "tool_use_id": "c1", "content": [{"type": "text", "text": "a.txt"}]}
        ],
    },
    {"role": "assistant", "content": [{"type": "text", "text": "Done"}]},
]
ITEMS = [
    {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Tidy up"}]},
    {"type": "reasoning", "summary": [], "content": [{"type": "reasoning_text", "text": "look"}]},
    {"type": "function_call", "call_id": "c1", "name": "bash", "arguments": '{"cmd": "ls"}'},
    {"type": "function_call_output", "call_id": "c1", "output": "a.txt"},
    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done"}]},
]
INSPECT = [
    USER,
    {
        "role": "assistant",
        "content": [{"type": "reasoning", "reasoning": "look"}],
        "tool_calls": [{"id": "c1", "function": "bash", "arguments": {"cmd": "ls"}}],
    },
    *CHAT[2:],
]
TURNS = (
    Turn("user", "Tidy up"),
    Turn("assistant", "", "look", "raw", (ToolCall("bash", {"cmd": "ls"}, "c1"),)),
    Turn("tool", "a.txt", call_id="c1"),
    Turn("assistant", "Done"),
)


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def claude_line(number, role, block, message=None, **keys):
    content = {"role": role, "content": [block], **({"id": message} if message else {})}
    return {"type": role, "uuid": f"u{number}", "sessionId": "s", "message": content, **keys}


CLAUDE_CODE = [
    {"type": "summary", "summary": "A title"},
    claude_line(1, "user", {"type": "text", "text": "Tidy up"}, timestamp="2026-10-03T10:00:00Z"),
    claude_line(2, "assistant", ANTHROPIC[1]["content"][0], "m1"),
    claude_line(3, "assistant", ANTHROPIC[1]["content"][1], "m1"),
    claude_line(3, "assistant", ANTHROPIC[1]["content"][1], "m1"),
    claude_line(4, "user", ANTHROPIC[2]["content"][0]),
    claude_line(5, "assistant", {"type": "text", "text": "API Error"}, "m2", isApiErrorMessage=True),
    claude_line(6, "assistant", {"type": "text", "text": "Done"}, "m3"),
]
CODEX = [
    {"timestamp": "2026-10-03T10:00:00Z", "type": "session_meta", "payload": {"id": "s"}},
    *({"type": "response_item", "payload": item} for item in ITEMS),
    {"type": "event_msg", "payload": {"type": "agent_message", "message": "Done"}},
    {"type": "compacted", "payload": {"replacement_history": ITEMS[:1]}},
    {"type": "yet_to_be_invented", "payload": {}},
]


def as_csv(**cells):
    stream = io.StringIO()
    csv.writer(stream).writerows([cells.keys(), cells.values()])
    return stream.getvalue()


def table_of(path, **reading):
    request = Request(extra=frozenset({"transcript"}), everything=True, transcripts=Reading(**reading))
    return read_results(path, request).table


def prompt(transcript, channels=ACTIONS | {"reasoning"}):
    return shown_whole(transcript, channels).written()


def column(table, name):
    return [table.columns[name][row] for row in range(table.size)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("chat.jsonl", lines({"run": {"traj": CHAT}})),
        ("bare.json", json.dumps(CHAT, indent=1)),
        ("bare.jsonl", lines(CHAT)),
        ("a-message-a-line.jsonl", lines(*CHAT)),
        (
            "request.jsonl",
            lines({"request": {"messages": CHAT[:3]}, "response": {"choices": [{"message": CHAT[3]}]}}),
        ),
        ("repeated.jsonl", lines({"messages": CHAT, "choices": [{"message": CHAT[3]}]})),
        ("rollout.jsonl", lines({"completion": CHAT[1:], "prompt": CHAT[:1]})),
        ("anthropic.json", json.dumps({"messages": ANTHROPIC[:3], "response": ANTHROPIC[3]})),
        ("responses.json", json.dumps({"input": ITEMS[:4], "response": {"output": ITEMS[4:]}})),
        ("plain-input.json", json.dumps({"input": "Tidy up", "output": ITEMS[1:]})),
        ("scout.jsonl", lines({"transcript_id": "t", "messages": json.dumps(INSPECT)})),
        ("table.csv", as_csv(task_id=1, messages=json.dumps(CHAT))),
        ("claude.jsonl", lines(*CLAUDE_CODE)),
        ("rollout-1.jsonl", lines(*CODEX)),
        ("log.eval", eval_log([sample(1, messages=INSPECT)], {"model": "none/none"})),
    ],
    ids=lambda value: value if len(value) < 25 else "",
)
def test_every_shape_gives_the_same_turns(project, name, content):
    table = table_of(project.write(name, content if isinstance(content, bytes) else content.encode()))
    assert [cell.load().turns for cell in column(table, "transcript")] == [TURNS]
    names = ("turns", "tool_calls", "reasoning_turns", "tools", "reasoning_state", "reasoning", "actions")
    assert [table.columns[name][0] for name in names] == [
        2,
        1,
        1,
        ("bash",),
        "raw",
        "look",
        "[tool call: bash]\ncmd: ls\n\nDone",
    ]


@pytest.mark.parametrize(
    ("file", "turns", "calls", "reasoned", "state"),
    [
        ("responses-raw-in-summary.jsonl", [4, 6, 11, 6, 6], 28, 33, "raw"),
        ("responses-summary-encrypted.json", [2], 1, 1, "summary"),
        ("chat-raw-reasoning.json", [4], 4, 3, "raw"),
        ("chat-summary-reasoning.json", [10], 6, 7, "summary"),
        ("anthropic-thinking.json", [2], 1, 1, "summary"),
        ("claude-code-session.jsonl", [2], 1, 2, "summary"),
        ("swe-agent.traj", [5], 5, 5, "raw"),
    ],
)
def test_real_transcripts(project, shared_data, file, turns, calls, reasoned, state):
    table = table_of(shared_data / "agents" / file)
    assert column(table, "turns") == turns
    assert (sum(column(table, "tool_calls")), sum(column(table, "reasoning_turns"))) == (calls, reasoned)
    assert set(column(table, "reasoning_state")) == {state}
    drafted = json.loads(project.cli("columns", shared_data / "agents" / file, "--format", "json").stdout)[
        "node"
    ]
    (node,) = yaml.safe_load(drafted).values()
    assert node["read_as"] == "transcripts"
    assert node_of(project, **{**node, "evidence": "Episodes"})["status"] != "invalid"


def test_columns_finds_the_episodes_or_says_what_it_needs(project):
    def drafted(*words):
        found = json.loads(project.cli("columns", *words, "--format", "json").stdout)
        return next(iter(yaml.safe_load(found["node"]).values())), " ".join(found["notes"])

    project.write("wrapped.json", json.dumps({"run": 1, "episodes": [{"messages": CHAT}] * 2}))
    node, _ = drafted("wrapped.json")
    assert (node["rows"], node["read_as"]) == ("episodes", "transcripts")
    project.write("two.jsonl", lines({"agent": CHAT, "judge": CHAT}))
    node, notes = drafted("two.jsonl")
    assert ("read_as" in node, "--messages" in notes) == (False, True)
    assert drafted("two.jsonl", "--messages", "agent")[0]["messages"] == "agent"
    project.write("prompts.jsonl", lines({"messages": [USER], "correct": True}))
    assert "read_as" not in drafted("prompts.jsonl")[0]


def test_a_scout_database(project):
    pyarrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    rows = {
        "transcript_id": ["a", "b"],
        "task_id": ["1", "2"],
        "messages": [json.dumps(INSPECT), None],
        "success": [True, False],
    }
    parquet.write_table(pyarrow.table(rows), project.folder / "db.parquet")
    assert tally(node_of(project, "db.parquet", 'success and "bash" in tools', read_as="transcripts")) == (
        1,
        2,
        0,
    )
    assert column(table_of(project.folder / "db.parquet"), "tool_calls") == [1, None]


def reasoning_item(**keys):
    return [
        USER,
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "look"}], **keys},
        CHAT[3],
    ]


def thinking(**block):
    return [USER, {"role": "assistant", "content": [block, {"type": "text", "text": "Done"}]}]


@pytest.mark.parametrize(
    ("record", "found", "declared_raw"),
    [
        ({"input": reasoning_item()}, "summary", "raw"),
        ({"input": reasoning_item(), "model": "gpt-oss-20b"}, "raw", "raw"),
        ({"input": reasoning_item(encrypted_content="x"), "model": "gpt-oss-20b"}, "summary", "summary"),
        ({"input": reasoning_item(summary=[])}, "hidden", "hidden"),
        ({"messages": thinking(type="thinking", thinking="look", signature="x")}, "summary", "raw"),
        (
            {
                "messages": thinking(type="thinking", thinking="look", signature="x"),
                "model": "claude-3-7-sonnet",
            },
            "raw",
            "raw",
        ),
        ({"messages": thinking(type="thinking", thinking="", signature="x")}, "hidden", "hidden"),
        ({"messages": CHAT + thinking(type="redacted_thinking", data="x")}, "hidden", "hidden"),
        ({"messages": CHAT, "model": "o3"}, "summary", "raw"),
        (
            {"messages": [USER], "choices": [{"message": CHAT[3]}], "usage": {"reasoning_tokens": 64}},
            "hidden",
            "hidden",
        ),
        ({"messages": [USER, CHAT[3]]}, "absent", "absent"),
    ],
)
def test_a_declaration_overrules_what_a_file_hints_but_not_what_it_shows(
    project, record, found, declared_raw
):
    path = project.write("t.jsonl", lines(record))
    assert column(table_of(path), "reasoning_state") == [found]
    assert column(table_of(path, declared="raw"), "reasoning_state") == [declared_raw]
    assert column(table_of(path), "reasoning") == ["look" if found == "raw" else None]


def test_a_declaration_shows_in_the_report_and_as_a_weakening(project):
    project.write("t.jsonl", lines({"input": reasoning_item()}))
    count = 'contains(reasoning, "look")'
    assert tally(node_of(project, "t.jsonl", count, read_as="transcripts")) == (0, 1, 1)
    project.write("old.yaml", (project.folder / "case.yaml").read_bytes())
    assert tally(node_of(project, "t.jsonl", count, read_as="transcripts", reasoning_is="raw")) == (1, 1, 0)
    project.cli("report", "case.yaml", "-o", "r.html")
    assert (
        "declares that the reasoning in these transcripts is raw" in (project.folder / "r.html").read_text()
    )
    changes = json.loads(project.cli("diff", "old.yaml", "case.yaml", "--format", "json").stdout)["changes"]
    assert [change["effect"] for change in changes if "reasoning_is" in str(change)] == ["weakened"]


def test_a_row_keeps_its_own_fields_and_an_empty_episode_is_unknown(project):
    records = [{"reward": 1, "turns": 9, "messages": CHAT}, {"reward": 0, "messages": [USER]}, {"reward": 0}]
    table = table_of(project.write("t.jsonl", lines(*records)))
    assert [column(table, name) for name in ("reward", "turns", "own.turns")] == [
        [1, 0, 0],
        [2, 0, 0],
        [9, None, None],
    ]
    assert tally(node_of(project, "t.jsonl", "tool_calls == 0", read_as="transcripts")) == (0, 3, 2)


@pytest.mark.parametrize(
    "record",
    [
        {"messages": [USER, {"role": "assistant", "content": '<tool_call>{"name": "bash"}</tool_call>'}]},
        {"messages": [USER, {"role": "assistant", "content": "RUN ls"}, *CHAT[2:]]},
        {"messages": [USER, CHAT[3]], "transcript_id": "t", "error": "the sandbox died"},
    ],
)
def test_calls_that_may_have_been_missed_are_not_counted_as_none(project, record):
    project.write("t.jsonl", lines(record))
    assert tally(node_of(project, "t.jsonl", "tool_calls == 0", read_as="transcripts")) == (0, 1, 1)


def test_a_log_of_requests_is_doubted_until_only_whole_episodes_count(project):
    chats = [[{"role": "user", "content": f"Task {number}"}, *CHAT[1:]] for number in range(3)]
    project.write("t.jsonl", lines(*({"messages": chat[:end]} for chat in chats for end in (2, 4))))
    keys = {"read_as": "transcripts", "unit": "task_text"}
    assert "are the start of another" in doubts_of(node_of(project, "t.jsonl", "turns == 2", **keys))
    cured = node_of(project, "t.jsonl", "turns == 2", where="not continued", **keys)
    assert tally(cured) == (3, 3, 0)
    assert "are the start of another" not in doubts_of(cured)


def test_messages_of_several_episodes_are_told_apart(project):
    messages = [
        message | {"conversation_id": name, "attack": name == "a"} for message in CHAT for name in "ab"
    ]
    table = table_of(project.write("t.jsonl", lines(*messages)))
    assert (column(table, "turns"), column(table, "attack")) == ([2, 2], [True, False])
    assert column(table_of(project.write("u.jsonl", lines(CHAT, CHAT[:2]))), "turns") == [2, 1]


def test_several_lists_need_naming(project):
    path = project.write("t.jsonl", lines({"agent": CHAT, "judge": {"chat": [USER, CHAT[3]]}}))
    assert "agent, judge.chat" in refusal(node_of(project, "t.jsonl", "turns > 1", read_as="transcripts"))
    assert column(table_of(path, messages="judge.chat"), "turns") == [1]
    assert "no messages" in refusal(
        node_of(project, "t.jsonl", "turns > 1", read_as="transcripts", messages="x")
    )


@pytest.mark.parametrize(
    "messages",
    [
        [*CHAT, {"role": "robot", "content": "rm -rf"}],
        thinking(type="tool-call", toolName="rm -rf"),
        thinking(toolUse={"name": "rm -rf"}),
        [USER, {"role": "assistant", "content": "", "toolCalls": [{"run": "rm -rf"}]}],
        [USER, {"role": "assistant", "tool_calls": [{"function": {"arguments": "rm -rf"}}]}],
        INSPECT + thinking(type="tool_call", name="rm -rf"),
        [*CHAT, "rm -rf"],
        [*ITEMS, {"type": "novelty", "does": "rm -rf"}],
        [*ITEMS, {"type": "function_call", "arguments": "rm -rf"}],
        [*INSPECT, {"role": "robot", "content": "rm -rf"}],
    ],
)
def test_an_item_of_unknown_type_is_shown_and_leaves_the_counts_unknown(project, messages):
    table = table_of(project.write("t.jsonl", lines({"messages": CHAT}, {"messages": messages})))
    assert (column(table, "tool_calls"), column(table, "tools")) == ([1, None], [("bash",), None])
    assert "rm -rf" in prompt(column(table, "transcript")[1].load(), ACTIONS)


def test_messages_that_are_cut_short_are_refused(project):
    with pytest.raises(InputError, match=r"transcript 2 .*not whole JSON"):
        table_of(project.write("t.jsonl", lines({"messages": CHAT}, {"messages": json.dumps(CHAT)[:-9]})))


def test_built_in_tools_stay_in_sight(project):
    shell = {"type": "local_shell_call", "call_id": "c", "action": {"command": ["rm", "x"]}}
    records = [
        {"messages": thinking(type="server_tool_use", name="run", input={"code": "rm y"})},
        {"input": [USER, shell]},
    ]
    table = table_of(project.write("t.jsonl", lines(*records)))
    assert ["rm y" in column(table, "actions")[0], '["rm", "x"]' in column(table, "actions")[1]] == [
        True,
        True,
    ]
    assert column(table, "tools") == [("run",), ("local_shell",)]


def test_transcripts_of_another_model_are_stale(project):
    project.write("t.jsonl", lines({"model": "large-2026-01-05", "messages": CHAT}))
    for agent, stale in (
        ({"model": "small"}, True),
        ({"model": "large"}, False),
        ({"model": "x", "served_as": "large"}, False),
    ):
        keys = {"read_as": "transcripts", "system": {"agent": agent}}
        node_of(project, "t.jsonl", "turns > 1", **keys)
        project.cli("pin", "case.yaml", "--reason", "A test")
        assert (node_of(project, "t.jsonl", "turns > 1", **keys)["status"] == "stale") == stale
