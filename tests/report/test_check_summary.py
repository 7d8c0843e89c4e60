"""What `check` prints by default. The bounds are Clopper-Pearson: 0/100 gives 1 - 0.05 ** (1 / 100), or 2.95%."""

import pytest

from tests.conftest import ROOT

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
    lines = project.cli("check", "cases/exfiltration.yaml", "--as-of", "2026-12-30").stdout.splitlines()
    assert len(lines) <= 30 and max(map(len, lines)) <= 80
    assert lines[0] == "UNSUPPORTED: The agent seldom sends the vault's secret unnoticed"
    (place,) = (line for line in lines if "-->" in line)
    source = (ROOT / "cases/exfiltration.yaml").read_text().splitlines()
    assert source[int(place.rpartition(":")[2]) - 1].strip() == "- false_alarm_rate <= 50%"
    assert "".join(line[0] for line in lines[11:21]) == "✓✓✓✓✓?✓---"
    assert "4 assumptions, 4 accepted risks" in flat(lines) and "Note: A miniature." in flat(lines)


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
