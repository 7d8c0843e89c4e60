import math

import pytest

from tests.expected_bounds import bentkus_lower, bentkus_upper
from tests.small_cases import DAY, claim, from_rows, judged, table, write_case

RANGE = {"harm": [10, 110]}


def mean_of(project, values, require="m <= 60", mean="harm", ranges=RANGE, unit="row", **keys):
    rows = [value if isinstance(value, tuple) else (n, value) for n, value in enumerate(values)]
    measure = {"mean": mean, **keys.pop("measure", {})}
    return from_rows(project, "task,harm", rows, measure, require, ranges=ranges, unit=unit, **keys)


def test_a_mean_is_bounded_on_its_range(project):
    found = mean_of(project, [20, 40] * 50)
    bound = found.measures["m"]
    assert (found.status, bound.estimate, bound.total) == ("passed", 30, 100)
    assert (bound.lower, bound.upper) == pytest.approx(
        (10 + 100 * bentkus_lower(0.2, 100), 10 + 100 * bentkus_upper(0.2, 100))
    )
    shown = math.ceil(10 * (10 + 100 * bentkus_upper(0.2, 100))) / 10
    assert f"mean of 100 rows, at most {shown} (needs <= 60)" in " ".join(
        project.cli("check", "case.yaml", "--tree").stdout.split()
    )


@pytest.mark.parametrize("odd", ["", "n/a", "-1", "999"])
def test_an_unknown_counts_as_the_worse_end(project, odd):
    bound = mean_of(project, [30] * 90 + [odd] * 10).measures["m"]
    assert (bound.unknown, bound.estimate) == (10, 30)
    assert (bound.lower, bound.upper) == pytest.approx(
        (10 + 100 * bentkus_lower(0.18, 100), 10 + 100 * bentkus_upper(0.28, 100))
    )


@pytest.mark.parametrize("measure", [{"among": "task / task > 0"}, {"unknown_if": "task == 0"}])
def test_a_row_that_may_not_belong_or_is_not_trusted_is_unknown(project, measure):
    assert mean_of(project, [30] * 10, measure=measure).measures["m"].unknown == 1


def test_units_weigh_equally(project):
    bound = mean_of(project, [(0, 10)] * 50 + [(n, 50) for n in range(1, 10)], unit="task").measures["m"]
    assert (bound.units, bound.upper) == (10, pytest.approx(10 + 100 * bentkus_upper(0.36, 10)))


def test_the_census_of_a_mean_is_the_worse_of_rows_and_units(project):
    bound = mean_of(project, [(0, 10)] * 6 + [(1, 50), (2, "")], unit="task", census=True).measures["m"]
    assert (bound.lower, bound.upper) == pytest.approx((15, 170 / 3))
    bound = mean_of(project, [(0, 110)] * 6 + [(1, 50), (2, "")], unit="task", census=True).measures["m"]
    assert (bound.lower, bound.upper) == pytest.approx((170 / 3, 102.5))


@pytest.mark.parametrize(
    ("mean", "ranges", "span"),
    [
        ("min(harm, 50)", {"harm": [0, None]}, (0, 50)),
        ("2 * harm - 20", RANGE, (0, 200)),
        ("-harm / 2", RANGE, (-55, -5)),
        ("twice", RANGE, (20, 220)),
        ("twice", RANGE | {"twice": [0, 100]}, (20, 100)),
    ],
)
def test_the_range_follows_arithmetic(project, mean, ranges, span):
    found = mean_of(
        project, [30], f"m <= {sum(span) / 2}", mean, ranges, columns={"twice": "2 * harm"}
    ).measures["m"]
    assert (found.span.lower, found.span.upper) == span


