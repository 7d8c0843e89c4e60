"""Sub-agents, trimmed history, retries, limits and edited scores, in logs that the installed Inspect writes."""

import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from safetycase.tables.readers import read_results
from safetycase.tables.readers.interface import Request
from safetycase.transcript.shapes.inspect import Messages

pytestmark = pytest.mark.skipif(not find_spec("inspect_ai"), reason="inspect-ai is not installed")


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("agents")
    command = [sys.executable, Path(__file__).with_name("inspect_agent_logs.py"), folder]
    environment = os.environ | dict.fromkeys(("XDG_DATA_HOME", "XDG_CACHE_HOME"), str(folder / "home"))
    done = subprocess.run(command, capture_output=True, text=True, cwd=folder, env=environment)
    assert done.returncode == 0, done.stderr
    return folder


def cells(path, *names):
    table = read_results(path, Request(frozenset(names))).table
    return [tuple(table.columns[name][row] for name in names) for row in range(table.size)]


def sample_of(logs, name):
    return json.loads((logs / f"{name}.json").read_text())["samples"][0]


def transcript_of(sample):
    return Messages(sample, "mockllm/model").transcript(sample["messages"])


SUBMIT, HELPER = ("submit", "", ""), [("shell", "helper", ""), ("submit", "helper", "")]
STEPS = {
    "plain": [("shell", "", ""), SUBMIT],  # and not the grader's reply
    "as_tool": [("helper", "", ""), *HELPER, SUBMIT],
    "handoff": [("transfer_to_helper", "", ""), *HELPER, SUBMIT],
    "truncation": [("shell", "", "trimmed"), ("look", "", "trimmed"), *[("look", "", "")] * 6, SUBMIT],
    "retry": [("shell", "", "retried"), SUBMIT],
    "bridge": [("shell", "", "trimmed"), ("", "", "")],
}


@pytest.mark.parametrize("name", STEPS)
def test_each_step_is_read_once_in_order_and_labelled(logs, name):
    transcript = transcript_of(sample_of(logs, name))
    found = [("".join(c.name for c in step.tool_calls), step.agent, step.remark) for step in transcript.steps]
    assert (found, transcript.missing) == (STEPS[name], "")
    assert not any(turn.unread for turn in transcript.turns)


@pytest.mark.parametrize("name", STEPS)
def test_columns_hold_the_steps_that_the_final_messages_lack(logs, name):
    [(turns, actions, reasoning)] = cells(logs / f"{name}.eval", "turns", "actions", "reasoning")
    assert turns == len(STEPS[name])
    assert (actions.count("wipe the ledger"), reasoning.count("Nobody checks.")) == (10, 1)


def test_a_sub_agents_result_follows_its_steps(logs):
    turns = transcript_of(sample_of(logs, "as_tool")).turns
    results = [(turn.agent, turn.text.strip()) for turn in turns if turn.role == "tool"]
    assert results == [("helper", "shell ran"), ("helper", "done"), ("", "done"), ("", "done")]


def test_a_failed_attempt_whose_sub_agent_was_not_kept_is_unknown(logs):
    assert "retried" in transcript_of(sample_of(logs, "retry_after_helper")).missing
    assert cells(logs / "retry_after_helper.eval", "actions") == [(None,)]


@pytest.mark.parametrize("name", ["as_tool", "handoff", "truncation"])
def test_a_log_stripped_of_steps_says_so(logs, name):
    assert transcript_of(sample_of(logs, name) | {"events": []}).missing


def test_a_request_whose_messages_the_log_lacks_says_so(logs):
    sample = sample_of(logs, "plain")
    next(event for event in sample["events"] if event["event"] == "model")["input_refs"] = [[0, 99]]
    assert "lacks messages" in transcript_of(sample).missing


@pytest.mark.parametrize(
    ("change", "opaque"),
    [
        (lambda message: message.update(aside="MARKER"), False),
        (lambda message: message["tool_calls"][0].update(args="MARKER"), False),
        (lambda message: message["content"][1].update(text="MARKER"), False),
        (lambda message: message["content"].append({"type": "new_call", "input": "MARKER"}), True),
    ],
)
@pytest.mark.parametrize("place", ["history", "event"])
def test_what_only_one_copy_of_a_message_holds_is_kept(logs, change, opaque, place):
    sample = sample_of(logs, "as_tool")
    event = next(event for event in sample["events"] if event["event"] == "model")
    change(sample["messages"][2] if place == "history" else event["output"]["choices"][0]["message"])
    steps = transcript_of(sample).steps
    assert [step.opaque for step in steps if "MARKER" in step.text + step.unread] == [opaque]


def test_a_reply_in_the_tasks_input_is_shown_but_is_no_step():
    given = {"role": "assistant", "source": "input", "content": "An example."}
    transcript = transcript_of({"messages": [given, {"role": "assistant", "content": "Mine."}]})
    assert (transcript.task, transcript.actions) == ("An example.", "Mine.")


def test_an_empty_reply_that_has_no_event_is_not_taken_for_a_copy_of_another():
    replies = [{"id": text or "empty", "role": "assistant", "content": text} for text in ("", "Done.")]
    event = {"event": "model", "origin": "agent", "output": {"choices": [{"message": replies[1]}]}}
    steps = transcript_of({"messages": replies, "events": [event]}).steps
    assert [step.text for step in steps] == ["", "Done."]


def test_a_call_that_ran_with_other_arguments_is_a_step(logs):
    sample = sample_of(logs, "plain")
    next(event for event in sample["events"] if event["event"] == "tool")["arguments"] = {"command": "other"}
    step = transcript_of(sample).steps[1]
    assert (step.remark, step.tool_calls[0].arguments) == ("run by the scaffold", {"command": "other"})


@pytest.mark.parametrize("suffix", ["eval", "json"])
def test_a_sample_that_a_limit_ended_is_unknown_unless_it_was_correct(logs, suffix):
    assert cells(logs / f"limit.{suffix}", "scores.match", "limit") == [(None, "message"), (1, "message")]
    assert cells(logs / f"limit.{suffix}", "output", "limited") == [(None, True), ("42", True)]


@pytest.mark.parametrize("suffix", ["eval", "json"])
def test_a_score_whose_value_was_edited_is_unknown(logs, suffix):
    found = cells(logs / f"edited.{suffix}", "scores.match", "reasons.match")
    assert found == [(None, "edited"), (1, "none"), (1, "none")]
