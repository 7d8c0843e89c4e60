"""What `check` prints: the verdict, what blocks it, each requirement, and what is taken on trust."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from safetycase.base.diagnostics import Place
from safetycase.base.doubts import Doubt
from safetycase.base.problems import Problem, command, counted, listed, shortened
from safetycase.case.model import Node
from safetycase.kinds.interface import Caveat
from safetycase.report.checked import cure, shared_causes
from safetycase.report.terminal.check import expiry_words, overrides_in_brief, write_cautions, write_sign_offs
from safetycase.report.terminal.requirements import RequirementLine, requirement_lines, write_requirements
from safetycase.report.terminal.screen import LISTED, Screen, mark, write_diagnostics
from safetycase.stats.rounding import exact_percent
from safetycase.verdict.assessment import Assessment

_SHORT_TABLE = 8  # lines


def write_summary(screen: Screen, assessment: Assessment, *, named: bool = False) -> None:
    """Write the verdict and the reasons for it. `named` adds the file's name, to tell several cases apart."""
    lines = requirement_lines(assessment)
    verdict = (assessment.verdict.upper(), f"bold {mark(assessment.verdict)[1]}")
    unmet = ", but its policy is NOT MET" if assessment.supported and assessment.unmet_policy else ""
    screen.write(verdict, (unmet, "bold red"), ": ", (" ".join(assessment.case.title.split()), "bold"))
    if named:
        screen.unwrapped((assessment.case.name, "dim"))
    screen.write(" ".join(_finding(assessment, lines)))
    write_cautions(screen, assessment)
    _write_problems(screen, assessment)
    write_diagnostics(screen, assessment.diagnostics, unfold=False)
    write_requirements(screen, _without_repeats(assessment, lines))
    if assessment.sign_offs:
        write_sign_offs(screen, assessment)
        screen.gap()
    _write_trust(screen, assessment)
    if note := assessment.case.spec.note:
        screen.write(("Note:", "bold"), f" {' '.join(note.split())}")
    screen.write(
        ("Add --tree for the whole argument. Look up a word with safetycase\xa0explain\xa0WORD.", "dim")
    )


def _without_repeats(assessment: Assessment, lines: Sequence[RequirementLine]) -> Sequence[RequirementLine]:
    """Return the lines for the table. A long one leaves out the failures that were just written as problems."""
    if len(lines) <= _SHORT_TABLE:
        return lines
    written = list(shared_causes(assessment).items())[:LISTED]
    failures = {(ids[0], problem.about) for problem, ids in written if problem.code == "contradicted"}
    return [line for line in lines if (line.node, line.required) not in failures]


def _finding(assessment: Assessment, lines: Sequence[RequirementLine]) -> Iterator[str]:
    """Yield the sentences under the verdict: how many requirements are met, and how long the verdict lasts."""
    outcomes = Counter(line.outcome for line in lines)
    met, ruled_out = outcomes["met"], outcomes["contradicted"]
    if lines:
        yield (
            f"As of {assessment.as_of}, {met:,} of {counted(len(lines), 'requirement')} "
            f"{'is' if 1 in (met, len(lines)) else 'are'} met at {exact_percent(assessment.confidence)} confidence."
        )
    else:
        yield f"As of {assessment.as_of}, the case requires nothing of any measurement."
    if ruled_out:
        yield f"{ruled_out:,} {'is' if ruled_out == 1 else 'are'} ruled out."
    if assessment.supported and met < len(lines):
        yield "The verdict does not need the others."
    elif lines and met == len(lines) and not assessment.supported:
        yield "The case is blocked by what follows."
    if expiry := expiry_words(assessment):
        yield expiry
    if assessment.supported:
        yield "The confidence is not the chance that the system is safe."


