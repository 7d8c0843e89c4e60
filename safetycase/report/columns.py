"""A survey of results files, for the terminal and as JSON."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from rich.cells import cell_len, set_cell_size

from safetycase.base.problems import counted, listed, shortened
from safetycase.operations.columns.labels import checked_columns
from safetycase.operations.columns.survey import ColumnSurvey, Survey
from safetycase.report.terminal.screen import Screen

SHOWN = 60  # columns
_NAME_WIDTH = 30


def write_survey(page: Screen, found: Survey, paths: Sequence[Path], node: str, *, everything: bool) -> None:
    page.write((listed((path.name for path in paths), 3), "bold"), f": {_outline(found)}")
    for note in found.notes:
        page.write(note)
    page.gap()
    _write_columns(page, found, None if everything else SHOWN)
    page.gap()
    for each in checked_columns(found):
        advice = (
            f" If a model gave {each.column} and people gave {each.checks}, say so under"
            ' "labels", so that the bounds allow for the model\'s errors.'
        )
        page.write((str(each), "yellow" if each.differ else ""), advice)
        page.gap()
    page.write('To paste under "argument", in a case in this folder:')
    page.gap()
    for line in node.splitlines():
        code, mark, comment = line.partition("  # ") if '"' not in line else (line, "", "")
        page.unwrapped(f"  {code}", (mark + comment, "dim"))


def survey_json(found: Survey, names: list[str], node: str) -> dict[str, object]:
    columns = [
        asdict(column) | {"commonest": [{"value": shortened(v, 200), "rows": n} for v, n in column.commonest]}
        for column in found.columns
    ]
    return {
        "format": 1,
        "files": names,
        "rows": found.rows,
        "date": found.date and found.date.isoformat(),
        "models": [{"role": role, "model": model} for role, model in found.models],
        "notes": found.notes,
        "columns": columns,
        "checked": [
            {"column": each.column, "checks": each.checks, "compared": each.compared, "differ": each.differ}
            for each in checked_columns(found)
        ],
        "node": node,
    }


def _outline(found: Survey) -> str:
    facts = [counted(found.rows, "row"), *([f"made on {found.date}"] if found.date else [])]
    return ", ".join([*facts, *(f"{role}\xa0{model}" for role, model in found.models)])


def _write_columns(page: Screen, found: Survey, most: int | None) -> None:
    # What a log carries along from its data set comes last, so that it never hides a score.
    columns = sorted(found.columns, key=lambda column: column.name.lower().startswith(("metadata.", "doc.")))
    width = min(max([6, *(cell_len(column.name) for column in columns[:most])]), _NAME_WIDTH)
    widths = [width, 6, 7, max(page.width - width - 19, 16)]
    page.row([[(title, "bold")] for title in ("column", "kind", "unknown", "values")], widths)
    for column in page.some(columns, most is None, "", SHOWN):
        unknown = (f"{column.unknown:\xa0>7,}", "yellow" if column.unknown else "dim")
        page.row(
            [[(column.name, "")], [(column.kind, "")], [unknown], [(_values(column, widths[3]), "")]], widths
        )


def _values(column: ColumnSurvey, room: int) -> str:
    if column.lowest is not None and column.highest is not None and column.distinct > 2:
        scale, sign = (100, "%") if column.percentages else (1, "")
        low, high = (f"{end * scale:.6g}{sign}" for end in (column.lowest, column.highest))
        return f"{low} to {high}, {column.distinct:,} distinct"
    values = [(" ".join(value[:200].split()), rows) for value, rows in column.commonest if rows]
    if not values:
        return ""
    tally = ", ".join(f"{value} ({rows:,})" for value, rows in values)
    if len(values) == column.distinct and cell_len(tally) <= room:
        return tally
    text = (f"{column.distinct:,} distinct: " if column.distinct > 1 else "") + ", ".join(
        v for v, _ in values
    )
    whole = cell_len(text) <= room and len(values) == column.distinct
    return text if whole else set_cell_size(text, room - 3).rstrip() + "..."
