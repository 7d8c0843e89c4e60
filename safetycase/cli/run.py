from pathlib import Path

import click

from safetycase.base import problems
from safetycase.cli.completion import node_ids
from safetycase.cli.console import screen
from safetycase.cli.options import case_argument
from safetycase.kinds.schema import MOST_SAMPLES
from safetycase.models.caps import Caps
from safetycase.operations.pilot_series import PilotSeries, plan_series
from safetycase.pipeline import load
from safetycase.report.machine.plan import plan_json
from safetycase.report.terminal.runs import write_plan, write_run
from safetycase.runner.plan import plan
from safetycase.runner.run import run_each

_NOTHING_TO_RUN = (
    "Nothing to run: no experiment is missing or stale. To run one again, name it, or use --all."
)
_NOTHING_TO_EXTEND = (
    "Nothing to extend: every run is decided. To narrow the bounds of one that passed, name it."
)


@click.command("run")
@case_argument
@click.argument("ids", metavar="[ID]...", nargs=-1, shell_complete=node_ids("eval"))
@click.option(
    "--all", "everything", is_flag=True, help="Run every experiment, also those that are up to date."
)
@click.option(
    "--plan", "only_plan", is_flag=True, help="Show what would run, and what it could show. Call no model."
)
@click.option(
    "--pilot", is_flag=True, help="A trial: it is recorded, but never counts for or against the case."
)
@click.option(
    "--over",
    metavar="FIELD=A,B,C",
    multiple=True,
    help="With --pilot: one pilot for each value, as in agent.model=a,b,c. Repeat it to vary fields together.",
)
@click.option(
    "--samples",
    type=click.IntRange(1, MOST_SAMPLES),
    help="How many tasks each arm gets. In a pilot, 20 by default.",
)
@click.option(
    "--more",
    type=click.IntRange(1, MOST_SAMPLES),
    metavar="N",
    help='Extend an undecided run that has "stop: decided" by up to N tasks, at no cost in α.',
)
@click.option("--max-cost", type=click.FloatRange(0), help="Stop short of this cost, by the parts' prices.")
@click.option("--max-tokens", type=click.IntRange(0), help="Stop short of this many tokens, in and out.")
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", help="Of --plan.")
def command(
    case_path: Path,
    ids: tuple[str, ...],
    everything: bool,
    only_plan: bool,
    pilot: bool,
    over: tuple[str, ...],
    samples: int | None,
    more: int | None,
    max_cost: float | None,
    max_tokens: int | None,
    form: str,
) -> None:
    """Run the experiments of CASE that are missing or stale, or those named.

    This executes the case's code and calls its models. An interrupted run goes on where it stopped.
    Exits 0 when the runs have finished, whatever they show: `check` judges them. Exits 1 when a cap stopped one.
    """
    if form == "json" and not only_plan:
        raise click.UsageError("--format json is for --plan. For results, use: check --format json")
    case, caps = load(case_path), Caps.of(max_tokens, max_cost)
    if over:
        if more or not pilot:
            raise click.UsageError(
                "--over needs --pilot, and no --more: a run of another system is not evidence"
            )
        series = plan_series(case, ids, over, samples=samples, everything=everything)
        _run_series(series, caps, only_plan=only_plan, form=form)
        return
    # All are planned first, so that a fault in the last does not wait for the others to be paid for.
    planned = plan(case, *ids, everything=everything, pilot=pilot, samples=samples, more=more)
    if form == "json":
        click.echo(plan_json(planned))
        return
    starting = bool(planned.experiments) and not only_plan
    if starting:
        planned.check(caps)
    with screen(stderr=starting) as page:
        write_plan(page, planned, whole=only_plan)
        if not planned.experiments:
            page.write(_NOTHING_TO_EXTEND if more else _NOTHING_TO_RUN)
    if not starting:
        return
    waiting = list(planned.experiments)
    try:
        for done in run_each(case, tuple(waiting), samples, more, caps, pilot=pilot):
            with screen() as page:
                write_run(page, done)
            if not done.finished:
                raise SystemExit(1)
            waiting.remove(done.node)
    except KeyboardInterrupt:
        click.echo(f"\n{''.join(waiting[:1])}: interrupted. The same command goes on from here.", err=True)
        raise SystemExit(130) from None
    if not pilot:
        with screen() as page:
            page.unwrapped("Next: ", (problems.command("check", case.name), "cyan"))


def _run_series(series: PilotSeries, caps: Caps, *, only_plan: bool, form: str) -> None:
    if form == "json":
        click.echo(plan_json(series.plan))
        return
    if not only_plan:
        series.plan.check(caps)
    with screen(stderr=not only_plan) as page:
        for note in series.notes:
            page.write(note, rest="  ")
        write_plan(page, series.plan, whole=True)
    if only_plan:
        return
    try:
        for done in series.run(caps):
            with screen() as page:
                write_run(page, done)
            if not done.finished:
                raise SystemExit(1)
    except KeyboardInterrupt:
        click.echo("\nInterrupted. The same command goes on from here.", err=True)
        raise SystemExit(130) from None
    with screen() as page:
        page.unwrapped("Next: ", (problems.command("trend", series.case.name), "cyan"))
