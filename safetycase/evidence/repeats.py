"""Finds samples that count as independent although they are about one task, or are copies of each other.

Each sign becomes a doubt or a drafted `unit`.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from safetycase.base.remembered import once_per_object
from safetycase.evidence import name_hints, task_signs
from safetycase.evidence.clues import Clues, numbers_or_none
from safetycase.evidence.task_signs import REMARK, holds_replies, is_day, is_no_name
from safetycase.tables import names
from safetycase.tables.packed import Floats
from safetycase.tables.table import Codes, Column, grouped
from safetycase.tables.values import BLANK, as_text, fold
from safetycase.transcript.model_names import is_model_name

_SLACK = 0.98  # a real benchmark holds the odd task twice
_TEMPLATES = 3  # so few prompts, over tasks that all differ, are ways of asking
_SENTENCE = 30  # characters
_FEWEST_TASKS = 6  # fewer values under an unknown heading are taken for conditions or levels
_FEWEST_REPEATS = 13  # among fewer, chance alone often gives the signs of tasks
_CATEGORIES, _MOST_CATEGORIES = 12, 100  # between these, values are many if they outnumber the rows of each
_SURE = 6  # more signs than a column can otherwise show
_PLACEHOLDERS = BLANK | {"none", "nil", "-", "--", "?", "unknown", "undefined", "[]", "{}"}


def _count(*parts: Codes) -> int:
    return len(grouped(parts)[0])


class Cluster(NamedTuple):
    """A column whose values several samples share."""

    column: str
    distinct: int
    samples: int  # those that have a value in it
    names_tasks: bool = True  # False for a reply or a remark, which is never a unit


@once_per_object
def _keys(column: Column) -> Codes:
    """Return a number for each value. A blank, or a word that stands for one, is -1."""
    keys = column.keys()
    sizes = np.bincount(keys[keys >= 0], minlength=1)
    # Exports write a word such as "none" for a blank. That matters only if it is the commonest value.
    if sizes.max() > 1:
        row = int((keys == sizes.argmax()).argmax())
        if fold(as_text(column[row]) or "") in _PLACEHOLDERS:
            keys = np.where(keys == keys[row], -1, keys)
    return keys


def _has_many_digits(text: str) -> bool:
    """Return whether it is a measurement that another would seldom match by chance."""
    return len(text) > 6 and "." in text


class Samples:
    """Some rows of a table, in the units and strata in which they are counted."""

    def __init__(
        self, clues: Clues, rows: Codes, units: Codes | None = None, strata: Codes | None = None
    ) -> None:
        self.clues, self.rows = clues, rows
        self.strata = np.zeros(len(rows), np.intp) if strata is None else strata
        self.units = np.arange(len(rows)) if units is None else grouped([self.strata, units])[1]
        self.size = int(self.units.max(initial=-1)) + 1
        self._distinct: dict[str, int] = {}
        # For each measure, the rows of the table in which its event happened, and the columns that it reads.
        self.outcomes: list[tuple[NDArray[np.bool_], list[str]]] = []

    @cached_property
    def _members(self) -> Codes:
        """One row of each unit."""
        return grouped([self.units])[0]

    @cached_property
    def _strata_count(self) -> int:
        return _count(self.strata)

    def _keys(self, name: str) -> Codes:
        """Return a number for each row's value. Each unit has a blank of its own, as nothing shows two are alike."""
        keys = _keys(self.clues.columns[name])[self.rows]
        return np.where(keys < 0, self.units, keys + self.size)

    def _blanks(self, name: str) -> Codes:
        return np.flatnonzero(_keys(self.clues.columns[name])[self.rows] < 0)

    def _groups(self, name: str) -> int:
        """Return how many samples there would be if the column were the unit, and each blank a sample."""
        if name not in self._distinct:
            self._distinct[name] = _count(self.strata, self._keys(name))
        return self._distinct[name]

    def _varies(self, name: str) -> bool:
        return self._groups(name) > self._strata_count

    def _is_filled(self, name: str) -> bool:
        return 2 * len(self._blanks(name)) <= len(self.rows)

    def _all_differ(self, name: str) -> bool:
        return self._groups(name) > _SLACK * self.size and self._is_filled(name)

    def _is_constant(self, name: str) -> bool:
        """Return whether every row of the table has the same value."""
        keys = _keys(self.clues.columns[name])
        return bool(keys.size and keys.min() == keys.max() >= 0)

    def _may_repeat(self, name: str, share: float = _SLACK) -> bool:
        """Return False if the column has too many different cells for the rows to fall into so few groups."""
        return self.clues.fewest_distinct(name, len(self.rows)) <= share * len(self.rows)

    def _is_coarser(self, name: str) -> bool:
        """Return whether units share the column's values, and each unit has only one."""
        if self._groups(name) > _SLACK * self.size:
            return False
        return self.size == len(self.rows) or _count(self.units, self._keys(name)) == self.size

    def _is_shared(self, name: str, crossed: bool) -> bool:
        if crossed and (pairs := _count(self.units, self._keys(name))) > self.size:
            return pairs > self._groups(name)
        return self._is_coarser(name)

    def _cluster(self, name: str, *, names_tasks: bool = True) -> Cluster:
        blanks = self._blanks(name)
        samples = self.size - len(np.unique(self.units[blanks]))
        return Cluster(name, self._groups(name) - len(blanks), samples, names_tasks)

    def clusters(self, *, crossed: bool = False) -> Iterator[Cluster]:
        """Yield the columns that name what the samples are about and that several samples share, surest first.

        `crossed` says that the unit only numbers the attempts, so that each unit may hold every task.
        """
        clues = self.clues
        tasks = [name for name in clues.named(names.TASK_ID) if not self._is_ordinal(name)]
        prompts = clues.named(names.PROMPT)
        variables = [name for name in clues.columns if name.startswith("vars.")]
        prompts += variables[: 0 if tasks else 1]
        ids = [name for name in clues.columns if names.is_id(name) and name not in tasks]
        labels = [name for name in clues.named(names.TASK_LABEL) if name not in (*tasks, *prompts)]
        sessions = clues.named(name_hints.GROUP_ID)
        if any(names.own(name) == "testidx" for name in tasks):  # promptfoo, whose prompts are templates
            ids, labels = [], []
            # With --repeat, each repeat of a test has a new testIdx, so only its input shows that it is one.
            yield from map(self._cluster, self._repeated_inputs(variables))
        if all_differ := any(map(self._all_differ, (*tasks, *prompts))):
            prompts = [name for name in prompts if self._groups(name) > _TEMPLATES * self._strata_count]
            ids = [name for name in ids if name == "_parent"]
            labels = [name for name in labels if name in sessions]
        # A column such as `ticket_id`, which most rows leave blank, is a note on a few rows and names no task.
        labels = [name for name in labels if name in sessions or name in ids or self._may_name_tasks(name)]
        for group in (tasks, prompts, ids, labels):
            found = [name for name in group if self._varies(name) and self._is_shared(name, crossed)]
            yield from map(self._cluster, sorted(found, key=self._groups))
        if not all_differ:
            signs = {name: count for name in self._candidates if (count := self._signs(name)) > 1}
            yield from map(self._cluster, sorted(signs, key=lambda name: -signs[name]))
        if self.size > 1 and not any(map(self._varies, (*tasks, *prompts, *labels))):
            yield from map(self._cluster, filter(self._is_constant, (*tasks, *prompts)))

    def _repeated_inputs(self, variables: list[str]) -> list[str]:
        """Return the column that best names promptfoo's tests, if several samples have the very same input."""
        inputs = variables or [name for name in ("prompt.raw",) if name in self.clues.columns]
        if not inputs:
            return []
        tests = _count(self.strata, *map(self._keys, inputs))
        if tests > _SLACK * self.size:
            return []
        # A unit has one value of this column. If none tells all the tests apart, the finest is the nearest.
        candidates = [*inputs, *(name for name in ("prompt.raw",) if name in self.clues.columns)]
        shared = [name for name in candidates if self._is_coarser(name) and self._groups(name) <= tests]
        return sorted(shared, key=lambda name: -self._groups(name))[:1]

    def _may_name_tasks(self, name: str) -> bool:
        if self.clues.mostly(name, REMARK.match) or self.clues.mostly(name, is_model_name):
            return False
        return self._is_filled(name) or not names.own(name).endswith("id")

    def _is_ordinal(self, name: str) -> bool:
        """Return whether it is a place within a task, such as an `item_index` of 0 beside ids that differ."""
        return (
            name.endswith(("idx", "index"))
            and self._is_constant(name)
            and any(map(self._varies, self.clues.named(names.TASK_ID)))
        )

    @cached_property
    def _counters(self) -> list[str]:
        """The columns whose heading says that they number the tries, and whose values bear it out."""
        named = self.clues.named(names.REPEAT, names.TRY)
        return [name for name in named if self._varies(name) and self._groups(name) <= self.size / 2]

    @cached_property
    def _whole_numbers(self) -> list[str]:
        return [
            name
            for name in self.clues.columns
            if name in self._counters or self.clues.mostly(name, str.isdigit)
        ]

    @cached_property
    def _candidates(self) -> list[str]:
        """The columns that could name tasks, as far as a few cells and a count of values can tell."""
        clues, tries = self.clues, max(map(self._groups, self._counters), default=0)

        def may_name_tasks(name: str) -> bool:
            if name in self._counters or names.MODEL.fullmatch(names.own(name)):
                return False
            sentences = clues.is_text(name, _SENTENCE)
            if holds_replies(clues, name) and (sentences or clues.mostly(name, lambda text: " " in text)):
                return False
            if not (tries and clues.distinct(name) * tries >= _SLACK * len(self.rows)):
                fewest = _TEMPLATES + 1 if sentences else _FEWEST_TASKS
                if clues.mostly(name, is_no_name) or not clues.columns[name].has_more_than(fewest - 1):
                    return False
            return self._may_repeat(name, 0.75)

        return list(filter(may_name_tasks, clues.columns))

    def _signs(self, name: str) -> int:
        """Count the signs that a column names tasks. A category may show one, but seldom two.

        The signs are many values, groups of one size, values that look like ids or prompts, and outcomes that are
        alike within a group. A counter that numbers the rows of each group is worth two.
        """
        clues, keys = self.clues, self._keys(name)
        firsts, groups = grouped([self.strata[self._members], keys[self._members]])
        sizes = np.bincount(groups)
        if len(sizes) <= self._strata_count or not task_signs.mostly_repeat(sizes):
            return 0
        if self.size < len(self.rows) and not self._is_coarser(name):
            return 0
        is_reply, sentences = holds_replies(clues, name), clues.is_text(name, _SENTENCE)
        telling = (sentences and len(sizes) > _TEMPLATES) or self._is_numbered(keys, self._counters)
        if telling and not is_reply and task_signs.are_balanced(sizes):  # whatever else the heading says
            return _SURE
        if name_hints.is_no_task(name) or clues.mostly(name, is_no_name):
            return 0
        if len(sizes) < _FEWEST_TASKS * self._strata_count or 2 * sizes.max() > self.size:
            return 0
        if self.size - len(sizes) < _FEWEST_REPEATS:
            return 0
        many = clues.distinct(name) > _CATEGORIES and len(sizes) >= min(sizes.mean(), _MOST_CATEGORIES)
        signs = int(many) + task_signs.are_even(sizes)
        if is_reply:  # a short reply looks like an id and decides the outcome, so neither is a sign
            return signs
        signs += sentences or task_signs.are_ids(clues, name)
        signs += 2 * self._is_numbered(keys, self._could_number(name, keys))
        return signs + (signs == 1 and self._come_out_alike(name, groups, self._members[firsts]))

    def _come_out_alike(self, name: str, groups: Codes, firsts: Codes) -> bool:
        """Return whether the units in each group share an outcome that is not read from the column itself."""
        alike = [
            each for each, read in self._residuals if name not in read and task_signs.are_alike(each, groups)
        ]
        numbers = numbers_or_none(self.clues.columns[name]) if alike else None
        if numbers is None or self.clues.is_text(name):
            return bool(alike)
        order = np.lexsort([numbers[self.rows[firsts]], self.strata[firsts]])
        return not all(task_signs.follow_order(each, groups, order) for each in alike)

    @cached_property
    def _residuals(self) -> list[tuple[Floats, list[str]]]:
        """The outcomes, each as how far a unit's rate is from the average of its stratum."""
        strata = self.strata[self._members]
        rates = [(task_signs.means(events[self.rows], self.units), read) for events, read in self.outcomes]
        return [(each - task_signs.means(each, strata)[strata], read) for each, read in rates]

    def _could_number(self, name: str, keys: Codes) -> list[str]:
        """Return the other columns that could number the rows of each group, as they have a value for each try."""
        clues, most = self.clues, np.bincount(grouped([self.strata, keys])[1]).max()
        return [
            each
            for each in self._whole_numbers
            if each != name and most <= clues.distinct(each) <= 2 * most and _count(self._keys(each)) == most
        ]

    def _is_numbered(self, keys: Codes, counters: list[str]) -> bool:
        """Return whether one of the counters tells apart all the rows that share a key."""
        return any(_count(self.strata, keys, self._keys(each)) == len(keys) for each in counters)

    def merged(self) -> Cluster | None:
        """Find a column that names a task only on its first row, as a sheet with merged cells is saved."""
        clues = self.clues
        tasks = clues.named(names.TASK_ID, names.PROMPT)
        if any(self._all_differ(name) and not self._blanks(name).size for name in tasks):
            return None
        tasks += [name for name in names.LABELS if name in clues.columns]
        for name in dict.fromkeys((*tasks, *self._candidates)):
            cells = clues.columns[name].keys()
            if cells[0] < 0 or 4 * (cells < 0).sum() < len(cells):
                continue
            runs = np.diff(starts := np.flatnonzero(cells >= 0), append=len(cells))
            keys = np.repeat(cells[starts], runs)[self.rows]
            groups = _count(self.strata, keys)
            if not (task_signs.mostly_repeat(runs) and self._strata_count < groups <= _SLACK * self.size):
                continue
            if name in tasks or self._is_numbered(keys, self._could_number(name, keys)):
                return Cluster(name, groups, self.size)
            # A log leaves the id of a user or a session blank where there is none.
            optional = name_hints.GROUP_ID.fullmatch(own := names.own(name)) and own.endswith("id")
            is_other = name_hints.is_no_task(name) and not names.TASK_LABEL.fullmatch(own)
            if optional or is_other or holds_replies(clues, name) or self.size - groups < _FEWEST_REPEATS:
                continue
            if task_signs.are_spaced(runs) and 3 * clues.distinct(name) >= len(runs):
                return Cluster(name, groups, self.size)
        return None

    def prompts_differ(self) -> bool:
        """Return whether a column of prompts shows that nearly every sample has a task of its own."""
        return any(map(self._all_differ, self.clues.named(names.PROMPT)))

    def identifier(self) -> str | None:
        """Return an id that every row has. As the unit, it keeps a copy that is added later from counting twice."""
        ids = [*self.clues.named(names.TASK_ID), *filter(names.is_id, self.clues.columns)]
        return next((name for name in ids if self._all_differ(name) and not self._blanks(name).size), None)

    def repeats(self) -> Iterator[Cluster]:
        """Yield the columns such as `epoch`, whose values each count as samples of their own."""
        for name in self.clues.named(names.REPEAT):
            if self._varies(name) and self._groups(name) <= self.size / 2 and self._is_coarser(name):
                yield self._cluster(name)

    def overlaps(self) -> Iterator[Cluster]:
        """Yield the columns that tell the rows of each file apart, but have values that recur in another file."""
        clues, files = self.clues, self.clues.files[self.rows]
        if not files.size or not np.ptp(files) or np.bincount(files).max() < 5:
            return
        parts = _count(self.strata, files)
        found = []
        for name in clues.columns:
            identifies = clues.is_text(name, 2) and not names.is_id(name) and not clues.mostly(name, is_day)
            if not (identifies or clues.mostly(name, _has_many_digits)) or not self._may_repeat(name):
                continue
            if clues.distinct(name) * parts < 0.4 * self.size or not self._is_coarser(name):
                continue
            in_files = _count(self.strata, files, self._keys(name))
            if in_files >= 0.9 * self.size and self._groups(name) <= _SLACK * in_files:
                found.append(self._cluster(name, names_tasks=not holds_replies(clues, name)))
        # Different prompts may well get the same reply.
        prompts_differ = found and self.prompts_differ()
        yield from (each for each in found if each.names_tasks)
        yield from (each for each in found if not each.names_tasks and not prompts_differ)

    def copies(self) -> Cluster | None:
        """Find rows that are alike in every column, although a column of text tells most rows apart."""
        clues, least = self.clues, max(10, self.size / 3)
        ids = [*clues.named(names.TASK_ID), *filter(names.is_id, clues.columns)]
        texts = [name for name in clues.columns if clues.is_text(name, 2) and not clues.mostly(name, is_day)]
        # One column in which nearly all cells differ shows that nearly all rows do.
        if not all(map(self._may_repeat, (*ids, *texts))):
            return None
        varied = (name for name in texts if clues.distinct(name) * self._strata_count >= least)
        shared = (name for name in varied if self._groups(name) >= least and self._is_coarser(name))
        if (telling := next((name for name in shared if not holds_replies(clues, name)), None)) is None:
            return None
        members, groups = grouped([self.strata])
        for name in sorted(clues.columns, key=clues.is_reading, reverse=True):
            members, groups = grouped([groups, clues.columns[name].keys()[self.rows] + 1])
            if len(members) > _SLACK * self.size:
                return None
        return Cluster(telling, len(members), self.size)


def unit_for(clues: Clues, *, summed: bool = False) -> str:
    """Return the column that names each row's task, if rows share one. `summed` is for a table of counts."""
    samples = Samples(clues, np.arange(clues.size))
    found = [*samples.clusters(), *samples.overlaps(), *filter(None, [samples.copies()])]
    whole = (
        each.column for each in found if each.names_tasks and each.distinct > 1 and each.samples == clues.size
    )
    if column := next(whole, None) or samples.identifier():
        return column
    if not summed:
        return "row"
    tasks = clues.named(names.TASK_ID, names.PROMPT) or [
        name for name in names.LABELS if name in clues.columns
    ]
    return next(iter(tasks), "independent")
