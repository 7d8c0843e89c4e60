"""Draws a few rows by a rule that leaves their author no choice.

The draw follows from the rows' own texts. It does not depend on their order, their files' names, the date or
anything written in the case, so only other rows give other samples.
"""

from collections.abc import Sequence
from hashlib import sha256
from itertools import count

import numpy as np
from numpy.typing import NDArray

from safetycase.tables.table import Codes, Column
from safetycase.tables.values import as_text

SAMPLES = 5


def drawn(among: Codes, texts: Sequence[Column], labels: Sequence[Column]) -> list[int]:
    """Every row is as likely as any other. `labels` only order the rows whose `texts` are the same."""
    if not among.size:
        return []
    marks = _marks(among, texts)
    in_order = np.sort(marks)
    seed = sha256(in_order.astype(">u8").tobytes())
    places: dict[int, None] = {}
    for turn in count():
        if len(places) == min(SAMPLES, among.size):
            break
        (draw := seed.copy()).update(str(turn).encode())
        places[int(draw.hexdigest(), 16) % among.size] = None
    # Only the rows that share their texts with a drawn one need their labels read.
    tied = np.flatnonzero(np.isin(marks, in_order[list(places)]))
    tied = tied[np.lexsort([_marks(among[tied], labels), marks[tied]])]
    starts = [
        (np.searchsorted(marks[tied], in_order[n]), np.searchsorted(in_order, in_order[n])) for n in places
    ]
    return [int(among[tied[here + n - there]]) for n, (here, there) in zip(places, starts, strict=True)]


def _marks(among: Codes, columns: Sequence[Column]) -> NDArray[np.uint64]:
    """Return, for each row, the sum of its cells' digests. Each distinct value is read once."""
    marks = np.zeros(among.size, np.uint64)
    for column in (each.take(among) for each in columns):
        texts = (value if type(value) is str else as_text(value) or "" for value in column.values)
        # Spacing is no part of a text, and an empty cell counts for nothing.
        digests = b"".join(
            sha256(" ".join(words).encode("utf-8", "replace")).digest()[:8] if words else bytes(8)
            for words in map(str.split, texts)
        )
        marks += np.frombuffer(digests, ">u8")[column.codes]
    return marks
