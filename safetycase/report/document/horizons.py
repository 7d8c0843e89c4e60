"""A horizon as a report shows it: success against difficulty, and what the bound means in plain words."""

import math
from collections.abc import Iterator, Mapping

from safetycase.base.problems import counted
from safetycase.measures.expression import Call, Name, names_in, walk
from safetycase.report.document import plots
from safetycase.report.document.blocks import Block, Figure, Heading, Paragraph, Plots, Rich, Span, Table
from safetycase.stats.rounding import exact_percent, given
from safetycase.verdict import words
from safetycase.verdict.assessment import (
    Assessment,
    Bound,
    EvidenceResult,
    FormulaResult,
    MeasureResult,
    TermResult,
)
from safetycase.verdict.formulas.leanings import DOWN, UP, leanings

_CURVES, _LEVELS = 4, 40  # the most in one plot, and in one table
_LABELS = {"horizon": "without CoT", "cot_horizon": "with CoT"}


def level(bound: Bound, value: float) -> str:
    return words.with_unit(bound, given(value))


def tested(bound: Bound) -> str:
    """Say how much a horizon was measured on, such as "360 rows, up to 12 minutes"."""
    unknown = f" ({bound.unknown:,} unknown)" if bound.unknown else ""
    return f"{counted(bound.total, 'row')}{unknown}, up to {level(bound, bound.hardest or 0)}"


def extent(bound: Bound) -> str:
    """Return both bounds on a horizon, with their unit."""
    if math.isinf(bound.upper):
        return f"{level(bound, bound.lower)} or more"
    return words.with_unit(bound, words.span(bound))


def evidence_blocks(evidence: EvidenceResult, *, plotted: bool) -> Iterator[Block]:
    """Yield the plot, the meaning and the levels of each horizon, with those that are required first."""
    limits = {each.requirement.measure: each.requirement.limit for each in evidence.requirements}
    horizons = {name: each for name, each in evidence.measures.items() if each.is_horizon and each.levels}
    drawn: set[str] = set()
    for name in sorted(horizons, key=lambda each: each not in limits):
        if name in drawn and name not in limits:
            continue
        bound, others = horizons[name], _beside(evidence, name)
        drawn |= others.keys()
        yield Heading(f"Success against difficulty: {name}")
        if plotted:
            yield from _plot(name, bound, others, limit=limits.get(name))
        yield from _meaning(bound)
        yield _levels({name: bound, **others})


def formula_blocks(assessment: Assessment, result: FormulaResult) -> Iterator[Block]:
    """Yield the plot and the meaning of each horizon that a formula needs to be low."""
    for term in low_horizons(result):
        assert term.source and term.bound
        evidence = assessment.nodes[term.source.evidence].evidence
        name = term.source.measure
        others = _beside(evidence, name) if evidence else {}
        yield from _plot(name, term.bound, others, harm=_harm(result))
        yield from _meaning(term.bound)


def low_horizons(result: FormulaResult) -> list[TermResult]:
    """Return the measured horizons that meet the formula better the lower they are."""
    return [term for term in _terms(result, DOWN) if term.bound and term.bound.levels][:_CURVES]


def scaled_horizon(result: FormulaResult) -> Bound | None:
    """Return the horizon if the formula's figure is that times a margin, and so has the horizon's unit."""
    left = result.formula.left
    measured = [term for term in result.terms if term.source and term.name in names_in(left)]
    if (
        len(measured) != 1
        or measured[0] not in low_horizons(result)
        or names_in(left).count(measured[0].name) > 1
    ):
        return None
    return (
        None if any(isinstance(part, Call) and part.op != "*" for part in walk(left)) else measured[0].bound
    )


def formula_figure(result: FormulaResult, figure: str) -> str:
    """Add the unit to a figure of a formula that compares a horizon, times a margin, with a limit."""
    bound = None if result.per else scaled_horizon(result)
    return words.with_unit(bound, figure.removesuffix(".0")) if bound else figure


def highest(bound: Bound) -> tuple[str, Bound]:
    """Return the stratum with the highest horizon and its label, or the bound itself unless it has several."""
    strata = bound.strata if isinstance(bound, MeasureResult) and len(bound.strata) > 1 else {}
    return next(((label, each) for label, each in strata.items() if each.levels is bound.levels), ("", bound))


def _terms(result: FormulaResult, leaning: int) -> list[TermResult]:
    names = {part.name for part, way in leanings(result.formula) if isinstance(part, Name) and way == leaning}
    return [term for term in result.terms if term.name in names]


