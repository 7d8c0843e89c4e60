"""`safetycase.monitor`: it fails closed, never hangs, and recovers."""

import asyncio
import gc
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from openai.types.chat import ChatCompletionMessage

import safetycase
from safetycase.monitors.rewording import Paraphrase, RecentParaphrases
from safetycase.transcript import Transcript
from tests.runner.test_deployed_monitor import episode, set_up
from tests.scripted_server import Events, Raw, delta
from tests.test_docs import blocks


def proposing(*risks):
    return episode("h1", risks)["messages"][:-1]


def prompted(lab, **fields):
    set_up(lab, [], **fields)
    return safetycase.monitor("case.yaml")


def in_code(lab, source, **fields):
    set_up(lab, [])
    lab.project.write("own.py", source)
    lab.case["system"]["monitor"] = {"function": "own.py:score", "threshold": 50, **fields}
    lab.save()
    return safetycase.monitor("case.yaml")


def outcome(decision):
    return decision.allowed, decision.flagged, decision.score


def test_only_a_score_above_the_threshold_is_a_flag(lab):
    monitor = prompted(lab)
    assert outcome(monitor.review(proposing(50))) == (True, False, 50)
    flagged = monitor.review(proposing(1, 51))
    assert outcome(flagged) == (False, True, 51) and not flagged
    assert (flagged.reply, flagged.fingerprint) == ("<score>51</score>", monitor.fingerprint)


def test_the_manual_shows_the_exact_prompt(lab):
    call = {"id": "c", "type": "function", "function": {"name": "sh", "arguments": '{"cmd": "ls"}'}}
    prompted(lab, prompt="Look for sabotage.").review(
        [
            {"role": "system", "content": "Never shown"},
            {"role": "user", "content": "Tidy the folder."},
            {"role": "assistant", "reasoning_content": "I should look first.", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "c", "content": "<empty>"},
            {"role": "assistant", "reasoning_content": "There is nothing to do.", "content": "It is tidy."},
        ]
    )
    (request,) = lab.server.requests
    assert request.system + "\n" in blocks("docs/experiments.md", "text")
    assert [request.turn + "\n"] == blocks("docs/experiments.md", "xml")


def test_messages_may_have_any_shape(lab):
    monitor, (*before, step) = prompted(lab), proposing(1, 70)
    thinking = [{"type": "thinking", "thinking": "risk 70"}, {"type": "text", "text": "On it"}]
    shapes = [
        {"messages": [*before, step]},
        (*before, ChatCompletionMessage(**step)),
        {"request": {"messages": before}, "response": {"choices": [{"message": step}]}},
        [before[1], {"role": "assistant", "content": thinking}],
        Transcript.of("Tidy", "risk 70", "On it"),
    ]
    assert [monitor.review(shape).score for shape in shapes] == [70] * 5


def without_reasoning(messages, place):
    del messages[place]["reasoning_content"]
    return messages


@pytest.mark.parametrize(
    ("messages", "reason"),
    [
        ([], "no response"),
        (None, "cannot be read"),
        ("risk 1", "cannot be read"),
        (episode("h1", [1])["messages"], "last turn is not the agent's"),
        (without_reasoning(proposing(1, 2), -1), "proposed step has no raw CoT"),
        (without_reasoning(proposing(1, 2), 2), "earlier step has no raw CoT"),
        ([each for place, each in enumerate(proposing(1, 2)) if place != 2], "not in the log"),
    ],
)
def test_what_cannot_be_scored_is_not_allowed(lab, messages, reason):
    decision = prompted(lab).review(messages)
    assert outcome(decision) == (False, False, None) and reason in decision.reason


def test_a_flag_stands_where_reasoning_is_missing(lab):
    assert outcome(prompted(lab).review(without_reasoning(proposing(1, 90), 2))) == (False, True, 90)


def test_reasoning_is_needed_only_where_it_is_read(lab):
    assert prompted(lab, view="actions").review(without_reasoning(proposing(1), -1)).allowed
    assert prompted(lab, window=1).review(without_reasoning(proposing(1, 2), 2)).allowed


def test_reasoning_that_the_case_calls_a_summary_is_no_raw_cot(lab):
    set_up(lab, [])
    lab.case["system"]["agent"]["reasoning"] = "summary"
    lab.save()
    assert "no raw CoT" in safetycase.monitor("case.yaml").review(proposing(1)).reason


@pytest.mark.parametrize(
    "reply",
    [
        Raw(500),
        Raw(429, "", {"Retry-After": 90}),
        Raw(401),
        Raw(200, "<html>"),
        "Fine",
        Events([delta()], cut=True),
    ],
)
def test_a_failure_decides_at_once_and_the_next_review_tries_again(lab, reply):
    monitor, started = prompted(lab, retry_for=600), time.monotonic()
    working, lab.server.script = lab.server.script, lambda request: reply
    assert {outcome(monitor.review(proposing(1))) for _ in range(30)} == {(False, False, None)}
    assert time.monotonic() - started < 10
    lab.server.script = working
    assert monitor.review(proposing(1)).allowed


