"""Which tasks or transcripts are one independent sample."""

from collections.abc import Iterable, Mapping

from safetycase.tables.names import is_id
from safetycase.tables.values import Value, as_text, key_of

Marks = list[tuple[str, str]]


def marks_of(cells: Mapping[str, Value], content: str) -> Marks:
    """All that could tie a row to another: each of its ids, and what it says."""
    ids = ((name, as_text(value)) for name, value in cells.items() if is_id(name) and name != "_parent")
    return [*((name, key_of(text)) for name, text in ids if text), ("", content)]


def unit_names(rows: Iterable[Marks]) -> list[str]:
    """Rows that share any mark get one name. No id is trusted over another: the finest may hide a shared task."""
    from networkx.utils import UnionFind

    marked = list(rows)
    ties: UnionFind[tuple[str, str]] = UnionFind()
    for marks in marked:
        ties.union(*marks)
    names: dict[object, str] = {}
    taken: set[str] = set()
    for number, marks in enumerate(marked, 1):
        if (root := ties[marks[0]]) not in names:
            name = marks[0][1] if marks[0][0] else str(number)
            while name in taken:
                name += "'"
            names[root] = name
            taken.add(name)
    return [names[ties[marks[0]]] for marks in marked]
