import datetime as dt
import json

import pytest
from scipy.stats import beta

CASE = """\
system:
  agent: {model: m-1}
policy: {max_age: 90d}
argument:
  quiet: {claim: Flags stay rare, supported_by: [live, planned]}
  planned: {evidence: A test, counts: {m: 0/100}, require: m <= 5%, date: 2026-11-20, depends_on: []}
  live:
    evidence: The production monitor
    results: logs/*
    time: at
    unit: row
    window: 7d
    max_age: 2d
    measures: {flag_rate: {count: flagged}}
    require: flag_rate <= 5%
"""


def log(project, day, flagged=0, rows=100, **more):
    lines = (json.dumps({"at": f"{day}T12:00:00Z", "flagged": i < flagged, **more}) for i in range(rows))
    project.write(f"logs/{day}{''.join(more.values())}.jsonl", "\n".join(lines))


def live(project, day="2026-12-01"):
    return project.check("case.yaml", "--as-of", day)["nodes"]["live"]


def edit(project, old, new):
    project.write("case.yaml", (project.folder / "case.yaml").read_text().replace(old, new))


@pytest.fixture
def deployed(project):
    project.write("case.yaml", CASE)
    log(project, "2026-11-23", flagged=90)
    for day in (24, 26, 28, 30):
        log(project, f"2026-11-{day}", flagged=1)
    assert live(project)["status"] == "stale"  # until it is pinned to the system
    project.cli("pin", "case.yaml")
    return project


def test_only_the_window_counts(deployed):
    rate = live(deployed)["measures"]["flag_rate"]
    assert (live(deployed)["status"], rate["count"], rate["total"]) == ("passed", 4, 400)
    assert rate["upper"] == pytest.approx(beta.ppf(0.95, 5, 396))
    assert live(deployed, "2026-11-29")["status"] == "failed"
    assert live(deployed, "2026-11-22")["status"] == "missing"


def test_logs_grow_without_a_new_pin_or_a_new_review(deployed):
    deployed.cli("review", "case.yaml", "--by", "Lead", "--role", "lead")
    log(deployed, "2026-12-01")
    deployed.write("logs/2026-12-02.jsonl", "")
    (deployed.folder / "logs/2026-11-23.jsonl").unlink()
    found = deployed.check()
    assert (found["verdict"], found["valid_until"]) == ("supported", "2026-12-03")
    assert found["sign_offs"][0]["state"] == "current"
    assert deployed.cli("audit", ".", "--within", "30d").exit_code == 0


def test_it_goes_stale_when_the_logs_stop(deployed):
    assert live(deployed, "2026-12-02")["status"] == "passed"
    assert "logs have stopped" in live(deployed, "2026-12-03")["reasons"][0]
    edit(deployed, "    max_age: 2d\n", "")
    assert [live(deployed, day)["status"] for day in ("2026-12-07", "2026-12-08")] == ["passed", "stale"]


def test_a_breach_fails_and_silence_does_not_cure_it(deployed):
    log(deployed, "2026-11-25", flagged=90)
    days = (dt.date(2026, 12, 1) + dt.timedelta(ahead) for ahead in range(10))
    assert {live(deployed, str(day))["status"] for day in days} == {"failed"}


def test_rows_about_something_else_do_not_keep_it_fresh(project):
    project.write("case.yaml", CASE + '    where: app == "ours"\n')
    log(project, "2026-11-20", app="ours")
    log(project, "2026-12-01", app="theirs")
    project.cli("pin", "case.yaml")
    assert (live(project)["status"], live(project)["date"]) == ("stale", "2026-11-20")


def test_a_gap_in_the_window_is_a_doubt(deployed):
    (deployed.folder / "logs/2026-11-26.jsonl").unlink()
    assert "between 2026-11-24 and 2026-11-28" in live(deployed)["doubts"][0]["message"]


def test_old_logs_do_not_speak_for_a_new_system(deployed):
    edit(deployed, "m-1", "m-2")
    assert live(deployed)["status"] == "stale"
    for old, new in (
        ("m-2", "m-2"),
        ("logs/*", "logs/*.jsonl"),
        ("live", "renamed"),
        ("renamed", "live"),
        ("window:", "since: 2026-11-24\n    window:"),
    ):
        edit(deployed, old, new)
        assert deployed.cli("pin", "case.yaml").exit_code == 2
    edit(deployed, "2026-11-24", "2026-12-02")
    assert deployed.cli("pin", "case.yaml").exit_code == 0
    log(deployed, "2026-12-02")
    assert live(deployed, "2026-12-02")["measures"]["flag_rate"]["total"] == 100
    edit(deployed, "2026-12-02", "2026-11-24")
    assert live(deployed, "2026-12-02")["status"] == "invalid"


@pytest.mark.parametrize(
    ("written", "day"),
    [
        ("2026-11-30", "2026-11-30"),
        ("2026-11-30 23:30:00-05:00", "2026-12-01"),
        ("2026-12-01T01:00:00.123456789+0900", "2026-11-30"),
        ("2026/11/30 9:05", "2026-11-30"),
        ("2026-11-30 10:00:00 UTC", "2026-11-30"),
        ("1796083199", "2026-11-30"),
        ("1796083200.5", "2026-12-01"),
        ("1796083200000", "2026-12-01"),
        ("30/Nov/2026:23:30:00 -0100", "2026-12-01"),
        ("1 December 2026", "2026-12-01"),
        ("Nov 30 2026 8:00", "2026-11-30"),
        ("01.12.2026 08:00", "2026-12-01"),
        ("01/12/2026", None),
        ("46357", None),
        ("2026-11-30 10:00 PST", None),
        ("2026-13-01", None),
        ("", None),
    ],
)
def test_a_time_is_read_in_utc_or_refused(project, written, day):
    project.write("case.yaml", CASE)
    project.write("logs/a.csv", "at,flagged\n" + "2026-11-29,0\n" * 99 + f"{written},0\n")
    project.cli("pin", "case.yaml")
    found = live(project)
    assert (found["status"], found["date"]) == ("passed" if day else "invalid", day)
    assert day or "row 100 of logs/a.csv" in found["reasons"][0]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("    time: at\n", ""),
        ("    window: 7d\n", ""),
        ("7d", "0d"),
        ("time:", "date: 2026-11-01\n    time:"),
    ],
)
def test_keys_that_do_not_fit_live_logs_are_errors(project, old, new):
    project.write("case.yaml", CASE.replace(old, new))
    assert project.check()["verdict"] == "malformed"
