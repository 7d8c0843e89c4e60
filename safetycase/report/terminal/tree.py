"""The argument as a tree on a terminal."""

from collections import Counter, deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from safetycase.base.doubts import Doubt
from safetycase.base.problems import counted, listed, shortened
from safetycase.case.evidence_schema import DocumentEvidence, EvidenceSpec
from safetycase.case.schema import DefeaterSpec, StepSpec
from safetycase.kinds.interface import Caveat
from safetycase.report import labels
from safetycase.report.terminal.screen import Screen, Span, mark
from safetycase.report.terms import remarks, shown_term
from safetycase.stats.rounding import given, percent
from safetycase.verdict import words
from safetycase.verdict.assessment import (
    Assessment,
    Bound,
    EvidenceResult,
    FormulaResult,
    MeasureResult,
    NodeResult,
)
from safetycase.verdict.trust import estimated

FOLD_ABOVE = 60  # nodes
_SIBLINGS = 8  # shown under one node, when folding
_DRAWN = 80  # in all, when folding
_DEPTH = 8  # deeper nodes continue in a tree of their own, to leave room for their text


@dataclass(frozen=True)
class _Branch:
    """A node to draw or, with no node, a line that stands for those folded away."""

    node: str | None
    summary: tuple[Span, ...] = ()


class Tree:
    def __init__(self, screen: Screen, assessment: Assessment, unfold: bool) -> None:
        self.screen, self.case, self.results, self.unfold = screen, assessment.case, assessment.nodes, unfold
        self.folding = not unfold and len(self.results) > FOLD_ABOVE
        self.row_comments = Counter(each.node for each in assessment.comments if each.row)
        self.drawn: set[str] = set()

    def write(self) -> None:
        roots = deque(self.entries(self.case.tops, 0))
        while roots:
            stack = [(roots.popleft(), "", "", 0)]
            while stack:
                entry, lead, indent, depth = stack.pop()
                if entry.node is None:
                    self.screen.write(*entry.summary, first=lead, rest=f"{indent}  ")
                    continue
                if self.folding and len(self.drawn) >= _DRAWN:
                    self.screen.write("... and more; --all shows the whole argument", first=lead, rest=indent)
                    return
                result = self.results[entry.node]
                if entry.node in self.drawn:
                    self.heading(result, lead, indent, "see above")
                    continue
                if depth >= _DEPTH and self.case.below(entry.node):
                    roots.append(entry)
                    self.heading(result, lead, indent, "see below")
                    continue
                self.drawn.add(entry.node)
                below = self.entries(self.case.below(entry.node), depth + 1)
                self.node(result, lead, indent + ("│ " if below else "  "))
                for index, child in reversed(list(enumerate(below))):
                    branch, trunk = ("└─", "  ") if index == len(below) - 1 else ("├─", "│ ")
                    stack.append((child, indent + branch, indent + trunk, depth + 1))
            self.screen.gap()

    def entries(self, ids: tuple[str, ...], depth: int) -> list[_Branch]:
        if not self.folding:
            return [_Branch(node_id) for node_id in ids]
        holding = [node_id for node_id in ids if self.results[node_id].holds]
        failing = [node_id for node_id in ids if not self.results[node_id].holds]
        entries = [entry for node_id in failing[:_SIBLINGS] for entry in self.past_chain(node_id, depth)]
        if more := failing[_SIBLINGS:]:
            entries.append(
                _Branch(None, (mark("unsupported"), f" {len(more):,} more do not hold: {listed(more, 3)}"))
            )
        if holding and depth <= 1 and len(holding) <= _SIBLINGS:
            return entries + [_Branch(node_id) for node_id in holding]
        if holding:
            under = len(self.case.reach(*holding)) - len(holding)
            beneath = f", with {counted(under, 'node')} beneath" if under else ""
            verb = "holds" if len(holding) == 1 else "hold"
            entries.append(_Branch(None, (mark("supported"), f" {listed(holding, 3)} {verb}{beneath}")))
        return entries

    def past_chain(self, node_id: str, depth: int) -> list[_Branch]:
        """Skips a long chain of nodes that each fail only because the next one does."""
        end, skipped = node_id, 0
        while depth and len(self.results[end].blocked_by) == 1 and not self.results[end].problems:
            end, skipped = self.results[end].blocked_by[0], skipped + 1
        if skipped <= _DEPTH:
            return [_Branch(node_id)]
        summary = (mark("unsupported"), f" {skipped:,} nodes, from {node_id} down, wait on the next")
        return [_Branch(None, summary), _Branch(end)]

    def heading(self, result: NodeResult, lead: str, indent: str, *asides: str) -> None:
        aside = f" ({'; '.join(map(_together, asides))})" if asides else ""
        self.screen.write(*named(result, brief=True), (aside, "dim"), first=lead, rest=indent)

    def node(self, result: NodeResult, lead: str, indent: str) -> None:
        self.heading(result, lead, indent, *_asides(result))
        text = result.node.text if self.unfold else shortened(result.node.text, 400)
        for line in filter(str.strip, text.splitlines()):
            self.screen.write(" ".join(line.split()), first=indent, rest=indent)
        for spans in self.details(result):
            self.screen.write(*spans, first=indent, rest=f"{indent}  ")

    def details(self, result: NodeResult) -> Iterator[tuple[Span, ...]]:
        if self.unfold and result.status == "open" and result.node.spec.note:
            yield ((" ".join(result.node.spec.note.split()), "dim"),)
        for formula in result.formulas:
            yield from _formula(formula, self.results)
        if result.evidence:
            yield from _evidence(result, result.evidence, self.case.policy.alpha, self.unfold)
        if comments := self.row_comments[result.node.id]:
            yield ((f"{counted(comments, 'comment')} on its rows (see explain)", "dim"),)
        for doubt in result.doubts:
            if doubt.answered_by:
                yield mark("accepted"), (f" doubt[{doubt.code}]: {words.answer(doubt, self.results)}", "dim")
            else:
                yield mark("challenged"), (f" doubt[{doubt.code}]", "bold"), f": {doubt.message}"


