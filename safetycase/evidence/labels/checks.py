"""Gathers what people said of the judged columns: in `checked` columns, in answers to draws, and in disputes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from safetycase.evidence.labels.keys import RowKeys
from safetycase.evidence.labels.relabelled import relabelled
from safetycase.measures.counter import Rows
from safetycase.records.labels import Check, Labels
from safetycase.tables.table import Codes, Column
from safetycase.tables.values import Value, as_number, as_truth, cell, equal, fold

Mask = NDArray[np.bool_]


class _Version(NamedTuple):
    row: int
    values: Mapping[str, Value]
    blind: bool


@dataclass(frozen=True)
class Checks:
    """The checks of some judged columns. A row has one version for each thing that was said of it."""

    drawn: Mask  # for each row of the table
    given: Mask  # likewise: it has a value in a `checked` column
    answered: Mask  # likewise: it was drawn or given, and has an answer
    rows: Codes  # for each version, its row
    blind: Mask  # for each version, whether it may count for the claim
    versions: Rows  # the versions, as a table


def judge_column(rows: Rows, name: str) -> Column:
    """Return a judged column as the judge gave it."""
    return rows.table.columns.get(name) or rows.evaluator.named(name)


def gather(
    rows: Rows, columns: Sequence[str], keys: RowKeys, labels: Labels, checks: Sequence[tuple[int, Check]]
) -> Checks:
    drawn, given, answered = (np.zeros(rows.table.size, bool) for _ in range(3))
    drawn[[row for key in labels.drawn(keys.data, columns) if (row := keys.row(key)) is not None]] = True
    judge = {name: judge_column(rows, name) for name in columns}
    answers = _in_file(rows, columns)
    given[list(answers)] = True
    versions = []
    for row, check in checks:
        if not (said := {fold(k): cell(v) for k, v in check.values.items() if fold(k) in judge}):
            continue
        if drawn[row] and check.data == keys.data and not check.disputed:
            answers.setdefault(row, []).append(said)
        else:
            versions.append(_Version(row, {name: judge[name][row] for name in columns} | said, False))
    for row, parts in answers.items():
        # One sitting may have answered only some of the columns.
        whole = {name: value for part in parts for name, value in part.items()}
        versions += [_Version(row, whole | part, True) for part in parts]
    answered[list(answers)] = True
    places = np.array([each.row for each in versions], np.intp)
    changed = {
        name: Column(
            _readable(rows, name, [each.values.get(name) for each in versions]), np.arange(len(places))
        )
        for name in columns
    }
    blind = np.array([each.blind for each in versions], bool)
    return Checks(
        drawn, given, answered, places, blind, relabelled(rows.table.take(places), rows.recipe, changed)
    )


def _in_file(rows: Rows, columns: Sequence[str]) -> dict[int, list[dict[str, Value]]]:
    found: dict[int, list[dict[str, Value]]] = {}
    for name in columns:
        if checked := rows.recipe.labels[name].checked:
            column = rows.evaluator.named(checked)
            for row in np.flatnonzero(column.keys() >= 0).tolist():
                found.setdefault(row, [{}])[0][name] = column[row]
    return found


def _readable(rows: Rows, name: str, said: list[Value]) -> list[Value]:
    """Blank the answers that are not in the judge's words: "yes" is not "attack", but it does not mean honest."""
    used = [value for value in judge_column(rows, name).values if value is not None] if said else []
    if not any(as_number(value) is None and as_truth(value) is None for value in used):
        return said
    words = [*used, *rows.recipe.values.get(name, ())]
    fits = {value: any(equal(value, word) for word in words) for value in set(said)}
    return [value if fits[value] else None for value in said]
