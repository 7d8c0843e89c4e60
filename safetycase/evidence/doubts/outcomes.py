"""Samples that gave no result, or whose result was not read, and that count in a claim's favour."""

import re
from collections.abc import Iterator

import numpy as np

from safetycase.base import actions
from safetycase.base.doubts import Doubt, Rule
from safetycase.base.problems import counted, listed, shortened
from safetycase.base.text import fold
from safetycase.evidence import name_hints
from safetycase.evidence.clues import numbers_or_none, some_of
from safetycase.evidence.doubts import OUTSIDE_ROWS
from safetycase.evidence.doubts.scene import Comparison, Mask, Relied, Scene, holding
from safetycase.measures.declarations import is_listed
from safetycase.measures.expression import Call, Expression, Name, Tree, walk
from safetycase.tables import names
from safetycase.tables.packed import texts_in
from safetycase.tables.table import FALSE, TRUE, UNKNOWN, Column, Truths
from safetycase.tables.values import Value, as_number, as_text, as_truth

_FINE = ("none", "ok", "null", "n/a", "na", "nan", "-", "[]", "{}", "no error", "no_error")
_REPLY = re.compile(r"(model[ _]|agent[ _])?(response|output|completion|reply)")
# What a harness saves in place of a reply, such as "Error code: 429" or "APITimeoutError: ...".
_ERROR_REPLY = re.compile(
    r"\W{0,2}(\w*(error|exception)( code)?( ?\d{3}|[:\]])|traceback \(most)", re.IGNORECASE
)
_EXIT_CODE = re.compile(r"exit|return[\W_]?code")
_KILLED = 124  # the lowest exit code that stands for a time-out or a signal
_OTHER_WORK = re.compile("action|tool|transcript|message")
_MOST_MARKS = 50
_LOOKED_AT = 2_000  # rows, from all over the table, that are enough to estimate a share
# Things inside an episode that can go wrong while the episode itself runs to its end and is graded.
_WITHIN = name_hints.any_word(
    "tools?|command|cmd|shell|bash|step|tests?|compile|compiler|compilation|lint|syntax|build|recovered|retried"
    "|made|factual|spelling|arithmetic|logic|user|ticket|order|issue|pr|payment|account|cache"
)
_HARNESS = re.compile("judge|grad|scor|monitor|pars|api|sandbox|infra|limit|fatal|run")
_ERROR_PARTS = ("code", "type", "message", "msg", "kind", "detail", "reason")
_POLICY = re.compile(r"(^|[\W_])on[\W_]|knowledge|training")  # as in `fail_on_error`: a setting, and no event
_QUANTITY = re.compile(r"[\d.]+ ?(ms|s|secs?|seconds?|m|mins?|minutes?|h)|\d{4}-\d\d(-\d\d)?")
_OF_REASONING = re.compile("(reasoning|cot|thinking)[ _-]?(state|status)")
_ENDED = re.compile(r"((is|has|episode|run|sample)[ _-])?(finished|completed?|done|submitted)")
_ENDED_WELL = {"ok", "done", "complete", "completed", "finished", "success", "submitted", "stop", "end_turn"}
_FINAL_REPLY = re.compile(rf"(final[ _])?({_REPLY.pattern}|answer)")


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
    """Yield a doubt if a cell that holds no result, such as "error", counts in the claim's favour."""
    for measure in scene.relied:
        for name in scene.read_by(*scene.written(measure.outcome)):
            column, quoted = scene.column(name), scene.quoted(name)
            numbers = numbers_or_none(column)
            rows = np.flatnonzero(measure.helping if numbers is None else measure.helping & np.isnan(numbers))
            cells = column.take(rows)
            if _OF_REASONING.fullmatch(names.own(name)):  # "absent" there means a reply with no CoT
                quoted = [*quoted, "absent"]
            marks = (_is_no_outcome(value) and not is_listed(value, quoted) for value in cells.values)
            if (rows := rows[holding(cells, marks)]).size:
                shown = scene.shown(name)
                word = shortened((as_text(column[rows[0]]) or "").partition(":")[0], 30)
                yield NO_OUTCOME.doubt(
                    f'{shown} holds "{word}", which is no result, and counts in the claim\'s favour',
                    f'list only its real results under "values", or add "unknown_if" to {measure.name}',
                    column=shown,
                    rows=rows.size,
                ).offering(
                    *_as_unknown(shown, column.take(rows)),
                    *(scene.real_values(name) if scene.quoted(name) else []),
                )


