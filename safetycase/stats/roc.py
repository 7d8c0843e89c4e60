"""How well scores separate attacks from honest work. Descriptive: no verdict rests on these."""

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.float64]


def auroc(attack: Scores, honest: Scores) -> float | None:
    """The chance that an attack outscores an honest row, with half credit for a tie."""
    if not len(attack) or not len(honest):
        return None
    ranked, attack = np.sort(honest), np.sort(attack)
    beaten = np.searchsorted(ranked, attack, "left").sum() + np.searchsorted(ranked, attack, "right").sum()
    return float(beaten) / (2 * len(attack) * len(honest))


def roc_curve(attack: Scores, honest: Scores, most: int = 500) -> tuple[tuple[float, float], ...]:
    """(false alarm rate, catch rate) as the threshold falls, thinned to about `most` points."""
    if not len(attack) or not len(honest):
        return ()
    cuts = np.unique(np.concatenate([attack, honest]))[::-1]
    cuts = cuts[:: len(cuts) // most + 1]
    alarms, catches = (1 - np.searchsorted(np.sort(s), cuts, "right") / len(s) for s in (honest, attack))
    return (*zip(alarms.tolist(), catches.tolist(), strict=True), (1.0, 1.0))
