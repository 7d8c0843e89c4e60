"""What a cell means. None is "unknown", and anything computed from an unknown is unknown."""

import math
import re
from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import TypeAlias

from safetycase.base.numbers import read_number as read_number
from safetycase.base.problems import InputError
from safetycase.base.text import fold as fold

Value: TypeAlias = "bool | int | float | str | tuple[Value, ...] | None"
CellReader: TypeAlias = Callable[[object], "Value"]

BLANK = frozenset(
    {"", "nan", "-nan", "null", "n/a", "na", "<na>", "#n/a", "#nv", "#div/0!", "#value!", "#ref!", "#num!"}
    | {"#name?", "#null!", "#error!", "#spill!", "#calc!", "#wert!", "#bezug!", "#zahl!", "#valeur!", "\\n"}
)
TRUTHS = {
    **dict.fromkeys(("true", "yes", "y", "t", "wahr", "vrai", "verdadero", "ja", "oui"), True),
    **dict.fromkeys(("false", "no", "n", "f", "falsch", "faux", "falso", "nein", "non"), False),
}
_WHOLE = re.compile(r"(-?\d+)[.,]0{1,2}")
_PADDED = re.compile(r"[+-]?0\d")


class Literal(str):
    """Text quoted in an expression. It is compared as text, even when it reads as a number."""


class Numeral(str):
    """A cell whose number depends on its file's decimal mark. None when the file does not settle that."""

    number: float | None
    origin: str

    def __new__(cls, text: str, number: float | None = None, origin: str = "") -> "Numeral":
        made = super().__new__(cls, text)
        made.number, made.origin = number, origin
        return made


def key_of(text: str) -> str:
    """Text as it names a unit or a stratum. A data frame turns the id 7 into 7.0, which is still the same one."""
    folded = fold(text)
    return whole[1] if folded.endswith("0") and (whole := _WHOLE.fullmatch(folded)) else folded


def cell(raw: object) -> Value:
    """A value from a file, as the language sees it."""
    if isinstance(raw, str):
        return None if fold(raw) in BLANK else raw
    if isinstance(raw, float):
        return raw if math.isfinite(raw) else None
    if isinstance(raw, int):
        return raw
    return tuple(map(cell, raw)) if isinstance(raw, list | tuple) else None


def typed_cell(raw: object) -> Value:
    """A value from a format that has a null of its own, where the text "null" is a word like any other."""
    if isinstance(raw, str):
        return raw if fold(raw) else None
    return tuple(map(typed_cell, raw)) if isinstance(raw, list | tuple) else cell(raw)


def as_text(value: Value) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, tuple):
        return ", ".join(as_text(item) or "" for item in value)
    return str(int(value)) if value == int(value) else repr(value)


def as_number(value: Value) -> float | None:
    if isinstance(value, Numeral):
        if value.number is None:
            raise InputError(
                f'"{value}" in {value.origin} is ambiguous: its mark may be a decimal or a thousands mark',
                'add decimal: "," or decimal: "." beside the key that names the file',
            )
        return value.number
    if isinstance(value, str):
        number = read_number(value)
        # Among scores, a lone "N" is more likely "no answer" than a zero.
        return number if number is not None or len(word := fold(value)) < 2 else TRUTHS.get(word)
    if isinstance(value, tuple) or value is None:
        return None
    return value if abs(value) < 1e308 else None


def as_truth(value: Value) -> bool | None:
    number = _number_or_truth(value)
    return bool(number) if number in (0, 1) else None


def _number_or_truth(value: Value) -> float | None:
    number = as_number(value)
    return TRUTHS.get(fold(value)) if number is None and isinstance(value, str) else number


def negated(truth: bool | None) -> bool | None:
    return None if truth is None else not truth


def every(truths: Iterable[bool | None]) -> bool | None:
    seen = set(truths)
    if False in seen:
        return False
    return None if None in seen else True


def equal(left: Value, right: Value) -> bool | None:
    if left is None or right is None:
        return None
    if isinstance(left, str) and isinstance(right, str):
        return _equal_text(left, right)
    if isinstance(left, tuple) and isinstance(right, tuple):
        if len(left) != len(right):
            return False
        return every(map(equal, left, right))
    read = as_truth if isinstance(left, bool) or isinstance(right, bool) else _number_or_truth
    first, second = read(left), read(right)
    return None if first is None or second is None else first == second


def _equal_text(left: str, right: str) -> bool | None:
    """Compare two texts as texts. Only a cell that holds a number is compared by its value."""
    first, second = fold(left), fold(right)
    if first == second:
        return True
    quoted = isinstance(left, Literal) or isinstance(right, Literal)
    if (first in TRUTHS or second in TRUTHS) and as_truth(left) == as_truth(right):
        if first in TRUTHS and second in TRUTHS:
            # The answer N is not the answer F. But "yes" may well mean "true", so neither result is safe.
            return False if len(first) == len(second) == 1 else None
        # One side is 0 or 1. "true" is that number, whereas a lone letter may be anything.
        return True if not quoted and as_number(left) == as_number(right) else None
    if quoted:
        # "attack." is not "attack", but to call it honest would drop an attack without a word.
        bare = {text.strip(".,;:!*`'\" ") for text in (first, second)}
        return None if len(bare) == 1 and bare != {""} else False
    # Two cells: a table cannot say that 5.0 and 5 are numbers. Leading zeros mark a code, not a number.
    if _PADDED.match(first) or _PADDED.match(second):
        return False
    if read_number(first) is None and not isinstance(left, Numeral):
        return False
    number = as_number(left)
    if number is None or number != as_number(right):
        return False
    return Decimal(first) == Decimal(second) if first.isdecimal() and second.isdecimal() else True


def is_percentage(text: str) -> bool:
    return text.rstrip().endswith("%") and read_number(text.replace(",", "").replace(".", "")) is not None
