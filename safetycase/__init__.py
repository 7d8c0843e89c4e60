"""Checkable safety cases for chain-of-thought monitoring."""

import sys
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from safetycase.assess import assess, load
    from safetycase.case.model import Case, Node
    from safetycase.report.formats import render
    from safetycase.source.diagnostics import Diagnostic, MalformedError
    from safetycase.source.problems import InputError
    from safetycase.verdict.assessment import Assessment, MeasureResult, NodeResult

__version__ = "0.1.0"
__all__ = [
    "Assessment", "Case", "Diagnostic", "InputError", "MalformedError", "MeasureResult", "Node", "NodeResult",
    "assess", "load", "render",
]  # fmt: skip
_HOMES = {
    "assess": ("assess", "load"),
    "case.model": ("Case", "Node"),
    "report.formats": ("render",),
    "source.diagnostics": ("Diagnostic", "MalformedError"),
    "source.problems": ("InputError",),
    "verdict.assessment": ("Assessment", "MeasureResult", "NodeResult"),
}


class _Package(ModuleType):
    """Imports the public names on first use, so that `safetycase --help` answers at once."""

    def __getattr__(self, name: str) -> Any:
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{home}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __setattr__(self, name: str, value: Any) -> None:
        # Importing the module `assess` would otherwise hide the function of that name.
        if not (name == "assess" and isinstance(value, ModuleType)):
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *__all__]


sys.modules[__name__].__class__ = _Package
