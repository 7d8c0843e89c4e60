from pathlib import Path

import click

from safetycase.base.clock import today
from safetycase.base.files import shown
from safetycase.base.problems import InputError
from safetycase.cli.completion import node_ids
from safetycase.cli.console import complain, screen
from safetycase.cli.options import case_argument
from safetycase.operations.pin import pin
from safetycase.pipeline import load
from safetycase.records.pins import lock_path

_SAID = {
    "pinned": "pinned",
    "unchanged": "already pinned",
    "rebound": "carried over, with your reason",
    "repaired": "your reason is recorded, and what came before it is set aside",
}


@click.command("pin")
@case_argument
@click.argument(
    "ids", metavar="[ID]...", nargs=-1, shell_complete=node_ids("results", "counts", "reported", "document")
)
@click.option(
    "--reason",
    help="Why the evidence still holds for a changed system, or why its earlier looks no longer count. Reports show it.",
)
def command(case_path: Path, ids: tuple[str, ...], reason: str | None) -> None:
    """Bind results, counts and documents to their bytes and to the system.

    Pins the evidence named, or all of it, in a .lock file beside CASE. Commit that file. It pins
    assumptions and accepted risks too. Each pin is a look: if it does not pass, the next one gets half the α.
    Exits 2 if any could not be pinned.
    """
    case = load(case_path)
    outcomes = pin(case, ids, reason, today())
    done = {node_id: outcome for node_id, outcome in outcomes.items() if not isinstance(outcome, InputError)}
    with screen() as page:
        for node_id, change in done.items():
            page.write((node_id, "bold"), f": {_SAID[change]}")
        if set(done.values()) - {"unchanged"}:
            page.write(f"Wrote {shown(lock_path(case.path))}. Commit it with the case.")
        elif not outcomes:
            page.write("Nothing to pin: the case has no results, counts or documents.")
    for node_id, outcome in outcomes.items():
        if isinstance(outcome, InputError):
            complain(outcome, about=f"{node_id} was not pinned")
    raise SystemExit(0 if len(done) == len(outcomes) else 2)
