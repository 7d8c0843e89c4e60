"""k of n, a census, reported intervals and estimates."""

import datetime as dt
import json

import pytest
from scipy.stats import beta

from tests.small_cases import DAY, claim, counts, from_rows, judged, write_case


def options(project, k, *misses, dates=()):
    nodes = {"top": claim(*(f"c{n}" for n in range(len(misses))), needs={"at_least": k})}
    for n, miss in enumerate(misses):
        nodes[f"c{n}"] = claim(f"e{n}") | {"claim": f"Option {n}"}
        nodes[f"e{n}"] = counts(miss, date=dates[n] if dates else DAY)
    return nodes


@pytest.mark.parametrize(
    ("k", "share", "supported"), [(1, 4, True), (2, 3, True), (3, 2, False), (4, 1, False)]
)
def test_k_of_n_divides_alpha_by_the_options_that_may_be_false(project, k, share, supported):
    found = judged(project, options(project, k, "0/500", "0/500", "5/100", "6/100"))
    assert (found.nodes["e0"].alpha, found.supported) == (pytest.approx(0.05 / share), supported)
    assert found.nodes["top"].blocked_by == (() if supported else ("c2", "c3"))


def test_k_of_n_lasts_as_long_as_its_kth_option(project):
    nodes = options(project, 2, *["0/500"] * 3, dates=["2026-11-01", "2026-11-20", "2026-11-10"])
    found = judged(project, nodes)
    assert (found.valid_until, found.falls_with) == (dt.date(2027, 2, 8), "e2")
    assert not judged(project, nodes, "2027-02-09").supported


@pytest.mark.parametrize(
    "needs", [{"at_least": 3}, {"at_least": 0}, {"atleast": 1}, 2, "most", {"at_least": 1.5}]
)
def test_needs_that_cannot_be_met_or_read_are_refused_once(project, needs):
    nodes = options(project, 1, "0/500", "0/500")
    write_case(project, nodes | {"top": nodes["top"] | {"needs": needs}})
    data = project.check()
    assert data["verdict"] == "malformed" and len(data["diagnostics"]) == 1 + (needs == {"atleast": 1})


def test_evidence_is_no_option(project):
    write_case(project, {"top": claim("a", "b", needs={"at_least": 2}), "a": counts(), "b": counts()})
    assert project.check()["verdict"] == "malformed"


@pytest.mark.parametrize(
    ("miss", "require", "status"),
    [
        ("5/100", "miss <= 5%", "passed"),
        ("5/100", "miss >= 5%", "passed"),
        ("5/100", "miss < 5%", "failed"),
        ("6/100", "miss <= 5%", "failed"),
        ("0/3", "miss <= 0", "passed"),
        ("1/3", "miss >= 1/3", "passed"),
        ("0/0", "miss <= 99%", "inconclusive"),
    ],
)
def test_a_census_has_no_sampling_error(project, miss, require, status):
    found = judged(project, {"top": claim("e"), "e": counts(miss, require, census=True)})
    assert (found.nodes["e"].status, found.rests_on.census) == (status, ("e",))


def test_in_a_census_unknowns_still_count_and_neither_rows_nor_units_can_hide_a_rate(project):
    def ends(rows, measure=None, unit="task"):
        found = from_rows(
            project, "task,bad", rows, measure or {"count": "bad"}, census=True, unit=unit
        ).measures["m"]
        return found.lower, found.upper

    assert ends([(n, "" if n == 0 else n == 1) for n in range(10)]) == (0.1, 0.2)
    assert ends([(0, True)] * 6 + [(n, False) for n in range(1, 5)]) == (0.2, 0.6)
    assert ends([(0, False)] * 6 + [(n, True) for n in range(1, 5)]) == (0.4, 0.8)
    assert ends([(0, "")]) == (0, 1)


def test_a_census_of_pairs(project):
    rows = [(n, arm, "" if (n, arm) == (0, 1) else n < 3 and arm == 1) for n in range(10) for arm in (1, 2)]
    gap = {"difference": "ok", "between": ["arm == 1", "arm == 2"]}
    found = from_rows(project, "task,arm,ok", rows, gap, census=True, unit="task").measures["m"]
    assert (found.lower, found.upper) == pytest.approx((0.2, 0.3))


def test_a_census_takes_none_of_a_formulas_alpha(project):
    top = claim("a", "b", let={"a": "a.miss", "b": "b.miss"}, require="a + b <= 10%")
    found = judged(project, {"top": top, "a": counts("1/50", None, census=True), "b": counts("0/100", None)})
    assert found.nodes["top"].formulas[0].upper == pytest.approx(0.02 + beta.isf(0.05, 1, 100))


def reported(lower="1%", upper="4%", confidence="95%", **keys):
    interval = {"lower": lower, "upper": upper, "confidence": confidence}
    return {
        "evidence": "Published",
        "reported": {"miss": interval},
        "date": DAY,
        "require": "miss <= 5%",
        **keys,
    }


@pytest.mark.parametrize(
    ("node", "status"),
    [
        (reported(), "passed"),
        (reported(confidence="99%"), "passed"),
        (reported(confidence="94.9%"), "inconclusive"),
        (reported(confidence="90%", require="miss >= 0.5%"), "inconclusive"),
        (reported(confidence="90%", require="miss >= 0"), "inconclusive"),
        (reported(upper="6%"), "inconclusive"),
        (reported("6%", "9%"), "failed"),
        (reported("6%", "9%", "90%"), "inconclusive"),
        (reported("-2%", "4%", require="miss >= 0"), "inconclusive"),
    ],
)
def test_a_reported_interval_counts_only_at_the_confidence_needed(project, node, status):
    found = judged(project, {"top": claim("e"), "e": node})
    assert (found.nodes["e"].status, found.rests_on.reported) == (status, ("e",))


