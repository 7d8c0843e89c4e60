"""Each margin of a case over its recorded looks, or over the values of a column. It writes nothing."""

import datetime as dt
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from safetycase.base.problems import InputError, counted, suggest
from safetycase.case.evidence_schema import (
    EvidenceSpec,
    ExperimentEvidence,
    ResultsEvidence,
    is_census,
    requirements_of,
)
from safetycase.case.model import Case
from safetycase.evidence.cache import Cache
from safetycase.evidence.files.results import ResultSet
from safetycase.evidence.measurement import measure_rows
from safetycase.evidence.observation import Measured
from safetycase.evidence.pinned.sources import Pinnable
from safetycase.evidence.runs.rows import measure_run
from safetycase.evidence.runs.runnable import Runnable
from safetycase.measures.counter import Rows
from safetycase.measures.definitions import Recipe
from safetycase.measures.expression import Call, Expression, Tree, names_in
from safetycase.operations.rows import of_files, of_run
from safetycase.pipeline import assess
from safetycase.records.withheld import withholding
from safetycase.tables.table import FALSE, Codes
from safetycase.tables.values import as_number, as_text, fold
from safetycase.verdict.assessment import Assessment, NodeResult
from safetycase.verdict.history import checked
from safetycase.verdict.margins.history import evidence_under, formula_margin, histories
from safetycase.verdict.margins.margin import margin_of
from safetycase.verdict.margins.series import Point, Series

MOST_VALUES = 200
ByValue = Mapping[str, Measured]


@dataclass(frozen=True)
class Trend:
    assessment: Assessment
    series: tuple[Series, ...]
    notes: tuple[str, ...] = ()  # on what is left out


def trend(case: Case, node_id: str | None, as_of: dt.date, by: str | None = None) -> Trend:
    """Return the margins of one node, with those below it and the formulas that use it, or else of the whole case."""
    if node_id is not None and node_id not in case.nodes:
        raise InputError(f'"{node_id}" does not exist', suggest(node_id, case.nodes, "its nodes"))
    assessment = assess(case, as_of, cache=(cache := Cache()))
    results = _wanted(assessment, node_id)
    if by is not None:
        with withholding(case.path):
            return _over_column(assessment, results, by, cache)
    series = [each for result in results for each in histories(assessment, result, least=1)]
    shown = {each.node for each in series}
    notes = (
        f"{result.node.id} has no figures: it is {result.status}."
        for result in results
        if result.node.id not in shown and _is_limited(result)
    )
    return Trend(assessment, tuple(series), tuple(notes))


def _is_limited(result: NodeResult) -> bool:
    spec = result.node.spec
    return bool(result.formulas or (isinstance(spec, EvidenceSpec) and requirements_of(spec)))


def _evidence(result: NodeResult) -> list[str]:
    """Return the evidence that a node's own margins come from."""
    if result.evidence:
        return [result.node.id]
    return [each for found in result.formulas for each in evidence_under(result, found.formula)]


def _wanted(assessment: Assessment, node_id: str | None) -> list[NodeResult]:
    below, waiting = set[str](), [node_id] if node_id else list(assessment.nodes)
    while waiting:
        if (each := waiting.pop()) not in below:
            below.add(each)
            node = assessment.case.nodes[each]
            waiting += [*node.supported_by, *node.rebutted_by]
    results = assessment.nodes.values()
    return [each for each in results if each.node.id in below or node_id in _evidence(each)]


def _over_column(assessment: Assessment, results: list[NodeResult], column: str, cache: Cache) -> Trend:
    split, errors, notes = dict[str, ByValue](), dict[str, InputError](), list[str]()
    for node_id in dict.fromkeys(each for result in results for each in _evidence(result)):
        try:
            split[node_id], blank = _by_value(assessment, node_id, column, cache)
        except InputError as error:
            errors[node_id] = error
        else:
            notes += (
                [f'{node_id}: no point includes {counted(blank, "row")} with no "{column}".'] if blank else []
            )
    if not split:
        for node_id, first in errors.items():
            raise InputError(f'"{node_id}" cannot be split by "{column}": {first}', first.problem.hint)
        raise InputError(f'there are no rows to split by "{column}"', "name evidence, or a claim above some")
    series = (each for result in results for each in _series(assessment, result, split, column))
    notes += (f"{node_id} is left out: {error}." for node_id, error in errors.items())
    return Trend(assessment, tuple(each for each in series if each.points), tuple(notes))


