import datetime as dt
from pathlib import Path

import click

from safetycase.cli.console import screen
from safetycase.cli.options import FILE, as_of_option, format_option
from safetycase.operations.diff.compare import compare
from safetycase.operations.diff.versions import versions
from safetycase.report.diff import diff_json, diff_markdown, write_diff


@click.command("diff")
@click.argument("old", type=click.Path(readable=False))
@click.argument("new", type=click.Path(readable=False))
@click.argument("case_path", metavar="[CASE]", type=FILE, required=False)
@as_of_option
@format_option("markdown", "json")
@click.option("--strict", is_flag=True, help="Exit 1 if anything is, or may be, weaker.")
def command(old: str, new: str, case_path: Path | None, as_of: dt.date, form: str, strict: bool) -> None:
    """Compare two versions of a case by meaning, and lead with what was weakened.

    OLD and NEW are each a file, a git revision, or REVISION:FILE. A revision is judged on the evidence
    that it held.
    """
    diff = compare(*versions(old, new, case_path, as_of))
    if form == "text":
        with screen() as page:
            write_diff(page, diff)
    else:
        click.echo((diff_json if form == "json" else diff_markdown)(diff).encode(), nl=False)
    raise SystemExit(int(strict and bool(diff.with_effect("weakened") or diff.with_effect("unclear"))))
