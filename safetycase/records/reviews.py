"""The review file beside a case: each decision, and what exactly it was a decision on.

The file lists the digest of every review, and then holds the reviews, so one that is cut off, removed or
edited is missed. Reviews made on two branches merge; their order comes from their links and their times.
"""

import datetime as dt
import json
import math
from collections.abc import Callable, Sequence
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Literal

from safetycase.base.files import digest_text, shown
from safetycase.base.problems import InputError
from safetycase.case.meaning import fingerprint
from safetycase.records import earlier_formats
from safetycase.records.journal import Line, read_lines, write_lines
from safetycase.records.pins import lock_path
from safetycase.records.stored import Record, exclusive

Decision = Literal["approve", "reject"]
# What a reviewer saw, as text: by subject (such as a node's id), then by measure, then by name (such as "limit").
Values = dict[str, dict[str, dict[str, str]]]


class Coverage(Record):
    """Digests of all that a reviewer read."""

    case: dict[str, str]  # the heading and the policy
    system: dict[str, str]  # each field, by its dotted name
    nodes: dict[str, str]  # what each node says
    evidence: dict[str, str]  # what each evidence node rests on


class Review(Record):
    decision: Decision
    by: str
    role: str
    time: dt.datetime  # in UTC
    expires: dt.date | None  # its last day
    comment: str
    verdict: str  # on the day of the review
    covers: Coverage  # as it was stored and signed; compare `covered`
    previous: str | None  # the digest of the review before it, so that none can drop out unnoticed
    signature: str | None = None
    # The signature covers only the digest of the values, so that a bundle that withholds texts can leave them out.
    values_digest: str | None = None
    values: Values | None = None

    @property
    def covered(self) -> Coverage:
        return self.covers.model_copy(update={"case": earlier_formats.reviewed_sections(self.covers.case)})

    def keeping(self, values: Values) -> "Review":
        return self.model_copy(update={"values": values, "values_digest": fingerprint(values)})

    def payload(self) -> str:
        """Return the text that a signature is made over."""
        fields = self.model_dump(mode="json", exclude={"signature", "values"}, exclude_defaults=True)
        return json.dumps(fields, sort_keys=True, separators=(",", ":"))

    def digest(self) -> str:
        return digest_text(self.payload() + (self.signature or ""))


class _Entry(Line):
    lists: str | None = None  # the digest of a review
    review: Review | None = None


def reviews_path(case_path: Path) -> Path:
    return lock_path(case_path).with_suffix(".reviews")


def read_reviews(case_path: Path) -> tuple[Review, ...]:
    """Raises `InputError` if any review was lost or edited: the one that is gone may be a rejection."""
    path = reviews_path(case_path)
    if not (path.exists() or path.is_symlink()):
        return ()
    if (entries := read_lines(_Entry, path)) is None:
        found = earlier_formats.read_review_document(Review, path)
    else:
        reviews = {each.review.digest(): each.review for each in entries.values() if each.review}
        listed = {each.lists for each in entries.values() if each.lists}
        linked = {review.previous for review in reviews.values()} <= {None, *listed}
        found = _in_order(reviews) if listed and listed == reviews.keys() and linked else None
    if found is not None and all(r.values is None or fingerprint(r.values) == r.values_digest for r in found):
        return found
    raise InputError(
        f"{shown(path)} is damaged (a review was edited, moved or removed)", "restore it from version control"
    )


def _in_order(reviews: dict[str, Review]) -> tuple[Review, ...]:
    """By time, but never before the review that it follows, whatever a clock said. In a tie, a rejection is later."""
    links = {digest: filter(None, [review.previous]) for digest, review in reviews.items()}
    times: dict[str, float] = {}
    for digest in TopologicalSorter(links).static_order():
        review = reviews[digest]
        times[digest] = max(review.time.timestamp(), times.get(review.previous or "", -math.inf) + 0.001)
    order = sorted(reviews, key=lambda digest: (times[digest], reviews[digest].decision == "reject", digest))
    return tuple(reviews[digest] for digest in order)


def append_review(case_path: Path, make: Callable[[str | None], Review]) -> Review:
    """`make` is given the digest of the review before this one."""
    path = reviews_path(case_path)
    with exclusive(path):
        earlier = read_reviews(case_path)
        review = make(earlier[-1].digest() if earlier else None)
        write_reviews(path, (*earlier, review))
    return review


def write_reviews(path: Path, reviews: Sequence[Review]) -> None:
    listing = [_Entry(format=2, lists=each.digest()) for each in reviews]
    write_lines([*listing, *(_Entry(format=2, review=each) for each in reviews)], path)
