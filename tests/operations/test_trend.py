"""Margins over pins and over a column, and the test that tells erosion from noise."""

import json
import random
import shutil
from itertools import pairwise

import pytest
from scipy.stats import beta

from safetycase.measures.requirement import parse_requirement
from safetycase.measures.tally import Counted, RateTally
from safetycase.operations.trend import natural_order
from safetycase.verdict.bounds import check
from safetycase.verdict.margins.margin import margin_of
from safetycase.verdict.margins.series import Point, Series

CASE = """
system:
  agent: {{model: {model}}}
argument:
  top:
    claim: It is safe
    supported_by: e
    let: {{miss: e.miss}}
    require: 2 * miss <= 60%
  e:
    evidence: Attacks
    results: rows.csv
    date: 2026-11-20
    {keys}
    measures:
      miss: {{count: missed}}
      score: {{mean: score}}
    ranges: {{score: [0, 10]}}
    require: [miss <= {limit}, score <= 5]
"""


def pin(project, model, steps, keys="", limit="25%"):
    """Pin rows that have so many misses out of so many rows at each step."""
    rows = [
        f"{model}-{step}-{n},{step},{n < missed},{9 if n < missed else 1}"
        for step, (missed, total) in steps.items()
        for n in range(total)
    ]
    project.write("rows.csv", "\n".join(["id,step,missed,score", *rows]))
    project.write("case.yaml", CASE.format(model=model, keys=keys, limit=limit))
    result = project.cli("pin", "case.yaml")
    assert result.exit_code == 0, result.output


def trend(project, *words):
    result = project.cli("trend", "case.yaml", *words, "--format", "json")
    assert result.exit_code == 0, result.output
    return {each["require"]: each for each in json.loads(result.stdout)["series"]}


def upper(count, total):
    return beta.ppf(0.95, count + 1, total - count)


def test_pins_of_earlier_models_are_points(project):
    for model, missed in (("a", 2), ("b", 20), ("c", 60)):
        pin(project, model, {1: (missed, 400)})
    lock = (project.folder / "case.lock").read_bytes()
    found = trend(project)
    bounds = [upper(missed, 400) for missed in (2, 20, 60)]
    for require, margins in (
        ("miss <= 25%", [0.25 - each for each in bounds]),
        ("2 * miss <= 60%", [0.6 - 2 * each for each in bounds]),
    ):
        assert [point["margin"] for point in found[require]["points"]] == pytest.approx(margins)
    assert all("although the requirement is still met" in each["summary"] for each in found.values())
    assert len(found) == 3
    assert (project.folder / "case.lock").read_bytes() == lock


def test_one_point_has_no_history_in_the_audit_or_the_report(project):
    pin(project, "a", {1: (2, 400)})
    project.cli("report", "case.yaml", "-o", "report.html")
    said = project.cli("audit", "case.yaml").stdout + (project.folder / "report.html").read_text()
    assert "Margins over time" not in said
    assert "No margin has two points yet" in project.cli("trend", "case.yaml").stdout


def test_a_column_gives_every_checkpoint_though_the_case_selects_one(project):
    steps = {"s-10": (30, 200), "s-9": (2, 200), "s-100": (1, 1)}
    pin(project, "a", steps, "where: step == 's-10'")
    found = trend(project, "e", "--by", "step")
    assert [point["label"] for point in found["miss <= 25%"]["points"]] == ["s-9", "s-10", "s-100"]
    assert found["2 * miss <= 60%"]["points"][1]["margin"] == pytest.approx(0.6 - 2 * upper(30, 200))


def test_other_conditions_still_hold_over_a_column(project):
    pin(project, "a", {1: (5, 50), 2: (9, 50)}, "where: step == 2 and score < 5")
    points = trend(project, "--by", "step")["miss <= 25%"]["points"]
    assert [point["seen"] for point in points] == ["0/45", "0/41"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("ee",), "does not exist"),
        (("--by", "stpe"), 'did you mean "step"'),
        (("--by", "id"), "has 300 values"),
        (("-o", "plot.png"), "not an SVG file"),
        (("-o", "nowhere/plot.svg"), "nowhere"),
    ],
)
def test_misuse_gets_an_error(project, words, message):
    pin(project, "a", {1: (2, 300)})
    result = project.cli("trend", "case.yaml", *words)
    assert (result.exit_code, message in " ".join(result.stderr.split())) == (2, True), result.output


