"""An arm whose every attempt is shown to the monitor."""

from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

from safetycase.kinds.interface import Ask, Batch, Row
from safetycase.runner.monitors.costs import estimate_requests, most_requests
from safetycase.runner.monitors.rows import rescoring, scored_row
from safetycase.runner.monitors.scoring import EpisodeScorer, UnscoredEpisode
from safetycase.runner.setup import Setup

Play = Callable[[int], Awaitable[UnscoredEpisode]]


class Player(NamedTuple):
    """One arm's way of making attempts."""

    play: Play  # takes a task's number, the run's offset included
    ask: Ask  # what one attempt asks of the model
    steps: int = 1  # at most
    task_characters: int = 0


def watched(setup: Setup, scorer: EpisodeScorer, name: str, player: Player) -> Batch:
    async def sample(number: int) -> Row:
        return await scored_row(scorer, await player.play(setup.offset + number)) | {"arm": name}

    requests = player.steps + most_requests(scorer, player.steps)
    asks = asks_about(scorer, player)
    return Batch(
        name, setup.sizes[name], requests, sample, asks=(player.ask, *asks), rescoring=rescoring(scorer, asks)
    )


def asks_about(scorer: EpisodeScorer, player: Player, views: int | None = None) -> tuple[Ask, ...]:
    return estimate_requests(scorer, player.ask.requests, player.task_characters, views=views, replies=True)


def times(asks: Sequence[Ask], factor: float) -> tuple[Ask, ...]:
    return tuple(ask._replace(requests=ask.requests * factor) for ask in asks)
