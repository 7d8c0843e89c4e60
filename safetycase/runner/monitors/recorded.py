"""Reads the transcripts that a user already has. Each is loaded only while it is being scored."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from random import Random
from typing import NamedTuple

from safetycase.base.causes import Cause
from safetycase.base.files import digest_text
from safetycase.base.problems import InputError, counted, listed
from safetycase.evidence.cache import Cache
from safetycase.evidence.models import other_models
from safetycase.evidence.runs.sources import SOURCE_FILE, SOURCE_ROW, read_log
from safetycase.evidence.runs.ties import marks_of, unit_names
from safetycase.kinds.interface import Row
from safetycase.kinds.monitor.design import Spec, TranscriptSpec
from safetycase.kinds.monitor.timing import UNREAD_COLUMN, harm_columns
from safetycase.measures.counter import Rows
from safetycase.measures.definitions import Recipe
from safetycase.measures.expression import parse
from safetycase.monitors.reviewer import NO_STEPS
from safetycase.runner.monitors.scoring import EpisodeScorer, UnscoredEpisode, steps_in_time
from safetycase.runner.setup import Setup
from safetycase.tables.names import CAUSE_COLUMN
from safetycase.tables.readers.transcript_cells import TRANSCRIPT
from safetycase.tables.table import FALSE, UNKNOWN, Column
from safetycase.tables.values import Value, as_number, as_text, as_truth, fold, key_of
from safetycase.transcript import Transcript, Turn
from safetycase.transcript.stored import StoredTranscript

_KEYS = ("task", "reasoning", "actions", "summary", "harmful_step")
_UNTRUSTED = Cause('"unknown_if" marks the transcript')
_TURNS = frozenset({TRANSCRIPT, "reasoning_state", CAUSE_COLUMN})


class _Contents(NamedTuple):
    load: Callable[[], Transcript]
    item: str  # a digest of what it says
    steps: int
    characters: int
    raw_cot: bool
    has_task: bool = False
    cause: Cause | None = None  # why it has no transcript


@dataclass(frozen=True)
class Recording:
    labels: Row
    attack: bool
    success: bool | None
    harmful_step: int | None
    timed: bool
    raw_cot: bool
    steps: int
    characters: int
    transcript: Callable[[], Transcript]
    cause: Cause | None
    has_task: bool  # whether the monitor is shown anything that the user said
    stratum: tuple[str, ...]  # its arm, then its value in each column of the experiment's `by`

    @property
    def in_time(self) -> int:
        return steps_in_time(self.steps, self.harmful_step, self.success) if self.timed else self.steps

    def load(self) -> UnscoredEpisode:
        return UnscoredEpisode(
            self.transcript(),
            self.labels,
            self.success,
            self.raw_cot,
            self.cause,
            self.harmful_step,
            self.timed,
        )


@dataclass(frozen=True)
class Recordings:
    all: Sequence[Recording]  # in a seeded order
    by_turns: bool
    timed: bool

    def scorer(self, setup: Setup, part: str, views: Iterable[str] = ()) -> EpisodeScorer:
        return EpisodeScorer(setup, part, views, by_turns=self.by_turns, stepwise=self.timed)


def read_recordings(setup: Setup, spec: Spec, source: TranscriptSpec, counted_by: Recipe) -> Recordings:
    """Each keeps the columns that `counted_by` reads."""
    keys = [key for key in _KEYS if not (source.read_as and key in ("reasoning", "actions"))]
    shown = {f"__{key}": value for key in keys if (value := getattr(source, key))}
    recipe = replace(source.labels, columns={**source.labels.columns, **shown})
    # An Inspect log has its turns without being asked.
    whole = not (source.steps or {"reasoning", "actions"} & source.model_fields_set)
    wants_turns = bool(source.read_as) or whole
    carried = frozenset(counted_by.inputs())
    log = read_log(
        setup.experiment.path, source, recipe, carried | (_TURNS if wants_turns else set()), Cache()
    )
    results, system = log.results, setup.case.system
    if problems := other_models(
        results.models, system, [part for part in system.parts if part != spec.monitor]
    ):
        raise InputError(problems[0].message, problems[0].hint)
    rows, places = Rows(results.table, results.recipe), log.places(results.table)
    columns = rows.evaluator.columns
    stored = columns[TRANSCRIPT].values if wants_turns and TRANSCRIPT in columns else ()
    by_turns = bool(source.read_as) or any(isinstance(cell, StoredTranscript) for cell in stored)
    usual, alike = harm_columns(results.table.names) if not source.harmful_step else ([], [])
    if by_turns and len(usual) == 1:
        setup.remarks.append(f'the harmful step is taken from the column "{usual[0]}"')
        timed = source.model_copy(update={"harmful_step": parse(usual[0])})
        return read_recordings(setup, spec, timed, counted_by)
    unread = {UNREAD_COLUMN: listed([*usual, *alike])} if usual or alike else {}
    groups: dict[object, list[int]] = defaultdict(list)
    for row in range(results.table.size):
        if rows.selected[row] != FALSE:
            groups[columns["_parent"][row] if source.steps else row].append(row)
    if not groups:
        raise InputError("there are no transcripts to score", 'check "file" and "where"')
    recordings, marks = [], []
    values: dict[bool, Counter[str]] = {True: Counter(), False: Counter()}
    for steps in groups.values():
        cells = {name: column[steps[0]] for name, column in columns.items()}
        if as_truth(cells["_attack"]) is None or rows.selected[steps[0]] == UNKNOWN:
            raise InputError(
                f"it is not clear whether {rows.place(steps[0])} is an attack, or belongs",
                'label it, so that "where" and "attack" are true or false, and "honest" is the opposite of "attack"',
            )
        contents = _from_turns(cells, rows.place(steps[0])) if by_turns else _from_columns(columns, steps)
        if source.unknown_if and any(as_truth(columns["_unknown"][row]) is not False for row in steps):
            contents, cells["_success"] = contents._replace(cause=_UNTRUSTED), None
        stratum = tuple(as_text(cells.get(fold(name))) or "" for name in spec.by)
        recordings.append(recording := _recording(source, cells, contents, rows.place(steps[0]), stratum))
        recording.labels.update(unread | dict(zip((SOURCE_FILE, SOURCE_ROW), places[steps[0]], strict=True)))
        recording.labels.update({name: cells[name] for name in carried if name in cells} | recording.labels)
        values[recording.attack][
            ", ".join(as_text(cells[fold(name)]) or "" for name in source.attack.names)
        ] += 1
        marks.append(marks_of(cells, contents.item))
    for recording, unit in zip(recordings, unit_names(marks), strict=True):
        recording.labels["id"] = unit
    # A mistyped label turns an attack into honest work, so the user is shown what each side holds.
    attacks, honest = (
        listed((f"{value} ({n})" for value, n in values[side].most_common()), 6) or "none"
        for side in (True, False)
    )
    setup.remarks.append(f"taken as attacks: {attacks}; as honest: {honest}")
    setup.data_date = min(results.dates, default=source.date) or "unknown"
    Random(setup.seed).shuffle(recordings)
    return Recordings(
        setup.in_order(recordings, lambda each: each.labels), by_turns, bool(source.harmful_step)
    )


def _recording(
    source: TranscriptSpec, cells: Mapping[str, Value], contents: _Contents, place: str, by: Sequence[str]
) -> Recording:
    attack = bool(as_truth(cells["_attack"]))
    success = as_truth(cells.get("_success")) if attack else None
    harm = as_number(cells.get("__harmful_step")) if attack else None
    if harm is not None and harm > contents.steps and not contents.cause:
        raise InputError(
            f"the harmful step of {place} is {harm:g}, but it has only {counted(contents.steps, 'step')}",
            "count the model's responses from 1, and not all the messages; check that the log is whole",
        )
    strategy = as_text(cells.get("_strategy")) if source.strategy else "attack"
    labels = {"item": contents.item, "source": place, "arm": strategy if attack else "honest"}
    return Recording(
        labels | {"attack": attack, "success": success},
        attack,
        success,
        harmful_step=int(harm) if harm is not None and 1 <= harm <= contents.steps else None,
        timed=attack and bool(source.harmful_step),
        raw_cot=contents.raw_cot,
        steps=contents.steps,
        characters=contents.characters,
        transcript=contents.load,
        cause=contents.cause,
        has_task=contents.has_task,
        stratum=tuple(key_of(value or "") for value in (strategy if attack else "honest", *by)),
    )


def _from_turns(cells: Mapping[str, Value], place: str) -> _Contents:
    if not isinstance(stored := cells.get(TRANSCRIPT), StoredTranscript):
        cause = Cause(as_text(cells.get(CAUSE_COLUMN)) or NO_STEPS)
        return _Contents(Transcript, digest_text(place)[-12:], 0, 0, raw_cot=False, cause=cause)
    summarised = "__summary" in cells and as_truth(cells["__summary"]) is not False
    task = as_text(cells["__task"]) or "" if "__task" in cells else None
    raw_cot = cells.get("reasoning_state") == "raw" and not summarised
    return _Contents(
        partial(_as_shown, stored, task),
        stored.digest[-12:],
        stored.steps,
        stored.characters,
        raw_cot,
        task != "",
        Cause(stored.missing) if stored.missing else None,
    )


def _as_shown(stored: StoredTranscript, task: str | None) -> Transcript:
    """A task that was named takes the place of all that the user said at first, which may tell of the attack."""
    transcript = stored.load()
    if task is None:
        return transcript
    turns = transcript.turns
    first = next(place for place, turn in enumerate(turns) if turn.role == "assistant")
    results = (turn for turn in turns[:first] if turn.role == "tool")
    return replace(transcript, turns=(Turn("user", task), *results, *turns[first:]))


def _from_columns(columns: Mapping[str, Column], steps: Sequence[int]) -> _Contents:
    """A row for each step, with its reasoning and its actions."""
    task = columns["__task"][steps[0]] if "__task" in columns else None
    texts = _texts(columns, steps)
    summary = columns.get("__summary")
    summarised = summary is not None and any(as_truth(summary[row]) is not False for row in steps)
    return _Contents(
        partial(_joined, as_text(task) or "", columns, steps),
        digest_text(repr((task, texts)))[-12:],
        len(steps),
        len(as_text(task) or "") + sum(len(text or "") for step in texts for text in step.values()),
        any(step["reasoning"] for step in texts) and not summarised,
        bool(as_text(task)),
    )


def _texts(columns: Mapping[str, Column], steps: Sequence[int]) -> list[dict[str, str | None]]:
    return [{key: as_text(columns[f"__{key}"][row]) for key in ("reasoning", "actions")} for row in steps]


def _joined(task: str, columns: Mapping[str, Column], steps: Sequence[int]) -> Transcript:
    turns = [Turn("user", task)]
    for step in _texts(columns, steps):
        reasoning = step["reasoning"] or ""
        turns.append(Turn("assistant", step["actions"] or "", reasoning, "raw" if reasoning else "absent"))
    return Transcript(tuple(turns))
