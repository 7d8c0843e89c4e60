"""Checkable safety cases for chain-of-thought monitoring."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from safetycase.base.notebook import add_view

if TYPE_CHECKING:
    from safetycase.base.diagnostics import Diagnostic, MalformedError
    from safetycase.base.problems import InputError
    from safetycase.case.model import Case, Node
    from safetycase.monitors.monitor import Decision, Monitor, monitor
    from safetycase.operations.audit.audit import Audit, audit
    from safetycase.operations.rows import rows
    from safetycase.pipeline import assess, load
    from safetycase.report.formats import render
    from safetycase.runner.plan import ExperimentPlan, Plan, plan
    from safetycase.runner.run import Run, run
    from safetycase.verdict.assessment import Assessment, MeasureResult, NodeResult

__version__ = "0.1.0"
__all__ = [
    "Assessment", "Audit", "Case", "Decision", "Diagnostic", "ExperimentPlan", "InputError", "MalformedError",
    "MeasureResult", "Monitor", "Node", "NodeResult", "Plan", "Run",
    "assess", "audit", "load", "monitor", "plan", "render", "rows", "run",
]  # fmt: skip
_HOMES = {
    "pipeline": ("assess", "load"),
    "operations.audit.audit": ("Audit", "audit"),
    "monitors.monitor": ("Decision", "Monitor", "monitor"),
    "operations.rows": ("rows",),
    "runner.plan": ("ExperimentPlan", "Plan", "plan"),
    "runner.run": ("Run", "run"),
    "case.model": ("Case", "Node"),
    "report.formats": ("render",),
    "base.diagnostics": ("Diagnostic", "MalformedError"),
    "base.problems": ("InputError",),
    "verdict.assessment": ("Assessment", "MeasureResult", "NodeResult"),
}


def __getattr__(name: str) -> Any:
    """Imports the public names on first use, so that `safetycase --help` answers at once."""
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*globals(), *__all__]


def _notebook_html(shown: object) -> str | None:
    from safetycase.report.terminal.notebook import notebook_html  # late, as only a notebook needs it

    return notebook_html(shown)


add_view(_notebook_html)
