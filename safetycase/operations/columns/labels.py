"""Finds the columns that may hold a judge's labels, and the sparse columns that seem to check them."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from safetycase.base.problems import counted
from safetycase.evidence.drafting import flow
from safetycase.evidence.labels.sparse import sparse_checks
from safetycase.operations.columns.survey import ColumnSurvey, Survey
from safetycase.tables.values import fold

_JUDGE = re.compile(r"judge|grader|graded|rater|llm|gpt|claude|gemini")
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
    written = {fold(column.name): column.name for column in survey.columns}
    return [
        Checked(written[each.column], written[each.checks], each.compared, each.differ, each.named)
        for each in sparse_checks(survey.table, written)
        if each.checks in written
    ]


def _may_be_label(column: ColumnSurvey) -> bool:
    few = column.two_valued or (column.kind == "text" and 0 < column.distinct <= _MOST_VALUES)
    return few and not _MONITOR.search(fold(column.name))


def label_lines(survey: Survey, used: Collection[str], checked: Collection[Checked]) -> Iterator[str]:
    """Draft `labels`. A column is declared where the file suggests a judge, and is otherwise asked about in a comment.

    `used` holds the folded names that the drafted measures use.
    """
    checks = {each.column: each for each in sorted(checked, key=lambda each: (each.named, each.differ))}
    declared: list[str] = []
    asked: list[str] = []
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
