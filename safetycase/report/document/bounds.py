"""A requirement or a risk formula, as a report shows it: in words, and drawn against its limit."""

from collections.abc import Iterator
from dataclasses import replace

from safetycase.base.problems import shortened
from safetycase.report.document.blocks import Badge, Block, Gauge, Inline, Paragraph, Rich, Span, Table
from safetycase.report.document.gauges import gauge
from safetycase.report.document.horizons import (
    extent,
    formula_figure,
    highest,
    scaled_horizon,
    tested,
)
from safetycase.report.document.references import cite, sentence
from safetycase.report.labels import of_requirement
from safetycase.report.measures import is_expression
from safetycase.report.terms import ShownTerm, remarks, shown_term
from safetycase.stats.rounding import given
from safetycase.verdict import words
from safetycase.verdict.assessment import (
    Assessment,
    Bound,
    FormulaResult,
    NodeResult,
    RequirementResult,
)
from safetycase.verdict.trust import AUDIT_ASSUMES, DEPLOYMENT_ASSUMES, estimated

WORST_FIRST = ("contradicted", "inconclusive", "met")


def observed(bound: Bound, limit: float | None = None) -> str:
    return "none" if bound.estimate is None else words.figure(bound, bound.estimate, beside=limit)


def claimed(said: words.Extreme | str, outcome: str, verb: str = "is ") -> Rich:
    """A bound that falls short reads better as what it fails to exclude."""
    if outcome == "inconclusive" and isinstance(said, words.Extreme):
        return [f"could be as {'high' if said.upper else 'low'} as ", Span(said.figure, "strong")]
    return [verb, Span(str(said).replace(" ", "\xa0", 2), "strong")]


def deciding_bound(result: RequirementResult) -> words.Extreme | str:
    """Return the bound that decides a requirement, with its unit if it is a horizon."""
    said = words.deciding_bound(result)
    return (
        replace(said, figure=words.with_unit(result.bound, said.figure))
        if isinstance(said, words.Extreme)
        else said
    )


def finding(result: RequirementResult) -> Rich:
    said = deciding_bound(result)
    verb = "is " if isinstance(said, words.Extreme) else "has "
    return [f"{result.requirement.measure}{words.group(result)} ", *claimed(said, result.outcome, verb)]


def meaning(node: NodeResult, result: RequirementResult) -> str:
    """What the measure counts, if that was put in words. An expression is left to the table of measures."""
    text = node.measures[result.requirement.measure].definition
    return f"{sentence(shortened(text, 160))} " if text and not is_expression(text) else ""


def demand(result: RequirementResult) -> str:
    return f"{words.OPERATORS[result.requirement.op]} {words.with_unit(result.bound, words.limit(result))}"


def requirement_gauge(node: NodeResult, result: RequirementResult, *, control: bool = False) -> Gauge:
    bound, requirement = result.bound, result.requirement
    limit = demand(result)
    outcome, label = result.outcome, words.OUTCOMES[result.outcome]
    # Numbers that are too old, or about another system, must not look like a pass.
    if not control and node.evidence and (not node.evidence.usable or node.status == "stale"):
        outcome, label = "inconclusive", f"{node.status}, does not count"
    seen = f" Observed: {observed(bound, requirement.limit)} ({words.counts(bound)})." if bound.total else ""
    if bound.levels:
        seen = f" Tested: {tested(bound)}. Nothing is shown of harder tasks."
    seen += f" {sentence(widened)}" if (widened := words.widened(result)) else ""
    seen += f"\n{said}" if (said := of_requirement(result)) else ""
    alt = f"{requirement.measure} lies from {words.span(bound, requirement.limit)}, and must be {limit}"
    drawing = gauge(
        (bound.lower, bound.upper),
        None
        if bound.is_horizon
        else bound.estimate,  # the fit crosses 50%, and the bounds are on another rate
        requirement.limit,
        requirement.at_most,
        outcome,
        alt,
        not bound.span,
    )
    return Gauge(
        Badge.of(outcome, label),
        finding(result),
        [f"{meaning(node, result)}It must be {limit}.{seen}"],
        drawing,
    )


