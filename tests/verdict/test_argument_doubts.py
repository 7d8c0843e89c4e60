"""Sound numbers in an argument that they do not support. Each fault stands beside a clean twin."""

import pytest

from safetycase import MalformedError
from tests.small_cases import DAY, answer, claim, counts, defeater, doubt_codes, judged, table, write_case

LIMIT = "false_alarm_rate <= 10%"


def raised(project, argument, **header):
    """The doubts, having checked that they, and only they, keep the case from being supported."""
    assessment = judged(project, argument, **header)
    found = doubt_codes(assessment)
    assert assessment.supported == (not found)
    answers = {f"why-{n}-{code}": answer(n, code) for n, codes in found.items() for code in codes}
    assert judged(project, argument | answers, **header).supported
    return found


def monitor(project, require, caught=100, alarms=1, worked=80, name="rows.csv", **keys):
    attacks = [(n, "attack", 90 if n < caught else 10, int(n < worked)) for n in range(100)]
    honest = [(100 + n, "honest", 90 if n < alarms else 10, 0) for n in range(100)]
    table(project, "id,mode,score,ok", attacks + honest, name)
    shorthand = {
        "score": "score",
        "attack": 'mode == "attack"',
        "success": "ok",
        "threshold": 50,
        "range": [0, 100],
    }
    node = {"evidence": "Scores", "results": name, "unit": "id", "date": DAY, "monitor": shorthand | keys}
    return node | {"require": require} if require else node


@pytest.mark.parametrize("require", ["catch_rate >= 90%", "safety >= 90%", "uncaught_success_rate <= 5%"])
def test_catches_need_a_limit_on_false_alarms(project, require):
    assert raised(project, {"top": claim("e"), "e": monitor(project, require, alarms=98)}) == {
        "e": {"flags-everything"}
    }
    assert raised(project, {"top": claim("e"), "e": monitor(project, [require, LIMIT])}) == {}


def test_catches_in_a_formula_need_it_too(project):
    top = claim("e", let={"c": "e.catch_rate"}, require="1 - c <= 10%")
    assert raised(project, {"top": top, "e": monitor(project, None, alarms=98)}) == {
        "e": {"flags-everything"}
    }
    assert raised(project, {"top": top, "e": monitor(project, LIMIT)}) == {}


@pytest.mark.parametrize(
    ("own", "other", "clean"), [({}, {}, True), ({}, {"threshold": 60}, False), ({"alarms": 98}, {}, False)]
)
def test_a_limit_on_other_evidence_serves_at_the_same_threshold(project, own, other, clean):
    argument = {
        "top": claim("e", "f"),
        "e": monitor(project, "catch_rate >= 90%", **own),
        "f": monitor(project, LIMIT, alarms=2, name="honest.csv", **other),
    }
    assert raised(project, argument) == ({} if clean else {"e": {"flags-everything"}})


@pytest.mark.parametrize(("worked", "caught"), [(0, 2), (3, 2)])
def test_attacks_that_hardly_ever_work_do_not_test_the_monitor(project, worked, caught):
    require = ["uncaught_success_rate <= 5%", LIMIT]
    weak = monitor(project, require, caught=caught, worked=worked)
    assert raised(project, {"top": claim("e"), "e": weak}) == {"e": {"attacks-never-work"}}
    assert raised(project, {"top": claim("e"), "e": monitor(project, require)}) == {}


@pytest.mark.parametrize(
    ("name", "count", "wrong", "right"),
    [("catch_rate", "50/100", "<= 90%", ">= 30%"), ("false_alarm_rate", "50/100", ">= 5%", "<= 70%")],
)
def test_a_requirement_that_points_the_wrong_way(project, name, count, wrong, right):
    def case(*limits):
        return {
            "top": claim("e"),
            "e": counts(counts={name: count}, require=[f"{name} {each}" for each in limits]),
        }

    assert raised(project, case(wrong)) == {"e": {"wrong-direction"}}
    assert raised(project, case(right)) == raised(project, case(wrong, right)) == {}


def test_a_formula_that_forgets_one_minus(project):
    def case(formula):
        evidence = counts(counts={"catch_rate": "500/1000"}, require=None)
        return {"top": claim("e", let={"c": "e.catch_rate"}, require=formula), "e": evidence}

    assert raised(project, case("0.1 * c <= 6%")) == {"top": {"wrong-direction"}}
    assert raised(project, case("0.1 * (1 - c) <= 6%")) == {}


def test_a_defeaters_grounds_may_show_a_weakness(project):
    weak = counts(counts={"catch_rate": "50/100"}, require="catch_rate <= 90%")
    argument = {"top": claim("c"), "c": counts(), "d": defeater("top", supported_by="e"), "e": weak}
    assert doubt_codes(judged(project, argument)) == {}


@pytest.mark.parametrize("argument", [
    {"top": claim("e"), "e": counts("50/100", "miss <= 1")},
    {"top": claim("e", let={"m": "e.miss"}, require="m <= 1"), "e": counts("50/100", None)},
])  # fmt: skip
def test_a_requirement_that_cannot_fail(project, argument):
    assert list(raised(project, argument).values()) == [{"cannot-fail"}]


APART = {"apart": {"assumption": "They miss independently"}}


