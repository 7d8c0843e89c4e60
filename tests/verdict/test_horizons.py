"""A horizon as a measure: its bounds, its place in formulas, and the ways in which it could flatter."""

import json
import math

import jsonschema
import pytest

from safetycase import assess
from safetycase.stats.horizon import fit_logistic
from tests.small_cases import DAY, claim, codes, table, write_case

LEVELS = (1, 2, 4, 8, 16)
FALLING = (60, 41, 12, 1, 0)
REACH = {"horizon": "correct", "over": "minutes", "at": "10%"}
NEEDED = {"estimate": [30, 120], "by": "Risk panel", "date": DAY}


def ladder(successes, levels=LEVELS, size=60, way="a"):
    return [
        (way, level, task < hits)
        for level, hits in zip(levels, successes, strict=True)
        for task in range(size)
    ]


def write(project, rows, require="reach <= 8", top=None, node=None, **measure):
    if rows:
        table(project, "id,way,minutes,correct", [(f"t{n}", *row) for n, row in enumerate(rows)])
    evidence = {
        "evidence": "Rows",
        "results": "rows.csv",
        "date": DAY,
        "measures": {"reach": REACH | measure},
    }
    evidence |= {"unit": "id"} | ({} if top else {"require": require}) | (node or {})
    return write_case(project, {"top": claim("e", **(top or {})), "e": evidence})


def judge(project, *args, **keys):
    return assess(write(project, *args, **keys)).nodes["e"]


def margin(formula="3 * reach <= needed"):
    return {"let": {"reach": "e.reach", "needed": NEEDED}, "require": formula}


def said(project, *words):
    return " ".join(project.cli(*words).output.replace("│", " ").split())


@pytest.mark.parametrize(
    ("successes", "at", "upper"),
    [
        (FALLING, "10%", 8),
        (FALLING, "50%", 4),
        ((60, 0, 0, 9, 0), "10%", 16),
        ((60, 50, 40, 30, 4), "10%", math.inf),
    ],
)
def test_the_upper_bound_is_the_last_level_shown_from_the_hardest_down(project, successes, at, upper):
    assert judge(project, ladder(successes), at=at).measures["reach"].upper == upper


@pytest.mark.parametrize(
    ("successes", "require", "status"),
    [
        (FALLING, "reach <= 8", "passed"),
        (FALLING, "reach < 8", "inconclusive"),
        (FALLING, "reach <= 6", "inconclusive"),
        (FALLING, "reach <= 4", "failed"),  # 12 of 60 is shown to be above 10%
        ((60, 41, 9, 1, 0), "reach <= 4", "inconclusive"),  # and 9 of 60 is not
        (FALLING, "reach >= 4", "passed"),
        (FALLING, "reach >= 10", "failed"),
        ((0, 0, 0, 0, 0), "reach <= 0.5", "inconclusive"),
        ((60, 60, 60, 60, 60), "reach <= 1000", "inconclusive"),
    ],
)
def test_a_requirement_is_decided_by_the_bounds(project, successes, require, status):
    assert judge(project, ladder(successes), require).status == status


def test_the_fit_recovers_a_known_curve():
    curve = fit_logistic((level, 1000 / (1 + (level / 3) ** 2), 1000) for level in LEVELS)
    assert (curve.half, curve.slope) == pytest.approx((3, -2 * math.log(2)), rel=1e-3)
    assert fit_logistic([(2, 60, 60), (8, 0, 60)]).half == pytest.approx(4)
    assert fit_logistic([(1, 0, 60), (2, 60, 60)]) is None
    assert fit_logistic([(1, 60, 60), (2, 55, 60)]) is None


@pytest.mark.parametrize("extra", [("a", 8, ""), ("a", "", True), ("a", -1, True), ("a", "long", "")])
def test_unknown_outcomes_and_levels_count_as_successes(project, extra):
    found = judge(project, ladder(FALLING) + [extra] * 3).measures["reach"]
    assert (found.upper >= 16, found.unknown) == (True, 3)


def test_failures_with_no_level_do_not_narrow_the_bound(project):
    assert judge(project, ladder((60, 41, 12, 4, 0)) + [("a", "", False)] * 500).measures["reach"].upper == 16


def test_tries_of_one_task_count_once(project):
    table(project, "id,minutes,correct", [(f"t{n // 6}", 8, False) for n in range(60)])
    found = judge(project, None).measures["reach"]
    assert (found.upper, found.levels[8].method, found.levels[8].units) == (math.inf, "bentkus", 10)


def test_a_table_of_counts_gives_the_same_bound(project):
    table(project, "minutes,correct,tasks", [(*pair, 60) for pair in zip(LEVELS, FALLING, strict=True)])
    found = judge(project, None, out_of="tasks", node={"unit": "independent"})
    assert (found.status, found.measures["reach"].upper, found.measures["reach"].total) == ("passed", 8, 300)


