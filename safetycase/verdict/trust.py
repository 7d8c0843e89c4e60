"""The numbers, models and assumptions of deployment that a verdict takes on trust, for every report to list."""

from collections.abc import Iterator
from typing import Literal, NamedTuple, get_args

from safetycase.base.problems import listed, shortened
from safetycase.case.evidence_schema import (
    CensusKey,
    ExperimentEvidence,
    MeasuredEvidence,
    ReportedEvidence,
    ResultKeys,
)
from safetycase.case.model import Node
from safetycase.case.numbers import Estimate
from safetycase.case.schema import ClaimSpec
from safetycase.measures.expression import RISKS, Call, Constant, Name, names_in, walk
from safetycase.stats.rounding import exact_percent, given
from safetycase.verdict.assessment import Assessment, NodeResult

Kind = Literal["estimates", "deployments", "census", "reported", "numbers", "stated_models", "checked_labels"]
DEPLOYMENT_ASSUMES = (
    "a catch ends the deployment, the attacker gets one attempt a task, and attempts are alike, independent "
    "and like those that were tested"
)
AUDIT_ASSUMES = "the opening audit finds every attempt, and the attacker cannot tell when it ends"


class Trusted(NamedTuple):
    kind: Kind
    node: str
    name: str  # as `rests_on` lists it
    text: str
    starts_with_name: bool = False  # so a report must not give it a capital


def trusted(assessment: Assessment) -> list[Trusted]:
    """Return the numbers that the verdict takes on trust, with people's judgements first."""
    found = [each for result in assessment.nodes.values() for each in unmeasured(result)]
    names = {kind: set(getattr(assessment.rests_on, kind)) for kind in get_args(Kind)}
    return [each for kind in names for each in found if each.kind == kind and each.name in names[kind]]


def stated_models(result: NodeResult) -> dict[str, str]:
    """Return the models that evidence is pinned to and does not itself name, by field, such as `agent.model`.

    A monitor's model matters only to evidence that tests a monitor, or that is pinned to no other model.
    """
    spec = result.node.spec
    if not (result.evidence and isinstance(spec, MeasuredEvidence)) or isinstance(spec, ExperimentEvidence):
        return {}
    seen = result.evidence.observation
    fields = ((*name.rpartition("."), value) for name, value in seen.system.items())
    models = {part: value for part, _, field, value in fields if field == "model"}
    agents = {part: value for part, value in models.items() if "monitor" not in part.lower()}
    relevant = agents if agents and not (isinstance(spec, ResultKeys) and spec.monitor) else models
    return {f"{part}.model": value for part, value in relevant.items() if part not in seen.named_models}


def unmeasured(result: NodeResult) -> Iterator[Trusted]:
    """Yield what one node states and nothing measures."""
    node = result.node
    if models := stated_models(result):
        names = listed(dict.fromkeys(models.values()), 4)
        said = f"its results do not name the model, so only the author’s pin says that they are of {names}"
        yield Trusted("stated_models", node.id, node.id, said)
    if columns := {
        name: 0 for each in result.measures.values() if each.labels for name in each.labels.trusted
    }:
        said = f"the rows with a value in {listed(columns, 4)} were drawn at random, and labelled blind by people"
        yield Trusted("checked_labels", node.id, node.id, said)
    match spec := node.spec:
        case ClaimSpec():
            yield from _in_formulas(node, spec)
        case CensusKey(census=True):
            yield Trusted(
                "census",
                node.id,
                node.id,
                "its rows are the whole population, so nothing is allowed for sampling",
            )
        case ReportedEvidence():
            said = f"the interval on {listed(spec.reported, 4)} is its authors’, and cannot be checked here"
            yield Trusted("reported", node.id, node.id, said)


def _in_formulas(node: Node, spec: ClaimSpec) -> Iterator[Trusted]:
    used = {name.casefold() for formula in spec.require for name in formula.names}
    for name, value in node.let.items():
        if name not in used:
            continue
        if isinstance(value, Estimate):
            why = f": {shortened(value.reason, 200)}" if value.reason else ""
            said = f"{name} is {estimated(value)}, as judged by {shortened(value.by)} on {value.date}{why}"
            yield Trusted("estimates", node.id, f"{node.id}.{name}", said, starts_with_name=True)
        elif isinstance(value, float):
            written = shortened(str(spec.let[name]))
            said = (
                f"{name} is {given(value)}, from {written}"
                if written.startswith("system.")
                else f"{name} is {written}"
            )
            if horizon := node.horizon_rates.get(name):
                said = f"{name} is {given(value)}, the success rate that defines {horizon}"
            yield Trusted("numbers", node.id, f"{node.id}.{name}", said, starts_with_name=True)
    sides = [side for formula in spec.require for side in (formula.left, formula.right) if names_in(side)]
    parts = [part for side in sides for part in walk(side)]
    # 0 and 1 are arithmetic, as in 1 - rate. A side with no name is the limit, which is shown as such.
    literals = dict.fromkeys(
        exact_percent(float(part.value)) if part.percent else given(float(part.value))
        for part in parts
        if isinstance(part, Constant) and part.value not in (0, 1)
    )
    if literals:
        yield Trusted("numbers", node.id, f"{node.id}.require", f"its formula holds {listed(literals, 6)}")
    if risks := [part for part in parts if isinstance(part, Call) and part.op in RISKS]:
        audits = (risk.args[-1] for risk in risks)
        audited = any(
            node.let[each.name.casefold()] != 0 if isinstance(each, Name) else each != Constant(0.0)
            for each in audits
        )
        said = f"{DEPLOYMENT_ASSUMES}; {AUDIT_ASSUMES}" if audited else DEPLOYMENT_ASSUMES
        yield Trusted("deployments", node.id, node.id, said)


def estimated(estimate: Estimate) -> str:
    """Format an estimate as one number or as a range, as in "1% to 5%"."""
    shown = exact_percent if max(map(abs, estimate.estimate)) < 1 else given
    return " to ".join(map(shown, dict.fromkeys(estimate.estimate)))