def test_a_reported_interval_must_bear_its_share_of_a_formula(project):
    def outcome(confidence):
        top = claim("a", "b", let={"a": "a.miss", "b": "b.miss"}, require="min(a, 4%) + b <= 10%")
        nodes = {"top": top, "a": reported(confidence=confidence, require=[]), "b": counts("0/100", None)}
        return judged(project, nodes).nodes["top"].formulas[0].outcome

    assert (outcome("95%"), outcome("97.5%")) == ("inconclusive", "met")


@pytest.mark.parametrize(
    "node",
    [
        reported("4%", "1%"),
        reported("2%", "2%"),
        reported(1, 4),
        reported(confidence="5%"),
        reported(census=True),
    ],
)
def test_an_interval_that_makes_no_sense_is_refused(project, node):
    write_case(project, {"top": claim("e"), "e": node})
    assert project.check()["verdict"] == "malformed"


def test_a_pin_holds_a_reported_interval(project):
    system = {"agent": {"model": "a"}}
    write_case(project, {"top": claim("e"), "e": reported()}, system=system)
    assert project.cli("pin", "case.yaml").exit_code == 0 and project.check()["verdict"] == "supported"
    assert (
        judged(project, {"top": claim("e"), "e": reported(upper="3%")}, system=system).nodes["e"].status
        == "invalid"
    )


def guessed(estimate=("1%", "10%"), date=DAY, require="p * miss <= 0.3%", **let):
    let = {"p": {"estimate": estimate, "by": "Risk panel", "date": date}, "miss": "e.miss"} | let
    return {"top": claim("e", let=let, require=require), "e": counts("0/100", None)}


def test_all_of_an_estimates_range_must_meet_the_formula(project):
    found = judged(project, guessed())
    assert found.nodes["top"].formulas[0].upper == pytest.approx(0.1 * beta.isf(0.05, 1, 100))
    assert found.supported and not judged(project, guessed(("1%", "11%"))).supported


def test_an_estimate_ages(project):
    assert judged(project, guessed(date="2026-10-01")).valid_until == dt.date(2026, 12, 30)
    assert judged(project, guessed(date="2026-10-01"), "2026-12-30").supported
    assert not judged(project, guessed(date="2026-10-01"), "2026-12-31").supported
    assert judged(project, guessed(date="2026-12-01")).supported
    assert not judged(project, guessed(date="2026-12-02")).supported


@pytest.mark.parametrize("estimate", [("10%", "1%"), (1, 2, 3), (), "some"])
def test_an_estimate_that_is_no_range_is_refused(project, estimate):
    write_case(project, guessed(estimate))
    assert project.check()["verdict"] == "malformed"


def test_every_number_that_is_not_measured_is_listed_in_every_report(project):
    nodes = guessed(
        require="p * share * 0.7 * (1 - (1 - miss)) <= limit", share="5%", limit="system.agent.budget"
    )
    write_case(project, nodes | {"e": nodes["e"] | {"depends_on": []}}, system={"agent": {"budget": "1%"}})
    rests_on = project.check()["rests_on"]
    assert (rests_on["estimates"], rests_on["numbers"]) == (
        ["top.p"],
        ["top.share", "top.limit", "top.require"],
    )
    for words in (
        ["check", "--tree"],
        ["check", "--format", "markdown"],
        ["report", "-o", "-", "--format", "html"],
    ):
        shown = " ".join(project.cli(*words, "case.yaml").stdout.split())
        for said in (
            "1% to 10%, as judged by Risk panel",
            "share is 5%",
            "holds 0.7",
            "from system.agent.budget",
        ):
            assert said in shown, words


SOME = options(None, 2, "0/500", "0/500", "0/500")


@pytest.mark.parametrize(
    ("old", "new", "effect"),
    [
        (SOME, SOME | {"top": SOME["top"] | {"needs": "any"}}, "weakened"),
        (SOME, SOME | {"top": SOME["top"] | {"needs": {"at_least": 3}}}, "strengthened"),
        (SOME | {"top": SOME["top"] | {"needs": "all"}}, SOME, "weakened"),
        (SOME, SOME | {"e0": SOME["e0"] | {"census": True}}, "weakened"),
        (SOME, SOME | {"e0": reported(confidence="99%")}, "weakened"),
        (SOME | {"e0": reported()}, SOME | {"e0": reported(upper="3%")}, "unclear"),
        (guessed(), guessed(("1%", "5%")), "weakened"),
        (guessed(), guessed(("1%", "20%")), "strengthened"),
        (guessed(), guessed(date="2026-11-20"), "unclear"),
    ],
)
def test_diff_ranks_them(project, old, new, effect):
    write_case(project, old, "old.yaml")
    write_case(project, new)
    changes = json.loads(project.cli("diff", "old.yaml", "case.yaml", "--format", "json").stdout)["changes"]
    effects = {each["effect"] for each in changes}
    assert effect in effects and (effect == "weakened" or "weakened" not in effects)


@pytest.mark.parametrize("to", ["gsn2x", "tea"])
def test_an_export_carries_them_back_without_vouching(project, to):
    nodes = SOME | guessed() | {"some": SOME["top"], "e0": reported(), "e1": counts(census=True)}
    write_case(project, nodes | {"top": nodes["top"] | {"per": "year"}})
    file = "out.gsn.yaml" if to == "gsn2x" else "out.json"
    assert project.cli("export", "case.yaml", "--to", to, "-o", file).exit_code == 0
    assert project.cli("import", file, "-o", "back.yaml").exit_code == 0
    text = (project.folder / "back.yaml").read_text()
    assert "at_least" in text and "Risk panel" in text and "per: year" in text
    assert project.check("back.yaml")["verdict"] == "unsupported"
