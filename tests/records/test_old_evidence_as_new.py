"""Ordinary edits that must not make old evidence pass for new."""

import shutil

import pytest

from tests.records.pinned_case import upgraded

REFUSED = "pinned to another system"


@pytest.fixture
def pinned(project):
    return upgraded(project)


def edit(project, old, new, name="case.yaml"):
    text = (project.folder / name).read_text()
    assert old in text
    project.write(name, text.replace(old, new))


def pin(project, *words, case="case.yaml"):
    result = project.cli("pin", case, *words)
    return result.exit_code, " ".join(result.output.split())


def status(project):
    return project.check()["nodes"]["red-team"]["status"]


@pytest.mark.parametrize(
    "resave",
    [
        lambda lines: [*lines, ""],
        lambda lines: [lines[0], *sorted(lines[1:])],
        lambda lines: [";".join(line.split(",")[::-1]) for line in lines],
        lambda lines: [line.replace("yes", "TRUE").replace(",60,", ",60.00,") for line in lines],
    ],
    ids=["blank line", "sorted", "columns moved", "respelt"],
)
def test_saving_results_again_does_not_carry_them_to_a_new_system(pinned, resave):
    lines = (pinned.folder / "red-team.csv").read_text().splitlines()
    pinned.write("red-team.csv", "\n".join(resave(lines)) + "\n")
    edit(pinned, "made-up-1.10", "made-up-2")
    code, said = pin(pinned, "red-team")
    assert (code, REFUSED in said, status(pinned)) == (2, True, "invalid")
    edit(pinned, "date: 2026-11-02", "date: 2026-11-20")
    assert (pin(pinned, "red-team")[0], status(pinned)) == (2, "invalid")


def test_other_results_need_no_reason(pinned):
    edit(pinned, "a0,attack,60", "a0,attack,70", "red-team.csv")
    edit(pinned, "made-up-1.10", "made-up-2")
    assert (pin(pinned, "red-team")[0], status(pinned)) == (0, "passed")


def test_nor_does_reflowing_a_document(pinned):
    edit(pinned, "https://example.org/inspection", "inspection.md")
    pinned.write("inspection.md", "The raw reasoning is passed on.")
    assert pin(pinned)[0] == 0
    pinned.write("inspection.md", "The raw reasoning\nis passed on.\n\n")
    edit(pinned, "made-up-1.10", "made-up-2")
    assert REFUSED in pin(pinned, "inspection")[1]


def test_nor_does_renaming_the_case(pinned):
    pinned.write("uv.lock", "version = 1")
    edit(pinned, "made-up-1.10", "made-up-2")
    (pinned.folder / "case.yaml").rename("next.yaml")
    assert pin(pinned, case="next.yaml")[1].count(REFUSED) == 3


def test_nor_does_including_it_in_a_case_about_another_system(pinned):
    head = (pinned.folder / "case.yaml").read_text().partition("include:")[0]
    pinned.write("same.yaml", head + "include: {old: case.yaml}\nargument: {}\n")
    pinned.write("other.yaml", (pinned.folder / "same.yaml").read_text().replace("made-up-1.10", "made-up-2"))
    assert pin(pinned, case="same.yaml")[0] == 0
    assert pin(pinned, case="other.yaml")[1].count(REFUSED) == 3


def test_a_later_date_on_the_same_results_takes_a_reason(pinned):
    edit(pinned, "date: 2026-11-02", "date: 2026-11-20")
    assert (status(pinned), pin(pinned)[0], status(pinned)) == ("stale", 2, "stale")
    assert (pin(pinned, "--reason", "A typing slip")[0], status(pinned)) == (0, "passed")
    assert "A typing slip" in " ".join(pinned.cli("check", "case.yaml").stdout.split())


def test_an_earlier_date_takes_none(pinned):
    edit(pinned, "date: 2026-11-02", "date: 2026-11-01")
    assert (status(pinned), pin(pinned)[0]) == ("passed", 0)


def test_dropping_a_changed_part_from_depends_on_is_a_doubt_until_it_is_explained(pinned):
    edit(pinned, "made-up-small", "made-up-tiny")
    edit(pinned, "    date: 2026-11-02\n", "    date: 2026-11-02\n    depends_on: agent\n")
    [warning] = pinned.check()["nodes"]["red-team"]["doubts"]
    assert "made-up-tiny" in warning["message"]
    assert pin(pinned, "red-team")[0] == 2
    assert pin(pinned, "red-team", "--reason", "The same weights")[0] == 0
    assert pinned.check()["nodes"]["red-team"]["doubts"] == []


@pytest.mark.parametrize(("model", "weakened"), [("made-up-2", True), ("made-up-1.10", False)])
def test_diff_shows_the_reuse_in_a_copy_of_the_case(pinned, model, weakened):
    shutil.copy("case.yaml", "copy.yaml")
    edit(pinned, "made-up-1.10", model, "copy.yaml")
    assert pin(pinned, case="copy.yaml")[0] == 0
    said = " ".join(pinned.cli("diff", "case.yaml", "copy.yaml").stdout.split())
    assert ("pinned to a changed system" in said) is weakened


def test_a_damaged_lock_of_an_included_case_stops_pin(pinned):
    head = (pinned.folder / "case.yaml").read_text().partition("include:")[0]
    pinned.write("other.yaml", head + "include: {old: case.yaml}\nargument: {}\n")
    pinned.write("case.lock", "<<<<<<< HEAD\n")
    code, said = pin(pinned, case="other.yaml")
    assert (code, "case.lock" in said, (pinned.folder / "other.lock").exists()) == (2, True, False)
