"""Finds the threshold to deploy, from the honest scores of one evidence node."""

import datetime as dt
import math
from dataclasses import dataclass

from safetycase.base.problems import InputError, counted
from safetycase.case.evidence_schema import ExperimentEvidence, ResultsEvidence
from safetycase.case.model import Case, chosen
from safetycase.evidence.cache import Cache
from safetycase.evidence.files.results import ResultSet
from safetycase.evidence.observe import source_of
from safetycase.evidence.pinned.sources import Pinnable
from safetycase.evidence.runs.rows import read_run
from safetycase.evidence.runs.runnable import Runnable
from safetycase.evidence.scores import highest_honest_scores, honest_rows
from safetycase.evidence.shared_ids import check_ids_among
from safetycase.measures.counter import Rows
from safetycase.operations.choices import record_rows, record_tasks
from safetycase.operations.rows import of_files
from safetycase.stats.calibration import threshold
from safetycase.stats.rounding import exact_percent
from safetycase.stats.sample_size import samples_needed


@dataclass(frozen=True)
class Calibration:
    threshold: float
    units: int
    above: int  # honest units that this threshold flags, those with no score included
    unscored: int
    highest: float  # of the honest scores


class TooFewScoresError(InputError):
    """The evidence is sound, but too small to guarantee the target."""


def calibrate(case: Case, node_id: str, target: float, today: dt.date) -> Calibration:
    [(node, spec)] = chosen(case, [node_id], ResultsEvidence, ExperimentEvidence)
    source = source_of(case, node, spec, Cache())
    results = of_files(source, today) if isinstance(source, Pinnable) else _of_run(source)
    rows = Rows(results.table, results.recipe)
    if not rows.recipe.views:
        raise InputError(f'"{node_id}" has no monitor scores', 'give it "monitor: {score: ..., attack: ...}"')
    view = next(iter(rows.recipe.views.values()))
    scores = highest_honest_scores(rows, view)
    check_ids_among(rows, honest_rows(rows, view), "the honest scores")
    unscored = sum(map(math.isinf, scores))
    found = threshold(scores, target, case.policy.alpha)
    if found is None or math.isinf(found):
        needed = samples_needed(unscored, target, case.policy.alpha)
        blanks = f", {unscored} of them with no score," if unscored else ""
        raise TooFewScoresError(
            f"{counted(len(scores), 'honest sample')}{blanks} cannot show {exact_percent(target)} false alarms",
            f"it takes at least {needed:,}" if needed else "allow more false alarms",
        )
    if isinstance(source, Pinnable):
        record_rows("calibration", source)
    else:
        record_tasks("calibration", source, results.table.column("item").values)
    highest = max(score for score in scores if not math.isinf(score))
    return Calibration(found, len(scores), sum(score > found for score in scores), unscored, highest)


def _of_run(runnable: Runnable) -> ResultSet:
    """Of the newest run, a pilot too, whose scores are today's: only the threshold may have changed since."""
    for run in reversed(runnable.runs):
        header = run.header if run.end and not run.withdrawal else None
        if header and all(change.of_threshold for change in runnable.changes(header)):
            return read_run(runnable.design, run, runnable.cache)
    raise InputError(
        f'"{runnable.node.id}" has no run on this system', 'make one with "safetycase run --pilot"'
    )
