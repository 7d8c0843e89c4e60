import datetime as dt
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from safetycase.base.activity import progress_paused
from safetycase.base.clock import today
from safetycase.base.problems import InputError
from safetycase.case.floor import load_floor
from safetycase.case.model import Case
from safetycase.cli.console import complain, say
from safetycase.cli.options import (
    FILE,
    as_of_option,
    case_argument,
    check_reason,
    policy_option,
    withhold_options,
)
from safetycase.cli.outputs import STDOUT, fonts_option, formats_of, output_options, write_outputs
from safetycase.operations.inputs import refuse_input
from safetycase.pipeline import assess, load
from safetycase.report.watch import FileWatcher

_FORMATS = ("html", "pdf")


@click.command("report")
@case_argument
@output_options(_FORMATS)
@as_of_option
@policy_option
@click.option(
    "--transcripts/--no-transcripts",
    default=True,
    help="Show the worst rows, and five at random. Default: yes.",
)
@click.option("--since", metavar="VERSION", help="List the changes since this file or git revision.")
@click.option("--regulation", is_flag=True, help="Map it to the EU Code of Practice and to SB 53.")
@click.option("--logo", type=FILE, metavar="FILE", help="A PNG, JPEG or SVG for the title block.")
@click.option(
    "--templates", type=FILE, metavar="FOLDER", help="Templates to use in place of the built-in ones."
)
@fonts_option
@click.option("--paper", type=click.Choice(["a4", "letter"]), default="a4", help="For PDF. Default: a4.")
@click.option(
    "--abridge/--no-abridge", default=True, help="Shorten the PDF of a case of over 350 nodes. Default: yes."
)
@withhold_options
@click.option("--watch", is_flag=True, help="Write it again whenever a file that it reads is saved.")
def command(
    case_path: Path,
    outputs: tuple[Path, ...],
    form: str | None,
    as_of: dt.date,
    policy: Path | None,
    withhold: str | None,
    reason: str | None,
    watch: bool,
    **options: Any,
) -> None:
    """Write the report of CASE: one HTML file that works offline, or a PDF.

    Exits 0 once it is written, whatever the verdict. It runs none of the case's code and uses no network.
    """
    formats = formats_of(outputs, form, _FORMATS)
    check_reason(withhold, reason)
    withheld = (reason or "") if withhold else None
    if not watch:
        _write(load(case_path), as_of, policy, withheld, formats, options)
        return
    if STDOUT in formats:
        raise InputError("--watch needs a file to write", "give -o a file name")
    day_given = click.get_current_context().get_parameter_source("as_of") is not ParameterSource.DEFAULT
    watched = FileWatcher(
        case_path, filter(None, (policy, options["logo"], options["templates"], options["fonts"])), outputs
    )
    try:
        say(("Watching for changes. Press Ctrl-C to stop.", "dim"), stderr=True)
        while True:
            try:
                day = as_of if day_given else today()
                _write(watched.load(), day, policy, withheld, formats, options, watched)
            except InputError as error:
                complain(error)
                say(
                    ("Nothing was written; any earlier report is out of date. Still watching.", "dim"),
                    stderr=True,
                )
            with progress_paused():
                watched.wait()
    except KeyboardInterrupt:
        say(("Stopped.", "dim"), stderr=True)


def _write(
    case: Case,
    day: dt.date,
    policy: Path | None,
    withheld: str | None,
    formats: dict[Path, str],
    options: dict[str, Any],
    watched: FileWatcher | None = None,
) -> None:
    """`withheld` is the reason, if texts are to be withheld."""
    floor = load_floor(policy) if policy else None
    assessment = assess(case, day, detail=withheld is None, policy=floor)
    if watched:
        watched.follow(assessment)
    options = dict(options)
    if since := options.pop("since"):
        from safetycase.operations.diff.compare import compare
        from safetycase.operations.diff.versions import versions

        options["changes"] = changes = compare(*versions(since, str(case.path), None, day))
        for path in formats:
            refuse_input(path, changes.old.assessment)
    if withheld is None:
        write_outputs(assessment, formats, **options)
        return
    from safetycase.operations.bundle.contents import common_folder
    from safetycase.operations.bundle.withhold import without_text

    write_outputs(
        assessment,
        formats,
        view=without_text(case, day, common_folder(assessment), withheld, floor),
        **options,
    )
