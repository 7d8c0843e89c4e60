"""The terms of a formula as they are shown: each count beside its own bound, and why figures may seem to differ."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from safetycase.measures.expression import Name
from safetycase.report.labels import summary
from safetycase.verdict import words
from safetycase.verdict.assessment import Bound, FormulaResult, MeasureResult, NodeResult, TermResult
from safetycase.verdict.formulas.leanings import DOWN, UP, leanings


class ShownTerm(NamedTuple):
    stratum: str  # such as "direct, the worst of 3 groups"; empty without strata
    counts: str
    span: str
    labels: str = ""  # how a judge's labels were checked, if it rests on any


def limit_beside(result: FormulaResult, bound: Bound) -> float | None:
    """Return the formula's limit if a term is shown in the same units, so that rounding can keep clear of it."""
    return result.limit if result.share != bool(bound.span) else None


def shown_term(result: FormulaResult, term: TermResult, bound: Bound) -> ShownTerm:
    """Of a measure with strata, the one whose bound enters the figure. A pooled count has no bound."""
    strata = bound.strata if isinstance(bound, MeasureResult) else {}
    upper = _uses_upper(result, term)
    passing = None if result.outcome == "contradicted" else upper
    limit = limit_beside(result, bound)
    if len(strata) < 2:
        return ShownTerm("", words.counts(bound), words.span(bound, limit), summary(bound, passing))
    if upper is None:
        within = f"each within {words.span(bound, limit)}"
        return ShownTerm(f"all {len(strata):,} groups", "counted apart", within, summary(bound, None))
    label = max(strata, key=lambda each: strata[each].upper if upper else -strata[each].lower)
    rank = "best" if result.outcome == "contradicted" else "worst"
    part = strata[label]
    return ShownTerm(
        f"{label}, the {rank} of {len(strata):,} groups",
        words.counts(part),
        words.span(part, limit),
        summary(part, passing),
    )


def _uses_upper(result: FormulaResult, term: TermResult) -> bool | None:
    """Which end of the term gives the figure. None if both may."""
    found = {leaning for part, leaning in leanings(result.formula) if part == Name(term.name)}
    if found not in ({UP}, {DOWN}):
        return None
    return (found == {DOWN}) != (result.outcome == "contradicted")


def remarks(result: FormulaResult, results: Mapping[str, NodeResult]) -> Iterator[str]:
    measured = [term for term in result.terms if term.source and term.bound]
    yield from [said for term in measured if (said := _difference(result, term, results))][:1]
    if len(measured) > 1:
        yield "Each figure is rounded outward, so last digits may not add up."


def _difference(result: FormulaResult, term: TermResult, results: Mapping[str, NodeResult]) -> str:
    if not (term.source and term.bound):
        return ""
    own = results[term.source.evidence].measures.get(term.source.measure)
    if own is None or own.alpha == term.bound.alpha:
        return ""
    if _uses_upper(result, term) is False:
        here, there = (words.figure(each, each.lower, "down") for each in (term.bound, own))
    else:
        here, there = (words.figure(each, each.upper, "up") for each in (term.bound, own))
    if here == there:
        return ""
    why = ", to allow for other terms or earlier tries" if term.bound.alpha < own.alpha else ""
    return (
        f"The formula needs {term.name} at {words.confidence(term.bound)} confidence{why}. "
        f"So it reaches {here} here, but {there} in its evidence alone."
    )
