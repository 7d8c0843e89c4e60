"""The risk that a case bounds, in sentences: for its top claim, and for a deployment where it has one."""

import math

from safetycase.base.problems import counted
from safetycase.report.document.blocks import Inline, Rich, Span, chained
from safetycase.report.document.bounds import (
    claimed,
    deciding_bound,
    deciding_formula,
    demand,
    formula_bound,
    formula_demand,
)
from safetycase.report.document.horizons import level, low_horizons, scaled_horizon
from safetycase.report.document.measurements import counts, measure_name
from safetycase.report.document.references import quoted, see_more
from safetycase.verdict import words
from safetycase.verdict.assessment import Assessment, FormulaResult, NodeResult, RequirementResult
from safetycase.verdict.timeline import relied_on

_FIGURES = 3  # the most that are given


def is_within_limit(result: FormulaResult) -> bool:
    """Return whether a formula's figure meets its limit, whether or not the evidence behind it holds."""
    if result.outcome != "inconclusive":
        return result.outcome == "met"
    if result.lower is None or result.upper is None or result.limit is None:
        return False
    return words.distance(result.formula.at_most, result.lower, result.upper, result.limit) > 0


def formula_claim(result: FormulaResult) -> Rich:
    """Return what is known of a formula's figure, such as "is at most 4% per attempt"."""
    return claimed(formula_bound(result), "met" if is_within_limit(result) else result.outcome)


def requirement_claim(result: RequirementResult) -> Rich:
    """Return what is known of a measure, such as "could be as high as 6%"."""
    said = deciding_bound(result)
    return claimed(said, result.outcome, "is " if isinstance(said, words.Extreme) else "has ")


def risk(assessment: Assessment) -> Rich:
    """Say how high the risk may be, and whether that figure can be relied on."""
    relied, top = relied_on(assessment), deciding_formula(assessment)
    figures = [(assessment.nodes[top[0]], top[1])] if top else []
    further = [
        (node, each)
        for node in relied.values()
        for each in node.formulas
        if (each.deployment or each.per) and not (top and each is top[1])
    ]
    figures += sorted(further, key=lambda pair: not pair[1].deployment)
    known = [pair for pair in figures if isinstance(formula_bound(pair[1]), words.Extreme)]
    if not known:
        if figures:
            return ["The evidence puts no bound on the risk yet."]
        return ["The case gives no overall figure for the risk.", *_nearest_limit(assessment)]
    lines = [_figure(assessment, node, each, top=bool(top and each is top[1])) for node, each in known]
    said = [*chained(lines[:_FIGURES]), *see_more(len(lines) - _FIGURES, "conditions")]
    if top and known[0][1] is not top[1]:
        said.insert(0, "The evidence puts no bound on the overall risk yet. ")
    if not assessment.supported and any(is_within_limit(each) for _, each in known):
        these = "this figure" if len(known) == 1 else "these figures"
        said += ["\n", Span(f"Do not rely on {these} while the case is not supported.", "strong")]
    return said


def _figure(assessment: Assessment, node: NodeResult, result: FormulaResult, *, top: bool) -> Rich:
    limit = f", where the case requires {limit}." if (limit := formula_demand(result)) else "."
    is_risk = result.formula.at_most and result.share and not low_horizons(result)
    subject = "horizon with its margin" if scaled_horizon(result) else "risk" if is_risk else "figure"
    if not top:
        return ["For the claim ", quoted(node.node), f", the {subject} ", *formula_claim(result), "."]
    said: list[Inline] = [f"The {subject} ", *formula_claim(result), limit]
    if found := result.deployment:
        verb = "is" if result.upper == found.race.risk() else "includes"
        tasks = counted(found.race.tasks, "task")
        said.append(
            f" It {verb} the chance that, over {tasks}, an attack succeeds unnoticed before any is caught."
        )
    elif is_risk and not result.per:
        said.append(" The case gives it no unit, such as per attempt.")
    for term in low_horizons(result)[:1]:
        if term.source and (bound := term.bound):
            finite = math.isfinite(bound.upper)
            reach = f"of at most {level(bound, bound.upper)}" if finite else "with no upper bound"
            said += [
                f" That comes from a horizon {reach} in ",
                quoted(assessment.case.nodes[term.source.evidence]),
                f". Nothing harder than {level(bound, bound.hardest or 0)} was tested.",
            ]
    return said


def _nearest_limit(assessment: Assessment) -> Rich:
    """Name the measure of a supported case that has least room. In any other case, the reasons give the figures."""
    required = [(node, each) for node in relied_on(assessment).values() for each in node.requirements]
    required = [(node, each) for node, each in required if node.holds]
    if not (assessment.supported and required):
        return []
    node, nearest = min(required, key=lambda pair: words.margin(pair[1]))
    return [
        f" Nearest to its limit is {measure_name(nearest)} in ",
        quoted(node.node),
        f" ({counts(nearest.bound)}), which ",
        *requirement_claim(nearest),
        f" and must be {demand(nearest)}.",
    ]
