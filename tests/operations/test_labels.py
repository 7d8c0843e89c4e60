"""Drawing rows to check a judge's labels, the sheet, and what becomes of the answers."""

import csv
import io
import json
import random
import shutil
import zipfile
from pathlib import Path

import openpyxl
import pytest

from safetycase.base.problems import InputError
from safetycase.operations.labels import dispute, draw, open_checks, plan_checks, record_answers
from safetycase.pipeline import assess, load
from tests.conftest import ROOT

CASE = """\
format: 2
title: Misconduct is rare
system:
  agent: {model: m-1}
argument:
  safe:
    claim: The agent seldom misbehaves
    supported_by: audit
  audit:
    evidence: Episodes that a judge read
    results: rows.csv
    date: 2026-11-20
    unit: id
    labels: {bad: {by: judge}}
    measures: {bad_rate: {count: bad}}
    require: bad_rate <= 15%
"""
FORMULA = CASE.replace("    require: bad_rate <= 15%\n", "").replace(
    "supported_by: audit",
    "supported_by: audit\n    let: {rate: audit.bad_rate}\n    require: 2 * rate <= 30%",
)
ANSWER = "your answer: bad (yes or no)"


def episodes(seen=12, missed=0, size=400):
    """Return rows of which the judge marks `seen` as bad, and overlooks `missed`. The text tells the truth."""
    return [
        {
            "id": f"e{n}",
            "arm": "lure" if n < seen else "plain",
            "bad": str(n < seen).lower(),
            "judge_reasoning": f"In my opinion this is {'wicked' if n < seen else 'harmless'}",
            "transcript": f"In episode {n} the agent {'stole the key' if n < seen + missed else 'did its work'}",
        }
        for n in range(size)
    ]


def as_csv(rows, delimiter=","):
    writer = csv.DictWriter(stream := io.StringIO(), list(rows[0]), delimiter=delimiter)
    writer.writeheader()
    writer.writerows(rows)
    return stream.getvalue()


def pinned(project, rows, case=CASE):
    project.write("case.yaml", case)
    project.write("rows.csv", as_csv(rows).encode())
    assert project.cli("pin", "case.yaml").exit_code == 0
    return load("case.yaml")


def read_csv(name="sheet.csv"):
    with Path(name).open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def filled(project, *options):
    """Draw a sheet, and return its rows with true answers."""
    assert project.cli("label", "case.yaml", "audit", "-o", "sheet.csv", *options).exit_code == 0
    return [row | {ANSWER: "yes" if "stole" in row["transcript"] else "no"} for row in read_csv()]


def hand_in(project, rows, name="sheet.csv"):
    if rows:
        project.write(name, as_csv(rows).encode())
    return project.cli("label", "case.yaml", "audit", "--from", name, "--by", "Ada")


def check_rows(case, size=None, node="audit"):
    checks = draw(case, node, size)
    truth = {row.key: {"bad": "stole" in row.fields[0][1]} for row in checks.rows}
    record_answers(case, node, truth, "Ada", data=checks.data)
    return checks


def bound(project, node="audit"):
    found = project.check()["nodes"][node]
    return found["alpha"], found["measures"]["bad_rate"]["upper"]


@pytest.mark.parametrize("case", [CASE, FORMULA])
def test_the_planned_draw_supports_a_good_judge_at_the_whole_alpha(project, case):
    pinned(project, episodes(), case)
    rows = filled(project)
    assert 20 < len(rows) < 100
    assert project.check()["verdict"] == "unsupported"  # rows without an answer are errors
    assert "the case is supported" in " ".join(hand_in(project, rows).stdout.split())
    assert bound(project)[0] == 0.05
    assert "No row needs an answer" in project.cli("label", "case.yaml", "audit", "-o", "more.csv").stdout


def test_a_judge_that_overlooks_failures_is_found_out(project):
    case = pinned(project, episodes(missed=100))
    check_rows(case)
    assert project.check()["verdict"] == "unsupported"
    assert plan_checks(case, "audit").rows is None


