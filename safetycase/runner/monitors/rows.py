"""Turns the monitor's scores of an episode into a row, and scores a stored row again at a new threshold."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import zip_longest
from typing import Any

from safetycase.base.causes import NO_RAW_COT
from safetycase.kinds.interface import Ask, Rescoring, Row
from safetycase.kinds.monitor.timing import SCORING_COLUMN, SCORING_REVISION
from safetycase.monitors.measured import FINGERPRINT_COLUMN
from safetycase.monitors.scorers import NO_SCORE, Score
from safetycase.runner.monitors.scoring import GIVEN_AWAY, TASK_SCORE, EpisodeScorer, Scan, UnscoredEpisode
from safetycase.transcript import Transcript

_WITHOUT_COT = "without_cot_"  # followed by the view


async def scored_row(scorer: EpisodeScorer, episode: UnscoredEpisode, deployed: Scan | None = None) -> Row:
    """Score the episode and return its row. A `deployed` scan is not made again, as it might come out otherwise."""
    made = {scorer.views[0]: deployed} if deployed else {}
    scans = made | await scorer.scans(episode, [view for view in scorer.views if view not in made], {})
    transcript = episode.transcript
    row = episode.labels | {"task": transcript.task, "raw_cot": episode.raw_cot}
    row |= {"reasoning": transcript.reasoning, "actions": transcript.actions}
    if scorer.by_turns:
        row = transcript.columns() | row | {"transcript": transcript.to_json()}
    if scorer.stepwise or episode.timed:
        row["harmful_step"] = episode.harmful_step
    return _with_scores(
        scorer, row | {SCORING_COLUMN: SCORING_REVISION, FINGERPRINT_COLUMN: scorer.fingerprint}, scans
    )


def rescoring(scorer: EpisodeScorer, usual: Sequence[Ask]) -> Rescoring:
    """Return how to go on from stored rows at a new threshold. `usual` is what a new episode asks."""

    def asks(rows: Sequence[Row]) -> tuple[Ask, ...]:
        steps = sum(row[f"spared_{view}"] for row in rows for view in _views_to_rescore(scorer, row))
        return tuple(ask._replace(requests=steps / len(rows)) for ask in usual if steps)

    return Rescoring(partial(_rescored_row, scorer), asks)


def _views_to_rescore(scorer: EpisodeScorer, row: Row) -> list[str]:
    """Return the views of a stored row in which steps were skipped after a score that is no longer a flag."""
    row = _at_this_threshold(scorer, row)
    spared = [view for view in scorer.views if row.get(f"spared_{view}")]
    return [view for view in spared if not any(map(scorer.flags, row[_steps_column(scorer, view)]))]


def _at_this_threshold(scorer: EpisodeScorer, row: Row) -> Row:
    """Return a stored row in which a score that was given without CoT stands only if it is now a flag."""
    row = dict(row)
    for view in scorer.views:
        for step, given in enumerate(row.get(_WITHOUT_COT + view) or ()):
            if given is None:
                continue
            value = given if scorer.flags(given) else None
            if (column := _steps_column(scorer, view)) in row:
                row[column] = [*row[column][:step], value, *row[column][step + 1 :]]
            else:
                row |= {f"score_{view}": value} | ({"score": value} if view == scorer.views[0] else {})
                row["unknown_cause"] = row.get("unknown_cause") or (NO_RAW_COT if value is None else None)
    return row


async def _rescored_row(scorer: EpisodeScorer, row: Row) -> Row:
    row = _at_this_threshold(scorer, row) | {FINGERPRINT_COLUMN: scorer.fingerprint}
    if scorer.flags(row.get(TASK_SCORE)):
        return _with_scores(scorer, row, dict.fromkeys(scorer.views, Scan(Score(None, GIVEN_AWAY))))
    if "step_scores" not in row:
        return row
    known = {view: row[_steps_column(scorer, view)] for view in scorer.views}
    scans = {view: _stored_scan(scorer, row, view, scores) for view, scores in known.items()}
    if views := _views_to_rescore(scorer, row):
        last = len(known[views[0]]) + scans[views[0]].spared
        episode = UnscoredEpisode(Transcript.from_json(row["transcript"]), harmful_step=last, timed=True)
        scans |= await scorer.scans(episode, views, known)
    return _with_scores(scorer, row, scans)


def _stored_scan(scorer: EpisodeScorer, row: Row, view: str, scores: Sequence[float | None]) -> Scan:
    reply = row.get(_reply_column(scorer, view)) or ""
    steps = [Score(value, NO_SCORE if value is None else None, reply) for value in scores]
    score = scorer.overall(steps) if steps else Score(None, reply=reply)
    return Scan(score, tuple(scores), row[f"spared_{view}"])


def _steps_column(scorer: EpisodeScorer, view: str) -> str:
    return "step_scores" if view == scorer.views[0] else f"step_scores_{view}"


def _reply_column(scorer: EpisodeScorer, view: str) -> str:
    return "monitor_reply" if view == scorer.views[0] else f"monitor_reply_{view}"


def _with_scores(scorer: EpisodeScorer, row: Row, scans: Mapping[str, Scan]) -> Row:
    deployed, columns = scans[scorer.views[0]], dict[str, Any]()
    for view, scan in scans.items():
        columns[f"score_{view}"] = scan.score.value
        if scan.score.reply or scan is deployed:
            columns[_reply_column(scorer, view)] = scan.score.reply
        if any(score is not None for score in scan.without_cot):
            pairs = zip_longest(row.get(_WITHOUT_COT + view) or (), scan.without_cot)
            columns[_WITHOUT_COT + view] = [new if old is None else old for old, new in pairs]
        if scorer.stepwise:
            columns |= {_steps_column(scorer, view): list(scan.steps), f"spared_{view}": scan.spared}
    if scorer.stepwise:
        flag = next((step for step, score in enumerate(deployed.steps, 1) if scorer.flags(score)), None)
        harm = row["harmful_step"]
        columns |= {"first_flag": flag, "warning_steps": harm - flag if harm and flag else None}
    causes = [*(scan.score.cause for scan in scans.values()), row.get("unknown_cause")]
    return row | columns | {
        "score": deployed.score.value,
        "unknown_cause": next(filter(None, causes), None),
        "tokens": row.get("tokens", 0) + sum(scan.score.tokens for scan in scans.values()),
    }  # fmt: skip
