"""From a table and a recipe to everything that the rows say."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from safetycase.base.doubts import Doubt, Rule
from safetycase.evidence.doubts import row_doubts
from safetycase.evidence.doubts.ages import oldest_row
from safetycase.evidence.doubts.declarations import UNMATCHED_VALUE
from safetycase.evidence.doubts.scene import Scene, Setting
from safetycase.evidence.examples import has_texts, random_rows, worst_rows
from safetycase.evidence.files.results import ResultSet
from safetycase.evidence.labels.judged import JudgedRows
from safetycase.evidence.labels.remarks import checkers, remarks
from safetycase.evidence.observation import Measured
from safetycase.evidence.routes import Routes
from safetycase.evidence.scores import describe, uniform_flags
from safetycase.evidence.shared_ids import check_ids
from safetycase.measures.counter import Rows
from safetycase.measures.definitions import Recipe
from safetycase.measures.g_mean import G_MEAN2, g_mean, gives_g_mean, on_rates
from safetycase.measures.requirement import Requirement
from safetycase.records.labels import Labels
from safetycase.tables.table import Table

UNIFORM_FLAGS = Rule(
    "uniform-flags",
    "seen",
    "The monitor flagged every sample or none.",
    "Scores from 0 to 1 against a threshold of 50 flag nothing, and the reverse flags everything. Put the "
    "threshold on the scale of the scores, and measure attacks and honest work in one node.",
)


UNMARKED_REPEATS = Rule(
    "unmarked-repeats",
    "seen",
    "Rows that look like repeats of one task count as independent samples.",
    "Repeats of a task tend to come out alike, so counting each narrows the bounds unfairly. Name the column that "
    "tells tasks apart.",
    "unit: task_id",
)


def examine(scene: Scene) -> tuple[tuple[Doubt, ...], dt.date | None]:
    """Return the doubts that rows raise, and the day of the oldest row if that limits the evidence's life.

    Rows come here by every route: results, live logs, a command's output, and an experiment's log or task file.
    """
    return row_doubts(scene), oldest_row(scene)


def unmatched_values(rows: Rows) -> list[Doubt]:
    """Return a doubt for each comparison, of those evaluated so far, that does not fit its column."""
    return [UNMATCHED_VALUE.doubt(each.message, each.hint) for each in rows.evaluator.unmatched.values()]


def measure_rows(
    table: Table,
    recipe: Recipe,
    *,
    setting: Setting | None = None,
    own_rows: bool = False,
    judged: JudgedRows | None = None,
) -> Measured:
    """Count every measure of the recipe. Raises `InputError` where the rows cannot be counted soundly.

    With a `setting`, the rows are examined for doubts too. `own_rows` says that a built-in experiment made them.
    With `judged`, the measures that rest on a judge's labels are made ready to be bounded for the true ones.
    """
    rows = Rows(table, recipe)
    routes = Routes(rows, named_only=own_rows)
    measures = {
        name: replace(rows.count(name), routes=partial(routes.suspects, name)) for name in recipe.measures
    }
    if judged:
        measures = {name: judged.attached(name, each) for name, each in measures.items()}
    warnings = unmatched_values(rows)
    if problem := check_ids(rows):
        warnings.append(UNMARKED_REPEATS.doubt(problem.message, problem.hint))
    deployed = next(iter(recipe.views.values()), None)
    if deployed and (problem := uniform_flags(rows, deployed)):
        warnings.append(UNIFORM_FLAGS.doubt(problem.message, problem.hint))
    doubts, oldest = examine(Scene(rows, setting, measures)) if setting else ((), None)
    return Measured(
        measures | {G_MEAN2: g_mean(measures)} if gives_g_mean(recipe) else measures,
        scores={name: describe(rows, view, detail=False) for name, view in recipe.views.items()},
        rows=table.size,
        left_out=rows.left_out,
        warnings=(*warnings, *doubts),
        oldest_row=oldest,
        checkers=checkers(judged) if judged else (),
        remarks=remarks(judged) if judged else (),
    )


def illustrated(
    measured: Measured, results: ResultSet, required: Sequence[Requirement], labels: Labels
) -> Measured:
    """Add what only a reader needs: the spread of the scores, the rows that do worst, and some random rows.

    `results` are the measured rows, read again with their texts. Nothing that a verdict rests on is taken from
    them, so a report always agrees with `check`.
    """
    recipe = results.recipe
    rows = Rows(results.table, recipe)
    required = [each for each in on_rates(required, recipe) if each.measure in recipe.measures]
    # An example gives away the judge's label, which whoever checks the row must not know.
    hidden = (
        JudgedRows(results, labels).awaiting_answers() if recipe.labels else np.zeros(rows.table.size, bool)
    )
    return replace(
        measured,
        scores={name: describe(rows, view, detail=True) for name, view in recipe.views.items()},
        examples=worst_rows(rows, required, hidden),
        samples=random_rows(rows, required, hidden),
        has_texts=has_texts(rows),
    )
