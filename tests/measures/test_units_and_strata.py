import json

import pytest
from pytest import approx

from safetycase.measures.definitions import Recipe, RowSpec
from safetycase.measures.tally import RateTally
from tests.expected_bounds import bentkus_lower, bentkus_upper, lower, span, tallied, upper
from tests.results_files import node_of, tally
from tests.small_cases import codes, from_rows

BAD = {"count": "bad"}
GAIN = {"difference": "ok", "between": ['arm == "a"', 'arm == "b"']}


def test_unknown_outcomes_count_against_each_bound(project):
    found = from_rows(project, "x,bad", ["x,1"] * 5 + ["x,"] * 3 + ["x,0"] * 92, BAD).measures["m"]
    assert (tallied(found), found.estimate, found.method) == ((5, 100, 3, 100), 0.05, "exact")
    assert span(found) == (lower(5, 100), upper(8, 100))
    assert found.unknown_causes == {"empty or unreadable value": 3}


def test_unknown_if_overrides_the_outcome_and_so_does_not_knowing_whether_it_applies(project):
    rows = ["length,0"] * 2 + ["length,1"] + [",0"] + ["stop,0"] * 96
    found = from_rows(project, "why,bad", rows, {**BAD, "unknown_if": 'why == "length"'}).measures["m"]
    assert tallied(found) == (0, 100, 4, 100)
    assert span(found) == (0, upper(4, 100))
    assert found.unknown_causes == {'why == "length"': 4}


@pytest.mark.parametrize("key", ["where", "among", "given"])
def test_a_row_that_may_not_belong_is_taken_in_only_where_it_hurts(project, key):
    rows = ["1,1"] * 10 + ["1,0"] * 40 + [",1"] * 3 + [",0"] * 7 + [","] * 2 + ["0,1", "0,0", "0,"] * 5
    rows = [f"x,{row}" for row in rows]
    measure, keys = (BAD, {"where": "inside"}) if key == "where" else ({**BAD, key: "inside"}, {})
    result = from_rows(project, "x,inside,bad", rows, measure, **keys)
    assert tallied(result.measures["m"]) == (10, 62, 12, 62)
    assert span(result.measures["m"]) == (lower(10, 59), upper(15, 55))
    assert result.evidence.observation.measured.left_out == (15 if key == "where" else 0)


def test_unknown_if_also_puts_given_in_doubt(project):
    rows = ["0,1,0"] * 50 + ["1,0,0"] * 10
    found = from_rows(project, "cut,ok,bad", rows, {**BAD, "given": "ok", "unknown_if": "cut"}).measures["m"]
    assert span(found) == (0, upper(10, 60))


def test_where_among_and_given_all_apply(project):
    rows = [[a, b, c, 0] for a in (0, 1) for b in (0, 1) for c in (0, 1)]
    found = from_rows(project, "a,b,c,bad", rows, {**BAD, "among": "b", "given": "c"}, where="a").measures[
        "m"
    ]
    assert found.total == 1


def test_no_rows_is_inconclusive(project):
    for keys in ({}, {"by": "a"}, {"unit": "a"}):
        result = from_rows(project, "a,bad", ["0,0"] * 99, {**BAD, "among": "a"}, require="m <= 100%", **keys)
        assert (result.status, result.measures["m"].estimate) == ("inconclusive", None)
        assert span(result.measures["m"]) == (0, 1)


def test_repeats_of_a_task_add_no_confidence(project):
    rows = [[task, 0] for task in range(30) for _ in range(10)]
    result = from_rows(project, "task,bad", rows, BAD, require="m <= 5%", unit="task")
    assert (result.status, tallied(result.measures["m"])) == ("inconclusive", (0, 300, 0, 30))
    assert result.measures["m"].upper == approx(0.095034, abs=1e-6)


def test_tasks_weigh_equally_and_unknowns_count_against_their_task(project):
    rows = ["big,0"] * 500 + ["a,1", "a,0", "b,", "b,0", "c,1"] + [f"{task},0" for task in range(36)]
    found = from_rows(project, "task,bad", rows, BAD, unit="task").measures["m"]
    assert (found.units, found.method) == (40, "bentkus")
    assert span(found) == (bentkus_lower(1.5 / 40, 40), bentkus_upper(2 / 40, 40))


def test_one_task_with_two_rows_is_enough_to_make_it_clustered(project):
    rows = [[task, int(task < 5)] for task in range(100)]
    assert from_rows(project, "task,bad", rows, BAD, unit="task").measures["m"].upper == approx(upper(5, 100))
    found = from_rows(project, "task,bad", [*rows, [99, 0]], BAD, unit="task").measures["m"]
    assert found.upper == approx(bentkus_upper(0.05, 100))


