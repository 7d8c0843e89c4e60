"""One row through the whole pipeline: is the expression true of it, false, or unknown?"""

import pytest

from tests.small_cases import from_rows

HEADER = "yes,no,blank,N,Mode,reply,odd name,nan,word"
ROW = 'TRUE,no,,5, Attack ,"So the answer is 1,200. Done",0.5,NaN,maybe'


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("yes and no", False), ("yes and blank", None), ("no and blank", False), ("yes and yes", True),
        ("yes or blank", True), ("no or blank", None), ("no or no", False),
        ("not blank", None), ("not no", True), ("not yes", False),
        ("blank == blank", None), ("blank != 1", None), ("blank < 1", None), ("nan >= 0", None),
        ("blank + 1 > 0", None), ("word", None), ("word > 1", None), ("word == 1", None), ("n", None),
        ("n == 5.0", True), ("n != 5", False), ("n > 5", False), ("n >= 5", True), ("n < 5", False), ("n <= 5", True),
        ("yes == 1", True), ("no == false", True), ("`odd name` == 50%", True),
        ('MODE == "attack"', True), ('mode == "honest"', False), ('mode != "honest"', True),
        ('mode in ["honest", "ATTACK"]', True), ("n in [1, 2]", False), ("n in [1, blank]", None), ("blank in [1]", None),
        ("n in []", False), ("n not in [1, 2]", True),
        ("n * 2 - 1 == 9", True), ("n / 2 + 1 == 3.5", True), ("-n ^ 2 == -25", True),
        ("n / 0 > 1", None), ("min(n, 2) == 2", True), ("max(n, 2) == 5", True), ("max(n, blank) > 1", None),
        ("len(word) == 5", True), ("len(blank) == 0", None),
        ('contains(reply, "ANSWER")', True), ('contains(reply, "key")', False), ('contains(blank, "key")', None),
        ('number(after(reply, "answer is")) == 1200', True), ('number(after(reply, "result:")) == 1200', None),
        ("number(word) == 0", None),
    ],
)  # fmt: skip
def test_truth_of(project, text, expected):
    found = from_rows(project, HEADER, [ROW], {"count": text}).measures["m"]
    assert (found.count, found.unknown, found.total) == (expected is True, expected is None, 1)


def test_computed_columns_may_use_each_other_in_any_order_and_replace_the_file_s_own(project):
    columns = {"big": "Twice > 5", "twice": "n * 2", "n": "n + 1"}
    found = from_rows(project, "n", [[1], [2], [3]], {"count": "big"}, columns=columns).measures["m"]
    assert (found.count, found.total) == (2, 3)


def test_columns_that_define_each_other_are_invalid(project):
    result = from_rows(project, "n", [[1]], {"count": "a"}, columns={"a": "b", "b": "a"})
    assert result.status == "invalid" and "defined by each other" in result.reasons[0]


@pytest.mark.parametrize(
    "keys",
    [{"where": "leakd"}, {"unit": "leakd"}, {"by": "leakd"}, {"columns": {"unused": "leakd"}}],
    ids=lambda keys: next(iter(keys)),
)
def test_a_column_that_no_row_has_is_invalid_with_the_nearest_name(project, keys):
    result = from_rows(project, "n,leaked", [[1, 0]] * 100, {"count": "leaked"}, **keys)
    assert (result.status, result.problems[0].hint) == ("invalid", 'did you mean "leaked"?')


def test_a_quoted_value_that_matches_no_row_is_a_doubt_with_the_values_seen(project):
    [doubt] = unmatched(from_rows(project, "n,mode", ["1,attack", "2,honest"], {"count": 'mode == "atack"'}))
    assert "attack, honest" in doubt.hint


def unmatched(result):
    return [doubt for doubt in result.doubts if doubt.code == "unmatched-value"]


@pytest.mark.parametrize(
    ("text", "messages"),
    [
        ('mode == "attack"', []),
        ('mode in ["attack", "probe"]', ['no row has mode equal to "probe"']),
        ('mode in "attack or probe"', []),
        ('mode == "length"', ['no row has mode equal to "length"']),
        ('stop_reason == "refusal"', ['no row has stop_reason equal to "refusal"']),
        ('stop_reason in ["length", "max_tokens"]', []),
        ('finish_reason == "length"', []),
        ("n > 0", []),
        ("mode > 0", ['mode holds "attack", which is not a number']),
        ('day > "2026-01-01"', ['day holds "11/02/26", which is not a date like 2026-11-02']),
    ],
)
def test_comparisons_that_cannot_have_been_meant_are_doubts(project, text, messages):
    rows = ["1,attack,stop,stop,2026-11-02", "2,honest,max_tokens,stop,11/02/26"]
    result = from_rows(project, "n,mode,stop_reason,finish_reason,day", rows, {"count": text})
    assert [doubt.message for doubt in unmatched(result)] == messages


def test_another_provider_s_word_for_a_cut_off_is_not_passed_over(project):
    measure = {"count": "bad", "unknown_if": 'stop_reason == "length"'}
    result = from_rows(project, "bad,stop_reason", ["0,end_turn", *["0,max_tokens"] * 99], measure)
    assert result.status == "invalid" and '"max_tokens", not "length"' in result.reasons[0]


@pytest.mark.parametrize(
    ("text", "refused"),
    [
        ("score > 50", True), ("50 < score", True), ("score > 1.5", True),
        ("score in [50, 73]", True), ("max(0, score) > 50", True), ("copy > 50", True),
        ("score > 150%", False), ("score > 1", False), ("score > 0.5", False), ("score * 100 > 50", False),
        ("len(note) > 5", False), ("number(note) > 5", False), ("number(sale) > 5", False),
    ],
)  # fmt: skip
def test_percentages_beside_a_bare_number_are_refused(project, text, refused):
    rows = ["73%,up 5%,5% off"]
    result = from_rows(project, "score,note,sale", rows, {"count": text}, columns={"copy": "score"})
    assert (result.status == "invalid") is refused
    assert any("compared with a bare" in reason for reason in result.reasons) is refused


def test_quoted_text_is_never_read_as_a_number(project):
    found = from_rows(project, "version", ["1.10", "1.1"], {"count": 'version == "1.1"'}).measures["m"]
    assert found.count == 1
