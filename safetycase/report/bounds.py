"""A requirement or a risk formula, as a report shows it: in words, and drawn against its limit."""

from collections.abc import Iterator

from safetycase.report.blocks import Badge, Block, Gauge, Inline, Paragraph, Rich, Span, Table
from safetycase.report.citing import cite
from safetycase.report.gauges import gauge
from safetycase.source.problems import shortened
from safetycase.stats.rounding import exact_percent, percent, plain
from safetycase.verdict import phrasing
from safetycase.verdict.assessment import Assessment, Bound, FormulaResult, NodeResult, RequirementResult

_OPS = {"<=": "at most", "<": "below", ">=": "at least", ">": "above"}
_OUTCOMES = {"met": "met", "contradicted": "ruled out", "inconclusive": "not shown"}


def observed(bound: Bound) -> str:
    return "none" if bound.estimate is None else percent(bound.estimate)


def requirement_gauge(node: NodeResult, result: RequirementResult, *, control: bool = False) -> Gauge:
    bound, requirement = result.bound, result.requirement
    said, limit = (
        phrasing.deciding_bound(result),
        f"{_OPS[requirement.op]} {exact_percent(requirement.limit)}",
    )
    outcome, label = result.outcome, _OUTCOMES[result.outcome]
    # Numbers that are too old, or about another system, must not look like a pass.
    if not control and node.evidence and (not node.evidence.usable or node.status == "stale"):
        outcome, label = "inconclusive", f"{node.status}, does not count"
    title: Rich = [phrasing.subject(result), " is " if bound.total else " has ", Span(said, "strong")]
    seen = f" Observed: {observed(bound)} ({phrasing.counts(bound)})." if bound.total else ""
    alt = f"{requirement.measure} lies from {phrasing.span(bound)}, and must be {limit}"
    drawing = gauge(
        (bound.lower, bound.upper), bound.estimate, requirement.limit, requirement.at_most, outcome, alt
    )
    return Gauge(Badge.of(outcome, label), title, [f"It must be {limit}.{seen}"], drawing)


def formula_blocks(assessment: Assessment, result: FormulaResult, most: int | None = None) -> Iterator[Block]:
    """The bound, then what it is made of."""
    said, formula, drawing = phrasing.formula_bound(result), result.formula, None
    detail: list[Inline] = ["Required: ", Span(formula.text, "code")]
    if result.lower is not None and result.upper is not None and result.limit is not None:
        bounds, alt = (result.lower, result.upper), f"{formula.text}: it is {said}"
        drawing = gauge(bounds, None, result.limit, formula.at_most, result.outcome, alt, result.share)
    badge = Badge.of(result.outcome, _OUTCOMES[result.outcome])
    yield Gauge(badge, ["Taken together, it is ", Span(said, "strong")], detail, drawing)
    rows: list[list[Rich]] = []
    for term in result.terms[:most]:
        name = [Span(term.name, "code")]
        if term.source is None:
            rows.append([name, ["A number that the case sets"], [""], [plain(term.lower)]])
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
        counts, span = (f(term.bound) for f in (phrasing.counts, phrasing.span)) if term.bound else ("", "")
        rows.append([name, what, [counts or "nothing usable"], [span or "could be anything"]])
    yield Table(["Term", "What it measures", "Counted", "Bounds"], [13, 53, 16, 18], rows)
    if most and len(result.terms) > most:
        yield Paragraph([f"It has {len(result.terms) - most:,} more terms."], "aside")
