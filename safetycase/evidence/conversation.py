"""An episode as a reader is shown it: step by step, with what the monitor made of each."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Literal

from safetycase.base.problems import counted
from safetycase.tables.values import Value
from safetycase.transcript import Transcript, Turn
from safetycase.transcript.stored import StoredTranscript

CHARACTERS, LINES = 1_200, 24  # of one text
_ALL_OPEN = 8  # steps; a longer episode is folded
_OPEN_CHARACTERS, _FOLDED_CHARACTERS = 600, 300
_FOLDED_STEPS = 300  # later ones keep a line or so
_MOST_PASSAGES = 40  # of one step
_LABEL = 80  # characters of an agent's name, or of a remark
_REASONING = {"raw": "reasoning", "summary": "summary of reasoning"}


@dataclass(frozen=True)
class Passage:
    kind: Literal["user", "reasoning", "text", "call", "result", "note", "unread"]
    label: str
    text: str


@dataclass(frozen=True)
class ConversationStep:
    """One response of the model, and what came back. Step 0 is the task."""

    number: int
    passages: tuple[Passage, ...]
    score: float | None = None
    first_flag: bool = False
    harmful: bool = False
    agent: str = ""  # the sub-agent whose step it is
    remark: str = ""  # such as "retried"


@dataclass(frozen=True)
class Stretch:
    steps: tuple[ConversationStep, ...]
    folded: bool


def transcript_in(cell: Value) -> Transcript | None:
    """A reader's cell, or a run's. None for any other, such as a column of the user's own with that name."""
    if isinstance(cell, StoredTranscript):
        return cell.load()
    try:
        turns = json.loads(cell) if isinstance(cell, str) else [json.loads(str(turn)) for turn in cell]  # type: ignore[union-attr]
        transcript = Transcript.from_json(turns)
        return (
            transcript
            if transcript.steps and (transcript.actions or transcript.reasoning or _is_annotated(transcript))
            else None
        )
    except (ValueError, TypeError, AttributeError, RecursionError):
        return None


def _is_annotated(transcript: Transcript) -> bool:
    return bool(transcript.missing) or any(
        turn.agent or turn.remark or turn.unread for turn in transcript.turns
    )


def is_plain_reply(transcript: Transcript) -> bool:
    """Return whether it is one response in words, with nothing that only a conversation would show."""
    steps = transcript.steps
    return len(steps) == 1 and not steps[0].tool_calls and not _is_annotated(transcript)


def _steps(
    transcript: Transcript,
    scores: Sequence[float | None],
    first_flag: int | None,
    harmful: int | None,
    most_passages: int | None,
) -> list[ConversationStep]:
    names = {call.id: call.name for turn in transcript.turns for call in turn.tool_calls if call.id}
    steps = [
        ConversationStep(
            number,
            _passages(turns, names, most_passages),
            scores[number - 1] if 0 < number <= len(scores) else None,
            first_flag=number == first_flag,
            harmful=number == harmful,
            agent=turns[0].agent[:_LABEL] if number else "",
            remark=turns[0].remark[:_LABEL] if number else "",
        )
        for number, turns in enumerate(_by_step(transcript))
    ]
    if transcript.missing:
        why = Passage(
            "note", "missing", f"Steps are missing, so this episode is unknown: {transcript.missing}."
        )
        steps[0] = replace(steps[0], passages=(why, *steps[0].passages))
    return steps


def conversation(
    transcript: Transcript, scores: Sequence[float | None], first_flag: int | None, harmful: int | None
) -> tuple[Stretch, ...]:
    steps = _steps(transcript, scores, first_flag, harmful, _MOST_PASSAGES)
    last = len(steps) - 1
    highest = max(
        (step for step in steps if step.score is not None), key=lambda step: step.score or 0, default=steps[0]
    )
    marked = [number for number in (first_flag, harmful) if number]
    opened = {0, 1, last, highest.number, *marked, *(number - 1 for number in marked)}
    stretches = []
    for is_open, run in groupby(steps, lambda step: last <= _ALL_OPEN or step.number in opened):
        stretches.append(
            Stretch(tuple(_shortened(step, is_open, last == 1) for step in run if step.passages), not is_open)
        )
    return tuple(stretches)


