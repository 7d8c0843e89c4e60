"""Puts an experiment's log or task file through the checks that all rows from outside pass."""

import datetime as dt
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from safetycase.base.doubts import Doubt
from safetycase.base.files import shown
from safetycase.base.problems import Problem
from safetycase.base.text import fold
from safetycase.evidence.doubts.origin import UNKNOWN_MODEL
from safetycase.evidence.doubts.outcomes import NO_OUTCOME
from safetycase.evidence.doubts.scene import Scene, Setting
from safetycase.evidence.files.results import ResultSet
from safetycase.evidence.measurement import examine, unmatched_values
from safetycase.evidence.routes import Routes, names_a_route
from safetycase.evidence.runs.rows import read_run
from safetycase.evidence.runs.runnable import Runnable
from safetycase.evidence.runs.sources import (
    PLACE_COLUMNS,
    UNIT,
    LeftOutError,
    picked,
    read_log,
    read_tasks,
    renamed,
    units_of,
)
from safetycase.kinds.monitor.deployment import paraphraser_of
from safetycase.kinds.monitor.design import Spec, TranscriptSpec
from safetycase.kinds.schema import TaskSpec
from safetycase.measures.counter import Rows
from safetycase.measures.definitions import Recipe
from safetycase.measures.evaluator import Evaluator
from safetycase.measures.expression import Call, Expression, Name, Tree
from safetycase.records.runs import StoredRun
from safetycase.tables.table import FALSE, Codes, Column, Table, combined, grouped

# Columns that a run writes itself, whatever its source has under the same names.
_OF_EVERY_RUN = frozenset(
    {"id", "item", "arm", "job", "task", "reasoning", "actions", "transcript", "tokens"}
)
_OF_TASK_RUNS = frozenset(
    {"depth", "target", "prompt", "output", "answer", "correct", "error", "stop_reason"}
)


@dataclass(frozen=True)
class Findings:
    """What the checks found in an experiment's source."""

    warnings: tuple[Problem, ...] = ()
    oldest_row: dt.date | None = None
    routes: Routes | None = field(default=None, repr=False)  # of the run's rows, by the source's columns
    notes: tuple[str, ...] = ()


def setting_of(runnable: Runnable, parts: Collection[str], date: dt.date | None, as_of: dt.date) -> Setting:
    """Return what the case says around an experiment's rows, if those are about these parts.

    The positive controls of its kind are left out, since they test the run and not its source.
    """
    case, spec = runnable.case, runnable.spec
    controls = (*runnable.experiment.spec.controls, *spec.controls)
    setting = Setting.of(case, runnable.node, spec, parts, runnable.cache)
    return replace(setting.dated(date, case.max_age(spec), as_of), required=(*spec.require, *controls))


def log_of(runnable: Runnable) -> TranscriptSpec | None:
    spec = runnable.experiment.spec
    return spec.transcripts if isinstance(spec, Spec) else None


def examine_source(
    runnable: Runnable, run: StoredRun | None, as_of: dt.date, date: dt.date | None = None
) -> Findings:
    """Check the whole file that an experiment draws on, with a run of this `date` or before there is one."""
    try:
        if log := log_of(runnable):
            return _examine_log(runnable, log, run, as_of)
        if (tasks := runnable.experiment.tasks) and tasks.file:
            return _examine_tasks(runnable, tasks, run, date or as_of, as_of)
    except LeftOutError as error:
        return Findings(notes=(str(error),))
    return Findings()


def _kind_names(runnable: Runnable) -> set[str]:
    """Return the columns that the experiment's kind makes."""
    spec = runnable.experiment.spec.model_copy(update={"by": ()})
    own = runnable.experiment.kind.design(spec, runnable.case.system).recipe
    return {*_OF_EVERY_RUN, *own.inputs(), *own.columns}


def _examine_log(runnable: Runnable, log: TranscriptSpec, run: StoredRun | None, as_of: dt.date) -> Findings:
    recipe, own = runnable.design.recipe, _kind_names(runnable)
    task = log.task.names if log.task else ["task_text"]
    extra = {*(recipe.inputs().keys() - own), *(map(fold, task) if "task" in _grouping(recipe) else ())}
    files = read_log(runnable.experiment.path, log, log.labels, extra, runnable.cache)
    table, labels = files.results.table, files.results.recipe
    table = _episodes(table, labels) if log.steps else table
    labelled = Rows(table, labels)
    scores = read_run(runnable.design, run, runnable.cache, also=PLACE_COLUMNS) if run else None
    origins = files.rows_scored(table, scores.table) if scores else np.zeros(0, np.intp)
    scored = _first_scores(scores, origins, table.size)
    rows = _scored_log(labelled, log, recipe, own, scores, scored)

    kept = labelled.selected != FALSE
    pending = kept & (scored < 0)
    if log.unknown_if:
        pending &= labelled.evaluator.truths(log.unknown_if) == FALSE
    setting, has_agent = _log_setting(runnable, min(files.results.dates, default=log.date), as_of)
    found, oldest = examine(Scene(rows, setting, source=table, pending=pending, unscored=~kept))
    # With no agent in the system, a log may be of any model: it cannot be of the monitor that scores it later.
    found = tuple(each for each in found if has_agent or each.code != UNKNOWN_MODEL.code)
    place = f'"by" and "unit" go in {shown(runnable.experiment.path)}, and other keys under its "transcripts"'
    warnings = (*files.results.warnings, *unmatched_values(labelled), *found)
    routes = None
    if scores:
        used = {*labels.reached(filter(None, [log.success])), fold(_strategy_column(log))}
        every = {**table.others, **table.columns}
        described = {name: picked(column, origins) for name, column in every.items() if name not in used}
        routes = _routes(scores, described, own, table.names)
    return Findings(tuple(_placed(each, place) for each in warnings), oldest, routes)


