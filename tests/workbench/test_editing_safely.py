"""Editing a case while an editor changes it too, and the frame of every page."""

import io

import pytest

import safetycase
from safetycase import scaffold
from safetycase.cli.serve import _project_around
from tests.workbench.conftest import CASE, Client
from tests.workbench.test_in_browser import press, shows

NOTES = CASE + "  scope:\n    context: The scope\n  terms:\n    context: The terms\n"
FORMULA = CASE.replace(
    "[low, watched]", "[low, watched]\n    let: {leaks: trial.leak}\n    require: leaks <= 10%"
)


def test_ticks_merge_with_an_editors_and_a_clash_shows_both_versions(served, case):
    case.write_text(mine := NOTES.replace("supported_by: trial", "supported_by: [trial, drill]"))
    page = served.tab("/edit?case=case.yaml&node=low")
    page.get_by_label("A drill").uncheck()
    page.get_by_label("The scope").check()
    page.get_by_label("Claim", exact=True).fill("My words")
    theirs = mine.replace("[trial, drill]", "[trial, drill, watched]\n    in_context_of: terms")
    case.write_text(theirs.replace("Leaks are rare", "Their words"))
    press(page, "Save")
    assert page.locator(".clash dd").all_inner_texts() == ["Their words", "My words"]
    assert page.evaluate("document.activeElement.name") == "claim"
    press(page, "Save")
    low = safetycase.load(case).nodes["low"]
    assert (low.text, low.supported_by, low.in_context_of) == (
        "My words",
        ("trial", "watched"),
        ("terms", "scope"),
    )


def test_a_field_that_an_editor_adds_is_not_erased(client, case):
    send = client.form("/settings")
    case.write_text(CASE.replace("{model: m-1}", "{model: m-1, temperature: 0}"))
    assert 'name="system.agent.temperature" aria-describedby="f-7-help" type="text" value="0"' in send().text


def test_a_move_cuts_only_the_link_chosen(client, case):
    shared = CASE.replace("supported_by: trial", "supported_by: [trial, drill]")
    case.write_text(shared)
    client.form("/move", node="drill")(to="top")
    assert case.read_text() == shared
    client.form("/move", node="drill")(to="top", **{"from": "low"})
    nodes = safetycase.load(case).nodes
    assert [name for name, each in nodes.items() if "drill" in each.supported_by] == ["top", "watched"]


@pytest.mark.parametrize("template", ["results", *scaffold.TEMPLATES])
def test_the_claim_typed_is_the_top_claim(client, case, project, template):
    send = client.form("/new")
    send(title="Nothing: leaks", model="m-1", template=template)
    made = safetycase.load(project.folder / "nothing-leaks/case.yaml")
    assert [made.nodes[each].text for each in made.tops] == ["Nothing: leaks"]


def test_a_form_sent_twice_is_recorded_once_but_a_new_form_counts(client, case):
    decide = client.form("/review")
    for _ in range(2):
        decide(by="A reviewer", role="Safety lead", decision="approve")
    assert len(safetycase.assess(case).sign_offs) == 1
    add = client.form("/add", under="low", kind="context")
    assert ["Added the context" in add(context="Scope").text for _ in range(2)] == [True, True]
    assert case.read_text().count("context: Scope") == 1
    client.form("/add", under="low", kind="context")(context="Scope")
    assert case.read_text().count("context: Scope") == 2


def test_a_comment_sent_twice_by_the_browser_is_saved_once(served, case):
    page = served.tab("/node?case=case.yaml&node=low")
    page.get_by_label("Your comment").fill("Too easy")
    page.get_by_label("Your name").fill("An auditor")
    page.evaluate(
        "f => fetch((f = document.querySelector('#text').form).action, {method: 'POST', body: new FormData(f)})"
    )
    press(page, "Save the comment")
    assert len(safetycase.assess(case).comments) == 1


