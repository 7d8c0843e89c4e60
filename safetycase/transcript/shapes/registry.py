"""The shapes of log that are recognised by their first record. Each is one module of this package."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Protocol

from safetycase.base.json_values import Json
from safetycase.transcript.shapes import (
    atif,
    bedrock,
    gemini,
    gemini_cli,
    mini_swe_agent,
    openhands,
    openhands_sdk,
    otel,
    pi,
    sharegpt,
)
from safetycase.transcript.shapes.parts import Episode, TranscriptHeader


class Shape(Protocol):
    @property
    def BOOKKEEPING(self) -> frozenset[str]:
        """The keys whose values, at any depth, are not shown to a monitor, such as ids, times and token counts."""

    def fits(self, first: Json) -> bool:
        """Return whether a file that starts with this record has this shape."""

    def episodes(self, records: Iterator[Json], header: TranscriptHeader) -> Iterator[Episode]:
        """Yield the file's episodes. Every string that is not bookkeeping must be in one of their turns."""


_LAYOUTS = (
    atif.SHAPE,
    otel.SHAPE,
    gemini_cli.SHAPE,
    gemini.SHAPE,
    mini_swe_agent.SHAPE,
    bedrock.SHAPE,
    openhands.SHAPE,
    openhands_sdk.SHAPE,
    pi.SHAPE,
    sharegpt.SHAPE,
)
SHAPES: tuple[Shape, ...] = (*_LAYOUTS,)


def shape_of(first: Json, named: str | None = None) -> Shape | None:
    """Return the shape of a file that starts with this record. `named` is the path given as `messages:`."""
    shapes = tuple(replace(layout, named=named) for layout in _LAYOUTS) if named else SHAPES
    return next((shape for shape in shapes if shape.fits(first)), None)


def is_episode(document: list[object]) -> bool:
    """Return whether a bare list is the messages of one episode, and not a list of episodes."""
    return any(layout.holds(document[:3]) for layout in _LAYOUTS)
