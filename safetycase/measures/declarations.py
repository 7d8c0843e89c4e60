"""What a column may hold. A cell outside its `values` or its range is unknown."""

import math
import re
from collections.abc import Callable, Sequence
from typing import Annotated

from pydantic import AfterValidator, PlainValidator, WithJsonSchema

from safetycase.base.fields import FieldError, Many, Verbatim, parse_number
from safetycase.stats.interval import Interval
from safetycase.tables.packed import Packed
from safetycase.tables.table import MANY, Column
from safetycase.tables.values import Value, as_number, as_text, equal, key_of

Ends = tuple[float | None, ...]  # the lowest and the highest; None for an open end


def parse_range(value: object) -> Ends:
    hint = "write it like [0, 100], or [0, null] for no highest"
    if not isinstance(value, list | tuple) or len(value) != 2:
        raise FieldError("a range is a lowest and a highest number", hint)
    low, high = (_end(end, beyond) for end, beyond in zip(value, ("-", "[+]?"), strict=True))
    if low is None and high is None:
        raise FieldError("a range that is open at both ends says nothing", hint)
    if low is not None and high is not None and low >= high:
        raise FieldError("a range is a lowest and a highest number, in that order", hint)
    return low, high


def _end(value: object, sign: str) -> float | None:
    endless = re.fullmatch(rf"{sign}\.?(inf|infinity|∞)", str(value).lower())
    return None if value is None or endless else parse_number(value)


def _some(values: tuple[str, ...]) -> tuple[str, ...]:
    if not values:
        raise FieldError("no value is listed", "write it like [leaked, safe]")
    return values


_ENDS = {"type": "array", "minItems": 2, "maxItems": 2, "items": {"type": ["number", "string", "null"]}}
Range = Annotated[Ends, PlainValidator(parse_range), WithJsonSchema(_ENDS)]
Values = Annotated[Many[Verbatim], AfterValidator(_some)]


def span_of(ends: Ends) -> Interval:
    low, high = ends
    return Interval(-math.inf if low is None else low, math.inf if high is None else high)


def is_listed(value: Value, values: Sequence[str]) -> bool:
    text = as_text(value) or ""
    return any(key_of(text) == key_of(each) or equal(value, each) for each in values)


def within_values(column: Column, values: Sequence[str]) -> Column:
    """No values at all is how a reader or a kind says that any text may stand in its column."""
    if not values:
        return column
    keys, few = set(map(key_of, values)), len(column.values) * len(values) <= 10 * MANY
    return _kept(column, lambda v: key_of(as_text(v) or "") in keys or (few and is_listed(v, values)))


def within_range(column: Column, span: Interval) -> Column:
    if isinstance(column.values, Packed):
        numbers = column.values.numbers
        inside = (numbers >= span.lower) & (numbers <= span.upper)
        return column if inside.all() else Column(column.values.only(inside), column.codes)
    return _kept(
        column, lambda v: (number := as_number(v)) is not None and span.lower <= number <= span.upper
    )


def _kept(column: Column, allowed: Callable[[Value], bool]) -> Column:
    def kept(value: Value) -> Value:
        if isinstance(value, tuple):
            return tuple(map(kept, value))
        return value if value is not None and allowed(value) else None

    return Column(list(map(kept, column.values)), column.codes)
