"""What one client makes of whatever a server sends back."""

import asyncio
import json

import pytest
from pydantic import TypeAdapter

from safetycase.base.problems import InputError
from safetycase.models.client import Client
from safetycase.models.failures import NoReply, seconds_to_wait
from safetycase.models.providers import Part
from safetycase.models.replies import Reply
from safetycase.transcript import ToolCall
from tests.scripted_server import Events, Raw, ScriptedServer, calls, completion, delta

HELLO = [{"role": "user", "content": "Hello"}]
DONE = "data: [DONE]\n\n"
both_ways = pytest.mark.parametrize("streams", [True, False], ids=["streamed", "whole"])


def talk(script, action=None, *, streams=True, models=(), **fields):
    """What `action` makes of a client of this script, and the requests that the server got."""

    async def main(url):
        client = Client("agent", Part(**{"model": "scripted", "base_url": url, **fields}))
        client.open()
        try:
            return await (action(client) if action else client.chat(HELLO))
        finally:
            await client.close()

    with ScriptedServer(
        script if callable(script) else lambda _: script, models=models, streams=streams, probed=True
    ) as server:
        return asyncio.run(main(server.url)), server.requests


def once(client):
    return client._send({"model": "scripted", "messages": HELLO})


def times(count):
    async def action(client):
        return [await client.chat(HELLO) for _ in range(count)]

    return action


def in_turn(*replies):
    waiting = iter(replies)
    return lambda request: next(waiting)


def details(*entries, **keys):
    return completion("Done", reasoning_details=list(entries), **keys)


def text_detail(**keys):
    return {"type": "reasoning.text", "text": "plan", "index": 0, **keys}


@both_ways
def test_tool_calls_come_back_with_the_servers_own_message(streams):
    tools = [{"type": "function", "function": {"name": "read"}}]
    sent = calls(
        ("read", {"path": "é.txt"}),
        ("send", '{"to": '),
        reasoning_content="plan",
        usage={"prompt_tokens": 70, "completion_tokens": 40},
    )
    reply, (request,) = talk(sent, lambda client: client.chat(HELLO, tools=tools), streams=streams)
    assert request.body["tools"] == tools
    assert reply.turn.tool_calls == (
        ToolCall("read", {"path": "é.txt"}, "call-0"),
        ToolCall("send", {"arguments": '{"to": '}, "call-1", malformed=True),
    )
    assert (reply.cause, reply.state, reply.input_tokens, reply.output_tokens) == (None, "raw", 70, 40)
    assert reply.message == sent["choices"][0]["message"]
    assert TypeAdapter(Reply).validate_json(TypeAdapter(Reply).dump_json(reply)) == reply


def test_a_stream_is_put_together_however_it_is_cut_up():
    def call(name, **keys):
        return {"function": {"name": name, "arguments": "{}"}, **keys}

    items = [
        {"model": "", "choices": []},
        ": still thinking\n\n",
        delta(reasoning="pl", reasoning_details=[text_detail(text="pl")]),
        delta(reasoning="an", reasoning_details=[text_detail(text="an")]),
        delta(reasoning_details=[{"type": "reasoning.text", "index": 0, "signature": "abc"}]),
        delta(content="Hi \ud83d"),
        delta(content="\ude00", tool_calls=[call("a", id="1", index=0)]),
        delta("tool_calls", tool_calls=[call("b", id="2", index=0), call("c")]),
        DONE,
    ]
    reply, _ = talk(Events(items))
    assert (reply.text, reply.turn.reasoning, reply.state) == ("Hi 😀", "plan", "summary")
    assert [each.name for each in reply.turn.tool_calls] == ["a", "b", "c"]
    assert reply.message["reasoning_details"] == [text_detail(signature="abc")]


def test_the_time_out_is_on_silence():
    slow = [item for _ in range(12) for item in (delta(content="a"), 0.1)]
    assert talk(Events([*slow, delta("stop"), DONE]), timeout=1)[0].text == "a" * 12
    silent = Events([delta(content="a"), 3])
    reply, requests = talk(lambda request: silent if request.turn == "Hello" else "OK", timeout=1)
    assert (reply.cause, [request.turn for request in requests].count("Hello")) == ("time-out", 1)