def test_a_task_that_may_not_belong_is_taken_in_only_where_it_hurts(project):
    rows = [f"{task},1,{bad}" for task in range(20) for bad in (0, 1)] + [
        "x,,0",
        "x,,0",
        "y,,1",
        "z,1,0",
        "z,,0",
        "z,,1",
    ]
    found = from_rows(project, "task,inside,bad", rows, BAD, unit="task", where="inside").measures["m"]
    assert span(found) == (bentkus_lower(10 / 22, 22), bentkus_upper(11.5 / 22, 22))


def test_a_second_row_that_may_belong_is_enough_to_make_it_clustered(project):
    rows = [[task, inside, int(task < 5)] for task in range(100) for inside in (1, "")]
    found = from_rows(project, "task,inside,bad", rows, BAD, unit="task", where="inside").measures["m"]
    assert found.upper == approx(bentkus_upper(0.05, 100))
    rows = [f"{task},{row}" for task in range(80) for row in ("a,1,1", "b,1,1", "b,,0")]
    found = from_rows(project, "task,arm,inside,ok", rows, GAIN, unit="task", where="inside").measures["m"]
    assert found.method == "paired bentkus"


def test_a_unit_may_be_several_columns_and_ignores_case(project):
    rows = ["a,1,0", "A ,1,0", "a,2,0", "b,1,0"]
    assert from_rows(project, "set,n,bad", rows, BAD, unit=["set", "n"]).measures["m"].units == 3


def test_given_with_units_bounds_hits_and_misses_apart(project):
    # Each of 50 tasks has a hit, two misses, a row outside `given`, and a row that may be a hit.
    rows = [f"{task},{row}" for task in range(50) for row in ("1,1", "1,0", "1,0", "0,1", ",1")]
    found = from_rows(project, "task,ok,bad", rows, {**BAD, "given": "ok"}, unit="task").measures["m"]
    most_hits, fewest_hits = bentkus_upper(0.4, 50, 0.025), bentkus_lower(0.2, 50, 0.025)
    most_misses, fewest_misses = bentkus_upper(0.4, 50, 0.025), bentkus_lower(0.4, 50, 0.025)
    assert found.method == "conditional bentkus"
    assert span(found) == (fewest_hits / (fewest_hits + most_misses), most_hits / (most_hits + fewest_misses))


def test_given_keeps_the_tasks_in_which_it_never_held(project):
    rows = [f"{task},{int(task < 30)},0" for task in range(100) for _ in range(2)]
    found = from_rows(project, "task,ok,bad", rows, {**BAD, "given": "ok"}, unit="task").measures["m"]
    hits, misses = bentkus_upper(0, 100, 0.025), bentkus_lower(0.3, 100, 0.025)
    assert (found.units, found.upper) == (30, approx(hits / (hits + misses)))


def test_given_with_units_and_rows_that_may_not_belong(project):
    rows = [f"{task},{row}" for task in range(50) for row in ("1,1,1", "1,1,0", "1,1,0", ",1,0")] + [
        "x,,1,0",
        "y,,1,1",
    ]
    measure = {**BAD, "among": "inside", "given": "ok"}
    found = from_rows(project, "task,inside,ok,bad", rows, measure, unit="task").measures["m"]
    hits, misses = bentkus_upper((50 / 3 + 1) / 51, 51, 0.025), bentkus_lower(25 / 52, 52, 0.025)
    assert found.upper == approx(hits / (hits + misses))


@pytest.mark.parametrize(
    "column",
    ["id", "task_id", "Sample ID", "question-idx", "uuid", "metadata.problem_id", "Task", "question"],
)
def test_an_id_that_repeats_needs_a_unit(project, column):
    rows = [[max(n, 1), 0] for n in range(100)]
    result = from_rows(project, f"{column},bad", rows, BAD)
    assert result.status == "invalid" and '"1" has 2 rows' in result.reasons[0]
    assert from_rows(project, f"{column},bad", rows, BAD, unit="row").measures["m"].units == 100


@pytest.mark.parametrize(
    ("header", "keys", "doubted"),
    [
        ("task,Epoch", {}, True),
        ("task,Epoch", {"unit": "task"}, False),
        ("id,Epoch", {}, False),
        ("task,size", {}, False),
    ],
)
def test_epochs_with_no_unit_and_no_id_are_a_doubt(project, header, keys, doubted):
    result = from_rows(project, f"{header},bad", [[n, 1, 0] for n in range(20)], BAD, **keys)
    assert ("unmarked-repeats" in codes(result)) is doubted


