import gzip
import hashlib
import json
import os
import signal
import struct
import subprocess
import sys
import warnings
import zipfile
from pathlib import Path

import pytest

FIXTURE = Path(__file__).parent.parent / "fixtures" / "format-1" / "bundle" / "case.zip"
MADE_UP_KEY = "sk-" + "made0up" * 6


def bundle(project, *options, case="case.yaml"):
    return project.cli("bundle", case, "-o", "out.zip", "--report", "json", *options)


def members(path="out.zip"):
    with zipfile.ZipFile(path) as zipped:
        return {name: zipped.read(name) for name in zipped.namelist()}


def repack(changes, *, mend=False):
    """With `mend`, the manifest's checksums are put right, as a forger would."""
    files = {name: data for name, data in {**members(), **changes}.items() if data is not None}
    if mend:
        manifest = json.loads(files.pop("manifest.json"))
        manifest["files"] = {
            name: {"sha256": hashlib.sha256(data).hexdigest(), "size": len(data), "why": ""}
            for name, data in files.items()
        }
        files["manifest.json"] = json.dumps(manifest).encode()
    with zipfile.ZipFile("out.zip", "w") as zipped:
        for name, data in files.items():
            zipped.writestr(name, data)


def refusal(project):
    shown = project.cli("verify", "out.zip", "--extract", "kept")
    assert shown.exit_code == 2
    assert not Path("kept").exists()
    return " ".join(shown.stderr.split())


@pytest.fixture
def packed(governed):
    governed.review()
    assert bundle(governed).exit_code == 0
    return governed


def test_it_holds_and_lists_what_the_case_reads_and_nothing_else(governed):
    governed.write("prompt.md", "Score it.")
    governed.write("unrelated.csv", "a")
    governed.edit("model: small", "model: small, prompt_file: prompt.md")
    governed.review()
    listing = governed.cli("bundle", "case.yaml", "--list").stdout
    shown = bundle(governed).stdout
    names = ["case.yaml", "case.lock", "case.reviews", "prompt.md", "red.csv"]
    assert list(members()) == [
        "README.txt",
        "reports/assessment.json",
        *(f"project/{n}" for n in names),
        "manifest.json",
    ]
    assert all(name in listing and name in shown for name in [*names, "personal data"])
    first = Path("out.zip").read_bytes()
    assert hashlib.sha256(first).hexdigest() in shown
    bundle(governed)
    assert Path("out.zip").read_bytes() == first


def test_it_verifies_alone_for_its_own_day_and_for_today(packed, tmp_path_factory, monkeypatch):
    elsewhere = tmp_path_factory.mktemp("empty")
    Path("out.zip").rename(elsewhere / "out.zip")
    Path("red.csv").unlink()
    monkeypatch.chdir(elsewhere)
    packed.travel("2027-02-01")
    shown = packed.cli("verify", "out.zip", "--format", "json")
    found = json.loads(shown.stdout)
    assert (shown.exit_code, found["then"]["verdict"], found["today"]["verdict"]) == (
        0,
        "supported",
        "unsupported",
    )
    assert [path.name for path in elsewhere.iterdir()] == ["out.zip"]
    assert "VERIFIED" in packed.cli("verify", "out.zip", "--extract", "kept").stdout
    assert packed.cli("check", "kept/project/case.yaml", "--as-of", "2026-12-01").exit_code == 0
    assert packed.cli("verify", "out.zip", "--extract", "kept").exit_code == 2


def test_the_reader_can_hold_it_to_a_floor_of_their_own(packed):
    packed.write("floor.yaml", "review: legal")
    shown = packed.cli("verify", "out.zip", "--policy", "floor.yaml")
    assert (shown.exit_code, "nobody has approved it as legal" in shown.stdout) == (1, True)


