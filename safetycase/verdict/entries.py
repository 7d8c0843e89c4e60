"""Says what the ledger should record of a judged case. It writes nothing itself."""

import datetime as dt
import heapq
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from safetycase.case.evidence_schema import DateKey, EvidenceSpec, requirements_of, window_days
from safetycase.case.measured import is_measured
from safetycase.case.model import Node
from safetycase.case.schema import DefeaterSpec
from safetycase.evidence.history.answers import answering, facts_of
from safetycase.evidence.history.questions import counting_keys, formulas_above, live_keys, recorded
from safetycase.measures.requirement import Formula
from safetycase.measures.tally import HORIZON
from safetycase.records.ledger import Answer, FormulaFigure, LookEntry, LookKind, Question, Reason
from safetycase.verdict.argument import Argument
from safetycase.verdict.assessment import Assessment, EvidenceResult, LookResult, NodeResult
from safetycase.verdict.doubts.failures import described, standing_failures

_MOST_TASKS = 1000  # of one look. The lowest digests are kept, which is a random sample


def task_sample(tasks: Iterable[str]) -> tuple[str, ...]:
    """Return a sample of limited size from a look's tasks. The same tasks always give the same sample."""
    return tuple(heapq.nsmallest(_MOST_TASKS, set(tasks)))


