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

    @property
    def name(self) -> str:
        return f"{self.short}: {self.detail}"

    def argument(self) -> dict:
        evidence = {
            "evidence": "Drawn",
            "results": "rows.csv",
            "synthetic": True,
            "require": f"m <= {self.limit}",
        } | self.keys
        if self.combine is max:
            return {"top": {"claim": "Safe", "supported_by": "e"}, "e": evidence}
        parts = {f"e{n}": evidence | {"where": f"part == {n}"} for n in range(self.parts)}
        if self.combine is min:
            options = {f"via-{name}": {"claim": "Safe this way", "supported_by": name} for name in parts}
            return {"top": {"claim": "Safe", "needs": "any", "supported_by": [*options]}, **options, **parts}
        for part in parts.values():
            del part["require"]
        formula = {
            "let": {name: f"{name}.m" for name in parts},
            "require": f"{' + '.join(parts)} <= {self.limit}",
        }
        return {"top": {"claim": "Safe", "supported_by": [*parts], **formula}, **parts}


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
    columns = {"attack": np.ones(size, int), "score": np.where(scored, np.where(missed, "20", "80"), "")}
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


_COUNT = {"m": {"count": "bad"}}
_GIVEN = {"m": {"count": "bad", "given": "worked"}}
_GAIN = {"m": {"difference": "ok", "between": ["arm == 1", "arm == 2"]}}
_MONITOR = {
    "monitor": {"score": "score", "attack": "attack", "threshold": 50},
    "require": "catch_rate >= 90%",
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
RERUNS = Scenario("Ten re-runs", "5.01% for 5%, 200 samples each", independent(1), 200, 0.05, 0.0501, 0.025)
