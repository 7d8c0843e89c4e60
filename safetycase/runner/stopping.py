"""When a run with `stop: decided` has seen enough. It asks what `check` will ask, at the same α."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from safetycase.base.problems import InputError
from safetycase.case.evidence_schema import ExperimentEvidence
from safetycase.case.schema import ClaimSpec
from safetycase.evidence.cache import Cache
from safetycase.evidence.history.looks import NOW
from safetycase.evidence.observation import Look, Observation, RunSeen
from safetycase.evidence.runs.rows import measure_run, read_prefix
from safetycase.evidence.runs.runnable import Runnable
from safetycase.evidence.runs.units import ScatteredUnitError
from safetycase.records.runs import Header, StoredRun
from safetycase.verdict import words
from safetycase.verdict.assessment import (
    Assessment,
    EvidenceResult,
    FormulaResult,
    NodeResult,
    RequirementResult,
)
from safetycase.verdict.budget import allot
from safetycase.verdict.formulas.judging import judge_formula
from safetycase.verdict.history import checked, replay


@dataclass(frozen=True)
class InterimResult:
    """How all that uses a run stands, on its first so many tasks."""

    requirements: Sequence[RequirementResult]
    controls: Sequence[RequirementResult]
    formulas: Sequence[FormulaResult]
    spoilt: bool  # a control is contradicted, or is unmet and gets no more samples

    @property
    def _outcomes(self) -> set[str]:
        return {each.outcome for each in self.requirements} | {each.outcome for each in self.formulas}

    @property
    def _controlled(self) -> bool:
        return all(each.outcome == "met" for each in self.controls)

    @property
    def met(self) -> bool:
        return self._controlled and self._outcomes <= {"met"}

    @property
    def refused(self) -> bool:
        """A contradiction waits for the controls: without them the run would be invalid, and no failure."""
        return self.spoilt or (self._controlled and "contradicted" in self._outcomes)

    def __str__(self) -> str:
        """The first thing that is still open."""
        for each in (*self.requirements, *self.controls):
            if each.outcome == "inconclusive":
                return f"{words.subject(each)} {words.deciding_bound(each)}, needs {words.needs(each)}"
        for formula in self.formulas:
            if formula.outcome == "inconclusive" and not formula.undefined:
                return f"{formula.formula.text}: {words.formula_bound(formula)}"
        return ""


class StopRule:
    def __init__(self, own: Runnable, header: Header, assessment: Assessment) -> None:
        self._header, self._assessment, self._alphas = header, assessment, allot(assessment.case)
        self._users = list(users_of(own, header))
        self.nodes = {each.node.id for each in self._users}
        self.formulas = [
            (claim, formula)
            for claim in assessment.case.nodes.values()
            if isinstance(claim.spec, ClaimSpec)
            for formula in claim.spec.require
            if any(
                getattr(claim.let[name.casefold()], "evidence", None) in self.nodes for name in formula.names
            )
        ]

    def standing(self, folders: Sequence[Path], tasks: int) -> InterimResult | None:
        """None while the rows cannot be counted, as when a column has yet to appear."""
        case, header, cache = self._assessment.case, self._header, Cache()
        requirements: list[RequirementResult] = []
        controls: list[RequirementResult] = []
        spoilt, results = False, self._other_evidence()
        for user in self._users:
            try:
                rows = read_prefix(user.design, header, folders, tasks, cache)
                measured = measure_run(rows, user.design)
            except ScatteredUnitError:
                raise
            except InputError:
                return None
            before = self._assessment.nodes[user.node.id].evidence
            run = RunSeen(header.id, header.started, finished=True, samples=tasks, measured=measured)
            seen = before.observation if before else Observation()
            earlier = (replace(look, deciding=False) for look in seen.looks if look.data != header.id)
            look = Look(header.id, NOW, run=run, deciding=True, changed=frozenset())
            seen = replace(seen, measured=measured, deciding=header.id, looks=(*earlier, look))
            looks = replay(seen, user.spec.require, self._alphas[user.node.id], case.policy.alpha)
            alpha = looks[-1].alpha
            requirements += checked(user.spec.require, measured, alpha)
            controls += (controlled := checked(user.controls, measured, case.policy.alpha))
            spoilt |= any(self._spoils(user, each, tasks) for each in controlled)
            results[user.node.id] = NodeResult(
                user.node, "passed", alpha, evidence=EvidenceResult(seen, 0, looks=looks, usable=True)
            )
        formulas = [
            judge_formula(case, claim, formula, self._alphas[claim.id], results)
            for claim, formula in self.formulas
        ]
        return InterimResult(requirements, controls, formulas, spoilt)

    def _other_evidence(self) -> dict[str, NodeResult]:
        """Only its numbers matter here. No sample of this run would answer a defeater that challenges it."""
        return {
            node_id: replace(result, status="passed")
            if result.evidence and result.evidence.usable
            else result
            for node_id, result in self._assessment.nodes.items()
        }

    def _spoils(self, user: Runnable, control: RequirementResult, tasks: int) -> bool:
        if control.outcome != "inconclusive":
            return control.outcome == "contradicted"
        arms = [
            user.experiment.arms.get(arm)
            for arm in user.design.drawn_from.get(control.requirement.measure, ())
        ]
        return bool(arms) and all(arm and arm.samples and arm.samples <= tasks for arm in arms)


def final_standing(runnable: Runnable, run: StoredRun, assessment: Assessment) -> InterimResult | None:
    """How a run stood when it last ended."""
    if not (run.header and run.stages and (end := run.stages[-1].end)):
        return None
    return StopRule(runnable, run.header, assessment).standing(
        [each.folder for each in run.stages], end.tasks or 0
    )


def users_of(own: Runnable, header: Header) -> Iterator[Runnable]:
    """The evidence nodes for which this run will count. A node that cannot be read says so in `check`."""
    path = own.experiment.path.resolve()
    for node, spec in own.case.evidence_of(ExperimentEvidence):
        if node.path(spec.eval).resolve() == path:
            with suppress(InputError):
                if not (user := Runnable(own.case, node, spec, own.cache)).changes(header):
                    yield user
