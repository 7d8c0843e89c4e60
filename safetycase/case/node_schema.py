"""The keys that every node may have."""

from typing import Any

from pydantic import Field

from safetycase.base.fields import (
    Text,
    Verbatim,
)
from safetycase.base.schema import Schema


class NodeSpec(Schema):
    """What every node may have."""

    title: Text | None = None
    """A short label."""
    note: Verbatim | None = None
    """Anything more that a reader should know."""
    owner: Text | None = None
    """Who answers for this node."""
    url: Text | None = None
    """Where to read more."""
    meta: dict[str, Any] = Field(default_factory=dict)
    """Fields of your own. They play no part in the verdict."""
