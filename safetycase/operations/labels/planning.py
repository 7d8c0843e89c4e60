"""Decides in what order rows are drawn, and how many are needed, over all that is required of a node."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from safetycase.base.problems import counted
from safetycase.evidence.history.questions import formulas_above
from safetycase.measures.labels import ClassName, RowClass
from safetycase.measures.tally import ProductTally, Reported, Tally
from safetycase.operations.labels.checking import Checkable
from safetycase.stats.labels import likely_errors
from safetycase.tables.packed import Floats
from safetycase.verdict.argument import Argument
from safetycase.verdict.formulas.judging import Judging
from safetycase.verdict.label_sides import sides_of
from safetycase.verdict.planning.checks import checks_needed, expected_errors
from safetycase.verdict.planning.planner import CHANCE

# A draw also takes rows that the judge put against the claim, so that a person cannot assume the answer.
# Five are the fewest that can raise `failed-label-control`.
_BAD_SHARE, _FEWEST_BAD = 0.1, 5
_STEP = 1.15  # between the sizes that are tried for a formula


class _Class(NamedTuple):
    """Tells one class of rows from the others."""

    name: ClassName
    size: int
    first: int


@dataclass(frozen=True)
class Ranking:
    ranks: (
        Floats  # for each row. Rows are drawn from the lowest, and a draw that suffices takes those up to 1
    )
    obstacle: str  # why no number of checks is likely to pass
    without_judge: int | None  # the rows that people would label, to pass with no judge

    @property
    def total(self) -> int:
        """The number of rows that a check could move."""
        return int(np.isfinite(self.ranks).sum())

    @property
    def needed(self) -> int | None:
        return None if self.obstacle else int((self.ranks <= 1).sum())

    def advice(self) -> str:
        if self.needed is None:
            return f"No number of checks is likely to pass: {self.obstacle}."
        said = f"Checking {counted(self.needed, 'row')} in all has about an {CHANCE:.0%} chance of passing"
        said += ", if the judge is seldom wrong."
        if self.without_judge is not None and self.without_judge <= self.needed:
            said += f" The judge saves no work here: {self.without_judge:,} rows labelled by people alone would do."
        return said


def ranking(rows: Checkable, scale: float) -> Ranking:
    """Rank the rows so that any draw takes the first rows of each class. `scale` is the part of α that is left."""
    assessment, measures = rows.assessment, rows.evidence.observation.measured.measures
    demands = Argument(assessment.case, assessment.nodes, {}).demands_of(rows.node.id)
    demands = [each for each in demands if each.measure in measures]
    classes = {
        _id(each): each for d in demands for side in sides_of(measures[d.measure], d) for each in side.classes
    }
    sizes: dict[_Class, int] = {}
    obstacles, alone = [], []
    for demand in demands:
        if not (
            risky := [each for side in sides_of(measures[demand.measure], demand) for each in side.risky]
        ):
            continue
        if demand.requirement:
            alpha = (
                assessment.case.policy.alpha
                if demand.control
                else scale * assessment.nodes[rows.node.id].alpha
            )
            plan = checks_needed(measures[demand.measure], demand.requirement, alpha)
            wanted = [(_Class(need.name, need.size, need.rows[0]), len(need.rows)) for need in plan.needs]
            obstacles += [plan.obstacle] if plan.obstacle else []
            alone.append(plan.without_judge)
        elif size := _for_formulas(rows, demand.node, max(len(each.rows) for each in risky), scale):
            wanted = [(_id(each), size) for each in risky]
            alone.append(None)
        else:
            wanted = []
            obstacles.append(f'the formula of "{demand.node}" would not be met even with every label checked')
        for which, size in wanted:
            sizes[which] = max(size, sizes.get(which, 0))
    if not classes:
        refusals = (each.labels.refusal for each in rows.evidence.measures.values() if each.labels)
        obstacles.append(
            next(filter(None, refusals), "nothing that is required rests on a label that could be wrong")
        )
    usual = max(sizes.values(), default=100)
    bad = max(_FEWEST_BAD, _BAD_SHARE * (sum(sizes.values()) or usual))
    bad /= max(1, sum(each.name == "bad" for each in classes))
    ranks = np.full(rows.judged.table.size, np.inf)
    for which, each in classes.items():
        share = max(1, bad) if each.name == "bad" else sizes.get(which, usual)
        ranks[each.rows] = np.minimum(ranks[each.rows], np.arange(1, len(each.rows) + 1) / share)
    without_judge = max(filter(None, alone)) if alone and all(alone) else None
    return Ranking(ranks, next(iter(obstacles), ""), without_judge)


def _id(each: RowClass) -> _Class:
    return _Class(each.name, len(each.rows), int(each.rows[0]))


def _for_formulas(rows: Checkable, claim_id: str, most: int, scale: float) -> int | None:
    """Return the checks for each class with which a claim's formulas are likely to be met, or None."""
    case, results = rows.assessment.case, dict(rows.assessment.nodes)
    formulas = [each for each in formulas_above(case).get(rows.node.id, ()) if each[0].id == claim_id]
    seen, size = rows.evidence.observation, min(20, most)
    while True:
        measures = {
            name: replace(
                each, strata={label: _as_if_checked(tally, size) for label, tally in each.strata.items()}
            )
            for name, each in seen.measured.measures.items()
        }
        evidence = replace(
            rows.evidence, observation=replace(seen, measured=replace(seen.measured, measures=measures))
        )
        results[rows.node.id] = replace(results[rows.node.id], evidence=evidence)
        alpha = scale * results[claim_id].alpha
        if all(Judging(case, *each, alpha, results).replayed()[0].outcome == "met" for each in formulas):
            return size
        if size == most:
            return None
        size = min(most, math.ceil(size * _STEP))


def _as_if_checked(tally: Tally, size: int) -> Tally:
    """Return a tally as it is likely to be, at worst, once each class has this many checks."""
    if isinstance(tally, Reported | ProductTally) or not tally.labels:
        return tally
    sides = {}
    for end, side in tally.labels.sides.items():
        known, classes = side.known.copy(), []
        for each in side.risky:
            more = min(max(0, size - each.checks), len(each.unchecked))
            found = likely_errors(len(each.unchecked), more, expected_errors(side, each), CHANCE)
            known[each.unchecked[:found]] = side.worst[each.unchecked[:found]]
            classes.append(
                each._replace(
                    checks=each.checks + more, errors=each.errors + found, unchecked=each.unchecked[more:]
                )
            )
        sides[end] = replace(side, classes=tuple(classes), known=known)
    return replace(tally, labels=replace(tally.labels, checked=True, sides=sides))