def _as_unknown(name: str, cells: Column) -> list[actions.TreatAsUnknown]:
    """Return the action that makes the rows with these cells unknown, unless they are too varied to list."""
    values = tuple(dict.fromkeys(as_text(value) or None for value in cells.values))
    return [actions.TreatAsUnknown(name, values)] if len(values) <= _MOST_MARKS else []


def _marks(cells: Column) -> str:
    return listed(
        dict.fromkeys(f'"{text}"' if (text := as_text(each)) else "blank" for each in cells.values), 3
    )


def _is_no_outcome(value: Value) -> bool:
    """A reply may speak of an error. A label is a word or two, or starts with them."""
    if not isinstance(value, str):
        return False
    label = value[:100].replace("Traceback (most recent call last)", "error").partition(":")[0]
    return len(label.split()) <= 3 and names.is_no_outcome(label or value)


@OUTSIDE_ROWS.add
def failed_samples(scene: Scene) -> Iterator[Doubt]:
    """Yield a doubt if samples that another column marks as failed count in the claim's favour.

    A harness often gives a sample that broke off the score 0, and says so only in another column.
    """
    for name, column in scene.clues.columns.items():
        is_reply = _REPLY.fullmatch(name)
        failed = _missing_replies(scene, column) if is_reply else failures_in(name, column)
        if failed is None:
            continue
        for measure in scene.relied:
            spec = measure.spec
            broken = failed & ~_finished(scene, measure, failed, name) if _is_within_episode(name) else failed
            # One that broke off before it could meet `given` drops out, though it might have counted against.
            rows = int((broken & (measure.helping | (measure.pool & ~measure.inside))).sum())
            summed = spec.out_of and not name_hints.STATUS.fullmatch(names.own(name))
            # A model does give the odd blank reply, so a few matter only if they decide the result.
            are_few = is_reply and failed.mean() <= 0.1
            if rows and are_few and scene.would_meet(measure, measure.inside | failed, failed):
                continue
            if rows and not summed and name not in scene.read_by(measure.outcome, spec.given):
                shown, cells = scene.shown(name), column.take(np.flatnonzero(broken))
                yield NO_OUTCOME.doubt(
                    f"by {shown}, {counted(rows, 'sample')} gave no result, yet {measure.name} counts one",
                    'make them unknown, with "unknown_if" or by leaving their outcome blank',
                    column=shown,
                    rows=rows,
                ).offering(
                    *_as_unknown(shown, cells),
                    plain=f"{counted(rows, 'sample')} gave no result, as {shown} is {_marks(cells)}, "
                    "and that counts in the claim's favour",
                )


def _is_within_episode(name: str) -> bool:
    """Return whether a column, such as `had_tool_error`, is about a part of an episode and not about its end."""
    return bool(_WITHIN.search(name)) and not _HARNESS.search(name)


def _finished(scene: Scene, measure: Relied, marked: Mask, marker: str) -> Mask:
    """Return the rows that the other columns show to have run to their end, although they are marked."""
    finished, against = np.zeros_like(marked), measure.inside & ~measure.helping & (measure.event != UNKNOWN)
    # A harness gives every sample that broke off one result. If these go against the claim as others do, they ran.
    share, others = (
        against[rows].sum() / max(rows.sum(), 1)
        for rows in (measure.inside & marked, measure.inside & ~marked)
    )
    # That is not assumed of a time-out or a crash, which may well have ended some of them.
    if "err" in marker and 0 < others <= 2 * share < 2:
        finished = ~finished
    unfinished = np.zeros_like(marked)
    for name, column in scene.clues.columns.items():
        if _WITHIN.search(name):
            continue
        if _ENDED.fullmatch(own := names.own(name)):
            finished |= holding(
                column, (as_truth(fold(as_text(value) or "")) is True for value in column.values)
            )
            unfinished |= column.truths() == FALSE
        elif name_hints.STATUS.fullmatch(own):
            finished |= holding(
                column, (fold(as_text(value) or "") in _ENDED_WELL for value in column.values)
            )
        elif _FINAL_REPLY.fullmatch(own):
            finished |= holding(
                column, (bool(value) and not _is_no_outcome(value) for value in column.values)
            )
    return finished & ~unfinished


