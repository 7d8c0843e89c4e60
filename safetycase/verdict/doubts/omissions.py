"""Doubts about what the verdict would otherwise pass over: failures off its path, and included settings."""

from collections.abc import Collection

from safetycase.base import actions
from safetycase.base.doubts import Rule
from safetycase.case.evidence_schema import EvidenceSpec, ExperimentEvidence
from safetycase.case.model import Node
from safetycase.case.schema import AssumptionSpec
from safetycase.verdict import words
from safetycase.verdict.argument import Argument, Raised
from safetycase.verdict.assessment import MeasureResult, NodeResult
from safetycase.verdict.budget import options
from safetycase.verdict.doubts import CHECKS

REFUTED_TWIN = Rule(
    "refuted-twin",
    "seen",
    "One option holds, while another has failed at the same thing.",
    "Options are different ways to a claim, not second opinions on one number. Find out why the two disagree. If "
    "they measure different things, say so in their claims and in the names of their measures.",
)


@CHECKS.add
def refuted_twins(argument: Argument) -> Raised:
    """Yield a doubt if a claim holds by one option, while another refutes the same statement or contradicts its evidence."""
    case, results = argument.case, argument.results
    for result in argument.relied_on.values():
        choices = options(case, result.node)
        if not result.holds or not (spare := [each for each in choices if not results[each].holds]):
            continue
        held = case.reach(*(each for each in choices if results[each].holds))
        claimed = {_statement(case.nodes[each]) for each in (result.node.id, *held)}
        unneeded = case.reach(*spare) - held - argument.grounds
        for each in (results[node_id] for node_id in case.order if node_id in unneeded):
            if each.node.kind == "claim" and _statement(each.node) in claimed and _is_refuted(argument, each):
                said = "says the same, and is refuted"
            elif not (said := _disagreement(argument, each, held)):
                continue
            message = f'"{result.node.id}" holds by one option, but in another "{each.node.id}" {said}'
            hint = "find out why they disagree: one of them is wrong, or they measure different things"
            yield result.node.id, REFUTED_TWIN.doubt(message, hint, failed=each.node.id)
            break


UNLINKED_FAILURE = Rule(
    "unlinked-failure",
    "seen",
    "Evidence has failed, and no top claim rests on it.",
    "A failure does not go away by being left out of the argument. Link it to the claim that it bears on, or "
    "answer this doubt with why it bears on none.",
)


@CHECKS.add
def unlinked_failures(argument: Argument) -> Raised:
    """Yield a doubt on the top claim for each evidence node that speaks against the case and is linked to no top claim."""
    case = argument.case
    used = case.used
    for result in argument.results.values():
        if result.node.id in used or not result.evidence:
            continue
        if said := _failure(result) or _disagreement(argument, result, used):
            message = f'no top claim rests on "{result.node.id}", which {said}'
            hint = 'link it to the claim that it bears on, with "supported_by"'
            yield case.tops[0], UNLINKED_FAILURE.doubt(message, hint, failed=result.node.id)


def _statement(node: Node) -> str:
    return f"{node.kind} {' '.join(node.text.casefold().split()).rstrip('.')}"


def _is_refuted(argument: Argument, claim: NodeResult) -> bool:
    below = (argument.results[each] for each in claim.node.supported_by)
    return claim.status == "refuted" or any(map(_failure, below))


def _measures(result: NodeResult) -> dict[str, MeasureResult]:
    """Those that may be about this system. Leaving evidence unpinned must not hide what it shows."""
    if not result.evidence or any(each.code != "unpinned" for each in result.evidence.observation.changed):
        return {}
    return {} if result.status == "invalid" else dict(result.measures)


def _failure(result: NodeResult) -> str:
    if failed := [
        each for each in result.requirements if each.outcome == "contradicted" and _measures(result)
    ]:
        return f"fails: {words.requirement(failed[0])}"
    return "has failed" if result.status == "failed" else ""


def _disagreement(argument: Argument, result: NodeResult, others: Collection[str]) -> str:
    """How its numbers rule out what other evidence must show of a measure with the same name."""
    for name, measure in _measures(result).items():
        for demand in argument.demands:
            other = argument.case.nodes[demand.evidence]
            if demand.control or demand.measure != name or other.id not in others:
                continue
            if not (required := argument.limit(demand)):
                continue
            contradicted = measure.total and required.outcome(measure.lower, measure.upper) == "contradicted"
            if contradicted and not of_other_parts(result.node, other):
                return f'has {name} {words.counts(measure)}, which rules out the "{required.text}" of "{demand.node}"'
    return ""


def of_other_parts(*nodes: Node) -> bool:
    """Return whether each of two nodes depends on a component that the other does not.

    Two monitors may each have a catch rate, if each node says which one it is about.
    """
    first, second = (
        set(node.spec.depends_on or ()) if isinstance(node.spec, EvidenceSpec) else set() for node in nodes
    )
    return bool(first - second and second - first)


INCLUDED_OTHER_MODEL = Rule(
    "included-other-model",
    "seen",
    "An included file was written for another system than the one in force.",
    "Its results and assumptions are about the system that it states. Measure this system, then make the included "
    "file state it.",
    replaces="overridden-setting",
)


INCLUDED_STRICTER_POLICY = Rule(
    "included-stricter-policy",
    "seen",
    "An included file has a stricter policy than the one in force.",
    "The root file's policy governs, so the included argument would be held to less than its author asked. Make "
    "the root's policy as strict.",
    replaces="overridden-setting",
)


@CHECKS.add
def included_settings(argument: Argument) -> Raised:
    """Yield a doubt if the case overrides an included file's stricter policy, or the system that the file is about."""
    case = argument.case
    for each in case.overrides:
        message = f"{each.place.file}: {each.message}"
        if each.part is None:
            hint = f"make the policy of {case.name} as strict"
            yield (
                case.tops[0],
                INCLUDED_STRICTER_POLICY.doubt(message, hint, file=each.place.file).offering(
                    actions.ChangeSettings()
                ),
            )
            continue
        hint = f"measure the system in force, then make {each.place.file} state it"
        for node in case.nodes.values():
            if node.id.startswith(each.prefix) and _speaks_of(node, each.part):
                yield (
                    node.id,
                    INCLUDED_OTHER_MODEL.doubt(message, hint, file=each.place.file, part=each.part).offering(
                        actions.ChangeSettings()
                    ),
                )


def _speaks_of(node: Node, part: str) -> bool:
    """A run records its own system, so it needs no file's word."""
    if isinstance(spec := node.spec, EvidenceSpec):
        return not isinstance(spec, ExperimentEvidence) and (
            spec.depends_on is None or part in spec.depends_on
        )
    return isinstance(spec, AssumptionSpec)
