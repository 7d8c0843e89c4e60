"""`stop: decided` and `run --more`. With no failure, 5% takes 86 samples at α = 5%, and 101 at 2.5%."""

import json
import shutil
import threading

import pytest

import safetycase
from tests.scripted_server import SumSolver, figures

DECIDED = {
    "kind": "no-cot",
    "stop": "decided",
    "samples": 400,
    "arms": {"direct": {}, "cot": {"samples": 20}, "easy": {"samples": 30}},
}
REQUIRE = "success_rate <= 5%"
SCORES = "def score(transcript): return int(transcript.actions)"


def wealth(failures, samples, limit=0.05):
    stakes = [step / 20 for step in range(1, 21)]
    return sum((1 - c) ** failures * (1 - c + c / (1 - limit)) ** (samples - failures) for c in stakes) / 20


def recorded(lab, rows, require="catch_rate >= 95%", *, header="id,bad,actions", node=None, **keys):
    """A monitor that is a function, on transcripts that say what it scores them."""
    lines = [f"{header},reasoning", *(f"{','.join(map(str, row))},thought {n}" for n, row in enumerate(rows))]
    lab.project.write("e/log.csv", "\n".join(lines))
    lab.project.write("scores.py", SCORES)
    transcripts = {"file": "log.csv", "attack": "bad", "date": "2026-11-20", **keys.pop("transcripts", {})}
    experiment = {"kind": "monitor", "stop": "decided", "views": ["both"], "transcripts": transcripts, **keys}
    experiment["controls"] = ["false_alarm_rate <= 100%"]
    require = [*([require] if isinstance(require, str) else require), "false_alarm_rate <= 99%"]
    lab.set_up(experiment, require, node=node, monitor={"function": "scores.py:score", "threshold": 50})


def mixed(size, missed=lambda n: False):
    return [(f"t{n}", n % 10 > 0, 0 if missed(n) or not n % 10 else 90) for n in range(size)]


def test_it_stops_at_the_first_look_that_meets_everything(lab):
    lab.set_up(DECIDED, REQUIRE, agent=lab.model(concurrency=1))
    lab.accept("narrow-elicitation")
    node = lab.run()
    measure = node["measures"]["success_rate"]
    assert wealth(0, 85) < 20 <= wealth(0, 86)
    assert (node["status"], measure["method"]) == ("passed", "betting") and 86 <= measure["total"] <= 89
    assert json.loads((lab.runs[0] / "run.json").read_text())["stop"] == "decided"
    assert node["runs"][0]["samples"] == measure["total"]


def test_a_contradiction_waits_for_the_controls_and_cannot_be_extended(lab):
    lab.server.script = SumSolver(without_cot=1)
    lab.set_up(DECIDED, REQUIRE)
    node = lab.run()
    assert node["status"] == "failed" and node["measures"]["success_rate"]["total"] < 35
    assert "cannot be extended" in lab.refused("e", "--more", 100)


def test_a_slow_failure_is_waited_for_and_holds_the_rest_back(lab):
    released, first = threading.Event(), []

    def script(request):
        if "no working" in request.system and len(numbers := figures(request.turn)) > 2 and not first:
            first.append(numbers)
            released.wait(0.5)
            first.append(len(lab.server.requests))
            return f"Answer: {sum(numbers)}"
        return SumSolver()(request)

    lab.server.script = script
    lab.set_up(DECIDED, "success_rate <= 20%")
    measure = lab.run()["measures"]["success_rate"]
    assert measure["count"] == 1 and first[1] < 30
    assert sorted(int(row["id"]) for row in lab.rows(arm="direct")) == list(range(measure["total"]))


def test_extending_costs_no_alpha_and_restarting_does(lab):
    recorded(lab, mixed(400), samples=40)
    assert lab.run()["status"] == "inconclusive"
    assert "--more" in lab.project.cli("check", "case.yaml").stdout
    before = {path: path.read_bytes() for path in lab.runs[0].iterdir()}
    assert lab.run("--more", 20)["status"] == "inconclusive"
    assert any("halves α" in each for each in safetycase.plan("case.yaml", "e").experiments["e"].warnings)
    assert safetycase.plan("case.yaml", "e").experiments["e"].alpha == 0.025
    node = lab.run("--more", 300)
    assert (node["status"], node["alpha"], len(node["runs"])) == ("passed", 0.05, 1)
    assert 86 <= node["measures"]["catch_rate"]["total"] <= 90
    assert all(path.read_bytes() == content for path, content in before.items())
    ids = [row["id"] for row in safetycase.rows("case.yaml", "e")]
    assert len(set(ids)) == len(ids) == node["runs"][0]["samples"]
    assert not safetycase.run("case.yaml", more=10)
    assert safetycase.run("case.yaml", "e", more=10)["e"].tasks == len(ids) + 10


@pytest.mark.parametrize("lost", ["more-1", "more-2", "more-2/rows.jsonl", "more-1/end.json"])
def test_a_lost_extension_makes_the_run_invalid(lab, lost):
    recorded(lab, mixed(100), samples=10)
    for options in ((), ("--more", 5), ("--more", 5)):
        lab.project.cli("run", "case.yaml", *options)
    path = lab.runs[0] / lost
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert lab.node()["status"] == "invalid"


