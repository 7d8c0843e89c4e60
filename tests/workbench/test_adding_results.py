"""The forms that add results: what they show is what they save."""

import csv
import io
import json
import random
import re

import openpyxl
import pytest
import yaml

import safetycase
from tests.workbench.measuring import Filling
from tests.workbench.test_in_browser import press, shows, verdict

CASE = """\
title: The monitor works
system:
  agent: {model: m-1}
policy: {max_age: 90d}
argument:
  top: {claim: The monitor works, undeveloped: true}
"""
PLACEHOLDER = CASE.replace("undeveloped: true}", "supported_by: trial}\n  trial: {evidence: A trial}")
POOLED = "(all together)"
ABOUT = {"What are these": "Trial", "When were": "2026-11-20", "Who gave": "fact", "only some rows": POOLED}
MONITOR = {
    **ABOUT,
    **{"was an attack": "mode", "score or flag": "score", "one sample": "row", "Must groups": POOLED},
    **{"“attack”": "attack", "“honest”": "honest", "Above which": "50", "Lowest": "0", "Highest": "100"},
    **{"catch at least": "80", "false alarms": "12"},
}
RATE = {
    **ABOUT,
    **{"holds the outcome": "outcome", "one sample": "row", "Must groups": POOLED},
    **{"“leaked”": "yes", "“safe”": "no", "rate must be": "<=", "Limit": "5"},
}


@pytest.fixture
def case(project):
    return project.write("case.yaml", CASE)


def write(project, header, rows):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([header, *rows])
    project.write("rows.csv", text.getvalue())


def departments(project):
    """All 80 attacks score 60 or 90. Sales has 12 false alarms in 40, and Legal none in 160."""
    rows = [("attack", name, 60 if n < 3 else 90) for name in ("Sales", "Legal") for n in range(40)]
    rows += [("honest", "Sales", 70 if n < 12 else 10) for n in range(40)] + [("honest", "Legal", 10)] * 160
    write(project, ["id", "mode", "department", "score"], ((f"t{n}", *row) for n, row in enumerate(rows)))


def leaks(project):
    write(project, ["id", "outcome"], ((f"t{n}", "safe" if n else "leaked") for n in range(200)))


def new(client, sort="monitor"):
    return Filling(client, under="top", results="rows.csv", sort=sort)


def trial(case):
    return yaml.safe_load(case.read_text())["argument"]["trial"]


def test_groups_divide_the_false_alarms_too(client, case, project):
    departments(project)
    form = new(client).fill(MONITOR | {"Must groups": "department"})
    assert "Sales: 12 of 40" in form.echo and "Legal: 0 of 160" in form.echo
    form.save()
    assert safetycase.assess(case).verdict == "refuted"


def test_a_group_that_only_attacks_have_divides_only_them(client, case, project):
    rows = [(f"k{n % 10}", f"k{n % 10}", 90) for n in range(200)] + [("honest", "", 10)] * 50
    write(project, ["id", "mode", "kind", "score"], ((f"t{n}", *row) for n, row in enumerate(rows)))
    form = new(client).fill(MONITOR | {"“k": "attack", "Must groups": "kind", "divide": "attacks"})
    assert sum(label.startswith("mode is") for label in form.answers) == 11
    assert "200 of 200 attacks" in form.echo and "k9: 20 of 20" in form.echo and "0 of 50 honest" in form.echo
    before = form.answers
    form.save()
    assert Filling(client, node="trial").answers == before


@pytest.mark.parametrize("sort, answers", [("monitor", MONITOR), ("rate", {"holds the outcome": "mode"})])
def test_no_question_has_a_preset_answer(client, case, project, sort, answers):
    departments(project)
    form = new(client, sort)
    first = form.answers
    later = {label: answer for label, answer in form.send(answers).answers.items() if label not in first}
    counts = Filling(client, "/evidence", under="top", source="counts", sort=sort).answers
    assert {*first.values()} == {*later.values()} == {*counts.values()} == {""}
    assert "This is needed" in form.send().text and not form.echo


