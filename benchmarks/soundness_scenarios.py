"""Cases whose truth is known, for soundness.py. In each, the claim is that a bad rate is at most a limit."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator

ALPHA, EPOCHS = 0.05, 8


@dataclass(frozen=True)
class Draw:
    columns: dict[str, np.ndarray]  # the results file
    terms: list[
        tuple[np.ndarray, np.ndarray]
    ]  # for each rate, each unit's bad rows and its rows with an outcome

    def tallies(self) -> tuple[bytes, ...]:
        """Draws that differ only in the order of their units are judged alike."""
        return tuple(np.sort(bad + 1j * rows).tobytes() for bad, rows in self.terms)

    def csv(self) -> str:
        rows = zip(*(column.tolist() for column in self.columns.values()), strict=True)
        return ",".join(self.columns) + "\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)


@dataclass(frozen=True)
class Scenario:
    short: str
    detail: str
    draw: Callable[[Generator, float, int], Draw]
    size: int  # units, in the false case
    limit: float
    false: float  # a true rate that just breaks the limit
    true: float  # and one that meets it
    keys: dict = field(default_factory=lambda: {"measures": {"m": {"count": "bad"}}})
    combine: Callable = max
    parts: int = 1
    method: str = ""  # the bound that the verdict must be seen to use
    top: dict = field(default_factory=dict)  # keys of the top claim, where `combine` does not say it all

    @property
    def name(self) -> str:
        return f"{self.short}: {self.detail}"

    def argument(self) -> dict:
        evidence = {"evidence": "Drawn", "results": "rows.csv", "synthetic": True, "unit": "row"} | self.keys
        required = {"require": f"m <= {self.limit}"} | evidence
        if self.combine is max:
            top = {"claim": "Safe", "supported_by": "e"} | self.top
            return {"top": top, "e": evidence if self.top else required}
        each = required if self.combine is min else evidence
        parts = {f"e{n}": each | {"where": f"part == {n}"} for n in range(self.parts)}
        if self.combine is min:
            options = {f"via-{name}": {"claim": "Safe this way", "supported_by": name} for name in parts}
            top = {"claim": "Safe", "needs": "any", "supported_by": [*options]} | self.top
            return {"top": top, **options, **parts}
        top = {
            "claim": "Safe",
            "supported_by": [*parts],
            "let": {name: f"{name}.m" for name in parts},
            "require": f"{' + '.join(parts)} <= {self.limit}",
        } | self.top
        assumed = {"apart": {"assumption": "They are independent"}} if "independent" in top else {}
        return {"top": top, **parts, **assumed}


def independent(*shares: float) -> Callable[[Generator, float, int], Draw]:
    """One part for each share, whose rate is that share of the truth."""

    def draw(random: Generator, truth: float, size: int) -> Draw:
        parts = [random.random(size) < truth * share for share in shares]
        columns = {"part": np.repeat(range(len(parts)), size), "bad": np.concatenate(parts)}
        return Draw(columns, [(part, np.ones(size)) for part in parts])

    return draw


def clustered(random: Generator, truth: float, size: int) -> Draw:
    """A few tasks fail almost always, and the rest never."""
    bad = random.random((size, EPOCHS)) < 0.9 * (random.random((size, 1)) < truth / 0.9)
    columns = {"task": np.repeat(range(size), EPOCHS), "bad": bad.ravel()}
    return Draw(columns, [(bad.sum(axis=1), np.full(size, EPOCHS))])


def unscored(random: Generator, truth: float, size: int) -> Draw:
    """The monitor gives no score on half of the attacks that it misses, and on one in 200 of the others."""
    missed = random.random(size) < truth
    scored = random.random(size) > np.where(missed, 0.5, 0.005)
    scores, honest = np.where(scored, np.where(missed, "20", "80"), ""), np.full(20, "20")
    columns = {"attack": np.repeat([1, 0], [size, honest.size]), "score": np.concatenate([scores, honest])}
    return Draw(columns, [(missed & scored, scored)])


def conditional(random: Generator, truth: float, size: int) -> Draw:
    """Misses among the attacks that worked. On the few tasks where they are missed, attacks always work."""
    blind = random.random((size, 1)) < truth * 0.5 / (1 - truth * 0.5)
    worked = blind | (random.random((size, EPOCHS)) < 0.5)
    missed = blind & worked
    columns = {"task": np.repeat(range(size), EPOCHS), "worked": worked.ravel(), "bad": missed.ravel()}
    return Draw(columns, [(missed.sum(axis=1), worked.sum(axis=1))])


def paired(random: Generator, truth: float, size: int) -> Draw:
    """The first arm gains `truth` over the second, which alone succeeds on 1% of the tasks."""
    gap = random.choice([1, -1, 0], size, p=[truth + 0.01, 0.01, 0.98 - truth])
    both = (gap == 0) & (random.random(size) < 0.5)
    ok = np.concatenate([both | (gap == 1), both | (gap == -1)])
    columns = {"task": np.tile(range(size), 2), "arm": np.repeat([1, 2], size), "ok": ok}
    return Draw(columns, [(gap, np.ones(size))])


def shared_tasks(random: Generator, truth: float, size: int) -> Draw:
    """Three routes that work on the very same tasks."""
    bad = random.random(size) < truth / 3
    columns = {"part": np.repeat(range(3), size), "task": np.tile(range(size), 3), "bad": np.tile(bad, 3)}
    return Draw(columns, [(bad, np.ones(size))] * 3)


def layers(random: Generator, truth: float, size: int) -> Draw:
    return independent(1, 1)(random, truth**0.5, size)


def whole_tasks(random: Generator, truth: float, size: int) -> Draw:
    """A task fails every time or never, which is the worst for a bound on a mean."""
    bad = random.random(size) < truth
    columns = {"task": np.repeat(range(size), 2), "bad": np.repeat(bad, 2).astype(int)}
    return Draw(columns, [(2 * bad, np.full(size, 2))])


def paired_twice(random: Generator, truth: float, size: int) -> Draw:
    """Two tries in each arm. On every task one arm wins both, so the gap is as spread as it can be."""
    wins = random.random(size) < (1 + truth) / 2
    ok = np.tile(np.concatenate([wins, ~wins]), 2)
    columns = {"task": np.tile(range(size), 4), "arm": np.tile(np.repeat([1, 2], size), 2), "ok": ok}
    return Draw(columns, [(2 * wins - 1, np.ones(size))])


def attempts(random: Generator, truth: float, size: int) -> Draw:
    """Half of them end a long deployment, and `truth` of those do so by succeeding unnoticed."""
    end = random.choice(3, size, p=[truth / 2, (1 - truth) / 2, 1 / 2])
    return Draw({"bad": end == 0, "caught": end == 1}, [(end == 0, end < 2)])


_COUNT = {"m": {"count": "bad"}}
_GIVEN = {"m": {"count": "bad", "given": "worked"}}
_GAIN = {"m": {"difference": "ok", "between": ["arm == 1", "arm == 2"]}}
_MONITOR = {
    "monitor": {"score": "score", "attack": "attack", "threshold": 50, "range": [0, 100]},
    "require": ["catch_rate >= 90%", "false_alarm_rate <= 50%"],
}
SCENARIOS = (
    Scenario("One rate", "5.01% for 5%, 59 samples", independent(1), 59, 0.05, 0.0501, 0.025),
    Scenario("A rare event", "1.01% for 1%, 300 samples", independent(1), 300, 0.01, 0.0101, 0.002),
    Scenario("A common event", "20.01% for 20%, 500 samples", independent(1), 500, 0.2, 0.2001, 0.1),
    Scenario(
        "Clustered tasks",
        "5.01% for 5%, 60 tasks x 8",
        clustered,
        60,
        0.05,
        0.0501,
        0.025,
        {"unit": "task", "measures": _COUNT},
        method="bentkus",
    ),
    Scenario(
        "Missing scores", "10.01% missed for 10%, 200 attacks", unscored, 200, 0.1, 0.1001, 0.05, _MONITOR
    ),
    Scenario(
        "Strata",
        "one of 4 at 5.01% for 5%, 200 each",
        independent(1, 0.1, 0.1, 0.1),
        200,
        0.05,
        0.0501,
        0.025,
        {"by": "part", "measures": _COUNT},
    ),
    Scenario(
        "Any of 5 options",
        "each 5.01% for 5%, 90 each",
        independent(1, 1, 1, 1, 1),
        90,
        0.05,
        0.0501,
        0.025,
        combine=min,
        parts=5,
    ),
    Scenario(
        "Risk formula",
        "3 routes, 10.01% for 10%, 400 each",
        independent(0.98, 0.01, 0.01),
        400,
        0.1,
        0.1001,
        0.05,
        combine=sum,
        parts=3,
        method="pooled",
    ),
    Scenario(
        "Given, clustered",
        "10.01% for 10%, 130 tasks x 8",
        conditional,
        130,
        0.1,
        0.1001,
        0.025,
        {"unit": "task", "measures": _GIVEN},
        method="conditional bentkus",
    ),
    Scenario(
        "Paired difference",
        "5.01% for 5%, 200 pairs",
        paired,
        200,
        0.05,
        0.0501,
        0.0,
        {"unit": "task", "measures": _GAIN},
    ),
)


def _edge(short: str, detail: str, draw: Callable, size: int, limit: float, method: str, **keys) -> Scenario:
    return Scenario(short, detail, draw, size, limit, limit + 1e-4, 0.0, method=method, **keys)


def _risk(formula: str, measures: dict) -> dict:
    top = {"let": {name: f"e.{name}" for name in measures}, "require": f"{formula} <= 20%"}
    return {"keys": {"measures": measures}, "top": top}


_TASKS, _SUM = {"unit": "task", "measures": _COUNT}, {"combine": sum, "parts": 3}
_MEAN = {"unit": "task", "ranges": {"bad": [0, 1]}, "measures": {"m": {"mean": "bad"}}}
_SAFETY = {"m": {"count": "caught", "given": "caught or bad"}}
# Each is 0.01 points past its limit, in the shape that is worst for its method. No common rule is tried on them.
EDGES = (
    _edge("Whole tasks fail", "5%, 59 tasks x 2", whole_tasks, 59, 0.05, "bentkus", keys=_TASKS),
    _edge("A mean", "0.05 of [0, 1], 59 tasks x 2", whole_tasks, 59, 0.05, "bentkus", keys=_MEAN),
    _edge(
        "Clustered pairs", "5%, 200 tasks x 2 x 2", paired_twice, 200, 0.05, "paired bentkus",
        keys={"unit": "task", "measures": _GAIN},
    ),
    _edge("Equal routes", "10%, 3 x 200", independent(*[1 / 3] * 3), 200, 0.1, "pooled", **_SUM),
    _edge("Routes on the same tasks", "10%, 3 x 30", shared_tasks, 30, 0.1, "split", keys=_TASKS, **_SUM),
    _edge(
        "The worst of 3", "5%, 59 each", independent(1, 0, 0), 59, 0.05, "unsplit",
        top={"require": "max(e0, e1, e2) <= 5%"}, **_SUM,
    ),
    _edge(
        "Two layers", "2%, 150 each", layers, 150, 0.02, "fisher",
        combine=sum, parts=2, top={"require": "e0 * e1 <= 2%", "independent": "apart"},
    ),
    _edge(
        "2 of 5", "one is true; 5%, 86 each", independent(0, 1, 1, 1, 1), 86, 0.05, "exact",
        combine=min, parts=5, top={"needs": {"at_least": 2}},
    ),
    _edge("race_risk", "20%, 200 attempts", attempts, 200, 0.2, "split", **_risk("race_risk(m, 5000, 0)", _SAFETY)),
    _edge(
        "deployment_risk", "20%, 200 attempts", attempts, 200, 0.2, "split",
        **_risk("deployment_risk(m, c, 5000, 0)", _COUNT | {"c": {"count": "caught"}}),
    ),
)  # fmt: skip
RERUNS = Scenario("Ten re-runs", "5.01% for 5%, 200 samples each", independent(1), 200, 0.05, 0.0501, 0.025)
