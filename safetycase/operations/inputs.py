"""The files that a case reads."""

from contextlib import suppress
from pathlib import Path

from safetycase.base.files import beside, shown
from safetycase.base.problems import InputError
from safetycase.case.evidence_schema import (
    DocumentEvidence,
    EvidenceSpec,
    ExperimentEvidence,
    ResultsEvidence,
)
from safetycase.case.system import FILE_FIELDS
from safetycase.records.comments import comments_path
from safetycase.records.labels import labels_path, read_labels
from safetycase.records.pins import lock_path
from safetycase.records.reviews import reviews_path
from safetycase.verdict.assessment import Assessment

LABELS = "its checks of labels"


def files_read(assessment: Assessment) -> dict[Path, str]:
    """Each file that the case names or that was read for it, and why. Some are globs, or do not exist."""
    case = assessment.case
    found = dict.fromkeys(case.files, "the case")
    found |= {lock_path(case.path): "its pins", reviews_path(case.path): "its reviews"}
    found[comments_path(case.path)] = "its comments"
    found[labels_path(case.path)] = LABELS
    with suppress(InputError):  # the evidence is then invalid, and says why
        found |= dict.fromkeys(read_labels(case).files, LABELS)
    found |= dict.fromkeys(assessment.other_records, "a record that bears on its verdict")
    if case.policy.signers:
        found[beside(case.path, case.policy.signers)] = "its allowed signers"
    for part in case.system.parts:
        for path in (path for name in FILE_FIELDS for path in case.system.files(part, name)):
            found.setdefault(path, f"system.{part}")
    for node, spec in case.evidence():
        evidence = assessment.nodes[node.id].evidence
        read = [file.path for file in evidence.observation.files] if evidence else []
        for path in (*read, *map(node.path, _named_files(spec))):
            found.setdefault(path, f"evidence {node.id}")
    return found


def refuse_input(output: Path, assessment: Assessment) -> None:
    """No output may replace a file that the case reads, or stand where it would look for one."""
    if output.resolve() in map(Path.resolve, files_read(assessment)):
        raise InputError(f"{shown(output)} is a file that the case reads", "give the output another name")


def _named_files(spec: EvidenceSpec) -> list[str]:
    match spec:
        case ExperimentEvidence(eval=path) | DocumentEvidence(document=path):
            return [path]
        case ResultsEvidence(results=patterns):
            return [each.path for each in patterns]
    return []