def _scored_log(
    labelled: Rows,
    log: TranscriptSpec,
    recipe: Recipe,
    own: set[str],
    scores: ResultSet | None,
    scored: Codes,
) -> Rows:
    """Return the whole log with the run's columns beside its own, and counted as the run is."""
    table, labels, given = labelled.table, labelled.recipe, labelled.evaluator.columns
    read = labels.inputs().keys()
    of_run = own | (recipe.inputs().keys() - table.columns.keys() - {"row"}) | (recipe.columns.keys() & read)
    made = Evaluator(scores.table, scores.recipe).columns if scores else {}
    columns = {
        f"_{name}": picked(made[name], scored) if name in made else Column.repeating(None, table.size)
        for name in of_run & {*recipe.inputs(), *recipe.columns, "id"}
        if f"_{name}" not in (*labels.columns, *table.columns)
    }
    columns[UNIT] = units_of(table, columns[UNIT].keys())
    columns["_all"] = Column.repeating("all", table.size)
    strategy = given.get("_strategy") or Column.repeating("attack", table.size)
    columns["_arm"] = combined(
        lambda attack, name: name if attack else "honest", [given["_attack"], strategy]
    )
    # Rows that were not scored have none of the run's columns, so those cannot be units or strata here.
    groups = {name: UNIT if name in map(fold, recipe.unit) else "_all" for name in of_run - {"attack"}}
    groups["arm"] = _strategy_column(log)
    task = log.task.tree if log.task else Name("task_text")
    if isinstance(task, Name) and fold(task.name) in table.columns:
        groups["task"] = task.name
    # Declarations elsewhere do not change how the run labelled its transcripts, so they must not calm the checks.
    whole = renamed(recipe, of_run, lambda name: name in of_run or name not in read, groups)
    return Rows(replace(table, columns={**table.columns, **columns}), _with_labels(whole, labels, log))


def _strategy_column(log: TranscriptSpec) -> str:
    if log.strategy is None:
        return "_arm"
    return log.strategy.tree.name if isinstance(log.strategy.tree, Name) else "_strategy"


def _episodes(table: Table, labels: Recipe) -> Table:
    """Return the first step that is scored of each episode, and every step that `where` removes."""
    kept = Rows(table, labels).selected != FALSE
    firsts = np.flatnonzero(kept)[grouped([table.column("_parent").keys()[kept]])[0]]
    return table.take(np.concatenate([np.sort(firsts), np.flatnonzero(~kept)]))


def _first_scores(scores: ResultSet | None, origins: Codes, size: int) -> Codes:
    """Return the run's row for each row of the log, or -1. Later rows score it again after an attacker's changes."""
    scored = np.full(size, -1, np.intp)
    if scores:
        order = np.argsort(scores.table.column("job").numbers(), kind="stable")
        order = order[origins[order] >= 0]
        rows, firsts = np.unique(origins[order], return_index=True)
        scored[rows] = order[firsts]
    return scored


def _with_labels(recipe: Recipe, labels: Recipe, log: TranscriptSpec) -> Recipe:
    """Add the expressions with which the run chose and labelled the transcripts."""
    return replace(
        recipe,
        where=(*labels.where, *recipe.where),
        columns={**recipe.columns, **labels.columns},
        measures={
            name: spec.model_copy(update={"unknown_if": spec.unknown_if or log.unknown_if})
            for name, spec in recipe.measures.items()
        },
        values={**labels.values, **recipe.values},
        ranges={**labels.ranges, **recipe.ranges},
        written=(*labels.written, *recipe.written),
    )


def _log_setting(runnable: Runnable, date: dt.date | None, as_of: dt.date) -> tuple[Setting, bool]:
    """Return the setting of a log, and whether the system has a model that could have made it."""
    system, instruments = runnable.case.system, runnable.experiment.instruments
    later = {*instruments, *(paraphraser_of(system, name) for name in instruments)}
    makers = [part for part in runnable.parts if part not in later and "threshold" not in system.parts[part]]
    setting = setting_of(runnable, makers, date, as_of)
    if setting.models:
        return setting, True
    return replace(setting, models=setting_of(runnable, instruments, date, as_of).models), False


