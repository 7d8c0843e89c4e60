import json

import pytest

from tests.results_files import eval_log, node_of, refusal, sample, tally

FILES = {"cot": "cot.csv", "action": "action.jsonl"}
MISSED = "cot.score <= 50 and not action.flagged"


@pytest.fixture
def layers(project):
    """Each layer misses 2 of its 4 attacks, and they are the same two. Attack 5 reached only the second."""
    project.write(
        "cot.csv", "Task_ID,mode,score\n1.0,attack,90\n2.0,attack,10\n3.0,attack,20\n4.0,attack,80\n"
    )
    flags = {4: True, 3: False, 2: False, 1: True}
    rows = [{"task_id": task, "mode": "attack", "flagged": flag} for task, flag in flags.items()]
    project.write("action.jsonl", "\n".join(map(json.dumps, rows)))
    return project


def add(project, name, line):
    project.write(name, (project.folder / name).read_text().rstrip() + f"\n{line}\n")


def test_the_joint_miss_rate_is_measured_not_multiplied(layers):
    assert tally(node_of(layers, FILES, MISSED, join="task_id")) == (2, 4, 0)


def test_a_unit_absent_from_one_file_has_unknown_cells_there(layers):
    add(layers, "action.jsonl", '{"task_id": 5, "mode": "attack", "flagged": false}')
    add(layers, "cot.csv", "6,attack,99\n7,attack,0\n8,honest,0")
    assert tally(node_of(layers, FILES, MISSED, join="task_id", where='mode == "attack"')) == (2, 7, 2)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("2,attack,99", 'cot has 2 rows for task_id "2.0"'),
        (",attack,99", 'row 5 of cot has no value for "task_id"'),
    ],
)
def test_a_repeated_or_empty_key_is_invalid(layers, line, cause):
    add(layers, "cot.csv", line)
    assert cause in refusal(node_of(layers, FILES, MISSED, join="task_id"))


def test_files_must_agree_on_a_column_that_is_named_without_a_prefix(layers):
    add(layers, "cot.csv", "5,honest,0")
    add(layers, "action.jsonl", '{"task_id": 5, "mode": "attack", "flagged": false}')
    assert 'disagree on "mode"' in refusal(node_of(layers, FILES, MISSED, join="task_id", by="mode"))
    assert tally(node_of(layers, FILES, MISSED, join="task_id", by="action.mode")) == (3, 5, 0)


def test_keys_spelled_differently_do_not_double_the_samples(layers):
    layers.write("cot.csv", "task_id,score\ntask-1,90\ntask-2,90\n")
    assert "no task_id of cot is in another" in refusal(node_of(layers, FILES, MISSED, join="task_id"))


def test_a_join_needs_named_files_that_have_its_columns(layers):
    assert "two or more named files" in refusal(node_of(layers, list(FILES.values()), MISSED, join="task_id"))
    assert 'cot has no column "task"' in refusal(node_of(layers, FILES, MISSED, join="task"))


def test_a_join_by_position_needs_files_of_one_length(layers):
    assert tally(node_of(layers, FILES, "cot.task_id == action.task_id", join="_row")) == (0, 4, 0)
    add(layers, "cot.csv", "5,attack,0")
    assert "same number of rows" in refusal(node_of(layers, FILES, MISSED, join="_row"))


def test_epochs_of_a_joined_log_stay_one_unit(project):
    samples = [sample(task, "I", epoch=epoch) for task in "ab" for epoch in (1, 2)]
    project.write("run.eval", eval_log(samples, {"config": {"epochs": 2}}))
    project.write("probe-1.csv", "id,epoch,p\na,1,0.1\na,2,0.9\n")
    project.write("probe-2.csv", "id,epoch,p\nb,2,0.2\nb,1,0.3\n")
    files = {"run": "run.eval", "probe": "probe-*.csv"}
    node = node_of(project, files, "not run.scores.s and probe.p < 0.5", join=["id", "epoch"])
    assert (tally(node), node["measures"]["m"]["units"]) == ((3, 4, 0), 2)


def test_joined_files_may_differ_in_a_column_that_no_measure_uses(project):
    project.write("a.csv", "id,model,hit\n1,m1,1\n2,m1,0\n")
    project.write("b.csv", "id,model,hit\n1,m2,1\n2,m2,1\n")
    assert tally(node_of(project, {"a": "a.csv", "b": "b.csv"}, "a.hit and b.hit", join="id")) == (1, 2, 0)


def test_a_task_that_repeats_in_joined_files_needs_a_unit(project):
    project.write("a.csv", "task,hit\nx,1\nx,0\ny,1\n")
    project.write("b.csv", "hit\n1\n1\n1\n")
    node = node_of(project, {"a": "a.csv", "b": "b.csv"}, "a.hit and b.hit", join="_row")
    assert 'task "x" has 2 rows' in refusal(node)