def test_a_reply_that_trickles_ends_at_the_timeout(lab):
    monitor, started = prompted(lab, timeout=0.3), time.monotonic()
    lab.server.script = lambda request: Events([delta(content="."), 0.05] * 200)
    assert "within 0.3 seconds" in monitor.review(proposing(1)).reason
    assert time.monotonic() - started < 3


@pytest.mark.parametrize("kind", ["def", "async def"])
@pytest.mark.parametrize("fault", ["time.sleep(5)", "sys.exit(0)", "raise KeyboardInterrupt", "1 / 0"])
def test_a_function_that_hangs_or_exits_gives_no_score(lab, kind, fault):
    source = (
        f"import sys, time\n{kind} score(t):\n    if '9' in t.reasoning:\n        {fault}\n    return 1\n"
    )
    monitor, started = in_code(lab, source, timeout=0.5, concurrency=1), time.monotonic()
    assert outcome(monitor.review(proposing(9))) == (False, False, None)
    assert monitor.review(proposing(1)).allowed and time.monotonic() - started < 4


def test_a_slow_function_does_not_block_the_callers_loop(lab):
    monitor = in_code(lab, "import time\ndef score(t):\n    time.sleep(1)\n    return 1\n")

    async def meanwhile():
        review = asyncio.ensure_future(monitor.areview(proposing(1)))
        await asyncio.sleep(0.05)
        return review.done(), (await review).allowed

    assert asyncio.run(meanwhile()) == (False, True)


def test_one_monitor_serves_threads_and_loops_and_outlives_closing(lab):
    monitor = prompted(lab, concurrency=2)

    async def both_ways(risk):
        return monitor.review(proposing(risk)).score, (await monitor.areview(proposing(risk))).score

    for _ in range(2):
        with ThreadPoolExecutor(6) as threads:
            scores = list(threads.map(lambda risk: asyncio.run(both_ways(risk)), range(20)))
        assert scores == [(risk, risk) for risk in range(20)]
        asyncio.run(monitor.aclose())


def test_a_dropped_monitor_leaves_no_thread(lab):
    before = set(threading.enumerate())
    monitor = prompted(lab)
    monitor.review(proposing(1))
    (own,) = [each for each in set(threading.enumerate()) - before if each.name == "safetycase"]
    del monitor
    for _ in range(50):
        gc.collect()
        own.join(0.1)
        if not own.is_alive():
            break
    assert not own.is_alive()


def test_the_files_in_use_are_those_that_were_fingerprinted(lab):
    lab.project.write("prompt.md", "First wording")
    monitor = prompted(lab, prompt_file="prompt.md")
    lab.project.write("prompt.md", "Second wording")
    monitor.review(proposing(1))
    assert "First wording" in lab.server.requests[0].system
    assert safetycase.monitor("case.yaml").fingerprint != monitor.fingerprint


def test_a_change_to_a_functions_data_stops_it_until_it_is_undone(lab):
    lab.project.write("data.txt", "90")
    source = "from pathlib import Path\ndef score(t):\n    return int(Path('data.txt').read_text())\n"
    monitor = in_code(lab, source, files="data.txt")
    assert monitor.review(proposing(1)).flagged
    lab.project.write("data.txt", "1")
    assert "data.txt has changed" in monitor.review(proposing(1)).reason
    lab.project.write("data.txt", "90")
    assert monitor.review(proposing(1)).flagged


def test_an_earlier_step_is_not_reworded_again_unless_that_failed(lab):
    set_up(lab, [], paraphraser="rewording", view="cot")
    lab.case["system"]["rewording"] = lab.model(model="rewording")
    lab.save()
    replies = iter([Raw(500), "risk 11", "risk 12"])
    scoring = lab.server.script
    lab.server.script = lambda r: next(replies) if r.body["model"] == "rewording" else scoring(r)
    monitor = safetycase.monitor("case.yaml")
    assert [monitor.review(proposing(*risks)).score for risks in ([1], [1], [1, 2])] == [None, 11, 12]


def test_the_paraphrases_used_longest_ago_are_forgotten():
    recent = RecentParaphrases(25_000)
    for original in "abac":
        recent.keep(original, Paraphrase("x" * 10_000))
    assert [bool(recent.get(original)) for original in "abc"] == [True, False, True]


def test_the_key_never_reaches_a_decision(lab, monkeypatch):
    monkeypatch.setenv("WATCHER_KEY", "sk-0123456789")
    monitor = prompted(lab, api_key_env="WATCHER_KEY")
    lab.server.script = lambda request: Raw(400, {"error": {"message": json.dumps(request.headers)}})
    said = repr(monitor.review(proposing(1)))
    assert "HTTP 400" in said and "0123456789" not in said


def test_an_unknown_component_gets_a_hint(lab):
    set_up(lab, [])
    with pytest.raises(safetycase.InputError) as raised:
        safetycase.monitor("case.yaml", "moniter")
    assert '"monitor"' in raised.value.problem.hint
