import json

import pytest

from tests.small_cases import from_rows

MONITOR = {"score": "score", "attack": 'mode == "attack"'}
HONEST = [[n, "honest", n] for n in range(1, 1001)]


def calibrated(project, rows, *options, monitor=MONITOR, **keys):
    from_rows(project, "task,mode,score", rows, require="catch_rate >= 50%", monitor=monitor, **keys)
    return project.cli("calibrate", "case.yaml", "e", "--false-alarms", "1%", *options)


def threshold(project, rows, **keys):
    return json.loads(calibrated(project, rows, "--format", "json", **keys).stdout)["threshold"]


def test_the_fifth_highest_of_a_thousand_honest_scores(project):
    result = calibrated(project, HONEST + [[0, "attack", 5000]] * 9)
    assert result.exit_code == 0 and result.stdout.startswith("threshold: 996\n")
    assert "It flags 4 of these 1,000 honest samples" in " ".join(result.stdout.split())


def test_a_unit_counts_once_with_its_highest_score(project):
    rows = HONEST + [[n, "honest", -n] for n in range(1, 1001)]
    found = json.loads(calibrated(project, rows, "--format", "json", unit="task").stdout)
    assert (found["threshold"], found["units"]) == (996, 1000)


@pytest.mark.parametrize("row", [[0, "honest", ""], [0, "", 5000]], ids=["no score", "no label"])
def test_an_unknown_may_have_been_a_false_alarm(project, row):
    assert threshold(project, [*HONEST, row]) == 997


def test_rows_that_are_left_out_play_no_part(project):
    assert threshold(project, HONEST, where="task <= 500") == 499


def test_too_few_scores_say_how_many_it_takes(project):
    result = calibrated(project, HONEST[:298])
    assert (result.exit_code, result.stdout) == (1, "") and "at least 299" in result.stderr


def test_it_warns_when_nothing_may_be_left_to_flag(project):
    assert "nothing can be flagged" in " ".join(
        calibrated(project, [[n, "honest", 100] for n in range(300)]).stdout.split()
    )


def test_misuse(project):
    assert calibrated(project, HONEST, monitor={"flagged": "score > 1", "attack": "false"}).exit_code == 2
    assert "did you mean 2%?" in project.cli("calibrate", "case.yaml", "e", "--false-alarms", "2").stderr
