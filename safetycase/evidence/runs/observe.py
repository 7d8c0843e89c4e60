"""Observes evidence that comes from an experiment's runs."""

import datetime as dt
import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from safetycase.base import actions
from safetycase.base.doubts import Doubt, Rule
from safetycase.base.files import relative, shown, where_is
from safetycase.base.limits import UNLIMITED
from safetycase.base.problems import InputError, Problem, command, counted
from safetycase.case.measured import measures_wanted
from safetycase.case.system import differences, within, worded_briefly
from safetycase.evidence.doubts.scene import Scene
from safetycase.evidence.files.results import ResultSet
from safetycase.evidence.labels.judged import labels_for
from safetycase.evidence.measurement import examine, illustrated
from safetycase.evidence.models import other_models
from safetycase.evidence.observation import FileSeen, Measured, Observation, RunSeen
from safetycase.evidence.runs.analysis import intended
from safetycase.evidence.runs.inputs import Findings, examine_source, setting_of
from safetycase.evidence.runs.replies import reply_remarks
from safetycase.evidence.runs.rows import measure_run, read_run
from safetycase.evidence.runs.runnable import Runnable
from safetycase.kinds.interface import Design, Searched
from safetycase.kinds.monitor.deployment import paraphraser_of
from safetycase.measures.counter import Rows
from safetycase.measures.g_mean import with_factors
from safetycase.measures.requirement import parse_requirement
from safetycase.records.rows import ROWS
from safetycase.records.runs import LEDGER, OUT, Header, StoredRun
from safetycase.tables.table import Table


def observe_runs(runnable: Runnable, as_of: dt.date, *, detail: bool) -> Observation:
    seen = Observation(synthetic=runnable.spec.synthetic)
    path = runnable.node.path(runnable.spec.eval)
    if not os.path.lexists(path):
        return replace(seen, missing=Problem(f"{shown(path)} does not exist", where_is(path), code="no-file"))
    try:
        seen = replace(seen, files=_files(runnable, [path]))
        experiment = runnable.experiment
        seen = replace(seen, test_equipment=experiment.test_equipment(runnable.case.system))
        kept = [file for run in runnable.runs if not run.unfetched for file in run.files]
        ledger = [file for file in [experiment.runs_folder / LEDGER] if file.exists()]
        seen = replace(seen, files=_files(runnable, [path, *experiment.files, *ledger, *kept]))
        runnable.check_measures()
        return _observed(runnable, seen, as_of, detail)
    except InputError as error:
        return replace(seen, invalid=(error.problem,))


def _files(runnable: Runnable, paths: list[Path]) -> tuple[FileSeen, ...]:
    return tuple(
        FileSeen(path, relative(path, runnable.case.path.parent), runnable.cache.digest(path, UNLIMITED))
        for path in paths
    )


