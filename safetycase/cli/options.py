"""Arguments and options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from safetycase.base.clock import today
from safetycase.base.fields import FieldError, parse_date, parse_days, parse_share


class Parsed(click.ParamType[Any]):
    """An option that is written as it would be in a case file."""

    def __init__(self, name: str, parse: Callable[[object], Any]) -> None:
        self.name, self.parse = name, parse

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self.parse(value)
        except FieldError as error:
            self.fail(f"{error}; {error.hint}", param, ctx)


DATE, DAYS, SHARE = Parsed("date", parse_date), Parsed("duration", parse_days), Parsed("rate", parse_share)
FILE = click.Path(path_type=Path, readable=False)

case_argument = click.argument("case_path", metavar="CASE", type=FILE)
as_of_option = click.option(
    "--as-of", type=DATE, default=today, help="Judge on this day. Default: today, in UTC."
)
policy_option = click.option(
    "--policy",
    type=FILE,
    metavar="FILE",
    help="A file of minimum standards, such as confidence and maximum age. It overrides a weaker policy in the case.",
)


def withhold_options(command: Callable[..., None]) -> Callable[..., None]:
    withhold = click.option(
        "--withhold", type=click.Choice(["text"]), help="Leave out prompts, transcripts and monitors' source."
    )
    return withhold(click.option("--reason", help="Why they are withheld. The reader is shown it.")(command))


def check_reason(withhold: str | None, reason: str | None) -> None:
    if reason is not None and not withhold:
        raise click.UsageError("--reason goes with --withhold text; without that, nothing is withheld")


def format_option(*others: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    choices = click.Choice(["text", *others])
    return click.option("--format", "form", type=choices, default="text", help="Default: text.")
