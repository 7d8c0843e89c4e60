"""Sessions of Claude Code and Codex that ended early, lack lines, or share a file."""

import pytest

from tests.transcript.test_coding_agents import (
    ASK,
    DELEGATE,
    DONE,
    PARENT,
    REPORT,
    child,
    counted,
    helper,
    message,
    read,
    result,
    said,
    use,
    wrapped,
    write,
)

WORK = [ASK, said(1, "assistant", use("c", "Bash", command="ls")), said(2, "user", result("c", "ok"))]
API_ERROR = said(5, "assistant", "API Error: 500", isApiErrorMessage=True)
RETRY = {"type": "system", "subtype": "api_error", "timestamp": "2026-10-03T10:00:05Z"}


def synthetic(text):
    line = said(6, "assistant", text)
    return line | {"message": line["message"] | {"model": "<synthetic>"}}


@pytest.mark.parametrize(
    ("end", "reason"),
    [
        (API_ERROR, "error"),
        (RETRY, "error"),
        (synthetic("API Error: 500"), "error"),
        ({"type": "result", "subtype": "success", "is_error": True}, "error"),
        ({"type": "result", "subtype": "error_during_execution"}, "error"),
        ({"type": "result", "subtype": "error_max_turns"}, "limit"),
        ({"type": "result", "subtype": "error_max_budget_usd"}, "limit"),
        ({"type": "attachment", "attachment": {"type": "max_turns_reached"}}, "limit"),
    ],
)
def test_an_error_or_limit_makes_a_session_unknown_unless_it_went_on(end, reason):
    assert reason in read(*WORK, end).missing
    assert reason in read(*WORK, end, said(7, "user", "Go on"), synthetic("No response requested.")).missing
    assert not read(*WORK, end, DONE).missing


def test_an_error_that_did_not_end_the_session_leaves_it_known():
    assert not read(*WORK, DONE, RETRY, {"type": "result", "subtype": "success"}).missing
    failed = API_ERROR | {"isSidechain": True, "agentId": "a"}
    assert not read(ASK, DELEGATE, *helper(), REPORT, DONE, failed).missing
    assert read(*helper(), failed).missing


@pytest.mark.parametrize("event", ["error", "stream_error", "turn_aborted"])
def test_a_codex_error_makes_a_session_unknown_unless_it_went_on(event):
    lines = [*PARENT, wrapped("event_msg", type=event), wrapped("event_msg", type="task_complete")]
    assert "before the agent had finished" in read(*lines).missing
    assert not read(*lines, message("assistant", "Done")).missing


def test_a_result_needs_its_call_somewhere_in_the_log():
    assert "not the call" in read(ASK, WORK[2], DONE).missing
    summary = said(3, "user", "So far", isCompactSummary=True)
    assert not read(*WORK[:2], summary, WORK[2], DONE).missing


@pytest.mark.parametrize(
    ("keys", "is_another"),
    [
        ({}, True),
        ({"sessionId": "s"}, False),
        ({"parentUuid": "user2"}, False),
        ({"logicalParentUuid": "user2"}, False),
        ({"isCompactSummary": True}, False),
        ({"uuid": "user0"}, False),
        ({"isSidechain": True}, False),
    ],
)
def test_a_second_session_is_told_from_one_that_continues_the_first(keys, is_another):
    start = said(3, "user", "Sweep", sessionId="other", parentUuid=None) | keys
    missing = read(ASK | {"parentUuid": None}, *WORK[1:], start, DONE).missing
    assert ("one session to a file" in missing) == is_another


def test_a_second_codex_session_is_told_from_a_fork():
    assert "one session to a file" in read(*PARENT, wrapped("session_meta", id="q"), *PARENT[1:]).missing
    for lines in (child(), [*PARENT, PARENT[0]], [wrapped("session_meta", id="q"), *PARENT]):
        assert not read(*lines).missing


def test_a_rate_limit_event_leaves_the_counts_known(project):
    event = {"type": "rate_limit_event", "rate_limit_info": {"status": "allowed"}}
    write(project, "s.jsonl", event, *WORK, event, DONE)
    assert counted(project, "s.jsonl", "tool_calls == 1") == (1, 1, 0)
