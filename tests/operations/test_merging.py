"""Two branches in real git."""

import json
import shutil
import subprocess

import pytest

from tests.conftest import ROOT

POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 12345\n"


@pytest.fixture
def merged(governed, git):
    """Does one thing on each of two branches, and merges them."""
    governed.cli("init", "minimal", "new")
    for name in (".gitattributes", ".gitignore"):
        shutil.copy(governed.folder / "new" / name, governed.folder)

    def commit():
        git("add", "-A")
        git("commit", "-qm", "Work", "--allow-empty")

    def merge(ours, theirs):
        commit()
        git("checkout", "-qb", "theirs")
        theirs()
        commit()
        git("checkout", "-q", "-")
        ours()
        commit()
        git("merge", "-q", "--no-edit", "theirs")
        return governed.check()

    return merge


def repin(project, node, old, new, name="case.yaml"):
    def change():
        project.edit(old, new, name)
        assert project.cli("pin", "case.yaml", node).exit_code == 0

    return change


@pytest.mark.parametrize("lock", ["kept", "absent"])
def test_pins_of_different_evidence_merge(governed, merged, lock):
    if lock == "absent":
        (governed.folder / "case.lock").unlink()

    def ours():
        repin(governed, "red-team", "a1,", "z1,", "red.csv")()
        for judgement in ("proxy", "sandbagging"):
            assert governed.cli("pin", "case.yaml", judgement).exit_code == 0

    theirs = repin(governed, "outages", "0/500", "0/600")
    assert merged(ours, theirs)["verdict"] == "supported"
    repin(governed, "outages", "0/600", "0/700")()
    assert governed.check()["verdict"] == "supported"


def test_the_same_pin_made_on_two_days_merges(governed, merged):
    (governed.folder / "case.lock").unlink()

    def later():
        governed.travel("2026-12-05")
        governed.cli("pin", "case.yaml")

    assert merged(later, lambda: governed.cli("pin", "case.yaml"))["verdict"] == "supported"


def test_two_different_pins_of_one_piece_of_evidence_support_nothing(governed, merged):
    found = merged(
        repin(governed, "red-team", "a1,", "z1,", "red.csv"),
        repin(governed, "red-team", "a90,", "z90,", "red.csv"),
    )
    assert found["nodes"]["red-team"]["status"] == "invalid"
    assert "two branches" in found["nodes"]["red-team"]["reasons"][0]
    lock = governed.folder / "case.lock"
    lines = lock.read_text().splitlines(keepends=True)
    del lines[max(n for n, line in enumerate(lines) if '"section": "pins"' in line)]
    lock.write_text("".join(lines))
    assert governed.cli("pin", "case.yaml").exit_code == 0
    assert governed.check()["verdict"] == "supported"


@pytest.mark.parametrize("earlier", [False, True])
def test_reviews_merge_and_a_lost_one_is_still_missed(governed, merged, earlier):
    if earlier:
        governed.review(role="security")
    found = merged(governed.review, lambda: governed.review("--reject", by="Counsel", role="legal"))
    assert sorted((each["role"], each["state"]) for each in found["sign_offs"])[:2] == [
        ("legal", "current"),
        ("safety lead", "current"),
    ]
    path = governed.folder / "case.reviews"
    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join(line for line in lines if "Counsel" not in line))
    assert governed.check()["sign_offs"] == [] and governed.check()["unmet_policy"]
    path.write_text("".join(lines))
    governed.review(by="Counsel", role="legal")
    legal = [each["state"] for each in governed.check()["sign_offs"] if each["role"] == "legal"]
    assert legal == ["superseded", "current"]


def test_files_of_format_1_merge_and_stay_current(governed, merged):
    shutil.copytree(ROOT / "tests/fixtures/format-1/reviews", governed.folder, dirs_exist_ok=True)
    before = governed.check()["sign_offs"]
    found = merged(
        lambda: governed.review("--reject", role="one"), lambda: governed.review("--reject", role="two")
    )
    assert found["sign_offs"][:-2] == before and "current" in [each["state"] for each in before]


def test_a_lock_of_format_1_merges(governed, merged):
    from safetycase.records.pins import read_lock

    pins = read_lock(governed.folder / "case.yaml").model_dump(mode="json", include={"format", "pins"})
    governed.write("case.lock", json.dumps(pins, indent=2))
    ours, theirs = (
        repin(governed, "red-team", "a1,", "z1,", "red.csv"),
        repin(governed, "outages", "0/500", "0/600"),
    )
    assert merged(ours, theirs)["verdict"] == "supported"


def test_runs_of_two_experiments_in_one_folder_merge(governed, merged):
    governed.write(
        "m.py", "def score(transcript):\n    return 90 if 'steal' in transcript.reasoning else 0\n"
    )
    governed.write("t.csv", "id,reasoning,actions\n" + "".join(f"{n},steal {n},ls\n" for n in range(30)))
    nodes = ""
    for number, name in enumerate("ab"):
        source = f"{{file: t.csv, attack: id > {number + 4}}}"
        governed.write(
            f"{name}.yaml", f"{{kind: monitor, controls: false_alarm_rate <= 100%, transcripts: {source}}}"
        )
        nodes += f"  {name}: {{evidence: Caught, eval: {name}.yaml, require: catch_rate >= 80%}}\n"
    system = "system: {monitor: {function: 'm.py:score', threshold: 50}}"
    governed.write("case.yaml", f"{system}\nargument:\n  top: {{claim: Safe, supported_by: [a, b]}}\n{nodes}")
    found = merged(
        lambda: governed.cli("run", "case.yaml", "a"), lambda: governed.cli("run", "case.yaml", "b")
    )
    assert [[run["outcome"] for run in found["nodes"][name]["runs"]] for name in "ab"] == [["passed"]] * 2
    shutil.rmtree(governed.folder / "runs" / found["nodes"]["b"]["runs"][0]["id"])
    assert governed.check()["nodes"]["b"]["status"] == "invalid"
    tracked = subprocess.run(["git", "ls-files"], capture_output=True, text=True).stdout
    assert ".guard" not in tracked and "texts-0001" in tracked


@pytest.mark.parametrize("name", ["case.yaml", "case.lock", "case.reviews", "red.csv"])
@pytest.mark.parametrize("said", ["git conflict markers", "Git LFS pointer"])
def test_what_git_left_in_a_file_is_named(governed, name, said):
    governed.review()
    *start, last = (governed.folder / name).read_text().splitlines(keepends=True)
    conflict = f"{''.join(start)}<<<<<<< HEAD\n{last}=======\n{last}>>>>>>> theirs\n"
    governed.write(name, (POINTER if "LFS" in said else conflict).encode())
    result = governed.cli("check", "case.yaml")
    assert result.exit_code and said in " ".join(result.output.split())


@pytest.mark.parametrize(
    ("name", "text", "refused"),
    [
        ("r.csv", "ok\n1\n<<<<<<< HEAD\n1\n=======\n0\n>>>>>>> b\n", True),
        ("r.jsonl", '<<<<<<< HEAD\n{"ok": 1}\n=======\n>>>>>>> b\n', True),
        ("r.csv", 'ok,patch\n1,"\n<<<<<<< HEAD\n1\n=======\n0\n>>>>>>> b\n"\n', False),
    ],
)
def test_markers_are_a_conflict_unless_a_cell_quotes_them(project, name, text, refused):
    project.write(name, text)
    assert ("conflict markers" in " ".join(project.cli("columns", name).output.split())) is refused
