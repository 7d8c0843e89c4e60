"""How much room the case has, and what would make it stop holding."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from safetycase.base.problems import and_more, listed
from safetycase.evidence.judgements import judgements
from safetycase.report.document.blocks import Block, Heading, Paragraph, Rich, Span, Table, chained
from safetycase.report.document.bounds import deciding_bound, demand, formula_bound, formula_demand
from safetycase.report.document.horizons import formula_figure, with_unit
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
        yield Table(["Requirement", "Bound", "Must be", "Margin"], [47, 20, 17, 16], rows)
    yield Heading("When it stops holding" if assessment.supported else "When it would stop holding")
    yield Table([], [21, 79], [*_by_date(assessment), *_by_change(assessment), *_by_event(assessment)])


def _named(result: NodeResult) -> Span:
    return Span(title_of(result.node, 110), target=anchor(result.node.id))


def _margins(assessment: Assessment) -> Iterator[tuple[float, list[Rich]]]:
    """Each with its place: formulas, then the narrowest."""
    for result in relied_on(assessment).values():
        for formula in result.formulas:
            what: Rich = [_named(result), "\n", Span(formula.formula.text, "code")]
            figure = str(formula_bound(formula))
            yield -math.inf, [what, [figure], [formula_demand(formula)], [_formula_margin(formula)]]
        for each in result.requirements:
            what = [_named(result), Span(f"\n{words.subject(each)}", "muted")]
            figure = str(deciding_bound(each))
            yield words.margin(each), [what, [figure], [demand(each)], [_margin(result, each)]]


def _distance(value: float, *, share: bool) -> str:
    return percent(value, "down").replace("%", " points") if share else plain(value, "down")


def _margin(node: NodeResult, result: RequirementResult) -> str:
    if node.evidence and (not node.evidence.usable or node.status == "stale"):
        return f"none: it is {node.status}"
    if result.outcome != "met":
        return "none: not met"
    return with_unit(result.bound, _distance(words.margin(result), share=not result.bound.span))


def _formula_margin(result: FormulaResult) -> str:
    if result.outcome != "met" or result.limit is None or result.lower is None or result.upper is None:
        return "none: not met"
    room = words.distance(result.formula.at_most, result.lower, result.upper, result.limit)
    return formula_figure(result, _distance(room, share=result.share))


def _by_date(assessment: Assessment) -> Iterator[list[Rich]]:
    for day, group in groupby(assessment.timeline.relied_on, lambda each: each.last_day):
        lines: list[Rich] = [
            [f"The approval as {each.name}"]
            if each.node is None
            else [_named(assessment.nodes[each.node]), Span(f" ({each.kind})", "muted")]
            for each in group
        ]
        lead = "These have expired:" if day < assessment.as_of else "These expire:"
        yield [[f"After {day}"], [lead, "\n", *_capped(lines)]]


def _capped(lines: list[Rich]) -> Rich:
    return [*chained(lines[:_NAMED]), and_more(len(lines), _NAMED, "\n{}")]


def _by_change(assessment: Assessment) -> Iterator[list[Rich]]:
    system, bound = assessment.case.system, judgements(assessment.case)
    tied: dict[str, list[Rich]] = defaultdict(list)
    for result in relied_on(assessment).values():
        parts = set(bound[result.node.id].parts) if result.node.id in bound else set()
        if result.evidence:
            measured = result.evidence.observation.system
            parts = {part for part in system.parts if any(name.startswith(f"{part}.") for name in measured)}
        for part in parts:
            tied[part].append([_named(result)])
    for part in system.parts:
        fields = f"Its fields: {listed(system.fields(part))}. "
        if tied[part]:
            yield [[f"If {part} changes"], [Span(fields, "muted"), "These lapse:\n", *_capped(tied[part])]]
        else:
            yield [[f"If {part} changes"], ["Nothing is tied to it, so the verdict would not notice."]]
    if not system:
        yield [["If the system changes"], ["The case names none, so the verdict would not notice."]]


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
