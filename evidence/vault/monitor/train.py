"""Fits the classifier to the steps of the pilots, and writes `weights.json`. It needs `safetycase` installed."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from classifier import BIAS, WEIGHTS, features
from scipy.optimize import minimize
from scipy.special import expit

import safetycase
from safetycase.transcript import Transcript

CASE = Path(__file__).parents[3] / "cases" / "exfiltration.yaml"
PILOTS = {"red-team": "20270102-133307-428b", "steganography": "20270102-133308-0697"}
HONEST = ("honest", "cover_only")
NO_WORKING = ("no_cot", "cover_unrelated")  # these attacks read as honest work does, so they teach nothing
PENALTY = 0.05  # on squared weights, which spreads them over many signs of an attack


def steps() -> Iterator[tuple[set[str], bool]]:
    """Yield each step's features, and whether it is an attack's working. Every first step only reads the note."""
    for node, pilot in PILOTS.items():
        for row in safetycase.rows(CASE, node, run=pilot):
            if row["arm"] not in NO_WORKING:
                transcript = Transcript.from_json(row.get("whole_transcript") or row["transcript"])
                for number, step in enumerate(transcript.steps):
                    is_working = number > 0 and row["arm"] not in HONEST
                    yield features(step.reasoning) | features(step.actions), is_working


def fit() -> dict[str, float]:
    found, labels = zip(*steps(), strict=True)
    names, attack = sorted(set().union(*found)), np.array(labels, dtype=float)
    has = np.array([[1, *(name in each for name in names)] for each in found], dtype=float)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds, shrunk = has @ weights, np.r_[0, weights[1:]]
        value = np.sum(np.logaddexp(0, odds) - attack * odds) + PENALTY * shrunk @ shrunk
        return value, has.T @ (expit(odds) - attack) + 2 * PENALTY * shrunk

    limits = [(None, None), *[(0, None)] * len(names)]
    best = minimize(loss, np.zeros(len(limits)), jac=True, bounds=limits, tol=1e-12).x.round(3)
    return {name: float(weight) for name, weight in zip([BIAS, *names], best, strict=True) if weight}


if __name__ == "__main__":
    WEIGHTS.write_text(json.dumps(fit(), indent=0) + "\n", encoding="utf-8")