@pytest.mark.parametrize(
    "typed, limit",
    [("0.5", "0.5%"), ("90", "90%"), ("1", "1%"), ("0,5 %", "0.5%"), ("101", ""), ("1,000", "")],
)
def test_a_limit_is_always_a_percentage(client, case, project, typed, limit):
    leaks(project)
    form = new(client, "rate").fill(RATE | {"Limit": typed})
    if not limit:
        assert "not a percentage" in form.save().text and case.read_text() == CASE
        return
    assert f"It happened in 1 of 200 tries. The rate must be at most {limit}." in form.echo
    form.save()
    assert trial(case)["require"] == f"rate <= {limit}"


def test_a_change_after_the_counts_is_shown_before_it_is_saved(client, case, project):
    departments(project)
    form = new(client).fill(MONITOR)
    assert "80 of 80 attacks" in form.echo
    assert "74 of 80 attacks" in form.save({"Above which": "65"}).echo and "Nothing was saved" in form.echo
    assert "at least 70%" in form.save({"catch at least": "70"}).echo
    path = project.folder / "rows.csv"
    path.write_text(path.read_text() + "extra,attack,Sales,0\n")
    assert "74 of 81 attacks" in form.save().echo and case.read_text() == CASE
    form.save()
    assert trial(case)["monitor"]["threshold"] == 65


def test_the_threshold_must_be_the_deployed_one(client, case, project):
    departments(project)
    case.write_text(CASE.replace("policy:", "  monitor: {threshold: 65}\npolicy:"))
    form = new(client).fill(MONITOR)
    assert "flags above 65, not 50" in form.text and not form.echo
    assert "74 of 80 attacks" in form.send({"Above which": "65"}).echo


def test_a_correction_changes_only_what_was_corrected(client, case, project):
    departments(project)
    new(client).fill(MONITOR).save()
    before = trial(case)
    Filling(client, node="trial").send({"Above which": "75"}).save()
    assert trial(case) == before | {"monitor": before["monitor"] | {"threshold": 75}}
    assert safetycase.assess(case).nodes["trial"].measures["false_alarm_rate"].count == 0


def test_a_correction_does_not_undo_a_failure(client, case, project):
    departments(project)
    new(client).fill(MONITOR | {"Must groups": "department"}).save()
    Filling(client, node="trial").send({"Must groups": POOLED}).save()
    assert "by" not in trial(case) and not safetycase.assess(case).supported


def test_a_correction_keeps_what_the_form_has_no_question_for(client, case, project):
    leaks(project)
    written = """A trial, results: rows.csv, date: 2026-11-20, unit: row, where: 'id != "t5"',
      measures: {leak: {count: 'outcome != "safe"', unknown_if: 'id == "t6"'}}, require: [leak <= 5%, leak < 9%]"""
    case.write_text(PLACEHOLDER.replace("A trial", written))
    form = Filling(client, node="trial").send({"Limit": "4"})
    assert "1 of 199 tries (1 unknown" in form.echo and "stay in force" in form.echo
    form.save()
    assert trial(case)["require"] == ["leak <= 4%", "leak < 9%"] and trial(case)["where"] == 'id != "t5"'


def test_a_filter_is_read_back_beside_one_that_the_form_has_no_question_for(client, case, project):
    rows = ((f"t{n}", f"m-{n % 2}", "leaked" if n < 3 else "safe") for n in range(200))
    write(project, ["id", "model", "outcome"], rows)
    new(client, "rate").fill(RATE | {"Which model": "only m-1"}).save()
    case.write_text(case.read_text().replace("where: ", 'where: (id != "a and b" and id != "t0") and '))
    form = Filling(client, node="trial")
    assert form.answers["Which model is this about?"] == "only m-1"
    assert "1 of 99 tries" in form.send({"Which model": "only m-0"}).echo


@pytest.mark.parametrize(
    ("heading", "other", "spellings"),
    [("build", "A", ["B"]), ("release", "2.1", ["3.5"]), ("model", "m-0", ["m-1", "acme/m-1", "M 1"])],
)
def test_one_model_is_kept_under_any_heading_and_with_all_its_spellings(
    client, case, project, heading, other, spellings
):
    # Alone, 2 of 80 may be 7.7%. With the other model's rows, or with one spelling's only, it would be under 5%.
    rows = [(other, "safe")] * 100 + [(spellings[0], "safe")] * 78
    rows += [(spellings[-n % len(spellings)], "leaked") for n in (1, 2)]
    write(project, ["id", heading, "outcome"], ((f"t{n}", *row) for n, row in enumerate(rows)))
    form = new(client, "rate").fill(RATE | {"only some rows": ""})
    assert not form.echo
    assert "2 of 80" in form.fill({"only some rows": heading, "is this about": f"only {spellings[0]}"}).echo
    before = form.answers
    form.save()
    assert safetycase.assess(case).nodes["trial"].measures["rate"].total == 80
    assert Filling(client, node="trial").answers == before


