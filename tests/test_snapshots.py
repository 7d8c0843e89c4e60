"""What users see, kept word for word. After a change that is meant, run with UPDATE_SNAPSHOTS=1 and read the diff."""

import os
import re
import shutil

import pytest

from tests.conftest import ROOT

FIXTURES = ROOT / "tests" / "fixtures" / "format-1"
SNAPSHOTS = ROOT / "tests" / "snapshots"
DAY = ("--as-of", "2026-12-26")
STORED = {
    "exfiltration": ("shipped", "cases/exfiltration.yaml"),
    "actions-only": ("shipped", "cases/exfiltration-actions-only.yaml"),
    "trusted-monitoring": ("shipped", "cases/trusted-monitoring.yaml"),
    "pins": ("case", "case.yaml"),
    "reviews": ("reviews", "case.yaml"),
    "runs": ("runs", "case.yaml"),
    "approved": ("../format-2/case", "case.yaml"),
}
TEMPLATES = ("minimal", "inability", "control", "cot-monitoring", "layered-defence")


def matches(name, text):
    path = SNAPSHOTS / name
    if os.environ.get("UPDATE_SNAPSHOTS"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
    assert text == path.read_bytes().decode()


def words_of(page):
    """Styles, scripts and drawings follow the versions of libraries, so they are left out."""
    return re.sub(r"<(style|script|svg)\b.*?</\1>", r"<\1/>", page, flags=re.DOTALL)


def views_match(project, name, case):
    matches(f"{name}/check.txt", project.cli("check", case, "--all", *DAY).stdout)
    matches(f"{name}/check.json", project.cli("check", case, "--format", "json", *DAY).stdout)
    change = ("--what-if", "agent.model=next")
    matches(f"{name}/audit.txt", project.cli("audit", case, "--all", *change, *DAY).output)
    matches(f"{name}/audit.json", project.cli("audit", case, "--format", "json", *change, *DAY).output)
    project.cli("report", case, "-o", "report.html", *DAY)
    matches(f"{name}/report.html", words_of((project.folder / "report.html").read_text("utf-8")))


@pytest.mark.parametrize("name", STORED)
def test_stored_cases(project, name):
    folder, case = STORED[name]
    shutil.copytree(FIXTURES / folder, project.folder, dirs_exist_ok=True)
    views_match(project, name, case)


@pytest.mark.parametrize("template", TEMPLATES)
def test_templates(project, template):
    project.cli("init", template, ".", "--model", "small")
    views_match(project, f"template-{template}", "case.yaml")


@pytest.mark.parametrize(("form", "suffix"), [("text", "txt"), ("markdown", "md"), ("json", "json")])
def test_diff(project, form, suffix):
    shutil.copytree(FIXTURES / "shipped", project.folder, dirs_exist_ok=True)
    old = project.folder / "cases" / "exfiltration.yaml"
    edited = old.read_text("utf-8").replace("<= 45%", "<= 60%").replace("threshold: 50", "threshold: 70")
    project.write("cases/edited.yaml", edited.encode())
    said = project.cli("diff", "cases/exfiltration.yaml", "cases/edited.yaml", "--format", form, *DAY)
    matches(f"diff.{suffix}", said.output)


def test_a_stored_bundle_verifies(project):
    shutil.copy(FIXTURES / "bundle" / "case.zip", project.folder)
    matches("verify.txt", project.cli("verify", "case.zip").output)
