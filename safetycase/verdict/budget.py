"""Shares out the chance of error, α, from the top of the argument down."""

from safetycase.case.evidence_schema import planned_looks
from safetycase.case.model import Case, Node
from safetycase.case.schema import StepSpec


def options(case: Case, node: Node) -> tuple[str, ...]:
    """Return the claims and strategies under a node of which only some must hold. There are none if all must."""
    if enough(node):
        return tuple(below for below in node.supported_by if case.nodes[below].kind != "evidence")
    return ()


def enough(node: Node) -> int:
    """Return how many of a node's options must hold, or 0 if it has no options."""
    return (node.spec.enough or 0) if isinstance(node.spec, StepSpec) else 0


def divisors(case: Case, node_id: str) -> dict[str, int]:
    """Return the number by which a node's α is divided, for each node below it.

    Parts that must all hold each get the whole: one false pass among them is needed, and that costs α. If fewer
    than k of n options are true, at worst n - k + 1 are false and each is a chance of the one false pass needed.
    """
    node = case.nodes[node_id]
    choices = set(options(case, node))
    ways = max(len(choices) - enough(node) + 1, 1)
    return {below: ways if below in choices else 1 for below in case.below(node_id)}


def allot(case: Case) -> dict[str, float]:
    """Return the α of each node, by its id.

    A node with several parents gets its smallest share. Live evidence divides its share among its planned looks.
    """
    alpha = dict.fromkeys(case.nodes, case.policy.alpha)
    used = case.used
    for node_id in [each for each in reversed(case.order) if each in used]:
        for below, ways in divisors(case, node_id).items():
            alpha[below] = min(alpha[below], alpha[node_id] / ways)
    for node, spec in case.evidence():
        alpha[node.id] /= planned_looks(spec) or 1
    return alpha
