"""How a formula shares α among its terms, and which end of each term can mislead it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from safetycase.measures.expression import Call, Name, Tree, names_in
from safetycase.measures.requirement import Formula, evaluate
from safetycase.stats.interval import Interval

# The end of a part that a pass relies on: 1 for the upper, -1 for the lower, 0 where it could be either.
Side = int
_ALONG: dict[str, tuple[Side, ...]] = {
    "+": (1, 1),
    "-": (1, -1),
    "neg": (-1,),
    "race_risk": (-1, 1, -1),
    "deployment_risk": (1, -1, 1, -1),
}


@dataclass(frozen=True)
class Shape:
    """A formula, with what is known of its names before any evidence is used."""

    formula: Formula
    spans: Mapping[str, Interval]
    sampled: frozenset[str]  # the names that carry a chance of error

    @property
    def halves(self) -> tuple[tuple[Tree, Side], ...]:
        """Return the formula's two sides, each with 1 if its upper bound decides a pass, or -1 if its lower bound does."""
        side = 1 if self.formula.at_most else -1
        return (self.formula.left, side), (self.formula.right, -side)

    def even_share(self, alpha: float) -> float:
        """Return an equal share of α for each occurrence of a sampled term. This is valid however the terms are related."""
        occurrences = sum(name in self.sampled for name in self.formula.names)
        return alpha / max(occurrences, 1) / (1 if self.one_sided() else 2)

    def shares(self, alpha: float) -> dict[str, float]:
        """Return each name's share of α in a one-sided formula. The arguments of a maximum need not divide theirs.

        Only the part that is truly the largest can make a maximum look too small.
        """
        found: dict[str, float] = {}
        for name, share in self._shared(list(self.halves), alpha, whole=False):
            found[name] = min(share, found.get(name, share))
        return found

    def sides(self) -> dict[str, Side]:
        """Return the bound of each name that decides a pass: 1 for the upper, -1 for the lower, and 0 for both."""
        found: dict[str, Side] = {}
        waiting = list(self.halves)
        while waiting:
            tree, side = waiting.pop()
            if isinstance(tree, Name):
                found[tree.name] = side if found.get(tree.name, side) == side else 0
            elif isinstance(tree, Call):
                waiting += self.parts(tree, side)
        return found

    def parts(self, call: Call, side: Side) -> list[tuple[Tree, Side]]:
        """Return a call's arguments, each with the side of its bound that decides a pass."""
        return [(arg, side * along) for arg, along in zip(call.args, self._along(call), strict=True)]

    def _along(self, call: Call) -> tuple[Side, ...]:
        """For each argument: 1 if the result rises with it, -1 if it falls, 0 if that is not known."""
        if call.op in _ALONG:
            return _ALONG[call.op]
        if call.op in ("min", "max"):
            return (1,) * len(call.args)
        first, second = map(self._sign, call.args)
        if call.op == "*":
            return second, first
        if call.op == "/":
            return second, -first * abs(second)
        return (second if first > 0 else 0), 0

    def _sign(self, tree: Tree) -> Side:
        try:
            span = evaluate(tree, self.spans)
        except ArithmeticError:
            return 0
        if span.straddles(0):
            return 0
        return 1 if span.lower >= 0 else -1

    def _weight(self, tree: Tree, side: Side) -> int:
        """How many bounds must hold at once."""
        if not isinstance(tree, Call):
            return int(isinstance(tree, Name) and tree.name in self.sampled)
        weights = [self._weight(*part) for part in self.parts(tree, side)]
        return max(weights) if _picks_worst(tree, side) else sum(weights)

    def _shared(
        self, parts: list[tuple[Tree, Side]], alpha: float, *, whole: bool
    ) -> Iterator[tuple[str, float]]:
        weights = [self._weight(*part) for part in parts]
        for (tree, side), weight in zip(parts, weights, strict=True):
            if not weight:
                continue
            share = alpha if whole else alpha * weight / sum(weights)
            if isinstance(tree, Call):
                yield from self._shared(self.parts(tree, side), share, whole=_picks_worst(tree, side))
            elif isinstance(tree, Name):
                yield tree.name, share

    def one_sided(self) -> bool:
        """Return whether the formula moves one way with each occurrence, so that only one of its two bounds can mislead."""
        return not any(isinstance(part, Call) and self._turns(part) for part in self.formula.parts)

    def _turns(self, call: Call) -> bool:
        if call.op not in ("*", "/", "^") or not self._varies(call):
            return False
        try:
            first, second = (evaluate(arg, self.spans) for arg in call.args)
        except ArithmeticError:
            # A ratio of rates is undefined at 0, but has a sign wherever it is defined.
            return any(span.lower < 0 for span in self.spans.values()) or _subtracts(call)
        if call.op == "^" and (first.straddles(0) or (self._varies(call.args[1]) and first.straddles(1))):
            return True
        if call.op == "/" and second.straddles(0):
            return True
        return all(map(self._varies, call.args)) and (first.straddles(0) or second.straddles(0))

    def _varies(self, tree: Tree) -> bool:
        return not self.sampled.isdisjoint(names_in(tree))


def _picks_worst(call: Call, side: Side) -> bool:
    return (call.op, side) in (("max", 1), ("min", -1))


def _subtracts(tree: Tree) -> bool:
    return isinstance(tree, Call) and (tree.op in ("-", "neg", "^") or any(map(_subtracts, tree.args)))
