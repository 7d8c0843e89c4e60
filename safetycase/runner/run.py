"""Runs the experiments of a case, and says what each run showed."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from os import PathLike

from safetycase.base.problems import InputError, Problem, counted
from safetycase.case.model import Case
from safetycase.evidence.cache import Cache
from safetycase.evidence.history.ledger import read_ledger
from safetycase.models.caps import Caps, PausedError
from safetycase.models.traffic import Control
from safetycase.pipeline import assess, load
from safetycase.recording import record
from safetycase.records.rows import read_facts
from safetycase.records.runs import Totals
from safetycase.runner.execute import execute
from safetycase.runner.ladder.climb import Climb
from safetycase.runner.plan import plan
from safetycase.runner.prepare import Prepared, prepare
from safetycase.runner.progress import Display, showing
from safetycase.runner.scheduler import connected, run_to_end
from safetycase.runner.selection import guarded, runnable_of
from safetycase.verdict.assessment import MeasureResult, RequirementResult, Status
from safetycase.verdict.bounds import measure
from safetycase.verdict.history import checked


@dataclass(frozen=True, repr=False)
class Run:
    """What one run showed."""

    id: str
    node: str
    pilot: bool
    status: Status  # of the evidence afterwards; a pilot does not change it
    rows: int
    tokens: int
    measures: Mapping[str, MeasureResult]
    requirements: tuple[RequirementResult, ...]
    controls: tuple[RequirementResult, ...]
    problems: tuple[Problem, ...]  # why the status is not what this run alone would give
    finished: bool = True  # False if a cap stopped it; `problems` then says so
    tasks: int | None = None  # how many it has taken, if it stops when decided
    climbed: str = ""  # for a pilot that climbs: where the model failed, in words

    def __repr__(self) -> str:
        outcome = "a pilot" if self.pilot else self.status
        return f"<Run {self.id} of {self.node}: {outcome if self.finished else 'paused'}, {counted(self.rows, 'row')}>"


def run(
    case: Case | str | PathLike[str],
    *ids: str,
    everything: bool = False,
    pilot: bool = False,
    samples: int | None = None,
    more: int | None = None,
    max_cost: float | None = None,
    max_tokens: int | None = None,
    progress: bool = True,
) -> dict[str, Run]:
    """Run the experiments that are missing or stale, or those named, and give each node's run.

    This executes the case's code and calls its models. After an interrupt, the same call goes on from there.
    """
    case = case if isinstance(case, Case) else load(case)
    caps = Caps.of(max_tokens, max_cost)
    planned = plan(case, *ids, everything=everything, pilot=pilot, samples=samples, more=more)
    planned.check(caps)
    if progress:
        for each in planned.experiments.values():
            for warning in each.warnings:
                print(f"{each.node}: warning: {warning}", file=sys.stderr)
    runs = run_each(case, list(planned.experiments), samples, more, caps, pilot=pilot, progress=progress)
    return {each.node: each for each in runs}


def run_each(
    case: Case,
    nodes: Sequence[str],
    samples: int | None,
    more: int | None,
    caps: Caps,
    *,
    pilot: bool,
    progress: bool = True,
) -> Iterator[Run]:
    """Each run as it ends. After one that a cap has stopped there are no more."""

    def prepared_now(node: str) -> Prepared:
        return prepare(runnable_of(case, node), samples, pilot=pilot, more=more)

    read_ledger(case, Cache())  # a damaged lock must stop the run before it is paid for
    if len(nodes) > 1:
        _probe_ahead(list(map(prepared_now, nodes)), caps, progress)
    for node in nodes:
        with guarded(case, node):
            # From the files as they are now: another run may have ended since the plan was made.
            prepared = prepared_now(node)
            try:
                if prepared.climb:
                    prepared = prepared.climb
                    execute(prepared, progress=progress, caps=caps)
                    record(case, Cache())
                    prepared = prepared_now(node)
                    if progress:
                        print(f"{node}: {prepared.setup.depths}", file=sys.stderr)
                totals = execute(prepared, progress=progress, caps=caps)
            except PausedError as error:
                record(case, Cache())
                run = _paused(prepared, error.problem)
            except (InputError, KeyboardInterrupt):
                # A run that broke off is a look too, and its folder may be deleted.
                with suppress(InputError):
                    record(case, Cache())
                raise
            else:
                run = _judged(prepared, totals)
        yield run
        if not run.finished:
            return


def _probe_ahead(runs: Sequence[Prepared], caps: Caps, progress: bool) -> None:
    """A part that only the last experiment calls must not fail after the others have been paid for."""

    async def probe(prepared: Prepared, display: Display) -> None:
        async with connected(prepared, Control(caps, on_wait=display.wait)):
            pass

    def needs(prepared: Prepared) -> set[tuple[str, object]]:
        return {
            *prepared.probes.items(),
            *((name, False) for name in prepared.probes),
            *prepared.setup.features,
        }

    probed = needs(runs[0])
    for prepared in runs[1:]:
        if needs(prepared) - probed:
            probed |= needs(prepared)
            with (
                suppress(PausedError),
                showing(prepared.runnable.node.id, prepared.planned, quiet=not progress) as shown,
            ):
                run_to_end(probe(prepared, shown))


def _paused(prepared: Prepared, why: Problem) -> Run:
    header, node = prepared.run_header, prepared.runnable.node.id
    run = prepared.runnable.experiment.runs_folder / header.id
    folder = run / prepared.header.id if prepared.extends else run
    tokens = [row["tokens"] for row in read_facts(folder)] if folder.exists() else []
    status = assess(prepared.runnable.case).nodes[node].status
    return Run(
        header.id, node, header.pilot, status, len(tokens), sum(tokens), {}, (), (), (why,), finished=False
    )


def _judged(prepared: Prepared, totals: Totals) -> Run:
    runnable, header = prepared.runnable, prepared.run_header
    cache = Cache()
    record(runnable.case, cache)
    result = assess(runnable.case, cache=cache).nodes[runnable.node.id]
    ends = [stage.end for stage in prepared.extends.stages if stage.end] if prepared.extends else []
    rows, tokens = (
        totals.rows + sum(end.rows for end in ends),
        totals.tokens + sum(end.tokens for end in ends),
    )
    run = Run(
        header.id,
        runnable.node.id,
        header.pilot,
        result.status,
        rows,
        tokens,
        {},
        (),
        (),
        result.problems,
        tasks=totals.tasks,
        climbed=climb.finding if isinstance(climb := prepared.setup.depths, Climb) else "",
    )
    tries = result.evidence.runs if result.evidence else ()
    own = next((each for each in tries if each.run.id == header.id), None)
    if own is None or (measured := own.run.measured) is None:
        return run
    return replace(
        run,
        measures={name: measure(tallies, own.alpha) for name, tallies in measured.measures.items()},
        requirements=own.requirements,
        controls=checked(runnable.controls, measured, runnable.case.policy.alpha),
        problems=() if header.pilot or own.outcome == result.status else result.problems,
    )
