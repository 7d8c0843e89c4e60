import pytest

from tests.results_files import node_of, refusal, tally


def suite(*cases, counts=""):
    listed = "".join(f'<testcase classname="c" name="t{n}" {case}</testcase>' for n, case in enumerate(cases))
    return f'<testsuites><testsuite name="s" {counts}>{listed}</testsuite></testsuites>'


def test_a_real_report(project, shared_data):
    path = str(shared_data / "results/junit/junit.fail.xml")
    node = node_of(project, path, "passed")
    assert (tally(node), node["expires"]) == ((3, 5, 1), "2020-12-03")
    assert tally(node_of(project, path, "failed")) == (1, 5, 1)
    assert tally(node_of(project, path, "skipped")) == (1, 5, 0)


@pytest.mark.parametrize(
    ("case", "outcome", "unknown"),
    [
        ("><failure/>", "failed", 0),
        ('status="fail">', "failed", 0),
        ("><skipped/><failure/>", "failed", 0),
        ("><error/>", "error", 1),
        ("><flakyFailure/>", "flaky", 1),
        ('status="notrun">', "skipped", 1),
        ('status="run" result="skipped">', "skipped", 1),
    ],
)
def test_only_a_clean_pass_is_a_pass(project, case, outcome, unknown):
    project.write("r.xml", suite("><system-out>error</system-out>", case))
    assert tally(node_of(project, "r.xml", "passed")) == (1, 2, unknown)
    assert tally(node_of(project, "r.xml", f'outcome == "{outcome}"')) == (1, 2, 0)


def test_tests_that_a_suite_counts_but_does_not_list_are_unknown(project):
    project.write("r.xml", suite(">", counts='tests="3" failures="2"'))
    assert tally(node_of(project, "r.xml", "passed")) == (1, 3, 2)
    project.write("r.xml", suite(">", counts='tests="1" failures="1"'))
    assert "more failures than its tests show" in refusal(node_of(project, "r.xml", "passed"))


def test_a_suite_that_broke_is_not_all_passes(project):
    project.write(
        "r.xml", '<testsuite errors="1"><testcase name="a"/><error message="tear-down"/></testsuite>'
    )
    assert tally(node_of(project, "r.xml", "passed")) == (1, 2, 1)


def test_one_test_run_twice_is_one_sample_and_properties_are_columns(project):
    project.write("a.xml", suite('><properties><property name="Score" value="0.9"/></properties>'))
    project.write("b.xml", suite(">"))
    node = node_of(project, "*.xml", "properties.score > 0.5")
    assert (tally(node), node["measures"]["m"]["units"]) == ((1, 2, 1), 1)


@pytest.mark.parametrize(
    ("content", "cause"), [(suite(">")[:-5], "not well-formed"), ("<html/>", "not JUnit's")]
)
def test_other_xml_is_invalid(project, content, cause):
    project.write("r.xml", content)
    assert cause in refusal(node_of(project, "r.xml", "passed"))


@pytest.mark.parametrize(("models", "expected"), [(["big"], set()), (["big", "small"], {"mixed-models"})])
def test_properties_pass_the_checks_that_a_tables_columns_do(project, models, expected):
    cases = [f'><properties><property name="model" value="{each}"/></properties>' for each in models * 20]
    project.write("r.xml", suite(*cases))
    assert {doubt["code"] for doubt in node_of(project, "r.xml", "passed")["doubts"]} == expected