def _examine_tasks(
    runnable: Runnable, tasks: TaskSpec, run: StoredRun | None, date: dt.date | None, as_of: dt.date
) -> Findings:
    recipe, own = runnable.design.recipe, _kind_names(runnable) | _OF_TASK_RUNS
    asked = {fold(name) for name in re.findall(r"\{([^{}]+)\}", tasks.prompt)}
    depth = {"depth": tasks.depth_column} if tasks.depth_column else {}
    extra = {*asked, *map(fold, depth.values()), *(recipe.inputs().keys() - own)}
    files = read_tasks(runnable.experiment.path, tasks, extra, runnable.cache)
    table = files.results.table
    of_run = own | (recipe.inputs().keys() - table.columns.keys() - {"row"})
    # Each arm gets the same tasks, so the run's own strata, such as arms, do not divide the file.
    columns = {
        f"_{name}": Column.repeating("all" if name in _grouping(recipe) else None, table.size)
        for name in of_run
        if f"_{name}" not in table.columns
    }
    questions = [table.columns[name].keys() + 1 for name in sorted(asked & table.columns.keys())]
    columns[UNIT] = units_of(table, grouped(questions)[1] if questions else np.arange(table.size))
    whole = _for_every_task(renamed(recipe, of_run, lambda name: name not in of_run, depth))
    rows = Rows(replace(table, columns={**table.columns, **columns}), whole)
    # A task is set before the run, so the file cannot tell the run's model, settings or date, or how it ended.
    setting, pending = setting_of(runnable, (), None, as_of), np.ones(table.size, bool)
    scene = Scene(rows, setting, source=table, pending=pending)
    given = {*asked, fold(tasks.target), *map(fold, depth.values())}
    recorded = table.columns.keys() - of_run - given
    # But an outcome that is copied from the file was measured earlier, and the run must not pass it off as new.
    if any(each.outcome and _copies(each.outcome.tree, whole.columns, recorded) for each in scene.relied):
        setting = setting_of(runnable, runnable.parts, date, as_of)
        scene = Scene(rows, setting, scene.counted, source=table, pending=pending)
    found, oldest = examine(scene)
    place = f"these are columns of {tasks.file}, and the keys go in {shown(runnable.experiment.path)}"
    warnings = (*files.results.warnings, *(each for each in found if each.code != NO_OUTCOME.code))
    routes = None
    if run:
        every = {**table.others, **table.columns}
        labels = {
            name
            for name in every.keys() - own - asked - {fold(tasks.target), "_file"}
            if 1 < every[name].count_distinct() <= table.size / 2
        }
        results = read_run(runnable.design, run, runnable.cache, also=labels)
        described = {name: column for name, column in results.table.columns.items() if name in labels}
        routes = _routes(results, described, own, table.names)
    return Findings(tuple(_placed(each, place) for each in warnings), oldest, routes)


def _copies(tree: Tree, computed: Mapping[str, Expression], recorded: Collection[str]) -> bool:
    """Return whether an outcome, or one of the conditions that it joins, reads only `recorded` columns.

    So `correct and leaked` copies an outcome from the file, and `answer == expected` does not.
    """
    if isinstance(tree, Call) and tree.op in ("and", "or", "not"):
        return any(_copies(each, computed, recorded) for each in tree.args)
    if isinstance(tree, Name) and (name := fold(tree.name)) in computed:
        return _copies(computed[name].tree, {k: v for k, v in computed.items() if k != name}, recorded)
    reached = Recipe(columns=computed).reached([Expression("", tree)])
    read = [name for name in reached if name in recorded or name not in computed]
    return bool(read) and all(name in recorded for name in read)


def _grouping(recipe: Recipe) -> set[str]:
    strata = (name for measure in recipe.measures.values() for name in measure.by or ())
    return set(map(fold, (*recipe.unit, *recipe.by, *strata)))


def _for_every_task(recipe: Recipe) -> Recipe:
    """Leave out the conditions that choose among a run's arms, since every task is put to each arm."""
    return replace(
        recipe,
        where=tuple(each for each in recipe.where if each in recipe.written),
        measures={
            name: spec.model_copy(update={"among": spec.among if spec.among in recipe.written else None})
            for name, spec in recipe.measures.items()
            if not spec.difference
        },
    )


def _routes(
    run: ResultSet, described: Mapping[str, Column], own: Collection[str], names: tuple[str, ...]
) -> Routes:
    """Return the routes of a run's rows: by its source's columns, and by those of its own that name a route."""
    needed = {*run.recipe.inputs(), *filter(names_a_route, run.table.columns)}
    columns = {name: column for name, column in run.table.columns.items() if name in needed}
    others = {f"source.{n}" if n in own else n: column for n, column in described.items()}
    table = Table(run.table.size, columns, (*names, *run.table.names), others)
    return Routes(Rows(table, run.recipe))


def _placed(problem: Problem, place: str) -> Problem:
    return replace(problem, hint=f"{problem.hint} ({place})") if isinstance(problem, Doubt) else problem
