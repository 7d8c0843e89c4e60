"""Lists every doubt that the tool can raise, and checks that a case answers only those."""

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from pkgutil import walk_packages

from safetycase.base.diagnostics import Diagnostic
from safetycase.base.doubts import REGISTERED, Rule
from safetycase.base.problems import shortened, suggest
from safetycase.case.model import Case
from safetycase.case.schema import DefeaterSpec

# The packages whose modules may define rules. None of them runs a case's code.
_PACKAGES = ("tables.readers", "kinds", "evidence", "verdict")


@cache
def rules() -> dict[str, Rule]:
    """Return every rule by its code. This imports each module that may define one."""
    for package in (import_module(f"safetycase.{name}") for name in _PACKAGES):
        for module in walk_packages(package.__path__, f"{package.__name__}."):
            if not module.name.endswith((".sampling", ".parquet")):  # these import the runner, or an extra
                import_module(module.name)
    return dict(sorted(REGISTERED.items()))


def unknown_codes(case: Case) -> Iterator[Diagnostic]:
    """Yield an error for each defeater whose `doubt` is not the code of a rule."""
    for node in case.nodes.values():
        code = node.spec.doubt if isinstance(node.spec, DefeaterSpec) else None
        if code and code not in REGISTERED and code not in rules():
            message = f'"{shortened(code)}" is not the code of a doubt'
            yield Diagnostic(node.place("doubt"), "bad-value", message, suggest(code, rules(), "the codes"))
