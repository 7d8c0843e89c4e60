"""Converts what earlier releases stored into today's types. No other module knows an earlier format.

The modules that define today's records import this one, so it is given their types as arguments.
Comments have had only one format.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Generic, Literal, Protocol, TypeVar

from safetycase.records.stored import Record, read_record

# Reviews


class _Chained(Protocol):
    @property
    def previous(self) -> str | None: ...

    def digest(self) -> str: ...


R = TypeVar("R", bound=_Chained)
T = TypeVar("T")


class _ReviewDocument(Record, Generic[T]):
    """A review file of format 1, which is one JSON document."""

    format: Literal[1]
    reviews: tuple[T, ...]  # oldest first
    last: str  # the digest of the newest


def read_review_document(kind: type[R], path: Path) -> tuple[R, ...] | None:
    """Read a review file that is one JSON document. Return None if a review was edited, moved or removed."""
    record = read_record(_ReviewDocument[kind], path)  # type: ignore[valid-type]
    reviews: tuple[R, ...] = record.reviews
    links = [*(review.previous for review in reviews), record.last]
    return reviews if links == [None, *(review.digest() for review in reviews)] else None


def reviewed_sections(stored: Mapping[str, str]) -> dict[str, str]:
    """Return the sections of a case that a review covered, without the set of rules that format 2 also named."""
    return {name: digest for name, digest in stored.items() if name != "format"}


# Bundles

EarlierBundleFormat = Literal[1, 2]  # format 2 was for bundles that were signed, or that withheld texts


def judged_by_earlier_rules(bundle_format: int) -> bool:
    """Return whether a bundle's recorded verdict came from rules that have changed since."""
    return bundle_format <= 2