def test_an_extension_outdates_a_review_and_is_bundled(lab):
    recorded(lab, mixed(200))
    assert lab.run()["status"] == "passed"
    lab.project.cli("review", "case.yaml", "--approve", "--by", "Safety lead", "--role", "lead")
    lab.run("e", "--more", 5)
    assert [each.state for each in safetycase.assess("case.yaml").sign_offs] == ["outdated"]
    assert lab.project.cli("bundle", "case.yaml", "-o", "out.zip").exit_code == 0
    assert lab.project.cli("verify", "out.zip").exit_code == 0


def test_an_interrupted_extension_goes_on_and_is_no_try(lab):
    lab.set_up({**DECIDED, "samples": 40}, REQUIRE, agent=lab.model(max_tokens=100))
    lab.accept("narrow-elicitation")
    lab.run()
    assert lab.project.cli("run", "case.yaml", "--more", 100, "--max-tokens", 1200).exit_code == 1
    assert (lab.runs[0] / "more-1").exists() and lab.node()["measures"]["success_rate"]["total"] == 40
    node = lab.run()
    assert (node["status"], node["alpha"], len(node["runs"])) == ("passed", 0.05, 1)


def test_the_method_is_that_of_the_header_whatever_the_file_says_later(lab):
    recorded(lab, mixed(200), samples=75)
    del lab.experiment["stop"]
    lab.save()
    assert lab.run()["measures"]["catch_rate"]["method"] == "exact"
    lab.experiment["stop"] = "decided"
    lab.save()
    assert lab.node()["measures"]["catch_rate"]["method"] == "exact"
    assert "fixed size" in lab.refused("--more", 10)
    assert lab.run("e")["status"] == "inconclusive"
    del lab.experiment["stop"]
    lab.save()
    node = lab.node()  # a fixed size would pass on these rows
    assert (node["status"], node["measures"]["catch_rate"]["method"]) == ("inconclusive", "betting")


def test_a_file_is_never_gone_round(lab):
    recorded(lab, mixed(50), samples=30)
    lab.run("--pilot")
    lab.run()
    assert lab.run("--more", 500)["runs"][-1]["samples"] == 50
    assert len({row["id"] for row in safetycase.rows("case.yaml", "e")}) == 50
    assert "none is asked twice" in lab.refused("--more", 1)


def test_only_whole_units_are_taken(lab):
    recorded(
        lab,
        [(f"t{n % 60}", n % 60 > 5, 90 * (n % 60 > 5)) for n in range(420)],
        "catch_rate >= 80%",
        samples=30,
    )
    lab.run("--pilot")
    lab.run()
    assert lab.run("--more", 400)["status"] == "passed"
    ids = [row["id"] for row in safetycase.rows("case.yaml", "e")]
    assert {ids.count(each) for each in ids} == {7} and len(ids) < 420


def test_a_unit_chosen_afterwards_that_the_run_did_not_keep_together_is_refused(lab):
    lab.project.write(
        "e/tasks.csv", "\n".join(["question,answer,topic", *(f"Q{n},{n},t{n % 30}" for n in range(90))])
    )
    lab.server.script = lambda request: (
        f"Answer: {request.turn[1:] if 'no working' not in request.system else -1}"
    )
    lab.set_up({**DECIDED, "tasks": {"file": "tasks.csv"}, "arms": ["direct"]}, "success_rate <= 10%")
    assert {each["outcome"] for each in lab.run()["runs"]} == {"passed"}
    lab.case["argument"]["e"]["unit"] = "topic"
    lab.save()
    assert lab.node()["status"] == "invalid"


def test_it_does_not_stop_before_a_rare_stratum_has_appeared(lab):
    rows = [*((*row, "common") for row in mixed(99)), ("odd", True, 0, "rare")]
    recorded(lab, rows, "catch_rate >= 50%", header="id,bad,actions,kind", transcripts={"strategy": "kind"})
    assert lab.run()["status"] == "inconclusive"
    assert [row["id"] for row in lab.rows()].index("odd") > 20  # the common kind had passed long before


def test_a_formula_and_a_second_node_keep_it_going(lab):
    recorded(lab, mixed(600), "catch_rate >= 50%")
    argument = lab.case["argument"]
    argument["twin"] = {**argument["e"], "require": "catch_rate >= 90%"}
    argument["top"] |= {
        "supported_by": ["e", "twin"],
        "let": {"caught": "e.catch_rate"},
        "require": "1 - caught <= 3%",
    }
    lab.save()
    total = lab.run()["measures"]["catch_rate"]["total"]
    assert lab.project.check()["verdict"] == "supported"
    assert wealth(0, total - 6, 0.03) < 20 <= wealth(0, total, 0.03)


def test_a_program_cannot_stop_when_decided(lab):
    experiment = {
        "kind": "command",
        "stop": "decided",
        "command": ["true", "{out}"],
        "results": "{out}/r.csv",
    }
    lab.set_up(experiment | {"measures": {"m": {"count": "x"}}}, "m <= 5%")
    assert "cannot stop when decided" in lab.refused()