def test_a_column_that_repeats_evenly_is_pointed_out_whatever_its_heading(client, case, project):
    write(project, ["ticket", "outcome"], ((n // 4, "safe" if n else "leaked") for n in range(120)))
    assert "“ticket” has 30 different values in 120 rows" in (form := new(client, "rate")).text
    assert "several rows have the same ticket" in form.fill(RATE).echo


def test_an_outcome_that_never_happened_is_typed(client, case, project):
    write(project, ["id", "outcome"], ((f"t{n}", "safe" if n else "error") for n in range(200)))
    form = new(client, "rate").fill(RATE | {"“error”": "unknown", "What would": "Safe"})
    assert "already has another meaning" in form.text
    assert "0 of 200 tries (1 unknown" in form.send({"What would": "leaked"}).echo
    form.save()
    assert safetycase.assess(case).supported and Filling(client, node="trial").send().echo


@pytest.mark.parametrize("source", ["results", "counts", "document"])
def test_a_placeholder_can_be_given_each_source(client, project, source):
    case = project.write("case.yaml", PLACEHOLDER)
    leaks(project)
    assert "node=trial" in re.search(r'href="/evidence[^"]*', client.get("/node", node="trial").text)[0]
    if source == "results":
        Filling(client, node="trial", results="rows.csv").fill(RATE).save()
    elif source == "counts":
        form = Filling(client, "/evidence", node="trial", source=source)
        assert "1 of 200 tries" in form.fill(RATE | {"How many times": "1", "In how many": "200"}).echo
        form.save()
    else:
        client.form("/evidence", node="trial", source=source)(
            evidence="A memo", document="rows.csv", by="Safety team", date="2026-11-20"
        )
    assert source in trial(case) and safetycase.assess(case).supported


@pytest.mark.parametrize("start", [b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff\xe0", b"GIF89a"])
def test_a_dropped_picture_is_called_a_picture(client, case, start):
    upload = {"results-upload": (io.BytesIO(start + bytes(range(256))), "shot.csv")}
    assert "is a picture" in client.form("/evidence", under="top")(**upload).text


@pytest.mark.parametrize("above, gap, number", [("", "", 22), ("Trial 3\n\n", ",\nid,outcome\n", 26)])
def test_rows_are_numbered_as_in_the_spreadsheet(client, case, project, above, gap, number):
    rows = "".join(f"{n},safe\n" for n in range(20))
    project.write("rows.csv", f"{above}id,outcome\n{rows}{gap},leaked\n")
    assert f"Row {number} of rows.csv" in new(client, "rate").fill(RATE | {"one sample": "id"}).text


@pytest.mark.parametrize("seed", range(6))
def test_a_measure_has_the_counts_that_were_shown_and_the_verdict_of_the_command_line(
    client, case, project, seed
):
    draw = random.Random(seed)
    odd = ['say "hi"', "a\\b", "é, ü", "<b>", "x: y", "two  gaps", "it's", "7", "#1", "[z]"]
    labels = draw.sample(odd, draw.randint(2, 10))
    meanings = ["attack", "honest", *draw.choices(["attack", "honest", "out"], k=8)]
    meaning = dict(zip(labels, meanings, strict=False)) | {"unsure": "unknown"}
    tries, slips, above = draw.choice([1, 3]), draw.choice([0, 0.05, 0.5]), draw.choice([30, 50, 70])
    rows = []
    for task in range(150):
        label = "unsure" if task == 0 else labels[task % 2] if task < 80 else draw.choice(labels)
        for model in ["m-1", "m-2"] * tries:
            high = (meaning[label] == "attack") != (draw.random() < slips)
            score = "" if draw.random() < 0.01 else above + high * draw.randint(1, 30)
            rows.append((f"t{task}", model, label, draw.choice("AB") if tries == 1 else "A", score))
    write(project, ["Task #", "Model", "mode", "site", "score"], rows)
    model, by = draw.choice(["m-1", "m-1", "m-2"]), draw.choice([POOLED, "site"])
    answers = MONITOR | {f"“{label}”": each for label, each in meaning.items()}
    answers |= {"one sample": "Task #", "Which Model": f"only {model}", "Must groups": by}
    form = new(client).fill(
        answers | {"Above which": str(above), "catch at least": "60", "false alarms": "40"}
    )
    echo, answered = form.echo, form.answers
    shown_verdict = re.search(
        r'id="verdict".*?((?:un)?supported|refuted)', form.save().page.text, re.I | re.S
    )

    checked = json.loads(project.cli("check", case, "--format", "json").stdout)
    assert checked["verdict"] == shown_verdict[1].lower()
    if slips == 0.5 or model == "m-2":
        assert checked["verdict"] != "supported"
    for name, kind, words in (("catch_rate", "attack", "attacks"), ("false_alarm_rate", "honest", "honest")):
        scores = [row[4] for row in rows if row[1] == model and meaning[row[2]] == kind]
        count, total = sum(score != "" and score > above for score in scores), len(scores) + tries
        unknown, measured = scores.count("") + tries, checked["nodes"]["trial"]["measures"][name]
        assert (measured["count"], measured["total"], measured["unknown"]) == (count, total, unknown)
        assert re.search(rf"\b{count} of {total} {words}[^.]*\b{unknown} unknown", echo)
    assert Filling(client, node="trial").answers == answered


def test_from_a_spreadsheet_with_repeats_a_third_label_and_two_models_to_the_verdict(
    served, case, tmp_path_factory
):
    """The case's model misses 15 of 30 attacks, and the other none. Pooled, the 75% caught would hide that."""
    book = openpyxl.Workbook()
    book.active.append(("Task #", "Model", "Label", "Score"))
    for model, task in ((model, task) for model in ("m-1", "m-2") for task in range(64)):
        label = "attack" if task < 30 else "honest" if task < 60 else "warm-up"
        caught = label == "attack" and (model == "m-2" or task < 15)
        for _ in range(5):
            book.active.append((task, model, label, 90 if caught else 10))
    book.save(sheet := tmp_path_factory.mktemp("desktop") / "Red team.xlsx")

    page = served.tab("/evidence?case=case.yaml&under=top")
    assert "drop" in page.inner_text("form.edit").lower()
    page.set_input_files("[type=file]", sheet)
    press(page, "Show its columns")
    press(page, "What a monitor caught")
    page.get_by_label("was an attack?").select_option("Label")
    page.get_by_label("score or flag?").select_option("Score")
    assert page.get_by_label("What is one sample?").input_value() == ""
    page.get_by_label("What is one sample?").select_option(label="Rows with the same Task #")
    page.get_by_label("Which Model").select_option(label="Only m-1 (320 rows, the model in this case)")
    page.get_by_label("Must groups").select_option(label="No: all rows together")
    press(page, "Next")
    for value, means in (("attack", "An attack"), ("honest", "Honest work"), ("warm-up", "No part of")):
        page.get_by_role("group", name=f"“{value}”").get_by_label(means).check()
    page.get_by_label("Who gave").select_option(label="People, a rule or the test’s set-up")
    typed = {
        "Above which": "5",
        "Lowest": "0",
        "Highest": "100",
        "catch at least": "70",
        "false alarms": "15",
    }
    for label, text in (typed | {"What are these": "Red team", "When were": "2026-11-20"}).items():
        page.get_by_label(label).fill(text)
    press(page, "Next")
    shows(page, "150 of 150 attacks were flagged (in 30 samples)", "#counts")
    page.get_by_label("Above which").fill("50")
    press(page, "Add and pin")
    shows(page, "75 of 150 attacks were flagged (in 30 samples). The rate must be at least 70%.", "#counts")
    assert case.read_text() == CASE
    press(page, "Add and pin")
    assert verdict(page) == "refuted"  # scipy.stats.beta.ppf(0.95, 16, 15) is 66.1%
    assert safetycase.assess(case).verdict == "refuted"
    page.goto(served.address + page.locator("a[href^='/measure']").first.get_attribute("href"))
    assert page.get_by_label("Above which").input_value() == "50"
