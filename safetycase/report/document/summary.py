"""What follows the verdict box: enough to decide from. Its lists are capped, and say where the rest is."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from safetycase.base.problems import Problem, counted, shortened
from safetycase.report.checked import shared_causes
from safetycase.report.document.blocks import (
    Badge,
    Block,
    Facts,
    Heading,
    Inline,
    Paragraph,
    Rich,
    Span,
    Table,
    chained,
    joined,
)
from safetycase.report.document.bounds import (
    WORST_FIRST,
    deciding_formula,
    demand,
    finding,
    formula_blocks,
    meaning,
    requirement_gauge,
)
from safetycase.report.document.horizons import low_horizons
from safetycase.report.document.kinds import label
from safetycase.report.document.references import Wording, cite, cite_all, see_more
from safetycase.report.document.trust import trust
from safetycase.verdict.assessment import Assessment, NodeResult


class Room(NamedTuple):
    """How many of each thing the page lists."""

    blockers: int
    trusted: int
    gauges: int
    terms: int


AMPLE, TIGHT = Room(4, 8, 3, 5), Room(3, 2, 1, 3)


def summary(assessment: Assessment, wording: Wording, room: Room) -> Iterator[Block]:
    yield Facts(list(_facts(assessment)))
    yield from _risk(assessment, room)
    if found := list(shared_causes(assessment, cures=False).items()):
        yield Heading("What blocks the case")
        yield blockers_table(assessment, wording, found[: room.blockers], brief=True)
        if len(found) > room.blockers:
            yield Paragraph(see_more(len(found) - room.blockers, "actions")[1:], "aside")
        yield from root_causes_only(assessment)
    if not (listed := list(trust(assessment, 190))):
        return
    yield Heading("What it takes on trust")
    rows = [row for _, _, row in listed[: room.trusted]]
    others: dict[str, list[str]] = {}
    for kind, node_id, _ in listed[room.trusted :]:
        others.setdefault(kind, []).append(node_id)
    rows += [
        [[Span(f"{label(kind)} ({len(ids):,} more)", "muted")], cite_all(ids, 6)]
        for kind, ids in others.items()
    ]
    yield Table([], [21, 79], rows)
    if others:
        yield Paragraph([Span("See them all in full.", target="trust")], "aside")


def _facts(assessment: Assessment) -> Iterator[tuple[str, Rich]]:
    case = assessment.case
    for top in case.tops[:3]:
        status: Rich = [" ", Badge.of(assessment.nodes[top].status)] if len(case.tops) > 1 else []
        yield "Claim", [shortened(case.nodes[top].text, 300), " (", cite(top), ")", *status]
    if len(case.tops) > 3:
        yield "More claims", cite_all(case.tops[3:], 6)
    if note := case.spec.note:
        more: Rich = [" ", Span("Read all.", target="record")] if len(note) > 480 else []
        yield "Scope", [shortened(" ".join(note.split()), 480), *more]
    parts: list[Rich] = []
    for part in list(case.system.parts)[:4]:
        fields = sorted(
            case.system.fields(part).items(), key=lambda field: (field[0] != "model", field[0] != "threshold")
        )
        said = [shortened(value if name == "model" else f"{name} {value}", 50) for name, value in fields[:4]]
        cut = "\xa0…" if len(fields) > 4 else ""
        parts.append([Span(f"{shortened(part)}: ", "muted"), ", ".join(said) + cut])
    system = [*chained(parts), *see_more(len(case.system.parts) - 4, "record")]
    yield "System", system or ["None is named, so nothing ties this evidence to a particular model."]
    if assessment.sign_offs or case.policy.review:
        current = [each for each in assessment.sign_offs if each.state == "current"]
        reviews = [
            f"{'Approved' if each.decision == 'approve' else 'Rejected'} by {shortened(each.by)} "
            f"({shortened(each.role)}, {each.date}{'' if each.authenticated else ', unauthenticated'})"
            for each in sorted(current, key=lambda each: each.decision == "approve")
        ]
        shown = joined(reviews[:3], "; ") or ["No review is current"]
        yield "Sign-off", [*shown, ".", *see_more(len(assessment.sign_offs) - len(reviews[:3]), "sign-offs")]
    if assessment.diagnostics:
        warnings = Span(counted(len(assessment.diagnostics), "warning"), target="warnings")
        yield "Warnings", ["The check gave ", warnings, "."]


def _risk(assessment: Assessment, room: Room) -> Iterator[Block]:
    results = assessment.nodes
    formulas = [(top, formula) for top in assessment.case.tops for formula in results[top].formulas]
    if found := deciding_formula(assessment):
        yield Heading("The margin" if low_horizons(found[1]) else "The risk bound")
        yield from formula_blocks(assessment, found[1], room.terms)
        if len(formulas) > 1:
            tops = list(dict.fromkeys(top for top, _ in formulas))
            yield Paragraph(
                [f"This is one of {len(formulas)} bounds: see ", *cite_all(tops, 5), "."], "aside"
            )
        return
    used = assessment.case.used
    required = [
        (result, each)
        for result in results.values()
        if result.node.id in used
        for each in result.requirements
    ]
    inner = [result.node.id for result in results.values() if result.formulas]
    yield Heading("The measurements" if required else "The risk bound")
    said: list[Inline] = ["The case states no overall bound on risk."]
    said += [" Parts of it have their own: ", *cite_all(inner, 5), "."] if inner else []
    if len(required) > room.gauges:
        said.append(f" Below: {room.gauges} of its {len(required):,} requirements, unmet ones first.")
    yield Paragraph(said, "aside")
    required.sort(key=lambda pair: (pair[0].holds, WORST_FIRST.index(pair[1].outcome)))
    for result, each in required[: room.gauges]:
        block = requirement_gauge(result, each)
        text = shortened(result.node.spec.title or result.node.text, 110)
        yield replace(block, detail=[*block.detail, f"\n{text} (", cite(result.node.id), ")"])


def root_causes_only(assessment: Assessment) -> Iterator[Block]:
    """Why the filter finds more of a status than are listed as blocking."""
    causes = {step.node for step in assessment.steps}
    groups: dict[str, list[str]] = {}
    for result in assessment.nodes.values():
        groups.setdefault(result.status, []).append(result.node.id)
    for status, ids in groups.items():
        others = [node_id for node_id in ids if node_id not in causes]
        if others and len(others) < len(ids):
            said = (
                f"Only root causes are listed: {len(ids) - len(others):,} of the {len(ids):,} nodes that are "
                f"{status}. The rest wait on another node, or are not needed: "
            )
            yield Paragraph([said, *cite_all(others, 5), "."], "aside")


def blockers_table(
    assessment: Assessment, wording: Wording, found: Sequence[tuple[Problem, list[str]]], *, brief: bool
) -> Table:
    rows: list[list[Rich]] = []
    previous: list[str] = []
    for problem, nodes in found:
        first = assessment.nodes[nodes[0]]
        what: list[Inline] = [*cite_all(nodes, 4 if brief else None)]
        if len(nodes) == 1:
            text = " ".join((first.node.spec.title or first.node.text).split()).removesuffix(".")
            what = [shortened(text, 130), " (", *what, ")"]
        said = (
            _plainly(first, problem) or [wording.message(problem, 260)] if brief else wording.problem(problem)
        )
        if nodes == previous:
            rows[-1][1] = [*rows[-1][1], "\n", *said]
        else:
            rows.append([[Badge.of(first.status)], [*what, ".\n", *said]])
        previous = nodes
    return Table([], [21, 79], rows)


def _plainly(result: NodeResult, problem: Problem) -> Rich:
    """A problem with a requirement, without its counts and signs."""
    for each in result.requirements:
        if each.outcome != "met" and problem.about == each.requirement.text:
            return [Span(meaning(result, each), "muted"), *finding(each), f", but must be {demand(each)}."]
    return []
