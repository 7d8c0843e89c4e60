import re

import pytest
import yaml

from safetycase.cli import COMMANDS
from safetycase.kinds.registry import find_kind
from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", re.sub(r"```.*?```", "", page.read_text(), flags=re.S), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        assert not anchor or anchor in anchors(linked), f"{target}#{anchor}"


def test_the_readme_lists_every_page_and_the_reference_every_command():
    readme, reference = PAGES[0].read_text(), (ROOT / "docs" / "commands.md").read_text()
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
    assert [name for name in COMMANDS if f"`{name} " not in reference] == []


def test_the_python_example_prints_what_its_comments_say(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    [code] = blocks("docs/python-api.md", "python")
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"  # (.*)", code)


def test_the_experiment_examples_are_well_formed(project):
    case, *experiments = blocks("docs/experiments.md", "yaml")
    assert project.cli("check", project.write("case.yaml", case), "--structure-only").exit_code == 0
    kinds = [
        find_kind(data["kind"]).spec.model_validate(data).kind for data in map(yaml.safe_load, experiments)
    ]
    assert kinds == ["no-cot", "no-cot", "monitor", "command"]
