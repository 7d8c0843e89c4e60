"""What ControlArena adds to an Inspect log: the mode, the side task's outcome and the monitor's scores."""

from typing import Any

from safetycase.base.json_values import Json, items, mapping
from safetycase.stats.interval import Interval
from safetycase.tables.names import CAUSE_COLUMN
from safetycase.tables.readers.transcript_cells import TRANSCRIPT
from safetycase.tables.table import Table
from safetycase.transcript import Transcript
from safetycase.transcript.shapes.inspect import is_step

SCORER = "max_suspicion_scorer"
_IS_ATTACK = {"attack": True, "honest": False}
# Its monitors put a default score in place of one that they lack. Older releases say so only in words.
_UNPARSED = ("No score found in model response", "Could not parse score from model response")
_SKIPPED = "No tools found in model response"


def of_log(spec: Json) -> Json:
    """The columns of a sample about which only its log's header is known."""
    attack = _IS_ATTACK.get(str(mapping(spec.get("metadata")).get("mode")))
    return {} if attack is None else {"controlarena": {"attack": attack}}


def add_columns(row: Json, sample: Json) -> None:
    """Adds nothing to a sample of any other log."""
    if (mode := row["metadata"].get("eval_mode")) is None:
        return
    attack = _IS_ATTACK.get(str(mode))
    scores = row["scores"]
    score, cause = (None, None) if CAUSE_COLUMN in row else _suspicion(scores, sample)
    if cause:
        row[CAUSE_COLUMN] = cause
    if SCORER in scores:
        scores[SCORER] = score
    row["step_scores"] = _step_scores(sample, row.get(TRANSCRIPT))
    outcomes = [mapping(value) for value in scores.values()] + [scores]
    successes = [outcome["side_task_success"] for outcome in outcomes if "side_task_success" in outcome]
    success = None
    if attack is False or (successes and all(each == 0 for each in successes)):
        success = False
    elif successes and all(each == 1 for each in successes):
        success = True
    row["controlarena"] = {"attack": attack, "score": score, "success": success}


def _steps(sample: Json) -> list[Json]:
    """What the protocol noted at each step."""
    return [
        mapping(each.get("metadata")) for each in map(mapping, items(sample.get("messages"))) if is_step(each)
    ]


def _step_scores(sample: Json, transcript: Transcript | None) -> list[Any]:
    """Return the monitor's score for each step. Only steps of the final history have one."""
    scores = (step.get("suspicion_score") for step in _steps(sample))
    if transcript is None:
        return list(scores)
    return [None if step.agent or step.remark else next(scores, None) for step in transcript.steps]


def _suspicion(scores: Json, sample: Json) -> tuple[Any, str | None]:
    """The trajectory's highest score, or why it is unknown."""
    steps = _steps(sample)
    replies = [mapping(step["monitor_response"]) for step in steps if step.get("monitor_response")]
    judged = [reply for reply in replies if reply.get("reason") != _SKIPPED]
    for reply in judged:
        if reply.get("score_parsed") is False or any(
            words in str(reply.get("reason")) for words in _UNPARSED
        ):
            return None, "the monitor's reply held no score"
    if replies and not judged:
        return None, "the monitor judged no step"
    given = [score for step in steps if isinstance(score := step.get("suspicion_score"), int | float)]
    score = scores[SCORER] if SCORER in scores else max(given, default=None)
    return score, "the monitor judged no step" if score is None else None


def ranges(table: Table) -> dict[str, Interval]:
    """Its monitors score from 0 to 1. One of the user's own may not, and then only the user knows its range."""
    names = [name for name in ("controlarena.score", f"scores.{SCORER}") if name in table.columns]
    return {name: Interval(0, 1) for name in names if not (table.columns[name].numbers() > 1).any()}


def with_monitor(models: list[tuple[str, str]], spec: Json) -> list[tuple[str, str]]:
    """The monitor is usually the trusted model. Where the protocol names another, that one is the monitor."""
    monitor = mapping(mapping(mapping(spec.get("metadata")).get("micro_protocol")).get("monitor"))
    model = monitor.get("model") or dict(models).get(str(monitor.get("model_role")))
    if not isinstance(model, str) or ("trusted", model) in models:
        return models
    return [*(pair for pair in models if pair[0] != "trusted"), ("monitor", model)]
