"""Refuses rows that share an id where no unit was given. Weaker signs of repeats are found in `repeats.py`."""

from collections.abc import Sequence

import numpy as np

from safetycase.base.actions import UseAsTask
from safetycase.base.problems import InputError, Problem, shortened
from safetycase.measures.counter import Rows
from safetycase.tables import names
from safetycase.tables.table import Codes, Column, Table, grouped
from safetycase.tables.values import as_text, fold


def _most_repeated(keys: Codes) -> tuple[int, int]:
    """Return a place of the commonest key, and how often that key occurs. Blanks are not counted."""
    sizes = np.bincount(keys[keys >= 0], minlength=1)
    return (int((keys == sizes.argmax()).argmax()), int(sizes.max())) if keys.size else (0, 0)


def check_ids(rows: Rows) -> Problem | None:
    """Raise `InputError` if no unit was given and an id repeats in a measure. Return any weaker sign of repeats."""
    if rows.recipe.unit:
        return None
    signs = []
    for name, spec in rows.recipe.measures.items():
        for stratum in rows.strata(name).values():
            signs.append(check_ids_among(rows, stratum, name))
            if spec.out_of:
                _check_counts(rows, stratum, rows.evaluator.column(spec.out_of))
    if any(names.is_id(fold(name)) for name in rows.table.names):
        return next(filter(None, signs), None)
    for name in rows.table.names:
        if names.REPEAT.fullmatch(fold(name)):
            return Problem(
                f'the rows have "{name}", but each is counted as an independent sample',
                'name the task\'s column as "unit", or write "unit: row" if they really are independent',
            )
    return None


def check_ids_among(rows: Rows, chosen: Codes, purpose: str) -> Problem | None:
    """Raise `InputError` if no unit was given and the chosen rows share an id.

    A label such as `task` counts as an id if there is none. Beside ids that differ, its repeats are only returned.
    """
    for name in () if rows.recipe.unit else (*rows.ids, *_labels(rows, chosen)):
        place, times = _most_repeated(rows.keys_of(name)[chosen])
        if times < 2:
            continue
        value = shortened(as_text(rows.table.columns[name][int(chosen[place])]) or "")
        what = "one exploded item" if name == "_parent" else f'{name} "{value}"'
        # promptfoo puts each test to each prompt, and its tests are the samples.
        unit = "testIdx" if name.startswith("prompt") and "testIdx" in rows.table.names else name
        message = f"{what} has {times} rows in {purpose}, so the rows may not be independent"
        hint = (
            f'add "unit: {unit}" to treat them as one sample, or "unit: row" if they really are independent'
        )
        choices = UseAsTask(unit), UseAsTask("row")
        if name in rows.ids or not rows.ids:
            raise InputError(message, hint, *choices)
        return Problem(message, hint, actions=choices)
    return None


def _labels(rows: Rows, chosen: Codes) -> list[str]:
    """Return the columns that may name each row's task. One with a single value names the whole evaluation."""
    present = (name for name in names.LABELS if name in rows.table.columns and chosen.size)
    return [name for name in present if np.ptp(rows.keys_of(name)[chosen])]


def _check_counts(rows: Rows, chosen: Codes, totals: Column) -> None:
    """Refuse a row of counts that has a task's id, since that id stands for each sample which the row counts."""
    several = chosen[totals.numbers()[chosen] > 1]
    ids = (name for name in (*rows.ids, *_labels(rows, chosen)) if not name.startswith("_"))
    if several.size and (name := next(ids, None)):
        raise InputError(
            f"{rows.place(several[0])} counts several samples of one {name}, so they may not be independent",
            f'add "unit: {name}" to treat them as one sample, or "unit: independent" if they really are',
            UseAsTask(name),
            UseAsTask("independent"),
        )


def check_own_unit(table: Table, unit: Sequence[str], file: str) -> None:
    """Raise `InputError` if the units that a file's format supplies share another id."""
    for name in (name for name in table.columns if names.is_id(name) and name not in unit):
        members = grouped([table.columns[part].keys() + 1 for part in (name, *unit)])[0]
        if _most_repeated(table.columns[name].keys()[members])[1] > 1:
            raise InputError(
                f"samples of {file} share a {name}, so they may not be independent",
                f'add "unit: {name}" to treat them as one, or "unit: [{", ".join(unit)}]" if they really are',
                UseAsTask(name),
            )