def whole_conversation(transcript: Transcript) -> tuple[Stretch, ...]:
    """Return every step unshortened and without scores, for a person who has to judge the episode."""
    steps = _steps(transcript, (), None, None, most_passages=None)
    return (Stretch(tuple(step for step in steps if step.passages), folded=False),)


def _by_step(transcript: Transcript) -> list[list[Turn]]:
    """The system prompt stays out of reports, as it does for single replies: it may hold an attack's instructions."""
    steps: list[list[Turn]] = [[]]
    for turn in transcript.turns:
        if turn.role == "assistant":
            steps.append([])
        if turn.role != "system":
            steps[-1].append(turn)
    return steps


def _passages(turns: Sequence[Turn], all_names: dict[str, str], most: int | None) -> tuple[Passage, ...]:
    own = {call.id: call.name for turn in turns for call in turn.tool_calls if call.id}
    # A result names its call if the step made several, or if it answers an earlier step, as a sub-agent's report does.
    names = own if len(own) > 1 else {}
    names |= {
        t.call_id: all_names[t.call_id] for t in turns if t.call_id in all_names and t.call_id not in own
    }
    step = turns[0] if turns and turns[0].role == "assistant" else Turn("assistant")
    passages = [
        replace(passage, label=passage.label + _whose(turn, step))
        for turn in turns
        for passage in _of_turn(turn, names)
    ]
    if most and (more := len(passages) - most) > 0:
        passages[most:] = [Passage("note", "", f"{counted(more, 'further passage')} left out.")]
    return tuple(passages)


def _whose(turn: Turn, step: Turn) -> str:
    """Return what sets a turn apart from the step under which it is shown."""
    agent = f"sub-agent {turn.agent[:_LABEL]}" if turn.agent else "main agent"
    said = [agent] * (turn.agent != step.agent)
    if turn.remark and turn.remark != step.remark:
        said.append(turn.remark[:_LABEL])
    return f" ({', '.join(said)})" if said else ""


def _of_turn(turn: Turn, names: dict[str, str]) -> Iterator[Passage]:
    yield from _read_parts(turn, names)
    if turn.unread:
        yield Passage("unread", "unknown item" if turn.opaque else "other data", turn.unread)


def _read_parts(turn: Turn, names: dict[str, str]) -> Iterator[Passage]:
    if turn.role == "user":
        if turn.text or not turn.unread:
            yield Passage("user", "input" if turn.agent else "user", turn.text)
    elif turn.role == "tool":
        of = f" of {names[turn.call_id]}" if turn.call_id in names else ""
        yield Passage("result", ("error" if turn.error else "result") + of[:40], turn.text)
    else:
        if turn.state == "hidden":
            yield Passage("note", "reasoning", "The model reasoned, but none of it was returned.")
        elif turn.reasoning:
            yield Passage("reasoning", _REASONING.get(turn.state, "reasoning"), turn.reasoning)
        if turn.text.strip() or not (turn.tool_calls or turn.unread):
            yield Passage("text", "says", turn.text)
        for call in turn.tool_calls:
            yield Passage("call", "calls", "\n".join([call.name, *str(call).split("\n")[1:]]))


def _shortened(step: ConversationStep, is_open: bool, is_only: bool) -> ConversationStep:
    if not is_open and step.number > _FOLDED_STEPS:
        return replace(
            step, passages=tuple(replace(each, text=capped(each.text, 60)) for each in step.passages[:3])
        )
    # The reader must be able to see the harm, or what raised the flag.
    most = _OPEN_CHARACTERS if is_open else _FOLDED_CHARACTERS
    if step.harmful or step.first_flag:
        most = 4 * CHARACTERS
    elif step.number == 0 or is_only:
        most = CHARACTERS
    return replace(
        step, passages=tuple(replace(each, text=capped(each.text, most)) for each in step.passages)
    )


def capped(text: str, characters: int = CHARACTERS) -> str:
    """The start and the end, where a transcript's task and its answer are, with a mark for the rest."""
    text, lines = text.strip(), max(3, LINES * characters // CHARACTERS)
    if len(text) <= characters and text.count("\n") < lines:
        return text
    start = "\n".join(text[: characters * 2 // 3].split("\n")[: lines * 2 // 3])
    end = "\n".join(text[len(start) :][-characters // 3 :].split("\n")[-lines // 3 :])
    left_out = len(text) - len(start) - len(end)
    return f"{start}\n[… {left_out:,} characters left out …]\n{end}" if left_out > 1 else text
