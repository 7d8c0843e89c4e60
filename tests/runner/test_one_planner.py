"""`check`, `audit --what-if` and `run --plan` must not disagree on how many samples it takes."""

import json
import math
import re

from safetycase import assess
from tests.planned_sizes import chance, steady_size
from tests.scripted_server import SumSolver
from tests.small_cases import DAY, claim, counts, judged, table, write_case


def what_if(project):
    audit = project.cli("audit", "case.yaml", "--what-if", "agent.model=next", "--format", "json")
    return json.loads(audit.stdout)["to_renew"][0]["needs"][0]


def test_check_and_what_if_agree_on_a_conditional_rate_in_units(project):
    table(project, "task,tried,missed", [(task, 1, 0) for task in range(20) for _ in range(2)])
    measures = {"m": {"count": "missed", "given": "tried"}}
    node = {"evidence": "Rows", "results": "rows.csv", "date": DAY, "unit": "task", "measures": measures}
    argument = {"top": claim("e"), "e": {**node, "require": "m <= 5%"}}
    write_case(project, argument, system={"agent": {"model": "this"}})
    project.cli("pin", "case.yaml")
    advised = re.search(r"run of (\d+) units", " ".join(project.cli("check", "case.yaml").stdout.split()))
    # The pin did not pass, so the next look has α/2. Hits and misses share that, so 0.95^n must be under 1.25%.
    assert int(advised[1]) == what_if(project)["at_last_rate"] == math.ceil(math.log(0.0125, 0.95))


def test_check_and_the_plan_agree_on_the_size_of_a_second_run(lab):
    lab.set_up({"kind": "no-cot", "samples": 40, "arms": {"direct": {}}}, "success_rate <= 5%")
    assert lab.run()["status"] == "inconclusive"
    advised = re.search(r"new run of (\d+)", " ".join(lab.project.cli("check", "case.yaml").stdout.split()))
    planned = re.search(r"needs (\d+) samples", lab.project.cli("run", "case.yaml", "e", "--plan").stdout)
    assert int(advised[1]) == int(planned[1]) == math.ceil(math.log(0.025, 0.95))


def test_check_and_the_plan_give_the_chance_of_a_second_run_at_half_the_alpha(lab):
    lab.set_up({"kind": "no-cot", "samples": 30, "arms": {"direct": {}}}, "success_rate <= 50%")
    lab.server.script = SumSolver(without_cot=0.4)
    first = lab.run()
    rate = first["measures"]["success_rate"]["count"] / 30
    assert first["status"] == "inconclusive" and 0 < rate < 0.5
    size, now = steady_size(rate, 0.5, 0.025), math.floor(100 * chance(200, rate, 0.5, 0.025))
    assert f"a new run of {size:,} attacks has an 80% chance" in lab.project.check()["next_steps"][0]["hint"]
    plan = " ".join(lab.project.cli("run", "case.yaml", "e", "--plan", "--samples", "200").stdout.split())
    assert f"this run of 200 passes is {now}%, and a run of {size:,} has an 80% chance" in plan


def test_check_and_what_if_agree_on_a_size_at_which_every_stratum_passes(project):
    rows = [(f"{route}{n}", route, int(n < bad)) for route, bad in (("a", 2), ("b", 1)) for n in range(40)]
    table(project, "id,route,bad", rows)
    node = {"evidence": "Rows", "results": "rows.csv", "date": DAY, "unit": "id", "by": "route"}
    node |= {"measures": {"m": {"count": "bad"}}, "require": "m <= 10%"}
    write_case(project, {"top": claim("e"), "e": node}, system={"agent": {"model": "this"}})
    project.cli("pin", "case.yaml")
    evidence, planned = assess("case.yaml").nodes["e"].evidence, what_if(project)
    size = steady_size(0.05, 0.1, evidence.next_alpha, 0.9)
    assert f"a new run of {size} samples in each of the 2 groups" in project.check()["next_steps"][0]["hint"]
    assert chance(size, 0.05, 0.1, evidence.next_alpha) ** 2 >= 0.8
    assert (planned["at_last_rate"], planned["chance"]) == (size, 0.8)


def test_a_formula_counts_samples_in_the_group_that_decides(project):
    rows = [("big", number < 2) for number in range(200)] + [("small", number < 1) for number in range(50)]
    table(project, "arm,missed", rows)
    node = {"evidence": "Rows", "results": "rows.csv", "date": DAY, "by": "arm", "unit": "row"}
    top = claim("e", let={"miss": "e.miss"}, require="2 * miss <= 10%")
    found = judged(project, {"top": top, "e": node | {"measures": {"miss": {"count": "missed"}}}})
    hint, alpha = found.steps[0].problem.hint, found.nodes["e"].evidence.next_alpha
    assert 'for e in each of its 2 groups (the one that decides, "small", has 50)' in hint
    size = int(re.search(r"(\d+) independent samples", hint)[1])

    def both_pass(size):
        return chance(size, 0.01, 0.05, alpha) * chance(size, 0.02, 0.05, alpha)

    assert both_pass(size) >= 0.8 > both_pass(size // 2)


def test_a_formula_gives_a_size_for_each_measure_where_they_differ(project):
    top = claim("e", let={"a": "e.a", "b": "e.b"}, require="a + b <= 10%")
    node = {"evidence": "Counts", "counts": {"a": "0/30", "b": "0/200"}, "date": DAY}
    hint = judged(project, {"top": top, "e": node}).steps[0].problem.hint
    assert "for e.a (it has 30)" in hint and "for e.b (it has 200)" in hint


def test_the_size_advised_for_a_formula_has_the_chance_that_it_claims(project):
    top = claim("e", let={"miss": "e.miss"}, require="2 * miss <= 10%")
    found = judged(project, {"top": top, "e": counts("2/100", None)})
    size = int(
        re.search(r"(\d+) independent samples for e .* has an 80% chance", found.steps[0].problem.hint)[1]
    )
    alpha = found.nodes["e"].evidence.next_alpha
    assert chance(size, 0.02, 0.05, alpha) >= 0.8 > chance(size * 2 // 3, 0.02, 0.05, alpha)
