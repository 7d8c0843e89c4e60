"""Requirements on a measure, and formulas over several: comparisons that a bound can decide."""

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Literal

from safetycase.base.fields import parse_text, read_by
from safetycase.base.problems import shortened
from safetycase.measures.expression import Call, Constant, Name, Tree, names_in, parse, syntax_error, walk
from safetycase.stats.deployment import deployment_risk, race_risk
from safetycase.stats.interval import Interval, greatest, least

Outcome = Literal["met", "contradicted", "inconclusive"]
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
ON_INTERVALS: dict[str, Callable[..., Interval]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": operator.pow,
    "neg": operator.neg,
    "min": least,
    "max": greatest,
    "race_risk": race_risk,
    "deployment_risk": deployment_risk,
}


def compare(value: Interval, op: str, limit: Interval) -> Outcome:
    """Met when every value in the interval meets the limit, contradicted when none does."""
    holds = ORDERINGS[op]
    highest, lowest = holds(value.upper, limit.lower), holds(value.lower, limit.upper)
    if highest and lowest:
        return "met"
    return "inconclusive" if highest or lowest else "contradicted"


@dataclass(frozen=True)
class Requirement:
    """`measure op limit`, on one measure of one piece of evidence."""

    text: str
    measure: str
    op: str
    limit: float

    @property
    def at_most(self) -> bool:
        return self.op.startswith("<")

    def outcome(self, lower: float, upper: float) -> Outcome:
        return compare(Interval(lower, upper), self.op, Interval(self.limit, self.limit))

    def implies(self, other: "Requirement") -> bool:
        """Whether this is at least as strict as `other`."""
        if (self.measure, self.at_most) != (other.measure, other.at_most):
            return False
        if self.limit == other.limit and "=" in self.op:
            return self.op == other.op
        return self.limit <= other.limit if self.at_most else self.limit >= other.limit


@dataclass(frozen=True)
class Formula:
    """`left op right` over the names that a claim binds. A side with no name is on the right."""

    text: str
    left: Tree
    op: str
    right: Tree

    @property
    def names(self) -> list[str]:
        """Each occurrence of a name."""
        return names_in(self.left) + names_in(self.right)

    @property
    def at_most(self) -> bool:
        return self.op.startswith("<")

    @property
    def parts(self) -> list[Tree]:
        return [*walk(self.left), *walk(self.right)]


def evaluate(tree: Tree, values: Mapping[str, Interval]) -> Interval:
    """Raises `ArithmeticError` where the result could be undefined."""
    if isinstance(tree, Name):
        return values[tree.name]
    if isinstance(tree, Constant):
        return Interval(float(tree.value), float(tree.value))
    return ON_INTERVALS[tree.op](*(evaluate(arg, values) for arg in tree.args))


def parse_formula(value: object) -> Formula:
    expression = parse(value)
    tree, shown = expression.tree, shortened(expression.text)
    if not isinstance(tree, Call) or tree.op not in _MIRRORED:
        joined = isinstance(tree, Call) and tree.op == "and"
        hint = "give each requirement as an item of a list" if joined else "write it like miss_rate <= 5%"
        raise syntax_error(f'"{shown}" is not a comparison with <= or >=', hint)
    left, right = tree.args
    for part in (*walk(left), *walk(right)):
        if (isinstance(part, Call) and part.op not in ON_INTERVALS) or (
            isinstance(part, Constant) and not isinstance(part.value, float)
        ):
            hint = "a requirement takes numbers, names, + - * / ^, min, max, race_risk and deployment_risk"
            raise syntax_error(f'"{shown}" holds something other than arithmetic', hint)
    if not names_in(left):
        return Formula(expression.text, right, _MIRRORED[tree.op], left)
    return Formula(expression.text, left, tree.op, right)


def parse_requirement(value: object) -> Requirement:
    return _requirement(parse_text(value))


@lru_cache(maxsize=4096)
def _requirement(text: str) -> Requirement:
    formula = parse_formula(text)
    if not isinstance(formula.left, Name) or names_in(formula.right):
        hint = 'write it like miss_rate <= 5%; to combine measures, use "let" and "require" on a claim'
        raise syntax_error(f'"{shortened(text)}" does not compare one measure with a number', hint)
    try:
        limit = evaluate(formula.right, {}).lower
    except ArithmeticError as error:
        raise syntax_error(f'"{shortened(text)}" has no limit: {error}', "give a plain number") from None
    return Requirement(formula.text, formula.left.name.casefold(), formula.op, limit)


Require = Annotated[Requirement, *read_by(parse_requirement, "string")]
RequireFormula = Annotated[Formula, *read_by(parse_formula, "string")]
