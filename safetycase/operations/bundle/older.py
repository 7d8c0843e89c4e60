"""Checks a bundle whose verdict came from earlier rules, and so cannot be recomputed."""

import json
from collections.abc import Iterator
from pathlib import Path

from safetycase.operations.bundle.manifest import JSON_REPORT, Finding, Manifest
from safetycase.verdict.assessment import HOLDING, Assessment


def contradictions(manifest: Manifest, folder: Path, then: Assessment | None) -> Iterator[str]:
    """Say where the manifest disagrees with the unpacked files in a way that no change of rules explains."""
    recorded = manifest.finding
    if (report := folder / "reports" / JSON_REPORT).exists() and not _report_agrees(report, recorded):
        yield "its manifest and its JSON report do not record the same verdict"
    if then is None:
        return
    if recorded.statuses.keys() != then.nodes.keys() or recorded.confidence != then.confidence:
        yield "its case is not the one that its manifest describes"
        return
    if (recorded.verdict == "supported") != all(recorded.statuses[top] in HOLDING for top in then.case.tops):
        yield f"the verdict is recorded as {recorded.verdict}, but its top claims are not"
    for node_id, result in then.nodes.items():
        altered = [each for each in result.problems if each.code == "not-as-pinned"]
        if altered and recorded.statuses[node_id] in HOLDING:
            yield f'"{node_id}" is recorded as {recorded.statuses[node_id]}, but {altered[0].message}'
    if [each[:3] for each in recorded.sign_offs] != [(s.role, s.by, s.decision) for s in then.sign_offs]:
        yield "its reviews are not those that it records"
        return
    for (*_, state, _), found in zip(recorded.sign_offs, then.sign_offs, strict=True):
        if state == "current" and found.state in ("outdated", "invalid"):
            yield f"the approval by {found.by} is recorded as current, but is {found.state}"


def _report_agrees(path: Path, recorded: Finding) -> bool:
    try:
        report = json.loads(path.read_bytes())
        statuses = {node_id: node["status"] for node_id, node in report["nodes"].items()}
        return bool(report["verdict"] == recorded.verdict and statuses == recorded.statuses)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return False
