from pathlib import Path

import click

from safetycase.base.files import shown, write_whole
from safetycase.base.problems import InputError, counted, listed
from safetycase.base.problems import command as command_line
from safetycase.case.model import Case
from safetycase.cli.completion import node_ids
from safetycase.cli.console import screen
from safetycase.cli.options import FILE, case_argument
from safetycase.evidence.cache import Cache
from safetycase.operations.inputs import refuse_input
from safetycase.operations.labels import CheckPlan, draw, open_checks, plan_checks, record_answers
from safetycase.operations.labels.questions import UNSURE
from safetycase.operations.labels.sheet import check_target, read_sheet, sheet_bytes
from safetycase.pipeline import assess, load
from safetycase.records.labels import labels_path
from safetycase.records.pins import lock_path


@click.command("label")
@case_argument
@click.argument("node_id", metavar="ID", shell_complete=node_ids("eval", "results"))
@click.option("-o", "--output", type=FILE, metavar="SHEET", help="Draw rows into this sheet (.xlsx or .csv).")
@click.option(
    "--rows", type=click.IntRange(1), help="How many rows to draw in all. Default: as many as are needed."
)
@click.option("--from", "filled", type=FILE, metavar="SHEET", help="Record the answers in this sheet.")
@click.option("--by", metavar="NAME", help="Who gave the answers.")
def command(
    case_path: Path, node_id: str, output: Path | None, rows: int | None, filled: Path | None, by: str | None
) -> None:
    """Check the labels that a judge gave to the rows of evidence ID.

    With -o, draws rows at random and writes those that need an answer to a sheet, which hides the judge's labels.
    With --from, records the answers. With neither, says how many rows to check. A draw is a look: if it does not
    pass, a larger one gets half the α.
    """
    if filled and (output or rows):
        raise click.UsageError("--from records answers, so it cannot be given with -o or --rows")
    if bool(filled) != (by is not None):
        raise click.UsageError("--from and --by go together: give the sheet, and who filled it in")
    if rows and not output:
        raise click.UsageError("--rows needs -o, with the sheet to write")
    case, cache = load(case_path), Cache()
    if filled:
        said = _record(case, node_id, filled, by or "", cache)
    elif output:
        said = _draw(case, node_id, output, rows, cache)
    else:
        plan = plan_checks(case, node_id, cache)
        said = [plan.advice, *_next_step(case, node_id, plan)]
    with screen() as page:
        for line in said:
            page.write(line, rest="  ")


def _label(case: Case, node_id: str, *options: str) -> str:
    return command_line("label", case.name, node_id, *options)


def _next_step(case: Case, node_id: str, plan: CheckPlan) -> list[str]:
    """Return the command that carries out a plan, or nothing if it has no rows to check."""
    if not plan.rows or plan.rows <= plan.answered:
        return []
    larger = ("--rows", str(plan.rows), "-o", "more.xlsx") if 0 < plan.drawn < plan.rows else ()
    return [f"Next: {_label(case, node_id, *(larger or ('-o', 'sheet.xlsx')))}"]


def _draw(case: Case, node_id: str, output: Path, rows: int | None, cache: Cache) -> list[str]:
    refuse_input(output, assess(case, cache=cache))
    check_target(output, open_checks(case, node_id, cache))
    plan = plan_checks(case, node_id, cache)
    checks = draw(case, node_id, rows, cache)
    said = [plan.advice] if not plan.drawn else []
    if not (waiting := [row for row in checks.rows if not row.answered]):
        return [
            plan.advice,
            "No row needs an answer, so no sheet was written.",
            *_next_step(case, node_id, plan),
        ]
    write_whole(output, sheet_bytes(checks, output.suffix.lower()))
    if 0 < plan.drawn < len(checks.rows):
        said.append(
            f"The draw grew from {plan.drawn} rows. Unless that one passed, this one gets half its α."
        )
    return [
        *said,
        f"Wrote {counted(len(waiting), 'row')} to {shown(output)}. It shows {listed(checks.shown) or 'no column'}, "
        "and hides the other columns.",
        f'Have someone who has not seen the judge\'s labels fill in each "your answer". A row that is left blank or '
        f'marked "{UNSURE}" counts as an error of the judge.',
        f"Then: {_label(case, node_id, '--from', shown(output), '--by', 'NAME')}",
    ]


def _record(case: Case, node_id: str, path: Path, by: str, cache: Cache) -> list[str]:
    checks = open_checks(case, node_id, cache)
    if not checks.rows:
        hint = f"if they have changed, draw again: {_label(case, node_id, '-o', 'new.xlsx')}"
        raise InputError(f'no rows have been drawn from the present data of "{node_id}"', hint)
    if not (filled := read_sheet(path, checks)).answers:
        raise InputError(f"{shown(path)} has no answers", 'fill in "your answer", and save the sheet')
    done = record_answers(
        case, node_id, filled.answers, by, data=checks.data, notes=filled.notes, cache=cache
    )
    said = [
        f"Recorded answers for {counted(done.added, 'row')}."
        if done.added
        else "These answers were recorded before."
    ]
    if done.conflicts:
        said.append(
            f"An earlier answer differs in {counted(done.conflicts, 'row')}. The one that is worse for the claim counts."
        )
    if done.waiting:
        said.append(
            f"There is no answer yet for {counted(done.waiting, 'drawn row')}. Each counts as an error of the judge."
        )
    assessment = assess(case, cache=cache)
    result = assessment.nodes[node_id]
    said.append(f'"{node_id}" is now {result.status}, and the case is {assessment.verdict}.')
    said += [f"- {reason}" for reason in result.reasons]
    return [*said, f"Commit {shown(labels_path(case.path))} and {shown(lock_path(case.path))} with the case."]
