"""The only pipeline: load, observe, judge."""

import datetime as dt
from os import PathLike

from safetycase.case.loading import load_case
from safetycase.case.model import Case
from safetycase.evidence.cache import Cache
from safetycase.evidence.observing import observe
from safetycase.source.clock import today
from safetycase.source.fields import parse_date
from safetycase.source.files import collector_paused
from safetycase.verdict.assessment import Assessment
from safetycase.verdict.judging import judge


def load(path: str | PathLike[str]) -> Case:
    """Read a case and all that it includes. Raises `MalformedError`, which lists every problem."""
    return load_case(path)


def assess(
    case: Case | str | PathLike[str],
    as_of: dt.date | str | None = None,
    *,
    detail: bool = False,
    cache: Cache | None = None,
) -> Assessment:
    """Judge a case on a day, by default today. It runs none of the case's code and uses no network.

    `detail` also gathers scores and the worst rows, for reports. One `cache` passed to several calls
    reads the evidence that their cases share only once.
    """
    case = case if isinstance(case, Case) else load(case)
    day = today() if as_of is None else parse_date(as_of)
    with collector_paused():
        return judge(case, observe(case, day, cache or Cache(), detail=detail), day)
