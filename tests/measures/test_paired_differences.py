import pytest
from pytest import approx

from tests.expected_bounds import bentkus_lower, bentkus_upper, lower, span, tallied, upper
from tests.small_cases import from_rows

GAIN = {"difference": "ok", "between": ['arm == "a"', 'arm == "b"']}


def pairs(*kinds):
    outcomes = [pair for pair, number in kinds for _ in range(number)]
    return [
        [task, arm, ok]
        for task, pair in enumerate(outcomes)
        for arm, ok in zip("ab", pair, strict=True)
        if ok is not None
    ]


def test_a_paired_difference(project):
    rows = pairs(((1, 0), 30), ((0, 1), 5), ((1, 1), 100), ((0, 0), 65))
    result = from_rows(
        project,
        "task,arm,ok",
        [*rows, ["x", "other", 1]],
        GAIN,
        require="m >= 4%",
        unit="task",
        values={"arm": ["a", "b", "other"]},
    )
    found = result.measures["m"]
    assert (result.status, tallied(found), found.lost, found.estimate) == (
        "passed",
        (30, 200, 0, 200),
        5,
        0.125,
    )
    assert (found.lower, found.upper) == approx((0.046175, 0.198993), abs=1e-6)


@pytest.mark.parametrize("lost", ["", None], ids=["unknown", "absent"])
def test_half_a_pair_counts_against_each_bound(project, lost):
    rows = pairs(
        ((1, 0), 30),
        ((0, 1), 5),
        ((1, lost), 4),
        ((0, lost), 3),
        ((lost, 1), 2),
        ((lost, 0), 1),
        ((0, 0), 55),
    )
    found = from_rows(project, "task,arm,ok", rows, GAIN, unit="task").measures["m"]
    assert tallied(found) == (30, 100, 10, 100)
    assert span(found) == (
        lower(30, 100, 0.025) - upper(10, 100, 0.025),
        upper(35, 100, 0.025) - lower(5, 100, 0.025),
    )


def test_a_paired_difference_with_strata(project):
    rows = [[*row, row[0] % 2] for row in pairs(((1, 0), 30), ((0, 1), 6), ((1, 1), 64))]
    found = from_rows(project, "task,arm,ok,half", rows, GAIN, unit="task", by="half").measures["m"]
    assert (found.count, found.lost, found.method, found.estimate) == (30, 6, "paired", approx(0.24))
    assert found.lower == approx(lower(15, 50, 0.025) - upper(3, 50, 0.025))


def test_a_row_whose_arm_is_unknown_may_be_in_either(project):
    rows = [*pairs(((1, 1), 99)), ["x", "", 1]]
    found = from_rows(project, "task,arm,ok", rows, GAIN, unit="task").measures["m"]
    assert span(found) == (-upper(1, 100, 0.025), upper(1, 100, 0.025))


def test_a_paired_difference_with_several_rows_in_an_arm(project):
    rows = [f"{task},{row}" for task in range(80) for row in ("a,1", "b,1", "b,0")]
    found = from_rows(project, "task,arm,ok", rows, GAIN, unit="task").measures["m"]
    assert (found.method, found.estimate) == ("paired bentkus", 0.5)
    assert span(found) == (2 * bentkus_lower(0.75, 80) - 1, 2 * bentkus_upper(0.75, 80) - 1)


def test_a_difference_honours_where_among_and_unknown_if(project):
    rows = [[*row, int(row[0] < 40), int(row[0] < 60), int(row[0] < 10)] for row in pairs(((1, 0), 100))]
    for measure, keys, size in [({"among": "x"}, {}, 40), ({}, {"where": "y"}, 60)]:
        measure = {**GAIN, **measure, "unknown_if": "cut"}
        found = from_rows(project, "task,arm,ok,x,y,cut", rows, measure, unit="task", **keys).measures["m"]
        assert tallied(found) == (size - 10, size, 10, size)


def test_a_difference_with_no_pairs_could_be_anything(project):
    for keys in ({}, {"by": "task"}):
        result = from_rows(project, "task,arm,ok", ["1,c,1"], GAIN, unit="task", **keys)
        assert (result.status, span(result.measures["m"])) == ("inconclusive", (-1, 1))


@pytest.mark.parametrize("keys", [{}, {"unit": "row"}])
def test_a_difference_needs_a_unit_to_pair_on(project, keys):
    assert "no unit says" in from_rows(project, "task,arm,ok", pairs(((1, 0), 9)), GAIN, **keys).reasons[0]


def test_a_row_cannot_be_in_both_arms(project):
    measure = {**GAIN, "between": ['arm == "a"', "ok"]}
    assert (
        "both arms" in from_rows(project, "task,arm,ok", pairs(((1, 0), 9)), measure, unit="task").reasons[0]
    )
