"""One sample of an Inspect log, as a row."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from safetycase.base.json_values import Json, items, mapping
from safetycase.base.numbers import read_number
from safetycase.base.problems import shortened
from safetycase.tables.names import CAUSE_COLUMN
from safetycase.tables.readers import controlarena
from safetycase.tables.readers.inspect_models import LogModels
from safetycase.tables.readers.interface import Request
from safetycase.tables.readers.transcript_cells import COUNTS, TRANSCRIPT, gained, stored
from safetycase.transcript import Transcript, Turn
from safetycase.transcript.cot import with_counts
from safetycase.transcript.markers import split_cot
from safetycase.transcript.shapes.inspect import Messages
from safetycase.transcript.shapes.parts import ShapeError, usage_of
from safetycase.transcript.stored import TranscriptStore

_GRADES = {"C": 1, "I": 0, "P": 0.5}
_WORDS = {"yes": 1, "true": 1, "no": 0, "false": 0}
_EDITED = "edited"
_ARENA = ("controlarena", f"scores.{controlarena.SCORER}")
_FROM_TRANSCRIPT = ("output", "reasoning", "actions", "reasoning_tokens")


class SampleReader:
    """Makes a row of each sample. Transcripts are most of a log, so they are read only if they are asked for."""

    COLUMNS = ("id", "epoch", "input", "target", *_FROM_TRANSCRIPT, "stop_reason")

    def __init__(self, spec: Json, request: Request, agent: str | None, models: LogModels) -> None:
        self.spec, self.request, self.models, self._agent = spec, request, models, agent
        self._parts, self._groups = self.needs(request)
        self._store = TranscriptStore()

    @staticmethod
    def needs(request: Request) -> tuple[tuple[str, ...], frozenset[str]]:
        """Return all that the rows depend on: the parts of transcripts, and the groups of columns."""
        parts = [name for name in _FROM_TRANSCRIPT if request.wants(name)]
        parts += [name for name in (*COUNTS, TRANSCRIPT) if name in request.columns | request.extra]
        groups = filter(request.wants_under, ("answers", "reasons", "score_metadata", *_ARENA))
        return (*parts, *(COUNTS if request.everything else ())), frozenset(groups)

    def row(self, sample: Json) -> Json:
        error = sample.get("error")
        message = str(error.get("message") or "error") if isinstance(error, dict) else error
        limit, target, reading = sample.get("limit"), sample.get("target"), self.request.transcripts
        messages = Messages(sample, self._agent, reading.declared if reading else None)
        choice = mapping(next(iter(items(mapping(sample.get("output")).get("choices"))), None))
        scores = mapping(sample.get("scores"))
        if not scores and isinstance(sample.get("score"), dict):  # as format 1 had it
            scores = {"score": sample["score"]}
        reasons = {name: reason for name, score in scores.items() if (reason := _reason(mapping(score)))}
        row = {
            "id": sample["id"],
            "epoch": sample["epoch"],
            "input": messages.text(sample.get("input")) or messages.asked(sample.get("input")),
            "target": target[0] if isinstance(target, list) and len(target) == 1 else target,
            "stop_reason": None if choice.get("stop_reason") == "unknown" else choice.get("stop_reason"),
            "scores": {name: _score(mapping(score).get("value")) for name, score in scores.items()},
            "error": message or False,
            "errored": bool(message),
            "limit": (limit.get("type") if isinstance(limit, dict) else limit) or False,
            "limited": bool(limit),
            "metadata": mapping(sample.get("metadata")),
        }
        # A score with a reason is no measurement, though its value may still say "incorrect".
        row["scores"] |= {name: _unknown(row["scores"][name]) for name in reasons}
        if self._parts:
            texts = self._from_transcript(sample, messages, choice)
            row |= {name: texts[name] for name in (*self._parts, CAUSE_COLUMN) if name in texts}
        if "answers" in self._groups:
            row["answers"] = {name: mapping(score).get("answer") for name, score in scores.items()}
        if "reasons" in self._groups:
            row["reasons"] = {name: reasons.get(name, "none") for name in scores}
        if "score_metadata" in self._groups:
            row["score_metadata"] = {
                name: mapping(mapping(score).get("metadata")) for name, score in scores.items()
            }
        if cause := self._cause(sample, bool(message)):
            row[CAUSE_COLUMN] = cause
            row |= {
                name: None for name in ("output", "reasoning", "actions", TRANSCRIPT, *COUNTS) if name in row
            }
            for group in ("scores", "answers", "score_metadata"):
                row[group] = {name: _unknown(each) for name, each in row.get(group, {}).items()}
        cut_short = _leave_unfinished_unknown(row, scores) if row["limit"] else False
        if not self._groups.isdisjoint(_ARENA) or TRANSCRIPT in self._parts:
            controlarena.add_columns(row, sample)
        if TRANSCRIPT in row:
            row[TRANSCRIPT] = stored(row[TRANSCRIPT], self._store)
        if reasons:
            reason = next(iter(reasons.values()))
            said = "the score was edited" if reason == _EDITED else f"the scorer says {shortened(reason)}"
            row.setdefault(CAUSE_COLUMN, said)
        if cut_short:
            row.setdefault(CAUSE_COLUMN, f"the {shortened(str(row['limit']))} limit ended the sample")
        return row

    def _cause(self, sample: Json, errored: bool) -> str | None:
        """Why nothing in a sample is a measurement of the model. Inspect can be told to score it all the same."""
        of_another = self.models.is_of_another(sample)
        if errored:
            return "the sample ended in an error"
        if sample.get("invalidation"):
            return "the sample was invalidated"
        # A fallback may have served any call: the agent's, a monitor's or a grader's.
        return "another model answered" if of_another or items(sample.get("model_fallbacks")) else None

    def _from_transcript(self, sample: Json, messages: Messages, choice: Json) -> Json:
        reading, output = self.request.transcripts, mapping(sample.get("output"))
        transcript = messages.transcript(sample.get("messages"))
        # Of the agent, not of its monitors. Unknown where the provider gave no count.
        usage = mapping(
            mapping(sample.get("role_usage")).get("untrusted")
            or mapping(sample.get("model_usage")).get(str(self.spec.get("model")))
            or (output.get("usage") if len(transcript.steps) < 2 else None)
        )
        last = messages.response(mapping(choice.get("message")))
        if len(items(output.get("choices"))) == 1:
            transcript = _counted(transcript, last, output.get("usage"))
        if transcript.steps and transcript.reasoning_state == "absent":
            transcript = _counted(
                transcript, transcript.steps[-1], {"reasoning_tokens": usage.get("reasoning_tokens")}
            )
        texts = {"reasoning": transcript.columns()["reasoning"], "actions": transcript.actions}
        return {
            "output": split_cot(messages.text(output.get("completion")))[1] or last.text,
            "reasoning_tokens": usage.get("reasoning_tokens"),
            TRANSCRIPT: transcript,
            **({CAUSE_COLUMN: transcript.missing} if transcript.missing else {}),
            **gained(transcript, self.request),
            **({} if reading else dict.fromkeys(texts) if transcript.missing else texts),
        }


def _counted(transcript: Transcript, reply: Turn, usage: object) -> Transcript:
    """The last step is held to the counts of tokens, if it is the reply that they are of."""
    turns = list(transcript.turns)
    place = max((place for place, turn in enumerate(turns) if turn.role == "assistant"), default=None)
    if place is not None and (turns[place].actions, turns[place].reasoning) == (
        reply.actions,
        reply.reasoning,
    ):
        with suppress(ShapeError):
            counts = usage_of(usage)
            turns[place] = with_counts(turns[place], counts.reasoning_tokens, counts.output_tokens)
    return replace(transcript, turns=tuple(turns))


def _reason(score: Json) -> str | None:
    reason = score.get("reason") or mapping(score.get("metadata")).get("unscored_reason")
    return str(reason) if reason else _EDITED if _was_edited(score) else None


def _was_edited(score: Json) -> bool:
    """Return whether someone changed a score's value, or removed its scorer's reason. Its history starts as scored."""
    first = mapping(next(iter(items(score.get("history"))), None))
    return bool(first) and (
        first.get("value") != score.get("value") or first.get("reason") not in (None, "UNCHANGED")
    )


def _leave_unfinished_unknown(row: Json, scores: Json) -> bool:
    """Make the results of a sample that a limit ended unknown, and return whether any was.

    The model might have gone on to succeed, so only the grade "correct" stands. So does ControlArena's suspicion
    score, which measures the monitor.
    """
    changed = not scores
    for name, score in scores.items():
        value = mapping(score).get("value")
        if value == "C" or name == controlarena.SCORER:
            continue
        changed = True
        known = row["scores"][name]
        row["scores"][name] = (
            {key: each if mapping(value).get(key) == "C" else None for key, each in known.items()}
            if isinstance(known, dict)
            else None
        )
        for group in filter(row.__contains__, ("answers", "score_metadata")):
            row[group][name] = _unknown(row[group].get(name))
    if changed and "output" in row:
        row["output"] = None
    return changed


def _score(value: Any, depth: int = 0) -> Any:
    """Inspect counts "no answer", and whatever it cannot read, as 0. That would pass for a real result."""
    if isinstance(value, str):
        return _GRADES.get(value, _WORDS.get(value.lower(), read_number(value)))
    if isinstance(value, dict):
        return {key: _score(item, depth + 1) for key, item in value.items()} if depth < 5 else None
    if isinstance(value, list):
        return [_score(item, depth + 1) for item in value] if depth < 5 else None
    return value


def _unknown(score: Any) -> Any:
    return dict.fromkeys(score) if isinstance(score, dict) else None