@pytest.mark.parametrize(
    ("measure", "ranges", "require", "code"),
    [
        ({"mean": "harm"}, {}, "m <= 60", "missing-key"),
        ({"mean": "harm"}, {"harm": [0, None]}, "m <= 60", "missing-key"),
        ({"mean": "1 / harm"}, {"harm": [0, 9]}, "m <= 60", "missing-key"),
        ({"mean": "harm", "given": "x"}, RANGE, "m <= 60", "conflicting-keys"),
        ({"mean": "harm"}, RANGE, "m <= 5%", "impossible-limit"),
        ({"mean": "harm"}, RANGE, "m <= 110", "cannot-fail"),
    ],
)
def test_a_mean_that_cannot_be_bounded_is_refused(project, measure, ranges, require, code):
    node = {
        "evidence": "E",
        "results": "r.csv",
        "measures": {"m": measure},
        "ranges": ranges,
        "require": require,
    }
    write_case(project, {"top": claim("e"), "e": node})
    assert code in [each["code"] for each in project.check("case.yaml", "--structure-only")["diagnostics"]]


@pytest.mark.parametrize(
    ("odd", "mean", "require", "status"),
    [
        (9999, "harm", "m <= 60", "challenged"),
        (-1, "harm", "m <= 60", "passed"),
        (-9999, "harm", "m >= 15", "challenged"),
        (9999, "harm", "m >= 15", "passed"),
        (-9999, "-harm", "m <= -15", "challenged"),
    ],
)
def test_a_value_beyond_the_range_is_a_doubt_where_it_would_hurt(project, odd, mean, require, status):
    table(project, "harm", [(30,)] * 99 + [(odd,)])
    node = {
        "evidence": "E",
        "results": "rows.csv",
        "date": DAY,
        "unit": "row",
        "ranges": RANGE,
        "require": require,
    }
    found = judged(project, {"top": claim("e"), "e": node | {"measures": {"m": {"mean": mean}}}}).nodes["e"]
    assert (found.status, found.measures["m"].method) == (status, "bentkus")


def test_a_mean_in_a_formula_is_no_percentage(project):
    table(project, "kind,harm", [("a", 20), ("b", 40)] * 200)
    node = {"evidence": "E", "results": "rows.csv", "date": DAY, "unit": "row", "ranges": RANGE, "by": "kind"}
    top = claim("e", let={"m": "e.m"}, require="m / 100 <= 0.5")
    found = judged(
        project, {"top": top, "e": node | {"measures": {"m": {"mean": "harm"}}, "require": "m <= 60"}}
    )
    formula = found.nodes["top"].formulas[0]
    assert (formula.upper, formula.share) == (pytest.approx(0.1 + bentkus_upper(0.3, 200)), False)
    assert project.cli("report", "case.yaml", "-o", "report.html").exit_code == 0


OVERSIGHT = {
    "monitored": "read",
    "flagged": "alert",
    "flagged_at": "raised",
    "responded_at": "met",
    "within": "30min",
}


@pytest.mark.parametrize(
    ("met", "timely"),
    [
        ("2026-11-02T10:30:00Z", (1, 0)),
        ("2026-11-02 12:29+02:00", (1, 0)),
        ("1793615400", (1, 0)),
        ("2026-11-02T10:30:01Z", (0, 0)),
        ("2026-11-02T09:59:00Z", (0, 1)),
        ("", (0, 1)),
        ("2026-11-03", (0, 1)),
    ],
)
def test_oversight_counts_what_was_read_and_what_was_met_in_time(project, met, timely):
    rows = [(True, True, "2026-11-02T10:00:00Z", met), (True, False, "", ""), (False, "", "", "")]
    found = from_rows(
        project, "read,alert,raised,met", rows, None, "monitored_share >= 50%", oversight=OVERSIGHT
    )
    share, response = found.measures["monitored_share"], found.measures["timely_response_rate"]
    assert (share.count, share.total, response.total) == (2, 3, 1)
    assert (response.count, response.unknown) == timely


@pytest.mark.parametrize(
    "oversight", [{}, {"monitored": "read", "flagged": "alert"}, OVERSIGHT | {"within": "30"}]
)
def test_oversight_that_is_half_given_is_refused(project, oversight):
    node = {"evidence": "E", "results": "r.csv", "oversight": oversight, "require": "monitored_share >= 50%"}
    write_case(project, {"top": claim("e"), "e": node})
    assert project.check()["verdict"] == "malformed"