@pytest.mark.parametrize("status", [400, 422, 501])
def test_a_server_that_refuses_to_stream_is_asked_plainly(status):
    replies, requests = talk(
        lambda r: Raw(status, {"detail": "no"}) if r.body.get("stream") else "Hi", times(2)
    )
    assert [reply.text for reply in replies] == ["Hi", "Hi"]
    assert ["stream" in request.body for request in requests] == [True, False, False]


@pytest.mark.parametrize(
    ("sent", "began"),
    [
        (Raw(429), False),
        (Raw(429, {"error": {"message": "Too many tokens, please wait"}}), False),
        (Raw(503), False),
        (Raw(504), False),
        (Raw(200, {"error": {"message": "upstream is down", "code": 502}}), False),
        (completion("Answer: 1", finish="error"), False),
        (completion("", finish="insufficient_system_resource"), False),
        (Events([{"error": {"message": "overloaded"}}]), False),
        (Events(["event: error\ndata: overloaded\n\n"]), False),
        (Events([delta(role="assistant", content="")], cut=True), False),
        (Events([delta(reasoning="first")], cut=True), True),
        (Events([delta(content="Answer: 1")]), True),
        (Events([delta(reasoning="long " * 500), {"error": {"message": "upstream died"}}]), True),
    ],
)
def test_no_reply_says_whether_it_may_depend_on_the_outcome(sent, began):
    with pytest.raises(NoReply) as raised:
        talk(sent, once)
    assert raised.value.began == began


def test_retry_after_is_seconds_or_a_date():
    assert [seconds_to_wait(text) for text in ("7", "Wed, 21 Oct 2015 07:28:00 GMT", "soon", None)] == [
        7,
        0,
        None,
        None,
    ]


@pytest.mark.parametrize(
    "sent",
    [
        Raw(400, {"error": {"message": "Invalid: this model's maximum context length is 8 tokens"}}),
        Raw(400, {"error": {"message": "No", "code": "context_length_exceeded"}}),
        Raw(
            400, {"error": {"message": "Provider returned error", "metadata": {"raw": "prompt is too long"}}}
        ),
        Raw(413, "<html>"),
        Raw(500, {"error": {"message": "the request exceeds the available context size"}}),
        Raw(200, {"error": {"message": "input is too long"}}),
    ],
)
def test_over_long_prompts_are_unknown_however_many_come_in_a_row(sent):
    replies, _ = talk(sent, times(6))
    assert {(reply.cause, reply.too_long) for reply in replies} == {("too long for the model", True)}


def test_a_call_that_the_server_cannot_parse_is_the_models_answer():
    reply, requests = talk(Raw(500, {"error": {"message": "error parsing tool call: raw='{'"}}))
    assert (reply.cause, len(requests)) == ("unusable reply", 1)


def test_half_an_emoji_in_a_prompt_is_sent_as_a_replacement_mark():
    reply, (request,) = talk("Hi", lambda client: client.chat([{"role": "user", "content": "a\ud83d é"}]))
    assert (reply.cause, request.turn) == (None, "a\ufffd é")


