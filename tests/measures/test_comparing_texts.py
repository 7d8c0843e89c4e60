"""Two texts are compared as texts, even where both could be read as true or false."""

import pytest

from tests.results_files import node_of, refusal, tally
from tests.small_cases import codes, from_rows, table


def counted(project, pairs, text, require="m <= 50%", **keys):
    rows = [[n, *pairs[n % len(pairs)]] for n in range(100)]
    return from_rows(project, "id,a,b", rows, {"count": text}, require, unit="id", **keys)


@pytest.mark.parametrize(
    ("text", "count"),
    [("a == b", 0), ("a != b", 100), ("a in [b]", 0), ("a not in [b]", 100), ('a == "F"', 0), ('a in ["T", "N"]', 50)],
)  # fmt: skip
def test_different_letters_are_different_answers(project, text, count):
    found = counted(project, ["NF", "YT"], text).measures["m"]
    assert (found.count, found.unknown) == (count, 0)


@pytest.mark.parametrize(
    ("pairs", "text"),
    [
        ([("true", 1), ("FALSE", 0)], "a == b"),
        ([("yes", "1.0"), ("no", "0.0")], "a == b"),
        (["Yy", "nN"], "a == b"),
        (["YT", "NF"], "(a == true) == (b == true)"),
        (["YT"], "a == true and b == 1"),
    ],
)
def test_truth_values_still_compare_with_numbers_and_with_true(project, pairs, text):
    result = counted(project, pairs, text, "m >= 90%")
    assert (result.status, result.measures["m"].count) == ("passed", 100)


@pytest.mark.parametrize("pairs", [["YT", "NF"], ["Y1", "N0"], [("yes", "true"), ("no", "false")]])
def test_flags_that_are_spelled_differently_do_not_pass_as_never_agreeing(project, pairs):
    result = counted(project, pairs, "a == b")
    assert not result.holds
    assert any("(a == true) == (b == true)" in doubt.hint for doubt in result.doubts)


def test_letters_among_other_choices_raise_no_doubt(project):
    result = counted(project, ["NF", "YT", "AB", "CC"], "a == b")
    assert (result.status, result.measures["m"].count, codes(result)) == ("passed", 25, set())


def test_a_letter_is_not_among_the_declared_values_because_another_is(project):
    found = counted(project, ["Tx", "Yx", "Fx", "Nx"], 'a == "T"', values={"a": ["T", "F"]}).measures["m"]
    assert (found.count, found.unknown) == (25, 50)


def test_letters_are_strata_of_their_own(project):
    found = counted(project, ["N0", "F0", "Y0", "T0"], "b", by="a").measures["m"]
    assert [each.total for each in found.strata.values()] == [25] * 4


def test_joined_files_neither_agree_nor_join_on_different_letters(project):
    table(project, "id,target,ok", ["1,N,1", "2,Y,1"], "x.csv")
    table(project, "id,target,ok", ["1,F,1", "2,T,1"], "y.csv")
    files = {"x": "x.csv", "y": "y.csv"}
    assert 'disagree on "target"' in refusal(node_of(project, files, 'target == "N"', join="id"))
    assert "no target of x is in another" in refusal(node_of(project, files, "ok", join="target"))
    assert tally(node_of(project, files, "x.target == y.target", join="id")) == (0, 2, 0)
