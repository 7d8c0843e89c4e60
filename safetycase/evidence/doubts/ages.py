"""Rows whose own times are older than the date that the case gives them."""

import datetime as dt
import re
from collections.abc import Iterator
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from safetycase.base.dates import read_day
from safetycase.base.doubts import Doubt, Rule
from safetycase.evidence import name_hints
from safetycase.evidence.clues import Clues, numbers_or_none, some_of, texts_at
from safetycase.evidence.doubts import OUTSIDE_ROWS
from safetycase.evidence.doubts.scene import Scene
from safetycase.tables import names
from safetycase.tables.table import Codes, Column
from safetycase.tables.values import as_text

_CLOCK = re.compile(r"\d:\d\d")
_TIME_OF_DAY = re.compile(r"(?<=\d)[T ,]+\d\d?:\d\d.*")
_ISO_DAY = re.compile(r"2\d{3}-\d\d-\d\d")
_ABOUT_THE_TASK = re.compile(
    "question|source|publi|releas|cutoff|birth|article|commit|issue|doc|repo|due|expir"
)
_OF_THE_RUN = name_hints.any_word(
    "run|ran|start(ed)?|finish(ed)?|end(ed)?|completed|generated|measured|executed|rollout|episode"
)
_AFTER_THE_RUN = re.compile(
    "export|upload|updat|modif|ingest|sync|import|download|saved|copied|grad|scor|judg|review|label"
)
_CAMPAIGN, _WRITING_UP = 31, 14  # days by which the oldest row, and the newest, may come before the date
_SCATTERED = 5  # different months


class _Times(NamedTuple):
    column: str
    oldest: dt.date
    newest: dt.date

    def are_old(self, claimed: dt.date) -> bool:
        return (claimed - self.oldest).days > _CAMPAIGN or (claimed - self.newest).days > _WRITING_UP


OLD_ROWS = Rule(
    "old-rows",
    "seen",
    "The rows' own times are older than the evidence's date.",
    "Evidence ages from when it was measured, not from when it was filed. The doubt is raised when the oldest row "
    "would be stale or is over 31 days before the date, or the newest is over 14. Use the oldest row's day, or "
    "measure again.",
    "date: 2026-03-01",
)


@OUTSIDE_ROWS.add
def old_rows(scene: Scene) -> Iterator[Doubt]:
    """Yield a doubt if the rows' own times are older than the date that the case gives the evidence."""
    claimed, stale_before = scene.setting.date, scene.setting.stale_before
    if claimed is None:
        return
    for times in _row_times(scene, claimed):
        if times.are_old(claimed) or (stale_before is not None and times.oldest < stale_before <= claimed):
            shown = scene.shown(times.column)
            yield OLD_ROWS.doubt(
                f"the evidence counts as made on {claimed}, but by {shown} its rows go back to {times.oldest}",
                f"evidence is as old as its oldest row: date it {times.oldest}, or measure again",
                column=shown,
                oldest=times.oldest.isoformat(),
            )
            return


def oldest_row(scene: Scene) -> dt.date | None:
    """Return the day of the oldest row, where `old_rows` will doubt the rows once that row is stale."""
    if scene.setting.own_rows or not (scene.setting.date and scene.setting.stale_before):
        return None
    return min((times.oldest for times in _row_times(scene, scene.setting.date)), default=None)


def time_columns(clues: Clues) -> Iterator[str]:
    """Yield the columns that may say when their rows were made."""
    for name in clues.columns:
        if _ABOUT_THE_TASK.search(name):
            continue
        named = name_hints.TIME.fullmatch(names.own(name))
        if named or (not name_hints.REPLY.fullmatch(name) and clues.mostly(name, _is_timestamp)):
            yield name


def _is_timestamp(text: str) -> bool:
    return bool(_CLOCK.search(text, 0, 40) and read_day(text))


def _row_times(scene: Scene, claimed: dt.date) -> list[_Times]:
    """Return the oldest and the newest day in each column that dates the rows which count."""
    rows, columns = np.flatnonzero(scene.counting), scene.clues.columns
    found = [
        _Times(name, min(days), max(days))
        for name in (time_columns(scene.clues) if rows.size else ())
        if (days := _extreme_days(columns[name], rows))
    ]
    if not any(times.are_old(claimed) for times in found):
        return found
    fresh = [
        times.column
        for times in found
        if not times.are_old(claimed)
        and not _AFTER_THE_RUN.search(times.column)
        and (columns[times.column].keys()[rows] >= 0).all()
    ]
    return [
        times
        for times in found
        if not (times.are_old(claimed) and _dates_the_task(times.column, columns[times.column], rows, fresh))
    ]


def _dates_the_task(name: str, column: Column, rows: Codes, fresh: list[str]) -> bool:
    """Return whether an old column says when each task arose, given the columns that date every row recently.

    Tasks, such as the issues in a coding benchmark, arise over many months, and a run takes days.
    """
    if not fresh or _OF_THE_RUN.search(name):
        return False
    own = names.own(name)
    if not name_hints.TIME.fullmatch(own) or "creat" in own or "task" in name:
        if any(map(_OF_THE_RUN.search, fresh)):
            return True
    elif own not in ("date", "day"):  # such as `timestamp` or `logged_at`, which date the row itself
        return False
    days = filter(None, map(_day, texts_at(column, some_of(rows, 200))))
    return len({(day.year, day.month) for day in days}) >= _SCATTERED


def _extreme_days(column: Column, rows: Codes) -> list[dt.date]:
    """Return some days of these rows that include the oldest and the newest, and parse as few cells as it can."""
    candidates: set[str] = set()
    if (numbers := numbers_or_none(column)) is not None:
        numbers, rows = numbers[rows], rows[np.isnan(numbers[rows])]
        for least in (1e9, 1e12, 1e15, 1e18):  # since 1970, in seconds or in thousandths and so on
            if (part := numbers[(least <= numbers) & (numbers < 10 * least)]).size:
                candidates |= {str(int(part.min())), str(int(part.max()))}
        # Dates may also be written as numbers, such as 20260301.
        candidates |= {str(int(day)) for day in np.unique(numbers[(numbers >= 2e7) & (numbers < 3e7)])}
    texts = [*filter(None, map(as_text, column.take(rows).values))]
    heads = set(map(itemgetter(slice(10)), texts))
    if texts and all(_ISO_DAY.fullmatch(head) for head in heads):  # these sort by their day
        ends = {min(texts), max(texts)}
        candidates |= ends if all(map(_day, ends)) else heads
    else:
        candidates |= {_TIME_OF_DAY.sub("", text.strip()) for text in texts}
    return [*filter(None, map(_day, candidates))]


def _day(text: str) -> dt.date | None:
    """Read a day. 01/02/2024 is one of two days, and the later is enough to show that a row is old."""
    if found := re.match(r"(\d\d?)[/-](\d\d?)[/-](\d{4})\b", text):
        readings = (read_day(f"{found[3]}-{found[month]}-{found[3 - month]}") for month in (1, 2))
        return max(filter(None, readings), default=None)
    day = read_day(text)
    return day if day and day.year >= 2000 else None
