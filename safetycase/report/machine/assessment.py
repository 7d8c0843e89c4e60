"""An assessment as JSON: where each key of `models` gets its value."""

import datetime as dt
import json
from collections.abc import Sequence
from typing import Any

from safetycase.report.checked import Checked
from safetycase.report.machine import models
from safetycase.verdict.assessment import (
    Assessment,
    FormulaResult,
    LookResult,
    MeasureResult,
    NodeResult,
    RequirementResult,
    TermResult,
)

FORMAT = 1
Json = dict[str, Any]


def checks_json(checks: Sequence[Checked], as_of: dt.date) -> str:
    """An object, or a list of them for several cases."""
    cases = [
        assessment_json(each.assessment) if each.assessment else _unjudged(each, as_of) for each in checks
    ]
    return json.dumps(cases if len(cases) > 1 else cases[0], indent=2) + "\n"


def assessment_json(assessment: Assessment) -> Json:
    case = assessment.case
    return models.Case.of(
        assessment,
        **_heading(Checked.of(assessment)),
        nodes={node_id: _node(result) for node_id, result in assessment.nodes.items()},
        title=case.title,
        owner=case.owner,
        top_claims=case.tops,
        next_steps=[models.Step.of(step.problem, node=step.node) for step in assessment.steps],
    ).dump()


def _unjudged(check: Checked, as_of: dt.date) -> Json:
    written = check.case.nodes.values() if check.case else ()
    nodes = {node.id: models.UnjudgedNode.of(node) for node in written}
    return models.UnjudgedCase.of(check, **_heading(check), as_of=as_of, valid_until=None, nodes=nodes).dump()


def _heading(check: Checked) -> Json:
    diagnostics = [
        models.Diagnostic.of(each, file=each.place.file, line=each.place.line, column=each.place.column)
        for each in check.diagnostics
    ]
    return {"format": FORMAT, "case": check.name, "diagnostics": diagnostics}


def _node(result: NodeResult) -> models.Node:
    doubts = [models.Doubt.of(each, sort=each.rule.sort) for each in result.doubts]
    written = {"kind": result.node.kind, "text": result.node.text, "doubts": doubts}
    if formulas := [_formula(formula) for formula in result.formulas]:
        return models.FormulaNode.of(result, **written, formula=formulas[0], formulas=formulas)
    if not (evidence := result.evidence):
        return models.Node.of(result, **written)
    seen = evidence.observation
    return models.EvidenceNode.of(
        result,
        **written,
        date=seen.date,
        age_days=evidence.age,
        synthetic=seen.synthetic,
        rows=seen.measured.rows,
        left_out=seen.measured.left_out,
        measures={name: _measure(measure) for name, measure in evidence.measures.items()},
        requirements=[_requirement(each) for each in evidence.requirements],
        controls=[_requirement(each) for each in evidence.controls],
        monitors=seen.measured.scores,
        search=seen.search,
        notes=seen.notes,
        files={file.name: file.digest for file in seen.files},
        rebindings=seen.rebindings,
        checkers=seen.measured.checkers,
        remarks=seen.measured.remarks,
        runs=[_run(run) for run in evidence.runs],
    )


def _measure(measure: MeasureResult) -> models.Measure:
    return models.Measure.of(measure) if measure.by else models.Measure.of(measure, by=None, strata=None)


def _requirement(result: RequirementResult) -> models.Requirement:
    required = result.requirement
    return models.Requirement.of(
        result.bound,
        require=required.text,
        measure=required.measure,
        op=required.op,
        limit=required.limit,
        outcome=result.outcome,
        stratum=result.stratum,
    )


def _formula(result: FormulaResult) -> models.Formula:
    terms = {term.name: _term(term) for term in result.terms}
    deployment = None
    if found := result.deployment:
        race = found.race
        deployment = models.Deployment.of(
            race,
            risk=race.risk(),
            attack_rate=race.attack_rate(),
            audited_first=race.audited,
            route=found.route,
        )
    return models.Formula.of(result, require=result.formula.text, terms=terms, deployment=deployment)


def _term(term: TermResult) -> models.Output:
    source = str(term.source) if term.source else None
    if term.bound:
        return models.MeasuredTerm.of(term.bound, source=source)
    return models.UnmeasuredTerm.of(term, source=source)


def _run(result: LookResult) -> models.Run:
    return models.Run.of(
        result.run,
        started=result.run.started.isoformat(),
        outcome=result.outcome,
        deciding=result.deciding,
        alpha=result.alpha,
        superseded_by=[str(change) for change in result.run.changes],
        requirements=[_requirement(each) for each in result.requirements],
    )
