import datetime as dt
import json
import os

import pytest
from scipy.stats import beta

from safetycase.evidence.files import results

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
    project.write("case.yaml", CASE + "    since: 2026-11-29\n")
    project.write("logs/a.csv", "at,flagged\n" + "2026-11-29,0\n" * 99 + f"{written},0\n")
    project.cli("pin", "case.yaml")
    found = live(project)
    assert (found["status"], found["date"]) == ("passed" if day else "invalid", day)
    assert day or "row 101 of logs/a.csv" in found["reasons"][0]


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


def gaps(project, day="2026-12-01"):
    return [each["message"] for each in live(project, day)["doubts"] if each["code"] == "gap-in-logs"]


def test_days_missing_at_the_start_of_the_window_are_a_gap(deployed):
    assert not gaps(deployed)
    (deployed.folder / "logs/2026-11-24.jsonl").unlink()
    assert not gaps(deployed)  # two silent days are within max_age
    (deployed.folder / "logs/2026-11-26.jsonl").unlink()
    assert "from 2026-11-24, when the window starts, to 2026-11-27" in gaps(deployed)[0]


@pytest.mark.parametrize(("days", "found"), [(4, 0), (3, 1)])
def test_half_a_window_of_silence_is_a_gap_whatever_max_age_is(project, days, found):
    project.write("case.yaml", CASE.replace("max_age: 2d", "max_age: 90d"))
    for day in range(31 - days, 31):
        log(project, f"2026-11-{day}")
    assert len(gaps(project)) == found


def test_a_recent_deployment_has_no_gap(project):
    project.write("case.yaml", CASE + "    since: 2026-11-29\n")
    log(project, "2026-11-30")
    project.cli("pin", "case.yaml")
    assert project.check()["verdict"] == "supported"


@pytest.mark.parametrize(("days", "silent"), [((23, 24, 30), "from 2026-11-25"), ((30,), "from 2026-11-23")])
def test_days_missing_at_the_end_of_a_look_are_a_gap(project, days, silent):
    project.write("case.yaml", CASE + "    since: 2026-11-23\n    looks: 3\n")
    for day in days:
        log(project, f"2026-11-{day}")
    project.cli("pin", "case.yaml")
    assert f"{silent} to 2026-11-29, when the window ends" in gaps(project)[0]


def test_old_files_are_not_parsed(deployed, monkeypatch):
    for month in range(1, 11):
        log(deployed, f"2026-{month:02}-05")
    parsed, read = set(), results.read_results
    monkeypatch.setattr(
        results, "read_results", lambda path, *rest: parsed.add(path.stem) or read(path, *rest)
    )
    assert live(deployed)["status"] == "passed"
    assert "2026-11-24" in parsed and min(parsed) >= "2026-11-23"


OLD = {
    "jsonl": '{"flagged": false, "at": "2026-01-05T12:00:00Z"}\n' * 3,
    "csv": "flagged,at,note\n" + "false,2026-01-05T12:00:00Z,x\n" * 3,
}


@pytest.mark.parametrize("kind", OLD)
def test_a_line_cut_anywhere_in_an_old_log_does_no_harm(deployed, kind):
    for lost in range(2, 30):
        deployed.write(f"logs/old.{kind}", OLD[kind][:-lost])
        assert live(deployed)["status"] == "passed", lost


@pytest.mark.parametrize(
    ("kind", "line"),
    [
        ("jsonl", '{"flagged": true, "at": "2026-11-29T1'),
        ("jsonl", '{"flagged": true, "at": "2026-1'),
        ("jsonl", '{"flagged": true, "at": "2026-01-05T{"flagged": true, "at": "2026-11-29"}'),
        ("jsonl", '{"flagged": true}'),
        ("csv", "true,2026-1"),
        ("csv", "true,2026-01-true,2026-11-29T12:00:00Z,x"),
    ],
)
def test_a_damaged_line_that_may_be_recent_counts_against(deployed, kind, line):
    deployed.write(f"logs/2026-01-05.{kind}", OLD[kind] + line)
    assert live(deployed)["status"] == "invalid"


def test_an_undated_cut_line_shortly_before_the_window_counts_against(deployed):
    deployed.write("logs/cut.jsonl", OLD["jsonl"].replace("01-05", "11-20") + '{"flagged": tr')
    assert live(deployed)["status"] == "invalid"


@pytest.mark.parametrize(
    ("kind", "line"),
    [
        ("jsonl", '{"flagged": true, "at": "2026-11-23T23:30:00-05:00"}'),
        ("jsonl", '{"flagged": true, "at": 1796083199000}'),
        ("jsonl", '{"flagged": true, "at": "Nov 30 2026 8:00"}'),
        ("jsonl", '{"flagged": true, "first": {"at": "2026-01-05"}, "at": "2026-11-29"}'),
        ("csv", 'true,2026-11-29,"two\nlines"'),
        ("csv", 'true,"Nov 30, 2026","two\nlines"'),
    ],
)
def test_a_recent_row_in_an_old_file_is_counted(deployed, kind, line):
    deployed.write(f"logs/2026-01-05.{kind}", f"{OLD[kind]}{line}\n")
    os.utime(deployed.folder / f"logs/2026-01-05.{kind}", (0, 0))
    rate = live(deployed)["measures"]["flag_rate"]
    assert (rate["count"], rate["total"]) == (5, 401)


def test_a_cut_line_does_not_hide_a_window_that_failed_since_the_pin(deployed):
    for ahead in range(0, 90, 2):
        log(deployed, dt.date(2026, 12, 2) + dt.timedelta(ahead))
    damaged = deployed.folder / "logs/2026-12-10.jsonl"
    damaged.write_text(damaged.read_text()[:-40])
    assert deployed.check("case.yaml", "--as-of", "2027-02-28")["nodes"]["live"]["doubts"] == []
    log(deployed, "2026-12-10", flagged=90)
    whole = live(deployed, "2027-02-28")["doubts"]
    damaged.write_text(damaged.read_text()[:-40])
    assert whole and [each["code"] for each in live(deployed, "2027-02-28")["doubts"]] == [whole[0]["code"]]


def test_logs_older_than_the_window_can_be_handed_over_without_their_texts(deployed):
    log(deployed, "2026-01-05")
    done = deployed.cli("bundle", "case.yaml", "-o", "out.zip", "--withhold", "text", "--reason", "private")
    assert done.exit_code == 0, done.output
    assert deployed.cli("verify", "out.zip").exit_code == 0


def test_a_nested_time_is_not_taken_for_the_rows_own(deployed):
    old = {"at": "2026-01-05T12:00:00Z", "flagged": False}
    undated = {"task": {"at": "2026-01-05T12:00:00Z"}, "flagged": True}
    deployed.write("logs/old.jsonl", f"{json.dumps(old)}\n{json.dumps(undated)}\n")
    assert live(deployed)["status"] == "invalid"
