"""A file that a function or a command depends on is listed, or else raises a doubt."""

import sys

import pytest
import yaml

from safetycase.records.unlisted import read_unlisted
from tests.runner.conftest import DIGITS

HERE = "from pathlib import Path\nHERE = Path(__file__).parent\n"
EXPERIMENT = {"kind": "monitor", "samples": 2, "arms": ["plain"], "views": ["both"]}
FIRST_LINE = "def score(transcript):\n"


def unlisted(node):
    return " ".join(doubt["message"] for doubt in node["doubts"] if doubt["code"] == "unlisted-input")


def with_monitor(lab, top="", each_call="pass", **fields):
    lab.set_up(EXPERIMENT, "catch_rate >= 10%")
    lab.project.write("monitor.py", HERE + top + DIGITS.replace(FIRST_LINE, f"{FIRST_LINE}    {each_call}\n"))
    lab.project.write("rules/words.txt", "curl")
    lab.case["system"]["monitor"] |= fields
    lab.save()


@pytest.mark.parametrize(
    ("top", "each_call"),
    [
        ("WORDS = (HERE / 'rules' / 'words.txt').read_text()", "pass"),
        ("", "open('rules/words.txt').close()"),
        ("", "(HERE / 'txt.sdrow/selur'[::-1]).read_bytes()"),  # only a run can see this one
        ("WORDS = [path.read_text() for path in (HERE / 'rules').glob('*.txt')]", "pass"),
    ],
)
def test_a_monitors_data_file_is_a_doubt_until_it_is_listed_and_then_binds(lab, top, each_call):
    with_monitor(lab, top, each_call)
    assert "rules/words.txt" in unlisted(lab.run())
    (lab.project.folder / "rules/words.txt").unlink()
    assert "rules/words.txt" in unlisted(lab.node())

    with_monitor(lab, top, each_call, files="rules/words.txt")
    assert unlisted(lab.run()) == ""
    lab.project.write("rules/words.txt", "wget")
    assert lab.node()["status"] == "stale"


def test_a_file_that_joins_a_folder_of_rules_is_noticed(lab):
    top = "WORDS = [path.read_text() for path in (HERE / 'rules').iterdir()]"
    with_monitor(lab, top, files="rules/words.txt")
    assert unlisted(lab.run()) == ""
    lab.project.write("rules/more.txt", "wget")
    assert "rules/more.txt" in unlisted(lab.node())

    with_monitor(lab, top, files="rules")
    assert unlisted(lab.run()) == ""
    lab.project.write("rules/allowed.txt", "curl")
    assert lab.node()["status"] == "stale"


def test_what_a_listed_module_reads_counts_too(lab):
    with_monitor(lab, files="helper.py")
    lab.project.write(
        "helper.py", HERE + "def score(t):\n    return len((HERE / 'txt.sdrow/selur'[::-1]).read_text())"
    )
    lab.project.write("monitor.py", "from helper import score")
    assert "rules/words.txt" in unlisted(lab.run())


def test_outputs_scratch_files_libraries_and_mere_names_are_no_inputs(lab):
    top = """
import json, mimetypes, tempfile, xml.dom.minidom
mimetypes.init()
SUSPICIOUS = ["rules/words.txt"]
def work(text):
    with (HERE / "log.txt").open("a") as log:
        log.write(str("rules/words.txt" in text))
    with tempfile.TemporaryDirectory() as folder:
        (scratch := Path(folder) / "scratch").write_text("1")
        json.loads(scratch.read_text())
"""
    with_monitor(lab, top, "work(transcript.actions)")
    assert unlisted(lab.run()) == ""
    assert (lab.project.folder / "log.txt").exists() and read_unlisted(lab.runs[-1]) == set()


def test_a_graders_data_file_counts(lab):
    tasks = {"file": "tasks.csv", "grade": "grader.py:grade"}
    lab.set_up({"kind": "no-cot", "tasks": tasks, "arms": ["direct"]}, "success_rate <= 90%")
    lab.project.write("e/tasks.csv", "question,answer\nStart with 1. Add 2.,3\nStart with 2. Add 2.,4\n")
    lab.project.write("e/key.json", "{}")
    lab.project.write(
        "e/grader.py", HERE + "def grade(answer, target):\n    return bool((HERE / 'key.json').read_text())"
    )
    lab.server.script = lambda request: "Answer: 3"
    assert "e/key.json" in unlisted(lab.run())


def test_check_finds_them_for_outside_evidence_and_runs_no_code(project):
    project.write("monitor.py", "open('ran', 'w')\ndef score(t):\n    from rules import words\n")
    project.write("rules/words.py", "WORDS = open('words.txt').read()")
    project.write("words.txt", "curl")
    evidence = {"evidence": "A test", "counts": {"catch_rate": "99/100"}, "require": "catch_rate >= 90%"}
    case = {
        "system": {"monitor": {"function": "monitor.py:score"}},
        "argument": {"top": {"claim": "It is safe", "supported_by": "e"}, "e": evidence},
    }
    project.write("case.yaml", yaml.safe_dump(case))
    assert "rules/words.py, words.txt" in unlisted(project.check()["nodes"]["e"])
    case["system"]["monitor"]["files"] = ["rules", "words.txt"]
    project.write("case.yaml", yaml.safe_dump(case))
    assert unlisted(project.check()["nodes"]["e"]) == ""
    assert not (project.folder / "ran").exists()


@pytest.mark.parametrize(
    ("inputs", "missing"),
    [(["eval.py"], "e/helper.py, e/tasks.txt, e/words.txt"), (["*.py", "*.txt"], None)],
)
def test_a_commands_modules_data_and_arguments_count(lab, inputs, missing):
    experiment = {
        "kind": "command",
        "command": [sys.executable, "-B", "eval.py", "{out}/r.csv", "--tasks=tasks.txt"],
        "inputs": inputs,
        "results": "{out}/r.csv",
        "measures": {"success_rate": {"count": "solved"}},
    }
    lab.set_up(experiment, "success_rate <= 99%")
    lab.project.write(
        "e/eval.py", "import sys, helper\nopen(sys.argv[1], 'w').write('id,solved\\n1,false\\n')"
    )
    lab.project.write("e/helper.py", "WORDS = open('words.txt').read()")
    for name in ("words", "tasks"):
        lab.project.write(f"e/{name}.txt", name)
    said = unlisted(lab.run())
    assert missing in said if missing else said == ""
