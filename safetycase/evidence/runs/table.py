"""A run's record as a table. Texts are unpacked only for a measure that reads them, or a cell that is looked at."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from safetycase.base.files import shown
from safetycase.base.placeholders import WithheldError
from safetycase.base.text import fold
from safetycase.measures.definitions import Recipe
from safetycase.measures.expression import COMPARISONS, Call, Constant, Name, Tree
from safetycase.records.facts import Labels
from safetycase.records.rows import DIGESTS, Row, Texts, read_facts
from safetycase.records.texts import Text
from safetycase.tables.readers.interface import Request, Results
from safetycase.tables.readers.records import table_of
from safetycase.tables.table import Column, hashable
from safetycase.tables.values import Value, cell, typed_cell


def labels_of(recipe: Recipe) -> Labels:
    strata = (name for measure in recipe.measures.values() for name in measure.by or ())
    compared = (name for expression in recipe.expressions() for name in _compared(expression.tree))
    return Labels(frozenset(map(fold, (*recipe.unit, *recipe.by, *strata))), frozenset(map(fold, compared)))


def _compared(tree: Tree) -> Iterator[str]:
    """The columns that are compared, as they stand, with a constant or a list of them."""
    if not isinstance(tree, Call):
        return
    match tree.op, tree.args:
        case op, (Name(name=name), Constant()) | (Constant(), Name(name=name)) if op in COMPARISONS:
            yield name
        case "in", (Name(name=name), Call(op="list")):
            yield name
    for argument in tree.args:
        yield from _compared(argument)


class Unread(Sequence[Value]):
    """The cells of one column, each of which is a fact or else is read when it is asked for."""

    def __init__(self, facts: Column, digests: dict[int, str], texts: Texts) -> None:
        self._facts, self._digests, self._texts = facts, digests, texts

    def __len__(self) -> int:
        return len(self._facts.codes)

    def __getitem__(self, row: Any) -> Any:
        return cell(hashable(self.whole(row))) if row in self._digests else self._facts[row]

    def verbatim(self, row: int) -> Value:
        """Return a cell in which a text such as "null" stays a text, and is not taken for an unknown."""
        return typed_cell(hashable(self.whole(row)))

    def whole(self, row: int) -> Any:
        """Return the JSON value that was written, which is not yet a cell: a transcript keeps its shape."""
        try:
            return text.value if (text := self.salted(row)) else self._facts[row]
        except WithheldError:
            return self._stand_in(row)

    def salted(self, row: int) -> Text | None:
        return self._texts[self._digests[row]] if row in self._digests else None

    def stand_ins(self) -> list[Value]:
        """Each cell, with a name for its text that equal texts share."""
        return [self._stand_in(row) if row in self._digests else self._facts[row] for row in range(len(self))]

    def _stand_in(self, row: int) -> str:
        return f"withheld-{self._digests[row][:16]}"


def read_table(path: Path, request: Request) -> Results:
    """`path` is the run's file of facts."""
    texts, unread = Texts(path.parent), dict[str, dict[int, str]]()

    def rows() -> Iterator[Row]:
        for number, row in enumerate(read_facts(path.parent)):
            for column, digest in row.pop(DIGESTS, {}).items():
                row[column] = None
                if any(f"{name}.".startswith(f"{fold(column)}.") for name in request.columns):
                    row[column] = texts[digest].value
                elif request.wants(fold(column)):
                    unread.setdefault(fold(column), {})[number] = digest
            yield row

    table = table_of(rows(), request, shown(path))
    columns = {
        name: Column(Unread(table.column(name), digests, texts), np.arange(table.size))
        for name, digests in unread.items()
    }
    return Results(replace(table, columns={**table.columns, **columns}))