def named(result: NodeResult, *, brief: bool = False) -> tuple[Span, ...]:
    sign, colour = mark(result.status)
    kind = "" if brief and result.node.kind == "claim" else f"{result.node.kind} "
    return (sign, colour), " ", (result.node.id, "bold"), f": {kind}", (result.status, colour)


def _asides(result: NodeResult) -> Iterator[str]:
    spec = result.node.spec
    if isinstance(spec, StepSpec):
        if spec.undeveloped:
            yield "undeveloped"
        if spec.enough:
            yield "any one below is enough" if spec.enough == 1 else f"any {spec.enough} below are enough"
    elif isinstance(spec, EvidenceSpec) and result.evidence:
        if result.evidence.observation.synthetic:
            yield "synthetic"
        if isinstance(spec, DocumentEvidence):
            yield "a judgement"
        if result.evidence.age is not None:
            yield f"{counted(result.evidence.age, 'day')} old"
            if result.expires and (date := result.evidence.observation.date):
                fresh = result.evidence.age <= (result.expires - date).days
                yield f"{'fresh' if fresh else 'was fresh'} through {result.expires}"
        elif result.status not in ("missing", "invalid"):
            yield "undated"
    elif result.expires and (not isinstance(spec, DefeaterSpec) or spec.accepted):
        yield f"until {result.expires}"


def _together(text: words.Extreme | str) -> str:
    return str(text).replace(" ", "\xa0")


def _range(bound: Bound, limit: float | None = None, *, brief: bool = False) -> str:
    strata = len(bound.strata) if isinstance(bound, MeasureResult) else 0
    if strata > 1:
        return f"{words.counts(bound)} in all; each of {strata:,} strata is within {_together(words.span(bound, limit))}"
    return f"{words.counts(bound, brief=brief)}, {_together(words.span(bound, limit))}"