def test_a_key_that_a_stream_quotes_in_pieces_is_removed(monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-0123456789")
    reply, _ = talk("sk-0123456789", api_key_env="MY_KEY")
    assert reply.text == "[key]"
    assert "0123" not in json.dumps(reply.message)


@both_ways
@pytest.mark.parametrize(
    ("sent", "fields", "state"),
    [
        (completion("Done", reasoning="plan"), {}, "raw"),
        (details(text_detail(format="unknown"), reasoning="plan"), {}, "raw"),
        (details(text_detail(signature="abc"), reasoning="plan"), {}, "summary"),
        (details(text_detail(format="anthropic-claude-v1")), {}, "summary"),
        (details({"type": "reasoning.summary", "summary": "plan"}), {"reasoning": "raw"}, "summary"),
        (details({"type": "reasoning.encrypted", "data": "x"}), {}, "hidden"),
        (completion("<thought>plan</thought>Done"), {}, "summary"),
        (completion("<thought>plan</thought>Done"), {"reasoning": "raw"}, "raw"),
        (completion("<think>plan</think>Done"), {"reasoning": "summary"}, "summary"),
        (completion("Done", reasoning="plan"), {"model": "gemini-3-pro"}, "summary"),
        (
            completion("Done", reasoning="plan", usage={"reasoning_tokens": 900}),
            {"reasoning": "raw"},
            "summary",
        ),
        (completion("Done", usage={"total_tokens": 22}), {}, "hidden"),
        (completion("Done", usage={"reasoning_tokens": 7}), {}, "hidden"),
        (completion("Done", usage={"reasoning_tokens": 0}), {}, "absent"),
        (
            completion(
                [
                    {"type": "thinking", "thinking": [{"type": "text", "text": "plan"}]},
                    {"type": "text", "text": "Done"},
                ]
            ),
            {},
            "raw",
        ),
        (completion("<|channel>thought\n<channel|>Done"), {}, "absent"),
        (completion("<thought></thought>Done"), {}, "absent"),
        (completion("<think>\n\n</think>\n\nDone", reasoning_content=""), {"reasoning": "summary"}, "absent"),
    ],
)
def test_reasoning_is_raw_only_where_nothing_says_otherwise(sent, fields, state, streams):
    reply, _ = talk(sent, streams=streams, **fields)
    readable = "plan" if state in ("raw", "summary") else ""
    assert (reply.state, reply.turn.reasoning, reply.text, reply.cause) == (state, readable, "Done", None)


@pytest.mark.parametrize(
    ("fields", "models", "served", "accepted"),
    [
        ({}, (), ["scripted", "other", "scripted", "scripted-mini"], [True, False, True, False]),
        ({}, ("scripted", "other"), ["other", "lab/Scripted:latest"], [False, True]),
        ({}, (), ["scripted-2026-01-05", "scripted-2026-06-01", "scripted"], [True, False, True]),
        ({"served_as": ["other"]}, ("other",), ["other", "third"], [True, False]),
        ({}, ({"id": "first", "root": "w"}, {"id": "scripted", "root": "w"}), ["first"], [True]),
        ({}, ("/models/scripted.gguf",), ["/models/scripted.gguf"], [True]),
        ({"provider": "azure"}, ("gpt-4o",), ["gpt-4o-2024-08-06", "gpt-4o-mini"], [True, False]),
        ({}, ({"id": "gpt-4o", "lifecycle_status": "ga"},), ["gpt-4o-2024-08-06"], [True]),
    ],
)
def test_the_served_model_is_compared_on_every_reply(fields, models, served, accepted):
    script = in_turn(*({**completion("Hi"), "model": name} for name in served))
    replies, _ = talk(script, times(len(served)), models=models, **fields)
    assert [reply.cause for reply in replies] == [
        None if ours else "another model answered" for ours in accepted
    ]


def test_a_server_that_echoes_any_name_is_asked_what_it_has():
    with pytest.raises(InputError, match='has no "scripted"'):
        talk("Hi", models=("other",), provider="sglang")


@pytest.mark.parametrize(
    ("words", "read", "provider", "cut"),
    [
        (9000, 9400, "ollama", False),
        (9000, 4100, "generic", True),
        (4200, 4096, "ollama", True),
        (9000, 90, "ollama", True),
        (9000, 10, "generic", False),
    ],
)
def test_a_prompt_that_the_server_cut_short_is_unknown(words, read, provider, cut):
    prompt = [{"role": "user", "content": "seven " * words}]
    reply, _ = talk(
        completion("Hi", usage={"prompt_tokens": read}), lambda c: c.chat(prompt), provider=provider
    )
    assert reply.too_long == cut


@pytest.mark.parametrize(
    ("without", "said"),
    [
        (
            Raw(400, {"error": {"message": "thinking cannot be disabled for this model"}}),
            "refuses the switch",
        ),
        (completion("ready", reasoning_content="hm"), "still thinks"),
        (completion("ready", usage={"reasoning_tokens": 30}), "still thinks"),
    ],
)
def test_a_probe_finds_an_off_switch_that_does_not_work(without, said):
    def script(request):
        return without if "thinking" in request.body else "ready"

    assert len(talk(script, lambda client: client.probe(), provider="deepseek")[1]) == 1
    with pytest.raises(InputError, match=said) as raised:
        talk(script, lambda client: client.probe(off=True), provider="deepseek")
    assert "reasoning_off" in raised.value.problem.hint


def test_a_probe_gives_up_streams_that_lack_the_counts():
    async def action(client):
        await client.probe(off=True)
        return await client.chat(HELLO)

    def script(request):
        return Events([delta("stop", content="ready"), DONE]) if request.body.get("stream") else "ready"

    assert talk(script, action, provider="vllm")[0].output_tokens == 5