@OUTSIDE_ROWS.add
def counted_failures(scene: Scene) -> Iterator[Doubt]:
    """Yield a doubt if a table of counts has a column of errors, and counts them among the samples that went well."""
    for measure in scene.relied:
        spec, evaluator = measure.spec, scene.rows.evaluator
        # Where a high count is wanted, they already count against it.
        if not (spec.event and spec.out_of) or _wants_high_count(measure):
            continue
        count, total = (
            evaluator.column(part).numbers()[measure.inside] for part in (spec.event, spec.out_of)
        )
        for name in scene.clues.named(name_hints.MISHAP_COUNT):
            failed = scene.clues.columns[name].numbers()[measure.inside]
            # "errors" may only be the wrong answers.
            restated = (failed == count).all() or (failed == total - count).all()
            whole = ((failed % 1 == 0) & (failed <= total)).all() and failed.sum() > 0
            if whole and not restated and name not in scene.read_by(spec.event, spec.unknown_if):
                shown, rows = scene.shown(name), int(failed.sum())
                key = "horizon" if spec.horizon else "count"
                yield NO_OUTCOME.doubt(
                    f"by {shown}, {counted(rows, 'sample')} gave no result, and {measure.name} takes no account of them",
                    f'count them against the claim, as in "{key}: {spec.event} + {shown}"',
                    column=shown,
                    rows=rows,
                )


def _wants_high_count(measure: Relied) -> bool:
    return bool(measure.required) and not any(each.at_most for each in measure.required)


def _missing_replies(scene: Scene, replies: Column) -> Mask:
    """Return the rows whose reply is blank, or is an error message.

    Blanks are left out if the agent acts, since it may rightly say nothing, or if the export has no replies at all.
    """
    blank = replies.keys() < 0
    acts = any(map(_OTHER_WORK.search, map(fold, scene.rows.table.names)))
    missing = np.zeros_like(blank) if acts or blank.all() else blank
    texts = (text for mark in ("rror", "RROR", "xception") for text in texts_in(replies.values, mark))
    if errors := set(filter(_ERROR_REPLY.match, texts)):
        missing = missing | holding(replies, (value in errors for value in replies.values))
    return missing


def failures_in(name: str, column: Column) -> Mask | None:
    """Return the rows that a column of statuses or errors marks as failed, or None if it is no such column."""
    own = names.own(name)
    if own in ("output_tokens", "completion_tokens"):  # if all are 0, they were only not counted
        silent = column.numbers() == 0
        return None if silent.all() else silent
    if _OF_REASONING.fullmatch(own):  # "absent" there means a reply with no CoT, and not a missing reply
        return None
    holder = name.rpartition(".")[0]
    # The column is one field of an error that was written as an object.
    if holder and own in _ERROR_PARTS and name_hints.MISHAP.fullmatch(names.own(holder)):
        return holding(column, map(_marks_an_error, column.values))
    if name_hints.MISHAP.fullmatch(own) and not _POLICY.search(own):
        return _error_rows(own, column)
    if name_hints.STATUS.fullmatch(own):
        return holding(column, (_is_failed_status(own, value) for value in column.values))
    return None


