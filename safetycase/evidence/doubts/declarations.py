"""What a case must say about its columns, so that nothing is guessed."""

import math
import re
from collections.abc import Iterator

import numpy as np

from safetycase.base import actions
from safetycase.base.doubts import Doubt, Rule
from safetycase.base.problems import counted, listed
from safetycase.base.text import fold
from safetycase.evidence.doubts import OUTSIDE_ROWS
from safetycase.evidence.doubts.origin import picks_models
from safetycase.evidence.doubts.scene import ORDERINGS, Comparison, Scene, comparisons_in
from safetycase.evidence.drafting import flow, range_text, values_text
from safetycase.evidence.name_hints import looks_like_an_attack
from safetycase.evidence.repeats import unit_for
from safetycase.evidence.scales import categories_of, distinct_texts, numbers_in, scale_of
from safetycase.measures.expression import Call, Name, Tree
from safetycase.measures.operators import DATE
from safetycase.tables.names import is_id, is_no_outcome
from safetycase.tables.packed import Floats
from safetycase.tables.table import FALSE

_DRAFT = "safetycase columns FILE drafts it."

_KEEP_SIZE = ("+", "-", "*", "/", "^", "neg", "min", "max", "number", "list")


UNDECLARED_UNIT = Rule(
    "undeclared-unit",
    "undeclared",
    "Nothing says which rows are independent samples.",
    "Ten tries at each of six tasks are six samples, not sixty. Name the column that tells tasks apart, or write "
    f"row if each row is a task of its own. For a table of counts of independent samples, write independent. {_DRAFT}",
    "unit: task_id",
)


@OUTSIDE_ROWS.add
def undeclared_unit(scene: Scene) -> Iterator[Doubt]:
    """Yield a doubt if the evidence does not say which rows are independent samples."""
    if scene.recipe.unit or scene.setting.own_unit:
        return
    summed = any(each.spec.out_of for each in scene.relied)
    unit = unit_for(scene.clues, summed=summed)
    hint = f'if the rows bear it out, add "unit: {flow(scene.shown(unit))}"'
    yield UNDECLARED_UNIT.doubt(
        "nothing says which rows are independent samples", hint, unit=scene.shown(unit)
    ).offering(actions.UseAsTask(scene.shown(unit)))


UNDECLARED_VALUES = Rule(
    "undeclared-values",
    "undeclared",
    "Text is compared, and its column has three or more values that nothing lists.",
    "Whatever is not the quoted value counts as its opposite, an error or a misspelling too. List the real "
    f"values. Any other cell is then unknown, and counts against the claim. {_DRAFT}",
    "values: {outcome: [leaked, safe]}",
)


@OUTSIDE_ROWS.add
def undeclared_values(scene: Scene) -> Iterator[Doubt]:
    """Yield a doubt for each column of three or more values that is compared with a text and has no `values`.

    A quoted value that no row has raises `unmatched-value`, which the same declaration fixes.
    """
    for comparison in scene.comparisons:
        chain = scene.aliases(comparison.side)
        if comparison.op in ORDERINGS or not comparison.quoted or not chain:
            continue
        name = chain[-1]
        if name.startswith("_") or is_id(name) or scene.recipe.values.keys() & set(chain):
            continue
        column = scene.column(name)
        if _is_text_search(comparison) and not _are_labels(distinct_texts(column)):
            continue
        keys = column.keys()
        if (distinct := int(np.count_nonzero(np.bincount(keys[keys >= 0])))) >= 3:
            if comparison.role == "where" and picks_models(scene, name):
                continue
            shown, values = scene.shown(name), categories_of(column) or comparison.quoted
            held = listed((f'"{text}"' for text in distinct_texts(column) or ()), 8) or "many values"
            yield UNDECLARED_VALUES.doubt(
                f"{shown} has {counted(distinct, 'value')}, and nothing says which are real ones",
                f'list them, as in "values: {{{flow(shown)}: {values_text(values)}}}"; any other is then unknown',
                column=shown,
                values=values,
            ).offering(
                *scene.real_values(name),
                plain=f"{shown} holds {held}, and nothing says which are real results",
            )


UNMATCHED_VALUE = Rule(
    "unmatched-value",
    "seen",
    "A value matches no row, which is often a misspelling or another scale.",
    "A condition that no row meets counts nothing, which can look like a perfect result. Compare it with the "
    "values that the message lists. safetycase columns FILE shows them all.",
)


@OUTSIDE_ROWS.add
def unmatched_part(scene: Scene) -> Iterator[Doubt]:
    """Yield a doubt for each word that `contains` looks for in a column of labels, and that no label holds.

    A column of free text raises no doubt.
    """
    for comparison in filter(_is_text_search, scene.comparisons):
        if not (chain := scene.aliases(comparison.side)) or comparison.role == "unknown_if":
            continue
        labels = distinct_texts(scene.column(chain[-1]))
        if not labels or not _are_labels(labels) or 5 * len(labels) > scene.rows.table.size:
            continue
        possible = [*labels, *(value for name in chain for value in scene.recipe.values.get(name, ()))]
        for text in comparison.quoted:
            if comparison.op == "contains" and not any(fold(text) in fold(label) for label in possible):
                hint = f'the values seen are {listed(labels)}; if another can occur, list it under "values"'
                yield UNMATCHED_VALUE.doubt(f'no {scene.shown(chain[-1])} holds "{text}"', hint)


