"""The way from a case that waits for its own guard's log to a guard that serves a cleared case."""

import json
import re
import shlex
import time
import urllib.request

from safetycase import assess
from safetycase.base.fields import parse_seconds
from safetycase.records.guard_log import read_guard_log
from tests import test_case_templates as templates
from tests.guard.guarded import READ, TASK, running
from tests.scripted_server import ScriptedServer
from tests.small_cases import claim, counts

ONLY = "Only the guard's own log keeps the case from being cleared"


def refusal(project):
    result = project.cli("guard", "case.yaml", "--log", "guard-log")
    assert result.exit_code == 1, result.output
    return " ".join(result.stderr.split())


def ask(url):
    body = json.dumps({"model": "agent", "messages": TASK}).encode()
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
        f"{url}/chat/completions", body
    ) as reply:
        return json.load(reply)["choices"][0]["finish_reason"]


def cast(request):
    """The templates' cast, with an agent that reasons about the guarded task."""
    guarded = request.body["model"] == "agent" and request.body["messages"] == TASK
    return READ if guarded else templates.Cast()(request)


def follow_the_refusal(project):
    said = refusal(project)
    assert ONLY in said, said
    words = shlex.split(re.search(r"`(safetycase guard .*?)`", said)[1])
    assert words[2:] == ["case.yaml", "--log", "guard-log", "--drills", "1min", "--ignore-verdict"]
    assert parse_seconds(words[6]) == 60
    log = project.folder / words[4]
    earlier = {row["id"] for row in read_guard_log(log)} if any(log.glob("*.jsonl")) else set()
    with running("case.yaml", log=log, ignore_verdict=True, drills=0.001) as url:
        assert ask(url) == "tool_calls"
        deadline = time.monotonic() + 60
        while len(list(read_guard_log(log))) < len(earlier) + 50 and time.monotonic() < deadline:
            time.sleep(0.1)
    checked = project.cli("check", "case.yaml")
    assert checked.exit_code == 0, checked.output
    with running("case.yaml", log=log, drills=3600) as url:
        assert ask(url) == "tool_calls"
    new = [row for row in read_guard_log(log) if row["id"] not in earlier]
    assert sum(row["event"] == "step" and not row["ignore_verdict"] for row in new) == 1


def test_the_refusal_leads_to_a_cleared_guard_also_after_a_monitor_change(project, monkeypatch):
    monkeypatch.setattr(templates, "write_guard_log", lambda project: None)
    with ScriptedServer(cast, keep=False) as server:
        templates.start(project, "control", server.url)
        case = project.folder / "case.yaml"
        text = case.read_text().replace("missed <= 15%", "missed <= 99%").replace(">= 90%", ">= 60%")
        case.write_text(re.sub(r" <= (5|10)%", " <= 40%", text))
        assert ONLY not in refusal(project)
        project.cli("run", "case.yaml", "--samples", 30)
        templates.answer(project)
        follow_the_refusal(project)

        templates.change_case(project, lambda case: case["system"]["monitor"].update(threshold=60))
        assert ONLY not in refusal(project)
        project.cli("run", "case.yaml", "--samples", 30)
        templates.answer(project)
        decided = {step.node for step in assess("case.yaml").steps} - {"guard-log"}
        pinned = project.cli("pin", "case.yaml", *decided, "--reason", "These cover both thresholds")
        assert pinned.exit_code == 0, pinned.output
        follow_the_refusal(project)


def test_a_log_that_shows_a_fault_is_not_waved_through(guard):
    log = {"evidence": "The log", "results": "log", "require": "monitored_share >= 99%"}
    guard.monitor.script = lambda request: "No score here."
    assert guard.start().finish() == "content_filter"
    guard.write(argument={"top": claim("log"), "log": log})
    said = refusal(guard.project)
    assert f"{ONLY}, but it shows a fault" in said and "To go on" not in said
    guard.write(
        argument={
            "top": {"claim": "Safe", "supported_by": ["log", "seen"]},
            "log": log,
            "seen": counts("4/100"),
        }
    )
    assert ONLY not in refusal(guard.project)
