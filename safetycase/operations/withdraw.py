"""Sets a faulty run aside, and records the reason in the case's ledger."""

from safetycase.base.clock import today
from safetycase.case.evidence_schema import ExperimentEvidence
from safetycase.case.model import Case, chosen
from safetycase.evidence.cache import Cache
from safetycase.evidence.runs.runnable import Runnable
from safetycase.recording import record
from safetycase.records.runs import StoredRun
from safetycase.records.withdrawals import withdraw


def withdraw_run(case: Case, node_id: str, run: str | None, reason: str) -> StoredRun:
    """Withdraw a run of this evidence. `run` may be left out if only one could be meant."""
    [(node, spec)] = chosen(case, [node_id], ExperimentEvidence)
    withdrawn = withdraw(Runnable(case, node, spec, Cache()).runs, run, reason, today())
    record(case, Cache())
    return withdrawn
