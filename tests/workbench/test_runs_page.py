"""Planning, confirming and stopping a run, and asking what a change would take."""

import html
import math
import re
import subprocess
import sys
import threading
import time

import pytest

import safetycase
from safetycase.models.caps import Caps
from safetycase.runner.run import run_each
from tests.workbench.conftest import Client, _Hidden


def text_of(response):
    body = re.sub(r"(?s)<style.*?</style>|<details.*?</details>", "", response.text)
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", body)).split())


@pytest.fixture
def started(monkeypatch):
    """The orders that would have been given to a process."""
    orders = []

    class Recorded:
        running, output = False, ""

        def __init__(self, folder, case, order, progress):
            orders.append(order)
            self.order, self.ending = order, {"how": "stopped", "problem": None}

    monkeypatch.setattr("safetycase.workbench.runs.Job", Recorded)
    return orders


@pytest.fixture
def runner(lab, project):
    lab.set_up({"kind": "monitor", "samples": 40}, "catch_rate >= 90%")
    return Client(project.folder, allow_run=True)


def send(client, page, query=(), **typed):
    data = _Hidden(page.text).values | typed
    return client.send("POST", "/runs/start", {"node": "e", **dict(query)}, data=data)


def test_only_the_plan_that_was_shown_starts(runner, lab, started):
    assert runner.send("POST", "/runs/start", {"node": "e"}, data={"start": "yes"}).status_code == 200
    page = runner.get("/runs/start", node="e")
    assert "Samples 40 in each of 5 groups In all 200 results" in text_of(page)
    page = send(runner, page, samples="180", start="yes")
    assert "Samples 180 in each of 5 groups In all 900 results" in text_of(page)
    lab.experiment["tasks"] = {**lab.experiment["tasks"], "depth": 5}
    lab.save()
    page = send(runner, page, samples="180", start="yes")
    assert "Nothing has started" in text_of(page) and started == []
    send(runner, page, samples="180", start="yes")
    assert [order.samples for order in started] == [180]


def test_a_run_that_is_too_small_needs_a_tick(runner, started):
    page = send(runner, runner.get("/runs/start", node="e"), samples="5")
    needed = math.ceil(math.log(0.05) / math.log(0.9))
    assert f"needs {needed} samples with no failure, and has 5" in text_of(page)
    page = send(runner, page, samples="5", start="yes")
    assert started == []
    send(runner, page, samples="5", start="yes", anyway="yes")
    assert len(started) == 1


@pytest.mark.parametrize("typed", ["0", "2.5", "0,5", "many", "-3", "9" * 40])
def test_a_bad_size_is_refused_at_its_field(runner, started, typed):
    page = send(runner, runner.get("/runs/start", node="e"), samples=typed, start="yes")
    assert 'aria-invalid="true"' in page.text and "Usage" not in page.text and started == []


def test_a_stopped_pilot_shows_what_is_left_and_resumes_as_a_pilot(runner, lab, project, started):
    lab.case["system"]["agent"] |= {"concurrency": 1, "max_tokens": 200}
    lab.save()
    [run] = run_each(safetycase.load("case.yaml"), ["e"], None, None, Caps.of(2000), pilot=True)
    assert not run.finished and 0 < run.rows < 100
    assert f"Left to do {100 - run.rows} of 100 results" in (said := text_of(runner.get("/runs")))
    assert "Resume the pilot" in said
    send(runner, runner.get("/runs/start", node="e", pilot="yes"), {"pilot": "yes"}, start="yes")
    assert [order.pilot for order in started] == [True]


def test_a_run_ends_when_its_server_is_killed(runner, lab, project):
    gate, asked = threading.Event(), threading.Event()
    lab.server.script = lambda request: asked.set() or (gate.wait(30) and "0")
    server = """if True:
        import pathlib, time
        from safetycase.workbench.jobs import Job, Order
        job = Job(pathlib.Path.cwd(), pathlib.Path("case.yaml"), Order(node="e"), None)
        print(job._report, flush=True)
        time.sleep(60)
    """
    with subprocess.Popen([sys.executable, "-c", server], cwd=project.folder, stdout=subprocess.PIPE) as host:
        report = project.folder / host.stdout.readline().decode().strip()
        asked.wait(30)
        host.kill()
    deadline = time.monotonic() + 8
    while not (report.exists() and report.read_text()) and time.monotonic() < deadline:
        time.sleep(0.05)
    gate.set()
    assert asked.is_set() and '"stopped"' in report.read_text()


def test_what_if_plans_at_the_alpha_that_scoring_again_gets(runner, lab, project):
    lab.case["argument"]["e"]["require"] = "raw_cot_rate >= 90%"
    lab.experiment["samples"] = 30
    lab.save()
    lab.run()
    assert lab.node()["requirements"][0]["outcome"] == "met"
    needed = math.ceil(math.log(0.05 / 2) / math.log(0.9))
    [[voided]] = safetycase.audit("case.yaml", what_if="monitor.threshold=40").voided
    assert voided.needs[0].fewest == needed and voided.repeat.estimate.input_tokens == 0
    said = text_of(runner.form("/what-if")(setting="monitor.threshold", value="40"))
    assert f"Raw CoT rate at least 90%: {needed} if none fails" in said and "could not pass" in said

    lab.case["system"]["monitor"]["threshold"] = 40
    lab.save()
    assert safetycase.plan("case.yaml").experiments["e"].alpha == voided.alpha


def test_what_if_gives_the_cost_of_the_real_edit(runner, lab):
    lab.case["system"]["agent"]["price"] = {"input": 300, "output": 1500}
    lab.save()
    lab.run()
    said = text_of(runner.form("/what-if")(setting="agent.model", value="next"))
    lab.case["system"]["agent"]["model"] = "next"
    lab.save()
    assert f" {safetycase.plan('case.yaml').cost:,.2f} " in said and "40 in each of 5 groups" in said


def test_what_if_takes_a_number_of_a_formula(client, project):
    case = """\
        argument:
          top: {claim: Safe, supported_by: trial, let: {leak: trial.leak, tasks: 2}, require: leak * tasks <= 10%}
          trial: {evidence: A trial, counts: {leak: 0/100}, date: 2026-11-20}
        """
    project.write("case.yaml", case)
    project.cli("pin", "case.yaml")
    assert "“tasks”, now 2, in: Safe" in text_of(client.get("/what-if"))
    said = text_of(client.form("/what-if")(setting="top.tasks", value="10"))
    assert "would become unsupported" in said and "29.6%" in said  # 10 × (1 − 0.05^(1/100)), rounded up
