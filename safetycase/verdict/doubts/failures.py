"""Failures: those that stand today, and those that an edit has put out of sight."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from safetycase.base import actions
from safetycase.base.doubts import Doubt, Rule
from safetycase.base.problems import command
from safetycase.case.model import Term
from safetycase.case.schema import DefeaterSpec
from safetycase.evidence.observation import Look
from safetycase.measures.requirement import compare, evaluate
from safetycase.stats.interval import Interval
from safetycase.verdict import words
from safetycase.verdict.argument import Argument, Raised
from safetycase.verdict.assessment import FormulaResult, LookResult, MeasureResult, NodeResult, Repaired
from safetycase.verdict.budget import options
from safetycase.verdict.doubts import CHECKS
from safetycase.verdict.formulas.leanings import UP, term_leanings


def standing_failures(argument: Argument) -> dict[str, str]:
    """Return, in words, what each evidence node rules out today. A defeater's grounds are meant to, so are left out."""
    found: dict[str, str] = {}
    for node_id, result in argument.results.items():
        if node_id in argument.grounds:
            continue
        ruled_out = [
            words.requirement(each) for each in result.requirements if each.outcome == "contradicted"
        ]
        if result.evidence and result.status == "failed":  # live logs can also fail between their looks
            ruled_out += [each.message for each in result.problems if each.code == "contradicted"]
        if ruled_out:
            found[node_id] = ruled_out[0]
        for formula in result.formulas:
            if term := _most_harmful_term(result, formula):
                found.setdefault(term.evidence, f'{term} rules out "{formula.formula.text}"')
    return found


def _most_harmful_term(claim: NodeResult, result: FormulaResult) -> Term | None:
    """The term that does most to rule a formula out, if it is.

    A formula must hold in every stratum, so one that the worst stratum rules out has failed too.
    """
    if result.outcome == "met" or result.lower is None:
        return None
    formula, harm = result.formula, {}
    leanings = dict(term_leanings(claim.node, formula))
    values = {term.name: term.interval for term in result.terms}
    for term in result.terms:
        if term.source and term.bound:
            helps = leanings[term.source]
            strata = term.bound.strata.values() if isinstance(term.bound, MeasureResult) and helps else ()
            spans = [each.interval for each in strata] or [values[term.name]]
            values[term.name] = max(spans, key=partial(_harm, helps))
            harm[term.source] = _harm(helps, values[term.name])
    with suppress(ArithmeticError):
        sides = (evaluate(formula.left, values), evaluate(formula.right, values))
        if result.outcome == "contradicted" or compare(sides[0], formula.op, sides[1]) == "contradicted":
            return max(harm, key=harm.__getitem__, default=None)
    return None


def _harm(helps: int, span: Interval) -> float:
    return 1 - span.upper if helps == UP else span.lower


@CHECKS.add
def earlier_failures(argument: Argument) -> Raised:
    """Yield a doubt for each earlier look that failed and has no recorded reason.

    A failure that still stands needs no doubt. If the verdict could hold without the node that failed, the doubt
    goes to the top claim.
    """
    case = argument.case
    linked = case.used
    failed = [
        (node_id, *each)
        for node_id in argument.observations
        for each in _unexplained_failures(argument, node_id)
    ]
    standing = standing_failures(argument) if failed else {}
    in_sight = {
        look.data for node_id in standing for look in argument.observations[node_id].looks if look.deciding
    }
    for node_id, look, failure in failed:
        inherited_elsewhere = node_id not in linked and look.entries
        meant = node_id in argument.grounds and look.deciding and not look.failure
        if look.data in in_sight or inherited_elsewhere or meant:
            continue
        on_path = (
            node_id in linked and node_id not in argument.grounds and not _has_other_option(argument, node_id)
        )
        yield (
            node_id if on_path else case.tops[0],
            _doubt(argument, node_id, look, words.recorded_failure(failure)),
        )