@pytest.mark.parametrize("how", ["dots", "absolute", "link", "absolute but inside"])
def test_a_file_outside_the_project_is_refused(governed, tmp_path_factory, how):
    outside = tmp_path_factory.mktemp("outside") / "red.csv"
    outside.write_bytes(Path("red.csv").read_bytes())
    Path("link.csv").symlink_to(outside)
    names = {"dots": f"../{outside.parent.name}/red.csv", "absolute": outside, "link": "link.csv"}
    governed.edit("red.csv", str(names.get(how, Path("red.csv").absolute())))
    shown = bundle(governed)
    assert (shown.exit_code, "outside" in shown.stderr) == (2, True)
    assert not list(governed.folder.glob("*out.zip*"))


def test_the_project_is_the_repository_or_the_root_given(governed, monkeypatch):
    governed.write("cases/case.yaml", Path("case.yaml").read_text().replace("red.csv", "../red.csv"))
    monkeypatch.chdir("cases")
    assert "--root" in bundle(governed).stderr
    assert bundle(governed, "--root", "..").exit_code == 0
    (governed.folder / ".git").mkdir()
    assert bundle(governed).exit_code == 0
    assert {"project/red.csv", "project/cases/case.yaml"} < members().keys()


def with_document(project, name, data):
    project.write(name, data)
    node = f"  memo: {{evidence: A memo, document: {name}, attested: {{by: Lead, date: 2026-11-30}}}}\n"
    project.edit("  quiet:\n", f"{node}  quiet:\n")


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("memo.txt", f"key: {MADE_UP_KEY}".encode()),
        ("memo.txt", f"key: {MADE_UP_KEY}".encode("utf-16")),
        ("memo.txt", b" " * (2**20 - 9) + MADE_UP_KEY.encode()),
        ("memo.gz", gzip.compress(MADE_UP_KEY.encode())),
        ("memo.txt", b"-----BEGIN OPENSSH " + b"PRIVATE KEY-----"),
        ("memo.txt", b"http://user:made0up@127.0.0.1/v1"),
    ],
    ids=range(6),
)
def test_what_looks_like_a_secret_is_refused_unless_it_is_declared_made_up(governed, name, data):
    with_document(governed, name, data)
    shown = bundle(governed)
    assert (shown.exit_code, name in shown.stderr, "made0up" in shown.output) == (2, True, False)
    assert bundle(governed, "--not-secret", name).exit_code == 0


def test_the_systems_own_key_and_a_file_of_keys_are_always_refused(governed, monkeypatch):
    monkeypatch.setenv("TEST_AGENT_KEY", "made-up-for-a-test")
    governed.edit("m-1", "m-1, api_key_env: TEST_AGENT_KEY")
    with zipfile.ZipFile("inner.zip", "w", zipfile.ZIP_DEFLATED) as zipped:
        zipped.writestr("log", "Bearer made-up-for-a-test " * 3)
    with_document(governed, "memo.zip", Path("inner.zip").read_bytes())
    assert "TEST_AGENT_KEY" in bundle(governed, "--not-secret", "memo.zip").stderr
    governed.write(".env", "A=1")
    governed.edit("memo.zip", ".env")
    assert "a place for secrets" in bundle(governed, "--not-secret", ".env").stderr


def test_ordinary_words_are_not_taken_for_keys(governed):
    with_document(
        governed, "memo.txt", "task-1-of-the-long-running-risk-assessment-programme at http://host:80/a@b"
    )
    assert bundle(governed).exit_code == 0


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"project/red.csv": b"id,mode,score\n"}, "red.csv is not the file that was packed"),
        ({"reports/assessment.json": b"{}"}, "is not the file that was packed"),
        ({"project/case.reviews": None}, "it lacks project/case.reviews"),
        ({"project/more.csv": b"a"}, "does not list project/more.csv"),
        ({"manifest.json": None}, "it has no manifest.json"),
        ({"manifest.json": b"{"}, "manifest.json is damaged"),
        ({"manifest.json": b'{"format": 4}'}, "upgrade safetycase"),
    ],
)
def test_a_changed_bundle_is_refused(packed, changes, message):
    repack(changes)
    assert message in refusal(packed)


