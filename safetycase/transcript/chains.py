"""Joins the requests of the Responses API that `previous_response_id` links. Each holds only what is new."""

import pickle
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain
from tempfile import SpooledTemporaryFile

from safetycase.base import limits
from safetycase.base.json_values import Json, mapping
from safetycase.transcript.shapes.parts import Episode
from safetycase.transcript.turns import Transcript

NO_PARENT = "it continues a response that is not in the file"


def joined(records: Iterator[Json], read: Callable[[Json], Episode]) -> Iterator[Episode]:
    """Yield an episode for each chain of records, and for each record that is in no chain."""
    for record in records:
        if any(_links(record)):
            yield from _chains(chain([record], records), read)
            return
        yield read(record)


def _links(record: Json) -> tuple[str, str]:
    """Return the id of the record's response, and of the response that it continues."""
    holders = [record, *(value for value in record.values() if isinstance(value, dict))]
    holders += [mapping(holder["body"]) for holder in holders if "body" in holder]
    own = parent = ""
    for holder in holders:
        parent = parent or holder.get("previous_response_id") or ""
        if isinstance(holder.get("output"), list):
            own = own or holder.get("response_id") or holder.get("id") or ""
    return str(own), str(parent)


def _chains(records: Iterator[Json], read: Callable[[Json], Episode]) -> Iterator[Episode]:
    """Put the records aside in a temporary file, because any later record may continue one of them."""
    with SpooledTemporaryFile(4 * limits.MIB) as spool:
        offsets: list[int] = []
        latest: dict[str, int] = {}
        wanted: dict[int, tuple[str, int | None]] = {}
        for place, record in enumerate(records):
            own, parent = _links(record)
            if parent:
                wanted[place] = parent, latest.get(parent)
            latest[own] = place
            offsets.append(spool.tell())
            pickle.dump(record, spool)
        parents = {place: latest.get(name) if at is None else at for place, (name, at) in wanted.items()}

        def load(place: int) -> Episode:
            spool.seek(offsets[place])
            return read(pickle.load(spool))

        children = defaultdict(list)
        for place, above in parents.items():
            children[above].append(place)
        left = set(range(len(offsets)))
        roots = [place for place in range(len(offsets)) if parents.get(place) is None]
        for root in chain(roots, parents):  # after the roots, only records that form a loop are left
            members, waiting = [], [root]
            while waiting:
                if (place := waiting.pop()) in left:
                    left.remove(place)
                    members.append(place)
                    waiting += reversed(children.get(place, ()))
            if members:
                yield _episode({place: load(place) for place in members}, parents)


def _episode(parts: dict[int, Episode], parents: dict[int, int | None]) -> Episode:
    """Join a tree of requests, root first. Branches that the last request does not continue were retried."""
    root, *later = parts
    kept: set[int | None] = set()
    place: int | None = max(later, default=root)
    while place is not None and place not in kept:
        kept.add(place)
        place = parents.get(place)
    fields, turns = dict(parts[root].fields), list(parts[root].transcript.turns)
    for place in later:
        fields |= {key: value for key, value in parts[place].fields.items() if value is not None}
        own = parts[place].transcript.turns
        turns += own if place in kept else (replace(turn, remark="retried") for turn in own)
    missing = next(filter(None, (part.transcript.missing for part in parts.values())), "")
    return Episode(fields, Transcript(tuple(turns), NO_PARENT if root in parents else missing))
