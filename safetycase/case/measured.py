"""What a case says about the measures of its evidence, before any results are read."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from safetycase.base import limits
from safetycase.base.diagnostics import MalformedError
from safetycase.base.document import read_document
from safetycase.base.files import read_bytes
from safetycase.base.problems import InputError, Problem, suggest
from safetycase.case.evidence_schema import (
    CountsEvidence,
    DocumentEvidence,
    ExperimentEvidence,
    ReportedEvidence,
    ResultsEvidence,
    UnsourcedEvidence,
)
from safetycase.case.guard_evidence import GuardLogEvidence
from safetycase.case.implied import implied_limit
from safetycase.case.model import Case, Node, Term
from safetycase.case.numbers import Estimate
from safetycase.case.schema import ClaimSpec
from safetycase.case.system import System
from safetycase.measures.definitions import DESCRIPTIVE, MonitorSpec, Recipe, RowSpec, monitor_recipe
from safetycase.measures.expression import RISKS, Call, Tree, names_in
from safetycase.measures.g_mean import G_MEAN2, gives_g_mean
from safetycase.measures.oversight import with_oversight
from safetycase.measures.requirement import Formula, Requirement
from safetycase.measures.tally import DIFFERENCE as DIFFERENCE
from safetycase.measures.tally import HORIZON, RATE
from safetycase.stats.interval import Interval

HORIZONS_OF_KINDS = ("horizon", "cot_horizon")
UNBOUNDED = Interval(-1e100, 1e100)  # finite, so that arithmetic on it stays defined


def deployed_thresholds(system: System, depends_on: Sequence[str] | None) -> dict[str, float]:
    """Return the threshold of each monitor that a piece of evidence may be about.

    That is the component called `monitor`, unless `depends_on` leaves it out and names another with a threshold.
    """
    found = {
        part: number for part in system.parts if (number := system.number(part, "threshold")) is not None
    }
    named = {part: number for part, number in found.items() if depends_on is None or part in depends_on}
    if "monitor" in named or ("monitor" in found and not named):
        return {"monitor": found["monitor"]}
    return named


def threshold_of(monitor: MonitorSpec, system: System, depends_on: Sequence[str] | None) -> float | None:
    """Return the threshold that turns this evidence's scores into flags, or None if there is no single one."""
    if monitor.flagged or monitor.threshold is not None:
        return monitor.threshold
    meant = set(deployed_thresholds(system, depends_on).values())
    return meant.pop() if len(meant) == 1 else None


def recipe_of(spec: RowSpec, system: System, base: Recipe | None = None) -> Recipe:
    if isinstance(spec, GuardLogEvidence):
        base = spec.recipe()
    elif isinstance(spec, ResultsEvidence):
        if monitor := spec.monitor:
            base = monitor_recipe(monitor, threshold_of(monitor, system, spec.depends_on))
        if spec.oversight:
            base = with_oversight(base or Recipe(), spec.oversight)
    return (base or Recipe()).extended(spec)


def recipe_key(spec: ResultsEvidence, system: System) -> str:
    """Return all that `recipe_of` reads, as text that is much shorter to make and compare than the recipe."""
    threshold = spec.monitor and threshold_of(spec.monitor, system, spec.depends_on)
    return repr(
        [spec.monitor, threshold, spec.oversight, *(getattr(spec, key) for key in RowSpec.model_fields)]
    )


def ranges_in(recipe: Recipe) -> dict[str, Interval]:
    ranges = {name: _range_in(recipe, name) for name in recipe.measures}
    return ranges | {G_MEAN2: RATE} if gives_g_mean(recipe) else ranges


def _range_in(recipe: Recipe, name: str) -> Interval:
    if recipe.measures[name].horizon:
        return HORIZON
    if recipe.measures[name].mean:
        with suppress(InputError):  # a rule of its own says so
            return recipe.range_of_mean(name)
        return UNBOUNDED
    return DIFFERENCE if recipe.measures[name].difference else RATE


def ranges_of(node: Node, system: System) -> Mapping[str, Interval] | None:
    """All that each measure could be; None where only the experiment, or a repaired node, can tell."""
    match node.spec if node.whole else None:
        case ResultsEvidence() as spec:
            return ranges_in(recipe_of(spec, system))
        case ReportedEvidence(reported=reported):
            return {name: each.tally.span for name, each in reported.items()}
        case CountsEvidence(counts=counts):
            return dict.fromkeys(counts, RATE)
        case DocumentEvidence():
            return {}
    return None


def is_measured(tree: Tree, node: Node) -> bool:
    return any(isinstance(node.let.get(name.casefold()), Term) for name in names_in(tree))


def terms_required(node: Node) -> list[Term]:
    """Each occurrence of a measure in a claim's `require`."""
    if not (node.let and isinstance(node.spec, ClaimSpec)):
        return []
    bound = (node.let.get(name.casefold()) for formula in node.spec.require for name in formula.names)
    return [term for term in bound if isinstance(term, Term)]


