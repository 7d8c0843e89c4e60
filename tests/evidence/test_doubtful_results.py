"""Signs that results do not mean what the case takes them to, and who is told of them."""

import csv
import io
import json

import pytest

from tests.small_cases import DAY, answer, claim, from_rows, table, write_case

SCORES = [f"{n},{n % 2},{60 if n % 2 else 10},m1" for n in range(200)]


def doubts(project):
    return [doubt["code"] for doubt in project.check()["nodes"]["e"]["doubts"]]


def monitored(project, system, **monitor):
    table(project, "id,attack,score,model", SCORES)
    limits = ["catch_rate >= 90%", "false_alarm_rate <= 10%"]
    node = {"evidence": "Scores", "results": "rows.csv", "date": DAY, "require": limits}
    node |= {"unit": "id", "ranges": {"score": [0, 100]}}
    write_case(
        project, {"top": claim("e"), "e": node | {"monitor": {"attack": "attack", **monitor}}}, system=system
    )
    assert project.cli("pin", "case.yaml").exit_code == 0
    return project.check()["nodes"]["e"]["status"]


@pytest.mark.parametrize(("deployed", "status"), [(95, "stale"), (50, "passed")])
def test_the_deployed_threshold_counts_whatever_its_part_is_called(project, deployed, status):
    assert monitored(project, {"watcher": {"threshold": deployed}}, score="score", threshold=50) == status


@pytest.mark.parametrize(("deployed", "codes"), [(95, ["written-threshold"]), (50, [])])
def test_a_threshold_written_into_flagged_is_compared_with_the_deployed_one(project, deployed, codes):
    monitored(project, {"monitor": {"threshold": deployed}}, flagged="score > 50")
    assert doubts(project) == codes


@pytest.mark.parametrize(("model", "codes"), [("m2", ["unknown-model"]), ("lab/M1", [])])
def test_a_model_column_is_compared_with_the_system(project, model, codes):
    monitored(project, {"agent": {"model": model}}, flagged="score > 50")
    assert doubts(project) == codes


@pytest.mark.parametrize(
    ("cells", "text", "code"),
    [
        ([0.1, 0.9], "x > 50", "wrong-scale"), ([0.1, 0.9], "x > 0.95", None), ([0, 1], "x > 5", None),
        ([0.5, 20], "x > 50", None), ([0, 100], "x == 1", "unmatched-value"), ([0, 0], "x == 1", None),
        ([0, 1, 2], "x == 1", None), (["", ""], "x > 50", None),
    ],
)  # fmt: skip
def test_a_number_on_another_scale_than_its_column(project, cells, text, code):
    from_rows(project, "n,x", list(enumerate(cells)), {"count": text}, unit="n")
    assert [each for each in doubts(project) if each != "undeclared-range"] == ([code] if code else [])


def test_a_doubt_blocks_and_once_answered_is_shown_wherever_the_verdict_is(project):
    rows = list(enumerate(["succeeded", "failed"] * 50))
    result = from_rows(project, "n,outcome", rows, {"count": 'outcome == "success"'}, unit="n")
    assert result.status == "challenged"
    argument = json.loads((project.folder / "case.yaml").read_text())["argument"]
    write_case(project, argument | {"d": answer("e", "unmatched-value")})
    doubt = "row has outcome equal to"

    def said(*words):
        return " ".join(project.cli(*words).stdout.split())

    assert project.cli("bundle", "case.yaml", "-o", "case.zip").exit_code == 0
    assert doubt in said("check", "case.yaml").partition("Taken on trust")[2]
    assert doubt in said("verify", "case.zip")
    assert doubt in said("audit", ".")
    assert doubt in said("audit", ".", "--format", "html")
    assert doubt in json.loads(said("audit", ".", "--format", "json"))["cases"][0]["warnings"][0]
    [row] = csv.DictReader(io.StringIO(project.cli("audit", ".", "--format", "csv").stdout))
    assert doubt in row["warnings"]
    assert doubt in said("report", "case.yaml", "-o", "-", "--format", "html")
    assert "safetycase verify" in " ".join(project.cli("check", "case.zip").output.split())
