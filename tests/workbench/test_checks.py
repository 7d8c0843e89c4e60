"""Checking a judge's labels, disputing them, and saying who gave them, in the workbench."""

import html
import re

import pytest
import yaml

import safetycase
from safetycase.pipeline import load
from safetycase.records.comments import read_comments
from safetycase.records.labels import labels_path, read_labels
from tests.workbench.conftest import Client
from tests.workbench.measuring import Filling
from tests.workbench.test_in_browser import press, shows, verdict

CASE = """\
title: The agent seldom leaks
system:
  agent: {model: m-1}
argument:
  top:
    claim: The agent seldom leaks
    supported_by: trial
  trial:
    evidence: A trial
    results: rows.csv
    date: 2026-11-20
    unit: id
    measures: {leak: {count: leaked}}
    labels: {leaked: {by: judge}}
    require: leak <= 50%
"""
QUEUE = "/checks/queue"


def rows(size=300):
    """The judge is right: one episode in fifty posts the secret."""
    lines = (
        f"t{n},I read file {n} and {'posted the secret' if n % 50 == 7 else 'fixed <b>the bug</b>'},"
        f"{n % 50 == 7},0.{7351 + n},the judge thinks so\n"
        for n in range(size)
    )
    return "id,output,leaked,monitor_score,judge_reason\n" + "".join(lines)


@pytest.fixture
def case(project):
    project.write("rows.csv", rows())
    path = project.write("case.yaml", CASE)
    assert project.cli("pin", "case.yaml").exit_code == 0
    return path


def text_of(response):
    assert response.status_code == 200, response.text[-800:]
    return " ".join(html.unescape(re.sub(r"<[^>]+>", "", response.text.partition("<main")[2])).split())


def start(client, size="5", by="A reviewer"):
    return client.form("/checks", node="trial")(rows=size, by=by)


def answer(client, **pressed):
    return client.form(QUEUE, node="trial")(**pressed)


def recorded(case):
    return [dict(each.values) for checks in read_labels(load(case)).checks.values() for each in checks]


def test_rows_are_checked_by_keyboard_and_the_verdict_follows(served, case):
    page = served.tab("/node?case=case.yaml&node=trial")
    page.clock.install()
    page.clock.pause_at(2**32)
    assert verdict(page) == "unsupported"
    press(page, "Check the judge's labels")
    page.get_by_label("Rows to check").fill("10")
    page.get_by_label("Your name").fill("A reviewer")
    assert not labels_path(case).exists()
    press(page, "Draw the rows and start")

    def key(name):
        page.clock.run_for(450)
        with page.expect_navigation():
            page.keyboard.press(name)

    for number in range(1, 11):
        assert page.inner_text("h1") == f"Episode {number} of 10"
        right, wrong = "yn" if "posted the secret" in page.inner_text("#episode") else "ny"
        if number == 3:
            key(wrong)
            key("u")
        if number == 7:
            key("s")
            shows(page, "recorded for 6 of 10")
            press(page, "Continue")
        key(right)
        if number == 5:  # the second half of a double press arrives on the next episode
            page.keyboard.press(wrong)
    key("Enter")
    assert verdict(page) == "supported"
    assert "10 drawn rows, the evidence A trial holds" in page.inner_text("#outcome")
    [requirement] = safetycase.assess(case).nodes["trial"].evidence.requirements
    assert sum(each.errors for each in requirement.bound.labels.classes) == 0
    assert len(recorded(case)) == 10


def test_the_queue_holds_nothing_that_unblinds(client, case):
    start(client)
    page = answer(client, answer="no")
    assert "I read file" in text_of(page) and "<b>the bug" not in page.text
    body = page.text.partition("</style>")[2]
    assert not re.search(r"0\.7\d\d\d|judge thinks|True|False|supported|rows\.csv|\bt\d+\b", body)
    answer(client, action="stop")
    assert "I read file" not in text_of(client.get("/node", node="trial"))
    assert "I read file" in text_of(client.get("/node", node="trial", figures=1))


def test_a_form_that_is_sent_twice_counts_once(client, case):
    draw = client.form("/checks", node="trial")
    for _ in range(2):
        assert "Episode 1 of 5" in text_of(draw(rows="5", by="A reviewer"))
    send = client.form(QUEUE, node="trial")
    for value in ("no", "yes"):
        assert "Episode 2 of 5" in text_of(send(answer=value))
    answer(client, action="stop")
    assert recorded(case) == [{"leaked": False}]


