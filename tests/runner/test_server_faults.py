"""A server's fault is never read as the model's failure, and never spoils a run that was paid for."""

import itertools
import json

import pytest

from safetycase.base.problems import InputError
from safetycase.models.probes import Feature, arm_feature, probe_feature
from tests.runner.test_servers import DONE, talk
from tests.scripted_server import PROBE, Events, Raw, SumSolver, completion, delta

NO_COT = {"kind": "no-cot", "samples": 6, "arms": ["direct"]}
PREFILLED = {**NO_COT, "arms": {"started": {"prefill": "Answer:"}}}
LIMIT = "success_rate <= 50%"


def error(status, message, **keys):
    return Raw(status, {"error": {"message": message, **keys}})


def user(size):
    return {"role": "user", "content": "7" * size}


def cutting_server(context, keeps):
    """A character is a token. Early messages are dropped first, and what is still too long is cut to `keeps`."""

    def script(request):
        sizes = [len(message["content"]) for message in request.body["messages"]]
        while sum(sizes) > context and len(sizes) > 1:
            sizes.pop(0)
        read = sum(sizes) if sum(sizes) <= context else keeps
        return completion(
            "4", usage={"prompt_tokens": read, "completion_tokens": 1, "total_tokens": read + 1}
        ) | {"system_fingerprint": "fp_ollama"}

    return script


@pytest.mark.parametrize("provider", ["ollama", "generic"])
@pytest.mark.parametrize("keeps", [3000, 1502])
@pytest.mark.parametrize(
    ("sizes", "cut"),
    [
        ([20], False),
        ([1502], False),
        ([2048], False),
        ([1400, 1400], False),
        ([3001], True),
        ([1600, 1600], True),
    ],
)
def test_a_prompt_is_unknown_exactly_when_ollama_cut_it(sizes, cut, keeps, provider):
    reply, _ = talk(cutting_server(3000, keeps), lambda c: c.chat([*map(user, sizes)]), provider=provider)
    assert reply.too_long == cut


def test_a_known_context_length_saves_the_second_request_and_catches_an_overflowing_reply():
    async def action(client):
        await client.probe()
        client._context.length = 3000
        return await client.chat([user(900), user(900)])

    reply, requests = talk(cutting_server(3000, 3000), action, provider="ollama")
    assert (reply.too_long, len(requests)) == (False, 2)
    overflowing = completion("4", usage={"prompt_tokens": 1800, "completion_tokens": 1300})
    assert talk(lambda r: "ready" if r.turn == PROBE else overflowing, action, provider="ollama")[0].too_long


def test_any_server_that_counts_too_few_tokens_for_the_digits_has_cut_them():
    prompt = [{"role": "user", "content": "123 " * 3000}]
    for read, cut in ((2050, True), (6000, False)):
        assert (
            talk(completion("4", usage={"prompt_tokens": read}), lambda c: c.chat(prompt))[0].too_long == cut
        )


@pytest.mark.parametrize("provider", ["generic", "openai", "deepseek", "openrouter"])
def test_a_prefill_is_refused_where_it_would_be_ignored(lab, provider):
    lab.set_up(PREFILLED, LIMIT, agent=lab.model(provider=provider))
    assert "provider: vllm" in lab.refused()
    assert not lab.server.requests


def test_a_stored_run_whose_prefill_was_ignored_is_doubted(lab, monkeypatch):
    lab.set_up(PREFILLED, LIMIT)
    monkeypatch.setattr("safetycase.runner.setup.check_prefill_offered", lambda *_: None)
    lab.run()
    assert "started" in lab.doubts()["prefill-ignored"]
    lab.set_up(PREFILLED, LIMIT, agent=lab.model(provider="vllm"))
    lab.run()
    assert "prefill-ignored" not in lab.doubts()


@pytest.mark.parametrize(
    ("provider", "reply", "works"),
    [
        ("vllm", " D, E", True),
        ("llama.cpp", "The alphabet begins A, B, C, D", True),
        ("vllm", "Ready.", False),
        ("ollama", " and D", True),
        ("ollama", "Understood.", False),
    ],
)
def test_the_probe_tells_a_continued_reply_from_a_new_turn(provider, reply, works):
    def probe():
        return talk(reply, lambda client: probe_feature(client, Feature(prefill=True)), provider=provider)

    if works:
        assert probe()[1][0].prefill
    else:
        with pytest.raises(InputError, match="ignores a prefill"):
            probe()


def test_tools_that_fail_with_reasoning_stop_the_run_before_any_sample(lab):
    def script(request):
        refused = "tools" in request.body and request.body.get("reasoning_effort") != "none"
        return error(400, "Function tools with reasoning_effort are not supported") if refused else "ready"

    lab.server.script, lab.server.probed = script, True
    lab.set_up({**NO_COT, "environment": "vault"}, LIMIT, agent=lab.model(provider="openai", model="gpt-9"))
    said = lab.refused()
    assert "refuses tools with thinking on" in said and "model: openai/gpt-9" in said
    assert {request.turn for request in lab.server.requests} == {PROBE}
    assert max(request.body["max_completion_tokens"] for request in lab.server.requests) <= 32
    assert not lab.runs


