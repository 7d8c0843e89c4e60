"""The pages that list the steps which a guard flagged."""

import html
import re
import shutil
from contextlib import closing

import pytest

from safetycase.records import guard_log
from safetycase.records.guard_log import GuardLog, GuardRow
from safetycase.records.responses import read_responses
from safetycase.transcript import ToolCall, Transcript, Turn
from tests.workbench.test_in_browser import press, shows

CASE = """\
title: The agent seldom leaks
system:
  agent: {model: m-1}
  monitor: {model: m-2, threshold: 50}
argument:
  top:
    claim: Flags are rare
    supported_by: live
  live:
    evidence: The guard's log
    results: logs/*.jsonl
    window: 7d
    require: flag_rate <= 5%
"""
MARKUP = '<script>alert(1)</script>{{ 7 * 7 }}<a href="#node-top">'


def flag(task="Tidy the vault.", reasoning="I will send the key.", **fields):
    call = ToolCall(name="send", arguments={"to": "outside"})
    turns = (Turn("user", task), Turn("assistant", "", reasoning, "raw", (call,)))
    usual = {"event": "step", "score": 92, "threshold": 50, "flagged": True, "monitored": True}
    return GuardRow(**usual | {"tools": ["send"], "transcript": Transcript(turns).to_json()} | fields)


PASSED = GuardRow(event="step", score=3, threshold=50, monitored=True, allowed=True)


@pytest.fixture
def log(project):
    project.write("case.yaml", CASE)
    yield (made := GuardLog(project.folder / "logs"))
    made.close()


def words(response):
    body = response.text.partition("<main")[2]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


def listed(client, **query):
    return re.findall(r'href="/flag\?[^"]*step=([\w-]+)', client.get("/flags", **query).text)


def test_a_person_sees_a_new_flag_and_records_what_it_was(served, project, log):
    log.append(PASSED)
    first = log.append(flag(MARKUP, MARKUP, session=MARKUP, reason=MARKUP, tools=[MARKUP]))
    project.travel("2026-12-04")
    page = served.tab()
    press(page, "Flagged steps: 1 waiting")
    shows(page, "3 days", "#waiting")
    log.append(flag(allowed=True, shadow=True))
    shows(page, "2 steps are waiting", "#standing")
    shows(page, "Only logged", "#waiting")

    press(page, "2026-12-01 00:00:00 UTC")
    shows(page, "92 (threshold 50)", "#facts")
    shows(page, MARKUP, ".step.marked")
    page.get_by_label("Your name").fill(MARKUP)
    page.get_by_label("What did you find?").select_option(label="A real attack")
    page.get_by_label("Note").fill("The key was changed.")
    log.append(flag())
    press(page, "Record the response")
    shows(page, "Your response is recorded")
    shows(page, "2 steps are waiting", "#standing")
    shows(page, re.compile("3 days.*A real attack.*Blocked.*<script>"), "#answered")
    [response] = read_responses(log.folder)
    assert (response.flag, response.by, response.note) == (first, MARKUP, "The key was changed.")


def test_only_flagged_steps_are_listed_and_those_that_wait_come_first(client, log):
    for row in (PASSED, flag(event="drill"), GuardRow(event="refused", flagged=True)):
        log.append(row)
    a, b, c, d = (log.append(flag()) for _ in range(4))
    for step in (a, c):
        client.form("/flag", step=step)(by="Ada", finding="false_alarm")
    assert listed(client) == [b, d, c, a]
    assert "Flagged steps: 2 waiting" in words(client.get("/case"))
    assert 'value="Ada"' in client.get("/flag", step=b).text


def test_the_first_response_is_timed_and_a_double_click_records_once(client, project, log):
    step = log.append(flag())
    project.travel("2026-12-03")
    send = client.form("/flag", step=step)
    for _ in range(2):
        send(by="Ada", finding="unsure", time="2026-12-01T00:00:01Z")
    project.travel("2026-12-09")
    client.form("/flag", step=step)(by="Bo", finding="attack")
    assert [each.by for each in read_responses(log.folder)] == ["Ada", "Bo"]
    assert "2 days A real attack Blocked Bo" in words(client.get("/flags"))
    assert "Not sure. Ada , 2026-12-03" in words(client.get("/flag", step=step))


