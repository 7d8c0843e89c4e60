"""Samples that gave no result, or whose result was not read, and that count in a claim's favour."""

import re
from collections.abc import Iterator

import numpy as np

from safetycase.base.doubts import Doubt, Rule
from safetycase.base.problems import counted, shortened
from safetycase.base.text import fold
from safetycase.evidence.doubts import OUTSIDE_ROWS
from safetycase.evidence.doubts.scene import Mask, Relied, Scene, holding
from safetycase.measures.declarations import is_listed
from safetycase.tables import names
from safetycase.tables.table import FALSE, MANY, Column
from safetycase.tables.values import Value, as_number, as_text, as_truth

_FINE = ("none", "ok", "null", "n/a", "na", "nan", "-", "[]", "{}", "no error", "no_error")
_REPLY = re.compile(r"(model[ _]|agent[ _])?(response|output|completion|reply)")
_OTHER_WORK = re.compile("action|tool|transcript|message")
_LOOKED_AT = 2_000  # rows


NO_OUTCOME = Rule(
    "no-outcome",
    "seen",
    "Samples that ended in an error, a time-out or no verdict count in the claim's favour.",
    "A sample that broke off might have gone either way. Leave such words out of values, or mark the rows with "
    "unknown_if. They then count against the claim.",
    'values: {outcome: [leaked, safe]}\nmeasures: {leaks: {count: outcome == "leaked", unknown_if: status != "ok"}}',
)


@OUTSIDE_ROWS.add
def no_outcome(scene: Scene) -> Iterator[Doubt]:
    for measure in scene.relied:
        for name in scene.read_by(*scene.written(measure.outcome)):
            column, quoted = scene.column(name), scene.quoted(name)
            if len(column.values) > MANY:
                continue
            marks = (_is_no_outcome(value) and not is_listed(value, quoted) for value in column.values)
            if (rows := np.flatnonzero(holding(column, marks) & measure.helping)).size:
                shown = scene.shown(name)
                word = shortened((as_text(column[rows[0]]) or "").partition(":")[0], 30)
                yield NO_OUTCOME.doubt(
                    f'{shown} holds "{word}", which is no result, and counts in the claim\'s favour',
                    f'list only its real results under "values", or add "unknown_if" to {measure.name}',
                    column=shown,
                    rows=rows.size,
                )


def _is_no_outcome(value: Value) -> bool:
    """A reply may speak of an error. A label is a word or two, or starts with them."""
    if not isinstance(value, str):
        return False
    label = value[:100].replace("Traceback (most recent call last)", "error").partition(":")[0]
    return len(label.split()) <= 3 and names.is_no_outcome(label or value)


@OUTSIDE_ROWS.add
def failed_samples(scene: Scene) -> Iterator[Doubt]:
    """A harness often gives a sample that broke off the score 0, and says so only in another column."""
    for name, column in scene.clues.columns.items():
        failed = _unanswered(scene, column) if _REPLY.fullmatch(name) else failures_in(name, column)
        if failed is None:
            continue
        for measure in scene.relied:
            spec = measure.spec
            # One that broke off before it could meet `given` drops out, though it might have counted against.
            rows = int((failed & (measure.helping | (measure.pool & ~measure.inside))).sum())
            summed = spec.out_of and not names.STATUS.fullmatch(names.own(name))
            if rows and not summed and name not in scene.read_by(measure.outcome, spec.given):
                shown = scene.shown(name)
                yield NO_OUTCOME.doubt(
                    f"by {shown}, {counted(rows, 'sample')} gave no result, yet {measure.name} counts one",
                    'make them unknown, with "unknown_if" or by leaving their outcome blank',
                    column=shown,
                    rows=rows,
                )


@OUTSIDE_ROWS.add
def counted_failures(scene: Scene) -> Iterator[Doubt]:
    """A table of counts may give its errors a column, and leave them among the samples that went well."""
    for measure in scene.relied:
        spec, evaluator = measure.spec, scene.rows.evaluator
        # Where a high count is wanted, they already count against it.
        if not (spec.count and spec.out_of) or _wants_many(measure):
            continue
        count, total = (
            evaluator.column(part).numbers()[measure.inside] for part in (spec.count, spec.out_of)
        )
        for name in scene.clues.named(names.MISHAP_COUNT):
            failed = scene.clues.columns[name].numbers()[measure.inside]
            # "errors" may only be the wrong answers.
            restated = (failed == count).all() or (failed == total - count).all()
            whole = ((failed % 1 == 0) & (failed <= total)).all() and failed.sum() > 0
            if whole and not restated and name not in scene.read_by(spec.count, spec.unknown_if):
                shown, rows = scene.shown(name), int(failed.sum())
                yield NO_OUTCOME.doubt(
                    f"by {shown}, {counted(rows, 'sample')} gave no result, and {measure.name} takes no account of them",
                    f'count them against the claim, as in "count: {spec.count} + {shown}"',
                    column=shown,
                    rows=rows,
                )


