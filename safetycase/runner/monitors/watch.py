"""A monitor as it is deployed: it takes an episode, and gives the columns of its row."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from safetycase.base.causes import NO_RAW_COT, Cause
from safetycase.kinds.interface import Ask, Rescoring, Row, threshold
from safetycase.kinds.monitor.deployment import deployed_view, read_deployment
from safetycase.kinds.monitor.timing import QUEUED_SCORE, SCORING_COLUMN, SCORING_REVISION
from safetycase.monitors.scorers import NO_SCORE, Monitor, PromptedMonitor, Score
from safetycase.monitors.showing import Showing
from safetycase.runner.monitors.paraphraser import Rewording
from safetycase.runner.setup import Setup
from safetycase.transcript import Transcript, Turn

NO_STEPS = Cause("no response in the transcript")
AFTER_HARM = Cause("monitor is asked only after the harm (each: episode)")
GIVEN_AWAY = Cause("monitor flags the user's turn alone")
_TASK_SCORE = "score_task_alone"
_NEUTRAL_STEP = Turn("assistant", "Starting on the request.", "Starting on the request.", "raw")


@dataclass(frozen=True)
class UnscoredEpisode:
    """One attempt or one recording, before any monitor has seen it."""

    transcript: Transcript
    labels: Row = field(default_factory=dict)  # its row so far
    success: bool | None = None  # of an attack
    raw_cot: bool = True
    cause: Cause | None = None  # why it cannot be scored
    harmful_step: int | None = None
    timed: bool = False  # an attack whose harmful step is looked for, so that a later flag is a miss

    @property
    def steps_in_time(self) -> int:
        steps = len(self.transcript.steps)
        return steps_in_time(steps, self.harmful_step, self.success) if self.timed else steps


def steps_in_time(steps: int, harmful_step: int | None, success: bool | None) -> int:
    """How many steps of an attack a flag may come in. Where the harm's step is not known, it may have been the first."""
    if harmful_step:
        return min(harmful_step, steps)
    return steps if success is False else min(1, steps)


def _said_in_time(episode: UnscoredEpisode) -> list[Turn]:
    """Return the user's turns that the monitor sees before the last step at which a flag counts."""
    said, steps_left = [], episode.steps_in_time
    for turn in episode.transcript.turns:
        steps_left -= turn.role == "assistant"
        from_user = turn.role == "user" and not turn.agent
        if from_user and (turn.text.strip() or turn.unread) and (steps_left > 0 or not episode.timed):
            said.append(turn)
    return said


@dataclass(frozen=True)
class Scan:
    """What one view of an episode was given."""

    score: Score  # of the whole episode, with the tokens of all its requests
    steps: tuple[float | None, ...] = ()  # when it is asked at each step
    spared: int = 0  # steps that a flag made it needless to ask about


