import datetime as dt
from collections.abc import Sequence
from pathlib import Path

import click

from safetycase.base.activity import working_on
from safetycase.base.diagnostics import MalformedError
from safetycase.base.files import shown
from safetycase.case.floor import load_floor
from safetycase.cli.console import screen
from safetycase.cli.options import FILE, as_of_option, format_option, policy_option
from safetycase.evidence.cache import Cache
from safetycase.pipeline import assess, load
from safetycase.report.checked import Checked
from safetycase.report.formats import checks_as
from safetycase.report.terminal import check as terminal
from safetycase.report.terminal.summary import write_summary


@click.command("check")
@click.argument("paths", metavar="CASE...", nargs=-1, required=True, type=FILE)
@as_of_option
@format_option("json", "sarif", "junit", "markdown")
@click.option("--strict", is_flag=True, help="Fail on a warning too.")
@click.option("--structure-only", is_flag=True, help="Validate the argument, and read no evidence.")
@policy_option
@click.option("--tree", is_flag=True, help="Print the whole argument, and all that it takes on trust.")
@click.option("--all", "unfold", is_flag=True, help="As --tree, with every node, measure and control.")
def command(
    paths: tuple[Path, ...],
    as_of: dt.date,
    form: str,
    strict: bool,
    structure_only: bool,
    policy: Path | None,
    tree: bool,
    unfold: bool,
) -> None:
    """Validate each CASE and judge it on its evidence.

    It prints the verdict, then each problem with its place and its fix, then a line for each requirement.

    Exits 0 when all are supported, 1 when one is not or lacks what its policy asks for, such as an
    approval, and 2 when one is malformed. It runs none of a case's code and uses no network.
    """
    if policy and structure_only:
        raise click.UsageError("--policy is judged on the evidence, which --structure-only does not read")
    floor = load_floor(policy) if policy else None
    cache, checks = Cache(), []
    for number, path in enumerate(paths, 1):
        working_on("case", number, len(paths))
        try:
            case = load(path)
        except MalformedError as error:
            checks.append(Checked(shown(path), error.diagnostics))
            continue
        if structure_only:
            checks.append(Checked(case.name, case.diagnostics, case, strict=strict))
        else:
            checks.append(Checked.of(assess(case, as_of, cache=cache, policy=floor), strict=strict))
    if form == "text":
        _write(checks, tree or unfold, unfold)
    else:  # as bytes, so that the text is UTF-8 on any console
        click.echo(checks_as(form, checks, as_of).encode(), nl=False)
    raise SystemExit(max(check.exit_code for check in checks))


def _write(checks: Sequence[Checked], tree: bool, unfold: bool) -> None:
    with screen() as page:
        for check in checks:
            page.gap()
            if check.assessment:
                if tree:
                    terminal.write_assessment(page, check.assessment, unfold=unfold)
                else:
                    write_summary(page, check.assessment, named=len(checks) > 1)
                if check.exit_code and check.assessment.cleared:
                    page.write("Under --strict, the warnings above fail the check.")
            elif check.case:
                terminal.write_structure(page, check.case)
            else:
                terminal.write_malformed(page, check.name, check.diagnostics)
