"""The `horizon` key of an experiment, and the measures that it gives."""

from typing import Annotated, Self

from pydantic import model_validator

from safetycase.base.fields import FieldError, Many, Number, parse_share, read_by
from safetycase.base.schema import Schema
from safetycase.case.horizon_rates import DEFAULT_AT
from safetycase.kinds.schema import Depth, TaskSpec
from safetycase.measures.definitions import MeasureSpec, conflict, measure


class HorizonSpec(Schema):
    """How an experiment measures the hardest task that the model can do."""

    at: Annotated[float, *read_by(parse_share, "number", "string")] = DEFAULT_AT
    """The rate of success at or below which the model has failed a level. It must lie above that of guessing."""
    bins: Many[Number] = ()
    """For a file of tasks: the lower edges of the levels, which group a continuous column such as minutes."""
    up_to: Depth = 1_000
    """For generated tasks: the greatest depth to try."""

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if self.bins and (self.bins[0] < 0 or list(self.bins) != sorted(set(self.bins))):
            raise FieldError(
                '"bins" must rise, and none may be below 0', "write it like [1, 2, 4, 8]", key="bins"
            )
        return self

    def check_tasks(self, tasks: TaskSpec | None, *, climbs: bool = False) -> None:
        """Raise `FieldError` unless the tasks have a difficulty, and every key given has a use."""
        if not (tasks and (tasks.generate or tasks.depth_column)):
            hint = 'name the column that holds it in "tasks.depth_column", or generate the tasks'
            raise conflict("horizon", "a horizon needs tasks that have a difficulty", hint)
        if self.bins and tasks.generate:
            raise conflict("horizon", '"bins" has no meaning for generated tasks', "remove it")
        if "up_to" in self.model_fields_set and not climbs:
            raise conflict("horizon", '"up_to" has no meaning where the depths are fixed', "remove it")

    def measure(self, event: str, among: str, by: tuple[str, ...], note: str) -> MeasureSpec:
        """Return the horizon of an event. Every row has its task's difficulty in the column `depth`."""
        bins = list(self.bins) or None
        return measure(horizon=event, over="depth", at=self.at, bins=bins, among=among, by=by, note=note)
