"""Rows keep the system and the date of their first pin. This finds the earlier pins of a node's rows."""

import datetime as dt
from collections.abc import Mapping, Sequence

from safetycase.base.problems import InputError
from safetycase.case.evidence_schema import ResultsEvidence
from safetycase.evidence.files.paths import Located
from safetycase.evidence.history.ledger import Ledger
from safetycase.evidence.history.questions import field_key
from safetycase.evidence.history.sketches import Overlap, overlap_of, sketches_of
from safetycase.evidence.pinned.sources import Pinnable
from safetycase.measures.counter import Rows
from safetycase.records.ledger import LookEntry, contents_digest
from safetycase.records.pins import Pin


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
            rows = Rows(results.table, results.recipe)
        except InputError:  # `check` reports rows that cannot be read
            return None
        found = {old.data: how for old in self._sketched if (how := overlap_of(old.rows, rows))}
        if not any(old.contents == contents and old.node == entry.node for old in self._sketched):
            self.entries.append(self._with_rows(entry, rows, found))
        copied = {data for data, how in found.items() if how.copied}
        earlier = [
            old for old in self._ledger.entries.values() if old.data in copied and _is_about(old, entry)
        ]
        return _as_pin(earlier[-1], fresh, entry, known) if earlier else None

    def _with_rows(self, entry: LookEntry, rows: Rows, found: Mapping[str, Overlap]) -> LookEntry:
        """Return the entry with its sketches, and with the earlier looks whose question still binds these rows."""
        own = {old.data for old in self._ledger.by_node.get(entry.node, {}).values()}
        kin = [
            old
            for old in self._sketched
            if (how := found.get(old.data)) is not None and (how.copied or _system(old) == _system(entry))
        ]
        cut = {old.data for old in kin if found[old.data].cut}
        # A new filter may leave out most of the rows that the file still holds.
        kin += [
            old
            for old in self._sketched
            if old.data not in found and rows.left_out and _system(old) == _system(entry)
            if overlap_of(old.rows, rows, unfiltered=True)
        ]
        changes = {
            "data": next((data for data, how in found.items() if how.same and data in own), entry.data),
            "rows": sketches_of(rows),
            "overlaps": tuple(sorted({data for old in kin for data in (old.data, *old.overlaps)})),
            "cut_from": tuple(sorted({*cut, *(data for old in kin for data in old.cut_from)})),
        }
        return entry.model_copy(update=changes)

    def _note_live(self, source: Pinnable, entry: LookEntry) -> None:
        """A new schedule judges rows that have been seen, unless the system is new or `since` is still to come."""
        since = source.results_spec.since
        earlier = {
            old.data
            for old in self._ledger.entries.values()
            if old.kind == "window" and _system(old) == _system(entry)
        }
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
    names = {field_key(name): name for name in fresh.system}
    for key, mark in _system(old).items():
        if key.partition(".")[0] in shared:
            name = names.get(key, key)
            system[name] = fresh.system[name] if new.setting.get(key) == mark else f"sha256:{mark}"
    return Pin(date=old.time.date(), contents={}, system=system, dated=old.dated)
