"""Rows that count as more independent samples than they are, or weigh otherwise than a reader expects."""

from collections.abc import Iterator

import numpy as np

from safetycase.base import actions
from safetycase.base.doubts import Doubt, Rule
from safetycase.base.problems import counted
from safetycase.base.text import fold
from safetycase.evidence import name_hints
from safetycase.evidence.doubts import ALL_ROWS, OUTSIDE_ROWS
from safetycase.evidence.doubts.scene import ALPHA, Scene
from safetycase.evidence.drafting import flow
from safetycase.evidence.repeats import Samples
from safetycase.evidence.shared_ids import check_ids
from safetycase.measures.tally import RATE, MeanTally, RateTally, Tally
from safetycase.stats.bounds import kl_upper
from safetycase.stats.interval import Interval
from safetycase.stats.rounding import percent, plain
from safetycase.tables import names
from safetycase.tables.table import FALSE, TRUE

UNIT_TOO_FINE = Rule(
    "unit-too-fine",
    "seen",
    "Samples that count as independent share a task, a prompt or a session.",
    "Tries at one task tend to come out alike, so counting each narrows the bounds unfairly. Make that column the "
    "unit. If it is only a category, put it under by, or give the rows a task id or their prompt.",
    "unit: prompt",
)


@ALL_ROWS.add
def unit_too_fine(scene: Scene) -> Iterator[Doubt]:
    """Yield a doubt if samples count as independent, although a column shows that they repeat the same tasks.

    A census raises no doubt, because it has no sampling error for repeats to hide.
    """
    if scene.setting.own_unit or scene.setting.census or check_ids(scene.rows):
        return
    tries = [name for name in map(fold, scene.recipe.unit) if names.is_counter(name)]
    for samples in scene.samples:
        clusters = samples.clusters(crossed=len(tries) == len(scene.recipe.unit) > 0)
        found = next(
            (each for each in clusters if not _is_numbered_within(scene, samples, each.column)), None
        )
        if (merged := samples.merged()) and not (found and found.distinct <= merged.distinct):
            shown = scene.shown(merged.column)
            yield UNIT_TOO_FINE.doubt(
                f"{merged.samples:,} samples count as independent, but {shown} seems to name "
                f"{counted(merged.distinct, 'task')}, each only on its first row",
                f'if its cells were merged, fill in every row and write "unit: {flow(shown)}"',
                column=shown,
                samples=merged.samples,
                distinct=merged.distinct,
            )
            return
        if found:
            shown = scene.shown(found.column)
            yield UNIT_TOO_FINE.doubt(
                f"{found.samples:,} samples count as independent, but {shown} has {counted(found.distinct, 'value')}",
                f'write "unit: {flow(shown)}"; or, if it is only a category, "by: {flow(shown)}"',
                column=shown,
                samples=found.samples,
                distinct=found.distinct,
            ).offering(
                actions.UseAsTask(shown), *([] if names.is_id(found.column) else [actions.JudgeEach(shown)])
            )
            return
        if found := next(samples.repeats(), None):
            shown = scene.shown(found.column)
            message = f"each {shown} of a task counts as an independent sample"
            yield UNIT_TOO_FINE.doubt(message, 'give "unit" the column that names the task', column=shown)
            return


def _is_numbered_within(scene: Scene, samples: Samples, name: str) -> bool:
    """Return whether a column only numbers the tasks of each suite, as in `unit: [suite, task_id]`."""
    unit = {*map(fold, scene.recipe.unit)}
    in_suites = name in unit and all(map(name_hints.COLLECTION.fullmatch, unit - {name}))
    return in_suites and samples.prompts_differ()


OVERLAPPING_ROWS = Rule(
    "overlapping-rows",
    "seen",
    "The same samples stand in several files, or twice in one.",
    "An export that was made again holds the earlier rows too. Name only the newest, or make the column that tells "
    "samples apart the unit, so that each counts once.",
    "unit: text",
)


@OUTSIDE_ROWS.add
def overlapping_rows(scene: Scene) -> Iterator[Doubt]:
    """Yield a doubt if some of the samples that are counted are copies of others."""
    if scene.setting.chained:
        return
    for samples in scene.samples:
        if found := next(samples.overlaps(), None) or samples.copies():
            shown = scene.shown(found.column)
            unit = f', or write "unit: {flow(shown)}"' if found.names_tasks else ""
            yield OVERLAPPING_ROWS.doubt(
                f"{counted(found.samples, 'sample')} are counted, but by {shown} only {found.distinct:,} differ",
                f"remove the copies{unit}",
                column=shown,
                samples=found.samples,
                distinct=found.distinct,
            ).offering(*([actions.UseAsTask(shown)] if found.names_tasks else []))
            return


