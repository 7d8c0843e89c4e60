import datetime as dt
import json
from pathlib import Path

import click

from safetycase.base.files import shown
from safetycase.base.text import read_text
from safetycase.case.floor import load_floor
from safetycase.cli.console import screen
from safetycase.cli.options import FILE, as_of_option, format_option, policy_option
from safetycase.operations.bundle.verify import verify
from safetycase.report.machine.assessment import FORMAT, assessment_json
from safetycase.report.terminal.bundle import write_verified


@click.command("verify")
@click.argument("path", metavar="FILE.zip", type=FILE)
@as_of_option
@policy_option
@click.option(
    "--extract", type=FILE, metavar="FOLDER", help="Unpack it into this new folder, if it verifies."
)
@click.option(
    "--signers", type=FILE, metavar="FILE", help="An allowed-signers file. One of them must have signed it."
)
@click.option(
    "--given",
    type=FILE,
    metavar="FILE",
    multiple=True,
    help="A withheld file, or salted texts, to check against it.",
)
@format_option("json")
def command(
    path: Path,
    as_of: dt.date,
    policy: Path | None,
    extract: Path | None,
    signers: Path | None,
    given: tuple[Path, ...],
    form: str,
) -> None:
    """Check a bundle offline, and work its verdict out again: for its own day, and for today.

    Exits 0 when it is intact and its verdict recomputes, whatever that verdict is; 1 when it does not
    recompute, fails --signers or --given, or is not supported today under --policy; 2 when it is refused.
    Nothing in it is run. A bundle of an earlier release need only be intact: its recorded verdict is shown
    beside the one that today's rules give.
    """
    found = verify(
        path,
        as_of,
        floor=load_floor(policy) if policy else None,
        keep=extract,
        signers=read_text(signers) if signers else None,
        given=given,
    )
    if form == "json":
        whole = {
            "format": FORMAT,
            "bundle": shown(path),
            "sha256": found.sha256,
            "verified": not found.differences,
            "differences": found.differences,
            "signed": found.signed,
            "signer": found.signer,
            "given": [each._asdict() for each in found.given],
            "older": found.older,
            "recorded": found.manifest.finding.model_dump(mode="json", exclude={"counts", "sign_offs"}),
            "rule_changes": found.rule_changes,
            "then": found.then and assessment_json(found.then),
            "today": found.now and assessment_json(found.now),
        }
        click.echo(json.dumps(whole, indent=2))
    else:
        with screen() as page:
            write_verified(page, found, shown(path))
            if extract and not found.differences:
                page.write(f"Its files are in {shown(extract)}.")
    raise SystemExit(int(bool(found.differences or (policy and not (found.now and found.now.cleared)))))
