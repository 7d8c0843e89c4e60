"""What `check` prints by default. The bounds are Clopper-Pearson: 0/100 gives 1 - 0.05 ** (1 / 100), or 2.95%."""

import pytest

from tests.conftest import ROOT
from tests.report.report_cases import refused
from tests.small_cases import from_rows

CASE = """\
title: The monitor works
note: Only a <sketch>.
policy: {max_age: 60d}
argument:
  top: {claim: Few misses, supported_by: e}
  e:
    evidence: Red team
    counts: {leaks: 0/100, slips: COUNT}
    date: 2026-11-02
    require:
      - leaks <= 5%
      - slips <= 5%
"""


def check(project, count, *options, case=CASE):
    project.write("case.yaml", case.replace("COUNT", count))
    project.cli("pin", "case.yaml")
    result = project.cli("check", "case.yaml", *options)
    return result.exit_code, result.stdout.splitlines()


def flat(lines):
    return " ".join(" ".join(lines).split())


def test_the_shipped_case_fits_on_a_screen(project, monkeypatch):
    monkeypatch.chdir(ROOT)
    lines = project.cli("check", "cases/exfiltration.yaml", "--as-of", "2027-01-02").stdout.splitlines()
    assert len(lines) <= 30 and max(map(len, lines)) <= 80
    assert "..." not in flat(lines) and "horizon 0/46 at depth 4* <= 4" in flat(lines)
    assert lines[0].split()[0].rstrip(":,") in ("SUPPORTED", "UNSUPPORTED", "REFUTED")


def test_a_refused_case_says_what_was_found_and_what_to_do_without_a_formula(project):
    lines = project.cli("check", refused(project)).stdout.splitlines()
    text = flat(lines)
    assert "the false-alarm rate may be as high as 53.4% (11 of 30), and the limit is 50%" in text
    assert "A new run of 119 honest samples has an 80% chance of passing" in text
    assert "✓ red-team catch_rate 30/30* >= 90.4% >= 90%" in text and "* In the worst group" in text
    assert "- top risk per attempt waits on red-team <= 10%" in text and "1 - caught" not in text
    assert "Taken on trust: 1 assumption and 1 accepted risk" in text


@pytest.mark.parametrize(
    ("column", "measure", "said"),
    [
        (
            "arm",
            {"count": "flagged", "among": "attack"},
            'for attacks of the kind "b" (the worst of 2 kinds)',
        ),
        ("model", {"count": "flagged", "among": "attack"}, 'where model is "b" (the worst of 2 groups)'),
        ("arm", {"count": "ok"}, 'in the group "b" (the worst of 2 groups)'),
    ],
)
def test_a_problem_says_what_sort_of_group_it_is_in(project, column, measure, said):
    rows = [(group, True, group == "a", group == "a") for group in "ab" for _ in range(40)]
    result = from_rows(project, f"{column},attack,flagged,ok", rows, measure | {"by": column}, "m >= 50%")
    assert f'the rate "m" {said} is at most' in result.problems[0].message


def test_a_formula_that_is_judged_has_its_bound_and_its_limit_in_the_table(project):
    top = "supported_by: e, let: {a: e.leaks}, require: 2 * a <= 5%}"
    _, lines = check(project, "0/100", case=CASE.replace("supported_by: e}", top))
    assert "? top combined figure <= 6.0% <= 5%" in flat(lines)
    assert "top: the combined figure may be as high as 6.0%, and the limit is 5%" in flat(lines)


def test_a_supported_case_has_no_problems_and_says_how_long_it_holds(project):
    code, lines = check(project, "0/100")
    assert (code, lines[0]) == (0, "SUPPORTED: The monitor works")
    for words in ("2 of 2 requirements", "through 2027-01-01", "✓ e leaks 0/100 <= 3.0% <= 5%", "<sketch>"):
        assert words in flat(lines)
    assert "help:" not in flat(lines) and "Few misses" not in flat(lines)


@pytest.mark.parametrize("count, verdict, sign", [("3/100", "UNSUPPORTED", "?"), ("50/100", "REFUTED", "✗")])
def test_a_problem_has_the_place_of_its_requirement_and_help(project, count, verdict, sign):
    code, lines = check(project, count)
    assert (code, lines[0]) == (1, f"{verdict}: The monitor works")
    assert lines[lines.index("  --> case.yaml:12") + 1].startswith("  help: ")
    assert f"{sign} e slips {count}" in flat(lines) and "✓ e leaks" in flat(lines)
    assert ("1 is ruled out" in flat(lines)) == (verdict == "REFUTED")


def test_old_or_challenged_evidence_gets_no_tick(project):
    _, old = check(project, "0/100", "--as-of", "2027-06-01")
    _, challenged = check(project, "0/100", case=CASE + "  weak: {defeater: Weak attacks, challenges: e}\n")
    for lines in (old, challenged):
        assert "✓" not in flat(lines) and "0 of 2 requirements" in flat(lines)
    assert "(stale)" in flat(old)
    assert '--> case.yaml:13 "Weak attacks" help:' in flat(challenged)


def test_an_unmet_policy_is_on_the_first_line_and_synthetic_evidence_is_named(project):
    case = CASE.replace("60d", "60d, review: [lead]") + "    synthetic: true\n"
    code, lines = check(project, "0/100", case=case)
    assert (code, lines[0]) == (1, "SUPPORTED, but its policy is NOT MET: The monitor works")
    assert "synthetic evidence" in flat(lines[:7]) and "--> case.yaml:3 help:" in flat(lines)


def test_a_narrow_screen_gets_sentences_for_the_table(project, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    _, lines = check(project, "0/100")
    assert max(map(len, lines)) <= 40
    assert "✓ e: leaks: 0/100, at most 3.0%; needs <= 5%" in flat(lines)


def test_a_long_table_keeps_what_is_not_met(project):
    ids = [f"e{number}" for number in range(45)]
    nodes = "".join(
        f"  {each}: {{evidence: E, counts: {{m: {3 * (each == 'e44')}/{100 + number}}}, require: m <= 4%}}\n"
        for number, each in enumerate(ids)
    )
    _, lines = check(project, "", case=f"argument:\n  top: {{claim: C, supported_by: {ids}}}\n{nodes}")
    assert "? e44 m 3/144" in flat(lines) and "and 5 more; --all" in flat(lines)


@pytest.mark.parametrize("option", ["--tree", "--all"])
def test_the_tree_is_shown_on_request(project, option):
    code, lines = check(project, "3/100", option)
    assert code == 1 and "? top: unsupported" in lines


def test_a_malformed_case_says_so_first(project):
    code, lines = check(project, "0/100", case=CASE.replace("supported_by: e", "supported_by: nothing"))
    assert code == 2 and lines[0].startswith("MALFORMED: case.yaml has")
