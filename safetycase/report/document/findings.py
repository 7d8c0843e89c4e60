"""What a report says of one piece of evidence: bounds, controls, unknowns, plots, runs, rows and provenance."""

from collections.abc import Iterator, Mapping

from safetycase.base.problems import and_more, counted, listed
from safetycase.case.evidence_schema import (
    DocumentEvidence,
    EvidenceSpec,
    ExperimentEvidence,
    UnsourcedEvidence,
)
from safetycase.case.system import worded_briefly
from safetycase.evidence.observation import Measured
from safetycase.measures.definitions import RowSpec
from safetycase.measures.tally import Scores
from safetycase.report.document import charts, horizons
from safetycase.report.document.blocks import (
    Badge,
    Block,
    Facts,
    Figure,
    Heading,
    Paragraph,
    Plots,
    Rich,
    Span,
    Table,
    Transcript,
    chained,
    joined,
)
from safetycase.report.document.bounds import observed, requirement_gauge
from safetycase.report.document.labels import label_blocks, remark_blocks
from safetycase.report.document.references import Wording, address, sentence
from safetycase.report.measures import nearest_limit, shown_measures
from safetycase.verdict import words
from safetycase.verdict.assessment import (
    Assessment,
    Bound,
    EvidenceResult,
    LookResult,
    MeasureResult,
    NodeResult,
    RequirementResult,
)
from safetycase.verdict.trust import stated_models

_STRATA, _FILES = 60, 40  # shown for one measure, and for one node
_ALL = "{}; check --format json lists all"
_METHODS = {
    "exact": "exact binomial",
    "paired": "on pairs",
    "bentkus": "Bentkus’s, on the means of units",
    "conditional bentkus": "Bentkus’s, on the means of units, given an outcome",
    "paired bentkus": "Bentkus’s, on the means of paired units",
    "betting": "by betting, which holds however the run stopped",
    "paired betting": "by betting on pairs, which holds however the run stopped",
    "product": "the product of the bounds on its two rates, each at half of α,",
    "horizon": "level by level, from the hardest down,",
    "census": "none for sampling, as the rows are the whole population",
    "reported": "as their authors reported them",
    "reported, unusable": "none, as the reported confidence is too low",
}


