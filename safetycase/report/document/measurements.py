"""The table of measurements in a report's opening: what each test counted, and whether that meets its limit."""

from collections.abc import Iterator

from safetycase.report.checked import in_doubt
from safetycase.report.document.blocks import Badge, Rich, Span
from safetycase.report.document.bounds import WORST_FIRST, deciding_bound, deciding_formula, demand
from safetycase.report.document.horizons import extent, highest, tested
from safetycase.report.document.references import anchor, in_full
from safetycase.report.terms import shown_term
from safetycase.verdict import words
from safetycase.verdict.assessment import Assessment, Bound, NodeResult, RequirementResult
from safetycase.verdict.timeline import relied_on


def measure_name(result: RequirementResult) -> str:
    """Name a measure as in a sentence, such as "the false-alarm rate"."""
    return words.spoken_subject(result).replace("_", " ")


def counts(bound: Bound) -> str:
    """Return what was counted, such as "11 of 30"."""
    return tested(bound) if bound.levels else words.counts(bound, " of ")


def measurements(assessment: Assessment) -> list[list[Rich]]:
    """Return a row for each requirement, the unmet ones first, and for each other measure in the risk figure."""
    required = [(node, each) for node in relied_on(assessment).values() for each in node.requirements]
    required.sort(key=lambda pair: (WORST_FIRST.index(pair[1].outcome), _counts_today(pair[0])))
    rows: list[list[Rich]] = [
        [
            _test(node, measure_name(each).removeprefix("the ")),
            [counts(each.bound)],
            [str(deciding_bound(each))],
            [demand(each)],
            [_result(node, each)],
        ]
        for node, each in required
    ]
    listed = {(node.node.id, each.requirement.measure) for node, each in required}
    return [*rows, *_terms(assessment, listed)]


def _result(node: NodeResult, result: RequirementResult) -> Badge:
    if not _counts_today(node):
        return _not_counted(node)
    if result.outcome == "met" and in_doubt(node):
        return Badge.of("challenged", "in doubt")
    return Badge.of(result.outcome, words.OUTCOMES[result.outcome])


def _terms(assessment: Assessment, listed: set[tuple[str, str]]) -> Iterator[list[Rich]]:
    if not (found := deciding_formula(assessment)):
        return
    for term in found[1].terms:
        if term.source and term.bound and (term.source.evidence, term.source.measure) not in listed:
            node, shown = assessment.nodes[term.source.evidence], shown_term(found[1], term, term.bound)
            group, seen, span = shown.stratum, shown.counts, shown.span
            if term.bound.levels:
                group, part = highest(term.bound)
                seen, span = tested(part), extent(part)
            name = term.source.measure.replace("_", " ") + (f" ({group})" if group else "")
            result = "used in the risk" if _counts_today(node) else _not_counted(node)
            yield [_test(node, name), [seen], [span], [""], [result]]


def _test(node: NodeResult, measure: str) -> Rich:
    title = in_full(node.node.spec.title or node.node.text, 300)
    return [Span(title, "item", target=anchor(node.node.id)), Span(f": {measure}", "muted")]


def _counts_today(node: NodeResult) -> bool:
    """Return whether evidence is sound, fresh and about this system. Otherwise it must not look like a pass."""
    return bool(node.evidence and node.evidence.usable and node.status != "stale")


def _not_counted(node: NodeResult) -> Badge:
    return Badge.of("inconclusive", f"{node.status}, does not count")
