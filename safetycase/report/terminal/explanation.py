"""Why one node has its status, for a terminal."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence

from safetycase.base.diagnostics import Diagnostic
from safetycase.base.graph import reachable
from safetycase.base.problems import InputError, Problem, command, counted, shortened, suggest
from safetycase.case.evidence_schema import MeasuredEvidence, planned_looks
from safetycase.case.files import canonical
from safetycase.case.model import Case, Node
from safetycase.case.schema import DefeaterSpec, StepSpec
from safetycase.report.labels import relabelled, remark_kind
from safetycase.report.terminal.check import write_cure, write_synthetic
from safetycase.report.terminal.evidence_explanation import Sections, alpha_text, write_evidence
from safetycase.report.terminal.glossary import STATUSES
from safetycase.report.terminal.screen import Screen, Span, mark, write_diagnostics
from safetycase.report.terminal.tree import named
from safetycase.report.terms import remarks, shown_term
from safetycase.stats.rounding import exact_percent
from safetycase.verdict import words as phrasing
from safetycase.verdict.assessment import Assessment, NodeResult
from safetycase.verdict.budget import allot, divisors, enough, options
from safetycase.verdict.trust import estimated, unmeasured


def find_node(case: Case, typed: str) -> str:
    if (node_id := canonical(typed)) in case.nodes:
        return node_id
    included = next((full for full in case.nodes if full.endswith(f"/{node_id}")), None)
    hint = f'did you mean "{included}"?' if included else suggest(node_id, case.nodes, "its nodes")
    raise InputError(f'{case.name} has no node "{shortened(typed)}"', hint)


def write_explanation(screen: Screen, assessment: Assessment, node_id: str, *, unfold: bool = False) -> None:
    result, page = assessment.nodes[node_id], Sections(screen, unfold)
    node = result.node
    screen.gap()
    screen.write(*named(result), rest="  ")
    screen.write(node.text)
    screen.write((f"{node.place(of_key=True)}, as of {assessment.as_of}", "dim"))
    _about(page, node)
    _why(page, assessment, result)
    _formulas(page, result, assessment.nodes)
    _neighbours(page, assessment, result)
    if isinstance(node.spec, StepSpec | MeasuredEvidence):
        page.screen.heading("Its chance of error, α")
        for sentence in _alpha(assessment.case, result):
            page.line(sentence)
    if result.evidence:
        write_evidence(page, result, result.evidence)
    _remarks(page, assessment, result)
    if warnings := list(_warnings(assessment, node)):
        page.screen.heading("Warnings")
        write_diagnostics(screen, warnings)


def _remarks(page: Sections, assessment: Assessment, result: NodeResult) -> None:
    on_rows = result.evidence.observation.measured.remarks if result.evidence else ()
    said = [
        (f"{remark_kind(each)} ({each.place})", each.by, each.date, relabelled(each), each.note)
        for each in sorted(on_rows, key=lambda each: each.blind)
    ]
    said += [
        (f"Comment ({each.place})" if each.place else "Comment", each.by, each.time.date(), "", each.body)
        for each in assessment.comments
        if each.node == result.node.id
    ]
    if said:
        page.screen.heading("Disputes and comments")
    for what, by, date, labels, text in page.some(said):
        page.line((what, "bold"), f", by {shortened(by)} on {date}. {labels}".rstrip())
        if text:
            page.screen.quote("they wrote", text, "    ")


def _about(page: Sections, node: Node) -> None:
    spec = node.spec
    if spec.note or spec.owner or spec.url:
        page.screen.heading("From its author")
    for line in filter(str.strip, (spec.note or "").splitlines()):
        page.line(line)
    if spec.owner:
        page.line(f"Owner: {spec.owner}")
    if spec.url:
        page.screen.unwrapped(f"  {spec.url}")


def _problem(page: Sections, problem: Problem, *lead: Span) -> None:
    message = problem.message
    if not lead and re.match("(it|its|the|a|an|no|there|this) ", message):  # a name or a path keeps its case
        message = message[0].upper() + message[1:]
    page.screen.write(*lead, f"{message}.", first="  - ")
    write_cure(page.screen, problem, "    ")


def _why(page: Sections, assessment: Assessment, result: NodeResult) -> None:
    results, spec = assessment.nodes, result.node.spec
    page.screen.heading("Why")
    page.line(STATUSES[result.status])
    for problem in result.problems:
        _problem(page, problem)
    for doubt in result.doubts:
        if doubt.answered_by:
            page.screen.write(
                f"The doubt {doubt.code} is {phrasing.answer(doubt, results)}: {doubt.message}.", first="  - "
            )
    for below in page.some(result.blocked_by):
        page.screen.write(
            "It waits on ", (below, "bold"), f", which {_stands(results[below])}.", first="  - "
        )
    if isinstance(spec, DefeaterSpec) and (accepted := spec.accepted):
        since = f" on {accepted.date}" if accepted.date else ""
        page.line(f"Accepted by {accepted.by}{since}, through {accepted.until}: {accepted.reason}")
    if result.holds and result.holds_until:
        first = result.falls_with
        ending = f", {phrasing.expiring([first])}" if first and first != result.node.id else ""
        page.line(f"It holds through {result.holds_until}{ending}.")
    beneath = assessment.case.reach(result.node.id)
    synthetic = [
        each.node.id for each in results.values() if each.evidence and each.evidence.observation.synthetic
    ]
    write_synthetic(page.screen, [node_id for node_id in synthetic if node_id in beneath], "  ")
    if causes := _root_causes(assessment, result):
        page.screen.heading("Root causes")
        for cause in page.some(causes):
            for problem in cause.problems:
                _problem(page, problem, (cause.node.id, "bold"), f" {_stands(cause)}: ")
        page.line("To go on down:")
        words = ("explain", assessment.case.name, causes[0].node.id, "--as-of", str(assessment.as_of))
        page.screen.unwrapped("    ", (command(*words), "cyan"))


def _stands(result: NodeResult) -> str:
    return "has failed" if result.status == "failed" else f"is {result.status}"


def _root_causes(assessment: Assessment, result: NodeResult) -> list[NodeResult]:
    """The nodes that block it, at any depth, and have a fault of their own."""
    seen = set(reachable(result.blocked_by, lambda node_id: assessment.nodes[node_id].blocked_by))
    return [each for node_id, each in assessment.nodes.items() if node_id in seen and each.problems]


def _formulas(page: Sections, result: NodeResult, results: Mapping[str, NodeResult]) -> None:
    for formula in result.formulas:
        page.screen.heading("Formula")
        page.line(
            mark(formula.outcome),
            f" {formula.formula.text}: {formula.outcome}, {phrasing.formula_bound(formula)}",
        )
        for term in formula.terms:
            if bound := term.bound:
                shown = shown_term(formula, term, bound)
                source = f"{term.source} ({shown.stratum})" if shown.stratum else term.source
                said = f"{shown.counts}, {shown.span}, at α\xa0=\xa0{alpha_text(bound.alpha)}"
                page.line(f"{term.name} = {source}: {said}", depth=2)
                if shown.labels:
                    page.line(shown.labels, depth=3)
            elif term.source:
                page.line(
                    f"{term.name} = {term.source}: could be anything, as its evidence cannot be used", depth=2
                )
            elif term.estimate:
                page.line(f"{term.name} = {estimated(term.estimate)}", depth=2)
            else:
                page.line(f"{term.name} = {term.lower:g}", depth=2)
        for said in phrasing.formula_method(formula):
            page.line(f"{said}.", depth=2)
        for said in remarks(formula, results):
            page.line(said, depth=2)
        if formula.deployment:
            page.line(phrasing.deployment(formula.deployment))
    if stated := list(unmeasured(result)):
        page.screen.heading("Taken on trust")
    for each in stated:
        page.screen.write(each.text, first="  - ")


def _neighbours(page: Sections, assessment: Assessment, result: NodeResult) -> None:
    case, node = assessment.case, result.node
    choices = options(case, node)
    above = case.above(node.id)
    groups: dict[str, Sequence[str]] = {
        "Its grounds" if node.kind == "defeater" else "It needs all of": [
            below for below in node.supported_by if below not in choices
        ],
        f"It needs any {_how_many(node)} of": choices,
        "Its rebuttal needs all of": node.rebutted_by,
        "Its context": node.in_context_of,
        "Doubts about it": case.defeaters.get(node.id, ()),
        "It challenges" if node.kind == "defeater" else "It is used by": above,
    }
    for heading, ids in groups.items():
        if ids:
            page.screen.heading(heading)
        for other in page.some(ids):
            page.line(*named(assessment.nodes[other]))
            text = " ".join(case.nodes[other].text.split())
            page.line((text if page.unfold else shortened(text, 400), "dim"), depth=2)


def _how_many(node: Node) -> str:
    return "one" if enough(node) == 1 else str(enough(node))


def _alpha(case: Case, result: NodeResult) -> Iterator[str]:
    """Retraces the path on which the node gets its smallest share."""
    shares, used = allot(case), case.used
    confidence, alpha = exact_percent(case.policy.confidence), exact_percent(case.policy.alpha)
    yield f"The case asks for {confidence} confidence, so α starts at {alpha}."
    if result.node.id not in used:
        yield "No top claim rests on this node, so it plays no part in the verdict."
    above: dict[str, list[tuple[float, int, str]]] = {}
    for parent in (node_id for node_id in case.nodes if node_id in used):
        for below, ways in divisors(case, parent).items():
            above.setdefault(below, []).append((shares[parent] / ways, ways, parent))
    here, divisions, shared = result.node.id, [], False
    while here in above:
        shared |= len({share for share, _, _ in above[here]}) > 1
        share, ways, here = min(above[here])
        if ways > 1:
            divisions.append(
                f"{here} needs any {_how_many(case.nodes[here])} of {len(options(case, case.nodes[here]))} options, "
                f"which divide it{'' if enough(case.nodes[here]) == 1 else f' by {ways}'}: {alpha_text(share)} each."
            )
    yield from reversed(divisions)
    if shared:
        yield "Several paths lead here, and that is the one with the smallest share."
    share, spec = shares[result.node.id], result.node.spec
    if looks := planned_looks(spec):
        yield f"It is shared among {counted(looks, 'look')}: {alpha_text(share)} each."
    elif result.alpha < share:
        times = "earlier runs"
        if result.alpha:
            times = counted(round(math.log2(share) - math.log2(result.alpha)), "earlier run")
        yield f"Each run since the last pass halves it: after {times}, {alpha_text(result.alpha)}."
    elif not divisions and result.node.id not in case.tops:
        yield "Nothing above divides it, as parts that must all hold each get the whole."
    if any(formula.method != "split" for formula in result.formulas):
        yield "A formula divides its claim's α among its terms, except as its own section above says."
    elif result.formulas:
        yield "A formula divides its claim's α among the measures that occur in it."
    elif result.evidence and result.evidence.measures:
        yield f"Each bound below is one-sided at α\xa0=\xa0{alpha_text(result.alpha)}."


def _warnings(assessment: Assessment, node: Node) -> Iterator[Diagnostic]:
    """Those that stand between this node's id and the next one's."""
    start = node.place(of_key=True)
    others = (
        each.place(of_key=True) for each in assessment.case.nodes.values() if each.document is node.document
    )
    end = min((place.line for place in others if place.line > start.line), default=math.inf)
    for diagnostic in assessment.diagnostics:
        if diagnostic.place.file == start.file and start.line <= diagnostic.place.line < end:
            yield diagnostic