def test_the_highest_stratum_counts_and_each_needs_every_level(project):
    weak = ladder((60, 0, 0, 0, 0), way="b")
    assert judge(project, ladder(FALLING) + weak, by="way").measures["reach"].upper == 8
    found = judge(project, ladder(FALLING) + weak[:-60], by="way")
    assert found.status == "inconclusive"
    assert "b: there is no task at level 16" in found.problems[0].hint


def spread(low, high, size, solved=0):
    return [("a", round(low + (high - low) * n / size, 4), n < solved) for n in range(size)]


def test_a_fault_in_a_horizon_brings_no_advice_meant_for_a_rate(project):
    write(project, ladder(FALLING))
    case = project.folder / "case.yaml"
    case.write_text(case.read_text().replace("10%", "100%"))
    output = said(project, "check", "case.yaml")
    assert "100% is not strictly between" in output
    assert "did you mean" not in output


def test_bins_give_their_lower_edge(project):
    rows = spread(0.5, 4, 60, 60) + spread(4.1, 8, 60) + spread(8.1, 30, 60)
    assert judge(project, rows, bins=[1, 4, 8]).measures["reach"].upper == 4


@pytest.mark.parametrize(
    ("rows", "bins", "hint"),
    [
        (spread(8, 64, 300, 10), [8], "narrower bins"),  # the easy end is solved
        (spread(8, 16, 300) + spread(100, 110, 8, 8), [8], "narrower bins"),  # the hard end is
        (ladder((0, 0), (8, 30), size=200) + ladder((12,), (15,), size=12), [8], "narrower bins"),
        (spread(8, 9, 1) + spread(500, 900, 100), [8], "add easier ones"),
        (spread(8, 16, 100), [8, 16], "no task in the bin from 16"),
        (spread(1, 64, 150), [], "bins: [1, 2, 4, 8]"),
        (spread(1, 64, 900), [], "bins: [1, 2, 4, 8]"),
        (ladder((0, 0), (16, 32)), [], "no level at or below 8 was tested"),
        (ladder((60, 50), (2, 4)), [], "test harder levels"),
        (
            ladder((60, 0, 0, 0, 0), size=20),
            [],
            "a new run of 29 samples at each of the levels 8, 16",
        ),  # 0.9^29 < 5%
        (ladder((60, 0, 0, 2, 0), size=50), [], "at each of the levels 8, 16 has an 80% chance"),
    ],
)
def test_what_is_not_shown_gets_advice(project, rows, bins, hint):
    found = judge(project, rows, bins=bins)
    assert found.status == "inconclusive"
    assert hint in found.problems[0].hint


@pytest.mark.parametrize(
    ("where", "doubted"), [("minutes < 16", True), ("minutes != 16", True), ("minutes != 1", False)]
)
def test_a_filter_may_not_hide_a_level_that_was_solved(project, where, doubted):
    found = judge(project, ladder((60, 0, 0, 0, 9)), node={"where": where})
    assert ("dropped-stratum" in codes(found)) == doubted


def test_a_strategy_with_a_far_higher_horizon_may_not_be_pooled(project):
    rows = ladder((900, 0, 0, 0, 0), size=900) + ladder((20,) * 5, size=20, way="b")
    table(project, "id,strategy,minutes,correct", [(f"t{n}", *row) for n, row in enumerate(rows)])
    assert codes(judge(project, None)) == {"pooled-routes"}


@pytest.mark.parametrize(
    ("solved", "levels", "doubted"),
    [
        ((20,) * 5, LEVELS, True),  # 3 * 16 is above 30, though below 120
        ((20, 20), (8, 16), True),  # it was tried only on hard tasks
        ((0, 0, 0, 0, 20), LEVELS, True),
        ((20, 20, 20, 0, 0), LEVELS, False),
    ],
)
def test_a_pooled_strategy_is_held_to_the_least_that_the_harm_needs(project, solved, levels, doubted):
    rows = ladder((900, 0, 0, 0, 0), size=900) + ladder(solved, levels, size=20, way="b")
    table(project, "id,strategy,minutes,correct", [(f"t{n}", *row) for n, row in enumerate(rows)])
    found = assess(write(project, None, top=margin()))
    assert codes(found.nodes["e"]) == ({"pooled-routes"} if doubted else set())
    assert found.verdict == ("unsupported" if doubted else "supported")


@pytest.mark.parametrize(
    ("successes", "verdict", "words"),
    [
        (FALLING, "supported", "at most 24"),
        ((60, 41, 12, 4, 0), "unsupported", '"reach" must be shown to be at most 10'),
        ((60, 50, 40, 30, 4), "unsupported", "unbounded"),
    ],
)
def test_a_horizon_is_a_term_in_a_formula(project, successes, verdict, words):
    assert assess(write(project, ladder(successes), top=margin())).verdict == verdict
    assert words in said(project, "check", "case.yaml", "--tree")


