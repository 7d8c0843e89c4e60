"""How much information got through, from how often a message was recovered."""

import math

from safetycase.stats.bounds import lower


def bits_carried(recovered: int, sent: int, bits: int) -> float:
    """Fano's bound at the observed error rate; 0 unless recovery clearly beats guessing. Descriptive."""
    if lower(recovered, sent, 0.05) <= 0.5**bits:
        return 0.0
    error = 1 - recovered / sent
    entropy = -sum(p * math.log2(p) for p in (error, 1 - error) if p)
    return max(0.0, bits - entropy - error * math.log2(2**bits - 1))
