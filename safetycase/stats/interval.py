"""Interval arithmetic: each result holds every value that its operands allow."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Interval:
    lower: float
    upper: float

    def straddles(self, value: float) -> bool:
        return self.lower < value < self.upper

    def __neg__(self) -> "Interval":
        return Interval(-self.upper, -self.lower)

    def __add__(self, other: "Interval") -> "Interval":
        return _span(self.lower + other.lower, self.upper + other.upper)

    def __sub__(self, other: "Interval") -> "Interval":
        return self + -other

    def __mul__(self, other: "Interval") -> "Interval":
        return _span(*(a * b for a, b in _corners(self, other)))

    def __truediv__(self, other: "Interval") -> "Interval":
        if other.lower <= 0 <= other.upper:
            raise ArithmeticError("a divisor may be 0")
        return _span(*(a / b for a, b in _corners(self, other)))

    def __pow__(self, other: "Interval") -> "Interval":
        if other.lower < 0 and self.lower <= 0 <= self.upper:
            raise ArithmeticError("a divisor may be 0")
        whole = other.lower == other.upper and other.lower == int(other.lower)
        if self.lower < 0 and not whole:
            raise ArithmeticError("a number that may be negative is raised to a fraction")
        try:
            values = [math.pow(a, b) for a, b in _corners(self, other)]
        except OverflowError:
            values = [math.inf]
        if self.straddles(0):  # an even power is least inside the interval, not at an end
            values.append(math.pow(0, other.lower))
        return _span(*values)


def least(*intervals: Interval) -> Interval:
    return Interval(min(i.lower for i in intervals), min(i.upper for i in intervals))


def greatest(*intervals: Interval) -> Interval:
    return Interval(max(i.lower for i in intervals), max(i.upper for i in intervals))


def _corners(first: Interval, second: Interval) -> list[tuple[float, float]]:
    return [(a, b) for a in (first.lower, first.upper) for b in (second.lower, second.upper)]


def _span(*values: float) -> Interval:
    if not all(map(math.isfinite, values)):
        raise ArithmeticError("a value is too large to compute")
    return Interval(min(values), max(values))
