"""Bounds a rate for the true labels, when a judge gave the labels and people checked some of them.

Half of α bounds the number of wrong labels in each class of rows. That many rows are taken at their worst, and the
other half of α bounds the rate as usual.
"""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from safetycase.measures.labels import BAD, GOOD, OUT, ClassName, Judged, RowClass, Side
from safetycase.measures.tally import DIFFERENCE, RATE, RateTally
from safetycase.stats.bentkus import bentkus_upper
from safetycase.stats.labels import most_wrong
from safetycase.tables.packed import Floats
from safetycase.tables.table import TRUE, Codes
from safetycase.verdict import methods
from safetycase.verdict.assessment import Bound, CheckedClass, LabelResult
from safetycase.verdict.methods import Basis

Unseen = Mapping[ClassName, int]


def for_true_labels(face: Bound, judged: Judged | None, basis: Basis, *, conditional: bool = False) -> Bound:
    """Widen the bound that the judge's labels give, so that it holds for the true ones.

    With no checks, the end that could pass a claim stays as the judge has it, and `unchecked-labels` blocks the
    claim. The other end is always widened, so that a judge's word alone refutes nothing.
    """
    if judged is None:
        return face
    refusal = refusal_of(judged, basis, conditional)
    span = face.span or (RATE if face.lost is None else DIFFERENCE)
    ends = {True: math.inf if face.is_horizon else float(span.upper), False: float(span.lower)}
    classes: dict[bool, tuple[CheckedClass, ...]] = {}
    for at_most, side in {} if refusal else judged.sides.items():
        own = basis if at_most else basis.mirrored()
        if judged.checked or basis.at_most is (not at_most):
            unseen = {each.name: unseen_errors(side, each, basis.alpha) for each in side.risky}
            own = own._replace(alpha=basis.alpha / 2)
        elif any(each.disputed for each in side.risky):
            unseen = {}
        else:
            ends[at_most], classes[at_most] = face.upper if at_most else face.lower, _described(side, {})
            continue
        highest = highest_rate(side, unseen, own, conditional)
        ends[at_most], classes[at_most] = highest if at_most else 1 - highest, _described(side, unseen)
    if refusal and not judged.checked:
        ends |= {end: face.upper if end else face.lower for end in ends if basis.at_most in (end, None)}
    near = classes.get(basis.at_most is not False, ())
    result = LabelResult(
        judged.columns, judged.checked, near, face.lower, face.upper, judged.trusted, refusal
    )
    return replace(face, lower=ends[False], upper=ends[True], labels=result)


def refusal_of(judged: Judged, basis: Basis, conditional: bool) -> str:
    """Say why checks cannot bound a measure. Return nothing if they can."""
    if judged.refusal or (side := judged.sides[True]).units is None:
        return judged.refusal
    if basis.design == "sequential":
        return "checks cannot bound a run that stops when decided and has several rows in a unit"
    if conditional and basis.design == "fixed" and (side.sure != TRUE).any():
        return (
            'checks cannot bound a rate with "given" and several rows in a unit, if a label decides "among"'
        )
    return ""


def unseen_errors(side: Side, checked: RowClass, alpha: float) -> int:
    """Return how many errors the bound assumes in a class, beyond those that were found."""
    wrong = most_wrong(len(checked.rows), checked.checks, checked.errors, alpha / 2 / len(side.risky))
    return min(wrong - checked.errors, len(checked.unchecked))


def _described(side: Side, unseen: Unseen) -> tuple[CheckedClass, ...]:
    return tuple(
        CheckedClass(
            each.name,
            len(each.rows),
            each.checks,
            each.errors,
            assumed=0 if each.name == "bad" else each.errors + each.disputed + unseen.get(each.name, 0),
            unanswered=each.unanswered,
            disputed=each.disputed,
        )
        for each in side.classes
    )


def highest_rate(side: Side, unseen: Unseen, basis: Basis, conditional: bool) -> float:
    """Return the upper bound on the rate of bad rows, with the unseen errors where they hurt most."""
    hiding = {each.name: each.unchecked for each in side.risky}
    goods, outs = (hiding.get(name, np.zeros(0, np.intp)) for name in ("good", "out"))
    lost, added = min(unseen.get("good", 0), len(goods)), min(unseen.get("out", 0), len(outs))
    # A good row that no label can make bad can only leave the measure.
    turned = min(lost, int((side.worst[goods] == BAD).sum()))
    bad, good = int((side.known == BAD).sum()) + turned + added, int((side.known == GOOD).sum()) - lost
    if side.units is None:
        return methods.rate(RateTally.of(bad, good), basis).upper
    if conditional and basis.design == "fixed":
        return _conditional(side, side.units, [(goods, lost), (outs, added)], basis.alpha)
    mean, size = _highest_mean(side, side.units, goods, lost, outs, added)
    if basis.design == "census":
        return max(mean, bad / (bad + good) if bad + good else 1.0)
    return bentkus_upper(mean, size, basis.alpha)


def _largest(gains: Floats, number: int) -> float:
    return float(np.sort(gains)[len(gains) - number :].sum())


def _highest_mean(
    side: Side, units: Codes, goods: Codes, lost: int, outs: Codes, added: int
) -> tuple[float, int]:
    """Return the most that the mean of the units' rates could be, and the number of units that have rows.

    A good row raises its unit's rate by at most its share of the unit. Each row that joins a unit raises the rate
    by less than the one before. A unit that gets its first row adds to the sum and not to the number of units.
    """
    bad, rows = (np.bincount(units, chosen) for chosen in (side.known == BAD, side.known != OUT))
    if not (size := int((rows > 0).sum())):
        return 1.0, 0
    homes = np.sort(units[outs])
    earlier = np.arange(len(homes)) - np.searchsorted(homes, homes)
    hits, total = bad[homes] + earlier, rows[homes] + earlier
    joining = (hits + 1) / (total + 1) - hits / np.maximum(total, 1)
    rates = float((bad / np.maximum(rows, 1)).sum())
    gains = _largest(1 / rows[units[goods]], lost) + _largest(joining, added)
    return min(1.0, (rates + gains) / size), size


def _conditional(side: Side, units: Codes, errors: list[tuple[Codes, int]], alpha: float) -> float:
    """With `given`, bad and good rows are each a share of all of a unit's rows, so small units matter most."""
    shares = 1 / np.bincount(units)[units]
    size = int(units.max()) + 1
    lost, added = (_largest(shares[rows], number) for rows, number in errors)
    goods, number = errors[0]
    turning = shares[goods[side.worst[goods] == BAD]]
    bad = shares[side.known == BAD].sum() + _largest(turning, min(number, len(turning))) + added
    hits = bentkus_upper(min(1.0, float(bad) / size), size, alpha / 2)
    good = max(0.0, float(shares[side.known == GOOD].sum()) - lost)
    return hits / (hits + 1 - bentkus_upper(1 - min(1.0, good / size), size, alpha / 2))
