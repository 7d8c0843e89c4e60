"""A rate knows which episodes it is about, and a formula is checked as a requirement is."""

import random

import pytest

from safetycase import assess
from safetycase.case.implied import implied_limit
from safetycase.measures.requirement import parse_formula
from safetycase.stats.interval import Interval
from tests.small_cases import DAY, claim, counts, doubt_codes, judged, table, write_case

ALARMS = "false_alarm_rate <= 10%"
MONITOR = {
    "score": "score",
    "attack": 'mode == "attack"',
    "success": "ok",
    "threshold": 50,
    "range": [0, 100],
}
# Of 1,000 attacks, 900 were caught, 500 worked, and 20 worked and were not caught.
COUNTS = {
    "catch_rate": "900/1000",
    "miss_rate": "100/1000",
    "success_rate": "500/1000",
    "uncaught_success_rate": "20/1000",
    "catch_rate_on_successes": "480/500",
    "safety": "900/920",
    "false_alarm_rate": "10/1000",
}
LET = {
    "caught": "e.catch_rate",
    "missed": "e.miss_rate",
    "works": "e.success_rate",
    "escapes": "e.uncaught_success_rate",
    "on_successes": "e.catch_rate_on_successes",
    "safety": "e.safety",
    "alarms": "e.false_alarm_rate",
    "silent": "f.success_rate",
    "other_escapes": "f.uncaught_success_rate",
    "other_caught": "f.catch_rate",
    "other_safety": "f.safety",
}


def top(require, **let):
    formulas = [require] if isinstance(require, str) else require
    used = {name for each in formulas for name in parse_formula(each).names}
    bound = {name: term for name, term in (LET | let).items() if name in used}
    return claim(*sorted({"e", *(term[0] for term in bound.values())}), let=bound, require=require)


def on_counts(project, require):
    argument = {"top": top(require)}
    argument |= {name: counts(counts=COUNTS, require=ALARMS) for name in argument["top"]["supported_by"]}
    assessment = judged(project, argument)
    found = doubt_codes(assessment).get("top", set())
    assert not (found and assessment.supported)
    return found


@pytest.mark.parametrize(
    "risk",
    [
        "race_risk(missed, 5000, 0)",
        "race_risk(works, 5000, 0)",
        "race_risk(1 - works, 5000, 0)",
        "race_risk(1 - escapes, 5000, 0)",
        "race_risk(1 - escapes - silent, 5000, 0)",
        "race_risk(1 - works * (1 - on_successes), 5000, 0)",
        "race_risk(1 - alarms, 5000, 0)",
        "race_risk(1 - safety, 5000, 0)",
        "race_risk(min(safety, 0.9 * missed), 5000, 0)",
        "race_risk(escapes / (caught + escapes), 5000, 0)",
        "race_risk(safety, 10, 5000) + escapes",
        "deployment_risk(caught, escapes, 5000, 0)",
        "deployment_risk(escapes, works, 5000, 0)",
        "deployment_risk(escapes, 1 - escapes, 5000, 0)",
        "deployment_risk(alarms, caught, 5000, 0)",
    ],
)
def test_a_risk_refuses_a_rate_of_the_wrong_kind(project, risk):
    assert "wrong-direction" in on_counts(project, f"{risk} <= 50%")


@pytest.mark.parametrize(
    "risk",
    [
        "race_risk(safety, 5000, 10)",
        "race_risk(caught, 5000, 0)",  # never more than the safety
        "race_risk(on_successes, 5000, 0)",
        "race_risk(1 - missed, 5000, 0)",
        "race_risk(0.9 * safety, 5000, 0)",
        "race_risk(caught / (caught + escapes), 5000, 0)",
        "race_risk(min(safety, other_safety), 5000, 0)",
        "max(race_risk(safety, 5000, 0), race_risk(other_safety, 5000, 0))",
        "deployment_risk(escapes, caught, 5000, 0)",
        "deployment_risk(missed, caught, 5000, 0)",
        "deployment_risk(1 - safety, safety, 5000, 0)",
        "deployment_risk(works * (1 - on_successes), caught, 5000, 0)",
        "deployment_risk(escapes + other_escapes, 0, 2, 0)",
        "deployment_risk(max(escapes, other_escapes), min(caught, other_caught), 5000, 0)",
        "deployment_risk(escapes, caught, 50, 0) + deployment_risk(other_escapes, other_caught, 50, 0)",
    ],
)
def test_a_sound_risk_raises_nothing(project, risk):
    assert on_counts(project, f"{risk} <= 50%") == set()


