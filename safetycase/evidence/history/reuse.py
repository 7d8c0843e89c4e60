"""Data that chose something never count for it. This finds the rows and tasks that did."""

from collections.abc import Iterator
from contextlib import suppress

from safetycase.base.doubts import Doubt, Rule
from safetycase.base.problems import InputError, counted
from safetycase.case.evidence_schema import EvidenceSpec, ResultsEvidence
from safetycase.evidence.history.looks import NOW, History
from safetycase.evidence.history.questions import counting_keys, field_key, is_task_file
from safetycase.evidence.history.sketches import overlap_of
from safetycase.evidence.observation import Look
from safetycase.evidence.pinned.sources import Pinnable
from safetycase.measures.counter import Rows
from safetycase.records.ledger import LookEntry

REUSED_TASKS = Rule(
    "reused-tasks",
    "seen",
    "Tasks or rows that helped to choose the system are also counted as evidence for it.",
    "A monitor, a threshold or a prompt looks better on the data that it was chosen on than it really is. That goes "
    "for the data of a pilot, a comparison, a calibration, and a run after which something was changed. Measure "
    "fresh tasks.",
)
_FRESH = "whatever was chosen on these will look better than it is, so measure fresh ones"


def reused_tasks(history: History, looks: tuple[Look, ...], model: str, *, recorded: bool) -> Iterator[Doubt]:
    """Yield a doubt if the deciding run shares tasks with an earlier look that chose something.

    `model` is the field that names the tested model: trying another model on the same tasks tunes nothing.
    `recorded` says that the tasks are stored transcripts, which a comparison under any node may have used.
    """
    if not (deciding := next((look for look in looks if look.deciding), None)) or not (run := deciding.run):
        return
    choices = [
        (_described(entry), set(entry.tasks), entry.data) for entry in _choices(history, deciding, recorded)
    ]
    for look in looks[: looks.index(deciding)]:
        tasks = look.tasks
        # Adding to a file of tasks or transcripts tunes nothing. Taking some out of it may.
        grown = tasks <= run.tasks
        tuned = {name for name in look.changed or () if not (grown and is_task_file(name))} - {
            field_key(model)
        }
        # Scoring the same samples at another threshold is paid for in α.
        paid = run.rescored and all(name.endswith(".threshold") for name in tuned)
        if not look.is_try:
            choices.append((f"run {look.data}, a pilot", set(tasks), look.data))
        elif tuned and not paid:
            change = look.run.changes[0] if look.run and look.run.changes else "something was changed"
            choices.append((f"run {look.data}, after which {change}", set(tasks), look.data))
    for what, earlier, data in choices:
        if shared := len(earlier & run.tasks):
            message = f'{counted(shared, "task")} of "{history.node.id}" were also in {what}'
            yield REUSED_TASKS.doubt(message, _FRESH, tasks=shared, run=data)
            return


def reused_rows(history: History, looks: tuple[Look, ...], source: Pinnable) -> Iterator[Doubt]:
    """Yield a doubt if the pinned rows are those of an earlier comparison or calibration."""
    deciding = next((look for look in looks if look.deciding), None)
    choices = (
        [(entry, entry.rows) for entry in _choices(history, deciding, True) if entry.rows] if deciding else []
    )
    if not (choices and isinstance(source.spec, ResultsEvidence)):
        return
    with suppress(InputError):  # the node's own status reports rows that cannot be read
        if isinstance(found := source.counting(source.locate()[0], history.as_of), tuple):
            rows = Rows(found[0].table, found[0].recipe)
            for entry, sketches in choices:
                if overlap_of(sketches, rows) is not None:
                    message = f'the rows of "{history.node.id}" were also in {_described(entry)}'
                    yield REUSED_TASKS.doubt(message, _FRESH, run=entry.data)
                    return


def _choices(history: History, deciding: Look, of_any_node: bool) -> Iterator[LookEntry]:
    """Yield the comparisons and calibrations that came before today's system and question were fixed."""
    fixed, setting = deciding.time, deciding.last.setting if deciding.last else history.setting
    if not deciding.run:
        same = (entry.time for entry in deciding.entries.values() if entry.setting == setting)
        # The question may have been changed since the last entry, with no new pin.
        asked = deciding.last and deciding.last.question
        assert isinstance(history.node.spec, EvidenceSpec)
        fixed = next(same) if asked and asked.keys == counting_keys(history.node.spec) else NOW
        setting = setting if fixed != NOW else history.setting
    for entry in history.ledger.choices if of_any_node else history.own.values():
        # A calibration whose threshold was never taken up chose nothing.
        unused = entry.kind == "calibration" and entry.setting == setting
        if entry.kind in ("comparison", "calibration") and entry.time < fixed and not unused:
            yield entry


def _described(entry: LookEntry) -> str:
    return f"the {entry.kind} of {entry.time.date()}"
