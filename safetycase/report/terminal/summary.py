"""What `check` prints: the verdict, what blocks it, each requirement, and what is taken on trust."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from safetycase.base.diagnostics import Place
from safetycase.base.doubts import Doubt
from safetycase.base.problems import Problem, command, counted, listed, shortened
from safetycase.case.model import Node
from safetycase.kinds.interface import Caveat
from safetycase.report.checked import cure, shared_causes
from safetycase.report.terminal.check import answered_doubts, expiry_words, write_cautions, write_sign_offs
from safetycase.report.terminal.requirements import RequirementLine, requirement_lines, write_requirements
from safetycase.report.terminal.screen import LISTED, Screen, mark, write_diagnostics
from safetycase.stats.rounding import exact_percent
from safetycase.verdict.assessment import Assessment
from safetycase.verdict.words import joined

_SHORT_TABLE = 8  # lines
_LONGEST_REASON = 400  # characters
_NOUNS = {"evidence": ("piece of evidence", "pieces of evidence"), "assumption": ("assumption", "")}
Causes = Sequence[tuple[Problem, Sequence[str]]]  # each root cause, with the nodes that have it


def write_summary(screen: Screen, assessment: Assessment, *, named: bool = False) -> None:
    """Write the verdict and the reasons for it. `named` adds the file's name, to tell several cases apart."""
    lines, causes = requirement_lines(assessment), list(shared_causes(assessment).items())
    verdict = (assessment.verdict.upper(), f"bold {mark(assessment.verdict)[1]}")
    unmet = ", but its policy is NOT MET" if assessment.supported and assessment.unmet_policy else ""
    screen.write(verdict, (unmet, "bold red"), ": ", (" ".join(assessment.case.title.split()), "bold"))
    if named:
        screen.unwrapped((assessment.case.name, "dim"))
    screen.write(" ".join(_finding(assessment, lines)))
    write_cautions(screen, assessment)
    _write_problems(screen, assessment, causes)
    write_diagnostics(screen, assessment.diagnostics, unfold=False)
    write_requirements(screen, _without_repeats(causes, lines))
    if assessment.sign_offs:
        write_sign_offs(screen, assessment)
        screen.gap()
    _write_trust(screen, assessment)
    if note := assessment.case.spec.note:
        screen.write(("Note:", "bold"), f" {' '.join(note.split())}")
    screen.write(
        ("Add --tree for the whole argument. Look up a word with safetycase\xa0explain\xa0WORD.", "dim")
    )


def _without_repeats(causes: Causes, lines: Sequence[RequirementLine]) -> Sequence[RequirementLine]:
    """Return the lines for the table. A long one leaves out the failures that were just written as problems."""
    if len(lines) <= _SHORT_TABLE:
        return lines
    failures = {(ids[0], problem.about) for problem, ids in causes[:LISTED] if problem.code == "contradicted"}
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


def _write_problems(screen: Screen, assessment: Assessment, causes: Causes) -> None:
    case = assessment.case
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
    quoted = list(_overrides(assessment)) if assessment.supported else []
    counts = list(_trust_counts(assessment, with_overrides=not quoted))
    if counts or quoted:
        screen.write(("Taken on trust:", "bold"), f" {joined(counts + ['what follows'] * bool(quoted))}.")
    for heading, items in quoted:
        screen.write(heading)
        for item in screen.some(items, False):
            screen.write(item, first="  - ")
    caveats = [
        f"{result.node.id}: {note}"
        for result in assessment.nodes.values()
        if result.evidence
        for note in result.evidence.observation.notes
        if isinstance(note, Caveat)
    ]
    for caveat in screen.some(caveats, False):
        screen.write((caveat, "yellow"), rest="  ")


def _overrides(assessment: Assessment) -> Iterator[tuple[str, list[str]]]:
    """Yield a heading and a list for each way in which the author overrode an objection."""
    if doubts := list(answered_doubts(assessment)):
        yield f"The author answered {counted(len(doubts), 'doubt')} that the check raised:", doubts
    repairs, kept = assessment.repairs, [assessment.nodes[node_id] for node_id in assessment.rests_on.rebound]
    kinds = {result.node.kind for result in kept}
    noun = _NOUNS.get(kinds.pop() if len(kinds) == 1 else "", ("item", ""))
    for action, reasons in (
        ("set earlier results aside", ((each.node, each.reason) for each in repairs if not each.of_answer)),
        (
            "kept an answer to a doubt after its facts changed",
            ((each.node, each.reason) for each in repairs if each.of_answer),
        ),
        (
            f"kept {counted(len(kept), *noun)} after the system changed",
            ((result.node.id, each.reason) for result in kept for each in result.rebindings),
        ),
    ):
        if items := _by_reason(reasons):
            yield f"The author {action}, for {'this reason' if len(items) == 1 else 'these reasons'}:", items


def _by_reason(reasons: Iterable[tuple[str, str]]) -> list[str]:
    """Quote each reason once, after the nodes that it was given for."""
    nodes: dict[str, dict[str, None]] = {}
    for node_id, reason in reasons:
        nodes.setdefault(reason, {})[node_id] = None
    return [f"{listed(ids, 3)}: {shortened(reason, _LONGEST_REASON)}" for reason, ids in nodes.items()]


def _trust_counts(assessment: Assessment, *, with_overrides: bool) -> Iterator[str]:
    rests_on, repairs = assessment.rests_on, assessment.repairs
    overrides = (
        (assessment.answered(), "answered doubt", ""),
        (
            [each for each in repairs if not each.of_answer],
            "reason for setting earlier results aside",
            "reasons for setting earlier results aside",
        ),
        (
            [each for each in repairs if each.of_answer],
            "answer kept after its facts changed",
            "answers kept after their facts changed",
        ),
        (rests_on.rebound, "item kept after the system changed", "items kept after the system changed"),
    )
    for items, one, several in (
        (rests_on.assumptions, "assumption", ""),
        (rests_on.accepted_risks, "accepted risk", ""),
        *(overrides if with_overrides else ()),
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
