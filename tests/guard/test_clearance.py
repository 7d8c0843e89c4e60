"""The guard serves only while its case is cleared."""

import json
import time

import pytest

from safetycase.guard import clearance
from tests.small_cases import claim, counts


@pytest.fixture
def judgements(monkeypatch):
    """Judge in this process, which is quicker, and list the judgements."""
    made = []

    async def here(function, *arguments):
        made.append(json.loads(json.dumps(clearance.judge(*arguments))))
        return made[-1]

    monkeypatch.setattr(clearance, "in_child", here)
    return made


def status(guard):
    time.sleep(0.05)  # files are not looked at more often than this
    health, answer = guard.send("GET", "/health")[0], guard.post()[0]
    assert health == answer
    return answer


def test_a_case_that_is_not_cleared_exits_1_and_says_why(guard):
    guard.write(argument={"top": claim("seen"), "seen": counts("4/100")})
    result = guard.project.cli("guard", "case.yaml", "--log", "log")
    said = " ".join(result.stderr.split())
    assert (result.exit_code, result.stdout) == (1, "")
    assert "unsupported as of 2026-12-01 (seen:" in said and "--ignore-verdict" in said


def test_stamps_from_the_child_process_do_not_look_like_changes(guard, monkeypatch):
    guard.start(ignore_verdict=False)
    monkeypatch.setattr(clearance, "in_child", None)
    assert [status(guard), status(guard)] == [200, 200]
    assert [row["ignore_verdict"] for row in guard.rows()] == [False, False]


def test_it_follows_the_date_and_the_files(guard, judgements):
    guard.start(ignore_verdict=False)
    guard.project.travel("2027-01-31")
    assert status(guard) == 200
    guard.project.travel("2027-02-01")
    assert status(guard) == 503
    guard.write(argument={"top": claim("seen"), "seen": counts("0/120", date="2027-02-01")})
    guard.pin()
    assert status(guard) == 200
    guard.project.write("case.yaml", "argument: [")
    assert status(guard) == 503
    assert len(guard.agent.requests) == 2


def test_a_first_review_that_rejects_the_case_stops_it(guard, judgements):
    guard.start(ignore_verdict=False)
    done = guard.project.cli("review", "case.yaml", "--reject", "--by", "Safety team", "--role", "safety")
    assert done.exit_code == 0, done.output
    assert status(guard) == 503


@pytest.mark.parametrize("change", [{"monitor": {"threshold": 60}}, {"agent": {"temperature": 1}}])
def test_another_system_on_disk_stops_it_even_if_the_verdict_is_ignored(guard, change, caplog):
    guard.start()
    guard.write(**change)
    assert status(guard) == 503 and f"system.{next(iter(change))} has changed" in caplog.text
    guard.write()
    assert status(guard) == 200


def test_a_reply_is_not_released_if_the_case_lapsed_while_it_was_written(guard, judgements):
    guard.start(ignore_verdict=False)
    reply = guard.agent.script
    guard.says(lambda request: guard.project.travel("2027-02-01") or reply(request))
    assert guard.finish() == "content_filter"
    assert "Not serving" in guard.rows()[0]["reason"]


def test_a_change_to_the_evidence_stops_it(guard, judgements):
    rows = "id,missed\n" + "".join(f"{n},{n == 0}\n" for n in range(200))
    guard.project.write("data/rows.csv", rows)
    seen = counts(counts=None, results="data/rows.csv", unit="id", measures={"miss": {"count": "missed"}})
    guard.write(argument={"top": claim("seen"), "seen": seen})
    guard.pin()
    assert status(guard.restart()) == 200 and len(judgements) == 1
    guard.project.write("data/rows.csv", rows.replace("False", "True"))
    assert status(guard) == 503
