"""Digests of a column's cells, which are the same however a spreadsheet spells a number.

They are stored, so they rest on CRC-32 and on the bits of a number, and on no hash of a library's own.
"""

import zlib
from collections.abc import Iterable, Sequence
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from safetycase.tables.packed import Floats, Packed
from safetycase.tables.table import Column
from safetycase.tables.values import Numeral, Value, as_number, as_text, key_of

Digests = NDArray[np.uint64]
_EXACT = 2**53  # a longer id would lose digits as a number
_KEPT = WeakKeyDictionary[Column, Digests]()


def checksums(column: Column) -> Digests:
    """Return the CRC-32 of each row's cell. Pins hold digests of these, so they must never change."""
    values = column.values
    if not isinstance(values, Packed):
        return _crcs(map(_spelling, values))[column.codes]
    numbers, found = values.numbers, np.zeros(len(values), np.uint64)
    texts, long = np.isnan(numbers), np.abs(numbers) >= _EXACT
    whole = (numbers % 1 == 0) & ~long
    parts = ~(texts | long | whole)
    found[texts] = _of_keys(values, texts)
    found[long] = _crcs(map(_spelling, values.take(np.flatnonzero(long))))
    found[whole] = _crcs(map(str, numbers[whole].astype(np.int64).tolist()))
    found[parts] = _crcs(map(repr, numbers[parts].tolist()))
    return found[column.codes]


def digests_of(column: Column) -> Digests:
    """Return a digest of each row's cell. It is faster than `checksums`, since no number is spelled out."""
    if column not in _KEPT:
        values = column.values
        numbers = _numbers(values) + 0.0  # which turns -0 into 0
        found, texts = ~numbers.view(np.uint64), ~(np.abs(numbers) < _EXACT)
        found ^= found >> np.uint64(32)
        found[texts] = _of_keys(values, texts)
        _KEPT[column] = found[column.codes]
    return _KEPT[column]


def _number(value: Value) -> float | None:
    return None if isinstance(value, Numeral) and value.number is None else as_number(value)


def _numbers(values: Sequence[Value]) -> Floats:
    return values.numbers if isinstance(values, Packed) else np.array([*map(_number, values)], np.float64)


def _spelling(value: Value) -> str:
    number = _number(value)
    return key_of(as_text(value if number is None else number + 0) or "")


def _of_keys(values: Sequence[Value], chosen: NDArray[np.bool_]) -> Digests:
    """Return the CRC-32 of the chosen values, each as the text by which it is compared."""
    places = np.flatnonzero(chosen)
    if isinstance(values, Packed) and values.is_text and places.size:
        return _crcs(values.comparable.gather(places).fill_null("").to_list())
    found = values.take(places) if isinstance(values, Packed) else map(values.__getitem__, places.tolist())
    return _crcs(key_of(as_text(value) or "") for value in found)


def _crcs(texts: Iterable[str]) -> Digests:
    return np.array([zlib.crc32(text.encode(errors="replace")) for text in texts], np.uint64)