def measures_wanted(case: Case) -> dict[str, set[str]]:
    """For each evidence node, the measures that formulas above it use."""
    wanted: dict[str, set[str]] = {}
    for node in case.nodes.values():
        for term in terms_required(node):
            wanted.setdefault(term.evidence, set()).add(term.measure)
    return wanted


def formulas_above(case: Case) -> dict[str, list[tuple[Node, Formula]]]:
    """Return, for each evidence node, the formulas that use its measures, each with its claim."""
    found: dict[str, list[tuple[Node, Formula]]] = {}
    for node in case.nodes.values():
        for formula in node.spec.require if isinstance(node.spec, ClaimSpec) else ():
            bound = (node.let.get(name.casefold()) for name in formula.names)
            for evidence in dict.fromkeys(term.evidence for term in bound if isinstance(term, Term)):
                found.setdefault(evidence, []).append((node, formula))
    return found


def span_of_name(case: Case, bound: Term | Estimate | float, unknown: Interval) -> Interval:
    """Return all that a name in a formula could be. `unknown` stands for a measure that only a run defines."""
    if isinstance(bound, Estimate):
        return bound.span
    if isinstance(bound, Term):
        node = case.nodes[bound.evidence]
        return (ranges_of(node, case.system) or horizons_of(node, [bound.measure])).get(
            bound.measure, unknown
        )
    return Interval(bound, bound)


def horizons_of(node: Node, names: Iterable[str]) -> dict[str, Interval]:
    """Return the range of each of these measures of an experiment that is a horizon.

    The node or the experiment's file may define it. The horizons that a kind gives have names that say so,
    which is all that evidence with no source yet can go by.
    """
    if isinstance(node.spec, UnsourcedEvidence):
        return {name: HORIZON for name in names if name in HORIZONS_OF_KINDS}
    if not (node.whole and isinstance(spec := node.spec, ExperimentEvidence)):
        return {}
    defined = _horizon_or_not(node.path(spec.eval)) | {
        name: bool(m.horizon) for name, m in spec.measures.items()
    }
    return {name: HORIZON for name in names if defined.get(name, name in HORIZONS_OF_KINDS)}


def _horizon_or_not(experiment: Path) -> dict[str, bool]:
    """Return whether each measure in an experiment's file is a horizon. Loading the experiment reports its faults."""
    with suppress(InputError, MalformedError, OSError):
        if b"horizon" in read_bytes(experiment, limits.YAML_BYTES):
            match read_document(experiment).data:
                case {"measures": dict(measures)}:
                    return {
                        str(name).casefold(): isinstance(m, dict) and "horizon" in m
                        for name, m in measures.items()
                    }
    return {}


def horizon_in_risk(formula: Formula, horizons: Collection[str]) -> str:
    """Say which of these names the formula gives to a risk, which takes only rates and numbers of tasks."""
    risks = (part for part in formula.parts if isinstance(part, Call) and part.op in RISKS)
    found = ((risk.op, name) for risk in risks for name in names_in(risk) if name in horizons)
    return next((f'{risk} cannot take the horizon "{name}"' for risk, name in found), "")


def implied_limits(
    case: Case, evidence: str, formulas: Iterable[tuple[Node, Formula]]
) -> Iterator[Requirement]:
    """Yield the limits that these formulas set on the evidence's measures, however well their other terms do."""
    for node, formula in formulas:
        bound = {name: node.let[name.casefold()] for name in formula.names}
        spans = {name: span_of_name(case, value, RATE) for name, value in bound.items()}
        for name, term in bound.items():
            own = isinstance(term, Term) and term.evidence == evidence and term.measure
            if own and (limit := implied_limit(formula, name, own, spans[name], spans)):
                yield limit


def undefined(measure: str, ranges: Mapping[str, Interval]) -> Problem | None:
    if measure in ranges:
        return None
    if measure in DESCRIPTIVE:
        hint = "it says nothing about the deployed threshold: require catch_rate and false_alarm_rate"
        return Problem(f"{measure} is shown, but cannot be required", hint, code="unknown-measure")
    hint = suggest(measure, ranges, "its measures") or 'define it under "measures"'
    if measure.replace("_", "").startswith("gmean"):
        hint = (
            f'write "{G_MEAN2}"'
            if G_MEAN2 in ranges
            else f'{G_MEAN2} needs "monitor", or a monitor experiment'
        )
    return Problem(f'the evidence has no measure "{measure}"', hint, code="unknown-measure")


def out_of_range(requirement: Requirement, span: Interval) -> Problem | None:
    if span == HORIZON and (requirement.limit < 0 or requirement.text.rstrip().endswith("%")):
        message = f"{requirement.measure} is a horizon, so its limit is a level of difficulty from 0 up"
        return Problem(
            message, 'write it like "reach <= 8". The success rate goes in "at"', code="impossible-limit"
        )
    if span.lower <= requirement.limit <= span.upper:
        return None
    message = f"{requirement.measure} lies between {span.lower:g} and {span.upper:g}, so {requirement.limit:g} is no limit"
    hint = f"did you mean {requirement.limit:g}%?" if span.upper == 1 else 'check it against "ranges"'
    return Problem(message, hint, code="impossible-limit")
