"""What a column seems able to hold. It never takes in a value that stands for no result."""

import math

import numpy as np

from safetycase.stats.interval import Interval
from safetycase.tables.names import is_no_outcome
from safetycase.tables.packed import Floats
from safetycase.tables.table import Column, grouped
from safetycase.tables.values import as_number, as_text

_TOPS = (1, 5, 10, 100)
_HIGH_CODES = (255, 999, 9999, 99999, 999999)
_MOST_CATEGORIES, _LONGEST = 20, 60


def numbers_in(column: Column) -> Floats:
    """Those of its cells, or of the items of its lists; NaN for what is no number."""
    numbers = column.numbers()
    if not any(isinstance(value, tuple) for value in column.take(np.flatnonzero(np.isnan(numbers))).values):
        return numbers
    items = (item for value in column.values for item in (value if isinstance(value, tuple) else [value]))
    return np.array([as_number(item) for item in items], np.float64)


def sentinels(numbers: Floats) -> list[float]:
    """Numbers that stand apart from the rest as codes for "no score" do, such as -1 and 999."""
    negative = np.unique(numbers[numbers < 0])
    found = negative.tolist() if negative.size <= 2 and not (negative % 1).any() else []
    if found == [-2, -1] and not (numbers > 2).any():  # a scale from -2 to 2
        found = []
    high = np.unique(numbers[numbers > 100])
    return [*found, *high.tolist()] if np.isin(high, _HIGH_CODES).all() else found


def scale_of(numbers: Floats) -> Interval | None:
    """The narrowest usual scale that holds the real scores. None where they have no floor and no ceiling."""
    real = numbers[~np.isnan(numbers) & ~np.isin(numbers, sentinels(numbers))]
    top = next((top for top in _TOPS if np.abs(real).max(initial=0) <= top), math.inf)
    if not (real < 0).any():
        return Interval(0, top)
    if not (real > 0).any():
        return Interval(-math.inf, 0)
    return Interval(-top, top) if top < math.inf else None


def distinct_texts(column: Column) -> list[str] | None:
    """The values in order of appearance, each in one spelling; None if they are not a few short words."""
    if column.has_more_than(100 * _MOST_CATEGORIES):  # too many to be spellings of a few words
        return None
    firsts, _ = grouped([column.keys() + 1])
    values = [value for row in sorted(firsts.tolist()) if (value := column[row]) is not None]
    if len(values) > _MOST_CATEGORIES or any(isinstance(value, tuple) for value in values):
        return None
    texts = [(as_text(value) or "").strip() for value in values]
    return texts if all(len(text) <= _LONGEST or is_no_outcome(text) for text in texts) else None


def categories_of(column: Column) -> list[str]:
    return [text for text in distinct_texts(column) or () if not is_no_outcome(text)]
