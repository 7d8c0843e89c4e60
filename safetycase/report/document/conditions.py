"""How much room the case has, and what would make it stop holding."""

import datetime as dt
import math
from collections import defaultdict
from collections.abc import Iterator

from safetycase.base.problems import and_more
from safetycase.evidence.judgements import judgements
from safetycase.report.document.blocks import Block, Heading, Paragraph, Rich, Span, Table, chained
from safetycase.report.document.bounds import deciding_bound, demand, formula_bound, formula_demand
from safetycase.report.document.horizons import formula_figure
from safetycase.report.document.kinds import tallied
from safetycase.report.document.references import anchor, title_of
from safetycase.report.document.trust import trust
from safetycase.stats.rounding import percent, plain
from safetycase.verdict import words
from safetycase.verdict.assessment import Assessment, FormulaResult, NodeResult, RequirementResult
from safetycase.verdict.timeline import relied_on

_NAMED = 30  # in one row


def blocks(assessment: Assessment) -> Iterator[Block]:
    if rows := [row for _, row in sorted(_margins(assessment), key=lambda pair: pair[0])]:
        yield Heading("Each margin")
        said = "How far each bound lies within its limit, rounded down. The narrowest come first."
        yield Paragraph([said], "aside")
        yield Table(["Requirement", "Bound", "Must be", "Margin"], [50, 19, 14, 17], rows)
    yield Heading("When it stops holding" if assessment.supported else "When it would stop holding")
    yield Table([], [21, 79], [*_lapses(assessment), *_by_event(assessment)])


def _named(result: NodeResult) -> Span:
    return Span(title_of(result.node, 110), target=anchor(result.node.id))


def _margins(assessment: Assessment) -> Iterator[tuple[float, list[Rich]]]:
    """Each with its place: formulas, then the narrowest."""
    for result in relied_on(assessment).values():
        for formula in result.formulas:
            what: Rich = [_named(result), "\n", Span(formula.formula.text, "code")]
            figure = str(formula_bound(formula))
            yield (
                -math.inf,
                [what, [figure], [formula_demand(formula)], [_formula_margin(assessment, formula)]],
            )
        for each in result.requirements:
            subject = "; ".join(
                filter(None, [each.requirement.measure + words.group(each), words.widened(each)])
            )
            what = [_named(result), Span(f"\n{subject}", "muted")]
            figure = str(deciding_bound(each))
            yield words.margin(each), [what, [figure], [demand(each)], [_margin(result, each)]]


def _distance(value: float, *, share: bool) -> str:
    return percent(value, "down").replace("%", " points") if share else plain(value, "down")


def _margin(node: NodeResult, result: RequirementResult) -> str:
    if node.evidence and (not node.evidence.usable or node.status == "stale"):
        return f"none: it is {node.status}"
    if result.outcome != "met":
        return "none: not met"
    return words.with_unit(result.bound, _distance(words.margin(result), share=not result.bound.span))


def _formula_margin(assessment: Assessment, result: FormulaResult) -> str:
    sources = (assessment.nodes[term.source.evidence] for term in result.terms if term.source)
    if result.outcome == "inconclusive" and not all(each.holds for each in sources):
        return "none: its evidence does not hold"
    if result.outcome != "met" or result.limit is None or result.lower is None or result.upper is None:
        return "none: not met"
    room = words.distance(result.formula.at_most, result.lower, result.upper, result.limit)
    return formula_figure(result, _distance(room, share=result.share))


def _lapses(assessment: Assessment) -> Iterator[list[Rich]]:
    """Yield a row for each last day and set of components, so that whatever can lapse is listed once."""
    system, tied = assessment.case.system, _components(assessment)
    groups: dict[tuple[dt.date | None, tuple[str, ...]], list[Rich]] = defaultdict(list)
    for each in assessment.timeline.relied_on:
        if each.node is None:
            groups[each.last_day, ()].append([f"The approval as {each.name}"])
        else:
            line = [_named(assessment.nodes[each.node]), Span(f" ({each.kind})", "muted")]
            groups[each.last_day, tied.get(each.node, ())].append(line)
    dated = {each.node for each in assessment.timeline.relied_on}
    for node_id, parts in tied.items():
        if parts and node_id not in dated:
            groups[None, parts].append([_named(assessment.nodes[node_id])])
    for (day, parts), lines in groups.items():
        changes = f"{' or '.join(filter(None, [', '.join(parts[:-1]), *parts[-1:]]))} changes"
        if day is None:
            when, lead = "On a change", f"These lapse if {changes}:"
        elif day < assessment.as_of:
            when, lead = f"After {day}", "These have expired:"
        else:
            when, lead = (
                f"After {day}",
                f"These expire, or lapse sooner if {changes}:" if parts else "These expire:",
            )
        yield [[when], [lead, "\n", *chained(lines[:_NAMED]), and_more(len(lines), _NAMED, "\n{}")]]
    for part in system.parts:
        if not any(part in parts for parts in tied.values()):
            yield [[f"If {part} changes"], ["Nothing is tied to it, so the verdict would not notice."]]
    if not system:
        yield [["If the system changes"], ["The case names none, so the verdict would not notice."]]


def _components(assessment: Assessment) -> dict[str, tuple[str, ...]]:
    """Return the components of the system that each node is tied to."""
    system, bound = assessment.case.system, judgements(assessment.case)
    tied = {}
    for node_id, result in relied_on(assessment).items():
        parts = set(bound[node_id].parts) if node_id in bound else set()
        if result.evidence:
            measured = result.evidence.observation.system
            parts = {part for part in system.parts if any(name.startswith(f"{part}.") for name in measured)}
        tied[node_id] = tuple(part for part in system.parts if part in parts)
    return tied


def _by_event(assessment: Assessment) -> Iterator[list[Rich]]:
    if kinds := [each.kind for each in trust(assessment, 60)]:
        said = Span(tallied(kinds), target="trust")
        yield [["If trust is misplaced"], ["It rests on ", said, ". No check will notice if one is wrong."]]
    voided = (
        "It stops counting if its files or its experiment change, or if a new run rules out a requirement."
    )
    yield [["If evidence changes"], [voided]]
    if assessment.sign_offs:
        yield [["If the case is edited"], ["Each approval is outdated by a change to what was approved."]]
