"""Numbers as people read them. A bound is rounded away from the claim that it serves."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from typing import Literal

Direction = Literal["up", "down", "nearest"]
_MODES = {"up": ROUND_CEILING, "down": ROUND_FLOOR, "nearest": ROUND_HALF_EVEN}
_WIDE = Context(prec=400)


def percent(value: float, direction: Direction = "nearest", beside: float | None = None) -> str:
    """`value` as a percentage, with the digits it takes to stay on its own side of `beside`."""
    return _rounded(value, direction, beside, scale=100) + "%"


def plain(value: float, direction: Direction = "nearest", beside: float | None = None) -> str:
    """As `percent`, for a quantity that is not a share."""
    return _rounded(value, direction, beside, scale=1)


def three_digits(value: float, direction: Direction, beside: float | None = None, *, share: bool) -> str:
    """As `percent` or `plain`, cut to three significant digits unless that would take it to or past `beside`."""
    if math.isinf(value):
        return plain(value)
    scale, sign = (100, "%") if share else (1, "")
    usual = Decimal(_rounded(value, direction, beside, scale))
    short = Context(prec=3, rounding=_MODES[direction]).plus(usual)
    if beside is not None:
        limit = Decimal(f"{beside:.15g}") * scale
        if short.compare(limit) != usual.compare(limit):
            short = usual
    return f"{short:,f}{sign}"


def exact_percent(value: float) -> str:
    """A percentage that someone chose, such as a limit or a confidence: 5%, 99.9%."""
    return f"{Decimal(f'{value * 100:.10g}'):f}%"


def given(value: float) -> str:
    """Any other number that someone chose: 5,000, or 0.25."""
    return f"{value:,.12g}"


def _rounded(value: float, direction: Direction, beside: float | None, scale: int) -> str:
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    exact = Decimal(f"{value:.15g}") * scale
    limit = None if beside is None or math.isinf(beside) else Decimal(f"{beside:.15g}") * scale
    # Two significant digits of the distance from 0% and from 100%.
    nearest_end = min(abs(exact), abs(scale - exact))
    if not nearest_end:
        return f"{exact + 0:.0f}" if exact else "0"
    places = max(1, 1 - nearest_end.adjusted())
    while True:
        shown = exact.quantize(Decimal(1).scaleb(-places), _MODES[direction], _WIDE)
        if limit is None or shown.compare(limit) == exact.compare(limit):
            return f"{shown:f}"
        places += 1