class Findings:
    def __init__(self, assessment: Assessment, wording: Wording, transcripts: bool, *, brief: bool) -> None:
        self.brief = brief
        self.wording, self.withheld = wording, bool(assessment.withheld)
        self.transcripts = transcripts and not self.withheld
        self.comments = assessment.comments
        self.unplotted = charts.passed_over(assessment)

    def blocks(self, result: NodeResult, evidence: EvidenceResult) -> Iterator[Block]:
        """Yield what decides the status: the method, its caveats, the requirements and the controls."""
        seen = evidence.observation
        if seen.synthetic:
            yield Paragraph([Span("Synthetic. ", "strong"), "It says nothing about a real model."], "warning")
        for each in seen.rebindings:
            said = sentence(f"{'; '.join(each.changes)}. The reason given: {each.reason}")
            yield Paragraph(
                [Span(f"Carried over to a changed system on {each.date}. ", "strong"), said], "warning"
            )
        if seen.method:
            yield Paragraph([seen.method])
        yield from (Paragraph([sentence(self.wording.portable(note))], "aside") for note in seen.notes)
        yield from (requirement_gauge(result, each) for each in evidence.requirements)
        if self._sums_up_controls(evidence):
            names = listed((each.requirement.measure for each in evidence.controls), 8)
            yield Paragraph([f"Each control, which checks that the experiment worked, is met: {names}."])
        else:
            yield from _controls(result, evidence)
        yield from label_blocks(evidence)
        comments = [each for each in self.comments if each.row and each.node == result.node.id]
        yield from remark_blocks(evidence, comments, texts=self.transcripts)

    def detail(self, result: NodeResult, evidence: EvidenceResult) -> Iterator[Block]:
        """Yield the plots, every measure, the search for an attack, and every run."""
        seen = evidence.observation
        if self._sums_up_controls(evidence):
            yield from _controls(result, evidence)
        if evidence.measures:
            yield from horizons.evidence_blocks(evidence, plotted=result.node.id not in self.unplotted)
            yield from self._plots(result, charts.charts(evidence))
            yield from _monitors(seen.measured.scores)
            yield from self._plots(result, charts.scores(seen.measured.scores))
            yield from _measures(evidence, shown_measures(evidence, result.alpha))
        if seen.search:
            yield Heading("The search for an attack")
            yield from self._plots(result, charts.search(seen.search))
            if self.transcripts and (fields := seen.search.texts):
                why = "It was frozen, and measured as the arm searched"
                yield Transcript("The winning attack", why, fields, anchor=f"attack-{result.node.id}")
        if evidence.runs:
            yield from _runs(evidence)
        if result.node.id in self.unplotted:
            yield Paragraph(
                [f"Its plots are left out: a report plots {charts.MOST} pieces of evidence."], "aside"
            )

    def reference(self, result: NodeResult, spec: EvidenceSpec, evidence: EvidenceResult) -> Iterator[Block]:
        """Its rows, and where they came from."""
        measured, node_id = evidence.observation.measured, result.node.id
        if evidence.measures and (measured.examples or measured.samples):
            if self.transcripts:
                yield from _rows(node_id, measured)
            else:
                said = (
                    "They are withheld." if self.withheld else "They were left out of this report on request."
                )
                yield Heading("Its rows")
                yield Paragraph([said], "aside")
        yield Heading("Provenance")
        yield Facts(list(self._provenance(result, spec, evidence)))

    def _sums_up_controls(self, evidence: EvidenceResult) -> bool:
        return self.brief and {each.outcome for each in evidence.controls} == {"met"}

    def _plots(self, result: NodeResult, figures: Iterator[Figure]) -> Iterator[Block]:
        if result.node.id not in self.unplotted and (drawn := list(figures)):
            yield Plots(drawn)

    def _provenance(
        self, result: NodeResult, spec: EvidenceSpec, evidence: EvidenceResult
    ) -> Iterator[tuple[str, Rich]]:
        seen, node = evidence.observation, result.node
        if isinstance(spec, ExperimentEvidence):
            yield "Experiment", [Span(self.wording.path(node.path(spec.eval)), "code")]
        if isinstance(spec, DocumentEvidence) and "://" in spec.document:
            yield "Document", [address(spec.document)]
        said = str(seen.date or "None")
        said += "" if evidence.age is None else f", {counted(evidence.age, 'day')} before this report"
        yield "Date", [said + (f"; fresh through {result.expires}" if result.expires else "")]
        if seen.measured.rows:
            left_out = f", of which {seen.measured.left_out:,} are left out" if seen.measured.left_out else ""
            condition = spec.where if isinstance(spec, RowSpec) else None
            where: Rich = [" by ", Span(str(condition), "code")] if condition and left_out else []
            yield "Rows", [f"{seen.measured.rows:,}{left_out}", *where]
        if evidence.measures:
            yield "Error allowed", [f"{_alpha(result.alpha)} for each bound"]
        if not isinstance(spec, ExperimentEvidence | UnsourcedEvidence):
            yield "Pinned", [str(seen.pinned or "No")]
        if seen.system:
            stated = dict.fromkeys(stated_models(result), Span(" (on the author’s word)", "muted"))
            fields: list[Rich] = [
                [f"{name}: ", *_value(value), stated.get(name, "")] for name, value in seen.system.items()
            ]
            yield "System measured" if isinstance(spec, ExperimentEvidence) else "Pinned to", chained(fields)
        if seen.files:
            # The newest run comes last, and is the one to trace.
            files: list[Rich] = [[Span(f.name, "code"), "\n", Span(f.digest, "digest")] for f in seen.files]
            if more := and_more(len(files), _FILES, _ALL):
                files[_FILES // 2 : -_FILES // 2] = [[more]]
            yield "Files read", chained(files)


def _controls(result: NodeResult, evidence: EvidenceResult) -> Iterator[Block]:
    if evidence.controls:
        yield Heading("Controls: did the experiment work?")
        yield from (requirement_gauge(result, each, control=True) for each in evidence.controls)


def _rows(node_id: str, measured: Measured) -> Iterator[Block]:
    if measured.examples:
        yield Heading("The worst rows")
        yield from (
            Transcript.of(each, f"worst-{n}-{node_id}") for n, each in enumerate(measured.examples, 1)
        )
    if measured.samples:
        kept = measured.rows - measured.left_out
        yield Heading(f"Rows drawn at random: {len(measured.samples)} of {kept:,}")
        yield from (
            Transcript.of(each, f"sample-{n}-{node_id}") for n, each in enumerate(measured.samples, 1)
        )


def _value(text: str) -> Rich:
    if not text.startswith("sha256:"):
        return [Span(text, "code")]
    return joined([Span(word, "digest" if len(word) == 71 else "code") for word in text.split()], " ")


def _alpha(alpha: float) -> str:
    return f"α\xa0=\xa0{100 * alpha:.3g}%"


def _numbers(bound: Bound, limit: float | None) -> list[Rich]:
    if bound.is_horizon:
        fitted = "no fit" if bound.estimate is None else f"50% at {bound.estimate:.3g}"
        return [[horizons.tested(bound)], [fitted], [horizons.extent(bound)]]
    return [[words.counts(bound)], [observed(bound, limit)], [words.span(bound, limit)]]


def _measures(evidence: EvidenceResult, measures: Mapping[str, MeasureResult]) -> Iterator[Block]:
    rows: list[list[Rich]] = []
    minor: list[int] = []
    deciding = {(each.requirement.measure, each.stratum) for each in evidence.requirements}
    for name, measure in measures.items():
        meaning: Rich = [" ", Span(measure.definition, "muted")] if measure.definition else []
        numbers = _numbers(measure, nearest_limit(evidence, name, measure))
        if (
            len(measure.strata) > 1 and not measure.is_horizon
        ):  # each stratum is bounded, and their sum is not
            numbers = [[f"{words.counts(measure)} in all"], numbers[1], [Span("by stratum", "muted")]]
        rows.append([[Span(name, "strong"), *meaning], *numbers])
        strata, start = list(measure.strata.items()) if measure.by else [], len(rows)
        shown = [pair for n, pair in enumerate(strata) if n < _STRATA or (name, pair[0]) in deciding]
        rows += [[[label], *_numbers(bound, nearest_limit(evidence, name, bound))] for label, bound in shown]
        if more := and_more(len(strata), len(shown), _ALL):
            rows.append([[Span(more, "muted")], [], [], []])
        minor += range(start, len(rows))
    yield Heading("All measures")
    yield Table(["Measure", "Counted", "Observed", "Bounds"], [44, 26, 12, 18], rows, minor)
    methods: dict[str, list[str]] = {}
    for name, measure in measures.items():
        methods.setdefault(measure.method, []).append(name)
    form = "{} for {}" if len(methods) > 1 else "{}"
    said = "; ".join(form.format(_METHODS[method], listed(names)) for method, names in methods.items())
    yield Paragraph([f"Bounds: {said}."], "aside")
    causes: list[list[Rich]] = [
        [[name], [cause], [f"{number:,}"]]
        for name, measure in evidence.measures.items()
        for cause, number in measure.unknown_causes.items()
    ]
    if causes:
        yield Heading("Unknown outcomes, which count against the claim")
        yield Table(["Measure", "Cause", "Rows"], [38, 49, 13], causes)


def _monitors(views: Mapping[str, Scores]) -> Iterator[Block]:
    rows: list[list[Rich]] = []
    for view, s in views.items():
        numbers = (s.threshold, "g"), (s.auroc, ".3f"), (s.ties, ","), (s.unscored, ",")
        rows.append(
            [[view], *(["none" if value is None else format(value, form)] for value, form in numbers)]
        )
    if rows:
        yield Heading("The monitor, described (no verdict rests on these)")
        head = ["View", "Threshold", "AUROC", "Attacks at the threshold", "Unscored"]
        yield Table(head, [24, 17, 14, 29, 16], rows)


def _standing(result: LookResult) -> Iterator[str]:
    run = result.run
    if run.pilot:
        yield "A pilot, which never counts."
    if run.pilot and len(run.changes) > 2:  # in so narrow a column, their words would fill pages
        yield f"Superseded by {len(run.changes):,} changes."
    elif run.changes:
        yield sentence(f"Superseded: {worded_briefly(run.changes)}")
    if run.withdrawn is not None:
        yield sentence(f"Withdrawn: {run.withdrawn}")
    if result.deciding:
        yield "This run decides."
    elif run.counts and result.outcome == "failed" and run.withdrawn is None:
        yield "Its failure stands."
    elif run.counts:
        yield "Counts as a try."
    if run.counts:
        yield f"{_alpha(result.alpha)}."


def _result(found: RequirementResult) -> str:
    return "; ".join(filter(None, [words.requirement(found), words.widened(found)]))


def _runs(evidence: EvidenceResult) -> Iterator[Block]:
    rows: list[list[Rich]] = []
    for number, each in enumerate(evidence.runs, 1):
        run, found = each.run, "\n".join(map(_result, each.requirements))
        what: Rich = [Span(run.id, "code"), f"\n{run.started:%Y-%m-%d}, {counted(run.samples, 'sample')}"]
        rows.append([[str(number)], what, [Badge.of(each.outcome)], [found], [" ".join(_standing(each))]])
    yield Heading("Every run, judged against today’s requirements")
    yield Table(["No.", "Run", "Outcome", "Result", "Standing"], [5, 23, 15, 36, 21], rows)
