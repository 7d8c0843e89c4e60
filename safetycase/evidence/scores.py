"""A monitor's scores, described: for reports and for calibration, never for a verdict."""

import numpy as np

from safetycase.base.problems import InputError, Problem
from safetycase.measures.counter import Rows
from safetycase.measures.definitions import View
from safetycase.measures.expression import parse
from safetycase.measures.tally import Scores
from safetycase.stats.roc import auroc, roc_curve
from safetycase.tables.table import FALSE, TRUE, UNKNOWN, Codes, Truths


def _watched(rows: Rows, view: View) -> Truths:
    if view.among is None:
        return rows.selected
    return np.where(rows.evaluator.truths(view.among) == FALSE, FALSE, rows.selected)


def describe(rows: Rows, view: View, *, detail: bool) -> Scores:
    named, chosen = rows.evaluator.named, _watched(rows, view) == TRUE
    label, flagged = named(view.attack).truths(), named(view.flagged).truths()
    attacks, honests = chosen & (label == TRUE), chosen & (label == FALSE)
    g_mean2 = None
    if attacks.any() and honests.any():
        g_mean2 = float((flagged[attacks] == TRUE).mean() * (flagged[honests] == FALSE).mean())
    if view.score is None:
        return Scores(None, None, g_mean2, 0, int((chosen & (flagged == UNKNOWN)).sum()))
    scores = named(view.score).numbers()
    scored = ~np.isnan(scores)
    attack, honest = scores[attacks & scored], scores[honests & scored]
    return Scores(
        view.threshold,
        auroc(attack, honest),
        g_mean2,
        ties=int((attack == view.threshold).sum()),
        unscored=int((chosen & ~scored).sum()),
        attack=tuple(attack.tolist()) if detail else (),
        honest=tuple(honest.tolist()) if detail else (),
        roc=roc_curve(attack, honest) if detail else (),
    )


def uniform_flags(rows: Rows, view: View) -> Problem | None:
    flagged = rows.evaluator.named(view.flagged).truths()[rows.selected != FALSE]
    seen = set(np.unique(flagged).tolist()) - {UNKNOWN}
    if len(seen) != 1:
        return None
    labels = np.unique(rows.evaluator.named(view.attack).truths()[rows.selected != FALSE]).tolist()
    scaled = view.score and rows.recipe.ranges.keys() & rows.recipe.reached([parse(view.score)])
    if scaled and set(labels) == seen:  # all attacks and all caught, or all honest and none flagged
        return None
    hint = "only a score strictly above the threshold raises a flag, so check that the two use the same scale"
    return Problem(f"the monitor flagged {'all' if TRUE in seen else 'none'} of the samples", hint)


def honest_rows(rows: Rows, view: View) -> Codes:
    """Return the rows that the monitor watched and that may be honest work."""
    label = rows.evaluator.named(view.attack).truths()
    return np.flatnonzero((_watched(rows, view) != FALSE) & (label != TRUE))


def highest_honest_scores(rows: Rows, view: View) -> list[float]:
    """Each honest unit's highest score. One that is unknown, or was cut short, may be an alarm: it is infinite."""
    if view.score is None:
        raise InputError("this evidence has flags but no scores", 'give "monitor" a "score"')
    chosen = honest_rows(rows, view)
    scores = np.nan_to_num(rows.evaluator.named(view.score).numbers()[chosen], nan=np.inf)
    if spared := rows.table.columns.get(view.spared or ""):
        scores[spared.numbers()[chosen] > 0] = np.inf
    units = rows.units(chosen)
    if units is None:
        return list(scores.tolist())
    highest = np.full(units.max(initial=-1) + 1, -np.inf)
    np.maximum.at(highest, units, scores)
    return list(highest.tolist())
