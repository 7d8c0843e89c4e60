"""Finds the mostly blank columns that seem to hold people's checks of another column."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from safetycase.evidence.clues import Clues, some_of
from safetycase.tables.names import own
from safetycase.tables.table import TRUE, UNKNOWN, Codes, Column, Table
from safetycase.tables.values import as_text, key_of

_PERSON = re.compile(r"human|manual|(^|[\W_])hand|gold|truth|annotat|expert|person")
_CHECK = re.compile(rf"{_PERSON.pattern}|check|verif|review|audit|actual|(^|[\W_])true")
_JUDGE = re.compile(r"judge|grader|graded|rater|llm|label")
_MONITOR = re.compile(r"monitor|flag|caught|detected|suspici")  # what is measured is no label
_MOST_VALUES, _PROBED, _ENOUGH = 12, 100, 20


class SparseCheck(NamedTuple):
    """A column that seems to check another. Both go by their folded names."""

    column: str
    checks: str
    compared: int  # the rows that have a value in both
    differ: int
    named: bool  # its name suggests checks. Otherwise only its values do


def sparse_checks(table: Table, among: Collection[str] | None = None) -> Iterator[SparseCheck]:
    """Pair each sparse column with the column, of those `among`, that it most likely checks."""
    columns, probed = Clues(table).columns, some_of(np.arange(table.size), _PROBED).tolist()
    full = [name for name in (columns if among is None else among) if name in columns]
    full = [name for name in full if not _MONITOR.search(name) and _is_label(columns[name])]
    for name, column in columns.items() if full else ():
        named = bool(_CHECK.search(name))
        blank = sum(column[row] is None for row in probed) / max(len(probed), 1)
        if blank < (0.05 if named else 0.5) or not _is_label(column):
            continue
        fits = (fit for other in full if other != name and (fit := _fit(other, name, columns, named)))
        if not (best := max(fits, default=None)):
            continue
        (akin, _), found = best
        elsewhere = any(_subject(name) & _subject(other) for other in columns if other not in (name, *full))
        if (akin or not elsewhere) and (named or not _is_blank_by_design(name, columns)):
            yield found


def _is_label(column: Column) -> bool:
    return not column.has_more_than(_MOST_VALUES)


def _subject(name: str) -> set[str]:
    """Return the words of a column's name that say what it is about, and not who filled it in."""
    words = re.split(r"[\W_]+", own(name))
    return {word for word in words if len(word) > 2 and not (_CHECK.search(word) or _JUDGE.search(word))}


def _codes(column: Column, numbers: dict[str, int]) -> Codes:
    """Number each row by its label, with -1 for a blank. Every spelling of a truth value is the same label."""
    truths = Column(column.values, np.arange(len(column.values))).truths().tolist()
    texts = (
        as_text(value) if truth == UNKNOWN else str(truth == TRUE)
        for value, truth in zip(column.values, truths, strict=True)
    )
    codes = [-1 if text is None else numbers.setdefault(key_of(text), len(numbers)) for text in texts]
    return np.array(codes, np.intp)[column.codes]


def _fit(
    full: str, sparse: str, columns: dict[str, Column], named: bool
) -> tuple[tuple[bool, float], SparseCheck] | None:
    """Return how well two columns fit as labels and checks: whether their names share a word, then Cohen's kappa."""
    numbers: dict[str, int] = {}
    labels, checks = (_codes(columns[name], numbers) for name in (full, sparse))
    both = (labels >= 0) & (checks >= 0)
    if not (compared := int(both.sum())) or (labels >= 0).sum() <= (checks >= 0).sum():
        return None
    shared = np.isin(checks[both], labels).mean() > 0.5
    labels, checks = labels[both], checks[both]
    differ = int((labels != checks).sum())
    chance = sum(float(np.mean(labels == code) * np.mean(checks == code)) for code in np.unique(labels))
    kappa = (1 - differ / compared - chance) / (1 - chance) if chance < 1 else 0.0
    akin = bool(_subject(full) & _subject(sparse))
    by_values = compared >= _ENOUGH and kappa >= (0.2 if named else 0.5)
    by_name = named and (
        akin or (bool(_PERSON.search(sparse)) and not _subject(sparse) and 2 * differ < compared)
    )
    if not (shared and (by_values or by_name)):
        return None
    return (akin, kappa), SparseCheck(full, sparse, compared, differ, named)


def _is_blank_by_design(name: str, columns: dict[str, Column]) -> bool:
    """Return whether another column says which rows have a value, as an arm does for that arm's outcome."""
    filled = columns[name].keys() >= 0
    others = (each for other, each in columns.items() if other != name and not _CHECK.search(other))
    return any(
        not np.isin(keys[~filled], keys[filled]).any()
        for keys in (each.keys() for each in others if _is_label(each))
        if (keys >= 0).all()
    )
