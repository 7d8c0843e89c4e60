"""Records the reason that `pin --reason` gives for setting earlier looks aside."""

import datetime as dt
from collections.abc import Iterator

from safetycase.base import clock
from safetycase.base.problems import counted
from safetycase.case.evidence_schema import EvidenceSpec, ExperimentEvidence
from safetycase.evidence.cache import Cache
from safetycase.evidence.history.answers import answering
from safetycase.evidence.history.ledger import read_ledger
from safetycase.evidence.observation import Look
from safetycase.evidence.observe import observe
from safetycase.recording import append, record_looks
from safetycase.records.ledger import Answer, Reason
from safetycase.verdict.assessment import Assessment, NodeResult
from safetycase.verdict.doubts.history import CHANGED_ANALYSIS, LOOSENED_REQUIREMENT
from safetycase.verdict.entries import Recorder


def record_reason(
    assessment: Assessment, pinned: set[str], named: set[str], reason: str, today: dt.date, cache: Cache
) -> list[str]:
    """Set aside the earlier looks of the nodes that were pinned or named, and return the nodes that had any.

    A reason that was given for something else must not restart an experiment's count. So unless it is named,
    an experiment is excused only of failed runs that are gone. The caller holds the lock's guard.
    """
    case = assessment.case
    cache.look_again()
    ledger, reasons = read_ledger(case, cache), []
    for node_id, seen in observe(case, assessment.as_of, cache).items():
        result = assessment.nodes[node_id]
        spec = result.node.spec
        if node_id in pinned:
            looks = [look for look in seen.looks if not look.excused and not (look.run and look.deciding)]
        elif not isinstance(spec, EvidenceSpec) or isinstance(spec, ExperimentEvidence):
            looks = [look for look in seen.looks if look.failure and not (look.excused or look.run)]
        else:
            continue
        if what := "; ".join(dict.fromkeys(_set_aside(assessment, result, looks))):
            keys = tuple(key for look in looks for key in look.entries)
            reasons.append(Reason(date=today, node=node_id, reason=reason, what=what, entries=keys))
    recorder, answers = Recorder(assessment, clock.now()), []
    for node, words in answering(case):
        known = {doubt for each in ledger.answers.values() if each.words == words for doubt in each.doubts}
        if node.id in named and (doubts := recorder.doubts_under(node.id)) and not known >= set(doubts):
            answers.append(Answer(words=words, doubts=doubts))
            what = f"new facts under the doubt that {node.id} answers"
            reasons.append(Reason(date=today, node=node.id, reason=reason, what=what, entries=doubts))
    if reasons:
        append(case, ledger, (), reasons, answers)
        # The present look was set aside with the rest, and is recorded afresh.
        record_looks(case, today, cache)
    return [each.node for each in reasons]


def _set_aside(assessment: Assessment, result: NodeResult, looks: list[Look]) -> Iterator[str]:
    """Yield, in words, what a reason would lift. A failure that still stands is not among them."""
    stands = result.status == "failed" or any(
        each.status == "refuted" for each in _claims_over(assessment, result)
    )
    yield from (
        look.failure for look in looks if look.failure and not look.run and not (look.deciding and stands)
    )
    earlier = [look for look in looks if look.is_try and not look.deciding and (look.run or not look.failure)]
    if earlier and _is_halved(assessment, result):
        yield f"{counted(len(earlier), 'earlier look')}"
    if any(look.deciding for look in looks):
        yield from (
            each.message for each in result.doubts if each.rule in (LOOSENED_REQUIREMENT, CHANGED_ANALYSIS)
        )


def _claims_over(assessment: Assessment, result: NodeResult) -> list[NodeResult]:
    return [
        claim
        for claim in assessment.nodes.values()
        if any(
            term.source and term.source.evidence == result.node.id for f in claim.formulas for term in f.terms
        )
    ]


def _is_halved(assessment: Assessment, result: NodeResult) -> bool:
    """Whether earlier looks cost the node α now or at its next look, or may cost a formula above it."""
    evidence = result.evidence
    owes = bool(
        evidence and (evidence.paid or (evidence.next_alpha < evidence.share and not evidence.usable))
    )
    return owes or bool(_claims_over(assessment, result))
