"""Rules on bounds that are right for their rows, and are used for more than they show."""

from safetycase.base.doubts import Rule
from safetycase.case.evidence_schema import ResultKeys
from safetycase.case.guard_evidence import GuardLogEvidence
from safetycase.case.measured import terms_required
from safetycase.case.model import Case, Node
from safetycase.measures.rates import DOWN, UP
from safetycase.verdict.argument import Argument, Raised
from safetycase.verdict.budget import enough, options
from safetycase.verdict.doubts import CHECKS

UNCOUNTED_LOOKS = Rule(
    "uncounted-looks",
    "undeclared",
    "A claim rests on live evidence alone, and its looks are not counted.",
    "Each day on which a growing log is checked is another chance of a false pass. Fix the looks, so that they "
    "share α, or give the claim a planned experiment and keep the logs as a tripwire beside it.",
    "window: 30d\nsince: 2026-11-01\nlooks: 12",
)


@CHECKS.add
def uncounted_looks(argument: Argument) -> Raised:
    """Yield a doubt if a claim or a defeater rests only on live evidence that does not plan its number of looks."""
    case = argument.case
    if not any(_has_unplanned_looks(node) for node, _ in case.evidence()):
        return
    # For each node, the tripwires that would be enough to make it hold.
    alone: dict[str, list[str]] = {}
    used = case.used
    for node in map(case.nodes.__getitem__, case.order):
        found = [node.id] if _has_unplanned_looks(node) else _enough_alone(case, node, alone)
        alone[node.id] = found if node.kind in ("evidence", "strategy") else []
        if node.id in used and node.kind in ("claim", "defeater"):
            terms = [term.evidence for term in terms_required(node) if alone[term.evidence]]
            for live in dict.fromkeys([*found, *terms]):
                message = f'"{node.id}" rests on the live evidence "{live}" alone, and every check of it is another look'
                hint = 'add "since" and "looks" to it, or give the claim other evidence'
                yield live, UNCOUNTED_LOOKS.doubt(message, hint, claim=node.id)


def _has_unplanned_looks(node: Node) -> bool:
    spec = node.spec
    # The looks at a guard's log are counted without any schedule: see `verdict/rolling.py`.
    if isinstance(spec, GuardLogEvidence):
        return False
    return isinstance(spec, ResultKeys) and bool(spec.window) and not (spec.looks or spec.census)


def _enough_alone(case: Case, node: Node, alone: dict[str, list[str]]) -> list[str]:
    support = node.rebutted_by if node.kind == "defeater" else node.supported_by
    choices = options(case, node)
    essentials = [each for each in support if each not in choices]
    live_choices = [each for each in choices if alone[each]]
    if not all(alone[each] for each in essentials) or (choices and len(live_choices) < enough(node)):
        return []
    return [live for each in (*essentials, *live_choices) for live in alone[each]]


MEAN_BEYOND_RANGE = Rule(
    "mean-beyond-range",
    "seen",
    "Values lie beyond the range of a mean, on the side that would count against it.",
    "They are taken as unknown, and so as the end of the range, which is less than they are. Widen the range. If "
    "they are codes for a missing value, blank them, or answer this doubt.",
    "ranges: {delay: [0, 1440]}",
)


@CHECKS.add
def means_beyond_range(argument: Argument) -> Raised:
    """Yield a doubt for each mean that has values outside its range, on the side that would harm the claim."""
    for demand in argument.demands:
        if not (counted := argument.counted(demand.evidence, demand.measure)):
            continue
        harmless = {UP: "above", DOWN: "below"}.get(demand.leaning)
        for side in (each for each in counted.beyond if each != harmless):
            message = f'{demand.measure} has values {side} its range, which "{demand.text}" takes for less than they are'
            hint = 'widen it under "ranges", or blank the values if they only mean "missing"'
            yield demand.evidence, MEAN_BEYOND_RANGE.doubt(message, hint, measure=demand.measure, side=side)