@pytest.mark.parametrize(
    "name",
    [
        "../up",
        "project/../../up",
        "/absolute",
        "C:/drive",
        "a\\..\\b",
        "project/./x",
        "project/CON",
        "PROJECT/red.csv",
    ],
)
def test_a_name_that_could_land_elsewhere_is_refused(packed, name):
    repack({name: b"x"}, mend=True)
    assert "safe name" in refusal(packed) or "two files" in refusal(packed)


@pytest.mark.parametrize(
    ("name", "mode", "message"), [("link", 0o120777, "link"), ("README.txt", 0, "two files")]
)
def test_a_link_or_a_second_file_of_one_name_is_refused(packed, name, mode, message):
    member = zipfile.ZipInfo(name)
    member.external_attr = mode << 16
    with warnings.catch_warnings(action="ignore"), zipfile.ZipFile("out.zip", "a") as zipped:
        zipped.writestr(member, "red.csv")
    assert message in refusal(packed)


def test_an_oversized_bundle_is_refused_before_it_is_unpacked(packed):
    data = bytearray(Path("out.zip").read_bytes())
    struct.pack_into("<I", data, data.index(b"PK\x01\x02") + 24, 2**31)
    Path("out.zip").write_bytes(data)
    assert "over the limit" in refusal(packed)


def test_a_cut_or_a_flipped_bit_is_refused_or_changes_nothing(packed):
    whole, files = Path("out.zip").read_bytes(), members()
    for place in range(0, len(whole), 151):
        Path("out.zip").write_bytes(whole[:place])
        assert "refused" in refusal(packed)
        Path("out.zip").write_bytes(whole[:place] + bytes([whole[place] ^ 0x41]) + whole[place + 1 :])
        code = packed.cli("verify", "out.zip").exit_code
        assert code == 2 or (code == 0 and members() == files)


def test_a_recorded_verdict_that_the_files_do_not_give_is_not_verified(packed):
    repack({"project/red.csv": Path("red.csv").read_bytes().replace(b",90", b",10")}, mend=True)
    shown = packed.cli("verify", "out.zip", "--extract", "kept")
    assert (shown.exit_code, Path("kept").exists()) == (1, False)
    assert (
        "NOT VERIFIED" in shown.stdout
        and "recorded as supported, but comes out as unsupported" in shown.stdout
    )


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("red.csv", "{here}/red.csv"),
        ("red.csv", "{here}/*.csv"),
        ("red.csv", "../README.txt"),
        ("model: small", "model: small, prompt_file: {here}/red.csv"),
        ("  review:", "  signers: {here}/red.csv\n  review:"),
        ("argument:", "include:\n  a: {here}/case.yaml\nargument:"),
        ("counts: {dropped: 0/500}\n    date: 2026-11-20", "eval: eval.yaml"),
    ],
)
def test_verify_reads_nothing_outside_the_bundle(packed, old, new):
    case = Path("case.yaml").read_text().replace(old, new.replace("{here}", str(packed.folder)))
    experiment = f"kind: no-cot\ntasks:\n  file: {packed.folder}/red.csv"
    repack({"project/case.yaml": case.encode(), "project/eval.yaml": experiment.encode()}, mend=True)
    assert "names a file outside it" in refusal(packed)


def test_verify_runs_nothing_from_the_bundle(governed):
    mark = governed.folder / "ran"
    governed.write("grade.py", f"open({str(mark)!r}, 'w')\ndef grade(*_): return True")
    governed.write("tasks.csv", "question,answer\n1+1,2\n")
    governed.write("eval.yaml", "kind: no-cot\ntasks: {file: tasks.csv, grade: 'grade.py:grade'}")
    governed.edit(
        "  quiet:\n", "  bare: {evidence: E, eval: eval.yaml, require: success_rate <= 5%}\n  quiet:\n"
    )
    assert bundle(governed).exit_code == governed.cli("verify", "out.zip").exit_code == 0
    assert {"project/grade.py", "project/tasks.csv"} < members().keys()
    assert not mark.exists()


