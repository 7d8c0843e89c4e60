import pytest
from pytest import approx

from tests.small_cases import DAY, claim, counts, defeater, judged, table


def with_formula(project, require, *misses, let=None, more=None, as_of=None, **header):
    """The top claim's result, where a, b and c are the rates of ea, eb and ec."""
    evidence = {
        f"e{name}": counts(miss, None) if isinstance(miss, str) else miss
        for name, miss in zip("abc", misses, strict=False)
    }
    top = claim(*evidence, let={name[1]: f"{name}.miss" for name in evidence} | (let or {}), require=require)
    return judged(project, {"top": top, **evidence, **(more or {})}, as_of, **header).nodes["top"]


def test_the_worked_sum_over_three_routes(project):
    require = ["a + b + c <= 5.36%", "10 * (a + b + c) <= 54%"]
    top = with_formula(project, require, "0/1000", "2/500", "6/400")
    assert top.status == "supported"
    assert [term.upper for term in top.formulas[0].terms] == approx([0.004086, 0.015417, 0.034018], abs=1e-6)
    assert top.formulas[0].upper == approx(0.053521, abs=1e-6)
    assert top.formulas[1].upper == approx(0.5352, abs=1e-4)
    assert project.check()["nodes"]["top"]["formula"]["upper"] == top.formulas[0].upper


def test_many_attempts_by_the_second_form(project):
    top = with_formula(
        project, "1 - (1 - min(1, a + b + c)) ^ n <= 43%", "0/1000", "2/500", "6/400", let={"n": "10"}
    )
    assert (top.status, top.formulas[0].upper) == ("supported", approx(0.4231, abs=1e-4))


@pytest.mark.parametrize(
    ("require", "status"),
    [
        ("a + b <= 7.25%", "supported"), ("a + b <= 7.24%", "unsupported"), ("7.25% >= A + B", "supported"),
        ("1 - a - b >= 92.75%", "supported"), ("1 - a - b >= 92.76%", "unsupported"), ("a + b >= 7.25%", "refuted"),
        ("max(a, b) <= 3.7%", "supported"), ("a <= b", "unsupported"), ("a <= 7.25% - b", "supported"),
        (["a + b <= 8%", "a + b <= 1%"], "unsupported"), (["a + b <= 1%", "a + b >= 8%"], "refuted"),
    ],
)  # fmt: skip
def test_a_formula_is_met_only_if_every_value_within_the_bounds_meets_it(project, require, status):
    assert with_formula(project, require, "0/100", "0/100", let={"b": "eb.miss"}).status == status


@pytest.mark.parametrize(
    ("left", "shares"),
    [
        ("a + b", 2), ("a + b + a", 3), ("2 * a - b / 2", 2), ("a * b", 2), ("a / (a + b)", 3), ("a * b / (a + b) * k", 4),
        ("(a - b) * 2", 2), ("(a - b) / 2", 2), ("a ^ 2 + (1 - b) ^ k", 2), ("a ^ b", 2), ("(k - 1) ^ 2 * a + b", 2),
        # Either bound of a term may mislead in these, so each takes half.
        ("(a - b) ^ 2", 4), ("(a - 0.5) * b", 4), ("a * (b - 0.5)", 4), ("1 / (a - 0.5) + b", 4), ("(a + 0.5) ^ b", 4),
        ("a / b * (a - 0.5)", 6), ("a / b * (-a + 0.5)", 6), ("a / b * (a + minus)", 6), ("(a / b + minus) ^ 2", 4),
        ("a / b * 2 + (a - 0.5) * b", 8), ("(a / b - 1) ^ 2", 4), ("a / b * (a + (k - 4) * b)", 8),
        ("a / b + (a - 0.5) * b", 8), ("a * b + (a - 0.5) * b", 8), ("(k - 2.5) ^ (a - b) + (a + 0.5) ^ k", 3),
    ],
)  # fmt: skip
def test_alpha_is_divided_among_the_occurrences(project, left, shares):
    top = with_formula(project, f"{left} <= 0.001", "10/100", "20/100", let={"k": "3", "minus": "-0.5"})
    assert {term.bound.alpha for term in top.formulas[0].terms if term.source} == {0.05 / shares}


def test_a_formula_under_an_option_starts_from_that_share(project):
    top = with_formula(
        project, "a <= 5%", "0/100", more={"root": claim("top", "other", needs="any"), "other": claim()}
    )
    assert top.formulas[0].terms[0].bound.alpha == 0.025


def test_a_divisor_that_may_be_zero_leaves_it_unmet(project):
    top = with_formula(project, "a / b <= 1000000", "0/100", "0/100")
    assert top.status == "unsupported" and "a divisor may be 0" in top.reasons[0]


@pytest.mark.parametrize(
    ("second", "more"),
    [
        ({"evidence": "Absent"}, {}),
        (counts("0/0", None), {}),
        (counts("0/100", None, date="2020-01-01"), {}),
        (counts("0/100", "miss <= 1%"), {}),
        (counts("0/100", None, controls="miss >= 50%"), {}),
        (counts("0/100", None), {"d": defeater("eb")}),
    ],
    ids=["missing", "empty", "stale", "inconclusive", "invalid", "challenged"],
)
def test_it_is_unmet_unless_all_its_evidence_passed(project, second, more):
    top = with_formula(project, "min(a, b) <= 5%", "0/1000", second, more=more)
    assert (top.status, top.formulas[0].outcome, top.blocked_by, top.problems) == (
        "unsupported",
        "inconclusive",
        ("eb",),
        (),
    )


