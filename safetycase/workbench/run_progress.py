"""How far a run has got, and the bounds that its rows give so far. It is read from the run's own files."""

import time
from contextlib import suppress
from dataclasses import dataclass, replace

from safetycase.base.files import EscapeError
from safetycase.base.problems import InputError
from safetycase.evidence.cache import Cache
from safetycase.evidence.runs.rows import measure_run, read_prefix, read_run
from safetycase.evidence.runs.runnable import Runnable
from safetycase.records.rows import ROWS
from safetycase.records.runs import StoredRun
from safetycase.verdict import words
from safetycase.verdict.assessment import RequirementResult
from safetycase.verdict.history import checked
from safetycase.workbench.pages import name_of
from safetycase.workbench.run_words import spoken_limit

_REST = 5  # times as long as the last reading took, so that a large run does not keep the server busy


@dataclass(frozen=True)
class Gauge:
    """One requirement's bounds and limit, as places from 0 to 100 along its scale."""

    label: str
    said: str
    tone: str
    lower: float
    upper: float
    limit: float
    at_most: bool


@dataclass(frozen=True)
class Progress:
    done: int = 0
    most: int = 0  # 0 until the run has made its files
    gauges: tuple[Gauge, ...] = ()


class ProgressReader:
    """Reads by the case as it was when the run started, so that a later edit cannot hide the run."""

    def __init__(self, runnable: Runnable, alpha: float | None) -> None:
        self.title = name_of(runnable.node)
        self._runnable, self._alpha = runnable, alpha or runnable.case.policy.alpha
        self._last, self._due = Progress(), 0.0
        self._moved, self._started = time.monotonic(), time.time()

    @property
    def idle(self) -> float:
        """The seconds since a sample last ended."""
        return time.monotonic() - self._moved

    def read(self) -> Progress:
        if (start := time.monotonic()) >= self._due:
            # The run may be making its files, or be halfway through a row. The last reading then stands.
            with suppress(InputError, EscapeError, OSError):
                self._update()
            self._due = (now := time.monotonic()) + _REST * (now - start)
        return self._last

    def _update(self) -> None:
        own = self._runnable
        runs = Runnable(own.case, own.node, own.spec, Cache()).runs
        stages = [(run, stage) for run in runs for stage in (run, *run.extensions) if not stage.end]
        # An older run may have been abandoned. The one that is going on was written to last.
        stages = [(run, stage) for run, stage in stages if (stage.folder / ROWS).exists()]
        if not stages:
            return
        run, stage = max(stages, key=lambda each: (each[1].folder / ROWS).stat().st_mtime_ns)
        if not (header := stage.header) or (stage.folder / ROWS).stat().st_mtime < self._started:
            return
        done = (stage.folder / ROWS).read_bytes().count(b"\n")
        if done != self._last.done:
            self._moved = time.monotonic()
        most = sum(max(0, size - header.first) for size in header.sizes.values())
        self._last = replace(self._last, done=done, most=most)
        if done:
            tasks = header.first + done // len(header.sizes)
            self._last = replace(self._last, gauges=tuple(map(_gauge, self._results(run, tasks))))

    def _results(self, run: StoredRun, tasks: int) -> tuple[RequirementResult, ...]:
        design = self._runnable.design
        if run.header and run.header.stop:
            folders = [each.folder for each in (run, *run.extensions)]
            rows = read_prefix(design, run.header, folders, tasks, Cache())
        else:
            rows = read_run(design, run, Cache())
        return checked(self._runnable.spec.require, measure_run(rows, design), self._alpha)


def _gauge(result: RequirementResult) -> Gauge:
    bound, required = result.bound, result.requirement
    low, high = (-1.0 if bound.lost is not None else 0.0), 1.0
    if bound.span:
        low, high = bound.span.lower, bound.span.upper
    elif bound.is_horizon:
        high = 2 * required.limit or 1.0

    def place(value: float) -> float:
        return round(100 * min(max((value - low) / (high - low), 0), 1), 1)

    return Gauge(
        spoken_limit(required, words.limit(result)),
        f"{words.span(bound)}, from {words.counts(bound, ' of ')}" if bound.total else "No results yet",
        {"met": "good", "contradicted": "bad"}.get(result.outcome, "doubt"),
        place(bound.lower),
        place(bound.upper),
        place(required.limit),
        required.at_most,
    )
