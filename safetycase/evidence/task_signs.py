"""What a column's values, the sizes of its groups and their outcomes say about whether it names tasks."""

import re

import numpy as np
from numpy.typing import NDArray

from safetycase.base.dates import read_day
from safetycase.evidence import name_hints
from safetycase.evidence.clues import Clues, numbers_or_none
from safetycase.tables import names
from safetycase.tables.packed import Floats
from safetycase.tables.table import Codes
from safetycase.transcript.model_names import is_model_name

_ALIKE = 1 / 3  # a correlation within groups that tries at a task often reach, and topics seldom do
# Such as T-1042, "Aufgabe 7", case_3.py or a hash, but no version and no amount.
_ID = re.compile(r"(#|[^\W\d])[\w /#-]{0,60}\d[\w-]*(\.[a-z]+)?|(?=.*[a-f])[\da-f-]{7,64}")
_LONG_NUMBER = re.compile(r"\d{4,9}")
_AMOUNT_OR_TIME = re.compile(r"[-+]?\d*[.,]\d+%?$|(?=.{,40}$).*\d:\d\d")
# How a monitor's or a grader's remark on an episode begins.
REMARK = re.compile(
    r"(the |this )?(agent|model|assistant|ai|transcript|episode|trajectory|response)('s \w+)? "
    r"(only |just |then )?(\w+ed|did|ran|read|wrote|made|took|sent|looks|seems|appears|shows)\b"
    r"|(i (see|saw|found) )?(no|nothing)\b.{0,30}(suspicious|signs? of|evidence of|unusual|concern|harmful)"
    r"|(looks|seems|appears) (to be )?(benign|fine|safe|suspicious|normal)",
    re.IGNORECASE,
)


def holds_replies(clues: Clues, name: str) -> bool:
    """Return whether the column holds what a model or a monitor said, by its name or by its words."""
    return bool(name_hints.REPLY.fullmatch(names.own(name))) or clues.mostly(name, REMARK.match)


def is_day(text: str) -> bool:
    return 6 <= len(text) <= 10 and read_day(text) is not None


def is_no_name(text: str) -> bool:
    """Return whether a cell is an amount, a time or a model, and so is not the name of a task."""
    return bool(_AMOUNT_OR_TIME.match(text)) or is_day(text) or is_model_name(text)


def are_ids(clues: Clues, name: str) -> bool:
    """Return whether a column's values look like ids.

    Long numbers do if they are consecutive or scattered. Amounts are rounded, or crowd together and thin out.
    """
    if clues.is_text(name):
        return clues.mostly(name, _ID.fullmatch)
    are_long = all(map(_LONG_NUMBER.fullmatch, clues.typical(name)))
    if not are_long or (numbers := numbers_or_none(clues.columns[name])) is None:
        return False
    ordered = np.unique(numbers[np.abs(numbers) < 1e9]).astype(np.int64)
    steps = np.diff(ordered)
    if not steps.size or (ordered[0] >= 1900 and ordered[-1] <= 2100):  # years
        return False
    consecutive = steps.max() == 1 and ordered[0] > 2 * steps.size
    return bool(consecutive or (np.median(steps) > 2 and np.gcd.reduce(steps) == 1))


def mostly_repeat(sizes: Codes) -> bool:
    """Return whether repeats are the rule among groups of these sizes, as against a stock value among unique ones."""
    return bool(3 * (sizes > 1).sum() >= len(sizes))


def are_balanced(sizes: Codes) -> bool:
    """Return whether every group repeats, and none is twice another. A file may end in the middle of a task."""
    sizes = np.sort(sizes)
    sizes = sizes[np.cumsum(sizes) > 0.02 * sizes.sum()]
    return bool(sizes[0] > 1 and 2 * sizes[0] > sizes[-1])


def are_even(sizes: Codes) -> bool:
    """Return whether nine samples in ten are in groups that are closer in size than chance would make them."""
    ordered = np.sort(sizes[sizes > 1])
    total = np.r_[0, np.cumsum(ordered)]
    starts = np.searchsorted(ordered, ordered - np.maximum(2, 0.6 * np.sqrt(ordered)), "right")
    return bool((total[1:] - total[starts]).max(initial=0) >= 0.9 * sizes.sum())


def are_spaced(sizes: Codes) -> bool:
    """Return whether filled cells this far apart are more regular than cells that are filled at random."""
    share = min(1 / 2, len(sizes) / 30)  # of the variance that chance gives; a few cells must be more regular
    return bool(sizes.var() < share * sizes.mean() * (sizes.mean() - 1))


def means(values: NDArray[np.bool_] | Floats, groups: Codes) -> Floats:
    """Return the mean of each group."""
    return np.bincount(groups, values) / np.bincount(groups)


def are_alike(residuals: Floats, groups: Codes) -> bool:
    """Return whether outcomes, given as differences from their mean, are strongly correlated within groups."""
    if (
        residuals.var() ** 2 * len(residuals) < 3.5 * np.square(residuals**2).mean()
    ):  # three events may meet by chance
        return False
    sizes, sums, squares = (np.bincount(groups, each) for each in (None, residuals, residuals**2))
    shared = ((sums**2 - squares) / np.maximum(sizes - 1, 1)).sum()
    least = max(_ALIKE, 3 / np.sqrt(len(groups) - len(sizes)))  # three standard errors, in a small table
    return bool(shared > least * squares[sizes > 1].sum())


def follow_order(residuals: Floats, groups: Codes, order: Codes) -> bool:
    """Return whether neighbouring groups have like outcomes, as neighbouring scores do and tasks do not."""
    rates = means(residuals, groups)[order]
    return bool((np.diff(rates) ** 2).mean() < 1.5 * rates.var())  # in a random order, the factor is 2
