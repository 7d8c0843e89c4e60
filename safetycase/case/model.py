"""A loaded case: its nodes with their links resolved, and the system that it is about."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from safetycase.base.diagnostics import Diagnostic, Place
from safetycase.base.document import Document
from safetycase.base.files import beside
from safetycase.base.graph import reachable
from safetycase.base.problems import InputError, suggest
from safetycase.case.evidence_schema import EvidenceSpec, window_days
from safetycase.case.node_schema import NodeSpec
from safetycase.case.numbers import Estimate
from safetycase.case.schema import CaseSpec, Kind, Policy
from safetycase.case.system import System

LINKS = ("supported_by", "in_context_of", "challenges", "rebutted_by")
E = TypeVar("E", bound=EvidenceSpec)


@dataclass(frozen=True)
class Term:
    """A measure of an evidence node, as `let` names it."""

    evidence: str
    measure: str

    def __str__(self) -> str:
        return f"{self.evidence}.{self.measure}"


@dataclass(frozen=True, eq=False)
class Node:
    """One element of an argument, such as a claim or a piece of evidence, with the ids that it links to."""

    id: str
    kind: Kind
    text: str
    spec: NodeSpec
    document: Document
    key: str  # the id as its own file writes it
    supported_by: tuple[str, ...] = ()
    in_context_of: tuple[str, ...] = ()
    challenges: tuple[str, ...] = ()
    rebutted_by: tuple[str, ...] = ()
    let: Mapping[str, Term | Estimate | float] = field(default_factory=dict)
    # The names in `let` that stand for the `at` of a horizon, each with that horizon.
    horizon_rates: Mapping[str, Term] = field(default_factory=dict)
    whole: bool = True  # false once a fault was reported in it, so that rules do not report the echoes

    def __repr__(self) -> str:
        return f"<Node {self.id}: {self.kind}>"

    def place(self, *keys: str | int, of_key: bool = False) -> Place:
        """Return where this node, or the value under these keys of it, is written in its file."""
        return self.document.place(("argument", self.key, *keys), of_key=of_key)

    def path(self, written: str) -> Path:
        """Resolve a path that this node gives, relative to the file that holds the node."""
        return beside(self.document.path, written)


@dataclass(frozen=True)
class Override:
    """A setting of an included file that the root file sets aside."""

    place: Place
    message: str
    prefix: str  # of that file's ids
    part: str | None  # of the system; None for the policy


@dataclass(frozen=True, eq=False)
class Case:
    """A well-formed case. `safetycase.load` makes one."""

    document: Document
    spec: CaseSpec
    system: System
    nodes: Mapping[str, Node]  # in the order written
    order: tuple[str, ...]  # each node after all that it rests on
    tops: tuple[str, ...]
    defeaters: Mapping[str, tuple[str, ...]]  # for each challenged node, the defeaters on it
    files: tuple[Path, ...]  # the case file and those it includes
    overrides: tuple[Override, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()

    def __repr__(self) -> str:
        return f"<Case {self.name}: {len(self.nodes):,} nodes>"

    @property
    def path(self) -> Path:
        """Return the path of the case's own file."""
        return self.document.path

    @property
    def name(self) -> str:
        """Return the case's path as messages show it."""
        return self.document.name

    @property
    def title(self) -> str:
        """Return the case's title. Without one, return its first top claim, or else its file's name."""
        return self.spec.title or (self.nodes[self.tops[0]].text if self.tops else self.path.stem)

    @property
    def owner(self) -> str | None:
        """Return who is responsible for the case, if it names anyone."""
        return self.spec.owner

    @property
    def policy(self) -> Policy:
        """Return the case's policy, such as the confidence and the reviews that it requires."""
        return self.spec.policy

    def evidence(self) -> list[tuple[Node, EvidenceSpec]]:
        """Return every evidence node, each with its keys."""
        return self.evidence_of(EvidenceSpec)

    def evidence_of(self, *sources: type[E]) -> list[tuple[Node, E]]:
        """Return the evidence nodes of these types, each with its keys."""
        return [(node, node.spec) for node in self.nodes.values() if isinstance(node.spec, sources)]

    def below(self, node_id: str) -> tuple[str, ...]:
        """Return the ids of the nodes on whose status this node's status depends directly."""
        node = self.nodes[node_id]
        return (*node.in_context_of, *node.supported_by, *node.rebutted_by, *self.defeaters.get(node_id, ()))

    def above(self, node_id: str, *links: str) -> tuple[str, ...]:
        """Return the nodes that have this one directly below them, in the order written.

        With `links`, such as "supported_by", return only those that are joined to it by one of these links.
        """
        found = self._parents.get(node_id, ())
        return tuple(dict.fromkeys(parent for parent, link in found if not links or link in links))

    @cached_property
    def _parents(self) -> Mapping[str, Sequence[tuple[str, str]]]:
        parents = defaultdict(list)
        for node in self.nodes.values():
            for link in LINKS:
                # A challenge is written on the defeater, which stands below its target.
                for below in self.defeaters.get(node.id, ()) if link == "challenges" else getattr(node, link):
                    parents[below].append((node.id, link))
        return parents

    def reach(self, *starts: str) -> set[str]:
        """Return the ids of these nodes and of everything below them."""
        return set(reachable(starts, self.below))

    @cached_property
    def used(self) -> frozenset[str]:
        """Return the ids of the top claims and of everything below them."""
        return frozenset(self.reach(*self.tops))

    def max_age(self, spec: EvidenceSpec) -> int | None:
        """Return the number of days for which this evidence stays fresh, or None if it has no limit.

        Live evidence also goes stale once a whole window passes with no row.
        """
        age = self.policy.max_age if spec.max_age is None else spec.max_age
        return min((days for days in (age, window_days(spec)) if days is not None), default=None)


def chosen(case: Case, ids: Sequence[str], *sources: type[E]) -> list[tuple[Node, E]]:
    """The evidence with one of these sources: the nodes named, or all of them."""
    able = {node.id: (node, spec) for node, spec in case.evidence_of(*sources)}
    for node_id in ids:
        if node_id not in able:
            hint = suggest(node_id, able) or "this case has no such evidence"
            if node_id not in case.nodes:
                raise InputError(f'"{node_id}" does not exist', hint)
            names = " or ".join(str(each.source) for each in sources)
            raise InputError(f'"{node_id}" is not evidence from {names}', hint)
    return [able[node_id] for node_id in dict.fromkeys(ids or able)]
