"""How a run was to be judged. Its header says so before it starts, so that later edits can be told apart."""

import json
import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from safetycase.base.fields import FieldError
from safetycase.base.problems import InputError
from safetycase.case.evidence_schema import ExperimentEvidence
from safetycase.case.meaning import meaning_of
from safetycase.case.model import Node
from safetycase.evidence.history.questions import formulas_above, judged_keys, recorded, written
from safetycase.evidence.labels.judged import labels_for
from safetycase.evidence.observation import Intended
from safetycase.evidence.runs.rows import measure_run, read_run
from safetycase.evidence.runs.runnable import Runnable
from safetycase.measures.definitions import RowSpec
from safetycase.measures.requirement import Requirement, parse_requirement
from safetycase.records.runs import Analysis, Header, StoredRun


def analyses(runnable: Runnable) -> dict[str, Analysis]:
    """Return how each node that will share the run is to judge it."""
    above = formulas_above(runnable.case)
    return {
        node.id: Analysis(
            keys=_row_keys(node),
            required=tuple(each.text for each in spec.require),
            formulas=tuple(recorded(*each) for each in above.get(node.id, ())),
        )
        for node, spec in _sharing(runnable)
    }


def _sharing(runnable: Runnable) -> list[tuple[Node, ExperimentEvidence]]:
    path = os.path.realpath(runnable.experiment.path)
    runs = runnable.case.evidence_of(ExperimentEvidence)
    return [(node, spec) for node, spec in runs if os.path.realpath(node.path(spec.eval)) == path]


def _row_keys(node: Node) -> dict[str, Any]:
    written = node.document.data["argument"][node.key]
    keys: dict[str, Any] = json.loads(
        json.dumps({k: v for k, v in written.items() if k in RowSpec.model_fields})
    )
    return keys


def intended(
    runnable: Runnable, run: StoredRun, header: Header, *, same_system: bool
) -> tuple[Intended, ...]:
    """What the run was to show for this node. Raises `InputError` for a header that cannot be read."""
    try:
        controls = tuple(map(parse_requirement, header.controls))
        return tuple(
            _intended(runnable, run, header, node_id, analysis, controls, same_system)
            for node_id, analysis in _own(runnable, header).items()
        )
    except (FieldError, ValidationError) as error:
        raise InputError(
            f"a run records a requirement that cannot be read: {error}", "restore the run"
        ) from None


def _own(runnable: Runnable, header: Header) -> Mapping[str, Analysis]:
    """The node's own, and those of nodes that have since been renamed, removed or left out of the argument."""
    case, own = runnable.case, runnable.node.id
    used = case.used
    others = {node.id: spec for node, spec in _sharing(runnable) if node.id != own and node.id in used}
    if header.analyses:
        if own in header.analyses:
            return {own: header.analyses[own]}
        return {node_id: each for node_id, each in header.analyses.items() if node_id not in others}
    # An older header has the requirements of whichever node started the run.
    elsewhere = [each for spec in others.values() for each in spec.require]
    required = (
        text for text in header.required if not any(e.implies(parse_requirement(text)) for e in elsewhere)
    )
    return {own: Analysis(keys=_row_keys(runnable.node), required=tuple(required))}


def _intended(
    runnable: Runnable,
    run: StoredRun,
    header: Header,
    node_id: str,
    analysis: Analysis,
    controls: tuple[Requirement, ...],
    same_system: bool,
) -> Intended:
    formulas = written(analysis.formulas, node_id, runnable.node.id)
    found = Intended(tuple(map(parse_requirement, analysis.required)), controls, tuple(formulas))
    keys = RowSpec.model_validate(analysis.keys)
    then, now = meaning_of(keys), meaning_of(runnable.spec)
    if not (changed := tuple(key for key in RowSpec.model_fields if then.get(key) != now.get(key))):
        return found
    try:
        design = runnable.design_then(None if same_system else header, keys)
        results = read_run(design, run, runnable.cache)
        labels = labels_for(runnable.case, results, runnable.cache)
        measured = measure_run(results, design, labels=labels)
    except InputError:  # the run could not be counted then, so there was no result to steer by
        return found
    return replace(
        found, changed=(*changed, *sorted(judged_keys(keys) - judged_keys(runnable.spec))), measured=measured
    )
