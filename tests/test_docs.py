import inspect
import re
import tomllib

import pytest
import yaml

import safetycase
from docs import build_site, reference
from safetycase.case import component_keys
from safetycase.cli import COMMANDS
from safetycase.kinds.registry import BUILT_IN, find_kind
from safetycase.verdict.doubts.catalogue import rules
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


def test_the_index_and_the_site_list_every_page():
    names = sorted(page.name for page in PAGES[1:])
    index = (ROOT / "docs" / "index.md").read_text()
    assert [name for name in names if f"]({name})" not in index] == ["index.md"]
    assert sorted(re.findall(r"- (\S+\.md)$", (ROOT / "mkdocs.yml").read_text(), re.M)) == names


@pytest.mark.parametrize("name", reference.PAGES)
def test_a_generated_page_is_up_to_date(name):
    current = (ROOT / "docs" / name).read_text("utf-8") == reference.page(name)
    assert current, "run: python docs/reference.py"


def test_the_reference_has_every_command_and_doubt():
    assert set(COMMANDS) - anchors(ROOT / "docs" / "commands.md") == set()
    assert set(rules()) - anchors(ROOT / "docs" / "doubts.md") == set()


def test_the_reference_describes_every_key():
    page = (ROOT / "docs" / "keys.md").read_text("utf-8")
    meanings = re.findall(r"^\| `(\w+)` \| (.*?) \|", page, re.M)
    assert [key for key, meaning in meanings if not meaning] == []
    expected = {
        *component_keys.KEYS,
        *(key for name in BUILT_IN for key in find_kind(name).spec.model_fields),
    }
    assert expected - dict(meanings).keys() == set()


def test_the_site_holds_what_pages_link_to_outside_the_manual(tmp_path):
    build_site.copy_with_links(ROOT / "docs" / "index.md", tmp_path)
    assert "](repository/README.md)" in (tmp_path / "index.md").read_text("utf-8")
    for page in tmp_path.rglob("*.md"):
        for target in build_site.LINK.findall(re.sub(r"`{6}.*`{6}", "", page.read_text("utf-8"), flags=re.S)):
            linked = (page.parent / target).resolve()
            assert linked.is_file() and linked.is_relative_to(tmp_path.resolve()), (page.name, target)


def test_the_architecture_lists_the_layers_that_are_enforced():
    [contract] = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["importlinter"][
        "contracts"
    ]
    page = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    assert re.findall(r"^\| `(\w+)(?:\.py)?` \|", page, re.M) == contract["layers"][::-1]
    assert "ignore_imports" not in contract


def test_the_signatures_are_those_of_the_functions():
    shown = dict(
        re.findall(r"^\| `(\w+)\((.*?)\)`", (ROOT / "docs" / "python-api.md").read_text("utf-8"), re.M)
    )
    assert sorted(shown) == [name for name in safetycase.__all__ if name.islower()]
    for name, arguments in shown.items():
        real = inspect.signature(getattr(safetycase, name)).parameters
        # These are for the tool's own use, apart from `options`, which stands for a report's settings.
        assert re.findall(r"\w+", arguments) == [
            each for each in real if each not in ("read", "cache", "options")
        ]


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
