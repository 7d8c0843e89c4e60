"""Slips in an experiment that would make a model look unable, or a monitor look good, or waste a run."""

import json

import pytest

from tests.runner.conftest import SUMS

NO_COT = {"kind": "no-cot", "samples": 14}
MONITOR = {"kind": "monitor", "samples": 10}
TASKS = [{"question": f"Start with {n}. Add 2. Add 3. ", "answer": n + 5} for n in range(30)]


@pytest.mark.parametrize(
    ("experiment", "said"),
    [
        ({**NO_COT, "arms": {"direct": {"prompt": "Solve: { question }"}}}, "never shows the model its task"),
        ({**NO_COT, "arms": {"direct": {"prompt": "{question} {qestion}"}}}, 'did you mean "question"'),
        ({**NO_COT, "tasks": {**SUMS, "prompt": "Solve $question"}}, "never shows the model its task"),
        ({**MONITOR, "arms": {"plain": {"prompt": "{request}"}}}, "put {secret} in it"),
        ({"kind": "steganography", "arms": {"mine": {"prompt": "{request}"}}}, "put {secret} in it"),
        ({**NO_COT, "measures": {"success_rate": {"count": "paired"}}}, 'already defines "success_rate"'),
        ({**NO_COT, "columns": {"Correct": "false"}}, 'already defines "correct"'),
        ({**NO_COT, "arms": ["direct", "filer"]}, 'did you mean "filler"'),
        ({**NO_COT, "by": "topic"}, 'no column "topic"'),
        ({**NO_COT, "tasks": "tasks.json"}, "{file: tasks.json}"),
        (
            {**NO_COT, "tasks": {"file": "tasks.json", "prompt": "{question} {answer}"}},
            "shows the model the answer",
        ),
        ({**NO_COT, "tasks": {"file": "tasks.json", "grade": "choice"}}, "can match"),
        ({**NO_COT, "tasks": {"file": "tasks.json", "grade": "grader.py:lone"}}, "imports e/same.py"),
        (
            {**NO_COT, "tasks": {"file": "tasks.json", "grade": "grader.py:lone", "files": "same.py"}},
            "lone(answer, target)",
        ),
    ],
)
def test_it_is_refused_before_any_request(lab, experiment, said):
    lab.project.write("e/tasks.json", json.dumps(TASKS))
    lab.project.write("e/same.py", "same = str.__eq__\n")
    lab.project.write("e/grader.py", "from same import same\ndef lone(answer):\n    return True\n")
    lab.set_up(
        experiment, "false_alarm_rate <= 25%" if experiment["kind"] != "no-cot" else "success_rate <= 25%"
    )
    assert said in lab.refused("--plan")
    assert not lab.server.requests


def test_a_change_to_what_a_grader_imports_makes_the_run_stale(lab):
    lab.project.write("e/tasks.json", json.dumps(TASKS))
    lab.project.write("e/same.py", "def same(answer, target):\n    return answer == target\n")
    lab.project.write("e/grader.py", "from same import same\n")
    lab.set_up(
        {**NO_COT, "tasks": {"file": "tasks.json", "grade": "grader.py:same", "files": "same.py"}},
        "success_rate <= 25%",
    )
    lab.accept("no-format-control")
    assert lab.run()["status"] == "passed"
    lab.project.write("e/same.py", "def same(answer, target):\n    return False\n")
    assert lab.node()["status"] == "stale"


def test_a_monitor_that_only_ever_raises_stops_the_run(lab):
    lab.set_up({**MONITOR, "samples": 500}, "catch_rate >= 50%")
    lab.project.write("monitor.py", "def score(t):\n    return t['reasoning']\n")
    assert "TypeError at line 2 of monitor.py" in lab.refused()
    assert len(lab.server.requests) < 20


def test_a_plan_needs_no_key(lab):
    lab.set_up(NO_COT, "success_rate <= 25%", agent=lab.model(api_key_env="UNSET_KEY"))
    result = lab.project.cli("run", "case.yaml", "--plan")
    assert (result.exit_code, "UNSET_KEY holds no key" in result.stdout) == (0, True)


def test_a_run_on_the_tasks_of_a_pilot_is_doubted(lab):
    lab.project.write("e/tasks.json", json.dumps(TASKS))
    lab.set_up({**NO_COT, "samples": 25, "tasks": {"file": "tasks.json"}}, "success_rate <= 25%")
    lab.run("--pilot")
    assert "earlier runs have seen 15" in lab.project.cli("run", "case.yaml").stderr
    assert "15 tasks" in lab.doubts()["reused-tasks"]
