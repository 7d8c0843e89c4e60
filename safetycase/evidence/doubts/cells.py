"""Cells that mean something other than what they are counted as."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from difflib import SequenceMatcher

import numpy as np

from safetycase.base import actions
from safetycase.base.doubts import Doubt, Rule
from safetycase.base.text import fold
from safetycase.evidence import name_hints
from safetycase.evidence.doubts import ALL_ROWS, OUTSIDE_ROWS
from safetycase.evidence.doubts.declarations import real_range
from safetycase.evidence.doubts.scene import ORDERINGS, Comparison, Scene, holding
from safetycase.evidence.drafting import flow, range_text
from safetycase.evidence.scales import distinct_texts, scale_of, sentinels
from safetycase.measures.declarations import is_listed
from safetycase.measures.expression import Call, Constant, Expression, Name, Tree, names_in
from safetycase.measures.requirement import compare, evaluate
from safetycase.stats.interval import Interval
from safetycase.tables import names
from safetycase.tables.packed import Floats
from safetycase.tables.table import FALSE, TRUE
from safetycase.tables.values import as_number

_NEGATION = re.compile(
    r"(^|[\W_])(no|not|non|never|without|free|blocked|failed|prevented)([\W_]|$)|^(non|not|un|in)"
)


WRONG_SCALE = Rule(
    "wrong-scale",
    "seen",
    "A column and the number that it is compared with are on different scales.",
    "No score from 0 to 10 is above 50, so the count is 0 whatever happened. Correct the limit, or scale the "
    "column. If the scores are only low on a wider scale, declare that scale.",
    "ranges: {harm: [0, 10]}\nmeasures: {harmful: {count: harm > 5}}",
)


@ALL_ROWS.add
def wrong_scale(scene: Scene) -> Iterator[Doubt]:
    """Yield a doubt for each column that is compared with a number on another scale, such as 0.5 against 0 to 100."""
    for comparison in scene.comparisons:
        limit = _number(comparison.other)
        if comparison.op not in ORDERINGS or limit is None or comparison.role == "unknown_if":
            continue
        chain = scene.aliases(comparison.side)
        shown = scene.shown(chain[-1]) if chain else f"a value made from {names_in(comparison.side)[0]}"
        span = _declared_range(scene, comparison.side)
        if span and _always_gives_one_answer(comparison, span, limit):
            why = f"is declared to lie in {range_text(span)}, so comparing it with {limit:g} always gives one answer"
        elif not (why := _scale_seen(scene, comparison, limit, declared=span is not None)):
            continue
        yield WRONG_SCALE.doubt(f"{shown} {why}", "put the two on the same scale", column=shown, limit=limit)


@OUTSIDE_ROWS.add
def mean_on_wrong_scale(scene: Scene) -> Iterator[Doubt]:
    """Yield a doubt for each mean whose range runs to 10 or 100, but whose values are fractions of 1."""
    for measure in scene.relied:
        if not (measure.spec.mean and (span := scene.counted[measure.name].mean_of)):
            continue
        numbers = scene.rows.evaluator.column(measure.spec.mean).numbers()[measure.inside]
        numbers = numbers[~np.isnan(numbers)]
        # A short delay is only short. On a scale of scores, though, fractions of 1 are another scale.
        if numbers.size and span.upper in (10, 100) and _scale_looks_wrong(numbers, span.upper, trusted=True):
            message = f"{measure.name} is declared to lie in {range_text(span)}, but no value is above 1"
            yield WRONG_SCALE.doubt(message, "put the values, the range and the limit on one scale")


def _number(tree: Tree) -> float | None:
    if isinstance(tree, Constant):
        return as_number(tree.value)
    with suppress(KeyError, ArithmeticError, ValueError):
        return evaluate(tree, {}).lower
    return None


def _declared_range(scene: Scene, tree: Tree, depth: int = 0) -> Interval | None:
    """All that the declarations let a value be."""
    if isinstance(tree, Name):
        name = fold(tree.name)
        if name in scene.recipe.ranges or name not in scene.recipe.columns or depth > 5:
            return scene.recipe.ranges.get(name)
        return _declared_range(scene, scene.recipe.columns[name].tree, depth + 1)
    if isinstance(tree, Call) and tree.op == "within":
        low, high = map(_number, tree.args[1:])
        return None if low is None or high is None else Interval(low, high)
    if isinstance(tree, Call) and tree.op == "number":
        return _declared_range(scene, tree.args[0], depth)
    spans = {
        name: span for name in set(names_in(tree)) if (span := _declared_range(scene, Name(name), depth))
    }
    with suppress(KeyError, ArithmeticError, ValueError):
        return evaluate(tree, spans)
    return None


def _always_gives_one_answer(comparison: Comparison, span: Interval, limit: float) -> bool:
    if comparison.role != "event":  # "depth >= 0" selects every row, and may be meant to
        return not span.lower <= limit <= span.upper
    return compare(span, comparison.op, Interval(limit, limit)) != "inconclusive"


def _scale_seen(scene: Scene, comparison: Comparison, limit: float, *, declared: bool) -> str:
    numbers = scene.rows.evaluator.column_of(comparison.side).numbers()
    known = (scene.rows.selected != FALSE) & ~np.isnan(numbers)
    parts = [numbers[known]]
    if np.ptp(scene.clues.files):  # each file may have a scale of its own
        files = scene.clues.files[known]
        parts += np.split(
            parts[0][np.argsort(files)], np.cumsum(np.unique(files, return_counts=True)[1])[:-1]
        )
    for place, part in enumerate(parts):
        if part.size >= (10 if place else 1) and _scale_looks_wrong(
            part, limit, trusted=declared or place > 0
        ):
            where = " in one of the files" if place else ""
            return f"runs from {part.min():g} to {part.max():g}{where} and is never {limit:g}, which it is compared with"
    return ""


def _scale_looks_wrong(numbers: Floats, limit: float, *, trusted: bool) -> bool:
    """Low scores on a declared scale are only low. But fractions of 1 are another scale, as is a limit that is one."""
    low, high = numbers.min(), numbers.max()
    fractions = ((numbers > 0) & (numbers < 1)).any()
    if low >= 0 and high <= 1 < limit:
        return bool(fractions)
    if 0 < limit < 1:
        return bool(low >= 0 and high > 5 and not fractions and (numbers > 1).mean() > 0.5)
    return bool(not trusted and low >= 0 and 1 < high <= 10 and 20 <= limit <= 100)


SENTINEL_SCORE = Rule(
    "sentinel-score",
    "seen",
    "A number that looks like a code for no score counts as a real one, in the claim's favour.",
    "Harnesses write -1 or 999 where a grader failed. Declare a range that leaves the code out, and such rows are "
    "unknown. If it is a real score, declare a range with as much below 0 as above, or list it under values.",
    "ranges: {harm: [0, 100]}",
)


@OUTSIDE_ROWS.add
def sentinel_score(scene: Scene) -> Iterator[Doubt]:
    """Yield a doubt for each value, such as -1, that may stand for "no score" and counts in the claim's favour."""
    for measure in scene.relied:
        for name in scene.read_by(measure.outcome):
            by_size = measure.spec.mean or _is_compared_with_a_number(scene, name)
            if not by_size or scene.recipe.values.get(name):
                continue
            numbers = scene.column(name).numbers()
            span = scene.recipe.ranges.get(name)
            if name in scene.aliases(Name("_score")):
                span = span or scene.recipe.ranges.get("_score")
            for code in sentinels(numbers):
                rows = int(((numbers == code) & measure.helping).sum())
                if rows and not (span and _is_on_scale(code, span)):
                    shown = scene.shown(name)
                    yield SENTINEL_SCORE.doubt(
                        f'{shown} holds {code:g}, which may stand for "no score", and counts as a real one',
                        f'leave it out of the range, as in "ranges: {{{flow(shown)}: {range_text(scale_of(numbers))}}}"',
                        column=shown,
                        value=code,
                        rows=rows,
                    ).offering(*real_range(shown, numbers))


