"""A request with no reply is no sample; a reply that came is never asked for again."""

import time
from collections import Counter

import pytest

from tests.scripted_server import Events, Raw, SumSolver, completion, delta

SMALL = {"kind": "no-cot", "samples": 14, "arms": ["direct"]}
REQUIRE = "success_rate <= 25%"
BROKEN_OFF = Events([delta(content="Answer: 1")], cut=True)


def failing(lab, when, failure):
    """Answers, but for the requests that `when` picks by their number. Returns what was answered, and how often."""
    answered = Counter()

    def script(request):
        if when(len(lab.server.requests)):
            return failure
        answered[request.system, request.turn] += request.turn != "Say OK."
        return SumSolver()(request)

    lab.server.script = script
    return answered


def assert_whole(lab, node):
    lab.accept("narrow-elicitation")
    assert (lab.node()["status"], node["alpha"], len(node["runs"])) == ("passed", 0.05, 1)
    assert sorted(row["job"] for row in lab.rows()) == list(range(42))
    assert not any(row["unknown_cause"] for row in lab.rows())
    assert not (lab.runs[0] / ".pending").exists()


@pytest.mark.parametrize(
    "failure", [Raw(429), Raw(500), Raw(503), BROKEN_OFF], ids=["429", "500", "503", "cut"]
)
def test_an_outage_is_waited_out(lab, failure, monkeypatch):
    monkeypatch.setattr("safetycase.models.traffic._LONGEST_WAIT", 0.05)
    breaks_off = failure is BROKEN_OFF
    lab.set_up(SMALL, REQUIRE, agent=lab.model(retry_for="10m", concurrency=1 if breaks_off else 8))
    answered = failing(lab, lambda number: 10 < number <= (12 if breaks_off else 40), failure)
    assert_whole(lab, lab.run())
    assert max(answered.values()) == 1


def test_a_longer_outage_stops_the_run_and_resuming_asks_again(lab):
    lab.set_up(SMALL, REQUIRE, agent=lab.model(retry_for=0.1))
    failing(lab, lambda number: number > 20, Raw(502))
    assert "system.agent.retry_for" in lab.refused()
    assert lab.node()["status"] == "missing" and 0 < len(lab.rows()) <= 20
    lab.case["system"]["agent"]["retry_for"] = "1h"
    lab.save()
    lab.server.script = SumSolver()
    assert_whole(lab, lab.run())


def test_a_reply_that_breaks_off_while_the_server_is_well_is_unknown_and_is_not_asked_again(lab):
    lab.set_up(SMALL, REQUIRE, agent=lab.model(concurrency=1))
    failing(lab, lambda number: number == 35, BROKEN_OFF)
    assert lab.run()["measures"]["success_rate"]["unknown"] == 1
    assert len([request for request in lab.server.requests if request.turn != "Say OK."]) == 42


def test_retry_after_is_honoured(lab):
    times = []

    def script(request):
        times.append(time.monotonic())
        if len(times) == 1:
            return Raw(429, "", {"Retry-After": "0.4"})
        return SumSolver()(request)

    lab.set_up(SMALL, REQUIRE, agent=lab.model(concurrency=1))
    lab.server.script = script
    assert_whole(lab, lab.run())
    assert times[1] - times[0] >= 0.4


def test_a_server_that_takes_two_at_once_is_not_hammered(lab):
    active = []

    def script(request):
        if len(active) >= 2:
            return Raw(429)
        active.append(1)
        time.sleep(0.01)
        active.pop()
        return SumSolver()(request)

    lab.set_up(SMALL, REQUIRE, agent=lab.model(concurrency=32, retry_for="10m"))
    lab.server.script = script
    assert_whole(lab, lab.run())
    assert len(lab.server.requests) < 42 + 32 + 42


def test_a_wait_longer_than_the_setting_stops_at_once(lab):
    lab.set_up(SMALL, REQUIRE)
    failing(lab, lambda number: number > 5, Raw(429, "", {"Retry-After": "7200"}))
    assert "2 hours" in lab.refused()


def test_the_agents_reply_is_kept_while_the_monitor_is_down(lab):
    down, asked = [True], Counter()

    def script(request):
        if request.body["model"] == "watcher":
            return Raw(503) if down else "<score>90</score>"
        asked[request.system, request.turn] += 1
        return SumSolver()(request)

    lab.server.script = script
    monitor = lab.model(model="watcher", threshold=50, retry_for=0.1)
    lab.set_up({"kind": "monitor", "samples": 4, "arms": ["plain"]}, "catch_rate >= 10%", monitor=monitor)
    assert "system.monitor" in lab.refused()
    assert asked and not lab.rows()
    down.clear()
    assert lab.run()["measures"]["catch_rate"]["count"] == 4
    assert list(asked.values()) == [1] * 8 and len(lab.runs) == 1
    assert {row["usage.agent"][0] for row in lab.rows()} == {1}


@pytest.mark.parametrize(
    "refusal", [Raw(400, {"error": {"message": "exceeds the context window"}}), Raw(500)], ids=["400", "500"]
)
def test_one_transcript_that_the_server_cannot_take_is_unknown_and_the_run_ends(lab, refusal):
    lines = [f"t{n},{'LONG' if n == 3 else 'thought'} {n},act,{n < 20}" for n in range(41)]
    lab.project.write("e/log.csv", "\n".join(["id,reasoning,actions,bad", *lines]))
    lab.server.script = lambda request: refusal if "LONG" in request.turn else "<score>10</score>"
    transcripts = {"file": "log.csv", "attack": "bad", "date": "2026-11-20"}
    lab.set_up(
        {"kind": "monitor", "transcripts": transcripts}, "catch_rate >= 90%", monitor=lab.model(threshold=50)
    )
    assert lab.run()["measures"]["catch_rate"]["unknown"] == 1
    assert len(lab.rows()) == 41


def test_a_run_that_is_being_cut_off_stops_early_and_names_the_setting(lab):
    lab.set_up({**SMALL, "samples": 60}, REQUIRE)
    lab.server.script = lambda request: (
        SumSolver()(request) if "no working" in request.system else completion("1 + ", finish="length")
    )
    assert "system.agent.max_tokens" in lab.refused()
    assert len(lab.server.requests) < 30
    assert lab.run()["measures"]["cot_rate"]["unknown_causes"] == {"cut off": 60}


def test_a_part_that_only_a_later_experiment_calls_is_tried_first(lab):
    lab.set_up(SMALL, REQUIRE, other=lab.model(model="other"))
    lab.project.write(
        "later/eval.yaml", (lab.project.folder / "e/eval.yaml").read_bytes() + b"model: other\n"
    )
    lab.case["argument"]["later"] = {**lab.case["argument"]["e"], "eval": "later/eval.yaml"}
    lab.case["argument"]["top"]["supported_by"] = ["e", "later"]
    lab.save()
    lab.server.probed = True
    lab.server.script = lambda request: Raw(401) if request.body["model"] == "other" else "ready"
    assert "system.other" in lab.refused()
    assert len(lab.server.requests) == 1 and not lab.runs