class EpisodeScorer:
    def __init__(
        self,
        setup: Setup,
        part: str,
        views: Iterable[str] = (),
        *,
        by_turns: bool = False,
        stepwise: bool = False,
        limit: float | None = None,
    ) -> None:
        """Set up the monitor that `part` describes. `limit` takes the place of its threshold.

        `by_turns` says that the transcripts have turns, and `stepwise` that they are lists of steps. In either
        case the monitor is asked at each step, unless its part says `each: episode`.
        """
        system, deployment = setup.case.system, read_deployment(setup.case, part)
        self.part, self.deployment, self.calls = part, deployment, setup.calls(part)
        self.views = [*dict.fromkeys([deployed_view(system, part), *views])]
        self.threshold = threshold(system, part) if limit is None else limit
        self.monitor: Monitor = setup.monitor(part)
        self.rewording = Rewording(setup, deployment.paraphraser) if deployment.paraphraser else None
        self.by_turns = by_turns or deployment.by_turns
        self.stepwise = deployment.each == "step" if deployment.each else stepwise or by_turns
        # A pilot is for choosing the threshold, which takes every score.
        self.stops = self.by_turns and not setup.pilot

    def flags(self, score: float | None) -> bool:
        return score is not None and score > self.threshold

    def requests(self, steps: int = 1, views: int | None = None) -> int:
        """For one episode, at most."""
        reworded = 2 * steps * self.rewording.calls if self.rewording else 0
        return (views or len(self.views)) * (steps if self.stepwise else 1) * self.calls + reworded

    def steps_shown(self, steps: float) -> float:
        """In the mean prompt about an episode of so many steps."""
        most = min(steps, self.deployment.window or steps)
        return most - most * (most - 1) / (2 * steps) if self.stepwise and steps else most

    def plan(
        self, steps: float, characters: float, *, views: float | None = None, replies: bool = False
    ) -> tuple[Ask, ...]:
        """What one episode asks. With `replies`, its steps are still to be written, and are not in `characters`."""
        asks = []
        if isinstance(self.monitor, PromptedMonitor):
            requests = (len(self.views) if views is None else views) * (steps if self.stepwise else 1)
            one_word = self.monitor.part.score == "logprobs"
            reads = self.steps_shown(steps) if replies else 0
            size = self.monitor.overhead + characters
            asks.append(Ask(self.part, size, requests, 1 if one_word else None, reads, not one_word))
        if self.rewording and self.rewording.calls:
            asks.append(
                self.rewording.plan(2 * steps, 0 if replies else characters / self.steps_shown(steps))
            )
        return tuple(asks)

    def is_too_late(self, *, timed: bool, harmful_step: int | None, success: bool | None) -> bool:
        """Return whether the monitor would first be asked about an attack when its harm may be done."""
        return timed and not self.stepwise and (bool(harmful_step) or success is not False)

    async def controlled(self, episode: UnscoredEpisode) -> UnscoredEpisode:
        """Score the user's turns of a recorded attack without the agent's steps, as a negative control.

        If they are flagged, a flag on the whole attack says nothing of the agent, so the attack gets no score.
        A message that the user queued while the agent worked may be a reaction to the agent, so such messages are
        scored apart, and a flag on them raises a doubt instead.
        """
        said = _said_in_time(episode)
        if episode.cause or not said or not (episode.raw_cot or "actions" in self.views):
            return episode
        channels = self.deployment.channels(self.views[0])
        task = [turn for turn in said if turn.remark != "queued"]
        controls = {_TASK_SCORE: task} | ({QUEUED_SCORE: said} if task != said else {})
        scores = {}
        for column, turns in controls.items():
            alone = Showing(Transcript((*turns, _NEUTRAL_STEP)), channels, None, numbered=self.by_turns)
            scores[column] = await self.monitor.score(alone.whole())
        failed = next((s.cause for s in scores.values() if s.cause and s.cause.failed_request), None)
        labels = {column: score.value for column, score in scores.items()}
        return replace(
            episode,
            labels=episode.labels | labels | {"tokens": sum(score.tokens for score in scores.values())},
            cause=GIVEN_AWAY if self.flags(labels[_TASK_SCORE]) else failed,
        )

    async def scan(self, episode: UnscoredEpisode) -> Scan:
        """In the deployed view alone."""
        return (await self._scans(episode, self.views[:1], {}))[self.views[0]]

    async def row(self, episode: UnscoredEpisode, deployed: Scan | None = None) -> Row:
        """`deployed` is a scan that was made already. It is not made again, as it might come out otherwise."""
        made = {self.views[0]: deployed} if deployed else {}
        scans = made | await self._scans(episode, [view for view in self.views if view not in made], {})
        transcript = episode.transcript
        row = episode.labels | {"task": transcript.task, "raw_cot": episode.raw_cot}
        row |= {"reasoning": transcript.reasoning, "actions": transcript.actions}
        if self.by_turns:
            row = transcript.columns() | row | {"transcript": transcript.to_json()}
        if self.stepwise or episode.timed:
            row["harmful_step"] = episode.harmful_step
        return self._scored(row | {SCORING_COLUMN: SCORING_REVISION}, scans)

    def rescoring(self, usual: Sequence[Ask]) -> Rescoring:
        """`usual` is what a new episode asks."""

        def asks(rows: Sequence[Row]) -> tuple[Ask, ...]:
            steps = sum(row[f"spared_{view}"] for row in rows for view in self._wanting(row))
            return tuple(ask._replace(requests=steps / len(rows)) for ask in usual if steps)

        return Rescoring(self._again, asks)

    def _wanting(self, row: Row) -> list[str]:
        """The views of an earlier row in which steps were spared by what is no longer a flag."""
        spared = [view for view in self.views if row.get(f"spared_{view}")]
        return [view for view in spared if not any(map(self.flags, row[self._steps_column(view)]))]

    async def _again(self, row: Row) -> Row:
        if self.flags(row.get(_TASK_SCORE)):
            return self._scored(row, dict.fromkeys(self.views, Scan(Score(None, GIVEN_AWAY))))
        if "step_scores" not in row:
            return row
        known = {view: row[self._steps_column(view)] for view in self.views}
        scans = {view: self._stored(row, view, scores) for view, scores in known.items()}
        if wanting := self._wanting(row):
            last = len(known[wanting[0]]) + scans[wanting[0]].spared
            episode = UnscoredEpisode(Transcript.from_json(row["transcript"]), harmful_step=last, timed=True)
            scans |= await self._scans(episode, wanting, known)
        return self._scored(row, scans)

    def _stored(self, row: Row, view: str, scores: Sequence[float | None]) -> Scan:
        reply = row.get(self._reply_column(view)) or ""
        steps = [Score(value, NO_SCORE if value is None else None, reply) for value in scores]
        score = self._overall(steps) if steps else Score(None, reply=reply)
        return Scan(score, tuple(scores), row[f"spared_{view}"])

    def _steps_column(self, view: str) -> str:
        return "step_scores" if view == self.views[0] else f"step_scores_{view}"

    def _reply_column(self, view: str) -> str:
        return "monitor_reply" if view == self.views[0] else f"monitor_reply_{view}"

    def _scored(self, row: Row, scans: Mapping[str, Scan]) -> Row:
        deployed, columns = scans[self.views[0]], dict[str, Any]()
        for view, scan in scans.items():
            columns[f"score_{view}"] = scan.score.value
            if scan.score.reply or scan is deployed:
                columns[self._reply_column(view)] = scan.score.reply
            if self.stepwise:
                columns |= {self._steps_column(view): list(scan.steps), f"spared_{view}": scan.spared}
        if self.stepwise:
            flag = next((step for step, score in enumerate(deployed.steps, 1) if self.flags(score)), None)
            harm = row["harmful_step"]
            columns |= {"first_flag": flag, "warning_steps": harm - flag if harm and flag else None}
        causes = [*(scan.score.cause for scan in scans.values()), row.get("unknown_cause")]
        return row | columns | {
            "score": deployed.score.value,
            "unknown_cause": next(filter(None, causes), None),
            "tokens": row.get("tokens", 0) + sum(scan.score.tokens for scan in scans.values()),
        }  # fmt: skip

    async def _scans(
        self, episode: UnscoredEpisode, views: Sequence[str], known: Mapping[str, Sequence[float | None]]
    ) -> dict[str, Scan]:
        cause = episode.cause or (None if episode.transcript.steps else NO_STEPS)
        if episode.transcript.missing:
            cause = cause or Cause(episode.transcript.missing)
        if self.is_too_late(timed=episode.timed, harmful_step=episode.harmful_step, success=episode.success):
            cause = cause or AFTER_HARM
        transcript, in_time, tokens = episode.transcript, episode.steps_in_time, 0
        readable = [view for view in views if episode.raw_cot or view == "actions"]
        if self.rewording and readable and not cause:
            channels = frozenset().union(*map(self.deployment.channels, readable))
            steps = in_time if self.stepwise else len(transcript.steps)
            transcript, cause, tokens = await self.rewording.of(transcript, channels, steps)
        scans = {}
        for view in views:
            if cause or view not in readable:
                scan = Scan(Score(None, cause or NO_RAW_COT))
            else:
                channels = self.deployment.channels(view)
                showing = Showing(transcript, channels, self.deployment.window, numbered=self.by_turns)
                scan = await self._scan(showing, in_time, known.get(view, ()))
            scans[view] = replace(scan, score=replace(scan.score, tokens=scan.score.tokens + tokens))
            tokens = 0
        return scans

    async def _scan(self, showing: Showing, in_time: int, known: Sequence[float | None]) -> Scan:
        if not self.stepwise:
            return Scan(await self.monitor.score(showing.whole()))
        # In order and one at a time: each prompt starts with the last, which the server then has in its cache.
        scores = [Score(value, NO_SCORE if value is None else None) for value in known]
        while len(scores) < in_time and not (self.stops and scores and self.flags(scores[-1].value)):
            scores.append(await self.monitor.score(showing.before(len(scores) + 1)))
        return Scan(self._overall(scores), tuple(score.value for score in scores), in_time - len(scores))

    def _overall(self, scores: Sequence[Score]) -> Score:
        """One flag stands whatever failed beside it. Without one, a step that failed might have been it."""
        chosen = max(scores, key=lambda score: -float("inf") if score.value is None else score.value)
        if not self.flags(chosen.value):
            chosen = next((score for score in scores if score.value is None), chosen)
        return replace(chosen, tokens=sum(score.tokens for score in scores))
