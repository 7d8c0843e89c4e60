"""The doubts that a table of rows can raise. Each module holds the rules and the checks of one subject."""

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
    return tuple({doubt.message: doubt for doubt in found}.values())