def _write_problems(screen: Screen, assessment: Assessment) -> None:
    case = assessment.case
    causes = list(shared_causes(assessment).items())
    # Requirements that are ruled out have one cure, so a series of them is a list with one line of help.
    shown = [problem for problem, _ in causes[:LISTED]]
    continued = {one for one, following in pairwise(shown) if _fail_alike(one, following)}
    listing = False
    for problem, ids in screen.some(causes, False):
        if not listing:
            screen.gap()
        first = assessment.nodes[ids[0]]
        status = {"contradicted": "failed", "not-shown": "inconclusive"}.get(problem.code, first.status)
        _write_heading(screen, "challenged" if isinstance(problem, Doubt) else status, ids, problem)
        for node in (case.nodes[node_id] for node_id in ids[:LISTED]):
            _write_place(screen, _place(node, problem), node.id if len(ids) > 1 else "")
        if len(ids) == 1 and not first.evidence:
            screen.write((f'"{shortened(" ".join(first.node.text.split()), 200)}"', "dim"), first="  ")
        if not (listing := problem in continued):
            _write_help(screen, problem, command("explain", case.name, ids[0]))
    for problem in assessment.unmet_policy:
        screen.gap()
        _write_heading(screen, "failed", ["policy"], problem)
        _write_place(screen, case.document.place(("policy", "review")))
        _write_help(screen, problem, command("review", "--help"))
    screen.gap()


def _fail_alike(one: Problem, other: Problem) -> bool:
    return one.code == other.code == "contradicted" and (one.hint, one.command) == (other.hint, other.command)


def _place(node: Node, problem: Problem) -> Place:
    """Return the place of the requirement that a problem is about, or else that of its node."""
    written = [each.text for each in getattr(node.spec, "require", ())]
    return node.place("require", written.index(problem.about)) if problem.about in written else node.place()


def _write_heading(screen: Screen, status: str, ids: Sequence[str], problem: Problem) -> None:
    code = f" doubt[{problem.code}]:" if isinstance(problem, Doubt) else ""
    screen.write(
        mark(status), " ", (f"{listed(ids, LISTED)}:{code}", "bold"), f" {problem.message}", rest="  "
    )


def _write_place(screen: Screen, place: Place, node_id: str = "") -> None:
    screen.unwrapped(("  --> ", "dim"), f"{place.file}:{place.line}", (node_id and f" ({node_id})", "dim"))


def _write_help(screen: Screen, problem: Problem, fallback: str) -> None:
    """Write what to do about a problem. `fallback` is a command that says more, for one that has no advice."""
    advice = cure(problem) or ("Run:" if problem.command else "For the details, run:")
    screen.write(("help:", "bold cyan"), f" {advice}", first="  ")
    if problem.command or not problem.hint:
        screen.unwrapped("    ", (problem.command or fallback, "cyan"))
    if isinstance(problem, Doubt):
        said = (
            f'Or answer it in the case file: add a defeater (an objection) with "doubt:\xa0{problem.code}".'
        )
        screen.write((f"{said} See safetycase\xa0explain\xa0{problem.code}", "dim"), first="  ")


def _write_trust(screen: Screen, assessment: Assessment) -> None:
    """Count what is taken on trust. Under a supported verdict, also quote each objection that was overridden."""
    if counts := list(_trust_counts(assessment)):
        *others, last = counts
        screen.write(("Taken on trust:", "bold"), f" {', '.join(others)}{' and ' if others else ''}{last}.")
    if assessment.supported:
        for line in screen.some(list(overrides_in_brief(assessment)), False):
            screen.write(line, first="  - ")
    caveats = [
        f"{result.node.id}: {note}"
        for result in assessment.nodes.values()
        if result.evidence
        for note in result.evidence.observation.notes
        if isinstance(note, Caveat)
    ]
    for caveat in screen.some(caveats, False):
        screen.write((caveat, "yellow"), rest="  ")


def _trust_counts(assessment: Assessment) -> Iterator[str]:
    rests_on = assessment.rests_on
    for items, one, several in (
        (rests_on.assumptions, "assumption", ""),
        (rests_on.accepted_risks, "accepted risk", ""),
        (assessment.answered(), "answered doubt", ""),
        (assessment.repairs, "reason for setting earlier results aside", "reasons for setting results aside"),
        (rests_on.rebound, "item kept after the system changed", "items kept after the system changed"),
        (rests_on.judgements, "judgement", ""),
        (rests_on.estimates, "estimate", ""),
        (rests_on.numbers, "number that the author chose", "numbers that the author chose"),
        (rests_on.deployments, "deployment scenario", ""),
        (rests_on.census, "census", "censuses"),
        (rests_on.reported, "figure that others reported", "figures that others reported"),
        (
            rests_on.stated_models,
            "result that does not name its model",
            "results that do not name their model",
        ),
        (rests_on.checked_labels, "random draw of checked labels", "random draws of checked labels"),
    ):
        if items:
            yield counted(len(items), one, several)
