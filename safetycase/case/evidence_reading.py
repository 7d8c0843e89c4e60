"""Reads an evidence node as the type of its source, and explains the keys that this type refuses."""

from collections.abc import Mapping
from typing import Any

from safetycase.base.diagnostics import Diagnostic
from safetycase.base.document import Document, Keys
from safetycase.base.schema import salvage
from safetycase.case.evidence_schema import EVIDENCE_SPECS, SOURCES, EvidenceSpec, UnsourcedEvidence
from safetycase.case.guard_evidence import results_type


def read_evidence(
    node_id: str, data: Mapping[str, Any], document: Document, keys: Keys, found: list[Diagnostic]
) -> tuple[EvidenceSpec | None, bool]:
    """Return the node's keys and whether they were free of faults, as `salvage` does. Faults go to `found`."""
    # An empty mapping of counts or intervals is a placeholder, and names no source.
    data = {key: value for key, value in data.items() if key not in ("counts", "reported") or value != {}}
    given = [source for source in SOURCES if source in data]
    if not given:
        return salvage(UnsourcedEvidence, data, document, keys, found)
    own = results_type(data, document.path) if given[0] == "results" else EVIDENCE_SPECS[given[0]]
    refused = {key: others for key in data if key not in own.model_fields and (others := _sources_with(key))}
    conflicts: dict[str, tuple[str, str]]
    if len(given) > 1:
        conflicts = {
            given[1]: (f'"{node_id}" has both {given[0]} and {given[1]}', "give each source its own node")
        }
    else:
        conflicts = {
            key: (
                f'"{key}" has no meaning for evidence from {given[0]}',
                f"remove it; it goes with {' or '.join(others)}",
            )
            for key, others in refused.items()
        }
    for key, (message, hint) in conflicts.items():
        found.append(Diagnostic(document.place((*keys, key), of_key=True), "conflicting-keys", message, hint))
    kept = {key: value for key, value in data.items() if key not in refused}
    spec, whole = salvage(own, kept, document, keys, found)
    if spec is None:  # the source itself may be at fault, and the other keys can still be checked
        del kept[given[0]]
        return salvage(UnsourcedEvidence, kept, document, keys, [])[0], False
    return spec, whole and len(given) == 1


def _sources_with(key: str) -> list[str]:
    """Return the sources that take this key. Results come first, because they take the most keys."""
    sources = [source for source, spec in EVIDENCE_SPECS.items() if key in spec.model_fields]
    return sorted(sources, key=lambda source: source != "results")