def _observed(runnable: Runnable, seen: Observation, as_of: dt.date, detail: bool) -> Observation:
    run_it = command("run", runnable.case.name, runnable.node.id)
    # A run that never got a reply showed nothing, so it is no try.
    stored = [run for run in runnable.runs if run.started.date() <= as_of and not _is_blank(run)]
    runs = [_run_seen(runnable, run, as_of) for run in stored]
    faults = [_damaged(runnable, run) for run in stored if run.fault and not run.withdrawal]
    design = runnable.design
    seen = replace(
        seen, runs=tuple(runs), invalid=tuple(faults), controls=runnable.controls, method=design.method
    )
    finished = [
        (run, each) for run, each in zip(stored, runs, strict=True) if each.finished and not each.pilot
    ]
    current = [pair for pair in finished if pair[1].counts]
    if faults:
        return seen
    if not finished:
        paused = any(each.counts and each.withdrawn is None for each in runs)
        message = "its run has not finished" if paused else "the experiment has not been run"
        return replace(
            seen, missing=Problem(message, "run it", run_it, "not-run").offering(actions.PlanRun())
        )
    run, newest = (current or finished)[-1]
    if newest.withdrawn is not None or run.header is None:
        # An older pass does not come back: withdrawing must never be what makes a case supported.
        message = f"its newest run, {run.id}, is withdrawn"
        return replace(
            seen, missing=Problem(message, "run it again", run_it, "withdrawn").offering(actions.PlanRun())
        )
    header = run.header
    dates = [header.started.date(), *([header.data_date] if isinstance(header.data_date, dt.date) else [])]
    seen = replace(
        seen,
        date=None if header.data_date == "unknown" else min(dates),
        synthetic=seen.synthetic or header.synthetic or runnable.experiment.spec.synthetic,
        system=within(header.system, (*runnable.parts, *_once_bound(runnable, header))),
    )
    if newest.changes:
        code = "experiment-changed" if newest.same_system else "system-changed"
        message = f"since its run, {worded_briefly(newest.changes)}"
        return replace(
            seen, changed=(Problem(message, "run it again", run_it, code).offering(actions.PlanRun()),)
        )
    results, measured = read_run(design, run, runnable.cache), newest.measured or seen.measured
    if detail:
        with_texts = read_run(design, run, runnable.cache, detail=True)
        labels = labels_for(runnable.case, results, runnable.cache)
        measured = illustrated(measured, with_texts, runnable.spec.require, labels)
    remarks = [*design.notes, *design.remarks(results.table, header.facts)]
    if outdated := [
        each for each in remarks if isinstance(each, Problem) and each.code == "experiment-changed"
    ]:
        return replace(seen, changed=(replace(outdated[0], command=run_it),))
    remarks += reply_remarks(
        results.table, runnable.case.system, getattr(runnable.experiment.spec, "model", "")
    )
    date = seen.date and min([seen.date, *results.dates])
    found = _examined(runnable, run, results, date, as_of)
    return replace(
        seen,
        date=date,
        measured=_with_findings(measured, found),
        deciding=run.id,
        changed=(
            *other_models(results.models, runnable.case.system, runnable.parts),
            *_rebound(runnable, stored, header),
        ),
        notes=(
            *(each for each in remarks if isinstance(each, str)),
            *results.notes,
            *found.notes,
            *_stopping(run),
            *_rescoring(header),
        ),
        charts=design.plots,
        search=next((each for each in remarks if isinstance(each, Searched)), None),
        warnings=(
            *results.warnings,
            *found.warnings,
            *(_as_doubt(each) for each in remarks if isinstance(each, Problem)),
        ),
    )


def _rescoring(header: Header) -> Iterator[str]:
    if header.rescores:
        yield f"It took the samples and scores of run {header.rescores}, at another threshold, and counts as a further try."


def _stopping(run: StoredRun) -> Iterator[str]:
    if not (run.header and run.header.stop):
        return
    times = len(run.stages) - 1
    extended = f", and was extended {counted(times, 'time')}" if times else ""
    yield f"The run was set to stop once decided{extended}. Its bounds hold wherever it stops."
    if run.extensions and not run.extensions[-1].end:
        yield "An extension has not finished, and its rows do not count yet."


def _examined(
    runnable: Runnable, run: StoredRun, results: ResultSet, date: dt.date | None, as_of: dt.date
) -> Findings:
    """Check the run's rows, and the whole of the file that they were drawn from."""
    made = runnable.design.output is None
    setting = replace(
        setting_of(runnable, runnable.parts, date, as_of),
        required=(*runnable.spec.require, *runnable.controls),
        own_rows=made,
        own_unit=results.summed or (made and not (runnable.spec.unit or runnable.experiment.spec.unit)),
    )
    doubts, oldest = examine(Scene(Rows(results.table, results.recipe), setting))
    source = examine_source(runnable, run, as_of, date)
    warnings = {each.message: each for each in (*doubts, *source.warnings)}
    return replace(source, warnings=tuple(warnings.values()), oldest_row=oldest or source.oldest_row)


def _with_findings(measured: Measured, found: Findings) -> Measured:
    measures = {
        name: replace(
            each, routes=partial(found.routes.suspects, name) if each.routes and found.routes else each.routes
        )
        for name, each in measured.measures.items()
    }
    return replace(measured, measures=measures, oldest_row=found.oldest_row)


def _damaged(runnable: Runnable, run: StoredRun) -> Problem:
    message = f"run {run.id} cannot be trusted: {run.fault}"
    if run.unfetched:
        return Problem(message, "fetch it", "git lfs pull", "unfetched-run")
    hint = "restore it from version control or, if it cannot be restored, say what happened"
    return Problem(message, hint, _withdraw(runnable, run), "damaged-run").offering(actions.Withdraw(run.id))


def _once_bound(runnable: Runnable, header: Header) -> set[str]:
    """Other monitors that the run recorded as its own. Reviews of it covered them, and must stay current."""
    if runnable.spec.depends_on is not None or runnable.experiment.tested or runnable.experiment.spec.uses:
        return set()
    return runnable.experiment.other_monitors(runnable.case.system) & set(header.parts)


