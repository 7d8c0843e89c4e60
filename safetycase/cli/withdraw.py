from pathlib import Path

import click

from safetycase.base.clock import today
from safetycase.case.evidence_schema import ExperimentEvidence
from safetycase.case.model import chosen
from safetycase.cli.completion import node_ids
from safetycase.cli.console import screen
from safetycase.cli.options import case_argument
from safetycase.evidence.cache import Cache
from safetycase.evidence.runs.runnable import Runnable
from safetycase.pipeline import load
from safetycase.recording import record
from safetycase.records.withdrawals import withdraw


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
    case = load(case_path)
    [(node, spec)] = chosen(case, [node_id], ExperimentEvidence)
    withdrawn = withdraw(Runnable(case, node, spec, Cache()).runs, run, reason, today())
    record(case, Cache())
    with screen() as page:
        page.write(
            (node_id, "bold"),
            f": run {withdrawn.id} is withdrawn. It stays on record, and every report shows your reason.",
        )
