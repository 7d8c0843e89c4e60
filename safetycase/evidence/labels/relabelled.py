"""Shows rows as they would be if their judged columns had other values."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from safetycase.measures.counter import Rows
from safetycase.measures.definitions import Recipe
from safetycase.measures.expression import Call, Expression, Tree
from safetycase.tables.table import Column, Table


def relabelled(table: Table, recipe: Recipe, columns: Mapping[str, Column]) -> Rows:
    """Return the rows with these columns in place of the judge's.

    A blank stands for any value. An expression on a blank is unknown unless every value gives the same result,
    so one evaluation covers all the labels that a row could have.
    """

    def opened(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(opened, value))
        if not isinstance(value, Expression):
            return value
        return Expression(value.text, _without_known(value.tree, recipe, columns))

    computed = {
        name: opened(value)
        for name, value in recipe.columns.items()
        if name not in columns or name in table.columns
    }
    measures = {
        name: spec.model_copy(update={key: opened(value) for key, value in spec})
        for name, spec in recipe.measures.items()
    }
    recipe = replace(recipe, where=opened(recipe.where), columns=computed, measures=measures)
    return Rows(replace(table, columns={**table.columns, **columns}), recipe)


def _without_known(tree: Tree, recipe: Recipe, judged: Collection[str]) -> Tree:
    """Rewrite `known(x)` as `x == x` where x rests on a label, so that a blank label leaves it unknown too."""
    if not isinstance(tree, Call):
        return tree
    args = tuple(_without_known(arg, recipe, judged) for arg in tree.args)
    if tree.op == "known" and set(judged).intersection(recipe.reached([Expression("", tree)])):
        return Call("==", args * 2, tree.depth)
    return Call(tree.op, args, tree.depth)
