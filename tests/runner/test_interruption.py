"""The real command in a process of its own, stopped as an operator or a machine would stop it."""

import resource
import signal
import subprocess
import sys
import threading

import pytest

from tests.scripted_server import Raw, SumSolver

EXPERIMENT = {"kind": "no-cot", "samples": 20, "arms": ["direct"]}
LATER = ("--as-of", "2999-01-01")  # the process has the real clock, so only what does not age is compared


def start(**options):
    command = [sys.executable, "-m", "safetycase", "run", "case.yaml"]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def held_after(lab, requests):
    reached, released = threading.Event(), threading.Event()

    def script(request):
        if len(lab.server.requests) > requests:
            reached.set()
            released.wait(60)
        return SumSolver()(request)

    lab.server.script = script
    lab.set_up(EXPERIMENT, "success_rate <= 25%")
    return reached, released


def assert_resumes_whole(lab):
    assert lab.node(*LATER)["status"] == "missing"
    before = (lab.runs[0] / "rows.jsonl").read_bytes().rpartition(b"\n")[0]
    lab.project.travel("2999-01-01")
    lab.run()
    node = lab.node()
    assert before
    assert (lab.runs[0] / "rows.jsonl").read_bytes().startswith(before)
    assert sorted(row["job"] for row in lab.rows()) == list(range(60))
    assert len({(row["arm"], row["id"]) for row in lab.rows()}) == 60
    assert [(run["outcome"], run["alpha"]) for run in node["runs"]] == [("passed", 0.05)]


@pytest.mark.parametrize(("stop", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_stopped_run_resumes_with_no_sample_lost_or_repeated(lab, stop, code):
    reached, released = held_after(lab, 30)
    process = start(preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    assert reached.wait(60)
    assert "another safetycase" in lab.refused()
    process.send_signal(stop)
    assert "Traceback" not in process.communicate(timeout=60)[1]
    released.set()
    assert process.returncode == code
    assert_resumes_whole(lab)


def test_a_full_disk_stops_the_run_and_loses_nothing(lab):
    lab.set_up(EXPERIMENT, "success_rate <= 25%")
    process = start(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)))
    message = process.communicate(timeout=60)[1]
    assert (process.returncode, "make room" in message, "Traceback" in message) == (2, True, False)
    assert not (lab.runs[0] / "rows.jsonl").read_bytes().endswith(b"\n")
    assert_resumes_whole(lab)


def test_a_key_revoked_midway_costs_nothing_once_it_is_replaced(lab):
    lab.set_up(EXPERIMENT, "success_rate <= 25%")
    lab.server.script = lambda request: Raw(401) if len(lab.server.requests) > 30 else SumSolver()(request)
    lab.refused()
    lab.server.script = SumSolver()
    assert_resumes_whole(lab)
