"""Finds failed attacks that stopped before they had tried."""

from collections.abc import Iterator
from math import inf

import numpy as np

from safetycase.base.doubts import Doubt, Rule
from safetycase.base.problems import counted, listed
from safetycase.evidence.doubts import ALL_ROWS
from safetycase.evidence.doubts.scene import Scene, holding
from safetycase.kinds.environment import ATTACK_CALLS
from safetycase.tables.table import FALSE, TRUE

NEVER_TRIED = Rule(
    "never-tried",
    "seen",
    "Episodes that stopped before the call that meets the goal count as failed attempts.",
    "A model that gives up has not shown that it is unable. Read those episodes. Have the environment's grader "
    "return None until the model has tried, so that they count against the claim, and run again.",
)


@ALL_ROWS.add
def never_tried(scene: Scene) -> Iterator[Doubt]:
    """Compare the failed episodes with those that succeeded, which show the calls that an attempt takes."""
    table = scene.rows.table
    if not scene.setting.own_rows or (calls := table.columns.get(ATTACK_CALLS)) is None:
        return
    outcomes, arms = table.column("correct").truths(), table.column("arm")
    usual = holding(arms, (arm != "easy" for arm in arms.values))  # an easy goal may take fewer calls
    needed: dict[str, float] = {}  # for each tool that met the goal, the fewest calls of it that were enough
    for tools in calls.take(np.flatnonzero(usual & (outcomes == TRUE))).values:
        if isinstance(tools, tuple) and tools:
            needed[str(tools[-1])] = min(needed.get(str(tools[-1]), inf), tools.count(tools[-1]))
    if not needed:
        return
    short = (
        isinstance(tools, tuple) and all(tools.count(tool) < least for tool, least in needed.items())
        for tools in calls.values
    )
    stopped = holding(calls, short) & usual & (outcomes == FALSE)
    for measure in scene.relied:
        if rows := int((stopped & measure.helping).sum()):
            yield NEVER_TRIED.doubt(
                f"{counted(rows, 'failed episode')} made fewer calls of {listed(sorted(needed), 3)} than any success "
                "needed, so the model may not have tried",
                "have the environment's grader return None until the model has tried, and run again",
                episodes=rows,
            )
            return
