"""Follows the tutorial and the other guides for newcomers."""

import json
import re

from pypdf import PdfReader

from tests.conftest import ROOT
from tests.guides import follow_page, read_page, run
from tests.scripted_server import ScriptedServer, SumSolver


def test_the_tutorial_ends_in_a_supported_case_and_its_report(project):
    printed = follow_page(project, "tutorial.md")
    assert "warning" not in printed
    result = project.check()
    assert (result["verdict"], result["nodes"]["subtler-attacks"]["status"]) == ("supported", "accepted")
    text = " ".join(" ".join(sheet.extract_text() for sheet in PdfReader("case.pdf").pages).split())
    assert "Our monitor catches attacks" in text
    assert "Head of safety" in text
    assert "synthetic" in text.lower()


def test_the_first_run_measures_the_readers_tasks(project):
    with ScriptedServer(SumSolver()) as server:
        printed = follow_page(project, "first-run.md", server)
    assert "warning" not in printed
    assert "To answer it" in printed
    nodes = project.check()["nodes"]
    assert (nodes["no-cot"]["status"], nodes["unlike-real"]["status"]) == ("passed", "open")

    case = project.folder / "my-case"
    tasks = (case / "tasks.csv").read_text() + (case / "easy.csv").read_text()
    assert len(server.requests) == 5 * 2 + 4 * 15 + 8
    assert all(request.turn.splitlines()[0] in tasks for request in server.requests)
    runs = [json.loads(path.read_text()) for path in case.glob("experiments/no-cot/runs/*/run.json")]
    assert sorted(run["pilot"] for run in runs) == [False, True]


def test_the_example_of_a_template(project):
    assert "To answer it" in follow_page(project, "templates.md")


def test_the_commands_for_auditors(project):
    case = (ROOT / "cases/first.yaml").read_text("utf-8")
    project.write("cases/agent.yaml", case)
    project.write("before/project/cases/agent.yaml", case.replace("catch_rate >= 20%", "catch_rate >= 30%"))
    assert project.cli("bundle", "cases/agent.yaml", "-o", "agent.zip").exit_code == 0
    printed = follow_page(project, "auditing.md")
    assert "VERIFIED" in printed and "NOT VERIFIED" not in printed
    assert "Weakened" in printed
    assert "backdoor attempts" in (project.folder / "audit.html").read_text("utf-8")
    [serve] = re.findall(r"`(safetycase serve .+?)`", read_page("auditing.md"))
    assert "backdoor attempts" in run(project, serve)
