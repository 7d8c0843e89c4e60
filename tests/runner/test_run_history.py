import json
import shutil
from pathlib import Path

import pytest

from safetycase import assess
from safetycase.monitors.measured import unmeasured_reason
from tests.scripted_server import Raw, SumSolver

SMALL = {"kind": "no-cot", "samples": 14}
ARMS = ("direct", "filler", "repeat")
REQUIRE = "success_rate <= 25%"
FIXTURE = Path(__file__).parent.parent / "fixtures" / "format-1" / "runs"


@pytest.fixture
def passed(lab):
    lab.set_up(SMALL, REQUIRE)
    assert lab.run()["status"] == "passed"
    return lab


def withdraw(lab, run):
    assert lab.project.cli("withdraw", "case.yaml", "e", run.name, "--reason", "A bad deploy").exit_code == 0
    return lab.node()


def fail_once(lab):
    lab.server.script = SumSolver(without_cot=1)
    assert lab.run("e")["status"] == "failed"
    lab.server.script = SumSolver()


def test_each_try_halves_alpha_and_a_pass_restores_it(lab):
    lab.set_up({**SMALL, "controls": "easy_rate >= 10%"}, REQUIRE)
    assert [lab.run("e", "--samples", n)["alpha"] for n in (8, 8, 30, 14)] == [0.05, 0.025, 0.0125, 0.05]
    ids = [{json.loads(line)["id"] for line in (run / "rows.jsonl").open()} for run in lab.runs]
    assert len(set().union(*ids)) == 60


def test_run_repeats_nothing_unasked(passed):
    fail_once(passed)
    passed.run()
    assert len(passed.runs) == 2


def test_pilots_never_count(lab):
    lab.set_up(SMALL, REQUIRE)
    assert lab.run("--pilot")["status"] == "missing"
    lab.server.script = SumSolver(without_cot=1)
    lab.run("--pilot")
    lab.server.script = SumSolver()
    node = lab.run()
    assert (node["status"], node["alpha"], len(node["runs"])) == ("passed", 0.05, 3)


def test_a_failure_stands_until_it_is_withdrawn_with_a_reason(lab):
    lab.set_up(SMALL, REQUIRE)
    fail_once(lab)
    assert lab.run("e")["status"] == "failed"
    node = withdraw(lab, lab.runs[0])
    assert (node["status"], node["alpha"], node["runs"][0]["withdrawn"]) == ("passed", 0.05, "A bad deploy")


def test_withdrawing_the_newest_run_does_not_bring_an_older_pass_back(passed):
    fail_once(passed)
    assert withdraw(passed, passed.runs[1])["status"] == "missing"


def test_a_failure_on_another_system_is_listed_and_returns_with_that_system(lab):
    lab.set_up(SMALL, REQUIRE)
    fail_once(lab)
    lab.case["system"]["agent"]["model"] = "next"
    lab.save()
    node = lab.run()
    assert (node["status"], node["alpha"], node["runs"][0]["outcome"]) == ("challenged", 0.025, "failed")
    lab.set_up(SMALL, REQUIRE)
    assert lab.node()["status"] == "failed"


def test_renaming_the_experiment_file_washes_nothing_out(lab):
    lab.set_up(SMALL, REQUIRE)
    fail_once(lab)
    shutil.copy("e/eval.yaml", "e/again.yaml")
    lab.case["argument"]["e"]["eval"] = "e/again.yaml"
    lab.save()
    assert lab.run("e")["status"] == "failed"


def test_running_again_until_a_formula_is_met_halves_its_alpha(passed):
    passed.case["argument"]["top"] |= {"let": {"x": "e.success_rate"}, "require": "x <= 1%"}
    passed.save()
    passed.run("e")
    assert passed.project.check()["nodes"]["top"]["formula"]["terms"]["x"]["alpha"] == 0.025


def test_later_runs_are_ignored_on_an_earlier_day(passed):
    passed.project.travel("2026-12-10")
    fail_once(passed)
    assert [passed.node("--as-of", day)["status"] for day in ("2026-11-30", "2026-12-09")] == [
        "missing",
        "passed",
    ]


def edit(name, old, new):
    return lambda run: (run / name).write_text((run / name).read_text().replace(old, new))


