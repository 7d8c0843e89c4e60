"""Rows keep the system and the date of their first pin. This finds the earlier pins of a node's rows."""

import datetime as dt
from collections.abc import Sequence

import numpy as np

from safetycase.base.problems import InputError
from safetycase.case.evidence_schema import ResultsEvidence
from safetycase.evidence.files.paths import Located
from safetycase.evidence.history.ledger import Ledger
from safetycase.evidence.history.sketches import Relation, relation, sketch_of
from safetycase.evidence.pinned.sources import Pinnable
from safetycase.measures.counter import Rows
from safetycase.records.ledger import LookEntry, contents_digest
from safetycase.records.pins import Pin
from safetycase.tables.table import FALSE


class RowHistory:
    """Compares the rows that one `pin` command pins with all those in the ledger."""

    def __init__(self, ledger: Ledger, time: dt.datetime, today: dt.date) -> None:
        self._ledger, self._time, self._today = ledger, time, today
        self._sketched = [entry for entry in ledger.entries.values() if entry.kind == "pin" and entry.rows]
        self.entries: list[LookEntry] = []  # what the ledger should record of the new rows

    def note(self, source: Pinnable, files: list[Located], fresh: Pin, known: Sequence[Pin]) -> Pin | None:
        """Note how the rows stand to earlier ones, and return the last pin of any of them."""
        if not isinstance(source.spec, ResultsEvidence):
            return None
        contents = contents_digest(fresh.contents)
        entry = LookEntry(
            kind="window" if source.spec.window else "pin",
            time=self._time,
            node=source.node.id,
            data=self._ledger.data_of(contents),
            outcome="unjudged",
            contents=contents,
            dated=fresh.dated,
            setting=source.setting(),
        )
        if source.spec.window:
            self._note_live(source, entry)
            return None
        try:
            results = source.read(files)
            rows = np.flatnonzero(Rows(results.table, results.recipe).selected != FALSE)
        except InputError:  # `check` reports rows that cannot be read
            return None
        found: dict[str, Relation] = {
            old.data: how
            for old in self._sketched
            if old.rows and (how := relation(old.rows, results.table, rows))
        }
        if not any(old.contents == contents and old.node == entry.node for old in self._sketched):
            own = {old.data for old in self._ledger.by_node.get(entry.node, {}).values()}
            same = (data for data, how in found.items() if how == "same" and data in own)
            cut = (data for data, how in found.items() if how == "part")
            kin = [old for old in self._sketched if old.data in found]
            changes = {
                "data": next(same, entry.data),
                "rows": sketch_of(results.table, rows),
                "overlaps": tuple(sorted({*found, *(data for old in kin for data in old.overlaps)})),
                "cut_from": tuple(sorted({*cut, *(data for old in kin for data in old.cut_from)})),
            }
            self.entries.append(entry.model_copy(update=changes))
        earlier = [
            old for old in self._ledger.entries.values() if old.data in found and _is_about(old, entry)
        ]
        return _as_pin(earlier[-1], fresh, entry, known) if earlier else None

    def _note_live(self, source: Pinnable, entry: LookEntry) -> None:
        """A new schedule judges rows that have been seen, unless the system is new or `since` is still to come."""
        since, own = source.results_spec.since, self._ledger.by_node.get(entry.node, {}).values()
        earlier = {old.data for old in own if old.kind == "window" and _system(old) == _system(entry)}
        if earlier and entry.data not in earlier and not (since and since > self._today):
            self.entries.append(entry.model_copy(update={"overlaps": tuple(sorted(earlier))}))


def _system(entry: LookEntry) -> dict[str, str]:
    return {name: mark for name, mark in entry.setting.items() if not name.startswith("key ")}


def _is_about(old: LookEntry, new: LookEntry) -> bool:
    """Whether an earlier pin speaks of this node, or of a component that this node is about too."""
    parts = [{name.partition(".")[0] for name in _system(entry)} for entry in (old, new)]
    return old.kind == "pin" and (
        old.node == new.node or bool(parts[0] & parts[1]) or not (parts[0] or parts[1])
    )


def _as_pin(old: LookEntry, fresh: Pin, new: LookEntry, known: Sequence[Pin]) -> Pin:
    """Return the pin that an entry records. Of one that has been replaced, only digests of the system are left."""
    if pin := next((each for each in known if contents_digest(each.contents) == old.contents), None):
        return pin
    parts = {name.partition(".")[0] for name in _system(old)}
    shared = {name.partition(".")[0] for name in fresh.system} & parts
    system = {name: value for name, value in fresh.system.items() if name.partition(".")[0] not in shared}
    for name, mark in _system(old).items():
        if name.partition(".")[0] in shared:
            system[name] = fresh.system[name] if new.setting.get(name) == mark else f"sha256:{mark}"
    return Pin(date=old.time.date(), contents={}, system=system, dated=old.dated)