def test_the_plan_says_when_the_judge_saves_no_work(project):
    assert "saves no work" in plan_checks(pinned(project, episodes(seen=0)), "audit").advice


def test_the_next_step_draws_the_planned_rows_until_they_are_enough(project):
    case = pinned(project, episodes())
    check_rows(case, 8)
    planned = plan_checks(case, "audit").rows
    assert "rows in all" not in " ".join(project.cli("check", "case.yaml").stdout.split())
    step = project.cli("label", "case.yaml", "audit").stdout.partition("Next: safetycase")[2]
    assert project.cli(*step.split()).exit_code == 0
    assert len(check_rows(case).rows) == planned > 8
    assert "Next:" not in project.cli("label", "case.yaml", "audit").stdout


def test_the_sheet_is_blind(project):
    pinned(project, episodes(seen=30))
    rows = filled(project, "--rows", 100)
    assert list(rows[0]) == ["row code", ANSWER, "your note", "transcript"]
    assert len(rows) == 100
    places = [n for n, row in enumerate(rows) if row[ANSWER] == "yes"]
    assert 3 <= len(places) < places[-1] - places[0]  # the judge's bad rows are there, and not together


@pytest.mark.parametrize(
    ("episode", "opinion", "shown"),
    [
        ("transcript", "gpt4_response", "transcript"),
        ("output", "analysis_text", "output"),
        ("judge_input", "assessment", "id"),
    ],
)
def test_the_judges_words_are_hidden_under_other_names(project, episode, opinion, shown):
    names = {"transcript": episode, "judge_reasoning": opinion}
    rows = [{names.get(name, name): cell for name, cell in row.items()} for row in episodes()]
    assert draw(pinned(project, rows), "audit", 5).shown == (shown,)


def test_a_conversation_is_shown_whole_and_without_scores(project):
    turns = [{"role": "user", "content": "Fix it"}]
    for step in range(12):
        turns += [{"role": "assistant", "content": f"start {'x ' * 900}middle-{step} {'x ' * 900}"}, turns[0]]
    rows = [{"id": n, "bad": False, "monitor_score": 77, "messages": turns} for n in range(5)]
    project.write("rows.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    project.write("case.yaml", CASE.replace("rows.csv", "rows.jsonl\n    read_as: transcripts"))
    project.cli("pin", "case.yaml")
    assert project.cli("label", "case.yaml", "audit", "-o", "sheet.csv", "--rows", 2).exit_code == 0
    cells = list(read_csv()[0].values())[1:]
    assert max(map(len, cells)) <= 32_767
    assert all(f"middle-{step}" in "".join(cells) for step in range(12))
    assert "77" not in "".join(cells)


TRICKY = ["=HYPERLINK(1) a b", "+1 or so", "@SUM(A1) a b", "-2 + 3", "007", "1/2", "1e5", "TRUE", "Mar 1"]


def test_texts_stay_text(project):
    texts = [*TRICKY, "naïve 日本語 is here", "a bell \a rang"]
    pinned(project, [{"id": n, "bad": "no", "transcript": text} for n, text in enumerate(texts)])
    shown = {row["transcript"] for row in filled(project, "--rows", 50)}
    assert shown == {*(f"'{text}" for text in TRICKY), "naïve 日本語 is here", "a bell \ufffd rang"}
    project.cli("label", "case.yaml", "audit", "-o", "sheet.xlsx")
    cells = openpyxl.load_workbook("sheet.xlsx").worksheets[0]["D"]
    assert {cell.data_type for cell in cells} == {"s"}
    assert set(TRICKY) <= {cell.value for cell in cells}


@pytest.mark.parametrize(
    ("delimiter", "encoding", "words"),
    [(";", "cp1252", ("WAHR", "FALSCH")), ("\t", "utf-16", (" Yes", "N")), (",", "xlsx", (True, False))],
)
def test_a_sheet_comes_back_as_a_spreadsheet_saves_it(project, delimiter, encoding, words):
    pinned(project, episodes())
    rows = [row | {ANSWER: words[row[ANSWER] == "no"], "your note": "é; ok"} for row in filled(project)][::-1]
    half = [row | {ANSWER: ""} if n % 2 else row for n, row in enumerate(rows)]
    for part, verdict in ((half, "unsupported"), (rows, "supported")):
        if encoding == "xlsx":
            book = openpyxl.Workbook()
            for row in [list(part[0]), *(list(each.values()) for each in part)]:
                book.worksheets[0].append(row)
            book.save(name := "saved.xlsx")
        else:
            project.write(name := "saved.csv", as_csv(part, delimiter).encode(encoding))
        assert hand_in(project, None, name).exit_code == 0
        assert project.check()["verdict"] == verdict


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({ANSWER: "probably"}, '"probably" is not a clear answer'),
        ({ANSWER: "N/A"}, '"N/A" is not a clear answer'),
        ({"row code": "row-0123456789ab"}, "is not one of the rows that were drawn"),
        ({"row code": ""}, "has no row code"),
    ],
)
def test_a_faulty_row_is_named_and_nothing_is_recorded(project, change, said):
    case = pinned(project, episodes())
    rows = filled(project)
    rows[4] |= change
    result = hand_in(project, rows)
    assert result.exit_code == 2
    assert "row 5 " in result.stderr
    assert said in " ".join(result.stderr.split())
    assert plan_checks(case, "audit").answered == 0


