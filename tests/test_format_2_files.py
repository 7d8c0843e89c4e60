"""What format 2 stored must open whole. The fixtures were written by the commands, and are never written again."""

import json
import shutil

import pytest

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
