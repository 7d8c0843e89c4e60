"""Loads a user's Python function. `check` never does this."""

import importlib
import inspect
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

from safetycase.base.files import beside, digest_text, shown
from safetycase.base.problems import InputError, suggest
from safetycase.base.text import read_text
from safetycase.models.file_reads import watch, watch_modules

_IMPORTING = threading.RLock()
_BARRED = ContextVar("barred", default=False)


@contextmanager
def unloaded() -> Iterator[None]:
    """Meanwhile no code of a case's is executed: a function that is asked for can only say so."""
    token = _BARRED.set(True)
    try:
        yield
    finally:
        _BARRED.reset(token)


def load_function(
    written: str, named_in: Path, declared: Sequence[Path], takes: Sequence[str]
) -> Callable[..., Any]:
    """`written` is `file.py:name`. It must be a file, so that its contents can be part of an identity.

    For the same reason, each module that it imports from its own folder must be among `declared`.
    """
    file, _, name = written.rpartition(":")
    if not file.endswith(".py"):
        raise InputError(f'"{written}" does not name a function in a file', "write it like monitor.py:score")
    path = beside(named_in, file)
    source = read_text(path)
    if _BARRED.get():
        return partial(_not_loaded, written)
    # Compiled here, not imported: cached bytecode could run in place of the text that was digested.
    module = ModuleType(f"safetycase_user_{digest_text(source)[-12:]}")
    module.__file__ = str(path.absolute())
    sys.modules[module.__name__] = module  # dataclasses and pickle look it up; nothing here does
    watch(path)
    with _importing_from(path.absolute().parent) as siblings:
        try:
            exec(compile(source, str(path), "exec"), module.__dict__)
        except (Exception, SystemExit) as error:
            raise InputError(
                f"{shown(path)} cannot be loaded: {type(error).__name__}: {error}", "fix the file"
            ) from None
    watch_modules(path, map(_file_of, siblings.values()))
    imported = {file.resolve() for file in map(_file_of, siblings.values()) if file.name}
    if loose := sorted(imported - {each.resolve() for each in declared}):
        message = f"{shown(path)} imports {shown(loose[0])}, a change to which would go unnoticed"
        raise InputError(message, 'list it under "files", beside the key that names the function')
    function: Callable[..., Any] | None = getattr(module, name, None)
    if not callable(function):
        defined = [key for key, value in vars(module).items() if callable(value)]
        raise InputError(f'{shown(path)} has no function "{name}"', suggest(name, defined, "its functions"))
    try:
        inspect.signature(function).bind(*takes)
    except TypeError:
        raise InputError(
            f"{written} takes the wrong arguments", f"define it as {name}({', '.join(takes)})"
        ) from None
    return function


def _not_loaded(written: str, *_: object) -> NoReturn:
    raise InputError(f"that needs {written}, and the case's code is not run here", "start with --allow-run")


@contextmanager
def _importing_from(folder: Path) -> Iterator[dict[str, ModuleType]]:
    """Gives the modules that came from the folder meanwhile, and leaves the import system as it was.

    Those that the caller had already imported are put aside, as their files may have changed since.
    """
    imported: dict[str, ModuleType] = {}
    with _IMPORTING:
        aside, no_bytecode = _take_siblings(folder), sys.dont_write_bytecode
        sys.path.insert(0, str(folder))
        sys.dont_write_bytecode = True
        importlib.invalidate_caches()
        try:
            yield imported
        finally:
            sys.path.remove(str(folder))
            sys.dont_write_bytecode = no_bytecode
            imported |= _take_siblings(folder)
            sys.modules.update(aside)


def _take_siblings(folder: Path) -> dict[str, ModuleType]:
    """Takes out of `sys.modules` those that came from this folder, or that would hide one of its files."""
    modules = {path.stem for path in folder.glob("*.py")} - sys.stdlib_module_names
    packages = {path.name for path in folder.iterdir() if path.is_dir()}
    taken = {}
    for name, module in list(sys.modules.items()):
        if (top := name.partition(".")[0]) in ("safetycase", "__main__"):
            continue
        if top in modules or (top in packages and _file_of(module).is_relative_to(folder / top)):
            taken[name] = sys.modules.pop(name)
    return taken


def _file_of(module: ModuleType) -> Path:
    return Path(getattr(module, "__file__", None) or "")