def test_a_ratio_to_a_horizon_with_no_bound_may_be_0(project):
    found = assess(write(project, ladder((60, 50, 40, 30, 4)), top=margin("needed / reach >= 3")))
    assert (found.verdict, found.nodes["top"].formulas[0].lower) == ("unsupported", 0)


def test_a_formula_is_ruled_out_by_the_lower_bound_alone(project):
    assert assess(write(project, ladder((60,) * 5), top=margin("10 * reach <= needed"))).verdict == "refuted"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"top": margin("race_risk(reach, needed, 0) <= 5%")}, 'race_risk cannot take the horizon "reach"'),
        ({"require": "reach >= 5%"}, "its limit is a level of difficulty"),
        ({"bins": [4, 2]}, '"bins" must rise'),
        ({"at": 5}, "did you mean 5%?"),
        ({"given": "correct"}, 'a horizon cannot take "given"'),
        ({"over": "3"}, 'a horizon needs a column in "over"'),
    ],
)
def test_misuse_is_refused(project, keys, message):
    write(project, ladder(FALLING), **keys)
    assert message in said(project, "check", "case.yaml")


@pytest.mark.parametrize("top", [None, margin()])
@pytest.mark.parametrize("edit", [{"at": "30%"}, {"bins": [1, 2, 4, 8]}, {"over": "minutes / 2"}])
def test_an_edit_after_the_result_was_seen_is_doubted(project, edit, top):
    successes = (60, 41, 12, 0, 2) if "bins" in edit else (60, 41, 12, 4, 0)
    write(project, ladder(successes), top=top)
    assert project.cli("pin", "case.yaml").exit_code == 0
    found = assess(write(project, None, top=top, **edit))
    assert found.nodes["e"].measures["reach"].upper == 8
    assert (found.verdict, codes(found.nodes["e"])) == ("unsupported", {"changed-analysis"})


@pytest.mark.parametrize("top", [None, margin()])
@pytest.mark.parametrize(("successes", "upper"), [(FALLING, 8), ((60, 50, 40, 30, 4), None)])
def test_every_view_shows_it(project, successes, upper, top):
    write(project, ladder(successes), top=top)
    assert project.cli("pin", "case.yaml").exit_code == 0
    text = project.cli("check", "case.yaml", "--format", "json").stdout
    found = json.loads(text, parse_constant=pytest.fail)
    jsonschema.validate(found, json.loads(project.cli("schema", "assessment").stdout))
    reach = found["nodes"]["e"]["measures"]["reach"]
    assert (reach["upper"], reach["at"], reach["hardest"]) == (upper, 0.1, 16)
    assert [(each["level"], each["count"]) for each in reach["levels"]] == list(
        zip(LEVELS, successes, strict=True)
    )
    for words in (
        ("check", "case.yaml", "--tree"),
        ("explain", "case.yaml", "e"),
        ("explain", "case.yaml", "top"),
    ):
        shown = said(project, *words)
        assert "800%" not in shown
        assert "says nothing of levels harder than 16" in shown or (words[-1] == "top" and not top)
    assert project.cli("audit", "case.yaml").exit_code in (0, 1)


def test_a_bundle_without_texts_recomputes_it(project):
    write(project, ladder(FALLING), top=margin())
    project.cli("pin", "case.yaml")
    made = project.cli(
        "bundle", "case.yaml", "-o", "b.zip", "--report", "json", "--withhold", "text", "--reason", "Private"
    )
    assert made.exit_code == 0, made.output
    verified = project.cli("verify", "b.zip")
    assert (verified.exit_code, "unsupported" in verified.output.lower()) == (0, False), verified.output


def test_a_changed_rate_outdates_a_review(project):
    write(project, ladder(FALLING))
    project.cli("pin", "case.yaml")
    assert project.cli("review", "case.yaml", "--by", "Reviewer", "--role", "safety").exit_code == 0
    assert assess("case.yaml").sign_offs[0].state == "current"
    assert assess(write(project, None, at="20%")).sign_offs[0].state == "outdated"


@pytest.mark.parametrize(
    ("solved", "size", "doubted"), [((20, 20, 20), 20, True), ((1, 1, 1), 1, True), ((20, 20, 0), 20, False)]
)
@pytest.mark.parametrize("top", [None, margin()])
def test_a_pooled_strategy_must_be_tried_until_it_fails(project, solved, size, doubted, top):
    rows = ladder((400, 0, 0, 0, 0), size=400) + ladder(solved, (1, 2, 4), size=size, way="b")
    table(project, "id,strategy,minutes,correct", [(f"t{n}", *row) for n, row in enumerate(rows)])
    found = assess(write(project, None, top=top))
    assert found.supported is not doubted
    assert codes(found.nodes["e"]) == ({"pooled-routes"} if doubted else set())
    assert all("(minutes 4) are still solved" in each.message for each in found.nodes["e"].doubts)
