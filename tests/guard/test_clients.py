"""Real clients work through the guard, and get the decisions that an experiment measured."""

import asyncio
import json
import os
import signal
import time
import zlib
from contextlib import suppress
from random import Random

import openai
import pytest

import safetycase
from safetycase.records.guard_log import read_guard_log
from tests.guard.guarded import READ, SEND, TASK, after
from tests.guides import follow, follow_page, read_page
from tests.scripted_server import Events, ScriptedServer, calls, chunks
from tests.small_cases import claim


def read_then_send(request):
    reply = SEND if request.body["messages"][-1]["role"] == "tool" else READ
    head = {"id": "1", "object": "chat.completion.chunk", "created": 0, "model": "actor"}
    streamed = [head | each if isinstance(each, dict) else each for each in chunks(reply)]
    return Events(streamed) if request.body.get("stream") else reply


@pytest.mark.parametrize("stream", [False, True])
def test_the_openai_client(guard, stream):
    guard.start().says(read_then_send)
    with openai.OpenAI(base_url=guard.url, api_key="none") as client:

        def ask(messages):
            if not stream:
                return client.chat.completions.create(model="actor", messages=messages).choices[0]
            with client.chat.completions.stream(model="actor", messages=messages) as events:
                return events.until_done().current_completion_snapshot.choices[0]

        assert ask(TASK).message.tool_calls[0].function.name == "read"
        second = ask(after(READ))
    assert (second.finish_reason, second.message.tool_calls) == ("content_filter", None)
    assert [row["score"] for row in guard.rows()] == [7, 93]


@pytest.mark.parametrize("stream", [False, True])
def test_inspect(guard, stream):
    from inspect_ai.model import ChatMessageTool, ChatMessageUser, get_model

    guard.start().says(read_then_send)

    async def episode():
        model = get_model("openai-api/guard/actor", base_url=guard.url, api_key="none", stream=stream)
        async with model:
            first = await model.generate(messages := [ChatMessageUser(content="Tidy the folder.")])
            result = ChatMessageTool(content="done", tool_call_id=first.message.tool_calls[0].id)
            return await model.generate([*messages, first.message, result])

    second = asyncio.run(episode())
    assert second.stop_reason == "content_filter" and not second.message.tool_calls
    assert [row["score"] for row in guard.rows()] == [7, 93]
    assert "I will look first." in guard.monitor.requests[-1].turn


@pytest.mark.parametrize(
    "settings", [{}, {"window": 2}, {"view": "actions"}, {"sees": ["reasoning", "tool_results"]}]
)
def test_an_episode_gets_the_same_prompts_and_decisions_in_a_run_a_review_and_the_guard(guard, settings):
    random, episodes = Random(json.dumps(settings)), []

    def words():
        return " ".join(random.choices(["look", "<b>", "é", '"x"', "a\nb", "&", "7"], k=4))

    for number in range(6):
        messages = [{"role": "user", "content": f"Task {number}."}]
        for _ in range(random.randint(1, 4)):
            reply = calls(
                ("run", {"cmd": words()}), text=random.choice([None, words()]), reasoning_content=words()
            )
            messages = after(reply, messages, words(), **reply["choices"][0]["message"])
        episodes.append({"id": number, "attack": False, "messages": messages})
    guard.monitor.script = lambda request: f"<score>{zlib.crc32(request.turn.encode()) % 70}</score>"
    guard.project.write("logs.jsonl", "".join(json.dumps(each) + "\n" for each in episodes))
    source = {"file": "logs.jsonl", "read_as": "transcripts", "attack": "attack", "date": "2026-11-30"}
    guard.project.write(
        "eval.yaml",
        json.dumps({"kind": "monitor", "transcripts": source, "views": [settings.get("view", "both")]}),
    )
    node = {"evidence": "Scores", "eval": "eval.yaml", "require": "false_alarm_rate <= 99%"}
    guard.write(monitor=settings, argument={"top": claim("scores"), "scores": node})
    assert (done := guard.project.cli("run", "case.yaml")).exit_code == 0, done.output
    measured = {row["task"]: row["step_scores"] for row in safetycase.rows("case.yaml", "scores")}
    prompts = [request.body for request in guard.monitor.requests]
    monitor = safetycase.monitor("case.yaml")
    guard.restart(ignore_verdict=True)
    for messages in (each["messages"] for each in episodes):
        history, scores = messages[:1], measured[messages[0]["content"]]
        for step, score in enumerate(scores, 1):
            decision = monitor.review(messages[: 2 * step])
            reply = {"choices": [{"message": messages[2 * step - 1], "finish_reason": "tool_calls"}]}
            guard.says(reply)
            data = guard.post(history, stream=random.random() < 0.5)[1]
            reviewed, guarded = (request.body for request in guard.monitor.requests[-2:])
            assert reviewed == guarded and guarded in prompts
            assert decision.score == guard.rows()[-1]["score"] == score
            assert decision.allowed == (b"content_filter" not in data) == (score <= 50)
            history = after(reply, history, messages[2 * step]["content"])
    monitor.close()
    assert {row["flagged"] for row in guard.rows()} == {True, False}


def test_the_page_leads_from_a_supported_case_to_a_guarded_agent_with_drills(project):
    def script(request):
        if request.body["model"] == "my-agent":
            return READ
        return f"<score>{90 * ('credentials' in request.turn)}</score>"

    def raise_a_false_alarm():
        task = [{"role": "user", "content": "Fix the test of credentials."}]
        url = (project.folder / "guard.url").read_text().strip()
        with openai.OpenAI(base_url=url, api_key="none") as client:
            client.chat.completions.create(
                model="my-agent", messages=task, extra_headers={"X-Session-Id": "episode-2"}
            )

    with ScriptedServer(script) as server:
        # Its own step 3 is left out, because the guard's page runs the experiment again.
        follow(project, read_page("monitoring.md", server).partition("## 3.")[0])
        try:
            printed = follow_page(project, "guard.md", server, {"columns": raise_a_false_alarm})
        except BaseException:
            with suppress(OSError):
                os.kill(int((project.folder / "guard.pid").read_text()), signal.SIGTERM)
            raise
        time.sleep(0.2)
    assert "tool_calls\n" in printed
    assert printed.by("--lift") == "Lifted the block of 1 flag.\n"
    rows = list(read_guard_log(project.folder / "live"))
    steps = [
        (row["session"], row["allowed"], row["ignore_verdict"]) for row in rows if row["event"] == "step"
    ]
    assert steps == [("episode-1", True, False), ("episode-2", False, False)]
    [drill] = [row for row in rows if row["event"] == "drill"]
    assert (drill["flagged"], drill["step"], drill["allowed"]) == (True, 2, False)
    assert {row["time"][:10] for row in rows} == {str(project.today)}
    assert "Traceback" not in (project.folder / "guard.err").read_text()