@OUTSIDE_ROWS.add
def summed_tries(scene: Scene) -> Iterator[Doubt]:
    """Yield a doubt if a table of counts has a row for each task, and attempts at one task count as independent."""
    summed = scene.rows.unit_is("independent") and any(each.spec.out_of for each in scene.relied)
    if summed and not scene.setting.census:
        for name in scene.clues.named(names.TASK_ID, names.PROMPT)[:1]:
            shown = scene.shown(name)
            message = f"the samples that are counted for one {shown} count as independent"
            yield UNIT_TOO_FINE.doubt(message, f'write "unit: {flow(shown)}"', column=shown).offering(
                actions.UseAsTask(shown)
            )


@OUTSIDE_ROWS.add
def row_of_totals(scene: Scene) -> Iterator[Doubt]:
    """Yield a doubt if one row in a table of counts is the sum of the others, and is counted with them."""
    for measure in scene.relied:
        rows = np.flatnonzero(measure.pool)
        if (
            not (measure.spec.count and measure.spec.out_of)
            or rows.size < 3
            or scene.counted[measure.name].by
        ):
            continue
        parts = [
            scene.rows.evaluator.column(part).numbers()[rows]
            for part in (measure.spec.count, measure.spec.out_of)
        ]
        halves = np.all([2 * part == np.nansum(part) for part in parts], axis=0) & (parts[1] > 0)
        if halves.any():
            message = f"{scene.rows.place(rows[halves.argmax()])} is the sum of the others, and is counted with them"
            yield OVERLAPPING_ROWS.doubt(message, 'remove it, or leave it out with "where"')


UNEVEN_UNITS = Rule(
    "uneven-units",
    "seen",
    "The rate over rows is far worse than the rate in the average unit, which is the one that is bounded.",
    "Units weigh equally, so three long sessions that go wrong count as three, whatever their share of all actions. "
    "Judge long and short units apart, with by. If the claim is about the average unit, answer the doubt and say so.",
    "columns: {long: session_length > 20}\nby: long",
)


@OUTSIDE_ROWS.add
def uneven_units(scene: Scene) -> Iterator[Doubt]:
    """Yield a doubt if a measure is far worse over rows than over units, or meets its limit only over units.

    Units weigh equally in a bound, so the bound can hide failures that gather in the long units.
    """
    if scene.setting.census:  # which counts rows
        return
    for measure in (each for each in scene.relied if each.name not in scene.setting.exact):
        for tally in scene.counted[measure.name].strata.values():
            if not (found := _averages(tally)):
                continue
            by_row, by_unit, units, span = found
            width = span.upper - span.lower or 1
            row, unit = (min(max((each - span.lower) / width, 0), 1) for each in (by_row, by_unit))
            beyond = (FALSE in measure.helps and row > kl_upper(unit, units, ALPHA)) or (
                TRUE in measure.helps and 1 - row > kl_upper(1 - unit, units, ALPHA)
            )
            unmet = any(
                each.outcome(by_unit, by_unit) == "met" != each.outcome(by_row, by_row)
                for each in measure.required
            )
            if beyond or unmet:
                shown = plain if measure.spec.mean else percent
                yield UNEVEN_UNITS.doubt(
                    f"{measure.name} is {shown(by_row)} {'over' if measure.spec.mean else 'of'} rows, "
                    f"but only the average unit's {shown(by_unit)} is bounded",
                    'put long and short units in strata of their own with "by", or answer that the claim is about units',
                    measure=measure.name,
                    by_row=by_row,
                    by_unit=by_unit,
                )
                break


def _averages(tally: Tally) -> tuple[float, float, int, Interval] | None:
    """Over rows and over units; then the number of units, and all that either could be."""
    if isinstance(tally, MeanTally) and tally.row_mean is not None and tally.unit_mean is not None:
        return tally.row_mean, tally.unit_mean, sum(tally.units.values()), tally.span
    if not isinstance(tally, RateTally) or (by_unit := tally.unit_mean) is None:
        return None
    hits = sum(unit.hits * number for unit, number in tally.units.items())
    by_row = hits / sum(unit.total * number for unit, number in tally.units.items())
    return by_row, by_unit, sum(number for unit, number in tally.units.items() if unit.total), RATE
