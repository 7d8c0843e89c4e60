"""Any program that writes a results file."""

import re
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import PurePath
from typing import Literal, Self

from pydantic import model_validator

from safetycase.base.doubts import Rule
from safetycase.base.fields import FieldError, Many, Text, Verbatim
from safetycase.base.problems import InputError, Problem, listed, shortened
from safetycase.case.system import System
from safetycase.kinds.interface import Design, Kind, Output
from safetycase.kinds.schema import Arm, ExperimentSpec, File, PartName
from safetycase.measures.definitions import MonitorSpec, Recipe, monitor_recipe

OUT = "{out}/"
_SCRIPT = re.compile(r"[^\s{}=-][^\s{}=]*\.(py|sh|r|jl|js|ts)", re.IGNORECASE)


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
    return Design(method, recipe, notes=tuple(_notes(spec)), output=output)


def _covers(written: str, script: PurePath) -> bool:
    return script.is_relative_to(written) or fnmatch(str(script), str(PurePath(written)).replace("**/", "*"))


UNLISTED_INPUT = Rule(
    "unlisted-input",
    "seen",
    'A command runs a script that "inputs" does not list.',
    "A change to the script would leave its old runs fresh. List it, and run again.",
    "inputs: [score.py]",
)


def _notes(spec: Spec) -> Iterator[str | Problem]:
    scripts = (PurePath(word) for word in spec.command if _SCRIPT.fullmatch(word))
    if unlisted := [
        str(script) for script in scripts if not any(_covers(each, script) for each in spec.inputs)
    ]:
        message = f'the command runs {listed(unlisted, 3)}, which "inputs" does not list'
        yield UNLISTED_INPUT.doubt(message, "a change to it would go unnoticed: list it, and run again")
    elif not spec.inputs:
        yield 'The experiment lists no "inputs", so a change to the program would go unnoticed.'


KIND = Kind(
    spec=Spec,
    revision=1,
    arms=lambda spec: {"command": Arm(role="attack")},
    design=design,
    sample="safetycase.kinds.command.sampling:program",
)