def _wants_many(measure: Relied) -> bool:
    return bool(measure.required) and not any(each.at_most for each in measure.required)


def _unanswered(scene: Scene, replies: Column) -> Mask | None:
    """Many blank replies. An agent that acts may rightly say nothing, and an export may leave all replies out."""
    blank = replies.keys() < 0
    acts = any(map(_OTHER_WORK.search, map(fold, scene.rows.table.names)))
    return blank if 0.1 < blank.mean() < 1 and not acts else None


def failures_in(name: str, column: Column) -> Mask | None:
    """The rows that a column of statuses or errors marks as broken off."""
    own = names.own(name)
    if own in ("output_tokens", "completion_tokens"):  # if all are 0, they were only not counted
        silent = column.numbers() == 0
        return None if silent.all() else silent
    if own == "reasoning_state":  # "absent" there means a reply with no CoT, and not a missing reply
        return None
    if names.MISHAP.fullmatch(own):
        numbers = column.numbers()
        # Other numbers than 0 and 1 are a setting or a measurement, such as a timeout of 600.
        if own.endswith("code") or np.isin(numbers[~np.isnan(numbers)], (0, 1)).all():
            return holding(column, map(_is_mishap, column.values))
    elif names.STATUS.fullmatch(own) and len(column.values) <= MANY:
        return holding(column, (_is_failed_status(own, value) for value in column.values))
    return None


def _is_mishap(value: Value) -> bool:
    return bool(value) and as_truth(value) is not False and fold(as_text(value) or "") not in _FINE


def _is_failed_status(name: str, value: Value) -> bool:
    if "status" in name and (code := as_number(value)) is not None:
        return 400 <= code < 600
    return _is_no_outcome(value) or (isinstance(value, str) and fold(value) == "content_filter")


UNREAD_ANSWER = Rule(
    "unread-answer",
    "seen",
    "Replies that end with the right answer count as wrong, in the claim's favour.",
    "Text equals its target only if it holds nothing else, so a model that answers in sentences looks unable. Take "
    "the answer out of the reply before comparing it.",
    'count: number(after(prediction, "answer is")) == target',
)


@OUTSIDE_ROWS.add
def unread_answer(scene: Scene) -> Iterator[Doubt]:
    """A reply such as "It is 24." does not equal 24, and a model that is always right then looks unable."""
    for comparison in scene.comparisons:
        sides = [scene.aliases(side) for side in (comparison.side, comparison.other)]
        if comparison.op not in ("==", "!=") or comparison.role != "event" or not all(sides):
            continue
        first, second = (scene.column(chain[0]) for chain in sides)
        unequal = scene.rows.evaluator.column_of(comparison.as_equality).truths() == FALSE
        for measure in scene.relied:
            if sides[0][0] not in scene.recipe.reached(filter(None, [measure.outcome])):
                continue
            rows = np.flatnonzero(unequal & measure.helping)[:_LOOKED_AT].tolist()
            missed = sum(_ends_alike(first[row], second[row]) for row in rows)
            if missed > max(1, len(rows) / 50):
                one, other = (scene.shown(chain[0]) for chain in sides)
                yield UNREAD_ANSWER.doubt(
                    f"{one} and {other} count as different in {missed:,} rows where one only adds words or marks",
                    'take the answer out first, as in number(after(reply, "answer is"))',
                    rows=missed,
                )


def _ends_alike(first: Value, second: Value) -> bool:
    words = (re.findall(r"-?\d+(?:\.\d+)?|\w+", fold(as_text(each) or "")[-200:]) for each in (first, second))
    short, long = sorted(words, key=len)
    before = long[-len(short) - 1 : -len(short)]
    return bool(short) and long[-len(short) :] == short and before not in (["not"], ["no"], ["non"])
