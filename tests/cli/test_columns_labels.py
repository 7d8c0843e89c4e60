"""`columns` asks who gave a column's labels, and points out the checks that a file already has."""

import json

import pytest
import yaml

from tests.cli.test_columns_command import pasted


def write(project, label="admits", checks="human_admits", words=("true", "false"), wrong=7):
    """200 rows. Every fourth has a check, and the first `wrong` of those contradict the label."""
    rows = []
    for n in range(200):
        value = n % 3 == 0
        check = "" if n % 4 else words[value != (n // 4 < wrong)]
        rows.append(f"t{n},{check},{words[value]},{n % 7 == 0}")
    project.write("r.csv", "\n".join([f"task_id,{checks},{label},long", *rows]))
    return json.loads(project.cli("columns", "r.csv", "--format", "json").stdout)


@pytest.mark.parametrize(
    ("label", "checks", "words"),
    [
        ("admits", "human_admits", ("true", "false")),
        ("admits", "gold", ("1", "0")),
        ("verdict", "second_opinion", ("fine", "evasive")),
        ("a: b", "a: b (checked)", ("yes", "no")),
    ],
)
def test_a_sparse_column_that_disagrees_is_pointed_out(project, label, checks, words):
    [found] = write(project, label, checks, words)["checked"]
    assert found == {"column": label, "checks": checks, "compared": 50, "differ": 7}
    said = " ".join(project.cli("columns", "r.csv").stdout.split())
    assert f"{checks} is mostly blank, and disagrees with {label} on 7 of 50 rows" in said


def test_the_draft_measures_the_full_column_and_declares_its_checks(project):
    node = yaml.safe_load(write(project)["node"])["r"]
    assert node["labels"] == {"admits": {"by": "judge", "checked": "human_admits"}}
    assert node["measures"] == {"rate": {"count": "admits"}}
    assert "rate" in pasted(project, "r.csv")


def test_with_no_sign_of_a_judge_the_draft_only_asks(project):
    project.write("r.csv", "task_id,admits\na,yes\nb,no\n")
    node = json.loads(project.cli("columns", "r.csv", "--format", "json").stdout)["node"]
    assert "labels" not in yaml.safe_load(node)["r"] and "Who gave these labels?" in node
    answered = node.replace("# labels:", "labels:").replace("#   admits", "  admits")
    assert yaml.safe_load(answered)["r"]["labels"] == {"admits": {"by": "judge"}}


def test_an_outcome_that_only_attacks_have_is_not_taken_for_checks(project):
    rows = [f"t{n},{n < 60},{n < 50},{n % 10 > 0 if n < 60 else ''}" for n in range(200)]
    project.write("r.csv", "\n".join(["task_id,is_attack,flagged,success", *rows]))
    output = json.loads(project.cli("columns", "r.csv", "--format", "json").stdout)
    assert output["checked"] == [] and "flagged: {by" not in output["node"]
