"""Lists who checked a judge's labels on these rows, and what they disputed or noted, for reports."""

from collections import defaultdict

from safetycase.evidence.labels.checks import judge_column
from safetycase.evidence.labels.judged import JudgedRows
from safetycase.evidence.observation import Checker, Relabelling, RowRemark
from safetycase.records.labels import Check, Label
from safetycase.tables.values import Value, as_text, as_truth, cell, fold


def checkers(judged: JudgedRows) -> tuple[Checker, ...]:
    """Return the people who answered rows that were drawn from these data, in the order in which they began."""
    found: dict[str, list[Check]] = defaultdict(list)
    for _, check in judged.said:
        if check.values and not check.disputed and check.data == judged.keys.data:
            found[check.by].append(check)
    return tuple(
        Checker(by, len({each.row for each in own}), own[-1].time.date()) for by, own in found.items()
    )


def remarks(judged: JudgedRows) -> tuple[RowRemark, ...]:
    """Return the disputes, and the notes of those who checked drawn rows, oldest first."""
    return tuple(
        RowRemark(
            check.row,
            judged.rows.place(row),
            check.by,
            check.time.date(),
            tuple(
                Relabelling(
                    name,
                    _shown(judge_column(judged.rows, fold(name))[row], value),
                    _shown(cell(value), value),
                )
                for name, value in check.values.items()
                if fold(name) in judged.columns
            ),
            check.note,
            blind=not check.disputed,
        )
        for row, check in judged.said
        if check.disputed or check.note
    )


def _shown(label: Value, answer: Label) -> str | None:
    """Write a label as its question was put: as yes or no, however the file spells a truth value."""
    truth = as_truth(label) if isinstance(answer, bool) else None
    return as_text(label) if truth is None else "yes" if truth else "no"