def _unexplained_failures(argument: Argument, node_id: str) -> Iterator[tuple[Look, str]]:
    """Yield each look that ruled something out and has no reason. A run on disk takes its reason from `withdraw`."""
    evidence = argument.results[node_id].evidence
    judged = {each.look.data: each for each in evidence.runs} if evidence else {}
    for look in argument.observations[node_id].looks:
        if not look.run:
            if look.failure and not look.excused:
                yield look, look.failure
            continue
        each = judged.get(look.data)
        fails_the_node = each and look.run.counts and each.outcome == "failed"
        if each and each.failure and look.run.withdrawn is None and not fails_the_node:
            yield look, each.failure


def _has_other_option(argument: Argument, node_id: str) -> bool:
    """Whether it is in one of several options, and another could carry the claim on a measure of the same name."""
    case, measures = argument.case, {each.measure for each in argument.demands_of(node_id)}
    alike = {each.evidence for each in argument.demands if each.measure in measures} - {node_id}
    for node in case.nodes.values():
        below = [case.reach(option) for option in options(case, node)]
        if any(node_id in each for each in below) and any(
            alike & each and node_id not in each for each in below
        ):
            return True
    return False


EARLIER_FAILURE = Rule(
    "earlier-failure",
    "seen",
    "An earlier result broke a limit, and no repair is recorded.",
    "The tool cannot tell a repair from an edit that only hides a failure, so a failure outlasts every edit, of "
    "the system too. Say what was repaired: safetycase withdraw CASE ID RUN --reason for a run, or safetycase pin "
    "CASE ID --reason for other evidence. Reports show the reason. Until then, each look halves α.",
)


def _doubt(argument: Argument, node_id: str, look: Look, failure: str) -> Doubt:
    name = argument.case.name
    if run := look.run:
        since = (
            run.changes[0]
            if run.changes
            else "a control was not met, or it is counted or required differently"
        )
        message = f'run {run.id} of "{node_id}" failed ({failure}), and is set aside only because {since}'
        withdraw = command("withdraw", name, node_id, run.id, "--reason", "...")
        updated = any(change.updated for change in run.changes)  # there is then no edit to undo
        hint = "say what was repaired" if updated else "undo the edit, or say what was repaired"
        return EARLIER_FAILURE.doubt(message, hint, withdraw, run=run.id).offering(
            actions.Withdraw(run.id),
            plain=f"an earlier run failed ({failure}), and is set aside only because {since}",
        )
    entry = next(entry for entry in look.entries.values() if entry.failure)
    gone = entry.data if entry.kind == "run" else None
    subject = f'run {gone} of "{entry.node}", which is gone,' if gone else f'"{entry.node}"'
    named = [node_id] if argument.results[node_id].evidence else []
    return EARLIER_FAILURE.doubt(
        f"{subject} had failed on {entry.time.date()} ({failure}), and nothing says what was repaired",
        "say what was repaired",
        command("pin", name, *named, "--reason", "..."),
        date=str(entry.time.date()),
        failed=entry.node,
        run=gone,
    ).offering(actions.Pin(needs_reason=True))


def repairs(argument: Argument) -> Sequence[Repaired]:
    """Return every reason that sets a look aside, for the reports to show."""
    found = [
        Repaired(node_id, reason.what, reason.reason, _answers_a_doubt(argument, node_id))
        for node_id, seen in argument.observations.items()
        for reason in seen.reasons
    ]
    for node_id, evidence in argument.evidence():
        for each in evidence.runs:
            if each.run.withdrawn is not None and each.look.is_try and not each.look.excused:
                found.append(Repaired(node_id, described(each), each.run.withdrawn))
    return list({(each.failure, each.reason): each for each in reversed(found)}.values())[::-1]


def _answers_a_doubt(argument: Argument, node_id: str) -> bool:
    spec = argument.case.nodes[node_id].spec
    return isinstance(spec, DefeaterSpec) and bool(spec.doubt)


def described(result: LookResult) -> str:
    """Return a run and how it came out, in words."""
    return f"run {result.look.data}, {result.failure or result.outcome}"
