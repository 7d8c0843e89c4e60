"""Builds a table from nested records, such as JSON objects. A nested value has a dotted name."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, TypeVar

from safetycase.base.problems import InputError
from safetycase.tables.names import is_id
from safetycase.tables.packed import FEW, Cells, concatenated, packed, unpacked
from safetycase.tables.readers.interface import Request, ResultsFile, check_row_count
from safetycase.tables.table import StoredColumn, Table, hashable
from safetycase.tables.values import fold, typed_cell

if TYPE_CHECKING:
    from polars import DataFrame

_NAMES_KEPT = 2_000
_DEPTH = 20
_BATCH = 100  # few, since a record may hold a whole transcript
_NOTHING: dict[str, Any] = {}
T = TypeVar("T")
Record = Mapping[str, Any]


def table_of(records: Iterable[Record], request: Request, name: str) -> Table:
    flat = Flattened(name, request.columns, _indexed(request))
    flat.add_records(records)
    return flat.table(request)


def shared_table(
    file: ResultsFile, request: Request, fill: Callable[["Flattened"], T], variant: Hashable = None
) -> tuple[Table, T]:
    """Return the requested columns of a file, and what `fill` returned when it parsed the file.

    Requests of one `variant` share a parse, unless they ask for a whole object or for an item of a list.
    """

    def parsed(whole: frozenset[str]) -> tuple[Flattened, T]:
        flat = Flattened(file.name, whole, _indexed(request))
        key = (request.rows, request.explode, whole, flat.indexed, variant)
        return file.once(key, lambda: (flat, fill(flat)))

    flat, found = parsed(frozenset())
    if whole := request.columns & flat.holders:
        flat, found = parsed(whole)
    return flat.table(request), found


def _indexed(request: Request) -> frozenset[str]:
    """Return the lists that a name such as "replies.0.score" reaches into."""
    names = request.columns | request.extra
    return frozenset(name[: found.start()] for name in names for found in re.finditer(r"\.\d", name))


class Flattened:
    """Every column of some records. `whole` names objects that are kept as JSON text too."""

    def __init__(self, name: str, whole: frozenset[str], indexed: frozenset[str]) -> None:
        self.name, self.whole, self.indexed, self.size = name, whole, indexed, 0
        self.names: dict[str, None] = {}
        self.holders: set[str] = set()  # the names of objects
        self._nested: set[str] = set()
        self._parts: dict[str, list[tuple[int, Cells]]] = defaultdict(list)  # each with its first row
        self._twice: dict[str, int] = {}  # a row that has the name twice

    def add_records(self, records: Iterable[Record]) -> None:
        stream = iter(records)
        while batch := list(islice(stream, _BATCH)):
            self._add(self._of_records(batch, "", 0), len(batch))

    def add_frame(self, frame: "DataFrame") -> None:
        """Add rows that polars has parsed. Its structs must stand for objects that have all their keys."""
        if self.whole or self.indexed:
            self.add_records(frame.iter_rows(named=True))
        elif len(frame):
            self._add(self._of_frame(frame, "", 0), len(frame))

    def _add(self, columns: Iterable[tuple[str, Cells]], size: int) -> None:
        found: dict[str, Cells] = {}
        for name, cells in columns:
            found[name] = self._merged(name, found[name], cells) if name in found else cells
        for name, cells in found.items():
            parts, start = self._parts[name], self.size
            if parts and isinstance(cells, list):
                first, last = parts[-1]
                if isinstance(last, list) and len(last) <= FEW and first + len(last) == start:
                    start, cells = first, last + cells
                    parts.pop()
            parts.append((start, packed(cells) if len(cells) > FEW else cells))
        self.size += size
        check_row_count(self.size, self.name)

    def _note(self, prefix: str, key: str, *, holder: bool) -> str:
        name = prefix + fold(key)
        if holder:
            self.holders.add(name)
        elif len(self.names) < _NAMES_KEPT:
            self.names[prefix + key] = None
        if prefix:
            self._nested.add(name)
        return name

    def _of_records(self, batch: Sequence[Record], prefix: str, depth: int) -> Iterator[tuple[str, Cells]]:
        for key in dict.fromkeys(chain.from_iterable(batch)):
            values = [record.get(key) for record in batch]
            types = set(map(type, values))
            name = self._note(prefix, key, holder=dict in types)
            if dict not in types or name in self.whole:
                yield name, list(map(hashable, values)) if types & {list, dict} else values
            elif types - {dict, type(None)}:
                yield name, [None if type(value) is dict else hashable(value) for value in values]
            if (dict in types or name in self.indexed) and depth < _DEPTH:
                yield from self._of_records(
                    [self._inside(each, name) for each in values], f"{name}.", depth + 1
                )

    def _of_frame(self, frame: "DataFrame", prefix: str, depth: int) -> Iterator[tuple[str, Cells]]:
        for series in frame:
            kind = series.dtype.to_python()
            inner = getattr(series.dtype, "inner", series.dtype)
            if hasattr(series.dtype, "fields") and series.null_count() < len(series):
                name = self._note(prefix, series.name, holder=True)
                if depth < _DEPTH:
                    yield from self._of_frame(series.struct.unnest(), f"{name}.", depth + 1)
            elif kind is dict or inner.is_nested():
                yield from self._of_records([{series.name: each} for each in series.to_list()], prefix, depth)
            else:
                yield self._note(prefix, series.name, holder=False), series.alias("")

    def _inside(self, value: Any, name: str) -> Record:
        if isinstance(value, list) and name in self.indexed:
            return {str(index): item for index, item in enumerate(value)}
        return value if isinstance(value, dict) else _NOTHING

    def _merged(self, name: str, first: Cells, second: Cells) -> Cells:
        """One column that rows spell in two ways, as "OK" and "ok", or as "a.b" and a nested "b"."""
        pairs = list(zip(unpacked(first), unpacked(second), strict=True))
        for number, (one, other) in enumerate(pairs, self.size + 1):
            if one is not None and other is not None:
                self._twice.setdefault(name, number)
        return [other if one is None else one for one, other in pairs]

    def _cells(self, name: str) -> Cells:
        parts, end = list[Cells](), 0
        for start, cells in [*self._parts[name], (self.size, [])]:
            parts += [part for part in ([None] * (start - end), cells) if len(part)]
            end = start + len(cells)
        return concatenated(parts)

    @cached_property
    def _columns(self) -> dict[str, StoredColumn]:
        return {name: StoredColumn(partial(self._cells, name)) for name in self._parts}

    def table(self, request: Request) -> Table:
        def is_asked(name: str) -> bool:
            if request.everything or name in request.columns or name in request.extra:
                return True
            return request.wants(name) and (name not in self._nested or _is_nested_id(name))

        columns = {name: each.read_by(typed_cell) for name, each in self._columns.items() if is_asked(name)}
        for name, number in self._twice.items():
            if name in columns:
                raise InputError(f'row {number} of {self.name} has "{name}" twice', "names ignore case")
        # The keys of an object that has thousands are data, such as words or prompts, and name no columns.
        keys = Counter(name.partition(".")[0] for name in self._nested)
        others = {
            name: column
            for name, column in self._columns.items()
            if request.others and name and name not in columns and keys[name.partition(".")[0]] <= _NAMES_KEPT
        }
        return Table(self.size, columns, tuple(self.names), others)


def _is_nested_id(name: str) -> bool:
    """`task.id` and `info.task_id` name what a row is about. `model.id` and `response.id` do not."""
    holder, own = name.split(".")[-2:]
    return holder in ("metadata", "meta") or is_id(f"{holder}_{own}") or (len(own) > 4 and is_id(own))
