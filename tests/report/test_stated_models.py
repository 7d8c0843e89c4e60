"""A model that only a pin names is the author's word, and every view says so."""

import pytest

from safetycase import assess, render
from tests.small_cases import DAY, claim, counts, table, write_case

SYSTEM = {"agent": {"model": "large-2"}, "monitor": {"model": "small-1"}}
ROWS = {"evidence": "Rows", "results": "rows.csv", "date": DAY, "unit": "id", "require": "m <= 5%"}
ROWS |= {"measures": {"m": {"count": "bad"}}}


def pinned(project, node, column="note", value="none"):
    table(project, f"id,bad,{column}", [(n, 0, value) for n in range(100)])
    write_case(project, {"top": claim("e"), "e": node}, system=SYSTEM)
    assert project.cli("pin", "case.yaml").exit_code == 0
    return project.check()["rests_on"]["stated_models"]


@pytest.mark.parametrize("node", [ROWS, counts()])
def test_results_that_name_no_model_are_taken_on_trust(project, node):
    assert pinned(project, node) == ["e"]
    said = "only the author’s pin says that they are of large-2"
    assert said in " ".join(project.cli("check", "case.yaml", "--tree").stdout.split())
    page = render(assess("case.yaml"), "html").decode()
    assert said in page and "(on the author’s word)" in page and "System measured" not in page


@pytest.mark.parametrize(
    ("column", "value", "stated"),
    [
        ("model", "large-2", []),
        ("agent_model", "maker/large-2", []),
        ("judge_model", "large-2", ["e"]),
        ("monitor_model", "small-1", ["e"]),
        ("model", "", ["e"]),
    ],
)
def test_only_a_column_that_names_the_agent_s_model_confirms_it(project, column, value, stated):
    assert pinned(project, ROWS, column, value) == stated
