"""Searches every cell of a table for a phrase, and sorts rows by a column."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from safetycase.evidence.runs.table import Unread
from safetycase.tables.table import Codes, Column, StoredColumn, Table
from safetycase.tables.values import as_text
from safetycase.transcript.stored import StoredTranscript

_STRUCTURE = ("role", "state", "id", "call_id")  # keys of a turn whose values nobody wrote


def texts_of(cell: Any) -> Iterator[str]:
    """Yield the texts in a cell, which may hold a whole transcript."""
    if isinstance(cell, StoredTranscript):
        cell = cell.load().to_json()
    if isinstance(cell, dict):
        cell = [value for key, value in cell.items() if "role" not in cell or key not in _STRUCTURE]
    if isinstance(cell, list | tuple):
        for each in cell:
            yield from texts_of(each)
    elif text := as_text(cell):
        yield text


def whole_cell(column: Column, row: int) -> Any:
    """Return a cell as it was written, so that a run's transcript keeps its shape."""
    if isinstance(column, StoredColumn) or not isinstance(column.values, Unread):
        return column[row]
    return column.values.whole(row)


def rows_holding(table: Table, phrase: str) -> NDArray[np.bool_]:
    """Return, for each row, whether any of its cells holds the phrase, in upper or lower case."""
    found, phrase, apart = np.zeros(table.size, bool), phrase.lower(), []
    for name, column in table.columns.items():
        if name in ("_file", "_row", "_parent"):
            continue
        cells = column.cells() if isinstance(column, StoredColumn) else []
        if not isinstance(cells, list) and not cells.dtype.is_nested():
            pattern = "(?i)" + "".join(rf"\x{{{ord(each):x}}}" for each in phrase)
            found |= cells.cast(str).str.contains(pattern).fill_null(False).to_numpy()
        elif isinstance(column.values, Unread):
            apart.append((column.values, column.values.stand_ins()))
        else:
            found |= np.array([_holds(value, phrase) for value in column.values], bool)[column.codes]
    # A run packs each row's texts together, so they are read row by row, and a repeated text only once.
    known: dict[Any, bool] = {}
    for row in np.flatnonzero(~found).tolist() if apart else ():
        for texts, names in apart:
            if names[row] not in known:
                known[names[row]] = _holds(texts.whole(row), phrase)
            if known[names[row]]:
                found[row] = True
                break
    return found


def _holds(cell: Any, phrase: str) -> bool:
    return any(phrase in text.lower() for text in texts_of(cell))


def sorted_by(column: Column, rows: Codes, *, descending: bool) -> Codes:
    """Return the rows in order of a column: numbers by size, then texts by the alphabet, and blanks last."""
    numbers, ranks = column.numbers()[rows], np.zeros(len(rows))
    if (no_number := np.isnan(numbers)).any():
        texts = [(as_text(value) or "").casefold() for value in column.values]
        places = {text: place for place, text in enumerate(sorted(set(texts))) if text}
        ranks[no_number] = np.array([places.get(text, np.nan) for text in texts])[
            column.codes[rows[no_number]]
        ]
    sign = -1 if descending else 1
    return rows[np.lexsort([sign * ranks, sign * numbers])]  # NaN sorts last, whatever its sign
