import gzip

import pytest

from tests.results_files import node_of, refusal, tally
from tests.small_cases import from_rows

ROWS = "a,ok\nx,1\ny,0\n"


def test_copies_of_one_file_count_once(project):
    project.write("r.csv", ROWS)
    project.write("r copy.csv", ROWS.replace("\n", "\r\n").encode())
    project.write("r.csv.gz", gzip.compress(ROWS.encode()))
    node = node_of(project, ["r.csv", "./r.csv", "r*"], "ok")
    assert tally(node) == (1, 2, 0)
    assert sum("counts once" in warning for warning in node["warnings"]) == 2


def test_samples_that_failed_alike_are_not_taken_for_copies(project):
    for name, content in {"a": '{"ok": 1, "n": 1}', "b": '{"ok": 0}', "c": '{"ok": 0}'}.items():
        project.write(f"{name}.json", content)
    assert "may be a copy or more samples" in refusal(node_of(project, "*.json", "ok"))


def test_a_copy_with_ids_counts_once_among_other_files(project):
    for name, content in {"a": "1,1", "b": "2,0", "c": "2,0"}.items():
        project.write(f"{name}.csv", f"id,ok\n{content}\n")
    assert tally(node_of(project, "*.csv", "ok")) == (1, 2, 0)


def test_two_arms_may_have_the_same_results(project):
    project.write("a.csv", ROWS)
    project.write("b.csv", ROWS)
    assert tally(node_of(project, {"a": "a.csv", "b": "b.csv"}, "ok", by="_file")) == (2, 4, 0)


@pytest.mark.parametrize("words", [("compare", "--monitors", "a,b"), ("calibrate", "--false-alarms", "10%")])
def test_commands_that_count_rows_refuse_repeated_ids_too(project, words):
    records = [(n // 4, n % 2, n, n) for n in range(200)]
    monitor = {"attack": "attack", "score": "a", "threshold": 50}
    from_rows(project, "task_id,attack,a,b", records, require="catch_rate >= 50%", monitor=monitor)
    refused = project.cli(words[0], "case.yaml", "e", *words[1:])
    assert refused.exit_code and "may not be independent" in " ".join(refused.output.split())
