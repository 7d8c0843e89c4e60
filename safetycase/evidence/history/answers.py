"""An answer to a doubt covers the facts that it was given for. This names both, as the ledger stores them."""

from safetycase.base.doubts import Doubt
from safetycase.case.evidence_schema import window_days
from safetycase.case.model import Case, Node
from safetycase.case.schema import DefeaterSpec
from safetycase.records.ledger import short_digest


def answering(case: Case) -> list[tuple[Node, str]]:
    """Return each defeater that answers a doubt, with a digest of its words.

    New words or a new date are a new decision, which may cover other facts. A later `until` is not.
    """
    found = []
    for node in case.nodes.values():
        if isinstance(spec := node.spec, DefeaterSpec) and spec.doubt:
            decision = [spec.accepted.reason, spec.accepted.date] if spec.accepted else []
            found.append(
                (node, short_digest([spec.doubt, *(str(each).split() for each in (node.text, *decision))]))
            )
    return found


def facts_of(doubt: Doubt, node: Node) -> str:
    """Return a doubt's code with a digest of its facts. The counts in live logs change daily, so they are left out."""
    live = bool(window_days(node.spec))
    facts = {name: fact for name, fact in doubt.facts.items() if not (live and isinstance(fact, int | float))}
    words = "".join(char for char in doubt.message if not (live and char.isdigit()))
    return f"{doubt.code} {short_digest(facts if doubt.facts else words, 8)}"