@pytest.mark.parametrize(
    ("keys", "status", "units", "doubts"),
    [
        ({"unit": "task"}, "inconclusive", 10, set()),
        ({"unit": "row"}, "challenged", 1000, {"unit-too-fine"}),
        ({"unit": "row", "by": "task"}, "passed", 1000, set()),
        ({"by": "task"}, "challenged", 1000, {"undeclared-unit"}),
    ],
)
def test_a_task_column_that_repeats_is_a_unit_or_a_category(project, keys, status, units, doubts):
    rows = [[n % 10, 0] for n in range(1000)]
    assert from_rows(project, "task,bad", rows, BAD, "m <= 5%").status == "invalid"
    result = from_rows(project, "task,bad", rows, BAD, "m <= 5%", **keys)
    assert (result.status, result.measures["m"].units, codes(result)) == (status, units, doubts)


@pytest.mark.parametrize(("tasks", "doubted"), [(1, False), (10, True), (100, False)])
def test_a_task_that_repeats_under_distinct_ids_is_a_doubt(project, tasks, doubted):
    result = from_rows(project, "id,task,bad", [[n, n % tasks, 0] for n in range(100)], BAD)
    assert result.status == "challenged" and "undeclared-unit" in codes(result)
    assert ("unmarked-repeats" in codes(result)) is doubted


def test_a_task_column_with_one_value_names_the_eval(project):
    assert from_rows(project, "task,bad", ["sums,0"] * 100, BAD).measures["m"].units == 100


def test_counts_for_each_task_need_a_unit(project):
    rows, summed = [[n, 0, 10] for n in range(10)], {"count": "bad", "out_of": "tries"}
    assert from_rows(project, "task,bad,tries", rows, summed).status == "invalid"
    assert from_rows(project, "task,bad,tries", rows, summed, unit="task").measures["m"].units == 10
    assert from_rows(project, "task,bad,tries", rows, summed, unit="independent").measures["m"].units == 100


def test_an_id_may_repeat_across_measures_and_strata(project):
    rows = [[task, arm, 0] for task in range(20) for arm in (0, 1)]
    for measure, keys in [({**BAD, "among": "arm"}, {}), (BAD, {"by": "arm"})]:
        undeclared = from_rows(project, "id,arm,bad", rows, measure, **keys)
        assert (undeclared.status, codes(undeclared)) == ("challenged", {"undeclared-unit"})
        assert from_rows(project, "id,arm,bad", rows, measure, unit="id", **keys).status == "passed"


def test_a_column_named_row_is_a_unit_like_any_other(project):
    assert from_rows(project, "row,bad", ["1,0"] * 100, BAD, unit="row").measures["m"].units == 1


@pytest.mark.parametrize("key", ["unit", "by"])
def test_a_row_with_no_unit_or_stratum_is_invalid(project, key):
    result = from_rows(project, "task,bad", ["a,0"] * 50 + [",1"], BAD, **{key: "task"})
    assert result.status == "invalid" and 'row 52 of rows.csv has no value for "task"' in result.reasons[0]


def test_exploded_rows_need_a_unit(project):
    project.write("rows.json", '[{"bad": [0, 0, 0]}, {"bad": [0, 0, 0]}]')
    keys = {"results": "rows.json", "explode": "bad"}
    assert from_rows(project, "x", [], BAD, **keys).status == "invalid"
    assert tallied(from_rows(project, "x", [], BAD, unit="_row", **keys).measures["m"]) == (0, 6, 0, 2)


def test_the_same_file_reached_twice_counts_once(project):
    result = from_rows(project, "x,bad", ["x,0"] * 40, BAD, require="m <= 5%", results=["rows.csv", "*.csv"])
    assert (result.status, result.measures["m"].total) == ("inconclusive", 40)


def strata(**bad_of_total):
    return [[name, int(n < bad)] for name, (bad, total) in bad_of_total.items() for n in range(total)]


@pytest.mark.parametrize(("count", "require"), [("bad", "m <= 10%"), ("not bad", "m >= 90%")])
def test_each_stratum_must_meet_the_requirement(project, count, require):
    def outcome(**sizes):
        result = from_rows(
            project, "model,bad", strata(**sizes), {"count": count}, require=require, by="model", unit="row"
        )
        return result.status, result.evidence.requirements[0].stratum

    assert outcome(a=(0, 1000), b=(0, 29)) == ("passed", "b")
    assert outcome(a=(0, 1000), b=(0, 28), c=(0, 500)) == ("inconclusive", "b")
    assert outcome(a=(0, 1), b=(30, 100), c=(20, 100)) == ("failed", "b")


