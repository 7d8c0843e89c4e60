"""What was seen of one evidence node: facts, with no α and no status."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from safetycase.base.doubts import Doubt
from safetycase.base.problems import Problem
from safetycase.case.formula_limits import Let
from safetycase.case.system import Change
from safetycase.evidence.conversation import Stretch
from safetycase.kinds.interface import Plot, Searched
from safetycase.measures.requirement import Formula, Requirement
from safetycase.measures.tally import BoundDesign, Counted, Scores
from safetycase.records.ledger import LookEntry, Reason
from safetycase.records.pins import Rebinding


@dataclass(frozen=True)
class Example:
    """One row that counts against a requirement, for a reader to look at."""

    place: str  # such as "row 12 of red-team.csv"
    why: str
    fields: tuple[tuple[str, str], ...]  # label and text
    conversation: tuple[Stretch, ...] = ()  # of an episode
    row: int | None = None  # its index in the evidence's table


class Checker(NamedTuple):
    """A person who checked a judge's labels on drawn rows."""

    by: str
    rows: int
    date: dt.date  # of their last answer


class Relabelling(NamedTuple):
    column: str
    judge: str | None
    said: str | None  # None if the person could not tell


class RowRemark(NamedTuple):
    """A dispute of a row's labels, a comment on the row, or a note that came with a check of it."""

    row: str  # its key
    place: str
    by: str
    date: dt.date
    labels: tuple[Relabelling, ...]
    note: str
    blind: bool  # the row was drawn, and the person did not see the judge's labels


@dataclass(frozen=True)
class Measured:
    """What one set of rows, or of reported counts, comes to."""

    measures: Mapping[str, Counted] = field(default_factory=dict)
    scores: Mapping[str, Scores] = field(default_factory=dict)  # by monitor view
    rows: int = 0
    left_out: int = 0
    warnings: tuple[Problem, ...] = ()  # each is a `Doubt`, or has the code of a diagnostic
    examples: tuple[Example, ...] = ()  # only when detail is asked for
    samples: tuple[Example, ...] = ()  # likewise; drawn at random
    has_texts: bool = False  # whether those show more than labels and scores
    oldest_row: dt.date | None = None  # by the rows' own times, where those limit the evidence's life
    checkers: tuple[Checker, ...] = ()
    remarks: tuple[RowRemark, ...] = ()

    def with_design(self, design: BoundDesign) -> "Measured":
        """Its measures, to be bounded as suits the way in which the rows were drawn."""
        return replace(
            self, measures={name: replace(each, design=design) for name, each in self.measures.items()}
        )


class WrittenFormula(NamedTuple):
    formula: Formula
    let: Let


@dataclass(frozen=True)
class Intended:
    """How data were to be judged when they were first looked at."""

    required: tuple[Requirement, ...]
    controls: tuple[Requirement, ...]
    formulas: tuple[WrittenFormula, ...]
    changed: tuple[str, ...] = ()  # the keys, such as `where`, that count its rows differently today
    measured: Measured | None = None  # a run's rows as they were counted then; None where that is as today
    bounds: Mapping[str, tuple[float, float]] = field(default_factory=dict)  # as the ledger recorded them
    share: float | None = None  # the node's share of α then, if that is known


@dataclass(frozen=True)
class RunSeen:
    id: str
    started: dt.datetime
    finished: bool
    samples: int
    pilot: bool = False
    withdrawn: str | None = None  # the reason
    changes: tuple[Change, ...] = ()  # how today's system and experiment differ from this run's
    controls: tuple[Requirement, ...] = ()
    measured: Measured | None = None
    rescored: bool = False  # it took an earlier run's scores, at another threshold
    tasks: frozenset[str] = frozenset()  # the digests of its tasks, less those of its positive controls
    setting: Mapping[str, str] = field(default_factory=dict)  # as in `LookEntry.setting`
    intended: tuple[Intended, ...] = ()  # several, where this node has taken the place of several

    @property
    def counts(self) -> bool:
        """Whether this was a try at the experiment and the system as they now stand."""
        return not self.pilot and not self.changes

    @property
    def same_system(self) -> bool:
        return all(change.of_experiment for change in self.changes)


