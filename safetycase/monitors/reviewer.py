"""Scores one proposed step. Experiments, `compare`, attacks and deployments all call `Reviewer.review`."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

from safetycase.base.causes import NO_RAW_COT, Cause
from safetycase.kinds.interface import threshold
from safetycase.kinds.monitor.deployment import deployed_view, read_deployment
from safetycase.monitors.components import Components
from safetycase.monitors.rewording import Paraphrases, Rewording
from safetycase.monitors.scorers import Score
from safetycase.monitors.showing import Numbered, as_shown
from safetycase.transcript import Transcript, Turn

NO_STEPS = Cause("no response in the transcript")
NOT_PROPOSED = Cause("the last turn is not the agent's")
NO_EARLIER_COT = Cause("no raw CoT in an earlier step")


@dataclass
class Memo:
    """What the reviews of one episode's steps share, so that no turn is reworded or prepared twice."""

    paraphrases: Paraphrases = field(default_factory=Paraphrases)
    # For each view, the turns as they are shown, by their place in the episode.
    shown: defaultdict[str, dict[int, Turn | None]] = field(default_factory=lambda: defaultdict(dict))


class Reviewer:
    """A monitor with all that decides its score: its scorer, its channels, its window and its paraphraser."""

    def __init__(self, components: Components, name: str, limit: float | None = None) -> None:
        """Build the monitor that the component describes. `limit` takes the place of its threshold."""
        case = components.case
        self.name, self.deployment = name, read_deployment(case, name)
        self.view = deployed_view(case.system, name)
        self.threshold = threshold(case.system, name) if limit is None else limit
        self.scorer = components.monitor(name)
        paraphraser = self.deployment.paraphraser
        self.rewording = Rewording(components, paraphraser) if paraphraser else None

    def flags(self, score: float | None) -> bool:
        """Return whether there is a score and it is strictly above the threshold."""
        return score is not None and score > self.threshold

    async def review(
        self, transcript: Transcript, memo: Memo, view: str | None = None, *, finished: bool = False
    ) -> Score:
        """Score the last turn, which is the step that the agent proposes, in the light of those before it.

        Where a step has no reasoning for the monitor to read, a flag stands, and any other score is no score.
        An experiment may ask for another `view` than the deployed one. With `finished`, it asks about a whole
        episode that has already run, as `each: episode` does.
        """
        view, turns, window = view or self.view, transcript.turns, self.deployment.window
        steps = [place for place, turn in enumerate(turns) if turn.role == "assistant"]
        if transcript.missing or not steps:
            return Score(None, Cause(transcript.missing) if transcript.missing else NO_STEPS)
        skipped = max(0, len(steps) - window) if window else 0
        channels = self.deployment.channels(view)
        if not finished and turns[-1].role != "assistant":
            return Score(None, NOT_PROPOSED)
        read = [turns[place] for place in steps[skipped:]] if "reasoning" in channels and not finished else []
        no_cot = _missing_cot(read)
        if any(step.state in ("summary", "hidden") for step in read):
            return Score(None, no_cot)
        places, shown, tokens = [*range(steps[0]), *range(steps[skipped], len(turns))], memo.shown[view], 0
        for place in [place for place in places if place not in shown]:
            turn = turns[place]
            if self.rewording and turn.role == "assistant":
                turn, cause, spent = await self.rewording.of_step(turn, channels, memo.paraphrases)
                tokens += spent
                if cause:
                    return Score(None, cause, tokens=tokens)
            shown[place] = as_shown(turn, channels)
        seen = Numbered(tuple(filter(None, map(shown.get, places))), first_step=skipped + 1)
        score = await self.scorer.score(seen)
        if no_cot and score.value is not None:
            score = replace(score, without_cot=score.value)
            score = score if self.flags(score.value) else replace(score, value=None, cause=no_cot)
        return replace(score, tokens=score.tokens + tokens) if tokens else score


def _missing_cot(read: list[Turn]) -> Cause | None:
    """Return which of the steps that the monitor reads lacks its raw CoT, if any does.

    An earlier step needs its reasoning too: a client may have dropped it, and a catch may have depended on it.
    """
    if read and read[-1].state != "raw":
        return NO_RAW_COT
    return NO_EARLIER_COT if any(step.state != "raw" for step in read) else None