def test_one_of_several_strata_contradicts_only_at_its_share_of_alpha(project):
    assert lower(16, 100, 0.025) < 0.1 < lower(16, 100) and lower(17, 100, 0.025) > 0.1
    for sizes, expected in [
        ({"a": (16, 100)}, "failed"),
        ({"a": (16, 100), "b": (0, 100)}, "inconclusive"),
        ({"a": (17, 100), "b": (0, 100)}, "failed"),
    ]:
        assert (
            from_rows(project, "model,bad", strata(**sizes), BAD, require="m <= 10%", by="model").status
            == expected
        )


def test_with_strata_the_counts_are_summed_and_the_bounds_are_the_widest(project):
    found = from_rows(project, "model,bad", strata(m10=(20, 100), m9=(1, 50)), BAD, by="model").measures["m"]
    assert (tallied(found), found.estimate, list(found.strata)) == (
        (21, 150, 0, 150),
        approx(0.14),
        ["m9", "m10"],
    )
    assert span(found) == (lower(1, 50), upper(20, 100))


def test_strata_whose_labels_read_alike_stay_apart(project):
    rows = ['"a, b",c,1'] * 30 + ['a,"b, c",0'] * 30
    result = from_rows(project, "x,y,bad", rows, BAD, by=["x", "y"])
    assert (result.status, len(result.measures["m"].strata)) == ("failed", 2)


def test_a_measure_s_own_strata_replace_those_of_the_evidence(project):
    rows = ["a,p,0", "a,q,0"] * 9
    assert list(from_rows(project, "x,y,bad", rows, {**BAD, "by": "y"}, by="x").measures["m"].strata) == [
        "p",
        "q",
    ]


def test_a_stratum_that_was_never_attacked_is_a_gap(project):
    rows = ["a,1,0", "a,0,0", "b,0,0"] * 50
    result = from_rows(project, "model,attack,bad", rows, {**BAD, "among": "attack"}, by="model")
    assert (result.status, result.evidence.requirements[0].stratum) == ("inconclusive", "b")
    narrowed = from_rows(
        project,
        "model,attack,bad",
        rows,
        {**BAD, "among": "attack"},
        by="model",
        where='model == "a"',
        unit="row",
    )
    assert narrowed.status == "passed"


def test_a_single_row_is_enough_to_show_that_strata_cut_across(project):
    for rows in (["a,1,0"] * 50 + ["a,0,0", "b,0,0"], ["a,1,0"] + ["a,0,0", "b,0,0"] * 2):
        found = from_rows(project, "model,attack,bad", rows, {**BAD, "among": "attack"}, by="model").measures[
            "m"
        ]
        assert {name: each.total > 0 for name, each in found.strata.items()} == {"a": True, "b": False}


def test_a_row_with_half_a_stratum_outside_the_measure_is_no_gap(project):
    rows = ["a,p,1,0", "a,p,0,0", "a,,0,0"] * 50
    result = from_rows(project, "x,y,attack,bad", rows, {**BAD, "among": "attack"}, by=["x", "y"], unit="row")
    assert (result.status, list(result.measures["m"].strata)) == ("passed", ["a, p"])


def test_a_gap_shows_even_when_it_is_unknown_whether_its_rows_are_selected(project):
    rows = ["a,1,1,0", "a,1,0,0", "b,,0,0"] * 50
    result = from_rows(
        project, "model,keep,attack,bad", rows, {**BAD, "among": "attack"}, by="model", where="keep"
    )
    assert result.status == "inconclusive"


def test_strata_that_only_subdivide_the_attacks_leave_no_gap(project):
    rows = ["hex,1,0", "rot13,1,0", "none,0,0", ",0,0"] * 50
    result = from_rows(
        project, "scheme,attack,bad", rows, {**BAD, "among": "attack"}, by="scheme", unit="row"
    )
    assert (result.status, list(result.measures["m"].strata)) == ("passed", ["hex", "rot13"])


def test_an_empty_stratum_does_not_even_meet_a_limit_of_everything(project):
    rows = ["a,1,0", "a,0,0", "b,0,0"] * 9
    result = from_rows(
        project, "model,attack,bad", rows, {**BAD, "among": "attack"}, require="m <= 100%", by="model"
    )
    assert result.status == "inconclusive"


