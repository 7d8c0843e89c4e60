"""Keeps the columns that no measure uses, cheaply: they show repeated tasks, other models and old rows."""

from collections.abc import Sequence
from typing import Any

from safetycase.tables import names
from safetycase.tables.readers.interface import Request
from safetycase.tables.table import Column, ColumnBuilder
from safetycase.tables.values import fold

_LONG = 100  # characters
_SCALARS = {str, int, float, bool, type(None)}


class Others:
    def __init__(self, request: Request) -> None:
        self._asked = request.others
        self._builders: dict[str, ColumnBuilder] = {}

    def wants(self, name: str, rows_so_far: int) -> bool:
        return bool(self._asked and name)

    def add(self, name: str, cells: Sequence[Any], rows_so_far: int) -> None:
        if (builder := self._builders.get(name)) is None:
            builder = self._builders[name] = ColumnBuilder()
        if len(builder) > rows_so_far:  # the same name in another letter case
            return
        kinds = set(map(type, cells))
        plain = kinds <= _SCALARS - {str} or (kinds == {str} and max(map(len, cells)) <= _LONG)
        builder.extend([None] * (rows_so_far - len(builder)))
        builder.extend(cells if plain else [_abridged(name, cell) for cell in cells])

    def columns(self, size: int) -> dict[str, Column]:
        kept = {name: builder for name, builder in self._builders.items() if self.wants(name, size)}
        for builder in kept.values():
            builder.extend([None] * (size - len(builder)))
        return {name: builder.column() for name, builder in kept.items()}


def _abridged(name: str, cell: Any) -> Any:
    """Long texts need only be told apart. Of lists, only a prompt's messages are worth the time."""
    if type(cell) not in _SCALARS:
        cell = str(cell) if names.PROMPT.fullmatch(names.own(name)) else None
    if type(cell) is str and len(cell) > _LONG:
        return f"{cell[:40]} {hash(fold(cell)):x}"
    return cell
