"""The numeric operators over whole columns at once. They give what `operators` gives, value by value."""

from collections.abc import Callable, Sequence

import numpy as np

from safetycase.measures.decimals import all_settled
from safetycase.measures.requirement import ORDERINGS
from safetycase.tables.packed import Floats, Packed, texts_in
from safetycase.tables.table import FALSE, TRUE, TRUTH_VALUES, UNKNOWN, Column

_ARITHMETIC: dict[str, Callable[..., Floats]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "neg": np.negative,
    "min": lambda *parts: np.min(parts, axis=0),
    "max": lambda *parts: np.max(parts, axis=0),
    "within": lambda value, low, high: np.where((low <= value) & (value <= high), value, np.nan),
}


def in_bulk(operator: str, columns: Sequence[Column]) -> Column | None:
    """None unless a column is packed, and the operator would treat every value as a number."""
    loose = [column for column in columns if not isinstance(column.values, Packed)]
    if len(loose) == len(columns):
        return None
    if operator in ORDERINGS:
        if all(any(texts_in(column.values, "")) for column in columns):  # two texts may be dates
            return None
        left, right = (column.numbers() for column in columns)
        codes = np.where(ORDERINGS[operator](left, right), TRUE, FALSE)
        codes[np.isnan(left) | np.isnan(right)] = UNKNOWN
        return Column(TRUTH_VALUES, codes)
    if operator not in _ARITHMETIC or any(isinstance(v, tuple) for column in loose for v in column.values):
        return None
    with np.errstate(all="ignore"):
        operands = [column.numbers() for column in columns]
        numbers = _ARITHMETIC[operator](*operands)
        if operator in ("+", "-"):
            numbers = all_settled(numbers, np.abs([numbers, *operands]).max(axis=0))
        elif operator in ("*", "/"):
            numbers = all_settled(numbers, np.abs(numbers))
    return Column(Packed.of_numbers(numbers), np.arange(len(numbers)))
