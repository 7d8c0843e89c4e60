"""What a change would do to the figures of a case's formulas, and the numbers in `let` that can be changed."""

from collections.abc import Iterator
from dataclasses import dataclass

from safetycase.case.model import Case, Node, Term
from safetycase.verdict.assessment import Assessment, FormulaResult


@dataclass(frozen=True)
class ChangedFigure:
    node: str
    before: FormulaResult
    after: FormulaResult


def numbers_in(case: Case) -> Iterator[tuple[Node, str]]:
    """Each name in a `let` that is not a measure."""
    for node in case.nodes.values():
        yield from ((node, name) for name, value in node.let.items() if not isinstance(value, Term))


def changed_figures(before: Assessment, after: Assessment) -> Iterator[ChangedFigure]:
    """Those that use a number which has changed."""

    def numbers(result: FormulaResult) -> list[tuple[float, float]]:
        return [(term.lower, term.upper) for term in result.terms if not term.source]

    for node_id, result in after.nodes.items():
        for old, new in zip(before.nodes[node_id].formulas, result.formulas, strict=True):
            if numbers(old) != numbers(new):
                yield ChangedFigure(node_id, old, new)


def figure_of(result: FormulaResult) -> float | None:
    """The end that has to meet the limit."""
    return result.upper if result.formula.at_most else result.lower
