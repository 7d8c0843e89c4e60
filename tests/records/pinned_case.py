"""The pinned case of format 1, with the lines that today's rules ask of it."""

import shutil

from tests.conftest import ROOT

FIXTURE = ROOT / "tests/fixtures/format-1/case"
DECLARED = "    unit: row\n    ranges: {suspicion: [0, 100]}\n"


def upgraded(project):
    shutil.copytree(FIXTURE, project.folder, dirs_exist_ok=True)
    text = (project.folder / "case.yaml").read_text()
    project.write("case.yaml", text.replace("    monitor: {score", DECLARED + "    monitor: {score"))
    assert project.cli("pin", "case.yaml", "proxy", "sandbagging").exit_code == 0
    return project