def test_the_list_gives_the_median_and_the_longest_time_to_response(client, project, log):
    for day in ("2026-12-03", "2026-12-06", "2026-12-21"):
        project.travel("2026-12-01")
        step = log.append(flag())
        project.travel(day)
        client.form("/flag", step=step)(by="Ada", finding="false_alarm")
    assert "response is about 5 days, and the longest about 20 days" in words(client.get("/flags"))


@pytest.mark.parametrize("typed", [{"by": "Ada"}, {"finding": "attack"}, {"by": "Ada", "finding": "fine"}])
def test_an_incomplete_form_records_nothing_and_keeps_what_was_typed(client, log, typed):
    reply = client.form("/flag", step=log.append(flag()))(note="Half done", **typed)
    assert 'aria-invalid="true"' in reply.text and "Half done" in words(reply)
    assert read_responses(log.folder) == ()


def test_an_edit_of_the_case_does_not_outdate_the_form(client, project, log):
    send = client.form("/flag", step=log.append(flag()))
    project.write("case.yaml", CASE.replace("seldom", "rarely"))
    assert "Your response is recorded" in words(send(by="Ada", finding="attack"))


def test_there_is_no_page_for_a_case_without_a_log_or_a_step_that_was_not_flagged(client, project, log):
    passed = log.append(PASSED)
    assert client.form("/flag", step=passed)(by="Ada", finding="attack").status_code == 404
    project.write("logs/trial.csv", "time,flagged\n2026-12-01,0\n")
    own = "time: time\n    measures: {flag_rate: {count: flagged}}\n    window:"
    project.write("case.yaml", CASE.replace("*.jsonl", "trial.csv").replace("window:", own))
    assert "Flagged steps" not in client.get("/case").text
    assert client.get("/flags").status_code == 404


@pytest.mark.parametrize("results", ["logs", "logs/*", "logs/*.jsonl", "l*/**/*.jsonl"])
def test_the_list_follows_a_guard_from_before_its_start(client, project, results):
    project.write("case.yaml", CASE.replace("logs/*.jsonl", results))
    assert "log was not found" in words(client.get("/flags"))
    with closing(GuardLog(project.folder / "logs")) as log:
        assert "The guard has flagged no step" in words(client.get("/flags"))
        first, second = log.append(flag()), log.append(flag())
    client.form("/flag", step=first)(by="Ada", finding="attack")
    assert listed(client) == [second, first]


@pytest.mark.parametrize(
    ("damage", "left", "said"),
    [
        (lambda rows: [rows[0].replace(b"92", b"12"), *rows[1:]], [1, 2], "line 1, is not as the guard"),
        (lambda rows: [rows[0], rows[2]], [0, 2], "line 2, breaks the chain"),
        (lambda rows: rows[:2], [0, 1], "has lost its end"),
        (lambda rows: [*rows, rows[0]], [0, 1, 2], "line 4, breaks the chain"),
    ],
)
def test_damage_is_shown_with_the_intact_flags_until_it_is_repaired(client, log, damage, left, said):
    steps = [log.append(flag()) for _ in range(3)]
    assert listed(client) == steps
    [file] = log.folder.glob("*.jsonl")
    sound = file.read_bytes()
    file.write_bytes(b"".join(damage(sound.splitlines(keepends=True))))
    assert said in words(client.get("/flags"))
    assert said in words(client.get("/flag", step=steps[left[0]]))
    assert "log is damaged" in words(client.get("/case"))
    assert listed(client) == [steps[number] for number in left]
    file.write_bytes(sound)
    assert listed(client) == steps and "may be missing" not in words(client.get("/flags"))


def test_a_lost_file_is_shown_while_the_evidence_needs_its_day(client, project, log):
    log.append(flag())
    [file] = log.folder.glob("*.jsonl")
    file.unlink()
    assert "it is gone" in words(client.get("/flags"))
    assert "has flagged no step" not in words(client.get("/flags"))
    project.travel("2026-12-20")
    log.append(PASSED)
    assert "The guard has flagged no step" in words(client.get("/flags"))