def _withdraw(runnable: Runnable, run: StoredRun) -> str:
    return command("withdraw", runnable.case.name, runnable.node.id, run.id, "--reason", "...")


def _is_blank(run: StoredRun) -> bool:
    if run.fault or run.end or run.withdrawal or not run.header or (run.folder / OUT).exists():
        return False
    return (rows := run.folder / ROWS).is_file() and not rows.stat().st_size


DOUBTFUL_RESULT = Rule(
    "doubtful-result",
    "seen",
    "A result shows a pattern that makes it hard to trust.",
    "The bounds are right for the rows, but the rows may not show what the model can do. Read the message, and "
    "look at the rows with safetycase explain CASE ID.",
)


def _as_doubt(remark: Problem) -> Doubt:
    """An installed kind has no codes of its own."""
    return remark if isinstance(remark, Doubt) else DOUBTFUL_RESULT.doubt(remark.message, remark.hint)


def _run_seen(runnable: Runnable, run: StoredRun, as_of: dt.date) -> RunSeen:
    withdrawal = run.withdrawal if run.withdrawal and (run.fault or run.withdrawal.date <= as_of) else None
    reason = withdrawal.reason if withdrawal else None
    if (header := run.header) is None:  # it may have been a finished try at this very system
        return RunSeen(run.id, run.started, finished=True, samples=0, withdrawn=reason)
    changes = tuple(runnable.changes(header))
    samples = run.stages[-1].end.tasks if run.stages and run.stages[-1].end else None
    seen = RunSeen(
        run.id, run.started, bool(run.end), samples or header.samples, header.pilot, reason, changes
    )
    seen = replace(seen, rescored=bool(header.rescores), setting=runnable.setting(header))
    if not run.end:
        return seen
    seen = replace(seen, intended=intended(runnable, run, header, same_system=seen.same_system))
    try:
        design = runnable.design if seen.same_system else runnable.design_then(header, runnable.spec)
        results = read_run(design, run, runnable.cache)
        seen = replace(seen, tasks=_tasks(runnable, design, results.table))
        measured = measure_run(results, design, labels=labels_for(runnable.case, results, runnable.cache))
    except InputError as error:
        if seen.counts and reason is None:
            raise InputError(f"run {run.id}: {error}", error.problem.hint) from None
        return seen  # today's measures need not fit the rows of another experiment
    # Only controls in force both then and now: a stricter one, added later, must not bury an earlier failure.
    now = (*runnable.controls, *runnable.spec.require)
    controls = tuple(
        then for then in map(parse_requirement, header.controls) if any(each.implies(then) for each in now)
    )
    return replace(seen, measured=measured, controls=controls)


def _tasks(runnable: Runnable, design: Design, table: Table) -> frozenset[str]:
    """Return the run's tasks, less those of arms that serve only as positive controls."""
    if not (items := table.columns.get("item")):
        return frozenset()
    wanted = runnable.cache.get(("wanted", runnable.case), lambda: measures_wanted(runnable.case))
    asked = {*wanted.get(runnable.node.id, ()), *(each.measure for each in runnable.spec.require)}
    controls = {arm for each in runnable.controls for arm in design.drawn_from.get(each.measure, ())}
    controls -= {
        arm for name in with_factors(asked, design.recipe) for arm in design.drawn_from.get(name, ())
    }
    arms = table.column("arm")
    counted = np.array([arm not in controls for arm in arms.values])[arms.codes]
    return frozenset(str(item) for item in items.take(np.flatnonzero(counted)).values if item is not None)


def _rebound(runnable: Runnable, stored: list[StoredRun], header: Header) -> Iterator[Problem]:
    """Scoring old transcripts again does not make them those of a new agent."""
    system = runnable.case.system
    watchers = {name for name, part in system.parts.items() if "threshold" in part}
    watchers |= {
        *runnable.experiment.instruments,
        *filter(None, (paraphraser_of(system, name) for name in watchers)),
    }
    makers = [part for part in runnable.parts if part not in watchers]
    if not (source := within(header.experiment, runnable.design.recordings)):
        return
    for run in stored:
        if (
            not run.header
            or run.withdrawal
            or within(run.header.experiment, runnable.design.recordings) != source
        ):
            continue
        if changes := differences(within(run.header.system, makers), within(runnable.identity, makers)):
            message = f"run {run.id} took these transcripts for those of another system: {changes[0]}"
            hint = "make new transcripts or, if that run was mistaken, say how"
            yield Problem(message, hint, _withdraw(runnable, run), "old-transcripts").offering(
                actions.Withdraw(run.id)
            )
            return