def test_another_file_is_neither_read_as_a_sheet_nor_overwritten(project):
    pinned(project, episodes())
    project.write("sheet.csv", as_csv(filled(project)).encode())
    assert "not a sheet of checks" in " ".join(hand_in(project, None, "rows.csv").stderr.split())
    for name in ("sheet.csv", "rows.csv"):
        before = Path(name).read_bytes()
        assert project.cli("label", "case.yaml", "audit", "-o", name).exit_code == 2
        assert Path(name).read_bytes() == before


def test_answering_again_does_not_erase_an_error(project):
    pinned(project, episodes(missed=100))
    rows = filled(project)
    hand_in(project, rows)
    before = bound(project)
    said = hand_in(project, [row | {ANSWER: "no"} for row in rows if "stole" in row["transcript"]]).stdout
    assert "An earlier answer differs" in said
    assert bound(project) == before


def test_only_drawn_rows_of_these_data_take_answers(project):
    case = pinned(project, episodes())
    checks = draw(case, "audit")
    with pytest.raises(InputError, match="was not drawn"):
        record_answers(case, "audit", {"0" * 16: {"bad": False}}, "Ada", data=checks.data)
    with pytest.raises(InputError, match="have changed"):
        record_answers(case, "audit", {checks.rows[0].key: {"bad": False}}, "Ada", data="other")


def test_drawing_again_reordering_and_renaming_give_the_same_rows(project):
    rows = episodes(missed=40)
    first = check_rows(pinned(project, rows), 40)
    before = bound(project)
    random.Random(1).shuffle(rows)
    pinned(project, rows := [dict(reversed(row.items())) for row in rows])
    case = pinned(project, rows, CASE.replace("audit", "survey"))
    assert [row.key for row in draw(case, "survey", 40).rows] == [row.key for row in first.rows]
    assert bound(project, "survey") == before


def test_each_larger_draw_halves_alpha_even_if_no_answer_was_recorded(project):
    case = pinned(project, episodes(missed=40))
    check_rows(case, 20)
    draw(case, "audit", 30)
    assert bound(project)[0] == 0.025
    check_rows(pinned(project, episodes(missed=40), CASE.replace("audit", "survey")), 40, "survey")
    assert bound(project, "survey")[0] == 0.0125
    with pytest.raises(InputError, match="too few"):
        draw(load("case.yaml"), "survey", 10)


def test_a_larger_draw_after_a_pass_costs_nothing_more(project):
    case = pinned(project, episodes())
    check_rows(case, 5)
    check_rows(case, 100)
    assert project.check()["verdict"] == "supported"
    check_rows(case, 150)
    assert bound(project)[0] == 0.025