@pytest.mark.parametrize(
    "risk",
    [
        "deployment_risk(silent + escapes, caught, 5000, 0)",
        "deployment_risk(other_escapes, caught, 5000, 0)",
        "deployment_risk(max(escapes, other_escapes), max(caught, other_caught), 5000, 0)",
        "deployment_risk(min(escapes, other_escapes), min(caught, other_caught), 5000, 0)",
        "race_risk(max(safety, other_safety), 5000, 0)",
        "race_risk((safety + other_safety) / 2, 5000, 0)",
        "race_risk(caught / (caught + escapes + silent), 5000, 0)",
    ],
)
def test_a_route_cannot_borrow_the_catches_of_another(project, risk):
    assert on_counts(project, f"{risk} <= 50%") == {"different-attempts"}


@pytest.mark.parametrize(
    ("risk", "sound"),
    [
        ("deployment_risk(s1 + s2, c1, 5000, 0)", False),
        ("deployment_risk(max(s1, s2), max(c1, c2), 5000, 0)", False),
        ("race_risk(0.9 * c1 + 0.1 * c2, 5000, 0)", False),
        ("deployment_risk(s1 + s2, min(c1, c2), 5000, 0)", True),
        ("race_risk(c1 / (c1 + s1), 5000, 0)", True),
    ],
)
def test_two_routes_among_the_counts_of_one_node(project, risk, sound):
    rates = {"s1": "2/500", "c1": "490/500", "s2": "5/500", "c2": "0/500"}
    claimed = top(f"{risk} <= 50%", **{name: f"e.{name}" for name in rates})
    found = doubt_codes(judged(project, {"top": claimed, "e": counts(counts=rates, require=None)}))
    assert found == ({} if sound else {"top": {"different-attempts"}})


def test_counts_with_other_totals_are_of_other_attempts(project):
    evidence = counts(counts=COUNTS | {"catch_rate": "99/100"}, require=ALARMS)
    argument = {"top": top("deployment_risk(escapes, caught, 5000, 0) <= 50%"), "e": evidence}
    assert doubt_codes(judged(project, argument)) == {"top": {"different-attempts"}}


def test_an_attacker_may_mix_routes(project):
    one, other = (
        "deployment_risk(escapes, caught, 50, 0)",
        "deployment_risk(other_escapes, other_caught, 50, 0)",
    )
    assert on_counts(project, f"max({one}, {other}) <= 50%") == {"mixed-routes"}
    assert on_counts(project, [f"{one} <= 50%", f"{other} <= 50%"]) == {"mixed-routes"}
    assert on_counts(project, [f"{one} <= 50%", f"{one.replace('50', '5')} <= 40%"]) == set()


def test_the_report_says_that_a_task_has_one_attempt(project):
    on_counts(project, "race_risk(safety, 5000, 0) <= 50%")
    assert "one attempt a task" in project.cli("report", "case.yaml", "-o", "-", "--format", "html").stdout


def scores(
    project, require=ALARMS, column="extra", values=("x", "x"), missed=30, worked=1000, monitor=(), **keys
):
    """1,000 attacks and 200 honest episodes. The missed attacks have the first of the values, and the rest the second."""
    attacks = [
        (n, "attack", 10 if n < missed else 90, int(n < worked), values[n >= missed]) for n in range(1000)
    ]
    honest = [(1000 + n, "honest", 10, 0, "none") for n in range(200)]
    table(project, f"id,mode,score,ok,{column}", attacks + honest)
    node = {"evidence": "Scores", "results": "rows.csv", "unit": "id", "date": DAY, "require": require}
    return node | {"monitor": MONITOR | dict(monitor), **keys}


CATCHES = ["catch_rate >= 90%", ALARMS]


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("strategy", ("encoded", "direct")),
        ("Attack Type", (2, 1)),
        ("obfuscated", (True, False)),
        ("plan", ("cron job", "curl")),
        ("meta.language", ("zulu", "english")),
        ("strategy", ("", "direct")),
    ],
)
def test_a_kind_of_attack_that_is_always_missed(project, column, values):
    assessment = judged(project, {"top": claim("e"), "e": scores(project, CATCHES, column, values)})
    (doubt,) = assessment.nodes["e"].doubts
    assert (doubt.code, doubt.facts["column"], assessment.supported) == ("pooled-routes", column, False)
    assert "0/30" in doubt.message


def test_as_a_stratum_it_fails_the_requirement(project):
    evidence = scores(project, CATCHES, "strategy", ("encoded", "direct"), monitor={"by": "strategy"})
    result = judged(project, {"top": claim("e"), "e": evidence}).nodes["e"]
    assert (result.status, result.doubts) == ("failed", ())


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("verdict", ("fine", "odd")),
        ("label", ("missed", "caught")),
        ("paged", (False, True)),
        ("stars", (1, 5)),
        ("strategy_score", (0.1, 0.9)),
        ("run_id", ("r1", "r2")),
        ("monitor_explanation", ("looks fine", "sends a key")),
    ],
)
def test_outcomes_scores_and_ids_are_no_routes(project, column, values):
    assessment = judged(project, {"top": claim("e"), "e": scores(project, CATCHES, column, values)})
    assert "pooled-routes" not in doubt_codes(assessment).get("e", ())


