"""Pinning, withdrawing and running: the effect is shown first, and records stay where they may be written."""

import re

import pytest

import safetycase
from tests.runner.test_sticky_runs import relabelled, start
from tests.workbench.conftest import CASE, Client
from tests.workbench.test_fixes import TECHNICAL, Page, opened, split


def files(folder):
    return {
        path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.suffix != ".guard"
    }


def foreseen(response):
    """Return the verdict and the node's status that a page shows for after the action."""
    return re.findall(r"</i>(\w+)</span>", response.text.partition('id="after"')[2])[:2]


@pytest.mark.parametrize(
    ("counts", "expected"), [("1/100", ["supported", "passed"]), ("40/100", ["unsupported", "failed"])]
)
def test_a_pin_shows_its_verdict_and_writes_nothing_until_it_is_confirmed(
    client, case, project, counts, expected
):
    case.write_text(CASE.replace("0/100", counts))
    before = files(project.folder)
    assert foreseen(client.get("/pin", node="trial")) == expected
    assert files(project.folder) == before
    assert 'data-status="invalid"' in client.get("/node", node="trial").text
    client.form("/pin", node="trial")()
    after = safetycase.assess(case)
    assert [after.verdict, after.nodes["trial"].status] == expected


def test_a_pin_whose_effect_has_changed_is_not_recorded(client, case, project):
    rows = "results: rows.csv\n    unit: row\n    measures: {leak: {count: leak}}"
    case.write_text(CASE.replace("counts: {leak: 0/100}", rows))
    project.write("rows.csv", "leak\n" + "false\n" * 100)
    send = client.form("/pin", node="trial")
    project.write("rows.csv", "leak\n" + "false\ntrue\n" * 50)
    before = files(project.folder)
    assert "Nothing was recorded" in (page := send()).text and foreseen(page)[1] == "failed"
    assert files(project.folder) == before


def test_a_pin_to_a_changed_system_needs_a_reason(client, case):
    case.write_text(CASE.replace("m-1", "m-2"))
    send = client.form("/pin", node="trial")
    assert "This is needed" in (page := send()).text and foreseen(page) == ["unsupported", "passed"]
    assert not TECHNICAL.search(Page(page).text)
    assert safetycase.assess(case).nodes["trial"].status == "stale"
    send(reason="Only its name has changed")
    assert [each.reason for each in safetycase.assess(case).nodes["trial"].rebindings] == [
        "Only its name has changed"
    ]


def withdrawal(client):
    found = Page(client.get("/node", node="e")).buttons
    path, query = split(
        next(to for each in found for name, to in each.items() if name.startswith("Withdraw"))
    )
    return client.get(path, **query)


def test_a_withdrawal_shows_its_verdict_and_is_recorded_with_its_reason(lab, client, project):
    start(lab, 0.8)
    relabelled(lab)
    assert not TECHNICAL.search(Page(client.get("/node", node="e")).said())
    before, was = files(project.folder), safetycase.assess("case.yaml").verdict
    assert foreseen(withdrawal(client)) == ["supported", "passed"] and was != "supported"
    assert files(project.folder) == before
    opened(client, "Withdraw that run", "e")(reason="The model was retrained")
    after = safetycase.assess("case.yaml")
    assert after.supported and after.nodes["e"].evidence.runs[0].run.withdrawn == "The model was retrained"


def test_records_go_outside_the_served_folder_only_if_running_is_allowed(lab, project):
    start(lab, 0.8)
    relabelled(lab)
    written = lab.case["argument"]["e"]["eval"]
    project.write(
        "cases/case.yaml", (project.folder / "case.yaml").read_text().replace(written, f"../{written}")
    )
    project.write("cases/case.lock", (project.folder / "case.lock").read_text())
    client, before = Client(project.folder / "cases"), files(project.folder)
    client.workspace.project = project.folder.resolve()
    assert "read but not changed" in withdrawal(client).text
    assert opened(client, "Withdraw that run", "e")(reason="A wrong model").status_code == 422
    assert client.get("/runs/start", node="e").status_code == 403
    assert files(project.folder) == before

    client.workspace.allow_run = True
    for page in (client.get("/runs/start", node="e"), withdrawal(client)):
        assert re.search(r"\.\./\S*runs, outside the folder", Page(page).text)
    opened(client, "Withdraw that run", "e")(reason="A wrong model")
    assert len(list(project.folder.rglob("*.withdrawn.json"))) == 1
