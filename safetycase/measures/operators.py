"""What each operator and function does."""

import re
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from safetycase.base.dates import read_time
from safetycase.base.numbers import first_number
from safetycase.measures.arithmetic import ARITHMETIC, calculated
from safetycase.measures.requirement import ORDERINGS
from safetycase.tables.packed import Packed, texts_in
from safetycase.tables.table import FALSE, TRUE, TRUTH_VALUES, UNKNOWN, Column, combined
from safetycase.tables.values import Value, as_number, as_text, as_truth, equal, every, fold, negated

DATE = re.compile(r"\d{4}-\d\d-\d\d")
_OFFSET = re.compile(r"[+-]\d\d(:?\d\d)?$")


def _any(truths: Iterable[bool | None]) -> bool | None:
    return negated(every(map(negated, truths)))


def _ordered(holds: Callable[..., bool]) -> Callable[[Value, Value], Value]:
    def compare(left: Value, right: Value) -> Value:
        first, second = as_number(left), as_number(right)
        if first is not None and second is not None:
            return holds(first, second)
        if isinstance(left, str) and isinstance(right, str) and DATE.match(left) and DATE.match(right):
            shared = min(len(left), len(right))  # a time within a day counts as that day
            return holds(_in_utc(left)[:shared], _in_utc(right)[:shared])
        return None

    return compare


def _in_utc(text: str) -> str:
    time = read_time(text) if _OFFSET.search(text, len("2026-11-02")) else None
    return time.isoformat() if time else text.replace(" ", "T")


def _one_of(first: Value, second: Value) -> Value:
    """Which of two conditions holds: true for the first. Unknown where both do, or neither."""
    truths = as_truth(first), as_truth(second)
    return truths[0] if set(truths) == {True, False} else None


def _contains(whole: Value, part: Value) -> Value:
    if part is None:
        return None
    if isinstance(whole, tuple):
        return _any(equal(item, part) for item in whole)
    text, wanted = as_text(whole), as_text(part)
    return None if text is None or wanted is None else (fold(wanted) or wanted) in fold(text)


def _after(whole: Value, marker: Value) -> Value:
    """The text after the marker's last occurrence, where a reply gives its final answer."""
    text, wanted = as_text(whole), as_text(marker)
    if text is None or not wanted:
        return None
    parts = re.split(re.escape(wanted), text, flags=re.IGNORECASE)
    return (parts[-1].strip() or None) if len(parts) > 1 else None


def _number(value: Value) -> Value:
    # A subclass of text, such as a cell with a decimal comma, already knows its number.
    return first_number(value) if type(value) is str else as_number(value)


def _minutes(start: Value, end: Value) -> Value:
    """Unknown if it would be negative, and for a bare day, which would pass for its midnight."""
    texts = [as_text(value) or "" for value in (start, end)]
    first, last = (read_time(text) if re.search(r":|T\d|^\d{10}", text) else None for text in texts)
    return round((last - first).total_seconds() / 60, 9) if first and last and first <= last else None


def _length(value: Value) -> Value:
    sized = value if isinstance(value, tuple) else as_text(value)
    return None if sized is None else len(sized)


OPERATORS: dict[str, Callable[..., Value]] = {
    "or": lambda *values: _any(map(as_truth, values)),
    "and": lambda *values: every(map(as_truth, values)),
    "not": lambda value: negated(as_truth(value)),
    "one of": _one_of,
    "==": equal,
    "!=": lambda left, right: negated(equal(left, right)),
    **{sign: _ordered(holds) for sign, holds in ORDERINGS.items()},
    "in": lambda part, whole: _contains(whole, part),
    "list": lambda *values: values,
    "len": _length,
    "known": lambda value: value is not None,
    "contains": _contains,
    "after": _after,
    "number": _number,
    "minutes": _minutes,
}


def applied(operator: str, columns: Sequence[Column]) -> Column:
    """Return the result of an operator or a function for each row."""
    if operator in ARITHMETIC:
        return calculated(operator, columns)
    long = any(isinstance(column.values, Packed) for column in columns)
    # Long columns are put in order as numbers, unless both hold texts, which may be dates.
    if operator in ORDERINGS and long and not all(any(texts_in(column.values, "")) for column in columns):
        left, right = (column.numbers() for column in columns)
        codes = np.where(ORDERINGS[operator](left, right), TRUE, FALSE)
        codes[np.isnan(left) | np.isnan(right)] = UNKNOWN
        return Column(TRUTH_VALUES, codes)
    return combined(OPERATORS[operator], columns)
