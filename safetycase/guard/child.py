"""Runs a function in a process of its own, so that reading evidence neither stalls the guard nor stays in its memory."""

import asyncio
import json
import os
import sys
from contextlib import redirect_stdout
from pkgutil import resolve_name
from typing import Any

from safetycase.base.problems import InputError


async def in_child(function: str, *arguments: Any) -> Any:
    """Call `module:function` with arguments and a result that are JSON. Raises `InputError`."""
    child = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", __name__, function, json.dumps(arguments)),
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
    )
    try:
        output, errors = await child.communicate()
    finally:
        if child.returncode is None:
            child.kill()
            await child.wait()
    if child.returncode:
        said = (
            errors.decode(errors="replace").strip().rpartition("\n")[2] or f"exit status {child.returncode}"
        )
        raise InputError(f"the process that reads the case failed ({said})", "try `safetycase check` on it")
    outcome = json.loads(output)
    if "error" in outcome:
        raise InputError(*outcome["error"])
    return outcome["result"]


def _main(function: str, arguments: str) -> None:
    try:
        with redirect_stdout(sys.stderr):
            outcome = {"result": resolve_name(function)(*json.loads(arguments))}
    except InputError as error:
        outcome = {"error": [error.problem.message, error.problem.hint]}
    json.dump(outcome, sys.stdout)


if __name__ == "__main__":
    _main(*sys.argv[1:])
