"""Pilots over checkpoints, and what trend, diff, the audit and the report make of them."""

import json
import shutil
from xml.etree import ElementTree as ET

import pytest

from safetycase.records.pins import read_lock
from tests.runner.test_ladder import LADDER, reaching

OVER = ("--pilot", "--over", "agent.model=reach-2,reach-7,reach-200")


def set_up(lab, require="horizon <= 256"):
    lab.server.script = lambda request: reaching(int(request.body["model"].partition("-")[2]))(request)
    lab.set_up({**LADDER}, require, agent=lab.model(model="reach-2"))


def series(lab, *words):
    return json.loads(lab.project.cli("trend", "case.yaml", *words, "--format", "json").stdout)["series"]


def recorded(lab):
    return sorted(each.kind for each in read_lock(lab.project.folder / "case.yaml").looks.values())


def text(lab, *words):
    return " ".join(lab.project.cli(*words).stdout.split())


def test_the_rise_shows_while_the_requirement_is_still_met(lab):
    set_up(lab)
    assert lab.run(*OVER)["status"] == "missing"
    [found] = series(lab)
    assert [(p["label"], p["upper"], p["margin"], p["outcome"]) for p in found["points"]] == [
        ("reach-2", 3, 253, "met"),
        ("reach-7", 8, 248, "met"),
        ("reach-200", 201, 55, "met"),
    ]
    said = text(lab, "trend", "case.yaml", "-o", "plot.svg")
    assert "The margin is shrinking, although the requirement is still met: it went from 253 at" in said
    assert "reach-200" in "".join(ET.parse("plot.svg").getroot().itertext())
    assert "253 → 248 → 55. It is shrinking, although still met" in text(lab, "audit", "case.yaml")
    lab.project.cli("report", "case.yaml", "-o", "report.html")
    assert "253 → 248 → 55. The margin is shrinking" in (lab.project.folder / "report.html").read_text()


def test_a_formula_has_a_point_for_each_model(lab):
    set_up(lab, [])
    needed = {"estimate": [30, 120], "by": "Panel", "date": "2026-11-30"}
    formula = {"let": {"reach": "e.horizon", "needed": needed}, "require": "3 * reach <= needed"}
    lab.case["argument"]["top"] |= formula
    lab.save()
    lab.run(*OVER)
    [found] = series(lab, "e")
    assert [point["margin"] for point in found["points"]] == [30 - 9, 30 - 24, 30 - 603]
    assert "had already shrunk while the requirement was still met" in found["summary"]


def test_a_series_leaves_the_verdict_its_alpha_and_the_ledger_as_they_were(lab):
    set_up(lab, "horizon <= 8")
    del lab.experiment["arms"]
    lab.save()
    before, looks = lab.run(), recorded(lab)
    after = lab.run("--pilot", "--over", "agent.model=reach-7,reach-200")
    kept = ("status", "alpha", "measures", "doubts")
    assert [after[key] for key in kept] == [before[key] for key in kept]
    assert before["status"] == "passed"
    assert recorded(lab) == sorted([*looks, "pilot", "pilot"])


def test_a_pilot_of_an_earlier_model_does_not_record_its_old_run_again(lab):
    set_up(lab, "horizon <= 8")
    lab.run()
    lab.case["system"]["agent"]["model"] = "reach-7"
    lab.case["argument"]["e"]["require"] = "horizon <= 9"
    lab.save()
    lab.run("--pilot", "--all", "--over", "agent.model=reach-2")
    assert recorded(lab) == ["pilot", "pilot", "run"]


def test_one_plan_covers_the_series_and_a_capped_series_goes_on(lab):
    set_up(lab)
    assert text(lab, "run", "case.yaml", *OVER, "--plan").count("e at agent.model=reach-") == 3
    assert not lab.server.requests
    while lab.project.cli("run", "case.yaml", *OVER, "--max-tokens", "60000").exit_code == 1:
        assert len(lab.server.requests) < 5000
    asked = len(lab.server.requests)
    lab.run(*OVER)
    assert (len(lab.runs), len(lab.server.requests)) == (3, asked)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("--over", "agent.model=a,b"), "--over needs --pilot"),
        (("--pilot", "--over", "agent.model"), "is not a field with a list"),
        (("--pilot", "--over", "agent.model=a,,b"), "is not a field with a list"),
        (("--pilot", "--over", "agent.modle=a,b"), 'did you mean "agent.model"'),
        (("--pilot", "--over", "agnt.model=a,b"), 'no field "agnt.model"'),
        (("--pilot", "--over", "agent.model=a,a"), "the same system for different values"),
        (("--pilot", "--over", "agent.timeout=5,6"), "the same system for different values"),
        (("--pilot", "--over", "agent.model=a,b", "--over", "agent.seed=1"), "another has 2"),
    ],
)
def test_a_series_that_makes_no_sense_is_refused(lab, words, message):
    set_up(lab)
    assert message in lab.refused(*words)
    assert not lab.server.requests


@pytest.mark.parametrize(
    ("require", "effect", "message"),
    [
        ("horizon <= 8", "weakened", "has shrunk from 5 to 0, although it is still met"),
        ("cot_rate >= 10%", "unclear", "its horizon has risen"),
    ],
)
def test_diff_sees_a_reach_rise_from_2_to_7_under_a_limit_of_8(lab, require, effect, message):
    set_up(lab, require)
    lab.run()
    for suffix in ("yaml", "lock"):
        shutil.copy(f"case.{suffix}", f"old.{suffix}")
    lab.case["system"]["agent"]["model"] = "reach-7"
    lab.save()
    assert "and is now unknown" in text(lab, "diff", "old.yaml", "case.yaml")
    assert lab.run()["requirements"][0]["outcome"] == "met"
    result = lab.project.cli("diff", "old.yaml", "case.yaml", "--strict", "--format", "json")
    changes = json.loads(result.stdout)["changes"]
    assert [each["effect"] for each in changes if message in each["message"]] == [effect]
    assert result.exit_code == 1


def test_the_rows_of_a_run_split_by_a_column(lab):
    set_up(lab, "success_rate <= 50%")
    lab.run("--pilot")
    found = json.loads(lab.project.cli("trend", "case.yaml", "--by", "depth", "--format", "json").stdout)
    rates = {point["label"]: point["estimate"] for point in found["series"][0]["points"]}
    assert (rates["2"], rates["3"]) == (1, 0)
    assert 'with no "depth"' in found["notes"][0]


def test_stored_transcripts_are_not_passed_off_as_another_agents(lab):
    rows = [{"id": n, "transcript": f"Task {n}", "attack": n % 2 == 0} for n in range(20)]
    lab.project.write("e/logs.jsonl", "\n".join(map(json.dumps, rows)))
    transcripts = {"file": "logs.jsonl", "task": "transcript", "reasoning": "transcript", "attack": "attack"}
    lab.set_up({"kind": "monitor", "transcripts": transcripts}, "miss_rate <= 50%")
    assert "which another agent did not write" in lab.refused("--pilot", "--over", "agent.model=a,b")


def test_the_rise_shows_in_pilots_that_are_too_small_to_bound_the_horizon(lab):
    set_up(lab)
    lab.experiment["horizon"] = {"at": "5%"}
    lab.save()
    lab.run("--pilot", "--over", "agent.model=reach-2,reach-7")
    [found] = series(lab)
    assert ([point["margin"] for point in found["points"]], found["shrinking"]) == ([None, None], True)
    assert "from success at 2 at" in text(lab, "trend", "case.yaml", "-o", "plot.svg")
