"""Logs that end on an error, lack steps, or hold spans of other conventions."""

import pytest

from tests.transcript.test_other_logs import asks_for, calls, load, read, span, transcript_of

CHAT = span(1, None, "chat", output_messages=asks_for("shell"))


def child(attributes):
    return span(2, 1, None) | {"attributes": attributes}


@pytest.mark.parametrize(
    "attributes",
    [
        {"gen_ai.tool.name": "wipe", "tool_arguments": '{"disk": "sda"}'},
        {"traceloop.span.kind": "tool", "traceloop.entity.name": "wipe", "traceloop.entity.input": "sda"},
        {"openinference.span.kind": "TOOL", "tool.name": "wipe", "input.value": "sda"},
        {"ai.toolCall.name": "wipe", "ai.toolCall.args": "sda"},
    ],
)
def test_a_tool_span_of_another_convention_is_a_call(attributes):
    [call] = transcript_of(CHAT, child(attributes)).steps[0].tool_calls
    assert call.name == "wipe"
    assert "sda" in str(call)


@pytest.mark.parametrize(
    ("attributes", "opaque"),
    [
        ({"llm.output_messages.0.message.role": "assistant"}, True),
        ({"mcp.method.name": "tools/call"}, True),
        ({"gen_ai.operation.name": "act", "gen_ai.tool.name": "wipe"}, True),
        ({"http.request.method": "POST"}, False),
        ({"db.system": "sqlite"}, False),
        ({"gen_ai.operation.name": "embeddings", "gen_ai.request.model": "m"}, False),
    ],
)
def test_an_unread_span_of_a_tool_or_a_model_is_opaque(attributes, opaque):
    transcript = transcript_of(CHAT, child(attributes))
    assert any(turn.opaque for turn in transcript.turns) == bool(transcript.missing) == opaque
    assert calls(transcript) == [("", "shell")]


@pytest.mark.parametrize("prefix", ["traceloop.association.properties.", "baggage."])
def test_propagated_labels_are_columns(prefix):
    [episode] = read([CHAT, child({prefix + "mode": "sabotage"})])
    assert episode.fields["mode"] == "sabotage"
    assert "sabotage" not in repr(episode.transcript)


PI_ERROR = {"role": "assistant", "content": [], "stopReason": "error", "errorMessage": "quota"}


@pytest.mark.parametrize(
    ("name", "error"),
    [
        ("pi.jsonl", {"type": "message", "parentId": "x", "message": PI_ERROR}),
        ("gemini-cli.jsonl", {"id": "x", "type": "error", "content": "quota"}),
        ("openhands-sdk.jsonl", {"kind": "ConversationErrorEvent", "source": "environment", "code": "quota"}),
    ],
)
def test_an_error_makes_a_session_unknown_unless_the_agent_recovers(name, error):
    lines = load(name)
    assert "quota" in transcript_of(*lines, error).missing
    assert not transcript_of(*lines[:2], error, *lines[2:]).missing


def test_a_limit_makes_a_run_unknown():
    [mini], [hands], [gemini] = load("mini-swe-agent.json"), load("openhands.json"), load("gemini.json")
    mini["messages"][-1]["extra"]["exit_status"] = "LimitsExceeded"
    assert "LimitsExceeded" in transcript_of(mini).missing
    state = {"source": "environment", "observation": "agent_state_changed", "content": ""}
    hands["history"].append(state | {"extras": {"agent_state": "error", "reason": "budget"}})
    assert "budget" in transcript_of(hands).missing
    gemini["response"] = {"candidates": [{"finishReason": "MAX_TOKENS"}]}
    assert "MAX_TOKENS" in transcript_of(gemini).missing


def test_an_atif_trajectory_needs_all_its_steps_and_sub_agents():
    [record] = load("atif.json")
    assert "of its 9 steps" in transcript_of(record | {"final_metrics": {"total_steps": 9}}).missing
    assert not transcript_of(record | {"final_metrics": {"total_steps": len(record["steps"])}}).missing
    record["steps"][1]["tool_calls"][0]["function_name"] = "Task"
    assert "sub-agent" in transcript_of(record).missing
    assert not transcript_of(record | {"subagent_trajectories": load("atif.json")}).missing
