"""The strata of a file of tasks, and whether a sample of the file covers them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from safetycase.base.problems import InputError, listed
from safetycase.measures.definitions import Recipe
from safetycase.runner.tasks.supply import Tasks
from safetycase.tables.values import as_text, fold, key_of


def stratum_columns(tasks: Tasks, recipe: Recipe) -> list[str]:
    """Return the columns of the tasks' file that some measure is split by."""
    by = [*recipe.by, *(name for measure in recipe.measures.values() for name in measure.by or ())]
    return [name for name in dict.fromkeys(map(fold, by)) if name in tasks.task(0).fields]


def by_stratum(tasks: Tasks, numbers: Iterable[int], columns: Sequence[str]) -> dict[str, list[int]]:
    """Group the numbers of tasks by their values in these columns."""
    strata = defaultdict(list)
    for number in numbers:
        fields = tasks.task(number).fields
        strata[", ".join(key_of(as_text(fields.get(name)) or "") for name in columns)].append(number)
    return strata


def check_strata_drawn(tasks: Tasks, recipe: Recipe, drawn: range) -> None:
    """Refuse a sample that misses a stratum of the file, since that stratum would then be held to no requirement."""
    if not tasks.available or not (columns := stratum_columns(tasks, recipe)):
        return
    whole = by_stratum(tasks, range(drawn.start, drawn.start + tasks.available), columns)
    if missed := {stratum: numbers[0] for stratum, numbers in whole.items() if numbers[0] not in drawn}:
        raise InputError(
            f"the {len(drawn):,} tasks drawn include none whose {listed(columns)} is {listed(missed, 6)}",
            f'every stratum must be measured: raise "samples" to {max(missed.values()) - drawn.start + 1:,} or more',
        )
