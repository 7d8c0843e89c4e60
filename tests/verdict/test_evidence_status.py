import pytest
from pytest import approx

from safetycase import assess
from safetycase.base.problems import Problem
from safetycase.evidence.observation import Measured, Observation
from safetycase.measures.requirement import parse_requirement
from safetycase.measures.tally import Counted, RateTally
from safetycase.verdict.judge import judge
from tests.conftest import TODAY
from tests.small_cases import DAY, claim, counts, defeater, from_rows, judged, table, write_case

OLD = "2026-01-01"


def result_of(project, evidence, as_of=None, **header):
    return judged(project, {"top": claim("e"), "e": evidence}, as_of, **header).nodes["e"]


@pytest.mark.parametrize(
    ("miss", "require", "status"),
    [
        ("0/59", "miss <= 5%", "passed"), ("0/58", "miss <= 5%", "inconclusive"),
        ("9/100", "miss <= 5%", "inconclusive"), ("10/100", "miss <= 5%", "failed"),
        ("95/100", "miss >= 89.77%", "passed"), ("95/100", "miss >= 89.78%", "inconclusive"),
        ("95/100", "miss >= 98%", "inconclusive"), ("95/100", "miss >= 98.01%", "failed"),
        ("0/0", "miss <= 100%", "inconclusive"), ("0/1000000", "miss <= 0", "inconclusive"),
        ("0/100", ["miss <= 5%", "miss <= 1%"], "inconclusive"), ("0/100", ["miss <= 1%", "miss >= 50%"], "failed"),
    ],
)  # fmt: skip
def test_a_bound_decides_and_never_an_estimate(project, miss, require, status):
    assert result_of(project, counts(miss, require)).status == status


def test_confidence_sets_alpha(project):
    for miss, status in [("0/89", "inconclusive"), ("0/90", "passed")]:
        result = result_of(project, counts(miss), policy={"confidence": "99%"})
        assert (result.status, result.alpha) == (status, 0.01)


@pytest.mark.parametrize(
    ("as_of", "status"),
    [("2026-11-01", "missing"), (DAY, "passed"), ("2027-01-31", "passed"), ("2027-02-01", "stale")],
)
def test_evidence_is_fresh_from_its_date_through_its_last_day(project, as_of, status):
    result = result_of(project, counts(), as_of)
    assert (result.status, str(result.expires)) == (status, "2027-01-31")


@pytest.mark.parametrize(
    ("max_age", "last"), [("0d", DAY), ("2w", "2026-11-16"), ("2mo", "2027-01-01"), ("1y", "2027-11-02")]
)
def test_a_node_s_own_max_age_replaces_the_policy_s(project, max_age, last):
    assert str(result_of(project, counts(max_age=max_age)).expires) == last


def test_stale_evidence_gives_its_age(project):
    result = result_of(project, counts(), "2027-02-01")
    assert (result.evidence.age, result.reasons) == (
        91,
        ("it is 91 days old, and was fresh through 2027-01-31",),
    )


def test_undated_evidence_is_stale_only_under_a_max_age(project):
    assert result_of(project, counts(date=None)).status == "stale"
    assert result_of(project, counts(date=None), policy={}).status == "passed"


def test_a_document_is_a_judgement_dated_by_its_attestation(project):
    memo = {"evidence": "Memo", "document": "memo.md", "attested": {"by": "Reviewer", "date": DAY}}
    assert result_of(project, memo).status == "missing"
    project.write("memo.md", "Fine.")
    assert judged(project, {"top": claim("e"), "e": memo}).rests_on.judgements == ("e",)
    assert [result_of(project, memo, day).status for day in ("2027-01-31", "2027-02-01")] == [
        "passed",
        "stale",
    ]


SYSTEM = {"system": {"agent": {"model": "m"}}}  # nothing is pinned to it
BROKEN = {"controls": "miss >= 99%"}


@pytest.mark.parametrize(
    ("evidence", "header", "status"),
    [
        ({"evidence": "No source"}, {}, "missing"),
        (counts("50/100", date="2027-01-01", **BROKEN), SYSTEM, "missing"),
        (counts("50/100", date=OLD, **BROKEN), SYSTEM, "invalid"),
        (counts("50/100", date=OLD), SYSTEM, "stale"),
        (counts("50/100", date=OLD), {}, "failed"),
        (counts("5/100", date=OLD), {}, "stale"),
        (counts("5/100"), {}, "inconclusive"),
        (counts("0/100"), {}, "challenged"),
    ],
)
def test_the_first_status_that_applies_is_taken(project, evidence, header, status):
    assert (
        judged(project, {"top": claim("e"), "e": evidence, "d": defeater("e")}, **header).nodes["e"].status
        == status
    )


@pytest.mark.parametrize(
    ("worked", "status"), [("14/20", "invalid"), ("15/20", "passed"), ("0/20", "invalid"), ("0/0", "invalid")]
)
def test_a_control_must_be_met_at_the_case_s_alpha_whatever_the_node_s_share(project, worked, status):
    evidence = counts(counts={"miss": "0/1000", "worked": worked}, controls="worked >= 50%")
    options = {name: claim("e") for name in "abcd"}
    assert (
        judged(project, {"top": claim(*options, needs="any"), **options, "e": evidence}).nodes["e"].status
        == status
    )


