"""Finds the sums and products in a formula whose rates were sampled apart, and bounds each as one."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import product
from typing import NamedTuple

from safetycase.case.model import Term
from safetycase.measures.expression import Call, Constant, Name, Tree, names_in
from safetycase.measures.requirement import evaluate
from safetycase.measures.tally import Counted, RateTally
from safetycase.stats.interval import Interval
from safetycase.stats.joint import Addend, pooled_upper, pooling_pays, product_upper
from safetycase.verdict.assessment import Apart, Joint
from safetycase.verdict.formulas.shares import Shape, Side
from safetycase.verdict.methods import is_clustered, mirrored, most_events
from safetycase.verdict.overlap import overlap

# Combinations of strata. Each is tested, and one of a product takes a fiftieth of a second.
_MOST_SUMS, _MOST_PRODUCTS = 2000, 40


class Rate(NamedTuple):
    """A term as it has been measured, and the α that it has."""

    source: Term
    counted: Counted
    alpha: float
    tries: int


class _Member(NamedTuple):
    name: str
    rate: Rate
    tree: Tree  # its whole addend or factor
    strata: list[Addend]


@dataclass
class Joiner:
    """Rewrites a formula, with a new name in `values` for each part that has a bound of its own."""

    shape: Shape
    rates: Mapping[str, Rate]
    values: dict[str, Interval]
    vouched: str  # "+" or "*": where the claim's assumption of independence stands in for what no file shows
    joints: list[Joint] = field(default_factory=list)
    apart: list[Apart] = field(default_factory=list)

    def rewritten(self, tree: Tree, side: Side) -> Tree:
        """Return the expression with the rates that can be bounded together replaced by their joint bound."""
        if not isinstance(tree, Call):
            return tree
        if side > 0 and tree.op in ("+", "*"):
            parts = list(_chain(tree, tree.op))
            # A product rises with each factor only if none can be negative.
            if tree.op == "+" or all(self._span(part).lower >= 0 for part in parts):
                rest = [self.rewritten(part, side) for part in self._joined(tree.op, parts)]
                return reduce(lambda first, second: Call(tree.op, (first, second), tree.depth), rest)
        return Call(
            tree.op, tuple(self.rewritten(*part) for part in self.shape.parts(tree, side)), tree.depth
        )

    def _span(self, tree: Tree) -> Interval:
        try:
            return evaluate(tree, self.shape.spans)
        except ArithmeticError:
            return Interval(-math.inf, math.inf)

    def _joined(self, op: str, parts: list[Tree]) -> list[Tree]:
        members: list[_Member] = []
        for candidate in filter(None, (self._member(op, part) for part in parts)):
            if apart := next(filter(None, (self._apart(op, each, candidate) for each in members)), None):
                self.apart.append(apart)
            else:
                members.append(candidate)
        if len(members) < 2 or (highest := _upper(op, members)) is None:
            return parts
        ends = [evaluate(each.tree, self.values).lower for each in members]
        name = f" {op} ".join(each.name for each in members)
        joint = Name(f"{name} ({len(self.joints)})")
        self.values[joint.name] = Interval(min(sum(ends) if op == "+" else math.prod(ends), highest), highest)
        alpha = sum(each.rate.alpha for each in members)
        self.joints.append(
            Joint("pooled" if op == "+" else "fisher", tuple(each.name for each in members), alpha, highest)
        )
        return [joint, *(part for part in parts if all(part is not each.tree for each in members))]

    def _member(self, op: str, tree: Tree) -> _Member | None:
        """A factor is a rate, or one less a rate. An addend may have a weight as well."""
        names = [name for name in names_in(tree) if name in self.shape.sampled]
        if len(names) != 1 or (rate := self.rates.get(name := names[0])) is None:
            return None
        if rate.counted.design != "fixed" or not rate.counted.strata:
            return None
        event = next((part for part in _factors(tree) if name in names_in(part)), tree)
        opposite = _is_complement(event, name)
        if not (opposite or event == Name(name)) or (op == "*" and event is not tree):
            return None
        try:
            weight = evaluate(tree, {**self.values, name: Interval(*[float(not opposite)] * 2)})
        except ArithmeticError:
            return None
        strata = []
        for tally in rate.counted.strata.values():
            # How many rows meet `given` is an outcome, and pooling is chosen by the sizes.
            if not isinstance(tally, RateTally) or is_clustered(tally) or (tally.conditional and op == "+"):
                return None
            if tally.labels:  # its counts are the judge's
                return None
            certain = sum(unit.sure_pool * number for unit, number in tally.units.items())
            strata.append(
                Addend(
                    *most_events(mirrored(tally.units) if opposite else tally.units), certain, weight.upper
                )
            )
        return _Member(name, rate, tree, strata) if weight.lower >= 0 else None

    def _apart(self, op: str, first: _Member, second: _Member) -> Apart | None:
        names = (first.name, second.name)
        found = overlap(first.rate.counted.sample, second.rate.counted.sample)
        if found == "shared" or first.rate.source == second.rate.source:
            return Apart(names, "shared")
        if found == "unknown" and op != self.vouched:
            return Apart(names, "unknown")
        # Keeping one lucky run while repeating the others would be a choice among many pairs.
        return Apart(names, "tries") if first.rate.tries != second.rate.tries else None


def _upper(op: str, members: Sequence[_Member]) -> float | None:
    """Every combination of strata gets the whole α: only the one that is truly the worst can mislead."""
    alpha = sum(each.rate.alpha for each in members)
    if math.prod(len(each.strata) for each in members) > (_MOST_SUMS if op == "+" else _MOST_PRODUCTS):
        return None
    combinations = set(product(*(each.strata for each in members)))
    if op == "*":
        return max(product_upper(tuple(count[:2] for count in counts), alpha) for counts in combinations)
    if not all(pooling_pays(counts, alpha) for counts in combinations):
        return None
    return max(pooled_upper(counts, alpha) for counts in combinations)


def _chain(tree: Tree, op: str) -> Iterator[Tree]:
    if isinstance(tree, Call) and tree.op == op:
        for arg in tree.args:
            yield from _chain(arg, op)
    else:
        yield tree


def _factors(tree: Tree) -> Iterator[Tree]:
    """The parts to which it is proportional."""
    for part in _chain(tree, "*"):
        if isinstance(part, Call) and part.op == "/":
            yield from _factors(part.args[0])
        else:
            yield part


def _is_complement(tree: Tree, name: str) -> bool:
    match tree:
        case Call("-", (Constant(1.0), Name(subtracted))):
            return subtracted == name
    return False
