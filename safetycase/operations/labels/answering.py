"""Records what people say of rows. An answer is never replaced, so answering again cannot erase an error."""

from collections.abc import Mapping
from dataclasses import dataclass

from safetycase.base import clock
from safetycase.base.problems import InputError, shortened, suggest
from safetycase.base.text import fold, printable
from safetycase.case.model import Case
from safetycase.evidence.cache import Cache
from safetycase.operations.labels.checking import Checkable, checkable
from safetycase.recording import record_looks
from safetycase.records.comments import CHARACTERS, NAME_CHARACTERS
from safetycase.records.labels import Check, Label, add_line
from safetycase.records.pins import lock_path
from safetycase.records.stored import exclusive
from safetycase.verdict.sign_offs import NOBODY, person


@dataclass(frozen=True)
class Recorded:
    added: int  # rows with a new answer
    waiting: int  # drawn rows that still have none
    conflicts: int = 0  # rows whose new answer differs from an earlier one


def record_answers(
    case: Case,
    node_id: str,
    answers: Mapping[str, Mapping[str, Label]],
    by: str,
    *,
    data: str,
    notes: Mapping[str, str] | None = None,
    cache: Cache | None = None,
) -> Recorded:
    """Record answers by row key, then by column. Each is one of the column's choices, or None for "cannot tell"."""
    by, cache = _name(by), cache or Cache()
    with exclusive(lock_path(case.path)):
        rows = checkable(case, node_id, cache)
        if data != rows.data:
            raise InputError(
                f'the data of "{node_id}" have changed since these rows were drawn', "draw again"
            )
        if strangers := answers.keys() - rows.drawn:
            hint = "to report a row that you chose yourself, dispute it"
            raise InputError(f'the row "{shortened(min(strangers))}" was not drawn', hint)
        given = {key: _labels(rows, values) for key, values in answers.items() if values}
        kept = {key: note for key in given if (note := _note((notes or {}).get(key, "")))}
        new = {
            key: values
            for key, values in given.items()
            if not any(_repeats(old, by, values, kept.get(key, "")) for old in rows.answers_to(key))
        }
        conflicts = sum(
            any(
                old.values.get(name, label) != label
                for old in rows.answers_to(key)
                for name, label in values.items()
            )
            for key, values in new.items()
        )
        if new:
            kept = {key: note for key, note in kept.items() if key in new}
            add_line(case, rows.line("answers", by=by, answers=new, notes=kept))
            record_looks(case, clock.today(), cache)
    waiting = sum(not rows.is_answered(key, also=new.get(key, ())) for key in rows.drawn)
    return Recorded(len(new), waiting, conflicts)


def dispute(
    case: Case,
    node_id: str,
    row: str,
    values: Mapping[str, Label],
    by: str,
    note: str = "",
    cache: Cache | None = None,
) -> None:
    """Record a check of a row that someone chose, by its key. With no `values`, it is only a comment."""
    by, note, cache = _name(by), _note(note), cache or Cache()
    if not (values or note):
        raise InputError("there is nothing to record", "give the label that you think is right, or a comment")
    with exclusive(lock_path(case.path)):
        rows = checkable(case, node_id, cache)
        if rows.judged.keys.row(row) is None:
            raise InputError(f'"{node_id}" no longer has this row', "open the evidence again")
        given = _labels(rows, values)
        if not any(
            old.disputed and _repeats(old, by, given, note) for old in rows.labels.checks.get(row, ())
        ):
            add_line(
                case, rows.line("dispute", by=by, answers={row: given}, notes={row: note} if note else {})
            )
            record_looks(case, clock.today(), cache)


def _repeats(old: Check, by: str, values: Mapping[str, Label], note: str) -> bool:
    return person(old.by) == person(by) and old.values == values and note in ("", old.note)


def _labels(rows: Checkable, values: Mapping[str, Label]) -> dict[str, Label]:
    asked, labels = {fold(each.column): each for each in rows.asked}, {}
    for name, value in values.items():
        if not (question := asked.get(fold(name))):
            raise InputError(f'"{shortened(name)}" is not a judged column', suggest(name, asked, "those"))
        labels[question.column] = question.label(value)
    return labels


def _name(written: str) -> str:
    name = " ".join(printable(written).split())
    if name == NOBODY or not any(map(str.isalnum, name)) or len(name) > NAME_CHARACTERS:
        hint = f"give the name of whoever checked the rows, in up to {NAME_CHARACTERS} characters"
        raise InputError("a check needs a name", hint)
    return name


def _note(written: str) -> str:
    if len(note := printable(written).strip()) > CHARACTERS:
        raise InputError(f'the note "{shortened(note)}" is too long', f"give up to {CHARACTERS:,} characters")
    return note
