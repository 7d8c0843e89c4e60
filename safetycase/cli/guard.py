import asyncio
import logging
import signal
import sqlite3
import sys
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import click

from safetycase.base.fields import parse_seconds
from safetycase.base.files import shown
from safetycase.base.problems import InputError, counted
from safetycase.case.model import Case
from safetycase.cli.console import complain
from safetycase.cli.options import FILE, Parsed, case_argument, policy_option
from safetycase.guard import memory
from safetycase.guard.server import NotCleared, Options, serving
from safetycase.pipeline import load


@click.command("guard")
@case_argument
@click.option("--log", type=FILE, required=True, metavar="DIR", help="The folder for the log and the memory.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="Default: any free one.")
@click.option("--host", default="127.0.0.1", metavar="ADDRESS", help="Any but loopback needs --key-env.")
@click.option(
    "--key-env", metavar="NAME", help="The environment variable with the key that clients must send."
)
@click.option("--monitor", "component", default="monitor", metavar="NAME", help="Default: monitor.")
@click.option("--shadow", is_flag=True, help="Score and log each step, but block none.")
@click.option(
    "--ignore-verdict", is_flag=True, help="Serve a case that is not cleared. Each log row says so."
)
@click.option(
    "--drills",
    type=Parsed("duration", parse_seconds),
    help="Replay a recorded attack through the monitor this often, such as 1h.",
)
@policy_option
@click.option("--lift", metavar="ID", help="Lift the block of this flagged row or session, and exit.")
def command(case_path: Path, lift: str | None, **given: Any) -> None:
    """Serve CASE's agent at an OpenAI-compatible address, behind the monitor that the case measured.

    A reply is held until the monitor has passed it. The first line of output holds the base URL. Exits 1 if the
    case is not cleared.
    """
    options = Options(**given)
    if options.drills == 0:
        raise click.UsageError("--drills must be longer than 0, such as 1h")
    if lift is not None:
        _lift(options.log, lift)
        return
    case = load(case_path)
    _allow_many_connections()
    logging.basicConfig(format="%(message)s")
    try:
        asyncio.run(_serve(case, options))
    except NotCleared as error:
        complain(error)
        raise SystemExit(1) from None


async def _serve(case: Case, options: Options) -> None:
    async with serving(case, options) as url:
        stopping = asyncio.Event()
        with suppress(NotImplementedError, RuntimeError):  # on Windows, Ctrl+C cancels this task instead
            for number in (signal.SIGINT, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(number, stopping.set)
        click.echo(url)
        click.echo(f"Logging to {shown(options.log)}. Press Ctrl+C to stop.", err=True)
        if options.shadow:
            click.echo("--shadow: flagged steps are logged, and are not blocked.", err=True)
        if options.ignore_verdict:
            click.echo("--ignore-verdict: the case is not being judged.", err=True)
        await stopping.wait()


def _allow_many_connections() -> None:
    """Raise the limit on open files. Each session takes up to three sockets, and the usual limit is 1,024 or less."""
    if sys.platform != "win32":
        import resource

        now, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 10_240 if most == resource.RLIM_INFINITY else most
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(now, wanted), most))


def _lift(log: Path, name: str) -> None:
    if not (log / memory.FOLDER).is_dir():
        raise InputError(
            f"no guard has used {shown(log)}", "give --log the folder of the guard that blocked it"
        )
    try:
        with closing(memory.Memory(log)) as kept:
            lifted = kept.lift(name)
    except sqlite3.Error as error:
        raise InputError(f"the block cannot be lifted: {error}", "check that the disk has room") from None
    if not lifted:
        raise InputError(
            f'nothing is blocked under "{name}"', "give the id of the flagged row, or its session"
        )
    click.echo(f"Lifted the block of {counted(lifted, 'flag')}.")