def deciding_formula(assessment: Assessment) -> tuple[str, FormulaResult] | None:
    """The worst among those of the top claims, with its claim."""
    formulas = [(top, each) for top in assessment.case.tops for each in assessment.nodes[top].formulas]
    return min(formulas, key=lambda pair: WORST_FIRST.index(pair[1].outcome), default=None)


def formula_demand(result: FormulaResult) -> str:
    return (
        f"{words.OPERATORS[result.formula.op]} {formula_figure(result, limit)}"
        if (limit := words.formula_limit(result))
        else ""
    )


def formula_bound(result: FormulaResult) -> words.Extreme | str:
    """Return the bound that decides a formula, with its unit if it is that of a horizon."""
    said = words.formula_bound(result)
    return (
        replace(said, figure=formula_figure(result, said.figure)) if isinstance(said, words.Extreme) else said
    )


def formula_blocks(assessment: Assessment, result: FormulaResult) -> Iterator[Block]:
    """The bound, then what it is made of."""
    said, formula, drawing = formula_bound(result), result.formula, None
    limit = formula_demand(result)
    detail: list[Inline] = [
        f"It must be {limit}: " if limit else "Required: ",
        Span(formula.text, "code"),
    ]
    measured = all(term.bound for term in result.terms if term.source) or result.outcome == "contradicted"
    if measured and result.lower is not None and result.upper is not None and result.limit is not None:
        bounds, alt = (result.lower, result.upper), f"{formula.text}: it is {said}"
        drawing = gauge(bounds, None, result.limit, formula.at_most, result.outcome, alt, result.share)
    # Bounds within the limit do not meet it while their evidence does not hold.
    waiting = [
        t.source.evidence for t in result.terms if t.source and not assessment.nodes[t.source.evidence].holds
    ]
    detail += ["\nIt uses evidence that does not hold."] if waiting else []
    worded = "met" if waiting and result.outcome == "inconclusive" else result.outcome
    badge = Badge.of(result.outcome, words.OUTCOMES[result.outcome])
    subject = "The horizon with its margin " if scaled_horizon(result) else "The combined figure "
    yield Gauge(badge, [subject, *claimed(said, worded)], detail, drawing)
    if result.deployment and measured:
        audit = f" It also assumes that {AUDIT_ASSUMES}." if result.deployment.race.audited else ""
        assumes = Span(f" This assumes that {DEPLOYMENT_ASSUMES}.{audit}", "muted")
        yield Paragraph([words.deployment(result.deployment), assumes])
    rows: list[list[Rich]] = []
    for term in result.terms:
        name = [Span(term.name, "code")]
        if term.source is None:
            if judged := term.estimate:
                rows.append(
                    [
                        name,
                        [f"An estimate, by {shortened(judged.by)} on {judged.date}"],
                        ["not measured"],
                        [estimated(judged)],
                    ]
                )
            else:
                rows.append([name, ["A number that the case sets"], [""], [given(term.lower)]])
            continue
        source = assessment.nodes[term.source.evidence]
        text = shortened(source.node.spec.title or source.node.text, 110)
        what: list[Inline] = [
            text,
            " (",
            cite(source.node.id),
            Span(f": {term.source.measure}", "muted"),
            ")",
        ]
        what += [] if source.holds else [" ", Badge.of(source.status)]
        if not term.bound:
            rows.append([name, what, ["nothing usable"], ["could be anything"]])
            continue
        shown = shown_term(result, term, term.bound)
        what += [Span(f"\n{shown.labels}", "muted")] if shown.labels else []
        if term.bound.levels:
            label, part = highest(term.bound)
            shown = ShownTerm(label and f"{label}, the highest", tested(part), extent(part))
        stratum = [Span(f"\n{shown.stratum}", "muted")] if shown.stratum else []
        rows.append([name, what, [shown.counts, *stratum], [shown.span]])
    yield Table(["Term", "What it measures", "Counted", "Bounds"], [11, 48, 23, 18], rows)
    if said_beside := " ".join(remarks(result, assessment.nodes)):
        yield Paragraph([said_beside], "aside")
    if how := list(words.formula_method(result)):
        yield Paragraph([f"How it is bounded: {'; '.join(how)}."], "aside")
