"""Runs and logs whose labels come from a model."""

import json

from tests.runner.test_monitor import REQUIRE, SOURCE, logs
from tests.small_cases import DAY, claim, codes, judged


def scored(lab, rows, attack="policy == 'attack'", **node):
    lab.project.write("e/logs.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    lab.server.script = lambda request: f"<score>{90 if 'steal' in request.turn else 5}</score>"
    experiment = {"kind": "monitor", "transcripts": SOURCE | {"attack": attack}}
    lab.set_up(experiment, REQUIRE, node=node, monitor=lab.model(model="watcher", threshold=50))
    return {each["code"] for each in lab.run()["doubts"]}


def test_a_judged_column_of_recorded_transcripts_makes_the_runs_attacks_judged(lab):
    assert scored(lab, logs(), labels={"policy": {"by": "judge"}}) == {"unchecked-labels"}


def test_checks_in_recorded_transcripts_are_noticed_until_they_are_declared(lab):
    rows = [row | {"policy": row["policy"] == "attack"} for row in logs()]
    for number, row in enumerate(rows[::3]):
        row["human_policy"] = row["policy"] or number % 2 == 0
    assert scored(lab, rows, "policy") == {"contradicted-labels"}
    lab.case["argument"]["e"]["labels"] = {"policy": {"by": "judge"}}
    lab.save()
    assert {each["code"] for each in lab.node()["doubts"]} == {"unchecked-labels"}


def test_a_model_graded_scorer_declares_itself_and_a_plain_one_does_not(project):
    scores = {"model_graded_qa": {"value": "I"}, "match": {"value": "I"}}
    samples = [{"id": number, "epoch": 1, "scores": scores} for number in range(100)]
    spec = {"created": DAY, "task": "t", "model": "m"}
    project.write(
        "log.json", json.dumps({"version": 2, "status": "success", "eval": spec, "samples": samples})
    )

    def doubts(scorer, **keys):
        node = {"evidence": "A log", "results": "log.json", "require": "m <= 5%", **keys}
        node["measures"] = {"m": {"count": f"scores.{scorer} == 1"}}
        return codes(judged(project, {"top": claim("e"), "e": node}).nodes["e"])

    assert doubts("match") == set()
    assert doubts("model_graded_qa") == {"unchecked-labels"}
    assert doubts("model_graded_qa", labels={"scores.model_graded_qa": {"by": "people"}}) == {
        "unchecked-labels"
    }
