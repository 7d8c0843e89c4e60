"""What `check --tree` prints: the argument, then the verdict and what it rests on, then what to do next."""

from collections.abc import Iterator, Sequence

from safetycase.base.diagnostics import Diagnostic, errors
from safetycase.base.doubts import Doubt
from safetycase.base.problems import Problem, counted, listed, shortened
from safetycase.case.evidence_schema import DocumentEvidence
from safetycase.case.model import Case
from safetycase.case.schema import DefeaterSpec
from safetycase.report.checked import cure, shared_causes
from safetycase.report.terminal.screen import LISTED, Screen, mark, write_diagnostics
from safetycase.report.terminal.tree import Tree
from safetycase.stats.rounding import exact_percent
from safetycase.verdict.assessment import Assessment, SignOff
from safetycase.verdict.trust import trusted
from safetycase.verdict.words import answer, expiring

_STATED = {
    "estimates": "an estimate in",
    "deployments": "what the deployment risk assumes, in",
    "census": "the census",
    "reported": "the report",
    "numbers": "a number in",
    "stated_models": "the author’s word for the model of",
    "checked_labels": "the random draw of the checked rows in",
}


def assessment_text(assessment: Assessment, _: object) -> str:
    write_assessment(screen := Screen(), assessment)
    return str(screen)


def write_assessment(screen: Screen, assessment: Assessment, *, unfold: bool = False) -> None:
    write_diagnostics(screen, assessment.diagnostics, unfold=unfold)
    screen.write((assessment.case.title, "bold"))
    screen.write((f"{assessment.case.name}, as of {assessment.as_of}", "dim"))
    screen.gap()
    Tree(screen, assessment, unfold).write()
    screen.gap()
    write_conclusion(screen, assessment, unfold=unfold)


def write_conclusion(screen: Screen, assessment: Assessment, *, unfold: bool = False) -> None:
    write_verdict(screen, assessment)
    if lines := list(taken_on_trust(assessment)):
        screen.write("It rests on:" if assessment.supported else "If supported, it would rest on:")
        for line in screen.some(lines, unfold):
            screen.write(line, first="  - ")
    write_sign_offs(screen, assessment, unfold=unfold)
    write_steps(screen, assessment, unfold)


def write_malformed(screen: Screen, name: str, diagnostics: Sequence[Diagnostic]) -> None:
    screen.write(("MALFORMED", "bold red"), f": {name} has {counted(len(errors(diagnostics)), 'error')}.")
    screen.gap()
    write_diagnostics(screen, diagnostics)


def write_structure(screen: Screen, case: Case) -> None:
    write_diagnostics(screen, case.diagnostics)
    warnings = f", {counted(len(case.diagnostics), 'warning')}" if case.diagnostics else ""
    screen.write(
        f"{case.name} is well formed ({counted(len(case.nodes), 'node')}{warnings}). Its evidence was not read."
    )


def write_sign_offs(screen: Screen, assessment: Assessment, *, unfold: bool = False) -> None:
    if shown := [each for each in assessment.sign_offs if unfold or each.state != "superseded"]:
        screen.heading("Sign-offs")
    for each in shown:
        decided = "passed" if each.decision == "approve" else "failed"
        sign = mark(decided if each.state == "current" else each.state)
        screen.write(sign, " ", (each.role, "bold"), f": {sign_off_words(each)}", first="  ", rest="    ")
        for change in screen.some(each.changes, unfold, indent="    "):
            screen.write(change, first="    - ")


def sign_off_words(each: SignOff) -> str:
    """The state comes first, so that an approval which no longer counts cannot be skimmed as one."""
    proof = "signature verified" if each.authenticated else "unauthenticated"
    words = (
        f"{'approved' if each.decision == 'approve' else 'rejected'} by {each.by} ({proof}) on {each.date}"
    )
    words += f", through {each.expires}" if each.expires else ""
    if each.state != "current":
        why = each.fault or (f"read again: {listed(each.changed, 8)}" if each.changed else "")
        words = f"{each.state.upper()}{f' ({why})' if why else ''}; was {words}"
    return f'{words}: "{shortened(each.comment, 200)}"' if each.comment else words


def write_cure(screen: Screen, problem: Problem, indent: str) -> None:
    if problem.hint:
        screen.write(cure(problem), first=indent)
    if problem.command:
        screen.unwrapped(f"{indent}  ", (problem.command, "cyan"))
    if isinstance(problem, Doubt):
        said = (
            f'Or answer it in the case file: add a defeater (an objection) with "doubt:\xa0{problem.code}".'
        )
        screen.write((f"{said} See safetycase\xa0explain\xa0{problem.code}", "dim"), first=indent)


def write_synthetic(screen: Screen, ids: Sequence[str], indent: str = "") -> None:
    if ids:
        warning = f"This uses synthetic evidence, which says nothing about a real model: {listed(ids, 5)}."
        screen.write((warning, "bold yellow"), first=indent)


