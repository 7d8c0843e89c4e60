"""Which plots a piece of evidence gets, and their captions. Each is drawn only when it is asked for."""

from collections.abc import Iterator, Mapping

from safetycase.base.problems import counted
from safetycase.kinds.interface import Plot, Searched
from safetycase.measures.tally import Scores
from safetycase.report.document import plots
from safetycase.report.document.blocks import Figure
from safetycase.report.document.references import sentence
from safetycase.verdict.assessment import Assessment, Bound, EvidenceResult, FormulaResult

MOST = 30  # pieces of evidence with plots in one report, as a plot takes a tenth of a second
_BARS = 24  # in one plot; more are left to the table of measures
_WHISKERS = "Lines span the bounds."


def passed_over(assessment: Assessment) -> set[str]:
    """The evidence whose plots are left out. What does not hold is plotted first."""
    wanting = [each for each in assessment.nodes.values() if each.evidence and _has_plots(each.evidence)]
    return {each.node.id for each in sorted(wanting, key=lambda each: each.holds)[MOST:]}


def _has_plots(evidence: EvidenceResult) -> bool:
    scored = any(view.attack or view.honest for view in evidence.observation.measured.scores.values())
    horizons = any(each.levels for each in evidence.measures.values())
    return scored or horizons or bool(_wanted(evidence)) or len(evidence.runs) > 1


def _wanted(evidence: EvidenceResult) -> list[Plot]:
    """The experiment's own charts; failing those, each required measure by its strata."""
    required = {each.requirement.measure for each in evidence.requirements}
    return list(evidence.observation.charts) or [
        Plot("bars", f"The measure {name} by {', '.join(measure.by)}", {name: name})
        for name, measure in evidence.measures.items()
        if name in required and len(measure.strata) > 1 and not measure.span
    ]


def charts(evidence: EvidenceResult) -> Iterator[Figure]:
    """Yield the evidence's charts, except any that would show a single point or repeat another."""
    measures = evidence.measures
    drawn: list[dict[str, Bound]] = []
    limits = {each.requirement.measure: each.requirement.limit for each in evidence.requirements}
    for chart in _wanted(evidence):
        series = {
            label: measures[name]
            for label, name in chart.series.items()
            if name in measures and not measures[name].is_horizon
        }
        said = f"{sentence(chart.title)} {_WHISKERS}"
        if chart.kind == "curve" and any(each.levels for each in measures.values()):
            continue  # the plot of the horizon shows the same
        if chart.kind == "curve" and (
            strata := {label: m.strata for label, m in series.items() if m.by and m.strata}
        ):
            if sum(len(each) for each in strata.values()) > 1:
                yield Figure(plots.curve(strata, chart.x_label, said), [said])
            continue
        bars: dict[str, Bound] = {}
        for label, measure in series.items():
            prefix = f"{label}: " if len(series) > 1 else ""
            if measure.by:
                bars |= {prefix + name: each for name, each in measure.strata.items()}
            else:
                bars[label] = measure
        # A limit is drawn only where it applies to every bar.
        shared = {limits.get(name) for name in chart.series.values()}
        if 1 < len(bars) <= _BARS and bars not in drawn:
            drawn.append(bars)
            yield Figure(plots.bars(bars, said, shared.pop() if len(shared) == 1 else None), [said])


def scores(views: Mapping[str, Scores]) -> Iterator[Figure]:
    for view, seen in views.items():
        name = "the monitor" if view == "monitor" else f"the monitor ({view})"
        if seen.attack or seen.honest:
            flagged = "" if seen.threshold is None else " Only those above the threshold are flagged."
            said = f"Scores of {name}.{flagged}"
            yield Figure(plots.histogram(seen, said), [said])
        if seen.roc:
            said = f"What {name} would catch at each rate of false alarms (ROC)."
            yield Figure(plots.roc(seen, said), [said])


def search(searched: Searched) -> Iterator[Figure]:
    said = "The search, on its development tasks. None of these results is evidence."
    yield Figure(plots.search(searched.curve, said), [said])


def deployment(result: FormulaResult) -> Iterator[Figure]:
    if not result.deployment:
        return
    race = result.deployment.race
    # The limit is that of the whole formula, so it is drawn only where the risk is the whole of it.
    limit = result.limit if result.formula.at_most and result.upper == race.risk() else None
    steps = [step / 60 for step in range(61)]
    sizes = sorted({race.tasks, *(round((100 * race.tasks) ** step) for step in steps)})
    said = f"The risk against the number of tasks, with the first {race.audited:,} audited."
    points = [(size, race._replace(tasks=size).risk()) for size in sizes]
    yield Figure(plots.risk_curve(points, (race.tasks, race.risk()), limit, "tasks", said, log=True), [said])
    most = min(race.tasks, max(race.tasks // 5, 2 * race.audited, 5))
    budgets = sorted({race.audited, *(round(most * step**2) for step in steps)})
    said = f"The risk against the number audited at the start, of {counted(race.tasks, 'task')}."
    points = [(budget, race._replace(audited=budget).risk()) for budget in budgets]
    here = race.audited, race.risk()
    yield Figure(plots.risk_curve(points, here, limit, "tasks audited first", said, log=False), [said])
