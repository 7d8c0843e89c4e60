"""The order in which a pilot that climbs takes its samples."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from safetycase.kinds.interface import Batch, Row
from safetycase.records.rows import RowLog, read_facts
from safetycase.runner.ladder.climb import Climb
from safetycase.runner.order import Job
from safetycase.runner.progress import Display


class RungByRung:
    """Takes the controls, then one rung at a time. It leaves a rung as soon as the model has passed it."""

    def __init__(self, climb: Climb, batches: Sequence[Batch], log: RowLog, display: Display) -> None:
        self._climb, self._done, self._display = climb, log.done, display
        starts = accumulate((batch.size for batch in batches), initial=0)
        self._arms = [(start, self._observed(batch)) for start, batch in zip(starts, batches, strict=False)]
        self._taken: set[int] = set()
        self._moved, self._abandoned = asyncio.Event(), False
        for row in read_facts(log.folder):
            climb.add(row)

    def _observed(self, batch: Batch) -> Batch:
        async def sample(number: int) -> Row:
            self._climb.add(row := await batch.sample(number))
            return row

        return replace(batch, sample=sample)

    def _wanted(self) -> Iterator[Job]:
        climb, position = self._climb, self._climb.position
        for start, batch in self._arms:
            if batch.arm not in climb.arms:
                yield from (Job(start + number, batch, number) for number in range(batch.size))
        if not position.over:
            self._display.narrow(f"at depth {position.rungs[-1]:,}")
            first = (len(position.rungs) - 1) * climb.tasks
            for number in range(first, first + climb.tasks):
                yield from (Job(start + number, b, number) for start, b in self._arms if b.arm in climb.arms)

    @property
    def complete(self) -> bool:
        return all(self._done[job.id] for job in self._wanted())

    async def take(self) -> Job | None:
        while not (self._abandoned or self.complete):
            for job in self._wanted():
                if not (self._done[job.id] or job.id in self._taken):
                    self._taken.add(job.id)
                    return job
            self._moved.clear()
            await self._moved.wait()
        return None

    def finished(self) -> None:
        self._moved.set()

    def abandon(self) -> None:
        self._abandoned = True
        self._moved.set()
