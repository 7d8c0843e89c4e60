"""Evaluates expressions over a table, and notices comparisons that are probably not what was meant."""

from safetycase.measures.definitions import Recipe
from safetycase.measures.expression import COMPARISONS, Call, Constant, Expression, Name, Tree
from safetycase.measures.operators import OPERATORS
from safetycase.measures.table import Column, Table, Truths, combined
from safetycase.measures.values import Literal, as_text, equal, fold
from safetycase.source.problems import InputError, Problem, listed, shortened, suggest


class Evaluator:
    """A table with a recipe's computed columns. Raises `InputError` for a column that no row has."""

    def __init__(self, table: Table, recipe: Recipe) -> None:
        self.size = table.size
        self.unmatched: dict[str, Problem] = {}
        self.columns = dict(table.columns)
        self._names = [*table.names, *(name for name in recipe.columns if not name.startswith("_"))]
        for name in recipe.column_order():
            self.columns[name] = self.column(recipe.columns[name])

    def column(self, expression: Expression) -> Column:
        return self._evaluate(expression.tree)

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

    def _evaluate(self, tree: Tree) -> Column:
        if isinstance(tree, Name):
            return self.named(tree.name)
        if isinstance(tree, Constant):
            return Column.repeating(
                Literal(tree.value) if isinstance(tree.value, str) else tree.value, self.size
            )
        if not tree.args:
            return Column.repeating((), self.size)
        columns = [self._evaluate(arg) for arg in tree.args]
        if tree.op in (*COMPARISONS, "in"):
            self._scrutinise(tree, columns)
        return combined(OPERATORS[tree.op], columns)

    def _scrutinise(self, comparison: Call, columns: list[Column]) -> None:
        for side, other, column in zip(comparison.args, comparison.args[::-1], columns, strict=True):
            if not isinstance(side, Name):
                continue
            name = "the score" if side.name == "_score" else side.name
            for constant in other.args if isinstance(other, Call) and other.op == "list" else [other]:
                if not isinstance(constant, Constant):
                    continue
                if isinstance(constant.value, str):
                    if comparison.op in ("==", "!=") or other is not constant:
                        self._check_matched(name, column, constant.value)
                elif not constant.percent and abs(constant.value) > 1:
                    _check_scale(name, column, constant.value)

    def _check_matched(self, name: str, column: Column, text: str) -> None:
        wanted = Literal(text)
        if self.size and not any(equal(value, wanted) for value in column.values):
            seen = sorted({as_text(value) or "(empty)" for value in column.values[:1000]})
            message = f'no row has {name} equal to "{shortened(text)}"'
            self.unmatched[message] = Problem(message, f"the values seen are {listed(seen)}")


def _check_scale(name: str, column: Column, number: float) -> None:
    """A cell of 73% is 0.73. Beside a bare 50 it was probably meant as 73, and every row would come out low."""
    for value in column.values:
        if isinstance(value, str) and "%" in value and value.rstrip().endswith("%"):
            raise InputError(
                f'{name} holds percentages such as "{shortened(value)}", but is compared with a bare {number:g}',
                f"write {number:g}% if that is meant, or remove the percent signs from the file",
            )