def verdict_words(assessment: Assessment) -> str:
    """Return the words that follow the verdict: its confidence, and when it expires or expired."""
    said = f" at {exact_percent(assessment.confidence)} confidence"
    if assessment.supported:
        return f"{said}, {_duration(assessment)}."
    return f"{said}. {expiry_words(assessment)}".rstrip()


def expiry_words(assessment: Assessment) -> str:
    """Say how long a supported verdict lasts, or what has expired in a case that is not supported."""
    timeline = assessment.timeline
    if assessment.supported:
        return f"The verdict holds {_duration(assessment)}."
    if not (names := listed((each.name for each in timeline.lapsed), 8)):
        return ""
    if timeline.expired_after:
        return f"It expired after {timeline.expired_after}. To renew: {names}."
    if all(step.problem.code == "expired" for step in assessment.steps):
        return f"These have expired: {names}. The case did not hold on their last day either."
    return f"Besides other faults, these have expired: {names}."


def _duration(assessment: Assessment) -> str:
    if not (last := assessment.valid_until):
        return "with no expiry"
    return (
        f"through {last}, {expiring(each.name for each in assessment.timeline.ending_on(last) if each.node)}"
    )


def write_verdict(screen: Screen, assessment: Assessment) -> None:
    verdict = (assessment.verdict.upper(), f"bold {mark(assessment.verdict)[1]}")
    screen.write("Verdict: ", verdict, verdict_words(assessment))
    if assessment.supported:
        screen.write(("That is not the chance that the system is safe.", "dim"))
    if assessment.unmet_policy:
        screen.write(("Its policy is NOT MET, so the check fails whatever the verdict.", "bold red"))
    write_cautions(screen, assessment)


def write_cautions(screen: Screen, assessment: Assessment) -> None:
    """Write what must be read with the verdict: a stricter policy, synthetic evidence and withheld texts."""
    if assessment.raised:
        screen.write(
            f"The organisation's policy asks more than the case does: {'; '.join(assessment.raised)}."
        )
    write_synthetic(screen, assessment.rests_on.synthetic)
    if withheld := assessment.withheld:
        screen.write(
            ("Texts are withheld", "bold yellow"),
            f", so their digests are taken on trust: {withheld.summary()}. {withheld.why()}",
        )


def answered_doubts(assessment: Assessment) -> Iterator[str]:
    """Describe each doubt that the case answers."""
    for node_id, doubt in assessment.answered():
        yield f"the doubt {doubt.code} about {node_id}, {answer(doubt, assessment.nodes)}: {doubt.message}"


def overrides(assessment: Assessment) -> Iterator[str]:
    """Describe each objection of the tool's that a person has overridden with a reason."""
    rests_on, results = assessment.rests_on, assessment.nodes
    yield from answered_doubts(assessment)
    for repaired in assessment.repairs:
        if repaired.of_answer:
            yield f"the reason why {repaired.node} still answers its doubt, although the facts changed: {repaired.reason}"
        else:
            yield f"the reason for setting aside the history of {repaired.node} ({repaired.failure}): {repaired.reason}"
    for node_id in rests_on.rebound:
        for each in results[node_id].rebindings:
            yield f"the reason for keeping {node_id} after the system changed ({'; '.join(each.changes)}): {each.reason}"


def taken_on_trust(assessment: Assessment) -> Iterator[str]:
    """Describe each thing that the verdict takes on trust."""
    rests_on, results = assessment.rests_on, assessment.nodes
    yield from overrides(assessment)
    for node_id in rests_on.accepted_risks:
        if isinstance(spec := results[node_id].node.spec, DefeaterSpec) and (accepted := spec.accepted):
            yield f"the risk {node_id}, accepted by {accepted.by} until {accepted.until}: {shortened(accepted.reason, 200)}"
    for node_id in rests_on.judgements:
        if isinstance(spec := results[node_id].node.spec, DocumentEvidence) and spec.attested:
            yield f"the judgement {node_id}, by {spec.attested.by} on {spec.attested.date}"
    for stated in trusted(assessment):
        yield f"{_STATED[stated.kind]} {stated.node}: {stated.text}"
    for node_id in rests_on.assumptions:
        yield f"the assumption {node_id}: {shortened(results[node_id].node.text, 200)}"


def write_steps(screen: Screen, assessment: Assessment, unfold: bool) -> None:
    causes = shared_causes(assessment) | {problem: ["policy"] for problem in assessment.unmet_policy}
    if causes:
        screen.heading("What to do next")
    for number, (problem, nodes) in enumerate(screen.some(list(causes.items()), unfold), 1):
        names = listed(nodes, len(nodes) if unfold else LISTED)
        screen.write((names, "bold"), f": {problem.message}.", first=f"{number:>3}. ")
        write_cure(screen, problem, "     ")
