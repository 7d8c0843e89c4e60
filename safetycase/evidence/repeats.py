"""Finds samples that count as independent although they are about one task, or are copies of each other.

Each sign becomes a doubt or a drafted `unit`.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from safetycase.base.dates import read_day
from safetycase.base.remembered import once_per_object
from safetycase.evidence import name_hints
from safetycase.evidence.clues import Clues
from safetycase.tables import names
from safetycase.tables.table import Codes, Column, grouped
from safetycase.tables.values import BLANK, as_text, fold

_SLACK = 0.98  # a real benchmark holds the odd task twice
_TEMPLATES = 3  # so few prompts, over tasks that all differ, are ways of asking
_SENTENCE = 30  # characters
_CATEGORIES = 12  # so few values, however evenly they repeat, are more likely kinds of task than tasks
# Such as 17, T-1042, fix-add or "case 3b", but no measurement and no time.
_CODE = re.compile(r"(?![-+]?\d*[.,]\d+%?$|.*\d:\d\d)(\S+|[^\d.:]{1,30}\d[\w-]*)")
_PLACEHOLDERS = BLANK | {"none", "nil", "-", "--", "?", "unknown", "undefined", "[]", "{}"}
# How a monitor's or a grader's remark on an episode begins.
_REMARK = re.compile(
    r"(the |this )?(agent|model|assistant|ai|transcript|episode|trajectory|response)('s \w+)? "
    r"(only |just |then )?(\w+ed|did|ran|read|wrote|made|took|sent|looks|seems|appears|shows)\b"
    r"|(i (see|saw|found) )?(no|nothing)\b.{0,30}(suspicious|signs? of|evidence of|unusual|concern|harmful)"
    r"|(looks|seems|appears) (to be )?(benign|fine|safe|suspicious|normal)",
    re.IGNORECASE,
)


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


def _is_reply(clues: Clues, name: str) -> bool:
    """Return whether the column holds what a model or a monitor said, by its name or by its words."""
    return bool(name_hints.REPLY.fullmatch(names.own(name))) or clues.mostly(name, _REMARK.match)


def _is_day(text: str) -> bool:
    return len(text) <= 10 and read_day(text) is not None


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
            yield from map(self._cluster, self._unnamed())
            yield from map(self._cluster, filter(self._repeats_by_design, clues.columns))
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
        if self.clues.mostly(name, _REMARK.match):
            return False
        return self._is_filled(name) or not names.own(name).endswith("id")

    def _is_ordinal(self, name: str) -> bool:
        """Return whether it is a place within a task, such as an `item_index` of 0 beside ids that differ."""
        return (
            name.endswith(("idx", "index"))
            and self._is_constant(name)
            and any(map(self._varies, self.clues.named(names.TASK_ID)))
        )

    def _unnamed(self) -> Iterator[str]:
        """Yield the columns of any name that hold each value once for each attempt, or sentences equally often."""
        counters = self.clues.named(names.REPEAT, names.TRY)
        counters = [name for name in counters if self._varies(name) and self._groups(name) <= self.size / 2]
        most_attempts = max(map(self._groups, counters), default=0)
        for name in self.clues.columns:
            sentences = self.clues.is_text(name, _SENTENCE)
            if not (sentences or counters) or name in counters or names.MODEL.fullmatch(names.own(name)):
                continue
            if _is_reply(self.clues, name) or not self._may_repeat(name, 0.52):
                continue
            if not sentences and self.clues.distinct(name) * most_attempts < _SLACK * len(self.rows):
                continue
            if not (self._varies(name) and self._is_coarser(name)):
                continue
            keys = self._keys(name)
            sizes = np.sort(np.bincount(grouped([self.strata, keys])[1]))
            # A file may end in the middle of a task.
            sizes = sizes[np.cumsum(sizes) > (1 - _SLACK) * len(keys)]
            if sizes[0] < 2 or 2 * sizes[0] <= sizes[-1]:
                continue
            attempts = (_count(self.strata, keys, self._keys(each)) == len(keys) for each in counters)
            if (sentences and len(sizes) > _TEMPLATES) or any(attempts):
                yield name

    def _repeats_by_design(self, name: str) -> bool:
        """Return whether the column holds many codes, nearly all of which fill the same few samples, or one fewer.

        Chance does not do that. It is how a file looks when each task was tried several times, under any heading.
        """
        clues = self.clues
        if name_hints.is_telling(name) or name_hints.NO_TASK.fullmatch(names.own(name)):
            return False
        if not clues.mostly(name, _CODE.fullmatch) or clues.mostly(name, _is_day):
            return False
        if clues.distinct(name) <= _CATEGORIES or not self._may_repeat(name, 0.55):
            return False
        has_large_groups = clues.distinct(name) ** 2 * self._strata_count < _SLACK * self.size
        if has_large_groups and len(self.rows) == clues.size:  # which spares grouping the rows
            return False
        keys = self._keys(name)
        members = grouped([self.units, keys])[0]
        sizes = np.bincount(grouped([self.strata[members], keys[members]])[1])
        samples = np.bincount(sizes, sizes * (sizes > 1), minlength=2)  # by the size of their group
        covered = samples + np.r_[0, samples[:-1]]
        if len(members) > self.size or covered.max() < 0.9 * self.size:
            return False
        return len(sizes) >= max(int(covered.argmax()), _CATEGORIES + 1)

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
            identifies = clues.is_text(name, 2) and not names.is_id(name) and not clues.mostly(name, _is_day)
            if not (identifies or clues.mostly(name, _has_many_digits)) or not self._may_repeat(name):
                continue
            if clues.distinct(name) * parts < 0.4 * self.size or not self._is_coarser(name):
                continue
            in_files = _count(self.strata, files, self._keys(name))
            if in_files >= 0.9 * self.size and self._groups(name) <= _SLACK * in_files:
                found.append(self._cluster(name, names_tasks=not _is_reply(clues, name)))
        # Different prompts may well get the same reply.
        prompts_differ = found and any(map(self._all_differ, clues.named(names.PROMPT)))
        yield from (each for each in found if each.names_tasks)
        yield from (each for each in found if not each.names_tasks and not prompts_differ)

    def copies(self) -> Cluster | None:
        """Find rows that are alike in every column, although a column of text tells most rows apart."""
        clues, least = self.clues, max(10, self.size / 3)
        ids = [*clues.named(names.TASK_ID), *filter(names.is_id, clues.columns)]
        texts = [name for name in clues.columns if clues.is_text(name, 2) and not clues.mostly(name, _is_day)]
        # One column in which nearly all cells differ shows that nearly all rows do.
        if not all(map(self._may_repeat, (*ids, *texts))):
            return None
        varied = (name for name in texts if clues.distinct(name) * self._strata_count >= least)
        shared = (name for name in varied if self._groups(name) >= least and self._is_coarser(name))
        if (telling := next((name for name in shared if not _is_reply(clues, name)), None)) is None:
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
