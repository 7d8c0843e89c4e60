import json
import statistics

import pytest

from tests.results_files import node_of, refusal, tally

STAMP = "2026-11-02T10-00-00.123456"
RESULTS, SAMPLES = f"results_{STAMP}.json", f"samples_sums_{STAMP}.jsonl"
SCORES = {"strict": [1, 0, 0, 0], "loose": [1, 1, 1, 0]}


def figures(metric, name, values):
    error = statistics.stdev(values) / len(values) ** 0.5
    return {f"{metric},{name}": statistics.mean(values), f"{metric}_stderr,{name}": error}


@pytest.fixture
def run(project):
    sums = figures("em", "strict", SCORES["strict"]) | figures("em", "loose", SCORES["loose"])
    sums |= figures("f1", "none", [0.5, 0.5, 0.25, 0.75])
    results = {
        "results": {"all": sums, "sums": sums},
        "group_subtasks": {"all": ["sums"]},
        "n-samples": {"sums": {"original": 90, "effective": 4}},
        "config": {"model_args": "pretrained=lab/small,dtype=auto"},
        "date": 1793613600.0,
    }
    project.write(RESULTS, json.dumps(results))
    rows = [
        {"doc_id": place, "filtered_resps": ["7"], "filter": name, "em": score}
        for name, scores in SCORES.items()
        for place, score in enumerate(scores)
    ]
    project.write(SAMPLES, "\n".join(map(json.dumps, rows)))
    return project


def test_real_totals(project, shared_data):
    path = str(shared_data / "results/lm-eval/results_*.json")
    for task, right in {"math_perturbed_full": 0, "math_rephrased_full": 2}.items():
        assert tally(node_of(project, path, "exact_match", where=f'task == "{task}"')) == (right, 5000, 0)


def test_real_samples_that_are_not_the_whole(project, shared_data):
    node = node_of(project, str(shared_data / "results/lm-eval/samples_*"), "exact_match")
    assert "holds 10 of the 5,000 samples" in refusal(node)


def test_totals_count_a_task_once_and_only_right_or_wrong_scores(run):
    assert tally(node_of(run, RESULTS, "`em,loose`")) == (3, 4, 0)
    assert tally(node_of(run, RESULTS, "f1")) == (0, 4, 4)
    assert 'no row has a column "em"' in refusal(node_of(run, RESULTS, "em"))


def test_totals_with_no_real_sample_count_are_invalid(run):
    run.write(RESULTS, (run.folder / RESULTS).read_text().replace('"effective": 4', '"effective": true'))
    assert "does not say how many samples" in refusal(node_of(run, RESULTS, "f1"))


def test_totals_never_pass_for_samples(run):
    assert "fell on the same samples" in refusal(node_of(run, RESULTS, "`em,loose` and `em,strict`"))
    assert "how any one sample did" in refusal(node_of(run, RESULTS, "`em,loose`", unit="doc_id"))
    assert "holds totals" in refusal(node_of(run, [RESULTS, SAMPLES], "em", where='filter == "loose"'))
    run.write("again.json", (run.folder / RESULTS).read_text().replace("1793613600", "1793613700"))
    assert "may not be independent" in refusal(node_of(run, [RESULTS, "again.json"], "`em,loose`"))


def test_samples_take_their_date_and_model_from_the_run(run):
    assert "once for each filter" in refusal(node_of(run, SAMPLES, "em"))
    node = node_of(run, SAMPLES, "em", where='filter == "loose"', date="2026-11-30")
    assert (tally(node), node["expires"]) == ((3, 4, 0), "2027-01-31")
    node = node_of(run, SAMPLES, "em", by="filter", system={"agent": {"model": "large"}})
    assert 'the log is of "lab/small"' in " ".join(node["reasons"])


def test_the_results_file_is_pinned_with_the_samples_and_its_loss_never_helps(run):
    node_of(run, SAMPLES, "em", by="filter")
    run.cli("pin", "case.yaml")
    assert RESULTS in next(run.folder.glob("*.lock")).read_text()
    next(run.folder.glob("*.lock")).unlink()
    (run.folder / RESULTS).unlink()
    assert "may be incomplete" in refusal(node_of(run, SAMPLES, "em", by="filter"))


def test_renamed_samples_are_read_unless_they_have_gaps(run):
    lines = (run.folder / SAMPLES).read_text().splitlines()
    run.write("mine.jsonl", "\n".join(lines[:4]))
    assert tally(node_of(run, "mine.jsonl", "em")) == (1, 4, 0)
    run.write("mine.jsonl", "\n".join([lines[0], lines[3]]))
    assert "holds 2 of the 4 samples" in refusal(node_of(run, "mine.jsonl", "em"))


@pytest.mark.parametrize(("copies", "expected"), [(1, set()), (4, {"unit-too-fine"})])
def test_the_documents_pass_the_checks_that_a_tables_columns_do(project, copies, expected):
    rows = [
        {
            "doc_id": n,
            "doc": {
                "question": f"What is {n // copies} plus 3?",
                "subject": "abcde"[n // 40],
                "answer": n % 4,
            },
            "filtered_resps": ["7"],
            "target_hash": f"{n % 50:064x}",
            "acc": n % 20 == 0,
        }
        for n in range(200)
    ]
    project.write("renamed.jsonl", "\n".join(map(json.dumps, rows)))
    node = node_of(project, "renamed.jsonl", "acc", require="m <= 10%")
    assert {doubt["code"] for doubt in node["doubts"]} == expected