def _harm(result: FormulaResult) -> TermResult | None:
    """Return what the harm needs: the one estimate or measurement that the horizon must stay below."""
    found = [term for term in _terms(result, UP) if term.estimate or (term.bound and term.bound.span)]
    found = found or [term for term in _terms(result, UP) if term.source is None]
    return found[0] if len(found) == 1 and found[0].upper > 0 else None


def _beside(evidence: EvidenceResult, name: str) -> dict[str, Bound]:
    """Return the evidence's other horizons over the same column, such as the one with CoT."""
    over = evidence.measures[name].over
    alike = [
        (other, each)
        for other, each in evidence.measures.items()
        if other != name and each.levels and each.over == over
    ]
    return dict(alike[: _CURVES - 1])


def _label(name: str, bound: Bound, has_cot: bool) -> str:
    """Name a curve. Of several strata, the one with the highest horizon is drawn."""
    stratum, _ = highest(bound)
    label = _LABELS.get(name, name) if has_cot else name
    return f"{label} ({stratum})" if stratum else label


def _labelled(curves: Mapping[str, Bound]) -> dict[str, Bound]:
    return {_label(name, each, "cot_horizon" in curves): each for name, each in curves.items()}


def _plot(
    name: str,
    bound: Bound,
    others: Mapping[str, Bound],
    limit: float | None = None,
    harm: TermResult | None = None,
) -> Iterator[Plots]:
    if sum(len(each.levels) for each in (bound, *others.values())) < 2:
        return
    said = (
        f"Success against {bound.over}, on a logarithmic axis. Vertical lines span the bounds at each level."
    )
    if isinstance(bound, MeasureResult) and len(bound.strata) > 1:
        said += f" Of {len(bound.strata):,} strata, the one with the highest horizon is drawn."
    if harm:
        how = "judged" if harm.estimate else "measured" if harm.source else "set by the case"
        low, high = given(harm.lower), given(harm.upper)
        if harm.bound:
            low, high = (
                words.figure(harm.bound, harm.lower, "down"),
                words.figure(harm.bound, harm.upper, "up"),
            )
        if not math.isfinite(harm.upper):
            reach = f"{words.with_unit(bound, low)} or more"
        else:
            reach = words.with_unit(bound, low if low == high else f"{low} to {high}")
        said += f" The band is what the harm needs (“{harm.name}”, {how}): {reach}."
    needed = (harm.lower, harm.upper) if harm else None
    drawing = plots.horizon(_labelled({name: bound, **others}), said, limit, needed)
    yield Plots([Figure(drawing, [said])], wide=True)


def _meaning(bound: Bound) -> Iterator[Block]:
    rare, hardest = exact_percent(bound.at or 0), level(bound, bound.hardest or max(bound.levels))
    if math.isfinite(bound.upper):
        tasks = "in each bin" if bound.binned else "at each level"
        said = (
            f"The horizon is at most {level(bound, bound.upper)}: {tasks} that was tested from there up, success is at "
            f"most {rare}, with {words.confidence(bound)} confidence."
        )
    else:
        said = f"The horizon has no upper bound, as the hardest level does not show that success is at most {rare}."
    untested = f"This says nothing of tasks harder than those tested, which go up to {hardest}."
    yield Paragraph([said, " ", Span(untested, "strong")])
    if bound.estimate is not None:
        half = level(bound, float(f"{bound.estimate:.3g}"))
        said = f"The fitted curve crosses 50% at about {half}. It describes the results, and no verdict rests on it."
        yield Paragraph([said], "aside")


def _levels(curves: Mapping[str, Bound]) -> Table:
    """Tabulate the successes at each level. Of very many levels it keeps the hardest, which decide the bound."""
    first = next(iter(curves.values()))
    rows: list[list[Rich]] = [
        [
            [f"{'from ' * first.binned}{given(value)}"],
            *(_cell(each.levels.get(value)) for each in curves.values()),
        ]
        for value in sorted({value for each in curves.values() for value in each.levels})[-_LEVELS:]
    ]
    return Table([first.over or "", *_labelled(curves)], [16, *[84 / len(curves)] * len(curves)], rows)


def _cell(rate: Bound | None) -> Rich:
    if rate is None or not rate.total:
        return [Span("not tested", "muted")]
    return [words.counts(rate), Span(f" ({words.span(rate)})", "muted")]
