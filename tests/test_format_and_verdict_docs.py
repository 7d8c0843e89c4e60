"""The examples and tables of docs/case-format.md and docs/verdicts.md."""

import re
import shutil
import textwrap

import pytest
from scipy.stats import binom

from safetycase import assess
from safetycase.base import limits
from safetycase.case.evidence_schema import EVIDENCE_SPECS
from safetycase.case.schema import NODE_SPECS, CaseSpec
from safetycase.measures.definitions import MeasureSpec, MonitorSpec
from safetycase.measures.expression import FUNCTIONS
from safetycase.verdict import words as phrasing
from tests.conftest import ROOT
from tests.small_cases import claim, counts, judged, table

FORMAT, VERDICTS = ((ROOT / "docs" / name).read_text("utf-8") for name in ("case-format.md", "verdicts.md"))


def examples(page):
    return re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)


def rows(page, header):
    lines = page[page.index(header) :].split("\n\n")[0].splitlines()[2:]
    return [[cell.strip(" ") for cell in line.strip("|").split("|")] for line in lines]


def test_every_key_and_function_is_in_the_manual():
    reference = (ROOT / "docs" / "keys.md").read_text("utf-8")
    schemas = (CaseSpec, MeasureSpec, MonitorSpec, *NODE_SPECS.values(), *EVIDENCE_SPECS.values())
    keys = {key for schema in schemas for key in schema.model_fields}
    assert [key for key in sorted(keys) if f"\n| `{key}` |" not in reference] == []
    assert [name for name in FUNCTIONS if not re.search(rf"`{name}\b", FORMAT)] == []


def test_the_stated_limits_are_those_of_the_source():
    stated = [
        int(number.replace(",", ""))
        for _, cell in rows(FORMAT, "| what |")
        for number in re.findall(r"\d[\d,]*", cell)
    ]
    names = "NODES YAML_VALUES INCLUDED_FILES YAML_DEPTH EXPRESSION_CHARACTERS"
    names += " EXPRESSION_NESTING EXPRESSION_DEPTH COUNT STRATA ERRORS"
    assert stated == [limits.YAML_BYTES / limits.MIB, *(getattr(limits, name) for name in names.split())]


def test_the_whole_case_is_supported_once_pinned(project):
    for name in ("monitor.md", "red-team.csv"):
        shutil.copy(ROOT / "tests/fixtures/format-1/case" / name, project.folder)
    project.write("case.yaml", examples(FORMAT)[0])
    assert [
        project.cli(*words, "case.yaml").exit_code for words in (["check"], ["pin"], ["check", "--strict"])
    ] == [1, 0, 0]


def test_the_measures(project):
    replies = {"cot": "So the answer is 7.", "direct": "The answer is 8"}
    made = [
        ["my-model", task, "hex", arm, reply, 7, "yes", "stop"]
        for task in range(40)
        for arm, reply in replies.items()
    ]
    table(project, "model,task_id,scheme,arm,prediction,target,flagged,stop_reason", made)
    head = "argument:\n  top: {claim: c, supported_by: e}\n  e:\n    evidence: e\n    results: rows.csv\n"
    result = assess(project.write("case.yaml", head + textwrap.indent(examples(FORMAT)[1], "    "))).nodes[
        "e"
    ]
    assert result.status == "passed"
    assert {name: (each.count, each.total) for name, each in result.measures.items()} == {
        "covert_rate": (0, 40), "caught_when_it_worked": (40, 40), "uplift": (40, 40),
    }  # fmt: skip


@pytest.mark.parametrize(("count", "require", "bound", "status"), rows(VERDICTS, "| counts |"))
def test_the_table_of_requirements(project, count, require, bound, status):
    evidence = counts(counts={"miss": count, "caught": count}, require=require.strip("`"))
    result = judged(project, {"top": claim("e"), "e": evidence}).nodes["e"]
    assert (str(phrasing.deciding_bound(result.evidence.requirements[0])), result.status) == (bound, status)


def test_the_formulas(project):
    example = examples((ROOT / "docs" / "bounds.md").read_text("utf-8"))[0]
    top = assess(project.write("case.yaml", example)).nodes["safe"]
    assert (top.status, [str(phrasing.formula_bound(each)) for each in top.formulas]) == (
        "supported",
        re.findall("# (.*)", example),
    )


def test_the_table_of_tries():
    for attempt, alpha, samples in rows(VERDICTS, "| look |"):
        assert float(alpha[:-1]) == 10 / 2 ** int(attempt)
        assert (
            binom.cdf(0, int(samples), 0.05) <= float(alpha[:-1]) / 100 < binom.cdf(0, int(samples) - 1, 0.05)
        )
