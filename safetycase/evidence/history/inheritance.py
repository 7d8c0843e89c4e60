"""Decides which node answers for the looks at evidence that has left the argument.

Renaming, unlinking or deleting a node must not erase its history, and the tool cannot ask what the author meant.
So the looks go to the nodes that most plausibly took its place.
"""

import datetime as dt
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from safetycase.case.evidence_schema import requirements_of
from safetycase.case.measured import measures_wanted
from safetycase.case.model import Case
from safetycase.evidence.history.ledger import Ledger
from safetycase.records.ledger import LookEntry


class Inherited(NamedTuple):
    entries: Mapping[str, LookEntry]
    renamed: bool  # the heir came after them, so its own looks continue theirs


def inherited(case: Case, ledger: Ledger, data: Mapping[str, set[str]]) -> dict[str, list[Inherited]]:
    """Return what each node inherits. `data` has, for each node in the argument, the data that it holds today.

    Looks that no evidence node inherits go to the first top claim, so that their failures are still raised.
    """
    found: dict[str, list[Inherited]] = {}
    if not (gone := {node_id: each for node_id, each in ledger.by_node.items() if node_id not in data}):
        return found
    wanted = measures_wanted(case)
    measures = {
        node.id: {*wanted.get(node.id, ()), *(each.measure for each in requirements_of(spec))}
        for node, spec in case.evidence()
        if node.id in data
    }
    for entries in gone.values():
        heirs = list(_successor_nodes(entries, ledger, data, measures)) or [(case.tops[0], False)]
        for node_id, renamed in heirs:
            found.setdefault(node_id, []).append(Inherited(entries, renamed))
    return found


def _successor_nodes(
    entries: Mapping[str, LookEntry],
    ledger: Ledger,
    data: Mapping[str, set[str]],
    measures: Mapping[str, set[str]],
) -> Iterator[tuple[str, bool]]:
    """Prefer a node with the same data, then a newer one with the same measure, any with it, and any newer one."""
    last = max(entry.time for entry in entries.values())
    held = {mark for entry in entries.values() for mark in (entry.data, entry.contents) if mark}
    names = {name for entry in entries.values() for name in entry.measures}
    never = dt.datetime.max.replace(tzinfo=dt.UTC)
    first = {
        node_id: min((e.time for e in ledger.by_node.get(node_id, {}).values()), default=never)
        for node_id in data
    }
    newer = [node_id for node_id in data if first[node_id] > last and measures[node_id]]
    alike = [node_id for node_id in data if measures[node_id] & names]

    def earliest(ids: list[str]) -> list[str]:
        day = min((first[node_id].date() for node_id in ids), default=None)
        return [node_id for node_id in ids if first[node_id].date() == day]

    same_data = [node_id for node_id in data if data[node_id] & held]
    chosen = same_data or earliest([each for each in alike if each in newer]) or alike or earliest(newer)
    return ((node_id, node_id in newer) for node_id in chosen)