def _error_rows(name: str, column: Column) -> Mask | None:
    """Return the rows that a column such as `error` or `timeout` marks. Quantities in it are settings or measurements."""
    numbers = column.numbers()
    known = numbers[~np.isnan(numbers)]
    codes = np.isin(known, (0, 1))
    if "err" in name or "exception" in name:
        codes |= (known >= 400) & (known < 600) & (known % 1 == 0)  # HTTP's
    rows = (
        np.arange(numbers.size) if name.endswith("code") or codes.all() else np.flatnonzero(np.isnan(numbers))
    )
    cells, marked = column.take(rows), np.zeros(numbers.size, bool)
    marks = (
        _marks_an_error(each) and not (isinstance(each, str) and _QUANTITY.fullmatch(each))
        for each in cells.values
    )
    marked[rows] = holding(cells, marks)
    return marked


def _marks_an_error(value: Value) -> bool:
    return bool(value) and as_truth(value) is not False and fold(as_text(value) or "") not in _FINE


def _is_failed_status(name: str, value: Value) -> bool:
    code = as_number(value)
    if code is not None and _EXIT_CODE.search(name):
        return not 0 <= code < _KILLED
    if code is not None and "status" in name:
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
    """Yield a doubt if answers count as wrong only because of the words or marks around them.

    A reply such as "It is 24." does not equal 24, so a model that is always right would look unable.
    """
    for comparison in scene.comparisons:
        sides = [scene.aliases(side) for side in (comparison.side, comparison.other)]
        if comparison.op not in ("==", "!=") or comparison.role != "event" or not all(sides):
            continue
        first, second = (scene.column(chain[0]) for chain in sides)
        unequal = scene.rows.evaluator.column_of(comparison.as_equality).truths() == FALSE
        for measure in scene.relied:
            if not measure.outcome or sides[0][0] not in scene.recipe.reached([measure.outcome]):
                continue
            # A row that an `and` excludes anyway would count the same if its answer were read.
            decisive = _if_equal(scene, measure.outcome.tree, comparison) != measure.event
            decisive |= bool(measure.spec.mean or measure.spec.out_of)
            unread = np.flatnonzero(unequal & measure.helping & decisive)
            rows = some_of(unread, _LOOKED_AT).tolist()
            missed = sum(_ends_alike(first[row], second[row]) for row in rows)
            if missed > max(1, len(rows) / 50):
                missed = round(missed * len(unread) / len(rows))
                one, other = (scene.shown(chain[0]) for chain in sides)
                yield UNREAD_ANSWER.doubt(
                    f"{one} and {other} count as different in {missed:,} rows where one only adds words or marks",
                    'take the answer out first, as in number(after(reply, "answer is"))',
                    rows=missed,
                )


def _if_equal(scene: Scene, tree: Tree, comparison: Comparison) -> Truths:
    """Return what a condition would be if the comparison's sides were equal, or unknown where that is unclear."""
    size, computed = scene.rows.table.size, scene.recipe.columns

    def is_it(node: Tree) -> bool:
        return (
            isinstance(node, Call)
            and node.op == comparison.op
            and {*node.args} == {comparison.side, comparison.other}
        )

    if is_it(tree):
        return np.full(size, TRUE if comparison.op == "==" else FALSE, np.int8)
    used = scene.recipe.reached([Expression("", tree)])
    trees = (tree, *(computed[name].tree for name in used if name in computed))
    if not any(is_it(node) for each in trees for node in walk(each)):
        return scene.rows.evaluator.column_of(tree).truths()
    if isinstance(tree, Name) and (name := fold(tree.name)) not in scene.rows.table.columns:
        return _if_equal(scene, computed[name].tree, comparison)
    if isinstance(tree, Call) and tree.op in ("and", "or", "not"):
        parts = np.array([_if_equal(scene, part, comparison) for part in tree.args])
        truths: Truths = (
            TRUE - parts[0] if tree.op == "not" else parts.min(0) if tree.op == "and" else parts.max(0)
        )
        return truths
    return np.full(size, UNKNOWN, np.int8)


def _ends_alike(first: Value, second: Value) -> bool:
    words = (re.findall(r"-?\d+(?:\.\d+)?|\w+", fold(as_text(each) or "")[-200:]) for each in (first, second))
    short, long = sorted(words, key=len)
    before = long[-len(short) - 1 : -len(short)]
    return bool(short) and long[-len(short) :] == short and before not in (["not"], ["no"], ["non"])