def _series(
    assessment: Assessment, result: NodeResult, split: Mapping[str, ByValue], column: str
) -> Iterator[Series]:
    node = result.node
    if result.evidence and isinstance(node.spec, EvidenceSpec):
        for required in requirements_of(node.spec):
            points = (
                Point("value", value, margin)
                for value, measured in split.get(node.id, {}).items()
                for found in checked([required], measured, result.evidence.share)
                if (margin := margin_of(found))
            )
            yield Series(node.id, required.text, tuple(points), column)
    for formula in (each.formula for each in result.formulas):
        under = evidence_under(result, formula)
        today = {
            each: evidence.observation.measured
            for each in under
            if each not in split and (evidence := assessment.nodes[each].evidence) and evidence.usable
        }
        parts = {each: split[each] for each in under if each in split}
        found_points = []
        for value in sorted({value for each in parts.values() for value in each}, key=natural_order):
            seen = today | {each: part[value] for each, part in parts.items() if value in part}
            if margin := formula_margin(assessment, result, formula, seen):
                found_points.append(Point("value", value, margin, borrowed=tuple(today)))
        yield Series(node.id, formula.text, tuple(found_points), column)


def _by_value(assessment: Assessment, node_id: str, column: str, cache: Cache) -> tuple[ByValue, int]:
    """Measure a node's rows once for each value of the column. Also return how many rows have no value."""
    case = assessment.case
    node, runnable = case.nodes[node_id], None
    if isinstance(spec := node.spec, ExperimentEvidence):
        results = of_run(runnable := Runnable(case, node, spec, cache), None)
    elif isinstance(spec, ResultsEvidence):
        results = of_files(Pinnable(case, node, spec, cache), assessment.as_of)
    else:
        raise InputError("it has no rows", 'only evidence from "eval" or "results" has columns')
    results = replace(results, recipe=_without_filter(results.recipe, column))
    found, (groups, blank) = {}, _groups(results, column)
    for value, rows in groups.items():
        part = replace(results, table=results.table.take(rows))
        if runnable:
            found[value] = measure_run(part, runnable.design)
        else:
            measured = measure_rows(part.table, part.recipe)
            found[value] = measured.with_design("census") if is_census(spec) else measured
    return found, blank


def _without_filter(recipe: Recipe, column: str) -> Recipe:
    """Drop each condition on this column alone. A case about one checkpoint selects it, and its trend needs all."""

    def conjuncts(tree: Tree) -> list[Tree]:
        if isinstance(tree, Call) and tree.op == "and":
            return [each for arg in tree.args for each in conjuncts(arg)]
        return [tree]

    kept = (
        Expression(each.text, tree)
        for each in recipe.where
        for tree in conjuncts(each.tree)
        if {*map(fold, names_in(tree))} != {fold(column)}
    )
    return replace(recipe, where=tuple(kept))


def _groups(results: ResultSet, column: str) -> tuple[dict[str, Codes], int]:
    """Return the rows of each value, in natural order, and the number of rows that have none."""
    rows = Rows(results.table, results.recipe)
    cells, selected = rows.evaluator.named(column), np.flatnonzero(rows.selected != FALSE)
    keys = cells.keys()[selected]
    if not (keys >= 0).any():
        raise InputError(f'no row has a value for "{column}"', "choose another column")
    if len(distinct := np.unique(keys[keys >= 0])) > MOST_VALUES:
        message = f'"{column}" has {len(distinct):,} values'
        raise InputError(
            message, f'choose a column with at most {MOST_VALUES}, or compute one under "columns"'
        )
    parts = (selected[keys == key] for key in distinct)
    groups = {(as_text(cells[int(part[0])]) or "").strip(): part for part in parts}
    return {value: groups[value] for value in sorted(groups, key=natural_order)}, int((keys < 0).sum())


_MULTIPLES = {"": 1, "k": 10**3, "m": 10**6, "b": 10**9, "t": 10**12}


def natural_order(value: str) -> list[tuple[int, float, str]]:
    """Return a key that puts 0.25 before 0.5, "step-9" before "step-10", and "500k" before "1M"."""
    if (number := as_number(value)) is not None:
        return [(0, number, "")]
    parts = re.findall(r"([0-9]+)([kmbt](?![a-z]))?|([^0-9]+)", fold(value))
    return [
        (1, 0, text) if text else (0, float(digits) * _MULTIPLES[unit], "") for digits, unit, text in parts
    ]