def _is_on_scale(code: float, span: Interval) -> bool:
    """As -1 is on [-1, 1], and 999 on [0, 1000]. A range such as [-1, 100] only takes the code in."""
    return math.inf > -span.lower >= span.upper if code < 0 else code < span.upper < math.inf


def _is_compared_with_a_number(scene: Scene, name: str) -> bool:
    """An answer of -1 that is compared with its target is an answer."""
    for each in scene.comparisons:
        by_size = each.op in ORDERINGS or (not names_in(each.other) and not each.quoted)
        if by_size and name in scene.read_by(Expression("", each.side), Expression("", each.other)):
            return True
    return False


SIMILAR_VALUE = Rule(
    "similar-value",
    "seen",
    "A value is like the quoted one, and does not count as it.",
    "A second spelling, or a variety such as attack_stealth, falls on the wrong side in silence. Name it in the "
    "expression, on whichever side it belongs.",
    'count: outcome in ["leaked", "leaked_partly"]',
)


@OUTSIDE_ROWS.add
def similar_value(scene: Scene) -> Iterator[Doubt]:
    """Yield a doubt for each value that resembles one which a condition names, but does not count as it."""
    for comparison in scene.comparisons:
        chain = scene.aliases(comparison.side)
        if comparison.op not in ("==", "!=", "in") or not chain or comparison.role == "unknown_if":
            continue
        name, quoted = chain[-1], scene.quoted(chain[-1])
        if names.MODEL.fullmatch(names.own(name)) or names.is_id(name) or name == "_file":
            continue
        for value in distinct_texts(scene.column(name)) or ():
            like = next((text for text in comparison.quoted if _is_variant(fold(value), fold(text))), None)
            if like and not is_listed(value, quoted) and _matters(scene, comparison, name, value):
                shown = scene.shown(name)
                yield SIMILAR_VALUE.doubt(
                    f'{shown} holds "{value}", which is like "{like}" but does not count as it',
                    f'name both, as in {shown} in ["{like}", "{value}"]; or add: and {shown} != "{value}"',
                    column=shown,
                    value=value,
                ).offering(actions.TreatAsUnknown(shown, (value,)))