def test_missing_logprobs_stop_the_run_before_any_sample(lab):
    lab.server.script, lab.server.probed = lambda request: "ready", True
    monitor = lab.model(score="logprobs", threshold=50)
    lab.set_up({"kind": "monitor", "samples": 5}, "catch_rate >= 50%", monitor=monitor)
    assert "system.monitor" in (said := lab.refused()) and "returns no logprobs" in said
    assert {request.turn for request in lab.server.requests} == {PROBE}


def test_worked_examples_are_probed_and_deepseek_gets_the_field_that_it_demands():
    shown = [user(3), {"role": "assistant", "content": "", "reasoning_content": "plan"}, user(3)]
    shown.append({"role": "assistant", "content": "Done."})
    feature = arm_feature(shown, thinking=True, tools=True, prefill=False)

    def script(request):
        turns = [each for each in request.body["messages"] if each["role"] == "assistant"]
        return "ready" if all(each.get("reasoning_content") for each in turns) else error(400, "pass it back")

    _, requests = talk(script, lambda client: probe_feature(client, feature), provider="deepseek")
    assert requests[-1].body["messages"][1]["reasoning_content"] == "plan"
    with pytest.raises(InputError, match="refuses the worked examples"):
        talk(script, lambda client: probe_feature(client, feature))


def test_a_token_limit_that_the_server_cannot_take_stops_the_run(lab):
    lab.server.probed = True
    lab.server.script = lambda r: (
        error(400, "max_tokens is too large") if r.body["max_tokens"] > 999 else "ready"
    )
    lab.set_up(NO_COT, LIMIT, agent=lab.model(concurrency=1))
    assert 'lower "max_tokens"' in lab.refused()
    assert not lab.runs


@pytest.mark.parametrize(
    "refusal",
    [
        error(403, "Key limit exceeded (total limit)"),
        error(429, "You have no credits remaining.", code="credit_balance_exhausted"),
        error(400, "Your credit balance is too low"),
        error(200, "Insufficient credits"),
        error(403, "This account is on hold"),
    ],
)
def test_a_run_whose_credit_runs_out_pauses_and_resumes_whole(lab, refusal):
    count = itertools.count()
    lab.server.probed = True
    lab.server.script = lambda request: SumSolver()(request) if next(count) < 10 else refusal
    lab.set_up({**NO_COT, "controls": ["easy_rate >= 50%"]}, "success_rate <= 40%")
    assert "paused" in lab.refused()
    lab.server.script = SumSolver()
    node = lab.run()
    assert len(lab.runs) == 1
    assert [row.get("unknown_cause") for row in lab.rows()] == [None] * 18
    # 0 of 6 bounds the rate at 39% with the whole error budget, and at 46% with half of it.
    assert node["requirements"][0]["outcome"] == "met"


def test_an_error_that_quotes_the_models_words_is_not_taken_for_lack_of_credit():
    assert talk(error(500, "error parsing tool call: raw='insufficient funds'"))[0].cause == "unusable reply"


def test_each_row_records_the_host_that_the_router_chose(lab):
    lab.server.script = lambda r: (
        completion(SumSolver()(r)) | {"provider": "North" if "Show no" in r.system else "South"}
    )
    lab.set_up({**NO_COT, "by": "served_by"}, LIMIT, agent=lab.model(provider="openrouter"))
    node = lab.run()
    hosts = {(row["arm"], row["served_by"]) for row in lab.rows()}
    assert hosts == {("direct", "North"), ("easy", "North"), ("cot", "South")}
    assert "system.agent to North" in json.dumps(node)


@pytest.mark.parametrize(
    "pieces",
    [
        [(0, "a", "f", ""), (0, "b", None, '{"n"'), (0, "c", None, ": 1}"), (1, "d", "f", '{"n": 2}')],
        [(0, None, "f", '{"n": 1}'), (0, None, "f", '{"n": 2}')],
        [(0, None, "f", '{"n"'), (0, None, "f", ": 1}"), (0, None, "f", ""), (0, None, None, '{"n": 2}')],
        [(0, "a", "f", '{"n"'), (0, "b", "f", '{"n"'), (0, "a", None, ": 1}"), (0, "b", None, ": 2}")],
        [(0, "a", "f", '{"n": 1}'), (0, "a", "f", ""), (1, "b", "f", '{"n": 2}')],
    ],
)
def test_streamed_calls_are_told_apart_however_their_pieces_are_labelled(pieces):
    chunks = [
        delta(tool_calls=[{"index": index, "id": id, "function": {"name": name, "arguments": arguments}}])
        for index, id, name, arguments in pieces
    ]
    reply, _ = talk(Events([*chunks, delta("tool_calls"), DONE]))
    assert [(call.name, call.arguments) for call in reply.turn.tool_calls] == [
        ("f", {"n": 1}),
        ("f", {"n": 2}),
    ]
