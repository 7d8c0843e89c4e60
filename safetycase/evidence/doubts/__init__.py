"""The doubts that a table of rows can raise. Each module holds the rules and the checks of one subject."""

from dataclasses import replace

from safetycase.base.doubts import Checks, Doubt
from safetycase.evidence.doubts.scene import Scene

ALL_ROWS = Checks[Scene, Doubt](__name__)
# These skip the rows that a built-in experiment made, because its design fixes what their columns mean.
OUTSIDE_ROWS = Checks[Scene, Doubt](__name__)


def row_doubts(scene: Scene) -> tuple[Doubt, ...]:
    """Return every doubt that the rows raise."""
    if not scene.rows.table.size:
        return ()
    found = [*(() if scene.setting.own_rows else OUTSIDE_ROWS.run(scene)), *ALL_ROWS.run(scene)]
    # Measures that share a column or a filter would each raise the same doubt.
    return tuple({doubt.message: _with_place(scene, doubt) for doubt in found}.values())


def _with_place(scene: Scene, doubt: Doubt) -> Doubt:
    """Change the advice for a doubt about a part inside cells, which a case cannot name as a column."""
    if (holder := scene.holders.get(name := str(doubt.facts.get("column")))) is None:
        return doubt
    where = f'the cells of {scene.shown(holder)} hold this value. Save it as a column "{name}"'
    return replace(doubt, hint=f"{where}, then {doubt.hint}", actions=())