def test_one_unreadable_file_leaves_the_rest_of_the_case_judged(project):
    project.write("rows.json", '[{"bad": 0}, {"ba')
    cut = {
        "evidence": "Cut",
        "results": "rows.json",
        "date": DAY,
        "measures": {"m": {"count": "bad"}},
        "require": "m <= 99%",
    }
    nodes = judged(project, {"top": claim("cut", "whole"), "cut": cut, "whole": counts()}).nodes
    assert [nodes[name].status for name in ("cut", "whole", "top")] == ["invalid", "passed", "unsupported"]


def test_one_absent_file_among_several_is_invalid(project):
    assert (
        from_rows(project, "x,bad", ["x,0"] * 99, {"count": "bad"}, results=["rows.csv", "gone.csv"]).status
        == "invalid"
    )
    assert from_rows(project, "x,bad", [], {"count": "bad"}, results="gone*.csv").status == "missing"


def test_a_file_s_modification_time_is_not_its_date(project):
    table(project, "x,bad", ["x,0"] * 99)
    node = {"evidence": "e", "results": "rows.csv", "measures": {"m": {"count": "bad"}}, "require": "m <= 5%"}
    assert [problem.code for problem in result_of(project, node | {"unit": "row"}).problems] == ["undated"]


GOOD = Counted({"": RateTally.of(0, 100)})


@pytest.mark.parametrize(
    ("keys", "status"),
    [
        ({"measured": Measured({"miss": GOOD})}, "passed"),
        ({}, "inconclusive"),
        ({"measured": Measured({"other": GOOD})}, "inconclusive"),
        (
            {"measured": Measured({"miss": GOOD}), "controls": (parse_requirement("worked >= 50%"),)},
            "invalid",
        ),
        ({"measured": Measured({"miss": GOOD}), "invalid": (Problem("damaged"),)}, "invalid"),
        ({"controls": (parse_requirement("worked >= 50%"),), "changed": (Problem("new"),)}, "stale"),
        ({"measured": Measured({"miss": GOOD}), "missing": Problem("absent")}, "missing"),
    ],
)
def test_what_was_not_measured_does_not_pass(project, keys, status):
    case = assess(write_case(project, {"top": claim("e"), "e": counts()})).case
    assert judge(case, {"e": Observation(date=TODAY, **keys)}, TODAY).nodes["e"].status == status


def test_the_json_of_a_measure(project):
    write_case(
        project,
        {"top": claim("e"), "e": counts(counts={"catch_rate": "95/100"}, require="catch_rate >= 90%")},
    )
    result = project.check()
    node = result["nodes"]["e"]
    expected = {
        "count": 95,
        "total": 100,
        "unknown": 0,
        "units": 100,
        "estimate": 0.95,
        "lower": 0.897747,
        "upper": 0.980094,
        "alpha": 0.05,
    }
    assert {key: node["measures"]["catch_rate"][key] for key in expected} == approx(expected, abs=1e-6)
    assert (node["kind"], node["status"], node["expires"]) == ("evidence", "inconclusive", "2027-01-31")
    assert (result["format"], result["as_of"], result["verdict"], result["valid_until"]) == (
        1,
        "2026-12-01",
        "unsupported",
        None,
    )


@pytest.mark.parametrize(
    ("miss", "require", "said"),
    [
        (
            "0/58",
            "miss <= 5%",
            "may be as high as 5.1% (0 of 58), and the limit is 5% a new run of 59 samples passes if none",
        ),
        (
            "20/20",
            "miss >= 90%",
            "may be as low as 86.0% (20 of 20), and the limit is 90% a new run of 29 samples passes if",
        ),
        ("2/100", "miss <= 5%", "has an 80% chance of passing"),
        ("6/100", "miss <= 5%", "more samples are unlikely to help"),
        ("0/100", "miss <= 0", "no number of samples can show that something never happens"),
        ("0/0", "miss <= 5%", "no rows to count"),
        ("20/100", "miss <= 5%", '"miss" is at least 13.6% (20 of 100), but must be at most 5%'),
        ("20/100", "miss >= 50%", '"miss" is at most 27.8% (20 of 100), but must be at least 50%'),
    ],
)
def test_what_to_do_next(project, miss, require, said):
    [problem] = result_of(project, counts(miss, require)).problems
    assert said in f"{problem.message} {problem.hint}"


def test_advice_blames_unknowns_only_when_they_are_the_cause(project):
    def hint(rows, **keys):
        return from_rows(project, "x,bad", rows, {"count": "bad"}, require="m <= 5%", **keys).problems[0].hint

    assert "remove their cause: empty or unreadable value (4)" in hint(["x,0"] * 96 + ["x,"] * 4)
    assert "remove their cause" not in hint(["x,0"] * 29 + ["x,"])
    assert "a new run of 59 units" in hint([[n // 2, 0] for n in range(60)], unit="x")
