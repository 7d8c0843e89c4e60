"""The command line. Each command is one thin module, imported only when it is run."""

import gc
import io
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from keyword import iskeyword
from types import FrameType
from typing import Any

import click
from click.shell_completion import CompletionItem

from safetycase import __version__
from safetycase.cli.examples import EXAMPLES, epilog

# Each command's line in --help, which must not wait for the imports.
JOBS = {
    "Write a case": {
        "init": "Start a case from a template.",
        "serve": "Write, inspect and sign off cases in the browser.",
        "columns": "Show a results file's columns, and a node to paste.",
        "schema": "Print a JSON Schema, for editors and scripts.",
        "import": "Make a case from gsn2x, TEA or SACM files.",
    },
    "Gather evidence": {
        "run": "Run the experiments that are missing or stale.",
        "pin": "Bind outside evidence to its bytes and to the system.",
        "label": "Draw rows to check a judge's labels, and record answers.",
        "calibrate": "Find the threshold to deploy, from honest scores.",
        "compare": "Compare two monitors, at equal false alarms.",
        "withdraw": "Set a faulty run aside, with a recorded reason.",
    },
    "Judge it": {
        "check": "Validate a case and judge it on its evidence.",
        "explain": "Explain a word, a code, or why a node has its status.",
        "rows": "Show the rows behind evidence, with their texts.",
        "report": "Write the report, as HTML or PDF.",
        "graph": "Draw the argument, as SVG, PNG or DOT.",
    },
    "Deploy it": {
        "guard": "Serve the agent behind the monitor that was measured.",
    },
    "Govern it": {
        "diff": "Compare two versions of a case by meaning.",
        "trend": "Show how each margin moves over runs or checkpoints.",
        "review": "Record an approval or a rejection.",
        "audit": "Show what is about to lapse, over many cases.",
    },
    "Hand it over": {
        "bundle": "Pack a case and all that it reads into one zip.",
        "verify": "Check a bundle offline and recompute its verdict.",
        "export": "Write a case for gsn2x or TEA.",
    },
}
COMMANDS = {name: summary for commands in JOBS.values() for name, summary in commands.items()}
_FIRST_STEPS = {
    "Start a case": "init minimal my-case",
    "Judge it": "check my-case/case.yaml",
    "Look up a word": "explain defeater",
}
_OWN_PROCESS = object()  # tells the group that no other program has called it


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = f"{cmd_name}_" if iskeyword(cmd_name) else cmd_name
        command: click.Command = import_module(f"{__name__}.{module}").command
        command.epilog = epilog(EXAMPLES[cmd_name])
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for job, commands in JOBS.items():
            with formatter.section(job):
                formatter.write_dl([(name.ljust(width), summary) for name, summary in commands.items()])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        named = [CompletionItem(name, help=summary) for name, summary in COMMANDS.items()]
        options = click.Command.shell_complete(self, ctx, incomplete)
        return [item for item in named if item.value.startswith(incomplete)] + options

    def invoke(self, ctx: click.Context) -> Any:
        from safetycase.base.problems import InputError

        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except KeyboardInterrupt:
            click.echo("\nInterrupted.", err=True)
            ctx.exit(128 + signal.SIGINT)  # click would exit 1, which is a verdict
        except (InputError, OSError) as error:
            if isinstance(error, BrokenPipeError):  # click leaves quietly
                raise
            from safetycase.cli.console import complain, refused_by_system

            complain(error if isinstance(error, InputError) else refused_by_system(error))
            ctx.exit(2)


@click.group(
    cls=_Commands, epilog=epilog(_FIRST_STEPS), context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(__version__, prog_name="safetycase")
@click.pass_context
def cli(ctx: click.Context) -> None:
    """Checkable safety cases for chain-of-thought monitoring."""
    from safetycase.cli.progress import showing_progress

    if ctx.obj is _OWN_PROCESS:
        gc.freeze()  # the command's modules last as long as the process, so no collection need walk them
        gc.enable()
    if ctx.invoked_subcommand not in ("serve", "guard"):  # a server spends its time waiting
        ctx.with_resource(showing_progress(ctx.invoked_subcommand or ""))


@contextmanager
def _stopping_cleanly() -> Iterator[None]:
    """Treat a request to terminate as Ctrl-C, so that a command removes its temporary files before it exits."""
    received: list[int] = []

    def interrupt(number: int, _: FrameType | None) -> None:
        received.append(number)
        if len(received) == 1:  # a repeated signal must not cut the clean-up short
            raise KeyboardInterrupt

    for name in ("SIGTERM", "SIGHUP"):
        # Windows has no SIGHUP, and under nohup it must stay ignored.
        if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, interrupt)
    try:
        yield
    finally:
        if received:
            raise SystemExit(128 + received[0])


def main() -> None:
    # Nothing here multiplies matrices, and starting a pool of threads for it slows every command.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)
    gc.disable()  # until the command is imported, which makes many objects and no garbage
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        with _stopping_cleanly():
            cli(prog_name="safetycase", obj=_OWN_PROCESS)
    finally:
        gc.freeze()  # or the interpreter walks every object on its way out
