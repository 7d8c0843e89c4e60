"""Doubts about columns of people's checks: one that the case ignores, and one that was not drawn at random."""

import math
from collections.abc import Iterator

import numpy as np

from safetycase.base import actions
from safetycase.base.doubts import Doubt, Rule
from safetycase.base.text import fold
from safetycase.evidence.clues import numbers_or_none
from safetycase.evidence.doubts import ALL_ROWS, OUTSIDE_ROWS
from safetycase.evidence.doubts.scene import Mask, Scene
from safetycase.evidence.labels.sparse import sparse_checks
from safetycase.measures.requirement import Requirement
from safetycase.tables.packed import Floats
from safetycase.tables.table import Codes, grouped

_PLAIN = 5.0  # standard errors, which a random draw passes less than once in a million times

CONTRADICTED_LABELS = Rule(
    "contradicted-labels",
    "seen",
    "A mostly blank column looks like checks of a column that a measure takes as fact, and disagrees with it.",
    "If a model gave the labels, its errors can make a false claim pass. Declare the column, so that the rate is "
    "bounded for the true labels. Name the checks only if their rows were drawn at random.",
    "labels:\n  is_attack: {by: judge, checked: human_is_attack}",
)


@OUTSIDE_ROWS.add
def contradicted_labels(scene: Scene) -> Iterator[Doubt]:
    """Yield a doubt for each column that is taken as fact, although a column of checks disagrees with it."""
    recipe = scene.recipe
    read = scene.read_by(*recipe.where, *(part for each in scene.relied for part in each.spec.expressions))
    for found in sparse_checks(scene.clues.table, set(read) - recipe.monitor_outputs()):
        declared = {*recipe.labels, *(fold(each.checked or "") for each in recipe.labels.values())}
        if found.differ and found.checks not in read and declared.isdisjoint((found.column, found.checks)):
            column, checks = scene.shown(found.column), scene.shown(found.checks)
            yield CONTRADICTED_LABELS.doubt(
                f"{column} is taken as fact, but {checks} disagrees with it on {found.differ:,} of the "
                f"{found.compared:,} rows that have both",
                f'if a model gave {column}, write "labels: {{{column}: {{by: judge, checked: {checks}}}}}". Leave '
                f'"checked" out unless those rows were drawn at random. If people gave it, write "by: people"',
                column=found.column,
                checks=found.checks,
                differ=found.differ,
            ).offering(actions.GivenByJudge(column))


CHOSEN_CHECKS = Rule(
    "chosen-checks",
    "seen",
    'The rows that have a value in a "checked" column were plainly not drawn at random.',
    "The first rows, the clearest ones or those of a few tasks say little about the judge's errors in the rest. "
    'Remove "checked", and draw rows with safetycase label CASE ID.',
)


@ALL_ROWS.add
def chosen_checks(scene: Scene) -> Iterator[Doubt]:
    """Compare the checked rows with the others of their class. The classes may be sampled at different rates."""
    for measure in scene.relied:
        for judged in scene.counted[measure.name].judged:
            sides = [side for at_most, side in judged.sides.items() if _is_wanted(at_most, measure.required)]
            for checks in judged.trusted:
                filled = scene.rows.evaluator.named(checks).keys() >= 0
                signs = (
                    _sign_of_selection(scene, each.rows, filled, judged.columns)
                    for side in sides
                    for each in side.risky
                )
                if sign := next(filter(None, signs), ""):
                    message = f"the rows that have a value in {checks} were not drawn at random: {sign}"
                    hint = 'remove "checked", and draw rows with "safetycase label"'
                    yield CHOSEN_CHECKS.doubt(message, hint, checks=checks).offering(actions.CheckLabels())


def _is_wanted(at_most: bool, required: tuple[Requirement, ...]) -> bool:
    return not required or any(each.at_most == at_most for each in required)


def _sign_of_selection(scene: Scene, rows: Codes, filled: Mask, judged: tuple[str, ...]) -> str:
    """Say what sets the checked rows of a class apart from the rest, if anything plainly does."""
    chosen = filled[rows]
    if chosen.all() or not chosen.any():
        return ""
    if _differs(rows.astype(np.float64), chosen):
        return "they lie together in the file"
    checks = {fold(each.checked or "") for each in scene.recipe.labels.values()}
    for name in sorted(scene.recipe.inputs().keys() & scene.rows.table.columns.keys() - checks - {*judged}):
        numbers = numbers_or_none(scene.rows.table.columns[name])
        if numbers is not None and not np.isnan(numbers[rows]).any() and _differs(numbers[rows], chosen):
            return f"they differ from the rest in {scene.shown(name)}"
    if scene.recipe.unit and not scene.rows.unit_is("row"):
        units = grouped([scene.rows.keys_of(name)[rows] + 1 for name in scene.recipe.unit])[1]
        expected = float((1 - (1 - chosen.mean()) ** np.bincount(units)).sum())
        if len(np.unique(units[chosen])) < expected - _PLAIN * math.sqrt(expected):
            return "they come from too few units"
    return ""


def _differs(values: Floats, chosen: Mask) -> bool:
    """Return whether the chosen values rank far higher or lower than a random draw's would."""
    ranked = np.sort(values)
    ranks = (np.searchsorted(ranked, values) + np.searchsorted(ranked, values, "right")) / 2
    number, size = int(chosen.sum()), len(values)
    spread = math.sqrt(float(ranks.var()) * number * (size - number) / (size - 1))
    # With a rare value the sum is far from normal, so the gap must also be worth several whole rows.
    return abs(float(ranks[chosen].sum() - number * ranks.mean())) > _PLAIN * spread + size
