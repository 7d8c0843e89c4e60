"""An evidence node in full, from its requirements down to the rows that count against them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from safetycase.base.problems import counted
from safetycase.case.evidence_schema import (
    DocumentEvidence,
    ExperimentEvidence,
    ResultsEvidence,
)
from safetycase.case.system import worded_briefly
from safetycase.evidence.observation import Example
from safetycase.report import episodes, labels
from safetycase.report.measures import nearest_limit, shown_measures
from safetycase.report.terminal.screen import Screen, Span, mark
from safetycase.stats.rounding import exact_percent
from safetycase.verdict import words
from safetycase.verdict.assessment import (
    EvidenceResult,
    LookResult,
    MeasureResult,
    NodeResult,
    RequirementResult,
)

T = TypeVar("T")


@dataclass
class Sections:
    screen: Screen
    unfold: bool

    def line(self, *spans: Span, depth: int = 1) -> None:
        signed = isinstance(spans[0], tuple) and len(spans[0][0]) == 1
        self.screen.write(*spans, first="  " * depth, rest="  " * (depth + signed))

    def some(self, items: Sequence[T], depth: int = 1) -> Iterator[T]:
        return self.screen.some(items, self.unfold, "  " * depth)


def alpha_text(alpha: float) -> str:
    """Halves of 5% are shown exactly, so that a reader can follow the sum."""
    return exact_percent(float(f"{alpha:.4g}"))


def write_evidence(page: Sections, result: NodeResult, evidence: EvidenceResult) -> None:
    for heading, checks in (("Requirements", evidence.requirements), ("Controls", evidence.controls)):
        if checks:
            page.screen.heading(heading)
        if checks and checks is evidence.controls:
            page.line(
                f"These show that the experiment worked. They are judged at α\xa0=\xa0{alpha_text(checks[0].bound.alpha)}."
            )
        elif checks and not evidence.usable:
            page.line(f"These decide nothing while the evidence is {result.status}.")
        for check in checks:
            _requirement(page, check, usable=evidence.usable or checks is evidence.controls)
    _labels(page, evidence)
    if evidence.measures:
        page.screen.heading("Measures")
    for name, measure in shown_measures(evidence, result.alpha).items():
        _measure(page, name, measure, evidence)
    if search := evidence.observation.search:
        page.screen.heading("The search for an attack")
        page.line(f"Best uncaught success, by round: {', '.join(f'{rate:.0%}' for rate in search.curve)}.")
        for label, text in search.texts:
            page.screen.quote(label, text, "  ")
    if facts := list(_source(result, evidence)):
        page.screen.heading("Source")
    for fact in facts:
        page.line(fact)
    for file in page.some(evidence.observation.files):
        page.line(f"Read {file.name} ", (f"({file.digest[:19]})", "dim"))
    if evidence.runs:
        page.screen.heading("Runs, newest first")
    for run in page.some(evidence.runs[::-1]):
        _run(page, run)
    if examples := evidence.observation.measured.examples:
        page.screen.heading("Rows that count against it, the worst first")
    for example in examples:
        _example(page, example)


def _requirement(page: Sections, check: RequirementResult, *, usable: bool = True, depth: int = 1) -> None:
    sign = mark(check.outcome) if usable else ("-", "dim")
    page.line(sign, f" {words.requirement(check, brief=True)}: {check.outcome}", depth=depth)
    if said := labels.of_requirement(check):
        page.line(said, depth=depth + 1)


def _labels(page: Sections, evidence: EvidenceResult) -> None:
    people = list(labels.checked_by(evidence))
    checked = [
        (each, found) for each in evidence.requirements if (found := each.bound.labels) and found.checked
    ]
    if people or checked:
        page.screen.heading("Checks of the judge’s labels")
    for said in people:
        page.line(said)
    for check, found in checked:
        page.line((words.subject(check), "bold"), ", among the rows that another label would move:")
        for each in found.classes:
            facts = [f"{each.checks - each.unanswered:,} checked"]
            facts.append(f"{labels.found(each):,} {'cleared' if each.name == 'bad' else 'wrong'}")
            if each.name != "bad":
                facts += [f"{each.unanswered:,} unanswered"] if each.unanswered else []
                facts += [f"{each.disputed:,} disputed"] if each.disputed else []
                facts.append(f"{counted(labels.unseen(each), 'unseen error')} assumed")
            page.line(f"{each.size:,} that it {labels.CLASSES[each.name]}: {', '.join(facts)}", depth=2)


def _measure(page: Sections, name: str, measure: MeasureResult, evidence: EvidenceResult) -> None:
    limit = nearest_limit(evidence, name, measure)
    page.line((name, "bold"), f": {measure.definition}" if measure.definition else "")
    if measure.is_horizon:
        page.line(f"A horizon is {words.horizon_meaning(measure)}.", depth=2)
    seen = "fitted 50% horizon" if measure.is_horizon else "observed"
    estimate = (
        ""
        if measure.estimate is None
        else f", {seen} {words.figure(measure, measure.estimate, beside=limit)}"
    )
    widest = " over its strata" if measure.by else ""
    page.line(
        f"{words.counts(measure, brief=True)}{estimate}; bounds{widest} {words.span(measure, limit)} ({measure.method})",
        depth=2,
    )
    if measure.unknown:
        page.line("Each bound takes the unknowns at their worst. By cause:", depth=2)
    for cause, rows in page.some(sorted(measure.unknown_causes.items(), key=lambda each: -each[1]), 3):
        page.line(f"{rows:,}: {cause}", depth=3)
    if measure.levels:
        page.line(
            f"Success by {measure.over}{', in the stratum with the highest horizon' if measure.by else ''}:",
            depth=2,
        )
    for level, bound in page.some(list(measure.levels.items())[::-1], 3):
        uneven = "; part of the bin is above the limit" if level in measure.uneven else ""
        name = f"{'from ' if measure.binned else ''}{words.figure(measure, level)}"
        page.line(f"{name}: {words.counts(bound)}, {words.span(bound, measure.at)}{uneven}", depth=3)
    if not measure.by:
        return
    strata = list(measure.strata.items())
    checks = [each for each in evidence.requirements if each.requirement.measure == name]
    if checks:
        at_most = checks[0].requirement.at_most
        strata.sort(key=lambda each: -each[1].upper if at_most else each[1].lower)
    page.line(f"By {', '.join(measure.by)}{', the worst first' if checks else ''}:", depth=2)
    for label, bound in page.some(strata, 3):
        span = words.span(bound, nearest_limit(evidence, name, bound))
        page.line(f"{label}: {words.counts(bound, brief=True)}, {span}", depth=3)


def _source(result: NodeResult, evidence: EvidenceResult) -> Iterator[str]:
    spec, seen = result.node.spec, evidence.observation
    match spec:
        case ExperimentEvidence():
            yield f"The experiment {spec.eval}."
        case ResultsEvidence():
            yield f"Results in {', '.join(each.path for each in spec.results)}."
        case DocumentEvidence() if spec.attested:
            yield f"A judgement, not a measurement: {spec.document}, attested by {spec.attested.by}."
    if seen.method:
        yield seen.method
    if seen.date:
        age = "" if evidence.age is None else f", {counted(evidence.age, 'day')} old"
        fresh = f"fresh through {result.expires}" if result.expires else "it never expires"
        yield f"Dated {seen.date}{age}; {fresh}."
    if seen.measured.left_out:
        yield f"It leaves out {seen.measured.left_out:,} of {counted(seen.measured.rows, 'row')}."
    for view, scores in seen.measured.scores.items():
        facts = [
            "" if scores.threshold is None else f"flags above {scores.threshold:g}",
            "" if scores.auroc is None else f"AUROC {scores.auroc:.6g}",
            f"{counted(scores.ties, 'attack')} tied with the threshold, and so missed" if scores.ties else "",
            f"{counted(scores.unscored, 'row')} with no score" if scores.unscored else "",
        ]
        if any(facts):
            yield f"Scores ({view}): {'; '.join(filter(None, facts))}."
    if seen.pinned:
        yield f"Pinned on {seen.pinned}."
    for each in seen.rebindings:
        yield f"Carried over to a changed system on {each.date} ({'; '.join(each.changes)}): {each.reason}"
    yield from seen.notes


def _run(page: Sections, result: LookResult) -> None:
    run = result.run
    facts = [counted(run.samples, "sample"), f"α\xa0=\xa0{alpha_text(result.alpha)}"]
    if result.deciding:
        facts.append("this one decides")
    if run.pilot:
        facts.append("a pilot, which never counts")
    page.line(mark(result.outcome), " ", (run.id, "bold"), f": {result.outcome} ({'; '.join(facts)})")
    if run.withdrawn is not None:
        page.line(f"Withdrawn: {run.withdrawn}", depth=2)
    if run.changes:
        page.line(f"Superseded: {worded_briefly(run.changes)}", depth=2)
    if not result.deciding:
        for check in result.requirements:
            _requirement(page, check, depth=2)


def _example(page: Sections, example: Example) -> None:
    page.line((example.place, "bold"), f". {example.why}.")
    for label, text in example.fields:
        page.screen.quote(label, text, "    ")
    if example.conversation:
        page.screen.write(episodes.outline(example.conversation), first="    ", rest="    ")
    for stretch in example.conversation:
        if stretch.folded:
            page.screen.write(
                (f"{episodes.folded(stretch)}: left out here, but in the HTML report", "dim"),
                first="    ",
                rest="    ",
            )
            continue
        for step in stretch.steps:
            score = f", {episodes.score(step)}".rstrip(", ")
            marks = ((f", {mark}", "bold red") for mark in episodes.marks(step))
            page.screen.write((episodes.title(step), "bold"), score, *marks, first="    ", rest="    ")
            for passage in step.passages:
                page.screen.quote(passage.label, passage.text, "    ")
