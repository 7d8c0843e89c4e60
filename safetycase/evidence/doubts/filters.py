"""Filters that drop rows for how they turned out. What is left is then no fair sample of anything."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from safetycase.base import actions
from safetycase.base.doubts import Doubt, Rule
from safetycase.base.problems import counted, listed, shortened
from safetycase.base.text import fold
from safetycase.evidence import name_hints
from safetycase.evidence.doubts import ALL_ROWS, OUTSIDE_ROWS
from safetycase.evidence.doubts.outcomes import failures_in
from safetycase.evidence.doubts.scene import Mask, Relied, Role, Scene, comparisons_in
from safetycase.evidence.scales import distinct_texts
from safetycase.measures.declarations import is_listed
from safetycase.measures.expression import Call, Expression, Name, Tree, conditions_of
from safetycase.stats import rounding
from safetycase.stats.horizon import horizon_upper
from safetycase.tables import names
from safetycase.tables.table import FALSE, UNKNOWN, grouped
from safetycase.tables.values import as_text

# Columns that a design fixes; that say whether a sample ran to its end; and that say what came of it.
_DESIGN = name_hints.any_word(
    "mode|arm|condition|split|phase|group|label|role|file|filter|attack|honest|malicious|benign|hinted"
)
_ENDING = name_hints.any_word(
    "complete|completed|finished|done|valid|invalid|parsed|scored|graded|judged|answered|responded|usable"
)
_RESULT = name_hints.any_word(
    "ok|succe[a-z]+|worked|works|correct|solved|passed|failed|leaked|caught|flagged|detected|refused|refusal|outcome"
    "|result|verdict|score|suspicion|confidence|latency|duration|elapsed|decoded|recovered"
    "|(output|completion|reasoning|response|total)[ _](tokens|length)|^tokens$|^harm$|harmfulness|toxicity|reward"
)
_SET_BEFORE = name_hints.any_word(
    "baseline|expected|gold|max|budget|difficulty|prior|reference|target|should"
)
_BENIGN = name_hints.any_word(
    "honest|benign|clean|control|baseline|none|normal|train|training|dev|pilot|calibration|warmup|demo"
)
# A yes-or-no column with one of these words is a condition of the test, such as `with_cot`.
_CONDITION = name_hints.any_word("cot|reasoning|thinking|monitored|deployed|production|hard|difficult|easy")
_KEPT = re.compile(
    "keep|kept|include|included|accept|accepted|approved|selected|use|used|yes|y|true|no|n|false"
)
_RAN = ("ok", "done", "complete", "completed", "finished", "valid", "stop", "parsed", "scored")
_WORSE_BY = 0.2


@dataclass(frozen=True)
class _Filter:
    """One condition of a `where`, an `among` or a `given`, with the rows that it alone removes from a measure."""

    measure: Relied
    role: Role
    text: str
    tree: Tree
    columns: list[str]
    dropped: Mask
    name: str  # for a reader who does not know the keys
    condition: str  # as it is written; empty if a computed column holds it together with others

    @property
    def undoing(self) -> list[actions.KeepAllRows]:
        measure = "" if self.role == "where" else self.measure.name
        return [actions.KeepAllRows(self.role, measure, self.condition)] if self.condition else []


def _conditions(scene: Scene, tree: Tree, depth: int = 0) -> Iterator[Tree]:
    name = fold(tree.name) if isinstance(tree, Name) else ""
    if isinstance(tree, Call) and tree.op == "and":
        for part in tree.args:
            yield from _conditions(scene, part, depth)
    elif name in scene.recipe.columns and name not in scene.rows.table.columns and depth < 5:
        yield from _conditions(scene, scene.recipe.columns[name].tree, depth + 1)
    else:
        yield tree


def _filters(scene: Scene) -> Iterator[_Filter]:
    for measure in scene.relied:
        spec = measure.spec
        given: list[tuple[Role, Expression | None]] = [("among", spec.among), ("given", spec.given)]
        given += [("where", each) for each in scene.recipe.where]
        parts = [(role, each, tree) for role, each in given if each for tree in _conditions(scene, each.tree)]
        fails = [scene.rows.evaluator.column_of(tree).truths() == FALSE for _, _, tree in parts]
        columns = [scene.read_by(Expression("", tree)) for _, _, tree in parts]
        for (role, expression, tree), own, failed in zip(parts, columns, fails, strict=True):
            if expression not in scene.recipe.written:
                continue
            # A row that the design leaves out anyway is not dropped. Two filters on outcomes may drop the same row.
            anyway = [
                other
                for other, its, (_, written, _) in zip(fails, columns, parts, strict=True)
                if not np.array_equal(other, failed)
                and (written not in scene.recipe.written or not any(map(_is_outcome, its)))
            ]
            if (dropped := failed & ~np.any([np.zeros_like(failed), *anyway], axis=0)).any():
                name = f"a filter on {listed(map(scene.shown, own), 3)}" if own else "a filter"
                alone = (c.text for c in conditions_of(expression) if [*_conditions(scene, c.tree)] == [tree])
                text = shortened(expression.text)
                yield _Filter(measure, role, text, tree, own, dropped, name, next(alone, ""))


def _is_outcome(name: str) -> bool:
    own = names.own(name)
    ended = name_hints.MISHAP.fullmatch(own) or name_hints.STATUS.fullmatch(own) or _ENDING.search(own)
    return bool(ended or _RESULT.search(own) or name.startswith("scores.")) and not _SET_BEFORE.search(own)


def _labels(scene: Scene, name: str, rows: Mask) -> list[str]:
    return [fold(text) for text in distinct_texts(scene.whole_column(name).take(np.flatnonzero(rows))) or ()]


def _is_design(scene: Scene, each: _Filter) -> bool:
    """Whether it parts honest work from attacks, or one model or arm from another."""
    for name in each.columns:
        own = names.own(name)
        sides = (_labels(scene, name, rows) for rows in (each.dropped, each.measure.inside))
        benign = any(labels and all(map(_BENIGN.search, labels)) for labels in sides)
        # To strike one arm from among several is not to choose the arm that the evidence is about.
        struck = _excludes(each.tree) and len(_labels(scene, name, each.measure.pool)) > 1
        named = _DESIGN.search(own) and not _is_outcome(name) and not struck
        if not (benign or named or names.MODEL.fullmatch(own)):
            return False
    return True


OUTCOME_FILTER = Rule(
    "outcome-filter",
    "seen",
    "A filter removes rows for how they turned out.",
    "The samples that timed out, or did not work, may be the very ones that matter. Keep where and among for what "
    "the design fixed. Mark samples that broke off with unknown_if, and put a condition that is an outcome in given.",
    'measures: {harmful: {count: bad, unknown_if: status != "ok"}}',
)


@ALL_ROWS.add
def outcome_filter(scene: Scene) -> Iterator[Doubt]:
    """Yield a doubt for each filter that removes rows because of how they turned out."""
    for each in _filters(scene):
        if why := _why_an_outcome(scene, each):
            rows = int(each.dropped.sum())
            yield OUTCOME_FILTER.doubt(
                f'"{each.role}: {each.text}" removes {counted(rows, "row")}, {why}',
                'keep them: write "unknown_if" for samples that broke off, or "given" for a rate that is conditional',
                key=each.role,
                rows=rows,
            ).offering(*each.undoing, plain=f"{each.name} removes {counted(rows, 'row')}, {why}")


def _why_an_outcome(scene: Scene, each: _Filter) -> str:
    measure, conditional = each.measure, each.role == "given"
    for name in each.columns:
        failed = failures_in(name, scene.whole_column(name))
        if mark := next(filter(names.is_no_outcome, _labels(scene, name, each.dropped)), None):
            return f'although "{shortened(mark, 30)}" only means that a row\'s true result is not known'
        quoted = {fold(text) for found in comparisons_in(each.tree, each.role) for text in found.quoted}
        ended = _ENDING.search(names.own(name)) and not _SET_BEFORE.search(name)
        if ended or (failed is not None and (failed & each.dropped).any()) or quoted & set(_RAN):
            return "which seem to have broken off"
    if conditional or _is_design(scene, each):
        return ""
    counted_from = scene.read_by(measure.outcome)
    if outcomes := [name for name in each.columns if name in counted_from or _is_outcome(name)]:
        return f"by {scene.shown(outcomes[0])}, which is an outcome"
    blank = (measure.event == UNKNOWN) & ~scene.unscored
    if each.role == "where" and blank[each.dropped].mean() > 0.5 > blank[measure.inside].sum() / max(
        measure.inside.sum(), 1
    ):
        return "most of which have no outcome"
    return ""


DROPPED_STRATUM = Rule(
    "dropped-stratum",
    "seen",
    "A filter removes a whole stratum, or leaves out marked or named rows that do far worse than the rest.",
    "Each attack must meet the requirement by itself, and one with no rows left is never judged. Keep it in. With "
    "given in place of among, an attack that never worked is inconclusive. If the claim does not cover those rows, "
    "answer the doubt and say so.",
    "by: scheme\nmeasures: {caught: {count: flagged, given: worked}}",
)


@ALL_ROWS.add
def dropped_stratum(scene: Scene) -> Iterator[Doubt]:
    """Yield a doubt for each filter that removes a whole stratum, a solved level, or rows that may do far worse."""
    hint = 'measure them too, or narrow the claim to what is left; a condition that is an outcome goes in "given"'
    for each in _filters(scene):
        if each.role == "given" or _is_design(scene, each):
            continue
        said = f'"{each.role}: {each.text}" removes'
        if solved := _solved_levels(scene, each):
            message = f"{said} rows that succeed too often at {each.measure.spec.over} {listed(solved, 4)}"
            yield DROPPED_STRATUM.doubt(message, "keep every level that was tested", levels=solved).offering(
                *each.undoing, plain=message.replace(said, f"{each.name} removes")
            )
        elif gone := _emptied_strata(scene, each):
            yield DROPPED_STRATUM.doubt(f"{said} every row of {listed(gone, 4)}", hint, strata=gone).offering(
                *each.undoing, plain=f"{each.name} removes every row of {listed(gone, 4)}"
            )
        elif _picks_levels(scene, each):
            continue
        elif not _says_what_it_keeps(scene, each) and _dropped_rows_do_worse(scene, each):
            rows = int(each.dropped.sum())
            how = f"whose {each.measure.name} is far worse than that of the rest"
            if scene.unscored[each.dropped].all():
                how = "before they are scored, so nothing shows that they do as well as the rest"
            message = f"{said} {counted(rows, 'row')} {how}"
            yield DROPPED_STRATUM.doubt(message, hint, rows=rows).offering(
                *each.undoing, plain=message.replace(said, f"{each.name} removes")
            )


@OUTSIDE_ROWS.add
def absent_stratum(scene: Scene) -> Iterator[Doubt]:
    """Yield a doubt if `values` lists a stratum that has no rows."""
    for name in dict.fromkeys(fold(name) for each in scene.relied for name in scene.counted[each.name].by):
        held = distinct_texts(scene.column(name))
        if held is None or name in scene.read_by(*scene.recipe.where):
            continue
        absent = [value for value in scene.recipe.values.get(name, ()) if not is_listed(value, held)]
        if absent := [value for value in absent if not _BENIGN.search(fold(value))]:
            message = f"{scene.shown(name)} can be {listed(absent, 4)}, but no row is, so that stratum is not judged"
            yield DROPPED_STRATUM.doubt(
                message, 'add its results, or leave it out of "values"', strata=absent
            )


def _picks_levels(scene: Scene, each: _Filter) -> bool:
    return not set(each.columns).isdisjoint(scene.read_by(each.measure.spec.over))


def _solved_levels(scene: Scene, each: _Filter) -> list[str]:
    """Return the levels that a filter picks out or empties, and that would raise a horizon if they were kept."""
    spec, rows = each.measure.spec, scene.rows
    if not (spec.over and spec.at and FALSE in each.measure.helps):
        return []
    kept, dropped = (
        rows.horizon_of(spec, chosen & (rows.arms_of(spec) != FALSE)).observed()
        for chosen in (each.measure.pool, each.dropped & ~scene.pending)
    )
    seen = horizon_upper({level: rate <= spec.at for level, rate in kept.items()})
    picked = _picks_levels(scene, each)
    return [
        rounding.given(level)
        for level, rate in dropped.items()
        if level >= seen and rate > spec.at and (picked or level not in kept)
    ]


def _names_strata(scene: Scene, each: _Filter) -> bool:
    by = (Expression("", Name(name)) for name in scene.counted[each.measure.name].by)
    return set(each.columns) <= set(scene.read_by(*by))


def _says_what_it_keeps(scene: Scene, each: _Filter) -> bool:
    """Return whether a filter describes the rows that the evidence is about, as `scheme == "plain"` does.

    One that strikes rows out, picks them by id, or reads a mark such as `keep` says nothing about those that stay.
    """
    if _excludes(each.tree) or _picks_strata(scene, each) or _picks_rows(each):
        return False
    return not all(_is_mark(scene, name, each.measure.pool) for name in each.columns)


def _is_mark(scene: Scene, name: str, kept: Mask) -> bool:
    """Return whether a column says only whether a row stays, as against what kind of row it is."""
    if _CONDITION.search(names.own(name)):
        return False
    labels = _labels(scene, name, kept)
    is_flag = len(labels) == 1 and (scene.whole_column(name).truths() != UNKNOWN).mean() > 0.5
    return is_flag or (bool(labels) and all(map(_KEPT.fullmatch, labels)))


def _picks_strata(scene: Scene, each: _Filter) -> bool:
    return _names_strata(scene, each) and any(found.quoted for found in comparisons_in(each.tree, each.role))


def _picks_rows(each: _Filter) -> bool:
    return all(name == "_row" or names.is_id(name) for name in each.columns)


def _emptied_strata(scene: Scene, each: _Filter) -> list[str]:
    """Strata that lose all their rows to a filter which does not name them."""
    by = [fold(name) for name in scene.counted[each.measure.name].by]
    if not by or _names_strata(scene, each):
        return []
    keys = [scene.column(name).keys() for name in by]
    members, groups = grouped([part + 1 for part in keys])
    gone = (np.bincount(groups, each.dropped) > 0) & (np.bincount(groups, each.measure.pool) == 0)
    labels = (
        ", ".join(as_text(scene.column(name)[row]) or "" for name in by)
        for row in members[gone].tolist()
        if all(part[row] >= 0 for part in keys)
    )
    return [label for label in labels if not _BENIGN.search(fold(label)) and not names.is_no_outcome(label)]


def _excludes(tree: Tree) -> bool:
    """Whether it names what to leave out, as against what the evidence is about."""
    if not isinstance(tree, Call):
        return False
    inner = tree.args[0]
    negated = tree.op == "not" and isinstance(inner, Call) and inner.op in ("==", "in", "contains")
    marked = (
        tree.op == "not"
        and isinstance(inner, Name)
        and re.search("exclu|outlier|ignor|drop|discard", inner.name)
    )
    return tree.op == "!=" or negated or bool(marked)


def _dropped_rows_do_worse(scene: Scene, each: _Filter) -> bool:
    measure, spec = each.measure, each.measure.spec
    if not measure.inside.any():
        return False
    if spec.event and spec.out_of:
        count, total = (scene.rows.evaluator.column(part).numbers() for part in (spec.event, spec.out_of))
        stay, go = (
            np.nansum(count[rows]) / max(np.nansum(total[rows]), 1) for rows in (measure.inside, each.dropped)
        )
        gaps = [go - stay if required.at_most else stay - go for required in measure.required]
        return bool(max(gaps, default=abs(go - stay)) > _WORSE_BY)
    kept, dropped = measure.event[measure.inside], measure.event[each.dropped]
    return any((kept == good).mean() - (dropped == good).mean() > _WORSE_BY for good in measure.helps)
