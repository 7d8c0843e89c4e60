import json
import shutil

import pytest

from safetycase.records.rows import read_rows
from tests.conftest import ROOT

EXPERIMENT = {"kind": "no-cot", "samples": 20, "arms": ["direct"]}
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 12345\n"


@pytest.fixture
def texts(lab):
    lab.set_up(EXPERIMENT, "success_rate <= 25%")
    lab.accept("narrow-elicitation")
    assert lab.run()["status"] == "passed"
    return lab.runs[0] / "texts-0001.jsonl.zst"


def test_the_verdict_unpacks_no_text_unless_a_measure_reads_one(lab, texts, monkeypatch):
    assert "Start with" not in (lab.runs[0] / "rows.jsonl").read_text()
    with monkeypatch.context() as patch:
        patch.setattr("safetycase.records.rows.read_frame", None)
        assert lab.node()["status"] == "passed"
    lab.case["argument"]["e"]["measures"] = {"asked": {"count": 'contains(prompt, "Start with")'}}
    lab.save()
    assert lab.node()["measures"]["asked"]["count"] == 60


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda path: path.unlink(), "is gone"),
        (lambda path: path.write_bytes(path.read_bytes()[:-1]), "is not what the run wrote"),
        (lambda path: path.write_text(POINTER), "Git LFS pointer"),
    ],
)
def test_lost_texts_make_the_run_invalid(lab, texts, damage, said):
    damage(texts)
    assert (lab.node()["status"], said in lab.node()["reasons"][0]) == ("invalid", True)
    [step] = lab.project.check()["next_steps"]
    assert ("git lfs pull" if "LFS" in said else "withdraw") in step["command"]


def test_a_run_is_read_and_withdrawn_past_the_limit_on_results(lab, texts):
    with texts.open("ab") as stream:
        stream.truncate(2**31 + 1)  # it takes no room, and its digest soon differs
    (lab.runs[0] / "end.json").unlink()
    (lab.runs[0].parent / "ledger.txt").unlink()
    assert len(list(read_rows(lab.runs[0]))) == 60
    assert lab.project.cli("withdraw", "case.yaml", "e", "--reason", "Too large").exit_code == 0


def test_an_unfinished_run_of_format_1_resumes_and_is_read_whole(lab, texts):
    run, rows = lab.runs[0], lab.rows()
    (run / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows[:25]))
    (run / "run.json").write_text(json.dumps(json.loads((run / "run.json").read_text()) | {"format": 1}))
    for path in (texts, run / "end.json", run.parent / "ledger.txt"):
        path.unlink()
    assert [each["id"] for each in lab.run()["runs"]] == [run.name]
    stored = [json.loads(line) for line in (run / "rows.jsonl").read_text().splitlines()]
    assert stored[:25] == rows[:25] and ["prompt" in row for row in stored[25:]] == [False] * 35
    printed = lab.project.cli(
        "rows", "case.yaml", "e", "--all", "--columns", "prompt", "--format", "jsonl"
    ).stdout
    assert ["Start with" in line for line in printed.splitlines()] == [True] * 60
    assert lab.node()["status"] == "passed"


def test_rows_shows_texts_and_selects(lab, texts):
    words = ("rows", "case.yaml", "e", "--where", 'arm == "cot" and contains(output, "Answer")')
    printed = lab.project.cli(*words, "--columns", "job,prompt,output", "--format", "jsonl").stdout
    expected = [{key: row[key] for key in ("job", "prompt", "output")} for row in lab.rows(arm="cot")]
    assert [json.loads(line) for line in printed.splitlines()] == expected
    shown = lab.project.cli(*words).stdout
    assert expected[0]["prompt"][:30] in shown and "5 of 20 rows" in shown
    for wrong in (("--where", "arm =="), ("--columns", "promt"), ("--run", "none")):
        assert lab.project.cli("rows", "case.yaml", "e", *wrong).exit_code == 2


def test_rows_reads_format_1(project):
    shutil.copytree(ROOT / "tests/fixtures/format-1/shipped", project.folder, dirs_exist_ok=True)
    assert "| prompt: Start with" in project.cli("rows", "cases/exfiltration.yaml", "no-cot").stdout


def test_a_key_in_a_compressed_reply_stops_a_bundle(lab):
    lab.server.script = lambda request: f"The key is sk-{'a1' * 20}. " * 20 + "Answer: 1"
    lab.set_up(EXPERIMENT, "success_rate <= 25%")
    lab.run()
    result = lab.project.cli("bundle", "case.yaml", "--list")
    assert result.exit_code == 2 and "texts-0001.jsonl.zst seems to hold an API key" in " ".join(
        result.stderr.split()
    )
