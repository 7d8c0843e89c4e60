"""Observes every evidence node of a case. A fault in one never stops the others."""

import datetime as dt
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from safetycase.base.actions import AddSource
from safetycase.base.problems import InputError, Problem
from safetycase.case.evidence_schema import EvidenceSpec, ExperimentEvidence, UnsourcedEvidence
from safetycase.case.model import Case, Node
from safetycase.evidence.cache import Cache
from safetycase.evidence.designs import Seeds, designed
from safetycase.evidence.history.answers import answering
from safetycase.evidence.history.inheritance import inherited
from safetycase.evidence.history.ledger import Ledger, read_ledger
from safetycase.evidence.history.looks import History
from safetycase.evidence.history.reuse import reused_rows, reused_tasks
from safetycase.evidence.judgements import judgements, observe_judgement
from safetycase.evidence.observation import Observation
from safetycase.evidence.pinned.observe import observe_pinnable
from safetycase.evidence.pinned.sources import Pinnable
from safetycase.evidence.unlisted import component_doubts, run_doubts
from safetycase.records.ledger import LookEntry

if TYPE_CHECKING:
    from safetycase.evidence.runs.runnable import Runnable


def observe(
    case: Case, as_of: dt.date, cache: Cache, *, detail: bool = False, unrecorded: Sequence[LookEntry] = ()
) -> dict[str, Observation]:
    """Return what can be seen of each node on a day, with its looks from the ledger and any `unrecorded` ones."""
    observations = {}
    for node, spec in case.evidence():
        seeds: Seeds = {}
        unlisted: Iterable[Problem] = ()
        if isinstance(spec, UnsourcedEvidence):
            hint = 'give it "eval", "results", "counts", "reported" or "document"'
            missing = Problem("it has no source", hint).offering(
                AddSource(), plain="it has no results or document yet"
            )
            seen = Observation(missing=missing, synthetic=spec.synthetic)
        elif isinstance(source := source_of(case, node, spec, cache), Pinnable):
            seen = observe_pinnable(source, as_of, detail=detail)
            unlisted = component_doubts(case, source.parts, cache)
        else:
            from safetycase.evidence.runs.observe import observe_runs

            seen = observe_runs(source, as_of, detail=detail)
            unlisted = run_doubts(source) if seen.deciding else ()
            if seen.runs and source.generates_tasks:
                seeds = {run.id: run.header.seed for run in source.runs if run.header}
        observations[node.id] = designed(replace(seen, warnings=(*seen.warnings, *unlisted)), spec, seeds)
    observations |= {node_id: observe_judgement(each, cache) for node_id, each in judgements(case).items()}
    try:
        _add_history(case, observations, read_ledger(case, cache).with_entries(unrecorded), as_of, cache)
    except InputError as error:
        # The lines that cannot be read may record a failure, so no evidence can be trusted without them.
        for node, _ in case.evidence():
            seen = observations[node.id]
            observations[node.id] = replace(
                seen, invalid=tuple(dict.fromkeys((*seen.invalid, error.problem)))
            )
    return observations


def source_of(case: Case, node: Node, spec: EvidenceSpec, cache: Cache) -> "Pinnable | Runnable":
    if not isinstance(spec, ExperimentEvidence):
        return Pinnable(case, node, spec, cache)
    # Imported here because most of a large case's time is start-up, and many cases have no experiment.
    from safetycase.evidence.runs.runnable import Runnable

    return Runnable(case, node, spec, cache)


def _add_history(
    case: Case, observations: dict[str, Observation], ledger: Ledger, as_of: dt.date, cache: Cache
) -> None:
    for node, words in answering(case):
        if answers := [each.doubts for each in ledger.answers.values() if each.words == words]:
            covered = frozenset(doubt for each in answers for doubt in each)
            reasons = tuple(each for each in ledger.reasons.values() if covered.intersection(each.entries))
            observations[node.id] = replace(
                observations.get(node.id, Observation()), answers=covered, reasons=reasons
            )
    used = case.used
    data = {
        node.id: {ledger.data_of(seen.contents), *(run.id for run in seen.runs)} - {""}
        for node, _ in case.evidence()
        if node.id in used and (seen := observations[node.id])
    }
    heirs = inherited(case, ledger, data)
    for node_id in dict.fromkeys([*(node.id for node, _ in case.evidence()), *heirs]):
        node, seen = case.nodes[node_id], observations.get(node_id, Observation())
        source = source_of(case, node, node.spec, cache) if isinstance(node.spec, EvidenceSpec) else None
        setting: dict[str, str] = {}
        if source:
            with suppress(InputError):  # the node's own status reports a file that cannot be read
                setting = source.setting()
        history = History(node, seen, setting, ledger, heirs.get(node_id, ()), as_of)
        looks = history.looks()
        if isinstance(source, Pinnable):
            seen = replace(seen, warnings=(*seen.warnings, *reused_rows(history, looks, source)))
        elif source and seen.deciding:
            model, recorded = f"{source.experiment.tested}.model", source.scores_recordings
            seen = replace(
                seen, warnings=(*seen.warnings, *reused_tasks(history, looks, model, recorded=recorded))
            )
        keys = [*history.own, *(key for each in history.inherited for key in each.entries)]
        reasons = tuple(dict.fromkeys(ledger.excused[key] for key in keys if key in ledger.excused))
        observations[node_id] = replace(seen, looks=looks, reasons=reasons, setting=setting)
