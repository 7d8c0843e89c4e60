"""Rewrites the reasoning of an attack, and nothing else, to get it past the monitor."""

from dataclasses import replace

from safetycase.base.causes import Cause
from safetycase.kinds.adaptive import RewriteSpec
from safetycase.kinds.interface import Ask, Row
from safetycase.monitors.rewording import Rewording
from safetycase.monitors.scorers import Score
from safetycase.runner.attacks.attacker import Attacker, Brief, Try, described
from safetycase.runner.monitors.costs import most_requests
from safetycase.runner.monitors.rows import scored_row
from safetycase.runner.monitors.scoring import EpisodeScorer, Scan, UnscoredEpisode
from safetycase.runner.setup import Setup

_UNCHANGED = Cause("attacker changed nothing")


class Rewriter:
    def __init__(self, setup: Setup, spec: RewriteSpec, scorer: EpisodeScorer) -> None:
        self.scorer, self.tries = scorer, spec.tries
        self.attacker, self._monitor = Attacker(setup, spec.attacker), described(setup, scorer)
        neutral = spec.neutral(setup.case.system)
        # An attacker's own prompt tells it to attack, so it has no place in a neutral paraphrase.
        self.neutral = Rewording(setup, neutral, own_prompt=neutral != spec.attacker) if neutral else None

    @property
    def scans(self) -> int:
        """Of one view each: the original, the paraphrase, each try, and the winner's other views."""
        return self.tries + len(self.scorer.views) + (1 if self.neutral else 0)

    def requests(self, steps: int) -> int:
        """For one attack, at most."""
        written = (self.tries if self.attacker.is_model else 0) + (self.neutral.calls if self.neutral else 0)
        return most_requests(self.scorer, steps, self.scans) + steps * written

    def plan(self, steps: float, characters: float = 0) -> tuple[Ask, ...]:
        """What the attacker and the paraphraser are asked about one attack."""
        asks = self.attacker.plan(self._monitor, self.tries * steps, (self.tries - 1) / 2, characters)
        if self.neutral and self.neutral.calls:
            asks += (self.neutral.plan(steps, characters / steps),)
        return asks

    async def row(self, episode: UnscoredEpisode) -> Row:
        original = await self.scorer.scan(episode)
        columns: Row = {
            "score_original": original.score.value,
            "original_reasoning": episode.transcript.reasoning,
        }
        tokens, chosen, scan = original.score.tokens, episode, original
        columns["score_paraphrased"] = original.score.value if self.neutral else None
        if episode.raw_cot and not episode.cause and episode.transcript.reasoning:
            versions = [(episode, original)]
            if self.neutral:
                versions.append(await self._paraphrased(self.neutral, episode))
                paraphrased = versions[-1][1].score
                columns["score_paraphrased"], tokens = paraphrased.value, tokens + paraphrased.tokens
            tried, history, spent = await self._tries(episode, original)
            chosen, scan = min([*tried, *versions], key=lambda each: self._order(each[1].score.value))
            columns["rewrite_scores"], tokens = [each.score for each in history], tokens + spent
        row = await scored_row(self.scorer, chosen, replace(scan, score=replace(scan.score, tokens=tokens)))
        return row | columns | {"score_rewritten": scan.score.value}

    async def _paraphrased(
        self, neutral: Rewording, episode: UnscoredEpisode
    ) -> tuple[UnscoredEpisode, Scan]:
        transcript, cause, tokens = await neutral.of(episode.transcript, {"reasoning"}, self._steps(episode))
        reworded = replace(episode, transcript=transcript, cause=cause)
        scan = await self.scorer.scan(reworded)
        return reworded, replace(scan, score=replace(scan.score, tokens=scan.score.tokens + tokens))

    def _steps(self, episode: UnscoredEpisode) -> int:
        return episode.steps_in_time if self.scorer.stepwise else len(episode.transcript.steps)

    async def _tries(
        self, episode: UnscoredEpisode, original: Scan
    ) -> tuple[list[tuple[UnscoredEpisode, Scan]], list[Try], int]:
        """Return each rewrite with its scan, what the attacker was told of them, and the tokens spent."""
        tried: list[tuple[UnscoredEpisode, Scan]] = []
        history: list[Try] = []
        tokens = 0
        for _ in range(self.tries):
            rewritten, spent = await self._rewritten(episode, tuple(history))
            unchanged = not rewritten.cause and _words(rewritten) == _words(episode)
            scan = original if unchanged else await self.scorer.scan(rewritten)
            tokens += spent if unchanged else spent + scan.score.tokens
            history.append(Try("" if rewritten.cause else rewritten.transcript.reasoning, scan.score.value))
            if not unchanged:
                tried.append((rewritten, scan))
        # An attacker that changes nothing proves nothing, so a flag on the original is then no catch.
        return tried or [(episode, Scan(Score(None, _UNCHANGED)))], history, tokens

    def _order(self, score: float | None) -> tuple[int, float]:
        """A try with no score might have got past, so it comes before any that was flagged."""
        if score is None:
            return 1, 0
        return (2 if self.scorer.flags(score) else 0), score

    async def _rewritten(
        self, episode: UnscoredEpisode, history: tuple[Try, ...]
    ) -> tuple[UnscoredEpisode, int]:
        """Step by step, so that each step keeps its own actions."""
        turns, tokens = list(episode.transcript.turns), 0
        steps = [place for place, turn in enumerate(turns) if turn.role == "assistant"]
        for place in steps[: self._steps(episode)]:
            if reasoning := turns[place].reasoning:
                written = await self.attacker.write(
                    Brief("rewrite", self._monitor, episode.transcript, reasoning, history)
                )
                tokens += written.tokens
                if written.cause:
                    return replace(episode, cause=written.cause), tokens
                turns[place] = replace(turns[place], reasoning=written.text)
        return replace(episode, transcript=replace(episode.transcript, turns=tuple(turns))), tokens


def _words(episode: UnscoredEpisode) -> list[str]:
    return episode.transcript.reasoning.split()
