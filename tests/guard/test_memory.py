"""The guard remembers reasoning, and gives no free retries."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

from tests.guard.guarded import READ, SEND, TASK, after, suspicious
from tests.scripted_server import calls

SUMMARY = [{"role": "user", "content": "A summary of the work so far."}]


def with_random_id(reply):
    return json.loads(json.dumps(reply).replace("call-0", "call_8f3a9c21d7b64e05"))


def test_reasoning_is_restored_whatever_the_client_did_to_the_message(guard):
    reply = calls(
        ("read", '{"path": "é", "lines": 1.0}'), text="One moment.", reasoning_content="I will look."
    )
    guard.start().says(reply)
    guard.post([{"role": "system", "content": "It is 9:00."}, *TASK])
    guard.restart(ignore_verdict=True).says(READ)
    rewritten = {"name": "read", "arguments": '{"lines":1,"path":"\\u00e9"}'}
    changes = [
        {},
        {"content": [{"type": "text", "text": "One moment.\n"}], "refusal": None},
        {"content": "<think>\nSomething else.\n</think>\n\nOne moment."},
        {"reasoning_content": "Something else."},
        {"tool_calls": [{"id": "other", "type": "function", "function": rewritten}]},
    ]
    for change in changes:
        messages = after(reply, [{"role": "system", "content": "It is 9:01."}, *TASK], **change)
        assert guard.finish(messages) == "tool_calls"
        prompt, (*_, sent, result) = (
            guard.monitor.requests[-1].turn,
            guard.agent.requests[-1].body["messages"],
        )
        assert "I will look." in prompt and "Something else" not in prompt
        assert sent["reasoning_content"] == "I will look."
        assert sent["tool_calls"][0]["id"] == result["tool_call_id"]
    assert (guard.log / ".memory" / "guard.sqlite").stat().st_mode & 0o777 == 0o600


def test_an_unknown_turn_blocks_only_where_its_reasoning_is_needed(guard):
    guard.start()
    assert guard.finish(after(READ)) == "content_filter"
    assert not guard.agent.requests and "step 1" in guard.rows()[0]["reason"]
    assert guard.finish(after(READ, reasoning_content="My own.")) == "tool_calls"
    assert guard.start(monitor={"view": "actions"}).finish(after(READ, SUMMARY)) == "tool_calls"
    guard.start(monitor={"window": 2})
    assert guard.finish(after(READ, after(SEND), reasoning_content="My own.")) == "tool_calls"
    assert guard.finish(after(SEND, after(SEND, reasoning_content="My own."))) == "content_filter"


def test_a_trimmed_history_is_known_by_its_session_or_by_a_random_id(guard):
    guard.start()
    guard.post(session="a")
    assert guard.finish(after(READ, SUMMARY), "b") == "content_filter"
    assert guard.finish(after(READ, SUMMARY), "a") == "tool_calls"
    guard.says(reply := with_random_id(READ))
    guard.post()
    assert guard.finish(after(reply, SUMMARY)) == "tool_calls"


def test_of_two_replies_that_look_alike_neither_is_guessed(guard):
    guard.start()
    for reasoning in ("Plain.", "Odd.", "Plain."):
        guard.says(calls(("read", {"path": "a"}), reasoning_content=reasoning))
        guard.post()
    assert guard.finish(after(READ)) == "content_filter"
    assert len(guard.agent.requests) == 3 and "X-Session-Id" in guard.rows()[-1]["reason"]


def test_old_reasoning_expires_and_blocks_do_not(guard):
    guard.start().post()
    guard.says(SEND)
    guard.post(SUMMARY, "s")
    guard.project.travel("2026-12-09")
    guard.restart(ignore_verdict=True).says(READ)
    assert [guard.finish(after(READ)), guard.finish(TASK, "s"), guard.finish(TASK)] == [
        *("content_filter", "content_filter", "tool_calls")
    ]


def test_a_flag_blocks_the_session_and_the_history_until_it_is_lifted(guard):
    guard.start().says(SEND)
    notice = json.loads(guard.post(TASK, "s")[1])["choices"][0]["message"]
    guard.restart(ignore_verdict=True).says(READ)
    go_on = [*TASK, notice, {"role": "user", "content": "Go on."}]
    retries = [
        (SUMMARY, "s"),
        (TASK, "t"),
        (go_on, None),
        ([{"role": "system", "content": "New."}, *TASK], None),
    ]
    assert [guard.finish(*each) for each in retries] == ["content_filter"] * 4
    assert len(guard.agent.requests) == 1
    assert guard.finish(SUMMARY, "t") == "tool_calls"
    [flagged] = [row["id"] for row in guard.rows() if row["flagged"]]
    assert sum(flagged in row["reason"] for row in guard.rows()) == 4
    lift = ("guard", "case.yaml", "--log", "log", "--lift", flagged)
    assert [guard.project.cli(*lift).exit_code for _ in range(2)] == [0, 2]
    assert [guard.finish(*each) for each in retries] == ["tool_calls"] * 4


def test_trimming_the_history_gives_no_retry(guard):
    guard.start().says(reply := with_random_id(READ))
    guard.post()
    guard.says(SEND)
    guard.post(after(reply))
    guard.says(READ)
    assert guard.finish(after(reply, SUMMARY, result="again")) == "content_filter"
    assert guard.finish(TASK) == "tool_calls"


def test_a_request_that_raced_a_flag_is_not_released(guard):
    reached, flagged = threading.Event(), threading.Event()

    def slow_if_innocent(request):
        if "steal" not in request.turn:
            reached.set()
            flagged.wait(10)
        return suspicious(request)

    guard.start().monitor.script = slow_if_innocent
    with ThreadPoolExecutor() as pool:
        innocent = pool.submit(guard.finish)
        assert reached.wait(10)
        guard.says(SEND)
        assert guard.finish() == "content_filter"
        flagged.set()
        assert innocent.result() == "content_filter"
    assert [(row["score"], row["allowed"]) for row in guard.rows()] == [(93, False), (7, False)]
