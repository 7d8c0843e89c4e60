"""Tells the operator how to go on when a case waits for nothing but the log of its own guard."""

from pathlib import Path

from safetycase.base.files import shown
from safetycase.base.problems import command
from safetycase.case.guard_evidence import GuardLogEvidence
from safetycase.case.measured import measures_wanted
from safetycase.case.model import Node
from safetycase.evidence.pinned.guard_rows import monitors_of
from safetycase.monitors.measured import unmeasured_reason
from safetycase.verdict.assessment import Assessment

_NEEDS_ROWS = ("missing", "stale", "inconclusive")


def way_on(assessment: Assessment, component: str) -> str:
    """Return what to do if only the guard's own log keeps the case from being cleared, and otherwise ""."""
    case = assessment.case
    logs = {
        node.id: (node, spec)
        for node, spec in case.evidence_of(GuardLogEvidence)
        if spec.window and component in monitors_of(spec, case.system)
    }
    causes = {step.node for step in assessment.steps}
    if (
        not causes
        or causes - logs.keys()
        or assessment.unmet_policy
        or unmeasured_reason(assessment, component)
    ):
        return ""
    only = "Only the guard's own log keeps the case from being cleared"
    check = command("check", case.name)
    results = [assessment.nodes[each] for each in causes]
    doubted = any(not doubt.answered_by for each in results for doubt in each.doubts)
    if doubted or any(each.status not in _NEEDS_ROWS for each in results):
        return (
            f"{only}, but it shows a fault. Run `{check}`, and repair what it names. If the log then needs new rows, "
            "serve with --ignore-verdict, where the agent can do no harm, until the check passes"
        )
    node, spec = logs[min(causes)]
    words = ["guard", case.name, "--log", shown(_folder(node, spec))]
    if component != "monitor":
        words += ["--monitor", component]
    wanted = measures_wanted(case)
    if any(
        "drill_catch_rate" in (*wanted.get(each, ()), *(one.measure for one in logs[each][1].require))
        for each in causes
    ):
        words += ["--drills", "1min"]
    return (
        f"{only}: it needs more rows from this monitor and agent. To go on, (1) run "
        f"`{command(*words, '--ignore-verdict')}`, which still blocks flagged steps; (2) send the agent through it, "
        f"where it can do no harm, until `{check}` passes; (3) restart the guard without --ignore-verdict"
    )


def _folder(node: Node, spec: GuardLogEvidence) -> Path:
    path = node.path(spec.results[0].path)
    return path.parent if path.suffix == ".jsonl" or path.name == "*" else path
