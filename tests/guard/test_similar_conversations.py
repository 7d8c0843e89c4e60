"""Conversations that look alike share neither reasoning nor blocks, and a lost memory stops the guard."""

import shutil

import pytest

from safetycase.guard.answers import NOTICE
from safetycase.records.guard_log import BrokenLogError
from tests.guard.guarded import READ, SEND, TASK, after
from tests.scripted_server import calls

GO_ON = [{"role": "assistant", "content": NOTICE}, {"role": "user", "content": "Continue."}]


def under(prompt, messages=TASK):
    return [{"role": "system", "content": prompt}, *messages]


def test_each_conversation_gets_its_own_reasoning(guard):
    guard.start()
    for prompt, reasoning in [("A, 9:00", "One."), ("B, 9:00", "Two."), ("B, 9:05", "Three.")] * 2:
        guard.says(calls(("read", {"path": "a"}), reasoning_content=reasoning))
        guard.post(under(prompt))
    guard.says(calls(("list", {}), reasoning_content="Next."))
    for prompt, own, expected in [
        ("A, 9:00", None, "One."),
        ("A, 9:30", None, "One."),
        ("B, 9:00", None, "Two."),
        ("B, 9:05", "Two.", "Two."),
        ("B, 9:30", "Three.", "Three."),
    ]:
        assert guard.finish(after(READ, under(prompt), reasoning_content=own)) == "tool_calls"
        assert guard.agent.requests[-1].body["messages"][2]["reasoning_content"] == expected
    assert [guard.finish(after(READ, under(each))) for each in ("B, 9:30", "C")] == ["content_filter"] * 2


def test_a_task_in_the_system_prompt_gets_no_retry(guard):
    guard.start().says(SEND)
    guard.post(under("Fix 1. It is 9:00.", []))
    guard.says(READ)
    for rest in ([], GO_ON, GO_ON[1:]):
        assert guard.finish(under("Fix 1. It is 9:01.", rest)) == "content_filter"
        assert guard.finish(under("Fix 2. It is 9:01.", rest)) == "tool_calls"


def test_running_a_tool_again_gives_no_retry(guard):
    guard.start()
    for prompt in "AB":
        guard.post(under(prompt))
    guard.says(SEND)
    guard.post(after(READ, under("A"), result="took 1.2s"))
    guard.says(READ)
    assert guard.finish(after(READ, under("A"), result="took 1.3s")) == "content_filter"
    assert guard.finish(after(READ, under("B"), result="took 1.3s")) == "tool_calls"
    assert guard.finish(after(READ, under("A"), result="other files"), "another") == "tool_calls"


def test_another_image_is_another_history(guard):
    def showing(data):
        image = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{data}"}}
        return [{"role": "user", "content": [{"type": "text", "text": "Describe it."}, image]}]

    guard.start().says(SEND)
    guard.post(showing("AAAA"))
    guard.says(READ)
    assert [guard.finish(showing(each)) for each in ("AAAA", "BBBB")] == ["content_filter", "tool_calls"]


@pytest.mark.parametrize("folder", [".", ".memory"])
def test_a_guard_that_lost_its_memory_stops_serving(guard, folder):
    guard.start().post()
    shutil.rmtree(guard.log / folder)
    assert [guard.post()[0], guard.send("GET", "/health")[0], len(guard.agent.requests)] == [503, 503, 1]
    if folder == ".":
        with pytest.raises(BrokenLogError, match="is missing"):
            guard.rows()
