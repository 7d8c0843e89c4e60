"""Format 2 spares α only where the design shows that it may."""

import re

import pytest
from scipy.stats import beta

from tests.small_cases import DAY, claim, judged, table

APART = {"apart": {"assumption": "They are independent"}}


def exact(events, total, alpha):
    return beta.isf(alpha, events + 1, total - events)


def pooled(events, total, smallest, alpha=0.05):
    return total * exact(events, total, alpha) / smallest


def from_counts(project, require, counts, let=None, **keys):
    evidence = {
        name: {"evidence": "E", "counts": {"m": count}, "date": DAY} for name, count in counts.items()
    }
    let = {name: f"{name}.m" for name in counts} | (let or {})
    top = claim(*counts, let=let, require=require, **keys)
    nodes = {"top": top, **evidence, **(APART if "independent" in keys else {})}
    return judged(project, nodes).nodes["top"].formulas[0]


def routes(project, require, rows, header="route,task,bad", unit="task", files=None, measure=None, **keys):
    """Terms a and b, from the rows of those routes."""
    nodes = {}
    for name in "ab":
        file = f"{name}.csv" if files else "rows.csv"
        table(project, header, [row for row in rows if row[0] == name or not files], file)
        nodes[name] = {
            "evidence": "E", "results": file, "date": DAY, "unit": unit, "where": f'route == "{name}"',
            "measures": {"m": measure or {"count": "bad"}},
        }  # fmt: skip
    top = claim("a", "b", let={"a": "a.m", "b": "b.m"}, require=require, **keys)
    nodes |= APART if "independent" in keys else {}
    return judged(project, {"top": top, **nodes}).nodes["top"].formulas[0]


def drawn(first=range(100), second=range(100, 200)):
    """3 failures among the first tasks, and 1 among the second."""
    return [
        (name, f"t{task}", place < bad)
        for name, tasks, bad in (("a", first, 3), ("b", second, 1))
        for place, task in enumerate(tasks)
    ]


SPLIT = exact(3, 100, 0.025) + exact(1, 100, 0.025)


@pytest.mark.parametrize("files", [False, True])
def test_a_sum_over_different_tasks_is_pooled(project, files):
    found = routes(project, "a + b <= 10%", drawn(), files=files)
    assert (found.method, found.outcome, found.upper) == ("pooled", "met", pytest.approx(pooled(4, 200, 100)))
    assert found.lower == pytest.approx(beta.ppf(0.025, 3, 98) + beta.ppf(0.025, 1, 100))


@pytest.mark.parametrize("files", [False, True])
@pytest.mark.parametrize("keys", [{}, {"independent": "apart"}])
def test_one_shared_task_keeps_the_split_whatever_is_assumed(project, files, keys):
    found = routes(project, "a + b <= 10%", drawn(second=range(99, 199)), files=files, **keys)
    assert (found.method, found.outcome, found.upper) == ("split", "inconclusive", pytest.approx(SPLIT))
    assert found.apart[0].cause == "shared"


@pytest.mark.parametrize(
    ("header", "unit", "second", "files", "method"),
    [
        ("route,other,bad", "row", range(100), False, "pooled"),
        ("route,other,bad", "row", range(100, 200), True, "split"),
        ("route,task_id,bad", "row", range(100), False, "split"),
        ("route,task,bad", "row", range(100), False, "split"),
        ("route,prompt,bad", "row", range(100), False, "split"),
        ("route,behavior_id,bad", "row", range(100), False, "split"),
        ("route,prompt,bad", "row", range(100, 200), False, "pooled"),
        ("route,task,bad", ["route", "task"], range(100), False, "split"),
        ("route,task_id,bad", [], range(100, 200), False, "split"),
    ],
)
def test_what_counts_as_sampled_apart(project, header, unit, second, files, method):
    assert routes(project, "a + b <= 10%", drawn(second=second), header, unit, files).method == method


def test_measures_of_the_same_rows_are_not_pooled(project):
    table(project, "x,y", [(n < 3, n < 1) for n in range(100)])
    evidence = {"evidence": "E", "results": "rows.csv", "date": DAY, "unit": "row"}
    nodes = {name: evidence | {"measures": {"m": {"count": name}}} for name in "xy"}
    top = claim("x", "y", let={"a": "x.m", "b": "y.m"}, require="a + b <= 10%", independent="apart")
    found = judged(project, {"top": top, **nodes, **APART}).nodes["top"].formulas[0]
    assert (found.method, found.upper) == ("split", pytest.approx(SPLIT))


def test_clustered_units_are_not_pooled_and_get_bentkus(project):
    found = routes(project, "a + b <= 10%", drawn() * 2)
    assert (found.method, found.terms[0].bound.method) == ("split", "bentkus")


def test_a_condition_keeps_a_sum_split_but_not_a_product(project):
    given = {"count": "bad", "given": 'task != "t50"'}
    assert routes(project, "a + b <= 10%", drawn(), measure=given).method == "split"
    assert routes(project, "a * b <= 1%", drawn(), measure=given, independent="apart").method == "fisher"


