"""Drafts `unit`, `values` and `ranges`. What stands for no result is left out, so that it becomes unknown."""

import re
from collections.abc import Collection, Iterator

import numpy as np

from safetycase.base.numbers import read_number
from safetycase.base.problems import listed
from safetycase.base.text import fold, printable
from safetycase.evidence import name_hints
from safetycase.evidence.clues import Clues
from safetycase.evidence.drafting import flow, range_text, values_text
from safetycase.evidence.repeats import Samples, unit_for
from safetycase.evidence.scales import categories_of, distinct_texts, numbers_in, scale_of, sentinels
from safetycase.operations.columns.survey import ColumnSurvey, Survey
from safetycase.tables import names
from safetycase.tables.table import grouped

_MOST = 12  # columns of each sort, beyond those that the drafted measures use
_ANSWERS = re.compile(r"(.*[\W_])?(prediction|target|answer|output|response)|(answers|arguments|doc)\..*")


def drafted_unit(survey: Survey, *, summed: bool = False) -> str | None:
    """None where the reader's own unit serves."""
    clues = Clues(survey.table)
    if survey.unit:
        units = grouped([survey.table.column(name).keys() + 1 for name in survey.unit])[1]
        clusters = Samples(clues, np.arange(clues.size), units).clusters()
        unit = next((each.column for each in clusters if each.distinct > 1), None)
    else:
        unit = unit_for(clues, summed=summed)
    return next((column.name for column in survey.columns if fold(column.name) == unit), unit)


def unit_lines(survey: Survey, *, summed: bool) -> Iterator[str]:
    meaning = {
        "row": "each row is a task of its own",
        "independent": "each counted sample is a task of its own",
    }
    if unit := drafted_unit(survey, summed=summed):
        yield f"unit: {flow(unit)}  # {meaning.get(unit, 'rows that share it are one sample')}"


def declaration_lines(survey: Survey, used: Collection[str]) -> Iterator[str]:
    """`used` holds the folded names that the drafted node uses."""
    columns = [column for column in survey.columns if _may_declare(survey, column, fold(column.name) in used)]
    columns.sort(key=lambda column: (fold(column.name) not in used, "." in column.name))
    for key, drafted, comment in (
        ("values", _values, "add any that can occur; every other cell is unknown"),
        ("ranges", _range, "guessed from the scores: give the real scale"),
    ):
        lines = [f"  {flow(column.name)}: {text}" for column in columns if (text := drafted(survey, column))]
        if lines:
            yield f"{key}:  # {comment}"
            yield from lines[: _MOST + len(used)]


def _may_declare(survey: Survey, column: ColumnSurvey, used: bool) -> bool:
    name = fold(column.name)
    if name in survey.declared or names.is_id(name):
        return False
    patterns = (names.TASK_ID, names.PROMPT, name_hints.TIME, names.REPEAT, names.TRY, _ANSWERS)
    if used:
        return not (_ANSWERS.fullmatch(name) and column.kind == "number")
    return not name.startswith("metadata.metadata.") and not any(
        p.fullmatch(names.own(name)) for p in patterns
    )


def _is_scores(survey: Survey, column: ColumnSurvey) -> bool:
    """Numbers, perhaps among words for "no score"."""
    cells = survey.table.columns[fold(column.name)]
    if column.kind == "text":
        categories = categories_of(cells)
        return bool(categories) and all(read_number(text) is not None for text in categories)
    return column.kind in ("number", "list") and not np.isnan(numbers_in(cells)).all()


def _values(survey: Survey, column: ColumnSurvey) -> str:
    cells = survey.table.columns[fold(column.name)]
    few = 1 < column.distinct <= max(3, survey.rows / 2)
    if column.kind != "text" or not few or _is_scores(survey, column) or not (values := categories_of(cells)):
        return ""
    return values_text(values) + _left_out(
        [text for text in distinct_texts(cells) or () if text not in values]
    )


def _range(survey: Survey, column: ColumnSurvey) -> str:
    if column.two_valued or not _is_scores(survey, column):
        return ""
    numbers = numbers_in(survey.table.columns[fold(column.name)])
    span = scale_of(numbers)
    if span is None:
        return ""
    codes = [code for code in sentinels(numbers) if not span.lower <= code <= span.upper]
    return range_text(span) + _left_out([f"{code:g}" for code in codes])


def _left_out(texts: list[str]) -> str:
    return f"  # not {' '.join(printable(listed(texts, 3)).split())}: no result" if texts else ""
