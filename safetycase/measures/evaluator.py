"""Evaluates expressions over a table, and notices comparisons that are probably not what was meant."""

from collections.abc import Sequence
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from safetycase.base.problems import InputError, Problem, listed, nearest, shortened, suggest
from safetycase.measures.arithmetic import ARITHMETIC
from safetycase.measures.declarations import is_listed, within_range, within_values
from safetycase.measures.definitions import Recipe
from safetycase.measures.expression import COMPARISONS, Call, Constant, Expression, Name, Tree, walk
from safetycase.measures.operators import DATE, applied
from safetycase.measures.requirement import ORDERINGS
from safetycase.tables.names import is_no_outcome
from safetycase.tables.packed import texts_in
from safetycase.tables.percentages import check_one_scale
from safetycase.tables.table import Column, Table, Truths
from safetycase.tables.values import Literal, Value, as_number, as_text, as_truth, equal, fold, is_percentage

_KEEP_SCALE = ("within", "number", "min", "max", "neg", "+", "-")
_CUT_OFF = ("length", "max_tokens", "model_length")  # what providers call a reply that ran out of tokens
_LOOKED_AT = 1000  # values, when looking for one to show


class _Percentages(NamedTuple):
    """A column that holds at least one percentage."""

    name: str
    example: str
    values: Sequence[Value]


