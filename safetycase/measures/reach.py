"""All that an expression's value could be, from the declared ranges of its columns."""

import math
from collections.abc import Mapping

from safetycase.measures.expression import Call, Constant, Expression, Name, Tree
from safetycase.measures.requirement import ON_INTERVALS
from safetycase.stats.interval import Interval
from safetycase.tables.values import fold

_ANY = Interval(-math.inf, math.inf)
_LARGEST = 1e100  # so that sums stay finite


def reach(
    expression: Expression, ranges: Mapping[str, Interval], columns: Mapping[str, Expression]
) -> Interval | None:
    """None unless it is bounded at both ends. `columns` are the computed ones, each after those that it uses."""
    known = dict(ranges)
    for name, column in columns.items():
        derived, declared = _span(column.tree, known), ranges.get(name, _ANY)
        known[name] = Interval(max(derived.lower, declared.lower), min(derived.upper, declared.upper))
    span = _span(expression.tree, known)
    return span if -_LARGEST < span.lower < span.upper < _LARGEST else None


def _span(tree: Tree, known: Mapping[str, Interval]) -> Interval:
    match tree:
        case Name(name):
            return known.get(fold(name), _ANY)
        case Constant(float(value)):
            return Interval(value, value)
        case Call("len" | "minutes"):
            return Interval(0, math.inf)
        case Call("+" | "-" | "*" | "/" | "^" | "neg" | "min" | "max"):
            try:
                return ON_INTERVALS[tree.op](*(_span(arg, known) for arg in tree.args))
            except (ArithmeticError, ValueError):
                return _ANY
    return _ANY
