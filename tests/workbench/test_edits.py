"""What the forms do to the files."""

import codecs
import difflib
import io
import tempfile
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import safetycase
from tests.workbench.conftest import CASE, Client
from tests.workbench.measuring import Filling


def changes(before, after):
    return [line for line in difflib.ndiff(before.splitlines(), after.splitlines()) if line[0] in "+-"]


def test_rewording_changes_one_line_and_keeps_its_comment(client, case):
    got = client.form("/edit", node="low")(claim="Leaks: rare, # or so")
    assert changes(CASE, case.read_text()) == [
        "-     claim: Leaks are rare   # as measured",
        "+     claim: 'Leaks: rare, # or so'   # as measured",
    ]
    assert "The lines that changed" in got.text


@pytest.mark.parametrize("node", ["top", "low", "trial"])
def test_saving_an_untouched_form_writes_nothing(client, case, node):
    assert "Nothing was changed" in client.form("/edit", node=node)().text
    assert case.read_text() == CASE


def test_windows_line_ends_and_a_byte_order_mark_survive_an_edit_and_its_undoing(client, case):
    case.write_bytes(before := codecs.BOM_UTF8 + CASE.replace("\n", "\r\n").encode())
    client.form("/add", under="low", kind="assumption")(assumption="Tasks are like\r\nreal ones")
    after = case.read_bytes()
    assert after.startswith(codecs.BOM_UTF8) and after.count(b"\n") == after.count(b"\r\n") > before.count(
        b"\n"
    )
    client.send("POST", "/undo", {}, data={"edits": 1})
    assert case.read_bytes() == before


def test_a_file_that_changed_on_disk_is_not_overwritten(client, case):
    send = client.form("/edit", node="low")
    case.write_text(theirs := CASE.replace("A drill", "Their drill"))
    got = send(claim="Mine")
    assert case.read_text() == theirs
    assert "has changed since" in got.text and ">Mine</textarea>" in got.text

    client.form("/edit", node="low")(claim="Mine")
    case.write_text(theirs := case.read_text().replace("Mine", "Theirs"))
    assert client.send("POST", "/undo", {}, data={"edits": 1}).status_code == 422
    assert case.read_text() == theirs