def test_unknowns_count_as_events_in_the_pool(project):
    rows = [(route, task, "" if task == "t150" else bad) for route, task, bad in drawn()]
    assert routes(project, "a + b <= 10%", rows).upper == pytest.approx(pooled(5, 200, 100))


def test_a_row_that_may_not_belong_adds_an_event_and_no_size(project):
    rows = [(*row, True) for row in drawn()] + [(route, f"odd-{route}", True, "") for route in "ab"]
    found = routes(
        project, "a + b <= 10%", rows, "route,task,bad,used", measure={"count": "bad", "among": "used"}
    )
    assert found.upper == pytest.approx(pooled(6, 202, 100))


def test_every_combination_of_strata_is_tested_at_the_whole_alpha(project):
    rows = [(*row, "x") for row in drawn()]
    rows += [(name, f"u{name}{n}", n < bad, "y") for name, bad in (("a", 0), ("b", 2)) for n in range(100)]
    by_kind = {"count": "bad", "by": "kind"}
    found = routes(project, "a + b <= 20%", rows, "route,task,bad,kind", measure=by_kind)
    assert found.upper == pytest.approx(pooled(5, 200, 100))
    found = routes(project, "a * b <= 1%", rows, "route,task,bad,kind", measure=by_kind, independent="apart")
    assert (
        found.upper
        == from_counts(project, "a * b <= 1%", {"a": "3/100", "b": "2/100"}, independent="apart").upper
    )


COUNTS = {"a": "3/100", "b": "1/100"}


def test_counts_are_split_without_an_assumption(project):
    found = from_counts(project, "a + b <= 10%", COUNTS)
    assert (found.method, found.upper) == ("split", pytest.approx(SPLIT))


@pytest.mark.parametrize(
    ("require", "counts", "method", "upper"),
    [
        ("a + b + c <= 6%", {"a": "0/1000", "b": "2/500", "c": "6/400"}, "pooled", 0.036026),
        ("(1 - a) + b <= 10%", {"a": "97/100", "b": "1/100"}, "pooled", pooled(4, 200, 100)),
        ("0.5 * a + b / 4 + 1% <= 10%", {"a": "3/100", "b": "1/50"}, "pooled", pooled(4, 150, 200) + 0.01),
        (
            "a + b <= 10%",
            {"a": "3/100", "b": "1/2000"},
            "split",
            exact(3, 100, 0.025) + exact(1, 2000, 0.025),
        ),
        ("a + a + b <= 30%", COUNTS, "pooled", pooled(4, 200, 100, 0.1 / 3) + exact(3, 100, 0.05 / 3)),
        ("-1 * a + b <= 10%", COUNTS, "split", exact(1, 100, 0.025) - beta.ppf(0.025, 3, 98)),
        ("min(a, 1%) + b <= 10%", COUNTS, "split", 0.01 + exact(1, 100, 0.025)),
        ("(2 - a) + b <= 2", COUNTS, "split", 2 - beta.ppf(0.025, 3, 98) + exact(1, 100, 0.025)),
        ("0.01 / a + b <= 3", COUNTS, "split", 0.01 / beta.ppf(0.025, 3, 98) + exact(1, 100, 0.025)),
        ("a * b <= 3%", {"a": "10/100", "b": "10/100"}, "fisher", 0.022905),
        ("2 * (1 - a) * (1 - b) <= 5%", {"a": "195/200", "b": "70/100"}, "fisher", 2 * 0.018576),
        ("(a / 2) * b <= 3%", COUNTS, "split", exact(3, 100, 0.025) * exact(1, 100, 0.025) / 2),
        ("max(a, b) <= 10%", COUNTS, "unsplit", exact(3, 100, 0.05)),
        ("min(a, b) <= 10%", COUNTS, "split", exact(1, 100, 0.025)),
        ("1 - min(1 - a, 1 - b) <= 10%", COUNTS, "unsplit", exact(3, 100, 0.05)),
        ("1 - max(1 - a, 1 - b) <= 10%", COUNTS, "split", exact(1, 100, 0.025)),
        ("max(a, b) / 2 <= 10%", COUNTS, "unsplit", exact(3, 100, 0.05) / 2),
        ("max(a, b) ^ 2 <= 10%", COUNTS, "unsplit", exact(3, 100, 0.05) ** 2),
        ("0.5 ^ max(a, b) <= 99.9%", COUNTS, "split", 0.5 ** beta.ppf(0.025, 3, 98)),
        ("-2 * max(a, b) <= -0.1%", COUNTS, "split", -2 * beta.ppf(0.025, 3, 98)),
        ("max(a, b) / -2 <= -0.1%", COUNTS, "split", beta.ppf(0.025, 3, 98) / -2),
        ("-max(a, b) <= -0.1%", COUNTS, "split", -beta.ppf(0.025, 3, 98)),
        ("(1 + max(a, b)) ^ -1 <= 99.9%", COUNTS, "split", 1 / (1 + beta.ppf(0.025, 3, 98))),
        ("1 / (1 + max(a, b)) <= 99.9%", COUNTS, "split", 1 / (1 + beta.ppf(0.025, 3, 98))),
        (
            "max(a, b) + c <= 20%",
            {**COUNTS, "c": "0/100"},
            "unsplit",
            exact(3, 100, 0.025) + exact(0, 100, 0.025),
        ),
        ("max(a, b) + a <= 30%", COUNTS, "unsplit", 2 * exact(3, 100, 0.025)),
        ("(max(a, b) - 50%) ^ 2 <= 25%", COUNTS, "split", (beta.ppf(0.0125, 3, 98) - 0.5) ** 2),
    ],
)
def test_the_method_follows_from_the_formula(project, require, counts, method, upper):
    found = from_counts(project, require, counts, independent="apart")
    assert (found.method, found.upper) == (method, pytest.approx(upper, abs=2e-6))


