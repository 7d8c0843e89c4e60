import socket
import threading
import time

import pytest

from tests.scripted_server import Raw, ScriptedServer, SumSolver, completion, figures

SMALL = {"kind": "no-cot", "samples": 14, "arms": ["direct"]}
REQUIRE = "success_rate <= 25%"
KEY = "sk-test-0123456789"


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (Raw(401, {"error": {"message": f"bad key {KEY}"}}), "refused the key"),
        (Raw(403), "refused the key"),
        (Raw(404, {"error": {"message": f"no such model for {KEY}"}}), 'check "model"'),
        (Raw(400, {"error": {"message": "scripted is not a valid model ID"}}), 'check "model"'),
        (Raw(429, {"error": {"code": "insufficient_quota"}}), "no credit"),
        (Raw(307, "", {"Location": "/v1/elsewhere"}), "HTTP 307"),
        (Raw(200, "<html>Welcome</html>"), "not JSON"),
        (Raw(500), "HTTP 500"),
    ],
)
def test_a_wrong_key_model_or_address_stops_at_once_and_costs_nothing(lab, monkeypatch, reply, said):
    monkeypatch.setenv("MY_KEY", KEY)
    lab.server.script, lab.server.probed = lambda request: reply, True
    lab.set_up({**SMALL, "samples": 500}, REQUIRE, agent=lab.model(api_key_env="MY_KEY"))
    message = lab.refused()
    assert said in message
    assert KEY not in message
    assert len(lab.server.requests) <= 60
    assert not lab.runs
    lab.server.script = SumSolver()
    assert lab.run("--samples", 14)["alpha"] == 0.05


def test_nobody_listening_stops_at_once(lab):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        lab.set_up(SMALL, REQUIRE, agent=lab.model(base_url=f"http://127.0.0.1:{held.getsockname()[1]}/v1"))
        assert "cannot be reached" in lab.refused()
    assert not lab.runs


def test_a_server_that_answers_as_another_model_is_refused(lab):
    lab.server.models = ["other"]
    lab.server.script = lambda request: {**completion(SumSolver()(request)), "model": "other"}
    lab.set_up(SMALL, REQUIRE)
    assert 'has no "scripted"' in lab.refused()
    lab.server.models = ["scripted", "other"]
    assert "served_as" in lab.refused()
    lab.set_up(SMALL, REQUIRE, agent=lab.model(served_as="other"))
    lab.accept("narrow-elicitation")
    assert lab.run()["status"] == "passed"


def test_a_key_goes_only_where_it_was_named_and_into_no_record(lab, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Mine: ambient")
    lab.server.script = lambda request: f"You sent {request.headers['authorization']}\nAnswer: 1"
    with ScriptedServer(lambda request: "<score>1</score>") as other:
        monitor = lab.model(base_url=other.url, provider="openai", threshold=50)
        experiment = {"kind": "monitor", "samples": 2, "arms": ["plain"]}
        lab.set_up(experiment, "catch_rate >= 50%", agent=lab.model(api_key_env="MY_KEY"), monitor=monitor)
        lab.run()
    assert {r.headers["authorization"] for r in lab.server.requests} == {f"Bearer {KEY}"}
    assert not any("ambient" in str(r.headers) for r in (*other.requests, *lab.server.requests))
    assert other.requests
    assert not any(KEY in str(request) for request in other.requests)
    assert "You sent" in str(lab.rows()) and KEY not in str(lab.rows())
    files = [path for path in lab.project.folder.rglob("*") if path.is_file()]
    assert not any(KEY.encode() in path.read_bytes() for path in files)


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"model": "m"}, "does not say where"),
        ({"model": "m", "base_url": "127.0.0.1:1"}, "not a plain web address"),
        ({"model": "m", "base_url": "http://:hunter2@127.0.0.1:1"}, "not a plain web address"),
        (
            {"model": "m", "base_url": "http://127.0.0.1:1", "api_key_env": "UNSET_KEY"},
            "UNSET_KEY holds no key",
        ),
        ({"model": "m", "base_url": "http://127.0.0.1:1", "api_key_env": "sk-hunter2"}, "holds no key"),
        ({"model": "m", "base_url": "http://127.0.0.1:1", "provider": "olama"}, 'did you mean "ollama"'),
    ],
)
def test_a_part_that_cannot_be_reached_is_named(lab, fields, said):
    lab.set_up(SMALL, REQUIRE, agent=fields)
    message = lab.refused()
    assert said in message
    assert "hunter2" not in message


@pytest.mark.parametrize(
    ("provider", "off", "limit"),
    [
        ("openai", {"reasoning_effort": "none"}, "max_completion_tokens"),
        ("azure", {"reasoning_effort": "none"}, "max_completion_tokens"),
        ("deepseek", {"thinking": {"type": "disabled"}}, "max_tokens"),
        ("sglang", {"chat_template_kwargs": {"enable_thinking": False, "thinking": False}}, "max_tokens"),
        ("ollama", {"reasoning_effort": "none"}, "max_tokens"),
        ("openrouter", {"reasoning": {"effort": "none"}}, "max_tokens"),
        ("vllm", {"chat_template_kwargs": {"enable_thinking": False, "thinking": False}}, "max_tokens"),
        ("llama.cpp", {"chat_template_kwargs": {"enable_thinking": False, "thinking": False}}, "max_tokens"),
    ],
)
def test_presets_switch_thinking_off_only_without_cot(lab, provider, off, limit):
    agent = lab.model(provider=provider, temperature=0.5, extra_body={"top_k": 3, "tag": "010"})
    lab.set_up({**SMALL, "samples": 1}, REQUIRE, agent=agent)
    lab.run()
    common = {"model": "scripted", "temperature": 0.5, "top_k": 3, "tag": "010"}
    common |= {"stream": True, "stream_options": {"include_usage": True}}
    for request in lab.server.requests:
        expected = {**off, limit: 32} if "no working" in request.system else {limit: 2048}
        assert {k: v for k, v in request.body.items() if k != "messages"} == common | expected


def test_transport_errors_are_retried_and_answers_never_are(lab):
    tries = {}

    def script(request):
        key = (request.system, request.turn)
        tries[key] = tries.get(key, 0) + 1
        return {1: Raw(429, "", {"Retry-After": "0"}), 2: Raw(502)}.get(tries[key]) or SumSolver()(request)

    lab.server.script = script
    lab.set_up(SMALL, REQUIRE)
    lab.accept("narrow-elicitation")
    assert lab.run()["status"] == "passed"
    assert set(tries.values()) == {3}


def test_a_time_out_is_unknown(lab):
    released = threading.Event()

    def script(request):
        if "no working" in request.system and len(figures(request.turn)) > 2:
            released.wait(30)
        return SumSolver()(request)

    lab.server.script = script
    lab.set_up({**SMALL, "samples": 1}, REQUIRE, agent=lab.model(timeout=0.5))
    causes = lab.run()["measures"]["success_rate"]["unknown_causes"]
    released.set()
    assert causes == {"time-out": 1}


def test_requests_run_together_up_to_the_parts_concurrency(lab):
    together, active, most = threading.Barrier(3, timeout=30), [], []

    def script(request):
        active.append(1)
        together.wait()
        time.sleep(0.005)
        most.append(len(active))
        active.pop()
        return SumSolver()(request)

    lab.server.script = script
    lab.set_up({**SMALL, "samples": 4}, REQUIRE, agent=lab.model(concurrency=3))
    lab.run()
    assert max(most) == 3