def test_an_older_bundle_is_intact_and_shows_its_recorded_verdict_beside_todays(project):
    """Its case declares no unit, which the earlier rules let pass."""
    shown = project.cli("verify", FIXTURE, "--format", "json")
    found = json.loads(shown.stdout)
    assert (shown.exit_code, found["verified"], found["older"]) == (0, True, True)
    assert (found["recorded"]["verdict"], found["then"]["verdict"]) == ("supported", "unsupported")
    assert found["then"]["sign_offs"][0]["state"] == "current"
    said = project.cli("verify", FIXTURE).stdout
    assert "INTACT" in said and "VERIFIED" not in said
    assert "Recorded on 2026-11-25: SUPPORTED" in said and "on that day: UNSUPPORTED" in said
    project.write("floor.yaml", "confidence: 95%")
    assert project.cli("verify", FIXTURE, "--policy", "floor.yaml").exit_code == 1


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("project/red.csv", b",90", b",10"),
        ("project/case.yaml", b">= 90%", b">= 50%"),
        ("project/case.reviews", b'"Lead"', b'"Chair"'),
        ("reports/assessment.json", b'"verdict": "supported"', b'"verdict": "refuted"'),
    ],
)
def test_an_older_bundle_that_was_changed_fails(project, name, old, new):
    project.write("out.zip", FIXTURE.read_bytes())
    changed = {name: members()[name].replace(old, new)}
    repack(changed)
    assert "is not the file that was packed" in refusal(project)
    repack(changed, mend=True)
    assert project.cli("verify", "out.zip").exit_code == 1


def test_an_older_bundle_whose_case_is_now_refused_is_still_intact(project):
    project.write("out.zip", FIXTURE.read_bytes())
    repack({"project/case.yaml": members()["project/case.yaml"] + b"retired_key: 1\n"}, mend=True)
    shown = project.cli("verify", "out.zip")
    assert shown.exit_code == 0 and "cannot be judged" in shown.stdout and "retired_key" in shown.stdout
    assert json.loads(project.cli("verify", "out.zip", "--format", "json").stdout)["then"] is None


@pytest.mark.parametrize("claimed", [3, 2])
def test_a_verdict_that_is_edited_in_the_manifest_fails_whatever_format_it_claims(governed, claimed):
    governed.edit("    unit: id\n", "")
    bundle(governed)
    manifest = json.loads(members()["manifest.json"])
    assert manifest["finding"]["verdict"] == "unsupported"
    manifest["format"], manifest["finding"]["verdict"] = claimed, "supported"
    repack({"manifest.json": json.dumps(manifest).encode()})
    assert governed.cli("verify", "out.zip").exit_code == 1


# Sends itself a signal when the bundle's files have been unpacked, and again while they are being removed.
STOPPED = """
import os, shutil, signal, sys
from safetycase.cli import main
from safetycase.operations.bundle import verify

number = int(sys.argv.pop(1))
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGTERM, signal.SIG_DFL)
remove = shutil.rmtree

def interrupted_removal(*words, **options):
    shutil.rmtree = remove
    signal.raise_signal(number)
    remove(*words, **options)

def judged(manifest, project, *_):
    assert (project / "red.csv").exists()
    shutil.rmtree = interrupted_removal
    signal.raise_signal(number)

verify._judged = judged
main()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it is stopped with a Unix signal")
@pytest.mark.parametrize(
    ("stop", "words"),
    [
        (signal.SIGTERM, "bundle case.yaml -o new.zip --report json --withhold text --reason x"),
        (signal.SIGINT, "bundle case.yaml -o new.zip --report json"),
        (signal.SIGTERM, "verify out.zip"),
    ],
)
def test_a_command_that_is_stopped_leaves_nothing(packed, tmp_path_factory, stop, words):
    scratch, before = tmp_path_factory.mktemp("scratch"), set(packed.folder.iterdir())
    done = subprocess.run(
        [sys.executable, "-c", STOPPED, str(int(stop)), *words.split(), "--as-of", "2026-12-01"],
        env={**os.environ, "TMPDIR": str(scratch)},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr.strip()) == (128 + stop, "Interrupted.")
    assert (list(scratch.iterdir()), set(packed.folder.iterdir())) == ([], before)
