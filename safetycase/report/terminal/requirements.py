"""The table in `check` that has a line for each requirement."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from rich.cells import cell_len

from safetycase.base.problems import counted, shortened
from safetycase.measures.expression import names_in
from safetycase.measures.requirement import Outcome
from safetycase.report.checked import in_doubt
from safetycase.report.terminal.screen import Screen, mark
from safetycase.stats.rounding import exact_percent
from safetycase.verdict import words
from safetycase.verdict.assessment import Assessment, Bound, FormulaResult, NodeResult, RequirementResult

_HEADINGS = ("where", "measure", "seen", "bound", "required")
_WORST = "* In the worst group, such as one kind of attack. Each group must pass."
_MOST = 40  # lines, above which those that are not met come first and the rest are folded


@dataclass(frozen=True)
class RequirementLine:
    """One requirement, as the cells of a table and as a sentence for when the table does not fit."""

    node: str
    outcome: Outcome | Literal["waiting"]  # it waits while another problem keeps its figure from counting
    cells: tuple[str, ...]  # a cell may run on into an empty one after it
    sentence: str
    grouped: bool = False  # its figures are those of the worst of several strata
    footnote: str = ""  # what is too long for a cell, but must be read with the figure
    required: str = ""  # the requirement as the case writes it, if it was measured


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
    for each in result.requirements:
        outcome: Outcome | Literal["waiting"] = each.outcome
        seen, bound = _seen(each), words.deciding_bound(each)
        figures = f"{words.counts(each.bound)}, {bound}; needs {words.needs(each)}"
        sentence = f"{each.requirement.measure}{words.group(each)}: {figures}"
        # A figure that meets its limit gets no tick while its evidence is stale, doubted or challenged.
        if each.outcome == "met" and in_doubt(result):
            why = "stale" if result.status == "stale" else "in doubt"
            outcome, seen, sentence = "waiting", f"{seen} ({why})", f"{sentence} ({why})"
        cells = (each.requirement.measure, seen, _signed(bound), words.needs(each))
        footnote = _horizon_note(each) if each.bound.is_horizon else ""
        yield RequirementLine(
            node_id, outcome, cells, sentence, each.strata > 1, footnote, each.requirement.text
        )


def _of_formula(
    result: NodeResult, found: FormulaResult, results: Mapping[str, NodeResult]
) -> RequirementLine:
    """Return the line for a formula. It names the figure, and `--tree` shows how that is worked out."""
    name = words.formula_subject(found) + (f" per {shortened(found.per, 40)}" if found.per else "")
    sources = dict.fromkeys(term.source.evidence for term in found.terms if term.source)
    unsettled = [source for source in sources if not results[source].holds]
    outcome: Outcome | Literal["waiting"] = found.outcome
    bound, limit = words.formula_bound(replace(found, per=None)), words.formula_limit(found)
    if unsettled and outcome != "contradicted":
        outcome, bound = "waiting", f"waits on {unsettled[0] if len(unsettled) == 1 else 'its evidence'}"
        limit = "" if names_in(found.formula.right) else limit  # it may come from that evidence too
    required = limit and f"{found.formula.op} {limit}"
    figures = (bound, "") if isinstance(bound, str) else ("", _signed(bound))
    sentence = f"{name}: {bound}{required and f'; needs {required}'}"
    return RequirementLine(result.node.id, outcome, (name, *figures, required), sentence)


def _seen(result: RequirementResult) -> str:
    bound = result.bound
    if bound.is_horizon:
        upper = result.requirement.at_most != (result.outcome == "contradicted")
        seen = _seen_at_level(bound, bound.upper if upper else bound.lower)
    elif bound.lost is not None and not bound.unknown:
        seen = f"net gain {bound.count - bound.lost}/{bound.total}"
    elif bound.method == "census":  # which is why its bound allows nothing for luck
        seen = f"{words.counts(replace(bound, units=bound.total))}, not a sample"
    else:
        seen = words.counts(bound)
    return f"{seen}*" if result.strata > 1 else seen


def _seen_at_level(bound: Bound, end: float) -> str:
    """Count the successes at the level of difficulty where one end of a horizon's bound lies."""
    if not bound.levels:
        return counted(bound.total, "row")
    level = max((each for each in bound.levels if each <= end), default=min(bound.levels))
    place = words.with_unit(bound, words.figure(bound, level))
    return f"{words.counts(bound.levels[level])} {'from' if bound.binned else 'at'} {place}"


def _horizon_note(result: RequirementResult) -> str:
    bound = result.bound
    said = (
        f"{result.requirement.measure}: the difficulty where success falls to {exact_percent(bound.at or 0)}."
    )
    if bound.hardest is None:
        return said
    return f"{said} None above {words.figure(bound, bound.hardest, 'down')} was tested."


def _signed(bound: words.Extreme | str) -> str:
    if isinstance(bound, str):
        return bound
    return f"{'<' if bound.upper else '>'}{'' if bound.strict else '='} {bound.figure}"


def write_requirements(screen: Screen, lines: Sequence[RequirementLine]) -> None:
    """Write the requirements as a table, or as sentences if the table is wider than the screen.

    A footnote or an empty line closes the table.
    """
    if not lines:
        screen.gap()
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
    listed = lines[:_MOST] if fits else []
    footnotes = [_WORST for line in listed if line.grouped] + [line.footnote for line in listed]
    for footnote in (written := dict.fromkeys(filter(None, footnotes))):
        screen.write((footnote, "dim"), first="  ")
    if not written:
        screen.gap()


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
