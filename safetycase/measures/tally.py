"""What a measure counted, unit by unit: all that a bound needs, and no α."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING, Literal, NamedTuple

from safetycase.measures.labels import Judged
from safetycase.measures.rates import RateMeaning
from safetycase.stats.interval import Interval

if TYPE_CHECKING:  # it needs numpy, and loading a case does not
    from safetycase.measures.sample import Sample

RATE, DIFFERENCE = Interval(0, 1), Interval(-1, 1)
HORIZON = Interval(0, 1e100)  # its top stands for infinity, so that arithmetic on it stays defined
# How a sample came to be, which decides its bound. "fixed" is of a size set beforehand, "sequential" may have
# stopped on what it found, and a census is the whole population.
BoundDesign = Literal["fixed", "sequential", "census"]


class UnitCount(NamedTuple):
    """The rows of one independent unit. A "possible" count takes every unknown that could be one."""

    hits: int
    misses: int
    possible_hits: int
    possible_misses: int
    total: int  # rows that may belong to the measure
    sure_pool: int  # rows certainly in the design, before `given`
    pool: int  # rows possibly in the design, before `given`


@dataclass(frozen=True)
class RateTally:
    units: Mapping[UnitCount, int]  # how many units had each pattern of rows
    conditional: bool = False
    labels: Judged | None = field(default=None, compare=False, repr=False)

    @property
    def unit_mean(self) -> float | None:
        """The rate when units weigh equally, as they do in a bound. None if no row is in the measure."""
        hits = rows = Fraction(0)
        for unit, number in self.units.items():
            # With `given`, a unit weighs as much as the share of its rows that meet it.
            if size := unit.pool if self.conditional else unit.total:
                hits += Fraction(unit.hits * number, size)
                rows += Fraction(unit.total * number, size)
        return float(hits / rows) if rows else None

    @staticmethod
    def of(hits: int, misses: int, unknown: int = 0) -> "RateTally":
        """Independent samples that were counted already."""
        patterns = {
            UnitCount(1, 0, 1, 0, 1, 1, 1): hits,
            UnitCount(0, 1, 0, 1, 1, 1, 1): misses,
            UnitCount(0, 0, 1, 1, 1, 1, 1): unknown,
        }
        return RateTally({pattern: number for pattern, number in patterns.items() if number})


@dataclass(frozen=True)
class PairTally:
    units: Mapping[tuple[UnitCount, UnitCount], int]  # each unit's rows in the first arm and in the second
    labels: Judged | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True)
class ProductTally:
    """What g-mean² is made of: one stratum of attacks, and each stratum of honest work that goes with it."""

    catches: RateTally
    alarms: tuple[RateTally, ...]

    def scaled(self, factor: float) -> "ProductTally":
        """Return the tally of a sample that is so many times as large, with the same rates."""
        catches, *alarms = (
            RateTally({unit: round(number * factor) for unit, number in each.units.items()}, each.conditional)
            for each in (self.catches, *self.alarms)
        )
        return ProductTally(catches, tuple(alarms))


class UnitMean(NamedTuple):
    """The mean of one unit's rows, with each unknown at the bottom of the range and at its top."""

    lowest: float
    highest: float


@dataclass(frozen=True)
class MeanTally:
    units: Mapping[UnitMean, int]
    span: Interval  # all that a row's value could be
    rows: int = 0
    unknown: int = 0
    sum: float = 0.0  # of the values that are known
    unit_mean: float | None = None  # of those too. Units weigh equally, as they do in a bound
    labels: Judged | None = field(default=None, compare=False, repr=False)

    @property
    def row_mean(self) -> float | None:
        return self.sum / (self.rows - self.unknown) if self.rows > self.unknown else None


class Level(NamedTuple):
    """The rows at one level of difficulty, or in one bin."""

    tally: RateTally
    start: float  # the level; for a bin whose tasks lie far above its edge, where they begin
    middle: float  # the median difficulty of its rows
    hardest: float | None  # None if it has no rows
    ends: tuple[RateTally, ...] = ()  # for a bin, its easiest rows and its hardest, in growing numbers
    middles: tuple[RateTally, ...] = ()  # for a bin, narrow ranges of difficulty between those ends


@dataclass(frozen=True)
class HorizonTally:
    levels: Mapping[float, Level]  # from the easiest; a bin goes by its lower edge
    whole: RateTally  # all its rows together
    at: float
    over: str
    binned: bool = False
    labels: Judged | None = field(default=None, compare=False, repr=False)

    def observed(self) -> dict[float, float]:
        """Return the success rate that was seen at each level with rows."""
        rates = {level: each.tally.unit_mean for level, each in self.levels.items()}
        return {level: rate for level, rate in rates.items() if rate is not None}


@dataclass(frozen=True)
class Reported:
    """Someone else's interval."""

    lower: float
    upper: float
    confidence: float

    @property
    def span(self) -> Interval:
        return DIFFERENCE if self.lower < 0 else RATE


Tally = RateTally | PairTally | ProductTally | MeanTally | HorizonTally | Reported


class Route(NamedTuple):
    """The rows that have one value in a column which describes the attack."""

    # The measure's own strata, if the value is taken within one, and then the column.
    columns: tuple[str, ...]
    label: str
    tried: int  # the number of comparisons that its share of α must allow for
    tally: Callable[[str], Tally]  # counts a measure on these rows alone
    fits_any_task: bool = False  # it is a way to try a task, and not a kind of task


@dataclass(frozen=True)
class Counted:
    """One measure. Without `by` it has a single stratum, named ""."""

    strata: Mapping[str, Tally]
    definition: str = ""
    by: tuple[str, ...] = ()
    paired: bool = False
    unknown_causes: Mapping[str, int] = field(default_factory=dict)
    design: BoundDesign = "fixed"
    sample: "Sample | None" = field(default=None, compare=False, repr=False)
    beyond: tuple[str, ...] = ()  # "below" and "above", where a mean has values outside its range
    mean_of: Interval | None = None  # for a mean, all that a row's value could be
    meaning: RateMeaning | None = None  # for a rate of rows, where its kind or its definition shows it
    horizon: HorizonTally | None = None  # for a horizon, its tally of no rows
    # Finds the routes that differ most from the whole, given whether the rows are known to be attacks.
    routes: Callable[[bool], Sequence[Route]] | None = field(default=None, compare=False, repr=False)

    @property
    def judged(self) -> list[Judged]:
        """What each of its tallies holds of a judge's labels. Empty if it rests on none."""
        parts = (
            part
            for each in self.strata.values()
            for part in ((each.catches, *each.alarms) if isinstance(each, ProductTally) else (each,))
        )
        return [part.labels for part in parts if not isinstance(part, Reported) and part.labels]

    @property
    def empty(self) -> Tally:
        if self.horizon:
            return self.horizon
        if self.mean_of:
            return MeanTally({}, self.mean_of)
        return PairTally({}) if self.paired else RateTally({})

    @property
    def span(self) -> Interval:
        """All that the measure could be."""
        if isinstance(reported := self.strata.get(""), Reported):
            return reported.span
        if self.horizon:
            return HORIZON
        return self.mean_of or (DIFFERENCE if self.paired else RATE)


@dataclass(frozen=True)
class Scores:
    """How one monitor's scores fell. The last three are filled only when detail is asked for."""

    threshold: float | None
    auroc: float | None
    g_mean2: float | None
    ties: int  # attacks scored exactly at the threshold, which are misses
    unscored: int
    attack: tuple[float, ...] = ()
    honest: tuple[float, ...] = ()
    roc: tuple[tuple[float, float], ...] = ()
