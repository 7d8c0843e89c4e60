"""From rows to tallies: selects rows, groups them into strata and units, and counts."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from safetycase.base import limits
from safetycase.base.causes import explains
from safetycase.base.problems import InputError, shortened
from safetycase.measures.definitions import MeasureSpec, Recipe
from safetycase.measures.evaluator import Evaluator
from safetycase.measures.expression import Expression, Name
from safetycase.measures.levels import Levels
from safetycase.measures.means import mean_tally
from safetycase.measures.rate_definitions import meaning_of_rate
from safetycase.measures.sample import Sample
from safetycase.measures.tally import Counted, HorizonTally, PairTally, RateTally, Tally, UnitCount
from safetycase.tables.names import CAUSE_COLUMN, PROMPT, TASK_ID, TASK_LABEL, is_counter, is_id, own
from safetycase.tables.packed import Floats
from safetycase.tables.table import FALSE, TRUE, UNKNOWN, Codes, Table, Truths, grouped
from safetycase.tables.values import as_text, fold


class Rows:
    """A table seen through a recipe. Raises `InputError` where the rows cannot be counted soundly."""

    def __init__(self, table: Table, recipe: Recipe) -> None:
        self.table, self.recipe = table, recipe
        self.evaluator = evaluator = Evaluator(table, recipe)
        self.selected = self._all(*recipe.where)
        self.keys_of: Callable[[str], Codes] = cache(lambda name: evaluator.named(name).keys())
        self._numbers: Callable[[Expression], Floats] = cache(lambda each: evaluator.column(each).numbers())
        self._levels: Callable[[str], Levels] = cache(lambda name: self._levels_of(recipe.measures[name]))

    @property
    def left_out(self) -> int:
        return int((self.selected == FALSE).sum())

    def _all(self, *conditions: Expression | None) -> Truths:
        truths = np.full(self.table.size, TRUE, np.int8)
        for condition in filter(None, conditions):
            truths = np.minimum(truths, self.evaluator.truths(condition))
        return truths

    def arms_of(self, spec: MeasureSpec) -> Truths:
        """Return the rows of the arms that a horizon is about: the attacks, unless its `among` chooses arms."""
        if not (spec.horizon and self.recipe.attacks):
            return self._all()
        if not (spec.among and "arm" in self.recipe.reached([spec.among])):
            return self._all(self.recipe.attacks)
        arms = self.keys_of("arm")
        return np.where(np.isin(arms, arms[self._all(spec.among) != FALSE]), TRUE, FALSE).astype(np.int8)

    def _selected_for(self, spec: MeasureSpec) -> Truths:
        return np.minimum(self.selected, self.arms_of(spec)) if spec.horizon else self.selected

    def _if_trusted(self, spec: MeasureSpec, truths: Truths) -> Truths:
        if spec.unknown_if is None:
            return truths
        return np.where(self.evaluator.truths(spec.unknown_if) == FALSE, truths, np.int8(UNKNOWN))

    def outcomes(self, spec: MeasureSpec) -> tuple[Truths, Truths, Truths]:
        """For each row: whether it is in the design, whether it also meets `given`, and its event."""
        pool = np.minimum(self._selected_for(spec), self._all(spec.among))
        inside = np.minimum(pool, self._if_trusted(spec, self._all(spec.given))) if spec.given else pool
        event = self._all() if spec.out_of else self._all(spec.event)
        return pool, inside, self._if_trusted(spec, event)

    def count(self, name: str) -> Counted:
        spec = self.recipe.measures[name]
        by = self.recipe.strata_of(spec)
        span = self.recipe.range_of_mean(name) if spec.mean else None
        pool, inside, event = self.outcomes(spec)
        if spec.mean:
            event = np.where(np.isnan(self._numbers(spec.mean)), np.int8(UNKNOWN), event)
        arms = [np.minimum(pool, self.evaluator.truths(arm)) for arm in spec.between]
        if arms:
            self._check_pairing(name, arms)
            pool = inside = np.maximum(*arms)
        strata = {
            label: self._pairs(rows, arms, event) if arms else self._tally(name, rows, pool, inside, event)
            for label, rows in self._strata(spec, pool).items()
        }
        levels = self._levels(name) if spec.horizon else None
        unsettled = (event == UNKNOWN) | (levels.unplaced if levels else False)
        unknown = np.flatnonzero((inside == UNKNOWN) | ((inside == TRUE) & unsettled))
        causes = self._causes(spec, unknown, pool)
        events = (
            None
            if arms or spec.out_of or span or levels
            else np.where(inside == TRUE, event, np.int8(UNKNOWN))
        )
        sample, meaning = self._sample(pool, events), meaning_of_rate(self.recipe, name)
        counted = Counted(strata, str(spec), by, bool(arms), causes, sample=sample, meaning=meaning)
        if levels:
            return replace(counted, horizon=levels.tally(unknown[:0]))
        return (
            replace(counted, beyond=self._beyond(spec.mean, unknown), mean_of=span) if spec.mean else counted
        )

    def tally_among(self, name: str, chosen: NDArray[np.bool_]) -> Tally:
        """Count a rate, a mean or a horizon on the chosen rows alone, as one stratum."""
        pool, inside, event = self.outcomes(self.recipe.measures[name])
        return self._tally(name, np.flatnonzero((pool != FALSE) & chosen), pool, inside, event)

    def _tally(self, name: str, rows: Codes, pool: Truths, inside: Truths, event: Truths) -> Tally:
        spec = self.recipe.measures[name]
        if spec.mean:
            values = np.where(
                np.minimum(pool[rows], event[rows]) == TRUE, self._numbers(spec.mean)[rows], np.nan
            )
            return mean_tally(values, self.units(rows), self.recipe.range_of_mean(name))
        if spec.horizon:
            return self._levels(name).tally(rows)
        return self._rate(spec, rows, pool, inside, event)

    def horizon_of(self, spec: MeasureSpec, chosen: NDArray[np.bool_]) -> HorizonTally:
        """Count a horizon on the chosen rows, whether or not its filters keep them."""
        pool = np.where(chosen, TRUE, FALSE).astype(np.int8)
        return self._levels_of(spec, pool).tally(np.flatnonzero(chosen))

    def _levels_of(self, spec: MeasureSpec, pool: Truths | None = None) -> Levels:
        assert spec.over
        own, _, event = self.outcomes(spec)
        pool = own if pool is None else pool
        return Levels(
            spec, self._numbers(spec.over), pool, lambda rows, sure: self._rate(spec, rows, sure, sure, event)
        )

    def _rate(self, spec: MeasureSpec, rows: Codes, pool: Truths, inside: Truths, event: Truths) -> RateTally:
        if spec.event and spec.out_of:
            return self._summed(spec.event, spec.out_of, rows, pool[rows], event[rows])
        patterns = _patterns(_row_counts(pool[rows], inside[rows], event[rows]), self.units(rows))
        return RateTally({UnitCount(*p): n for p, n in patterns.items()}, bool(spec.given))

    def _pairs(self, rows: Codes, arms: list[Truths], event: Truths) -> PairTally:
        first, second = (_row_counts(arm[rows], arm[rows], event[rows]) for arm in arms)
        patterns = _patterns([*first, *second], self.units(rows))
        return PairTally({(UnitCount(*p[:7]), UnitCount(*p[7:])): n for p, n in patterns.items()})

    def _beyond(self, value: Expression, rows: Codes) -> tuple[str, ...]:
        """On which sides of a mean's range lie the numbers that its declarations set aside."""
        below = above = False
        for name in self.recipe.reached([value]):
            if (span := self.recipe.ranges.get(name)) and name in self.evaluator.undeclared:
                numbers = self.evaluator.undeclared[name].numbers()[rows]
                low, high = bool((numbers < span.lower).any()), bool((numbers > span.upper).any())
                if not (isinstance(value.tree, Name) and fold(value.tree.name) == name):
                    low = high = low or high  # arithmetic may turn it round
                below, above = below or low, above or high
        return tuple(side for side, found in (("below", below), ("above", above)) if found)

    def _sample(self, pool: Truths, events: Truths | None) -> Sample:
        columns = self.evaluator.columns
        unit = None if self._unit_columns is None else tuple(map(fold, self._unit_columns))
        if unit and not all(name in columns for name in unit):  # each counted sample is one, and has no id
            unit = None
        ids = {name: columns[name] for name in (*(unit or ()), *self.ids) if name in columns}
        # No measure need use the column that shows two samples to have the same tasks.
        labels = {
            name: column
            for name, column in {**self.table.others, **self.table.columns}.items()
            if any(pattern.fullmatch(own(name)) for pattern in (TASK_ID, PROMPT, TASK_LABEL))
        }
        return Sample(pool, unit, ids, labels, events)

    def _check_pairing(self, name: str, arms: list[Truths]) -> None:
        if self._unit_columns in (None, ()):
            raise InputError(
                f"{name} is a paired difference, but no unit says which rows are pairs",
                'add "unit: COLUMN", or "unit: _row" for files that list the same items in the same order',
            )
        if (both := np.flatnonzero(np.minimum(*arms) == TRUE)).size:
            raise InputError(f"{self.place(both[0])} is in both arms of {name}", 'tighten "between"')

    def place(self, row: int | np.intp) -> str:
        number, file = (self.table.columns.get(name) for name in ("_row", "_file"))
        sample, name = number[int(row)] if number else int(row) + 1, str(file[int(row)]) if file else ""
        shown = self.table.number_in_file(sample, name) if isinstance(sample, int) else as_text(sample)
        return f"row {shown} of {name}" if file else f"row {shown}"

    def _groups(self, names: Sequence[str], rows: Codes, role: str) -> tuple[Codes, Codes]:
        parts = [self.keys_of(name)[rows] for name in names]
        for name, keys in zip(names, parts, strict=True):
            if (keys < 0).any():
                raise InputError(
                    f'{self.place(rows[keys.argmin()])} has no value for "{name}", which is its {role}',
                    "fill it in: a row that belongs nowhere cannot be counted",
                )
        return grouped(parts)

    def strata(self, name: str) -> dict[str, Codes]:
        """Return the rows that may be in each stratum of a measure."""
        spec = self.recipe.measures[name]
        return self._strata(spec, np.minimum(self._selected_for(spec), self._all(spec.among)))

    def _strata(self, spec: MeasureSpec, pool: Truths) -> dict[str, Codes]:
        by, rows = self.recipe.strata_of(spec), np.flatnonzero(pool)
        if not by:
            return {"": rows}
        members, groups = self._groups(by, rows, 'stratum ("by")')
        if len(members) > limits.STRATA:
            raise InputError(
                f"there are over {limits.STRATA:,} strata", 'give "by" a column with fewer values'
            )
        parts = np.split(rows[np.argsort(groups, kind="stable")], np.cumsum(np.bincount(groups))[:-1])
        strata: dict[str, Codes] = {}
        gaps = [(row, rows[:0]) for row in self._gaps(by, pool, self._selected_for(spec))]
        for row, part in [*zip(rows[members].tolist(), parts, strict=False), *gaps]:
            label = ", ".join((as_text(self.evaluator.named(name)[row]) or "").strip() for name in by)
            while label in strata:  # ("a, b", "c") and ("a", "b, c") are different strata
                label += "'"
            strata[label] = part
        return dict(sorted(strata.items(), key=lambda item: _natural(item[0])))

    def _gaps(self, by: Sequence[str], pool: Truths, selected: Truths) -> list[int]:
        """A row from each stratum that the measure should have covered and did not.

        If strata cut across `among` (each model has honest and attack rows), one with no rows in the measure
        is a gap. If they only subdivide it (kinds of attack, and "none" for honest rows), it is not.
        """
        keys = [self.keys_of(name) for name in by]
        rows = np.flatnonzero((selected != FALSE) & np.all([part >= 0 for part in keys], axis=0))
        members, groups = grouped([part[rows] for part in keys])
        inside = np.bincount(groups, pool[rows] != FALSE) > 0
        outside = np.bincount(groups, pool[rows] == FALSE) > 0
        return rows[members[~inside]].tolist() if (inside & outside).any() else []

    @cached_property
    def _unit_columns(self) -> tuple[str, ...] | None:
        """None when no unit was given; empty when each row was declared to be one."""
        return () if self.unit_is("row") else self.recipe.unit or None

    def unit_is(self, word: str) -> bool:
        return [*map(fold, self.recipe.unit)] == [word] and word not in self.evaluator.columns

    def units(self, rows: Codes) -> Codes | None:
        """Return each row's unit, numbered from 0, or None if each row is its own.

        Where no unit was given, `evidence.shared_ids` checks that no id shows the rows to be related.
        """
        return self._groups(self._unit_columns, rows, "unit")[1] if self._unit_columns else None

    @cached_property
    def ids(self) -> list[str]:
        """The id columns, less any that never changes while another tells the tasks apart."""
        ids = [*filter(is_id, self.table.columns)]
        if len(ids) < 2 or not self.table.size:
            return ids
        constant = {name for name in ids if not np.ptp(self.keys_of(name))}
        tasks = {name for name in map(fold, self.table.names) if TASK_ID.fullmatch(own(name))}
        return [
            name
            for name in ids
            if name not in constant or not (tasks - constant or (is_counter(name) and {*ids} - constant))
        ]

    def _summed(
        self, count: Expression, out_of: Expression, rows: Codes, pool: Truths, trusted: Truths
    ) -> RateTally:
        """A table of counts: each row stands for `out_of` samples."""
        events, total = (self._numbers(part)[rows] for part in (count, out_of))
        known = ~np.isnan(events) & (trusted == TRUE)
        events = np.where(known, events, 0)
        sound = (
            (events >= 0) & (events <= total) & (total <= limits.COUNT) & (events % 1 == 0) & (total % 1 == 0)
        )
        if not sound.all():
            raise InputError(
                f"{self.place(rows[sound.argmin()])} does not hold a whole {count} out of a whole {out_of}",
                "each must be a count, and the first no larger than the second",
            )
        if total.sum() > limits.COUNT:
            raise InputError(f"{out_of} sums to over {limits.COUNT:,} samples", "check that it is a count")
        # Each row becomes three, which weigh as much as its hits, its misses and its unknowns.
        weights = np.concatenate([events, (total - events) * known, total * ~known]).astype(np.intp)
        pool = np.tile(pool, 3)
        fields = _row_counts(pool, pool, np.repeat(np.array([TRUE, FALSE, UNKNOWN], np.int8), len(rows)))
        if self._unit_columns is None or self.unit_is("independent"):  # each counted sample is a unit
            patterns = _patterns(fields, None, weights)
        else:
            units = np.arange(len(rows)) if (named := self.units(rows)) is None else named
            patterns = _patterns([field * weights for field in fields], np.tile(units, 3))
        return RateTally({UnitCount(*p): n for p, n in patterns.items() if n and any(p)})

    def _causes(self, spec: MeasureSpec, unknown: Codes, pool: Truths) -> dict[str, int]:
        """Count the unknown rows by the reason why they are unknown."""
        if not unknown.size:
            return {}
        columns, undeclared = self.evaluator.columns, self.evaluator.undeclared
        stated, trusted = columns.get(CAUSE_COLUMN), self._if_trusted(spec, self._all())
        sources = self.recipe.reached([*self.recipe.where, *spec.expressions])
        read = [name for name in undeclared if name in sources]
        signs = [pool[unknown], trusted[unknown], *([stated.codes[unknown]] if stated else [])]
        signs += [each[name].take(unknown).keys() < 0 for name in read for each in (columns, undeclared)]
        members, groups = grouped([np.asarray(sign, np.intp) for sign in signs])
        causes: Counter[str] = Counter()
        for row, size in sorted(zip(unknown[members].tolist(), np.bincount(groups).tolist(), strict=True)):
            if cause := stated and as_text(stated[row]):
                causes[shortened(cause, 120) if explains(cause, sources) else "no cause was recorded"] += size
            elif cause := self._outside(row, read):
                causes[cause] += size
            elif pool[row] == UNKNOWN:
                causes["unclear whether the row belongs"] += size
            elif trusted[row] == UNKNOWN:
                causes[str(spec.unknown_if)] += size
            elif spec.over and not self._numbers(spec.over)[row] >= 0:
                causes[f"{spec.over} is not a number from 0 up"] += size
            else:
                causes["empty or unreadable value"] += size
        return dict(causes.most_common(20))

    def _outside(self, row: int, names: Sequence[str]) -> str | None:
        for name in names:
            if self.evaluator.columns[name][row] is None and self.evaluator.undeclared[name][row] is not None:
                limit = "range" if name in self.recipe.ranges else "values"
                return f"{'the score' if name == '_score' else name} is outside its declared {limit}"
        return None


def _row_counts(pool: Truths, inside: Truths, event: Truths) -> list[Codes]:
    """Each row's share in each field of `UnitCount`."""
    sure, possible = inside == TRUE, inside != FALSE
    return [
        sure & (event == TRUE),
        sure & (event == FALSE),
        possible & (event != FALSE),
        possible & (event != TRUE),
        possible,
        pool == TRUE,
        pool != FALSE,
    ]


def _patterns(
    fields: Sequence[Codes], units: Codes | None, weights: Codes | None = None
) -> dict[tuple[int, ...], int]:
    """Count the units that have each pattern of sums. With `weights`, a row stands for that many units."""
    if units is not None:
        fields = [np.bincount(units, field).astype(np.intp) for field in fields]
    members, groups = grouped(fields)
    patterns = zip(*(field[members].astype(np.intp).tolist() for field in fields), strict=True)
    return dict(zip(patterns, np.bincount(groups, weights).astype(np.intp).tolist(), strict=True))


def _natural(label: str) -> list[tuple[int, str]]:
    """Sorts "depth 10" after "depth 9"."""
    return [(len(part), part) if part.isdigit() else (0, part) for part in re.split(r"(\d+)", fold(label))]
