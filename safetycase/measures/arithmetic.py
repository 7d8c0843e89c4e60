"""Arithmetic on whole columns, which comes out as it does on paper: 1 - 0.9 is 0.1, and 0.07 * 100 is 7."""

from collections.abc import Callable, Sequence

import numpy as np

from safetycase.tables.packed import FEW, Floats, Packed
from safetycase.tables.table import Column, combinations
from safetycase.tables.values import as_number, cell

ARITHMETIC: dict[str, Callable[..., Floats]] = {
    "+": lambda first, second: _settled(first + second, first, second),
    "-": lambda first, second: _settled(first - second, first, second),
    "*": lambda first, second: _settled(first * second),
    "/": lambda first, second: _settled(first / second),
    "^": lambda first, second: _settled(first**second),
    "neg": np.negative,
    "min": lambda *parts: np.min(parts, axis=0),
    "max": lambda *parts: np.max(parts, axis=0),
    "within": lambda value, low, high: np.where((low <= value) & (value <= high), value, np.nan),
}
_OF_NO_ITEMS = {"min": np.inf, "max": -np.inf}  # these also take the items of a list
_DIGITS = 12
_ERROR = 2.0**-51
_POWERS = np.array([float(10**places) for places in range(23)])  # those that a float holds exactly


def calculated(operator: str, columns: Sequence[Column]) -> Column:
    """Apply an operator to each row. The result is unknown where it or an operand is no finite number."""
    places, codes = combinations(columns)
    operands = [_numbers(operator, column)[each] for column, each in zip(columns, places, strict=True)]
    with np.errstate(all="ignore"):
        numbers = ARITHMETIC[operator](*operands)
    numbers[np.isnan(operands).any(axis=0)] = np.nan
    return Column(Packed.of_numbers(numbers) if len(numbers) > FEW else [*map(cell, numbers.tolist())], codes)


def _numbers(operator: str, column: Column) -> Floats:
    numbers = column.value_numbers.copy()
    if operator in _OF_NO_ITEMS and not isinstance(column.values, Packed):
        for place, value in enumerate(column.values):
            if isinstance(value, tuple):
                items = np.array([*map(as_number, value), _OF_NO_ITEMS[operator]], np.float64)
                numbers[place] = ARITHMETIC[operator](*items)
    return numbers


def _settled(results: Floats, *terms: Floats) -> Floats:
    """Turn each result that is within one step's rounding error of a decimal of 12 digits into that decimal.

    Any other, such as 1 / 3, keeps all its digits. The largest of a result and its `terms` sets the error.
    """
    sizes = np.abs([results, *terms]).max(axis=0)
    usable = (sizes > 0) & (sizes < 10**_DIGITS)
    places = _DIGITS - 1 - np.floor(np.log10(np.where(usable, sizes, 1))).astype(np.intp)
    powers = _POWERS.take(places, mode="clip")
    decimals = np.rint(results * powers) / powers
    return np.where(usable & (np.abs(decimals - results) <= _ERROR * sizes), decimals, results)
