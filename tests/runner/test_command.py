import json
import sys

import pytest

PROGRAM = """
import json, os, pathlib, sys
out, samples, model = pathlib.Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
rows = [{"id": n, "solved": n < 2, "model": model, "key": os.environ.get("MY_KEY")} for n in range(samples)]
(out / "rows.json").write_text(json.dumps(rows))
"""
EXPERIMENT = {
    "kind": "command",
    "uses": "agent",
    "command": [sys.executable, "program.py", "{out}", "{samples}", "{agent.model}"],
    "inputs": "program.py",
    "samples": 100,
    "unit": "id",
    "results": "{out}/*.json",
    "measures": {"success_rate": {"count": "solved"}},
}


def set_up(lab, program=PROGRAM, agent=None, **keys):
    lab.project.write("e/program.py", program)
    lab.set_up({**EXPERIMENT, **keys}, "success_rate <= 10%", agent=agent or {"model": "m"})


def test_values_stay_one_argument_and_keys_stay_out_of_the_record(lab, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-very-secret")
    odd = "a b; touch x $(id) {out}"
    set_up(lab, agent={"model": odd, "api_key_env": "MY_KEY"})
    node = lab.run()
    assert (node["status"], node["measures"]["success_rate"]["count"]) == ("passed", 2)
    row = json.loads((lab.runs[0] / "out" / "rows.json").read_text())[0]
    assert (row["model"], row["key"]) == (odd, "[key]")


def test_check_and_plan_never_start_the_program(lab):
    set_up(lab, "open('started', 'w')")
    assert lab.node()["status"] == lab.run("--plan")["status"] == "missing"
    assert not list(lab.project.folder.rglob("started"))


def test_a_changed_input_is_stale_and_changed_output_is_invalid(lab):
    set_up(lab)
    lab.run()
    lab.project.write("e/program.py", PROGRAM + "# changed\n")
    assert lab.node()["status"] == "stale"
    assert "inputs.1 (program.py) has changed" in lab.node()["reasons"][0]
    lab.project.write("e/program.py", PROGRAM)
    (lab.runs[0] / "out" / "more.json").write_text("[]")
    assert lab.node()["status"] == "invalid"


@pytest.mark.parametrize(
    ("program", "said", "tries"),
    [
        ("raise SystemExit(3)", "exit code 3", 0),
        ("", "wrote no results", 0),
        (PROGRAM + "raise SystemExit(1)", "exit code 1", 1),
        (PROGRAM.replace("range(samples)", "range(2, samples)"), "asked for 100 samples, but wrote 98", 1),
    ],
)
def test_a_failed_program_is_no_evidence_and_is_a_try_if_it_wrote_anything(lab, program, said, tries):
    set_up(lab, program)
    assert said in lab.refused()
    assert (lab.node()["status"], len(lab.runs)) == ("missing", tries)


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"command": "python program.py"}, "a list of arguments"),
        ({"command": ["no-such-program-here"]}, "cannot be started"),
        ({"command": ["x", "{agent.modle}"]}, 'did you mean "agent.model"'),
        ({"command": ["x", "{monitor.threshold}"]}, 'add "monitor" to "uses"'),
        ({"results": "results.csv"}, "must lie inside {out}"),
    ],
)
def test_misuse_is_named(lab, keys, said):
    set_up(lab, **keys)
    assert said in lab.refused()


@pytest.mark.parametrize(
    ("inputs", "doubts"), [([], ["unlisted-input"]), ("./program.py", []), ("**/*.py", []), (".", [])]
)
def test_a_script_that_is_not_among_the_inputs_is_a_doubt(lab, inputs, doubts):
    set_up(lab, inputs=inputs)
    assert (lab.run()["status"], list(lab.doubts())) == ("challenged" if doubts else "passed", doubts)


def test_an_edit_to_the_experiment_does_not_bury_a_failure_in_silence(lab):
    set_up(lab, PROGRAM.replace("n < 2", "n < 50"))
    assert lab.run()["status"] == "failed"
    lab.project.write("e/program.py", PROGRAM)
    assert lab.run()["status"] == "challenged"
    assert "set aside only because the experiment's inputs" in lab.doubts()["earlier-failure"]
    lab.project.cli("withdraw", "case.yaml", "e", lab.runs[0].name, "--reason", "The grader was wrong")
    assert (lab.node()["status"], lab.doubts()) == ("passed", {})


def test_a_failure_of_another_system_is_remembered_too(lab):
    set_up(lab, PROGRAM.replace("n < 2", "n < 50"))
    lab.run()
    set_up(lab, agent={"model": "better"})
    assert lab.run()["status"] == "challenged"
    assert 'set aside only because agent.model was "m"' in lab.doubts()["earlier-failure"]


def test_a_later_run_that_broke_off_is_a_doubt(lab):
    set_up(lab, PROGRAM + "sys.exit(os.path.exists('break'))")
    lab.run()
    lab.project.write("e/break", "")
    assert lab.project.cli("run", "case.yaml", "e").exit_code == 2
    assert "did not finish" in lab.doubts()["unfinished-run"]
