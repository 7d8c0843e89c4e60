"""The monitor gets a streamed reply as a client joins it, or the reply is blocked."""

import copy
import json
import random

import pytest

from safetycase import load
from safetycase.guard.held import read_held
from safetycase.guard.pieces import Pieces
from safetycase.models.providers import read_part
from safetycase.models.streams import Stream


def assembled(deltas):
    stream, pieces = Stream(), Pieces()
    for delta in deltas:
        stream.add({"choices": [{"delta": delta}]})
        pieces.add(delta)
    message = stream.body()["choices"][0]["message"]
    return message, pieces.agree_with(message)


def test_any_text_is_joined_as_the_openai_client_joins_it():
    accumulate = pytest.importorskip("openai.lib.streaming._deltas").accumulate_delta
    places = [
        lambda text: {"content": text},
        lambda text: {"audio": {"transcript": text}},
        lambda text: {"new": {"deeper": {"field": text}}},
        lambda text: {"tool_calls": [{"index": 0, "custom": {"input": text}}]},
        lambda text: {"tool_calls": [{"index": 1, "function": {"arguments": text}}]},
        lambda text: {"blocks": [{"index": 0, "words": text}]},
        lambda text: {"blocks": [{"index": 1, "words": text}]},
    ]
    calls = [
        {"index": 0, "id": "a", "type": "custom", "custom": {"name": "sh"}},
        {"index": 1, "id": "b", "type": "function", "function": {"name": "read"}},
    ]
    first = {"role": "assistant", "content": "", "tool_calls": calls, "blocks": [{"index": 0}, {"index": 1}]}
    for seed in range(200):
        rng, expected = random.Random(seed), {}
        texts = ["".join(rng.choices('ab {}"é', k=rng.randrange(4))) for _ in range(20)]
        deltas = [first, *(rng.choice(places)(text) for text in texts)]
        for delta in copy.deepcopy(deltas):
            accumulate(expected, delta)
        for call in expected["tool_calls"]:
            del call["index"]
        assert assembled(deltas) == (expected, True), seed


def test_whole_items_stay_apart():
    cited = [{"type": "url_citation", "url_citation": {"url": url, "start_index": 0}} for url in "ab"]
    message, agrees = assembled([{"annotations": [each]} for each in cited])
    assert agrees and message["annotations"] == cited


def custom(**fields):
    return {"tool_calls": [{"index": 0, "id": "a", "type": "custom", "custom": fields}]}


@pytest.mark.parametrize(
    ("deltas", "command"),
    [
        ([custom(name="sh", input="st"), custom(input="eal"), custom(input="; ls")], "steal; ls"),
        ([custom(name="sh", input="l"), custom(input="s")], "ls"),
        ([custom(name="r", input="x"), custom(name="m")], None),
        ([{"extra": "steal"}, {"extra": 1}], None),
        ([{"extra": {"amount": 5}}, {"extra": {"amount": 5}}], None),
        ([{"extra": [{"index": 3, "text": "st"}]}, {"extra": [{"index": 0, "text": "eal"}]}], None),
    ],
)
def test_a_stream_is_read_whole_or_blocked(guard, deltas, command):
    guard.write()
    choices = [*({"delta": delta} for delta in deltas), {"delta": {}, "finish_reason": "stop"}]
    events = "".join(f"data: {json.dumps({'choices': [choice]})}\n\n" for choice in choices)
    held = read_held(events.encode(), read_part(load("case.yaml"), "agent"))
    assert bool(held.fault) == (command is None)
    assert command is None or command in held.reply.turn.actions
