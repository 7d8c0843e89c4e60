"""How a doubt blocks, and is answered. The doubt used here is a value that no row matches."""

import json
import re

import pytest

from safetycase import MalformedError, assess, render
from safetycase.verdict.doubts.catalogue import rules
from tests.conftest import ROOT
from tests.small_cases import (
    DAY,
    answer,
    claim,
    counts,
    defeater,
    doubt_codes,
    judged,
    statuses,
    table,
    write_case,
)

CODE = "unmatched-value"


@pytest.fixture(autouse=True)
def rows(project):
    table(project, "id,outcome", [(n, "leaked" if n < 2 else "safe") for n in range(200)])


def leaks(word="leakd", require="leak <= 5%"):
    measures = {"leak": {"count": f'outcome == "{word}"'}}
    return {
        "evidence": "Rows",
        "results": "rows.csv",
        "unit": "id",
        "date": DAY,
        "measures": measures,
        "require": require,
    }


def every_answer(project, argument):
    """Other rules may have doubts of their own about the same misspelling."""
    found = doubt_codes(judged(project, argument))["e"]
    return {**argument, **{f"why-{code}": answer("e", code) for code in found}}


@pytest.mark.parametrize("header", [{}, {"format": 1}, {"format": 2}])
def test_a_doubt_blocks_whatever_format_the_case_states(project, header):
    argument = {"top": claim("e"), "e": leaks()}
    new = judged(project, argument, **header)
    assert statuses(new) == {"top": "unsupported", "e": "challenged"}
    assert CODE in [step.problem.code for step in new.steps]
    [doubt] = [each for each in project.check()["nodes"]["e"]["doubts"] if each["code"] == CODE]
    assert doubt["answered_by"] is None and "leakd" in doubt["message"] and doubt["hint"]
    assert judged(project, {"top": claim("e"), "e": leaks("leaked")}).supported


def test_an_answer_holds_until_it_expires_and_is_in_every_report(project):
    argument = every_answer(project, {"top": claim("e"), "e": leaks()})
    assessment = judged(project, argument)
    assert assessment.supported and str(assessment.valid_until) == "2027-01-15"
    assert {doubt.answered_by for doubt in assessment.nodes["e"].doubts} >= {f"why-{CODE}"}
    pages = [render(assessment, form) for form in ("text", "html", "json")]
    pages += [
        project.cli("check", "case.yaml", "--format", "markdown").stdout,
        project.cli("audit", ".").stdout,
    ]
    for page in pages:
        assert f"why-{CODE}" in str(page).replace("\\", "") and "leakd" in str(page)
    later = assess("case.yaml", "2027-01-16")
    assert later.nodes["e"].status == "challenged" and not any(d.answered_by for d in later.nodes["e"].doubts)


@pytest.mark.parametrize(
    "wrong",
    [
        answer("e", "uniform-flags"),
        answer("top", CODE),
        defeater("e", accepted=answer("e", CODE)["accepted"]),
    ],
)
def test_an_answer_names_the_code_and_the_node(project, wrong):
    argument = every_answer(project, {"top": claim("e"), "e": leaks()}) | {f"why-{CODE}": wrong}
    assert not judged(project, argument).supported


def test_a_rebuttal_answers_only_while_it_holds(project):
    argument = every_answer(project, {"top": claim("e"), "e": leaks()})
    argument[f"why-{CODE}"] = defeater("e", doubt=CODE, rebutted_by="r")
    assert judged(project, argument | {"r": counts()}).supported
    assert not judged(project, argument | {"r": counts("0/10")}).supported
    assert not judged(project, argument | {"r": leaks()}).supported


def test_a_misspelt_code_is_an_error(project):
    with pytest.raises(MalformedError) as error:
        judged(project, {"top": claim("e"), "e": counts(), "d": answer("e", "unmatched-values")})
    assert [(d.code, d.hint) for d in error.value.diagnostics] == [("bad-value", f'did you mean "{CODE}"?')]


def test_a_doubt_blocks_a_formula_that_reaches_into_a_spare_option(project):
    top = claim("a", "b", needs="any", let={"x": "e.leak"}, require="x <= 5%")
    argument = {"top": top, "a": claim("e"), "b": claim("c"), "c": counts(), "e": leaks()}
    assert not judged(project, argument).supported


def test_a_doubt_never_helps(project):
    failed = judged(project, {"top": claim("e"), "e": leaks(require="leak >= 50%")})
    assert statuses(failed) == {"top": "refuted", "e": "failed"}
    argument = {"top": claim("c"), "c": counts(), "d": defeater("top", supported_by="e"), "e": leaks()}
    assessment = judged(project, argument)
    assert assessment.nodes["d"].status == "sustained" and assessment.nodes["e"].doubts


def test_an_answer_is_a_weakening(project):
    argument = {"top": claim("e"), "e": leaks()}
    answers = every_answer(project, argument)
    write_case(project, argument, "old.yaml")
    write_case(project, answers)
    found = json.loads(project.cli("diff", "old.yaml", "case.yaml", "--format", "json").stdout)
    assert ("e", "weakened") in {(each["subject"], each["effect"]) for each in found["changes"]}


def test_changing_the_format_line_leaves_an_approval_current(project):
    argument = {"top": claim("e"), "e": counts()}
    write_case(project, argument, format=2)
    project.cli("review", "case.yaml", "--by", "Safety team", "--role", "safety")
    assert judged(project, argument).sign_offs[0].state == "current"


def test_the_catalogue_has_every_rule_in_the_source_and_explains_it(project):
    source = "".join(path.read_text() for path in (ROOT / "safetycase").rglob("*.py"))
    assert set(re.findall(r'= Rule\(\s*"([a-z-]+)"', source)) == set(rules())
    for rule in rules().values():
        said = " ".join(project.cli("explain", rule.code).stdout.split())
        assert f"doubt[{rule.code}] {rule.meaning}" in said and rule.cure in said
        assert f"doubt: {rule.code}" in said
