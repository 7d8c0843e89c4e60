"""What `check` prints: the argument, then the verdict and what it rests on, then what to do next."""

from collections.abc import Iterator, Sequence

from safetycase.case.model import Case
from safetycase.case.schema import DefeaterSpec, EvidenceSpec
from safetycase.report.screen import Screen, mark, write_diagnostics
from safetycase.report.tree import write_tree
from safetycase.source.diagnostics import Diagnostic, errors
from safetycase.source.problems import Problem, counted, listed, shortened
from safetycase.stats.rounding import exact_percent
from safetycase.verdict.assessment import Assessment

_LISTED = 12  # items of one list, unless all are asked for


def write_assessment(screen: Screen, assessment: Assessment, *, unfold: bool = False) -> None:
    case, most = assessment.case, None if unfold else _LISTED
    write_diagnostics(screen, assessment.diagnostics, most)
    screen.write((case.title, "bold"))
    screen.write((f"{case.name}, as of {assessment.as_of}", "dim"))
    screen.gap()
    write_tree(screen, assessment, unfold=unfold)
    screen.gap()
    _verdict(screen, assessment)
    if footing := list(_footing(assessment)):
        screen.write("It rests on:" if assessment.supported else "If supported, it would rest on:")
        for line in footing[:most]:
            screen.write(line, first="  - ")
        _more(screen, len(footing), most)
    _steps(screen, assessment, most)


def write_malformed(screen: Screen, name: str, diagnostics: Sequence[Diagnostic]) -> None:
    write_diagnostics(screen, diagnostics)
    screen.write(("MALFORMED", "bold red"), f": {name} has {counted(len(errors(diagnostics)), 'error')}.")


def write_structure(screen: Screen, case: Case) -> None:
    write_diagnostics(screen, case.diagnostics)
    warnings = f", {counted(len(case.diagnostics), 'warning')}" if case.diagnostics else ""
    screen.write(
        f"{case.name} is well formed ({counted(len(case.nodes), 'node')}{warnings}). Its evidence was not read."
    )


def _more(screen: Screen, total: int, most: int | None) -> None:
    if most is not None and total > most:
        screen.write(f"... and {total - most:,} more; --all shows them.", first="  ")


def _verdict(screen: Screen, assessment: Assessment) -> None:
    said = f" at {exact_percent(assessment.confidence)} confidence"
    if assessment.valid_until:
        said += f", through {assessment.valid_until}, the last day of {assessment.falls_with}."
    else:
        said += ", with no expiry." if assessment.supported else "."
    screen.write("Verdict: ", (assessment.verdict.upper(), f"bold {mark(assessment.verdict)[1]}"), said)
    if synthetic := assessment.rests_on.synthetic:
        warning = (
            f"This uses synthetic evidence, which says nothing about a real model: {listed(synthetic, 5)}."
        )
        screen.write((warning, "bold yellow"))


def _footing(assessment: Assessment) -> Iterator[str]:
    footing, results = assessment.rests_on, assessment.nodes
    for node_id in footing.rebound:
        evidence = results[node_id].evidence
        for each in evidence.observation.rebindings if evidence else ():
            yield f"{node_id}, carried over to a changed system ({'; '.join(each.changes)}): {each.reason}"
    for node_id in footing.accepted_risks:
        if isinstance(spec := results[node_id].node.spec, DefeaterSpec) and (accepted := spec.accepted):
            yield f"the risk {node_id}, accepted by {accepted.by} until {accepted.until}: {shortened(accepted.reason, 200)}"
    for node_id in footing.judgements:
        if isinstance(spec := results[node_id].node.spec, EvidenceSpec) and spec.attested:
            yield f"the judgement {node_id}, by {spec.attested.by} on {spec.attested.date}"
    for node_id in footing.assumptions:
        yield f"the assumption {node_id}: {shortened(results[node_id].node.text, 200)}"


def _steps(screen: Screen, assessment: Assessment, most: int | None) -> None:
    shared: dict[Problem, list[str]] = {}
    for step in assessment.steps:
        shared.setdefault(step.problem, []).append(step.node)
    if not shared:
        return
    screen.gap()
    screen.write(("What to do next", "bold"))
    for number, (problem, nodes) in enumerate(list(shared.items())[:most], 1):
        screen.write(
            (listed(nodes, most or len(nodes)), "bold"), f": {problem.message}.", first=f"{number:>3}. "
        )
        if hint := problem.hint:
            end = ":" if problem.command else "" if hint.endswith("?") else "."
            screen.write(f"{hint[0].upper()}{hint[1:]}{end}", first="     ")
        if problem.command:
            screen.unwrapped("       ", (problem.command, "cyan"))
    _more(screen, len(shared), most)