@pytest.mark.parametrize("path", ["/edit", "/remove"])
def test_undo_keeps_an_unrelated_edit_and_restores_comments(client, case, path):
    def elsewhere(text):
        return "# New\n" + text.replace("A drill", "Their drill")

    client.form(path, node="low")(claim="Mine")
    case.write_text(elsewhere(case.read_text()))
    client.send("POST", "/undo", {}, data={"edits": 1})
    assert case.read_text() == elsewhere(CASE)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("context: Scope", "context: Scope\n    note: Theirs"),
        ("by: drill", "by: drill\n    in_context_of: scope"),
    ],
)
def test_undo_is_refused_when_an_editor_built_on_the_edit(client, case, old, new):
    client.form("/add", under="low", kind="context")(context="Scope")
    case.write_text(theirs := case.read_text().replace(old, new))
    assert "cannot be undone" in client.send("POST", "/undo", {}, data={"edits": 1}).text
    assert case.read_text() == theirs


def test_a_form_survives_a_malformed_file_and_the_error_takes_the_focus(served, case):
    page = served.tab("/edit?case=case.yaml&node=low", viewport={"width": 360, "height": 500})
    page.get_by_label("Claim", exact=True).fill("My words")
    case.write_text(CASE + "  broken: [")
    press(page, "Save")
    assert page.evaluate("document.activeElement.className") == "fault"
    assert page.get_by_label("Claim", exact=True).input_value() == "My words"
    case.write_text(CASE)
    press(page, "Send it again")
    assert case.read_text() == CASE.replace("Leaks are rare", "My words")


@pytest.mark.parametrize("node", ["trial", "low"])
def test_removing_what_a_formula_needs_is_refused_before_confirming(client, case, node):
    case.write_text(FORMULA)
    text = client.get("/remove", node=node).text
    assert "Change the formula" in text and "Remove</button>" not in text
    assert "Remove</button>" in client.get("/remove", node="drill").text


def test_a_case_reads_its_project_but_is_changed_only_inside_the_folder(project):
    (project.folder / ".git").mkdir(exist_ok=True)
    part = project.write("part.yaml", text := "argument:\n  leg:\n    claim: A leg\n    undeveloped: true\n")
    project.write(
        "cases/case.yaml", "include: {part: ../part.yaml}\n" + CASE.replace("watched]", "watched, part/leg]")
    )
    client = Client(project.folder / "cases")
    client.workspace.project = _project_around(client.workspace.root)
    assert "A leg" in client.get("/case").text
    assert "read but not changed" in client.form("/edit", node="part/leg")(claim="Mine").text
    client.form("/evidence", under="part/leg")(**{"results-upload": (io.BytesIO(b"id,x\n1,0\n"), "a.csv")})
    assert (part.read_text(), list(project.folder.rglob("a.csv"))) == (text, [])
    assert client.get("/case", case="../part.yaml").status_code == 403


def test_a_home_folder_in_git_is_not_opened_to_its_cases(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / ".git").mkdir()
    assert _project_around(tmp_path / "cases") == tmp_path / "cases"


def test_a_download_is_named_after_its_case(client, case):
    assert "the-agent-seldom-leaks-" in client.get("/download/html").headers["Content-Disposition"]


def test_a_page_names_other_nodes_by_their_statements(client, case):
    assert 'node=trial">A trial</a>' in client.get("/node", node="low").text


def test_a_phone_shows_a_rejection_the_whole_menu_and_one_main_action(served, case, client):
    client.form("/review")(by="A reviewer", role="Safety lead", decision="reject", comment="Too easy")
    page = served.tab("/node?case=case.yaml&node=low", viewport={"width": 360, "height": 640})
    shows(page, "Too easy", ".rejection")
    assert not page.locator("#verdict .good").count()
    assert page.locator(".actions a:visible").all_inner_texts() == ["Add evidence"]
    page.click(".more summary")
    assert page.locator(".more a").last.inner_text() == "Remove"
    boxes = [each.bounding_box() for each in page.locator("nav a, .more a").all()]
    assert all(0 <= box["x"] <= 360 - box["width"] for box in boxes)
    press(page, "All cases")
    assert "rejected" in page.inner_text(".pills")
