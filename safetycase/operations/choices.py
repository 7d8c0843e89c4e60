"""Records a comparison or a calibration as a look, so that its rows cannot later count for what it chose."""

from collections.abc import Iterable

from safetycase.base import clock
from safetycase.evidence.history.sketches import sketches_of
from safetycase.evidence.pinned.sources import Pinnable
from safetycase.evidence.runs.runnable import Runnable
from safetycase.measures.counter import Rows
from safetycase.recording import record_choice
from safetycase.records.ledger import LookEntry, LookKind, RowSketch, short_digest
from safetycase.verdict.entries import task_sample


def record_tasks(kind: LookKind, source: Runnable, tasks: Iterable[object]) -> None:
    _record(kind, source, task_sample(str(task) for task in tasks if task is not None), ())


def record_rows(kind: LookKind, source: Pinnable) -> None:
    """The rows are read as `check` reads them, so that it finds the same columns."""
    if isinstance(found := source.counting(source.locate()[0], clock.today()), tuple):
        _record(kind, source, (), sketches_of(Rows(found[0].table, found[0].recipe)))


def _record(
    kind: LookKind, source: Pinnable | Runnable, tasks: tuple[str, ...], rows: tuple[RowSketch, ...]
) -> None:
    entry = LookEntry(
        kind=kind,
        time=clock.now(),
        node=source.node.id,
        data=short_digest([tasks, [each.total for each in rows]]),
        outcome="unjudged",
        setting=source.setting(),
        tasks=tasks,
        rows=rows,
    )
    record_choice(source.case, entry)
