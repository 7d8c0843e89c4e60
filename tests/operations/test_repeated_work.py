from unittest.mock import patch

import polars as pl
import pytest

from safetycase.evidence.doubts.scene import Setting
from safetycase.evidence.files import results
from safetycase.evidence.pinned import observe
from safetycase.evidence.pinned.shared_counts import SharedCounts
from safetycase.measures.requirement import Requirement

CASE = """\
system: {agent: {model: m-1}}
argument:
  top: {claim: Misses are rare, supported_by: e}
  e:
    evidence: Scores
    results: rows*.csv
    date: 2026-11-30
    unit: id
    measures: {miss_rate: {count: missed}}
    require: miss_rate <= 5%
"""


@pytest.fixture
def measured(project):
    project.write("case.yaml", CASE)
    project.write("rows.csv", "id,missed\n" + "".join(f"{n},{n == 7}\n" for n in range(400)))
    return project


@pytest.mark.parametrize("words", [["pin"], ["review", "--by", "Lead", "--role", "lead"]])
def test_a_command_that_writes_beside_the_rows_reads_and_counts_them_once(measured, words):
    with (
        patch.object(results, "read_results", wraps=results.read_results) as read,
        patch.object(observe, "measure_rows", wraps=observe.measure_rows) as count,
    ):
        assert measured.cli(*words, "case.yaml").exit_code == 0
    assert (read.call_count, count.call_count) == (1, 1)


def test_columns_parses_a_parquet_file_once(measured, tmp_path):
    pl.DataFrame({"id": range(40), "missed": [False] * 40}).write_parquet(tmp_path / "rows.parquet")
    with patch.object(pl, "read_parquet", wraps=pl.read_parquet) as read:
        assert measured.cli("columns", str(tmp_path / "rows.parquet")).exit_code == 0
    assert read.call_count == 1


def at_most(limit):
    return Setting((Requirement(f"m <= {limit}", "m", "<=", limit),), frozenset(), (), census=False)


@pytest.mark.parametrize(
    ("use", "expected", "counts"),
    [
        (lambda each: each.at_most, [True, True, True], 1),
        (lambda each: each.outcome(0.25, 0.25), ["contradicted", "contradicted", "met"], 2),
        (lambda each: each.limit, [0.1, 0.2, 0.3], 3),
        (lambda each: each.text, ["m <= 0.1", "m <= 0.2", "m <= 0.3"], 3),
    ],
)
def test_a_count_is_shared_only_by_limits_that_could_not_change_it(use, expected, counts):
    shared, made = SharedCounts(), []

    def count(setting):
        made.append(setting)
        return use(setting.required[0])

    assert [shared.get(at_most(limit), count) for limit in (0.1, 0.2, 0.3)] == expected
    assert len(made) == counts
