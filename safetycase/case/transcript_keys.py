"""The keys that say that a file holds transcripts, for evidence and for experiments alike."""

from typing import Literal, Self

from pydantic import model_validator

from safetycase.base.fields import FieldError, Text
from safetycase.base.schema import Schema
from safetycase.transcript.episodes import Reading


class TranscriptKeys(Schema):
    read_as: Literal["transcripts"] | None = None
    """Makes each episode of an agent a row, whatever the shape of the file, with columns such as `tools`."""
    messages: Text | None = None
    """With `read_as`, the column that holds the list of messages, where it cannot be found."""
    reasoning_is: Literal["raw", "summary"] | None = None
    """With `read_as`, what the readable reasoning is, where the file's own signs mislead. Reports show it."""

    @model_validator(mode="after")
    def _needs_read_as(self) -> Self:
        for key in ("messages", "reasoning_is"):
            if getattr(self, key) and not self.read_as:
                hint = 'add "read_as: transcripts"'
                raise FieldError(f'"{key}" goes with "read_as"', hint, code="conflicting-keys", key=key)
        return self

    @property
    def reading(self) -> Reading | None:
        return Reading(self.messages, self.reasoning_is) if self.read_as else None