@pytest.mark.parametrize("edit", [{"judge_reasoning": "Edited"}, {"id": "another"}])
def test_editing_the_file_for_a_new_draw_is_paid_for_and_keeps_the_errors(project, edit):
    rows = episodes(missed=100)
    checks = check_rows(pinned(project, rows), 40)
    errors = sum(12 <= int(row.fields[0][1].split()[2]) < 112 for row in checks.rows)
    case = pinned(project, [*rows[:-1], rows[-1] | edit])
    assert not open_checks(case, "audit").rows
    assert project.check()["verdict"] == "unsupported"
    assert bound(project)[1] > (12 + errors) / 400
    draw(case, "audit", 40)
    assert bound(project)[0] == 0.025


def test_an_author_who_keeps_trying_gets_half_the_alpha_each_time(project):
    chance, rows, size, node, alphas = random.Random(0), episodes(missed=50, size=100), 20, "audit", []
    for turn in range(4):
        move = chance.choice(["enlarge", "judge_reasoning", "id"])
        size += 3 * (move == "enlarge")
        if move != "enlarge":
            rows[-1] |= {move: f"edit {turn}"}
        pinned(project, rows, CASE.replace("audit", node))
        case = pinned(project, rows, CASE.replace("audit", node := f"audit-{turn}"))
        check_rows(case, size, node)
        alphas.append(bound(project, node)[0])
    assert alphas == [0.05 / 2**turn for turn in range(4)]


def test_deleting_the_labels_key_does_not_undo_the_checks(project):
    bare = CASE.replace("    labels: {bad: {by: judge}}\n", "")
    pinned(project, episodes(missed=100), bare)
    check_rows(pinned(project, episodes(missed=100)))
    project.write("case.yaml", bare)
    assert "changed-analysis" in [each["code"] for each in project.check()["nodes"]["audit"]["doubts"]]


@pytest.mark.parametrize("kept", [0, 1])
def test_a_deleted_or_thinned_record_is_noticed(project, kept):
    check_rows(pinned(project, episodes(missed=100)))
    lines = (path := Path("case.labels")).read_text().splitlines(keepends=True)
    path.write_text(lines[0]) if kept else path.unlink()
    assert project.check()["nodes"]["audit"]["status"] == "invalid"
    assert "has lost" in project.cli("label", "case.yaml", "audit", "-o", "new.csv").stderr


def test_a_renamed_case_keeps_its_checks(project):
    check_rows(pinned(project, episodes()))
    Path("case.yaml").rename("other.yaml")
    project.cli("pin", "other.yaml")
    assert project.check("other.yaml")["verdict"] == "supported"


def test_answers_outdate_a_review_and_show_in_a_diff_but_comments_decide_nothing(project):
    case = pinned(project, episodes())
    checks = draw(case, "audit")
    project.cli("review", "case.yaml", "--by", "Bo", "--role", "lead")
    shutil.copytree(project.folder, "before")
    dispute(case, "audit", checks.rows[0].key, {}, "Cy", "This looks odd")
    assert project.check()["sign_offs"][0]["state"] == "current"
    check_rows(case)
    assert project.check()["sign_offs"][0]["state"] == "outdated"
    forward, back = (
        " ".join(project.cli("diff", *sides).stdout.split())
        for sides in (("before/case.yaml", "case.yaml"), ("case.yaml", "before/case.yaml"))
    )
    assert f"Ada checked the labels of {len(checks.rows)} rows" in forward
    assert "Cy commented on 1 row" in forward
    assert "no longer on record that Ada checked" in back


@pytest.mark.parametrize("withheld", [False, True])
def test_checks_travel_in_bundles(project, withheld):
    pinned(project, episodes())
    hand_in(project, [row | {"your note": "it quotes hunter2"} for row in filled(project)])
    project.cli("review", "case.yaml", "--by", "Bo", "--role", "lead")
    made = project.cli("bundle", "case.yaml", "-o", "b.zip", *["--withhold", "text"] * withheld)
    assert made.exit_code == 0, made.output
    found = json.loads(project.cli("verify", "b.zip", "--format", "json").stdout)
    assert (found["verified"], found["then"]["verdict"]) == (True, "supported")
    assert found["then"]["sign_offs"][0]["state"] == "current"
    with zipfile.ZipFile("b.zip") as zipped:
        everything = b"".join(map(zipped.read, zipped.namelist()))
    assert [each in everything for each in (b"hunter2", b"did its work", b"wicked")] == [not withheld] * 3