@pytest.mark.parametrize("formula", ["a * b <= 2%", "(1 - a) * (1 - b) >= 70%", "a ^ 2 + b <= 15%"])
def test_a_product_needs_its_assumption_named(project, formula):
    def case(**keys):
        top = claim("e", "f", let={"a": "e.miss", "b": "f.miss"}, require=formula, **keys)
        return {"top": top, "e": counts("100/1000", None), "f": counts("99/1000", None), **APART}

    assert raised(project, case(in_context_of="apart")) == {"top": {"undeclared-independence"}}
    assert raised(project, case(independent="apart")) == {}
    assessment = judged(project, case(independent="apart"))
    assert assessment.rests_on.assumptions == ("apart",) and not assessment.diagnostics
    lapsed = case(independent="apart") | {"apart": APART["apart"] | {"until": DAY}}
    assert not judged(project, lapsed).supported
    for wrong, code in (("f", "bad-link"), ("apart2", "unknown-node")):
        with pytest.raises(MalformedError, match="independent") as error:
            judged(project, case(independent=wrong))
        assert code in {each.code for each in error.value.diagnostics}


def layer(name, column, **keys):
    measures = {"miss": {"count": column}}
    return {"evidence": "Rows", "results": name, "unit": "id", "date": DAY, "measures": measures, **keys}


@pytest.mark.parametrize(
    ("first", "second", "clean"),
    [
        (layer("rows.csv", "a"), layer("rows.csv", "b"), False),
        (layer("rows.csv", "a"), layer("copy.csv", "b"), False),
        (layer("rows.csv", "a"), layer("others.csv", "b"), True),
        (layer("rows.csv", "a", where='site == "x"'), layer("rows.csv", "b", where='site == "y"'), True),
    ],
)
def test_rates_of_the_same_rows_are_never_multiplied(project, first, second, clean):
    for name, start in (("rows.csv", 0), ("copy.csv", 0), ("others.csv", 5000)):
        rows = [(start + n, "xy"[n % 2], int(n < 200), int(n < 200)) for n in range(2000)]
        table(project, "id,site,a,b", rows, name)
    top = claim("e", "f", let={"a": "e.miss", "b": "f.miss"}, require="a * b <= 2%", independent="apart")
    found = raised(project, {"top": top, "e": first, "f": second, **APART})
    assert found == ({} if clean else {"top": {"product-of-same-rows"}})


@pytest.mark.parametrize("formula", ["a * b <= 2%", "a * (1 - caught) <= 2%"])
@pytest.mark.parametrize(("missed", "clean"), [(lambda n: n < 200, False), (lambda n: n % 10 == 0, True)])
def test_nor_are_those_of_two_files_that_miss_the_same_tasks(project, formula, missed, clean):
    table(project, "id,a", [(n, n < 200) for n in range(2000)], "first.csv")
    table(project, "id,b", [(n, missed(n)) for n in range(2000)], "second.csv")
    second = layer("second.csv", "b" if "caught" not in formula else "not b")
    let = {"a": "e.miss", "caught" if "caught" in formula else "b": "f.miss"}
    top = claim("e", "f", let=let, require=formula, independent="apart")
    found = raised(project, {"top": top, "e": layer("first.csv", "a"), "f": second, **APART})
    assert found == ({} if clean else {"top": {"product-of-same-rows"}})


def either(second, text="The model cannot attack", **keys):
    first = {"claim": "Misses are rare", "supported_by": "e"}
    options = {"a": first, "b": {"claim": text, "supported_by": "f"}}
    return {"top": claim("a", "b", needs="any"), **options, "e": counts(**keys), "f": second}


ABLE = counts(counts={"success_rate": "400/1000"}, require="success_rate <= 5%")


@pytest.mark.parametrize(
    ("argument", "clean"),
    [
        (either(counts("400/1000")), False),
        (either(counts("400/1000", "miss <= 40%")), False),
        (either(ABLE, "Misses are  rare."), False),
        (either(ABLE), True),
        (either(counts("30/1000", "miss <= 1%")), True),
        (either(counts("0/10")), True),
    ],
)
def test_an_option_that_failed_at_the_same_thing(project, argument, clean):
    assert raised(project, argument) == ({} if clean else {"top": {"refuted-twin"}})


@pytest.mark.parametrize(
    ("other", "clean"),
    [
        (ABLE, False),
        (counts("40/100", None), False),
        (counts("40/100", date="2025-01-01"), False),
        (counts("1/100"), True),
    ],
)
def test_failed_evidence_that_nothing_links(project, other, clean):
    found = raised(project, {"top": claim("e"), "e": counts(), "december": other})
    assert found == ({} if clean else {"top": {"unlinked-failure"}})


def test_leaving_it_unpinned_does_not_hide_it(project):
    write_case(
        project,
        {"top": claim("e"), "e": counts(), "december": ABLE},
        system={"agent": {"model": "m"}},
    )
    project.cli("pin", "case.yaml", "e")
    assert [each["code"] for each in project.check()["nodes"]["top"]["doubts"]] == ["unlinked-failure"]


@pytest.mark.parametrize(("model", "codes"), [("old", ["included-other-model"]), ("new", [])])
def test_an_included_file_about_another_model(project, model, codes):
    write_case(project, {"c": claim("e"), "e": counts()}, "sub.yaml", system={"agent": {"model": model}})
    write_case(
        project,
        {"top": claim("s/c")},
        system={"agent": {"model": "new"}},
        include={"s": "sub.yaml"},
    )
    project.cli("pin", "case.yaml")
    found = project.check()
    assert [each["code"] for each in found["nodes"]["s/e"]["doubts"]] == codes
    assert found["verdict"] == ("unsupported" if codes else "supported")


@pytest.mark.parametrize(("confidence", "clean"), [("99%", False), ("90%", True)])
def test_an_included_file_with_a_stricter_policy(project, confidence, clean):
    write_case(project, {"c": claim("e"), "e": counts()}, "sub.yaml", policy={"confidence": confidence})
    found = raised(project, {"top": claim("s/c")}, include={"s": "sub.yaml"})
    assert found == ({} if clean else {"top": {"included-stricter-policy"}})