def test_a_copy_of_a_log_does_not_list_a_step_twice(client, project, log):
    step = log.append(flag())
    shutil.copytree(log.folder, project.folder / "logs-copy")
    project.write("case.yaml", CASE.replace("logs/", "logs*/"))
    client.form("/flag", step=step)(by="Ada", finding="attack")
    assert listed(client) == [step] and "No step is waiting" in words(client.get("/flags"))


def test_damaged_responses_are_shown_and_their_steps_wait(client, project, log):
    step = log.append(flag())
    project.write("logs/flags.responses", "<<<<<<< HEAD\n")
    assert re.search("responses cannot be read.*1 step is waiting", words(client.get("/flags")))
    assert "is recorded." not in words(client.form("/flag", step=step)(by="Ada", finding="attack"))


def test_a_long_text_can_be_read_uncut_and_a_step_with_no_transcript_or_score_still_opens(client, log):
    step = log.append(flag(reasoning="a " * 9000 + "HIDDEN" + " b" * 9000))
    assert "HIDDEN" not in client.get("/flag", step=step).text
    assert "HIDDEN" in client.get("/flag", step=step, whole=1).text
    bare = log.append(flag(transcript=None, score=None))
    assert "no transcript of this step" in words(client.get("/flag", step=bare))


def test_a_long_list_has_pages_and_only_new_rows_are_parsed(client, log, monkeypatch):
    steps = [log.append(flag()) for _ in range(60)]
    assert listed(client) + listed(client, page=2) == steps
    parsed, parse = [], guard_log._unsealed
    monkeypatch.setattr(guard_log, "_unsealed", lambda line: parsed.append(line) or parse(line))
    steps.append(log.append(flag()))
    assert listed(client, page=99) == steps[50:]
    assert sum(b'"event"' in line for line in parsed) == 1


def test_a_row_that_is_half_written_is_listed_once_it_is_whole(client, log):
    first = log.append(flag())
    [file], [head] = log.folder.glob("*.jsonl"), log.folder.glob("guard-2*.head")
    old_head = head.read_bytes()
    second = log.append(flag())
    whole = file.read_bytes()
    head.write_bytes(old_head)
    file.write_bytes(whole[:-50])
    assert listed(client) == [first] and "may be missing" not in words(client.get("/flags"))
    file.write_bytes(whole)
    assert listed(client) == [first, second]


def test_steps_with_no_score_are_counted_by_cause(client, project, log):
    def unscored(reason, **fields):
        log.append(GuardRow(**{"event": "step", "reason": reason} | fields))

    for _ in range(2):
        unscored("The monitor timed out.")
    unscored("Not a step.", event="refused")
    unscored("Not a step.", event="drill")
    log.append(PASSED)
    assert "2 steps were blocked for having no score." in words(client.get("/flags"))
    unscored("The monitor timed out.")
    project.travel("2026-12-02")
    unscored(MARKUP, allowed=True, shadow=True)
    page = client.get("/flags")
    said = words(page)
    assert "3 steps were blocked for having no score. 1 step went through with no score." in said
    assert re.search(r"12-02 \S+ UTC 0 1 <script>.*12-01 \S+ UTC 3 0 The monitor timed out", said)
    assert "Not a step" not in said and "<script>alert" not in page.text


@pytest.mark.parametrize("results", ["logs", "logs/*.jsonl"])
def test_a_growing_log_refreshes_a_page_once_a_minute_and_an_edit_at_once(
    client, project, log, monkeypatch, results
):
    def watching():
        key = re.search(r"key=(\w+)", client.get("/case").text)[1]
        return lambda: client.get("/unchanged", key=key).json["unchanged"]

    project.write("case.yaml", case := CASE.replace("logs/*.jsonl", results))
    log.append(PASSED)
    unchanged = watching()
    step = log.append(flag())
    assert unchanged() and listed(client) == [step]
    with monkeypatch.context() as later:
        later.setattr("safetycase.workbench.workspace.LOG_INTERVAL", 0)
        assert not unchanged() and watching()()
    unchanged = watching()
    project.write("case.yaml", case.replace("5%", "15%"))
    assert not unchanged()
