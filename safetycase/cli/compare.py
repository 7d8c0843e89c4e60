from pathlib import Path

import click

from safetycase.base.clock import today
from safetycase.base.files import shown, write_whole
from safetycase.base.problems import InputError, counted
from safetycase.case.evidence_schema import ExperimentEvidence, ResultsEvidence
from safetycase.case.model import chosen
from safetycase.cli.completion import node_ids
from safetycase.cli.console import say, screen
from safetycase.cli.options import FILE, SHARE, case_argument, format_option
from safetycase.cli.outputs import formats_of
from safetycase.models.caps import Caps
from safetycase.operations.choices import record_tasks
from safetycase.operations.comparison import allowed_false_alarms, of_columns, of_monitors
from safetycase.pipeline import load
from safetycase.report.comparison import comparison_json, heading, write_comparison
from safetycase.runner.monitors.side_by_side import SideBySide
from safetycase.runner.selection import guarded, runnable_of


@click.command("compare")
@case_argument
@click.argument("node_id", metavar="ID", shell_complete=node_ids("eval", "results"))
@click.option(
    "--monitors", required=True, metavar="A,B", help="Two parts of the system; for results, two columns."
)
@click.option("--false-alarms", "target", type=SHARE, help="Default: what ID requires, or else 5%.")
@click.option("-o", "--output", type=FILE, metavar="FILE.svg", help="Also write a plot.")
@click.option("--plan", is_flag=True, help="Say how many requests it would make, and make none.")
@click.option("--max-cost", type=float, metavar="X", help="Stop short of this. It can be resumed.")
@click.option("--max-tokens", type=int, metavar="N", help="Likewise, in tokens.")
@format_option("json")
def command(
    case_path: Path,
    node_id: str,
    monitors: str,
    target: float | None,
    output: Path | None,
    plan: bool,
    max_cost: float | None,
    max_tokens: int | None,
    form: str,
) -> None:
    """Compare two monitors on the transcripts of evidence ID, paired, at equal false alarms.

    Like `run`, it calls the monitors. Their scores are kept, so asking again costs nothing. The ledger
    records the comparison, and these transcripts then cannot count as evidence for the monitor that you choose.
    """
    names = [name.strip() for name in monitors.split(",")]
    if len(names) != 2 or names[0] == names[1] or not all(names):
        raise InputError("--monitors takes two different names", "write it like --monitors monitor,candidate")
    if (
        output
        and formats_of([output], None, ("svg",))
        and output.exists()
        and not output.read_bytes().startswith(b"<svg")
    ):
        raise InputError(f"{shown(output)} exists, and is not an earlier plot", "choose another name")
    case = load(case_path)
    [(node, spec)] = chosen(case, [node_id], ExperimentEvidence, ResultsEvidence)
    target = allowed_false_alarms(spec) if target is None else target
    if isinstance(spec, ExperimentEvidence):
        runnable, caps = runnable_of(case, node_id), Caps.of(max_tokens, max_cost)
        with guarded(case, node_id):
            both = SideBySide(runnable, names)
            requests = both.requests()
            if plan or any(requests):
                asked = ", and ".join(
                    f"{counted(n, 'request')} for {name}" for name, n in zip(names, requests, strict=True)
                )
                say(f"Scoring {both.source} takes at most {asked}.", stderr=not plan)
            if plan:
                return
            scored = both.scored(caps)
            record_tasks("comparison", runnable, (each.labels.get("item") for each in scored))
            found = of_monitors(both, scored, node_id, runnable.design.recipe, target)
    else:
        found = of_columns(case, node, spec, names, target, today())
    if form == "json":
        click.echo(comparison_json(found))
    else:
        with screen() as page:
            write_comparison(page, found)
    if output:
        from safetycase.report.document.plots import rocs

        curves = {side.name: (side.roc, side.false_alarm_rate, side.catch_rate) for side in found.sides}
        write_whole(output, rocs(curves, target, f"What {heading(found)}, would catch").svg)
        say(f"Wrote {shown(output)}.", stderr=form == "json")
