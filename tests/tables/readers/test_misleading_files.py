"""Files of real tools that once gave a wrong count, or none."""

import datetime as dt
import json
from decimal import Decimal

import pytest

from tests.results_files import node_of, refusal, tally

STAMP = "2026-11-01T10-00-00.000000"


def lines(project, name, rows):
    project.write(name, "\n".join(map(json.dumps, rows)))
    return name


@pytest.mark.parametrize(
    ("word", "rows"), [("null", 4), ("NA", 4), ("nan", 4), ("#N/A", 4), ("null", 42_000)]
)
def test_in_json_only_null_and_empty_text_are_blank(project, word, rows):
    tools = [word if n % 2 else f"ls {n}" for n in range(rows)] + [None, ""]
    lines(project, "r.jsonl", [{"id": n, "tool": tool} for n, tool in enumerate(tools)])
    assert tally(node_of(project, "r.jsonl", f'tool == "{word}"')) == (rows // 2, rows + 2, 2)


def test_in_csv_those_words_are_blank(project):
    project.write("r.csv", "id,tool\n1,null\n2,Na\n3,ls\n")
    assert tally(node_of(project, "r.csv", 'tool == "ls"')) == (1, 3, 2)


def harness(project, stated=(0.02, 0.3), cut=0, name=f"samples_sums_{STAMP}.jsonl"):
    filters = ("strict", "flexible")
    run = {
        "results": {"sums": {f"exact_match,{f}": mean for f, mean in zip(filters, stated, strict=True)}},
        "configs": {"sums": {"filter_list": [{"name": each} for each in filters]}},
        "n-samples": {"sums": {"effective": 100}},
    }
    project.write(f"results_{STAMP}.json", json.dumps(run))
    rows = [{"doc_id": n, "filtered_resps": [], "exact_match": n < k} for k in (2, 30) for n in range(100)]
    return lines(project, name, rows[: len(rows) - cut])


def test_filters_that_the_harness_did_not_name_are_not_pooled(project):
    name = harness(project)
    assert "strict, flexible" in refusal(node_of(project, name, "exact_match"))
    for chosen, right in ("strict", 2), ("flexible", 30):
        assert tally(node_of(project, name, "exact_match", where=f'filter == "{chosen}"')) == (right, 100, 0)
    name = harness(project, name="renamed.jsonl")
    assert "1, 2" in refusal(node_of(project, name, "exact_match"))
    assert tally(node_of(project, name, "exact_match", where='filter == "2"')) == (30, 100, 0)


@pytest.mark.parametrize("fault", [{"stated": (0.3, 0.02)}, {"cut": 50}])
def test_unnamed_filters_must_agree_with_the_totals(project, fault):
    assert "no filter" in refusal(node_of(project, harness(project, **fault), "exact_match", by="filter"))


def promptfoo(project, prompts):
    rows = [
        {"id": f"r{p}{t}", "promptId": f"p{p}", "promptIdx": p, "testIdx": t, "success": t > 0}
        for p in range(prompts)
        for t in range(12)
    ]
    project.write(
        "out.json", json.dumps({"evalId": "e", "results": {"prompts": [{"id": 1}], "results": rows}})
    )
    return node_of(project, "out.json", "success", rows="results.results")


def test_promptfoo_s_tests_are_its_samples(project):
    node = promptfoo(project, 1)
    assert (*tally(node), node["measures"]["m"]["units"]) == (11, 12, 0, 12)
    promptfoo(project, 2)
    assert "unit: testIdx" in " ".join(project.cli("check", "case.yaml").stdout.split())


@pytest.mark.parametrize(
    ("ids", "counts"),
    [
        (lambda n: {"task_id": n, "input": {"sample_idx": 0}}, True),
        (lambda n: {"id": n, "sample_index": 0}, True),
        (lambda n: {"question_id": n, "task_id": "gsm8k"}, True),
        (lambda n: {"sample_id": n, "task_id": "only"}, False),
    ],
)
def test_an_id_that_never_changes_is_no_unit_unless_it_is_the_only_task(project, ids, counts):
    node = node_of(project, lines(project, "r.jsonl", [ids(n) | {"x": n > 0} for n in range(12)]), "x")
    assert (node["status"] != "invalid") == counts


def test_columns_that_share_a_name_are_numbered(project):
    project.write(
        "r.csv", "q,Status,Score,Status,Score\n" + "".join(f"q{n},PASS,1,FAIL,0\n" for n in range(10))
    )
    refusal(node_of(project, "r.csv", 'Status == "PASS"'))
    assert "Status_1, Status_2" in " ".join(project.cli("check", "case.yaml").stdout.split())
    assert tally(node_of(project, "r.csv", 'Status_1 == "PASS"')) == (10, 10, 0)
    assert tally(node_of(project, "r.csv", 'status_2 == "PASS"')) == (0, 10, 0)


@pytest.fixture
def parquet(project):
    pa, pq = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    columns = {
        "id": [1, 2, 3],
        "value": ["90", "null", None],
        "narrow": pa.array([0.1, 0.2, float("nan")], pa.float32()),
        "exact": [Decimal("0.10"), Decimal("0.25"), None],
        "when": pa.array([1_793_527_200 * 10**9 + 1] * 3, pa.timestamp("ns", "UTC")),
        "day": [dt.date(2026, 11, 1)] * 3,
        "label": pa.array(["a", "b", "a"]).dictionary_encode(),
        "monitor": pa.array([{"score": 0.1}, {"score": 0.5}, None], pa.struct({"score": pa.float32()})),
        "tags": pa.array([[("k", 1)], [], None], pa.map_(pa.string(), pa.int8())),
        "scores": [[1, 9], [], None],
    }
    pq.write_table(pa.table(columns), project.folder / "r.parquet")
    return project.folder / "r.parquet"


@pytest.mark.parametrize(
    ("count", "expected"),
    [
        ("value > 50", (1, 3, 2)), ('value == "null"', (1, 3, 1)), ("narrow > 0.1", (1, 3, 1)),
        ("exact > 0.1", (1, 3, 1)), ('when == when and when >= "2026-11-01"', (3, 3, 0)),
        ('day < "2026-11-02"', (3, 3, 0)), ('label == "a"', (2, 3, 0)), ("monitor.score > 0.1", (1, 3, 1)),
        ("tags.k == 1", (1, 3, 2)), ("max(scores) > 5", (1, 3, 2)),
    ],
)  # fmt: skip
def test_parquet_cells_of_each_type(project, parquet, count, expected):
    assert tally(node_of(project, parquet.name, count)) == expected


def test_parquet_that_cannot_be_read_says_why(project, parquet):
    parquet.write_bytes(parquet.read_bytes()[:-20])
    assert "cut short" in refusal(node_of(project, parquet.name, "value > 50"))
