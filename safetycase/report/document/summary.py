"""What follows the verdict box: the claim, the system, the measurements and what is taken on trust.

With the box, it is enough to decide from. A list that is too long leaves out whole items, and says where they are.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from safetycase.base.problems import Problem, counted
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
from safetycase.report.document.kinds import tallied
from safetycase.report.document.measurements import measurements
from safetycase.report.document.reasons import reasons
from safetycase.report.document.references import (
    CONTINUED,
    Wording,
    anchor,
    cite_all,
    in_full,
    see_more,
    title_of,
)
from safetycase.report.document.trust import trust_in_words
from safetycase.report.document.verdict_box import REASONS_IN_BOX
from safetycase.stats.rounding import exact_percent
from safetycase.verdict.assessment import Assessment

_CLAIMS, _COMPONENTS, _REVIEWS = 3, 6, 3  # how many of each are listed
_TRUE_VALUE = (
    "“True value” is what the count shows at {} confidence, after allowing for luck. A result is inconclusive "
    "if the true value could lie on either side of its limit."
)
_DIGEST = re.compile(r"[:@](sha256[:-])?[0-9a-f]{12,}$")  # with which a model's name may end


class Room(NamedTuple):
    """How many characters each list may take."""

    reasons: int
    measurements: int
    trust: int


AMPLE, TIGHT = Room(900, 1_500, 3_200), Room(0, 600, 1_200)


def summary(assessment: Assessment, room: Room) -> Iterator[Block]:
    """Yield the blocks that follow the verdict box."""
    yield Facts(list(_facts(assessment)))
    further = [[[*each.said, f" {each.fix}"]] for each in reasons(assessment)[REASONS_IN_BOX:]]
    if further and room.reasons:
        yield Heading("What else blocks the case")
        yield Table([], [100], rows := _fitting(further, room.reasons))
        yield from _left_out(len(further) - len(rows), "actions")
    if measured := measurements(assessment):
        yield Heading("What was measured")
        head = ["Test", "Counted", "True value", "Must be", "Result"]
        yield Table(head, [42, 15, 15, 14, 14], rows := _fitting(measured, room.measurements))
        yield Paragraph([_TRUE_VALUE.format(exact_percent(assessment.confidence))], "aside")
        yield from _left_out(len(measured) - len(rows), "evidence")
    if trusted := list(trust_in_words(assessment)):
        yield Heading("What it takes on trust")
        yield Table([], [21, 79], rows := _fitting([each.cells for each in trusted], room.trust))
        if rest := [each.kind for each in trusted[len(rows) :]]:
            yield Paragraph(["An appendix also lists ", Span(tallied(rest), target="trust"), "."], "aside")


def lists_all_trust(assessment: Assessment, room: Room) -> bool:
    """Return whether a summary with this room gives everything that is taken on trust, uncut."""
    rows = [each.cells for each in trust_in_words(assessment)]
    return len(_fitting(rows, room.trust)) == len(rows) and not any(CONTINUED in _text(row) for row in rows)


def _text(row: Sequence[Rich]) -> str:
    return "".join(
        part if isinstance(part, str) else getattr(part, "text", "") for cell in row for part in cell
    )


def _fitting(rows: Sequence[Sequence[Rich]], room: int) -> Sequence[Sequence[Rich]]:
    """Return the first rows that fit in this many characters, and at least one. A short row still takes a line."""
    for index, row in enumerate(rows):
        room -= max(100, len(_text(row)))
        if room < 0:
            return rows[: max(index, 1)]
    return rows


def _left_out(number: int, section: str) -> Iterator[Block]:
    if more := see_more(number, section):
        yield Paragraph(more[1:], "aside")


def _facts(assessment: Assessment) -> Iterator[tuple[str, Rich]]:
    case = assessment.case
    for top in case.tops[:_CLAIMS]:
        status: Rich = [" ", Badge.of(assessment.nodes[top].status)] if len(case.tops) > 1 else []
        yield "Claim", [Span(f"{in_full(case.nodes[top].text)}.", "item", target=anchor(top)), *status]
    if more := see_more(len(case.tops) - _CLAIMS, "claims"):
        yield "More claims", more[1:]
    context = [case.nodes[each] for top in case.tops[:_CLAIMS] for each in case.nodes[top].in_context_of]
    scope = [case.spec.note, *[each.text for each in context if each.kind == "context"][:2]]
    if any(scope):
        yield "Scope", joined([f"{in_full(each, 800)}." for each in dict.fromkeys(scope) if each], "\n")
    components = [[_component(assessment, name)] for name in _deployed(assessment)]
    system = [*chained(components[:_COMPONENTS], " "), *see_more(len(components) - _COMPONENTS, "record")]
    yield "System", system or ["None is named, so nothing ties this evidence to a particular model."]
    if assessment.sign_offs or case.policy.review:
        current = [each for each in assessment.sign_offs if each.state == "current"]
        reviews = [
            f"{'Approved' if each.decision == 'approve' else 'Rejected'} by {in_full(each.by)} "
            f"({in_full(each.role)}, {each.date}{'' if each.authenticated else ', unauthenticated'})"
            for each in sorted(current, key=lambda each: each.decision == "approve")
        ][:_REVIEWS]
        shown = joined(reviews, "; ") or ["No review is current"]
        yield "Sign-off", [*shown, ".", *see_more(len(assessment.sign_offs) - len(reviews), "sign-offs")]
    if assessment.diagnostics:
        warnings = Span(counted(len(assessment.diagnostics), "warning"), target="warnings")
        yield "Warnings", ["The check gave ", warnings, "."]


def _deployed(assessment: Assessment) -> list[str]:
    """Return the components that the evidence is about, leaving out those that only attack or grade in a test."""
    seen = [each.evidence.observation for each in assessment.nodes.values() if each.evidence]
    equipment = {name for each in seen for name in each.test_equipment}
    names = [name for name in assessment.case.system.parts if name not in equipment]
    fields = {field for each in seen for field in each.system}
    measured = [name for name in names if any(field.startswith(f"{name}.") for field in fields)]
    # Until there is evidence about them, nothing shows that the others are not deployed.
    return names if any(each.missing for each in seen) else measured or names


def _component(assessment: Assessment, name: str) -> str:
    system = assessment.case.system
    fields, threshold = system.fields(name), system.number(name, "threshold")
    said = []
    if model := fields.get("model"):
        said.append(f"is the model {in_full(_DIGEST.sub('', model))}")
    elif "function" in fields:
        said.append("is a program")
    if threshold is not None:
        said.append(f"flags scores above {threshold:g}")
    return f"The {in_full(name).replace('_', ' ')} {' and '.join(said) or 'is described in an appendix'}."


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
    assessment: Assessment, wording: Wording, found: Sequence[tuple[Problem, list[str]]]
) -> Table:
    """Return every root cause with its ids and its fix, for the section on what to do next."""
    rows: list[list[Rich]] = []
    previous: list[str] = []
    for problem, nodes in found:
        first = assessment.nodes[nodes[0]]
        what: list[Inline] = [*cite_all(nodes)]
        if len(nodes) == 1:
            what = [title_of(first.node, 130), " (", *what, ")"]
        said = wording.problem(problem)
        if nodes == previous:
            rows[-1][1] = [*rows[-1][1], "\n", *said]
        else:
            rows.append([[Badge.of(first.status)], [*what, ".\n", *said]])
        previous = nodes
    return Table([], [21, 79], rows)