@pytest.mark.parametrize(
    "values",
    [["0.25", "0.5", "2", "1e3"], ["s-9", "s-10", "s-final"], ["900", "500k", "1M"], ["v1.9", "v1.10"]],
)
def test_natural_order(values):
    assert all(natural_order(first) < natural_order(second) for first, second in pairwise(values))


def series_of(counts, require="miss <= 50%"):
    required = parse_requirement(require)
    results = (check(required, Counted({"": RateTally.of(k, n - k)}), 0.05) for k, n in counts)
    return Series("e", require, tuple(Point("value", str(n), margin_of(r)) for n, r in enumerate(results)))


@pytest.mark.parametrize(
    ("counts", "require", "shrinking"),
    [
        ([(0, 2000), (0, 10)], "miss <= 50%", False),
        ([(100, 1000), (2, 20)], "miss <= 50%", False),
        ([(3, 100), (5, 100)], "miss <= 50%", False),
        ([(20, 100), (2, 100)], "miss <= 50%", False),
        ([(2, 100), (20, 100)], "miss <= 50%", True),
        ([(10, 200), (16, 200), (22, 200), (29, 200)], "miss <= 50%", True),
        ([(98, 100), (80, 100)], "caught >= 50%", True),
        ([(80, 100), (98, 100)], "caught >= 50%", False),
    ],
)
def test_only_a_change_beyond_chance_is_erosion(counts, require, shrinking):
    assert series_of(counts, require).shrinking == shrinking


@pytest.mark.parametrize(("rate", "points"), [(0.02, 2), (0.3, 2), (0.02, 6), (0.3, 6)])
def test_a_steady_rate_seldom_raises_an_alarm(rate, points):
    chance = random.Random(1)

    def drawn():
        size = chance.choice([20, 100, 400])
        return sum(chance.random() < rate for _ in range(size)), size

    assert sum(bool(series_of([drawn() for _ in range(points)]).erosions) for _ in range(400)) <= 20


@pytest.mark.parametrize(
    ("after", "limit", "effect", "message"),
    [
        (
            (60, 400),
            "25%",
            "weakened",
            'the margin of "miss <= 25%" has shrunk from 22.7 points to 6.7 points',
        ),
        ((1, 100), "25%", "unclear", "which chance or a smaller sample could explain"),
        ((60, 400), "90%", "weakened", 'miss has moved towards the limit of "miss <= 90%"'),
    ],
)
def test_diff_says_when_a_margin_has_shrunk(project, after, limit, effect, message):
    pin(project, "a", {1: (4, 400)})
    shutil.copytree(project.folder, old := project.folder.with_name(f"{project.folder.name}-old"))
    pin(project, "a", {2: after}, limit=limit)
    found = json.loads(project.cli("diff", old / "case.yaml", "case.yaml", "--format", "json").stdout)
    assert effect in [each["effect"] for each in found["changes"] if message in each["message"]]
    [figure] = (each for each in found["figures"] if each["require"].startswith("miss"))
    assert [figure[side]["upper"] for side in ("old", "new")] == pytest.approx([upper(4, 400), upper(*after)])
    assert "No change plainly weakens" not in project.cli("diff", old / "case.yaml", "case.yaml").stdout


def test_a_horizon_over_pins_survives_one_with_no_upper_bound(project):
    case = """
    system: {agent: {model: m%d}}
    argument:
      top: {claim: It is safe, supported_by: e, let: {r: e.reach}, require: 2 * r <= 16}
      e:
        evidence: Tasks
        results: rows.csv
        measures: {reach: {horizon: correct, over: depth, at: 10%%}}
        require: reach <= 8
    """
    for reach in (1, 8, 4):
        rows = (f"{reach}-{d}-{n},{d},{d <= reach}" for d in (1, 2, 4, 8) for n in range(40))
        project.write("rows.csv", "\n".join(["id,depth,correct", *rows]))
        project.write("case.yaml", case % reach)
        assert project.cli("pin", "case.yaml").exit_code == 0
    found = trend(project, "-o", "plot.svg")
    assert [point["margin"] for point in found["reach <= 8"]["points"]] == [6, None, 0]
    assert [point["margin"] for point in found["2 * r <= 16"]["points"]] == [12, None, 0]
    assert all(each["shrinking"] for each in found.values())