def test_a_term_with_no_rows_shows_nothing(project):
    second = counts(counts={"miss": "0/0", "other": "0/100"}, require="other <= 5%")
    assert with_formula(project, "min(a, b) <= 5%", "0/1000", second).status == "unsupported"


def test_evidence_inside_an_option_must_pass_if_the_formula_uses_it(project):
    argument = {
        "top": claim("a", "b", needs="any", let={"x": "eb.miss"}, require="x <= 5%"),
        "a": claim("ea"),
        "b": claim("eb"),
        "ea": counts(),
        "eb": counts(max_age="40d", synthetic=True),
        "d": defeater("b"),
    }
    assessment = judged(project, argument)
    assert (str(assessment.valid_until), assessment.rests_on.synthetic) == ("2026-12-12", ("eb",))
    assert judged(project, argument, "2026-12-13").verdict == "unsupported"


def test_a_contradicted_formula_does_not_expire_but_does_not_outlive_the_system(project):
    assert with_formula(project, "a <= 5%", "50/100", as_of="2030-01-01").status == "refuted"
    assert (
        with_formula(project, "a <= 5%", "50/100", system={"agent": {"model": "m"}}).status == "unsupported"
    )


def test_a_term_that_cannot_be_used_keeps_its_whole_range(project):
    gain = {"difference": "ok", "between": ["arm == 1", "arm == 2"]}
    paired = {
        "evidence": "Pairs",
        "results": "rows.csv",
        "date": DAY,
        "unit": "task",
        "measures": {"miss": gain},
    }
    for second, lower, status in [
        (paired, -1, "unsupported"),
        (counts("0/9", None, date="2030-01-01"), 0, "refuted"),
    ]:
        top = with_formula(project, "a + b <= 10%", "50/100", second)
        assert (top.formulas[0].terms[1].lower, top.formulas[0].terms[1].upper, top.status) == (
            lower,
            1,
            status,
        )
    table(project, "task,arm,ok", [[task, arm, 0] for task in range(50) for arm in (1, 2)])
    assert with_formula(project, "a * b <= 10%", "5/100", paired).formulas[0].terms[0].bound.alpha == 0.05 / 4


def test_a_ratio_that_is_multiplied_by_a_difference_uses_both_bounds(project):
    table(project, "task,arm,ok", [[task, arm, 0] for task in range(50) for arm in (1, 2)])
    gain = {"difference": "ok", "between": ["arm == 1", "arm == 2"]}
    paired = {
        "evidence": "Pairs",
        "results": "rows.csv",
        "date": DAY,
        "unit": "task",
        "measures": {"miss": gain},
    }
    top = with_formula(project, "1 / a * b <= 10%", "50/100", paired)
    assert top.formulas[0].terms[0].bound.alpha == 0.05 / 4


def test_a_term_with_strata_takes_the_worst(project):
    table(project, "model,bad", ["big,0"] * 999 + ["small,0"] * 10)
    rows = {
        "evidence": "Rows",
        "results": "rows.csv",
        "date": DAY,
        "by": "model",
        "measures": {"miss": {"count": "bad"}},
    }
    assert with_formula(project, "a <= 5%", rows).formulas[0].upper == approx(0.258866, abs=1e-6)


def test_let_reads_a_field_of_the_system(project):
    def top():
        let, system = {"n": "system.deployment.attempts"}, {"deployment": {"attempts": 10}}
        return with_formula(project, "n * a <= 30%", "0/100", let=let, system=system)

    top()
    project.cli("pin", "case.yaml")
    assert (top().status, top().formulas[0].upper) == ("supported", approx(0.29513, abs=1e-5))


def test_a_met_formula_does_not_stand_in_for_the_claim_s_other_support(project):
    formula = {"let": {"x": "e.miss"}, "require": "x <= 5%"}
    for top in (claim("e", "bare", **formula), claim("e", in_context_of="old", **formula)):
        argument = {
            "top": top,
            "e": counts(),
            "bare": claim(),
            "old": {"context": "Old", "until": "2020-01-01"},
        }
        assert judged(project, argument).nodes["top"].status == "unsupported"


@pytest.mark.parametrize(
    "second", [counts("50/100", None, controls="miss <= 1%"), counts("50/100", None, date="2030-01-01")]
)
def test_numbers_that_cannot_be_trusted_refute_nothing(project, second):
    assert with_formula(project, "a + b <= 5%", "0/1000", second).status == "unsupported"


@pytest.mark.parametrize(
    ("require", "said"),
    [
        ("a + b <= 20%", 'may be as high as 27.2%, and the limit is 20%. more samples of "a", "b" could'),
        ("a + b >= 0.2", "the combined figure may be as low as 8.6%, and the limit is 20%"),
        ("a + b <= 1%", "the combined figure is at least 8.6%, but must be at most 1%"),
        ("10 * (a + b) <= 2", "may be as high as 2.8, and the limit is 2"),
    ],
)
def test_how_an_unmet_formula_reads(project, require, said):
    [problem] = with_formula(project, require, "0/100", "15/100").problems
    assert said in f"{problem.message}. {problem.hint}"