def _formula(result: FormulaResult, results: Mapping[str, NodeResult]) -> Iterator[tuple[Span, ...]]:
    yield (
        mark(result.outcome),
        f" {result.formula.text}: ",
        (_together(words.formula_bound(result)), "bold"),
    )
    for term in result.terms:
        if term.bound:
            shown = shown_term(result, term, term.bound)
            name = f"{term.name} ({shown.stratum})" if shown.stratum else term.name
            yield (f"\xa0\xa0{name}: {shown.counts}, {_together(shown.span)}",)
            if shown.labels:
                yield (f"\xa0\xa0{shown.labels}",)
        elif term.source:
            source = results[term.source.evidence]
            why = "has no such measure" if source.holds else f"is {source.status}"
            yield (f"\xa0\xa0{term.name}: unknown, as {source.node.id} {why}",)
        elif term.estimate:
            yield (f"\xa0\xa0{term.name}: {_together(estimated(term.estimate))}, a judged estimate",)
        else:
            yield (f"\xa0\xa0{term.name}: {given(term.lower)}, a fixed number",)
    if said := " ".join(remarks(result, results)):
        yield ((f"\xa0\xa0{said}", "dim"),)
    if result.joints:
        yield from (((f"\xa0\xa0{said}", "dim"),) for said in words.formula_method(result))
    if result.deployment and all(term.bound for term in result.terms if term.source):
        yield (f"\xa0\xa0{words.deployment(result.deployment)}",)


def _evidence(
    result: NodeResult, evidence: EvidenceResult, case_alpha: float, unfold: bool
) -> Iterator[tuple[Span, ...]]:
    if not evidence.usable:
        yield from (
            ((problem.message, mark(result.status)[1]),)
            for problem in result.problems
            if not isinstance(problem, Doubt)
        )
    checks = [("", each) for each in evidence.requirements]
    if unfold:
        checks += [("control ", each) for each in evidence.controls]
    for label, each in checks:
        yield (
            mark(each.outcome) if evidence.usable else ("-", "dim"),
            f" {label}{words.subject(each)}: {words.counts(each.bound, brief=True)}, ",
            (_together(words.deciding_bound(each)), "bold"),
            f" {_together(f'(needs {words.needs(each)})')}",
        )
        if each.bound.is_horizon:
            yield ((f"\xa0\xa0A horizon is {words.horizon_meaning(each.bound)}.", "dim"),)
        if said := labels.of_requirement(each):
            yield (f"\xa0\xa0{said}",)
        if unfold and not label:
            for stratum, bound in evidence.measures[each.requirement.measure].strata.items():
                yield ((f"\xa0\xa0{stratum}: {_range(bound, each.requirement.limit, brief=True)}", "dim"),)
    yield from ((said,) for said in labels.checked_by(evidence))
    shown = {each.requirement.measure for each in (*evidence.requirements, *evidence.controls)}
    others = {name: measure for name, measure in evidence.measures.items() if name not in shown}
    if unfold:
        yield from (((f"- {name}: {_range(measure)}", "dim"),) for name, measure in others.items())
    folded = [f"{counted(len(others), 'other measure')} (--all)"] if others and not unfold else []
    if facts := "; ".join([*folded, *_facts(result, evidence, case_alpha, unfold)]):
        yield ((facts, "dim"),)
    for note in evidence.observation.notes:
        if isinstance(note, Caveat):
            yield ((note, "yellow"),)
        elif unfold:
            yield ((note, "dim"),)


def _facts(result: NodeResult, evidence: EvidenceResult, case_alpha: float, unfold: bool) -> Iterator[str]:
    measured = evidence.observation.measured
    if evidence.controls and evidence.usable and not unfold:
        yield f"{counted(len(evidence.controls), 'control')} met"
    views = list(measured.scores.items()) if evidence.measures else []
    for view, scores in views[: None if unfold else 1]:
        label = f"{view} " if unfold and len(views) > 1 else ""
        if unfold and scores.auroc is not None:
            yield f"{label}AUROC {scores.auroc:.3f}"
        if unfold and scores.g_mean2 is not None:
            yield f"{label}g-mean² {scores.g_mean2:.3f}"
        if scores.ties:
            yield f"{counted(scores.ties, 'attack')} tied with the threshold, and so missed"
    if measured.left_out:
        yield f"{measured.left_out:,} of {measured.rows:,} rows left out"
    if disputes := sum(bool(each.labels) and not each.blind for each in measured.remarks):
        yield f"{counted(disputes, 'dispute')} (see explain)"
    if evidence.measures and result.alpha < case_alpha:
        yield f"α\xa0=\xa0{percent(result.alpha)}"
    if earlier := [run for run in evidence.runs if not run.deciding and not run.run.pilot]:
        failures = [each.run for each in earlier if each.outcome == "failed"]
        failed = f", {len(failures)} failed" if failures else ""
        why = f" (set aside, as {failures[-1].changes[0]})" if failures and failures[-1].changes else ""
        yield counted(len(earlier), "other run") + failed + why