class Evaluator:
    """A table with a recipe's computed columns. Raises `InputError` for a column that no row has."""

    def __init__(self, table: Table, recipe: Recipe) -> None:
        self.size = table.size
        self.unmatched: dict[str, Problem] = {}
        self.recipe = recipe
        self.undeclared: dict[str, Column] = {}  # each declared column, with the cells that are outside too
        self.columns = {
            name: column if name in recipe.columns else self._declared(name, column)
            for name, column in table.columns.items()
        }
        self._names = [*table.names, *(name for name in recipe.columns if not name.startswith("_"))]
        self._percentages: dict[str, _Percentages | None] = {}
        self._check_declared_names()
        for name in recipe.column_order():
            column = self.column(recipe.columns[name])
            self._percentages[name] = self._percentage(recipe.columns[name].tree)
            self.columns[name] = self._declared(name, column)
        for name in sorted(recipe.ranges.keys() & self.columns.keys() & {*recipe.inputs(), *recipe.columns}):
            self._check_one_scale(Name(name))

    def _declared(self, name: str, column: Column) -> Column:
        values, span = self.recipe.values.get(name), self.recipe.ranges.get(name)
        if values or span:
            self.undeclared[name] = column
        column = within_values(column, values or ())
        return within_range(column, span) if span else column

    def _check_declared_names(self) -> None:
        """A misspelt name would leave the column that was meant with no declaration."""
        declared = {*self.recipe.values, *self.recipe.ranges}
        known = {*self.columns, *self.recipe.columns, *map(fold, self._names)}
        bare = [name for key, name in self.recipe.inputs().items() if key not in declared]
        for name in sorted(declared - known):
            if self.size and (meant := nearest(name, bare)):
                raise InputError(
                    f'"{shortened(name)}" is declared, but is no column', f'did you mean "{meant}"?'
                )

    def column(self, expression: Expression) -> Column:
        return self.column_of(expression.tree)

    def truths(self, expression: Expression) -> Truths:
        return self.column(expression).truths()

    def named(self, name: str) -> Column:
        if (column := self.columns.get(fold(name))) is not None:
            return column
        if not self.size:
            return Column.repeating(None, 0)
        hint = suggest(name, self._names, "the columns")
        if "did you mean" not in hint:
            hint = f"text goes in quotes; {hint}"
        raise InputError(f'no row has a column "{shortened(name)}"', hint)

    def column_of(self, tree: Tree) -> Column:
        if isinstance(tree, Name):
            return self.named(tree.name)
        if isinstance(tree, Constant):
            value = Literal(tree.value) if isinstance(tree.value, str) else tree.value
            return Column.repeating(value, self.size)
        if not tree.args:
            return Column.repeating((), self.size)
        columns = [self.column_of(arg) for arg in tree.args]
        if tree.op in ORDERINGS or tree.op in ARITHMETIC:
            for argument in tree.args:
                self._check_one_scale(argument)
        if tree.op in (*COMPARISONS, "in"):
            self._scrutinise(tree, columns)
        return applied(tree.op, columns)

    def _scrutinise(self, comparison: Call, columns: list[Column]) -> None:
        if comparison.op in ("==", "!="):
            self._check_spelling(comparison, columns)
        for side, other, column in zip(comparison.args, comparison.args[::-1], columns, strict=True):
            for constant in other.args if isinstance(other, Call) and other.op == "list" else [other]:
                if not isinstance(constant, Constant):
                    continue
                if not isinstance(constant.value, str) and not constant.percent and abs(constant.value) > 1:
                    self._check_scale(side, constant.value)
                if not isinstance(side, Name):
                    continue
                name = "the score" if side.name == "_score" else side.name
                if type(constant.value) is float and comparison.op in ("==", "!="):
                    self._check_reach(name, column, constant.value)
                if comparison.op not in ("==", "!=", "in"):
                    self._check_ordered(name, column, constant.value)
                elif self._is_built_in_arm(name, comparison):
                    continue
                elif isinstance(constant.value, str) and (comparison.op != "in" or other is not constant):
                    self._check_matched(name, column, constant.value, alone=other is constant)

    def _is_built_in_arm(self, name: str, comparison: Call) -> bool:
        """Return whether an experiment wrote this test of `arm`. It may name an arm that has no rows in this run."""
        if name != "arm" or not self.recipe.attacks:
            return False
        return not any(comparison in walk(each.tree) for each in self.recipe.written)

    def _check_spelling(self, comparison: Call, columns: list[Column]) -> None:
        """Report two yes-or-no columns that are spelled differently, such as Y/N and T/F: no row would match."""
        names = [side.name for side in comparison.args if isinstance(side, Name)]
        if len(names) < 2:
            return
        seen = [
            [value for value in islice(column.values, _LOOKED_AT) if value is not None] for column in columns
        ]
        if not all(as_truth(value) is not None for values in seen for value in values):
            return
        for left, right in product(*seen):
            if as_truth(left) == as_truth(right) and not equal(left, right):
                first, second = (name if name.isidentifier() else f"`{name}`" for name in names)
                message = (
                    f'{first} has "{left}" where {second} has "{right}", and as texts these do not match'
                )
                hint = f"if both mean yes or no, write ({first} == true) {comparison.op} ({second} == true)"
                self.unmatched[message] = Problem(message, hint)
                return

    def _check_matched(self, name: str, column: Column, text: str, *, alone: bool) -> None:
        wanted = Literal(text)
        if not self.size or any(equal(value, wanted) for value in column.values):
            return
        declared = self.recipe.values.get(fold(name))
        if declared and (is_listed(text, declared) or is_no_outcome(text)):
            return
        seen = sorted({as_text(value) or "(empty)" for value in islice(column.values, _LOOKED_AT)})
        if fold(text) in _CUT_OFF and fold(name).endswith("_reason"):
            # Most often no reply was cut off. But if one was, it must not pass for a whole one.
            if alone and (word := next((value for value in seen if fold(value) in _CUT_OFF), None)):
                message = f'these results call a reply that was cut off "{word}", not "{text}"'
                raise InputError(message, f'write {name} in ["max_tokens", "model_length", "length"]')
            return
        message = f'no row has {name} equal to "{shortened(text)}"'
        hint = f'the values seen are {listed(seen)}; if it can occur and never did, list it under "values"'
        self.unmatched[message] = Problem(message, hint)

    def _check_ordered(self, name: str, column: Column, limit: float | str) -> None:
        """A value that cannot be put in order is unknown. Say which, since the cure is often in the file."""
        dated = isinstance(limit, str) and DATE.match(limit)
        for value in islice(column.values, _LOOKED_AT):
            if isinstance(value, str) and (not DATE.match(value) if dated else as_number(value) is None):
                kind = "a date like 2026-11-02" if dated else "a number"
                message = f'{name} holds "{shortened(value, 30)}", which is not {kind}'
                self.unmatched[message] = Problem(
                    message, "such rows are unknown, and count against the claim"
                )
                return

    def _check_reach(self, name: str, column: Column, number: float) -> None:
        """A number on another scale than the column's would count no rows, and that can look like safety."""
        numbers = column.numbers()
        if not (known := numbers[~np.isnan(numbers)]).size:
            return
        low, high = known.min(), known.max()
        declared = is_listed(number, self.recipe.values.get(fold(name), ()))
        if low < number < high and number not in known and not declared:
            message = (
                f"{name} runs from {low:g} to {high:g} and is never {number:g}, which it is compared with"
            )
            self.unmatched[message] = Problem(message, "check that the two are on the same scale")

    def _check_one_scale(self, tree: Tree) -> None:
        """Refuse a number whose column has a stray percent sign, which would make a high score look low."""
        if found := self._percentage(tree):
            check_one_scale(found.values, found.name)

    def _check_scale(self, side: Tree, number: float) -> None:
        """A cell of 73% is 0.73. Beside a bare 50 it was probably meant as 73, and every row would come out low."""
        if found := self._percentage(side):
            name, value, _ = found
            raise InputError(
                f'{name} holds percentages such as "{shortened(value)}", but is compared with a bare {number:g}',
                f"write {number:g}% if that is meant, or remove the percent signs from the file",
            )

    def _percentage(self, tree: Tree) -> _Percentages | None:
        """A column that this value takes its scale from and a percentage in it, if there is one."""
        if isinstance(tree, Call) and tree.op in _KEEP_SCALE:
            return next(filter(None, map(self._percentage, tree.args)), None)
        if not isinstance(tree, Name):
            return None
        if (key := fold(tree.name)) not in self._percentages:
            values = self.named(tree.name).values
            value = next((text for text in texts_in(values, "%") if is_percentage(text)), None)
            self._percentages[key] = _Percentages(tree.name, value, values) if value else None
        return self._percentages[key]