def test_a_floor_is_spared_by_a_minimum_and_not_by_a_maximum_or_a_sum(project):
    counts = {"a": "97/100", "b": "99/100"}
    lowest = from_counts(project, "min(a, b) >= 90%", counts)
    assert (lowest.lower, lowest.upper) == pytest.approx((1 - exact(3, 100, 0.05), beta.isf(0.025, 98, 3)))
    assert from_counts(project, "max(a, b) >= 90%", counts).lower == pytest.approx(1 - exact(1, 100, 0.025))
    assert from_counts(project, "a + b >= 1.8", counts, independent="apart").lower == pytest.approx(2 - SPLIT)


def test_a_maximum_is_ruled_out_only_at_split_alpha(project):
    assert from_counts(project, "max(a, b) <= 5%", {"a": "10/100", "b": "0/100"}).outcome == "inconclusive"
    assert from_counts(project, "max(a, b) <= 5%", {"a": "11/100", "b": "0/100"}).outcome == "contradicted"


@pytest.mark.parametrize(
    "require",
    [
        "a + b + c * d <= 20%",
        "1 - (1 - min(1, a + b + c + d)) ^ 2 <= 50%",
        "race_risk(1 - (a + b + c + d), 9, 0) <= 50%",
    ],
)
def test_an_assumption_about_a_product_does_not_vouch_for_a_sum(project, require):
    found = from_counts(project, require, {**COUNTS, "c": "1/100", "d": "1/100"}, independent="apart")
    assert "pooled" not in [joint.method for joint in found.joints]


def test_an_estimate_weighs_at_its_highest_and_never_if_it_may_be_negative(project):
    def weighted(*ends):
        let = {"w": {"estimate": ends, "by": "Panel", "date": DAY}}
        return from_counts(project, "w * a + b <= 10%", COUNTS, let=let, independent="apart")

    assert weighted(0.1, 1.1).upper == pytest.approx(1.1 * pooled(4, 200, 100))
    assert weighted(-0.1, 1).method == "split"


def test_a_product_with_a_factor_that_may_be_negative_is_not_combined(project):
    found = from_counts(project, "(a * -1) * (b * -1) <= 10%", COUNTS, independent="apart")
    assert found.upper == pytest.approx(exact(3, 100, 0.025) * exact(1, 100, 0.025))


def test_the_json_and_explain_say_how(project):
    routes(project, "a + b <= 10%", drawn())
    formula = project.check()["nodes"]["top"]["formula"]
    assert (formula["method"], formula["joints"][0]["names"]) == ("pooled", ["a", "b"])
    routes(project, "a + b <= 10%", drawn(second=range(100)))
    assert "they share samples" in " ".join(project.cli("explain", "case.yaml", "top").stdout.split())


@pytest.mark.parametrize(
    ("counts", "require", "grown"),
    [
        ({"a": "0/20", "b": "10/1000"}, "a + b <= 6%", ["a"]),
        ({"a": "2/100", "b": "2/100"}, "a + b <= 7%", ["a", "b"]),
    ],
)
def test_the_size_that_is_advised_meets_the_formula_and_much_less_does_not(project, counts, require, grown):
    from_counts(project, require, counts)
    hint = project.check()["next_steps"][0]["hint"]
    sizes = {
        name: int(size.replace(",", ""))
        for size, name in re.findall(r"([\d,]+) independent samples for (\w)", hint)
    }
    assert [*sizes] == grown

    def outcome(share):
        events = {name: int(counts[name].split("/")[0]) / int(counts[name].split("/")[1]) for name in sizes}
        larger = {
            name: f"{round(events[name] * size * share)}/{round(size * share)}"
            for name, size in sizes.items()
        }
        return from_counts(project, require, counts | larger).outcome

    assert (outcome(1), outcome(0.4)) == ("met", "inconclusive")


def test_no_size_is_advised_where_the_rates_seen_miss_the_limit(project):
    from_counts(project, "a + b <= 3.9%", COUNTS)
    assert "more samples will not meet it" in project.check()["next_steps"][0]["hint"]
