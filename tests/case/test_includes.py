import pytest

from safetycase import MalformedError, assess, load
from tests.small_cases import claim, counts, defeater, table, write_case

PART = {"top": claim("e"), "e": counts()}


def test_a_file_reached_twice_is_loaded_once(project):
    write_case(project, PART, "parts/base.yaml")
    write_case(project, {"top": claim("base/top")}, "parts/left.yaml", include={"base": "base.yaml"})
    write_case(
        project, {"top": claim("other/top")}, "right.yaml", include={"other": "parts/../parts/base.yaml"}
    )
    argument = {"top": claim("left/top", "right/top", needs="any"), "d": defeater("right/other/e")}
    assessment = assess(
        write_case(project, argument, include={"left": "parts/left.yaml", "right": "right.yaml"})
    )
    assert list(assessment.nodes) == ["top", "d", "left/top", "right/top", "left/base/top", "left/base/e"]
    assert (assessment.nodes["left/base/e"].status, assessment.verdict) == ("challenged", "unsupported")
    assert assessment.diagnostics == ()


def test_files_may_include_each_other(project):
    write_case(project, {"sub": claim("root/e")}, "part.yaml", include={"root": "case.yaml"})
    assert assess(
        write_case(project, {"top": claim("p/sub"), "e": counts()}, include={"p": "part.yaml"})
    ).supported


def test_an_included_claim_that_is_not_linked_is_still_judged(project):
    write_case(project, {"top": claim("e"), "e": counts("50/100")}, "part.yaml")
    assert assess(write_case(project, PART, include={"p": "part.yaml"})).verdict == "refuted"


def test_paths_start_from_the_file_that_names_them(project):
    table(project, "x,bad", ["x,0"] * 99, "parts/data/rows.csv")
    rows = counts(counts=None, results="data\\rows.csv", unit="row", measures={"miss": {"count": "bad"}})
    write_case(project, {"e": rows}, "parts/part.yaml")
    assert assess(
        write_case(project, {"top": claim("p/e")}, "cases/case.yaml", include={"p": "../parts/part.yaml"})
    ).supported


@pytest.mark.parametrize(
    ("header", "code"),
    [
        ({"policy": {"max_age": "1d"}}, "included-stricter-policy"),
        ({"policy": {"confidence": "99.99%"}}, "included-stricter-policy"),
        ({"policy": {"review": "auditor"}}, "included-stricter-policy"),
        ({"system": {"agent": {"model": "other"}}}, "included-other-model"),
        ({"system": {"monitor": {"model": "m"}}}, "included-other-model"),
        ({"policy": {"max_age": "1y", "confidence": "90%"}, "system": {"agent": {"model": "m"}}}, None),
    ],
)
def test_the_root_file_governs_and_says_what_it_sets_aside(project, header, code):
    write_case(project, PART, "part.yaml", **header)
    write_case(
        project,
        {"top": claim("p/top")},
        include={"p": "part.yaml"},
        system={"agent": {"model": "m", "seed": 1}},
    )
    project.cli("pin", "case.yaml")
    result = project.check()
    evidence = result["nodes"]["p/e"]
    assert (evidence["expires"], evidence["measures"]["miss"]["alpha"]) == ("2027-01-31", 0.05)
    assert result["verdict"] == ("unsupported" if code else "supported")
    doubts = [doubt for node in result["nodes"].values() for doubt in node["doubts"]]
    assert {doubt["code"] for doubt in doubts} == ({code} if code else set())
    warnings = [(each.code, each.place.file) for each in load("case.yaml").diagnostics]
    assert warnings == ([("overridden-setting", "part.yaml")] if code else [])


def problems(path):
    with pytest.raises(MalformedError) as caught:
        load(path)
    return [(each.place.file, each.code, each.hint) for each in caught.value.diagnostics]


def test_a_fault_in_an_included_file_is_placed_there_and_has_no_echo(project):
    project.write("part.yaml", "argument: [")
    [(file, code, _)] = problems(write_case(project, {"top": claim("p/top")}, include={"p": "part.yaml"}))
    assert (file, code) == ("part.yaml", "yaml-syntax")


def test_a_name_too_long_for_a_file_is_a_plain_error(project):
    assert problems(write_case(project, PART, include={"p": "x" * 5000}))[0][:2] == (
        "case.yaml",
        "unreadable-file",
    )


def test_a_link_without_its_prefix_is_given_one(project):
    write_case(project, {"e": counts()}, "part.yaml")
    assert (
        problems(write_case(project, {"top": claim("e")}, include={"p": "part.yaml"}))[0][2]
        == 'did you mean "p/e"?'
    )


def test_names_that_differ_only_in_how_an_accent_is_stored_are_one_name(project):
    write_case(project, PART, "part.yaml"), write_case(project, PART, "other.yaml")
    assert assess(write_case(project, {"top": claim("caf\u00e9"), "cafe\u0301": counts()})).supported
    twice = {"caf\u00e9": "part.yaml", "cafe\u0301": "other.yaml"}
    assert "duplicate-key" in [code for _, code, _ in problems(write_case(project, PART, include=twice))]
