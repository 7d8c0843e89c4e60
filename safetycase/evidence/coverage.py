"""Digests of all that a reviewer reads: each node, the evidence under it, the system and the policy."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetycase.base.problems import InputError
from safetycase.case.evidence_schema import EvidenceSpec, ExperimentEvidence, window_days
from safetycase.case.meaning import fingerprint, heading_meaning, meaning_of, node_meaning
from safetycase.case.model import Case, Node
from safetycase.evidence.cache import Cache
from safetycase.evidence.history.checks import checks_of
from safetycase.evidence.observation import Observation
from safetycase.records.reviews import Coverage


def coverage(case: Case, observations: Mapping[str, Observation], cache: Cache) -> Coverage:
    """Nothing in it depends on the day, so that ageing alone never outdates a review."""
    whole = {"heading": heading_meaning(case), "policy": meaning_of(case.policy)}
    return Coverage(
        case={name: fingerprint(meaning) for name, meaning in whole.items()},
        system={name: fingerprint(value) for name, value in system_identity(case, cache).items()},
        nodes={node.id: fingerprint(node_meaning(node)) for node in case.nodes.values()},
        evidence={
            node.id: fingerprint(_evidence(case, node, spec, observations[node.id], cache))
            for node, spec in case.evidence()
        },
    )


def system_identity(case: Case, cache: Cache) -> dict[str, str]:
    """A file that cannot be read counts as a change, like any other."""

    def digest(path: Path) -> str:
        try:
            return cache.digest(path)
        except InputError:
            return "unreadable"

    return case.system.identity(case.system.parts, digest)


def _evidence(case: Case, node: Node, spec: EvidenceSpec, seen: Observation, cache: Cache) -> dict[str, Any]:
    facts: dict[str, Any] = {
        "system": dict(seen.system),
        "of another system": bool(seen.changed),
        "rebindings": [rebinding.model_dump(mode="json") for rebinding in seen.rebindings],
    }
    if checks := checks_of(case, node.id, seen, cache):
        facts["checks of labels"] = sorted(line.id for line in checks)
    if window_days(spec):  # what is approved of live logs is the indicator, not each day's rows
        return facts
    if isinstance(spec, ExperimentEvidence) and not (seen.invalid or (seen.missing and not seen.files)):
        return facts | _experiment(case, node, spec, seen, cache)
    return facts | {"files": {file.name: file.digest for file in seen.files}}


def _experiment(
    case: Case, node: Node, spec: ExperimentEvidence, seen: Observation, cache: Cache
) -> dict[str, Any]:
    """The experiment counts by its meaning. Pilots, and runs that other cases made of other systems, do not count."""
    from safetycase.evidence.runs.runnable import Runnable

    runnable = Runnable(case, node, spec, cache)
    experiment, stored = runnable.experiment, {run.id: run for run in runnable.runs}
    return {
        "experiment": dict(experiment.identity),
        "controls": sorted([each.measure, each.op, each.limit] for each in experiment.spec.controls),
        "synthetic": experiment.spec.synthetic,
        "runs": {
            run.id: [
                run.withdrawn,
                *(each.end and each.end.files for each in stored[run.id].stages or [stored[run.id]]),
            ]
            for run in seen.runs
            if run.counts and run.finished
        },
    }
