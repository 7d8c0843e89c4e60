"""Any program that writes a results file."""

from typing import Literal, Self

from pydantic import model_validator

from safetycase.base.fields import FieldError, Many, Text, Verbatim
from safetycase.base.problems import InputError, shortened
from safetycase.case.system import System
from safetycase.kinds.interface import Design, Kind, Output
from safetycase.kinds.schema import Arm, ExperimentSpec, File, PartName
from safetycase.measures.definitions import MonitorSpec, Recipe, monitor_recipe

OUT = "{out}/"


class Spec(ExperimentSpec):
    """Runs a program of yours, and judges the results that it writes."""

    command: Many[Verbatim]
    """The program and its arguments; no shell is used. {out}, {samples}, {seed} and {PART.FIELD} are filled in."""
    inputs: Many[File] = ()
    """The files that the program's result depends on. A change to one makes the evidence stale."""
    results: Many[Text]
    """The files that it writes, inside {out}."""
    rows: Text | None = None
    """In JSON results, the list that holds the rows, or "*" for an object's values."""
    explode: Text | None = None
    """In JSON results, a list in each row: each of its items becomes a row."""
    decimal: Literal[".", ","] | None = None
    """In CSV, the decimal mark, for a file that does not settle it."""
    model: PartName | None = None
    """The part of `system` that the program tests."""
    monitor: PartName | None = None
    """The part of `system` that monitors it. Its threshold is the default of `scores`."""
    scores: MonitorSpec | None = None
    """Shorthand for a monitor's measures, as `monitor` is on an evidence node."""

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if not self.command or (len(self.command) == 1 and " " in self.command[0]):
            raise FieldError(
                "a command is a list of arguments",
                "write it like [python, eval.py, --out, '{out}']",
                key="command",
            )
        if not self.results or any(not path.startswith(OUT) or ".." in path for path in self.results):
            hint = 'a file elsewhere could be left from an earlier run: write it like "{out}/results.csv"'
            raise FieldError("results must lie inside {out}", hint, key="results")
        if self.scores and self.scores.score and self.scores.threshold is None and not self.monitor:
            return self.model_copy(update={"monitor": "monitor"})
        return self


def design(spec: Spec, system: System) -> Design:
    recipe = Recipe()
    if scores := spec.scores:
        deployed = None if scores.flagged else system.number(spec.monitor or "monitor", "threshold")
        used = deployed if scores.threshold is None else scores.threshold
        if not scores.flagged and (used is None or deployed not in (None, used)):
            raise InputError(
                "the scores need the deployed threshold", 'set it in system.monitor, and not under "scores"'
            )
        recipe = monitor_recipe(scores, used)
    output = Output(
        tuple(path.removeprefix(OUT) for path in spec.results),
        spec.rows,
        spec.explode,
        sized=any("{samples}" in word for word in spec.command),
        decimal=spec.decimal,
    )
    method = f"Results written by the program: {shortened(' '.join(spec.command), 200)}"
    notes = (
        ()
        if spec.inputs
        else ('The experiment lists no "inputs", so a change to the program would go unnoticed.',)
    )
    return Design(method, recipe, notes=notes, output=output)


KIND = Kind(spec=Spec, revision=1, arms=lambda spec: {"command": Arm(role="attack")}, design=design)
