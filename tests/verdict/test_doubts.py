"""How a doubt blocks, warns and is answered. The doubt used here is a value that no row matches."""

import json
from importlib import import_module
from pkgutil import iter_modules

import pytest

from safetycase import MalformedError, assess, doubts, render
from safetycase.base.doubts import Rule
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
    found = doubt_codes(judged(project, argument, format=2))["e"]
    return {**argument, **{f"why-{code}": answer("e", code) for code in found}}


def test_a_doubt_blocks_in_format_2_and_warns_in_format_1(project):
    argument = {"top": claim("e"), "e": leaks()}
    old = judged(project, argument)
    assert old.supported and CODE in {each.code for each in old.doubts}
    new = judged(project, argument, format=2)
    assert statuses(new) == {"top": "unsupported", "e": "challenged"}
    assert CODE in [step.problem.code for step in new.steps] and not new.doubts
    [doubt] = [each for each in project.check()["nodes"]["e"]["doubts"] if each["code"] == CODE]
    assert doubt["answered_by"] is None and "leakd" in doubt["message"] and doubt["hint"]
    assert judged(project, {"top": claim("e"), "e": leaks("leaked")}, format=2).supported


def test_an_answer_holds_until_it_expires_and_is_in_every_report(project):
    argument = every_answer(project, {"top": claim("e"), "e": leaks()})
    assessment = judged(project, argument, format=2)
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
    assert not judged(project, argument, format=2).supported


def test_a_rebuttal_answers_only_while_it_holds(project):
    argument = every_answer(project, {"top": claim("e"), "e": leaks()})
    argument[f"why-{CODE}"] = defeater("e", doubt=CODE, rebutted_by="r")
    assert judged(project, argument | {"r": counts()}, format=2).supported
    assert not judged(project, argument | {"r": counts("0/10")}, format=2).supported
    assert not judged(project, argument | {"r": leaks()}, format=2).supported


def test_a_misspelt_code_is_an_error(project):
    with pytest.raises(MalformedError) as error:
        judged(project, {"top": claim("e"), "e": counts(), "d": answer("e", "unmatched-values")})
    assert [(d.code, d.hint) for d in error.value.diagnostics] == [("bad-value", f'did you mean "{CODE}"?')]


def test_a_doubt_blocks_a_formula_that_reaches_into_a_spare_option(project):
    top = claim("a", "b", needs="any", let={"x": "e.leak"}, require="x <= 5%")
    argument = {"top": top, "a": claim("e"), "b": claim("c"), "c": counts(), "e": leaks()}
    assert judged(project, argument).supported
    assert not judged(project, argument, format=2).supported


def test_a_doubt_never_helps(project):
    failed = judged(project, {"top": claim("e"), "e": leaks(require="leak >= 50%")}, format=2)
    assert statuses(failed) == {"top": "refuted", "e": "failed"}
    argument = {"top": claim("c"), "c": counts(), "d": defeater("top", supported_by="e"), "e": leaks()}
    assessment = judged(project, argument, format=2)
    assert assessment.nodes["d"].status == "sustained" and assessment.nodes["e"].doubts


@pytest.mark.parametrize(("root", "included"), [(1, 2), (2, 1)])
def test_nothing_gets_laxer_by_including_or_being_included(project, root, included):
    write_case(project, {"sub": claim("e"), "e": leaks()}, "sub.yaml", format=included)
    assessment = judged(project, {"top": claim("s/sub")}, format=root, include={"s": "sub.yaml"})
    assert assessment.nodes["s/e"].status == "challenged"
    assert assessment.case.rules.tight_bounds == (root == 2)


def test_a_floor_can_demand_format_2(project):
    write_case(project, {"top": claim("e"), "e": leaks()})
    assessment = assess("case.yaml", policy=project.write("floor.yaml", "format: 2"))
    assert not assessment.supported and assessment.raised == ("format 2, not 1",)


def test_an_answer_and_a_lower_format_are_weakenings(project):
    argument = {"top": claim("e"), "e": leaks()}
    answers = every_answer(project, argument)
    write_case(project, argument, "old.yaml", format=2)
    for new, header, subject in ((answers, {"format": 2}, "e"), (argument, {}, "policy")):
        write_case(project, new, **header)
        found = json.loads(project.cli("diff", "old.yaml", "case.yaml", "--format", "json").stdout)
        assert (subject, "weakened") in {(each["subject"], each["effect"]) for each in found["changes"]}


def test_going_back_to_format_1_outdates_an_approval(project):
    argument = {"top": claim("e"), "e": counts()}
    write_case(project, argument, format=2)
    project.cli("review", "case.yaml", "--by", "Safety team", "--role", "safety")
    assert assess("case.yaml").sign_offs[0].state == "current"
    assert judged(project, argument).sign_offs[0].state == "outdated"


def test_every_doubt_has_a_code_of_its_own_and_an_explanation(project):
    modules = [import_module(f"safetycase.doubts.{each.name}") for each in iter_modules(doubts.__path__)]
    defined = {each for module in modules for each in vars(module).values() if isinstance(each, Rule)}
    assert defined == set(doubts.rules().values())
    for rule in defined:
        said = " ".join(project.cli("explain", rule.code).stdout.split())
        assert f"doubt[{rule.code}] {rule.meaning} {rule.cure}" in said and f"doubt: {rule.code}" in said
