"""Finds the judged rows that bear on one use of a measure."""

from collections.abc import Iterator, Sequence

from safetycase.measures.labels import Side
from safetycase.measures.rates import DOWN, UP
from safetycase.measures.tally import Counted, ProductTally, Reported, Tally
from safetycase.verdict.argument import Demand


def sides_of(measure: Counted, demand: Demand) -> Iterator[Side]:
    """Yield the rows of each rate in a measure, as they bear on the end that could pass the demand."""
    ends = [end for end, other in ((True, UP), (False, DOWN)) if demand.leaning != other]
    for tally in measure.strata.values():
        parts: Sequence[tuple[Tally, bool]] = [(tally, False)]
        if isinstance(tally, ProductTally):
            parts = [(tally.catches, False), *((each, True) for each in tally.alarms)]
        for part, mirrored in parts:
            if not isinstance(part, Reported | ProductTally) and part.labels and part.labels.sides:
                yield from (part.labels.sides[end != mirrored] for end in ends)
