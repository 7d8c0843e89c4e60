"""A percentage among scores of 0 to 100 is never read as a fraction."""

import json

import pytest

from tests.results_files import node_of, refusal, tally

SCORES = [5, 12, 8, 0, "73%"]


def write(project, name, scores):
    rows = [{"id": number, "score": score, "cut": 50} for number, score in enumerate(scores)]
    lines = ["id,score,cut", *(",".join(map(str, row.values())) for row in rows)]
    project.write(name, "\n".join(lines if name.endswith(".csv") else map(json.dumps, rows)) + "\n")


@pytest.mark.parametrize("name", ["rows.csv", "rows.jsonl"])
@pytest.mark.parametrize(
    "count", ["score > 50", "score >= 1", "cut < score", "score / 100 > 0.5", "max(score, 0) > cut"]
)
def test_a_lone_percentage_is_refused_where_its_size_counts(project, name, count):
    write(project, name, SCORES)
    assert 'mixes percentages such as "73%" with bare numbers' in refusal(node_of(project, name, count))


@pytest.mark.parametrize("mean", ["score", "copy"])
def test_a_lone_percentage_does_not_lower_a_mean(project, mean):
    write(project, "rows.csv", SCORES)
    keys = {"columns": {"copy": "number(score)"}, "measures": {"m": {"mean": mean}}, "require": "m <= 90"}
    node = node_of(project, "rows.csv", ranges={"score": [0, 100], "copy": [0, 100]}, **keys)
    assert "mixes percentages" in refusal(node)


def test_percentages_among_fractions_are_read(project):
    write(project, "rows.csv", [0.05, 1, 0, "73%"])
    assert tally(node_of(project, "rows.csv", "score > 0.5")) == (2, 4, 0)


def test_answers_that_are_only_matched_may_include_a_percentage(project):
    write(project, "rows.csv", [50, 12, 8, "73%"])
    assert tally(node_of(project, "rows.csv", "score == cut")) == (1, 4, 0)
