import datetime as dt
from pathlib import Path

import click

from safetycase.base.files import shown, write_whole
from safetycase.base.problems import InputError
from safetycase.cli.completion import node_ids
from safetycase.cli.console import say, screen
from safetycase.cli.options import FILE, as_of_option, case_argument, format_option
from safetycase.operations.inputs import refuse_input
from safetycase.operations.trend import Trend, trend
from safetycase.pipeline import load
from safetycase.report.trend import trend_json, write_trend


@click.command("trend")
@case_argument
@click.argument("node_id", metavar="[ID]", required=False, shell_complete=node_ids())
@click.option("--by", metavar="COLUMN", help="Over the values of this column, instead of over time.")
@click.option("-o", "--output", type=FILE, metavar="FILE.svg", help="Also plot the margins.")
@as_of_option
@format_option("json")
def command(
    case_path: Path, node_id: str | None, by: str | None, output: Path | None, as_of: dt.date, form: str
) -> None:
    """Show each required measure of CASE and its margin, over its runs, pilots and pins.

    A margin is the distance from the bound to the limit. This says when one is shrinking by more than chance
    explains. It records nothing, and exits 0 whatever it shows.
    """
    if output and output.suffix.lower() != ".svg":
        raise InputError(f'"{output}" is not an SVG file', "end its name with .svg")
    found = trend(load(case_path), node_id, as_of, by)
    if output:
        _plot(found, output)
    if form == "json":
        click.echo(trend_json(found))
    else:
        with screen() as page:
            write_trend(page, found)
    if output:
        say(f"Wrote {shown(output)}.", stderr=True)


def _plot(found: Trend, output: Path) -> None:
    from safetycase.report.document.margin_plots import margin_sheet

    if not (series := [each for each in found.series if each.compared]):
        raise InputError("there are no figures to plot", "run or pin the evidence first")
    refuse_input(output, found.assessment)
    write_whole(output, margin_sheet(series))
