"""Finds the columns that may hold a judge's labels, and the sparse columns that seem to check them."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from safetycase.base.problems import counted
from safetycase.evidence.drafting import flow
from safetycase.operations.columns.survey import ColumnSurvey, Survey
from safetycase.tables.names import own
from safetycase.tables.table import TRUE, UNKNOWN, Codes, Column
from safetycase.tables.values import as_text, fold

_JUDGE = re.compile(r"judge|grader|graded|rater|llm|gpt|claude|gemini")
_CHECK = re.compile(r"human|manual|(^|[\W_])hand|check|verif|gold|truth|review|audit|annotat|expert|person")
_MONITOR = re.compile("monitor|flag|caught|detected|suspici")  # what is measured is no label
_MOST_VALUES = 8


@dataclass(frozen=True)
class Checked:
    """A sparse column that seems to hold someone's checks of a full one."""

    column: str
    checks: str
    compared: int  # rows with a value in both
    differ: int
    named: bool  # its name suggests checks. Otherwise only its values do

    def __str__(self) -> str:
        found = (
            f"disagrees with {self.column} on {self.differ:,} of"
            if self.differ
            else f"agrees with {self.column} on all"
        )
        return f"{self.checks} is mostly blank, and {found} {counted(self.compared, 'row')} where both have a value."


def checked_columns(survey: Survey) -> list[Checked]:
    """Pair each sparse column of labels with the full column that it most likely checks, if any."""
    labels = [column for column in survey.columns if _may_be_label(column)]
    full = [column for column in labels if 2 * column.unknown < survey.rows and column.distinct > 1]
    found = []
    for sparse in (column for column in labels if 2 * column.unknown >= survey.rows):
        fits = (fit for column in full if (fit := _compare(survey, column, sparse)))
        if best := max(fits, key=lambda fit: fit[0], default=None):
            found.append(best[1])
    return found


def _may_be_label(column: ColumnSurvey) -> bool:
    few = column.two_valued or (column.kind == "text" and 0 < column.distinct <= _MOST_VALUES)
    return few and not _MONITOR.search(fold(column.name))


def _compare(
    survey: Survey, full: ColumnSurvey, sparse: ColumnSurvey
) -> tuple[tuple[bool, float], Checked] | None:
    """Return how well two columns fit as labels and checks: whether one is named after the other, then Cohen's kappa."""
    if full.two_valued != sparse.two_valued:
        return None
    values = {fold(value.strip()): code for code, (value, _) in enumerate(full.commonest)}
    labels, checks = (_codes(survey.table.columns[fold(each.name)], each, values) for each in (full, sparse))
    both = (labels >= 0) & (checks >= 0)
    if not (compared := int(both.sum())):
        return None
    labels, checks = labels[both], checks[both]
    differ = int((labels != checks).sum())
    chance = sum(float(np.mean(labels == code) * np.mean(checks == code)) for code in np.unique(labels))
    kappa = (1 - differ / compared - chance) / (1 - chance) if chance < 1 else 0.0
    named = bool(_CHECK.search(own(fold(sparse.name))))
    akin = bool(_subject(full.name) & _subject(sparse.name))
    alike = compared >= 20 and kappa >= (0.2 if named or akin else 0.6)
    if not (alike or (named and (akin or 2 * differ < compared))):
        return None
    return (akin, kappa), Checked(full.name, sparse.name, compared, differ, named)


def _subject(name: str) -> set[str]:
    """Return the words of a column's name that say what it is about, and not who filled it in."""
    words = re.split(r"[\W_]+", own(fold(name)))
    return {word for word in words if len(word) > 2 and not (_CHECK.search(word) or _JUDGE.search(word))}


def _codes(cells: Column, column: ColumnSurvey, values: dict[str, int]) -> Codes:
    """Number each row by its label, with -1 where it has none of these values."""
    if column.two_valued:
        truths = cells.truths()
        return np.where(truths == UNKNOWN, -1, truths == TRUE)
    return np.array([values.get(fold((as_text(value) or "").strip()), -1) for value in cells.values])[
        cells.codes
    ]


def label_lines(survey: Survey, used: Collection[str], checked: Collection[Checked]) -> Iterator[str]:
    """Draft `labels`. A column is declared where the file suggests a judge, and is otherwise asked about in a comment.

    `used` holds the folded names that the drafted measures use.
    """
    checks = {each.column: each for each in sorted(checked, key=lambda each: (each.named, each.differ))}
    declared, asked = [], []
    for column in survey.columns:
        name, found = fold(column.name), checks.get(column.name)
        judged = bool(_JUDGE.search(name)) and not _MONITOR.search(name)
        if name in used and (judged or _may_be_label(column)):
            entry = (
                f"  {flow(column.name)}: {{by: judge{f', checked: {flow(found.checks)}' if found else ''}}}"
            )
            (declared if judged or (found and found.named) else asked).append(entry)
    if declared:
        yield "labels:  # a guess that a model gave these: check it"
        if any("checked:" in entry for entry in declared):
            yield '  # keep "checked" only if those rows were drawn at random'
        yield from declared
    if asked:
        yield f"# Who gave {'these other' if declared else 'these'} labels? If a model did, remove the # before each:"
        yield from (f"# {line}" for line in (asked if declared else ["labels:", *asked]))
