"""The table in `check` that has a line for each requirement."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from rich.cells import cell_len

from safetycase.base.problems import listed
from safetycase.measures.requirement import Outcome
from safetycase.report.terminal.screen import Screen, mark
from safetycase.verdict import words
from safetycase.verdict.assessment import Assessment, FormulaResult, NodeResult, RequirementResult

_HEADINGS = ("where", "measure", "seen", "bound", "required")
_MOST = 40  # lines, above which those that are not met come first and the rest are folded


@dataclass(frozen=True)
class RequirementLine:
    """One requirement, as the cells of a table and as a sentence for when the table does not fit."""

    node: str
    outcome: Outcome | Literal["waiting"]  # it waits while another problem keeps its figure from counting
    cells: tuple[str, ...]  # a cell may run on into an empty one after it
    sentence: str


def requirement_lines(assessment: Assessment) -> list[RequirementLine]:
    """Return a line for each requirement on evidence, and then one for each formula of a claim."""
    results = [assessment.nodes[node_id] for node_id in assessment.case.nodes]
    lines = [line for result in results if result.evidence for line in _of_evidence(result)]
    return lines + [_of_formula(each, found, assessment.nodes) for each in results for found in each.formulas]


def _of_evidence(result: NodeResult) -> Iterator[RequirementLine]:
    node_id, usable = result.node.id, result.evidence and result.evidence.usable
    cells: tuple[str, ...]
    if not (usable and result.requirements):
        for required in getattr(result.node.spec, "require", ()):
            limit = required.text.removeprefix(required.measure).strip()
            cells = (required.measure, result.status, "", limit)
            yield RequirementLine(node_id, "waiting", cells, f"{required.text} ({result.status})")
        return
    # A figure that meets its limit gets no tick while its evidence is stale, doubted or challenged.
    other_fault = result.blocked_by or any(not problem.about for problem in result.problems)
    for each in result.requirements:
        outcome: Outcome | Literal["waiting"] = each.outcome
        seen, sentence = _seen(each), words.requirement(each)
        if each.outcome == "met" and other_fault:
            why = "stale" if result.status == "stale" else "in doubt"
            outcome, seen, sentence = "waiting", f"{seen} ({why})", f"{sentence} ({why})"
        cells = (each.requirement.measure, seen, _signed(words.deciding_bound(each)), words.needs(each))
        yield RequirementLine(node_id, outcome, cells, sentence)


def _of_formula(
    result: NodeResult, found: FormulaResult, results: Mapping[str, NodeResult]
) -> RequirementLine:
    node_id, text = result.node.id, " ".join(found.formula.text.split())
    sources = dict.fromkeys(term.source.evidence for term in found.terms if term.source)
    unsettled = [source for source in sources if not results[source].holds]
    if unsettled and found.outcome != "contradicted":
        waits = f"waits on {listed(unsettled, 2)}"
        return RequirementLine(node_id, "waiting", (text, "", waits, ""), f"{text} ({waits})")
    bound = words.formula_bound(found)
    return RequirementLine(node_id, found.outcome, (text, "", _signed(bound), ""), f"{text}: {bound}")


def _seen(result: RequirementResult) -> str:
    bound = result.bound
    seen = words.counts(bound)
    if bound.lost is not None and not bound.unknown:
        seen = f"net gain {bound.count - bound.lost}/{bound.total}"
    return f"{seen}, worst of {result.strata}" if result.strata > 1 else seen


def _signed(bound: words.Extreme | str) -> str:
    if isinstance(bound, str):
        return bound
    return f"{'<' if bound.upper else '>'}{'' if bound.strict else '='} {bound.figure}"


def write_requirements(screen: Screen, lines: Sequence[RequirementLine]) -> None:
    """Write the requirements as a table, or as sentences if the table is wider than the screen."""
    if not lines:
        return
    if len(lines) > _MOST:
        lines = sorted(lines, key=lambda line: line.outcome == "met")
    rows = [_HEADINGS, *((line.node, *line.cells) for line in lines[:_MOST])]
    heading, *table = _aligned([[screen.safe(cell) for cell in row] for row in rows])
    fits = max(map(cell_len, [heading, *table])) + 2 <= screen.width
    screen.gap()
    if fits:
        screen.unwrapped((f"  {heading}", "dim"))
    for index, line in enumerate(screen.some(lines, False, most=_MOST)):
        sign = ("-", "dim") if line.outcome == "waiting" else mark(line.outcome)
        if fits:
            screen.unwrapped(sign, f" {table[index]}")
        else:
            screen.write(sign, f" {line.node}: {line.sentence}", rest="    ")


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Join each row's cells, so that the cells of one column start at the same place."""
    lines = [row[0] for row in rows]
    for column in range(1, len(_HEADINGS)):
        start = 2 + max(cell_len(line) for line, row in zip(lines, rows, strict=True) if row[column])
        lines = [
            line + " " * (start - cell_len(line)) + row[column] if row[column] else line
            for line, row in zip(lines, rows, strict=True)
        ]
    return lines