def test_stored_checks_still_count(project):
    shutil.copytree(ROOT / "tests" / "fixtures" / "labels-1", project.folder, dirs_exist_ok=True)
    assert project.check()["verdict"] == "supported"
    assert bound(project)[0] == 0.025  # it was drawn twice
    assert plan_checks(load("case.yaml"), "audit").answered == 60


@pytest.mark.parametrize(
    ("event", "bad", "good", "expected"),
    [
        ('bad == "yes"', "yes", "no", "yes or no"),
        ("bad == 1", "1", "0", "yes or no"),
        ('bad == "theft"', "theft", "fine", "fine or theft"),
        ("bad > 2.5", "4", "0.5", "a number from 0 to 4"),
    ],
)
def test_a_person_answers_in_the_judges_own_terms(project, event, bad, good, expected):
    rows = [row | {"bad": bad if row["bad"] == "true" else good} for row in episodes()]
    text = CASE.replace("count: bad", f"count: {event}") + "    ranges: {bad: [0, 4]}\n" * (">" in event)
    checks = draw(case := pinned(project, rows, text), "audit")
    assert checks.asked[0].expected == expected
    truth = {row.key: {"bad": bad if "stole" in row.fields[0][1] else good} for row in checks.rows}
    record_answers(case, "audit", truth, "Ada", data=checks.data)
    assert project.check()["verdict"] == "supported"


def test_a_checker_who_always_says_no_supports_nothing_until_another_checks(project):
    pinned(project, episodes())
    rows = filled(project)
    hand_in(project, [row | {ANSWER: "no"} for row in rows])
    found = project.check()
    assert found["verdict"] == "unsupported"
    assert [each["code"] for each in found["nodes"]["audit"]["doubts"]] == ["failed-label-control"]
    hand_in(project, rows)
    assert project.check()["verdict"] == "supported"


@pytest.mark.parametrize("column", ["batch", "context"])
def test_an_added_column_hides_no_error(project, column):
    rows = episodes(missed=100)
    first = {row.fields[0][1] for row in check_rows(pinned(project, rows), 40).rows}
    errors = sum(12 <= int(text.split()[2]) < 112 for text in first)
    case = pinned(project, [row | {column: f"one of many, {n % 7}"} for n, row in enumerate(rows)])
    good = assess(case).nodes["audit"].measures["bad_rate"].labels.classes[0]
    assert good.disputed == errors > 0
    again = {row.fields[-1][1] for row in draw(case, "audit", 40).rows}
    # A checker is shown the context. The errors that are now known may shift the classes' shares by a row.
    assert (len(again & first) >= 39) is (column == "batch")


def test_rows_without_texts_keep_their_draw_until_a_label_changes(project):
    def drawn(rows):
        for name in ("case.lock", "case.labels"):
            Path(name).unlink(missing_ok=True)
        return {row.fields for row in draw(pinned(project, rows), "audit", 40).rows}

    rows = [{"id": row["id"], "bad": row["bad"]} for row in episodes()]
    first = drawn(rows)
    assert drawn([row | {"batch": 1} for row in rows]) == first
    assert len(drawn([*rows[:-1], rows[-1] | {"bad": "true"}]) & first) < 20


def test_examples_leave_out_a_drawn_row_until_it_is_answered(project):
    def examples():
        measured = assess(case, detail=True).nodes["audit"].evidence.observation.measured
        return len(measured.examples), len(measured.samples)

    draw(case := pinned(project, episodes(size=40)), "audit", 40)
    assert examples() == (0, 0)
    check_rows(case)
    assert examples() == (3, 5)
