"""Sets the tables of named files side by side, so that layers scored on the same samples share a row."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from safetycase.base.problems import InputError, counted, listed, shortened, suggest
from safetycase.tables.names import CAUSE_COLUMN
from safetycase.tables.packed import with_unknown
from safetycase.tables.readers.interface import Request
from safetycase.tables.table import Codes, Column, Parts, Table, combined, end_to_end, grouped
from safetycase.tables.values import Value, as_text, equal, fold


def request_for(name: str, names: Iterable[str], request: Request) -> Request:
    """What to read from one side: its own columns without their prefix, and those that have none."""
    prefixes = tuple(f"{fold(other)}." for other in names)
    own = f"{fold(name)}."

    def mine(columns: frozenset[str]) -> frozenset[str]:
        return frozenset(
            c.removeprefix(own) for c in columns if c.startswith(own) or not c.startswith(prefixes)
        )

    keys = tuple(map(fold, request.join))
    return replace(request, columns=mine(request.columns) | set(keys), extra=mine(request.extra), join=keys)


def joined(sides: Mapping[str, Table], request: Request) -> tuple[Table, tuple[str, ...]]:
    """A row for each key that any side has, and notes on what is absent. No row is dropped."""
    on = list(dict.fromkeys(map(fold, request.join)))
    keys = {name: end_to_end([_key(table, name, side) for side, table in sides.items()]) for name in on}
    if "_row" in on and len({table.size for table in sides.values()}) > 1:
        sizes = listed(f"{side} has {table.size:,}" for side, table in sides.items())
        raise InputError(
            f"files joined on _row must have the same number of rows, but {sizes}", "join on an id"
        )
    members, groups = grouped([column.keys() for column in keys.values()])
    size, order = len(members), np.argsort(members)  # rows keep the order of the files
    members, groups = members[order], np.argsort(order)[groups]
    columns = {name: Column(column.values, column.codes[members]) for name, column in keys.items()}
    places: dict[str, Codes] = {}  # for each side, the row that it has for each key, or -1
    ends = np.cumsum([table.size for table in sides.values()])
    for side, own in zip(sides, np.split(groups, ends[:-1]), strict=True):
        if (repeats := np.bincount(own, minlength=1)).max() > 1:
            raise InputError(
                f"{side} has {repeats.max()} rows for {_key_text(columns, on, int(repeats.argmax()))}",
                'add the column that tells them apart to "join", such as epoch or mode',
            )
        places[side] = np.full(size, -1, np.intp)
        places[side][own] = np.arange(len(own))
    _check_overlap(places, on)
    spread = {
        side: {name: _spread(column, places[side]) for name, column in table.columns.items()}
        for side, table in sides.items()
    }
    for side, own_columns in spread.items():
        columns |= {f"{fold(side)}.{name}": column for name, column in own_columns.items()}
    for name in sorted((request.columns | request.extra) - columns.keys() - {"_file", "_row", CAUSE_COLUMN}):
        if having := {side: own[name] for side, own in spread.items() if name in own}:
            # Files need agree only on what the measures use.
            used = name in request.columns
            columns[name] = (
                _shared(name, having, columns, on) if used else combined(_first_known, [*having.values()])
            )
    if parent := next((own["_parent"] for own in spread.values() if "_parent" in own), None):
        columns["_parent"] = parent
    columns[CAUSE_COLUMN] = _causes(places, spread)
    columns.setdefault("_row", Column(range(1, size + 1), np.arange(size)))
    columns["_file"] = Column.repeating(" joined with ".join(sides), size)
    names = (*request.join, *(f"{side}.{name}" for side, table in sides.items() for name in table.names))
    notes = tuple(
        f"{side} lacks {absent:,} of the {counted(size, 'joined row')}; its cells there are unknown."
        for side, rows in places.items()
        if (absent := int((rows < 0).sum()))
    )
    others = {
        f"{fold(side)}.{name}": _spread(column, places[side])
        for side, table in sides.items()
        for name, column in table.others.items()
    }
    return Table(size, columns, names, others), notes


def _key(table: Table, name: str, side: str) -> Column:
    if (column := table.columns.get(name)) is None:
        raise InputError(
            f'{side} has no column "{name}" to join on', suggest(name, table.names, "its columns")
        )
    if (blank := np.flatnonzero(column.keys() < 0)).size:
        raise InputError(
            f'row {blank[0] + 1} of {side} has no value for "{name}", on which it is joined',
            "fill it in: a row that belongs nowhere cannot be counted",
        )
    return column


def _key_text(columns: Mapping[str, Column], on: Sequence[str], row: int) -> str:
    return ", ".join(f'{name} "{shortened(as_text(columns[name][row]) or "")}"' for name in on)


def _check_overlap(places: Mapping[str, Codes], on: Sequence[str]) -> None:
    """Keys that are spelled differently would make each sample count once for each file."""
    having = np.sum([rows >= 0 for rows in places.values()], axis=0)
    for side, rows in places.items():
        if (rows >= 0).any() and having[rows >= 0].max() == 1:
            raise InputError(
                f"no {listed(on)} of {side} is in another of the joined files",
                'spell the keys alike; or remove "join", to stack files that hold different samples',
            )


def _spread(column: Column, rows: Codes) -> Column:
    def make() -> Parts:
        if (rows >= 0).all():
            return column.values, column.codes[rows]
        return with_unknown(column.values), np.append(column.codes, len(column.values))[rows]

    return Column.later(make)


def _shared(
    name: str, having: Mapping[str, Column], columns: Mapping[str, Column], on: Sequence[str]
) -> Column:
    """A column named without a prefix, such as a label: whatever the sides that know it agree on."""

    def disagree(*values: Value) -> bool:
        known = [value for value in values if value is not None]
        return any(not equal(value, known[0]) for value in known[1:])

    parts = list(having.values())
    if (rows := np.flatnonzero(combined(disagree, parts).truths())).size:
        raise InputError(
            f'the joined files disagree on "{name}" for {_key_text(columns, on, int(rows[0]))}',
            f"say whose is meant: {listed(f'{side}.{name}' for side in having)}",
        )
    return combined(_first_known, parts)


def _first_known(*values: Value) -> Value:
    return next((value for value in values if value is not None), None)


def _causes(places: Mapping[str, Codes], spread: Mapping[str, Mapping[str, Column]]) -> Column:
    absent = [
        Column([None, f"absent from {side}"], (rows < 0).astype(np.intp)) for side, rows in places.items()
    ]
    stated = [own[CAUSE_COLUMN] for own in spread.values() if CAUSE_COLUMN in own]
    return combined(_first_known, [*absent, *stated])