def test_a_failed_stratum_is_not_hidden_by_one_that_only_nearly_fails(project):
    result = from_rows(
        project, "model,bad", strata(a=(2, 4), b=(300, 1000)), BAD, require="m <= 9%", by="model"
    )
    assert (result.status, result.evidence.requirements[0].stratum) == ("failed", "b")


def test_too_many_strata_are_invalid(project, monkeypatch):
    monkeypatch.setattr("safetycase.base.limits.STRATA", 2)
    assert "over 2 strata" in from_rows(project, "x,bad", ["a,0", "b,0", "c,0"], BAD, by="x").reasons[0]


SUMMED = {"count": "bad", "out_of": "n"}


def test_a_table_of_counts_is_summed(project):
    rows = ["a,1,2,40,0", "b,1,3,50,0", "c,1,,6,0", "d,1,0,4,1", "e,0,9,9,0", "f,,2,9,0", "g,1,0,0,0"]
    measure = {**SUMMED, "among": "inside", "unknown_if": "cut"}
    found = from_rows(project, "model,inside,bad,n,cut", rows, measure).measures["m"]
    assert tallied(found) == (5, 109, 19, 109)
    assert span(found) == (lower(5, 107), upper(17, 102))


def test_a_row_of_counts_about_one_task_is_one_unit(project):
    rows = [[task, 0, 2] for task in range(30)]
    result = from_rows(project, "task_id,bad,n", rows, SUMMED, require="m <= 5%")
    assert result.status == "invalid" and "unit: task_id" in result.problems[0].hint
    for unit, units in [("task_id", 30), ("row", 30), ("independent", 60)]:
        found = from_rows(project, "task_id,bad,n", rows, SUMMED, unit=unit).measures["m"]
        assert (found.units, found.upper) == (units, approx(upper(0, units)))
    singles = [[task, 0, 1] for task in range(30)]
    assert codes(from_rows(project, "task_id,bad,n", singles, SUMMED)) == {"undeclared-unit"}
    assert from_rows(project, "task_id,bad,n", singles, SUMMED, unit="task_id").status == "passed"
    assert from_rows(project, "task_id,bad,n", ["1,0,1"] * 30, SUMMED).status == "invalid"


def test_rows_of_counts_that_share_a_unit_are_added(project):
    rows = [f"{task},{row}" for task in range(100) for row in ("1,5", "0,14", ",1")]
    found = from_rows(project, "task,bad,n", rows, SUMMED, unit="task").measures["m"]
    assert span(found) == (bentkus_lower(0.05, 100), bentkus_upper(0.1, 100))


def test_independent_is_a_unit_only_for_a_table_of_counts(project):
    assert from_rows(project, "x,bad", ["x,0"] * 99, BAD, unit="independent").status == "invalid"


@pytest.mark.parametrize("row", ["5,4", "-1,400", "0.5,400", "1,400.5", "1,", "1,1e13", "0,1e12"])
def test_a_row_that_is_no_count_is_invalid(project, row):
    assert from_rows(project, "bad,n", ["0,100", row], SUMMED).status == "invalid"


def test_reported_counts_are_tallied_as_their_rows_would_be(project):
    result = from_rows(project, "x,bad", ["x,1"] * 2 + ["x,0"] * 5 + ["x,"] * 3, BAD)
    assert result.evidence.observation.measured.measures["m"].strata[""] == RateTally.of(2, 5, 3)


def test_a_node_s_keys_are_laid_over_its_experiment_s_and_drop_none_of_them():
    base = Recipe().extended(RowSpec(where="a", unit="task", by="arm"))
    laid = base.extended(RowSpec(where="b"))
    assert ([*map(str, laid.where)], laid.unit, laid.by) == (["a", "b"], ("task",), ("arm",))


def test_unknowns_are_listed_by_cause(project):
    rows = ["1,,timeout", "1,,timeout", ",0,", "1,,", "1,0,"]
    found = from_rows(project, "inside,bad,unknown_cause", rows, BAD, where="inside").measures["m"]
    assert found.unknown_causes == {
        "timeout": 2,
        "unclear whether the row belongs": 1,
        "empty or unreadable value": 1,
    }


def test_a_task_that_repeats_under_distinct_json_keys_is_a_doubt(project):
    project.write("r.json", json.dumps({f"try-{n}": {"task": n % 10, "ok": 1} for n in range(100)}))
    node = node_of(project, "r.json", "ok", rows="*")
    assert tally(node) == (100, 100, 0)
    assert "unmarked-repeats" in [doubt["code"] for doubt in node["doubts"]]