def test_a_failed_write_leaves_the_file_whole(client, case, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    assert "No space left" in client.form("/edit", node="low")(claim="Mine").text
    assert (case.read_text(), list(case.parent.glob("*.tmp"))) == (CASE, [])


def test_moving_and_removing_keep_the_argument_whole(client, case):
    client.form("/move", node="drill")(to="low")
    nodes = safetycase.load(case).nodes
    assert (nodes["low"].supported_by, nodes["watched"].spec.undeveloped) == (("trial", "drill"), True)
    assert not safetycase.assess(case).supported
    client.form("/remove", node="watched")()
    assert safetycase.assess(case).supported
    client.form("/remove", node="low")()
    assert list(safetycase.load(case).nodes) == ["top"]


def test_a_link_that_would_make_a_loop_is_neither_offered_nor_taken(client, case):
    assert 'value="top"' not in client.get("/edit", node="low").text
    assert "not one of the choices" in client.form("/edit", node="low")(supported_by=["top"]).text
    assert case.read_text() == CASE


@pytest.mark.parametrize(
    ("stored", "typed", "saved"),
    [
        ("leak <= 5%", {"limit leak <=": "0.5"}, "leak <= 0.5%"),
        ("leak <= 0.05", {"limit leak <=": "0.04"}, "leak <= 0.04"),
        ("leak <= 0.05", {"limit leak <=": "4"}, "leak <= 0.05"),
        ("[leak <= 1/3, leak < 9%]", {"limit leak <": ""}, "[leak <= 1/3]"),
        ("[leak <= 5%]", {"require": "leak >= 1%"}, "[leak <= 5%, leak >= 1%]"),
        ("leak <= 5%", {"events leak": "101", "limit leak <=": "4"}, "leak <= 5%"),
    ],
)
def test_each_limit_has_a_number_field_and_the_others_stay(client, case, stored, typed, saved):
    case.write_text(CASE.replace("leak <= 5%", stored))
    client.form("/edit", node="trial")(**typed)
    assert case.read_text() == CASE.replace("leak <= 5%", saved)


def test_a_formulas_assumption_of_independence_is_chosen_in_the_form(client, case):
    formula = "let: {a: trial.leak, b: drill.catch}\n    require: a * (1 - b) <= 1%\n    in_context_of: apart"
    text = CASE.replace("[low, watched]", f"[low, watched]\n    {formula}")
    case.write_text(text + "  apart: {assumption: Leaks and misses are independent}\n")
    assert [each.code for each in safetycase.assess(case).nodes["top"].doubts] == ["undeclared-independence"]
    client.form("/edit", node="top")(independent="apart")
    assert not safetycase.assess(case).nodes["top"].doubts


def test_loosening_a_limit_does_not_undo_a_failure(client, case):
    answers = {"How many times": "30", "In how many": "100", "must be": "<=", "Limit": "5"}
    answers |= {"What are these": "Second trial", "When were": "2026-11-21"}
    Filling(client, "/evidence", under="low", source="counts").fill(answers).save()
    assert safetycase.assess(case).nodes["low"].status == "refuted"
    client.form("/edit", node="second-trial")(**{"limit rate <=": "50"})
    assert "rate <= 50%" in case.read_text() and not safetycase.assess(case).supported
    client.form("/remove", node="second-trial")()
    assert not safetycase.assess(case).supported


@pytest.mark.parametrize(
    ("way", "typed"),
    [
        ("accept", {"reason": "It is small", "by": "Safety team", "until": "2027-01-10"}),
        ("link", {"rebutted_by": ["drill"]}),
        (
            "document",
            {"evidence": "A memo", "by": "Safety team", "date": "2026-11-30", "document": "memo.txt"},
        ),
    ],
)
def test_each_way_of_answering_a_defeater(client, case, project, way, typed):
    project.write("memo.txt", "A memo")
    client.form("/add", under="low", kind="defeater")(defeater="Tasks too easy")
    assert not safetycase.assess(case).supported
    client.form("/answer", node="tasks-too-easy", way=way)(**typed)
    assert safetycase.assess(case).supported


def test_a_decision_is_refused_if_the_evidence_changed_behind_the_page(client, case, project):
    project.write("memo.txt", "One")
    memo = {"evidence": "A memo", "by": "Safety team", "date": "2026-11-30", "document": "memo.txt"}
    client.form("/evidence", under="low", source="document")(**memo)
    send = client.form("/review")
    project.write("memo.txt", "Another")
    assert "has changed since" in send(by="A reviewer", role="Safety lead", decision="approve").text
    assert not safetycase.assess(case).sign_offs


def test_a_comment_is_in_reports_and_bundles_and_outdates_no_approval(client, case, project):
    client.form("/review")(by="A reviewer", role="Safety lead", decision="approve")
    client.send("POST", "/comment", {"node": "low"}, data={"by": "An auditor", "text": "Why only one trial?"})
    assert safetycase.assess(case).cleared
    assert "Why only one trial?" in client.get("/download/html").text
    project.write("out/case.zip", packed := client.get("/download/zip").data)
    assert "project/case.comments" in zipfile.ZipFile(io.BytesIO(packed)).namelist()
    assert project.cli("verify", "out/case.zip").exit_code == 0


def test_stored_comments_open_and_damaged_ones_are_named(project, case):
    stored = Path(__file__).parents[1] / "fixtures" / "format-2" / "comments" / "case.comments"
    project.write("case.comments", stored.read_bytes())
    [comment] = safetycase.assess(case).comments
    assert (comment.node, comment.by, comment.body) == ("low", "An auditor", "Why only one trial?")
    project.write("case.comments", stored.read_bytes()[:-9])
    assert "case.comments" in project.cli("check", "case.yaml").output


STEPS = st.tuples(
    st.sampled_from(["claim", "assumption", "defeater", "reword", "move", "remove"]),
    st.integers(0, 50),
    st.text(min_size=1, max_size=30)
    | st.sampled_from(["no", "1e3", "a: b", "# c", "- d", "*e", "f\ng", "'", '"']),
)


def lines_by_node(text):
    """Each line that is not blank, under the node that it belongs to. A comment on its own line belongs to none."""
    found, node = {}, ""
    for line in text.splitlines(keepends=True):
        if line[:2] == "  " and line[2] not in " #\r\n" and "argument:" in "".join(found.get("", ())):
            node = line.strip().rstrip(":").strip("\"'")
        if line.strip():
            found.setdefault("" if line.startswith(("#", "  #")) else node, []).append(line)
    return found


@settings(max_examples=25)
@given(st.lists(STEPS, min_size=1, max_size=4), st.sampled_from(["\n", "\r\n"]))
def test_random_edits_keep_every_untouched_line_and_undo_restores_every_byte(steps, end):
    with tempfile.TemporaryDirectory() as folder:
        path, client = Path(folder, "case.yaml"), Client(Path(folder))
        path.write_bytes(first := CASE.replace("\n", end).encode())
        for what, number, text in steps:
            was, before = safetycase.load(path).nodes, lines_by_node(path.read_bytes().decode())
            node = list(was.values())[number % len(was)]
            if what == "reword":
                got = client.form("/edit", node=node.id)(**{node.kind: text})
            elif what in ("move", "remove"):
                got = client.form(f"/{what}", node=node.id)(to=list(was)[number // 2 % len(was)])
            else:
                got = client.form("/add", under=node.id, kind=what)(**{what: text})
            assert got.status_code < 500
            now, after = safetycase.load(path).nodes, lines_by_node(path.read_bytes().decode())
            same = [each for each in was if each in now and was[each].spec == now[each].spec]
            assert [after[each] for each in ["", *same]] == [before[each] for each in ["", *same]]
        while count := len(client.workspace.history[path.resolve()]):
            client.send("POST", "/undo", {}, data={"edits": count})
        assert path.read_bytes() == first
