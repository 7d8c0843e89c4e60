import json
from itertools import islice
from pathlib import Path

import click

from safetycase.cli.completion import node_ids
from safetycase.cli.console import screen
from safetycase.cli.options import case_argument
from safetycase.operations.rows import select
from safetycase.report.terminal.rows import write_rows

_SHOWN = 5  # rows, on a terminal


@click.command("rows")
@case_argument
@click.argument("node_id", metavar="ID", shell_complete=node_ids("eval", "results"))
@click.option("--run", metavar="RUN", help="A run's id. Default: the newest finished run of this system.")
@click.option("--where", metavar="EXPR", help="Only the rows where this is true, as in: 'not correct'.")
@click.option("--columns", metavar="A,B", help="Only these columns.")
@click.option(
    "--limit", type=click.IntRange(1), help=f"How many rows. Default: {_SHOWN} as text, or else all."
)
@click.option("--all", "unfold", is_flag=True, help="Show every row, and long texts whole.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "jsonl", "salted"]),
    default="text",
    help="Default: text. Salted texts are for verify --given.",
)
def command(
    case_path: Path,
    node_id: str,
    run: str | None,
    where: str | None,
    columns: str | None,
    limit: int | None,
    unfold: bool,
    form: str,
) -> None:
    """Show the rows behind evidence ID, with their prompts and replies."""
    names = [name for name in map(str.strip, (columns or "").split(",")) if name]
    most = limit or (_SHOWN if form == "text" and not unfold else None)
    selected = select(case_path, node_id, run=run, where=where, columns=names, most=most)
    if form != "text":
        for row in islice(selected, limit) if form == "jsonl" else selected.salted(limit):
            click.echo(json.dumps(row))
        return
    with screen() as page:
        write_rows(page, selected, most, whole=unfold)
