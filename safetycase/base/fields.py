"""The types that a schema gives to scalars, with messages that say what was expected."""

import datetime as dt
import json
import re
from collections.abc import Callable, Sequence
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, PlainValidator, WithJsonSchema

from safetycase.base.dates import read_day
from safetycase.base.document import Quoted
from safetycase.base.numbers import PLAIN, read_number
from safetycase.base.problems import shortened

T = TypeVar("T")
_JSON_NUMBER = re.compile(r"-?(0|[1-9]\d{0,17})(\.\d+)?(e[+-]?\d\d?)?", re.ASCII)
_DAYS = {"d": 1, "day": 1, "w": 7, "week": 7, "mo": 30, "month": 30, "y": 365, "year": 365}
_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class FieldError(ValueError):
    """A value that its field cannot take. `key` points at one key of the mapping being checked."""

    def __init__(self, message: str, hint: str = "", code: str = "bad-value", key: str = "") -> None:
        super().__init__(message)
        self.hint, self.code, self.key = hint, code, key


def scalar(value: object, expected: str = "text") -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, int | float | dt.date):
        return str(value)
    if value is None:
        raise FieldError(f"expected {expected}, but the value is empty", "give a value, or remove the key")
    if isinstance(value, dict):
        hint = 'if this is text that holds ": " or starts with {, put it in quotes'
        raise FieldError(f"expected {expected}, not a mapping", hint)
    raise FieldError(
        f"expected {expected}, not a list", "give one value; text that starts with [ needs quotes"
    )


def parse_text(value: object) -> str:
    if not (text := scalar(value).strip()):
        raise FieldError("the text is empty", "write it, or remove the key")
    return text


def parse_number(value: object) -> float:
    """A number or a percentage: 0.05 and 5% are the same."""
    text = scalar(value, "a number").strip()
    if re.fullmatch(f"[+-]?{PLAIN}", text) and (number := read_number(text)) is not None:
        return number
    raise FieldError(f'"{shortened(text)}" is not a number', "write it like 50, 0.05 or 5%, with no commas")


def parse_share(value: object) -> float:
    if not 0 < (number := parse_number(value)) < 1:
        hint = (
            f"did you mean {value}%?"
            if 1 <= number < 100 and "%" not in str(value)
            else "write it like 5% or 0.05"
        )
        raise FieldError(f"{value} is not strictly between 0% and 100%", hint)
    return number


def parse_whole(value: object) -> int:
    number = parse_number(value)
    if number < 0 or number != int(number) or number > 2**53:
        raise FieldError(f"{value} is not a whole number from 0 up", "write it like 300")
    return int(number)


def parse_positive(value: object) -> int:
    if not (number := parse_whole(value)):
        raise FieldError("0 is too few", "give 1 or more")
    return number


def parse_flag(value: object) -> bool:
    text = scalar(value, "true or false")
    if text.strip().lower() not in _FLAGS:
        raise FieldError(f'"{shortened(text)}" is neither true nor false', "write true or false")
    return _FLAGS[text.strip().lower()]


def parse_date(value: object) -> dt.date:
    """Year first only: 01/02/2026 is a different day in different countries."""
    text = scalar(value, "a date").strip()
    if not (found := re.fullmatch(r"(\d{4}[-/]\d\d?[-/]\d\d?)([T ]\d\d?:\d\d.*)?", text)):
        raise FieldError(f'"{shortened(text)}" is not a date with the year first', "write it like 2026-11-02")
    if not (day := read_day(text) or read_day(found[1])):  # a clock such as "2:30 pm" is passed over
        raise FieldError(f"{shortened(text)} is not a day of the calendar", "use YYYY-MM-DD")
    return day


def parse_days(value: object) -> int:
    text = scalar(value, "a duration").strip()
    found = re.fullmatch(r"(\d{1,6})\s*([a-z]+)", text.lower())
    if found and (unit := _DAYS.get(found[2].removesuffix("s"))):
        return int(found[1]) * unit
    raise FieldError(f'"{shortened(text)}" is not a duration', "write it like 90d, 6w, 3mo or 1y")


def parse_seconds(value: object) -> float:
    text = scalar(value, "a length of time").strip()
    if found := re.fullmatch(r"(\d{1,6}(?:\.\d+)?)\s*(s|m|min|h)?", text.lower()):
        return float(found[1]) * {"m": 60, "min": 60, "h": 3600}.get(found[2], 1)
    raise FieldError(f'"{shortened(text)}" is not a length of time', "write it like 30s, 10m or 2h")


def days_after(day: dt.date, days: int) -> dt.date:
    return dt.date.fromordinal(max(1, min(day.toordinal() + days, dt.date.max.toordinal())))


def typed(value: Any) -> Any:
    """Free-form YAML as JSON would hold it, for settings that are passed on to someone else."""
    if isinstance(value, dict):
        return {key: typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [typed(item) for item in value]
    if isinstance(value, Quoted) or not isinstance(value, str):
        return value
    if value.lower() in ("true", "false"):
        return value.lower() == "true"
    # Only what JSON itself reads as a number: 007 and 5% stay text.
    return json.loads(value) if _JSON_NUMBER.fullmatch(value) else value


def read_by(parse: Callable[[Any], Any], *json_types: str) -> tuple[PlainValidator, WithJsonSchema]:
    """Annotations for a field that `parse` reads, and that editors should accept as `json_types`."""
    return PlainValidator(parse), WithJsonSchema({"type": list(json_types)})


def as_list(value: object) -> Sequence[Any]:
    if value is None:
        return ()
    return value if isinstance(value, list | tuple) else [value]


class _OneOrMany:
    """Tells editors that one bare item may stand for a list."""

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> dict[str, Any]:
        many = handler(schema)
        return {"anyOf": [many.get("items", {}), many, {"type": "null"}]}


Many = Annotated[tuple[T, ...], BeforeValidator(as_list), _OneOrMany()]
Text = Annotated[str, *read_by(parse_text, "string", "number", "boolean")]
Verbatim = Annotated[str, *read_by(scalar, "string", "number", "boolean")]
Number = Annotated[float, *read_by(parse_number, "number", "string")]
Whole = Annotated[int, *read_by(parse_whole, "integer")]
Positive = Annotated[int, *read_by(parse_positive, "integer")]
Flag = Annotated[bool, *read_by(parse_flag, "boolean", "string")]
Date = Annotated[dt.date, *read_by(parse_date, "string")]
Seconds = Annotated[float, *read_by(parse_seconds, "number", "string")]
Days = Annotated[int, *read_by(parse_days, "string")]
