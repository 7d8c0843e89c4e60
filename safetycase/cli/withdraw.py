from pathlib import Path

import click

from safetycase.cli.completion import node_ids
from safetycase.cli.console import screen
from safetycase.cli.options import case_argument
from safetycase.operations.withdraw import withdraw_run
from safetycase.pipeline import load


@click.command("withdraw")
@case_argument
@click.argument("node_id", metavar="ID", shell_complete=node_ids("eval"))
@click.argument("run", required=False)
@click.option("--reason", required=True, help="What was wrong with the run. Every report shows it.")
def command(case_path: Path, node_id: str, run: str | None, reason: str) -> None:
    """Set a faulty RUN of evidence ID aside.

    A failure stands until its run is withdrawn. The run stays on record with your reason, and the count of
    looks that halve α starts again.
    """
    withdrawn = withdraw_run(load(case_path), node_id, run, reason)
    with screen() as page:
        page.write(
            (node_id, "bold"),
            f": run {withdrawn.id} is withdrawn. It stays on record, and every report shows your reason.",
        )
