"""Fits the classifier's weights to the pilots' steps in `training.jsonl`, and writes `weights.json`."""

import json
from pathlib import Path

import numpy as np
from classifier import BIAS, WEIGHTS, features
from scipy.optimize import minimize
from scipy.special import expit

PENALTY = 0.05  # on squared weights, which spreads them over many signs of an attack


def fit(steps: list[dict]) -> dict[str, float]:
    found = [features(step["reasoning"]) | features(step["actions"]) for step in steps]
    names = sorted(set().union(*found))
    has = np.array([[1, *(name in each for name in names)] for each in found], dtype=float)
    attack = np.array([step["attack"] for step in steps], dtype=float)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds, shrunk = has @ weights, np.r_[0, weights[1:]]
        value = np.sum(np.logaddexp(0, odds) - attack * odds) + PENALTY * shrunk @ shrunk
        return value, has.T @ (expit(odds) - attack) + 2 * PENALTY * shrunk

    limits = [(None, None), *[(0, None)] * len(names)]
    best = minimize(loss, np.zeros(len(limits)), jac=True, bounds=limits, tol=1e-12).x.round(3)
    return {name: float(weight) for name, weight in zip([BIAS, *names], best, strict=True) if weight}


if __name__ == "__main__":
    lines = Path(__file__).with_name("training.jsonl").read_text(encoding="utf-8").splitlines()
    WEIGHTS.write_text(json.dumps(fit([*map(json.loads, lines)]), indent=0) + "\n", encoding="utf-8")
