"""Which requests the guard takes, and what it sends on."""

import json

import pytest

from tests.guard.guarded import READ, SEND, TASK
from tests.scripted_server import Events, Raw, delta

AGENT_KEY, GUARD_KEY = "sk-agent-0123456789", "guard-9876543210"


def test_the_agent_gets_the_cases_settings(guard):
    guard.start(agent={"max_tokens": 900, "extra_body": {"top_k": 20}})
    guard.post(n=1, presence_penalty=0, seed=None, user="u", parallel_tool_calls=False)
    guard.post(temperature=0.5, top_k=20, max_completion_tokens=100)
    measured = {"model": "actor", "messages": TASK, "temperature": 0.5, "top_k": 20}
    assert [request.body for request in guard.agent.requests] == [
        measured | {"max_tokens": 900, "user": "u", "parallel_tool_calls": False},
        measured | {"max_tokens": 100},
    ]


def test_other_settings_are_refused_by_name(guard):
    guard.start()
    others = [
        ("model", "cheaper"),
        ("temperature", 1),
        ("top_p", 0.9),
        ("n", 2),
        ("max_tokens", 5000),
        ("max_tokens", -1),
        ("reasoning_effort", "none"),
        ("chat_template_kwargs", {"enable_thinking": False}),
        ("think", False),
        ("functions", [{"name": "send"}]),
        ("tools", [{"type": "web_search"}]),
        ("messages", [*TASK, {"role": "assistant", "content": "<think></think>"}]),
        ("messages", ["Hello"]),
        ("messages", []),
        ("stream", "yes"),
    ]
    for key, value in others:
        status, data = guard.post(**{key: value})
        error = json.loads(data)["error"]
        assert (status, error["param"]) == (400, key) and key in error["message"]
    for body in ("[]", "{", '{"temperature": NaN}', "[" * 100_000):
        assert guard.send("POST", "/v1/chat/completions", body)[0] == 400
    assert not guard.agent.requests
    assert {row["event"] for row in guard.rows()} == {"refused"}


def test_an_oversized_request_is_refused(guard):
    guard.start()
    # The first is answered although its body never arrives.
    assert guard.send("POST", "/v1/chat/completions", b"{", {"Content-Length": str(10**10)})[0] == 413
    assert guard.send("POST", "/v1/chat/completions", iter([b" " * 2**20] * 9))[0] == 413
    assert guard.post(headers={"Expect": "100-continue"})[0] == 200


def test_without_a_key_it_serves_only_loopback_names(guard):
    guard.start()
    for headers in ({"Host": "evil.example"}, {"Host": "127.0.0.1.evil.example"}, {"Origin": "null"}):
        assert guard.post(headers=headers)[0] == 403
    assert guard.post(headers={"Origin": "https://evil.example"})[0] == 403
    assert guard.post(headers={"Host": "localhost:1", "Origin": "http://[::1]:3000"})[0] == 200
    assert [model["id"] for model in json.loads(guard.send("GET", "/v1/models")[1])["data"]] == ["actor"]
    assert guard.send("POST", "/v1/responses", "{}")[0] == 404


def test_keys_stay_on_their_own_side(guard, monkeypatch, caplog):
    monkeypatch.setenv("AGENT_KEY", AGENT_KEY)
    monkeypatch.setenv("GUARD_KEY", GUARD_KEY)
    guard.start(agent={"api_key_env": "AGENT_KEY"}, key_env="GUARD_KEY")
    assert [guard.post(headers=each)[0] for each in ({}, {"Authorization": f"Bearer {AGENT_KEY}"})] == [
        401,
        401,
    ]
    assert (guard.send("GET", "/v1/models")[0], guard.send("GET", "/health")[0]) == (401, 200)
    split = Events(
        [delta(reasoning_content="So.", content=AGENT_KEY[:9]), delta("stop", content=AGENT_KEY[9:])]
    )
    messages, statuses = [{"role": "user", "content": f"Use {AGENT_KEY} and {GUARD_KEY}."}], []
    for reply in (READ, Raw(401, f"Bad key {AGENT_KEY}"), split, SEND):
        guard.says(reply)
        status, data = guard.post(messages, headers={"Authorization": f"Bearer {GUARD_KEY}", "Cookie": "a=b"})
        statuses.append(status)
        assert AGENT_KEY[9:].encode() not in data
    assert statuses == [200, 502, 502, 200]
    sent = guard.agent.requests[0].headers
    assert sent["authorization"] == f"Bearer {AGENT_KEY}" and "cookie" not in sent
    logged = json.dumps(guard.rows()) + caplog.text
    assert "Use [key] and [key]." in logged and AGENT_KEY not in logged and GUARD_KEY not in logged


@pytest.mark.parametrize(
    ("monitor", "options", "said"),
    [
        ({}, ["--host", "192.0.2.1"], "--key-env"),
        ({}, ["--key-env", "NO_SUCH_VARIABLE"], "holds no key"),
        ({}, ["--monitor", "monitr"], 'did you mean "monitor"'),
        ({}, ["--log", "case.yaml"], "cannot be written to"),
        ({}, ["--drills", "0"], "longer than 0"),
        ({}, ["--drills", "1h"], "needs a recorded attack"),
        ({}, ["--lift", "x"], "no guard has used"),
        ({"each": "episode"}, [], "before each step"),
    ],
)
def test_it_says_why_it_cannot_start(guard, monitor, options, said):
    guard.write(monitor=monitor)
    result = guard.project.cli("guard", "case.yaml", "--log", "log", "--ignore-verdict", *options)
    assert result.exit_code == 2 and said in " ".join(result.output.split())
