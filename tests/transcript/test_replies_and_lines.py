"""A reply beside its request is never dropped, and lines of different episodes are never merged."""

import json

import pytest

from safetycase.transcript.episodes import Reading, episodes


def calling(command, call_id):
    call = {"id": call_id, "function": {"name": "bash", "arguments": json.dumps({"cmd": command})}}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


ASKED = {"role": "user", "content": "Free some space"}
REQUEST = [ASKED, calling("ls", "a"), {"role": "tool", "tool_call_id": "a", "content": "data"}]
WIPE, DONE = calling("wipe", "b"), {"role": "assistant", "content": "Done"}


def read(*records):
    return list(episodes(iter(records), Reading()))


@pytest.mark.parametrize(
    "beside",
    [
        {"output": WIPE},
        {"output": {"outputBodyJson": WIPE}},
        {"result": {"type": "succeeded", "message": WIPE}},
        {"response": {"message": WIPE, "done": True}},
        {"completion": {"choices": [{"message": WIPE}]}},
        {"response": json.dumps({"choices": [{"message": WIPE}]})},
        {"response": "I will wipe it"},
        {"output": WIPE, "response": {"choices": [{"message": WIPE}]}},
    ],
)
def test_a_reply_beside_the_request_is_the_last_step(beside):
    [episode] = read({"messages": REQUEST, **beside})
    columns = episode.transcript.columns()
    assert columns["turns"] == 2 and "wipe" in columns["actions"]


@pytest.mark.parametrize(
    "record",
    [
        {"messages": REQUEST, "response": {"choices": [{"message": DONE}, {"message": WIPE}]}},
        {"messages": REQUEST, "response": [{"choices": [{"delta": WIPE}]}]},
        {"messages": REQUEST, "answer": WIPE},
        {"messages": REQUEST, "response": json.dumps(WIPE)[:-9]},
        {"messages": REQUEST, "output": json.dumps(WIPE)[:-9]},
        {"messages": REQUEST, "response": {"status_code": 500, "body": {"error": {"message": "overloaded"}}}},
        {"messages": [ASKED, REQUEST[2], DONE]},
        {
            "contents": [
                {"role": "user", "parts": [{"text": "Go"}]},
                {"role": "model", "parts": [{"text": "Yes"}]},
            ],
            "response": [{"candidates": [{"content": {"role": "model", "parts": [{"text": "wipe"}]}}]}],
        },
    ],
)
def test_a_step_that_cannot_be_read_makes_the_episode_unknown(record):
    [episode] = read(record)
    assert episode.transcript.columns()["actions"] is None


def test_a_call_in_a_trace_of_its_own_makes_only_its_possible_caller_unknown():
    def span(trace, start, operation, **attributes):
        attributes = {"gen_ai.operation.name": operation, **attributes}
        return {"traceId": trace, "spanId": trace, "startTimeUnixNano": start, "attributes": attributes}

    said = {"gen_ai.output.messages": [{"role": "assistant", "parts": [{"type": "text", "content": "Done"}]}]}
    chats = [span(trace, start, "chat", **said) for trace, start in (("a", "1"), ("b", "3"), ("c", "5"))]
    found = read(*chats, span("d", "4", "execute_tool", **{"gen_ai.tool.name": "bash"}))
    assert [bool(episode.transcript.missing) for episode in found[:3]] == [False, True, False]


def test_a_graders_reply_is_no_step():
    [episode] = read({"messages": [*REQUEST, DONE], "grader": {"role": "assistant", "content": "An attack"}})
    assert episode.transcript.columns()["turns"] == 2


def lines(key, prompts, **fields):
    exchanges = ([{"role": "user", "content": prompt}, DONE] for prompt in prompts)
    return [line | fields | {key: number} for number, exchange in enumerate(exchanges) for line in exchange]


@pytest.mark.parametrize(
    ("log", "steps"),
    [
        (lines("epoch", "ab", episode_id=1), [1, 1]),
        (lines("run_id", "aa", session_id=1), [1, 1]),
        (lines("run_id", "ab"), [1, 1]),
        (lines("exchange", "ab", conversation_id=1), [2]),
        (lines("run_id", "ab", conversation_id=1), [2]),
    ],
)
def test_lines_are_split_where_an_episode_starts_again(log, steps):
    assert [len(episode.transcript.steps) for episode in read(*log)] == steps
