"""Takes one prepared run from its header to its end."""

from contextlib import suppress
from pathlib import Path

from safetycase.base import clock
from safetycase.base.problems import InputError
from safetycase.evidence.runs.rows import read_run
from safetycase.evidence.runs.table import labels_of
from safetycase.evidence.unlisted import sources_of, unlisted_inputs
from safetycase.kinds.interface import Program
from safetycase.models.caps import Caps
from safetycase.models.file_reads import files_read_by
from safetycase.models.journal import Journal
from safetycase.models.traffic import Control
from safetycase.pipeline import assess
from safetycase.records.rows import RowLog, read_facts
from safetycase.records.runs import OUT, StoredRun, Totals, discard_run, end_run, start_run
from safetycase.records.unlisted import add_unlisted
from safetycase.records.usage import COLUMN, ArmUsage, usage_of
from safetycase.runner.estimates import with_expected
from safetycase.runner.ladder.climb import Climb
from safetycase.runner.ladder.order import RungByRung
from safetycase.runner.order import ArmByArm, Order, TaskByTask, arm_of
from safetycase.runner.prepare import Prepared
from safetycase.runner.progress import Display, showing
from safetycase.runner.scheduler import at_once, run_to_end, work_through
from safetycase.runner.stopping import StopRule


def execute(prepared: Prepared, *, progress: bool, caps: Caps | None = None) -> Totals:
    """The caller holds the guard of the runs folder."""
    parent = prepared.extends.folder if prepared.extends else prepared.runnable.experiment.runs_folder
    folder = prepared.resumes.folder if prepared.resumes else start_run(parent, prepared.header)
    prepared.setup.folder = prepared.extends.folder if prepared.extends else folder
    try:
        if isinstance(prepared.work, Program):
            totals = Totals(_program(prepared, prepared.work, folder))
        else:
            with showing(prepared.runnable.node.id, prepared.planned, quiet=not progress) as display:
                totals = _samples(prepared, folder, caps or Caps.of(), display)
    finally:
        if folder.exists():  # a run that learnt nothing has been discarded
            read = files_read_by(sources_of(prepared.runnable))
            add_unlisted(folder, unlisted_inputs(prepared.runnable, read))
    end_run(folder, prepared.header, clock.now(), totals)
    return totals


def _samples(prepared: Prepared, folder: Path, caps: Caps, display: Display) -> Totals:
    header, journal = prepared.header, Journal(folder)
    labels = labels_of(prepared.runnable.design.recipe)
    jobs = header.samples * len(header.sizes) if header.stop else prepared.planned
    with RowLog(folder, jobs, labels) as log:
        try:
            display.advance(log)
            order = _order(prepared, log, journal, display)
            # Someone who runs again after that stop has chosen to go on.
            stop_at_cut_offs = not (log.rows or prepared.extends)
            control = Control(caps, stop_at_cut_offs, on_wait=display.wait, on_reply=display.replied)
            run_to_end(work_through(prepared, order, log, journal, control, display))
            if log.errors == log.rows and not prepared.extends:
                journal.remove()
                hint = "check the server and the part's settings"
                raise InputError("no request got a reply that could be used", hint)
        except (InputError, KeyboardInterrupt):
            # Nothing was learnt about the model, so this was no try. But an extension's unknowns stay.
            if log.rows == (0 if prepared.extends else log.errors) and not journal.has_replies():
                with suppress(InputError, OSError):
                    discard_run(folder)
            raise
    journal.remove()
    return Totals(
        log.rows, log.tokens, order.whole if isinstance(order, TaskByTask) else None, _usage(prepared, folder)
    )


def _order(prepared: Prepared, log: RowLog, journal: Journal, display: Display) -> Order:
    if isinstance(climb := prepared.setup.depths, Climb):
        return RungByRung(climb, prepared.batches, log, display)
    if prepared.header.stop:
        return _task_by_task(prepared, log, journal, display)
    return ArmByArm(prepared.batches, log.done)


def _task_by_task(prepared: Prepared, log: RowLog, journal: Journal, display: Display) -> TaskByTask:
    header, runnable, tasks = prepared.header, prepared.runnable, prepared.setup.order
    rule = StopRule(runnable, prepared.run_header, assess(runnable.case))
    ended = [stage.folder for stage in prepared.extends.stages] if prepared.extends else []
    before = rule.standing(ended, header.first) if ended else None
    earliest = tasks.tasks_to_see_all_strata(header.offset, header.samples) if tasks else 0

    def decided(taken: int) -> bool:
        if (standing := rule.standing([*ended, log.folder], taken)) is None:
            return False
        display.narrow(str(standing))
        # A run that had met everything is extended for narrower bounds, so it takes all that was asked.
        return standing.refused or (standing.met and taken >= earliest and not (before and before.met))

    return TaskByTask(
        prepared.batches,
        log.done,
        journal.started,
        range(header.first, header.samples),
        at_once(prepared),
        lambda taken: tasks is None or tasks.starts_unit(header.offset + taken),
        decided,
    )


def _usage(prepared: Prepared, folder: Path) -> dict[str, ArmUsage]:
    """Return what each arm took. A row that spent tokens and does not say where would make that look too little."""
    rows = (
        row for row in read_facts(folder) if not row["tokens"] or any(name.startswith(COLUMN) for name in row)
    )
    usage = usage_of(rows, arm_of(prepared.header))
    return {each.arm: with_expected(usage[each.arm], each) for each in prepared.batches if each.arm in usage}


def _program(prepared: Prepared, program: Program, folder: Path) -> int:
    runnable = prepared.runnable
    try:
        (folder / OUT).mkdir()
        program.write(folder / OUT)
        written = StoredRun(prepared.header.id, folder, prepared.header.file, prepared.header)
        return read_run(runnable.design, written, runnable.cache).table.size
    except (InputError, KeyboardInterrupt):
        # Whatever it wrote may have shown how the run was going, so only a run that wrote nothing is no try.
        if not any(path.is_file() for path in (folder / OUT).rglob("*")):
            discard_run(folder)
        raise
