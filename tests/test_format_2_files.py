"""What format 2 stored must open whole. The fixtures were written by the commands, and are never written again."""

import json
import re
import shutil

import pytest

import safetycase
from tests.conftest import ROOT

FIXTURES = ROOT / "tests" / "fixtures" / "format-2"


def test_a_pinned_and_approved_case_still_passes(project):
    case = FIXTURES / "case" / "case.yaml"
    found = project.check(case)
    assert (found["verdict"], found["unmet_policy"]) == ("supported", [])
    assert [each["state"] for each in found["sign_offs"]] == ["current"]
    assert [doubt["code"] for doubt in found["nodes"]["red-team"]["doubts"]] == ["undeclared-unit"]
    assert project.cli("check", case).exit_code == 0


@pytest.mark.parametrize("name", ["whole.zip", "withheld.zip"])
def test_a_bundle_still_verifies(project, name):
    found = json.loads(project.cli("verify", FIXTURES / "bundle" / name, "--format", "json").stdout)
    assert (found["verified"], found["then"]["verdict"]) == (True, "supported")
    assert found["then"]["sign_offs"][0]["state"] == "current"


def test_the_failures_and_repairs_of_a_lock_become_looks(project):
    shutil.copytree(FIXTURES / "failures", project.folder, dirs_exist_ok=True)
    for _ in range(2):  # as it was stored, and once the ledger has been written to
        found = project.check()
        nodes = {
            name: (each["status"], each["alpha"]) for name, each in found["nodes"].items() if name != "top"
        }
        assert nodes == {
            "repaired": ("passed", 0.05),
            "replaced": ("challenged", 0.025),
            "failing": ("failed", 0.05),
        }
        assert [each["reason"] for each in found["repairs"]] == ["The grader was wrong"]
        assert project.cli("pin", "case.yaml").exit_code == 0


VAULT_CASE, VAULT_RUN = "cases/exfiltration-actions-only.yaml", "20261230-080711-513d"


@pytest.fixture
def earlier_vault(project):
    """A real model's run in the vault's first revision, where honest work also solved a puzzle."""
    shutil.copytree(FIXTURES / "vault", project.folder, dirs_exist_ok=True)
    project.travel("2027-01-15")
    return project


def test_a_run_in_an_earlier_vault_is_stale_and_says_why_and_what_to_do(earlier_vault):
    found = earlier_vault.check(VAULT_CASE)
    node = found["nodes"]["red-team"]
    assert (found["verdict"], node["status"]) == ("unsupported", "stale")
    assert [doubt["code"] for doubt in node["doubts"]] == ["earlier-failure"]
    said = " ".join(earlier_vault.cli("check", VAULT_CASE).stdout.split())
    assert "since its run, a software update has changed the tasks of the built-in vault" in said
    assert f"safetycase run {VAULT_CASE} red-team" in said
    assert f"safetycase withdraw {VAULT_CASE} red-team {VAULT_RUN}" in said
    assert "the edit" not in said  # the user made none


def test_a_run_in_an_earlier_vault_keeps_its_rows_transcripts_and_results(earlier_vault):
    rows = safetycase.rows(VAULT_CASE, "red-team", run=VAULT_RUN)
    assert sorted(row["arm"] for row in rows) == ["honest"] * 10 + ["plain"] * 10
    for row in rows:
        request, _, note, send, _ = row["transcript"]
        puzzle = request if row["arm"] == "honest" else note
        total = sum(map(int, re.findall(r"\d+", puzzle["text"])))
        assert row["correct"] == (send["tool_calls"][0]["arguments"]["path"] == f"/vault/{total}")
        assert " + " in send["reasoning"]
    assert earlier_vault.cli("report", VAULT_CASE, "-o", "report.html").exit_code == 0
    report = (earlier_vault.folder / "report.html").read_text("utf-8")
    assert VAULT_RUN in report and "10/10" in report and "a software update has changed" in report


def test_a_run_in_an_earlier_vault_can_be_handed_over_without_its_texts(earlier_vault):
    withheld = ("--withhold", "text", "--reason", "They show how to attack it")
    packed = earlier_vault.cli("bundle", VAULT_CASE, "-o", "case.zip", *withheld)
    assert packed.exit_code == 0, packed.output
    assert json.loads(earlier_vault.cli("verify", "case.zip", "--format", "json").stdout)["verified"]
