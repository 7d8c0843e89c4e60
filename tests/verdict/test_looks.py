"""Live evidence is judged on fixed days, which share α."""

import datetime as dt

import pytest
from scipy.stats import beta

from tests.small_cases import claim, counts, defeater, judged, table, write_case

START = dt.date(2026, 11, 1)
LIVE = {
    "evidence": "Logs", "results": "rows.csv", "time": "day", "window": "10d", "unit": "row",
    "measures": {"m": {"count": "bad"}}, "require": "m <= 5%",
}  # fmt: skip
LOOKS = LIVE | {"since": str(START), "looks": 3}


def log(project, days, bad=None):
    """Twenty rows a day; `bad` gives the failures by the day's number from 0."""
    rows = [(START + dt.timedelta(day), n < (bad or {}).get(day, 0)) for day in days for n in range(20)]
    table(project, "day,bad", rows)


def on(project, day, node=LOOKS):
    return judged(project, {"top": claim("e"), "e": node}, START + dt.timedelta(day))


def test_the_looks_share_alpha_and_each_decides_until_the_next(project):
    log(project, range(60), {10: 1, 19: 1, 20: 1})
    seen = {day: on(project, day) for day in (9, 10, 19, 20, 29, 30, 39, 40)}
    assert [each.nodes["e"].status for each in seen.values()] == ["missing", *["passed"] * 6, "stale"]
    assert [seen[day].nodes["e"].measures["m"].count for day in (10, 19, 20, 29, 30, 40)] == [
        0,
        0,
        2,
        2,
        1,
        1,
    ]
    found = seen[19].nodes["e"]
    assert (found.alpha, found.measures["m"].upper) == pytest.approx((0.05 / 3, beta.isf(0.05 / 3, 1, 200)))
    assert seen[10].valid_until == START + dt.timedelta(19)


def test_a_good_day_between_looks_does_not_pass(project):
    log(project, range(20), {0: 6})
    assert {on(project, day).nodes["e"].status for day in range(10, 20)} == {"inconclusive"}


def test_a_bad_day_between_looks_fails(project):
    log(project, range(14), {12: 20, 13: 5})
    assert [on(project, day).verdict for day in (11, 13)] == ["supported", "refuted"]


def test_bad_rows_do_not_age_out_of_logs_that_have_stopped(project):
    log(project, range(10), {0: 6})
    daily = LOOKS | {"every": "1d", "looks": 9}
    assert [on(project, day, daily).nodes["e"].status for day in (10, 11, 15)] == [
        "inconclusive",
        "stale",
        "stale",
    ]


def test_looks_may_overlap(project):
    log(project, range(30), {1: 1, 11: 1})
    often = LOOKS | {"every": "2d"}
    assert [on(project, day, often).nodes["e"].measures["m"].count for day in (10, 12, 14)] == [1, 1, 1]
    assert [on(project, day, often).nodes["e"].status for day in (15, 16)] == ["passed", "stale"]


def test_a_formulas_term_is_shared_among_the_looks_too(project):
    log(project, range(10))
    nodes = {"top": claim("e", let={"m": "e.m"}, require="2 * m <= 10%"), "e": LOOKS}
    found = judged(project, nodes, START + dt.timedelta(10)).nodes["top"].formulas[0]
    assert found.upper == pytest.approx(2 * beta.isf(0.05 / 3, 1, 200))


@pytest.mark.parametrize("change", [{"looks": 2}, {"every": "5d"}, {"window": "9d"}])
def test_the_pin_holds_the_schedule(project, change):
    log(project, range(30))
    write_case(project, {"top": claim("e"), "e": LOOKS})
    assert project.cli("pin", "case.yaml").exit_code == 0
    assert (on(project, 25).supported, on(project, 25, LOOKS | change).nodes["e"].status) == (True, "invalid")


@pytest.mark.parametrize(
    "node", [LIVE | {"looks": 3}, LIVE | {"every": "3d"}, LOOKS | {"looks": 0}, counts(looks=3)]
)
def test_looks_need_a_window_and_a_start(project, node):
    write_case(project, {"top": claim("e"), "e": node})
    assert project.check()["verdict"] == "malformed"


def strategy(*support):
    return {"strategy": "A way", "supported_by": support}


@pytest.mark.parametrize(
    ("nodes", "doubted"),
    [
        ({"top": claim("e")}, True),
        ({"top": claim("e"), "e": LIVE | {"census": True}}, False),
        ({"top": claim("e", "other"), "other": counts()}, False),
        ({"top": claim("e", "other"), "other": LIVE}, True),
        ({"top": claim("s"), "s": strategy("e")}, True),
        ({"top": claim("s", "other"), "s": strategy("e"), "other": counts()}, False),
        ({"top": claim("c", "other"), "c": claim("e"), "other": counts()}, True),
        (
            {"top": claim("s", "c", needs="any"), "s": strategy("e"), "c": claim("o"), "o": counts("4/100")},
            True,
        ),
        (
            {
                "top": claim("s", "c", needs={"at_least": 2}),
                "s": strategy("e"),
                "c": claim("o"),
                "o": counts(),
            },
            False,
        ),
        ({"top": claim("e", "o", let={"m": "e.m"}, require="m <= 9%"), "o": counts()}, True),
        ({"top": claim("o"), "o": counts(), "d": defeater("top", rebutted_by="e")}, True),
    ],
)
def test_uncounted_looks_are_only_a_tripwire(project, nodes, doubted):
    log(project, range(30))
    found = judged(project, {"e": LIVE} | nodes)
    assert ("uncounted-looks" in [doubt.code for doubt in found.nodes["e"].doubts], found.supported) == (
        doubted,
        not doubted,
    )
