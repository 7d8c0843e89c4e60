import datetime as dt
import json
from pathlib import Path

import click

from safetycase.assess import assess, load
from safetycase.cli.console import screen
from safetycase.cli.options import FILE, as_of_option
from safetycase.evidence.cache import Cache
from safetycase.report import machine, terminal
from safetycase.source.diagnostics import MalformedError
from safetycase.source.files import shown


@click.command("check")
@click.argument("paths", metavar="CASE...", nargs=-1, required=True, type=FILE)
@as_of_option
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", help="Default: text.")
@click.option("--strict", is_flag=True, help="Fail on a warning too.")
@click.option("--structure-only", is_flag=True, help="Validate the argument, and read no evidence.")
@click.option("--all", "unfold", is_flag=True, help="Fold nothing: show every node, measure and control.")
def command(
    paths: tuple[Path, ...], as_of: dt.date, form: str, strict: bool, structure_only: bool, unfold: bool
) -> None:
    """Validate each CASE and judge it on its evidence.

    Exits 0 when all are supported, 1 when one is not, and 2 when one is malformed.
    It runs none of a case's code and uses no network.
    """
    cache, objects, code = Cache(), [], 0
    with screen() as page:
        for path in paths:
            page.gap()
            try:
                case = load(path)
            except MalformedError as error:
                code = 2
                if form == "json":
                    objects.append(machine.malformed_json(shown(path), as_of, error.diagnostics))
                else:
                    terminal.write_malformed(page, shown(path), error.diagnostics)
                continue
            if structure_only:
                code = max(code, int(strict and bool(case.diagnostics)))
                if form == "json":
                    objects.append(machine.structure_json(case, as_of))
                else:
                    terminal.write_structure(page, case)
                continue
            assessment = assess(case, as_of, cache=cache)
            code = max(code, int(not assessment.supported or (strict and bool(assessment.diagnostics))))
            if form == "json":
                objects.append(machine.assessment_json(assessment))
            else:
                terminal.write_assessment(page, assessment, unfold=unfold)
                if strict and assessment.supported and assessment.diagnostics:
                    page.write("Under --strict, the warnings above fail the check.")
    if form == "json":
        click.echo(json.dumps(objects if len(paths) > 1 else objects[0], indent=2))
    raise SystemExit(code)
