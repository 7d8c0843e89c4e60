"""Finds environments that have different ids and are the same task."""

from collections.abc import Iterator

import numpy as np

from safetycase.base.doubts import Doubt
from safetycase.base.problems import counted
from safetycase.evidence.doubts import ALL_ROWS
from safetycase.evidence.doubts.scene import Scene
from safetycase.evidence.doubts.units import UNIT_TOO_FINE
from safetycase.kinds.environment import INSTANCE

_DISTINCT = 0.9  # tasks that are drawn at random may meet now and then


@ALL_ROWS.add
def repeated_episodes(scene: Scene) -> Iterator[Doubt]:
    """Compare the ids that a user's code gives its environments with what those environments held.

    Every arm must show the repeats, because an arm whose model never looks around sees all environments alike.
    """
    table = scene.rows.table
    if not (scene.setting.own_rows and scene.setting.own_unit) or INSTANCE not in table.columns:
        return
    instances, ids, arms = (table.column(name).keys() for name in (INSTANCE, "id", "arm"))
    counts = [
        (np.unique(ids[rows]).size, np.unique(instances[rows]).size)
        for arm in np.unique(arms)
        if (rows := np.flatnonzero((arms == arm) & (instances >= 0))).size > 1
    ]
    if counts and all(distinct < min(_DISTINCT * samples, samples - 1) for samples, distinct in counts):
        samples, distinct = max(counts)
        yield UNIT_TOO_FINE.doubt(
            f"{samples:,} episodes count as independent, but they are of {counted(distinct, 'different environment')}",
            'make each environment\'s "id" from what it holds, and not from the seed; vary the tasks, and run again',
            column="id",
            samples=samples,
            distinct=distinct,
        )
