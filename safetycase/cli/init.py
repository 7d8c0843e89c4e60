import os
import re
from pathlib import Path

import click

from safetycase.base import problems
from safetycase.base.files import shown
from safetycase.base.problems import InputError, shortened, suggest
from safetycase.cli.console import screen
from safetycase.cli.options import FILE
from safetycase.models.providers import PRESETS, Part, endpoint
from safetycase.scaffold import CASE, GIT_FILES, LOCAL_ADDRESS, TEMPLATES, Served, contents, write_case

PLACEHOLDER_MODEL = "my-model"
_PROVIDER = click.Choice(list(PRESETS))


@click.command("init")
@click.argument(
    "template",
    required=False,
    shell_complete=lambda ctx, param, typed: [name for name in TEMPLATES if name.startswith(typed)],
)
@click.argument("folder", metavar="[DIR]", required=False, type=FILE)
@click.option("--model", metavar="NAME", help="The model that the case is about, as its server names it.")
@click.option("--base-url", metavar="URL", help=f"Its OpenAI-compatible address. Default: {LOCAL_ADDRESS}.")
@click.option(
    "--provider", type=_PROVIDER, help="Its kind of server, which settles how thinking is switched off."
)
@click.option("--api-key-env", metavar="VARIABLE", help="The environment variable that holds its key.")
@click.option("--monitor-model", metavar="NAME", help="The monitor's model. Default: the same model.")
@click.option("--monitor-base-url", metavar="URL", help="The monitor's address. Default: the same server.")
@click.option("--monitor-provider", type=_PROVIDER, help="The monitor's kind of server.")
@click.option("--monitor-api-key-env", metavar="VARIABLE", help="The variable that holds the monitor's key.")
def command(template: str | None, folder: Path | None, **options: str | None) -> None:
    """Start a case in DIR from TEMPLATE. With no arguments, list the templates.

    Writes the case, its experiments and the schemas for your editor. It overwrites nothing and calls no model.
    """
    if template is None:
        _list_templates()
        return
    if template not in TEMPLATES:
        raise InputError(
            f'there is no template "{shortened(template)}"', suggest(template, TEMPLATES, "they")
        )
    if folder is None:
        raise InputError(
            "the new case needs a folder", f"name one: {problems.command('init', template, 'my-case')}"
        )
    given = {f"--{name.replace('_', '-')}": value for name, value in options.items() if value is not None}
    for option, value in given.items():
        _check_option(option, value, template)
    agent = _served(given, "--", Served(PLACEHOLDER_MODEL, "generic", LOCAL_ADDRESS, None))
    # A key is for one server, so a monitor that is served elsewhere does not inherit it.
    elsewhere = given.get("--monitor-base-url", agent.base_url) != agent.base_url
    monitor = _served(given, "--monitor-", Served(agent.model, "generic", "", None) if elsewhere else agent)
    made = contents(template, agent, monitor)
    written = write_case(folder, made)
    remarks = [
        f'{field} is the placeholder "{value}". Set it under "system" before you run.'
        for option, field, value in (
            ("--model", "The model", PLACEHOLDER_MODEL),
            ("--base-url", "The address", LOCAL_ADDRESS),
        )
        if option not in given
    ]
    if TEMPLATES[template].monitored and monitor.model == agent.model:
        remarks.append('The model is its own monitor, so the two could collude. Set another under "system".')
    for name in (name for name in GIT_FILES if name not in written):
        rules = (line for line in made[name].splitlines() if line[0] != "#" and "!merge" not in line)
        lines = (line.replace("*.lock", "case.lock").replace(" ", "\xa0") for line in rules)
        remarks.append(f"Your {name} was kept. See that it has these lines: {', '.join(lines)}")
    _tell(folder, written, remarks)


def _check_option(option: str, value: str, template: str) -> None:
    """No message quotes the value, which may be a key given by mistake."""
    if option.startswith("--monitor") and not TEMPLATES[template].monitored:
        raise InputError(f"the template {template} has no monitor", f"leave out {option}")
    if not value.strip():
        raise InputError(f"{option} is empty", "give it a value, or leave it out")
    if re.search("[\ud800-\udfff]", value):
        raise InputError(f"{option} holds bytes that are not text", "check the terminal's encoding")
    if option.endswith("-env") and not (value in os.environ or re.fullmatch(r"[A-Z_][A-Z0-9_]*", value)):
        raise InputError(
            f"{option} takes the name of an environment variable, never the key itself",
            "write it like MY_API_KEY; a name that is not in capitals must be exported first",
        )
    if option.endswith("-url"):
        try:
            endpoint("", Part(model=PLACEHOLDER_MODEL, base_url=value))
        except InputError:
            raise InputError(
                f"{option} is not a plain web address",
                f"write it like {LOCAL_ADDRESS}, with no password or query; a key goes in a variable",
            ) from None


def _served(given: dict[str, str], prefix: str, default: Served) -> Served:
    provider = given.get(f"{prefix}provider")
    if provider and (hosted := PRESETS[provider].base_url) and f"{prefix}base-url" not in given:
        raise InputError(
            f"{provider} is a hosted service, and none is used unless you give its address",
            f"add {prefix}base-url\xa0{hosted}",
        )
    return Served(
        given.get(f"{prefix}model", default.model),
        provider or default.provider,
        given.get(f"{prefix}base-url", default.base_url),
        given.get(f"{prefix}api-key-env", default.api_key_env),
    )


def _list_templates() -> None:
    width = max(map(len, TEMPLATES))
    with screen() as page:
        for name, pattern in TEMPLATES.items():
            padding = "\xa0" * (width - len(name) + 1)
            page.write((name, "bold"), f"{padding} {pattern.summary}", rest=" " * (width + 2))
        page.gap()
        page.write("To start a case:")
        page.unwrapped("  ", ("safetycase init cot-monitoring my-case --model NAME --base-url URL", "cyan"))


def _tell(folder: Path, written: list[str], remarks: list[str]) -> None:
    case = shown(folder / CASE)
    case = f"./{case}" if case.startswith("-") else case
    with screen() as page:
        page.write("Wrote in ", (shown(folder), "bold"), ":")
        for name in sorted(written, key=lambda name: (name != CASE, "schema" in name or name[0] == ".")):
            page.unwrapped(f"  {name}")
        page.gap()
        for remark in remarks:
            page.write(remark, first="- ")
        page.gap()
        page.write(
            "The case is unsupported until it has evidence and its defeaters are answered. Its tasks and limits "
            f"are stand-ins: the top of {CASE} says what to change."
        )
        page.unwrapped("Next: ", (problems.command("run", case, "--plan"), "cyan"))
