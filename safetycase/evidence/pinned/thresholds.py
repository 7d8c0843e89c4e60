"""Checks the threshold at which outside results are flagged against the one that is deployed."""

from collections.abc import Sequence

from safetycase.base.doubts import Rule
from safetycase.base.problems import InputError, Problem, listed, shortened
from safetycase.case.measured import deployed_thresholds, threshold_of
from safetycase.case.system import System
from safetycase.measures.definitions import MonitorSpec
from safetycase.measures.expression import Call, Constant


def _deployed(system: System, parts: Sequence[str]) -> dict[str, float]:
    return {part: number for part in parts if (number := system.number(part, "threshold")) is not None}


def _said(deployed: dict[str, float]) -> str:
    return listed(f"system.{part}.threshold is {number:g}" for part, number in deployed.items())


def other_threshold(monitor: MonitorSpec | None, system: System, parts: Sequence[str]) -> list[Problem]:
    """Return a problem if the scores are not flagged at the threshold of the monitor that the evidence is about.

    Raises `InputError` if the evidence has no threshold at all.
    """
    if monitor is None or monitor.flagged:
        return []
    deployed = deployed_thresholds(system, parts)
    if (used := threshold_of(monitor, system, parts)) is None:
        hint = 'set "threshold" in system.monitor; "safetycase calibrate" finds one'
        if deployed:
            hint = f'{_said(deployed)}: say which monitor gave the scores with "depends_on"'
        raise InputError("the monitor has scores but no threshold", hint)
    if not deployed or used in deployed.values():
        return []
    hint = (
        'remove "threshold" from the evidence, to use the deployed one, or name another monitor with "depends_on"'
        if "monitor" in deployed
        else 'use the deployed one or, if this is about another part, say which with "depends_on"'
    )
    return [Problem(f"it uses the threshold {used:g}, but {_said(deployed)}", hint, code="other-threshold")]


WRITTEN_THRESHOLD = Rule(
    "written-threshold",
    "seen",
    "Rows are flagged at another number than the deployed threshold.",
    "A catch rate holds for one threshold. Name the score, and the system's threshold is used.",
    'monitor: {score: suspicion, attack: mode == "attack"}',
)


def written_threshold(monitor: MonitorSpec | None, system: System, parts: Sequence[str]) -> list[Problem]:
    """Only a doubt: `flagged: alerts > 0` need not be about a score."""
    if not (monitor and monitor.flagged and (deployed := _deployed(system, parts))):
        return []
    tree = monitor.flagged.tree
    sides = tree.args if isinstance(tree, Call) and tree.op in ("<", "<=", ">", ">=") else ()
    numbers = {side.value for side in sides if isinstance(side, Constant)}
    if not numbers or numbers & set(deployed.values()):
        return []
    message = f'rows are flagged by "{shortened(monitor.flagged.text)}", but {_said(deployed)}'
    hint = 'write "score: COLUMN" in place of "flagged", to use the deployed threshold'
    return [WRITTEN_THRESHOLD.doubt(message, hint)]