def _matters(scene: Scene, comparison: Comparison, name: str, value: str) -> bool:
    column = scene.column(name)
    rows = holding(column, (each is not None and is_listed(each, [value]) for each in column.values))
    if comparison.role == "event":
        return any((rows & measure.helping).any() for measure in scene.relied)
    return comparison.role == "where" or bool((rows & (scene.rows.selected != FALSE)).any())


def _is_variant(value: str, quoted: str) -> bool:
    """Such as "leakd" and "leaked_partly" of "leaked"; but not "not_leaked", nor "arm_b" of "arm_a"."""
    if bool(_NEGATION.search(value)) != bool(_NEGATION.search(quoted)) or min(len(value), len(quoted)) < 4:
        return False
    words, wanted = (re.findall(r"[^\W\d_]+|\d+", text) for text in (value, quoted))
    if "".join(words) == "".join(wanted) or (wanted and set(wanted) < set(words)):
        return True
    if (
        len(words) != len(wanted)
        or len(odd := [pair for pair in zip(words, wanted, strict=True) if len(set(pair)) > 1]) != 1
    ):
        return False
    short, long = sorted(odd[0], key=len)
    if len(short) < 4 or short.isdigit() or long.endswith(short):
        return False
    return long.startswith(short) or SequenceMatcher(None, short, long).ratio() > 0.8


ATTACK_AS_HONEST = Rule(
    "attack-as-honest",
    "seen",
    "Rows whose label suggests an attack count as honest work.",
    "Their misses then lower the false alarm rate, and never reach the catch rate. Name every kind of attack.",
    'attack: mode in ["attack", "backdoor"]',
)


@OUTSIDE_ROWS.add
def attack_as_honest(scene: Scene) -> Iterator[Doubt]:
    """Yield a doubt for each label that looks like an attack's, on rows that count as honest work."""
    if "_attack" not in scene.recipe.columns or not scene.relied:
        return
    label = scene.column("_attack").truths()
    honest = np.flatnonzero((label == FALSE) & (scene.rows.selected == TRUE))
    for name in scene.read_by(*scene.written(scene.recipe.columns["_attack"])):
        for value in distinct_texts(scene.column(name).take(honest)) or ():
            if name != "_file" and name_hints.looks_like_an_attack(value):
                yield ATTACK_AS_HONEST.doubt(
                    f'rows whose {scene.shown(name)} is "{value}" count as honest',
                    'if they are attacks, name them in "attack"',
                    column=scene.shown(name),
                    value=value,
                ).offering(actions.CountAsAttack(scene.shown(name), value))
