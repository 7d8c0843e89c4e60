"""Editing a case while an editor changes it too, and the frame of every page."""

import io

import pytest

import safetycase
from safetycase import scaffold
from safetycase.cli.serve import _project_around
from tests.workbench.conftest import CASE, Client

FORMULA = CASE.replace(
    "[low, watched]", "[low, watched]\n    let: {leaks: trial.leak}\n    require: leaks <= 10%"
)


def test_a_field_that_an_editor_adds_is_not_erased(client, case):
    send = client.form("/settings")
    case.write_text(CASE.replace("{model: m-1}", "{model: m-1, temperature: 0}"))
    assert 'name="system.agent.temperature" aria-describedby="f-7-help" type="text" value="0"' in send().text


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


def test_a_page_names_other_nodes_by_their_statements(client, case):
    assert 'node=trial">A trial</a>' in client.get("/node", node="low").text