class Recorder:
    """The entries, reasons and answers that an assessment adds to the ledger."""

    def __init__(self, assessment: Assessment, time: dt.datetime) -> None:
        self._argument, self._time = Argument(assessment.case, assessment.nodes, {}), time

    @cached_property
    def _failures(self) -> dict[str, str]:
        return standing_failures(self._argument)

    @cached_property
    def _above(self) -> dict[str, list[tuple[Node, Formula]]]:
        return formulas_above(self._argument.case)

    def entries(self) -> Iterator[LookEntry]:
        """Yield an entry for each look that the ledger lacks, or that has come out differently since its last."""
        for node_id, evidence in self._argument.evidence():
            result, seen = self._argument.results[node_id], evidence.observation
            for each in evidence.looks:
                last = None if each.look.excused and not each.look.run else each.look.last
                if each.deciding and not (seen.invalid or seen.changed):
                    entry = self.present(node_id)
                    if entry and not (last and _says_the_same(entry, last)):
                        yield entry
                elif each.look.run and (
                    last is None
                    or (each.failure and not each.look.failure)
                    or (last.outcome == "unfinished" and each.outcome != "unfinished")
                ):
                    yield self._of_run(result, each)

    def _of_run(self, result: NodeResult, look: LookResult) -> LookEntry:
        run = look.run
        return LookEntry(
            kind="pilot" if run.pilot else "run",
            time=self._time if look.look.entries else look.look.time,
            node=result.node.id,
            data=run.id,
            outcome="unjudged" if run.pilot else look.outcome,
            setting=dict(run.setting),
            measures=self._measures(result),
            failure="" if result.node.id in self._argument.grounds else look.failure,
            tasks=() if any(each.tasks for each in look.look.entries.values()) else task_sample(run.tasks),
        )

    def present(self, node_id: str) -> LookEntry | None:
        """Return the entry for the look that decides a node today, or None if there is nothing to record."""
        result = self._argument.results[node_id]
        evidence, spec = result.evidence, result.node.spec
        assert evidence and isinstance(spec, EvidenceSpec)
        look, seen = next((each for each in evidence.looks if each.deciding), None), evidence.observation
        if not look or not (evidence.measures or (window_days(spec) and seen.pinned)):
            return None
        failure = self._failures.get(node_id, "")
        if any(each.failure == failure and each.look.run and not each.deciding for each in evidence.looks):
            failure = ""  # an earlier run ruled the formula out, and answers for that itself
        judged = {
            "question": self._question(result, spec, evidence),
            "bounds": {
                name: (each.interval.lower, each.interval.upper) for name, each in evidence.measures.items()
            },
            "challenged": any(not doubt.answered_by for doubt in result.doubts),
            "figures": tuple(self._figures(node_id)),
            "doubts": tuple(sorted({facts_of(doubt, result.node) for doubt in result.doubts})),
        }
        if look.look.run:
            entry = self._of_run(result, look)
            return entry.model_copy(update=judged | {"failure": entry.failure or failure})
        kind: LookKind = "window" if window_days(spec) else "pin"
        return LookEntry(
            kind=kind,
            time=self._time,
            node=node_id,
            data=look.look.data,
            outcome=("failed" if failure and result.status == "failed" else look.outcome)
            if evidence.measures
            else "unjudged",
            contents=seen.contents,
            dated=spec.date if isinstance(spec, DateKey) else None,
            setting=dict(seen.setting),
            measures=self._measures(result),
            failure=failure,
        ).model_copy(update=judged)

    def _measures(self, result: NodeResult) -> tuple[str, ...]:
        own = (each.measure for each in getattr(result.node.spec, "require", ()))
        used = (each.measure for each in self._argument.demands_of(result.node.id) if not each.control)
        return tuple(sorted({*own, *used}))

    def _question(self, result: NodeResult, spec: EvidenceSpec, evidence: EvidenceResult) -> Question:
        return Question(
            required=tuple(each.text for each in requirements_of(spec)),
            controls=tuple(each.text for each in evidence.observation.controls),
            formulas=tuple(recorded(*each) for each in self._above.get(result.node.id, ())),
            keys=counting_keys(spec),
            live=live_keys(result.node),
            share=evidence.share,
        )

    def _figures(self, node_id: str) -> Iterator[FormulaFigure]:
        for claim, formula in self._above.get(node_id, ()):
            found = next(
                each for each in self._argument.results[claim.id].formulas if each.formula is formula
            )
            ends = (None, None) if is_measured(formula.right, claim) else (found.lower, found.upper)
            yield FormulaFigure(
                formula=recorded(claim, formula),
                met=found.outcome == "met",
                joined=bool(found.joints),
                lower=_finite(ends[0]),
                upper=_finite(ends[1]),
            )

    def withdrawals(self, entries: Mapping[str, LookEntry]) -> Iterator[Reason]:
        """Yield the reason of each withdrawn run, so that it outlasts the run's own files."""
        for node_id, evidence in self._argument.evidence():
            for each in evidence.runs:
                if each.run.withdrawn is not None and each.look.is_try and not each.look.excused:
                    keys = tuple(key for key, entry in entries.items() if entry.data == each.run.id)
                    yield Reason(
                        date=self._time.date(),
                        node=node_id,
                        reason=each.run.withdrawn,
                        what=described(each),
                        entries=keys,
                    )

    def answers(self, known: set[str]) -> Iterator[Answer]:
        """Yield the facts for each answer whose words are not in `known`.

        An answer that was written before its evidence was replaced was given for the facts of the earlier look.
        """
        for node, words in answering(self._argument.case):
            if words not in known and (doubts := self.doubts_under(node.id, or_last=True)):
                yield Answer(words=words, doubts=doubts)

    def doubts_under(self, defeater: str, *, or_last: bool = False) -> tuple[str, ...]:
        """Return the facts of the doubts that a defeater names."""
        node = self._argument.case.nodes[defeater]
        assert isinstance(node.spec, DefeaterSpec)
        found: set[str] = set()
        for result in (self._argument.results[each] for each in node.challenges):
            found |= {facts_of(doubt, result.node) for doubt in result.doubts}
            if or_last and result.evidence and not result.evidence.usable:
                entries = (each.look.last for each in reversed(result.evidence.looks))
                found |= set(next((entry.doubts for entry in entries if entry and entry.question), ()))
        return tuple(sorted(each for each in found if each.partition(" ")[0] == node.spec.doubt))


def _says_the_same(new: LookEntry, old: LookEntry) -> bool:
    parts = (
        "node",
        "outcome",
        "contents",
        "dated",
        "setting",
        "question",
        "bounds",
        "failure",
        "doubts",
        "challenged",
    )
    return all(getattr(new, part) == getattr(old, part) for part in parts)


def _finite(figure: float | None) -> float | None:
    """Return a figure as the lock can hold it. JSON has no infinity, so the top of a horizon's range stands for it."""
    return figure and max(-HORIZON.upper, min(figure, HORIZON.upper))
