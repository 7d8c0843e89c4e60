"""Loads a user's Python function. Only `run` does this."""

import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from safetycase.source.files import beside, digest_text, shown
from safetycase.source.problems import InputError, suggest
from safetycase.source.text import read_text


def load_function(written: str, named_in: Path) -> Callable[..., Any]:
    """`written` is `file.py:name`. It must be a file, so that its contents can be part of an identity."""
    file, _, name = written.rpartition(":")
    if not file.endswith(".py"):
        raise InputError(f'"{written}" does not name a function in a file', "write it like monitor.py:score")
    path = beside(named_in, file)
    source = read_text(path)
    # Compiled here, not imported: cached bytecode could run in place of the text that was digested.
    module = ModuleType(f"safetycase_user_{digest_text(source)[-12:]}")
    module.__file__, sys.modules[module.__name__] = str(path.absolute()), module
    sys.path.insert(0, folder := str(path.absolute().parent))
    try:
        exec(compile(source, str(path), "exec"), module.__dict__)
    except (Exception, SystemExit) as error:
        raise InputError(
            f"{shown(path)} cannot be loaded: {type(error).__name__}: {error}", "fix the file"
        ) from None
    finally:
        sys.path.remove(folder)
    function: Callable[..., Any] | None = getattr(module, name, None)
    if not callable(function):
        defined = [key for key, value in vars(module).items() if callable(value)]
        raise InputError(f'{shown(path)} has no function "{name}"', suggest(name, defined, "its functions"))
    return function
