"""What the ledger stores. The ledger is the part of a case's lock that records every look.

A look is a result that the author could have seen: a run, a pilot, a pin, a comparison, a calibration or a window of
live logs. The first draw of rows to check a judge's labels belongs to the look at those rows. When another draw
follows it, it is entered as a look of its own.

Entries are only ever added, and each has a key of its own, so the ledgers of two branches merge.
"""

import datetime as dt
import json
from collections.abc import Mapping
from typing import Any, Literal

from pydantic import AwareDatetime

from safetycase.base.files import digest_text
from safetycase.records.stored import Record

LookKind = Literal["run", "pilot", "pin", "window", "comparison", "calibration", "draw"]
# "unjudged" is a look that could not have passed, such as a pilot, or live logs before their first window.
LookOutcome = Literal["passed", "inconclusive", "failed", "invalid", "unfinished", "unjudged"]


def short_digest(value: object, length: int = 16) -> str:
    """Return a digest of a JSON value that is short enough to store many times."""
    return digest_text(json.dumps(value, sort_keys=True, default=str))[-length:]


def contents_digest(contents: Mapping[str, str]) -> str:
    """Return a digest of what a pin holds, whatever its files and measures are called."""
    return short_digest(sorted(contents.values()))


class RecordedFormula(Record):
    text: str
    let: dict[str, Any]  # each name's number, ID.MEASURE or judged range


class FormulaFigure(Record):
    """What a formula came to at a look. The bounds are None where the formula has no fixed limit."""

    formula: RecordedFormula
    met: bool
    joined: bool = False  # some of its terms were bounded as one
    lower: float | None = None
    upper: float | None = None


class Question(Record):
    """What the case asked of the data at a look."""

    required: tuple[str, ...] = ()
    controls: tuple[str, ...] = ()
    formulas: tuple[RecordedFormula, ...] = ()  # of the claims above the evidence
    keys: dict[str, str] = {}  # noqa: RUF012  # a digest of each key that selects or counts rows, such as `where`
    live: dict[str, Any] | None = None  # of live logs: the keys as written, by which later windows are judged
    share: float | None = None  # the node's share of α, before any halving


class RowSketch(Record):
    """A sample of the digests of a table's rows, by which the rows are recognised inside another table."""

    columns: tuple[str, ...]  # a digest of each one's name
    units: tuple[str, ...] = ()  # those of them that tell samples apart
    size: int  # of distinct rows
    total: int  # the sum of every row's digest
    digests: str  # the lowest ones, sixteen hex digits each: eight of the row's unit, and eight of the row
    rare: str = ""  # more of them, of rows whose outcome is not the commonest
    ordered: bool = False  # the rows have no ids, so each digest includes the row's position
    telling: bool = (
        False  # they hold times, replies or exact scores, which a new measurement would not repeat
    )


class LookEntry(Record):
    """One record of a look. A look has several when its data are judged again under another question."""

    kind: LookKind
    time: AwareDatetime
    node: str  # its id at the time
    data: str  # a run's id, or a digest of what was pinned. Saving the same rows again does not change it
    outcome: LookOutcome
    contents: str = ""  # a digest of the bytes that were pinned
    dated: dt.date | None = None  # the date that the case gave the evidence
    setting: dict[str, str] = {}  # noqa: RUF012  # a digest of each field of the system and of the experiment
    question: Question | None = None
    measures: tuple[str, ...] = ()  # those that the argument used
    bounds: dict[str, tuple[float, float]] = {}  # noqa: RUF012  # by measure
    figures: tuple[FormulaFigure, ...] = ()
    failure: str = ""  # the requirement or the formula that it ruled out, in words
    doubts: tuple[str, ...] = ()  # the code of each doubt that it raised, with a digest of the facts
    challenged: bool = False  # one of those doubts had no answer
    rows: tuple[RowSketch, ...] = ()  # on all the columns, and on the measured ones alone
    tasks: tuple[str, ...] = ()  # the digests of a run's tasks, or a sample of them
    overlaps: tuple[str, ...] = ()  # the `data` of earlier looks that held some of these rows
    cut_from: tuple[str, ...] = ()  # those of them that held all of these rows, and more
    after: str | None = None  # the key of the entry before it, so that a lost line is noticed

    @property
    def key(self) -> str:
        """Return the digest that identifies this look in the ledger."""
        return short_digest(self.model_dump(mode="json", include={"kind", "time", "node", "data", "failure"}))


class Reason(Record):
    """The author's statement of why some looks count no longer. Every report shows it."""

    date: dt.date
    node: str
    reason: str
    what: str  # what it sets aside, in words
    entries: tuple[str, ...]  # their keys

    @property
    def key(self) -> str:
        """Return the digest that identifies this reason in the ledger."""
        return short_digest([self.node, self.entries, self.reason])


class Answer(Record):
    """The facts for which a defeater answered a doubt."""

    words: str  # a digest of the defeater's wording and date, by which it is known under any id
    doubts: tuple[str, ...]  # as in `LookEntry.doubts`

    @property
    def key(self) -> str:
        """Return the digest that identifies this answer in the ledger."""
        return short_digest([self.words, self.doubts])
