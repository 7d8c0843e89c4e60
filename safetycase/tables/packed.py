"""Holds long columns in polars, which is imported only when there is one.

polars settles the cells whose meaning is plain. Any other cell is handed to `values.py`, so that a cell means
the same in a table of any length.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from safetycase.tables.values import BLANK, TRUTHS, CellReader, Value, as_number, cell, key_of

if TYPE_CHECKING:
    from polars import Series

Floats = NDArray[np.float64]
Codes = NDArray[np.intp]
Cells: TypeAlias = "list[Any] | Series"  # a list holds a few cells, or cells of several types
FEW = 2_000  # cells, which Python handles faster than polars starts
_NOT_ASCII = r"[^ -~\t\n\r]"
_MAYBE_BLANK = rf"(?i)^[\s\pC]*(?:{'|'.join(map(re.escape, sorted(BLANK)))})[\s\pC]*$"
_MAYBE_NUMBER = rf"^[^a-df-zA-DF-Z:/]*$|(?i:^\s*(?:{'|'.join(TRUTHS)})\s*$)|\x1b"
_FEW_LETTERS = r"^[^a-zA-Z]*(?:[a-zA-Z][^a-zA-Z]*){0,9}$"  # a word such as "true", with invisible marks


def packed(cells: Cells) -> Cells:
    """Return the cells as a series, or as they are if no one type holds them all exactly."""
    if not isinstance(cells, list):
        return cells
    import polars as pl

    types: frozenset[Any] = frozenset(map(type, cells)) - {type(None)}
    if types == {int, float} and all(abs(each) < 2**53 for each in cells if type(each) is int):
        types = frozenset({float})
    if len(types) > 1 or not types <= {str, int, float, bool}:
        return cells
    try:
        return pl.Series("", cells, next(iter(types), pl.Null))
    except (OverflowError, TypeError, ValueError):  # a very long number, or half of a surrogate pair
        return cells


def unpacked(cells: Cells) -> list[Any]:
    if isinstance(cells, list):
        return cells
    if cells.dtype.is_nested():
        return [None if each is None else tuple(each) for each in cells.to_list()]
    return cells.to_list()


def concatenated(parts: Sequence[Cells]) -> Cells:
    if any(not isinstance(part, list) for part in parts) or sum(map(len, parts)) > FEW:
        import polars as pl

        series = [each for each in map(packed, parts) if not isinstance(each, list)]
        kinds = {each.dtype for each in series} - {pl.Null()}
        wholes = (each.cast(pl.Float64).abs() for each in series if each.dtype == pl.Int64)
        if kinds == {pl.Int64(), pl.Float64()} and all((each < 2**53).all() for each in wholes):
            kinds = {pl.Float64()}
        if len(series) == len(parts) and len(kinds) == 1:
            return pl.concat([each.cast(*kinds) for each in series], rechunk=False)
    return [each for part in parts for each in unpacked(part)]


def first_rows(codes: NDArray[np.integer[Any]], span: int) -> Codes:
    """Return, for each code below `span`, the first row that has it, or the number of rows if none does."""
    firsts = np.full(span, len(codes), np.intp)
    np.minimum.at(firsts, codes, np.arange(len(codes)))
    return firsts


def _maybe_numbers(texts: "Series") -> "Series":
    maybe = texts.str.contains(_MAYBE_NUMBER)
    if (short := texts.str.contains(_FEW_LETTERS)).any():
        maybe |= short & texts.str.contains(_NOT_ASCII)
    return maybe.fill_null(False)


class Packed(Sequence[Value]):
    """Values that are all texts, all numbers or all truths, with nulls among them."""

    def __init__(self, series: "Series", read: CellReader = cell) -> None:
        self.series, self.read = series, read
        self.is_text = series.dtype.to_python() is str

    @staticmethod
    def of_numbers(numbers: Floats) -> "Packed":
        import polars as pl

        return Packed(pl.Series(np.where(np.isfinite(numbers), numbers, np.nan), nan_to_null=True))

    def __len__(self) -> int:
        return len(self.series)

    def __iter__(self) -> Iterator[Value]:
        for start in range(0, len(self), FEW):
            yield from map(self.read, self.series.slice(start, FEW).to_list())

    def __getitem__(self, place: Any) -> Any:
        found = self.series[place if isinstance(place, slice) else int(place)]
        return Packed(found, self.read) if isinstance(place, slice) else self.read(found)

    def take(self, places: Codes) -> Sequence[Value]:
        """Return the values at these places, as a list if they are few."""
        found = Packed(self.series.gather(places), self.read)
        return found if len(found) > FEW else list(found)

    def only(self, kept: NDArray[np.bool_]) -> "Packed":
        """Return the values with all but those that are `kept` made unknown."""
        return Packed(self.series.clone().scatter(np.flatnonzero(~kept), None), self.read)

    def count_distinct(self) -> int:
        """Count the different values. All the ways of writing an unknown count as one."""
        series = self.distinct
        odd = series.str.contains(_MAYBE_BLANK) if self.is_text else ~series.cast(float).is_finite()
        written = series.filter(odd.fill_null(True)).to_list()
        return len(series) - len(written) + len(set(map(self.read, written)))

    @cached_property
    def distinct(self) -> "Series":
        """The different cells as they are written, in the order in which they first appear."""
        if self.series.head(FEW).is_unique().all():
            # For ids and prose, sorting hashes shows that all cells differ several times as fast as comparing them.
            hashes = np.sort(self.series.hash().to_numpy())
            if (hashes[1:] != hashes[:-1]).all():
                return self.series
        return self.series.unique(maintain_order=True)

    def codes(self) -> Codes:
        """Return, for each cell, its place in `distinct`."""
        if len(self.distinct) == len(self):
            return np.arange(len(self))
        # The few values of a column of labels nearly always differ in the last 16 bits of their hashes.
        slots = self.distinct.head(FEW).hash().to_numpy().astype(np.uint16)
        if len(np.unique(slots)) == len(self.distinct):
            return first_rows(slots, 2**16).take(self.series.hash().to_numpy().astype(np.uint16))
        cells, places = self.series.to_frame("cell"), self.distinct.to_frame("cell").with_row_index()
        found = cells.join(places, "cell", "left", nulls_equal=True, maintain_order="left")
        return found["index"].to_numpy().astype(np.intp)

    @cached_property
    def are_plain_numbers(self) -> bool:
        """Return whether polars can read nearly all the values as numbers, to judge by some from all over."""
        some = self.series.gather_every(len(self) // FEW | 1)
        return not self.is_text or some.cast(float, strict=False).null_count() <= len(some) / 100

    @cached_property
    def numbers(self) -> Floats:
        """Each value as `as_number` reads it, with NaN for None."""
        plain = self.series.cast(float, strict=False)
        numbers: Floats = plain.to_numpy(writable=True)
        numbers[~(np.abs(numbers) < (np.inf if self.is_text else 1e308))] = np.nan
        if self.is_text and (left := plain.is_null().arg_true()).len():
            odd = left.filter(_maybe_numbers(self.series.gather(left))).to_numpy()
            numbers[odd] = np.array([as_number(value) for value in self.take(odd)], np.float64)
        return numbers

    @cached_property
    def comparable(self) -> "Series":
        """Each text as `key_of` gives it, and each number as it is, with null for an unknown."""
        series = self.series
        if not self.is_text:
            return (
                series.set(~series.is_finite().fill_null(False), None) if series.dtype.is_float() else series
            )
        keys = series.str.strip_chars().str.to_lowercase()
        wholes = keys.str.contains("[.,]00?$").arg_true()  # searching is several times as fast as replacing
        keys = keys.scatter(wholes, keys.gather(wholes).str.replace(r"^(-?\d+)[.,]00?$", "${1}"))
        odd = (series.str.contains(_NOT_ASCII) | keys.is_in(list(BLANK))).arg_true()
        exact = [None if self.read(text) is None else key_of(text) for text in series.gather(odd).to_list()]
        return keys.scatter(odd, type(keys)(exact, dtype=keys.dtype)) if exact else keys


def with_unknown(values: Sequence[Value]) -> Sequence[Value]:
    """Return the values, followed by an unknown one."""
    if isinstance(values, Packed):
        return Packed(values.series.extend_constant(None, 1), values.read)
    return [*values, None]


def texts_in(values: Sequence[Value], mark: str, *, prose: bool = True) -> Iterator[str]:
    """Yield the texts that hold `mark`. Without `prose`, texts that cannot be numbers may be left out."""
    found = _holding(values, mark, prose) if isinstance(values, Packed) else values
    return (text for text in found if isinstance(text, str) and mark in text)


def _holding(values: Packed, mark: str, prose: bool) -> Iterator[Value]:
    """Search the first cells before the rest, since most callers stop at the first text that they find."""
    for part in (values.series[:FEW], values.series[FEW:]) if values.is_text else ():
        if len(found := part.filter(part.str.contains(mark, literal=True))):
            yield from Packed(found if prose else found.filter(_maybe_numbers(found)), values.read)