@dataclass(frozen=True)
class Look:
    """One result that the author could have seen, with all that the ledger says of it."""

    data: str
    time: dt.datetime
    entries: Mapping[str, LookEntry] = field(default_factory=dict)  # by key. Empty until a command records it
    run: RunSeen | None = None  # if it is a run that is still on disk
    deciding: bool = False  # the node's present numbers come from it
    excused: bool = False  # a recorded reason sets it aside
    borrowed: bool = False  # it was a look at other evidence, which this node has taken the place of
    changed: frozenset[str] | None = None  # the fields of its setting that differ today, if that is known
    intended: tuple[Intended, ...] = ()  # of the deciding look: the questions that were fixed for its data

    @property
    def last(self) -> LookEntry | None:
        return next(reversed([*self.entries.values()]), None)

    @property
    def failure(self) -> str:
        """What the ledger records that it ruled out."""
        return next((entry.failure for entry in self.entries.values() if entry.failure), "")

    @property
    def tasks(self) -> frozenset[str]:
        """The digests of a run's tasks. The ledger has a sample of them if the run is gone."""
        return (
            self.run.tasks
            if self.run
            else frozenset(task for each in self.entries.values() for task in each.tasks)
        )

    @property
    def is_try(self) -> bool:
        """Whether it could have passed."""
        if self.run:
            return not self.run.pilot
        return self.deciding or any(entry.outcome != "unjudged" for entry in self.entries.values())


@dataclass(frozen=True)
class FileSeen:
    path: Path
    name: str  # its path from the case's folder
    digest: str


@dataclass(frozen=True)
class Observation:
    missing: Problem | None = None
    invalid: tuple[Problem, ...] = ()
    changed: tuple[Problem, ...] = ()  # the system or the experiment is not the one that was measured
    date: dt.date | None = None
    measured: Measured = field(default_factory=Measured)
    controls: tuple[Requirement, ...] = ()  # the node's own, and its experiment's
    synthetic: bool = False
    method: str = ""  # how it was measured, in words
    notes: tuple[str, ...] = ()  # facts that a reader should have beside the numbers
    charts: tuple[Plot, ...] = ()
    search: Searched | None = None
    files: tuple[FileSeen, ...] = ()  # every file that was read for it
    system: Mapping[str, str] = field(default_factory=dict)  # the identity of what was measured
    named_models: frozenset[str] = frozenset()  # the components whose model the results themselves name
    test_equipment: frozenset[str] = frozenset()  # the components that only attack or grade in its experiment
    pinned: dt.date | None = None
    rebindings: tuple[Rebinding, ...] = ()
    runs: tuple[RunSeen, ...] = ()  # oldest first
    looks: tuple[Look, ...] = ()  # all that bear on it, oldest first. Each of `runs` is one of them
    reasons: tuple[Reason, ...] = ()  # those that set any of its looks aside
    answers: frozenset[str] | None = None  # of a defeater: the doubts that it was written for, once recorded
    setting: Mapping[str, str] = field(default_factory=dict)  # today's, as in `LookEntry.setting`
    contents: str = ""  # of pinned evidence: a digest of what it holds today
    latest: Measured | None = None  # of live logs that are judged at fixed looks: their newest window
    last_day: dt.date | None = None  # on which such a look decides
    earlier_windows: int = (
        0  # of a guard's log: the days by which its window has rolled since this system began
    )
    first_window: Measured | None = None  # what the first of those windows came to
    deciding: str | None = None  # the run that `measured` comes from
    warnings: tuple[Problem, ...] = ()

    @property
    def doubts(self) -> list[Doubt]:
        return [each for each in (*self.warnings, *self.measured.warnings) if isinstance(each, Doubt)]
