"""The shapes of log that are recognised by their first record. Each is one module of this package."""

from collections.abc import Iterator
from typing import Protocol

from safetycase.base.json_values import Json
from safetycase.transcript.shapes.parts import Episode, TranscriptHeader


class Shape(Protocol):
    # The keys whose values, at any depth, are not shown to a monitor, such as ids, times and token counts.
    BOOKKEEPING: frozenset[str]

    def fits(self, first: Json) -> bool:
        """Return whether a file that starts with this record has this shape."""

    def episodes(self, records: Iterator[Json], header: TranscriptHeader) -> Iterator[Episode]:
        """Yield the file's episodes. Every string that is not bookkeeping must be in one of their turns."""


SHAPES: tuple[Shape, ...] = ()


def shape_of(first: Json) -> Shape | None:
    return next((shape for shape in SHAPES if shape.fits(first)), None)
