"""Starts the program of a `command` experiment."""

import os
import re
import subprocess
import sys
from functools import partial
from pathlib import Path

from safetycase.base.limits import RECORD_BYTES
from safetycase.base.problems import InputError, suggest
from safetycase.case.system import flattened
from safetycase.kinds.command.design import Spec
from safetycase.kinds.interface import Program
from safetycase.models.providers import SHORTEST_KEY
from safetycase.runner.setup import Setup


def program(setup: Setup, spec: Spec) -> Program:
    _arguments(setup, spec, Path())  # a faulty placeholder shows before anything is written
    return Program("command", setup.samples(None), partial(_execute, setup, spec))


def _arguments(setup: Setup, spec: Spec, out: Path) -> list[str]:
    """Each value stays inside its own argument, and no shell reads it. Braces that name nothing are left alone."""
    parts = setup.case.system.parts
    values = {
        "out": str(out.absolute()),
        "samples": str(setup.samples(None)),
        "seed": str(setup.seed + setup.offset),
    }
    values |= flattened(parts)
    bound = setup.experiment.parts(setup.case.system, None)

    def value(found: re.Match[str]) -> str:
        part = found[1].partition(".")[0]
        if part in parts and part not in bound:
            raise InputError(
                f'the command reads {found[0]}, but is not bound to "{part}"', f'add "{part}" to "uses"'
            )
        if found[1] not in values and (part in parts or re.fullmatch(r"\w+\.\w+", found[1])):
            raise InputError(
                f"{found[0]} in the command stands for nothing", suggest(found[1], values, "the names")
            )
        return values.get(found[1], found[0])

    return [re.sub(r"\{([\w.-]+)\}", value, word) for word in spec.command]


def _execute(setup: Setup, spec: Spec, out: Path) -> None:
    """Its output goes to standard error and into no record, as it may hold a key."""
    words = _arguments(setup, spec, out)
    sys.stderr.flush()
    try:
        code = subprocess.run(
            words, cwd=setup.experiment.runs_folder.parent, stdin=subprocess.DEVNULL, stdout=2, check=False
        ).returncode
    except (OSError, ValueError) as error:
        raise InputError(
            f'"{words[0]}" cannot be started: {getattr(error, "strerror", error)}',
            "is it installed, and on the PATH?",
        ) from None
    finally:
        _scrub(setup, out)
    if code:
        raise InputError(f'"{words[0]}" ended with exit code {code}', "its own output, above, should say why")


def _scrub(setup: Setup, out: Path) -> None:
    """Takes the keys that the case names out of the text files that the program wrote."""
    keys = [
        os.environ.get(str(part.get("api_key_env")), "").strip() for part in setup.case.system.parts.values()
    ]
    secrets = [key.encode() for key in keys if len(key) >= SHORTEST_KEY]
    if not secrets:
        return
    for path in out.rglob("*"):
        if path.is_file() and not path.is_symlink() and path.stat().st_size <= RECORD_BYTES:
            data = path.read_bytes()
            if b"\0" not in data and any(secret in data for secret in secrets):
                path.write_bytes(re.sub(b"|".join(map(re.escape, secrets)), b"[key]", data))
