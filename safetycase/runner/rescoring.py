"""After a change of threshold alone, a run takes its samples and their scores from the run before it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from safetycase.evidence.runs.runnable import Runnable
from safetycase.kinds.interface import Batch, Rescoring, Row
from safetycase.monitors.measured import used_other_prompt
from safetycase.records.rows import DIGESTS, Texts, read_facts
from safetycase.records.runs import StoredRun
from safetycase.records.usage import COLUMN


def run_to_rescore(runnable: Runnable) -> StoredRun | None:
    """Only the newest will do: to pick among several would be to choose the luckiest."""
    real = [run for run in runnable.runs if not (run.header and run.header.pilot)]
    if not real or (run := real[-1]).header is None or not run.end or run.withdrawal:
        return None
    changes = runnable.changes(run.header)
    # A run that stopped when decided was decided at the old threshold, and may have too few samples for this one.
    fixed = not (run.header.stop or runnable.experiment.spec.stop)
    only_threshold = changes and all(change.of_threshold for change in changes)
    return run if fixed and only_threshold and not used_other_prompt(runnable, run) else None


def rescored(run: StoredRun, batches: Sequence[Batch]) -> list[Batch] | None:
    """None unless every arm can go on from its stored rows."""
    stored, first, found = _Stored(run), 0, []
    for batch in batches:
        if batch.rescoring is None:
            return None
        found.append(stored.batch(batch, batch.rescoring, first))
        first += batch.size
    return found


class _Stored:
    def __init__(self, run: StoredRun) -> None:
        self._folder, self._texts = run.folder, Texts(run.folder)

    @cached_property
    def _facts(self) -> dict[int, Row]:
        return {row["job"]: row for row in read_facts(self._folder)}

    def batch(self, batch: Batch, rescoring: Rescoring, first: int) -> Batch:
        async def sample(number: int) -> Row:
            return await rescoring.again(self._whole(first + number))

        asks = rescoring.asks([self._facts[job] for job in range(first, first + batch.size)])
        again = replace(batch, sample=sample, asks=asks, warnings=())
        if len(asks) > 1:  # a paraphraser rewords the earlier steps too
            return again
        return replace(again, requests_in_all=round(sum(ask.requests for ask in asks) * batch.size))

    def _whole(self, job: int) -> Row:
        row = {name: value for name, value in self._facts[job].items() if not name.startswith(COLUMN)}
        texts = {name: self._texts[digest].value for name, digest in row.pop(DIGESTS, {}).items()}
        return row | texts | {"tokens": 0}