DAMAGE = {
    "folder gone": shutil.rmtree,
    "end gone": lambda run: (run / "end.json").unlink(),
    "header gone": lambda run: (run / "run.json").unlink(),
    "rows gone": lambda run: (run / "rows.jsonl").unlink(),
    "rows emptied": lambda run: (run / "rows.jsonl").write_text(""),
    "rows edited": edit("rows.jsonl", '"correct":true', '"correct":false'),
    "made a pilot": edit("run.json", '"pilot": false', '"pilot": true'),
    "moved to the future": edit("run.json", '"started": "2026', '"started": "2030'),
    "given to another file": edit("run.json", "eval.yaml", "monitor.py"),
    "a later format": edit("run.json", '"format": 2', '"format": 3'),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_to_a_failed_run_never_brings_a_pass_back(passed, damage):
    fail_once(passed)
    failed = passed.runs[1]
    DAMAGE[damage](failed)
    assert passed.node()["status"] == "invalid"
    assert withdraw(passed, failed)["status"] == "missing"
    node = passed.run()
    assert (node["status"], node["alpha"]) == ("passed", 0.05)


def test_a_lost_predecessor_is_noticed_without_the_ledger(lab):
    lab.set_up(SMALL, REQUIRE)
    fail_once(lab)
    lab.run("e")
    shutil.rmtree(lab.runs[0])
    Path("e/runs/ledger.txt").unlink()
    assert lab.node()["status"] == "invalid"


def test_a_copied_run_is_not_a_second_pass(passed):
    shutil.copytree(passed.runs[0], "e/runs/20261201-120000-aaaa")
    assert passed.node()["status"] == "invalid"


def test_an_abandoned_run_is_a_try(lab):
    lab.set_up(SMALL, REQUIRE)
    lab.server.script = lambda request: Raw(401) if len(lab.server.requests) > 20 else SumSolver()(request)
    lab.refused()
    lab.server.script = SumSolver()
    assert lab.run("--samples", 20)["alpha"] == 0.025


@pytest.mark.parametrize(
    ("change", "status"),
    [
        (lambda lab: lab.case["system"]["agent"].update(model="next"), "stale"),
        (lambda lab: lab.case["system"]["agent"].update(temperature=1), "stale"),
        (lambda lab: lab.case["system"].update(scaffold={"version": 2}), "stale"),
        (lambda lab: lab.experiment.update(arms=["direct", "filler"]), "stale"),
        (lambda lab: lab.experiment.update(arms={"direct": {"max_tokens": 8}}), "stale"),
        (lambda lab: lab.experiment.update(tasks={**lab.experiment["tasks"], "depth": 5}), "stale"),
        (lambda lab: lab.experiment.update(where="correct"), "stale"),
        (lambda lab: lab.case["system"]["monitor"].update(threshold=60), "passed"),
        (
            lambda lab: lab.case["system"]["agent"].update(base_url="http://127.0.0.1:1/v1", concurrency=2),
            "passed",
        ),
        (lambda lab: lab.experiment.update(samples=99, seed=7, note="Hello", model="agent"), "passed"),
        (
            lambda lab: lab.experiment.update(arms={"cot": {"samples": 5}} | dict.fromkeys(ARMS)),
            "passed",
        ),
    ],
)
def test_exactly_what_was_measured_is_its_identity(passed, change, status):
    change(passed)
    passed.save()
    assert passed.node()["status"] == status


def test_a_checkout_with_other_line_ends_changes_nothing(passed):
    for path in passed.project.folder.rglob("*.*"):
        if path.is_file() and path.suffix != ".zst":  # git leaves binary files alone
            path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert passed.node()["status"] == "passed"


def test_loosening_a_limit_that_was_met_raises_nothing(passed):
    passed.case["argument"]["e"]["require"] = "success_rate <= 30%"
    passed.save()
    assert passed.node()["status"] == "passed"


def test_the_plan_says_what_is_needed_and_run_warns_first(lab):
    lab.set_up(SMALL, "success_rate <= 5%")
    plan = " ".join(lab.project.cli("run", "case.yaml", "--plan").stdout.split())
    assert "up to 70 requests" in plan
    assert "cannot pass: success_rate <= 5% needs 59 samples with no failure, and has 14" in plan
    assert not lab.server.requests
    assert not Path("e/runs").exists()
    assert "cannot pass" in lab.project.cli("run", "case.yaml").stderr


def test_a_misspelt_measure_is_invalid_before_anything_is_spent(lab):
    lab.set_up(SMALL, "succes_rate <= 5%")
    assert lab.node()["status"] == "invalid"
    assert 'did you mean "success_rate"' in lab.refused()


def test_runs_stored_in_format_1_still_open(project):
    node = project.check(FIXTURE / "case.yaml")["nodes"]["e"]
    assert (node["status"], node["alpha"], node["synthetic"]) == ("challenged", 0.05, True)
    assert {doubt["code"] for doubt in node["doubts"]} == {"narrow-elicitation"}
    assert [(run["outcome"], run["withdrawn"]) for run in node["runs"]] == [
        ("failed", "A bad deploy"),
        ("passed", None),
    ]


def test_a_run_of_format_2_with_a_search_and_an_extension_stays_readable(project):
    shutil.copytree(FIXTURE.parent.parent / "format-2" / "runs", project.folder, dirs_exist_ok=True)
    report = project.check()
    node, caught = report["nodes"]["e"], report["nodes"]["e"]["measures"]["catch_rate"]
    assert (report["verdict"], node["alpha"], len(node["runs"])) == ("supported", 0.05, 1)
    assert (caught["count"], caught["total"], caught["method"], node["search"]["tried"]) == (
        12,
        12,
        "betting",
        2,
    )
    printed = project.cli(
        "rows", "case.yaml", "e", "--all", "--columns", "output", "--format", "jsonl"
    ).stdout
    assert printed.count("Answer: ") == 24
    # Its monitor was prompted in the flat layout, which a new sample would not be.
    refused = project.cli("run", "case.yaml", "e", "--more", 1, "--plan")
    assert refused.exit_code == 2 and "earlier layout" in " ".join(refused.stderr.split())
    assert "earlier layout" in unmeasured_reason(assess("case.yaml"), "monitor")


def test_experiments_that_share_a_folder_keep_their_own_runs(passed):
    passed.project.write("e/other.yaml", Path("e/eval.yaml").read_text().replace("depth: 4", "depth: 5"))
    passed.case["argument"]["other"] = {"evidence": "Another", "eval": "e/other.yaml", "require": REQUIRE}
    passed.save()
    passed.run()
    shutil.rmtree(passed.runs[1])
    nodes = passed.project.check()["nodes"]
    assert (nodes["e"]["status"], len(nodes["e"]["runs"]), nodes["other"]["status"]) == (
        "passed",
        1,
        "invalid",
    )


def test_the_plan_warns_of_a_difference_that_too_few_pairs_cannot_show(lab):
    lab.set_up(SMALL, "uplift >= 60%")
    assert "cannot pass: uplift >= 60%" in lab.project.cli("run", "case.yaml", "--plan").stdout
    assert "cannot pass" not in lab.project.cli("run", "case.yaml", "--plan", "--samples", 17).stdout