def _is_text_search(comparison: Comparison) -> bool:
    listed_texts = isinstance(comparison.other, Call) and comparison.other.op == "list"
    return comparison.op == "contains" or (comparison.op == "in" and not listed_texts)


def _are_labels(texts: list[str] | None) -> bool:
    return texts is not None and all(
        re.fullmatch(r"\w[\w-]*( \w+)?", text) or is_no_outcome(text) for text in texts
    )


UNDECLARED_RANGE = Rule(
    "undeclared-range",
    "undeclared",
    "A column is compared by size, and nothing says what its scale is.",
    "A limit means nothing without a scale, and a code such as -1 passes for a low score. Give the lowest and the "
    f"highest real value, with null for an open end. Any other cell is then unknown. {_DRAFT}",
    "ranges: {harm: [0, 100], tokens: [0, null]}",
)


@OUTSIDE_ROWS.add
def undeclared_range(scene: Scene) -> Iterator[Doubt]:
    """Yield a doubt for each column that is compared by size and has no declared range."""
    for comparison in scene.comparisons:
        if comparison.op not in ORDERINGS or any(map(DATE.match, comparison.quoted)):
            continue
        for name in (*unbounded(scene, comparison.side), *unbounded(scene, comparison.other)):
            numbers, shown = numbers_in(scene.column(name)), scene.shown(name)
            if np.isnan(numbers).all():  # dates, or text that `number` reads
                if not _is_read_as_number(comparison):
                    continue
                hint = 'name the number under "columns" and give that its range, or write within(NUMBER, LOW, HIGH)'
            else:
                hint = f'give its scale, as in "ranges: {{{flow(shown)}: {range_text(scale_of(numbers))}}}"'
            message = f"{shown} is compared by size, and nothing says what its scale is"
            yield UNDECLARED_RANGE.doubt(message, hint, column=shown, range=_range_ends(numbers)).offering(
                *real_range(shown, numbers)
            )


def real_range(column: str, numbers: Floats) -> list[actions.RealRange]:
    """Return the action that declares a column's scale, if the column holds numbers."""
    return [actions.RealRange(column, ends[0], ends[1])] if (ends := _range_ends(numbers)) else []


def _range_ends(numbers: Floats) -> list[float | None] | None:
    span = None if np.isnan(numbers).all() else scale_of(numbers)
    return [end if math.isfinite(end) else None for end in (span.lower, span.upper)] if span else None


def _is_read_as_number(comparison: Comparison) -> bool:
    return not (isinstance(comparison.side, Name) and isinstance(comparison.other, Name))


def unbounded(scene: Scene, tree: Tree) -> list[str]:
    """Return the columns that a value takes its size from, and that have no declared range."""
    recipe, found, seen = scene.recipe, [], set()
    waiting = [tree]
    while waiting:
        node = waiting.pop()
        if isinstance(node, Call) and node.op in (*_KEEP_SIZE, "after"):
            waiting += node.args
        elif isinstance(node, Name) and (name := fold(node.name)) not in seen:
            seen.add(name)
            if (
                name in recipe.ranges
                or recipe.values.get(name)
                or name == "_row"
                or _is_the_score(scene, name)
            ):
                continue
            if name in scene.rows.table.columns:
                found.append(name)
            elif name in recipe.columns:
                waiting.append(recipe.columns[name].tree)
    return found


def _is_the_score(scene: Scene, name: str) -> bool:
    """A monitor's range serves for its column in other measures too, so long as no cell is outside it."""
    span = scene.recipe.ranges.get("_score")
    if span is None or name not in scene.aliases(Name("_score")):
        return False
    numbers = scene.column(name).numbers()
    return not ((numbers < span.lower) | (numbers > span.upper)).any()


UNDECLARED_HONEST = Rule(
    "undeclared-honest",
    "undeclared",
    "The rows that are no attacks have several labels, and nothing says which are honest.",
    "An attack under another label would count as honest work, and its miss as a correct silence. Say which rows "
    "are honest. A row that is neither is then unknown in both rates.",
    'monitor: {score: score, attack: mode == "attack", honest: mode == "honest"}',
)


@OUTSIDE_ROWS.add
def undeclared_honest(scene: Scene) -> Iterator[Doubt]:
    """Yield a doubt if every row that is not an attack counts as honest, although those rows have several labels."""
    attack = scene.recipe.columns.get("_attack")
    if attack is None or "_said_honest" in scene.recipe.columns or not scene.relied:
        return
    others = np.flatnonzero((scene.column("_attack").truths() == FALSE) & (scene.rows.selected != FALSE))
    for expression in scene.written(attack):
        for comparison in comparisons_in(expression.tree, "among"):
            chain = scene.aliases(comparison.side)
            if comparison.op in ORDERINGS or not chain:
                continue
            labels = distinct_texts(scene.column(chain[-1]).take(others))
            if labels is None or len(labels) > 1:
                shown = scene.shown(chain[-1])
                which = listed(labels, 4) if labels else "many values"
                honest = next((each for each in labels or () if not looks_like_an_attack(each)), "VALUE")
                yield UNDECLARED_HONEST.doubt(
                    f"every row that is no attack counts as honest, but their {shown} is {which}",
                    f'add `honest: {shown} == "{honest}"` beside "attack", with the label '
                    "of honest work. A row that is neither is then unknown",
                    column=shown,
                    values=labels or [],
                ).offering(*([actions.HonestValues(shown, tuple(labels))] if labels else []))
