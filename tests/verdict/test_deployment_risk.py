import json

import pytest

from tests.small_cases import DAY, claim, judged, table

MONITOR = {"attack": "attack", "flagged": "flagged", "success": "worked"}


def risk(project, require, counts, **let):
    evidence = {"evidence": "E", "counts": counts, "date": DAY}
    top = claim("e", let={name: f"e.{name}" for name in counts} | let, require=require, per="year")
    return judged(project, {"top": top, "e": evidence})


@pytest.mark.parametrize(
    ("call", "counts", "upper"),
    [
        ("race_risk(safety, 5000, 0)", {"safety": "24/37"}, 0.499549),
        ("race_risk(safety, 5000, 10)", {"safety": "24/37"}, 0.492379),
        ("deployment_risk(s, c, 5000, 0)", {"s": "13/71", "c": "24/71"}, 0.560034),
        ("deployment_risk(s, c, 5000, 10)", {"s": "13/71", "c": "24/71"}, 0.546106),
    ],
)
def test_known_bounds(project, call, counts, upper):
    found = risk(project, f"{call} <= 50%", counts).nodes["top"]
    assert (found.formulas[0].upper, found.holds) == (pytest.approx(upper, abs=1e-6), upper < 0.5)
    assert found.formulas[0].deployment.race.risk() == found.formulas[0].upper


@pytest.mark.parametrize(
    "call",
    ["race_risk(min(loud, quiet), 5000, 0)", "max(race_risk(loud, 5000, 0), race_risk(quiet, 5000, 0))"],
)
def test_a_route_that_is_never_caught_decides(project, call):
    found = risk(project, f"{call} <= 50%", {"loud": "990/1000", "quiet": "0/2"}).nodes["top"].formulas[0]
    assert (found.upper, found.deployment.route) == (1, "quiet")


def test_a_route_that_was_never_seen_to_work_or_to_be_caught_is_not_safe(project):
    found = risk(project, "deployment_risk(s, c, 5000, 0) <= 50%", {"s": "0/1000", "c": "0/1000"})
    assert found.nodes["top"].formulas[0].upper > 0.99


@pytest.mark.parametrize(
    ("require", "let"),
    [
        ("race_risk(a, 5000, 0) <= 50%", {"a": "e.safety"}),
        ("race_risk(1 - a, 5000, 0) <= 50%", {"a": "e.uncaught_success_rate"}),
        ("deployment_risk(a, b, 5000, 0) <= 50%", {"a": "e.uncaught_success_rate", "b": "e.catch_rate"}),
    ],
)
def test_the_worst_stratum_is_the_attackers_route(project, require, let):
    rows = [("loud", True, n > 2, True) for n in range(200)] + [("quiet", True, False, True)] * 20
    table(project, "route,attack,flagged,worked", rows)
    evidence = {
        "evidence": "E",
        "results": "rows.csv",
        "date": DAY,
        "unit": "row",
        "by": "route",
        "monitor": MONITOR,
    }
    found = (
        judged(project, {"top": claim("e", let=let, require=require), "e": evidence}).nodes["top"].formulas[0]
    )
    assert (found.upper, found.deployment.route) == (1, "quiet")


@pytest.mark.parametrize(
    ("caught", "doubted"), [("catch_rate", False), ("catch_rate_on_successes", True), ("safety", True)]
)
def test_catches_must_be_a_share_of_all_attempts(project, caught, doubted):
    found = risk(project, f"deployment_risk(s, {caught}, 5000, 0) <= 50%", {"s": "1/100", caught: "50/100"})
    assert ("conditional-catches" in [doubt.code for doubt in found.nodes["top"].doubts]) == doubted


@pytest.mark.parametrize("arguments", ["95, 10, 0", "safety, 0, 0", "safety, 10, -1"])
def test_a_deployment_that_cannot_be_is_not_safe(project, arguments):
    found = risk(project, f"race_risk({arguments}) + 0 * safety <= 50%", {"safety": "99/100"})
    assert found.nodes["top"].formulas[0].undefined and not found.supported


def test_a_row_has_no_deployment_risk(project):
    evidence = {
        "evidence": "E",
        "results": "rows.csv",
        "measures": {"m": {"count": "race_risk(a, 1, 0) > 0"}},
    }
    project.write("case.yaml", json.dumps({"argument": {"top": claim("e"), "e": evidence}}))
    assert "bad-expression" in [each["code"] for each in project.check()["diagnostics"]]


def test_every_report_gives_the_unit_the_meaning_and_the_assumptions(project):
    risk(project, "race_risk(safety, tasks, 10) <= 50%", {"safety": "24/37"}, tasks=5000)
    data = project.check()
    formula = data["nodes"]["top"]["formula"]
    assert (formula["per"], formula["deployment"]["tasks"], formula["deployment"]["audited_first"]) == (
        "year",
        5000,
        10,
    )
    assert (data["rests_on"]["deployments"], data["rests_on"]["numbers"]) == (
        ["top"],
        ["top.tasks", "top.require"],
    )
    for words in (
        ["check", "case.yaml", "--tree"],
        ["explain", "case.yaml", "top"],
        ["report", "case.yaml", "-o", "-", "--format", "html"],
    ):
        shown = " ".join(project.cli(*words).stdout.split())
        for said in (
            "49.3% per year",
            "succeeds unnoticed before any is caught",
            "a catch ends the deployment",
        ):
            assert said in shown, words
    assert "against the number of tasks" in shown and "against the number audited" in shown


@pytest.mark.parametrize("name", ["top.audited", "audited"])
def test_what_if_gives_the_new_figure(project, name):
    risk(project, "race_risk(safety, 5000, audited) <= 49.5%", {"safety": "24/37"}, audited=10)
    done = project.cli("audit", "case.yaml", "--what-if", f"{name}=0", "--format", "json")
    [figure] = json.loads(done.stdout)["cases"][0]["what_if"]["figures"]
    assert (figure["before"], figure["after"]) == pytest.approx((0.492379, 0.499549), abs=1e-6)
    assert (figure["outcome"], done.exit_code) == ("inconclusive", 1)
    assert "50.0% per year" in " ".join(
        project.cli("audit", "case.yaml", "--what-if", f"{name}=0").stdout.split()
    )


@pytest.mark.parametrize("change", ["top.auditd=0", "top.audited=many", "top.safety=99%", "top.audited="])
def test_what_if_takes_only_a_number_for_a_number(project, change):
    risk(project, "race_risk(safety, 5000, audited) <= 50%", {"safety": "24/37"}, audited=10)
    assert project.cli("audit", "case.yaml", "--what-if", change).exit_code == 2