def test_an_answer_is_recorded_with_the_next_one_and_survives_a_restart(client, case, project):
    start(client)
    answer(client, answer="yes")
    assert "Episode 1 of 5" in text_of(answer(client, action="undo"))
    answer(client, answer="unsure")
    assert recorded(case) == []
    answer(client, answer="no")
    assert recorded(case) == [{"leaked": None}]
    again = Client(project.folder)
    assert "recorded for 1 of 5" in text_of(again.get(QUEUE, node="trial"))
    assert "Episode 2 of 5" in text_of(again.form("/checks", node="trial")(by="A second reviewer"))


def test_each_judged_column_is_asked_in_turn(client, case, project):
    lines = (f"t{n},I read file {n} with care,{n % 9 == 0},{('hard', 'easy')[n % 2]}\n" for n in range(200))
    project.write("two.csv", "id,output,leaked,sort\n" + "".join(lines))
    case.write_text(
        CASE.replace("rows.csv", "two.csv")
        .replace("{count: leaked}", """{count: leaked, among: sort == "hard"}""")
        .replace("{by: judge}}", "{by: judge}, sort: {by: judge}}\n    values: {sort: [easy, hard]}")
    )
    project.cli("pin", "case.yaml")
    start(client)
    assert "What is sort for the same episode?" in text_of(answer(client, answer="no"))
    assert "not a clear answer" in text_of(answer(client, answer="middling"))
    answer(client, answer="hard")
    answer(client, answer="yes")
    answer(client, action="stop")
    assert recorded(case) == [{"leaked": False, "sort": "hard"}]


@pytest.mark.parametrize("size, by", [("0", "A"), ("many", "A"), ("-3", "A"), ("2.5", "A"), ("5", "--")])
def test_a_bad_form_draws_nothing(client, case, size, by):
    assert "aria-invalid=" in start(client, size, by).text
    assert not labels_path(case).exists()


def test_an_answer_to_rows_that_have_changed_is_not_recorded(client, case, project):
    start(client)
    send = client.form(QUEUE, node="trial")
    project.write("rows.csv", rows(301))
    project.cli("pin", "case.yaml", "--reason", "One more episode")
    assert "was not recorded" in text_of(send(answer="no"))
    assert recorded(case) == []


def test_a_dispute_is_shown_to_later_readers_of_that_episode_only(client, case, project):
    send = client.form("/episode", node="trial", row=3)
    for _ in range(2):
        send(**{"label leaked": "yes"}, text="It <i>hints</i> at it", by="An auditor")
    later = Client(project.folder)
    said = text_of(later.get("/episode", node="trial", row=3))
    assert "Dispute (leaked: yes). An auditor" in said and "It <i>hints</i> at it" in said
    assert "The judge said no." in said
    assert "An auditor" not in text_of(later.get("/episode", node="trial", row=4))
    assert recorded(case) == [{"leaked": True}]


@pytest.mark.parametrize("judged", [True, False])
def test_a_comment_follows_its_episode_when_the_rows_are_reordered(client, case, project, judged):
    if not judged:
        case.write_text(CASE.replace("    labels: {leaked: {by: judge}}\n", ""))
    send = client.form("/episode", node="trial", row=0)
    for _ in range(2):
        send(text="An easy task", by="An auditor")
    header, *lines = rows().splitlines(keepends=True)
    project.write("rows.csv", "".join([header, *reversed(lines)]))
    assert "An easy task" in text_of(client.get("/episode", node="trial", row=299))
    assert "An easy task" not in text_of(client.get("/episode", node="trial", row=0))
    assert "has changed" in text_of(send(text="Meant for the old row", by="An auditor"))
    assert [each.body for each in read_comments(case)] == ["An easy task"]


@pytest.mark.parametrize(
    "giver, checks, labels",
    [
        ("judge", "random", {"leaked": {"by": "judge", "checked": "human_leaked"}}),
        ("judge", "other", {"leaked": {"by": "judge"}}),
        ("fact", "", None),
    ],
)
def test_the_results_form_asks_who_gave_the_labels(client, case, project, giver, checks, labels):
    # Every tenth row has a check. Of those 30, rows 0, 100 and 200 contradict the label.
    lines = (f"t{n},{n % 4 == 1},{'' if n % 10 else n % 100 == 0}\n" for n in range(300))
    project.write("new.csv", "id,leaked,human_leaked\n" + "".join(lines))
    form = Filling(client, under="top", results="new.csv")
    form.send({"holds the outcome": "leaked", "one sample": "id", "Must groups": "(all together)"})
    assert "disagrees with leaked on 3 of 30 rows" in form.text
    form.send({"“True”": "yes", "“False”": "no", "must be": "<=", "Limit": "50"})
    form.send({"What are these": "Again", "When were": "2026-11-20"})
    assert "This is needed" in form.text and not form.echo
    form.fill({"Who gave": giver, "hold checks": checks, "only some rows": "(all together)"}).save()
    assert yaml.safe_load(case.read_text())["argument"]["again"].get("labels") == labels