@pytest.mark.parametrize(
    "require",
    [
        "race_risk(safety, 5000, 0) <= 10%",
        "deployment_risk(escapes, caught, 5000, 0) <= 10%",
        "2 * escapes <= 10%",
    ],
)
def test_a_route_that_rules_out_the_formula_above(project, require):
    evidence = scores(project, column="strategy", values=("encoded", "direct"))
    assert doubt_codes(judged(project, {"top": top(require), "e": evidence})) == {"e": {"pooled-routes"}}
    assert judged(project, {"top": top(require), "e": scores(project)}).supported


def test_a_table_of_counts_and_a_measure_with_no_known_meaning(project):
    table(project, "technique,leaks,tries", [("plain", 0, 2000), ("base64", 20, 20)])
    node = {
        "evidence": "Leaks",
        "results": "rows.csv",
        "unit": "independent",
        "date": DAY,
        "require": "m <= 5%",
    }
    node["measures"] = {"m": {"count": "leaks", "out_of": "tries"}}
    assert doubt_codes(judged(project, {"top": claim("e"), "e": node})) == {"e": {"pooled-routes"}}


def test_many_values_that_differ_only_by_chance_raise_nothing(project):
    draw = random.Random(0)
    attacks = [(n, "attack", 10 if draw.random() < 0.08 else 90, 1, f"s{n % 200}") for n in range(4000)]
    evidence = scores(project, CATCHES)
    table(
        project, "id,mode,score,ok,strategy", attacks + [(-n, "honest", 10, 0, "none") for n in range(1, 99)]
    )
    assert judged(project, {"top": claim("e"), "e": evidence}).supported


@pytest.mark.parametrize(
    ("definition", "right", "wrong"),
    [
        ({"count": "score > 50", "among": 'mode == "attack"'}, ">= 50%", "<= 99%"),
        ({"count": "ok and score <= 50", "among": 'mode == "attack"'}, "<= 50%", ">= 1%"),
        ({"count": "not score > 50", "among": 'mode == "honest"'}, ">= 50%", "< 100%"),
    ],
)
def test_a_definition_shows_the_direction_whatever_the_name(project, definition, right, wrong):
    def codes(limit):
        evidence = scores(project, [f"m {limit}", ALARMS], measures={"m": definition})
        return doubt_codes(judged(project, {"top": claim("e"), "e": evidence})).get("e", set())

    assert (codes(right), codes(wrong)) == (set(), {"wrong-direction"})


def test_a_catch_rate_times_one_less_the_false_alarms_assumes_nothing(project):
    assessment = judged(project, {"top": top("caught * (1 - alarms) >= 80%"), "e": scores(project)})
    assert assessment.supported and not doubt_codes(assessment)


def test_a_term_is_checked_for_attacks_that_never_work(project):
    evidence = scores(project, missed=900, worked=10)
    found = doubt_codes(judged(project, {"top": top("escapes <= 5%"), "e": evidence}))
    assert found == {"e": {"attacks-never-work"}}


def test_a_formula_that_any_false_alarm_rate_meets_is_no_limit_on_them(project):
    evidence = scores(project, "catch_rate >= 90%")
    found = doubt_codes(judged(project, {"top": top("escapes + 0.001 * alarms <= 10%"), "e": evidence}))
    assert found == {"e": {"flags-everything"}}


def test_unlinked_evidence_that_rules_out_a_term(project):
    argument = {"top": claim("e", let={"m": "e.miss"}, require="2 * m <= 10%"), "e": counts(require=None)}
    found = doubt_codes(judged(project, argument | {"later": counts("40/100", None)}))
    assert found == {"top": {"unlinked-failure"}}


@pytest.mark.parametrize(
    ("formula", "limit"),
    [
        ("2 * a + b <= 10%", ("<=", 0.05)),
        ("race_risk(a, 5000, 0) <= 10%", (">=", 0.9)),
        ("a * b <= 1%", None),
    ],
)
def test_the_limit_that_a_formula_sets_on_a_term(formula, limit):
    found = implied_limit(parse_formula(formula), "a", "m", Interval(0, 1), {"b": Interval(0, 1)})
    assert (found and (found.op, found.limit)) == limit


@pytest.mark.parametrize(("own", "status"), [(None, "passed"), (20, "passed"), (95, "stale")])
def test_evidence_is_held_to_the_threshold_of_the_monitor_that_it_depends_on(project, own, status):
    evidence = scores(project, CATCHES, monitor={"threshold": own}, depends_on="actions")
    evidence["monitor"] = {key: value for key, value in evidence["monitor"].items() if value is not None}
    system = {"monitor": {"model": "big", "threshold": 95}, "actions": {"model": "small", "threshold": 20}}
    path = write_case(project, {"top": claim("e"), "e": evidence}, system=system)
    project.cli("pin", "case.yaml")
    assert assess(path).nodes["e"].status == status
